"""Attributes and methods."""

import enum
import functools
import inspect
from collections import namedtuple
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, NoReturn

from ..origin import is_library, is_ours
from . import arrays, exceptions, instances
from .containers import READ_ONLY_CAUSE, check_storable, item_at, parts_of, struct
from .emitter import LimitError
from .hashability import is_generated
from .inference import overrides
from .kinds import (
    Array,
    Given,
    Instance,
    Member,
    Number,
    Record,
    Static,
    Unsupported,
    class_of,
    fields_of,
    is_foreign,
    slots_of,
)
from .registry import BORROWED, METHODS, Macro, macro, macro_of_unions, method, replaces
from .sources import MISSING, is_trusted
from .values import NONE, UNKNOWN, Value, integer, static

if TYPE_CHECKING:
    from .translator import Translator

_FIELD_GETTER = type(vars(namedtuple("Sample", "field"))["field"])
_BINDING = (FunctionType, Macro, type(functools.cache(abs)))


class Attributes:
    """The class of an instance's `__dict__`."""


def member(t: "Translator", cls: type, name: str, after: type | None = None) -> Given:
    """What a class has under `name`, or MISSING. For `super()`, look only `after` a base."""
    for base in cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__:
        if (base, name) in METHODS:
            return METHODS[base, name]
        reader = functools.partial(_class_member, base, name)
        found = reader(None) if is_trusted(base) else t.readings.read((base, name), reader)
        if isinstance(found, FunctionType) and found in BORROWED:
            return found
        if found is MISSING or (is_library(base) and found is not None):
            continue
        if isinstance(found, functools.cached_property):
            return found
        if is_generated(found):
            return instances.generated(base, name)
        is_others = inspect.isroutine(found) and is_library(getattr(found, "__func__", found))
        if name == "_replace" and is_others:
            return instances.replaced_fields
        if found is object.__hash__ or inspect.ismemberdescriptor(found) or is_others:
            return MISSING
        return found
    return MISSING


def _class_member(cls: type, name: str, game: object) -> object:
    return vars(cls).get(name, MISSING)


def has_own(cls: type, name: str) -> bool:
    """Whether a class has a method that is not just that of all objects."""
    return any(name in vars(base) for base in cls.__mro__[:-1])


def is_users(found: Given) -> bool:
    """Whether a member has come with the user's class."""
    if isinstance(found, Macro):
        return instances.is_generated_method(found)
    return found is not MISSING and (found in BORROWED or not is_ours(found))


def special(t: "Translator", name: str, value: Value, *others: Value) -> Value | None:
    """The result of a method such as `__len__`, or None if the value's class has none."""
    check_visible(value)
    if (found := member(t, class_of(value.kind), name)) is MISSING:
        return None
    return t.apply(bound(t, value, found), list(others), {})


def required(t: "Translator", name: str, title: str, value: Value, *others: Value) -> Value:
    return special(t, name, value, *others) or lacks(t, value, name, title)


def lacks(t: "Translator", value: Value, name: str, title: str) -> NoReturn:
    """Raise Python's error, if Python has no such special method either. Otherwise refuse it."""
    check_visible(value)
    cls = class_of(value.kind)
    if isinstance(value.kind, Array) or is_ours(cls) or any(name in vars(b) for b in cls.__mro__):
        raise Unsupported(f"{title} cannot be compiled for a {cls.__name__}: use a list or a loop")
    t.fail(TypeError, f"{title} is not possible for a {cls.__name__}")


def check_visible(value: Value) -> None:
    if not is_foreign(value.kind):
        return
    cls, advice = class_of(value.kind), "use a list, tuple, dict, set, array or a plain class"
    if cls is int:
        raise Unsupported("an integer is too large for compiled code, which holds 127 bits")
    if issubclass(cls, enum.Enum):
        advice = "use a plain Enum, an IntEnum, or the bits of an integer"
    elif issubclass(cls, str):
        advice = "put str() around it where it is made"
    elif cls.__module__ == "numpy":
        advice = "an array must hold numbers; else use a list"
    elif cls.__module__ == "logging":
        advice = "take the line out, or use print"
    raise Unsupported(f"this {cls.__name__} cannot be compiled: {advice}")


