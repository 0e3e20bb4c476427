"""Attributes and methods, and the instances of the user's classes."""

import dataclasses
import functools
import inspect
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING

from ..origin import is_library, is_ours
from . import arrays
from .containers import READ_ONLY_CAUSE, parts_of, record
from .emitter import UNKNOWN, LimitError, Value, static
from .kinds import (
    Array,
    Given,
    Instance,
    Number,
    Record,
    Static,
    Unsupported,
    class_of,
    fields_of,
    instance_of,
)
from .registry import METHODS, Macro, macro, method, replaces
from .sources import MISSING

if TYPE_CHECKING:
    from .translator import Translator


def member(t: "Translator", cls: type, name: str, after: type | None = None) -> Given:
    """What a class has under `name`, or MISSING. For `super()`, look only `after` a base."""
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    for base in bases:
        found = METHODS.get((base, name), MISSING)
        if found is MISSING and not is_library(base):
            reader = functools.partial(_class_member, base, name)
            found = reader(None) if is_ours(base) else t.readings.read((base, name), reader)
        if found is not MISSING and not _is_generated(found):
            return found
    return MISSING


def _class_member(cls: type, name: str, game: object) -> object:
    return vars(cls).get(name, MISSING)


def _is_generated(found: object) -> bool:
    """Whether `dataclass`, `namedtuple` or `__slots__` has made it, so that it has no source."""
    if isinstance(found, FunctionType):
        return is_library(found) or found.__code__.co_qualname.startswith("__create_fn__")
    return found is None or inspect.ismemberdescriptor(found)


def special(t: "Translator", name: str, value: Value, *others: Value) -> Value | None:
    """The result of a method such as `__len__`, or None if the value's class has none."""
    found = member(t, class_of(value.kind), name)
    return None if found is MISSING else t.invoke(found, value, *others)


def attribute(t: "Translator", value: Value, name: str) -> Value:
    kind, cls = value.kind, class_of(value.kind)
    if name == "__class__":
        return static(cls)
    if isinstance(kind, Array) and (own := arrays.attribute(t, value, name)):
        return own
    if isinstance(kind, Record) and name in (names := _field_names(kind)):
        return parts_of(value)[names.index(name)]
    if isinstance(kind, Instance) and name in t.types.fields.get(cls, ()):
        return _field(t, value, name)
    is_namespace = isinstance(value.known, ModuleType | type) or any(
        value.known is each for each in (t.types.game, t.types.given)
    )
    found = member(t, cls, name)
    is_property = isinstance(found, property | functools.cached_property)
    if found is not MISSING and (is_property or not is_namespace):
        return bound(t, value, found)
    if isinstance(kind, Static | Number) and value.known is not UNKNOWN:
        found = _static_attribute(t, value.known, name)
        if found is not MISSING:
            t.note_stand_in(value.known, name, found)
            return t.constant(found, is_lasting=True)
    if is_library(cls) or is_ours(cls):
        title = getattr(value.known, "__name__", "rng" if is_ours(cls) else cls.__name__)
        raise Unsupported(f"{title}.{name} cannot be compiled: write it as a loop, or with indices")
    raise Unsupported(f"a {cls.__name__} has no attribute {name}: set it in __init__")


def _field_names(kind: Record) -> tuple[str, ...]:
    return ("start", "stop", "step") if kind.cls is slice else getattr(kind.cls, "_fields", ())


def _static_attribute(t: "Translator", owner: object, name: str) -> object:
    if owner is t.types.game:
        return t.readings.read(name, lambda game: getattr(game, name, MISSING))
    if owner is t.types.given:  # it is the toolkit's own, so it is not watched for changes
        return getattr(owner, name, MISSING)
    return t.readings.read((id(owner), name), lambda _: getattr(owner, name, MISSING))


def bound(t: "Translator", value: Value, found: Given) -> Value:
    """A member of its class, as `value` shows it."""
    if isinstance(found, property | functools.cached_property):
        return t.invoke(found.fget if isinstance(found, property) else found.func, value)
    if isinstance(found, staticmethod):
        return static(found.__func__)
    if isinstance(found, classmethod):
        value, found = static(class_of(value.kind)), found.__func__
    if not callable(found) or isinstance(found, type):
        return t.constant(found, is_lasting=True)

    def emit(t: "Translator", /, *arguments: Value, **keywords: Value) -> Value:
        return t.apply(static(found), [value, *arguments], keywords)

    count = None
    if isinstance(found, FunctionType):
        count = found.__code__.co_argcount - len(found.__defaults__ or ()) - 1
    return static(Macro((t.path, found), emit, True, count))


def _field(t: "Translator", value: Value, name: str) -> Value:
    cls = class_of(value.kind)
    if value.known is not UNKNOWN and name in fields_of(value.known):
        t.note_stand_in(value.known, name, found := getattr(value.known, name))
        return t.constant(found)
    bit, start, kind = t.types.layout(cls)[0][name]
    is_unset = t.test("eq", t.compute("and", t.load(value.word), bit), 0)
    if (default := member(t, cls, name)) is not MISSING:
        return t.choose(
            is_unset, lambda: bound(t, value, default), lambda: t.read(kind, value.word, start)
        )
    t.refuse(is_unset, AttributeError, f"this {cls.__name__} has no {name} yet")
    return t.read(kind, value.word, start)


