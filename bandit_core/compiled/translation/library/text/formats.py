"""Any value as text. Integers, text, bools, None and a user's own methods are compiled, and the
interpreter does the rest.
"""

import enum
import operator
import re
import string
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...containers import parts_of, record
from ...host import interpreted
from ...kinds import (
    SETS,
    Container,
    Given,
    Instance,
    Kind,
    Record,
    Union,
    Unsupported,
    class_of,
    options_of,
)
from ...registry import Macro, macro_of_unions, method, replaces
from ...set_slots import check_order
from ...values import Value, static
from ..protocols import defines, index
from .codes import as_text
from .digits import written

if TYPE_CHECKING:
    from ...translator import Translator

# Their text depends only on what a copy has too.
_SHOWN_AS_COPIED = (
    *(int, float, str, type(None), tuple, list, dict, deque, range, *SETS),
    *(enum.Enum, np.generic, np.ndarray),
)
_SIMPLE_PERCENT = re.compile("%([srd%])")


def _check_shown(t: "Translator", whole: Kind) -> None:
    for kind in t.types.reached_from(whole):
        cls = class_of(kind)
        if isinstance(kind, Container) and cls in SETS:
            check_order(t, kind)
        is_own = isinstance(kind, Instance) and cls.__repr__ is not object.__repr__
        is_plain = isinstance(kind, Union) or issubclass(cls, _SHOWN_AS_COPIED)
        if not (is_own or is_plain) or hasattr(cls, "default_factory"):
            raise Unsupported(
                f"the text of a {cls.__name__} may hold an address: "
                "use its parts, or give its class a __repr__"
            )


@macro_of_unions
def _shown(t: "Translator", function: Value, /, *values: Value, **named: Value) -> Value:
    """The text that the interpreter gives for copies of the values."""
    _check_shown(t, record([*values, *named.values()]).kind)
    return interpreted.emit(t, static(str), function, *values, **named)


def _given_text(result: Given) -> Given:
    if type(result) is not str:
        raise Unsupported("__str__, __repr__ and __format__ must give text: put str() around it")
    return result


@macro_of_unions
def _is_inherited(t: "Translator", cls: Value, name: Value) -> Value:
    """Whether a class has the method that all objects have under `name`."""
    return t.constant(getattr(cls.known, name.known) is getattr(object, name.known))


@replaces(repr)
def repr_(value: Given, /) -> Given:
    if defines(value, "__repr__"):
        return _given_text(value.__repr__())
    if value is None:
        return "None"
    if type(value) is bool:
        return "True" if value else "False"
    return written(value, 10, "") if type(value) is int else _shown(repr, value)


@replaces(str)
def str_(value: Given = "", /) -> Given:
    if defines(value, "__str__"):
        return _given_text(value.__str__())
    if type(value) is str:
        return value
    if isinstance(value, np.integer):
        return written(int(value), 10, "")
    return repr(value) if _is_inherited(type(value), "__str__") else _shown(str, value)


@replaces(ascii)
def ascii_(value: Given, /) -> Given:
    return interpreted(str, _escaped, repr(value))


def _escaped(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


@replaces(format)
def format_(value: Given, spec: Given = "", /) -> Given:
    spec = as_text(spec)
    if defines(value, "__format__"):
        return _given_text(value.__format__(spec))
    if _is_inherited(type(value), "__format__"):
        if spec != "":
            raise TypeError("this value takes no format: put str() around it")
        return str(value)
    is_simple = type(value) is str or type(value) is bool or _is_integer(value)
    return str(value) if is_simple and spec == "" else _shown(format, value, spec)


def _is_integer(value: Given) -> bool:
    return type(value) is int or isinstance(value, np.integer)


def _joined(t: "Translator", pieces: Iterator[Value]) -> Value:
    parts = record([piece for piece in pieces if piece.known != ""] or [t.constant("")])
    return t.invoke(str.join, t.constant(""), parts)


_CONVERSIONS: dict[str, Callable[[Given], str]] = {"s": str, "r": repr, "a": ascii}


def _fields(template: Given, count: int, names: set[str]) -> list[Given] | None:
    """Each piece of a constant template, with its argument's place or name, its spec and its
    conversion. None if any field is more than a plain argument, or is wrong.
    """
    try:
        pieces = list(string.Formatter().parse(template))
    except (TypeError, ValueError):
        return None
    found: list[Given] = []
    keys = [key for _, key, _, _ in pieces if key is not None]
    places = iter(range(count))
    for before, key, spec, conversion in pieces:
        if key is not None:
            own: Given = int(key) if key.isdecimal() else key or next(places, -1)
            is_known = own in range(count) or (own in names and own.isidentifier())
            is_mixed = key.isdecimal() and "" in keys
            if is_mixed or not is_known or "{" in str(spec) or (conversion or "s") not in "sra":
                return None
        found.append((before, None if key is None else own, spec, conversion))
    return found


def _filled(t: "Translator", template: Value, /, *values: Value, **named: Value) -> Value:
    fields = _fields(template.known, len(values), set(named))
    if fields is None:
        return _shown.emit(t, static(str.format), t.invoke(as_text, template), *values, **named)

    def pieces() -> Iterator[Value]:
        for before, key, spec, conversion in fields:
            yield t.constant(before)
            if key is not None:
                value = named[key] if isinstance(key, str) else values[key]
                value = t.invoke(_CONVERSIONS[conversion], value) if conversion else value
                yield t.invoke(format, value, t.constant(spec))

    return _joined(t, pieces())


method("format", str)(Macro("str.format", _filled, takes_unions=True))


def _percent(t: "Translator", template: Value, given: Value) -> Value:
    """A constant template with only %s, %r and %d is compiled."""
    is_tuple = issubclass(class_of(given.kind), tuple)
    values = parts_of(given) if isinstance(given.kind, Record) and is_tuple else [given]
    cut = _SIMPLE_PERCENT.split(template.known) if type(template.known) is str else ["%"]
    letters = [letter for letter in cut[1::2] if letter != "%"]
    is_simple = "%" not in "".join(cut[::2]) and len(letters) == len(values)
    is_simple &= isinstance(given.kind, Record) or not is_tuple
    for letter, value in zip(letters, values, strict=False):
        classes = map(class_of, options_of(value.kind))
        is_simple &= letter != "d" or all(issubclass(cls, int | np.integer) for cls in classes)
    if not is_simple:
        return _shown.emit(t, static(operator.mod), t.invoke(as_text, template), given)

    def pieces() -> Iterator[Value]:
        waiting = iter(values)
        for place, piece in enumerate(cut):
            if place % 2 == 0 or piece == "%":
                yield t.constant(piece)
            else:
                yield t.invoke(_CONVERSIONS.get(piece, _in_decimal), next(waiting))

    return _joined(t, pieces())


def _in_decimal(value: Given) -> Given:
    return written(index(value), 10, "")


method("__mod__", str)(Macro("str.__mod__", _percent))
