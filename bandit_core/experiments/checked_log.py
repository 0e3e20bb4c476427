"""A log with its arms numbered and its values checked, and how far it overlaps with a policy."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Floats, Integers
from ..reward_scale import UNBOUNDED
from ..runner import check_features
from ..serving.plain import is_pandas, rows_of
from ..support import checks
from ..user_values import Arm, Context
from .contexts import Column, Contexts, Named
from .csv_table import name_key
from .estimators import Rewards
from .leaks import Leaks, find_leaks
from .logs import LEAST_PROBABILITY, Log, ReadLog
from .problems import range_of

#: The items on offer in one row, with their features or only by name; and those of a whole log.
Offer: TypeAlias = Mapping[Arm, Context] | Sequence[Arm]
Offers: TypeAlias = Mapping[Arm, Context] | Sequence[Offer]

_CERTAIN = 1 - 1e-9
_TAIL_ROWS = 10
_MOST_CHECKED = 200  # columns of an array
_SURE_TO_BE_SEEN = 14  # expected rows, with which an arm is absent once in a million logs


class Choices(NamedTuple):
    """What a policy would do: in each row of a log, and then with each of the log's `names`."""

    logged: Floats  # its chance of choosing the row's logged arm
    expected: Floats  # its reward in the row, by the model of rewards
    highest: Floats  # its highest chance of the arm, in any row
    shares: Floats  # its mean chance of the arm
    offers: Floats | Integers  # the rows in which it gives the arm a chance


class CheckedLog:
    """The first `played` of the `names` are the log's arms. A policy's other arms follow them.

    Without probabilities, the logging is taken to have been random, at each arm's own rate.
    """

    def __init__(
        self,
        log: Log,
        contexts: Context,
        candidates: Offers | None,
        reward_range: tuple[float, float] | None,
    ) -> None:
        arms = log.arms.tolist() if isinstance(log.arms, np.ndarray) else list(log.arms)
        if not arms:
            raise ValueError("the log is empty")
        self.names = list(dict.fromkeys(arms))
        self.played = len(self.names)
        self._numbers = {arm: number for number, arm in enumerate(self.names)}
        spelt = self._numbers if isinstance(log, ReadLog) else {}
        self._by_spelling = {name_key(arm): number for arm, number in spelt.items()}
        self.arms = np.fromiter(map(self._numbers.__getitem__, arms), np.int64, len(arms))
        self.rewards, self.stated_range = self._column("rewards", log.rewards), reward_range
        self.low, self.high = _likely_range(self.rewards)
        extremes = _extremes(self.rewards, self.low, self.high)
        if reward_range is not None and checks.several(reward_range) != UNBOUNDED:
            extremes = self.low, self.high = _stated_range(reward_range, self.rewards)
        self.paid = Rewards(self.rewards, self.low, self.high, extremes)
        if log.probabilities is None:
            self.probabilities = (np.bincount(self.arms) / len(self))[self.arms]
        else:
            self.probabilities = self._column("probabilities", log.probabilities)
            for end in (self.probabilities.min(), self.probabilities.max()):
                checks.number("each probability", end, LEAST_PROBABILITY, 1)
        self.least_probability = float(self.probabilities.min())
        self.contexts, self.candidates = self._contexts(contexts), self._candidates(candidates)
        #: The rows in which the logger gave no chance to the other arms that there were.
        self.was_certain: NDArray[np.bool_] = (self.probabilities >= _CERTAIN) & (
            self.played > 1
            if self.candidates is None
            else np.array([len(c) > 1 for c in self.candidates])
        )

    def __len__(self) -> int:
        return len(self.arms)

    def number_of(self, arm: Hashable) -> int:
        """The place in `names` of a policy's arm, which a file may spell in its own way."""
        if arm not in self._numbers:
            self._numbers[arm] = self._by_spelling.get(name_key(arm), len(self.names))
            if self._numbers[arm] == len(self.names):
                self.names.append(arm)
        return self._numbers[arm]

    @cached_property
    def leaks(self) -> Leaks:
        """The context's columns that were written after the decision. An array's have numbers."""
        columns: Mapping[Hashable, Column] = {}
        if isinstance(self.contexts, Contexts):
            columns = dict(self.contexts.columns.items())
        elif self.contexts is not None and self.contexts.ndim == 2:
            columns = dict(enumerate(self.contexts.T[:_MOST_CHECKED]))
        return find_leaks(columns, self.arms, self.rewards, self.probabilities)

    def contexts_without(self, names: Collection[Hashable]) -> Contexts | Floats | None:
        if self.contexts is None or not names:
            return self.contexts
        if isinstance(self.contexts, Contexts):
            return self.contexts.without(names)
        kept = self.contexts[:, [n for n in range(self.contexts.shape[1]) if n not in names]]
        return kept if kept.size else None

    def share_overruled(self, choices: Choices) -> float:
        """The share of a policy's choices made where the logger was certain of another arm."""
        return float(np.mean(self.was_certain * (1 - choices.logged)))

    def share_never_played(self, choices: Choices) -> float:
        """The share of a policy's choices that are arms whose absence is not down to chance."""
        return float(choices.shares[self.played :][self._are_ruled_out(choices)].sum())

    def _are_ruled_out(self, choices: Choices) -> NDArray[np.bool_]:
        return choices.offers[self.played :] * self.least_probability >= _SURE_TO_BE_SEEN

    def _column(self, name: str, values: Floats) -> Floats:
        values = checks.numbers_in(name, values)
        if values.shape != self.arms.shape:
            raise ValueError(f"the log has {len(self):,} arms, but {values.size:,} {name}")
        return values

    def _contexts(self, contexts: Context) -> Contexts | Floats | None:
        if contexts is None:
            return None
        if rows := rows_of(contexts):
            contexts = Contexts.from_rows(rows)
        if not isinstance(contexts, Contexts):
            check_features(contexts := checks.numbers_in("contexts", contexts))
        if getattr(contexts, "ndim", 2) < 2 or len(contexts) != len(self):
            raise ValueError(f"the log has {len(self):,} rows: give a context for each")
        return contexts

    def _candidates(self, candidates: Context) -> Sequence[Offer] | None:
        if candidates is None:
            return None
        if is_pandas(candidates):
            candidates = candidates.to_dict("index")
        if isinstance(candidates, Mapping):
            return [candidates] * len(self)
        is_list = isinstance(candidates, Sequence) and len(candidates) == len(self)
        if not (is_list and all(isinstance(c, Mapping | list | tuple) and c for c in candidates)):
            raise ValueError(
                "candidates must be one dict for all rows, or a list with one for each"
            )
        return candidates


