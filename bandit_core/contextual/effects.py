"""Weights for the named features that are too many for a regression: rare values, and pairs.

A regression costs the square of its features, so only the first few values of each key get a
column of it. Each other value, and each pair of a user's feature and an item's, has an *effect*
instead: one weight with a variance of its own, in a hash table. They are learnt from what the
regression leaves unexplained, by assumed-density filtering (as in Graepel et al. 2010).
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..compiled import compiled_once, kernel
from ..compiled.bits import scramble
from ..compiled.memory import Floats, Integers, Records, copy_array
from ..noise import prior_variances, sums_by
from ..support.serialization import Serializable, status

# A feature's *code* has its serial number, then its key's group, then its column plus 1 (or 0).
COLUMN_BITS, GROUP_BITS, SERIAL_BITS = 17, 5, 26
GROUPS = 1 << GROUP_BITS
#: In place of a code: the end of the user's features, or of an item's.
END = -1
MOST_EFFECTS = 2**21
_COLUMN_MASK = (1 << COLUMN_BITS) - 1
_FIRST_VARIANCE = 1 / 16  # of one effect, beside that of an arm's whole mean
_MOST_JUDGED = 2**16  # places in the table, when the variances are learnt
_EFFECT = np.dtype([("key", "i8"), ("precision", "f8"), ("moment", "f8")])


class Room(NamedTuple):
    """The sizes of the arrays for named features, which grow with the need."""

    rows: int
    entries: int
    table: int  # a power of two


@dataclass(frozen=True, eq=False)
class Effects(Serializable):
    """For contexts that are arrays, which have no effects."""

    is_named: ClassVar[bool] = False

    def has_arms(self) -> bool:
        """Whether the arms are the bandit's own, and not each request's candidates."""
        return True

    def name_of(self, arm: int) -> int:
        """A number that stands for the arm, or for the candidate in its place, in every request."""
        return arm

    def unpack(self, context: Floats) -> int:
        """Complete the present context, and count its rows."""
        return len(context)

    def take_values(self, row: int, scaled: Floats, stretch: float) -> None:
        """Note the scaled features of a row, which `stretch` brings to a spread of 1."""

    def predict(self, arm: int) -> tuple[float, float]:
        """The sum of an arm's effects, and its variance in units of the noise's."""
        return 0.0, 0.0

    def learn(self, arm: int, error: float, variance: float) -> None:
        """Learn from the error of a prediction, whose variance is in units of the noise's."""

    def correct(self, arm: int, change: float, variance: float) -> None:
        """Add `change` to a reward that was learnt."""

    def refit(self, noise: float, prior_weight: float) -> None:
        """Learn how large the effects of each group tend to be."""

    def forget(self, factor: float) -> None:
        """Scale down the weight of all rewards so far."""

    def diffuse(self, variance: float) -> None:
        """Add to the variance of each effect, in units of the noise's."""

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        return True


