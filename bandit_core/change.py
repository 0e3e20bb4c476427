"""Notices that the rewards have changed, from errors that agree with the errors before them.

While the world holds still, an estimate's next error is as likely to lie on either side, whatever
came before. After a change it tends to repeat the recent errors. Their products are summed over
eight spans of time, one in each lane, and compared with what chance would give (a score test for a
random walk, as in Nyblom 1989). Short spans catch a sudden change, and long ones a slow drift.

| test | an error is compared with | remedy |
|---|---|---|
| `SHARED` | those of the other arms | follow a `level` that all arms share, such as a busy hour's |
| `OVERALL` | those of all arms | forget; and follow a level too, if they swing to and fro |
| `OWN` | its own arm's in like contexts, net of all arms' | forget |

Rewards that come in a batch may have been sorted. So time stands still within a batch, and the
tests are read only between two.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .compiled.bits import lowest_bit
from .compiled.lanes import (
    LANES,
    Lanes,
    exp,
    largest,
    load,
    log,
    maximum,
    minimum,
    spread,
    sqrt,
    store,
    sum_of,
    where,
)
from .compiled.memory import Floats, Integers, Records
from .noise import added_squares
from .support.serialization import Serializable, status
from .tally import NO_STEP

SHARED, OVERALL, OWN = range(3)
#: The parts of an arm's sums that are set aside: what it has forgotten, and what the level paid.
ASIDE = ("aside_count", "aside_total", "aside_deviation")
#: Arms, or candidates, beyond this many share their sums of errors.
MOST_ARMS = 256
_SHORTEST_SPAN, _SPAN_RATIO = 24.0, 3.0  # in rewards
_LONGEST_SPAN = _SHORTEST_SPAN * _SPAN_RATIO ** (LANES - 1)
_LARGEST_ERROR = 100.0  # deviations
# A test's bar, in deviations of chance. Those for forgetting also rise with the time without a
# change, so that false alarms die out.
_SHARED_BAR, _FIRST_BAR, _LATER_BAR = 2.75, 3.0, 1.75
_QUIET_KEPT = 0.2  # the share of the time without a change that still counts after one
_FORGETTING, _FOLLOWING = 5.0, 2.0  # for each unit of the change that a test has measured
_LONGEST_LEVEL, _LEVEL_MEMORY, _MOST_GAIN = 6000.0, 3.0, 0.1  # a span; in spans; a share
_SHARED_MEMORY = 1e5  # rewards
_PATIENCE = 16.0  # a change must outlast the lateness of rewards so many times
_LAG_MEMORY = 64  # rewards
_LEAST_LAG = 1e-9  # a mean that faded toward 0 would become slow to work with
_REMEMBERED = 4  # changes
_COUNT, _ERRORS, _NET_ERRORS = range(3)  # the rows of an arm's sums
_NO_TEST = -1


@dataclass(frozen=True, eq=False)
class Change(Serializable):
    """A *slot* is a set of estimates that learn together: an arm's, or those of all candidates."""

    scratch = ("spans",)

    spans: Floats
    clock: Records
    batch: Records
    alarm: Records
    agreement: Floats  # for each test and span
    variance: Floats  # of the agreement, by chance
    gains: Floats  # for each span, the share of an error by which its level moves
    levels: Floats
    pooled: Floats  # the fading count and sum of all errors
    change_times: Floats  # of the latest changes, the latest first
    arm_sums: Floats
    arm_times: Floats  # up to which each arm's sums have faded
    slot_sums: Floats  # for each feature and span, of the net errors times the feature
    slot_times: Floats
    forgotten: Floats  # the share that each slot has lost of a reward from before each change

    @classmethod
    def new(cls, arms: int = 1, slots: int = 1, features: int = 0) -> Self:
        # "late" and "all" are sums of squared errors: of corrections, times their age; and of all.
        # "lag" is the usual number of rewards that come between a choice and its own.
        # "direction" is the sign of the errors at the last `OVERALL` alarm.
        clock = status(
            *("now", "quiet_since", "level", "waiting", "late", "all"),
            *("lag", "uneven_lag", "direction"),
        )
        batch = status(
            *("size", "left", "backlog", "errors", "mean", "squares", "last", "jumps"),
            whole=("step", "ignored"),
        )
        alarm = status("size", whole=("test", "lane"))
        alarm["test"], arms = _NO_TEST, min(arms, MOST_ARMS)
        return cls(
            spans=_SHORTEST_SPAN * _SPAN_RATIO ** np.arange(LANES),
            clock=clock,
            batch=batch,
            alarm=alarm,
            agreement=np.zeros((3, LANES)),
            variance=np.zeros((3, LANES)),
            gains=np.zeros(LANES),
            levels=np.zeros(LANES),
            pooled=np.zeros((2, LANES)),
            change_times=np.zeros(_REMEMBERED),
            arm_sums=np.zeros((arms, 3, LANES)),
            arm_times=np.zeros(arms),
            slot_sums=np.zeros((slots, features, LANES)),
            slot_times=np.zeros(slots if features else 0),
            forgotten=np.zeros((slots, _REMEMBERED)),
        )

    # Compiled.

    def note_choice(self) -> None:
        self.batch[0]["backlog"] += 1
        self.clock[0]["waiting"] += 1

    def stop_waiting(self) -> None:
        self.clock[0]["waiting"] = max(self.clock[0]["waiting"] - 1, 0.0)

    def advance(self, reward: float, step: int, updates: int) -> bool:
        """Count a reward for a choice that was made at `step`. True if `settle` is due.

        A batch has as many rewards as choices had piled up, and then lasts until a newer choice.
        """
        batch = self.batch[0]
        is_newer = batch["backlog"] > 0 if step == NO_STEP else step > batch["step"]
        if batch["left"] <= 0 and is_newer:
            if self.is_batch_doubtful():
                self.alarm[0]["test"], self.alarm[0]["size"] = OWN, 0.0
            else:
                self.read_tests(self.lateness(step))
            self.pass_time(batch["size"], batch["errors"])
            batch["left"], batch["last"] = batch["backlog"], reward
            batch["backlog"] = batch["size"] = batch["errors"] = 0
            batch["mean"] = batch["squares"] = batch["jumps"] = 0
        batch["step"] = max(batch["step"], step)
        lag = batch["size"] * (batch["left"] > 0) if step == NO_STEP else max(updates - step, 0.0)
        self.clock[0]["lag"] += (lag + _LEAST_LAG - self.clock[0]["lag"]) / _LAG_MEMORY
        # While rewards of the first choices still come in, and for as long again, the quick ones
        # may outweigh the slow ones.
        is_early = step != NO_STEP and 2 * step < updates
        batch["ignored"] = max(batch["ignored"] - 1, 0) + 2 * is_early
        batch["size"] += 1
        batch["left"] -= 1
        batch["backlog"] = max(batch["backlog"] - 1, 0.0)
        batch["mean"] += (reward - batch["mean"]) / batch["size"]
        batch["squares"] += added_squares(reward, batch["mean"], batch["size"])
        batch["jumps"] += (reward - batch["last"]) ** 2
        batch["last"] = reward
        return self.alarm[0]["test"] != _NO_TEST

    def is_batch_doubtful(self) -> bool:
        """Whether it is a first log, or was sorted: in a random order its jumps would be twice its
        squares (von Neumann 1941).
        """
        batch = self.batch[0]
        is_first = batch["size"] > self.clock[0]["now"]
        return batch["size"] > _SHORTEST_SPAN and (is_first or batch["jumps"] < batch["squares"])

    def lateness(self, step: int) -> float:
        """The time by which some rewards may lag behind others, and so look like a change.

        That is so for corrections; for zeros that come later than sales; and for all that wait,
        if rewards come without their steps.
        """
        clock = self.clock[0]
        waiting = clock["waiting"] - self.batch[0]["backlog"] if step == NO_STEP else 0.0
        return max(clock["late"] / (clock["all"] + 1), clock["uneven_lag"], waiting)

    def read_tests(self, lateness: float) -> None:
        clock, alarm, spans = self.clock[0], self.alarm[0], load(self.spans)
        least = _LATER_BAR if self.change_times[0] > 0 else _FIRST_BAR
        bars = sqrt(least * least + 2 * log(8 + (clock["now"] - clock["quiet_since"]) / spans))
        shared_bars = where(spans < _LONGEST_LEVEL, _SHARED_BAR, math.inf)
        is_usable = minimum(spans, clock["now"] - self.change_times[0]) >= _PATIENCE * lateness
        for test in (SHARED, OVERALL, OWN):
            scores = load(self.agreement[test]) / sqrt(load(self.variance[test]) + 1)
            excess = where(is_usable, scores - (shared_bars if test == SHARED else bars), 0)
            if excess > 0:
                lane = lowest_bit(excess == largest(excess))
                size = self.agreement[test, lane] / (self.variance[test, lane] + 1)
                alarm["test"], alarm["lane"] = test, lane
                alarm["size"] = size / max(size * _PATIENCE * lateness, 1.0)
                return

    def pass_time(self, time: float, errors: float) -> None:
        """End a batch of so many rewards, with this sum of errors."""
        clock, kept, gains = self.clock[0], self.kept_after(time), load(self.gains)
        clock["now"] += time
        clock["uneven_lag"] = max(clock["uneven_lag"] - time / _PATIENCE, 0.0)
        clock["late"] /= 1 + time / _LONGEST_SPAN
        clock["all"] /= 1 + time / _LONGEST_SPAN
        for row in range(len(self.pooled)):
            store(self.pooled[row], kept * load(self.pooled[row]))
        for test in (SHARED, OVERALL, OWN):
            own = spread(1 / (1 + time / _SHARED_MEMORY)) if test == SHARED else kept
            store(self.agreement[test], own * load(self.agreement[test]))
            store(self.variance[test], own * own * load(self.variance[test]))
        # A level fades, so a change that lasts is left for the other tests.
        levels = load(self.levels) + gains * errors / (1 + sum_of(gains) * time)
        store(self.levels, levels * self.kept_after(time / _LEVEL_MEMORY))
        clock["level"] = sum_of(load(self.levels))

    def kept_after(self, time: float) -> Lanes:
        # Sums that fell under the smallest normal float would be slow to work with.
        return exp(maximum(-time / load(self.spans), -50))

    def add(self, arm: int, slot: int, row: Floats, error: float, noise: float, age: int) -> None:
        """Take in an error whose variance should be `noise`, for the features `row`.

        An `age` above 0 marks the correction of an earlier reward.
        """
        clock, arm = self.clock[0], arm % len(self.arm_sums)
        if self.batch[0]["ignored"] > 0 and not age:
            return
        self.batch[0]["errors"] += error
        error = error / math.sqrt(noise) if noise > 0 else 0.0
        error = min(max(error, -_LARGEST_ERROR), _LARGEST_ERROR)
        clock["late"] += age * error * error
        clock["all"] += error * error

        sums, kept = self.arm_sums[arm], self.kept_after(clock["now"] - self.arm_times[arm])
        count, errors = load(self.pooled[_COUNT]), load(self.pooled[_ERRORS])
        own_count, own_errors = kept * load(sums[_COUNT]), kept * load(sums[_ERRORS])
        self.agree(SHARED, error, errors - own_errors)
        self.agree(OVERALL, error, errors)
        # An arm that has all the traffic cannot be told from the rest, and would drown them out.
        net, others = error - errors / (count + 1), (count - own_count) / (count + 1)
        expected = others * kept * load(sums[_NET_ERRORS])
        store(sums[_NET_ERRORS], kept * load(sums[_NET_ERRORS]) + others * net)
        store(sums[_COUNT], own_count + 1)
        store(sums[_ERRORS], own_errors + error)
        store(self.pooled[_COUNT], count + 1)
        store(self.pooled[_ERRORS], errors + error)
        self.arm_times[arm] = clock["now"]

        if len(self.slot_times):
            sums, kept = self.slot_sums[slot], self.kept_after(clock["now"] - self.slot_times[slot])
            for place in range(len(sums)):
                recent = kept * load(sums[place])
                expected += row[place] * recent
                store(sums[place], recent + row[place] * net)
            self.slot_times[slot] = clock["now"]
        self.agree(OWN, net, expected)

    def agree(self, test: int, error: Lanes, expected: Lanes) -> None:
        # The error's own square allows for heavy tails, and its usual one for runs of zeros.
        chance = (error * error + 1) / 2 * expected * expected
        store(self.agreement[test], load(self.agreement[test]) + error * expected)
        store(self.variance[test], load(self.variance[test]) + chance)

    def weight_left(self, slot: int, age: int) -> float:
        """The weight that changes have left to a reward that was learnt `age` rewards ago."""
        then, weight = self.clock[0]["now"] + self.batch[0]["size"] - age, 1.0
        for place in range(_REMEMBERED):
            if self.change_times[place] > then:
                weight = 1 - self.forgotten[slot, place]
        return weight

    # Python.

    def settle(self) -> float:
        """Deal with an alarm. Give the variance by which each estimate may have moved, or 0.

        That is in units of the noise's. The caller then forgets, and calls `note_forgetting`.
        """
        size, test, lane = self.alarm.item()
        if test == _NO_TEST:
            return 0.0
        self.alarm["test"] = _NO_TEST
        if test == SHARED or (test == OVERALL and self._has_swung(lane)):
            self.gains[lane] = min(self.gains[lane] + _FOLLOWING * size, _MOST_GAIN)
        self.pooled[_ERRORS] = self.arm_sums[:, _ERRORS] = 0
        tests = [test if test == SHARED else OWN, OVERALL] + [SHARED] * (size == 0)
        self.agreement[tests] = self.variance[tests] = 0
        if test == SHARED:
            return 0.0
        self.arm_sums[:, _NET_ERRORS] = self.slot_sums[...] = 0
        return float(_FORGETTING * size)

    def _has_swung(self, lane: int) -> bool:
        """Whether the errors have turned since the last such alarm, as a shared level's would.

        While one arm has nearly all the traffic, the `SHARED` test has too little to go on.
        """
        last, direction = self.clock["direction"].item(), np.sign(self.pooled[_ERRORS, lane])
        self.clock["direction"] = direction
        is_plausible = self.spans[lane] < _LONGEST_LEVEL and self.agreement[SHARED, lane] > 0
        return bool(is_plausible and direction == -last)

    def note_forgetting(self, kept: Floats) -> None:
        """Each slot has kept this share of its rewards."""
        now, quiet_since = self.clock[["now", "quiet_since"]].item()
        self.clock["quiet_since"] = now - _QUIET_KEPT * (now - quiet_since)
        self.change_times[1:] = self.change_times[:-1].copy()
        self.change_times[0] = now + self.batch["size"].item()
        self.forgotten[:, 1:] = 1 - kept[:, None] * (1 - self.forgotten[:, :-1])
        self.forgotten[:, 0] = 1 - kept

    def with_features(self, features: int) -> Self:
        """The same tests, not a copy, for other features."""
        return replace(self, slot_sums=np.zeros((len(self.slot_sums), features, LANES)))

    def take_over(self, old: Self, sources: Integers) -> None:
        """Copy from `old`; `sources` has each slot's number there, or -1 for a new one."""
        is_same = np.array_equal(sources, np.arange(len(old.forgotten)))
        for (name, view), source in zip(self.state().items(), old.state().values(), strict=True):
            if view.shape == source.shape and (is_same or not name.startswith(("arm_", "slot_"))):
                view[...] = source
        self.forgotten[...] = np.where(sources[:, None] >= 0, old.forgotten[sources], 0)
        if not is_same:  # the arms' sums have started afresh
            self.pooled[...] = 0

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        size, test, lane = self.alarm.item()
        now, counts = self.clock["now"].item(), (self.pooled[_COUNT], self.arm_sums[:, _COUNT])
        times = self.clock["quiet_since"], self.arm_times, self.slot_times
        amounts = self.variance, self.gains, self.forgotten, self.batch["size"], *counts
        return bool(
            all((np.abs(view) < 1e250).all() for view in self.state().values())
            and all((values <= now).all() for values in times)
            and all((values >= 0).all() for values in amounts)
            and self.gains.max() <= _MOST_GAIN
            and self.forgotten.max() <= 1
            and (test, size >= 0, 0 <= lane < LANES) == (_NO_TEST, True, True)
        )
