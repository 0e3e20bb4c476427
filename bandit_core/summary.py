"""What a bandit believes of each arm: an estimate and an interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import intervals, kernels, sequential
from .compiled import kernel
from .compiled.memory import Floats
from .reward_scale import RewardScale
from .runner import Runner
from .serving.named import NamedRunner
from .state import ContextualState, State
from .user_values import Arm

# Normal rewards' typical jump is 1.8 deviations. Over this it is a sign of rare or large ones.
_SMOOTH_JUMP = 2.2
_QUIET_SHARE = 1 / 4  # of all rewards' variance


class ArmSummary(NamedTuple):
    """One row of `Bandit.table`."""

    arm: Arm
    pulls: float  # fractional once rewards are being forgotten
    estimate: float | None  # None for an untried arm
    low: float
    high: float


class _Estimates(NamedTuple):
    is_known: NDArray[np.bool_]
    means: Floats
    low: Floats
    high: Floats


def table(
    runner: Runner,
    arms: Sequence[Arm],
    counts: Floats,
    scale: RewardScale,
    in_context: bool,
    confidence: float,
) -> list[ArmSummary]:
    """The rows for the first arms of the runner: overall, or in its present context."""
    if in_context:
        is_known, *ends = _by_model(runner, counts, confidence)
    else:
        is_known, *ends = _overall(runner.state, scale.is_bounded, confidence)
    means, low, high = (scale.restore(values).tolist() for values in ends)
    estimates = [mean if known else None for mean, known in zip(means, is_known, strict=True)]
    rows = list(map(ArmSummary, arms, counts.tolist(), estimates, low, high))
    return _with_steady_rewards(rows, runner, scale) if in_context else rows


def _with_steady_rewards(
    rows: list[ArmSummary], runner: Runner, scale: RewardScale
) -> list[ArmSummary]:
    """The interval of an arm that has always paid the same holds that amount.

    The penalties are learnt from the other arms, so the model may have pulled it far toward them.
    """
    if isinstance(runner, NamedRunner) and runner.has_candidates:
        return rows
    counts, totals, squares = runner.state.true_sums()
    for arm in np.flatnonzero((counts > 1) & (squares * counts <= 1e-18 * totals**2)).tolist():
        row, paid = rows[arm], float(scale.origin + scale.unit * totals[arm] / counts[arm])
        rows[arm] = row._replace(low=min(row.low, paid), high=max(row.high, paid))
    return rows


def tallied(runner: Runner, arms: Sequence[Arm]) -> tuple[Sequence[Arm], Floats, Floats]:
    """The names, counts and sums of the `arms`, or else of the items that have had a reward."""
    tally = runner.state.tally
    if arms:
        return arms, runner.state.column("count"), tally.in_use()
    if not isinstance(runner, NamedRunner):
        return [], np.empty(0), tally.sums[:1, :0]
    items = list(runner.vocabulary.names)
    counts = np.array([runner.pulls[item] for item in items], float)
    return items, counts, runner.item_tally.sums(items, tally.clock["halvings"].item())


def rows_of(
    arms: Sequence[Arm], counts: Floats, found: Floats, scale: RewardScale
) -> list[ArmSummary]:
    """From what `sequential.describe` found. For a few arms this is quicker without numpy."""
    least, most = (scale.low, scale.high) if scale.is_bounded else (-math.inf, math.inf)
    rows = []
    for arm, count, (mean, below, above, _) in zip(
        arms, counts.tolist(), found.tolist(), strict=True
    ):
        if math.isnan(mean):
            rows.append(ArmSummary(arm, count, None, least, most))
        else:
            mean = min(max(scale.origin + scale.unit * mean, least), most)
            low, high = mean - scale.unit * below, mean + scale.unit * above
            rows.append(ArmSummary(arm, count, mean, max(low, least), min(high, most)))
    return rows


def overall(
    runner: Runner, arms: Sequence[Arm], scale: RewardScale, confidence: float
) -> list[ArmSummary]:
    """The rows for no context in particular: what each arm would earn if shown to all."""
    if arms and not isinstance(runner.state, ContextualState):
        return table(runner, arms, runner.state.column("count"), scale, False, confidence)
    names, counts, sums = tallied(runner, arms)
    if not names:
        return []
    totals, found = np.empty(sums.shape[1:]), np.empty((len(names), len(sequential.COLUMNS)))
    level = intervals.normal_quantile(confidence) ** 2
    given = sums, totals, found, float(scale.is_bounded), level, False
    kernel(sequential.describe, *given)(*given)
    return _with_steady_rewards(rows_of(names, counts, found, scale), runner, scale)


def _overall(state: State, is_bounded: bool, confidence: float) -> _Estimates:
    counts, totals, squares = state.true_sums()
    means = totals / np.where(counts > 0, counts, 1)
    if is_bounded:
        return _Estimates(counts > 0, means, *intervals.wilson(means, counts, confidence))
    low, high = intervals.student(means, squares, counts, confidence)
    # Student's interval trusts the sample's variance, which is too small if it has missed a jump.
    jumps, noise = state.prior.jumps, squares / np.maximum(counts - 1, 1)
    is_rough = jumps.typical() ** 2 > _SMOOTH_JUMP**2 * jumps.variance()
    may_miss_jumps = is_rough | (noise < _QUIET_SHARE * jumps.variance())
    variance = 1 / np.maximum(counts, 1)
    wide = intervals.with_rare_jumps(means, noise, variance, jumps.typical(), confidence)
    low = np.where(may_miss_jumps, np.minimum(low, wide[0]), low)
    high = np.where(may_miss_jumps, np.maximum(high, wide[1]), high)
    return _unless_all_equal(_Estimates(counts > 0, means, low, high), jumps.typical() > 0)


def _by_model(runner: Runner, counts: Floats, confidence: float) -> _Estimates:
    assert isinstance(runner.state, ContextualState)
    model, predictions = runner.state.model, np.empty((len(counts), 3))
    runner.call(kernels.predict, predictions)
    means, variances, noise = predictions.T
    is_known = (counts > 0) | (model.rewards[0]["count"] > 0 and not model.is_shared)
    ends = intervals.with_rare_jumps(means, noise, variances, model.jumps.typical(), confidence)
    return _unless_all_equal(_Estimates(is_known, means, *ends), is_known & (noise > 0))


def _unless_all_equal(found: _Estimates, has_scale: NDArray[np.bool_] | bool) -> _Estimates:
    """Rewards that have never differed say nothing of how far off the next may be."""
    low, high = np.where(has_scale, found.low, -np.inf), np.where(has_scale, found.high, np.inf)
    return found._replace(low=low, high=high)
