"""Other views of an array's memory."""

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import layout, views
from ...arrays.conversion import is_sequence
from ...arrays.indexing import diagonal_of
from ...arrays.views import View, fill
from ...arrays.words import (
    add,
    both,
    compare,
    divide,
    either,
    fail_if,
    greatest,
    magnitude,
    modulo,
    multiply,
    pick,
    product,
    subtract,
)
from ...containers import record
from ...kinds import Array, Number, Unsupported, class_of
from ...memory import IS_LOCKED
from ...values import NONE, Value, integer
from .arguments import axes_in, constants, offered, whole, wholes

if TYPE_CHECKING:
    from ...translator import Translator

_ZERO, _ONE = integer(0), integer(1)


@offered(np.shape)
def shape_of(t: "Translator", a: View) -> Value:
    return record(list(map(integer, a.shape)))


@offered(np.ndim)
def ndim(t: "Translator", a: View) -> Value:
    return integer(a.rank)


@offered(np.size)
def size(t: "Translator", a: View) -> Value:
    return integer(a.size())


@offered(np.isscalar)
def isscalar(t: "Translator", element: Value) -> Value:
    cls = class_of(element.kind)
    if isinstance(element.kind, Number) or cls is str:
        return t.constant(True)
    if isinstance(element.kind, Array) or is_sequence(element.kind) or element.known is None:
        return t.constant(False)
    raise Unsupported(f"np.isscalar cannot be compiled for a {cls.__name__}: use isinstance")


def reshaped(a: View, lengths: list[str]) -> View:
    """A view where NumPy gives one, and a copy elsewhere."""
    t, cause = a.t, "the new shape has another size"
    are_free = [compare(t, "slt", length, "0") for length in lengths]
    for number, is_free in enumerate(are_free):
        is_second = both(t, is_free, either(t, *are_free[:number]))
        fail_if(t, is_second, ValueError, "only one length of the new shape can be -1")
    if any(is_free != "false" for is_free in are_free):
        rest = product(
            t, [pick(t, free, "1", n) for free, n in zip(are_free, lengths, strict=True)]
        )
        fail_if(t, both(t, either(t, *are_free), compare(t, "eq", rest, "0")), ValueError, cause)
        free = divide(t, a.size(), greatest(t, rest, "1"))
        lengths = [pick(t, is_free, free, n) for is_free, n in zip(are_free, lengths, strict=True)]
    is_huge = either(t, *(compare(t, "sgt", length, str(2**31)) for length in lengths))
    fail_if(
        t, either(t, is_huge, compare(t, "ne", product(t, lengths), a.size())), ValueError, cause
    )
    if a.kind.is_contiguous:
        return a.seen(lengths)
    fits, strides = layout.restrided(t, a.shape, a.strides, lengths)
    found = t.choose(
        fits, lambda: a.seen(lengths, strides).value, lambda: a.copy().seen(lengths).value
    )
    return View(t, found)


@offered(np.reshape)
def reshape(t: "Translator", a: View, /, shape: Value) -> View:
    return reshaped(a, wholes(t, shape))


@offered(methods="reshape")
def reshape_itself(t: "Translator", a: View, shape: Value, /, *more: Value) -> View:
    return reshaped(a, wholes(t, record([shape, *more]) if more else shape))


@offered(np.ravel, methods="ravel")
def ravel(t: "Translator", a: View) -> View:
    return a.raveled()


@offered(methods="flatten")
def flatten(t: "Translator", a: View, /) -> View:
    return a.copy().raveled()


@offered(np.transpose)
def transpose(t: "Translator", a: View, axes: Value = NONE) -> View:
    if axes.known is None:
        return a.transposed()
    if len(wholes(t, axes)) != a.rank:
        t.fail(ValueError, "the axes do not match the array")
    return a.permuted(axes_in(t, axes, a.rank))


@offered(methods="transpose")
def transpose_itself(t: "Translator", a: View, axes: Value = NONE, /, *more: Value) -> View:
    return transpose(t, a, record([axes, *more]) if more else axes)


def _swapped(a: View, first: str, second: str) -> View:
    t, order = a.t, []
    for axis in map(str, range(a.rank)):
        other = pick(t, compare(t, "eq", axis, second), first, axis)
        order.append(pick(t, compare(t, "eq", axis, first), second, other))
    return a.permuted(order)


@offered(np.swapaxes, methods="swapaxes")
def swapaxes(t: "Translator", a: View, axis1: Value, axis2: Value, /) -> View:
    return _swapped(a, a.axis(whole(t, axis1)), a.axis(whole(t, axis2)))


@offered(np.moveaxis)
def moveaxis(t: "Translator", a: View, source: Value, destination: Value) -> View:
    return a.moved(a.axis(whole(t, source)), a.axis(whole(t, destination)))


