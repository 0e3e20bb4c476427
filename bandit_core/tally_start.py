"""A tally for a bandit whose file, of version 1 or 2, has none."""

import copy

import numpy as np

from .compiled.memory import Floats
from .contextual.kernel_features import KernelFeatures
from .contextual.model import Model
from .state import ContextualState, State
from .tally import COUNT, DOUBT, SLACK, SPREAD, TOTAL, TRUSTED_DEVIATIONS


def start_tally(state: State) -> None:
    """Without contexts the arms' sums are all that is needed. With them, the model stands in."""
    tally = state.tally
    tally.clock["updates"] = state.clock["updates"]
    if not len(tally.usual):
        return
    counts, totals, squares = map(state.column, ("count", "total", "deviation"))
    tally.clock["halvings"] = state.clock["updates"] / state.half_life
    if isinstance(state, ContextualState):  # the file does not say what the rewards' range was
        mean, jump = state.model.rewards[0]["mean"], state.model.jumps.typical()
        tally.clock["lowest"], tally.clock["highest"] = mean - jump, mean + jump
    if not isinstance(state, ContextualState):
        tally.start_from(counts, totals, squares, state.prior.jumps.typical())
    elif state.model.is_shared and counts.any():  # else it does not know each arm's usual features
        tally.start_from(counts, totals, squares, state.model.jumps.typical())
        sums, visitors = tally.sums[0], counts.sum()
        estimates, deviations = _at_mean_features(state.model)
        # The model draws an arm with few rewards towards the others, further than it reckons.
        pulls = np.maximum(counts, 1)
        deviations = np.maximum(deviations, abs(estimates - totals / pulls) / np.sqrt(pulls))
        sums[:, COUNT], sums[:, TOTAL] = visitors, visitors * estimates
        sums[:, DOUBT], sums[:, SPREAD] = visitors * deviations, squares.sum()
        untested = totals.sum() / visitors - estimates - TRUSTED_DEVIATIONS * deviations
        sums[:, SLACK] = visitors * np.maximum(untested, 0)
        tally.usual[...] = 0


def _at_mean_features(model: Model) -> tuple[Floats, Floats]:
    """Each arm's estimate, and its deviation. The mean of a linear model is its value there."""
    ridge, slots = model.ridge, slice(None, None, model.stages)
    if ridge.goal[0]["stale"]:  # the bandit's own regressions must go on exactly as they would
        ridge = copy.deepcopy(ridge)
        ridge.catch_up(is_urgent=True)
    total = ridge.total.sum(axis=0)
    # A constant feature counts the rewards just as the regressions have weighted them.
    has_constant = model.scaler.enabled and not isinstance(model.features, KernelFeatures)
    count = total[ridge.width - 1] if has_constant else ridge.slots["count"].sum()
    features = total / (count or 1)
    estimates = ridge.slots["centre"][slots] + ridge.weights[slots] @ features
    variances = np.square(features @ ridge.root[slots]).sum(axis=1)
    noise = [model.noise_at(arm, 0, 1.0) for arm in range(len(estimates))]
    return estimates, np.sqrt(variances * noise)
