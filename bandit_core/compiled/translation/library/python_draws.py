"""The `random` module, and its generators."""

import math
import random
import sys
from collections import deque

import numpy as np

from ..kinds import Given, Unsupported
from . import draw_source
from .draw_source import StandIn, bits, distinct_places, fraction, place_in, real, up_to


class PythonRandom(StandIn, original=random.Random):
    def random(self) -> float:
        return fraction(self)

    def uniform(self, a: Given, b: Given) -> Given:
        return a + (b - a) * fraction(self)

    def getrandbits(self, k: int, /) -> int:
        if _whole(k) < 0:
            raise ValueError("number of bits must be non-negative")
        return bits(self, _whole(k))

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        first, stride = _whole(start), _whole(step)
        if stop is None:
            if stride != 1:
                raise TypeError("Missing a non-None stop argument")
            first, end = 0, first
        else:
            end = _whole(stop)
        if stride == 0:
            raise ValueError("zero step for randrange()")
        if (last := (end - first - (1 if stride > 0 else -1)) // stride) < 0:
            raise ValueError("empty range for randrange()")
        return first + stride * up_to(self, last)

    def randint(self, a: int, b: int) -> int:
        first, last = _whole(a), _whole(b)
        if last < first:
            raise ValueError("empty range for randint()")
        return first + up_to(self, last - first)

    def choice(self, seq: Given) -> Given:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[place_in(self, len(seq))]

    def choices(
        self, population: Given, weights: Given = None, *, cum_weights: Given = None, k: int = 1
    ) -> list[Given]:
        if weights is None and cum_weights is None:
            return [population[place_in(self, len(population))] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        totals = [real(each) for each in cum_weights] if weights is None else _totals(weights)
        if len(totals) != len(population):
            raise ValueError("The number of weights does not match the population")
        if not 0 < totals[-1] < math.inf:
            raise ValueError("Total of weights must be finite, and greater than zero")
        return [population[_first_above(totals, fraction(self) * totals[-1])] for _ in range(k)]

    def sample(self, population: Given, k: int, *, counts: Given = None) -> list[Given]:
        if not isinstance(population, (list, tuple, str, range, deque)):
            raise Unsupported("random.sample takes a sequence: put list() or sorted() around it")
        if counts is not None:
            raise Unsupported("counts= cannot be compiled: repeat the items in a list")
        if not 0 <= _whole(k) <= len(population):
            raise ValueError("Sample larger than population or is negative")
        return [population[place] for place in distinct_places(self, len(population), _whole(k))]

    def shuffle(self, x: Given) -> None:
        for place in range(len(x) - 1, 0, -1):
            other = place_in(self, place + 1)
            x[place], x[other] = x[other], x[place]

    def gauss(self, mu: Given = 0.0, sigma: Given = 1.0) -> Given:
        return mu + draw_source.normal(self) * sigma

    normalvariate = gauss

    def lognormvariate(self, mu: Given, sigma: Given) -> float:
        return math.exp(self.gauss(mu, sigma))

    if sys.version_info >= (3, 12):

        def expovariate(self, lambd: Given = 1.0) -> Given:
            return draw_source.exponential(self) / lambd

        def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
            if _whole(n) < 0 or not 0 <= p <= 1:
                raise ValueError("n must be non-negative, and p from 0 to 1")
            return draw_source.successes(self, _whole(n), real(p))

    else:

        def expovariate(self, lambd: Given) -> Given:
            return draw_source.exponential(self) / lambd


class SystemRandom(PythonRandom, original=random.SystemRandom):
    pass


def _whole(number: Given) -> int:
    if isinstance(number, (int, np.integer)):
        return int(number)
    raise Unsupported("this draw takes integers: put int() around the number")


def _totals(weights: Given) -> list[float]:
    totals, total = [], 0.0
    for weight in weights:
        total += real(weight)
        totals.append(total)
    return totals


def _first_above(totals: list[float], level: float) -> int:
    low, high = 0, len(totals) - 1
    while low < high:
        if level < totals[middle := (low + high) // 2]:
            high = middle
        else:
            low = middle + 1
    return low
