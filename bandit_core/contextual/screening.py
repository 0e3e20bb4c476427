"""A quick look at every variable and every pair, for a pattern in the regressions' errors.

The rows fall into cells, by their arm and their levels. Where the model misses a pattern, the
errors in a cell agree: the products of each two of them add up to more than chance allows. A slope
that it misses is found in the same way, once the errors are multiplied by the number's rank.
"""

import itertools
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..compiled.memory import Floats, Integers
from .model import Model
from .terms import GrowingFeatures
from .variables import Variable

_MOST_CELLS = 1024  # for one arm
_CELL_PRIOR = 8.0  # in the rewards that a prior is first taken to be worth

Levels = NDArray[np.int16]
Members = tuple[int, ...]


class Errors(NamedTuple):
    """The remembered rows in the order of their slots, and the errors of today's estimates."""

    places: Integers
    starts: Integers  # of each slot's rows, and then their end
    weights: Floats
    errors: Floats  # in deviations of their slot's noise
    noise: Floats  # of each slot
    levels: Levels  # a row for each variable

    @classmethod
    def of(cls, model: Model, features: GrowingFeatures, variables: list[Variable]) -> Self:
        ridge, (places, starts) = model.ridge, features.by_slot(len(model.ridge.slots))
        slots, weights = features.slots[places], features.weights[places]
        inputs = np.array([place for each in variables for place in each.inputs])
        thresholds = np.array([value for each in variables for value in each.thresholds])
        ends = np.cumsum([len(each.inputs) for each in variables])
        errors = features.rewards[places] - ridge.slots["centre"][slots]
        levels = np.empty((len(variables), len(places)), np.int16)
        given = features, ridge.weights, places, inputs, thresholds, ends, ridge.restated
        kernel(_tabulate, *given, errors, levels)(*given, errors, levels)
        counts = np.bincount(slots, weights, len(ridge.slots))
        squares = np.bincount(slots, weights * errors**2, len(ridge.slots))
        noise = (squares + max(model.jumps.credit(), 1e-200)) / (counts + 1)
        return cls(places, starts, weights, errors / np.sqrt(noise)[slots], noise, levels)


class Lead(NamedTuple):
    """Variables in which the errors show a pattern."""

    evidence: float  # roughly: the log of the factor by which it makes them likelier
    members: Members
    is_straight: bool  # whether the pattern is a straight line in each number


class _Tests:
    """The ways to divide the rows. Each test has two rows of `levels` and two of `ranks`."""

    def __init__(self, found: Errors, variables: list[Variable], terms: set[Members]) -> None:
        count, levels = len(variables), found.levels
        numbers = [place for place, each in enumerate(variables) if each.values is not None]
        ranks = levels[numbers].astype(np.float32)
        ranks -= ranks.mean(axis=1, keepdims=True)
        ranks /= np.sqrt((ranks * ranks).mean(axis=1, keepdims=True)) + 1e-6
        self.ranks = np.vstack([np.ones((1, levels.shape[1]), np.float32), ranks])
        self.levels, self.sizes = [np.zeros_like(levels[0])], [1]
        self.rows: list[tuple[int, int, int, int]] = []
        self.members: list[Members] = []

        def binned(place: int, halvings: int) -> int:
            halvings *= place in numbers
            return self._division(
                levels[place] >> halvings, len(variables[place].inputs) + 1 >> halvings
            )

        coarse = [binned(place, 2) for place in range(count)]
        rank = {place: row for row, place in enumerate(numbers, 1)}
        for place in numbers:
            self._add((place,), binned(place, (place,) not in terms))
        for a, b in itertools.combinations(range(count), 2):
            self._add((a, b), coarse[a], coarse[b])
            if a in rank or b in rank:
                first, second = (0 if place in rank else coarse[place] for place in (a, b))
                self._add((a, b), first, second, rank.get(a, 0), rank.get(b, 0))
            if (a, b) in terms:
                self._add((a, b), binned(a, 1), binned(b, 1))
                size = self.sizes[coarse[b]]
                both = self.levels[coarse[a]] * size + self.levels[coarse[b]]
                pair = self._division(both, self.sizes[coarse[a]] * size)
                for c in set(range(count)) - {a, b}:
                    self._add(tuple(sorted((a, b, c))), pair, coarse[c])

    def _division(self, levels: Levels, size: int) -> int:
        self.levels.append(levels)
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _add(self, members: Members, a: int, b: int = 0, rank_a: int = 0, rank_b: int = 0) -> None:
        if self.sizes[a] * self.sizes[b] <= _MOST_CELLS:
            self.rows.append((a, b, rank_a, rank_b))
            self.members.append(members)


