"""Every way that a call can go, with its exact probability, if it draws in one of the usual ways.

The call is repeated with a generator whose draws are not random, but take each value in turn.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ..game import AnyState

Found = TypeVar("Found")
_MOST_WAYS = 1000
_ROUNDING_ERROR = 1e-14  # by which probabilities may fall short of 1


class AllDraws(np.random.Generator):
    """Within `ways`, it lists single draws of `random`, `integers` and `choice`.

    Any other draw is made at random, as `hidden_chance.draws_at_random` will tell.
    """

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self._is_listing = False

    def ways(self, call: Callable[[], Found]) -> Iterator[tuple[float, Found]]:
        """The probability and the result of each. A ValueError if there are too many."""
        self._waiting: list[list[int]] = [[]]  # the choices with which the other ways begin
        for planned in self._waiting:
            self._planned = planned
            self._taken: list[int] = []
            self._chance, self._is_listing = 1.0, True
            try:
                found = call()
            finally:
                self._is_listing = False
            yield self._chance, found

    def branch(self, chances: Sequence[float]) -> int:
        """The place of the alternative to take now."""
        if len(self._taken) < len(self._planned):
            place = self._planned[len(self._taken)]
        else:
            place, *others = (place for place, chance in enumerate(chances) if chance > 0)
            self._waiting += [[*self._taken, other] for other in others]
        if len(self._waiting) > _MOST_WAYS:
            raise ValueError("there are too many ways to list")
        self._taken.append(place)
        self._chance *= chances[place]
        return place

    def random(self, *arguments: AnyState, **keywords: AnyState) -> AnyState:
        if arguments or keywords or not self._is_listing:
            return super().random(*arguments, **keywords)
        return _Uniform(self)

    def integers(self, *ends: AnyState, **keywords: AnyState) -> AnyState:
        is_single = len(ends) < 3 and not keywords and not any(map(np.ndim, ends))
        if self._is_listing and is_single and 0 < len(values := range(*ends)) <= _MOST_WAYS:
            return np.int64(values[self.branch([1 / len(values)] * len(values))])
        return super().integers(*ends, **keywords)

    def choice(self, a: AnyState, *more: AnyState, **keywords: AnyState) -> AnyState:
        if more or keywords.keys() - {"p"} or not self._is_listing:
            return super().choice(a, *more, **keywords)
        p = keywords.get("p")
        values = np.asarray(a) if np.ndim(a) else range(a)
        return values[self.branch([1 / len(values)] * len(values) if p is None else p)]


class _Uniform:
    """A draw from 0 to 1, of which each comparison settles just as much as it needs to.

    Arithmetic with it is a TypeError.
    """

    __array_ufunc__ = None  # so that an array leaves its comparisons to this class

    def __init__(self, draws: AllDraws) -> None:
        self._draws, self._low, self._high = draws, 0.0, 1.0

    def __lt__(self, limits: AnyState) -> AnyState:
        return self._settled(limits) < limits

    def __gt__(self, limits: AnyState) -> AnyState:
        return self._settled(limits) > limits

    __le__, __ge__ = __lt__, __gt__

    def _settled(self, limits: AnyState) -> float:
        """A value that compares with `limits` as the draw does."""
        low, high = self._low, self._high
        inside = (each for each in np.ravel(limits).tolist() if low < each < high)
        cuts = {each for each in inside if not math.isclose(each, high, rel_tol=_ROUNDING_ERROR)}
        if cuts:
            parts = list(itertools.pairwise([low, *sorted(cuts), high]))
            place = self._draws.branch([(end - start) / (high - low) for start, end in parts])
            self._low, self._high = parts[place]
        return (self._low + self._high) / 2
