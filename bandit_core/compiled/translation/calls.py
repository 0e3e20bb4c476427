"""Calls. A user's function is written once for each kind of arguments, and the library's inline."""

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import TYPE_CHECKING

import numpy as np

from ..origin import is_library, is_ours
from . import caches, functions, instances, objects
from .containers import parts_of
from .kinds import (
    Array,
    Given,
    Number,
    Static,
    Struct,
    Union,
    Unsupported,
    class_of,
    is_foreign,
)
from .numbers import as_type
from .registry import BORROWED, FUNCTIONS, SHARED, Macro, replacement
from .sources import MISSING, definition_of, is_trusted, yields
from .values import UNKNOWN, Value, static

if TYPE_CHECKING:
    from .translator import Translator

_PURE = (len, min, max, sum, abs, int, float, bool, str, tuple, frozenset, divmod, round, ord, chr)
_PURE_IDS = frozenset(map(id, _PURE))
_PLAIN = (tuple, list, str, dict, set, frozenset, type(None))
_CACHED = type(functools.cache(abs))
# These are given an attribute's name, which must stay a constant.
_INLINED = ("__getattr__", "__setattr__")
_ADVICE = {
    **dict.fromkeys(("input", "open"), "take the line out, or move it to show()"),
    **dict.fromkeys(("partial", "attrgetter", "methodcaller"), "write a lambda"),
    **dict.fromkeys(("bytes", "bytearray"), "use a tuple or a list of integers"),
    **dict.fromkeys(("urandom", "randbelow", "PCG64"), "draw from the `rng` that step is given"),
    "OrderedDict": "use a dict, which keeps its order too",
    "Fraction": "use a numerator and a denominator",
}


def folded(t: "Translator", function: Callable[..., Given], *values: Value) -> Value | None:
    """The result of a function with no effects, if the interpreter can work it out now."""
    if all(value.known is not UNKNOWN for value in values) and _are_plain(t, values):
        with contextlib.suppress(Exception), np.errstate(all="raise"):  # it will fail when it runs
            if _is_constant(result := function(*(value.known for value in values))):
                return t.constant(result)
    return None


def _are_plain(t: "Translator", values: tuple[Value, ...]) -> bool:
    """Whether no code of the user's could run in an operation on them."""
    return all(isinstance(value.kind, Number) for value in values) or all(
        isinstance(kind, Number | Array | Union) or class_of(kind) in _PLAIN
        for kind in t.types.reached_from(*(value.kind for value in values))
    )


def _is_constant(value: object) -> bool:
    if type(value) is tuple or type(value) is frozenset:
        return all(map(_is_constant, value))
    if type(value) is int:
        return abs(value) < 2**127
    is_number = isinstance(value, np.integer | np.bool_ | np.float32 | np.float64)
    return is_number or value is None or type(value) in (bool, float, str)


def call(
    t: "Translator", callee: Value, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    kind, function = callee.kind, callee.known
    if isinstance(kind, Struct) and kind.cls is MethodType and not is_foreign(kind):
        return call(t, static(kind.code.value), [*parts_of(callee), *arguments], keywords)
    if isinstance(kind, Struct) and kind.cls is FunctionType:
        return functions.call_closure(t, callee, arguments, keywords)
    if not isinstance(kind, Static) or function is t.types.game or not callable(function):
        if (found := objects.member(t, class_of(kind), "__call__")) is MISSING:
            objects.lacks(t, callee, "__call__", "a call")
        return call(t, static(found), [callee, *arguments], keywords)
    if id(function) in _PURE_IDS and not keywords and (found := folded(t, function, *arguments)):
        return found
    function = replacement(function)
    if isinstance(function, Macro):
        return _expand(t, function, arguments, keywords)
    if isinstance(function, FunctionType) and (function in BORROWED or not is_library(function)):
        return _call_function(t, function, arguments, keywords)
    if isinstance(function, MethodType) and not is_library(function.__func__):
        owner = static(function.__self__)  # one of the library's stand-ins
        return call(t, static(function.__func__), [owner, *arguments], keywords)
    if isinstance(function, type) and issubclass(function, np.generic) and len(arguments) == 1:
        return _expand(t, as_type, [*arguments, callee], keywords)
    if isinstance(function, enum.EnumType):
        return call(t, static(FUNCTIONS[id(enum.Enum)]), [callee, *arguments], keywords)
    if isinstance(function, type) and not is_library(function):
        return instances.construct(t, function, arguments, keywords)
    if isinstance(function, _CACHED):
        return caches.call(t, function, arguments, keywords)
    name = getattr(function, "__name__", type(function).__name__)
    advice = _ADVICE.get(name, "write it as a loop, in a function of your own")
    if hasattr(function, "py_func"):
        advice = "take its decorator off, since Numba's arithmetic is not Python's"
    raise Unsupported(f"{name}() cannot be compiled: {advice}")


@functools.lru_cache(maxsize=1024)
def _signature(function: Callable[..., Given]) -> inspect.Signature:
    return inspect.signature(function)


def _expand(
    t: "Translator", macro: Macro, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    code = macro.emit.__code__
    if keywords or code.co_kwonlyargcount or len(arguments) + 1 != code.co_argcount:
        try:
            _signature(macro.emit).bind(t, *arguments, **keywords)
        except TypeError as error:
            raise Unsupported(f"compiled code cannot make this call: {error}") from None
    if macro.takes_unions:
        return macro.emit(t, *arguments, **keywords)
    return t.split_all(arguments, lambda *options: macro.emit(t, *options, **keywords))


def _call_function(
    t: "Translator", function: FunctionType, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    node, lines = definition_of(function, t.texts)
    is_own = is_trusted(function)
    defaults = function.__defaults__ or (), function.__kwdefaults__ or {}
    if not is_own:
        t.readings.read((function, "code"), lambda _: function.__code__)
        if any(defaults):
            t.readings.read((function, "defaults"), lambda _: function.__defaults__)
            t.readings.read((function, "keywords"), lambda _: function.__kwdefaults__)
    given = functions.bind(node, arguments, keywords, *defaults, lambda v: t.constant(v, True))
    code = functions.Code(node, function, tuple(given), lines=lines, is_library=is_own)
    values = list(given.values())

    def emit(*parameters: Value) -> Value:
        return functions.run(t, code, parameters)

    with t.within(function):
        if yields(node):
            return functions.generator(code, values)
        if function.__name__ in _INLINED or any(map(functions.needs_its_frame, values)):
            return t.split_all(values, emit) if is_own else emit(*values)
        if function in SHARED:
            key = function, *(value.kind for value in values)
            return t.call(key, values, lambda *own: t.split_all(own, emit))
        if is_ours(function) or function in BORROWED:
            return t.split_all(values, emit)
        return t.call(function, values, emit)


def parameter_count(callee: Value) -> int | None:
    """How many arguments a function must have, by which `*move` can be spread out."""
    kind = callee.kind
    if isinstance(kind, Struct) and kind.cls is MethodType:
        count = parameter_count(static(kind.code.value))
        return count and count - 1
    if isinstance(kind, Struct) and kind.cls is FunctionType:
        syntax = kind.code.node.args
        return (
            None if syntax.vararg else len(syntax.posonlyargs + syntax.args) - len(syntax.defaults)
        )
    with contextlib.suppress(TypeError, ValueError):
        found = inspect.signature(callee.known).parameters.values()
        if all(each.kind is not each.VAR_POSITIONAL for each in found):
            return sum(each.default is each.empty for each in found)
    return None
