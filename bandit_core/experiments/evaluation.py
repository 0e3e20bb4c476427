"""What a rule would have earned on a log: by replay (Li et al. 2011) and by inverse propensity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks, intervals
from ..bandit import Bandit
from ..contextual.rule import ContextualRule
from ..parts import Floats
from ..rule import Rule
from .logs import Log


class Estimate(NamedTuple):
    """A mean reward for each decision, with its 95% interval; None if no row bears on it."""

    mean: float | None
    low: float
    high: float
    matches: int  # the rows in which the rule chose the logged arm


class Evaluation(NamedTuple):
    replay: Estimate
    inverse_propensity: Estimate


def evaluate(log: Log, rule: Rule, seed: int | None = None) -> Evaluation:
    """Run `rule` from scratch down the log; it learns only where it agrees with it.

    Without probabilities, the logging is taken to have been random, at each arm's overall rate.
    """
    arms = {arm: number for number, arm in enumerate(dict.fromkeys(log.arms))}
    numbers = np.array([arms[arm] for arm in log.arms])
    counts = np.bincount(numbers)
    rewards = np.asarray(log.rewards, float)
    chances = (counts / len(numbers))[numbers] if log.probabilities is None else log.probabilities
    low, high = float(rewards.min()), float(rewards.max())
    if 0 <= low <= high <= 1 or low == high:
        low, high = min(low, 0.0), max(high, 1.0)
    has_context = isinstance(rule, ContextualRule) and log.contexts is not None

    def matches(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        bandit = Bandit(rule, len(arms), seed, reward_range=(low, high))
        contexts = np.asarray(log.contexts)[rows] if has_context else None
        return bandit.replay(numbers[rows], rewards[rows], contexts)

    agrees = matches(np.ones(len(rewards), bool))
    # Thinned like this, the log is one in which every arm was as likely as any other.
    luck = np.random.default_rng(checks.seeded(seed)).random(len(rewards))
    kept = luck * chances <= np.min(chances)
    earned = rewards[kept][agrees if kept.all() else matches(kept)]
    weighted = low + (rewards - low) * agrees / chances
    return Evaluation(
        _estimate(earned, len(earned), low, high), _estimate(weighted, int(agrees.sum()), low, high)
    )


def _estimate(values: Floats, matches: int, low: float, high: float) -> Estimate:
    if not matches:
        return Estimate(None, low, high, 0)
    mean = float(values.mean())
    lower, upper = intervals.student(mean, values.var() * len(values), len(values))
    # A few equal rewards show no variance, yet leave room for a rare different one: the rule of 3.
    lower = min(lower, mean - (mean - low) * 3 / matches)
    upper = max(upper, mean + (high - mean) * 3 / matches)
    return Estimate(
        mean, float(np.clip(lower, low, high)), float(np.clip(upper, low, high)), matches
    )
