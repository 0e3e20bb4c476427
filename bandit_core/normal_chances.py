"""The chance that each of some normal scores is the highest, where only a few of them can be.

It is the integral of an arm's density times the others' distribution functions. That is smooth and
vanishes at both ends, so the trapezoidal rule needs only about one point for each deviation. Eight
points are worked out at once. This takes a fraction of the time of `chances.integrate`.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .chances import LEAST_CHANCE
from .compiled import compiled_once, inline
from .compiled.bits import lowest_bit
from .compiled.elementary import exp, polynomial
from .compiled.lanes import LANES, Lanes, largest, load, maximum, spread, store, sum_of, where
from .compiled.memory import Floats, Records
from .compiled.objects import Compilable

_MOST_CONTENDERS, _MOST_POINTS = 32, 96
_REACH = 3.9  # deviations, beyond which lies a chance of 5e-5
# Abramowitz and Stegun's 26.2.17, good to 1e-7: the normal tail over the density.
_TAIL_RATE = 0.2316419
_TAIL_SERIES = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530)
_CONTENDER = np.dtype(
    [
        ("ratios", "f8", LANES),
        ("sums", "f8", LANES),
        ("centre", "f8"),
        ("rate", "f8"),
        ("arm", "i8"),
    ]
)


@dataclass(frozen=True, eq=False)
class NormalChances(Compilable):
    contenders: Records  # the arms that may win; `rate` is one over the deviation
    lane_numbers: Floats

    @classmethod
    def new(cls) -> Self:
        return cls(np.zeros(_MOST_CONTENDERS, _CONTENDER), np.arange(float(LANES)))

    @compiled_once
    def fill(self, centres: Floats, widths: Floats, chances: Floats) -> bool:
        """False if too many may win, or their widths differ too much.

        The centre is -inf for an arm that is not available.
        """
        tops, bottoms = spread(-math.inf), spread(-math.inf)
        for row in range(len(centres)):
            tops = maximum(load(centres[row]), tops)
            bottoms = maximum(load(centres[row]) - _REACH * load(widths[row]), bottoms)
        top, lowest = _highest(tops), _highest(bottoms)
        count = self.find_contenders(centres, widths, chances, top, lowest)
        if not 0 < count <= _MOST_CONTENDERS:
            return False
        # Above the second highest end, only one arm is left. It gets what the others do not.
        highest, second, last, rate = -math.inf, -math.inf, 0, 0.0
        for place in range(count):
            arm = self.contenders[place]
            end = arm["centre"] + _REACH / arm["rate"]
            last = arm["arm"] if end > highest else last
            highest, second = max(highest, end), max(second, min(highest, end))
            rate = max(rate, arm["rate"])
        # The highest of many scores varies less than any one of them.
        points = (second - lowest) * rate * (0.9 + 0.17 * math.sqrt(count)) if count > 1 else 0.0
        if not (points <= _MOST_POINTS and rate * abs(top) < 1e10 and rate < 1e300):
            return False
        rest = 1.0
        if points > 0:
            rounds = math.ceil(points / LANES)
            step = (second - lowest) / (rounds * LANES)
            for first in range(0, rounds * LANES, LANES):
                self.add_points(count, lowest + step * (first + 0.5 + load(self.lane_numbers)))
            for place in range(count):
                arm = self.contenders[place]
                if arm["arm"] != last:
                    chance = step * arm["rate"] * sum_of(load(arm["sums"]))
                    chances[arm["arm"] // LANES, arm["arm"] % LANES] += chance
                    rest -= chance
        chances[last // LANES, last % LANES] += max(rest, 0.0)
        return True

    def find_contenders(
        self, centres: Floats, widths: Floats, chances: Floats, top: float, lowest: float
    ) -> int:
        """Count the arms that could beat both the `top` centre's arm and the `lowest` best score.

        Every arm starts with the least chance.
        """
        count, top_widths = 0, spread(0)
        for row in range(len(centres)):
            top_widths = maximum(where(load(centres[row]) == top, load(widths[row]), 0), top_widths)
        top_widths = largest(top_widths)
        for row in range(len(centres)):
            gap, width = top - load(centres[row]), load(widths[row])
            store(chances[row], where(gap < math.inf, LEAST_CHANCE, 0))
            lanes = gap * gap <= _REACH**2 * (width * width + top_widths * top_widths)
            lanes &= load(centres[row]) + _REACH * width >= lowest
            while lanes:
                lane, arm = lowest_bit(lanes), self.contenders[min(count, _MOST_CONTENDERS - 1)]
                arm["arm"], arm["centre"] = row * LANES + lane, centres[row, lane]
                arm["rate"] = 1 / max(widths[row, lane], 1e-300)
                store(arm["sums"], spread(0))
                count, lanes = count + 1, lanes & lanes - 1
        return count

    def add_points(self, count: int, levels: Lanes) -> None:
        all_under = spread(1)
        for place in range(count):
            arm = self.contenders[place]
            z = (levels - arm["centre"]) * arm["rate"]
            density = exp(-0.5 * z * z) * (1 / math.sqrt(2 * math.pi))
            t = 1 / (1 + _TAIL_RATE * abs(z))
            tail = density * t * polynomial(_TAIL_SERIES, t)
            under = where(z < 0, tail, 1 - tail)
            store(arm["ratios"], density / under)
            all_under *= under
        for place in range(count):
            arm = self.contenders[place]
            store(arm["sums"], load(arm["sums"]) + all_under * load(arm["ratios"]))


@inline
def _highest(values: Lanes) -> float:
    return sum_of(largest(values)) / LANES
