"""Functions that make one number of an array, or of each row along an axis."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ... import containers
from ...arrays import products, ufuncs
from ...arrays.casting import converted, number_in
from ...arrays.conversion import as_array, as_operand, is_sequence
from ...arrays.delegation import corrected
from ...arrays.indexing import diagonal_of
from ...arrays.ufuncs import holds, is_nan
from ...arrays.views import View, allocated, each_offset, each_row
from ...arrays.words import Tally, both, compare, either, fail_if, pick
from ...kinds import Given, Number, Unsupported, class_of, number_of
from ...numbers import arithmetic, as_float, from_float, is_nonzero
from ...values import NONE, Value, integer
from .arguments import FALSE, axes_in, constants, dtype_in, flag, offered, whole
from .shapes import with_axis

if TYPE_CHECKING:
    from ...translator import Translator

_ZERO = integer(0)
_COUNT = type(np.count_nonzero([1]))  # int until NumPy 2.3


class _Reduction:
    """An array whose last `count` axes are those to reduce."""

    def __init__(self, a: View, axis: Value, keepdims: Value = FALSE) -> None:
        t = a.t
        self.t, self.given, self.axis, self.keeps = t, a, axis, flag(keepdims, "keepdims")
        if class_of(axis.kind) is list or (axis.known is not None and not a.rank):
            raise Unsupported("the axis of an array must be an integer, or a tuple of them")
        self.axes = (
            list(map(str, range(a.rank))) if axis.known is None else axes_in(t, axis, a.rank)
        )
        self.count, self.doubt = len(self.axes), Tally(t)
        if self.count == a.rank:
            self.view = a
        elif self.count == 1:
            self.view = a.moved(self.axes[0], str(a.rank - 1))
        else:
            last = constants(self.axes)
            self.view = a.permuted([str(n) for n in sorted(range(a.rank), key=last.__contains__)])

    def check_not_empty(self) -> None:
        size = self.view.inner(self.view.rank - self.count, "0").size()
        fail_if(
            self.t, compare(self.t, "eq", size, "0"), ValueError, "an empty array has no extreme"
        )

    def result(
        self, dtype: str, reduce: Callable[[View], Value], keeps_order: bool = True
    ) -> Value:
        t, view, rank = self.t, self.view, self.view.rank - self.count
        if not rank and not (self.keeps and view.rank):
            return reduce(view)
        outer = view.seen(view.shape[:rank], view.strides[:rank])
        is_plain = self.given.is_plain() or not keeps_order
        found = allocated(t, outer.shape, dtype, "0" if is_plain else outer.own_votes())
        each_offset([found, outer], lambda to, at: found.set(to, reduce(view.inner(rank, at))))
        if not self.keeps:
            return found.value
        for axis in self.axes if self.count == 1 else map(str, self._sorted_axes()):
            found = with_axis(found, axis)
        return found.value

    def _sorted_axes(self) -> list[int]:
        return (
            list(range(self.count))
            if self.count == self.view.rank
            else sorted(constants(self.axes))
        )

    def checked(self, found: Value, function: Given) -> Value:
        """With NumPy's own result if there has been any `doubt` about floats."""
        if ufuncs.own_dtype(found)[0] != "f":
            return found

        def run(a: Given, axis: Given) -> Given:
            return function(a, axis, keepdims=keeps)

        keeps, axes = self.keeps, containers.record(list(map(integer, self.axes)))
        return corrected(self.t, self.doubt.is_set(), found, run, self.given.value, axes)

    def total(self, part: View, dtype: str) -> Value:
        t = self.t
        if (
            self.count == self.view.rank
            and part.element.family is float
            and (part.kind.is_contiguous or part.rank == 1)
        ):
            self.doubt.note(compare(t, "sgt", part.size(), str(products.LONGEST_ROW)))
            return products.pairwise_sum(part if part.rank == 1 else part.raveled())
        found = products.Sum(t, dtype, self.doubt)
        part.each(found.add)
        return found.total()


def _widened(a: View, dtype: Value) -> str:
    """The dtype in which NumPy adds or multiplies the elements."""
    if not (given := dtype_in(dtype)):
        return a.dtype if a.dtype[0] == "f" else "uint64" if a.dtype[0] == "u" else "int64"
    if given[0] not in "iu":
        raise Unsupported("only an integer dtype can be compiled here: use astype() first")
    return given


