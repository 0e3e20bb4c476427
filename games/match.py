"""One game as it is played for real, with its chance events and its totals."""

from collections.abc import Hashable
from contextlib import nullcontext
from typing import NamedTuple

from bandit_core.support import checks

from .adapters.generators import seeder_for
from .game import AnyAction, Game, Rewards

LONGEST_GAME = 1000  # moves, unless the user says otherwise
_UNUSED_RNG = checks.seeded(0)


class RandomStep(NamedTuple):
    """A move in one of a series of random games."""

    games: int  # that have been begun
    key: Hashable  # of the state before it
    move: Hashable
    totals: Rewards


class Match:
    """Steps are not checked, and reuse the state's arrays. The seed decides the chance events: in
    one that `is_stored`, even those that a game draws from `random` or from its own generators.
    """

    def __init__(
        self, game: Game, seed: int, most_moves: int = LONGEST_GAME, is_stored: bool = False
    ) -> None:
        self.game, self.most_moves = game, min(most_moves, game.horizon or most_moves)
        self._rng = game.new_rng(seed) if game.has_chance else _UNUSED_RNG
        self._seed, self._seeded = seed << 32, seeder_for(game) if is_stored else nullcontext
        with self._seeded(self._seed):
            self.state = game.copy(game.dealt_state(self._rng), most_moves)
        self.moves: list[str] = []
        self.totals: Rewards = (0.0,) * game.players

    def goes_on(self) -> bool:
        return not (self.is_cut_off() or self.game.is_over(self.state))

    def is_cut_off(self) -> bool:
        return len(self.moves) >= self.most_moves

    def advance(self, action: AnyAction) -> None:
        with self._seeded(self._seed + len(self.moves) + 1):
            self.state, rewards = self.game.advance(self.state, action, self._rng)
        self.totals = with_rewards(self.game, self.totals, rewards, len(self.moves))
        self.moves.append("".join(self.game.move_name(action).split()))

    def play(self, move: str) -> None:
        self.advance(self.game.action_named(self.state, move))


def with_rewards(game: Game, totals: Rewards, rewards: Rewards, turn: int) -> Rewards:
    """Each player's total after the rewards of a `turn`, discounted if the game is."""
    if not any(rewards):
        return totals
    weight = game.discount**turn
    return tuple(total + weight * reward for total, reward in zip(totals, rewards, strict=True))


def result_of(own: float, other: float) -> float:
    """The higher total wins."""
    return 0.5 if own == other else float(own > other)
