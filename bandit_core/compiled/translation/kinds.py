"""The types of translated code. A value of any kind is a fixed number of 64-bit words."""

import dataclasses
import enum
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from types import MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from ..origin import is_library
from ..whole import is_large

#: A value in a user's game.
Given: TypeAlias = Any

CONTAINERS = (list, tuple, str, set, frozenset, dict, deque)
LONGEST_RECORD = 12  # a longer plain tuple is kept in memory, like a list
MOST_FIELDS = 62
_NUMBERS = (bool, int, float)
_FAMILIES = {"b": bool, "i": int, "u": int, "f": float}


#: Each gives the library's object for one that it stands in for, such as a generator; or None.
STAND_INS: list[Callable[[Given], Given]] = []


def stand_in_for(value: Given) -> Given:
    return next((found for each in STAND_INS if (found := each(value)) is not None), None)


class Unsupported(Exception):
    """The code cannot be translated. The message says why, and what to write in its place."""


class Emitted:
    """Exists only while code is written. Each pass makes it anew, so it compares by a key."""


class Cell:
    """The kind of all that is ever stored in one place. It only widens, and cells may merge."""

    def __init__(self) -> None:
        self.parent: Cell | None = None
        self.held: Kind = NEVER

    @property
    def root(self) -> "Cell":
        return self.parent.root if self.parent else self

    @property
    def kind(self) -> "Kind":
        return self.root.held

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and self.root is other.root

    def __hash__(self) -> int:
        return id(self.root)


@dataclass(frozen=True)
class Number:
    family: type  # bool, int or float
    dtype: str = ""  # NumPy's name for it, if it is one of NumPy's
    size: int = 1  # two words hold an integer of 128 bits


@dataclass(frozen=True, eq=False)
class Static:
    """An object known in advance, such as None, a function or the game. It has no words."""

    value: Given

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and family_of(self) == family_of(other)

    def __hash__(self) -> int:
        return hash(family_of(self))


@dataclass(frozen=True)
class Record:
    """A tuple of fixed length: the words of its parts."""

    parts: tuple["Kind", ...]
    cls: type = tuple


@dataclass(frozen=True)
class Container:
    """The address of three words: its length, its capacity, and the address of its items.

    Text holds character codes, a dict holds pairs, and a set is sorted. A capacity of -1 marks a
    container that must not change.
    """

    cls: type
    items: Cell


@dataclass(frozen=True)
class Instance:
    """The address of a word with a bit for each field that is set, which the fields follow."""

    cls: type


@dataclass(frozen=True)
class Array:
    """The address of its data, whether it may change, its shape, and its strides in bytes."""

    dtype: str
    shape: tuple[int | None, ...]  # None where a length varies
    is_contiguous: bool = True


@dataclass(frozen=True)
class Union:
    """The number of one of the `options`, and then its words."""

    options: tuple["Kind", ...]


Kind: TypeAlias = Number | Static | Record | Container | Instance | Array | Union
NEVER = Union(())  # of what no code gives, such as an item of a list that is always empty
BOOL, INT, WIDE_INT, FLOAT = Number(bool), Number(int), Number(int, size=2), Number(float)


def size_of(kind: Kind) -> int:
    match kind:
        case Number():
            return kind.size
        case Static():
            return 0
        case Record():
            return sum(map(size_of, kind.parts))
        case Array():
            return 2 + 2 * len(kind.shape)
        case Union():
            return 1 + max(map(size_of, kind.options), default=-1)
    return 1


def options_of(kind: Kind) -> tuple[Kind, ...]:
    return kind.options if isinstance(kind, Union) else (kind,)


def family_of(kind: Kind) -> Hashable:
    """Kinds of one family merge into one kind. Those of several make a `Union`."""
    match kind:
        case Static(value):
            is_made_anew = isinstance(value, MethodType | Emitted)
            return Static, value if is_made_anew else id(value)
        case Record():
            return kind.cls, len(kind.parts)
        case Array():
            return kind.dtype, len(kind.shape)
        case Container() | Instance():
            return kind.cls
        case Number():
            return kind.dtype or kind.family
    return Union


