"""All the objects that a user's value holds, whatever its shape, and the memory that they take."""

import functools
import gc
import itertools
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FrameType, FunctionType, ModuleType

import numpy as np

from ..game import AnyRules, AnyState

_CODE = (type, ModuleType, CodeType, FrameType)  # which would lead to the whole program
_BYTES_A_PART = 128  # what `getsizeof` leaves out, and the note that the part has been seen
_BYTES_AN_ENTRY = 250  # in the tables that find it
_LARGEST_BATCH, _BATCHES = 16, 256  # values weighed at once, while that many batches would fit
_Opener = Callable[[AnyState], Iterable[object]]


def new_parts(values: list[object], seen: set[int]) -> list[object]:
    """`values` and all that they hold, but for what is `seen`, to which it adds them."""
    found: list[object] = []
    while values:
        by_id = dict(zip(map(id, values), values, strict=True))
        seen.update(fresh := list(itertools.filterfalse(seen.__contains__, by_id)))
        found += (values := list(map(by_id.__getitem__, fresh)))
        values = held_by(values)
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
        self._batch = 1

    def exempt(self, value: object) -> list[object]:
        """Count nothing that `value` holds, since the caller keeps it anyway. Gives its parts."""
        return new_parts([value], self._seen)

    def keep(self, value: object, key: object = None) -> None:
        """Small values are weighed several at a time, which is quicker."""
        self._waiting += value, key
        if len(self._waiting) >= 2 * self._batch:
            self.settle()

    def settle(self) -> None:
        waiting, self._waiting = self._waiting, []
        parts = new_parts(waiting, self._seen)
        self.left -= (size := bytes_of(parts) + _BYTES_AN_ENTRY * len(waiting) // 2)
        self._batch = min(2 * self._batch, _LARGEST_BATCH) if size * _BATCHES < self._size else 1
        self._inspect(parts)
