"""Sums and products."""

import math
import struct

from ...host import interpreted
from ...kinds import Given, Unsupported
from ...registry import replaces
from ..protocols import real

# From Python 3.12, `sum` keeps what each addition of floats has rounded away (Neumaier, 1974).
# Later versions do so for an int among the floats too.
_COMPENSATES = sum([1e16, 1.0, -1e16]) == 1
_COMPENSATES_INTS = sum([1e16, 1, -1e16]) == 1
_LONG_BITS = 8 * struct.calcsize("l") - 1


@replaces(sum)
def sum_(items: Given, /, start: Given = 0) -> Given:
    if isinstance(start, str):
        raise Unsupported('sum() cannot add text: use "".join()')
    if not _COMPENSATES:
        for each in items:
            start = start + each
        return start
    lost, is_plain = 0.0, type(start) is float or (type(start) is int and _is_long(start))
    for each in items:
        start, lost, is_plain = _added(start, lost, is_plain, each)
    return _settled(start, lost)


def _is_long(value: Given) -> bool:
    return isinstance(value, int) and -1 <= value >> _LONG_BITS <= 0


def _added(total: Given, lost: float, is_plain: bool, item: Given) -> Given:
    """A sum `is_plain` while it has been an int that fits in C's long, and after that a float.
    Nothing is compensated once it has been anything else.
    """
    if type(total) is float and (type(item) is float or isinstance(item, int)) and is_plain:
        after = total + item
        if type(item) is float or _COMPENSATES_INTS:
            if abs(total) >= abs(real(item)):
                return after, lost + (total - after + item), True
            return after, lost + (item - after + total), True
        if _is_long(item):
            return after, lost, True
    after = _settled(total, lost) + item
    if type(total) is not int:
        return after, 0.0, False
    is_small = (type(item) is int or type(item) is bool) and _is_long(item) and _is_long(after)
    return after, 0.0, is_plain and (is_small or type(after) is float)


def _settled(total: Given, lost: float) -> Given:
    return total + lost if type(total) is float and lost and math.isfinite(lost) else total


@replaces(math.fsum)
def fsum(items: Given, /) -> Given:
    return interpreted(float, math.fsum, [real(each) for each in items])


@replaces(math.prod)
def prod(items: Given, /, *, start: Given = 1) -> Given:
    for each in items:
        start = start * each
    return start
