"""Arrays that are put together from others."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ... import containers
from ...arrays import layout
from ...arrays.casting import Mix, assigned, bit_of, for_dtype, mixed, number_in, repeated
from ...arrays.conversion import as_array, is_sequence, plain, written_out
from ...arrays.indexing import checked_place, get_item, is_integer, set_item
from ...arrays.views import (
    SHAPES_DIFFER,
    View,
    allocated,
    checked_axis,
    each_place,
    fill,
    with_length,
)
from ...arrays.words import (
    Tally,
    add,
    both,
    compare,
    either,
    fail_if,
    greatest,
    modulo,
    multiply,
    pick,
    pick_at,
    subtract,
)
from ...emitter import LimitError
from ...kinds import Array, Union, Unsupported, options_of
from ...values import NONE, Value, integer
from .arguments import FALSE, offered, whole, wholes
from .shapes import with_axis

if TYPE_CHECKING:
    from ...translator import Translator

_ZERO = integer(0)


class _Parts:
    """The arrays to join, each after `prepare`. Their number may vary."""

    def __init__(self, t: "Translator", given: Value, prepare: Callable[[View], View]) -> None:
        def prepared(item: Value) -> Value:
            return t.split(as_array(t, item), lambda array: prepare(View(t, array)).value)

        if not is_sequence(given.kind) and not isinstance(given.kind, Array):
            raise Unsupported("the arrays to join must be in a list or a tuple: put [] around them")
        self._t, self._list = t, None
        if (items := written_out(t, given)) is not None:
            self._items, count = list(map(prepared, items)), str(len(items))
        else:
            given = t.invoke(list, given) if isinstance(given.kind, Array) else given
            self._list = found = containers.new_container(t, list, [])
            containers.each_item(t, given, lambda x: containers.append.emit(t, found, prepared(x)))
            count = containers.length_of(t, found).word
        fail_if(t, compare(t, "eq", count, "0"), ValueError, "there are no arrays to join")
        if self._list:
            self._items = [containers.item_at(t, self._list, "0")]
        kinds = [[k for k in options_of(v.kind) if isinstance(k, Array)] for v in self._items]
        self.rank = max(len(kind.shape) for options in kinds for kind in options)
        kinds = [[kind for kind in options if len(kind.shape) == self.rank] for options in kinds]
        mixes = ({Mix([kind.dtype]) for kind in options} for options in kinds)
        self.mixes = functools.reduce(mixed, mixes)
        self.mixes = repeated(self.mixes) if self._list else self.mixes
        self.are_plain = all(kind.is_contiguous for options in kinds for kind in options)

    def _read(self, item: Value, emit: Callable[[View], list[str]]) -> list[str]:
        t = self._t

        def read(array: Value) -> Value:
            if (view := View(t, array)).rank != self.rank:
                is_unsure = any(isinstance(each.kind, Union) for each in self._items)
                t.fail(LimitError if is_unsure else ValueError, "the arrays differ in their axes")
            return containers.record(list(map(integer, emit(view))))

        return [part.word for part in containers.parts_of(t.split(item, read))]

    def first_shape(self) -> list[str]:
        return self._read(self._items[0], lambda view: view.shape)

    def fold(self, step: Callable[[str, View], str]) -> str:
        """A word that starts at 0, after a `step` for each array."""

        def after(word: str, item: Value) -> str:
            return self._read(item, lambda view: [step(word, view)])[0]

        if not self._list:
            return functools.reduce(after, self._items, "0")
        tally = Tally(self._t)
        containers.each_item(self._t, self._list, lambda item: tally.set(after(tally.get(), item)))
        return tally.get()


def _joined(t: "Translator", parts: _Parts, word: str) -> Value:
    if not parts.rank:
        t.fail(ValueError, "numbers cannot be concatenated: put them in lists")
    first, axis = parts.first_shape(), checked_axis(t, word, parts.rank)

    def measure(total: str, view: View) -> str:
        pairs = zip(*(with_length(t, each, axis, "0") for each in (first, view.shape)), strict=True)
        fail_if(
            t, either(t, *(compare(t, "ne", *pair) for pair in pairs)), ValueError, SHAPES_DIFFER
        )
        return add(t, total, pick_at(t, view.shape, axis))

    def bits(of: Callable[[View], str]) -> str:
        return parts.fold(lambda found, view: layout.all_votes(t, [found, of(view)]))

    shape = with_length(t, first, axis, parts.fold(measure))
    votes = "0" if parts.are_plain or parts.rank == 1 else bits(View.votes)

    def emit(dtype: str) -> Value:
        def place(start: str, view: View) -> str:
            target = found.cut(axis, start, count := pick_at(t, view.shape, axis))
            fill(target, view.assumed(target.shape).value)
            return add(t, start, count)

        found = allocated(t, shape, dtype, votes, is_joined=True)
        parts.fold(place)
        return found.value

    return for_dtype(t, parts.mixes, lambda: bits(lambda view: str(bit_of(view.dtype))), emit)


def _with_rank(a: View, rank: int) -> View:
    while a.rank < rank:
        a = with_axis(a, "0")
    return a


@offered(np.concatenate)
def concatenate(t: "Translator", arrays: Value, /, axis: Value = _ZERO) -> Value:
    if axis.known is None:
        return _joined(t, _Parts(t, arrays, View.raveled), "0")
    return _joined(t, _Parts(t, arrays, lambda a: a), whole(t, axis))


@offered(np.stack)
def stack(t: "Translator", arrays: Value, axis: Value = _ZERO) -> Value:
    word = whole(t, axis)
    parts = _Parts(t, arrays, lambda a: with_axis(a, checked_axis(t, word, a.rank + 1)))
    return _joined(t, parts, word)


@offered(np.vstack)
def vstack(t: "Translator", tup: Value) -> Value:
    return _joined(t, _Parts(t, tup, lambda a: _with_rank(a, 2)), "0")


@offered(np.hstack)
def hstack(t: "Translator", tup: Value) -> Value:
    parts = _Parts(t, tup, lambda a: _with_rank(a, 1))
    return _joined(t, parts, "0" if parts.rank == 1 else "1")


@offered(np.dstack)
def dstack(t: "Translator", tup: Value) -> Value:
    return _joined(
        t, _Parts(t, tup, lambda a: a if a.rank > 2 else with_axis(_with_rank(a, 2), "2")), "2"
    )


@offered(np.column_stack)
def column_stack(t: "Translator", tup: Value) -> Value:
    return _joined(
        t, _Parts(t, tup, lambda a: a if a.rank > 1 else with_axis(_with_rank(a, 1), "1")), "1"
    )


@offered(np.append)
def append(t: "Translator", arr: Value, values: Value, axis: Value = NONE) -> Value:
    return concatenate(t, containers.record([as_array(t, arr), as_array(t, values)]), axis)


def _blank_like(a: View, shape: list[str]) -> View:
    """In column-major order if `a` is in that order and no other."""
    t = a.t
    if a.is_plain():
        return allocated(t, shape, a.dtype)
    is_turned = both(t, a.transposed().is_row_major(), t.negated(a.is_row_major()))
    return allocated(t, shape, a.dtype, pick(t, is_turned, layout.column_major_votes(a.rank), "0"))


@offered(np.delete)
def delete(t: "Translator", arr: View, obj: Value, axis: Value = NONE) -> Value | View:
    a = arr.raveled() if axis.known is None else arr
    along = "0" if axis.known is None else a.axis(whole(t, axis))
    length = pick_at(t, a.shape, along)
    if not is_integer(obj):
        if a.rank > 1:
            raise Unsupported(
                "np.delete is compiled for one row or column: use a mask, as in a[keep]"
            )
        fill(is_kept := allocated(t, a.shape, "bool"), number_in("1", "bool"))

        def drop(places: Value) -> None:
            if (view := View(t, places)).element.family is not int or view.rank != 1:
                raise Unsupported("np.delete is compiled for a list of integers: write a[~mask]")
            set_item(t, is_kept.value, places, FALSE)

        t.split(as_array(t, obj, if_empty="int64"), drop)
        return get_item(t, a.value, is_kept.value)
    place, left = checked_place(t, whole(t, obj), length), subtract(t, length, "1")
    found, after = _blank_like(a, with_length(t, a.shape, along, left)), subtract(t, left, place)
    for to, start, count in ("0", "0", place), (place, add(t, place, "1"), after):
        target = found.cut(along, to, count)
        fill(target, a.cut(along, start, count).assumed(target.shape).value)
    return found


def _border(t: "Translator", values: Value) -> Value:
    """One number, which may be written for both sides, as in `(0, 0)`."""
    sides = written_out(t, values) or [values]
    is_one = len(sides) == 1 or (len(sides) == 2 and sides[0].words == sides[1].words)
    if not is_one or sides[0].kind != sides[-1].kind or is_sequence(sides[0].kind):
        raise Unsupported("np.pad is compiled for one constant value: assign to slices")
    return plain(t, sides[0])


@offered(np.pad)
def pad(
    t: "Translator",
    array: View,
    pad_width: Value,
    mode: Value = NONE,
    *,
    constant_values: Value = _ZERO,
) -> View:
    if mode is not NONE and mode.known != "constant":
        raise Unsupported('np.pad is compiled only for mode="constant": assign to slices')
    items = written_out(t, pad_width)
    is_nested = bool(items) and all(is_sequence(item.kind) for item in items or ())
    pairs = [wholes(t, item) for item in items] if items and is_nested else [wholes(t, pad_width)]
    if len(pairs) not in (1, array.rank) or {len(pair) for pair in pairs} not in ({1}, {2}):
        raise Unsupported("give np.pad one width, or a pair of widths for each axis")
    pairs *= array.rank if len(pairs) == 1 else 1
    is_negative = either(t, *(compare(t, "slt", width, "0") for pair in pairs for width in pair))
    fail_if(t, is_negative, ValueError, "a width cannot be negative")
    shape = [add(t, n, add(t, p[0], p[-1])) for n, p in zip(array.shape, pairs, strict=True)]
    found = _blank_like(array, shape)
    fill(found, assigned(t, _border(t, constant_values), found.dtype, LimitError))
    corner = found.offset([pair[0] for pair in pairs])
    fill(found.seen(array.shape, found.strides, corner), array.value)
    return found


def _rolled(a: View, shift: str, axis: str) -> View:
    t, length = a.t, pick_at(a.t, a.shape, axis)
    moved = modulo(t, shift, greatest(t, length, "1"))
    found, rest = allocated(t, a.shape, a.dtype, a.own_votes()), subtract(t, length, moved)
    for to, start, count in ("0", rest, moved), (moved, "0", rest):
        target = found.cut(axis, to, count)
        fill(target, a.cut(axis, start, count).assumed(target.shape).value)
    return found


@offered(np.roll)
def roll(t: "Translator", a: View, shift: Value, axis: Value = NONE) -> View:
    found = a.raveled() if axis.known is None else a
    shifts, axes = wholes(t, shift), ["0"] if axis.known is None else wholes(t, axis)
    count = max(len(shifts), len(axes))
    if not count or not {len(shifts), len(axes)} <= {1, count}:
        raise Unsupported("give np.roll one shift for each axis")
    for number in range(count):
        found = _rolled(found, shifts[number % len(shifts)], found.axis(axes[number % len(axes)]))
    return found.seen(a.shape) if axis.known is None else found


@offered(np.repeat, methods="repeat")
def repeat(t: "Translator", a: View, repeats: Value, axis: Value = NONE) -> View:
    a = a.raveled() if axis.known is None or not a.rank else a
    along, count = "0" if axis.known is None else a.axis(whole(t, axis)), whole(t, repeats)
    length = multiply(t, pick_at(t, a.shape, along), count)
    fail_if(t, compare(t, "slt", count, "0"), LimitError, "np.repeat takes no negative count")
    found = allocated(t, with_length(t, a.shape, along, length), a.dtype)
    source = with_axis(a, add(t, along, "1"))
    shape = with_length(t, source.shape, add(t, along, "1"), count)
    fill(found.seen(shape), source.stretched(shape).value)
    return found


@offered(np.tile)
def tile(t: "Translator", A: View, reps: Value) -> View:
    a = _with_rank(A, len(counts := wholes(t, reps)))
    counts = ["1"] * (a.rank - len(counts)) + counts
    is_negative = either(t, *(compare(t, "slt", count, "0") for count in counts))
    fail_if(t, is_negative, LimitError, "np.tile takes no negative count")
    is_copy = both(t, *(compare(t, "eq", count, "1") for count in counts))
    shape = list(map(functools.partial(multiply, t), counts, a.shape))
    found = allocated(t, shape, a.dtype, pick(t, is_copy, a.own_votes(), "0"))

    def put(places: list[str]) -> None:
        corner = found.offset(list(map(functools.partial(multiply, t), places, a.shape)))
        fill(found.seen(a.shape, found.strides, corner), a.value)

    each_place(t, counts, put)
    return found
