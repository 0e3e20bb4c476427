"""Operators, indexing and iteration, for values of any kind."""

import enum
import operator
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import TYPE_CHECKING

from ..whole import COMPARISONS
from . import arrays, calls, containers, numbers, objects, structure
from .containers import parts_of, record
from .emitter import UNKNOWN, Value, integer
from .kinds import (
    Array,
    Container,
    Number,
    Record,
    Static,
    Unsupported,
    class_of,
    holds,
    is_uniform,
    options_of,
)
from .registry import Lazy, Macro, macro, replaces
from .sources import MISSING

if TYPE_CHECKING:
    from .translator import Translator

_REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_LARGEST_FOLDED = 2**10  # of a right operand, so that no huge tuple or power is made in advance


def truth(t: "Translator", value: Value) -> str:
    def emit(value: Value) -> Value:
        if isinstance(value.kind, Static):
            return t.constant(bool(value.known))
        if isinstance(value.kind, Number):
            return calls.folded(t, bool, value) or t.boolean(numbers.is_nonzero(t, value))
        if isinstance(value.kind, Record | Container):
            return emit(containers.length_of(t, value))
        found = objects.special(t, "__bool__", value) or objects.special(t, "__len__", value)
        return t.split(found, emit) if found else t.constant(True)

    return structure.condition_of(t, t.split(t.stored(value), emit))


def unary(t: "Translator", name: str, value: Value) -> Value:
    def emit(value: Value) -> Value:
        if isinstance(value.kind, Number | Array):
            return arrays.elementwise(t, lambda number: numbers.unary(t, name, number), value)
        return objects.special(t, f"__{name}__", value) or _refuse(name, value)

    return calls.folded(t, getattr(operator, name), value) or t.split(value, emit)


def binary(t: "Translator", name: str, first: Value, second: Value, wraps: bool = False) -> Value:
    first, second = t.stored(first), t.stored(second)
    is_growing = name in ("mul", "pow", "lshift") and isinstance(second.known, int)
    is_huge = is_growing and second.known > _LARGEST_FOLDED
    if not is_huge and (found := calls.folded(t, getattr(operator, name), first, second)):
        return found
    has_arrays = holds(first.kind, (Array,)) or holds(second.kind, (Array,))
    if all(isinstance(kind, Number) for each in (first, second) for kind in options_of(each.kind)):
        return numbers.binary(t, name, first, second, wraps)
    if name in ("eq", "ne") and not has_arrays:
        return _equality(t, name, first, second)
    return t.split_all([first, second], lambda a, b: _binary(t, name, a, b, wraps))


def _equality(t: "Translator", name: str, first: Value, second: Value) -> Value:
    is_equal = structure.is_equal(t, first, second)
    return t.boolean(is_equal if name == "eq" else t.negated(is_equal))


def _binary(t: "Translator", name: str, a: Value, b: Value, wraps: bool) -> Value:
    match a.kind, b.kind:
        case Number(), Number():
            return numbers.arithmetic(t, name, a, b, wraps)
        case (Array(), _) | (_, Array()) if name != "matmul":
            return arrays.elementwise(t, lambda x, y: numbers.arithmetic(t, name, x, y), a, b)
        case Record(), Record() if name == "add" and stays_fixed(t, parts_of(a) + parts_of(b)):
            return containers.new_tuple(t, parts_of(a) + parts_of(b))
    if name in ("eq", "ne"):
        return _equality(t, name, a, b)
    bare = name.rstrip("_")
    reflected = _REFLECTED[name] if name in COMPARISONS else f"r{bare}"
    found = objects.special(t, f"__{bare}__", a, b) or objects.special(t, f"__{reflected}__", b, a)
    if not found and name in COMPARISONS and a.kind == b.kind and is_dataclass(class_of(a.kind)):
        return binary(t, name, structure.compared_fields(t, a), structure.compared_fields(t, b))
    return found or _refuse(bare, a, b)


def stays_fixed(t: "Translator", parts: list[Value]) -> bool:
    """Whether a tuple that is put together keeps a fixed length. Like parts may grow in a loop."""
    return t.frame.is_library or not is_uniform(part.kind for part in parts)


def _refuse(name: str, *values: Value) -> Value:
    classes = " and ".join(class_of(value.kind).__name__ for value in values)
    advice = "use an f-string" if classes.startswith("str") else "write it out with numbers"
    if name == "lt":
        advice = "only like values can be ordered or share a set; give a key=, or use a list"
    raise Unsupported(f"`{name}` cannot be compiled for {classes}: {advice}")


def in_place(t: "Translator", name: str, first: Value, second: Value) -> Value:
    def emit(first: Value) -> Value:
        if isinstance(first.kind, Array):
            arrays.fill.emit(t, first, binary(t, name, first, second))
            return first
        found = objects.special(t, f"__i{name.rstrip('_')}__", first, second)
        return found or binary(t, name, first, second)

    return t.split(first, emit)


