"""Functions of each element."""

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import ufuncs
from ...arrays.casting import assigned, converted
from ...arrays.conversion import as_operand
from ...arrays.delegation import corrected
from ...arrays.views import View
from ...arrays.words import Tally, greatest, least, pick_at, subtract
from ...emitter import LimitError
from ...kinds import Given, Unsupported
from ...values import NONE, Value, integer
from .arguments import offered, whole

if TYPE_CHECKING:
    from ...translator import Translator

_ONE, _LAST = integer(1), integer(-1)


def _offer(ufunc: np.ufunc) -> None:
    def of_one(t: "Translator", x: Value, /) -> Value:
        return ufuncs.call(t, ufunc, x)

    def of_two(t: "Translator", x1: Value, x2: Value, /) -> Value:
        return ufuncs.call(t, ufunc, x1, x2)

    offered(ufunc)(of_one if ufunc.nin == 1 else of_two)


for _ufunc in ufuncs.UFUNCS:
    _offer(_ufunc)


@offered(methods="clip")
def clip_itself(t: "Translator", a: View, /, min: Value = NONE, max: Value = NONE) -> Value:
    bounds = {name: v for name, v in (("gt", min), ("lt", max)) if v.known is not None}
    if not bounds:
        raise Unsupported("clip needs a bound: write a.copy()")

    def emit(*given: Value) -> Value:
        dtype, doubt = ufuncs.common_dtype([a.value, *given]), Tally(t)
        limits = [assigned(t, v, dtype, LimitError) if ufuncs.is_weak(v) else v for v in given]

        def apply(*elements: Value) -> Value:
            found, *others = (converted(t, element, dtype) for element in elements)
            for name, bound in zip(bounds, others, strict=True):
                found = ufuncs.extreme(t, name, found, bound, doubt)
            return found

        def run(array: Given, *limits: Given) -> Given:
            return array.clip(*map(dict(zip(bounds, limits, strict=True)).get, ("gt", "lt")))

        found = ufuncs.mapped(t, dtype, apply, [a.value, *limits])
        return corrected(
            t, doubt.is_set() if dtype[0] == "f" else "false", found, run, a.value, *given
        )

    return t.split_all([as_operand(t, bound) for bound in bounds.values()], emit)


@offered(np.clip)
def clip(t: "Translator", a: View, a_min: Value, a_max: Value) -> Value:
    return clip_itself(t, a, a_min, a_max)


@offered(np.diff)
def diff(t: "Translator", a: View, n: Value = _ONE, axis: Value = _LAST) -> View:
    if not isinstance(n.known, int) or not 0 < n.known < 4 or not a.rank:
        raise Unsupported("np.diff is compiled for an array, and an n of 1, 2 or 3: write a loop")
    along = a.axis(whole(t, axis))
    for _ in range(n.known):
        length = pick_at(t, a.shape, along)
        count = greatest(t, subtract(t, length, "1"), "0")
        later = a.cut(along, least(t, length, "1"), count)
        earlier = a.cut(along, "0", count).assumed(later.shape)
        ufunc = np.not_equal if a.dtype == "bool" else np.subtract
        a = View(t, ufuncs.call(t, ufunc, later.value, earlier.value))
    return a
