"""Sums and matrix products. Floats are added in NumPy's order, unless every order is exact."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..kinds import Array, Given, Unsupported, number_of
from ..numbers import arithmetic, as_float, from_float
from ..values import Value
from .casting import converted, number_in
from .conversion import as_array
from .delegation import corrected
from .views import SHAPES_DIFFER, View, allocated, each_offset, each_place
from .words import Tally, add, compare, fail_if

if TYPE_CHECKING:
    from ..translator import Translator

# NumPy adds a row of floats in this many interleaved sums, and first halves one that is longer.
_LANES, _LONGEST_BLOCK = 8, 128
#: NumPy may cut a longer row where its buffer ends.
LONGEST_ROW = 8192


class Sum:
    """A total of products. For floats, `doubt` is set unless each partial sum is exact.

    That is so if all factors are whole numbers of quarters, and the products are small.
    """

    def __init__(self, t: "Translator", dtype: str, doubt: Tally) -> None:
        self._t, self._dtype, self._doubt = t, dtype, doubt
        self._total, self._bulk = Tally(t), Tally(t)

    def add(self, *factors: Value) -> None:
        t, dtype = self._t, self._dtype
        factors = tuple(converted(t, factor, dtype) for factor in factors)
        term = functools.reduce(functools.partial(arithmetic, t, "mul"), factors)
        self._total.set(arithmetic(t, "add", number_in(self._total.get(), dtype), term).word)
        if dtype[0] == "f":
            for factor in factors:
                quarters = t.op(f"fmul double {as_float(t, factor)}, 4.0")
                whole = t.op(f"call double @llvm.trunc.f64(double {quarters})")
                self._doubt.note(t.op(f"fcmp une double {quarters}, {whole}"))
            size = from_float(t, t.op(f"call double @llvm.fabs.f64(double {as_float(t, term)})"))
            so_far = as_float(t, number_in(self._bulk.get(), "float64"))
            self._bulk.set(from_float(t, t.op(f"fadd double {so_far}, {as_float(t, size)}")).word)

    def total(self) -> Value:
        t = self._t
        if self._dtype[0] == "f":
            bulk = as_float(t, number_in(self._bulk.get(), "float64"))
            limit = 2.0 ** np.finfo(self._dtype).nmant / 16
            self._doubt.note(t.op(f"fcmp uge double {bulk}, {limit:.1f}"))
        return number_in(self._total.get(), self._dtype)


def pairwise_sum(row: View) -> Value:
    """The sum of a vector of floats, in the order of NumPy's `pairwise_sum`."""
    t, dtype = row.t, row.dtype
    plus: Callable[[Value, Value], Value] = functools.partial(arithmetic, t, "add")

    def call(row: View, start: str, count: str) -> Value:
        part = row.seen([count], row.strides, row.offset([start])).value
        general = Value(Array(dtype, (None,), False), part.words)
        return t.call("pairwise sum", [general], emit, number_of(dtype))

    def halves(row: View) -> Value:
        half = t.compute("and", t.compute("lshr", row.shape[0], 1), -_LANES)
        return plus(call(row, "0", half), call(row, half, t.compute("sub", row.shape[0], half)))

    def block(row: View) -> Value:
        lanes, whole = [Tally(t) for _ in range(_LANES)], t.compute("and", row.shape[0], -_LANES)

        def take(tally: Tally, place: str) -> None:
            tally.set(plus(number_in(tally.get(), dtype), row.at(place)).word)

        def take_all(number: str) -> None:
            for lane, tally in enumerate(lanes):
                take(tally, add(t, t.compute("mul", number, _LANES), str(lane)))

        t.repeat(lambda: t.compute("udiv", whole, _LANES), take_all)
        sums = [number_in(lane.get(), dtype) for lane in lanes]
        while len(sums) > 1:
            sums = list(map(plus, sums[::2], sums[1::2]))
        total = Tally(t, sums[0].word)
        t.repeat(
            lambda: t.compute("sub", row.shape[0], whole), lambda n: take(total, add(t, whole, n))
        )
        return number_in(total.get(), dtype)

    def emit(value: Value) -> Value:
        row = View(t, value)
        is_long = t.test("sgt", row.shape[0], _LONGEST_BLOCK)
        return t.choose(is_long, lambda: halves(row), lambda: block(row))

    return call(row, "0", row.shape[0])


def matrix_product(t: "Translator", function: Given, first: Value, second: Value) -> Value:
    """`np.dot` or `np.matmul`, which agree for vectors and matrices."""

    def emit(first: Value, second: Value) -> Value:
        a, b = View(t, first), View(t, second).transposed()
        if not {a.rank, b.rank} <= {1, 2}:
            raise Unsupported("a product is compiled for vectors and matrices: use * and sum()")
        fail_if(t, compare(t, "ne", a.shape[-1], b.shape[-1]), ValueError, SHAPES_DIFFER)
        dtype, doubt = np.result_type(a.dtype, b.dtype).name, Tally(t)
        doubt.note(compare(t, "eq", a.shape[-1], "1"))  # NumPy may then keep a product of -0.0

        def element(places: list[str]) -> Value:
            count, total = a.rank - 1, Sum(t, dtype, doubt)
            row = a.inner(count, a.offset(places[:count]))
            column = b.inner(b.rank - 1, b.offset(places[count:]))
            each_offset([row, column], lambda x, y: total.add(row.get(x), column.get(y)))
            return total.total()

        if shape := a.shape[:-1] + b.shape[:-1]:
            found = (result := allocated(t, shape, dtype)).value
            each_place(t, shape, lambda places: result.set(result.offset(places), element(places)))
        else:
            found = element([])
        is_doubtful = doubt.is_set() if dtype[0] == "f" else "false"
        return corrected(t, is_doubtful, found, function, first, second)

    return t.split_all([as_array(t, first), as_array(t, second)], emit)
