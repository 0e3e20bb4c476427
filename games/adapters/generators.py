"""The generators of random numbers that a user's objects hold, and how to leave them unadvanced."""

import contextlib
import enum
import math
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

import numpy as np

from bandit_core.compiled.origin import is_library, is_ours

from ..contents import fields_of, is_scalar
from ..game import AnyRules, AnyState, Game
from .marking import is_compiled
from .parts import held_by
from .plain import PythonGame
from .readings import Reading
from .sources import generators_among, own_bits, reading_of, reseeded, set_state, state_of

#: A game's tables may be huge, and the search for its generators must still be brief.
MOST_PARTS = 50_000
_CONTAINERS = (list, tuple, deque, dict)
_HAVE_BITS = (np.random.Generator, np.random.RandomState)
_Link = tuple[AnyState, AnyState, AnyState]


def parts_of(value: AnyState) -> Iterable[tuple[AnyState, AnyState]]:
    """What a container or an object of the user's holds, each with its index, key or name."""
    if isinstance(value, list | tuple | deque):
        return enumerate(value)
    if isinstance(value, dict):
        return value.items()
    is_closed = isinstance(value, type | ModuleType | enum.Enum) or is_library(type(value))
    return () if is_closed else fields_of(value).items()


def links_from(roots: Iterable[AnyState], most_parts: float = math.inf) -> Iterator[_Link]:
    """For each object that can be reached from `roots`, nearest first: its holder, key and self.

    It leaves out a holder whose parts would bring their number over `most_parts`.
    """
    waiting = list(roots)
    seen = set(map(id, waiting))
    for holder in waiting:
        if (size := len(holder) if isinstance(holder, _CONTAINERS) else 1) > most_parts:
            continue
        most_parts -= size
        for key, part in parts_of(holder):
            if not is_scalar(part):
                yield holder, key, part
                if id(part) not in seen:
                    seen.add(id(part))
                    waiting.append(part)


class Generators:
    """Python's and NumPy's global generators, and those that a game's code can name."""

    def __init__(self, rules: AnyRules) -> None:
        classes = type(rules).__mro__[:-1]
        modules = [sys.modules[cls.__module__] for cls in classes if cls.__module__ in sys.modules]
        held = [
            random.random,
            np.random.rand,
            *(part for _, _, part in links_from([rules], MOST_PARTS)),
        ]
        held += [value for owner in (*classes, *modules) for value in list(vars(owner).values())]
        held += Reading(rules).parts
        held = [getattr(each, "__self__", None) if callable(each) else each for each in held]
        held += held_by([each for each in held if isinstance(each, _HAVE_BITS)])
        self._sources = {id(each): each for each in generators_among(held)}
        self._reached: dict[int, AnyState] = {}

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Undo the draws of this block. The next such block goes on from where this one ended."""
        before = {key: (state_of(each), reading_of(each)) for key, each in self._sources.items()}
        try:
            for key, state in self._reached.items():
                set_state(self._sources[key], state)
            yield
        finally:
            for key, source in self._sources.items():
                if reading_of(source) != before[key][1]:
                    self._reached[key] = state_of(source)
                    set_state(source, before[key][0])

    def seeded(self, seed: int) -> contextlib.AbstractContextManager[None]:
        """In this block, `seed` decides their draws. After it, they are as they were."""
        return reseeded(list(self._sources.values()), own_bits(seed))


def seeder_for(game: Game) -> Callable[[int], contextlib.AbstractContextManager[None]]:
    """For a real game's steps, which must go the same way when a stored game is played again."""
    if isinstance(game, PythonGame) and not is_ours(game.users_rules):
        return Generators(game.users_rules).seeded
    return lambda seed: contextlib.nullcontext()


def leaving_generators(game: Game) -> contextlib.AbstractContextManager[None]:
    """For trial games in the interpreter. The search of a compiled game leaves them as they are."""
    if isinstance(game, PythonGame) and is_compiled(game):
        return Generators(game.users_rules).borrowed()
    return contextlib.nullcontext()
