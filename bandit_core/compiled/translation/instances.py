"""Makes the instances of the user's classes, and the methods that `dataclass` writes for them."""

import abc
import dataclasses
import functools
import inspect
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import hashes, objects, operators
from .containers import record
from .hashability import hashed_fields
from .inference import has_only_fields, is_record, overrides
from .kinds import Given, Instance, Unsupported, class_of
from .memory import IS_CONSTANT
from .registry import Macro, macro, macro_of_unions, method, replaces
from .sources import MISSING
from .values import NONE, Value, static

if TYPE_CHECKING:
    from .translator import Translator

_COMPARISONS = ("eq", "lt", "le", "gt", "ge")


@dataclass(frozen=True)
class _Generated:
    owner: Given
    name: str


@replaces(object.__new__)
@method("__new__", object)
@macro
def blank(t: "Translator", cls: Value, /) -> Value:
    if not (isinstance(cls.known, type) and has_only_fields(cls.known)):
        title = getattr(cls.known, "__name__", "class")
        raise Unsupported(f"this {title} cannot be compiled: use a class with no base of Python's")
    if inspect.isabstract(cls.known):
        t.fail(TypeError, f"{cls.known.__name__} is abstract")
    t.store(0, address := t.allocate(t.types.layout(cls.known)[1]))
    return Value(Instance(cls.known), (address,))


@replaces(object.__init__)
@method("__init__", object)
@macro
def _do_nothing(t: "Translator", instance: Value, /) -> Value:
    return NONE


@macro
def shallow_copy(t: "Translator", value: Value) -> Value:
    """Of an instance. Any other value is unchanged."""
    if not isinstance(value.kind, Instance):
        return value
    size = t.types.layout(value.kind.cls)[1]
    t.copy_bytes(address := t.allocate(size), value.word, str(8 * size))
    t.store(t.compute("and", t.load(address), IS_CONSTANT - 1), address)
    return Value(value.kind, (address,))


