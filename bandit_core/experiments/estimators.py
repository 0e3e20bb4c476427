"""Off-policy estimates of a mean reward, from rows weighted by policy's chance over logger's.

The estimators are inverse propensity (Horvitz and Thompson 1952), its self-normalised form
(Swaminathan and Joachims 2015) and doubly robust (Dudík, Langford and Li 2011).

A normal interval is too sure where rewards are rare or weights are skewed, because the rows that
would widen it are the ones that a sample tends to lack. So each end of an interval here imagines
one more row, with a heavy weight and an extreme reward, and is a quantile of the beta distribution
with the mean and variance that result. For equal weights and rewards of 0 or 1 this is Clopper and
Pearson's interval; for rare rewards it is like that of Fay and Feuer (1997).

The weights' true mean is 1. Where it falls short in a log, heavy rows are missing, and those may
have earned more or less than the others. The interval allows for that too.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled.memory import Floats
from ..intervals import normal_quantile

TAIL = 0.025  # on each side of an interval
_NEARLY_NORMAL = 1e9  # rows, past which the beta quantile is not computed reliably
_MISSING_DIFFER_BY = 2.0  # deviations of the rewards


class Estimate(NamedTuple):
    """A mean reward for each decision, or a difference between two, with its 95% interval.

    The mean is None if the log cannot tell; `low` and `high` are then all that it can say.
    """

    mean: float | None
    low: float
    high: float
    matches: int  # the rows that it rests on


class Rewards(NamedTuple):
    """A log's rewards, their range, and the low and the high one that an interval imagines."""

    values: Floats
    low: float
    high: float
    extremes: tuple[float, float]


class Weighted(NamedTuple):
    """A log's rewards, weighted for one policy."""

    rewards: Rewards
    weights: Floats
    largest_weight: float  # that a row could have had
    expected: Floats  # of the policy in each row, by a model
    predicted: Floats  # of the logged arm, by the same model

    def effective_rows(self) -> float:
        """How many rows of equal weight would tell as much (Kish 1965)."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights or 1))

    def replay(self, is_kept: Floats) -> Estimate:
        return self._replace(weights=is_kept)._weighted_mean()

    def self_normalised(self) -> Estimate:
        return self._with_missing_rows(self._weighted_mean(), self.rewards.values)

    def inverse_propensity(self) -> Estimate:
        # This estimate takes the missing rows to have earned 0.
        found = self._mean_of(self.weights * self.rewards.values, 0.0)
        return self._with_missing_rows(found, self.rewards.values)

    def doubly_robust(self) -> Estimate:
        usual = float(np.clip(self.expected.mean(), self.rewards.low, self.rewards.high))
        found = self._mean_of(self._robust_values(), usual)
        return self._with_missing_rows(found, self.rewards.values - self.predicted)

    def unseen_share(self, largest_weight: float, risk: float) -> float:
        """The share of the policy's choices that the logger never makes.

        Where it makes them all, the weights average 1. A shortfall counts only if chance would
        give it less often than `risk`, were no weight over `largest_weight`.
        """
        weights = np.append(self.weights, largest_weight)
        most = _quantile(weights, np.ones(len(weights)), 0, largest_weight, 1 - risk)
        return 1 - float(self.weights.mean()) if most < 1 else 0.0

    def minus(self, other: "Weighted", is_robust: bool) -> Estimate:
        """The difference from another policy on the same rows, in which shared luck cancels.

        It is between the doubly robust estimates, or else the self-normalised ones. Both policies
        must have a row of some weight.
        """
        (mean, parts), (other_mean, other_parts) = self._parts(is_robust), other._parts(is_robust)
        parts, gaps = parts - other_parts, self.weights - other.weights
        # The policies may also differ in rows where the logger played neither one's arm.
        least = min(_heavy(self.weights), _heavy(other.weights))
        more, less = (max(_heavy(np.maximum(side, 0)), least) for side in (gaps, -gaps))
        below, above = (abs(end - (mean + other_mean) / 2) for end in self.rewards.extremes)
        rise, fall = max(more * above, less * below), max(more * below, less * above)
        # The rows that raise the difference and those that lower it each get an interval, and the
        # margins are joined as by Newcombe (1998).
        raised, lowered = (
            _score_margins(float(np.square(np.maximum(side, 0)).sum()), jump / len(parts))
            for side, jump in ((parts, rise), (-parts, fall))
        )
        errors = self.rewards.values - self.predicted * is_robust
        missing = _MISSING_DIFFER_BY * errors.std() * abs(self._missing() - other._missing())
        down = math.hypot(raised[0], lowered[1], missing)
        up = math.hypot(raised[1], lowered[0], missing)
        gap = mean - other_mean
        return Estimate(gap, gap - down, gap + up, int(np.count_nonzero(gaps)))

    def _parts(self, is_robust: bool) -> tuple[float, Floats]:
        """An estimate, and each row's part in its error."""
        if is_robust:
            values = self._robust_values()
            return float(values.mean()), (values - values.mean()) / len(values)
        shares = self.weights / self.weights.sum()
        mean = float(shares @ self.rewards.values)
        return mean, shares * (self.rewards.values - mean)

    def _robust_values(self) -> Floats:
        return self.expected + self.weights * (self.rewards.values - self.predicted)

    def _missing(self) -> float:
        """The weights' shortfall, as far as it may be that of heavier rows than the log shows."""
        usual = float(self.weights @ self.weights / (self.weights.sum() or 1))
        return max(1 - float(self.weights.mean()), 0.0) * (1 - usual / self.largest_weight)

    def _weighted_mean(self) -> Estimate:
        values, low, high, extremes = self.rewards
        used = self.weights > 0
        if not used.any():
            return Estimate(None, low, high, 0)
        values, weights = values[used], self.weights[used]
        ends = _interval(values, np.append(weights, _heavy(weights)), extremes, low, high)
        return self._estimate(np.clip(np.average(values, weights=weights), low, high), *ends)

    def _mean_of(self, values: Floats, usual: float) -> Estimate:
        """Each of the `values` is about `usual`, plus its weight times its reward's excess."""
        _, low, high, extremes = self.rewards
        heavy = _heavy(self.weights) or len(values)
        least, most, lower, upper = (
            usual + heavy * (end - usual) for end in (min(low, usual), max(high, usual), *extremes)
        )
        least, most = min(least, values.min()), max(most, values.max())
        ends = _interval(values, np.ones(len(values) + 1), (lower, upper), least, most)
        return self._estimate(values.mean(), *ends)

    def _with_missing_rows(self, found: Estimate, errors: Floats) -> Estimate:
        mean, low, high, _ = found
        if mean is None:
            return found
        reach, share = _MISSING_DIFFER_BY * float(errors.std()), self._missing()
        low = mean - math.hypot(mean - low, share * min(reach, abs(mean - self.rewards.low)))
        high = mean + math.hypot(high - mean, share * min(reach, abs(self.rewards.high - mean)))
        return self._estimate(mean, low, high)

    def _estimate(self, mean: float, lower: float, upper: float) -> Estimate:
        # Only the self-normalised mean is sure to lie in the rewards' range.
        lower, upper = np.clip([lower, upper], self.rewards.low, self.rewards.high)
        matches = int(np.count_nonzero(self.weights))
        return Estimate(float(mean), float(min(lower, mean)), float(max(upper, mean)), matches)


