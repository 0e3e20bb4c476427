"""How much rewards vary, and how far to trust an arm whose own rewards have varied little.

An arm that is unlucky at first is seldom tried again, and so keeps both its low mean and, often,
too small a variance. Two things keep it from starving. Its squared deviations are credited with
one more reward, of the size that the bandit's rewards jump by. And its variance grows with the root
of its *neglect*, the mean count of all arms over its own, so that every arm's count grows at least
as the cube root of time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .compiled import inline
from .compiled.memory import Floats, Integers, Records
from .support.serialization import Serializable, status

#: The neglect from which the variance that an arm has shown is widened. Its credit is from 1 on.
TOLERATED_NEGLECT = 2.0
_OWN_PRIOR_WEIGHT = 3.0  # in weights that the data have fully determined


@inline
def added_squares(value: float, mean: float, count: float) -> float:
    """What `value` adds to a sum of squared deviations (Welford 1962).

    `mean` and `count` already include it.
    """
    return (value - mean) * (value - mean) * count / (count - 1) if count > 1 else 0.0


@dataclass(frozen=True, eq=False)
class Jumps(Serializable):
    """The differences between each reward and the one before it, whichever arms paid them.

    A variance says little about rare rewards: one sale of 50 among 10,000 visits has the variance
    of a steady wobble of 0.5. The size of the jumps tells the two apart.
    """

    sums: Records

    @classmethod
    def new(cls) -> Self:
        return cls(status("count", "last", "sizes", "squares"))

    def add(self, reward: float) -> None:
        sums = self.sums[0]
        size = abs(reward - sums["last"]) if sums["count"] > 0 else 0.0
        sums["count"] += 1
        sums["last"] = reward
        sums["sizes"] += size
        sums["squares"] += size * size

    def correct(self, old: float, new: float, weight: float) -> None:
        """Change an earlier reward, whose neighbours are taken to have been like it."""
        sums, size = self.sums[0], abs(new - old)
        sums["sizes"] += 2 * weight * size
        sums["squares"] += 2 * weight * size * size

    def typical(self) -> float:
        """The mean jump, weighted by size: 1 for clicks at any rate, and 0 before any jump."""
        sums = self.sums[0]
        return sums["squares"] / sums["sizes"] if sums["sizes"] > 0 else 0.0

    def variance(self) -> float:
        """The variance of all rewards."""
        return self.sums[0]["squares"] / max(2 * self.sums[0]["count"] - 2, 1.0)

    def credit(self) -> float:
        """The squared deviation of one more reward, of a kind that an arm may not yet have shown.

        It is a typical jump if jumps are rare, and else an ordinary reward's.
        """
        return max(self.typical() ** 2 - 3 * self.variance(), self.variance())

    def prior_weight(self) -> float:
        """A first guess at how many rewards a prior is worth: as many as hold about one jump."""
        variance = self.variance()
        return max(self.typical() ** 2 / (4 * variance), 1.0) if variance > 0 else 1.0

    def forget(self, factor: float) -> None:
        # The last jumps are kept in mind, however long the rewards have stood still since.
        if self.sums[0]["squares"] > 1e-200:
            for name in ("sizes", "squares"):
                self.sums[name] *= factor
        self.sums["count"] *= factor

    def guess_from(self, counts: Floats, totals: Floats, deviations: Floats) -> None:
        """Start afresh, with the jumps that the arms' sums suggest."""
        pulls, means = max(counts.sum(), 1.0), totals / np.where(counts > 0, counts, 1)
        mean = totals.sum() / pulls
        variance = (deviations.sum() + counts @ (means - mean) ** 2) / pulls
        self.sums[0] = (counts.sum(), mean, 0, 2 * variance * pulls)
        if variance > 0:
            # Rewards that are mostly 0 jump by their variance over their mean; others by less.
            rare = variance / max(abs(mean), (variance / pulls) ** 0.5)
            self.sums["sizes"] = 2 * variance * pulls / max(2 * variance**0.5, rare)


def sums_by(groups: Integers, values: Floats, least: int = 0) -> Floats:
    """The sum of the values in each group, for at `least` so many groups."""
    return np.bincount(groups, values, least).astype(float)


def prior_variances(squares: Floats, determined: Floats, guess: float) -> Floats:
    """The prior variance of each group of weights, by a step of MacKay's (1992) evidence method.

    `squares` has each group's sum of squared posterior means, and `determined` how many of its
    weights the data have settled. Each group leans on all groups together, and those on `guess`.
    """
    common = (squares.sum() + guess) / (determined.sum() + 1)
    variances = (squares + _OWN_PRIOR_WEIGHT * common) / (determined + _OWN_PRIOR_WEIGHT)
    return np.clip(variances, 1e-9, 1e6)
