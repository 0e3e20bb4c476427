"""Thompson sampling (Thompson 1933)."""

from dataclasses import dataclass

from ..compiled.lanes import Lanes
from ..compiled.random import Random
from ..lane_math import draw_beta
from ..rule import Arms
from .posterior import BetaRule, posterior


@dataclass(frozen=True)
class Thompson(BetaRule):
    """A draw from each arm's posterior, `Beta(a + n mean, b + n (1 - mean))`."""

    name = "thompson"
    candidates = (("a", (0.3, 1, 3)), ("b", (0.3, 1, 3, 10)))
    samples = True

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        alpha, beta = posterior(arms, self.a, self.b)
        return draw_beta(alpha, beta, rng)