def class_of(kind: Kind) -> type:
    """The class that a value of this kind has in the interpreter."""
    match kind:
        case Number():
            return np.dtype(kind.dtype).type if kind.dtype else kind.family
        case Static():
            return type(kind.value)
        case Array():
            return np.ndarray
        case Union():
            return object
    return kind.cls


def holds(kind: Kind, wanted: tuple[type, ...]) -> bool:
    """Whether any of a value's own words belong to one of the `wanted` classes of kinds."""
    inside = kind.parts if isinstance(kind, Record) else getattr(kind, "options", ())
    return isinstance(kind, wanted) or any(holds(part, wanted) for part in inside)


def number_of(dtype: Given) -> Number:
    """The kind of an array's elements."""
    dtype = np.dtype(dtype)
    if dtype.kind not in _FAMILIES or dtype.name in ("float16", "float128") or not dtype.isnative:
        raise Unsupported(f"an array of {dtype} cannot be compiled: use numbers, or a list")
    return Number(_FAMILIES[dtype.kind], dtype.name, 1 + (dtype.name == "uint64"))


def instance_of(cls: type) -> Instance:
    if any(
        is_library(base) for base in cls.__mro__[:-1] if base.__module__ not in ("abc", "typing")
    ):
        raise Unsupported(
            f"a {cls.__name__} cannot be compiled: use a list, tuple, dict, set or array"
        )
    return Instance(cls)


def is_uniform(kinds: Iterable[Kind]) -> bool:
    return len({family_of(kind) for kind in kinds if kind != NEVER}) <= 1


