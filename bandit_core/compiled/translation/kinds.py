"""The types of translated code. A value of any kind is a fixed number of 64-bit words."""

import functools
import inspect
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import GeneratorType, MethodType
from typing import Any, TypeAlias

import numpy as np

#: A value in a user's game.
Given: TypeAlias = Any

SETS, DICTS = (set, frozenset), (dict, defaultdict, Counter)
#: The containers whose items are in a row and are found by their place.
SEQUENCES = (list, tuple, str, deque)
LONGEST_RECORD = 12  # a longer plain tuple is kept in memory, like a list
_FAMILIES = {"b": bool, "i": int, "u": int, "f": float}
#: Each gives the library's object for one that it stands in for, such as a generator; or None.
STAND_INS: list[Callable[[Given], Given]] = []


def stand_in_for(value: Given) -> Given:
    return next((found for each in STAND_INS if (found := each(value)) is not None), None)


class Unsupported(Exception):
    """The code cannot be translated. The message says why, and what to write in its place."""


class Emitted:
    """Exists only while code is written. Each pass makes it anew, so it compares by a key."""


@dataclass(frozen=True)
class Foreign:
    """Stands for an object that compiled code can hold and pass on, but cannot look into."""

    cls: type


class Cell:
    """The kind of all that is ever stored in one place. It only widens, and cells may merge."""

    def __init__(self) -> None:
        self.parent: Cell | None = None
        self.held: Kind = NEVER

    @property
    def root(self) -> "Cell":
        root = self
        while root.parent:
            root = root.parent
        return root

    @property
    def kind(self) -> "Kind":
        return self.root.held

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and self.root is other.root

    def __hash__(self) -> int:
        return 0  # it must not change when cells merge


@dataclass(frozen=True)
class Number:
    family: type  # bool, int or float
    dtype: str = ""  # NumPy's name for it, if it is one of NumPy's
    size: int = 1  # two words hold an integer of 128 bits


@dataclass(frozen=True, eq=False)
class Static:
    """An object known in advance, such as None, a function or the game. It has no words."""

    value: Given
    size = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and family_of(self) == family_of(other)

    def __hash__(self) -> int:
        return hash(family_of(self))


@dataclass(frozen=True)
class _Parts:
    parts: tuple["Kind", ...]

    @functools.cached_property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


@dataclass(frozen=True)
class Record(_Parts):
    """A tuple of fixed length, or a slice: the words of its parts."""

    cls: type = tuple


@dataclass(frozen=True)
class Struct(_Parts):
    """The words of the parts of something that is no tuple, such as a range or a dict's view.

    A closure, a generator and a bound method also have the `code` that they run.
    """

    cls: type
    code: Given = None


@dataclass(frozen=True)
class Member:
    """The place of one of an Enum's members among the others."""

    cls: Given
    size = 1


@dataclass(frozen=True)
class Container:
    """The address of a header, whose words `memory` names.

    Text holds character codes, and a dict holds pairs. A defaultdict also has a `factory`.
    """

    cls: type
    items: Cell
    factory: "Kind | None" = None
    size = 1


@dataclass(frozen=True)
class Instance:
    """The address of a word with a bit for each field that is set, which the fields follow."""

    cls: type
    size = 1


@dataclass(frozen=True)
class Array:
    """The address of its data, that of its block, its shape, and its strides in bytes."""

    dtype: str
    shape: tuple[int | None, ...]  # None where a length varies
    is_contiguous: bool = True

    @property
    def size(self) -> int:
        return 2 + 2 * len(self.shape)


@dataclass(frozen=True)
class Union:
    """The number of one of the `options`, and then its words."""

    options: tuple["Kind", ...]

    @functools.cached_property
    def size(self) -> int:
        return 1 + max((option.size for option in self.options), default=-1)


Kind: TypeAlias = Number | Static | Record | Struct | Member | Container | Instance | Array | Union
NEVER = Union(())  # of what no code gives, such as an item of a list that is always empty
BOOL, INT, WIDE_INT, FLOAT = Number(bool), Number(int), Number(int, size=2), Number(float)
#: The kinds whose words lead to memory.
POINTERS = (Container, Instance, Array)