def contexts_in(contexts: Contexts | Floats | None, order: Integers) -> list[Named] | Floats | None:
    """The contexts of these rows, as a bandit takes them."""
    if isinstance(contexts, Contexts):
        return list(map(contexts.named.__getitem__, order.tolist()))
    return None if contexts is None else contexts[order]


def _extremes(rewards: Floats, low: float, high: float) -> tuple[float, float]:
    """On each side of the mean, twice the distance from which most of the variance comes.

    For rewards of 0 or 1 these are 0 and 1. In a long tail the very largest would be too far.
    """
    mean, ends = rewards.mean(), []
    for end, side in (low, rewards < mean), (high, rewards > mean):
        gaps = rewards[side] - mean
        ends.append(mean + 2 * (gaps @ gaps) / gaps.sum() if len(gaps) else end)
    return float(max(ends[0], low)), float(min(ends[1], high))


def _likely_range(rewards: Floats) -> tuple[float, float]:
    """A tail is taken to go on past its last reward, by as far as its last few are spread."""
    low, high = range_of(rewards)
    if (low, high) == (0, 1):
        return low, high
    in_order, inner = np.sort(rewards), min(_TAIL_ROWS, len(rewards)) - 1
    below, above = in_order[inner] - in_order[0], in_order[-1] - in_order[-1 - inner]
    return float(max(low - below, 0) if low >= 0 else low - below), float(high + above)


def _stated_range(stated: tuple[float, float], rewards: Floats) -> tuple[float, float]:
    ends = [
        checks.number("each end of reward_range", e, -1e99, 1e99) for e in checks.several(stated)
    ]
    if len(ends) != 2 or not ends[0] <= rewards.min() <= rewards.max() <= ends[1]:
        span = f"{rewards.min():g} to {rewards.max():g}"
        raise ValueError(f"reward_range must be (low, high), and hold the log's rewards of {span}")
    return ends[0], ends[1]
