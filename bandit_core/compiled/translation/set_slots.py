"""The memory of a set, on which `library.sets` builds CPython's hash table.

Each 64 slots have a word with a bit for those that have ever been filled, and then a word for those
that hold a member now. The slots' hashes follow, and then their members.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from . import containers
from .containers import container_kind
from .emitter import SHORT_LOOP
from .hashability import is_hashed_by_address
from .kinds import Container, Unsupported
from .memory import DATA, FILL, LENGTH, MASK, SLOTS
from .registry import Lazy, macro, macro_of_unions
from .set_tables import REMOVED
from .values import NONE, Value, integer, static

if TYPE_CHECKING:
    from .translator import Translator

_FILLED, _HELD = 0, 1
LEAST_SIZE = 8


@macro
def new_set(t: "Translator", cls: Value) -> Value:
    with t.within("container"):
        cell = t.types.cell(t.path)
    members = containers.with_header(t, Container(cls.known, cell), *[0] * (SLOTS + 1))
    new_table.emit(t, members, integer(LEAST_SIZE))
    return members


@macro
def new_table(t: "Translator", members: Value, size: Value) -> Value:
    """Give a set an empty table. Its counts are left to the caller."""
    bits = t.compute("shl", t.compute("lshr", t.compute("add", size.word, 63), 6), 1)
    before = t.compute("add", bits, size.word)
    items = t.compute("mul", size.word, container_kind(members).items.kind.size)
    start = t.allocate(t.compute("add", before, items))
    for which in _FILLED, _HELD:
        t.store(0, start, which)

    def clear() -> None:
        count = t.compute("shl", bits, 3)
        t.do(f"call void @llvm.memset.p0.i64(ptr {t.pointer(start)}, i8 0, i64 {count}, i1 false)")

    t.when(t.test("ugt", bits, 2), clear)
    t.store(t.compute("sub", size.word, 1), members.word, MASK)
    t.store(start, members.word, SLOTS)
    t.store(t.compute("add", start, t.compute("shl", before, 3)), members.word, DATA)
    return NONE


@macro
def as_it_is(t: "Translator", members: Value) -> Value:
    """A set that keeps this one's table, once this one has been given another."""
    return containers.with_header(
        t, members.kind, *(t.load(members.word, n) for n in range(SLOTS + 1))
    )


@macro
def take_table(t: "Translator", members: Value, other: Value) -> Value:
    """Give a set the members of a new one, which is not used again."""
    containers.check_writable(t, members)
    t.types.merge_cells(container_kind(members).items, container_kind(other).items)
    for offset in LENGTH, DATA, MASK, FILL, SLOTS:
        t.store(t.load(other.word, offset), members.word, offset)
    return NONE


@macro
def is_one_set(t: "Translator", first: Value, second: Value) -> Value:
    return t.boolean(t.test("eq", first.word, second.word))


def _word_of(t: "Translator", place: str, which: int) -> str:
    return t.compute("add", t.compute("shl", t.compute("lshr", place, 6), 1), which)


def _bit_of(t: "Translator", place: str) -> str:
    return t.compute("shl", 1, t.compute("and", place, 63))


def _hash_offset(t: "Translator", members: Value, place: str) -> str:
    return t.compute("add", place, t.compute("xor", t.load(members.word, MASK), -1))


@macro
def is_filled(t: "Translator", members: Value, place: Value) -> Value:
    word = t.load(t.load(members.word, SLOTS), _word_of(t, place.word, _FILLED))
    return t.boolean(t.test("ne", t.compute("and", word, _bit_of(t, place.word)), 0))


@macro
def hash_at(t: "Translator", members: Value, place: Value) -> Value:
    return integer(t.load(t.load(members.word, DATA), _hash_offset(t, members, place.word)))


@macro
def member_at(t: "Translator", members: Value, place: Value) -> Value:
    return containers.item_at(t, members, place.word)


