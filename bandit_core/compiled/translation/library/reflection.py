"""Python's functions that ask about attributes and classes."""

from typing import TYPE_CHECKING

from ...origin import is_library, is_ours
from ..kinds import Given, Instance, Member, Static, Unsupported, class_of
from ..objects import attribute, constant_name, member, of_static, set_attribute
from ..registry import macro, macro_of_unions, replaces
from ..sources import MISSING
from ..values import UNKNOWN, Value, static

if TYPE_CHECKING:
    from ..translator import Translator


@replaces(getattr)
@macro_of_unions
def _get(t: "Translator", value: Value, name: Value, default: Value | None = None, /) -> Value:
    return t.split(value, lambda each: attribute(t, each, constant_name(name), default))


@replaces(setattr)
@macro_of_unions
def _set(t: "Translator", owner: Value, name: Value, value: Value, /) -> Value:
    return t.split(owner, lambda each: set_attribute(t, each, constant_name(name), value))


@replaces(hasattr)
@macro
def _has(t: "Translator", value: Value, name: Value, /) -> Value:
    kind, title = value.kind, constant_name(name)
    if value.known is t.types.game or value.known is t.types.given:
        is_property = isinstance(member(t, class_of(kind), title), property)
        return t.constant(is_property or of_static(t, value.known, title) is not None)
    if not isinstance(kind, Instance | Static | Member) and is_library(class_of(kind)):
        return t.constant(hasattr(class_of(kind), title))
    absent = static(MISSING)
    return t.split(attribute(t, value, title, absent), lambda v: t.constant(v.kind != absent.kind))


def _classes(classes: Value) -> Given:
    if classes.known is UNKNOWN:
        raise Unsupported("name the classes here, as in isinstance(move, tuple)")
    return classes.known


def _class_seen(t: "Translator", value: Value) -> type:
    """The library's own classes stand for others, which the user's code must not ask about."""
    cls = class_of(value.kind)
    if is_ours(cls) and not (t.frame.is_library or isinstance(value.kind, Static)):
        raise Unsupported("the class of this value cannot be asked when compiled: test for None")
    return cls


def _is_subclass(t: "Translator", cls: Given, classes: Value) -> Value:
    try:
        return t.constant(issubclass(cls, _classes(classes)))
    except TypeError as error:
        raise Unsupported(f"{error}: name a plain class") from None


@replaces(isinstance)
@macro
def is_instance(t: "Translator", value: Value, classes: Value, /) -> Value:
    return _is_subclass(t, _class_seen(t, value), classes)


@replaces(issubclass)
@macro
def is_subclass(t: "Translator", cls: Value, base: Value, /) -> Value:
    return _is_subclass(t, _classes(cls), base)


@replaces(type)
@macro
def type_of(t: "Translator", value: Value, /) -> Value:
    return static(_class_seen(t, value))


@replaces(callable)
@macro
def is_callable(t: "Translator", value: Value, /) -> Value:
    return t.constant(any("__call__" in vars(base) for base in class_of(value.kind).__mro__))
