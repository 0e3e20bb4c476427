"""Tuples and other values of fixed parts, and the memory of lists.

`library` builds text, deques and dicts on lists.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from . import kinds
from .emitter import LimitError
from .kinds import (
    DICTS,
    INT,
    LONGEST_RECORD,
    SETS,
    Container,
    Given,
    Kind,
    Record,
    Static,
    Struct,
    Unsupported,
    holds,
    is_uniform,
    own_kinds,
)
from .memory import CAPACITY, CHANGES, DATA, FROZEN, LENGTH, MASK, SLOTS, header_words
from .numbers import index_of
from .registry import Lazy, macro, macro_of_unions
from .values import NONE, UNKNOWN, Value, integer, value_of

if TYPE_CHECKING:
    from .translator import Translator

_LEAST_CAPACITY = 8
READ_ONLY_CAUSE = (
    "this changes the state that step was given, a global or an attribute of the game: "
    "change a copy, or give the game a copy(state) that copies every part which step changes"
)


class _Known(tuple[Given, ...]):
    """What is known of each part of a `Struct`."""


def record(parts: Sequence[Value], cls: type = tuple) -> Value:
    words = tuple(word for part in parts for word in part.words)
    is_known = cls is tuple and not any(
        part.known is UNKNOWN or isinstance(part.kind, Struct) for part in parts
    )
    known = tuple(part.known for part in parts) if is_known else UNKNOWN
    return Value(Record(tuple(part.kind for part in parts), cls), words, known)


def struct(parts: Sequence[Value], cls: type, code: Given = None) -> Value:
    kind = Struct(tuple(part.kind for part in parts), cls, code)
    words = tuple(word for part in parts for word in part.words)
    return Value(kind, words, _Known(part.known for part in parts))


def new_tuple(t: "Translator", parts: Sequence[Value]) -> Value:
    return record(parts) if len(parts) <= LONGEST_RECORD else new_container(t, tuple, parts)


def parts_of(value: Value) -> list[Value]:
    assert isinstance(value.kind, Record | Struct)
    parts, start = [], 0
    is_known = isinstance(value.known, tuple if isinstance(value.kind, Record) else _Known)
    for number, kind in enumerate(value.kind.parts):
        words = value.words[start : (start := start + kind.size)]
        known: Given = value.known[number] if is_known else UNKNOWN
        if kind == INT:
            parts.append(integer(words[0] if known is UNKNOWN else known))
        else:
            parts.append(value_of(kind, words, known))
    return parts


def part_at(t: "Translator", value: Value, place: str) -> Value:
    """The part of a record at a place that is within bounds."""
    parts = parts_of(value)
    if not parts:
        t.fail(IndexError, "the index is out of range")
    if value.known is not UNKNOWN and not holds(value.kind, (Struct, Static)):
        return item_at(t, t.constants.table(value.known), place)
    kind: Kind = parts[0].kind
    for part in parts:
        kind = t.types.join(kind, part.kind)
    words = t.convert(parts[0], kind).words
    for number, part in enumerate(parts[1:], 1):
        is_here = t.test("eq", place, number)
        pairs = zip(t.convert(part, kind).words, words, strict=False)
        words = tuple(t.select(is_here, *pair) for pair in pairs)
    return value_of(kind, words)


def container_kind(value: Value) -> Container:
    if not isinstance(value.kind, Container):
        raise Unsupported("this must be a list")
    return value.kind


def as_list(value: Value) -> Value:
    """The items of any container but a set, with codes for the characters of text."""
    return Value(Container(list, container_kind(value).items), value.words)


def check_storable(kind: Kind) -> Kind:
    for each in own_kinds(kind):
        if kinds.is_generator(each) or isinstance(getattr(each, "value", None), Lazy):
            raise Unsupported("a generator cannot be kept in an object: put list() around it")
        if isinstance(each, Struct) and getattr(each.code, "scopes", None):
            raise Unsupported(
                "a function cannot be kept in an object if a variable that it uses changes later: "
                "give it that as a default, as in lambda i=i: ..."
            )
    return kind


def with_header(t: "Translator", kind: Kind, *words: str | int) -> Value:
    header = t.allocate(len(words))
    for offset, word in enumerate(words):
        t.store(word, header, offset)
    return Value(kind, (header,))


def new_container(t: "Translator", cls: type, items: Sequence[Value]) -> Value:
    with t.within("container"):
        return filled(t, Container(cls, t.types.cell(t.path)), items)


def filled(t: "Translator", kind: Container, items: Sequence[Value]) -> Value:
    for item in items:
        t.types.widen(kind.items, check_storable(item.kind))
    held = kind.items.kind
    data = t.allocate(held.size * len(items)) if items else "0"
    for number, item in enumerate(items):
        t.write(t.convert(item, held), data, number * held.size)
    more = (0, -1) if kind.cls is deque or kind.cls in DICTS else ()
    return with_header(t, kind, len(items), len(items), data, *more)


def checked_place(t: "Translator", index: Value, length: str | int) -> str:
    place = index_of(t, index)
    place = t.select(t.test("slt", place, 0), t.compute("add", place, length), place)
    t.refuse(t.test("uge", place, length), IndexError, "the index is out of range")
    return place


def item_at(t: "Translator", container: Value, place: str) -> Value:
    kind = container_kind(container)
    data, size = t.load(container.word, DATA), kind.items.kind.size
    if kind.cls is str:
        start = t.compute("add", data, t.compute("mul", place, 8 * size))
        return with_header(t, kind, 1, FROZEN, start)
    return t.read(kind.items.kind, data, t.compute("mul", place, size))


def set_item_at(t: "Translator", container: Value, place: str, item: Value) -> None:
    held = t.types.widen(container_kind(container).items, check_storable(item.kind))
    item = t.convert(item, held)
    t.write(item, t.load(container.word, DATA), t.compute("mul", place, held.size))


def check_writable(t: "Translator", container: Value) -> None:
    t.refuse(t.test("slt", t.load(container.word, CAPACITY), 0), LimitError, READ_ONLY_CAUSE)


def length_of(t: "Translator", value: Value) -> Value:
    if isinstance(value.kind, Record):
        return integer(len(value.kind.parts))
    return integer(t.load(value.word, LENGTH))


def each_item(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    """Write `body` for the items of a record, or of a container that is no set."""
    if isinstance(value.kind, Container):
        t.repeat(lambda: t.load(value.word, LENGTH), lambda n: body(item_at(t, value, n)))
    elif len(parts := parts_of(value)) > 1 and is_uniform(part.kind for part in parts):
        t.repeat(lambda: str(len(parts)), lambda n: body(part_at(t, value, n)))
    else:
        each_part(t, value, body)


def each_part(t: "Translator", value: Value, body: Callable[[Value], object]) -> None:
    """Write `body` out once for each part of a record."""
    for number, part in enumerate(parts_of(value)):
        with t.within(number):
            body(part)


def add_item(t: "Translator", container: Value, item: Value) -> None:
    size = t.types.widen(container_kind(container).items, check_storable(item.kind)).size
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


def copy_of(t: "Translator", container: Value) -> Value:
    """A shallow copy that may change. A set keeps its table as it is."""
    kind, word = container_kind(container), container.word
    header = [t.load(word, offset) for offset in range(header_words(kind.cls))]
    start, before, count = header[DATA], "0", header[LENGTH]
    if kind.cls in SETS:
        start, count = header[SLOTS], t.compute("add", header[MASK], 1)
        before = t.compute("sub", header[DATA], start)
    size = t.compute("add", before, t.compute("mul", count, 8 * kind.items.kind.size))
    t.copy_bytes(twin := t.allocate(t.compute("lshr", size, 3)), start, size)
    header[CAPACITY], header[DATA] = header[LENGTH], t.compute("add", twin, before)
    if kind.cls in SETS:
        header[SLOTS] = twin
    return with_header(t, kind, *header)


# For the library.


@macro_of_unions
def append(t: "Translator", container: Value, item: Value, /) -> Value:
    t.split(container, lambda each: add_item(t, each, item))
    return NONE


@macro
def shorten(t: "Translator", container: Value, length: Value) -> Value:
    """Keep the first `length` items, of which there must be as many."""
    check_writable(t, container)
    t.store(index_of(t, length), container.word, LENGTH)
    return NONE


@macro
def drop_first(t: "Translator", container: Value) -> Value:
    """There must be one."""
    check_writable(t, container)
    size = container_kind(container).items.kind.size
    for offset, change in (LENGTH, -1), (CAPACITY, -1), (DATA, 8 * size):
        t.store(t.compute("add", t.load(container.word, offset), change), container.word, offset)
    return NONE


@macro
def copied(t: "Translator", container: Value) -> Value:
    return copy_of(t, container)


@macro
def empty(t: "Translator", cls: Value, factory: Value | None = None) -> Value:
    """A new deque or dict."""
    if factory and factory.kind.size:
        raise Unsupported("a defaultdict's factory cannot use variables: use dict.setdefault")
    with t.within("container"):
        held = check_storable(factory.kind) if factory else None
        return filled(t, Container(cls.known, t.types.cell(t.path), held), [])


@macro
def factory_of(t: "Translator", table: Value) -> Value:
    return value_of(container_kind(table).factory or NONE.kind, ())


@macro
def header(t: "Translator", container: Value, offset: Value) -> Value:
    return integer(t.load(container.word, offset.word))


@macro
def set_header(t: "Translator", container: Value, offset: Value, word: Value) -> Value:
    t.store(index_of(t, word), container.word, offset.word)
    return NONE


@macro
def note_change(t: "Translator", container: Value) -> Value:
    """The length of a deque or a dict is about to change, which a loop over it must notice."""
    check_writable(t, container)
    t.store(t.compute("add", t.load(container.word, CHANGES), 1), container.word, CHANGES)
    return NONE


@macro
def seen_as(t: "Translator", container: Value, cls: Value) -> Value:
    """The same memory as a container of another class, whose header must be no longer."""
    items = container_kind(container).items
    if cls.known is str:
        t.types.merge_cells(t.types.text.items, items)
    return Value(Container(cls.known, items), container.words)


@macro_of_unions
def wrapped(t: "Translator", cls: Value, *parts: Value) -> Value:
    """A value of the class `cls` that is made of these parts."""
    return struct(parts, cls.known)


@macro
def unwrapped(t: "Translator", value: Value) -> Value:
    return record(parts_of(value))


@macro_of_unions
def as_index(t: "Translator", value: Value) -> Value:
    return integer(index_of(t, value))


@macro
def is_fixed(t: "Translator", value: Value) -> Value:
    return t.constant(isinstance(value.kind, Record))


@macro
def is_generator(t: "Translator", value: Value) -> Value:
    return t.constant(isinstance(value.known, Lazy) or kinds.is_generator(value.kind))


@macro
def endlessly(t: "Translator") -> Value:
    """A loop that is sure to be left soon, so that it need not look for Ctrl-C."""

    def each(body: Callable[[Value], object]) -> None:
        def once() -> None:
            body(NONE)

        t.loop(once)
        t.meet(t.meeting())

    return value_of(Static(Lazy(t.path, each)), ())
