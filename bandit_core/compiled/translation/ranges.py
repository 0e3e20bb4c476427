"""A `range`, which is its start, its stop and its step."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .containers import parts_of, struct
from .numbers import index_of
from .registry import macro, macro_of_unions, method, replaces
from .values import UNKNOWN, Value, integer

if TYPE_CHECKING:
    from .translator import Translator


@replaces(range)
@macro_of_unions
def new_range(
    t: "Translator", first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    given = (first, stop, step or integer(1)) if stop else (integer(0), first, integer(1))
    parts = [integer(index_of(t, bound)) for bound in given]
    if parts[2].known is UNKNOWN or not parts[2].known:
        t.refuse(t.test("eq", parts[2].word, 0), ValueError, "the step of a range must not be 0")
    return struct(parts, range)


@method("__len__", range)
@macro
def length(t: "Translator", numbers: Value) -> Value:
    parts = parts_of(numbers)
    if all(part.known is not UNKNOWN for part in parts):
        start, stop, step = (part.known for part in parts)
        return integer(min(max(0, -((start - stop) // step)), 2**63 - 1))
    start, stop, step = (index_of(t, part) for part in parts)
    if step != "1":  # a division is slow, and seldom needed
        is_usual, usual = t.test("eq", step, 1), struct([*parts[:2], integer(1)], range)
        return t.choose(
            is_usual, lambda: length.emit(t, usual), lambda: _count(t, start, stop, step)
        )
    return _count(t, start, stop, step)


def _count(t: "Translator", start: str, stop: str, step: str) -> Value:
    is_rising = t.test("sgt", step, 0)
    low, high = t.select(is_rising, start, stop), t.select(is_rising, stop, start)
    stride = t.select(is_rising, step, t.compute("sub", 0, step))
    gaps = t.compute("udiv", t.compute("sub", t.compute("sub", high, low), 1), stride)
    return integer(t.select(t.test("slt", low, high), t.compute("add", gaps, 1), 0))


def each_number(t: "Translator", numbers: Value, body: Callable[[Value], object]) -> None:
    (start, _, step), count = (index_of(t, p) for p in parts_of(numbers)), length.emit(t, numbers)

    def once(place: str) -> None:
        body(integer(t.compute("add", start, t.compute("mul", place, step))))

    t.repeat(lambda: count.word, once, is_bounded=False)
