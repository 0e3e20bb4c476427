"""Finding, sorting and counting elements."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ... import containers
from ...arrays import ufuncs, views
from ...arrays.casting import assigned, converted, number_in
from ...arrays.conversion import as_array, as_operand
from ...arrays.delegation import by_numpy
from ...arrays.indexing import true_offsets
from ...arrays.layout import row_major
from ...arrays.ufuncs import holds, is_nan
from ...arrays.views import View, allocated, each_offset, each_place, each_row, fill, unraveled
from ...arrays.words import (
    Tally,
    add,
    both,
    compare,
    either,
    fail_if,
    greatest,
    is_outside,
    product,
    subtract,
)
from ...emitter import LimitError
from ...kinds import Array, Given, Number, Unsupported
from ...numbers import is_nonzero
from ...registry import Lazy, macro, replaces
from ...values import NONE, Value, integer, static
from .arguments import FALSE, flag, offered, whole, wholes

if TYPE_CHECKING:
    from ...translator import Translator

_ZERO, _LAST = integer(0), integer(-1)


@offered(np.flatnonzero)
def flatnonzero(t: "Translator", a: View) -> View:
    return _true_places(a)


def _true_places(a: View) -> View:
    a = a if a.rank else a.raveled()
    return true_offsets(a, row_major(a.t, a.shape, "1"))


def _columns(places: View, shape: list[str]) -> list[View]:
    """For each axis, where `places` are along it. As in NumPy, they are views of one table."""
    t = places.t
    table = allocated(t, [*places.shape, str(len(shape))], "int64")
    strides = None if len(shape) == 1 else table.strides[:-1]
    columns = [table.seen(places.shape, strides, str(8 * axis)) for axis in range(len(shape))]

    def put(origin: str, to: str) -> None:
        for column, word in zip(columns, unraveled(t, places.get(origin).word, shape), strict=True):
            column.set(to, number_in(word, "int64"))

    each_offset([places, columns[0]], put)
    return columns


def _nonzero(a: View) -> list[View]:
    if not a.rank:
        raise Unsupported("a number has no places that are not 0: test it with if")
    return [_true_places(a)] if a.rank == 1 else _columns(_true_places(a), a.shape)


@offered(np.nonzero, methods="nonzero")
def nonzero(t: "Translator", a: View) -> Value:
    return containers.record([column.value for column in _nonzero(a)])


@offered(np.argwhere)
def argwhere(t: "Translator", a: View) -> View:
    first = _nonzero(a)[0]
    table = first.seen([*first.shape, str(a.rank)])
    return table if a.rank == 1 else table.transposed().copy().transposed()


@offered(np.where)
def where(t: "Translator", condition: Value, /, *choices: Value) -> Value:
    if not choices:
        return t.split(as_array(t, condition), lambda a: nonzero(t, View(t, a)))
    if len(choices) != 2:
        raise Unsupported("np.where takes a condition alone, or with two choices")

    def emit(test: Value, *given: Value) -> Value:
        dtype = ufuncs.common_dtype(given)
        pair = [
            assigned(t, each, dtype, LimitError) if ufuncs.is_weak(each) else each for each in given
        ]

        def choose(test: Value, *pair: Value) -> Value:
            return ufuncs.chosen(
                t, is_nonzero(t, test), *(converted(t, each, dtype) for each in pair)
            )

        return as_array(t, ufuncs.mapped(t, dtype, choose, [test, *pair]))

    return t.split_all([as_operand(t, each) for each in (condition, *choices)], emit)


@offered(np.unravel_index)
def unravel_index(t: "Translator", indices: Value, shape: Value) -> Value:
    lengths = wholes(t, shape)
    is_wrong = either(t, *(compare(t, "slt", length, "1") for length in lengths))
    fail_if(
        t, is_wrong if lengths else "true", LimitError, "each length of the shape must be 1 or more"
    )

    def check(place: Value) -> None:
        fail_if(
            t,
            is_outside(t, place.word, product(t, lengths)),
            ValueError,
            "the index is out of range",
        )

    def emit(places: Value) -> Value:
        if ufuncs.own_dtype(places)[0] not in "iu" or getattr(places.kind, "shape", None) == ():
            raise Unsupported("np.unravel_index takes integers: put int() around it")
        if isinstance(places.kind, Number):
            check(places := integer(whole(t, places)))
            return containers.record(
                [number_in(n, "int64") for n in unraveled(t, places.word, lengths)]
            )
        View(t, places).each(check)
        return containers.record([column.value for column in _columns(View(t, places), lengths)])

    return t.split(as_operand(t, indices), emit)


@offered(np.ravel_multi_index)
def ravel_multi_index(t: "Translator", multi_index: Value, dims: Value) -> Value:
    places, lengths, total = wholes(t, multi_index), wholes(t, dims), "0"
    if len(places) != len(lengths):
        t.fail(ValueError, "there must be an index for each axis")
    for place, length in zip(places, lengths, strict=True):
        is_wrong = either(t, compare(t, "slt", length, "1"), is_outside(t, place, length))
        fail_if(t, is_wrong, ValueError, "the index is out of range")
        total = add(t, product(t, [total, length]), place)
    return number_in(total, "int64")


@macro
def _lengths(t: "Translator", shape: Value) -> Value:
    lengths = wholes(t, shape)
    is_negative = either(t, *(compare(t, "slt", length, "0") for length in lengths))
    fail_if(t, is_negative, ValueError, "the shape is negative")
    return containers.record(list(map(integer, lengths)))


@macro
def _places(t: "Translator", shape: Value) -> Value:
    def each(body: Callable[[Value], object]) -> None:
        def visit(places: list[str]) -> None:
            t.poll()
            body(containers.record(list(map(integer, places))))

        each_place(t, [part.word for part in containers.parts_of(shape)], visit)

    return static(Lazy(t.path, each))


def _indices(shape: Given) -> Iterator[Given]:
    yield from _places(shape)


@replaces(np.ndindex)
def ndindex(*shape: Given) -> Iterator[Given]:
    return _indices(
        _lengths(shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape)
    )


def _enumerated(a: Given) -> Iterator[Given]:
    for place in _places(a.shape):
        yield place, a[place]


@replaces(np.ndenumerate)
def ndenumerate(arr: Given) -> Iterator[Given]:
    return _enumerated(np.asarray(arr))


def _order_of(row: View) -> View:
    """The places of a vector's elements from least to greatest, with equal ones in their order."""
    t, places = row.t, Array("int64", (None,))

    def emit(value: Value) -> Value:
        row = View(t, value)
        order, gap = allocated(t, row.shape, "int64"), Tally(t, row.shape[0])
        each_place(t, row.shape, lambda at: order.put(at[0], number_in(at[0], "int64")))

        def insert(start: str, step: str) -> None:
            own, hole, placed = order.at(start), Tally(t, start), t.meeting()

            def shift() -> None:
                before = t.compute("sub", hole.get(), step)
                t.when(t.test("slt", before, 0), lambda: t.go(placed))
                a, b = row.at((other := order.at(before)).word), row.at(own.word)
                is_later = both(t, holds(t, "eq", a, b), t.test("sgt", other.word, own.word))
                t.when(t.negated(either(t, holds(t, "gt", a, b), is_later)), lambda: t.go(placed))
                order.put(hole.get(), other)
                hole.set(before)

            t.loop(shift)
            t.meet(placed)
            order.put(hole.get(), own)

        def sweep() -> None:
            """One pass of Shell's sort. Each gap is about a third of the last."""
            t.when(t.test("sle", gap.get(), 1), lambda: t.go(done))
            gap.set(step := t.compute("udiv", t.compute("add", gap.get(), 1), 3))
            t.repeat(lambda: row.shape[0], lambda start: insert(start, step))

        done = t.meeting()
        t.loop(sweep)
        t.meet(done)
        return order.value

    general = Value(Array(row.dtype, (None,), False), row.seen(row.shape, row.strides).value.words)
    return View(t, t.call("order", [general], emit, places)).assumed(row.shape)


