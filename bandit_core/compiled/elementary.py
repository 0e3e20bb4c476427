"""Logarithms, exponentials and powers of lanes.

The first few are the quickest forms, for arguments that are known to be in range. The rest take
any argument, and stand behind `lanes.log` and its like, and behind Python's own names for them.
"""

import math
import operator
from typing import Any

import numpy as np
from numba.core import types

from . import lanes
from .bits import highest_bit
from .functions import compiled_only, for_types, implements, inline
from .lanes import (
    ALL_LANES,
    FLOATS,
    LANES,
    WORDS,
    Lanes,
    LanesType,
    floor,
    lanes_type,
    maximum,
    minimum,
    spread,
    times_power_of_two,
    where,
)
from .memory import linked

LN_2 = math.log(2)
_SQRT_2 = math.sqrt(2)
_TABLE_BITS = 17  # few nodes of a path lie beyond it, so the branch below is predictable
_small_log = linked("logs", np.log(np.arange(2**_TABLE_BITS).clip(1)))
# Taylor series, highest power first, each good to about 1e-10 where it is used.
_ATANH_SERIES = tuple(2 / power for power in range(11, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(8, -1, -1))


@inline
def log_count(count: int) -> float:
    """`ln count` for one number, and 0 for a count of 0."""
    if count < 1 << _TABLE_BITS:
        return _small_log(count)
    # Calling the C library would cost every value that is held in a vector register.
    shift = highest_bit(count) - _TABLE_BITS + 1
    leading = count >> shift
    rest = (count - (leading << shift)) / (count + (leading << shift))
    return _small_log(leading) + shift * LN_2 + 2 * rest


@inline
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Highest power first. The even and the odd powers are summed side by side."""
    square, one, other = x * x, spread(coefficients[0]), spread(coefficients[1])
    for coefficient in coefficients[2:]:
        one, other = other, one * square + coefficient
    return one * x + other


def _split(x: Lanes) -> tuple[Lanes, Lanes]:
    """Positive, normal lanes as `m 2**e`, with `m` from `sqrt(1/2)` to `sqrt(2)`."""
    raise compiled_only()


@implements(_split, LanesType, returns=types.UniTuple(lanes_type, 2))
def _emit_split(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def bits(number: float) -> Any:
        return WORDS([int(np.float64(number).view(np.int64))] * LANES)

    # This carries into the exponent just where the mantissa is `sqrt(2)` or more.
    word = builder.add(builder.bitcast(values[0], WORDS), builder.sub(bits(2), bits(_SQRT_2)))
    mantissa = builder.add(builder.and_(word, WORDS([2**52 - 1] * LANES)), bits(_SQRT_2 / 2))
    # The lowest bits of 2**52 hold a whole number as it is.
    biased = builder.or_(builder.lshr(word, WORDS([52] * LANES)), bits(2**52))
    exponent = builder.fsub(builder.bitcast(biased, FLOATS), FLOATS([2.0**52 + 1023] * LANES))
    parts = builder.bitcast(mantissa, FLOATS), exponent
    return context.make_tuple(builder, signature.return_type, parts)


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive lanes."""
    near_one, exponent = _split(x)
    ratio = (near_one - 1) / (near_one + 1)
    return exponent * LN_2 + ratio * polynomial(_ATANH_SERIES, ratio * ratio)


@inline
def exp(x: Lanes) -> Lanes:
    """`e**x`, with x held between -700 and 700."""
    x = minimum(maximum(x, -700), 700)
    exponent = floor(x * (1 / LN_2) + 0.5)
    return times_power_of_two(polynomial(_EXP_SERIES, x - exponent * LN_2), exponent)


@for_types((lanes.log, math.log, np.log), LanesType)
@inline
def _log_of_any(x: Lanes) -> Lanes:
    beyond = where(x == 0, -math.inf, where(x > 0, x, math.nan))
    return where((x > 0) & (x < 1e308), log(x), beyond)


@for_types((lanes.log,), types.Integer)
def _log_of_whole(count: int) -> float:
    return log_count(int(count)) if count >= 0 else math.nan


@for_types((lanes.exp, math.exp, np.exp), LanesType)
@inline
def _exp_of_any(x: Lanes) -> Lanes:
    beyond = where(x < 0, 0, x * math.inf)
    return where((x >= -700) & (x <= 700), exp(x), beyond)


@for_types((lanes.power, operator.pow, operator.ipow, math.pow, np.power), LanesType, LanesType)
@for_types((lanes.power, operator.pow, operator.ipow, math.pow, np.power), types.Number, LanesType)
@inline
def _power(base: Lanes, exponent: Lanes) -> Lanes:
    size = _exp_of_any(exponent * _log_of_any(abs(base * spread(1))))
    is_whole, is_even = floor(exponent) == exponent, floor(0.5 * exponent) == 0.5 * exponent
    of_negative = where(is_even, size, where(is_whole, -size, math.nan))
    return where(exponent == 0, 1, where(base * spread(1) < 0, of_negative, size))


@for_types((lanes.power, operator.pow, operator.ipow, math.pow, np.power), LanesType, types.Number)
def _power_by_number(base: Lanes, exponent: float) -> Lanes:
    """The usual exponents are exact, and cost no branch where they are constants."""
    if exponent == 2:
        return base * base
    if exponent == 3:
        return base * base * base
    if exponent == 0.5:
        return lanes.sqrt(base)
    return base if exponent == 1 else _power(base, spread(exponent))


@for_types((operator.ne,), LanesType, LanesType)
@for_types((operator.ne,), LanesType, types.Number)
@for_types((operator.ne,), types.Number, LanesType)
def _differ(first: Lanes, second: Lanes) -> int:
    return ALL_LANES ^ int(first == second)


# On plain numbers, the functions of `lanes` are Python's.
for_types((lanes.log,), types.Float)(lambda x: math.log(x))
for_types((lanes.exp,), types.Number)(lambda x: math.exp(x))
for_types((lanes.sqrt,), types.Number)(lambda x: math.sqrt(x))
for_types((lanes.floor,), types.Number)(lambda x: np.floor(1.0 * x))
for_types((lanes.power,), types.Number, types.Number)(lambda x, y: (1.0 * x) ** y)
for_types((lanes.maximum,), types.Number, types.Number)(lambda x, y: x if x > y else y)
for_types((lanes.minimum,), types.Number, types.Number)(lambda x, y: x if x < y else y)
