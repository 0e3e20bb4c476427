"""Going through a value of any kind: `for`, `in` and unpacking."""

import enum
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import arrays, calls, comparisons, containers, functions, objects, operators, ranges
from .containers import parts_of, record
from .kinds import (
    Array,
    Member,
    Number,
    Record,
    Unsupported,
    class_of,
    is_generator,
    is_sequence,
    options_of,
)
from .registry import Lazy
from .sources import MISSING
from .subscripts import get_item, length
from .values import Value, integer

if TYPE_CHECKING:
    from .translator import Translator


def contains(t: "Translator", container: Value, item: Value) -> str:
    def emit(container: Value) -> Value:
        if isinstance(container.known, enum.EnumType):
            if not all(isinstance(kind, Member) for kind in options_of(item.kind)):
                raise Unsupported("`in` an Enum differs among Pythons for a value: use a list")
            return t.invoke(isinstance, item, container)
        if found := objects.special(t, "__contains__", container, item):
            return found
        done = t.meeting()

        def look_at(each: Value) -> None:
            t.when(
                comparisons.is_same_or_equal(t, each, item), lambda: t.go(done, t.constant(True))
            )

        def search() -> Value:
            iterate(t, container, look_at)
            return t.constant(False)

        t.run_to(done, search)
        return t.meet(done)

    return operators.truth(
        t, calls.folded(t, operator.contains, container, item) or t.split(container, emit)
    )


def _is_read_by_place(t: "Translator", value: Value) -> bool:
    """Whether a loop over it is written here, and depends on nothing from before its start."""
    if isinstance(value.kind, Array) or class_of(value.kind) is range or is_generator(value.kind):
        return True
    if isinstance(value.known, Lazy | enum.EnumType):
        return True
    return (
        is_sequence(value.kind) and objects.member(t, class_of(value.kind), "__iter__") is MISSING
    )


def started(t: "Translator", value: Value) -> Value:
    """What a loop goes through, once `iter` has been called, if that does anything."""

    def emit(value: Value) -> Value:
        if _is_read_by_place(t, value):
            return value
        if isinstance(value.kind, Member) and issubclass(value.kind.cls, str):
            return objects.plain.emit(t, value)
        has_items = objects.has_own(class_of(value.kind), "__getitem__")
        found = objects.special(t, "__iter__", value) or objects.lacks(
            t,
            value,
            "__getitem__" if has_items and not isinstance(value.kind, Number) else "__iter__",
            "a loop",
        )
        if not all(map(is_generator, options_of(found.kind))):
            raise Unsupported("__iter__ must yield its items when compiled, or give iter(a list)")
        return found

    return t.split(value, emit)


def iterate(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    frame, handler = t.frame, t.handler

    def in_frame(item: Value) -> None:
        with t.back_in(frame), t.handled_by(handler):
            body(item)

    def emit(value: Value) -> None:
        if isinstance(value.known, Lazy):
            value.known.emit(in_frame)
        elif is_generator(value.kind):
            functions.each_yielded(t, value, in_frame)
        elif isinstance(value.known, enum.EnumType):
            kind, count = Member(value.known), str(len(value.known))
            t.repeat(lambda: count, lambda place: body(Value(kind, (place,))))
        elif isinstance(value.kind, Array):
            rows = arrays.length(t, value).word
            t.repeat(lambda: rows, lambda n: body(arrays.get_item(t, value, integer(n))))
        elif class_of(value.kind) is range:
            ranges.each_number(t, value, body)
        else:
            containers.each_item(t, value, body)

    t.split(value, lambda option: t.split(started(t, option), emit))


def unpacked(t: "Translator", value: Value, count: int, error: type = ValueError) -> list[Value]:
    """The items of something that must have `count` of them."""
    cause = f"there are not {count} values to unpack"

    def emit(value: Value) -> Value:
        if isinstance(value.kind, Record) and is_sequence(value.kind):
            if len(value.kind.parts) != count:
                t.fail(error, cause)
            return record(parts_of(value))
        if not (is_sequence(value.kind) or isinstance(value.kind, Array)):
            value = _first_items(t, value, count + 1)
        t.refuse(t.test("ne", length.emit(t, value).word, count), error, cause)
        return record([get_item(t, value, integer(place)) for place in range(count)])

    return parts_of(t.split(value, emit))


def _first_items(t: "Translator", value: Value, most: int) -> Value:
    found, done = containers.new_container(t, list, []), t.meeting()

    def take(item: Value) -> None:
        containers.add_item(t, found, item)
        t.when(t.test("eq", containers.length_of(t, found).word, most), lambda: t.go(done))

    t.run_to(done, lambda: iterate(t, value, take))
    t.meet(done)
    return found
