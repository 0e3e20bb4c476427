"""The words of translated code as objects of the interpreter."""

import ctypes
import struct
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from types import MethodType

import numpy as np

from . import set_tables
from .encoding import members_of
from .hashability import is_hashed_by_address
from .inference import Inference
from .kinds import (
    DICTS,
    SETS,
    Array,
    Container,
    Foreign,
    Given,
    Instance,
    Kind,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Union,
    class_of,
)
from .memory import DATA, FINGER, IS_LOCKED, LENGTH, MASK, MOST, SLOTS, header_words


def words_at(address: int, count: int) -> list[int]:
    return (ctypes.c_int64 * count).from_address(address)[:] if count else []


def is_decodable(kind: Kind) -> bool:
    """If not, it is decoded as a `Foreign`."""
    return not isinstance(kind, Struct) or kind.cls is range or _is_users_method(kind)


def _is_users_method(kind: Struct) -> bool:
    return kind.cls is MethodType and isinstance(kind.parts[0], Instance | Static)


def decode(
    types: Inference, constants: Mapping[int, object], words: Sequence[int], kind: Kind
) -> Given:
    """The object that `words` stand for. `constants` are the interpreter's, by their addresses."""
    decoder = _Decoder(types, constants)
    found = decoder.value(words, kind)
    for fill in decoder.waiting:
        fill()
    for table, pairs in decoder.dicts:  # last, since a key must be complete before it is hashed
        dict.update(table, pairs)
    return found


class _Decoder:
    def __init__(self, types: Inference, constants: Mapping[int, object]) -> None:
        self._types, self._constants = types, constants
        self._made: dict[object, Given] = {}
        #: What fills in the objects that have been made, later, since they may form long chains.
        self.waiting: list[Callable[[], object]] = []
        self.dicts: list[tuple[Given, list[Given]]] = []

    def value(self, words: Sequence[int], kind: Kind) -> Given:
        match kind:
            case Number() if kind.family is float:
                return class_of(kind)(struct.unpack("d", struct.pack("q", words[0]))[0])
            case Number():
                low = words[0]
                return class_of(kind)(low if kind.size == 1 else low % 2**64 + (words[1] << 64))
            case Static():
                return self._types.latest if kind.value is self._types.game else kind.value
            case Union():
                return self.value(words[1:], kind.options[words[0]])
            case Member():
                return kind.cls[members_of(kind.cls)[words[0]]]
            case Record() | Struct():
                return self._of_parts(words, kind)
        if words[0] in self._constants and not isinstance(kind, Array):
            return self._constants[words[0]]
        key = tuple(words[: kind.size]), kind.dtype if isinstance(kind, Array) else kind.cls
        if key not in self._made:
            make: Given = {Array: self._array, Instance: self._instance, Container: self._container}
            self._made[key] = make[type(kind)](words, kind)
        return self._made[key]

    def _each(self, words: Sequence[int], kinds: Sequence[Kind]) -> list[Given]:
        start = 0
        return [self.value(words[start : (start := start + kind.size)], kind) for kind in kinds]

    def _of_parts(self, words: Sequence[int], kind: Record | Struct) -> Given:
        if not is_decodable(kind):
            return Foreign(kind.cls)
        parts = self._each(words, kind.parts)
        if isinstance(kind, Struct) and kind.cls is MethodType:
            return MethodType(kind.code.value, *parts)
        return tuple.__new__(kind.cls, parts) if issubclass(kind.cls, tuple) else kind.cls(*parts)

    def _instance(self, words: Sequence[int], kind: Instance) -> Given:
        instance: object = object.__new__(kind.cls)
        layout, size = self._types.layout(kind.cls)

        def fill() -> None:
            own = words_at(words[0], size)
            for name, (bit, start, held) in layout.items():
                if own[0] & bit:
                    object.__setattr__(instance, name, self.value(own[start:], held))

        self.waiting.append(fill)
        return instance

    def _container(self, words: Sequence[int], kind: Container) -> Given:
        header, held = words_at(words[0], header_words(kind.cls)), kind.items.kind
        if kind.cls in SETS:
            return self._set(header, kind)
        length, data = header[LENGTH], words_at(header[DATA], header[LENGTH] * held.size)
        if kind.cls is str:
            return "".join(map(chr, data))
        if kind.cls is tuple:
            return tuple(self._each(data, [held] * length))
        found: Given = kind.cls()
        if kind.cls is deque and header[MOST] >= 0:
            found = deque(maxlen=header[MOST])
        if kind.factory:
            found = defaultdict(
                self.value([], kind.factory) if is_decodable(kind.factory) else None
            )

        def fill() -> None:
            items = self._each(data, [held] * length)
            self.dicts.append((found, items)) if kind.cls in DICTS else found.extend(items)

        self.waiting.append(fill)
        return found

    def _set(self, header: list[int], kind: Container) -> Given:
        size, held, slots = header[MASK] + 1, kind.items.kind, {}
        bits = words_at(header[SLOTS], 2 * -(-size // 64))
        for place, number in enumerate(words_at(header[DATA] - 8 * size, size)):
            if bits[place // 64 * 2] >> place % 64 & 1:
                own = words_at(header[DATA] + 8 * place * held.size, held.size)
                is_there = number != set_tables.REMOVED
                slots[place] = number, self.value(own, held) if is_there else None
        if is_hashed_by_address(self._types, held):
            return kind.cls(each for number, each in slots.values() if number != set_tables.REMOVED)
        return set_tables.with_table(kind.cls, set_tables.Table(size, header[FINGER], slots))

    def _array(self, words: Sequence[int], kind: Array) -> Given:
        block, rank = words[1] & -8, len(kind.shape)
        if block not in self._made:
            size = 8 * abs(words_at(block, 1)[0])
            self._made[block] = np.frombuffer(ctypes.string_at(block, size), np.uint8).copy()
        shape, strides = words[2 : 2 + rank], words[2 + rank : 2 + 2 * rank]
        if 0 in shape:
            return np.empty(shape, kind.dtype)
        found: Given = np.ndarray(
            shape,
            kind.dtype,
            self._made[block],
            words[0] - block,
            None if kind.is_contiguous else strides,
        )
        found.flags.writeable = not words[1] & IS_LOCKED
        return found