def fields_of(value: object) -> dict[str, Given]:
    slots = (name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ()))
    names = [*getattr(value, "__dict__", ()), *(name for name in slots if name[:2] != "__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def items_in(value: Given) -> list[Given]:
    """What a container holds, in the order of its memory."""
    if isinstance(value, str):
        return list(map(ord, value))
    if isinstance(value, set | frozenset):
        try:
            return sorted(value, key=_sorting_key)
        except TypeError:
            raise Unsupported("a set's items must be of one sortable type: use a list") from None
    return list(value.items() if isinstance(value, dict) else value)


def _sorting_key(item: Given) -> Given:
    has_order = any("__lt__" in vars(cls) for cls in type(item).__mro__[:-1])
    if dataclasses.is_dataclass(item) and not has_order:
        return [_sorting_key(getattr(item, f.name)) for f in dataclasses.fields(item) if f.compare]
    return item


class Inference:
    """What the passes over a game have found so far. A pass that `changed` it is made again."""

    def __init__(self, game: object, given: object) -> None:
        self.game, self.given, self.changed, self.has_sets = game, given, False, False
        self.fields: dict[type, dict[str, Cell]] = {}
        self._cells: dict[Hashable, Cell] = {}
        self.text = Container(str, self.cell(str))
        self.widen(self.text.items, INT)

    def cell(self, key: Hashable) -> Cell:
        return self._cells.get(key) or self._cells.setdefault(key, Cell())

    def field(self, cls: type, name: str) -> Cell:
        fields = self.fields.setdefault(cls, {})
        if name not in fields:
            if len(fields) == MOST_FIELDS:
                raise Unsupported(f"an object may have {MOST_FIELDS} attributes: put some in lists")
            fields[name], self.changed = Cell(), True
        return fields[name]

    def widen(self, cell: Cell, kind: Kind) -> Kind:
        """Make `cell` able to hold `kind` too, and give what it then holds."""
        while (joined := self.join(before := cell.kind, kind)) != cell.kind:
            self.changed, kind = True, joined
            if cell.kind is before:  # else joining has merged this very cell with another
                cell.root.held = joined
                break
        return cell.kind

    def join(self, first: Kind, second: Kind) -> Kind:
        """The narrowest kind that holds both."""
        if first == second:
            return first
        found: dict[Hashable, Kind] = {}
        for option in (*options_of(first), *options_of(second)):
            family = family_of(option)
            found[family] = self._merged(found[family], option) if family in found else option
        if isinstance(varying := found.get(tuple), Container):
            for family, option in list(found.items()):
                if isinstance(option, Record) and _belongs_in(option, varying.items.kind):
                    del found[family]
                    for part in option.parts:
                        self.widen(varying.items, part)
        options = tuple(found.values())
        return options[0] if len(options) == 1 else Union(options)

    def merge_cells(self, first: Cell, second: Cell) -> None:
        if first != second:
            kind, second.root.parent, self.changed = second.kind, first.root, True
            self.widen(first, kind)

    def _merged(self, first: Kind, second: Kind) -> Kind:
        match first, second:
            case Number(), Number() if second.size > first.size:
                return second
            case Record(), Record():
                return Record(tuple(map(self.join, first.parts, second.parts)), first.cls)
            case Container(), Container():
                self.merge_cells(first.items, second.items)
            case Array(), Array():
                pairs = zip(first.shape, second.shape, strict=True)
                shape = tuple(a if a == b else None for a, b in pairs)
                return Array(first.dtype, shape, first.is_contiguous and second.is_contiguous)
        return first

    def outline(self, value: Given) -> Kind:
        """A kind of the family of `value`, which says nothing of what it holds."""
        cls = type(value)
        if isinstance(value, np.number | np.bool_):
            return number_of(value.dtype)
        if isinstance(value, int | float):
            family = next(family for family in _NUMBERS if isinstance(value, family))
            return WIDE_INT if is_large(value) else Number(family)
        if cls is np.ndarray:
            return Array(number_of(value.dtype).dtype, value.shape)
        if hasattr(cls, "_fields") or (cls is tuple and len(value) <= LONGEST_RECORD):
            return Record((NEVER,) * len(value), cls)
        if cls in (str, np.str_):
            return self.text
        if cls in CONTAINERS or cls is range:
            return Container(tuple if cls is range else cls, Cell())
        if cls is type(self.game) or cls is type(self.given):
            return Static(self.game if cls is type(self.game) else self.given)
        if isinstance(value, np.dtype):
            return Static(value.type)
        if (found := stand_in_for(value)) is not None:
            return Static(found)
        if value is None or isinstance(value, enum.Enum | ModuleType) or callable(value):
            return Static(value)
        return Static(value) if cls is object else instance_of(cls)

    def kind_of(self, value: Given, key: Hashable, seen: set[int] | None = None) -> Kind:
        """The kind of an object of the interpreter. `key` names the cells that it needs."""
        kind, seen = self.outline(value), set() if seen is None else seen
        match kind:
            case Record():
                parts = (self.kind_of(part, (key, n), seen) for n, part in enumerate(value))
                return Record(tuple(parts), kind.cls)
            case Container() if kind.cls is not str:
                self.has_sets |= kind.cls in (set, frozenset)
                cell = self.cell(key := (key, kind.cls))
                for item in dict.fromkeys([self.kind_of(i, key, seen) for i in items_in(value)]):
                    self.widen(cell, item)
                return Container(kind.cls, cell)
            case Instance() if id(value) not in seen:
                seen.add(id(value))
                for name, part in fields_of(value).items():
                    found = self.kind_of(part, (kind.cls, name), seen)
                    self.widen(self.field(kind.cls, name), found)
        return kind

    def check_decodable(self, kind: Kind) -> None:
        """Refuse what exists only in translated code."""

    def layout(self, cls: type) -> tuple[dict[str, tuple[int, int, Kind]], int]:
        """Each field's bit, first word and kind, and the words of a whole instance."""
        found, size = {}, 1
        for place, (name, cell) in enumerate(self.fields.get(cls, {}).items()):
            found[name], size = (1 << place, size, cell.kind), size + size_of(cell.kind)
        return found, size


def option_for(kind: Kind, union: Union) -> int:
    """The number of the option that holds values of `kind`."""
    families = list(map(family_of, union.options))
    return families.index(family_of(kind) if family_of(kind) in families else tuple)


def _belongs_in(fixed: Record, items: Kind) -> bool:
    """Whether a tuple of fixed length is just one of those that hold any number of `items`."""
    families = {family_of(option) for part in fixed.parts for option in options_of(part)}
    is_alike = families <= set(map(family_of, options_of(items)))
    return fixed.cls is tuple and (is_alike or (items == NEVER and len(families) == 1))
