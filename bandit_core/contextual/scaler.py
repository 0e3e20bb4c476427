"""Brings features of any units and offsets to a common scale, as they arrive."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Floats
from ..noise import added_squares
from ..support.serialization import Serializable

_DRIFT = 0.2  # how far a feature's centre or scale may be off before it is moved
_SMALLEST_SPREAD = 1e-30
_TRUSTED_COUNT = 12  # values, after which their range says what to expect of the next
_REACH_DECAY = 0.9


class Rescaling(NamedTuple):
    """How scaled contexts changed: `new = gain * old + shift`. A gain of 0 discards a feature."""

    gain: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Scaler(Serializable):
    """`(x - centre) * factor`, for scaled contexts of a length near 1. NaN is a missing value.

    The centre and factor hold still between calls of `settle`, so that what was learnt from scaled
    contexts can be carried over exactly.

    A value far outside the range seen so far is a stray: it is cut short, and kept out of the
    statistics. Each stray doubles the feature's `reach`, so a real change is soon accepted.
    """

    enabled: bool
    #: A feature's spread is its deviation, but at least this share of its range, which keeps a
    #: rare feature from being blown up.
    range_share: float
    #: Whether a feature with two values, such as a one-hot category, is scaled by their gap
    #: however rare it is, and keeps 0 as its centre.
    knows_flags: bool
    squared_length: Floats  # of a context whose features all have a spread of 1
    centre: Floats
    factor: Floats  # 0 until the feature has varied
    count: Floats
    mean: Floats
    squares: Floats
    low: Floats
    high: Floats
    reach: Floats  # how far outside its range a value may lie, in ranges
    recent_low: Floats
    recent_high: Floats
    recent_count: Floats  # of the values above `recent_low`

    @classmethod
    def new(cls, width: int, enabled: bool, range_share: float = 0.125, flags: bool = True) -> Self:
        scaler = cls(enabled, range_share, flags, np.full(1, float(width)), *np.zeros((11, width)))
        scaler.factor[:], scaler.reach[:] = not enabled, 1
        scaler.restart_recent(np.ones(width, bool))
        return scaler

    def within_reach(self, place: int, value: float) -> float:
        """`value`, or the nearest number that is no stray."""
        low, high = self.low[place], self.high[place]
        margin = (high - low) * self.reach[place]
        if margin > 0 and self.count[place] >= _TRUSTED_COUNT:
            return min(max(value, low - margin), high + margin)
        return value

    def observe(self, context: Floats) -> None:
        """Add a context to the statistics, and move its strays to the ends of their ranges."""
        for place in range(len(self.centre) if self.enabled else 0):
            value = context[place]
            if value != value:
                continue
            if self.count[place] == 0:
                self.centre[place] = self.low[place] = self.high[place] = value
            if value != self.low[place]:
                if self.within_reach(place, value) != value:
                    self.reach[place] *= 2
                    context[place] = min(max(value, self.low[place]), self.high[place])
                    continue
                self.widen(place, value)
            self.recent_low[place] = min(self.recent_low[place], value)
            self.count[place] += 1
            self.mean[place] += (value - self.mean[place]) / self.count[place]
            self.squares[place] += added_squares(value, self.mean[place], self.count[place])

    def widen(self, place: int, value: float) -> None:
        self.low[place] = min(self.low[place], value)
        self.high[place] = max(self.high[place], value)
        self.reach[place] = max(self.reach[place] * _REACH_DECAY, 1.0)
        self.recent_high[place] = max(self.recent_high[place], value)
        self.recent_count[place] += value > self.recent_low[place]
        extent = self.high[place] - self.low[place]
        # A feature that has never varied was always scaled to 0, whatever factor it gets now.
        if self.factor[place] == 0 and extent > _SMALLEST_SPREAD:
            self.factor[place] = 1 / (extent * math.sqrt(self.squared_length[0]))

    def apply(self, context: Floats, out: Floats) -> None:
        for place in range(len(self.centre)):
            value, centre = context[place], self.centre[place]
            if value == centre or value != value:
                out[place] = 0
            else:
                out[place] = (self.within_reach(place, value) - centre) * self.factor[place]

    def restart(self, place: int, value: float, count: float) -> None:
        """Have a feature that was not in use start as if it had been `value`, `count` times."""
        if self.enabled:
            self.centre[place] = self.mean[place] = self.low[place] = self.high[place] = value
            self.count[place] = count
            self.recent_low[place] = 1e308

    def restart_recent(self, places: NDArray[np.bool_]) -> None:
        # The largest floats stand for infinities, which a file may not hold.
        self.recent_low[places], self.recent_high[places] = 1e308, -1e308
        self.recent_count[places] = 0

    def flags(self) -> NDArray[np.bool_]:
        """Which features have had at most two values."""
        # Only values at the two ends of the range can vary this much.
        most = (self.mean - self.low) * (self.high - self.mean)
        return self.squares / np.maximum(self.count, 1) >= most * (1 - 1e-6)

    def settle(self) -> Rescaling | None:
        """Move the features whose scale or centre has drifted, if there are any."""
        discarded = self._drop_early_strays()
        variance, extent = self.squares / np.maximum(self.count, 1), self.high - self.low
        is_flag = self.knows_flags & self.flags()
        spread = np.maximum(np.sqrt(variance), np.where(is_flag, 0.5, self.range_share) * extent)
        centre = np.where(is_flag & (self.low == 0), 0, self.mean)
        with np.errstate(divide="ignore", invalid="ignore"):
            factor = 1 / (spread * math.sqrt(self.squared_length[0]))
            off = np.maximum(abs(np.log(factor / self.factor)), abs(centre - self.centre) / spread)
            moves = self.enabled & (self.factor > 0) & ((off > _DRIFT) | discarded)
            if not moves.any():
                return None
            gain = np.where(moves, factor / self.factor, 1)
            shift = np.where(moves, (self.centre - centre) * factor, 0)
        gain[discarded] = shift[discarded] = 0
        self.centre[moves], self.factor[moves] = centre[moves], factor[moves]
        return Rescaling(gain, shift)

    def _drop_early_strays(self) -> NDArray[np.bool_]:
        """Start afresh with the features whose range is due to a few values, long past.

        Such a value came too early to be known for a stray. It would hold the weight at 0.
        """
        is_judged = self.recent_count >= _TRUSTED_COUNT
        low, high = (np.where(is_judged, end, 0) for end in (self.recent_low, self.recent_high))
        extent, middle = self.high - self.low, (low + high) / 2
        drops = is_judged & (high - low < extent / 32) & (high - low > _SMALLEST_SPREAD)
        # A trend or a slow wave also has a narrow recent range, but not around a steady mean.
        drops &= abs(middle - self.mean) < extent / 16
        drops &= self.squares < self.count * (extent / 6) ** 2
        self.low[drops], self.high[drops], self.mean[drops] = low[drops], high[drops], middle[drops]
        self.count[drops] = _TRUSTED_COUNT
        self.squares[drops] = _TRUSTED_COUNT * ((high - low)[drops] / 4) ** 2
        self.restart_recent(is_judged)
        return drops

    def take_over(self, old: Self) -> None:
        """Copy from a scaler of as many features or fewer."""
        for view, source in zip(self.state().values(), old.state().values(), strict=True):
            view[: len(source)] = source
