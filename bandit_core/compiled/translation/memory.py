"""The interpreter's objects as the words that translated code reads, and back."""

import ctypes
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..whole import as_wholes
from .kinds import (
    Array,
    Container,
    Given,
    Inference,
    Instance,
    Kind,
    Number,
    Record,
    Static,
    Union,
    class_of,
    fields_of,
    items_in,
    option_for,
    size_of,
)

# The first words of a workspace, which is the memory of one thread's translated code.
TOP, END, START, RNG, DEPTH, COPIES, COPIED, TABLE, FUEL = range(9)
#: The words from `FIRST_FREE` up to `MARKS` are for whoever calls the code.
FIRST_FREE, MARKS = 24, 64
#: From `MARKS` on, each branch of the user's code has a byte, which it sets as it runs.
MOST_BRANCHES = 2**15
HEADER_WORDS = MARKS + MOST_BRANCHES // 8
#: Added to the address of an array's block. It may be a view; it may be a constant or part of the
#: interpreter's state; and NumPy may hold it read-only.
IS_VIEW, IS_FROZEN, IS_LOCKED = 1, 2, 4
#: Room in the table by which a deep copy knows what it has copied already.
TABLE_ENTRIES = 2**18
READ_ONLY = -(2**63)  # in the first word of an instance

Address = TypeVar("Address")


def new_workspace(memory_bytes: int) -> NDArray[np.int64]:
    """Its header, its table and its free memory. The system lends it only as it is reached."""
    table_words = 3 * TABLE_ENTRIES
    words = np.zeros(HEADER_WORDS + table_words + memory_bytes // 8, np.int64)
    words[TABLE] = words.ctypes.data + 8 * HEADER_WORDS
    words[TOP] = words[START] = words[TABLE] + 8 * table_words
    words[END] = words.ctypes.data + words.nbytes
    return words


class Encoder(Generic[Address]):
    """Makes read-only copies. `store` puts words, or an array's bytes, somewhere in memory."""

    def __init__(
        self, types: Inference, store: Callable[[Sequence[int | Address] | bytes], Address]
    ) -> None:
        self._types, self._store = types, store
        self._stored: dict[tuple[int, Kind], tuple[object, Address]] = {}

    def words(self, value: Given, kind: Kind) -> list[int | Address]:
        match kind:
            case Number():
                return [*number_words(value, kind)]
            case Static():
                return []
            case Record():
                parts = zip(value, kind.parts, strict=True)
                return [word for part in parts for word in self.words(*part)]
            case Union():
                number = option_for(self._types.outline(value), kind)
                words = [number, *self.words(value, kind.options[number])]
                return words + [0] * (size_of(kind) - len(words))
        if (id(value), kind) not in self._stored:
            self._stored[id(value), kind] = value, self._store(self._contents(value, kind))
        address = self._stored[id(value), kind][1]
        if isinstance(kind, Array):
            strides = [
                value.itemsize * int(np.prod(value.shape[n + 1 :])) for n in range(value.ndim)
            ]
            return [address, IS_FROZEN, *value.shape, *strides]
        return [address]

    def _contents(self, value: Given, kind: Kind) -> Sequence[int | Address] | bytes:
        if isinstance(kind, Container):
            items, held = items_in(value), kind.items.kind
            return [len(items), -1, self._store([w for i in items for w in self.words(i, held)])]
        if isinstance(kind, Instance):
            fields, present = fields_of(value), READ_ONLY
            words: list[int | Address] = []
            for name, (bit, _, held) in self._types.layout(kind.cls)[0].items():
                present |= bit * (name in fields)
                words += self.words(fields[name], held) if name in fields else [0] * size_of(held)
            return [present, *words]
        return value.tobytes()


def number_words(value: Given, kind: Kind) -> tuple[int, ...]:
    assert isinstance(kind, Number)
    if kind.family is float:
        return struct.unpack("q", struct.pack("d", value))
    if kind.size == 1:
        return (int(value),)
    return struct.unpack("2q", as_wholes(int(value), 128).to_bytes(16, "little", signed=True))


def words_at(address: int, count: int) -> list[int]:
    return list((ctypes.c_int64 * count).from_address(address)) if count else []


def decode(types: Inference, words: Sequence[int], kind: Kind) -> Given:
    """The object that `words` stand for, while the memory that they point to is unchanged."""
    match kind:
        case Number() if kind.family is float:
            return class_of(kind)(struct.unpack("d", struct.pack("q", words[0]))[0])
        case Number():
            low, cls = words[0], class_of(kind)
            return cls(low if kind.size == 1 else low % 2**64 + (words[1] << 64))
        case Static():
            return kind.value
        case Union():
            return decode(types, words[1:], kind.options[words[0]])
        case Record():
            return tuple.__new__(kind.cls, _decode_each(types, words, kind.parts))
        case Container():
            (length, _, data), held = words_at(words[0], 3), kind.items.kind
            items = _decode_each(types, words_at(data, length * size_of(held)), [held] * length)
            return "".join(map(chr, items)) if kind.cls is str else kind.cls(items)
        case Instance():
            layout, size = types.layout(kind.cls)
            instance: object = object.__new__(kind.cls)
            words = words_at(words[0], size)
            for name, (bit, start, held) in layout.items():
                if words[0] & bit:
                    object.__setattr__(instance, name, decode(types, words[start:], held))
            return instance
    rank, array = len(kind.shape), np.empty(0, kind.dtype).__array_interface__
    array |= {"data": (words[0], True), "shape": tuple(words[2 : 2 + rank])}
    array["strides"] = tuple(words[2 + rank : 2 + 2 * rank])
    return np.array(type("View", (), {"__array_interface__": array})())


def _decode_each(types: Inference, words: Sequence[int], kinds: Sequence[Kind]) -> Iterator[Given]:
    start = 0
    for kind in kinds:
        yield decode(types, words[start : (start := start + size_of(kind))], kind)
