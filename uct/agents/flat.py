"""Flat Monte Carlo: the tree search that never grows below its root."""

from dataclasses import dataclass

from bandit_core.compiled.lanes import Lanes
from bandit_core.compiled.random import Random
from bandit_core.rule import Arms, Rule

from ..search import Search
from ..search.budget import MOST_SIMULATIONS


@dataclass(frozen=True)
class LeastTried(Rule):
    """Plays the arms in turn."""

    needs_floor = False

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return -arms.count


class FlatMonteCarlo(Search):
    """Shares its playouts equally among the legal moves, and plays the one with the best mean."""

    _ranks_by_visits = False

    def __init__(self, game: object, seed: int | None = None) -> None:
        super().__init__(game, LeastTried(), seed, expand_after=MOST_SIMULATIONS)
