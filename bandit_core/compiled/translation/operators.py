"""Operators, indexing and iteration, for values of any kind."""

import enum
import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..whole import COMPARISONS
from . import arrays, calls, comparisons, containers, functions, numbers, objects, ranges
from .containers import parts_of, record
from .emitter import UNKNOWN, Value, integer, static
from .inference import overrides
from .kinds import (
    NEVER,
    SEQUENCES,
    Array,
    Container,
    Kind,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Unsupported,
    class_of,
    is_generator,
    is_uniform,
    options_of,
)
from .registry import Lazy, Macro, macro, replaces
from .sources import MISSING

if TYPE_CHECKING:
    from .translator import Translator

_REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_LARGEST_FOLDED = 2**10  # of an operand, so that no huge tuple or power is made in advance
_NOT_IMPLEMENTED = static(NotImplemented)


def _are_numbers(*values: Value) -> bool:
    options = [kind for value in values for kind in options_of(value.kind)]
    return all(isinstance(kind, Number) for kind in options) and NEVER not in (
        v.kind for v in values
    )


def truth(t: "Translator", value: Value) -> str:
    if _are_numbers(value) and value.known is UNKNOWN:
        return numbers.is_nonzero(t, value)

    def emit(value: Value) -> Value:
        if isinstance(value.kind, Number):
            if value.known is not UNKNOWN:
                return t.constant(bool(value.known))
            return t.boolean(numbers.is_nonzero(t, value))
        cls = class_of(value.kind)
        if found := objects.special(t, "__bool__", value):
            if found.kind != t.constant(True).kind and overrides(cls, "__bool__"):
                return t.split(found, checked)
            return t.split(found, emit)
        if isinstance(value.kind, Member) and not overrides(cls, "__len__"):
            own = objects.plain.emit(t, value)
            return t.constant(True) if own is value else emit(own)
        if isinstance(value.kind, Static) and not overrides(cls, "__len__"):
            return t.constant(bool(value.known))
        has_length = hasattr(cls, "__len__")
        return t.split(length.emit(t, value), emit) if has_length else t.constant(True)

    def checked(result: Value) -> Value:
        return (
            result
            if class_of(result.kind) is bool
            else t.fail(TypeError, "__bool__ must give a bool")
        )

    return comparisons.condition_of(t, t.split(value, emit))


def unary(t: "Translator", name: str, value: Value) -> Value:
    def emit(value: Value) -> Value:
        if isinstance(value.kind, Member) and not overrides(value.kind.cls, f"__{name}__"):
            value = objects.plain.emit(t, value)
        if isinstance(value.kind, Number | Array):
            return (numbers if isinstance(value.kind, Number) else arrays).unary(t, name, value)
        return objects.required(t, f"__{name}__", f"`{name}`", value)

    return calls.folded(t, getattr(operator, name), value) or t.split(value, emit)


def binary(t: "Translator", name: str, first: Value, second: Value, wraps: bool = False) -> Value:
    sizes = (second.known, first.known) if name == "mul" else (second.known,)
    is_growing = name in ("mul", "pow", "lshift") and not (
        name == "mul" and _are_numbers(first, second)
    )
    is_huge = is_growing and any(isinstance(size, int) and size > _LARGEST_FOLDED for size in sizes)
    if not is_huge and (found := calls.folded(t, getattr(operator, name), first, second)):
        return found
    if _are_numbers(first, second):
        return numbers.binary(t, name, first, second, wraps)
    if name == "or_" and isinstance(first.known, type) and isinstance(second.kind, Static):
        return static(first.known | second.known)
    return t.split_all([first, second], lambda a, b: _binary(t, name, a, b))


def _binary(t: "Translator", name: str, a: Value, b: Value) -> Value:
    """Python's order: the left operand's method, and then the right one's reflection of it."""
    if isinstance(a.kind, Number) and isinstance(b.kind, Number):
        return numbers.arithmetic(t, name, a, b)
    first, second, bare = class_of(a.kind), class_of(b.kind), name.rstrip("_")
    own, reflected = f"__{bare}__", _reflection(name)
    attempts = [(own, a, b, False), (reflected, b, a, True)]
    if first is second and name not in COMPARISONS:
        del attempts[1]
    elif first is not second and issubclass(second, first):
        if name in COMPARISONS or getattr(second, reflected, None) is not getattr(
            first, reflected, None
        ):
            attempts.reverse()

    def attempt(number: int) -> Value:
        if number == len(attempts):
            if name in ("eq", "ne"):
                return _by_identity(t, name, a, b)
            t.fail(
                TypeError, f"`{bare}` is not possible for {first.__name__} and {second.__name__}"
            )
        return _unless_declined(t, _method(t, name, *attempts[number]), lambda: attempt(number + 1))

    return attempt(0)


