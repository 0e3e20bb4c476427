"""The inputs as the search for terms sees them: numbers, and categories made of flags."""

import itertools
from typing import NamedTuple

import numpy as np

from ..compiled.memory import Floats, Integers, Records
from .scaler import Scaler
from .terms import FACTOR, MOST_FACTORS, ONE, GrowingFeatures

BINS = 16  # of a number, each with as many rows
MOST_LEVELS = 32  # of a category, the first of which is "none of these"
#: In place of a count of knots: a straight line.
LINE = 2
_SAMPLE = 1024  # rows
_LEAST_SET = 4  # a rarer flag could belong to any category


class Variable(NamedTuple):
    """A row's *level* is the number, from 1, of the last input that is over its threshold, or 0."""

    inputs: list[int]
    thresholds: list[float]
    values: Floats | None = None  # a sorted sample, for a number

    def basis(self, knots: int) -> Records:
        """Factors that together can follow its effect. A number's lie at `knots` quantiles."""
        if self.values is None:
            # A flag is so far from its threshold that the ramp is a step.
            steps = [
                (place, 1e6, -1e6 * threshold, 0, 1, 0.5 * (len(self.inputs) == 1))
                for place, threshold in zip(self.inputs, self.thresholds, strict=True)
            ]
            return np.array(steps, FACTOR)
        shares = np.linspace(0.15 / knots, 1 - 0.15 / knots, knots)
        points = np.unique(self.values[(shares * len(self.values)).astype(int)])
        if len(points) < 2:  # nearly all its values are the same
            points = self.values[[0, -1]]
        hats, slopes = np.full(len(points), ONE), 1 / np.diff(points)
        hats["source"] = self.inputs[0]
        hats["rise"][1:], hats["low"][1:] = slopes, -slopes * points[:-1]
        hats["fall"][:-1], hats["high"][:-1] = -slopes, slopes * points[1:]
        if len(points) == LINE:
            hats["offset"] = 0.5
            return hats[1:]
        return hats


def variables_of(features: GrowingFeatures, scaler: Scaler) -> list[Variable]:
    """Flags that are never set together count as the values of one category."""
    rows = features.rows[: features.filled : features.filled // _SAMPLE + 1]
    is_flag = scaler.flags() & (scaler.factor > 0)
    flags, numbers = np.flatnonzero(is_flag), np.flatnonzero(~is_flag & (scaler.factor > 0))
    variables = [
        Variable(
            [place] * (BINS - 1), values[np.arange(1, BINS) * len(rows) // BINS].tolist(), values
        )
        for place, values in zip(
            numbers.tolist(), np.sort(rows.T[numbers]).astype(float), strict=True
        )
        if values[-1] - values[0] > 1e-6
    ]
    middles = (((scaler.low + scaler.high) / 2 - scaler.centre) * scaler.factor)[flags]
    are_set = (rows[:, flags] > middles.astype(np.float32)).astype(np.float32)
    for members in _exclusive((are_set.T @ are_set).astype(float), len(rows)):
        members = members[: MOST_LEVELS - 1]
        variables.append(Variable(flags[members].tolist(), middles[members].tolist()))
    return variables


def _exclusive(together: Floats, rows: int) -> list[list[int]]:
    """Sets of flags that never meet, the commonest first, given how often each two were set."""
    counts, masks = together.diagonal(), np.packbits(together > 0, axis=1, bitorder="little")
    order = np.argsort(-counts, kind="stable")
    sets: list[list[int]] = []
    met: list[int] = []  # for each set, a bit for each flag that has met one of its members
    for flag in order[(counts[order] >= _LEAST_SET) & (counts[order] < rows)].tolist():
        place = next((place for place, bits in enumerate(met) if not bits >> flag & 1), len(sets))
        if place == len(sets):
            sets.append([])
            met.append(0)
        sets[place].append(flag)
        met[place] |= int.from_bytes(masks[flag].tobytes(), "little")
    return sets


def crossed(bases: list[Records], most: int) -> Records:
    """A column for each combination of the bases' factors. Of too many, the earliest are kept."""
    places: Integers = np.array(list(itertools.product(*[range(len(basis)) for basis in bases])))
    places = places[np.argsort((places + 1).prod(axis=1), kind="stable")[:most]]
    factors = np.full((len(places), MOST_FACTORS), ONE)
    for number, basis in enumerate(bases):
        factors[:, number] = basis[places[:, number]]
    return factors
