"""Truth and operators, for values of any kind."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..whole import COMPARISONS
from . import arrays, calls, comparisons, containers, numbers, objects, subscripts
from .containers import parts_of
from .inference import overrides
from .kinds import (
    NEVER,
    SEQUENCES,
    Array,
    Container,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Unsupported,
    class_of,
    is_sequence,
    is_uniform,
    options_of,
)
from .registry import Macro, replaces
from .sources import MISSING
from .values import UNKNOWN, Value, static

if TYPE_CHECKING:
    from .translator import Translator

_REFLECTED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_LARGEST_FOLDED = 2**10  # of an operand, so that no huge tuple or power is made in advance
_NOT_IMPLEMENTED = static(NotImplemented)


def are_numbers(*values: Value) -> bool:
    options = [kind for value in values for kind in options_of(value.kind)]
    return all(isinstance(kind, Number) for kind in options) and NEVER not in (
        v.kind for v in values
    )


def truth(t: "Translator", value: Value) -> str:
    if are_numbers(value) and value.known is UNKNOWN:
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
        return t.split(subscripts.length.emit(t, value), emit) if has_length else t.constant(True)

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
        name == "mul" and are_numbers(first, second)
    )
    is_huge = is_growing and any(isinstance(size, int) and size > _LARGEST_FOLDED for size in sizes)
    if not is_huge and (found := calls.folded(t, getattr(operator, name), first, second)):
        return found
    if are_numbers(first, second):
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
    is_new = getattr(second, reflected, None) is not getattr(first, reflected, None)
    if first is not second and issubclass(second, first) and (is_new or name in COMPARISONS):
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
    if name == "ne" and not objects.has_own(cls, title):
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
        isinstance(v.kind, Record) and is_sequence(v.kind) for v in (own, other)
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
    if isinstance(own.kind, Number | Static) or not objects.has_own(cls, title):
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


def stays_fixed(t: "Translator", parts: list[Value]) -> bool:
    """Whether a tuple that is put together keeps a fixed length. Like parts may grow in a loop."""
    return t.frame.is_library or not is_uniform(part.kind for part in parts)


def in_place(t: "Translator", name: str, first: Value, second: Value) -> Value:
    if are_numbers(first):
        return binary(t, name, first, second)

    def emit(first: Value, second: Value) -> Value:
        if isinstance(first.kind, Array):
            return arrays.in_place(t, name, first, second)
        title, cls = f"__i{name.rstrip('_')}__", class_of(first.kind)
        # A list asks the other operand first, since its own method is not one of a number's.
        is_others = arrays.takes(name, first, second) or overrides(
            class_of(second.kind), _reflection(name)
        )
        if not objects.has_own(cls, title) or (cls is list and is_others):
            return binary(t, name, first, second)
        found = objects.required(t, title, f"`{name}` in place", first, second)
        return _unless_declined(t, found, lambda: binary(t, name, first, second))

    return t.split_all([first, second], emit)


def _function_for(name: str) -> Macro:
    def emit(t: "Translator", first: Value, second: Value, /) -> Value:
        return binary(t, name, first, second)

    return Macro((operator, name), emit, takes_unions=True)


for _name in ("add", "sub", "mul", "and_", "or_", "xor", *COMPARISONS):
    replaces(getattr(operator, _name))(_function_for(_name))
