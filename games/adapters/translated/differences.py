"""Where a value of the interpreter's and one from compiled code differ, in type or in content."""

import functools
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from types import MethodType
from typing import NamedTuple

import numpy as np

from bandit_core.compiled.translation.kinds import Foreign, stand_in_for
from bandit_core.compiled.translation.library.ndarrays.wrappers import Bytes

from ...contents import fields_of, is_immutable, is_scalar
from ...game import AnyAction, AnyState

_Pairs = Iterable[tuple[str, AnyState, AnyState]]
_EXACT = (int, str, bytes, bool, type(None))
# Compiled code has only one kind of text, and a class of its own for an array's bytes.
_AS_PLAIN: dict[type, type] = {np.str_: str, Bytes: bytes}
_LONGEST_PATH = 80


class Difference(NamedTuple):
    path: str  # to the part that differs, as in `[0].board`
    own: AnyState
    compiled: AnyState


def difference(own: AnyState, compiled: AnyState, game: type | None = None) -> Difference | None:
    """It does not recurse, since a state may hold itself or a chain of thousands.

    Objects of the class `game` are alike: the code may have been translated for an equal one.
    """
    waiting, seen = deque([("", own, compiled)]), dict[tuple[int, int], object]()
    while waiting:
        path, own, compiled = waiting.popleft()
        if (
            own is compiled
            or (id(own), id(compiled)) in seen
            or type(own) is type(compiled) is game
        ):
            continue
        if (pairs := _parts(own, compiled)) is None:
            return Difference(path, own, compiled)
        seen[id(own), id(compiled)] = own, compiled  # kept, so that their ids stay theirs
        path = path if len(path) < _LONGEST_PATH else f"...{path[-_LONGEST_PATH // 2 :]}"
        waiting += [(path + step, a, b) for step, a, b in pairs if a is not b]
    return None


def in_order_of(compiled: Sequence[AnyAction], own: Sequence[AnyAction]) -> list[AnyAction] | None:
    """The interpreter's actions, each at its twin's place. None if some have no twin."""
    groups, found = _grouped(own), []
    for twin in compiled:
        group = groups[_outline(twin)]
        place = next((n for n, each in enumerate(group) if not difference(each, twin)), None)
        if place is None:
            return None
        found.append(group.pop(place))
    return found if len(found) == len(own) else None


def _parts(own: AnyState, compiled: AnyState) -> _Pairs | None:
    """The parts that remain to be compared, or None if the two differ already."""
    cls = type(own)
    if cls in _EXACT and cls is type(compiled):
        return () if own == compiled else None
    if (stand_in := stand_in_for(own)) is not None:
        return () if stand_in == stand_in_for(compiled) else None
    if cls in _AS_PLAIN or type(compiled) in _AS_PLAIN:
        return _parts(_plain(own), _plain(compiled))
    if type(compiled) is Foreign:  # it cannot be decoded, so only what it does can be compared
        return ()
    if cls is not type(compiled):
        return None
    if is_scalar(own):
        return () if repr(own) == repr(compiled) else None
    if isinstance(own, np.ndarray):
        return _elements(own, compiled)
    if isinstance(own, list | tuple | deque | dict | set | frozenset):
        sizes = ((len(each), getattr(each, "maxlen", None)) for each in (own, compiled))
        return _items(own, compiled) if len(set(sizes)) == 1 else None
    if cls is MethodType:
        is_same = own.__func__ is compiled.__func__
        return [(".__self__", own.__self__, compiled.__self__)] if is_same else None
    if cls.__module__ == "builtins":
        return () if own == compiled else None
    fields, others = fields_of(own), fields_of(compiled)
    # Only one of them may have kept the value of such a property.
    unshared = (getattr(cls, name, None) for name in fields.keys() ^ others.keys())
    if not all(isinstance(each, functools.cached_property) for each in unshared):
        return None
    return [(f".{name}", part, others[name]) for name, part in fields.items() if name in others]


def _elements(own: AnyState, compiled: AnyState) -> _Pairs | None:
    if (own.dtype, own.shape) != (compiled.dtype, compiled.shape):
        return None
    if own.tobytes() == compiled.tobytes():
        return ()
    return [(str(list(place)), own[place], compiled[place]) for place in np.ndindex(own.shape)]


def _items(own: AnyState, compiled: AnyState) -> _Pairs | None:
    if isinstance(own, dict):
        keys = [(".keys()", list(own), list(compiled))]
        values = zip(own.items(), compiled.values(), strict=True)
        return keys + [(f"[{_key_text(key)}]", a, b) for (key, a), b in values]
    if not isinstance(own, set | frozenset):
        pairs = enumerate(zip(own, compiled, strict=True))
        return [(f"[{place}]", a, b) for place, (a, b) in pairs if a is not b]
    groups, others = _grouped(own), _grouped(compiled)
    if any(len(group) != len(others[outline]) for outline, group in groups.items()):
        return None
    # Members that look alike from outside cannot be paired, so they are only counted.
    return [("{...}", group[0], others[key][0]) for key, group in groups.items() if not group[1:]]


def _plain(value: AnyState) -> AnyState:
    return _AS_PLAIN[type(value)](value) if type(value) in _AS_PLAIN else value


def _key_text(key: object) -> str:
    return repr(key) if type(key) in _EXACT else "..."


def _grouped(values: Iterable[AnyState]) -> defaultdict[Hashable, list[AnyState]]:
    groups = defaultdict(list)
    for value in values:
        groups[_outline(value)].append(value)
    return groups


def _outline(value: AnyState) -> Hashable:
    """What twins share: a value that cannot change, or an object's attributes that are such."""
    if type(value := _plain(value)) in _EXACT:
        return value
    if isinstance(value, tuple):
        return tuple(map(_outline, value))
    if isinstance(value, frozenset):
        return frozenset(map(_outline, value))
    if is_scalar(value):
        return repr(value)
    if type(value) is Foreign or callable(value):
        return None
    cls, fields = type(value), fields_of(value).items()
    return id(cls), frozenset(
        (name, _outline(part))
        for name, part in fields
        if is_immutable(_plain(part))
        and not isinstance(getattr(cls, name, None), functools.cached_property)
    )