@macro_of_unions
def fill_slot(t: "Translator", members: Value, place: Value, number: Value, item: Value) -> Value:
    slots, data = t.load(members.word, SLOTS), t.load(members.word, DATA)
    offset = _hash_offset(t, members, place.word)
    containers.set_item_at(t, members, place.word, item)
    t.store(number.word, data, offset)
    for which in _FILLED, _HELD:
        at = _word_of(t, place.word, which)
        t.store(t.compute("or", t.load(slots, at), _bit_of(t, place.word)), slots, at)
    return NONE


@macro
def empty_slot(t: "Translator", members: Value, place: Value) -> Value:
    slots, at = t.load(members.word, SLOTS), _word_of(t, place.word, _HELD)
    t.store(REMOVED, t.load(members.word, DATA), _hash_offset(t, members, place.word))
    t.store(t.compute("xor", t.load(slots, at), _bit_of(t, place.word)), slots, at)
    return NONE


@macro
def next_place(t: "Translator", members: Value, start: Value) -> Value:
    """The first slot from `start` on that holds a member, or -1."""
    done = t.meeting()
    t.do(f"store i64 {start.word}, ptr {(slot := t.slot())}")

    def look() -> None:
        place = t.op(f"load i64, ptr {slot}")
        t.when(t.test("ugt", place, t.load(members.word, MASK)), lambda: t.go(done, integer(-1)))
        word = t.load(t.load(members.word, SLOTS), _word_of(t, place, _HELD))
        rest = t.compute("lshr", word, t.compute("and", place, 63))
        found = t.compute("add", place, t.op(f"call i64 @llvm.cttz.i64(i64 {rest}, i1 false)"))
        t.when(t.test("ne", rest, 0), lambda: t.go(done, integer(found)))
        t.do(f"store i64 {t.compute('add', t.compute('or', place, 63), 1)}, ptr {slot}")

    t.loop(look)
    return t.meet(done)


def each_place(t: "Translator", members: Value, body: Callable[[Value], object]) -> None:
    """Write `body` for each slot that holds a member. It must not add or remove any."""
    slots, mask = t.load(members.word, SLOTS), t.load(members.word, MASK)
    count = t.compute("add", t.compute("lshr", mask, 6), 1)

    def in_word(number: str) -> None:
        done, word = (
            t.meeting(),
            t.load(slots, t.compute("add", t.compute("shl", number, 1), _HELD)),
        )
        t.do(f"store i64 {word}, ptr {(slot := t.slot())}")

        def once() -> None:
            rest = t.op(f"load i64, ptr {slot}")
            t.when(t.test("eq", rest, 0), lambda: t.go(done))
            t.do(f"store i64 {t.compute('and', rest, t.compute('sub', rest, 1))}, ptr {slot}")
            bit = t.op(f"call i64 @llvm.cttz.i64(i64 {rest}, i1 true)")
            body(integer(t.compute("add", t.compute("shl", number, 6), bit)))

        t.loop(once)
        t.meet(done)

    t.repeat(lambda: count, in_word)


@macro
def places(t: "Translator", members: Value) -> Value:
    return static(Lazy(t.path, lambda body: each_place(t, members, body)))


def check_order(t: "Translator", kind: Container) -> None:
    """The user's code is about to see the order of a set's members."""
    if is_hashed_by_address(t.types, kind.items.kind):
        raise Unsupported(
            "the order of this set depends on the addresses of its members: "
            "use a list, or give their class __eq__ and __hash__"
        )
    t.types.note_set_order()


@macro
def in_order(t: "Translator", members: Value) -> Value:
    """Before a loop over a set, or a search of its table: this also counts their work."""
    check_order(t, container_kind(members))
    size = t.load(members.word, LENGTH)
    t.when(t.unlikely(t.test("sgt", size, SHORT_LOOP)), lambda: t.poll(size))
    return NONE


@macro
def hashed_alike(t: "Translator", first: Value, second: Value) -> Value:
    """Let one set take the hashes that another has stored."""
    cells = container_kind(first).items, container_kind(second).items
    if any(is_hashed_by_address(t.types, cell.kind) for cell in cells):
        t.types.merge_cells(*cells)
    return NONE


@macro
def writable(t: "Translator", members: Value) -> Value:
    containers.check_writable(t, members)
    return NONE
