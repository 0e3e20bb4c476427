"""What translated code runs in place of Python's and NumPy's functions and methods."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from types import BuiltinMethodType
from typing import TypeVar

from .kinds import STAND_INS as STAND_INS
from .kinds import Emitted, Given
from .values import Value

Function = TypeVar("Function", bound=Callable[..., Given])

#: By the `id` of a function or class, and by a class and the name of its method.
FUNCTIONS: dict[Hashable, Callable[..., Given]] = {}
METHODS: dict[tuple[type, str], Callable[..., Given]] = {}
#: By a function's `id`: what takes the place of `function(*items)`, for items of any number.
SPREAD: dict[int, Callable[..., Given]] = {}
#: The library's functions that are written once, and not at each call.
SHARED: set[object] = set()
#: Functions of Python's own library that are written in Python, and are translated as they are.
BORROWED: set[object] = set()


@dataclass(frozen=True)
class Macro(Emitted):
    """A function whose `emit` writes its code. That takes the translator, and then the values."""

    key: Hashable
    emit: Callable[..., Value] = field(compare=False)
    #: Otherwise `emit` is called for each kind that an argument may have.
    takes_unions: bool = False

    def __call__(self, *arguments: Given) -> Given:
        raise RuntimeError("this function exists only in translated code")


@dataclass(frozen=True)
class Lazy(Emitted):
    """A loop, for the library to run at once. `emit` is given what writes the code for an item."""

    key: Hashable
    emit: Callable[[Callable[[Value], object]], object] = field(compare=False)


def macro(emit: Callable[..., Value]) -> Macro:
    return Macro(emit, emit)


def macro_of_unions(emit: Callable[..., Value]) -> Macro:
    return Macro(emit, emit, takes_unions=True)


def replaces(*originals: object) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(map(_key_of, originals), function))
        return function

    return register


def spreads(*originals: object) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        SPREAD.update(dict.fromkeys(map(id, originals), function))
        return function

    return register


def shared(function: Function) -> Function:
    SHARED.add(function)
    return function


def method(names: str, *classes: type) -> Callable[[Function], Function]:
    """Make a function the method, of each of `classes`, that has any of these `names`."""

    def register(function: Function) -> Function:
        METHODS.update({(cls, name): function for cls in classes for name in names.split()})
        return function

    return register


def _key_of(function: Given) -> Hashable:
    """A method of a class itself, such as `dict.fromkeys`, is a new object each time."""
    owner = getattr(function, "__self__", None)
    is_of_class = isinstance(owner, type) and isinstance(function, BuiltinMethodType)
    return (owner, function.__name__) if is_of_class else id(function)


def replacement(function: Given) -> Given:
    """What stands for a function, or for a method taken from its class, such as `list.sort`."""
    owner = getattr(function, "__objclass__", None)
    if isinstance(owner, type) and (owner, function.__name__) in METHODS:
        return METHODS[owner, function.__name__]
    return FUNCTIONS.get(_key_of(function), function)
