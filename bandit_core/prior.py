"""A prior for the arms' means that is learnt from all the arms (empirical Bayes)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .compiled.lanes import LANES, Lanes, maximum, spread, sqrt, sum_of
from .compiled.memory import Floats, Records
from .noise import TOLERATED_NEGLECT, Jumps, prior_variances
from .support.serialization import Serializable, status

_FITTING_STEPS = 3


@dataclass(frozen=True, eq=False)
class Prior(Serializable):
    """Each arm starts as if it had already paid `weight` rewards, of `mean` and variance `noise`.

    For clicks that is a Beta prior, and for normal rewards a normal one.
    """

    jumps: Jumps
    fitted: Records

    @classmethod
    def new(cls) -> Self:
        fitted = status("mean", "weight", "noise")
        fitted["weight"] = 1
        return cls(Jumps.new(), fitted)

    def posterior(
        self, count: Lanes, total: Lanes, deviation: Lanes, fair_count: float
    ) -> tuple[Lanes, Lanes]:
        """The mean and deviation of the posterior of eight arms' means.

        It is widened as `noise.py` says; `fair_count` is the mean count of all arms.
        """
        fitted = self.fitted[0]
        excess = total - count * fitted["mean"]
        share, neglect = 1 / (count + fitted["weight"]), fair_count / maximum(count, 1)
        # An arm far from the prior's mean may be noisier than its own few rewards suggest.
        squares = deviation + excess * excess * share * share
        seen = squares * sqrt(maximum(neglect * (1 / TOLERATED_NEGLECT), 1))
        credit = self.jumps.credit() * sqrt(maximum(neglect, 1))
        unseen = maximum(credit, fitted["weight"] * fitted["noise"])
        return fitted["mean"] + excess * share, sqrt(seen + unseen) * share

    def next_reward(self, count: float, total: float, deviation: float) -> tuple[float, float]:
        """The mean and variance of an arm's next reward."""
        mean, width = self.posterior(spread(count), spread(total), spread(deviation), 0.0)
        variance = sum_of(width * width) * (count + self.fitted[0]["weight"] + 1)
        return sum_of(mean) / LANES, variance / LANES

    def fit(self, counts: Floats, totals: Floats, deviations: Floats) -> None:
        """Move toward the prior under which the arms' rewards are likeliest."""
        tried, fitted = counts > 0, self.fitted[0]
        counts, means = counts[tried], totals[tried] / counts[tried]
        if not tried.any():
            return
        # Until an arm has been tried twice, only the differences between arms show the noise.
        freedom = np.maximum(counts - 1, 0).sum()
        noise = fitted["noise"] = (deviations.sum() + self.jumps.variance()) / (freedom + 1)
        for _ in range(_FITTING_STEPS):
            determined = counts / (counts + fitted["weight"])
            fitted["mean"] = means[0] + determined @ (means - means[0]) / determined.sum()
            if noise > 0:
                squares = np.square(determined * (means - fitted["mean"])).sum(keepdims=True)
                guess = 1 / self.jumps.prior_weight()
                variance = prior_variances(squares / noise, determined.sum(keepdims=True), guess)
                fitted["weight"] = 1 / variance[0]