def attribute(t: "Translator", value: Value, name: str, default: Value | None = None) -> Value:
    """`default` is the value where Python would raise an AttributeError."""
    kind, cls = value.kind, class_of(value.kind)

    def missing() -> Value:
        if isinstance(kind, Instance) and member(t, cls, "__getattr__") is not MISSING:
            if default:
                raise Unsupported("hasattr cannot be compiled for a class with __getattr__")
            if sum(each.function.__name__ == "__getattr__" for each in t.frame.callers()) > 1:
                t.fail(LimitError, f"__getattr__ keeps asking for {name}")
            return required(t, "__getattr__", name, value, t.constant(name))
        return default or t.fail(AttributeError, f"this {cls.__name__} has no attribute {name}")

    if name == "__class__":
        return static(cls)
    check_visible(value)
    if isinstance(kind, Array) and (own := arrays.attribute(t, value, name)):
        return own
    found = member(t, cls, name)
    if isinstance(found, property):
        if default or overrides(cls, "__getattr__"):
            return exceptions.unless(t, AttributeError, lambda: bound(t, value, found), missing)
        return bound(t, value, found)
    is_overridden = found is not MISSING and type(found) is not _FIELD_GETTER
    if isinstance(kind, Record) and name in (order := _field_names(kind)) and not is_overridden:
        return parts_of(value)[order.index(name)]
    if isinstance(kind, Member) and found is MISSING and _is_data_of(cls, name):
        return _of_member(t, value, lambda each: getattr(each, name))
    if isinstance(kind, Instance):
        if name == "__dict__":
            return struct([value], Attributes)
        if name in t.types.fields.get(cls, ()):
            return _field(
                t, value, name, missing if found is MISSING else lambda: bound(t, value, found)
            )
    if _is_namespace(t, value) or (found is MISSING and isinstance(kind, Static)):
        return of_static(t, value.known, name) or missing()
    if found is not MISSING:
        return bound(t, value, found)
    if name not in slots_of(cls) and (hasattr(cls, name) or is_ours(cls)):
        raise Unsupported(f"{cls.__name__}.{name} cannot be compiled: write it as a loop")
    return missing()


def _is_namespace(t: "Translator", value: Value) -> bool:
    owners = t.types.game, t.types.given
    return isinstance(value.known, ModuleType | type) or any(value.known is o for o in owners)


def _field_names(kind: Record) -> tuple[str, ...]:
    return ("start", "stop", "step") if kind.cls is slice else getattr(kind.cls, "_fields", ())


def of_static(t: "Translator", owner: Given, name: str) -> Value | None:
    is_users_class = isinstance(owner, type) and not is_library(owner)
    if is_users_class and isinstance(own := member(t, owner, name), Macro):
        return static(own)
    if owner is t.types.game:
        found = t.readings.read(name, lambda game: getattr(game, name, MISSING))
    elif owner is t.types.given:  # it is the toolkit's own, so it is not watched for changes
        found = getattr(owner, name, MISSING)
    elif is_ours(type(owner)) and not hasattr(owner, name):
        raise Unsupported(f"rng.{name} cannot be compiled: build it from rng.random()")
    else:
        found = t.readings.read((id(owner), name), lambda _: getattr(owner, name, MISSING))
    if found is MISSING:
        return None
    t.note_stand_in(owner, name, found)
    return t.constant(found, is_lasting=True)


def _is_data_of(cls: Given, name: str) -> bool:
    return name in ("name", "value") or all(name in vars(each) for each in cls)


def _of_member(t: "Translator", value: Value, read: Callable[[Given], Given]) -> Value:
    if value.known is not UNKNOWN:
        return t.constant(read(value.known), is_lasting=True)
    found = list(map(read, class_of(value.kind)))  # type: ignore[call-overload]
    are_in_a_row = all(type(each) is int and each == found[0] + n for n, each in enumerate(found))
    if are_in_a_row and abs(found[0]) < 2**62:
        return integer(t.compute("add", value.word, found[0]))
    return item_at(t, t.constants.table(found), value.word)


@macro
def plain(t: "Translator", value: Value) -> Value:
    """The number or the text that a member of an Enum also is. Any other value is unchanged."""
    if not (isinstance(value.kind, Member) and issubclass(value.kind.cls, int | str)):
        return value
    is_text = issubclass(value.kind.cls, str)
    return _of_member(t, value, str.__str__ if is_text else int.__int__)


def bound(t: "Translator", value: Value, found: Given) -> Value:
    """A member of its class, as `value` shows it."""
    if isinstance(found, property):
        return t.invoke(found.fget, value)
    if isinstance(found, functools.cached_property):
        return _computed_once(t, value, found)
    if isinstance(found, staticmethod):
        return static(found.__func__)
    if isinstance(found, classmethod):
        value, found = static(class_of(value.kind)), found.__func__
    if isinstance(found, _BINDING):
        owner = value if is_users(found) else plain.emit(t, value)
        return struct([owner], MethodType, Static(found))
    if hasattr(type(found), "__get__"):
        raise Unsupported(
            f"a {type(found).__name__} cannot be compiled: use a method or a property"
        )
    return t.constant(found, is_lasting=True)


