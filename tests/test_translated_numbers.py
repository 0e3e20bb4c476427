"""Translated operators against the interpreter's, for each pair of kinds and their edge values."""

import math

import numpy as np
import pytest
from support.differential import outcomes, translated

from bandit_core.compiled.translation.numbers import hash_of_number

INTEGERS = [0, 1, -1, 2, -7, 63, 64, 127, -128, 255, 2**31, 2**53 + 1, 2**61 - 1, 1 - 2**63]
WIDE = [0, -3, 2**63, 2**64 - 1, 2**64 + 2**11 + 1, -(2**100) - 2**47 - 1, 2**127 - 1]
FLOATS = [0.0, -0.0, -1.0, 0.1, 2.5, 3e38, 5e-324, 2.0**53, 2.0**63, math.inf, -math.inf, math.nan]


def within(dtype):
    limits = np.iinfo(dtype)
    return [dtype(n) for n in (*INTEGERS, limits.min, limits.max) if limits.min <= n <= limits.max]


POOLS = {
    "int": INTEGERS,
    "wide": WIDE,
    "float": FLOATS,
    "float32": [*map(np.float32, FLOATS)],
    "int8": within(np.int8),
    "uint64": within(np.uint64),
    "several": [True, False, 5, -200, 2**62, *within(np.uint8), *within(np.int64)],
}


def calculated(which, a, b):
    if which < 3:
        return a + b if which == 0 else a - b if which == 1 else a * b
    if which < 6:
        return a / b if which == 3 else a // b if which == 4 else a % b
    return a < b, a == b, a >= b


@pytest.mark.parametrize("first", POOLS)
@pytest.mark.parametrize("second", POOLS)
def test_an_operator_gives_the_interpreters_value_unless_that_is_too_large(first, second):
    left, right = POOLS[first], POOLS[second]

    def function(n):
        return calculated(n % 7, left[n // 7 % len(left)], right[n // 7 // len(left)])

    for each in outcomes(function, range(7 * len(left) * len(right))):
        if each.is_inexact:
            assert abs(function(each.n)) >= 2**127
        else:
            assert each.is_same, each


def test_a_number_has_the_interpreters_hash():
    values = [value for pool in POOLS.values() for value in pool if value == value]
    run = translated(lambda n: hash_of_number(values[n]))
    assert [run(n) for n in range(len(values))] == list(map(hash, values))


def test_a_complex_power_is_an_error_that_says_so():
    (outcome,) = outcomes(lambda n: n**0.5, [-3])
    assert outcome.is_inexact
    assert "complex" in outcome.compiled.message