def set_attribute(t: "Translator", owner: Value, name: str, value: Value) -> None:
    if not isinstance(owner.kind, Instance):
        raise Unsupported(
            "compiled code can change only the objects of a state: keep this in the state, "
            "or take the line out"
        )
    if isinstance(found := member(t, owner.kind.cls, name), property):
        t.invoke(found.fset, owner, value)
        return
    value = t.convert(value, t.types.widen(t.types.field(owner.kind.cls, name), value.kind))
    (bit, start, _), present = t.types.layout(owner.kind.cls)[0][name], t.load(owner.word)
    t.refuse(t.test("slt", present, 0), LimitError, READ_ONLY_CAUSE)
    t.store(t.compute("or", present, bit), owner.word)
    t.write(value, owner.word, start)


@macro
def plain(t: "Translator", value: Value) -> Value:
    """The number or the text that a member of an Enum also is. Any other value is unchanged."""
    return value


@replaces(object.__new__)
@macro
def blank(t: "Translator", cls: Value) -> Value:
    t.store(0, address := t.allocate(t.types.layout(cls.known)[1]))
    return Value(instance_of(cls.known), (address,))


@macro
def shallow_copy(t: "Translator", value: Value) -> Value:
    if not isinstance(value.kind, Instance):
        return value
    size = t.types.layout(value.kind.cls)[1]
    t.copy_bytes(address := t.allocate(size), value.word, str(8 * size))
    t.store(t.compute("and", t.load(address), 2**63 - 1), address)
    return Value(value.kind, (address,))


def construct(
    t: "Translator", cls: type, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return record(list(_arguments_for(t, cls, arguments, keywords).values()), cls)
    if cls is type(t.types.game):
        raise Unsupported(f"compiled code cannot make a {cls.__name__}: make it in __init__")
    instance = blank.emit(t, static(cls))
    if dataclasses.is_dataclass(cls) and _is_generated(inspect.getattr_static(cls, "__init__")):
        given = _arguments_for(t, cls, arguments, keywords)
        for each in dataclasses.fields(cls):
            if each.default_factory is not dataclasses.MISSING and each.name not in given:
                given[each.name] = t.invoke(each.default_factory)
        for name, value in given.items():
            set_attribute(t, instance, name, value)
        special(t, "__post_init__", instance)
    elif (initialise := member(t, cls, "__init__")) is not MISSING:
        t.apply(static(initialise), [instance, *arguments], keywords)
    return instance


def _arguments_for(
    t: "Translator", cls: type, arguments: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    """The value of each field, less those that a dataclass makes anew each time."""
    signature = inspect.signature(cls)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"{cls.__name__}: {error}") from None
    return {
        name: t.stored(given[name]) if name in given else t.constant(each.default, True)
        for name, each in signature.parameters.items()
        if name in given or type(each.default).__module__ != "dataclasses"
    }


@replaces(dataclasses.replace)
@method("_replace", tuple)
@macro
def replaced(t: "Translator", value: Value, /, **changes: Value) -> Value:
    cls = class_of(value.kind)
    if dataclasses.is_dataclass(cls):
        names = tuple(each.name for each in dataclasses.fields(cls) if each.init)
    elif not (names := getattr(cls, "_fields", ())):
        raise Unsupported("this must be a NamedTuple or a dataclass")
    kept = {name: attribute(t, value, name) for name in names if name not in changes}
    return construct(t, cls, [], kept | changes)


@replaces(isinstance)
@macro
def is_instance(t: "Translator", value: Value, classes: Value) -> Value:
    if classes.known is UNKNOWN:
        raise Unsupported("name the classes here, as in isinstance(move, tuple)")
    return t.constant(issubclass(class_of(value.kind), classes.known))


@replaces(type)
@macro
def type_of(t: "Translator", value: Value) -> Value:
    return static(class_of(value.kind))


@replaces(hasattr)
@macro
def has_attribute(t: "Translator", value: Value, name: Value) -> Value:
    if not isinstance(value.kind, Static) or name.known is UNKNOWN:
        raise Unsupported("hasattr cannot be compiled here: set the attribute to None in __init__")
    return t.constant(_static_attribute(t, value.known, name.known) is not MISSING)


@replaces(issubclass)
@macro
def is_subclass(t: "Translator", cls: Value, base: Value) -> Value:
    return t.constant(issubclass(cls.known, base.known))


@replaces(getattr)
@macro
def named_attribute(t: "Translator", value: Value, name: Value) -> Value:
    if name.known is UNKNOWN:
        raise Unsupported("getattr needs a constant name when compiled: use if, or a dict")
    return attribute(t, value, name.known)
