"""One game as it is played for real, with its luck and its totals."""

from typing import Any

from .game import Game


class Match:
    """Steps are not checked, and reuse the state's arrays. The same seed gives the same luck."""

    def __init__(self, game: Game, seed: int, most_moves: int) -> None:
        self.game, self.most_moves = game, min(most_moves, game.horizon or most_moves)
        self.state = game.copy(game.initial_state(), most_moves)
        self.moves: list[str] = []
        self.totals = [0.0] * game.players  # discounted, if the game is
        self._rng, self._weight = None if game.is_duel else game.new_rng(seed), 1.0

    def is_cut_off(self) -> bool:
        return len(self.moves) >= self.most_moves

    def advance(self, action: Any) -> None:
        self.state, rewards = self.game.advance(self.state, action, self._rng)  # type: ignore[arg-type]
        self.moves.append("".join(self.game.move_name(action).split()))
        if any(rewards):
            self.totals = [t + self._weight * r for t, r in zip(self.totals, rewards, strict=True)]
        self._weight *= self.game.discount

    def play(self, move: str) -> None:
        self.advance(self.game.action_named(self.state, move))


def result_of(own: float, other: float) -> float:
    """The higher total wins."""
    return 0.5 if own == other else float(own > other)