def construct(
    t: "Translator", cls: type, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if type(cls) not in (type, abc.ABCMeta) and overrides(type(cls), "__call__"):
        raise Unsupported(f"the metaclass of {cls.__name__} cannot be compiled: take it off")
    is_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields") and is_record(cls)
    maker = next(base for base in cls.__mro__ if "__new__" in vars(base))
    if overrides(cls, "__new__") and not (is_tuple and "_fields" in vars(maker)):
        raise Unsupported(f"{cls.__name__}.__new__ cannot be compiled: use __init__ or a function")
    if is_tuple:
        return record(list(_bound(t, cls, cls, arguments, keywords).values()), cls)
    instance = blank.emit(t, static(cls))
    if (found := objects.member(t, cls, "__init__")) is MISSING:
        objects.lacks(t, instance, "__init__", "__init__")
    result = t.apply(objects.bound(t, instance, found), arguments, keywords)
    t.split(
        result,
        lambda own: own if own.known is None else t.fail(TypeError, "__init__ must give None"),
    )
    return instance


def _bound(
    t: "Translator", cls: type, function: Given, arguments: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    """The value of each parameter, less those that a dataclass makes anew each time."""
    signature = _signature(function)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"{cls.__name__}: {error}") from None
    return {
        name: given[name] if name in given else t.constant(each.default, True)
        for name, each in signature.parameters.items()
        if name in given or type(each.default).__module__ != "dataclasses"
    }


_signature = functools.lru_cache(maxsize=256)(inspect.signature)


def is_generated_method(found: Macro) -> bool:
    return isinstance(found.key, _Generated)


def generated(owner: Given, name: str) -> Given:
    """What stands for a method that `dataclass` has written for the class `owner`."""
    emit: Given = {"__init__": _initialise, "__hash__": _hash, "__setattr__": _refuse_change}.get(
        name
    )
    if name.strip("_") in _COMPARISONS:
        emit = functools.partial(_compare, name.strip("_"))
    if not emit:
        return MISSING

    def run(t: "Translator", own: Value, /, *arguments: Value, **keywords: Value) -> Value:
        return t.split(own, lambda each: emit(owner, t, each, *arguments, **keywords))

    return Macro(_Generated(owner, name), run, takes_unions=True)


def _initialise(
    owner: Given, t: "Translator", own: Value, /, *arguments: Value, **keywords: Value
) -> Value:
    given = _bound(t, owner, vars(owner)["__init__"], [own, *arguments], keywords)
    fields, is_frozen = dataclasses.fields(owner), owner.__dataclass_params__.frozen
    for each in fields:
        value = given.get(each.name) if each.init else None
        if not value and each.default_factory is not dataclasses.MISSING:
            value = t.apply(t.constant(each.default_factory, True), [], {})
        elif not value and each.default is not dataclasses.MISSING and "__slots__" in vars(owner):
            value = t.constant(each.default, True)
        if value and is_frozen:
            t.invoke(object.__setattr__, own, t.constant(each.name), value)
        elif value:
            objects.set_attribute(t, own, each.name, value)
    if hasattr(owner, "__post_init__"):
        others = set(given) - {each.name for each in fields}
        passed = [given[name] for name in owner.__dataclass_fields__ if name in others]
        objects.required(t, "__post_init__", "__post_init__", own, *passed)
    return NONE


def _refuse_change(owner: Given, t: "Translator", own: Value, name: Value, value: Value) -> Value:
    if class_of(own.kind) is owner or name.known in (f.name for f in dataclasses.fields(owner)):
        t.fail(dataclasses.FrozenInstanceError, f"a {owner.__name__} cannot change")
    return t.apply(objects.inherited(t, owner, own, "__setattr__"), [name, value], {})


def _hash(owner: Given, t: "Translator", own: Value) -> Value:
    parts = [objects.attribute(t, own, name) for name in hashed_fields(owner)]
    return hashes.hash_of(t, record(parts))


def _compare(name: str, owner: Given, t: "Translator", own: Value, other: Value) -> Value:
    order = [each.name for each in dataclasses.fields(owner) if each.compare]

    def one_by_one(both: tuple[Value, Value], order: list[str]) -> Value:
        first, second = (objects.attribute(t, each, order[0]) for each in both)
        found = operators.binary(t, name, first, second)
        if not order[1:]:
            return found
        is_equal = operators.truth(t, found)
        return t.choose(is_equal, lambda: one_by_one(both, order[1:]), lambda: found)

    def by_fields(a: Value, b: Value) -> Value:
        if name == "eq" and order and sys.version_info >= (3, 13):
            is_same = t.test("eq", a.word, b.word)
            return t.choose(is_same, lambda: t.constant(True), lambda: one_by_one((a, b), order))
        first, second = (record([objects.attribute(t, v, each) for each in order]) for v in (a, b))
        return operators.binary(t, name, first, second)

    def emit(other: Value) -> Value:
        if other.kind != own.kind:
            return static(NotImplemented)
        # In a function of its own, since a field may be of the same class.
        return t.call((owner, name, own.kind), [own, other], by_fields)

    return t.split(other, emit)


@replaces(dataclasses.replace)
@macro_of_unions
def replaced(t: "Translator", value: Value, /, **changes: Value) -> Value:
    def emit(value: Value) -> Value:
        if not dataclasses.is_dataclass(cls := class_of(value.kind)):
            raise Unsupported("this must be a dataclass: for a NamedTuple, use its _replace")
        order = [each.name for each in dataclasses.fields(cls) if each.init]
        if set(order) != set(_signature(cls).parameters):
            raise Unsupported(f"replace() cannot be compiled for this class: call {cls.__name__}")
        kept = {name: objects.attribute(t, value, name) for name in order if name not in changes}
        return construct(t, cls, [], changes | kept)

    return t.split(value, emit)


@macro_of_unions
def replaced_fields(t: "Translator", value: Value, /, **changes: Value) -> Value:
    order = getattr(cls := class_of(value.kind), "_fields", ())
    if unknown := set(changes) - set(order):
        raise Unsupported(f"a {cls.__name__} has no field {unknown.pop()}")
    return record([changes.get(name) or objects.attribute(t, value, name) for name in order], cls)
