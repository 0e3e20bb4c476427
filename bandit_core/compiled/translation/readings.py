"""A record of all that a translation has read beside the syntax, to tell when it is out of date."""

import functools
import io
import pickle
from collections.abc import Callable, Hashable
from types import CodeType, MethodType
from typing import NamedTuple

from .inference import Inference
from .kinds import Array, Container, Given, Instance, Member, Number, Record, Static, fields_of

_PLAIN = (int, float, bool, str, type(None))
_KNOWN_BY_IDENTITY = (CodeType, property, staticmethod, classmethod, functools.cached_property)


class _Reading(NamedTuple):
    reader: Callable[[object], object]
    value: object
    snapshot: object
    is_fixed: bool


class Readings:
    """The globals, attributes and code that were read, and whether they are still the same."""

    def __init__(self, types: Inference) -> None:
        self._types = types
        self._found: dict[Hashable, _Reading] = {}

    def read(self, key: Hashable, reader: Callable[[object], object]) -> Given:
        """What `reader` gives for the game. It is the same object for as long as this lives."""
        if key not in self._found:
            value = reader(game := self._types.latest)
            snapshot = self._snapshot(value, game)
            self._found[key] = _Reading(reader, value, snapshot, self._is_fixed(value))
        return self._found[key].value

    def values_for(self, game: object) -> list[Given]:
        return [each.reader(game) for each in self._found.values()]

    def hold_for(self, game: object) -> bool:
        if type(game) is not type(self._types.game):
            return False
        for reader, value, snapshot, is_fixed in self._found.values():
            if (now := reader(game)) is value and is_fixed:
                continue
            if self._snapshot(now, game) != snapshot:
                return False
            is_shared = not is_fixed and not isinstance(value, MethodType)
            if now is not value and is_shared and self._types.compares_identity:
                return False
        return True

    def _is_fixed(self, value: Given) -> bool:
        """Whether the same object always has the same snapshot."""
        if isinstance(value, tuple | frozenset):
            return all(map(self._is_fixed, value))
        if type(value) in _PLAIN or isinstance(value, _KNOWN_BY_IDENTITY):
            return True
        return isinstance(self._types.outline(value), Static | Member | Number)

    def _snapshot(self, value: object, game: object) -> object:
        if type(value) in _PLAIN:
            return repr(value)
        if type(value) is MethodType and value.__self__ is game:
            return value.__func__
        if callable(value) and isinstance(kind := self._types.outline(value), Static):
            return kind
        if isinstance(value, _KNOWN_BY_IDENTITY):
            return id(value)
        _Snapshot(file := io.BytesIO(), self._types, game).dump(value)  # only ever compared
        return file.getvalue()


class _Snapshot(pickle.Pickler):
    """Writes just what translated code could see of a value. It runs none of the user's code."""

    def __init__(self, file: io.BytesIO, types: Inference, game: object) -> None:
        super().__init__(file)
        self._types, self._game = types, game

    def reducer_override(self, value: Given) -> Given:
        if value is list:
            return NotImplemented
        kind = Static(self._types.game) if value is self._game else self._types.outline(value)
        match kind:
            case Instance():
                return list, (id(kind.cls),), fields_of(value)
            case Array():
                return list, (kind.dtype, value.shape, value.strides, value.tobytes())
            case Number():
                return list, (kind.dtype, value.item())
            case Record() if isinstance(value, tuple):
                return list, (id(kind.cls), *value)
            case Container():
                items = list(value.items() if isinstance(value, dict) else value)
                return list, (id(kind.cls), hash(kind.factory), getattr(value, "maxlen", 0), items)
            case Member():
                return list, (id(value),)
            case Static():
                return list, (hash(kind),)
        if isinstance(value, MethodType):
            return list, (id(value.__func__), value.__self__)
        return list, (repr(value) if isinstance(value, range | slice) else id(type(value)),)