def _computed_once(t: "Translator", value: Value, found: Given) -> Value:
    if not isinstance(value.kind, Instance):
        raise Unsupported("cached_property cannot be compiled here: use property")
    result = t.invoke(found.func, value)
    # What must not change cannot keep the value, but then nothing that it depends on can change.
    is_writable = t.test("sge", t.load(value.word), 0)
    t.when(is_writable, lambda: set_field(t, value, found.attrname, result))
    return result


def inherited(t: "Translator", after: Given, own: Value, name: str) -> Value:
    """`super(after, own).name`."""
    is_class = isinstance(own.known, type)
    cls = own.known if is_class else class_of(own.kind)
    if not (isinstance(after, type) and issubclass(cls, after)):
        raise Unsupported("write super() with no arguments")
    if (found := member(t, cls, name, after)) is MISSING:
        raise Unsupported(f"super().{name} cannot be compiled: take the call out")
    if is_class:
        is_bound = isinstance(found, classmethod)
        return struct([own], MethodType, Static(found.__func__)) if is_bound else static(found)
    return bound(t, own, found)


def _field(t: "Translator", value: Value, name: str, otherwise: Callable[[], Value]) -> Value:
    if value.known is not UNKNOWN and name in fields_of(value.known):
        t.note_stand_in(value.known, name, found := fields_of(value.known)[name])
        return t.constant(found, is_lasting=True)
    bit, start, kind = t.types.layout(class_of(value.kind))[0][name]
    is_unset = t.test("eq", t.compute("and", t.load(value.word), bit), 0)
    return t.choose(t.unlikely(is_unset), otherwise, lambda: t.read(kind, value.word, start))


def set_attribute(t: "Translator", owner: Value, name: str, value: Value) -> None:
    if not special(t, "__setattr__", owner, t.constant(name), value):
        lacks(t, owner, "__setattr__", "setting an attribute")


@replaces(object.__setattr__)
@method("__setattr__", object)
@macro_of_unions
def _set_directly(t: "Translator", owner: Value, name: Value, value: Value, /) -> Value:
    def emit(owner: Value) -> None:
        cls, title = class_of(owner.kind), constant_name(name)
        if isinstance(owner.kind, Record | Number) or owner.known is None:
            t.fail(AttributeError, f"the {title} of a {cls.__name__} cannot be set")
        if not isinstance(owner.kind, Instance) or title in ("__dict__", "__class__"):
            raise Unsupported(
                "compiled code can change only the objects of a state: keep this in the state, "
                "or take the line out"
            )
        if isinstance(found := member(t, cls, title), property) and found.fset:
            t.invoke(found.fset, owner, value)
        elif isinstance(found, property) or not (cls.__dictoffset__ or title in slots_of(cls)):
            t.fail(AttributeError, f"the {title} of a {cls.__name__} cannot be set")
        elif hasattr(type(found), "__set__"):
            raise Unsupported(f"a {type(found).__name__} cannot be compiled: use a property")
        else:
            set_field(t, owner, title, value)

    return t.split(owner, emit)


def set_field(t: "Translator", owner: Value, name: str, value: Value) -> None:
    cls = class_of(owner.kind)
    value = t.convert(value, t.types.widen(t.types.field(cls, name), check_storable(value.kind)))
    (bit, start, _), present = t.types.layout(cls)[0][name], t.load(owner.word)
    t.refuse(t.test("slt", present, 0), LimitError, READ_ONLY_CAUSE)
    t.store(t.compute("or", present, bit), owner.word)
    t.write(value, owner.word, start)


def each_field(t: "Translator", value: Value, body: Callable[[str, int, Value], object]) -> None:
    """Write `body` for the name, the first word and the value of each field that is set."""
    for name, (bit, start, kind) in t.types.layout(class_of(value.kind))[0].items():

        def emit(name: str = name, start: int = start, kind: Given = kind) -> None:
            body(name, start, t.read(kind, value.word, start))

        with t.within(name):
            t.when(t.test("ne", t.compute("and", t.load(value.word), bit), 0), emit)


@method("update", Attributes)
@macro
def _update(t: "Translator", own: Value, other: Value, /) -> Value:
    if class_of(other.kind) is not Attributes:
        raise Unsupported("__dict__.update is compiled only for another __dict__: set each one")
    (target,), (source,) = parts_of(own), parts_of(other)
    slots = slots_of(class_of(source.kind))

    def take(name: str, start: int, part: Value) -> None:
        if name not in slots:
            set_field(t, target, name, part)

    each_field(t, source, take)
    return NONE


def constant_name(name: Value) -> str:
    if type(name.known) is not str:
        raise Unsupported("an attribute's name must be a constant when compiled: use if, or a dict")
    return name.known
