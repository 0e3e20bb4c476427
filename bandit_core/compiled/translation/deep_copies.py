"""`copy.deepcopy`."""

import copy
import functools
from collections.abc import Iterator, MappingView
from typing import TYPE_CHECKING

from . import arrays, containers, exceptions, instances, objects, set_slots, structure, walks
from .containers import parts_of, struct
from .emitter import LimitError
from .inference import overrides
from .kinds import (
    INT,
    SETS,
    Array,
    Instance,
    Kind,
    Record,
    Struct,
    Unsupported,
    class_of,
    is_foreign,
    own_kinds,
)
from .memory import IS_VIEW, NESTED_WALKS
from .registry import macro, macro_of_unions, method, replaces
from .values import NONE, Value, integer

if TYPE_CHECKING:
    from .translator import Translator

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__")


class Memo:
    """The class of what `__deepcopy__` is given. Its one part is the number of the walk."""


class Address:
    """The class of what `id` gives. It can only be a key of a `Memo`."""


@macro
def copyable(t: "Translator", value: Value) -> Value:
    """Refuse a class that says in its own way how `copy` is to take it apart."""
    _refuse_iterator(value.kind)
    if found := overrides(cls := class_of(value.kind), *_HOOKS):
        raise Unsupported(
            f"{cls.__name__}.{found[0]} cannot be compiled: write a copy() of your own"
        )
    return value


@replaces(copy.deepcopy)
@macro_of_unions
def deep_copy(t: "Translator", x: Value, memo: Value = NONE) -> Value:
    def emit(memo: Value) -> Value:
        if class_of(memo.kind) is not Memo and memo.known is not None:
            raise Unsupported(
                "deepcopy takes only the memo that __deepcopy__ was given: leave it out"
            )
        walk = walks.begin(t) if memo.known is None else memo.word
        return _copy(t, Value(INT, (walk,)), x)

    return t.split(memo, emit)


def _copy(t: "Translator", walk: Value, value: Value) -> Value:
    _check_parts(value.kind)
    return structure.map_pointers(t, value, functools.partial(_twin, t, walk))


def _refuse_iterator(kind: Kind) -> None:
    is_own = isinstance(kind, Struct) and not is_foreign(kind)
    if is_own and issubclass(cls := class_of(kind), Iterator | MappingView):
        raise Unsupported(f"a {cls.__name__} cannot be copied: put list() around it")


def _check_parts(*kinds: Kind) -> None:
    for part in (part for kind in kinds for part in own_kinds(kind)):
        _refuse_iterator(part)
        if isinstance(part, Record) and overrides(part.cls, "__deepcopy__", *_HOOKS):
            raise Unsupported(
                f"{part.cls.__name__} cannot say how it is copied: take that method out"
            )


def _twin(t: "Translator", walk: Value, value: Value) -> Value:
    if class_of(value.kind) is str:
        return value
    if isinstance(value.kind, Array):
        kind = t.types.join(value.kind, Array(value.kind.dtype, value.kind.shape))
        return t.call("deepcopy", [walk, value], lambda *own: _array(t, *own), kind)
    return t.call("deepcopy", [walk, value], lambda *own: _object(t, *own), value.kind)


def _array(t: "Translator", walk: Value, array: Value) -> Value:
    """Each array is copied by itself, though it may be a view of another."""
    is_view = t.test("ne", t.compute("and", array.words[1], IS_VIEW), 0)
    address, size = t.select(is_view, array.word, array.words[1]), array.kind.size

    def copied() -> Value:
        return Value(array.kind, arrays.copy_in_order.emit(t, array).words)

    def first_time(entry: str) -> Value:
        twin, both = copied(), t.allocate(1 + 2 * size)
        t.write(containers.record([integer(size), array, twin]), both, 0)
        walks.keep(t, entry, walk.word, address, both)
        return twin

    def again(entry: str) -> Value:
        both = t.load(entry, walks.KEPT)

        def for_view() -> Value:
            is_alike = t.test("eq", t.load(both), size)
            for place, word in enumerate(array.words):
                is_alike = t.op(f"and i1 {is_alike}, {t.test('eq', t.load(both, 1 + place), word)}")
            cause = "deepcopy cannot tell whether two views of one place are one array: keep a copy"
            t.refuse(is_alike, LimitError, cause)
            return copied()

        return t.choose(is_view, for_view, lambda: t.read(array.kind, both, 1 + size))

    return walks.visit(t, walk.word, address, first_time, again)


def _object(t: "Translator", walk: Value, value: Value) -> Value:
    cls, change = class_of(value.kind), functools.partial(_twin, t, walk)

    def first_time(entry: str) -> Value:
        if overrides(cls, "__deepcopy__"):
            return _remembered(t, walk, value, _by_its_method(t, walk, value))
        _check_parts(*t.types.inside(value.kind))
        if cls in SETS:  # it is made anew from a list of its members, which may change its order
            items = containers.new_container(t, list, [])

            def add(place: Value) -> None:
                containers.add_item(
                    t, items, _copy(t, walk, containers.item_at(t, value, place.word))
                )

            set_slots.each_place(t, value, add)
            twin = t.invoke(cls, items)
            t.types.join(value.kind, twin.kind)
            return _remembered(t, walk, value, twin)
        if isinstance(value.kind, Instance):
            twin = instances.shallow_copy.emit(t, copyable.emit(t, value))
        else:
            twin = containers.copy_of(t, value)
        walks.keep(t, entry, walk.word, value.word, twin.word)
        structure.change_contents(t, twin, change)
        return twin

    def again(entry: str) -> Value:
        return Value(value.kind, (t.load(entry, walks.KEPT),))

    return walks.visit(t, walk.word, value.word, first_time, again)


def _by_its_method(t: "Translator", walk: Value, value: Value) -> Value:
    nested = t.load("%space", NESTED_WALKS)
    t.store(t.compute("add", nested, 1), "%space", NESTED_WALKS)
    twin = exceptions.cleaned_up(
        t,
        lambda: objects.special(t, "__deepcopy__", value, struct([walk], Memo)),
        lambda: t.store(nested, "%space", NESTED_WALKS),
    )
    if twin.kind != value.kind:
        raise Unsupported("__deepcopy__ must give an object of its own class")
    return twin


def _remembered(t: "Translator", walk: Value, value: Value, twin: Value) -> Value:
    def keep(entry: str) -> Value:
        walks.keep(t, entry, walk.word, value.word, twin.word)
        return twin

    return walks.visit(t, walk.word, value.word, keep, keep)


@replaces(id)
@macro
def _address(t: "Translator", value: Value, /) -> Value:
    if not isinstance(value.kind, Instance):
        raise Unsupported("id() cannot be compiled: compare with `is`, or keep a number")
    return struct([value], Address)


@method("__setitem__", Memo)
@macro
def _note_copy(t: "Translator", memo: Value, address: Value, twin: Value) -> Value:
    if class_of(address.kind) is not Address or parts_of(address)[0].kind != twin.kind:
        raise Unsupported("a memo is compiled only as memo[id(self)] = its copy")
    _remembered(t, parts_of(memo)[0], parts_of(address)[0], twin)
    return NONE
