"""The moves of one game, with the position after each."""

from typing import Any

from games import Game
from games.game import numbered


class History:
    def __init__(self, game: Game, opening: str = "", start: Any = None) -> None:
        self.game = game
        self.moves: list[str] = []
        self.states = [game.position() if start is None else start]
        self.loaded = 0  # how many moves come from someone else's record, and cannot be undone
        self.play_all(opening)

    @property
    def state(self) -> Any:
        return self.states[-1]

    @property
    def previous(self) -> Any:
        return self.states[-2] if self.moves else None

    def play(self, move: str) -> None:
        self.states.append(self.game.play(self.state, move))
        self.moves.append(self.game.move_name(self.game.parse_move(move)))

    def play_all(self, moves: str) -> None:
        for number, move in enumerate(self.game.split_moves(moves), 1):
            with numbered(number, move):
                self.play(move)

    def take_back(self, player: int) -> bool:
        """Go back to before `player`'s last move, if they have made one."""
        for turn in reversed(range(self.loaded, len(self.moves))):
            if self.game.player(self.states[turn]) == player:
                del self.moves[turn:], self.states[turn + 1 :]
                return True
        return False