def _unless_declined(t: "Translator", result: Value, otherwise: Callable[[], Value]) -> Value:
    if _NOT_IMPLEMENTED.kind not in options_of(result.kind):
        return result
    return t.split(result, lambda each: otherwise() if each.known is NotImplemented else each)


def _by_identity(t: "Translator", name: str, a: Value, b: Value) -> Value:
    is_same = comparisons.is_same(t, a, b)
    found = t.boolean(is_same if name == "eq" else t.negated(is_same))
    for number, other in (a, b), (b, a):
        if isinstance(number.kind, Number) and number.kind.dtype:  # NumPy answers, and in its type
            sample = (
                None if other.known is None else "" if class_of(other.kind) is str else object()
            )
            return t.constant(getattr(operator, name)(np.dtype(number.kind.dtype).type(0), sample))
    return found


def _method(
    t: "Translator", name: str, title: str, own: Value, other: Value, is_reflected: bool
) -> Value:
    """What one operand's method gives, which may be NotImplemented."""
    objects.check_visible(own)
    cls = class_of(own.kind)
    if objects.is_users(found := objects.member(t, cls, title)):
        return t.apply(objects.bound(t, own, found), [other], {})
    if name == "ne" and not _has_own(cls, title):
        return _opposite(t, _method(t, "eq", "__eq__", own, other, is_reflected))
    if own.kind == other.kind and isinstance(own.kind, Member) and name in ("eq", "ne"):
        return _by_identity(t, name, own, other)
    is_numpys = isinstance(own.kind, Array) or (isinstance(own.kind, Number) and own.kind.dtype)
    if is_numpys and not is_reflected and overrides(class_of(other.kind), _reflection(name)):
        raise Unsupported("NumPy's numbers cannot meet this object: put int() around the number")
    a, b = (other, own) if is_reflected else (own, other)
    if arrays.takes(name, a, b):
        return arrays.binary(t, name, a, b)
    own, other = objects.plain.emit(t, own), objects.plain.emit(t, other)
    if isinstance(own.kind, Number) and isinstance(other.kind, Number):
        return numbers.arithmetic(t, name, *((other, own) if is_reflected else (own, other)))
    if name == "ne":
        return _opposite(t, _built_in_method(t, "__eq__", own, other))
    return _built_in_method(t, title, own, other)


def _built_in_method(t: "Translator", title: str, own: Value, other: Value) -> Value:
    cls = class_of(own.kind)
    if title == "__add__" and all(
        isinstance(v.kind, Record) and _is_sequence(v.kind) for v in (own, other)
    ):
        if stays_fixed(t, parts := parts_of(own) + parts_of(other)):
            return containers.new_tuple(t, parts)
        found = containers.new_container(t, tuple, parts)
        return Value(found.kind, found.words, display=tuple(parts))
    if title == "__eq__" and issubclass(cls, SEQUENCES):
        base = next(each for each in SEQUENCES if issubclass(cls, each))
        if not issubclass(class_of(other.kind), base):
            return _NOT_IMPLEMENTED
        return t.boolean(comparisons.are_equal_sequences(t, own, other))
    if (found := objects.member(t, cls, title)) is not MISSING:
        return t.invoke(found, own, other)
    is_alike = isinstance(other.kind, Container | Struct | Record)
    if isinstance(own.kind, Number | Static) or not _has_own(cls, title):
        return _NOT_IMPLEMENTED
    if title == "__eq__" and not is_alike:
        return _NOT_IMPLEMENTED
    objects.lacks(t, own, title, f"`{title.strip('_')}`")


def _opposite(t: "Translator", result: Value) -> Value:
    def emit(each: Value) -> Value:
        return each if each.known is NotImplemented else t.boolean(t.negated(truth(t, each)))

    return t.split(result, emit)


def _reflection(name: str) -> str:
    return f"__{_REFLECTED.get(name, 'r' + name.rstrip('_'))}__"


def _has_own(cls: type, name: str) -> bool:
    """Whether a class has a method that is not just that of all objects."""
    return any(name in vars(base) for base in cls.__mro__[:-1])


def stays_fixed(t: "Translator", parts: list[Value]) -> bool:
    """Whether a tuple that is put together keeps a fixed length. Like parts may grow in a loop."""
    return t.frame.is_library or not is_uniform(part.kind for part in parts)


def in_place(t: "Translator", name: str, first: Value, second: Value) -> Value:
    if _are_numbers(first):
        return binary(t, name, first, second)

    def emit(first: Value, second: Value) -> Value:
        if isinstance(first.kind, Array):
            return arrays.in_place(t, name, first, second)
        title, cls = f"__i{name.rstrip('_')}__", class_of(first.kind)
        # A list asks the other operand first, since its own method is not one of a number's.
        is_others = arrays.takes(name, first, second) or overrides(
            class_of(second.kind), _reflection(name)
        )
        if not _has_own(cls, title) or (cls is list and is_others):
            return binary(t, name, first, second)
        found = objects.required(t, title, f"`{name}` in place", first, second)
        return _unless_declined(t, found, lambda: binary(t, name, first, second))

    return t.split_all([first, second], emit)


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

    return truth(t, calls.folded(t, operator.contains, container, item) or t.split(container, emit))


