"""Integers as text, and text as integers."""

from ...containers import seen_as
from ...host import interpreted
from ...kinds import Given
from ...registry import replaces
from ..protocols import index, narrow
from .codes import as_text, codes_of

_ZERO, _LOWER_A, _MINUS = map(ord, "0a-")
_LARGEST_BASE, _MOST_DIGITS = 36, 128


def written(number: int, base: int, prefix: str) -> Given:
    """The sign, the `prefix` and the digits of an int."""
    codes: list[int] = []
    rest = -number if number > 0 else number  # as the least integer has no opposite
    while rest or not codes:
        digit = -(rest % -base)
        codes.append(narrow(digit + (_ZERO if digit < 10 else _LOWER_A - 10)))
        rest = (rest + digit) // base
    for place in range(len(prefix) - 1, -1, -1):
        codes.append(codes_of(prefix)[place])
    if number < 0:
        codes.append(_MINUS)
    codes.reverse()
    return seen_as(codes, str)


@replaces(bin)
def bin_(value: Given, /) -> Given:
    return written(index(value), 2, "0b")


@replaces(oct)
def oct_(value: Given, /) -> Given:
    return written(index(value), 8, "0o")


@replaces(hex)
def hex_(value: Given, /) -> Given:
    return written(index(value), 16, "0x")


def _digit(code: int) -> int:
    """Its value, which no base has if it is neither a digit nor a letter of ASCII."""
    if 0 <= code - _ZERO < 10:
        return code - _ZERO
    letter = (code | 32) - _LOWER_A
    return letter + 10 if 0 <= letter < 26 else _LARGEST_BASE


def parsed(text: Given, base: int) -> Given:
    """`int(text, base)`. The interpreter rewrites all but a minus sign and plain digits."""
    codes = codes_of(text)
    start = int(len(codes) > 0 and codes[0] == _MINUS)
    is_plain = start < len(codes) <= _MOST_DIGITS and 2 <= base <= _LARGEST_BASE
    for place in range(start, len(codes)):
        is_plain = is_plain and _digit(codes[place]) < base
    if not is_plain:
        codes, base = codes_of(interpreted(str, _in_hexadecimal, as_text(text), base)), 16
        start = int(codes[0] == _MINUS)
    total = 0
    for place in range(start, len(codes)):
        total = base * total + (1 - 2 * start) * _digit(codes[place])
    return total


def _in_hexadecimal(text: str, base: int) -> str:
    return f"{int(text, base):x}"