@dataclass(frozen=True, eq=False)
class NamedEffects(Effects):
    """The caller writes a context to `entries`, as a code and a value for each feature.

    The user's features come first, then those of each candidate. Each list ends with END, and so
    does the whole. Without candidates, the arms stand in for items that have only a name.
    """

    is_named = True
    scratch = ("entries", "codes", "values", "starts", "has_any")

    blank_row: Floats  # NaN where an absent feature is missing, and 0 where it is a category
    arm_codes: Integers  # empty where there are candidates
    table: Records
    usage: Records  # the weight of a stored sum, the places taken, and the arms there have been
    penalties: Floats  # for each pair of groups
    entries: Floats
    codes: Integers
    values: Floats
    starts: Integers  # where each candidate's features begin in `codes`
    has_any: Integers  # whether the present context has any effects

    @classmethod
    def new(cls, inputs: int, arm_codes: Integers, room: Room) -> Self:
        usage = status("unit", whole=("taken", "arms"))
        usage["unit"], usage["arms"] = 1, len(arm_codes)
        learnt = np.zeros(room.table, _EFFECT), usage, np.full(GROUPS**2, 1 / _FIRST_VARIANCE)
        working = np.zeros(room.entries, np.int64), np.zeros(room.entries)
        entries, starts = np.full(2 * room.entries, float(END)), np.zeros(room.rows + 2, np.int64)
        return cls(
            np.zeros(inputs), arm_codes, *learnt, entries, *working, starts, np.zeros(1, np.int64)
        )

    def with_scratch_of(self, other: Self) -> Self:
        return replace(self, **{name: getattr(other, name) for name in self.scratch})

    def has_arms(self) -> bool:
        return len(self.arm_codes) > 0

    def name_of(self, arm: int) -> int:
        return arm if self.has_arms() else self.codes[self.starts[arm]] >> COLUMN_BITS + GROUP_BITS

    def unpack(self, context: Floats) -> int:
        self.has_any[0] = 0
        place = self.read(0, 0, context[0], self.blank_row)
        rows = 0
        while self.entries[place] != END:
            rows += 1
            place = self.read(place, rows, context[rows], context[0])
        for row in range(rows):  # the user's row was only their common start
            copy_array(context[row], context[row + 1])
        return max(rows, 1)

    def read(self, place: int, number: int, row: Floats, start: Floats) -> int:
        """Read the list of features with this `number` from `place` on, and say where it ends."""
        copy_array(row, start)
        count = self.starts[number - 1] if number else 0
        while self.entries[place] != END:
            code, value = int(self.entries[place]), self.entries[place + 1]
            column = code & _COLUMN_MASK
            if 0 < column <= len(row):
                row[column - 1] = value
            else:  # as each candidate's name is
                self.has_any[0] = 1
            self.codes[count], self.values[count] = code, value
            place, count = place + 2, count + 1
        self.starts[number] = count
        return place + 1

    def take_values(self, row: int, scaled: Floats, stretch: float) -> None:
        first = self.starts[row] if row else 0
        for place in range(first, self.starts[0 if self.has_arms() else row + 1]):
            column, value = self.codes[place] & _COLUMN_MASK, self.values[place]
            if 0 < column <= len(scaled):
                if self.blank_row[column - 1] != 0:
                    self.values[place] = scaled[column - 1] * stretch
            elif value != 1:  # a number with no column has no known scale
                self.values[place] = math.copysign(math.log2(1 + abs(value)), value)

    def predict(self, arm: int) -> tuple[float, float]:
        return self.visit(arm, 0.0, 0.0, 0.0) if self.has_any[0] else (0.0, 0.0)

    def learn(self, arm: int, error: float, variance: float) -> None:
        if self.has_any[0]:
            self.visit(arm, error, variance, 1.0)

    def correct(self, arm: int, change: float, variance: float) -> None:
        if self.has_any[0]:
            self.visit(arm, change, variance, 0.0)

    @compiled_once
    def visit(self, arm: int, error: float, variance: float, count: float) -> tuple[float, float]:
        """Add up the arm's effects and their variances. With a `variance`, they also learn.

        `count` is 1 for a new reward, and 0 for a change to an earlier one.
        """
        total, total_variance, users = 0.0, 0.0, self.starts[0]
        has_arms = self.has_arms()
        first, last = (0, 1) if has_arms else (self.starts[arm], self.starts[arm + 1])
        # The place before each list stands for a constant 1, which gives the other's own effect.
        for item in range(first - 1, last):
            item_code, item_value = 0, 1.0
            if item >= first:
                item_code = self.arm_codes[arm] if has_arms else self.codes[item]
                item_value = 1.0 if has_arms else self.values[item]
            is_constant = has_arms or item < first
            for user in range(-1, users):
                user_code = self.codes[user] if user >= 0 else 0
                if user >= 0:
                    is_in_regression = is_constant and user_code & _COLUMN_MASK != 0
                else:
                    is_in_regression = is_constant or item_code & _COLUMN_MASK != 0
                if not is_in_regression:
                    key = user_code >> COLUMN_BITS << 32 | item_code >> COLUMN_BITS
                    value = item_value * (self.values[user] if user >= 0 else 1.0)
                    mean, own = self.use(key, value, error, variance, count)
                    total, total_variance = total + mean, total_variance + own
        return total, total_variance

    def use(
        self, key: int, value: float, error: float, variance: float, count: float
    ) -> tuple[float, float]:
        """One effect's part in a prediction and in its variance. With a `variance`, it learns."""
        effect, unit = self.table[self.place_of(key)], self.usage[0]["unit"]
        penalty = self.penalties[(key >> 32 & GROUPS - 1) * GROUPS + (key & GROUPS - 1)]
        weight_variance = 1 / (penalty + unit * effect["precision"])
        part, own = (
            unit * effect["moment"] * weight_variance * value,
            weight_variance * value * value,
        )
        if variance > 0 and (count > 0 or effect["key"] != 0):
            self.usage[0]["taken"] += effect["key"] == 0
            weight = 1 / (unit * max(variance - own, 1.0))  # all else is noise to this effect
            effect["key"] = key
            effect["precision"] += count * weight * value * value
            effect["moment"] += weight * value * (error + count * part)
        return part, own

    def place_of(self, key: int) -> int:
        """Where `key` is in the table, or the empty place where it would go."""
        mask = len(self.table) - 1
        place = scramble(key) >> 32 & mask
        while self.table[place]["key"] != key and self.table[place]["key"] != 0:
            place = place + 1 & mask
        return place

    def refit(self, noise: float, prior_weight: float) -> None:
        effects, unit = self.table[:_MOST_JUDGED], self.usage[0]["unit"]
        effects = effects[effects["key"] != 0]
        groups = (effects["key"] >> 32 & GROUPS - 1) * GROUPS + (effects["key"] & GROUPS - 1)
        precision, moment = unit * effects["precision"], unit * effects["moment"]
        if not len(effects):
            self.penalties[:] = prior_weight / _FIRST_VARIANCE
        for _ in range(3 if noise > 0 and len(effects) else 0):
            weight_variance = 1 / (self.penalties[groups] + precision)
            squares = sums_by(groups, (moment * weight_variance) ** 2 / noise, GROUPS**2)
            determined = sums_by(groups, precision * weight_variance, GROUPS**2)
            guess = _FIRST_VARIANCE / prior_weight
            self.penalties[:] = 1 / prior_variances(squares, determined, guess)

    def forget(self, factor: float) -> None:
        self.usage["unit"] *= factor
        if self.usage[0]["unit"] < 1e-30:
            for name in ("precision", "moment"):
                self.table[name] *= self.usage[0]["unit"]
            self.usage["unit"] = 1

    def diffuse(self, variance: float) -> None:
        kept = 1 / (1 + variance * self.usage[0]["unit"] * self.table["precision"])
        for name in ("precision", "moment"):
            self.table[name] *= kept

    def take_over(self, old: Self, most: int) -> None:
        """Copy what `old` has learnt, but only the `most` effects that the data say most about."""
        self.blank_row[: len(old.blank_row)] = old.blank_row
        self.usage[...], self.penalties[:] = old.usage, old.penalties
        effects = old.table[old.table["key"] != 0]
        if len(effects) > most:
            effects = effects[np.argpartition(-effects["precision"], most)[:most]]
        self.usage["taken"] = len(effects)
        if len(effects):
            kernel(_insert, self, effects)(self, effects)

    def is_sound(self) -> bool:
        taken, unit = np.count_nonzero(self.table["key"]), self.usage[0]["unit"]
        is_counted = taken == self.usage[0]["taken"] < len(self.table)
        is_positive = self.table["precision"].min() >= 0 and min(self.penalties.min(), unit) > 0
        return bool(is_counted and is_positive)


def _insert(effects: NamedEffects, kept: Records) -> None:
    for effect in kept:
        effects.table[effects.place_of(effect["key"])] = effect
