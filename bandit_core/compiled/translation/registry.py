"""What translated code runs in place of Python's and NumPy's functions and methods."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from .emitter import Value
from .kinds import STAND_INS as STAND_INS
from .kinds import Emitted, Given

Function = TypeVar("Function", bound=Callable[..., Given])

#: By the `id` of a function or class, and by a class and the name of its method.
FUNCTIONS: dict[int, Callable[..., Given]] = {}
METHODS: dict[tuple[type, str], Callable[..., Given]] = {}


@dataclass(frozen=True)
class Macro(Emitted):
    """A function whose `emit` writes its code. That takes the translator, and then the values."""

    key: Hashable
    emit: Callable[..., Value] = field(compare=False)
    #: Otherwise `emit` is called for each kind that an argument may have.
    takes_unions: bool = False
    parameter_count: int | None = None

    def __call__(self, *arguments: Given) -> Given:
        raise RuntimeError("this function exists only in translated code")


@dataclass(frozen=True)
class Lazy(Emitted):
    """A generator. Its `emit` writes a loop, and is given what writes the code for each item."""

    key: Hashable
    emit: Callable[[Callable[[Value], object]], object] = field(compare=False)


def macro(emit: Callable[..., Value]) -> Macro:
    return Macro(emit.__name__, emit)


def macro_of_unions(emit: Callable[..., Value]) -> Macro:
    return Macro(emit.__name__, emit, takes_unions=True)


def replaces(*originals: object) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(map(id, originals), function))
        return function

    return register


def method(names: str, *classes: type) -> Callable[[Function], Function]:
    """Make a function the method, of each of `classes`, that has any of these `names`."""

    def register(function: Function) -> Function:
        METHODS.update({(cls, name): function for cls in classes for name in names.split()})
        return function

    return register


def replacement(function: Given) -> Given:
    """What stands for a function, or for a method taken from its class, such as `dict.fromkeys`."""
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    if isinstance(owner, type) and (owner, function.__name__) in METHODS:
        return METHODS[owner, function.__name__]
    return FUNCTIONS.get(id(function), function)
