"""The functions of `math`."""

import math
from collections.abc import Callable

from ....whole import InexactError
from ...host import interpreted
from ...kinds import Given, Unsupported
from ...numbers import as_int, c_function
from ...objects import plain
from ...registry import replaces
from ..protocols import LEFT_OUT, defines, has_method, index, is_numeric, real

_floor, _ceil, _fabs, _copysign, _sqrt, _fma = map(
    c_function, ("floor", "ceil", "fabs", "copysign", "sqrt", "fma")
)
_exp, _log, _pow, _fmod, _atan2 = map(c_function, ("exp", "log", "pow", "fmod", "atan2"))


@replaces(math.floor)
def floor(value: Given, /) -> Given:
    if defines(value, "__floor__"):
        return value.__floor__()
    return as_int(plain(value) if isinstance(value, int) else _floor(real(value)))


@replaces(math.ceil)
def ceil(value: Given, /) -> Given:
    if defines(value, "__ceil__"):
        return value.__ceil__()
    return as_int(plain(value) if isinstance(value, int) else _ceil(real(value)))


@replaces(math.trunc)
def trunc(value: Given, /) -> Given:
    if defines(value, "__trunc__"):
        return value.__trunc__()
    if not (is_numeric(plain(value)) and has_method(value, "__trunc__")):
        raise Unsupported("math.trunc() takes an int or a float: use int()")
    return as_int(plain(value))


@replaces(math.fabs)
def fabs(value: Given, /) -> Given:
    return _fabs(real(value))


@replaces(math.copysign)
def copysign(size: Given, sign: Given, /) -> Given:
    size, sign = real(size), real(sign)
    if math.isnan(sign):
        raise InexactError("the sign of NaN depends on the processor: test with math.isnan()")
    return _copysign(size, sign)


@replaces(math.isnan)
def isnan(value: Given, /) -> Given:
    number = real(value)
    return number != number


@replaces(math.isinf)
def isinf(value: Given, /) -> Given:
    return math.fabs(value) == math.inf


@replaces(math.isfinite)
def isfinite(value: Given, /) -> Given:
    return math.fabs(value) < math.inf


@replaces(math.isclose)
def isclose(a: Given, b: Given, *, rel_tol: Given = 1e-9, abs_tol: Given = 0.0) -> Given:
    a, b, rel_tol, abs_tol = real(a), real(b), real(rel_tol), real(abs_tol)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("a tolerance must not be negative")
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    gap = abs(b - a)
    return gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol


def _within_domain(function: Given) -> Callable[[Given], Given]:
    """A function of C's that gives NaN outside its domain, and infinity at a pole."""

    def checked(value: Given, /) -> Given:
        result = function(number := real(value))
        if not math.isfinite(result) and not math.isnan(number) and result != number:
            raise ValueError("math domain error")
        return result

    return checked


_TRIGONOMETRY = "sin", "cos", "tan", "asin", "acos", "atan", "tanh"
for _name in ("sqrt", "log2", "log10", "log1p", *_TRIGONOMETRY):
    replaces(getattr(math, _name))(_within_domain(c_function(_name)))
_natural_log = _within_domain(_log)


@replaces(math.log)
def log(value: Given, base: Given = LEFT_OUT, /) -> Given:
    return _natural_log(value) if base is LEFT_OUT else _natural_log(value) / _natural_log(base)


@replaces(math.exp)
def exp(value: Given, /) -> Given:
    result = _exp(number := real(value))
    if result == math.inf != number:
        raise OverflowError("math range error")
    return result


@replaces(math.pow)
def pow_(base: Given, exponent: Given, /) -> Given:
    result = _pow(base := real(base), exponent := real(exponent))
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        if math.isnan(result) or not base:
            raise ValueError("math domain error")
        raise OverflowError("math range error")
    return result


@replaces(math.fmod)
def fmod(first: Given, second: Given, /) -> Given:
    result = _fmod(first := real(first), second := real(second))
    if math.isnan(result) and not math.isnan(first) and not math.isnan(second):
        raise ValueError("math domain error")
    return result


@replaces(math.atan2)
def atan2(y: Given, x: Given, /) -> Given:
    return _atan2(real(y), real(x))


@replaces(math.degrees)
def degrees(value: Given, /) -> Given:
    return real(value) * (180 / math.pi)


@replaces(math.radians)
def radians(value: Given, /) -> Given:
    return real(value) * (math.pi / 180)


@replaces(math.hypot)
def hypot(*coordinates: Given) -> Given:
    return _length([real(each) for each in coordinates])


@replaces(math.dist)
def dist(first: Given, second: Given, /) -> Given:
    first, second = list(first), list(second)
    if len(first) != len(second):
        raise ValueError("the points differ in their dimensions")
    return _length([real(first[axis]) - real(second[axis]) for axis in range(len(first))])


def _length(sides: list[float]) -> Given:
    """The interpreter works to about 100 bits, in steps that vary with its version. So does this,
    and it asks the interpreter if the length is too near halfway between two floats to be sure.
    """
    total, lost, is_zero = 0.0, 0.0, True
    for side in sides:
        square = side * side
        after = total + square
        lost += _fma(side, side, -square) + (min(total, square) - (after - max(total, square)))
        total, is_zero = after, is_zero and not side
    if is_zero:
        return 0.0
    if 1e-200 < total < 1e200:
        root = _sqrt(total)
        correction = (_fma(-root, root, total) + lost) / (2 * root)
        if root + correction * 0.999999 == root + correction * 1.000001:
            return root + correction
    return interpreted(float, _interpreted_length, sides)


def _interpreted_length(sides: list[float]) -> float:
    return math.hypot(*sides)


def _natural(value: Given) -> Given:
    if (number := index(value)) < 0:
        raise ValueError("this number must not be negative")
    return number


@replaces(math.factorial)
def factorial(n: Given, /) -> Given:
    return math.perm(n)


@replaces(math.perm)
def perm(n: Given, k: Given = None, /) -> Given:
    n = _natural(n)
    k = n if k is None else _natural(k)
    ways = int(k <= n)
    for step in range(k * ways):
        ways *= n - step
    return ways


@replaces(math.comb)
def comb(n: Given, k: Given, /) -> Given:
    n, k = _natural(n), _natural(k)
    ways = int(k <= n)
    for step in range(min(k, n - k)):
        ways = ways * (n - step) // (step + 1)
    return ways


@replaces(math.gcd)
def gcd(*values: Given) -> Given:
    found = 0
    for value in values:
        other = index(value)
        while other:
            found, other = other, found % other
    return abs(found)


@replaces(math.lcm)
def lcm(*values: Given) -> Given:
    found = 1
    for value in values:
        other = index(value)
        found = found // (math.gcd(found, other) or 1) * abs(other)
    return found


@replaces(math.isqrt)
def isqrt(value: Given, /) -> Given:
    """Newton's method, from above."""
    number = _natural(value)
    root = 1 << (number.bit_length() + 1) // 2
    while root and (quotient := number // root) < root:
        root = (root + quotient) // 2
    return root
