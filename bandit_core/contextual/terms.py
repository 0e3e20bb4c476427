"""Features that grow: the scaled context, then the columns of some curves and crosses, then a 1.

A *term* is a set of columns with one penalty. A curve has a column for each knot of one number, and
a cross has one for each combination of the knots or values of two or three features. `growth.py`
finds them in the latest rewards, which are kept here.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..compiled.memory import Floats, Integers, Records
from ..support.serialization import status
from .features import Features, LinearFeatures, Progress, amend
from .ridge import Ridge
from .scaler import Rescaling

MOST_FACTORS = 3
#: A column is a product of factors. Each is the lower of two lines in the input `source`, cut to
#: 0..1, less an `offset`: a ramp or a hat. An unused factor has the source -1 and is always 1.
FACTOR = np.dtype(
    [("source", "i8"), *[(name, "f8") for name in ("rise", "low", "fall", "high", "offset")]]
)
ONE = np.array((-1, 0, 1, 0, 1, 0), FACTOR)
FIRST_SEARCH = 96  # rewards
MOST_COLUMNS = 128  # of all terms
MOST_INPUTS = 256  # with more, too few rows could be remembered to show a term
_FIRST_ROWS, _MOST_ROWS, _MOST_NUMBERS = 1024, 2**16, 2**20  # in the remembered rows


@dataclass(frozen=True, eq=False)
class GrowingFeatures(LinearFeatures):
    factors: Records  # a row for each column of a term
    terms: Integers  # the number of each column's term, from 0
    # The latest rewards, a ring.
    rows: NDArray[np.float32]
    slots: Integers
    rewards: Floats
    weights: Floats  # 0 for an empty place
    clock: Records  # the rows written, and those still to come before the next search

    @classmethod
    def new(cls, inputs: int, columns: int = 0, rows: int = _FIRST_ROWS) -> Self:
        """With room for this many columns of terms, and for up to this many rows."""
        rows, columns = min(max(rows, 1), most_rows(inputs)), min(columns, MOST_COLUMNS)
        return cls(
            width=inputs + columns + 1,
            has_intercept=True,
            factors=np.full((columns, MOST_FACTORS), ONE),
            terms=np.zeros(columns, np.int64),
            rows=np.zeros((rows, inputs), np.float32),
            slots=np.zeros(rows, np.int64),
            rewards=np.zeros(rows),
            weights=np.zeros(rows),
            clock=status(whole=("written", "wait")),
        )

    def encode(self, scaled: Floats, out: Floats) -> float:
        inputs = self.rows.shape[1]
        for place in range(inputs):
            out[place] = scaled[place]
        for column in range(len(self.factors)):
            product = 1.0
            for place in range(MOST_FACTORS):
                factor = self.factors[column, place]
                if factor["source"] < 0 or product == 0:
                    break
                value = out[factor["source"]]
                line = min(
                    factor["rise"] * value + factor["low"], factor["fall"] * value + factor["high"]
                )
                product *= min(max(line, 0.0), 1.0) - factor["offset"]
            out[inputs + column] = product
        out[self.width - 1] = 1
        return 0.0

    def remember(self, scaled: Floats, slot: int, reward: float, out: Floats) -> None:
        self.encode(scaled, out)
        clock = self.clock[0]
        place = clock["written"] % len(self.rows)
        for column in range(self.rows.shape[1]):
            self.rows[place, column] = scaled[column]
        self.slots[place], self.rewards[place], self.weights[place] = slot, reward, 1
        clock["written"] += 1
        clock["wait"] -= 1

    def is_search_due(self) -> bool:
        return self.clock[0]["wait"] <= 0 and self.rows.shape[1] <= MOST_INPUTS

    def correct(self, encoded: Floats, slot: int, old: float, new: float) -> None:
        written = self.clock[0]["written"]
        amend(self.rows, self.slots, self.rewards, written, encoded, slot, old, new)

    # Python.

    @property
    def inputs(self) -> int:
        return self.rows.shape[1]

    @property
    def filled(self) -> int:
        return min(self.clock["written"].item(), len(self.rows))

    def by_slot(self, count: int) -> tuple[Integers, Integers]:
        """The filled places in the order of their slots, and where those of each slot begin."""
        slots = self.slots[: self.filled]
        places = np.argsort(slots.astype(np.min_scalar_type(count)), kind="stable")  # by radix
        return places, np.searchsorted(slots[places], np.arange(count + 1))

    def encoded(self, places: Integers) -> Floats:
        """The features of the remembered rows at these places."""
        out = np.empty((len(places), self.width))
        kernel(_encode_rows, self, places, out)(self, places, out)
        return out

    def with_terms(self, factors: Records, terms: Integers) -> Self:
        """With other terms. The remembered rows are shared."""
        terms = np.unique(terms, return_inverse=True)[1]
        return replace(self, width=self.inputs + len(terms) + 1, factors=factors, terms=terms)

    def with_room_for(self, rows: int) -> Self:
        """A copy that can remember at least so many rows, within the limits."""
        larger = self.new(self.inputs, len(self.terms), max(rows, 4 * len(self.rows)))
        larger.keep_arms(self, np.arange(self.slots.max() + 1))
        return larger

    def refit(self, ridge: Ridge, rescaling: Rescaling | None, progress: Progress) -> None:
        super().refit(ridge, rescaling, progress)
        if not rescaling:
            return
        gain, shift = rescaling
        moved, rows = np.flatnonzero((gain != 1) | (shift != 0)), self.rows[: self.filled]
        rows[:, moved] = (rows[:, moved] * gain[moved] + shift[moved]).clip(-1e30, 1e30)
        if len(self.factors):
            sources = self.factors["source"]
            inverse = np.divide(1, gain, out=np.zeros_like(gain), where=gain != 0)
            for slope, intercept in ("rise", "low"), ("fall", "high"):
                self.factors[slope] *= inverse[sources]
                self.factors[intercept] -= self.factors[slope] * shift[sources]

    def groups(self, size: int) -> Integers:
        groups = super().groups(size)
        groups[self.inputs : self.width - 1] = size + 1 + self.terms
        return groups

    def sized_like(self, old: Features) -> Self:
        assert isinstance(old, GrowingFeatures)
        return self.new(self.inputs, len(old.terms), len(old.rows))

    def places_of(self, old: Self) -> Integers:
        return np.r_[: old.inputs, self.inputs : self.width]

    def forget(self, factor: float) -> None:
        self.weights[...] *= factor * (self.weights > 1e-100)

    def discount(self, kept: Floats) -> None:
        self.weights[...] *= kept[self.slots] * (self.weights > 1e-100)
        self.clock["wait"] = min(self.clock["wait"].item(), self.weights.sum() + FIRST_SEARCH)

    def keep_arms(self, old: Self, sources: Integers) -> None:
        self.factors[...], self.terms[...] = old.factors, old.terms
        renumbered = np.full(max(old.slots.max(), sources.max()) + 1, -1)
        renumbered[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
        places = (old.clock["written"] + np.arange(-old.filled, 0)) % len(old.rows)
        places = places[renumbered[old.slots[places]] >= 0][-len(self.rows) :]
        count = len(places)
        self.clock[0] = (count, old.clock["wait"].item())
        self.rows[:count, : old.inputs] = old.rows[places]
        self.slots[:count] = renumbered[old.slots[places]]
        self.rewards[:count], self.weights[:count] = old.rewards[places], old.weights[places]

    def is_sound(self, slots: int) -> bool:
        sources, terms = self.factors["source"], self.terms
        are_places = ((sources >= -1) & (sources < self.inputs)).all() and self.slots.max() < slots
        are_terms = np.array_equal(terms, np.unique(terms, return_inverse=True)[1])
        least = min(self.clock["written"].item(), self.slots.min(), self.weights.min())
        most = max(self.weights.max(), self.clock["written"].item() / 2**53)
        return bool(are_places and are_terms and least >= 0 and most <= 1)


def most_rows(inputs: int) -> int:
    return min(_MOST_ROWS, _MOST_NUMBERS // inputs) if inputs <= MOST_INPUTS else 1


def _encode_rows(features: GrowingFeatures, places: Integers, out: Floats) -> None:
    for row in range(len(places)):
        features.encode(features.rows[places[row]], out[row])
