"""A Gymnasium environment as an immutable value, and back. Equal states give equal values.

All copies share classes, functions and spaces, and draw from a random source that is given when
they are thawed. An environment that holds only numbers and arrays is frozen as a tuple of its
attributes. Any other is pickled, which takes several times as long.
"""

import copy
import io
import operator
import pickle
import random
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Self, TypeAlias, cast

import gymnasium
import numpy as np

from ..game import AnyAction, AnyState

Env: TypeAlias = gymnasium.Env[AnyState, AnyAction]
Frozen: TypeAlias = "bytes | tuple[_Layout, tuple[AnyState, ...]]"
_FIXED = (gymnasium.Space, gymnasium.envs.registration.EnvSpec)
_SHARED = (type, FunctionType, ModuleType, *_FIXED)
_SOURCES = (np.random.Generator, random.Random, np.random.RandomState, np.random.BitGenerator)
_GIVEN_GENERATOR = -1  # in place of the number of a shared part
_METHODS = (MethodType, BuiltinMethodType)
_SCALARS = frozenset({NoneType, bool, int, float, str, np.bool_, np.int64, np.float32, np.float64})
# Copies never draw themselves, and these parts of pygame cannot be copied.
_FOR_DRAWING = ("Surface", "Clock", "Font", "Window")
_PICKLING = ("__new__", "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")


@dataclass(frozen=True, eq=False)
class _Layout:
    """An environment's class, its attributes' names, and the places of all but the scalars."""

    kind: type
    names: list[str]
    shared: list[int]
    generators: list[int]
    arrays: list[int]
    tuples: list[int]

    @classmethod
    def of(cls, env: Env) -> Self | None:
        """None if it has to be pickled."""
        kind, values = type(env), vars(env).values()
        if any(getattr(kind, name, None) is not getattr(object, name, None) for name in _PICKLING):
            return None
        tests: list[Callable[[type], bool]] = [
            lambda each: issubclass(each, _SHARED),
            lambda each: issubclass(each, np.random.Generator),
            lambda each: each is np.ndarray,
            lambda each: each is tuple,
            _SCALARS.__contains__,
        ]
        places = [[n for n, value in enumerate(values) if test(type(value))] for test in tests]
        has_slots = isinstance(env.__getstate__(), tuple)
        is_flat = sum(map(len, places)) == len(values) and not has_slots
        is_flat = is_flat and not any(map(_holds_state, values))
        return cls(kind, list(vars(env)), *places[:-1]) if is_flat else None


class Freezer:
    def __init__(self) -> None:
        #: What all copies have in common.
        self.shared: list[object] = []
        #: Whether a copy holds a generator that is only seeded by the one that it is given.
        self.has_own_generators = False
        self._places: dict[int, int] = {}
        self._layouts: dict[Hashable, _Layout | None] = {}

    def freeze(self, env: Env) -> Frozen:
        return self._flattened(env) or self._pickled(env)

    def thaw(self, frozen: Frozen, rng: np.random.Generator) -> Env:
        """A live copy, which draws from `rng`."""
        if isinstance(frozen, bytes):
            unpickler = _Unpickler(io.BytesIO(frozen))
            unpickler.shared, unpickler.rng = self.shared, rng
            env: Env = unpickler.load()
        else:
            env = self._rebuilt(frozen[0], list(frozen[1]), rng)
        inner = env.unwrapped
        inner.render_mode, inner.np_random = None, rng
        return env

    def _flattened(self, env: Env) -> "Frozen | None":
        values = list(vars(env).values())
        key = type(env), *vars(env), *map(type, values)
        try:
            layout = self._layouts[key]
        except KeyError:
            layout = self._layouts[key] = _Layout.of(env)
        if layout is None:
            return None
        for place in layout.tuples:
            if not _SCALARS.issuperset(map(type, values[place])):
                return None
        seen: list[int] = []  # two names for one array must stay so, which only a pickle does
        for place in layout.arrays:
            if id(array := values[place]) in seen or array.dtype.kind not in "biuf":
                return None
            seen.append(id(array))
            values[place] = array.shape, array.dtype, array.tobytes()
        for place in layout.shared:
            values[place] = self.share(values[place])
        for place in layout.generators:
            values[place] = None
        return layout, tuple(values)

    def _rebuilt(self, layout: _Layout, values: list[AnyState], rng: np.random.Generator) -> Env:
        for place in layout.arrays:
            shape, dtype, data = values[place]
            values[place] = np.ndarray(shape, dtype, data).copy()
        for place in layout.shared:
            values[place] = self.shared[values[place]]
        for place in layout.generators:
            values[place] = rng
        env: Env = object.__new__(layout.kind)
        env.__dict__ = dict(zip(layout.names, values, strict=True))
        return env

    def _pickled(self, env: Env) -> bytes:
        buffer = io.BytesIO()
        pickler = _Pickler(buffer, pickle.HIGHEST_PROTOCOL)
        pickler.freezer = self
        try:
            pickler.dump(env)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise ValueError(f"this environment cannot be copied: {error}") from None
        return buffer.getvalue()

    def share(self, part: object) -> int:
        if (place := self._places.get(id(part))) is None:
            own, place = copy.deepcopy(part) if isinstance(part, _FIXED) else part, len(self.shared)
            if isinstance(own, gymnasium.Space):
                own.seed(place)
            self._places[id(part)] = self._places[id(own)] = place
            self.shared += [own, part]  # the original too, so that its id is never reused
        return place


