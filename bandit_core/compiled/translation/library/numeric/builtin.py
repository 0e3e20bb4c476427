"""The built-in functions of numbers, and the methods of numbers."""

from typing import TYPE_CHECKING

import numpy as np

from ...host import interpreted
from ...kinds import Given, Unsupported
from ...numbers import as_int, c_function, count_ones, highest_one, unary
from ...objects import plain
from ...registry import macro, method, replaces
from ...values import Value
from ..protocols import LEFT_OUT, defines, given_int, has_method, index, is_numeric, narrow, real
from ..text.digits import parsed

if TYPE_CHECKING:
    from ...translator import Translator

_rint, _trunc = c_function("rint"), c_function("trunc")


@replaces(int)
def int_(value: Given = 0, /, base: Given = LEFT_OUT) -> Given:
    if base is not LEFT_OUT:
        return parsed(value, index(base))
    if defines(value, "__int__"):
        return given_int(value.__int__())
    if is_numeric(plain(value)):
        return as_int(plain(value))
    if defines(value, "__index__"):
        return index(value)
    if not isinstance(value, str):
        raise Unsupported("int() takes a number or text, or an object with __int__")
    return parsed(value, 10)


@replaces(float)
def float_(value: Given = 0, /) -> Given:
    if isinstance(value, str) and not defines(value, "__float__"):
        return interpreted(float, float, plain(value))
    return real(value)


@method("item", np.generic)
def item(value: Given, /) -> Given:
    if isinstance(value, np.bool_):
        return bool(value)
    return float(value) if isinstance(value, np.floating) else int(value)


@macro
def _absolute(t: "Translator", value: Value) -> Value:
    return unary(t, "abs", value)


@replaces(abs)
def abs_(value: Given, /) -> Given:
    if isinstance(value, np.ndarray):
        return np.abs(value)
    return value.__abs__() if defines(value, "__abs__") else _absolute(plain(value))


@replaces(divmod)
def divmod_(first: Given, second: Given, /) -> Given:
    if defines(first, "__divmod__") or defines(second, "__rdivmod__"):
        raise Unsupported("divmod() of an object cannot be compiled: call a method of it")
    first, second = _operand(first), _operand(second)
    return first // second, first % second


def _operand(value: Given) -> Given:
    if not (is_numeric(plain(value)) or isinstance(value, np.ndarray)):
        raise Unsupported("divmod() takes numbers")
    return plain(value)


@replaces(pow)
def pow_(base: Given, exp: Given, mod: Given = None) -> Given:
    if mod is None:
        return base**exp
    if not (type(base) in (int, bool) and isinstance(exp, int) and isinstance(mod, int)):
        raise Unsupported("pow() with a modulus takes only ints: put int() around each")
    if exp < 0 or not mod:
        return interpreted(int, pow, base, exp, narrow(mod))
    power, base = 1 % mod, base % mod
    for place in range(exp.bit_length() - 1, -1, -1):
        power = power * power % mod
        if exp >> place & 1:
            power = power * base % mod
    return power


@replaces(round)
def round_(number: Given, ndigits: Given = None) -> Given:
    if defines(number, "__round__"):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    number = plain(number)
    if not (is_numeric(number) and has_method(number, "__round__")):
        raise Unsupported("round() takes an int or a float, or an object with __round__")
    if ndigits is None:
        return as_int(_rint(number) if isinstance(number, (float, np.floating)) else number)
    if not isinstance(number, int):
        return interpreted(type(number), round, number, plain(ndigits))
    unit = 1
    for _ in range(-index(ndigits)):
        unit *= 10
    units, rest = divmod(number, unit)
    return unit * (units + (rest + units % 2 > unit - rest))  # a half goes to the even number


@method("bit_count", int, np.integer)
def bit_count(value: Given, /) -> Given:
    return count_ones(plain(value))


@method("bit_length", int)
def bit_length(value: Given, /) -> Given:
    return highest_one(plain(value))


@method("is_integer", int, float, np.number)
def is_integer(value: Given, /) -> Given:
    if not has_method(value, "is_integer"):
        raise Unsupported("this has no is_integer() in this Python: put float() around it")
    return real(value) - _trunc(real(value)) == 0
