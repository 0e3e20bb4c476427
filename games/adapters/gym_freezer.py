"""A Gymnasium environment as an immutable value, and back. Equal states give equal values.

All copies share classes, functions and spaces, and draw from a random source that is given when
they are thawed. An environment that holds only numbers and arrays is frozen as a tuple of its
attributes. Any other is pickled, which takes several times as long.
"""

import copy
import io
import operator
import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import FunctionType, ModuleType, NoneType
from typing import Self, TypeAlias, cast

import gymnasium
import numpy as np

from ..game import AnyAction, AnyState
from .hidden_chance import SOURCES

Env: TypeAlias = gymnasium.Env[AnyState, AnyAction]
Frozen: TypeAlias = "bytes | tuple[_Layout, tuple[AnyState, ...]]"
_FIXED = (gymnasium.Space, gymnasium.envs.registration.EnvSpec)
_SHARED = (type, FunctionType, ModuleType, *_FIXED)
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
        return cls(kind, list(vars(env)), *places[:-1]) if is_flat else None


class Freezer:
    def __init__(self) -> None:
        #: What all copies have in common.
        self.shared: list[object] = []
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
            values[place] = self._share(values[place])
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
        pickler.share = self._share
        try:
            pickler.dump(env)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise ValueError(f"this environment cannot be copied: {error}") from None
        return buffer.getvalue()

    def _share(self, part: object) -> int:
        if (place := self._places.get(id(part))) is None:
            own, place = copy.deepcopy(part) if isinstance(part, _FIXED) else part, len(self.shared)
            if isinstance(own, gymnasium.Space):
                own.seed(place)
            self._places[id(part)] = self._places[id(own)] = place
            self.shared += [own, part]  # the original too, so that its id is never reused
        return place


def _part(token: int) -> object:
    """Stands, in a pickle, for a shared part or a random source. `_Unpickler` supplies them."""


class _Pickler(pickle.Pickler):
    share: Callable[[object], int]

    def reducer_override(self, part: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        """Unlike `persistent_id`, this is not called for each number and string."""
        kind = type(part)  # `isinstance` would touch the search's generator, as a draw does
        if kind is gymnasium.wrappers.PassiveEnvChecker:
            # It keeps the last step's results, which would make equal states differ.
            return operator.getitem, ((vars(part)["env"],), 0)
        if issubclass(kind, SOURCES):
            return _part, (~[issubclass(kind, each) for each in SOURCES].index(True),)
        if part is not _part and issubclass(kind, _SHARED):
            return _part, (self.share(part),)
        if kind.__name__ in _FOR_DRAWING and kind.__module__.startswith("pygame"):
            return _part, (self.share(None),)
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
        if token >= 0:
            return self.shared[token]
        if SOURCES[~token] is np.random.Generator:
            return self.rng
        return cast(type, SOURCES[~token])(int(self.rng.integers(2**32)))
