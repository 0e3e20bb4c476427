"""How Python's functions take their arguments: as an integer, as a float, or by a user's method."""

import operator
import sys
from types import FunctionType
from typing import TYPE_CHECKING

from ...origin import is_library, is_ours
from .. import objects
from ..kinds import Given, Unsupported, class_of
from ..numbers import as_int, as_real, index_of, is_number
from ..objects import plain
from ..registry import macro, macro_of_unions, replaces
from ..values import Value, integer

if TYPE_CHECKING:
    from ..translator import Translator

#: The default of an argument that Python lets one leave out, but not give as None.
LEFT_OUT = object()


@macro
def defines(t: "Translator", value: Value, name: Value) -> Value:
    """Whether the method that a value has under `name` is one that the user wrote."""
    found = objects.member(t, cls := class_of(value.kind), name.known)
    is_used = found is getattr(cls, name.known, None)
    if not (is_used and isinstance(found, FunctionType)):
        return t.constant(False)
    # A dataclass's `__repr__` is a library's function under the name of the user's module.
    home = sys.modules.get(found.__globals__.get("__name__", ""))
    return t.constant(not (is_ours(found) or is_library(home)))


@macro
def has_method(t: "Translator", value: Value, name: Value) -> Value:
    """Whether a value's class has this method in the interpreter."""
    return t.constant(hasattr(class_of(value.kind), name.known))


@macro
def is_numeric(t: "Translator", value: Value) -> Value:
    return t.constant(is_number(value))


@macro_of_unions
def narrow(t: "Translator", value: Value) -> Value:
    """An integer as an int of one word, which a character's code must be."""
    return integer(index_of(t, value))


def given_int(result: Given) -> Given:
    """What a user's `__int__` or `__index__` has given."""
    if not isinstance(result, int):
        raise Unsupported("__int__ and __index__ must give an int: put int() around the result")
    return as_int(plain(result))


@replaces(operator.index)
def index(value: Given, /) -> Given:
    if type(value) is bool or (is_numeric(plain(value)) and has_method(value, "__index__")):
        return as_int(plain(value))
    if not defines(value, "__index__"):
        raise Unsupported("this must be an integer: put int() around it")
    return given_int(value.__index__())


def real(value: Given) -> Given:
    """A value as the functions of `math` take it."""
    if defines(value, "__float__") and not isinstance(value, float):
        return _given_float(value.__float__())
    if is_numeric(plain(value)):
        return as_real(plain(value))
    if not defines(value, "__index__"):
        raise Unsupported("this must be a number")
    return as_real(index(value))


def _given_float(result: Given) -> Given:
    if not isinstance(result, float):
        raise Unsupported("__float__ must give a float: put float() around the result")
    return as_real(result)
