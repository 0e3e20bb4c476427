"""New arrays."""

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import views
from ...arrays.casting import assigned, number_in
from ...arrays.conversion import as_array, as_operand, new_array
from ...arrays.indexing import diagonal_of
from ...arrays.ufuncs import own_dtype
from ...arrays.views import View, allocated, each_place, fill
from ...arrays.words import (
    add,
    compare,
    divide,
    fail_if,
    greatest,
    magnitude,
    multiply,
    pick,
    subtract,
)
from ...emitter import LimitError
from ...kinds import Array, Number, Static, Unsupported
from ...values import NONE, UNKNOWN, Value, integer, static
from .arguments import TRUE, dtype_in, flag, offered, whole, wholes

if TYPE_CHECKING:
    from ...translator import Translator

_ZERO, _ONE = integer(0), integer(1)


# What `np.empty` holds is not defined, so zeros are as right as anything.
@offered(np.zeros, np.empty)
def zeros(t: "Translator", shape: Value, dtype: Value = NONE) -> View:
    return views.zeros(t, wholes(t, shape), dtype_in(dtype, "float64"))


def _full(t: "Translator", shape: list[str], value: Value, dtype: str, votes: str = "0") -> Value:
    def emit(value: Value) -> Value:
        fill(found := allocated(t, shape, dtype or own_dtype(value), votes), value, LimitError)
        return found.value

    return t.split(as_operand(t, value), emit)


@offered(np.full)
def full(t: "Translator", shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    return _full(t, wholes(t, shape), fill_value, dtype_in(dtype))


@offered(np.ones)
def ones(t: "Translator", shape: Value, dtype: Value = NONE) -> Value:
    return _full(t, wholes(t, shape), _ONE, dtype_in(dtype, "float64"))


@offered(np.full_like)
def full_like(t: "Translator", a: View, fill_value: Value, dtype: Value = NONE) -> Value:
    return _full(t, a.shape, fill_value, dtype_in(dtype, a.dtype), a.own_votes())


@offered(np.zeros_like)
def zeros_like(t: "Translator", a: View, dtype: Value = NONE) -> View:
    return views.zeros(t, a.shape, dtype_in(dtype, a.dtype), a.own_votes())


@offered(np.empty_like)
def empty_like(t: "Translator", prototype: View, /, dtype: Value = NONE) -> View:
    return zeros_like(t, prototype, dtype)


@offered(np.ones_like)
def ones_like(t: "Translator", a: View, dtype: Value = NONE) -> Value:
    return full_like(t, a, _ONE, dtype)


@offered(methods="fill")
def fill_with(t: "Translator", a: View, value: Value, /) -> Value:
    a.check_writable()
    t.split(as_operand(t, value), lambda number: fill(a, assigned(t, number, a.dtype)))
    return NONE


@offered(np.arange)
def arange(
    t: "Translator", first: Value, /, stop: Value = NONE, step: Value = _ONE, dtype: Value = NONE
) -> View:
    if any(getattr(each.kind, "dtype", "") == "uint64" for each in (first, stop, step)):
        raise Unsupported("np.arange makes floats of np.uint64: put int() around it")
    if (own := dtype_in(dtype, "int64")) == "bool":
        raise Unsupported("np.arange cannot be compiled for bool: use np.array")
    start, end = ("0", whole(t, first)) if stop.known is None else (whole(t, first), whole(t, stop))
    fail_if(t, compare(t, "eq", stride := whole(t, step), "0"), ZeroDivisionError, "the step is 0")
    span = multiply(t, subtract(t, end, start), pick(t, compare(t, "slt", stride, "0"), "-1", "1"))
    size = magnitude(t, stride)
    count = divide(t, add(t, greatest(t, span, "0"), subtract(t, size, "1")), size)
    found = allocated(t, [count], own)

    def put(places: list[str]) -> None:
        number = add(t, start, multiply(t, places[0], stride))
        if own == "float32":  # NumPy would add up rounded steps
            is_large = compare(t, "sgt", magnitude(t, number), str(2**23))
            fail_if(t, is_large, LimitError, "these numbers are too large for float32")
        found.put(places[0], assigned(t, integer(number), own, LimitError))

    each_place(t, found.shape, put)
    return found


@offered(np.eye)
def eye(t: "Translator", N: Value, M: Value = NONE, k: Value = _ZERO, dtype: Value = NONE) -> View:
    shape = [whole(t, N), whole(t, N if M.known is None else M)]
    found = views.zeros(t, shape, dtype_in(dtype, "float64"))
    fill(diagonal_of(found, whole(t, k)), number_in("1", "int64"))
    return found


@offered(np.identity)
def identity(t: "Translator", n: Value, dtype: Value = NONE) -> View:
    return eye(t, n, dtype=dtype)


def _converted(t: "Translator", value: Value, dtype: Value, must_copy: bool) -> Value:
    if not isinstance(value.kind, Array):
        if isinstance(value.kind, Number) and value.kind.dtype:  # it is cast as an array would be
            return _converted(t, as_array(t, value), dtype, must_copy=False)
        return new_array(t, value, dtype_in(dtype))
    view = View(t, value)
    own = dtype_in(dtype, view.dtype)
    return view.copy(own, keeps_order=True).value if must_copy or own != view.dtype else value


@offered(np.array)
def array(t: "Translator", object: Value, dtype: Value = NONE, *, copy: Value = TRUE) -> Value:
    if copy.known is not None and not flag(copy, "copy"):
        raise Unsupported("copy=False cannot be compiled: write np.asarray()")
    return _converted(t, object, dtype, must_copy=copy.known is not None)


@offered(np.asarray)
def asarray(t: "Translator", a: Value, dtype: Value = NONE) -> Value:
    return _converted(t, a, dtype, must_copy=False)


@offered(np.ascontiguousarray)
def ascontiguousarray(t: "Translator", a: Value, dtype: Value = NONE) -> Value:
    def emit(value: Value) -> Value:
        view = View(t, value)
        view = view if view.rank else view.seen(["1"])
        return t.choose(view.is_row_major(), lambda: view.value, lambda: view.copy().value)

    return t.split(_converted(t, a, dtype, must_copy=False), emit)


@offered(methods="astype", of_scalars=True)
def astype(t: "Translator", a: Value, /, dtype: Value, *, copy: Value = TRUE) -> Value:
    dtype = static(float) if dtype.known is None else dtype
    found = _converted(t, a, dtype, flag(copy, "copy"))
    return found if isinstance(a.kind, Array) else View(t, found).get("0")


@offered(np.copy)
def copy_in_order(t: "Translator", a: View) -> View:
    return a.copy(keeps_order=True)


@offered(methods="copy", of_scalars=True)
def copy(t: "Translator", a: Value, /) -> Value:
    return View(t, a).copy().value if isinstance(a.kind, Array) else a


@offered(np.dtype)
def dtype_named(t: "Translator", dtype: Value, /) -> Value:
    return static(np.dtype(dtype_in(dtype, "float64")))


@offered(np.issubdtype)
def issubdtype(t: "Translator", arg1: Value, arg2: Value) -> Value:
    if not all(
        isinstance(each.kind, Static) and each.known is not UNKNOWN for each in (arg1, arg2)
    ):
        raise Unsupported("np.issubdtype needs two types: write np.issubdtype(a.dtype, np.integer)")
    return t.constant(np.issubdtype(arg1.known, arg2.known))
