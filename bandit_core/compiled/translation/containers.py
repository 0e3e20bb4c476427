"""Tuples, and the memory of lists. `library` builds sets, dicts and text on lists."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from .emitter import NONE, UNKNOWN, LimitError, Value, integer, static
from .kinds import (
    INT,
    LONGEST_RECORD,
    Container,
    Kind,
    Record,
    Static,
    Unsupported,
    is_uniform,
    size_of,
)
from .numbers import index_of
from .registry import Lazy, macro

if TYPE_CHECKING:
    from .translator import Translator

LENGTH, CAPACITY, DATA = range(3)
_LEAST_CAPACITY = 8
READ_ONLY_CAUSE = (
    "this changes the state that step was given, a global or an attribute of the game: "
    "change a copy, or give the game a copy(state) that copies every part which step changes"
)


def record(parts: Sequence[Value], cls: type = tuple) -> Value:
    words = tuple(word for part in parts for word in part.words)
    is_known = cls is tuple and all(part.known is not UNKNOWN for part in parts)
    known = tuple(part.known for part in parts) if is_known else UNKNOWN
    return Value(Record(tuple(part.kind for part in parts), cls), words, known)


def new_tuple(t: "Translator", parts: Sequence[Value]) -> Value:
    return record(parts) if len(parts) <= LONGEST_RECORD else new_container(t, tuple, parts)


def parts_of(value: Value) -> list[Value]:
    assert isinstance(value.kind, Record)
    parts, start = [], 0
    for number, kind in enumerate(value.kind.parts):
        words = value.words[start : (start := start + size_of(kind))]
        known = UNKNOWN if value.known is UNKNOWN else value.known[number]
        if isinstance(kind, Static):
            parts.append(static(kind.value))
        else:
            parts.append(
                integer(words[0]) if kind == INT and known is UNKNOWN else Value(kind, words, known)
            )
    return parts


def part_at(t: "Translator", value: Value, place: str) -> Value:
    """The part of a record at a place that is within bounds."""
    parts = parts_of(value)
    if not parts:
        t.fail(IndexError, "the index is out of range")
    if value.known is not UNKNOWN:
        return item_at(t, t.constant(list(value.known)), place)
    kind: Kind = parts[0].kind
    for part in parts:
        kind = t.types.join(kind, part.kind)
    words = t.convert(parts[0], kind).words
    for number, part in enumerate(parts[1:], 1):
        is_here = t.test("eq", place, number)
        pairs = zip(t.convert(part, kind).words, words, strict=False)
        words = tuple(t.select(is_here, *pair) for pair in pairs)
    return Value(kind, words)


def container_kind(value: Value) -> Container:
    if not isinstance(value.kind, Container):
        raise Unsupported("this must be a list")
    return value.kind


def with_header(t: "Translator", kind: Kind, *words: str | int) -> Value:
    header = t.allocate(3)
    for offset, word in enumerate(words):
        t.store(word, header, offset)
    return Value(kind, (header,))


def new_container(t: "Translator", cls: type, items: Sequence[Value]) -> Value:
    with t.within("container"):
        return filled(t, Container(cls, t.types.cell(t.path)), items)


def filled(t: "Translator", kind: Container, items: Sequence[Value]) -> Value:
    for item in items:
        t.types.widen(kind.items, item.kind)
    size = size_of(held := kind.items.kind)
    data = t.allocate(size * len(items)) if items else "0"
    for number, item in enumerate(items):
        t.write(t.convert(item, held), data, number * size)
    return with_header(t, kind, len(items), len(items), data)


def checked_place(t: "Translator", index: Value, length: str | int) -> str:
    place = index_of(t, index)
    place = t.select(t.test("slt", place, 0), t.compute("add", place, length), place)
    t.refuse(t.test("uge", place, length), IndexError, "the index is out of range")
    return place


def item_at(t: "Translator", container: Value, place: str) -> Value:
    kind = container_kind(container)
    data, size = t.load(container.word, DATA), size_of(kind.items.kind)
    if kind.cls is str:
        start = t.compute("add", data, t.compute("mul", place, 8 * size))
        return with_header(t, kind, 1, -1, start)
    return t.read(kind.items.kind, data, t.compute("mul", place, size))


def set_item_at(t: "Translator", container: Value, place: str, item: Value) -> None:
    item = t.convert(item, t.types.widen(container_kind(container).items, item.kind))
    t.write(item, t.load(container.word, DATA), t.compute("mul", place, len(item.words)))


def check_writable(t: "Translator", container: Value) -> None:
    t.refuse(t.test("slt", t.load(container.word, CAPACITY), 0), LimitError, READ_ONLY_CAUSE)


def each_item(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    """Write `body` for the items of a record or a container."""
    if isinstance(value.kind, Container):
        t.repeat(lambda: t.load(value.word, LENGTH), lambda n: body(item_at(t, value, n)))
    elif len(parts := parts_of(value)) > 1 and is_uniform(part.kind for part in parts):
        t.repeat(lambda: str(len(parts)), lambda n: body(part_at(t, value, n)))
    else:
        for number, part in enumerate(parts):
            with t.within(number):
                body(part)


@macro
def append(t: "Translator", container: Value, item: Value) -> Value:
    size = size_of(t.types.widen(container_kind(container).items, item.kind))
    length = t.load(container.word, LENGTH)

    def grow() -> None:
        check_writable(t, container)
        capacity = t.compute("add", t.compute("shl", length, 1), _LEAST_CAPACITY)
        data, old = t.allocate(t.compute("mul", capacity, size)), t.load(container.word, DATA)
        count = t.compute("mul", length, 8 * size)
        t.when(t.test("ne", length, 0), lambda: t.copy_bytes(data, old, count))
        t.store(capacity, container.word, CAPACITY)
        t.store(data, container.word, DATA)

    t.when(t.test("sge", length, t.load(container.word, CAPACITY)), grow)
    set_item_at(t, container, length, item)
    t.store(t.compute("add", length, 1), container.word, LENGTH)
    return NONE


@macro
def shorten(t: "Translator", container: Value, length: Value) -> Value:
    """Keep the first `length` items, of which there must be as many."""
    check_writable(t, container)
    t.store(index_of(t, length), container.word, LENGTH)
    return NONE


@macro
def copied(t: "Translator", container: Value) -> Value:
    kind = container_kind(container)
    length = t.load(container.word, LENGTH)
    data = t.allocate(words := t.compute("mul", length, size_of(kind.items.kind)))
    t.copy_bytes(data, t.load(container.word, DATA), t.compute("shl", words, 3))
    return with_header(t, kind, length, length, data)


@macro
def seen_as(t: "Translator", container: Value, cls: Value) -> Value:
    """The same memory as a container of another class."""
    items = container_kind(container).items
    t.types.has_sets |= cls.known in (set, frozenset)
    if cls.known is str:
        t.types.merge_cells(t.types.text.items, items)
    return Value(Container(cls.known, items), container.words)


@macro
def is_fixed(t: "Translator", value: Value) -> Value:
    return t.constant(isinstance(value.kind, Record))


def length_of(t: "Translator", value: Value) -> Value:
    if isinstance(value.kind, Record):
        return integer(len(value.kind.parts))
    return integer(t.load(value.word, LENGTH))


@macro
def is_generator(t: "Translator", value: Value) -> Value:
    return t.constant(isinstance(value.known, Lazy))
