"""What a user's state holds, for comparing states whose own `==` cannot be relied on."""

import contextlib
import enum
import random
from collections import deque
from collections.abc import Callable, Hashable, Mapping, Set
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MethodType,
    ModuleType,
)

import numpy as np

from bandit_core.compiled.translation.kinds import fields_of

_DEEPEST, _TALLEST = 50, 12  # levels of recursion, and of nesting in what is given
_SCALARS = frozenset({bool, int, float, complex, str, bytes, range, type(None)})
_SCALAR_FAMILIES = (type, enum.Enum, np.generic)


def contents_of(value: object) -> Hashable:
    """All that `value` holds now, in a form that compares by value and cannot change."""
    reader = _Reader(value)
    found = [reader.read(each, _DEEPEST)[0] for each in reader.put_off]
    return found[0] if len(found) == 1 else tuple(found)


class _Reader:
    """A chain of thousands would overflow the stack, so what lies deep is `put_off`. Objects that
    link to each other would take for ever to compare, so what is nested deeply is hashed.
    """

    def __init__(self, value: object) -> None:
        self.put_off = [value]
        self._seen: dict[int, tuple[object, tuple[Hashable, int]]] = {}

    def read(self, value: object, depth: int) -> tuple[Hashable, int]:
        """Its contents, and how deeply they are nested."""
        if is_scalar(value):
            return repr(value), 0
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        if not depth:
            self.put_off.append(value)
            return "an object that follows", 0
        height = 0

        def contents(part: object) -> Hashable:
            nonlocal height
            found, own = self.read(part, depth - 1)
            height = max(height, own + 1)
            return found

        self._seen[id(value)] = value, ("an object that holds this one", 0)
        parts = _parts(value, contents)
        self._seen[id(value)] = value, (parts, height) if height < _TALLEST else (hash(parts), 0)
        return self._seen[id(value)][1]


def _parts(value: object, contents: Callable[[object], Hashable]) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, random.Random):  # as with NumPy's, where it has got to does not count
        return "a generator"
    if isinstance(value, Set | Mapping):
        return frozenset(map(contents, value.items() if isinstance(value, Mapping) else value))
    if isinstance(value, tuple | list | deque):
        return tuple(map(contents, value))
    if isinstance(value, MethodType | BuiltinMethodType) and type(value.__self__) is not ModuleType:
        return value.__name__, contents(value.__self__)
    if isinstance(value, FunctionType) and "<locals>" in value.__qualname__:  # made anew each time
        return value.__code__, contents(value.__defaults__), contents(value.__closure__)
    if isinstance(value, CellType):
        with contextlib.suppress(ValueError):  # it is empty
            return contents(value.cell_contents)
    return contents(fields) if (fields := fields_of(value)) else str(value)


def is_immutable(value: object) -> bool:
    """Whether it is surely so: numbers, text, and tuples and frozen sets of those."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, tuple | frozenset):
            waiting += each
        elif not is_scalar(each):
            return False
    return True


def is_same(state: object, other: object) -> bool:
    """`==` for the states of a compiled game, which may hold arrays."""
    if isinstance(state, np.ndarray):
        return np.array_equal(state, np.asarray(other))
    if isinstance(state, tuple) and isinstance(other, tuple):
        return len(state) == len(other) and all(map(is_same, state, other))
    return bool(state == other)


def form_of(state: object) -> Hashable:
    """What the states of one compiled game have in common: how their numbers and arrays nest."""
    if isinstance(state, tuple):
        return type(state), *map(form_of, state)
    if isinstance(state, np.ndarray):
        return "array", state.ndim
    return isinstance(state, int | float | np.number | np.bool_) or type(state).__name__


def is_scalar(value: object) -> bool:
    return type(value) in _SCALARS or isinstance(value, _SCALAR_FAMILIES)
