"""Finds the kinds of a game's values: those of the interpreter, and those that its code makes."""

import dataclasses
import enum
import functools
import inspect
from collections import defaultdict
from collections.abc import Hashable, Iterator
from types import MethodType, ModuleType, UnionType

import numpy as np

from ..origin import is_library
from ..whole import is_large
from .kinds import (
    BOOL,
    DICTS,
    FLOAT,
    INT,
    LONGEST_RECORD,
    NEVER,
    POINTERS,
    SEQUENCES,
    SETS,
    WIDE_INT,
    Array,
    Cell,
    Container,
    Emitted,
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
    Unsupported,
    family_of,
    fields_of,
    holds,
    is_number_type,
    items_in,
    number_of,
    options_of,
    own_kinds,
    parts_in,
    stand_in_for,
)

MOST_FIELDS = 62
_MOST_PARTS = 2**12
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_NONE = Static(None)
_SINGLETONS = (type(NotImplemented), type(Ellipsis), UnionType, object)
# With one of these, an object does not behave as its fields and methods say.
_UNSEEN_HOOKS = ("__getattribute__", "__del__")
_ABSTRACT = ("abc", "collections.abc", "typing")  # the modules of bases that hold nothing
_TUPLES_OWN = ("__getitem__", "__iter__", "__len__", "__getattr__")
NESTED_TOO_DEEPLY = "a tuple is nested more deeply at each move: use a list"


class Inference:
    """What the passes over a game have found so far. A pass that `changed` it is made again."""

    def __init__(self, game: object, given: object) -> None:
        self.game, self.given, self.changed, self.has_sets = game, given, False, False
        #: The game that the code now serves. It has all that the code has read of `game`.
        self.latest = game
        #: Whether the code asks if two objects are one, so that equal constants are not enough.
        self.compares_identity = False
        self.fields: dict[type, dict[str, Cell]] = {}
        #: The lists and other objects that the code reads as constants, by their `id`.
        self.constants: dict[int, tuple[object, Kind]] = {}
        self._cells: dict[object, Cell] = {}
        self.text = Container(str, self.cell(str))
        self.widen(self.text.items, INT)

    def cell(self, key: object) -> Cell:
        return self._cells.get(key) or self._cells.setdefault(key, Cell())

    def field(self, cls: type, name: str) -> Cell:
        fields = self.fields.setdefault(cls, {})
        if name not in fields:
            if len(fields) == MOST_FIELDS:
                raise Unsupported(f"an object may have {MOST_FIELDS} attributes: put some in lists")
            fields[name], self.changed = Cell(), True
        return fields[name]

    def layout(self, cls: type) -> tuple[dict[str, tuple[int, int, Kind]], int]:
        """Each field's bit, first word and kind, and the words of a whole instance."""
        found, size = {}, 1
        for place, (name, cell) in enumerate(self.fields.get(cls, {}).items()):
            found[name], size = (1 << place, size, cell.kind), size + cell.kind.size
        return found, size

    def note_set_order(self) -> None:
        """The code lists a set's members, so equal states may list things in different orders."""
        self.changed, self.has_sets = self.changed or not self.has_sets, True

    # Joining kinds.

    def widen(self, cell: Cell, kind: Kind) -> Kind:
        """Make `cell` able to hold `kind` too, and give what it then holds."""
        while (joined := self.join(before := cell.kind, kind)) != cell.kind:
            if sum(1 for _ in own_kinds(joined)) > _MOST_PARTS:
                raise Unsupported(NESTED_TOO_DEEPLY)
            self.changed, kind = True, joined
            if cell.kind is before:  # else joining has merged this very cell with another
                cell.root.held = joined
                break
        return cell.kind

    def join(self, first: Kind, second: Kind) -> Kind:
        """The narrowest kind that holds both."""
        if first is second or first == second:
            return first
        found: dict[object, Kind] = {}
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
            case Record() | Struct(), Record() | Struct():
                parts = tuple(map(self.join, first.parts, second.parts))
                return dataclasses.replace(first, parts=parts)
            case Container(), Container():
                self.merge_cells(first.items, second.items)
            case Array(), Array():
                pairs = zip(first.shape, second.shape, strict=True)
                shape = tuple(a if a == b else None for a, b in pairs)
                return Array(first.dtype, shape, first.is_contiguous and second.is_contiguous)
        return first

    # What a kind leads to.

    def inside(self, kind: Kind) -> list[Kind]:
        """The kinds of what a container or an instance holds."""
        if isinstance(kind, Instance):
            return [cell.kind for cell in self.fields.get(kind.cls, {}).values()]
        return [kind.items.kind] if isinstance(kind, Container) else []

    def reached_from(self, *kinds: Kind) -> Iterator[Kind]:
        """The kinds of all that values can hold, however deeply, their own among them."""
        waiting, seen = list(kinds), set[Kind]()
        for each in (own for outer in waiting for own in own_kinds(outer)):
            if each not in seen:
                seen.add(each)
                waiting += self.inside(each)
                yield each

    def can_hold_itself(self, kind: Kind) -> bool:
        """Whether a value may lead to a cycle, or to a chain of any length."""
        return any(
            each in self.reached_from(*self.inside(each))
            for each in self.reached_from(kind)
            if any(holds(inner, POINTERS) for inner in self.inside(each))
        )

    # The interpreter's objects.

    def outline(self, value: Given) -> Kind:
        """A kind of the family of `value`, which says nothing of what it holds."""
        cls = type(value)
        if cls is int:
            return (
                INT if not is_large(value) else WIDE_INT if abs(value) < 2**127 else _foreign(int)
            )
        if cls is bool or cls is float or value is None:
            return BOOL if cls is bool else FLOAT if cls is float else _NONE
        if cls is str:
            return self.text
        if cls is tuple and len(value) <= LONGEST_RECORD:
            return Record((NEVER,) * len(value))
        if cls is defaultdict:
            factory = self.outline(value.default_factory)
            return Container(cls, Cell(), factory) if isinstance(factory, Static) else _foreign(cls)
        if cls in SEQUENCES or cls in SETS or cls in DICTS:
            return Container(cls, Cell())
        if value is self.game or value is self.latest:
            return Static(self.game)
        if cls is type(self.given) and self.given is not self.game:
            return Static(self.given)
        if cls is np.ndarray and is_number_type(value.dtype):
            return Array(number_of(value.dtype).dtype, value.shape, value.flags.c_contiguous)
        if isinstance(value, np.generic) and is_library(cls) and is_number_type(value.dtype):
            return number_of(value.dtype)
        if isinstance(value, np.dtype):
            return Static(value)
        if (found := stand_in_for(value)) is not None:
            return Static(found)
        return _outline_of_object(value)

    def kind_of(self, value: Given, key: Hashable, is_constant: bool = False) -> Kind:
        """The kind of an object of the interpreter. `key` names the cells that it needs."""
        seen, waiting = self.constants if is_constant else {}, list[object]()

        def visit(value: Given, key: object) -> Kind:
            if found := seen.get(id(value)) or self.constants.get(id(value)):
                return found[1]
            kind = self.outline(value)
            if isinstance(kind, Record | Struct):
                parts = tuple(visit(part, (key, n)) for n, part in enumerate(parts_in(value)))
                return dataclasses.replace(kind, parts=parts)
            if isinstance(kind, Instance | Array):
                seen[id(value)] = value, kind
                waiting.extend([value] * isinstance(kind, Instance))
            elif isinstance(kind, Container) and kind.cls is not str:
                has_identity = kind.cls not in (tuple, frozenset)
                key = (id(value) if is_constant and has_identity else key), kind.cls
                kind = Container(kind.cls, self.cell(key), kind.factory)
                if has_identity:
                    seen[id(value)] = value, kind
                for item in dict.fromkeys([visit(item, key) for item in items_in(value)]):
                    self.widen(kind.items, item)
            return kind

        try:
            kind = visit(value, key)
            for instance in waiting:  # not by recursion, since objects may form a long chain
                for name, part in fields_of(instance).items():
                    place = (id(instance) if is_constant else type(instance)), name
                    self.widen(self.field(type(instance), name), visit(part, place))
        except RecursionError:
            raise Unsupported("lists or tuples are nested too deeply: use one flat list") from None
        return kind


