"""The arms' regressions side by side, for many predictions with no learning in between.

With the inverses multiplied out, a variance needs only the pairs of features that are not 0, and
eight arms are worked out at once. For categories that is a tenth of the work of `Ridge.predict`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..compiled.bits import lowest_bit
from ..compiled.lanes import ALL_LANES, LANES, load_from, maximum, spread, store_to
from ..compiled.memory import Floats, Integers
from ..compiled.objects import Compilable
from .ridge import Ridge
from .vectors import padded, zeros

_LEAST_ARMS, _MOST_NUMBERS = 3, 2**23
_CONTEXTS_A_FEATURE = 4  # repay the work of multiplying out


@dataclass(frozen=True, eq=False)
class FrozenRidge(Compilable):
    """The last axis of each array of floats is for the slots. With no slots, it is not in use."""

    centres: Floats
    weights: Floats
    inverses: Floats
    places: Integers  # of the present features that are not 0
    estimates: Floats
    variances: Floats

    @classmethod
    def new(cls, slots: int = 0, size: int = 0) -> Self:
        centres, estimates, variances = zeros(3, padded(slots))
        weights, inverses = zeros(size, len(centres)), zeros(size, size, len(centres))
        return cls(centres, weights, inverses, np.zeros(size, np.int64), estimates, variances)

    @classmethod
    def of(cls, ridge: Ridge, contexts: int) -> Self | None:
        """None unless it pays for so many contexts."""
        slots, size = ridge.weights.shape
        fits = slots >= _LEAST_ARMS and padded(slots) * size**2 <= _MOST_NUMBERS
        if not fits or contexts < _CONTEXTS_A_FEATURE * size or ridge.slots["has_old_scale"].any():
            return None
        frozen = cls.new(slots, size)
        frozen.centres[:slots], frozen.weights[:, :slots] = ridge.slots["centre"], ridge.weights.T
        frozen.inverses[..., :slots] = (ridge.root @ ridge.root.mT).T
        return frozen

    def is_used(self) -> bool:
        return len(self.centres) > 0

    def predict(self, features: Floats) -> None:
        """Fill in each slot's estimate and variance, as `Ridge.predict` gives them."""
        count = 0
        for start in range(0, len(features), LANES):
            used = ALL_LANES ^ (load_from(features, start) == 0)
            while used:
                self.places[count] = start + lowest_bit(used)
                count, used = count + 1, used & used - 1
        for start in range(0, len(self.centres), LANES):
            estimate, variance = load_from(self.centres, start), spread(0)
            for number in range(count):
                row = np.uint64(self.places[number])
                inverse, value = self.inverses[row], features[row]
                half = value / 2 * load_from(inverse[row], start)
                for earlier in range(number):
                    column = np.uint64(self.places[earlier])
                    half += features[column] * load_from(inverse[column], start)
                estimate += value * load_from(self.weights[row], start)
                variance += 2 * value * half
            store_to(self.estimates, start, estimate)
            store_to(self.variances, start, maximum(variance, 0))
