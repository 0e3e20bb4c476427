"""Functions of numbers."""

import math

import numpy as np

from ..kinds import Given, Unsupported
from ..numbers import as_int, as_real, c_function, count_ones, highest_one
from ..registry import method, replaces

_floor, _ceil, _rint, _log, _copysign = map(
    c_function, ("floor", "ceil", "rint", "log", "copysign")
)


@replaces(int)
def int_(value: Given = 0) -> Given:
    if not isinstance(value, str):
        return as_int(value)
    total, digits = 0, value.strip()
    if not digits.removeprefix("-").isdigit():
        raise ValueError("this text is not a whole number")
    for digit in digits.removeprefix("-"):
        total = 10 * total + ord(digit) - 48
    return -total if digits[0] == "-" else total


@replaces(float)
def float_(value: Given = 0) -> Given:
    if isinstance(value, str):
        raise Unsupported("float() of text cannot be compiled: keep the number itself")
    return as_real(value)


@method("item", np.generic)
def item(value: Given) -> Given:
    if isinstance(value, np.bool_):
        return bool(value)
    return float(value) if isinstance(value, np.floating) else int(value)


@replaces(abs, math.fabs, np.abs)
def abs_(value: Given) -> Given:
    if isinstance(value, np.ndarray):
        return np.maximum(value, -value)
    return -value if value < 0 else value


@replaces(divmod)
def divmod_(first: Given, second: Given) -> Given:
    return first // second, first % second


@replaces(pow)
def pow_(base: Given, exponent: Given) -> Given:
    return base**exponent


@replaces(round)
def round_(value: Given, digits: Given = None) -> Given:
    if digits is not None:
        raise Unsupported("round(x, n) cannot be compiled: write round(x * 10**n) / 10**n")
    return int(_rint(value))


@replaces(math.floor)
def floor(value: Given) -> int:
    return int(_floor(value))


@replaces(math.ceil)
def ceil(value: Given) -> int:
    return int(_ceil(value))


@replaces(math.log)
def log(value: Given, base: Given = None) -> Given:
    return _log(value) if base is None else _log(value) / _log(base)


@replaces(math.hypot)
def hypot(first: Given, second: Given) -> float:
    return math.sqrt(first * first + second * second)


@replaces(math.copysign)
def copysign(size: Given, sign: Given) -> Given:
    return _copysign(size, sign)


@replaces(math.isinf)
def isinf(value: Given) -> Given:
    return abs(value) == math.inf


@replaces(math.isclose)
def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol) < math.inf


@replaces(math.comb)
def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("math.comb takes no negative numbers")
    ways = int(k <= n)
    for step in range(min(k, n - k)):
        ways = ways * (n - step) // (step + 1)
    return ways


@replaces(math.gcd)
def gcd(first: int, second: int) -> int:
    while second:
        first, second = second, first % second
    return abs(first)


@method("bit_count", int, np.integer)
def bit_count(value: Given) -> Given:
    return count_ones(abs(value))


@method("bit_length", int)
def bit_length(value: Given) -> Given:
    return highest_one(abs(value))


@replaces(sum)
def sum_(items: Given, start: Given = 0) -> Given:
    for each in items:
        start = start + each
    return start


@replaces(math.prod)
def prod(items: Given, start: Given = 1) -> Given:
    for each in items:
        start = start * each
    return start
