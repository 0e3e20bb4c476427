"""All the objects that a user's value holds, whatever its shape, and the memory that they take."""

import functools
import gc
import marshal
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FrameType, FunctionType, ModuleType

import numpy as np

from ..game import AnyRules, AnyState

_CODE = (type, ModuleType, CodeType, FrameType)  # which would lead to the whole program
_BYTES_A_PART = 128  # what `getsizeof` leaves out, and the note that the part has been seen
_BYTES_AN_ENTRY = 350  # in the tables that find it
_LARGEST_BATCH, _BATCHES = 16, 256  # values weighed at once, while that many batches would fit
_MOST_UNWEIGHED = 31  # batches in a row
_Opener = Callable[[AnyState], Iterable[object]]


def new_parts(values: list[object], seen: set[int]) -> list[object]:
    """`values` and all that they hold, but for what is `seen`, to which it adds them."""
    found: list[object] = []
    while not seen.issuperset(map(id, values)):
        fresh = {key: each for each in values if (key := id(each)) not in seen}
        seen.update(fresh)
        found += fresh.values()
        values = held_by(list(fresh.values()))
    return found


def held_by(values: list[object]) -> list[object]:
    """What they refer to. The garbage collector knows that of nearly every class."""
    openers = {cls: opener for cls in set(map(type, values)) if (opener := _opener(cls))}
    if not openers:
        return gc.get_referents(*values)
    parts = gc.get_referents(*[each for each in values if type(each) not in openers])
    for each in values:
        if opener := openers.get(type(each)):
            parts += opener(each)
    return parts


def of_the_game(rules: AnyRules) -> set[int]:
    """The identities of the game and its attributes, which a state may link to but does not own."""
    return {id(rules), *map(id, getattr(rules, "__dict__", {}).values())}


def bytes_of(parts: list[object]) -> int:
    """A class whose memory lies outside Python declares it by `__sizeof__` or `nbytes`."""
    total = sum(map(sys.getsizeof, parts)) + _BYTES_A_PART * len(parts)
    if outside := set(filter(_has_bytes_outside, set(map(type, parts)))):
        sizes = (getattr(each, "nbytes", 0) for each in parts if type(each) in outside)
        total += sum(size for size in sizes if isinstance(size, int))
    return total


@functools.lru_cache(maxsize=4096)
def _has_bytes_outside(cls: type) -> bool:
    return hasattr(cls, "nbytes") and not issubclass(cls, np.ndarray | np.generic | memoryview)


@functools.lru_cache(maxsize=4096)
def _opener(cls: type) -> _Opener | None:
    if issubclass(cls, _CODE):
        return lambda code: ()
    if cls is FunctionType:
        return lambda function: (function.__closure__, function.__defaults__)
    if issubclass(cls, dict):  # the collector leaves out keys that are text
        return lambda mapping: (*dict.keys(mapping), *gc.get_referents(mapping))
    if issubclass(cls, np.ndarray):
        return lambda array: (array.base, *(array.flat if array.dtype == object else ()))
    return None


class Allowance:
    """The memory that is left for what a search keeps. A part that is shared is counted once."""

    def __init__(self, size: int, seen: set[int], inspect: Callable[[list[object]], None]) -> None:
        """`inspect` is shown the new parts. Those that are `seen` belong to the caller."""
        self.left, self._size, self._seen, self._inspect = size, size, seen, inspect
        self._waiting: list[object] = []
        self._entries, self._batch, self._marshals = 0, 1, True
        self._unweighed, self._length, self._bytes = 0, 0.0, 0.0  # of an entry, when last weighed

    def exempt(self, value: object) -> list[object]:
        """Count nothing that `value` holds, since the caller keeps it anyway. Gives its parts."""
        return new_parts([value], self._seen)

    def keep(self, *parts: object) -> None:
        """One entry. Small ones are weighed several at a time, which is quicker."""
        self._waiting += parts
        self._entries += 1
        if self._entries >= self._batch:
            self.settle()

    def settle(self) -> None:
        waiting, entries, self._waiting, self._entries = self._waiting, self._entries, [], 0
        size = entries and round(entries * (self._size_of_each(waiting, entries) + _BYTES_AN_ENTRY))
        self.left -= size
        self._batch = min(2 * self._batch, _LARGEST_BATCH) if size * _BATCHES < self._size else 1

    def _size_of_each(self, values: list[object], entries: int) -> float:
        """`marshal` reads all of a value of Python's own types, in a fifth of the time. So entries
        whose length there is like that of recent ones are given as many bytes for that length.
        """
        length = self._marshalled(values) / entries if self._marshals and entries > 1 else 0.0
        if self._unweighed < _MOST_UNWEIGHED and self._length < 2 * length < 3 * self._length:
            self._unweighed += 1
            return self._bytes * length / self._length
        self._inspect(parts := new_parts(values, self._seen))
        self._unweighed, self._length, self._bytes = 0, length, bytes_of(parts) / entries
        self._marshals &= length <= self._bytes  # or else much of it is shared
        return self._bytes

    def _marshalled(self, values: AnyState) -> int:
        try:
            return len(marshal.dumps(values))
        except ValueError:
            self._marshals = False
            return 0