def _part(token: int) -> object:
    """Stands, in a pickle, for a shared part or a random source. `_Unpickler` supplies them."""


@dataclass(frozen=True)
class _Shared:
    """Is pickled as the shared part itself."""

    token: int


def _seeded(kind: type, rng: np.random.Generator) -> object:
    """A subclass may need arguments, and `SystemRandom` takes no seed."""
    base = next((each for each in _SOURCES[1:3] if issubclass(kind, each)), kind)
    return base(int(rng.integers(2**32)))


def _holds_state(part: object) -> bool:
    """Whether it is a function that encloses an environment or a generator, as `lambda: self.x`
    does. Shared, it would go on using the real one. Gymnasium's own only look at a space.
    """
    if type(part) is not FunctionType or (part.__module__ or "").startswith("gymnasium."):
        return False
    try:
        held = [cell.cell_contents for cell in part.__closure__ or ()]
    except ValueError:  # a variable has no value yet
        return False
    held += part.__defaults__ or ()
    owners = (each.__self__ if type(each) in _METHODS else each for each in held)
    return any(issubclass(type(each), (gymnasium.Env, *_SOURCES)) for each in owners)


def _function(
    code: CodeType,
    names: dict[str, object],
    cells: tuple[CellType, ...] | None,
    defaults: tuple[object, ...] | None,
    keyword_defaults: dict[str, object] | None,
) -> FunctionType:
    made = FunctionType(code, names, None, defaults, cells)
    made.__kwdefaults__ = keyword_defaults
    return made


def _empty_cell() -> CellType:
    return CellType()


def _fill_cell(cell: CellType, contents: list[object]) -> None:
    cell.cell_contents = contents[0]


class _Pickler(pickle.Pickler):
    freezer: Freezer

    def reducer_override(self, part: object) -> AnyState:
        """Unlike `persistent_id`, this is not called for each number and string."""
        kind = type(part)  # `isinstance` would touch the search's generator, as a draw does
        if kind is gymnasium.wrappers.PassiveEnvChecker:
            # It keeps the last step's results, which would make equal states differ.
            return operator.getitem, ((vars(part)["env"],), 0)
        if issubclass(kind, np.random.Generator):
            return _part, (_GIVEN_GENERATOR,)
        if issubclass(kind, _SOURCES):
            self.freezer.has_own_generators = True
            return _seeded, (kind, _Shared(_GIVEN_GENERATOR))
        if kind is CellType:
            return _empty_cell, (), [cast(CellType, part).cell_contents], None, None, _fill_cell
        if _holds_state(part):
            function = cast(FunctionType, part)
            code, names = (
                _Shared(self.freezer.share(x)) for x in (function.__code__, function.__globals__)
            )
            defaults = function.__defaults__, function.__kwdefaults__
            return _function, (code, names, function.__closure__, *defaults)
        if kind is _Shared:
            return _part, (cast(_Shared, part).token,)
        if part is not _part and issubclass(kind, _SHARED):
            return _part, (self.freezer.share(part),)
        if kind.__name__ in _FOR_DRAWING and kind.__module__.startswith("pygame"):
            return _part, (self.freezer.share(None),)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    shared: list[object]
    rng: np.random.Generator

    def find_class(self, module: str, name: str) -> object:
        return (
            self._part
            if (module, name) == (__name__, "_part")
            else super().find_class(module, name)
        )

    def _part(self, token: int) -> object:
        return self.rng if token == _GIVEN_GENERATOR else self.shared[token]