def size_of(kind: Kind) -> int:
    return kind.size


def options_of(kind: Kind) -> tuple[Kind, ...]:
    return kind.options if isinstance(kind, Union) else (kind,)


def family_of(kind: Kind) -> object:
    """Kinds of one family merge into one kind. Those of several make a `Union`."""
    match kind:
        case Number():
            return kind.dtype or kind.family
        case Static(value):
            is_made_anew = isinstance(value, MethodType | Emitted | np.dtype)
            return Static, type(value), value if is_made_anew else id(value)
        case Record():
            return kind.cls, len(kind.parts)
        case Container():
            return (kind.cls, kind.factory) if kind.factory else kind.cls
        case Struct():
            return Struct, kind.cls, kind.code
        case Array():
            return kind.dtype, len(kind.shape)
        case Instance() | Member():
            return kind.cls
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


def own_kinds(kind: Kind) -> Iterator[Kind]:
    """The kind, and those that its own words may be of."""
    yield kind
    for part in kind.parts if isinstance(kind, _Parts) else getattr(kind, "options", ()):
        yield from own_kinds(part)


def holds(kind: Kind, wanted: tuple[type, ...]) -> bool:
    """Whether any of a value's own words belong to one of the `wanted` classes of kinds."""
    return any(isinstance(each, wanted) for each in own_kinds(kind))


def is_sequence(kind: Kind) -> bool:
    return isinstance(kind, Record | Container) and issubclass(kind.cls, SEQUENCES)


def is_generator(kind: Kind) -> bool:
    return isinstance(kind, Struct) and kind.cls is GeneratorType


def is_foreign(kind: Kind) -> bool:
    return isinstance(kind, Struct) and isinstance(kind.code, Foreign)


def number_of(dtype: Given) -> Number:
    """The kind of an array's elements."""
    dtype = np.dtype(dtype)
    if not is_number_type(dtype):
        raise Unsupported(f"an array of {dtype} cannot be compiled: use numbers, or a list")
    return Number(_FAMILIES[dtype.kind], name := _name_of(dtype), 1 + (name == "uint64"))


@functools.cache
def _name_of(dtype: Given) -> str:
    return dtype.name  # which NumPy works out slowly


def is_number_type(dtype: Given) -> bool:
    return dtype.kind in _FAMILIES and dtype.char not in "eg" and dtype.isnative


def is_uniform(kinds: Iterable[Kind]) -> bool:
    """Whether they are alike enough for one loop to go through them."""
    families = {
        Number if all(isinstance(each, Number) for each in options_of(kind)) else family_of(kind)
        for kind in kinds
        if kind != NEVER
    }
    return len(families) <= 1


@functools.lru_cache(maxsize=1024)
def slots_of(cls: Given) -> tuple[str, ...]:
    members = (
        pair for base in cls.__mro__ if "__slots__" in vars(base) for pair in vars(base).items()
    )
    return tuple(name for name, each in members if inspect.ismemberdescriptor(each))


def fields_of(value: object) -> dict[str, Given]:
    cls: Given = type(value)
    slots = {name: getattr(value, name) for name in slots_of(cls) if hasattr(value, name)}
    return {**getattr(value, "__dict__", {}), **slots}


def items_in(value: Given) -> list[Given]:
    """What a container holds, in the order of its memory."""
    if isinstance(value, str):
        return list(map(ord, value))
    return list(value.items() if isinstance(value, dict) else value)


def parts_in(value: Given) -> tuple[Given, ...]:
    """What the parts of a `Record` or a `Struct` are, for an object of the interpreter."""
    if isinstance(value, range | slice):
        return value.start, value.stop, value.step
    if isinstance(value, MethodType):
        return (value.__self__,)
    return tuple(tuple.__iter__(value)) if isinstance(value, tuple) else ()


def option_for(kind: Kind, union: Union) -> int:
    """The number of the option that holds values of `kind`."""
    families = list(map(family_of, union.options))
    return families.index(family_of(kind) if family_of(kind) in families else tuple)