def screen(
    found: Errors, variables: list[Variable], terms: set[Members], prior_weight: float, most: int
) -> list[Lead]:
    """At `most` so many leads, the best first.

    `terms` has the sets of variables that the model already has: they are looked at in finer
    cells, and a pair also with each further variable.
    """
    tests = _Tests(found, variables, terms)
    count, sizes = len(tests.rows), np.array(tests.sizes)
    if not count:
        return []
    alone = [(row if size <= _MOST_CELLS else 0, 0, 0, 0) for row, size in enumerate(tests.sizes)]
    rows = np.array(tests.rows + alone)
    sums, cells = np.empty((len(rows), 4)), np.zeros((_MOST_CELLS, 4))
    given = found.starts, found.weights, found.errors, np.array(tests.levels), sizes, tests.ranks
    rest = rows, _CELL_PRIOR * prior_weight, cells, sums
    kernel(_agreements, *given, *rest)(*given, *rest)
    agreement, variance, shares, used = sums.T
    share, is_straight = shares / used.clip(1), rows[:count, 2:].max(axis=1) > 0
    # What each of the two explains alone, or has been fitted to explain, is not the pair's.
    margins, (a, b) = (agreement / share.clip(1e-9))[count:], rows[:count, :2].T
    known = np.where(b == 0, margins[0], margins[a] + margins[b] - margins[0]) * ~is_straight
    excess = (agreement[:count] - share[:count] * known).clip(0)
    # The likelihood ratio for a chi-squared variable of the same mean and variance.
    freedom = 2 * shares[:count] ** 2 / (variance[:count] + 1e-9)
    ratio = excess / (shares[:count] + 1e-9)
    evidence = freedom * (ratio - np.log1p(ratio)) / 2
    best = np.argsort(-evidence, kind="stable")[:most].tolist()
    return [Lead(evidence[n], tests.members[n], is_straight[n]) for n in best]


def _tabulate(
    features: GrowingFeatures,
    weights: Floats,
    places: Integers,
    inputs: Integers,
    thresholds: Floats,
    ends: Integers,
    encoded: Floats,
    errors: Floats,
    levels: Levels,
) -> None:
    """Take the estimates off the `errors`, and fill in the `levels`."""
    for row in range(len(places)):
        features.encode(features.rows[places[row]], encoded)
        own, estimate, first = weights[features.slots[places[row]]], 0.0, 0
        for column in range(features.width):
            estimate += own[column] * encoded[column]
        errors[row] -= estimate
        for variable in range(len(ends)):
            level = 0
            for test in range(first, ends[variable]):
                level = max(level, (test + 1 - first) * (encoded[inputs[test]] > thresholds[test]))
            levels[variable, row], first = level, ends[variable]


def _agreements(
    starts: Integers,
    weights: Floats,
    errors: Floats,
    levels: Levels,
    sizes: Integers,
    ranks: NDArray[np.float32],
    tests: Integers,
    prior: float,
    cells: Floats,
    out: Floats,
) -> None:
    """For each test: the agreement, its variance by chance, the sum of the shares of their effects
    that the cells' rows determine, and the count of cells with rows.
    """
    for test in range(len(tests)):
        first, second, size = levels[tests[test, 0]], levels[tests[test, 1]], sizes[tests[test, 1]]
        rank, other_rank = ranks[tests[test, 2]], ranks[tests[test, 3]]
        agreement = variance = shares = used = 0.0
        for slot in range(len(starts) - 1):
            for row in range(starts[slot], starts[slot + 1]):
                cell, value = cells[first[row] * size + second[row]], rank[row] * other_rank[row]
                error = weights[row] * value * errors[row]
                cell[0] += weights[row] * value * value
                cell[1] += error
                cell[2] += error * error
                cell[3] += error * error * (error * error)
            for place in range(size * sizes[tests[test, 0]]):
                cell = cells[place]
                scale = 1 / (cell[0] + prior)
                agreement += (cell[1] * cell[1] - cell[2]) * scale
                # The errors' own squares allow for heavy tails, and their usual ones for zeros.
                variance += (cell[2] * cell[2] - cell[3] + cell[0] * cell[0]) * scale * scale
                shares += cell[0] * scale
                used += cell[0] > 0
                cell[0] = cell[1] = cell[2] = cell[3] = 0
        out[test, 0], out[test, 1], out[test, 2], out[test, 3] = agreement, variance, shares, used