def _is_slice(index: Value) -> bool:
    return class_of(index.kind) is slice


def _is_sequence(kind: Kind) -> bool:
    return isinstance(kind, Record | Container) and issubclass(kind.cls, SEQUENCES)


def get_item(t: "Translator", container: Value, index: Value) -> Value:
    def emit(container: Value, index: Value) -> Value:
        kind = container.kind
        if isinstance(kind, Record) and _is_sequence(kind):
            if type(index.known) is int:
                if not -len(kind.parts) <= index.known < len(kind.parts):
                    t.fail(IndexError, "the index is out of range")
                return parts_of(container)[index.known]
            bounds = [part.known for part in parts_of(index)] if _is_slice(index) else [UNKNOWN]
            if all(bound is None or type(bound) is int for bound in bounds) and bounds[-1] != 0:
                return record(parts_of(container)[slice(*bounds)])
        if found := calls.folded(t, operator.getitem, container, index):
            return found
        if _is_sequence(kind) and not _is_slice(index):
            place = containers.checked_place(t, index, containers.length_of(t, container).word)
            read = containers.part_at if isinstance(kind, Record) else containers.item_at
            return read(t, container, place)
        if isinstance(container.known, type) and not isinstance(container.known, enum.EnumType):
            raise Unsupported("a class with [] cannot be compiled: leave the [] out")
        return objects.required(t, "__getitem__", "`[]`", container, index)

    def for_container(container: Value) -> Value:
        if isinstance(container.kind, Array):
            return arrays.get_item(t, container, index)
        if _is_sequence(container.kind) and _are_numbers(index):
            return emit(container, index)
        return t.split(index, functools.partial(emit, container))

    return t.split(container, for_container)


def set_item(t: "Translator", container: Value, index: Value, value: Value) -> None:
    def emit(container: Value, index: Value) -> None:
        kind = container.kind
        if (
            _is_sequence(kind)
            and not issubclass(class_of(kind), tuple | str)
            and not _is_slice(index)
        ):
            place = containers.checked_place(t, index, containers.length_of(t, container).word)
            containers.check_writable(t, container)
            containers.set_item_at(t, container, place, value)
        else:
            objects.required(t, "__setitem__", "`[] =`", container, index, value)

    def for_container(container: Value) -> None:
        if isinstance(container.kind, Array):
            arrays.set_item(t, container, index, value)
        elif _are_numbers(index):
            emit(container, index)
        else:
            t.split(index, functools.partial(emit, container))

    t.split(container, for_container)


@replaces(len)
@macro
def length(t: "Translator", value: Value, /) -> Value:
    if isinstance(value.kind, Record | Container) and not _is_slice(value):
        return containers.length_of(t, value)
    if isinstance(value.kind, Array):
        return arrays.length(t, value)
    if isinstance(value.known, enum.EnumType):
        return integer(len(value.known))
    if isinstance(value.kind, Member) and not overrides(value.kind.cls, "__len__"):
        if issubclass(value.kind.cls, str):
            return length.emit(t, objects.plain.emit(t, value))
    found = integer(numbers.index_of(t, objects.required(t, "__len__", "len()", value)))
    t.refuse(t.test("slt", found.word, 0), ValueError, "__len__ must not give less than 0")
    return found


def _is_read_by_place(t: "Translator", value: Value) -> bool:
    """Whether a loop over it is written here, and depends on nothing from before its start."""
    if isinstance(value.kind, Array) or class_of(value.kind) is range or is_generator(value.kind):
        return True
    if isinstance(value.known, Lazy | enum.EnumType):
        return True
    return (
        _is_sequence(value.kind) and objects.member(t, class_of(value.kind), "__iter__") is MISSING
    )


def started(t: "Translator", value: Value) -> Value:
    """What a loop goes through, as of now: Python's `iter` has been called, if that does anything."""

    def emit(value: Value) -> Value:
        if _is_read_by_place(t, value):
            return value
        if isinstance(value.kind, Member) and issubclass(value.kind.cls, str):
            return objects.plain.emit(t, value)
        has_items = _has_own(class_of(value.kind), "__getitem__")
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
        if isinstance(value.kind, Record) and _is_sequence(value.kind):
            if len(value.kind.parts) != count:
                t.fail(error, cause)
            return record(parts_of(value))
        if not (_is_sequence(value.kind) or isinstance(value.kind, Array)):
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


def _function_for(name: str) -> Macro:
    def emit(t: "Translator", first: Value, second: Value, /) -> Value:
        return binary(t, name, first, second)

    return Macro((operator, name), emit, takes_unions=True)


for _name in ("add", "sub", "mul", "and_", "or_", "xor", *COMPARISONS):
    replaces(getattr(operator, _name))(_function_for(_name))