@offered(np.sum, methods="sum", of_scalars=True)
def sum_(
    t: "Translator", a: View, axis: Value = NONE, dtype: Value = NONE, *, keepdims: Value = FALSE
) -> Value:
    parts, own = _Reduction(a, axis, keepdims), _widened(a, dtype)
    return parts.checked(parts.result(own, lambda part: parts.total(part, own)), np.sum)


@offered(np.trace, methods="trace")
def trace(t: "Translator", a: View, offset: Value = _ZERO) -> Value:
    if a.rank < 2:
        t.fail(ValueError, "the array has too few axes")
    return sum_(t, diagonal_of(a, whole(t, offset)), integer(-1))


@offered(np.mean, methods="mean")
def mean(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    parts, own = _Reduction(a, axis, keepdims), a.dtype if a.dtype[0] == "f" else "float64"

    def reduce(part: View) -> Value:
        numbers = parts.total(part, own), integer(part.size())
        total, count = (as_float(t, number) for number in numbers)
        return from_float(t, t.op(f"fdiv double {total}, {count}"), number_of(own))

    return parts.checked(parts.result(own, reduce), np.mean)


def _running(t: "Translator", name: str, tally: Tally, dtype: str, element: Value) -> Value:
    found = arithmetic(t, name, number_in(tally.get(), dtype), converted(t, element, dtype))
    tally.set(found.word)
    return found


@offered(np.prod, methods="prod")
def prod(
    t: "Translator", a: View, axis: Value = NONE, dtype: Value = NONE, *, keepdims: Value = FALSE
) -> Value:
    parts, own = _Reduction(a, axis, keepdims), _widened(a, dtype)
    if not a.kind.is_contiguous and a.rank > 1:  # NumPy goes through it in the order of its memory
        parts.doubt.set("1")

    def reduce(part: View) -> Value:
        tally = Tally(t, converted(t, number_in("1", "int64"), own).word)
        part.each(functools.partial(_running, t, "mul", tally, own))
        return number_in(tally.get(), own)

    return parts.checked(parts.result(own, reduce), np.prod)


@offered(np.cumsum, methods="cumsum")
def cumsum(t: "Translator", a: View, axis: Value = NONE, dtype: Value = NONE) -> View:
    a = a.raveled() if axis.known is None or not a.rank else a
    along, own = "0" if axis.known is None else a.axis(whole(t, axis)), _widened(a, dtype)
    found = allocated(t, a.shape, own, a.own_votes())

    def add_up(target: View, row: View) -> None:
        tally = Tally(t, str(-(2**63)) if own[0] == "f" else "0")  # -0.0 changes no float
        each_offset(
            [target, row],
            lambda to, at: target.set(to, _running(t, "add", tally, own, row.get(at))),
        )

    each_row([found, a], along, add_up)
    return found


def _has(t: "Translator", each: Callable[[Callable[[str], None]], object]) -> str:
    """Whether any of the conditions that `each` gives holds. It stops at the first."""
    done = t.meeting()

    def search() -> Value:
        each(lambda condition: t.when(condition, lambda: t.go(done, integer(1))))
        return integer(0)

    t.run_to(done, search)
    return compare(t, "ne", t.meet(done).word, "0")


def _has_element(a: View, test: Callable[[Value], str]) -> str:
    return _has(a.t, lambda note: a.each(lambda element: note(test(element))))


def _truth(t: "Translator", condition: str) -> Value:
    return number_in(pick(t, condition, "1", "0"), "bool")


@offered(np.any, methods="any", of_scalars=True)
def any_(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    def reduce(part: View) -> Value:
        return _truth(t, _has_element(part, functools.partial(is_nonzero, t)))

    return _Reduction(a, axis, keepdims).result("bool", reduce)


@offered(np.all, methods="all", of_scalars=True)
def all_(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    def reduce(part: View) -> Value:
        return _truth(t, t.negated(_has_element(part, lambda x: t.negated(is_nonzero(t, x)))))

    return _Reduction(a, axis, keepdims).result("bool", reduce)


@offered(np.count_nonzero)
def count_nonzero(
    t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE
) -> Value:
    def reduce(part: View) -> Value:
        count = Tally(t)
        part.each(lambda element: count.update("add", pick(t, is_nonzero(t, element), "1", "0")))
        return number_in(count.get(), "int64")

    found = _Reduction(a, axis, keepdims).result("int64", reduce)
    is_own = _COUNT is int and axis.known is None and not keepdims.known
    return integer(found.word) if is_own else found


def _extreme(a: View, axis: Value, keepdims: Value, name: str, function: Given) -> Value:
    t, parts = a.t, _Reduction(a, axis, keepdims)
    parts.check_not_empty()

    def reduce(part: View) -> Value:
        best, ties = Tally(t, part.get("0").word), Tally(t)
        part.each(
            lambda x: best.set(
                ufuncs.extreme(t, name, number_in(best.get(), a.dtype), x, ties).word
            )
        )
        found = number_in(best.get(), a.dtype)
        parts.doubt.note(both(t, ties.is_set(), t.negated(is_nonzero(t, found))))
        return found

    return parts.checked(parts.result(a.dtype, reduce), function)


@offered(np.max, np.amax, methods="max")
def max_(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    return _extreme(a, axis, keepdims, "gt", np.max)


@offered(np.min, np.amin, methods="min")
def min_(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    return _extreme(a, axis, keepdims, "lt", np.min)


def _place_of_extreme(a: View, axis: Value, keepdims: Value, name: str) -> Value:
    """The first NaN, or else the first of the best."""
    if is_sequence(axis.kind):
        raise Unsupported("argmax and argmin take one axis: reshape the array first")
    t, parts = a.t, _Reduction(a, axis, keepdims)
    parts.check_not_empty()

    def reduce(part: View) -> Value:
        best, found, count = Tally(t, part.get("0").word), Tally(t), Tally(t)

        def take(element: Value) -> None:
            held = number_in(best.get(), a.dtype)
            is_better = either(t, holds(t, name, element, held), is_nan(t, element))
            is_better = both(t, is_better, t.negated(is_nan(t, held)))
            best.set(pick(t, is_better, element.word, held.word))
            found.set(pick(t, is_better, count.update("add", "1"), found.get()))

        part.each(take)
        return number_in(found.get(), "int64")

    return parts.result("int64", reduce, keeps_order=False)


@offered(np.argmax, methods="argmax")
def argmax(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    return _place_of_extreme(a, axis, keepdims, "gt")


@offered(np.argmin, methods="argmin")
def argmin(t: "Translator", a: View, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    return _place_of_extreme(a, axis, keepdims, "lt")


@offered(np.dot, methods="dot")
def dot(t: "Translator", a: Value, b: Value, /) -> Value:
    return products.matrix_product(t, np.dot, a, b)


@offered(np.matmul)
def matmul(t: "Translator", x1: Value, x2: Value, /) -> Value:
    return products.matrix_product(t, np.matmul, x1, x2)


@offered(np.array_equal)
def array_equal(t: "Translator", a1: Value, a2: Value) -> Value:
    if a1.known is None or a2.known is None:
        other = a2 if a1.known is None else a1
        return t.constant(other.known is None or not as_array(t, other))

    def emit(first: Value, second: Value) -> Value:
        a, b = View(t, first), View(t, second)
        if a.rank != b.rank:
            return t.constant(False)

        def differences(note: Callable[[str], None]) -> None:
            note(either(t, *map(functools.partial(compare, t, "ne"), a.shape, b.shape)))
            other = b.assumed(a.shape)
            each_offset([a, other], lambda x, y: note(holds(t, "ne", a.get(x), other.get(y))))

        return t.boolean(t.negated(_has(t, differences)))

    return t.split_all([as_array(t, a1), as_array(t, a2)], emit)


@offered(methods="__contains__")
def contains(t: "Translator", a: View, key: Value, /) -> Value:
    if key.known is None:
        return t.constant(False)

    def emit(key: Value) -> Value:
        if isinstance(key.kind, Number):
            return t.boolean(_has_element(a, lambda element: holds(t, "eq", element, key)))
        matches = View(t, as_array(t, ufuncs.call(t, np.equal, a.value, key)))
        return t.boolean(_has_element(matches, functools.partial(is_nonzero, t)))

    return t.split(as_operand(t, key), emit)


@offered(np.isin)
def isin(t: "Translator", element: View, test_elements: View) -> View:
    found = allocated(t, element.shape, "bool")
    if "uint64" in (dtypes := {element.dtype, test_elements.dtype}) and len(dtypes) > 1:
        raise Unsupported("np.isin of np.uint64 needs both arrays in that dtype: use astype()")

    def put(to: str, at: str) -> None:
        own = element.get(at)
        found.set(to, _truth(t, _has_element(test_elements, lambda x: holds(t, "eq", own, x))))

    each_offset([found, element], put)
    return found
