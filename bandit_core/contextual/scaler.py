"""Brings features of any units and offsets to a common scale, as they arrive."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..parts import Floats, Part

_DRIFT = 0.2  # how far a feature's centre or scale may be off before it is moved
_SMALLEST_SPREAD = 1e-30


class Rescaling(NamedTuple):
    """How scaled contexts changed: `new = gain * old + shift`."""

    gain: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Scaler(Part):
    """`(x - centre) * factor`, for scaled contexts of a length near 1.

    The centre and factor hold still between calls of `settle`, so that what was learnt from scaled
    contexts can be carried over exactly.
    """

    enabled: bool
    #: A feature's spread is its deviation, but at least this share of its range, which keeps a
    #: rare feature from being blown up.
    range_share: float
    centre: Floats
    factor: Floats  # 0 until the feature has varied
    count: Floats
    mean: Floats
    squares: Floats
    low: Floats
    high: Floats

    @classmethod
    def new(cls, width: int, enabled: bool, range_share: float = 0.125) -> Self:
        centre, factor, mean, squares, low, high = np.zeros((6, width))
        factor += not enabled
        return cls(enabled, range_share, centre, factor, np.zeros(1), mean, squares, low, high)

    def observe(self, contexts: Floats) -> None:
        if not self.enabled:
            return
        width = len(self.centre)
        if self.count[0] == 0:
            for place in range(width):
                self.centre[place] = self.low[place] = self.high[place] = contexts[0, place]
        for context in contexts:
            self.count[0] += 1
            share = 1 / self.count[0]
            for place in range(width):
                value, deviation = context[place], context[place] - self.mean[place]
                self.mean[place] += deviation * share
                self.squares[place] += deviation * (value - self.mean[place])
                self.low[place] = min(self.low[place], value)
                self.high[place] = max(self.high[place], value)
        for place in range(width):
            # A feature that has never varied was always scaled to 0, whatever factor it gets now.
            if self.factor[place] == 0 and self.high[place] - self.low[place] > _SMALLEST_SPREAD:
                self.factor[place] = 1 / ((self.high[place] - self.low[place]) * math.sqrt(width))

    def apply(self, context: Floats, out: Floats) -> None:
        for place in range(len(self.centre)):
            out[place] = (context[place] - self.centre[place]) * self.factor[place]

    def settle(self) -> Rescaling | None:
        """Move the features whose scale or centre has drifted, if there are any."""
        spread = np.sqrt(self.squares / max(self.count[0], 1))
        spread = np.maximum(spread, self.range_share * (self.high - self.low))
        with np.errstate(divide="ignore", invalid="ignore"):
            factor = 1 / (spread * math.sqrt(len(spread)))
            off = np.maximum(
                abs(np.log(factor / self.factor)), abs(self.mean - self.centre) / spread
            )
            moves = self.enabled & (self.factor > 0) & (off > _DRIFT)
            if not moves.any():
                return None
            gain = np.where(moves, factor / self.factor, 1)
            shift = np.where(moves, (self.centre - self.mean) * factor, 0)
        self.centre[moves], self.factor[moves] = self.mean[moves], factor[moves]
        return Rescaling(gain, shift)
