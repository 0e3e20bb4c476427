"""A walk through all that a value holds, which comes to each object once.

A table in the workspace has an entry for each object that the walk has seen. What an object holds
can be left until later, so that a chain of any length needs no deep recursion.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .emitter import LimitError
from .memory import (
    ENTRY_WORDS,
    NESTED_WALKS,
    OLDEST_WALK,
    TABLE,
    TABLE_ENTRIES,
    VISITED,
    WAITING,
    WALK,
)
from .values import Value

if TYPE_CHECKING:
    from .translator import Translator

# An entry: its walk, its object, two words for the walk, what is left to run, and the next entry.
_OWNER, _OBJECT, KEPT, PLACE, _FUNCTION, _NEXT = range(ENTRY_WORDS)
_STRIDE = 4099


def begin(t: "Translator") -> str:
    """The number of a new walk. One that has called the user's code keeps its entries."""
    t.store(walk := t.compute("add", t.load("%space", WALK), 1), "%space", WALK)

    def forget() -> None:
        t.store(walk, "%space", OLDEST_WALK)
        t.store(0, "%space", VISITED)

    t.when(t.test("eq", t.load("%space", NESTED_WALKS), 0), forget)
    t.store(0, "%space", WAITING)
    return walk


def latest(t: "Translator") -> str:
    return t.load("%space", WALK)


def visit(
    t: "Translator",
    walk: str,
    address: str,
    first_time: Callable[[str], Value],
    again: Callable[[str], Value],
) -> Value:
    """Both are given the object's entry. It counts as seen once `keep` has been called."""
    found = t.meeting()
    t.do(f"store i64 {t.compute('lshr', address, 3)}, ptr {(slot := t.slot())}")

    def probe() -> None:
        place = t.op(f"load i64, ptr {slot}")
        t.do(f"store i64 {t.compute('add', place, _STRIDE)}, ptr {slot}")
        offset = t.compute("mul", t.compute("and", place, TABLE_ENTRIES - 1), 8 * ENTRY_WORDS)
        entry = t.compute("add", t.load("%space", TABLE), offset)
        is_free = t.test("slt", owner := t.load(entry, _OWNER), t.load("%space", OLDEST_WALK))
        t.when(is_free, lambda: t.go(found, first_time(entry)))
        is_own = t.op(
            f"and i1 {t.test('eq', owner, walk)}, {t.test('eq', t.load(entry, _OBJECT), address)}"
        )
        t.when(is_own, lambda: t.go(found, again(entry)))

    t.loop(probe)
    return t.meet(found)


def keep(t: "Translator", entry: str, walk: str, address: str, word: str) -> None:
    t.store(count := t.compute("add", t.load("%space", VISITED), 1), "%space", VISITED)
    cause = f"a state may hold {TABLE_ENTRIES // 2:,} lists and objects: use an array"
    t.refuse(t.test("sgt", count, TABLE_ENTRIES // 2), LimitError, cause)
    for offset, own in (_OWNER, walk), (_OBJECT, address), (KEPT, word):
        t.store(own, entry, offset)


def leave_for_later(t: "Translator", entry: str, function: str) -> None:
    """`finish` will give the entry's kept word to the function at this address."""
    t.store(function, entry, _FUNCTION)
    t.store(t.load("%space", WAITING), entry, _NEXT)
    t.store(entry, "%space", WAITING)


def finish(t: "Translator") -> None:
    done = t.meeting()

    def once() -> None:
        entry = t.load("%space", WAITING)
        t.when(t.test("eq", entry, 0), lambda: t.go(done))
        t.store(t.load(entry, _NEXT), "%space", WAITING)
        function, word = t.pointer(t.load(entry, _FUNCTION)), t.load(entry, KEPT)
        t.pass_on(t.op(f"call i64 {function}(ptr %space, ptr {t.slot()}, i64 {word})"))

    t.loop(once)
    t.meet(done)