def contains(t: "Translator", container: Value, item: Value) -> str:
    from .library.sequences import contains as search  # here, as the library is built on this

    def emit(container: Value) -> Value:
        found = objects.special(t, "__contains__", container, item)
        return found or t.invoke(search, container, item)

    return truth(t, calls.folded(t, operator.contains, container, item) or t.split(container, emit))


def _is_slice(index: Value) -> bool:
    return class_of(index.kind) is slice


def get_item(t: "Translator", container: Value, index: Value) -> Value:
    def emit(container: Value, index: Value) -> Value:
        kind = container.kind
        if isinstance(kind, Record) and type(index.known) is int:
            if not -len(kind.parts) <= index.known < len(kind.parts):
                t.fail(IndexError, "the index is out of range")
            return parts_of(container)[index.known]
        if isinstance(kind, Record) and _is_slice(index):
            bounds = [part.known for part in parts_of(index)]
            if UNKNOWN not in bounds:
                return record(parts_of(container)[slice(*bounds)])
        if found := calls.folded(t, operator.getitem, container, index):
            return found
        if isinstance(kind, Array) and arrays.is_basic(index):
            return arrays.get_item(t, container, index)
        if _is_sequence(container) and not _is_slice(index):
            place = containers.checked_place(t, index, containers.length_of(t, container).word)
            read = containers.part_at if isinstance(kind, Record) else containers.item_at
            return read(t, container, place)
        return objects.special(t, "__getitem__", container, index) or _refuse("[]", container)

    return t.split_all([t.stored(container), t.stored(index)], emit)


def _is_sequence(value: Value) -> bool:
    is_indexed = class_of(value.kind) not in (dict, set, frozenset)
    return isinstance(value.kind, Record | Container) and is_indexed


def set_item(t: "Translator", container: Value, index: Value, value: Value) -> None:
    def emit(container: Value, index: Value) -> None:
        if isinstance(container.kind, Array) and arrays.is_basic(index):
            arrays.set_item(t, container, index, value)
        elif issubclass(class_of(container.kind), tuple | str):
            raise Unsupported("a tuple or a text cannot change: make a list of it")
        elif _is_sequence(container) and not _is_slice(index):
            containers.check_writable(t, container)
            place = containers.checked_place(t, index, containers.length_of(t, container).word)
            containers.set_item_at(t, container, place, value)
        elif not objects.special(t, "__setitem__", container, index, value):
            _refuse("[] =", container)

    t.split_all([container, t.stored(index)], emit)


@replaces(len)
@macro
def length(t: "Translator", value: Value) -> Value:
    value = t.stored(value)
    if isinstance(value.kind, Record | Container):
        return containers.length_of(t, value)
    if isinstance(value.kind, Array):
        return integer(arrays.View(t, value).shape[0])
    if isinstance(value.known, enum.EnumType):
        return integer(len(value.known))
    return objects.special(t, "__len__", value) or _refuse("len", value)


def iterate(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    frame = t.frame

    def in_frame(item: Value) -> None:
        with t.back_in(frame):
            body(item)

    def emit(value: Value) -> None:
        if isinstance(value.known, Lazy):
            value.known.emit(in_frame)
        elif isinstance(value.known, enum.EnumType):
            emit(t.constant(tuple(value.known)))
        elif isinstance(value.kind, Array):
            rows = length.emit(t, value).word
            t.repeat(lambda: rows, lambda n: body(arrays.get_item(t, value, integer(n))))
        elif objects.member(t, class_of(value.kind), "__iter__") is not MISSING:
            t.split(objects.special(t, "__iter__", value) or value, emit)
        elif isinstance(value.kind, Record | Container):
            containers.each_item(t, value, body)
        else:
            _refuse("for", value)

    t.split(value, emit)


def unpacked(t: "Translator", value: Value, count: int) -> list[Value]:
    """The items of something that must have `count` of them."""

    def emit(value: Value) -> Value:
        if isinstance(value.kind, Record):
            if len(value.kind.parts) != count:
                raise Unsupported(f"{len(value.kind.parts)} values cannot be unpacked into {count}")
            return Value(Record(value.kind.parts), value.words, value.known)
        if not (_is_sequence(value) or isinstance(value.kind, Array)):
            value = t.invoke(list, value)
        differs = t.test("ne", length.emit(t, value).word, count)
        t.refuse(differs, ValueError, f"there are not {count} values to unpack")
        return record([get_item(t, value, integer(place)) for place in range(count)])

    return parts_of(t.split(value, emit))


def _function_for(name: str) -> Macro:
    return Macro(name, lambda t, first, second: binary(t, name, first, second), takes_unions=True)


for _name in ("add", "sub", "mul", "and_", "or_", "xor", *COMPARISONS):
    replaces(getattr(operator, _name))(_function_for(_name))