def _is_stable(kind: Value, stable: Value) -> bool:
    if kind.known not in (None, "stable", "mergesort", "quicksort") or None not in (
        kind.known,
        stable.known,
    ):
        raise Unsupported('the kind of a sort must be written out: write kind="stable"')
    return kind.known in ("stable", "mergesort") or (
        stable.known is not None and flag(stable, "stable")
    )


def _sort_into(found: View, a: View, axis: str, is_stable: bool, gives_places: bool) -> None:
    """NumPy decides where NaN is, and the order of equal elements that can be told apart."""
    t, doubt = a.t, Tally(a.t)

    def sort(target: View, row: View) -> None:
        order = _order_of(row)

        def put(places: list[str]) -> None:
            element = row.at((origin := order.at(places[0])).word)
            target.put(places[0], origin if gives_places else element)
            doubt.note(is_nan(t, element))
            if not is_stable and (gives_places or a.element.family is float):
                last = row.at(order.at(greatest(t, subtract(t, places[0], "1"), "0")).word)
                can_tell = (places[0], "0") if gives_places else (last.word, element.word)
                doubt.note(both(t, holds(t, "eq", last, element), compare(t, "ne", *can_tell)))

        each_place(t, row.shape, put)

    def run(a: Given, axis: int) -> Given:
        return (np.argsort if gives_places else np.sort)(a, axis, stable=is_stable)

    each_row([found, a], axis, sort)
    if a.element.family is float or (gives_places and not is_stable):
        t.when(doubt.is_set(), lambda: by_numpy(found, run, a.value, integer(axis)))


