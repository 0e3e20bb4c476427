"""The moves of one game, with the position after each."""

from typing import Any

from games import Game


class History:
    def __init__(self, game: Game, opening: str = "") -> None:
        self.game = game
        self.moves: list[str] = []
        self.states = [game.position()]
        game.position(opening)  # its error gives the bad move's number
        for move in game.split_moves(opening):
            self.play(move)

    @property
    def state(self) -> Any:
        return self.states[-1]

    @property
    def previous(self) -> Any:
        return self.states[-2] if self.moves else None

    def play(self, move: str) -> None:
        self.states.append(self.game.play(self.state, move))
        self.moves.append(self.game.move_name(self.game.parse_move(move)))

    def take_back(self, player: int) -> bool:
        """Go back to before `player`'s last move, if they have made one."""
        for turn in reversed(range(len(self.moves))):
            if self.game.player(self.states[turn]) == player:
                del self.moves[turn:], self.states[turn + 1 :]
                return True
        return False
