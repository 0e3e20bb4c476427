"""The interpreter's objects as the words that translated code reads."""

import ctypes
import functools
import struct
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from ..whole import as_wholes
from . import set_tables
from .hashability import is_hashed_by_address
from .inference import Inference
from .kinds import (
    DICTS,
    SETS,
    Array,
    Given,
    Instance,
    Kind,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Union,
    fields_of,
    items_in,
    option_for,
    parts_in,
)
from .memory import CONSTANT, FROZEN, IS_CONSTANT, IS_FROZEN, IS_LOCKED, IS_VIEW, READ_ONLY


class Place(NamedTuple):
    """An address that is not settled yet: so many bytes into one of an encoder's blocks."""

    block: int
    offset: int = 0


Word: TypeAlias = int | Place


class Encoder:
    """Makes read-only copies. An object that is held twice is copied once.

    `constants` has the address of each object that is in memory already, by its `id`.
    """

    def __init__(self, types: Inference, is_constant: bool, constants: Mapping[int, int]) -> None:
        self._types, self._is_constant, self._constants = types, is_constant, constants
        self._first_number = len(constants) << 32  # so that no two constants have the same
        self._blocks: list[list[Word] | bytes] = []
        self._waiting: list[tuple[int, Given, Kind]] = []
        self._copies: dict[object, tuple[object, Place]] = {}
        #: The copies of the objects whose identity matters, by their `id`.
        self.objects: dict[int, tuple[object, Place]] = {}

    def words(self, value: Given, kind: Kind) -> list[Word]:
        match kind:
            case Number():
                return [*number_words(value, kind)]
            case Static():
                return []
            case Record() | Struct():
                parts = zip(parts_in(value), kind.parts, strict=True)
                return [word for part in parts for word in self.words(*part)]
            case Union():
                number = option_for(self._types.outline(value), kind)
                words = [number, *self.words(value, kind.options[number])]
                return words + [0] * (kind.size - len(words))
            case Member():
                return [members_of(kind.cls).index(value.name)]
            case Array():
                return self._array(value)
        if id(value) in self._constants:
            return [self._constants[id(value)]]
        # One that cannot change may be copied again, for a place that holds other kinds of item.
        copies: Given = self._copies if kind.cls in (str, tuple, frozenset) else self.objects
        key = id(value) if copies is self.objects else (id(value), kind)
        if key not in copies:
            block = self._new_block([]).block
            copies[key] = value, Place(block, 8 * isinstance(kind, Instance))
            self._waiting.append((block, value, kind))
        return [copies[key][1]]

    def blocks(self) -> list[list[Word] | bytes]:
        """All that `words` has led to. There is no recursion, as objects may form long chains."""
        while self._waiting:
            block, value, kind = self._waiting.pop()
            if isinstance(kind, Instance):
                self._blocks[block] = [self._first_number + block, *self._instance(value, kind)]
            else:
                self._blocks[block] = self._container(value, kind)
        return self._blocks

    def in_memory(self, words: list[Word]) -> tuple[list[int], dict[int, int], NDArray[np.int64]]:
        """`words` and the addresses of the `objects`, once the blocks are in an array; and that."""
        blocks = self.blocks()
        sizes = [len(block) // 8 if isinstance(block, bytes) else len(block) for block in blocks]
        memory = np.empty(sum(sizes) + 1, np.int64)
        starts = np.cumsum([0, *sizes]).tolist()
        base = memory.ctypes.data

        def settled(words: list[Word]) -> list[int]:
            return [w if isinstance(w, int) else base + 8 * starts[w[0]] + w[1] for w in words]

        for start, size, block in zip(starts, sizes, blocks, strict=False):
            own = np.frombuffer(block, np.int64) if isinstance(block, bytes) else settled(block)
            memory[start : start + size] = own
        addresses = settled([place for _, place in self.objects.values()])
        return settled(words), dict(zip(self.objects, addresses, strict=True)), memory

    def _new_block(self, content: list[Word] | bytes) -> Place:
        self._blocks.append(content)
        return Place(len(self._blocks) - 1)

    def _instance(self, value: Given, kind: Given) -> list[Word]:
        fields, present = fields_of(value), READ_ONLY | IS_CONSTANT * self._is_constant
        words: list[Word] = []
        for name, (bit, _, held) in self._types.layout(kind.cls)[0].items():
            present |= bit * (name in fields)
            words += self.words(fields[name], held) if name in fields else [0] * held.size
        return [present, *words]

    def _container(self, value: Given, kind: Given) -> list[Word]:
        header, held = [len(value), CONSTANT if self._is_constant else FROZEN], kind.items.kind
        if kind.cls in SETS:
            return [*header, *self._table(value, held)]
        data = self._new_block([w for item in items_in(value) for w in self.words(item, held)])
        if kind.cls is deque or kind.cls in DICTS:
            most = getattr(value, "maxlen", None)
            return [*header, data, 0, -1 if most is None else most]
        return [*header, data]

    def _table(self, members: Given, held: Kind) -> list[Word]:
        has_order = not is_hashed_by_address(self._types, held)
        read = set_tables.table_of if has_order else set_tables.table_without_hashes
        size, finger, slots = read(members)
        bits, hashes = np.zeros((-(-size // 64), 2), np.uint64), [0] * size
        items: list[Word] = [0] * (size * held.size)
        for place, (hashes[place], member) in slots.items():
            is_there = hashes[place] != set_tables.REMOVED
            bits[place // 64, : 1 + is_there] |= np.uint64(1 << place % 64)
            if is_there:
                items[place * held.size : (place + 1) * held.size] = self.words(member, held)
        start = self._new_block([*bits.view(np.int64).ravel().tolist(), *hashes, *items])
        return [Place(start.block, 8 * (bits.size + size)), size - 1, len(slots), finger, start]

    def _array(self, array: Given) -> list[Word]:
        """All the memory that it is a view of is copied, so that its other views can share it."""
        base = array
        while isinstance(base.base, np.ndarray):
            base = base.base
        low, high = byte_bounds(base)
        if id(base) not in self._constants and id(base) not in self.objects:
            size = 1 + -(-(high - low) // 8)
            content = struct.pack("q", -size if self._is_constant else size)
            content += ctypes.string_at(low, high - low).ljust(8 * size - 8, b"\0")
            self.objects[id(base)] = base, self._new_block(content)
            self._copies[id(base)] = array, Place(0)
        # One array in a block is known by the block's address. The first will do.
        is_view = self._copies.get(id(base), (base,))[0] is not array
        flags = IS_FROZEN | IS_VIEW * is_view | IS_LOCKED * (not array.flags.writeable)
        offsets = 8 + array.ctypes.data - low, flags
        if id(base) in self._constants:
            return [*(self._constants[id(base)] + n for n in offsets), *array.shape, *array.strides]
        block = self.objects[id(base)][1].block
        return [*(Place(block, n) for n in offsets), *array.shape, *array.strides]


@functools.lru_cache(maxsize=256)
def members_of(cls: Given) -> list[str]:
    return [member.name for member in cls]


def number_words(value: Given, kind: Kind) -> tuple[int, ...]:
    assert isinstance(kind, Number)
    if kind.family is float:
        return struct.unpack("q", struct.pack("d", value))
    if kind.size == 1:
        return (int(value),)
    return struct.unpack("2q", as_wholes(int(value), 128).to_bytes(16, "little", signed=True))