def with_axis(a: View, axis: str) -> View:
    """With a new axis of length 1."""
    wider = a.seen(["1", *a.shape], ["0", *a.strides]).moved("0", axis)
    return a.seen(wider.shape) if a.kind.is_contiguous else wider


@offered(np.expand_dims)
def expand_dims(t: "Translator", a: View, axis: Value) -> View:
    axes = axes_in(t, axis, a.rank + len(wholes(t, axis)))
    for each in axes if len(axes) == 1 else map(str, sorted(constants(axes))):
        a = with_axis(a, each)
    return a.inner(0, "0")


@offered(np.squeeze, methods="squeeze")
def squeeze(t: "Translator", a: View, axis: Value = NONE) -> View:
    if axis.known is not None:
        dropped = constants(axes_in(t, axis, a.rank))
    elif None in a.kind.shape:
        raise Unsupported("this array's shape may vary: name the axis, as in squeeze(axis=0)")
    else:
        dropped = [number for number, length in enumerate(a.shape) if length == "1"]
    is_wrong = either(t, *(compare(t, "ne", a.shape[number], "1") for number in dropped))
    fail_if(t, is_wrong, ValueError, "only an axis of length 1 can be squeezed out")
    kept = [number for number in range(a.rank) if number not in dropped]
    strides = None if a.kind.is_contiguous else [a.strides[number] for number in kept]
    return a.seen([a.shape[number] for number in kept], strides)


def _flipped(a: View, conditions: list[str]) -> View:
    """Reversed along each axis whose condition holds."""
    t, offset, strides = a.t, "0", a.strides.copy()
    for axis, condition in enumerate(conditions):
        last = greatest(t, subtract(t, a.shape[axis], "1"), "0")
        offset = add(t, offset, pick(t, condition, multiply(t, last, strides[axis]), "0"))
        strides[axis] = pick(t, condition, subtract(t, "0", strides[axis]), strides[axis])
    return a.seen(a.shape, strides, offset)


def _among(t: "Translator", axes: list[str], rank: int) -> list[str]:
    return [either(t, *(compare(t, "eq", str(n), axis) for axis in axes)) for n in range(rank)]


def _check_rank(a: View, least: int) -> None:
    if a.rank < least:
        a.t.fail(ValueError, "the array has too few axes")


@offered(np.flip)
def flip(t: "Translator", m: View, axis: Value = NONE) -> Value | View:
    if not m.rank and axis.known is None:
        return m.get("0")
    axes = list(map(str, range(m.rank))) if axis.known is None else axes_in(t, axis, m.rank)
    return _flipped(m, _among(t, axes, m.rank))


@offered(np.flipud)
def flipud(t: "Translator", m: View) -> View:
    _check_rank(m, 1)
    return _flipped(m, ["true"])


@offered(np.fliplr)
def fliplr(t: "Translator", m: View) -> View:
    _check_rank(m, 2)
    return _flipped(m, ["false", "true"])


@offered(np.rot90)
def rot90(t: "Translator", m: View, k: Value = _ONE, axes: Value = record([_ZERO, _ONE])) -> View:  # noqa: B008 (a Value cannot change)
    plane, turns = constants(wholes(t, axes)), modulo(t, whole(t, k), "4")
    is_inside = all(-m.rank <= axis < m.rank for axis in plane)
    if len(plane) != 2 or not is_inside or (plane[0] - plane[1]) % m.rank == 0:
        t.fail(ValueError, "rot90 needs two different axes of the array")
    first, second = (axis % m.rank for axis in plane)
    conditions = ["false"] * m.rank
    conditions[first] = compare(t, "sgt", turns, "1")
    conditions[second] = either(t, *(compare(t, "eq", turns, each) for each in "12"))
    other = pick(t, compare(t, "eq", modulo(t, turns, "2"), "1"), str(second), str(first))
    return _swapped(_flipped(m, conditions), str(first), other)


@offered(np.diagonal, methods="diagonal")
def diagonal(t: "Translator", a: View, offset: Value = _ZERO) -> Value:
    _check_rank(a, 2)
    found = diagonal_of(a, whole(t, offset)).value
    data, block, *rest = found.words
    return Value(found.kind, (data, t.compute("or", block, IS_LOCKED), *rest))


@offered(np.diag)
def diag(t: "Translator", v: View, k: Value = _ZERO) -> Value | View:
    if v.rank not in (1, 2):
        t.fail(ValueError, "np.diag takes a vector or a matrix")
    if v.rank == 2:
        return diagonal(t, v, k)
    side = add(t, v.shape[0], magnitude(t, offset := whole(t, k)))
    found = views.zeros(t, [side, side], v.dtype)
    fill(diagonal_of(found, offset), v.value)
    return found
