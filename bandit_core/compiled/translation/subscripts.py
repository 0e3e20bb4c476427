"""Indices and lengths, for values of any kind."""

import enum
import functools
import operator
from typing import TYPE_CHECKING

from . import arrays, calls, containers, numbers, objects, operators
from .containers import parts_of, record
from .inference import overrides
from .kinds import (
    Array,
    Container,
    Given,
    Member,
    Record,
    Unsupported,
    class_of,
    is_sequence,
)
from .registry import macro, replaces
from .values import UNKNOWN, Value, integer

if TYPE_CHECKING:
    from .translator import Translator


def _is_slice(index: Value) -> bool:
    return class_of(index.kind) is slice


def get_item(t: "Translator", container: Value, index: Value) -> Value:
    def emit(container: Value, index: Value) -> Value:
        kind = container.kind
        if isinstance(kind, Record) and is_sequence(kind):
            if type(index.known) is int:
                if not -len(kind.parts) <= index.known < len(kind.parts):
                    t.fail(IndexError, "the index is out of range")
                return parts_of(container)[index.known]
            bounds: list[Given] = (
                [part.known for part in parts_of(index)] if _is_slice(index) else [UNKNOWN]
            )
            if all(bound is None or type(bound) is int for bound in bounds) and bounds[-1] != 0:
                return record(parts_of(container)[slice(*bounds)])
        if found := calls.folded(t, operator.getitem, container, index):
            return found
        if is_sequence(kind) and not _is_slice(index):
            place = containers.checked_place(t, index, containers.length_of(t, container).word)
            read = containers.part_at if isinstance(kind, Record) else containers.item_at
            return read(t, container, place)
        if isinstance(container.known, type) and not isinstance(container.known, enum.EnumType):
            raise Unsupported("a class with [] cannot be compiled: leave the [] out")
        return objects.required(t, "__getitem__", "`[]`", container, index)

    def for_container(container: Value) -> Value:
        if isinstance(container.kind, Member) and not overrides(container.kind.cls, "__getitem__"):
            container = objects.plain.emit(t, container)
        if isinstance(container.kind, Array):
            return arrays.get_item(t, container, index)
        if is_sequence(container.kind) and operators.are_numbers(index):
            return emit(container, index)
        return t.split(index, functools.partial(emit, container))

    return t.split(container, for_container)


def set_item(t: "Translator", container: Value, index: Value, value: Value) -> None:
    def emit(container: Value, index: Value) -> None:
        kind = container.kind
        if (
            is_sequence(kind)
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
        elif operators.are_numbers(index):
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
    if issubclass(cls := class_of(value.kind), str) and not overrides(cls, "__len__"):
        return length.emit(t, objects.plain.emit(t, value))
    found = integer(numbers.index_of(t, objects.required(t, "__len__", "len()", value)))
    t.refuse(t.test("slt", found.word, 0), ValueError, "__len__ must not give less than 0")
    return found