def _foreign(cls: type) -> Struct:
    return Struct((), cls, Foreign(cls))


def _outline_of_object(value: Given) -> Kind:
    cls: Given = type(value)
    if isinstance(value, Foreign):
        return _foreign(value.cls)
    if cls is range:
        return Struct((NEVER,) * 3, range)
    if cls is slice:
        return Record((NEVER,) * 3, slice)
    if cls is MethodType and not is_library(value.__func__):
        return Struct((NEVER,), MethodType, Static(value.__func__))
    if isinstance(value, enum.Enum):
        is_plain = not isinstance(value, enum.Flag) and cls._member_type_ in (object, int, str)
        return Member(cls) if is_plain else _foreign(cls)
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return Record((NEVER,) * len(cls._fields), cls) if is_record(cls) else _foreign(cls)
    is_function = inspect.isroutine(value) or (callable(value) and is_library(cls))
    if is_function or cls in _SINGLETONS or isinstance(value, type | ModuleType | Emitted):
        return Static(value)
    return Instance(cls) if has_only_fields(cls) else _foreign(cls)


def overrides(cls: type, *names: str) -> list[str]:
    """Those of the methods that a class has from no library."""
    owners = ((name, next((b for b in cls.__mro__ if name in vars(b)), object)) for name in names)
    return [
        name
        for name, base in owners
        if not is_library(base) and not (vars(base)[name] and is_library(vars(base)[name]))
    ]


@functools.lru_cache(maxsize=1024)
def has_only_fields(cls: type) -> bool:
    """Whether all that its instances hold is in their attributes."""
    bases = [base for base in cls.__mro__[:-1] if base.__module__ not in _ABSTRACT]
    are_python = (b.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for b in bases)
    is_own = bases and not any(map(is_library, bases))
    return bool(is_own) and all(are_python) and not overrides(cls, *_UNSEEN_HOOKS)


@functools.lru_cache(maxsize=1024)
def is_record(cls: type) -> bool:
    """Whether a named tuple is still a tuple of its fields."""
    return not overrides(cls, *_UNSEEN_HOOKS, *_TUPLES_OWN, "__init__")


def _belongs_in(fixed: Record, items: Kind) -> bool:
    """Whether a tuple of fixed length is just one of those that hold any number of `items`."""
    families = {family_of(option) for part in fixed.parts for option in options_of(part)}
    is_alike = families <= set(map(family_of, options_of(items)))
    return fixed.cls is tuple and (is_alike or (items == NEVER and len(families) == 1))
