"""Arrays from numbers, and from tuples and lists of them, as `np.asarray` makes them."""

import contextlib
import enum
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import containers
from ..emitter import LimitError
from ..kinds import Array, Container, Kind, Number, Record, Union, Unsupported, class_of
from ..values import UNKNOWN, Value, integer
from . import layout
from .casting import Mix, assigned, bit_of, dtype_of, for_dtype, mixed, repeated
from .views import View, allocated, fill
from .words import Tally, compare, either, fail_if

if TYPE_CHECKING:
    from ..translator import Translator

_ONLY_NUMBERS = "a compiled array is made of numbers, or of lists or tuples of them: use a list"
_UNEVEN = "the parts of an array must be numbers, all nested to the same depth"
# Whether NumPy takes a subclass of int as an int64. Early versions take it as an int.
_MEMBERS_ARE_TYPED = (np.zeros(1, np.int8) + type("Subclass", (int,), {})(1)).dtype == np.int64


def is_int_member(kind: Kind) -> bool:
    return issubclass(class_of(kind), enum.Enum) and issubclass(class_of(kind), int)


def _leaf(kind: Kind) -> Array | None:
    """The array that a number, a range or an array gives."""
    if class_of(kind) is range:
        return Array("int64", (None,))
    if isinstance(kind, Number) or is_int_member(kind):
        return Array(dtype_of(kind) if isinstance(kind, Number) else "int64", ())
    return kind if isinstance(kind, Array) else None


def plain(t: "Translator", value: Value) -> Value:
    from .. import objects  # here, as that module is built on this package

    return t.invoke(objects.plain, value)


def is_sequence(kind: Kind) -> bool:
    return isinstance(kind, Record | Container) and issubclass(kind.cls, tuple | list | deque)


def written_out(t: "Translator", value: Value) -> list[Value] | None:
    """The items of a tuple or a list, if their number is settled."""
    if not is_sequence(value.kind):
        return None
    if isinstance(value.kind, Record):
        return containers.parts_of(value)
    if value.known is not UNKNOWN:
        return [t.constant(item) for item in value.known]
    return None if value.display is None else list(value.display)


def _listed(t: "Translator", value: Value) -> Value:
    return t.invoke(list, value) if class_of(value.kind) is range else value


def _settled(t: "Translator", value: Value) -> Value:
    """With a tuple in place of each list whose length is settled."""
    value = _listed(t, value)
    if (items := written_out(t, value)) is not None:
        return containers.record([_settled(t, item) for item in items])
    return value


def _inside(kind: Kind) -> Sequence[Kind]:
    if isinstance(kind, Container):
        return [kind.items.kind]
    return kind.parts if isinstance(kind, Record) else ()


def _depth(kind: Kind, above: int = 0) -> int:
    """The most axes that a value of this kind gives, or -1 if it can give no array."""
    if leaf := _leaf(kind):
        return len(leaf.shape)
    if isinstance(kind, Union):
        return max((_depth(option, above) for option in kind.options), default=0)
    if not is_sequence(kind) or above > layout.MOST_AXES:
        return -1
    depths = [_depth(part, above + 1) for part in _inside(kind)] or [0]
    return -1 if min(depths) < 0 else 1 + max(depths)


def _mixes(kind: Kind, rank: int) -> set[Mix]:
    """The dtypes that may be in a value, if it has `rank` axes and no list in it is empty."""
    if isinstance(kind, Union):
        return {mix for option in kind.options for mix in _mixes(option, rank)}
    if leaf := _leaf(kind):
        return {frozenset([leaf.dtype])} if len(leaf.shape) == rank else set()
    if not rank or not is_sequence(kind):
        return set()
    if isinstance(kind, Container):
        return repeated(_mixes(kind.items.kind, rank - 1))
    found = {Mix()}
    for part in _inside(kind):
        found = mixed(found, _mixes(part, rank - 1))
    return found


def _check_depth(t: "Translator", value: Value, rank: int) -> None:
    is_list = isinstance(value.kind, Container) and is_sequence(value.kind)
    if not _mixes(value.kind, rank) and not (rank and is_list):
        t.fail(LimitError, _UNEVEN)


