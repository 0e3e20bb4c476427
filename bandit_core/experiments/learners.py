"""What a rule that learns would choose in each row of a log: replay (Li et al. 2011)."""

import itertools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..bandit import Bandit
from ..compiled.memory import Floats, Integers
from ..reward_scale import UNBOUNDED
from ..rule import Rule
from ..support import checks
from ..user_values import Context
from .checked_log import CheckedLog, Choices, Offer, contexts_in
from .contexts import Contexts
from .problems import range_of
from .reward_model import RewardModel

FEWEST_RUNS = 4
_MOST_RUNS, _ROWS_IN_ALL_RUNS = 16, 100_000
_FEW_FEATURES = 32
_SHUFFLED_WITHIN = 0.2  # of the log


def learning_runs(
    log: CheckedLog, model: RewardModel, rule: Rule, rng: np.random.Generator
) -> Iterator[tuple[Choices, NDArray[np.bool_]]]:
    """Each run's choices, and the rows that it learnt from.

    There are several, since a learner's early luck moves its mean as much as the rewards' noise.
    Each meets the rows in a slightly different order, which keeps any slow drift.
    """
    known = log.contexts_without(log.leaks.of_reward) if rule.takes_context else None
    reward_range = log.stated_range
    if reward_range is None and (seen := range_of(log.rewards)) != (0, 1):
        reward_range = seen if rule.needs_range else UNBOUNDED
    arms: int | dict[Hashable, None] | None = log.played
    if log.candidates is not None:
        arms = None if rule.takes_context else dict.fromkeys(itertools.chain(*log.candidates))
    for _ in range(min(max(_ROWS_IN_ALL_RUNS // len(log), FEWEST_RUNS), _MOST_RUNS)):
        order = np.argsort(np.linspace(0, 1, len(log)) + _SHUFFLED_WITHIN * rng.random(len(log)))
        # Thinned like this, the log is one in which every arm was as likely as any other.
        is_kept = rng.random(len(log)) * log.probabilities <= log.least_probability
        bandit = Bandit(rule, arms, int(rng.integers(2**62)), reward_range=reward_range)
        chosen = np.empty(len(log), np.int64)
        if log.candidates is None:
            contexts = _to_follow(log, known, order)
            chosen[order] = bandit.follow(
                log.arms[order], log.rewards[order], contexts, is_kept[order]
            )
        else:
            rows = contexts_in(known, order)
            chosen[order] = _among_candidates(bandit, log, log.candidates, rows, order, is_kept)
        agrees, counts = chosen == log.arms, np.bincount(chosen, minlength=len(log.names))
        by_arm = (counts > 0).astype(float), counts / len(log), counts
        yield Choices(agrees.astype(float), model.predict(chosen), *by_arm), agrees & is_kept


def _to_follow(log: CheckedLog, contexts: Contexts | Floats | None, order: Integers) -> Context:
    """A few features go in as one array, which is several times as fast as a dict for each row."""
    if isinstance(contexts, Contexts) and contexts.width <= _FEW_FEATURES:
        return contexts[order]
    if isinstance(contexts, np.ndarray) and contexts.ndim == 3:
        # The bandit numbers the arms as the log first meets them, and their rows must follow.
        last = contexts.shape[1] - 1
        name = "with a row of features for each arm, each logged arm"
        places = [checks.whole(name, arm, 0, last) for arm in log.names[: log.played]]
        return contexts[order[:, None], places]
    return contexts_in(contexts, order)


def _among_candidates(
    bandit: Bandit,
    log: CheckedLog,
    candidates: Sequence[Offer],
    contexts: Context,
    order: Integers,
    is_kept: NDArray[np.bool_],
) -> list[int]:
    chosen = []
    keyword = "available" if bandit.arms else "candidates"
    for place, row in enumerate(order.tolist()):
        context = None if contexts is None else contexts[place]
        decision = bandit.decide(context, **{keyword: candidates[row]})
        chosen.append(log.number_of(decision.arm))
        if is_kept[row] and chosen[-1] == log.arms[row]:
            bandit.update(decision, log.rewards[row])
    return chosen
