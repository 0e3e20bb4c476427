"""The running sums behind `Bandit.verdict`, and behind `table` for a bandit with contexts.

An arm's plain mean depends on when it was played, and for whom. So the sums are kept by *period*,
a stretch of updates, and a reward counts in the period in which its arm was chosen.

With contexts, every visitor counts for every arm, by the doubly robust estimate (Dudík, Langford
and Li 2011): the model's prediction, plus its error over the probability of the choice if the arm
was shown. That weight has a cap, and is 1 where the probability is unknown. The visitors for whom
the weights then fall short rest on the model alone, and its deviations there add up to `DOUBT`.
A model that is very sure that an arm is worse never has that put to the test, unless there is a
floor. What the arm may have earned there beyond the model's word adds up to `SLACK`.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .compiled import inline, kernel
from .compiled.memory import Floats, Integers, Records
from .contextual.model import Model
from .support.serialization import Serializable, status

#: The sums for an arm in a period. An error is a reward less what was expected of it.
(
    COUNT,  # the visitors that the sums stand for
    TOTAL,  # what they paid, or would have paid
    SQUARES,  # of weighted errors
    SIZES,  # the errors' sizes, times their squared weights
    WEIGHTS,  # squared
    CUBES,  # of the weights
    SPREAD,  # the squared deviations of the model's predictions
    CONTRAST,  # the part of that spread which the arms do not share
    DOUBT,
    SLACK,
) = FIELDS = range(10)

#: In place of the step, or the probability, of a choice that left no record.
NO_STEP, NO_PROBABILITY = -1, 0.0

_MEAN, _SEEN = range(2)  # the columns of `usual`
_MOST_PERIODS, _MOST_CELLS = 64, 8192
_LEAST_PULLS = 16  # for each arm, in a period
_USUAL_FLOOR = 0.1  # sets the cap on weights, for a bandit without a floor
TRUSTED_DEVIATIONS = 5.0  # by which the model may rate an arm under the one that was shown
_STRIDE_GROWS_EVERY = 512  # updates
_MEMORY = 256  # predictions, in an arm's usual one
_LATEST = 8  # rewards, over which the number outstanding is averaged
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@inline
def add_error(sums: Floats | list[float], error: float, weight: float) -> None:
    square = weight * weight
    sums[SQUARES] += square * error * error
    sums[SIZES] += square * abs(error)
    sums[WEIGHTS] += square
    sums[CUBES] += square * weight


@inline
def replace_error(
    sums: Floats | list[float], old: float, new: float, weight: float, fading: float
) -> None:
    square = fading * weight * weight
    sums[TOTAL] += fading * weight * (new - old)
    sums[SQUARES] = max(sums[SQUARES] + square * (new * new - old * old), 0.0)
    sums[SIZES] = max(sums[SIZES] + square * (abs(new) - abs(old)), 0.0)


@dataclass(frozen=True, eq=False)
class Tally(Serializable):
    """`sums` has a row for each of the `periods`, oldest first. When it is full, two are merged.

    A choice's *step* is the count of updates before it. Each period has those from its `first` on.
    """

    scratch = ("deviations",)

    sums: Floats  # by period, arm and field
    periods: Records
    clock: Records
    backlog: Records  # of rewards that have yet to come
    usual: Floats  # for each arm, the mean and count of its rewards, or of its latest predictions
    deviations: Floats

    @classmethod
    def new(cls, arms: int) -> Self:
        rows = min(max(_MOST_CELLS // max(arms, 1), 1), _MOST_PERIODS)
        periods = status("updates", "faded", whole=("first",)).repeat(rows)
        clock = status(
            "faded", "halvings", "lowest", "highest", whole=("last", "updates", "arms", "is_live")
        )
        clock["arms"] = arms  # all that there have been
        sums = np.zeros((rows, arms, len(FIELDS)))
        backlog = status("outstanding", whole=("waiting", "newest"))
        return cls(sums, periods, clock, backlog, np.zeros((arms, 2)), np.zeros(arms))

    # Compiled.

    def note_choice(self) -> None:
        """Time passes only while choices are made, so a log that is loaded is all one period."""
        self.clock[0]["is_live"] = 1
        self.backlog[0]["waiting"] += 1

    def close_choice(self, step: int) -> None:
        """A choice that was made at `step` has its reward, or is to have none.

        A bandit that only learns makes no choices. It can still tell that rewards are outstanding,
        if this one is for an older choice than others that it has had.
        """
        backlog = self.backlog[0]
        backlog["waiting"] = max(backlog["waiting"] - 1, 0)
        backlog["newest"] = max(backlog["newest"], step)
        overtaken = backlog["newest"] - step if step != NO_STEP else 0
        outstanding = max(backlog["waiting"], 2 * overtaken)
        backlog["outstanding"] += (outstanding - backlog["outstanding"]) / _LATEST

    def add(self, arm: int, reward: float, step: int) -> None:
        """A reward without a context, for a choice that was made at `step`."""
        sums, usual = self.sums[self.advance(step), arm], self.usual[arm]
        sums[COUNT] += 1
        sums[TOTAL] += reward
        # The squared errors add up to the squared deviations from the mean (Welford 1962).
        error, share = reward - usual[_MEAN], 1 / (usual[_SEEN] + 1)
        add_error(sums, error * math.sqrt(1 - share), 1.0)
        usual[_MEAN] += share * error
        usual[_SEEN] += 1

    def add_in_context(
        self, model: Model, arm: int, reward: float, probability: float, floor: float, step: int
    ) -> None:
        """A reward in the model's present context, before the model has learnt it."""
        row, arms, updates = self.advance(step), len(self.usual), self.clock[0]["updates"]
        if model.rewards[0]["count"] == 0:  # the model does not yet know the rewards' scale
            self.sums[row, arm, COUNT] += 1
            self.sums[row, arm, TOTAL] += reward
            add_error(self.sums[row, arm], 0.0, 1.0)
            self.clock[0]["lowest"] = self.clock[0]["highest"] = reward
            return
        model.encode()
        sums, weight = self.sums[row, arm], self.weight(probability, floor)
        shown, doubt = self.predict(model, arm)
        sums[TOTAL] += weight * (reward - shown)
        sums[DOUBT] -= weight * doubt
        add_error(sums, reward - shown, weight)
        # Predicting every arm costs as much as a choice, so a sample of the visitors stands for
        # all. The golden ratio spreads it evenly, even if the visitors come in a cycle.
        stride = 1 + min(updates // _STRIDE_GROWS_EVERY, max(arms // 8, 7))
        turn = updates * _GOLDEN_RATIO
        if (turn - math.floor(turn)) * stride < 1:
            is_untested = floor == 0 or probability == NO_PROBABILITY
            self.add_predictions(model, row, stride, shown if is_untested else -math.inf)
        self.widen(reward)

    def add_predictions(self, model: Model, row: int, stride: int, ceiling: float) -> None:
        """For `stride` visitors. An arm that is rated far under `ceiling` may earn up to it."""
        shared, arms = 0.0, len(self.usual)
        for each in range(arms):
            sums, usual = self.sums[row, each], self.usual[each]
            estimate, doubt = self.predict(model, each)
            usual[_SEEN] = min(usual[_SEEN] + 1, _MEMORY)
            usual[_MEAN] += (estimate - usual[_MEAN]) / usual[_SEEN]
            self.deviations[each] = stride * (estimate - usual[_MEAN])
            shared += self.deviations[each] / arms
            sums[COUNT] += stride
            sums[TOTAL] += stride * estimate
            sums[DOUBT] += stride * doubt
            sums[SLACK] += stride * max(ceiling - estimate - TRUSTED_DEVIATIONS * doubt, 0.0)
        for each in range(arms):
            sums, deviation = self.sums[row, each], self.deviations[each]
            sums[SPREAD] += deviation * deviation
            sums[CONTRAST] += (deviation - shared) * (deviation - shared)

    def predict(self, model: Model, arm: int) -> tuple[float, float]:
        """An arm's estimate in the encoded context, within the rewards seen; and its deviation."""
        estimate, variance = model.predict(arm, 0)
        estimate = min(max(estimate, self.clock[0]["lowest"]), self.clock[0]["highest"])
        return estimate, math.sqrt(variance * model.noise_at(arm, 0, 1.0))

    def widen(self, reward: float) -> None:
        clock = self.clock[0]
        clock["lowest"], clock["highest"] = (
            min(clock["lowest"], reward),
            max(clock["highest"], reward),
        )

    def weight(self, probability: float, floor: float) -> float:
        """Under a floor no weight reaches the cap, so nothing rests on the model."""
        cap = len(self.usual) / (floor if floor > 0 else _USUAL_FLOOR)
        return min(1 / probability, cap) if probability > NO_PROBABILITY else 1.0

    def replace(self, arm: int, old: float, new: float, step: int) -> None:
        """Correct a reward without a context."""
        # A reward of unknown age could be in any period, so the periods cannot be told apart.
        while step == NO_STEP and self.clock[0]["last"] > 0:
            self.merge(self.clock[0]["last"] - 1)
        row, usual = self.row_of(step), self.usual[arm]
        if usual[_SEEN] > 0:
            fading, mean = self.fading(row), usual[_MEAN]
            replace_error(self.sums[row, arm], old - mean, new - mean, 1.0, fading)
            usual[_MEAN] += fading * (new - old) / max(usual[_SEEN], 1.0)

    def replace_in_context(
        self, model: Model, arm: int, old: float, new: float, weight: float, step: int
    ) -> None:
        """Correct a reward in the model's present context, before the model is corrected."""
        model.encode()
        row, estimate = self.row_of(step), self.predict(model, arm)[0]
        self.widen(new)
        replace_error(self.sums[row, arm], old - estimate, new - estimate, weight, self.fading(row))

    def fading(self, row: int) -> float:
        """The share of a period's sums that has not been forgotten."""
        period = self.periods[row]
        return period["faded"] / period["updates"] if period["updates"] > 0 else 1.0

    def advance(self, step: int) -> int:
        """Count an update, and give the row for a choice that was made at `step`."""
        clock, rows = self.clock[0], len(self.periods)
        length = max(2 * clock["faded"] / rows, _LEAST_PULLS * len(self.usual))
        is_live = clock["is_live"] > 0 or step != NO_STEP
        clock["updates"] += 1
        if is_live and rows > 1 and self.periods[clock["last"]]["faded"] >= length:
            self.open()
        latest = self.periods[clock["last"]]
        latest["updates"] += 1
        latest["faded"] += 1
        clock["faded"] += 1
        clock["is_live"] = 0
        return self.row_of(step)

    def row_of(self, step: int) -> int:
        row = self.clock[0]["last"]
        while row > 0 and NO_STEP < step < self.periods[row]["first"]:
            row -= 1
        return int(row)

    def open(self) -> None:
        """Begin a period, if need be by merging two neighbours that are short and alike.

        Merged across a change, an arm that was played before it would be compared with one after.
        """
        clock = self.clock[0]
        if clock["last"] == len(self.periods) - 1:
            shortest, least = 0, math.inf
            for row in range(clock["last"]):
                length = self.periods[row]["faded"] + self.periods[row + 1]["faded"]
                length *= 1 + self.unlikeness(row)
                if length < least:
                    shortest, least = row, length
            self.merge(shortest)
        clock["last"] += 1
        self.periods[clock["last"]]["first"] = clock["updates"]

    def unlikeness(self, row: int) -> float:
        """The squared gap between a period's mean and the next one's, over its variance."""
        count = total = next_count = next_total = squares = 0.0
        for arm in range(len(self.usual)):
            one, two = self.sums[row, arm], self.sums[row + 1, arm]
            count, total = count + one[COUNT], total + one[TOTAL]
            next_count, next_total = next_count + two[COUNT], next_total + two[TOTAL]
            squares += one[SQUARES] + two[SQUARES]
        scale, gap = squares * count * next_count, total * next_count - next_total * count
        return gap * gap / scale if scale > 0 else 0.0

    def merge(self, first: int) -> None:
        """Add the row after `first` to it, and move the later ones up."""
        for row in range(first, self.clock[0]["last"]):
            target, source = self.periods[row], self.periods[row + 1]
            if row > first:
                target["first"] = source["first"]
            target["updates"] += source["updates"]
            target["faded"] += source["faded"]
            source["updates"] = source["faded"] = 0
            earlier, later = self.sums[row], self.sums[row + 1]
            for place in range(earlier.size):
                earlier.flat[place] += later.flat[place]
                later.flat[place] = 0
        self.clock[0]["last"] -= 1

    # Python.

    def in_use(self) -> Floats:
        return self.sums[: self.clock[0]["last"] + 1]

    def forget(self, factor: float) -> None:
        """Squares fade no faster than the other sums, which overstates a variance up to twice."""
        self.in_use()[...] *= factor
        self.usual[:, _SEEN] *= factor
        self.periods["faded"] *= factor
        self.clock["faded"] *= factor
        self.clock["halvings"] -= math.log2(factor)

    def keep_arms(self, old: Self, sources: Integers) -> None:
        """Take over from `old`; `sources` has each arm's number there, or -1 for a new arm."""
        self.backlog[...] = old.backlog
        if not (len(self.usual) and len(old.usual)):  # there are candidates
            for name in ("halvings", "lowest", "highest"):
                self.clock[name] = old.clock[name]
            return
        kept, used = sources >= 0, len(old.in_use())
        rows = min(used, len(self.periods))
        starts = np.arange(rows) * used // rows
        self.sums[:rows, kept] = np.add.reduceat(old.in_use()[:, sources[kept]], starts)
        for name in ("updates", "faded"):
            self.periods[name][:rows] = np.add.reduceat(old.periods[name][:used], starts)
        self.periods["first"][:rows] = old.periods["first"][starts]
        self.usual[kept], self.clock[...] = old.usual[sources[kept]], old.clock
        self.clock["last"] = rows - 1
        self.clock["arms"] += np.count_nonzero(~kept)
        if not kept.all() and len(self.periods) > 1:  # a new arm is compared from its start only
            kernel(_open, self)(self)

    def start_from(self, counts: Floats, totals: Floats, squares: Floats, jump: float) -> None:
        """Take over plain sums, as one period. `jump` is the typical size of their errors."""
        sums = self.sums[0]
        sums[:, COUNT] = sums[:, WEIGHTS] = sums[:, CUBES] = counts
        sums[:, TOTAL], sums[:, SQUARES] = totals, squares
        self.usual[:, _MEAN], self.usual[:, _SEEN] = totals / np.where(counts, counts, 1), counts
        sums[:, SIZES] = 2 * squares / jump if jump > 0 else 0
        self.periods["updates"][0] = self.periods["faded"][0] = self.clock["faded"] = counts.sum()

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        clock = self.clock[0]
        return bool(
            all(np.isfinite(view).all() for view in self.state().values())
            and all(clock[name] >= 0 for name in ("halvings", "last", "updates"))
            and clock["last"] < len(self.periods)
            and clock["arms"] >= len(self.usual)
            and (self.usual[:, _SEEN] >= 0).all()
            and (np.delete(self.sums, [TOTAL, DOUBT], axis=2) >= 0).all()
        )


def _open(tally: Tally) -> None:
    tally.open()