def _shape(t: "Translator", value: Value, rank: int, may_be_empty: bool) -> list[str]:
    """The shape that its first items give."""

    def emit(value: Value) -> Value:
        _check_depth(t, value := _listed(t, value), rank)
        if _leaf(value.kind):
            shape = View(t, value).shape if rank else []
        else:
            shape = [containers.length_of(t, value).word]
            if rank > 1 or not may_be_empty:
                cause = "an array of empty lists cannot be compiled: use np.zeros((rows, 0))"
                fail_if(t, compare(t, "eq", shape[0], "0"), LimitError, cause)
            if rank > 1:
                is_fixed = isinstance(value.kind, Record)
                first = (
                    containers.parts_of(value)[0] if is_fixed else containers.item_at(t, value, "0")
                )
                shape += _shape(t, first, rank - 1, may_be_empty)
        return containers.record(list(map(integer, shape)))

    return [length.word for length in containers.parts_of(t.split(value, emit))]


def _note_dtypes(t: "Translator", value: Value, rank: int, present: Tally) -> None:
    def emit(value: Value) -> None:
        _check_depth(t, value := _listed(t, value), rank)
        if leaf := _leaf(value.kind):
            present.update("or", str(bit_of(leaf.dtype)))
        else:
            containers.each_item(t, value, lambda item: _note_dtypes(t, item, rank - 1, present))

    t.split(value, emit)


def _fill_from(view: View, value: Value, error: type) -> None:
    t = view.t

    def put(place: str, item: Value) -> None:
        _fill_from(view.inner(1, view.offset([place])), item, error)

    def emit(value: Value) -> None:
        _check_depth(t, value := _listed(t, value), view.rank)
        if isinstance(value.kind, Number) or is_int_member(value.kind):
            view.set("0", assigned(t, plain(t, value), view.dtype, error))
            return
        is_array = isinstance(value.kind, Array)
        shape = View(t, value).shape if is_array else [containers.length_of(t, value).word]
        differs = either(
            t, *(compare(t, "ne", *pair) for pair in zip(shape, view.shape, strict=False))
        )
        fail_if(t, differs, ValueError, "the rows of an array must be of one length")
        if is_array:
            fill(view, View(t, value).assumed(view.shape).value)
        elif isinstance(value.kind, Record):
            for place, part in enumerate(containers.parts_of(value)):
                put(str(place), part)
        else:
            t.repeat(lambda: shape[0], lambda n: put(n, containers.item_at(t, value, n)))

    t.split(value, emit)


def new_array(t: "Translator", value: Value, dtype: str = "", if_empty: str = "float64") -> Value:
    """A new array of what is not one. Where the kinds do not settle its kind, it is a union."""
    if value.known is UNKNOWN:
        value = _settled(t, value)
    if value.known is not UNKNOWN and is_sequence(value.kind):
        with contextlib.suppress(ValueError, TypeError, OverflowError):  # it will fail when it runs
            if (known := np.array(value.known)).dtype.kind in "biuf" and known.size:
                return View(t, t.constant(np.array(value.known, dtype or None))).copy().value
    value = _settled(t, value)
    if (rank := _depth(value.kind)) < 0:
        raise Unsupported(_ONLY_NUMBERS)
    mixes = _mixes(value.kind, rank)

    def present() -> str:
        _note_dtypes(t, value, rank, found := Tally(t))
        return found.get()

    def made(shape: list[str], own: str) -> Value:
        _fill_from(view := allocated(t, shape, own), value, OverflowError if dtype else LimitError)
        return view.value

    def filled() -> Value:
        if not mixes and not dtype:
            t.fail(LimitError, _UNEVEN)
        shape = _shape(t, value, rank, bool(dtype) or is_even)
        return (
            made(shape, dtype) if dtype else for_dtype(t, mixes, present, lambda d: made(shape, d))
        )

    is_even = mixes == {frozenset([if_empty])}
    if not is_sequence(value.kind) or (rank == 1 and mixes and (dtype or is_even)):
        return filled()
    is_empty = compare(t, "eq", containers.length_of(t, value).word, "0")
    return t.choose(is_empty, lambda: allocated(t, ["0"], dtype or if_empty).value, filled)


def as_array(t: "Translator", value: Value, if_empty: str = "float64") -> Value:
    """As `np.asarray`. It may be a union."""

    def emit(value: Value) -> Value:
        return value if isinstance(value.kind, Array) else new_array(t, value, "", if_empty)

    return t.split(value, emit)


def as_operand(t: "Translator", value: Value) -> Value:
    """A number as it is, and anything else as an array. It may be a union."""

    def emit(value: Value) -> Value:
        if is_int_member(value.kind):
            number = plain(t, value)
            return assigned(t, number, "int64", LimitError) if _MEMBERS_ARE_TYPED else number
        return value if isinstance(value.kind, Number) else as_array(t, value)

    return t.split(value, emit)