def _sorted(a: View, axis: Value, is_stable: bool, gives_places: bool = False) -> View:
    t = a.t
    a = a.raveled() if axis.known is None or (gives_places and not a.rank) else a
    along = "0" if axis.known is None else a.axis(whole(t, axis))
    dtype, votes = ("int64", "0") if gives_places else (a.dtype, a.own_votes())
    _sort_into(found := allocated(t, a.shape, dtype, votes), a, along, is_stable, gives_places)
    return found


@offered(np.sort)
def sort(
    t: "Translator", a: View, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> View:
    return _sorted(a, axis, _is_stable(kind, stable))


@offered(methods="sort")
def sort_in_place(
    t: "Translator", a: View, /, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> Value:
    along = a.axis(whole(t, axis))
    a.check_writable()
    fill(a, _sorted(a, integer(along), _is_stable(kind, stable)).value)
    return NONE


@offered(np.argsort, methods="argsort")
def argsort(
    t: "Translator", a: View, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> View:
    return _sorted(a, axis, _is_stable(kind, stable), gives_places=True)


@offered(np.unique)
def unique(t: "Translator", ar: View, *, return_counts: Value = FALSE) -> Value:
    row, count = _sorted(ar, NONE, is_stable=False), Tally(t)
    values, counts = allocated(t, row.shape, ar.dtype), views.zeros(t, row.shape, "int64")

    def take(element: Value) -> None:
        last = values.at(greatest(t, subtract(t, count.get(), "1"), "0"))
        is_same = either(t, holds(t, "eq", last, element), is_nan(t, last))
        is_new = either(t, t.negated(count.is_set()), t.negated(is_same))
        t.when(is_new, lambda: values.put(count.update("add", "1"), element))
        _count(counts, subtract(t, count.get(), "1"))

    row.each(take)
    found = [view.seen([count.get()]).value for view in (values, counts)]
    return containers.record(found) if flag(return_counts, "return_counts") else found[0]


def _count(counts: View, place: str) -> None:
    counts.put(place, number_in(add(counts.t, counts.at(place).word, "1"), "int64"))


@offered(np.bincount)
def bincount(t: "Translator", x: Value, /, *, minlength: Value = _ZERO) -> Value:
    def emit(array: Value) -> Value:
        if (a := View(t, array)).rank != 1 or not np.can_cast(a.dtype, np.int64):
            raise Unsupported("np.bincount takes a vector of integers: use ravel() and astype(int)")
        cause, length = (
            "np.bincount takes no negative numbers",
            Tally(t, least := whole(t, minlength)),
        )
        fail_if(t, compare(t, "slt", least, "0"), ValueError, cause)

        def measure(element: Value) -> None:
            t.refuse(t.test("slt", element.word, 0), ValueError, cause)
            t.refuse(t.test("sgt", element.word, 2**62), LimitError, "the number is too large")
            length.set(greatest(t, length.get(), add(t, element.word, "1")))

        a.each(measure)
        counts = views.zeros(t, [length.get()], "int64")
        a.each(lambda element: _count(counts, element.word))
        return counts.value

    return t.split(as_array(t, x, if_empty="int64"), emit)
