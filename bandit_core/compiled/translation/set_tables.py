"""The hash table of one of the interpreter's sets, which decides the order of its members.

CPython has no call that shows or builds one, so this reads and writes `PySetObject`, as
Include/cpython/setobject.h declares it.
"""

import ctypes
import functools
from collections.abc import Iterator
from typing import NamedTuple

from .kinds import Given, Unsupported

#: The hash of a slot whose member has been removed.
REMOVED = -1
LINEAR_PROBES = 9
_calloc = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(
    ("PyMem_Calloc", ctypes.pythonapi)
)


class Table(NamedTuple):
    size: int
    finger: int  # where `pop` goes on from
    slots: dict[int, tuple[int, Given]]  # the hash and the member in each that has been filled


class _Entry(ctypes.Structure):
    _fields_ = (("key", ctypes.c_void_p), ("hash", ctypes.c_ssize_t))


class _Set(ctypes.Structure):
    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        *((name, ctypes.c_ssize_t) for name in ("fill", "used", "mask")),
        ("table", ctypes.POINTER(_Entry)),
        *((name, ctypes.c_ssize_t) for name in ("hash", "finger")),
    )


@functools.cache
def _dummy() -> int:
    """The key in a slot whose member has been removed. Finding it also tests the layout."""
    sample = {1, 2}
    sample.pop()
    own = _Set.from_address(id(sample))
    if (own.fill, own.used, own.mask, own.hash, own.finger) != (2, 1, 7, -1, 2):
        raise Unsupported("this Python's sets cannot be compiled: use lists")
    return own.table[1].key


def table_of(members: Given) -> Table:
    _dummy()
    own, each = _Set.from_address(id(members)), iter(members)
    slots = {
        place: (entry.hash, None if entry.hash == REMOVED else next(each))
        for place, entry in enumerate(own.table[: own.mask + 1])
        if entry.key
    }
    return Table(own.mask + 1, own.finger, slots)


def table_without_hashes(members: Given) -> Table:
    """As if each member had the hash 0."""
    size = table_of(members).size
    return Table(size, 0, dict(zip(_probes(size), ((0, each) for each in members), strict=False)))


def _probes(size: int) -> Iterator[int]:
    start, seen = 0, set[int]()
    while True:
        run = range(start, start + 1 + LINEAR_PROBES * (start + LINEAR_PROBES < size))
        yield from (place for place in run if place not in seen)
        seen.update(run)
        start = (5 * start + 1) % size


def with_table(cls: type, table: Table) -> Given:
    """A new set or frozenset. Its members are not hashed, so they need not be complete yet."""
    members = cls([0])  # an empty frozenset might be shared, and 0 needs no reference back
    own, entries = _Set.from_address(id(members)), _calloc(table.size, ctypes.sizeof(_Entry))
    if not entries:
        raise MemoryError
    slots, used = ctypes.cast(entries, ctypes.POINTER(_Entry)), 0
    for place, (number, member) in table.slots.items():
        slots[place] = _Entry(_dummy() if number == REMOVED else id(member), number)
        if number != REMOVED:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(member))
            used += 1
    own.table, own.mask, own.finger = slots, table.size - 1, table.finger
    own.fill, own.used = len(table.slots), used
    return members
