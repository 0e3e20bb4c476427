"""Vector arithmetic for compiled code. Lengths are multiples of eight, padded with zeros."""

import math

import numpy as np

from ..compiled import inline
from ..compiled.lanes import LANES, load_from, spread, store_to, sum_of
from ..parts import Floats


def padded(length: int) -> int:
    return math.ceil(length / LANES) * LANES


@inline
def dot(a: Floats, b: Floats) -> float:
    total = spread(0)
    for start in range(0, len(b), LANES):
        total += load_from(a, start) * load_from(b, start)
    return sum_of(total)


@inline
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for start in range(0, len(source), LANES):
        store_to(target, start, load_from(target, start) + factor * load_from(source, start))


@inline
def blend_rows(target: Floats, factors: Floats, matrix: Floats, size: int) -> None:
    """`target = factors @ matrix`, within the first `size` rows and columns."""
    clear(target)
    for first in range(0, size, LANES):  # eight rows at once, so the sum seldom leaves a register
        for start in range(0, size, LANES):
            total = spread(0)
            for offset in range(LANES):
                row = np.uint64(first + offset)
                total += factors[row] * load_from(matrix[row], start)
            store_to(target, start, load_from(target, start) + total)


@inline
def clear(target: Floats) -> None:
    for start in range(0, len(target), LANES):
        store_to(target, start, spread(0))
