"""Thompson sampling (Thompson 1933)."""

from dataclasses import dataclass

from ..compiled.lanes import Lanes, load, maximum, sqrt, where
from ..compiled.random import Random
from ..lane_math import draw_some_betas, log
from ..rule import Arms, Block
from .posterior import BetaRule, mean_and_deviation, posterior


@dataclass(frozen=True)
class Thompson(BetaRule):
    """A draw from each arm's posterior, `Beta(a + n mean, b + n (1 - mean))` (Thompson 1933).

    >>> from bandit_core import Bandit
    >>> bandit = Bandit(Thompson(), arms=["poor", "good"], seed=0)
    >>> bandit.update("poor", 0); bandit.update("good", 1)
    >>> round(bandit.probabilities()["good"], 2)
    0.83
    """

    name = "thompson"
    candidates = (("a", (0.3, 1, 3)), ("b", (0.3, 1, 3, 10)))

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        alpha, beta = posterior(arms, self.a, self.b)
        return draw_some_betas(alpha, beta, arms.block["available"], rng)

    def has_distribution(self, has_rows: bool) -> bool:
        return min(self.a, self.b) >= 0.5  # under that, `normal_score` is too rough

    def posterior_of(self, block: Block) -> tuple[Lanes, Lanes]:
        count, total = load(block["count"]), load(block["total"])
        return posterior(Arms(count, total, total / count, block, 0), self.a, self.b)

    def centre_and_width(self, block: Block) -> tuple[Lanes, Lanes]:
        alpha, beta = self.posterior_of(block)
        return mean_and_deviation(alpha, beta)

    def normal_score(self, block: Block, level: float) -> Lanes:
        """Barndorff-Nielsen's r*, whose probabilities are within 0.003 even for Beta(1, 1)."""
        alpha, beta = self.posterior_of(block)
        x, count = min(max(level, 1e-100), 1 - 1e-16), alpha + beta
        divergence = alpha * log(alpha / (count * x)) + beta * log(beta / (count * (1 - x)))
        scale = sqrt(count / (alpha * beta))
        plain = (count * x - alpha) * scale
        root = sqrt(maximum(2 * divergence, 1e-100))
        root = where(plain < 0, -root, root)
        # At the mean the correction is 0 / 0, so its limit stands in for it.
        near_mean = plain + (beta - alpha) * scale / (3 * count)
        return where(plain * plain < 1e-4, near_mean, root + log(plain / root) / root)
