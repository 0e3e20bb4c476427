"""Whether a plain game takes chance from anywhere but the `rng` that it is given.

A step that has drawn nothing is certain, so the search need not repeat it, and can prove things
through it. That holds only while every other random source is seen to be left alone.
"""

import functools
import pickle
import random
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

SOURCES = (random.Random, np.random.Generator, np.random.RandomState)
# Code that uses these can draw without changing anything that could be watched.
_UNSEEN = frozenset({"default_rng", "Random", "RandomState", "SystemRandom", "secrets", "urandom"})
_DEEPEST = 3


class HiddenChance(Exception):
    """A run has taken steps to be certain that were not. It has to be made again."""


class WatchedGenerator(np.random.Generator):
    """Notes in `uses` that it has been used, which is quicker than comparing its state."""

    uses: list[bool]

    def __getattribute__(self, name: str) -> object:
        super().__getattribute__("uses")[0] = True
        return super().__getattribute__(name)


class Watch:
    """The states of the global random sources, and of those that `rules` and `state` hold."""

    def __init__(self, rules: object, state: object) -> None:
        self._owners = rules, state, *_modules_of(type(rules))
        self._before = self._states()

    def has_changed(self) -> bool:
        return self._states() != self._before

    def _states(self) -> list[object]:
        sources = [source for owner in self._owners for source in _sources_in(owner, _DEEPEST)]
        return [random.getstate(), _global_numpy_state(), *map(_state_of, sources)]


@functools.cache
def may_draw_unseen(cls: type) -> bool:
    """Whether `step`, or a method or function that it names, makes a random source of its own."""
    waiting, seen = ["step", "actions"], set[str]()
    namespaces = [vars(base) for base in cls.__mro__] + [vars(each) for each in _modules_of(cls)]
    namespaces += [
        vars(member)
        for module in _modules_of(cls)
        for member in vars(module).values()
        if isinstance(member, type) and member.__module__ == module.__name__
    ]
    while waiting:
        seen.add(name := waiting.pop())
        for function in (namespace.get(name) for namespace in namespaces):
            if isinstance(function := getattr(function, "__func__", function), FunctionType):
                waiting += set(names_in(function.__code__)) - seen
    return not seen.isdisjoint(_UNSEEN)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _modules_of(cls: type) -> list[ModuleType]:
    names = dict.fromkeys(base.__module__ for base in cls.__mro__[:-1])
    return [sys.modules[name] for name in names if name in sys.modules]


def _sources_in(owner: object, depth: int) -> Iterator[object]:
    """Among its attributes, and those of its class and of the objects that it holds."""
    is_module = isinstance(owner, ModuleType)
    members = [*getattr(owner, "__dict__", {}).values(), *vars(type(owner)).values()]
    for member in owner if isinstance(owner, tuple) else members:
        source = getattr(member, "__self__", None) if callable(member) else member
        if isinstance(source, SOURCES):
            yield source
        elif depth and not (is_module or callable(member) or isinstance(member, ModuleType)):
            yield from _sources_in(member, depth - 1) if hasattr(member, "__dict__") else ()


def _global_numpy_state() -> object:
    _, words, *rest = np.random.get_state()
    return np.asarray(words).tobytes(), rest


def _state_of(source: object) -> object:
    if isinstance(source, random.SystemRandom):
        return object()  # it has no state, so it can never be seen to be left alone
    if isinstance(source, random.Random):
        return source.getstate()
    if isinstance(source, np.random.RandomState):
        return pickle.dumps(source.get_state())
    return pickle.dumps(source)