def _heavy(weights: Floats) -> float:
    """The root mean square of the weights, each counted by its size.

    The largest weight would make an interval many times too wide where it is one of a kind.
    """
    largest = weights.max()
    if not largest > 0:
        return 0.0
    scaled = weights / largest
    return float(largest * math.sqrt((scaled**3).sum() / scaled.sum()))


def _score_margins(variance: float, jump: float) -> tuple[float, float]:
    """Below and above a sum of rare jumps, whose variance grows with its mean."""
    square = normal_quantile(1 - 2 * TAIL) ** 2
    shift = square * jump / 2
    margin = math.sqrt(square * variance + shift * shift)
    return margin - shift, margin + shift


def _interval(
    values: Floats, weights: Floats, imagined: tuple[float, float], least: float, most: float
) -> tuple[float, float]:
    """The last of the `weights` is that of the `imagined` value."""
    return (
        _quantile(np.append(values, imagined[0]), weights, least, most, TAIL),
        _quantile(np.append(values, imagined[1]), weights, least, most, 1 - TAIL),
    )


def _quantile(values: Floats, weights: Floats, least: float, most: float, level: float) -> float:
    """One end of the interval for the weighted mean of `values`, which lie in `least`..`most`."""
    from scipy.special import betaincinv, ndtri

    if least == most:
        return least
    shares, scaled = weights / weights.sum(), (values - least) / (most - least)
    mean = float(shares @ scaled)
    variance = float(np.square(shares * (scaled - mean)).sum())
    # As many tosses of a coin with this mean would have this variance.
    tosses = mean * (1 - mean) / variance if variance else np.inf
    if 0 < tosses < _NEARLY_NORMAL:
        end = betaincinv(mean * tosses, (1 - mean) * tosses, level)
    else:
        end = mean + ndtri(level) * np.sqrt(variance)
    return float(least + (most - least) * end)
