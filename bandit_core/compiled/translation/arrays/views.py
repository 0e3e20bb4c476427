"""An array's memory: its elements, other views of them, and copies."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..containers import READ_ONLY_CAUSE
from ..emitter import LimitError
from ..kinds import Array, Unsupported, number_of
from ..memory import IS_FROZEN, IS_LOCKED, IS_VIEW
from ..numbers import as_float, from_float
from ..registry import Lazy, macro
from ..values import Value, static
from . import layout
from .casting import assigned, converted, number_in
from .words import (
    add,
    both,
    compare,
    divide,
    either,
    fail_if,
    from_end,
    is_constant,
    is_outside,
    multiply,
    pick,
    pick_at,
    product,
)

if TYPE_CHECKING:
    from ..translator import Translator

_MOST_ELEMENTS = 2**31
SHAPES_DIFFER = "the arrays' shapes do not match"


class View:
    """An array's words by name, with constants in place of those that its kind settles."""

    def __init__(self, t: "Translator", value: Value) -> None:
        if not isinstance(value.kind, Array):
            raise Unsupported("this must be an array: put np.array() around it")
        self.t, self.value, self.kind, self.rank = t, value, value.kind, len(value.kind.shape)
        # The block is the memory that it shares with its views, after a word that has its size.
        self.data, self.block = value.words[:2]
        self.dtype, self.element = self.kind.dtype, number_of(self.kind.dtype)
        self.width = np.dtype(self.dtype).itemsize
        lengths = zip(self.kind.shape, value.words[2:], strict=False)
        self.shape = [word if length is None else str(length) for length, word in lengths]
        self.strides = list(value.words[2 + self.rank :])
        if self.kind.is_contiguous:
            self.strides = layout.row_major(t, self.shape, str(self.width))

    def size(self) -> str:
        return product(self.t, self.shape)

    def offset(self, places: Sequence[str]) -> str:
        total = "0"
        for place, stride in zip(places, self.strides, strict=False):
            total = add(self.t, total, multiply(self.t, place, stride))
        return total

    def flat_offset(self, place: str) -> str:
        if self.kind.is_contiguous:
            return multiply(self.t, place, str(self.width))
        return self.offset(unraveled(self.t, place, self.shape))

    def get(self, offset: str) -> Value:
        t, bits = self.t, 8 * self.width
        word = t.op(f"load i{bits}, ptr {t.pointer(self.data, offset, 'i8')}")
        if self.dtype == "float32":
            narrow = t.op(f"bitcast i32 {word} to float")
            return from_float(t, t.op(f"fpext float {narrow} to double"), self.element)
        if bits < 64:
            word = t.op(f"{'s' if self.dtype[0] == 'i' else 'z'}ext i{bits} {word} to i64")
        return number_in(word, self.dtype)

    def set(self, offset: str, value: Value) -> None:
        """Store a number, as `astype` would convert it."""
        t, bits = self.t, 8 * self.width
        word = (value := converted(t, value, self.dtype)).word
        if self.dtype == "float32":
            narrow = t.op(f"fptrunc double {as_float(t, value)} to float")
            word = t.op(f"bitcast float {narrow} to i32")
        elif bits < 64:
            word = t.op(f"trunc i64 {word} to i{bits}")
        t.do(f"store i{bits} {word}, ptr {t.pointer(self.data, offset, 'i8')}")

    def at(self, place: str) -> Value:
        """An element of a vector."""
        return self.get(self.offset([place]))

    def put(self, place: str, value: Value) -> None:
        self.set(self.offset([place]), value)

    def each(self, body: Callable[[Value], object]) -> None:
        """Write `body` for the elements, with the last axis changing fastest."""
        each_offset([self], lambda offset: body(self.get(offset)))

    def check_writable(self) -> None:
        t = self.t

        def refuse() -> None:
            is_locked = t.test("ne", t.compute("and", self.block, IS_LOCKED), 0)
            t.refuse(is_locked, ValueError, "this array is read-only")
            t.fail(LimitError, READ_ONLY_CAUSE)

        t.when(t.test("ne", t.compute("and", self.block, IS_FROZEN | IS_LOCKED), 0), refuse)

    def like(self, data: str, shape: list[str], strides: list[str], is_contiguous: bool) -> Value:
        kind = _kind(self.dtype, shape, is_contiguous or not shape)
        return Value(kind, (data, self.t.compute("or", self.block, IS_VIEW), *shape, *strides))

    def seen(self, shape: list[str], strides: list[str] | None = None, offset: str = "0") -> "View":
        """A view of the same memory. Without `strides` its elements follow one another."""
        t, is_contiguous = self.t, strides is None
        if strides is None:
            strides = layout.row_major(t, shape, str(self.width))
        return View(t, self.like(add(t, self.data, offset), shape, strides, is_contiguous))

    def inner(self, count: int, offset: str) -> "View":
        """The part at `offset`, without the first `count` axes."""
        strides = None if self.kind.is_contiguous else self.strides[count:]
        return self.seen(self.shape[count:], strides, offset)

    def assumed(self, shape: list[str]) -> "View":
        """With other words for its shape, which are known to be equal to its own."""
        return self.seen(shape, None if self.kind.is_contiguous else self.strides)

    def axis(self, word: str) -> str:
        return checked_axis(self.t, word, self.rank)

    def permuted(self, order: Sequence[str]) -> "View":
        if list(order) == list(map(str, range(self.rank))) or self.rank < 2:
            return self.inner(0, "0")
        shape, strides = (
            [pick_at(self.t, w, n) for n in order] for w in (self.shape, self.strides)
        )
        return self.seen(shape, strides)

    def transposed(self) -> "View":
        return self.permuted([str(axis) for axis in reversed(range(self.rank))])

    def moved(self, axis: str, place: str) -> "View":
        """With `axis` at `place`, and the others in their order."""
        t, order = self.t, []
        for number in map(str, range(self.rank)):
            other = add(t, number, pick(t, compare(t, "sgt", number, place), "-1", "0"))
            other = add(t, other, pick(t, compare(t, "slt", other, axis), "0", "1"))
            order.append(pick(t, compare(t, "eq", number, place), axis, other))
        return self.permuted(order)

    def cut(self, axis: str, start: str, count: str) -> "View":
        """`count` places along `axis`, from `start` on."""
        t = self.t
        strides = None if self.kind.is_contiguous and axis == "0" else self.strides
        offset = multiply(t, start, pick_at(t, self.strides, axis))
        return self.seen(with_length(t, self.shape, axis, count), strides, offset)

    def stretched(self, shape: list[str], error: type = ValueError) -> "View":
        """Repeated to fill `shape`, as NumPy broadcasts. Axes before those must have length 1."""
        if shape == self.shape:
            return self
        t, extra = self.t, len(shape) - self.rank
        own, strides = ["1"] * extra + self.shape, ["0"] * extra + self.strides
        for axis, wanted in enumerate(["1"] * -extra + shape):
            differs = compare(t, "ne", own[axis], wanted)
            fail_if(t, both(t, differs, compare(t, "ne", own[axis], "1")), error, SHAPES_DIFFER)
            strides[axis] = "0" if own[axis] == "1" else pick(t, differs, "0", strides[axis])
        return self.seen(shape, strides[max(-extra, 0) :])

    def votes(self) -> str:
        return layout.votes_of(self.t, self.shape, self.strides)

    def own_votes(self) -> str:
        """The `votes` for a result that is laid out like this array alone."""
        return "0" if self.is_plain() else self.votes()

    def is_row_major(self) -> str:
        if self.kind.is_contiguous:
            return "true"
        return layout.is_row_major(self.t, self.shape, self.strides, str(self.width))

    def is_plain(self) -> bool:
        """Whether its axes are sure to be in their usual order in memory."""
        return self.kind.is_contiguous or sum(length != "1" for length in self.shape) < 2

    def copy(self, dtype: str = "", keeps_order: bool = False) -> "View":
        votes = self.own_votes() if keeps_order else "0"
        fill(found := allocated(self.t, self.shape, dtype or self.dtype, votes), self.value)
        return found

    def raveled(self) -> "View":
        t = self.t

        def flat(view: View) -> Value:
            return view.seen([view.size()]).value

        return View(t, t.choose(self.is_row_major(), lambda: flat(self), lambda: flat(self.copy())))


def _kind(dtype: str, shape: list[str], is_contiguous: bool) -> Array:
    if len(shape) > layout.MOST_AXES:
        raise Unsupported(f"a compiled array has at most {layout.MOST_AXES} axes: use fewer")
    return Array(dtype, tuple(int(n) if n.isdigit() else None for n in shape), is_contiguous)


def checked_axis(t: "Translator", word: str, rank: int) -> str:
    axis = from_end(t, word, str(rank))
    fail_if(t, is_outside(t, axis, str(rank)), np.exceptions.AxisError, "there is no such axis")
    return axis


def with_length(t: "Translator", shape: list[str], axis: str, length: str) -> list[str]:
    return [pick(t, compare(t, "eq", axis, str(n)), length, own) for n, own in enumerate(shape)]


def unraveled(t: "Translator", place: str, shape: list[str]) -> list[str]:
    """The place along each axis, of a `place` that is within an array of this shape."""
    places: list[str] = []
    for length in shape[:0:-1]:
        places.insert(0, t.compute("urem", place, length))
        place = divide(t, place, length)
    return [place, *places][: len(shape)]


def common_shape(t: "Translator", shapes: Sequence[list[str]]) -> list[str]:
    """The shape to which arrays broadcast, if they do. `stretched` checks that."""
    shape = max(shapes, key=len).copy()
    for other in shapes:
        for axis in range(-len(other), 0):
            if other[axis] != "1":
                is_free = is_constant(other[axis]) and not is_constant(shape[axis])
                is_one = "true" if is_free else compare(t, "eq", shape[axis], "1")
                shape[axis] = pick(t, is_one, other[axis], shape[axis])
    return shape


def each_place(t: "Translator", shape: list[str], body: Callable[[list[str]], object]) -> None:
    def rest(place: str) -> None:
        each_place(t, shape[1:], lambda places: body([place, *places]))

    if not shape:
        body([])
    elif shape[0] == "1":
        rest("0")
    elif "0" not in shape:
        t.repeat(lambda: shape[0], rest)


def each_offset(views: Sequence[View], body: Callable[..., object]) -> None:
    """Write `body` for the offsets of each place in views of one shape."""
    t, first = views[0].t, views[0]
    if all(view.kind.is_contiguous for view in views):
        each_place(t, [first.size()], lambda at: body(*(v.flat_offset(at[0]) for v in views)))
    else:
        each_place(t, first.shape, lambda at: body(*(view.offset(at) for view in views)))


def each_row(views: Sequence[View], axis: str, body: Callable[..., object]) -> None:
    """Write `body` for the vectors along `axis`, in views of one shape."""
    count = views[0].rank - 1
    moved = [view.moved(axis, str(count)) for view in views]
    moved = [view.assumed(moved[0].shape) for view in moved]

    def emit(places: list[str]) -> None:
        body(*(view.inner(count, view.offset(places)) for view in moved))

    each_place(views[0].t, moved[0].shape[:-1], emit)


def allocated(
    t: "Translator", shape: list[str], dtype: str, votes: str = "0", is_joined: bool = False
) -> View:
    """A new array whose elements are not set. See `layout` for the other arguments."""
    width, size = str(np.dtype(dtype).itemsize), "1"
    is_negative = either(t, *(compare(t, "slt", length, "0") for length in shape))
    fail_if(t, is_negative, ValueError, "an array's shape is negative")
    for length in shape:
        size = multiply(t, size, length)
        if not is_constant(size, length):
            is_large = t.test("uge", t.compute("or", length, size), _MOST_ELEMENTS)
            t.refuse(is_large, LimitError, "an array is too large for compiled code")
    words = divide(t, add(t, multiply(t, size, width), "15"), "8")
    t.store(words, block := t.allocate(words))
    strides = layout.voted_strides(t, shape, width, votes, is_joined)
    kind = _kind(dtype, shape, votes == "0" or len(shape) < 2)
    return View(t, Value(kind, (t.compute("add", block, 8), block, *shape, *strides)))


def votes_among(t: "Translator", views: Sequence[View], shape: list[str]) -> str:
    """What operands that broadcast to `shape` say of the order of their result's axes."""
    if all(view.is_plain() for view in views):
        return "0"
    return layout.all_votes(t, [view.stretched(shape).votes() for view in views])


def zeros(t: "Translator", shape: list[str], dtype: str, votes: str = "0") -> View:
    view = allocated(t, shape, dtype, votes)
    start, count = t.pointer(view.data), multiply(t, view.size(), str(view.width))
    t.do(f"call void @llvm.memset.p0.i64(ptr {start}, i8 0, i64 {count}, i1 false)")
    return view


def fill(view: View, value: Value, error: type = OverflowError) -> None:
    """Set every element from a number, or from an array that is not in the same memory."""
    t = view.t
    if not isinstance(value.kind, Array):
        number = t.split(value, lambda each: assigned(t, each, view.dtype, error))
        each_offset([view], lambda offset: view.set(offset, number))
        return
    source = View(t, value).stretched(view.shape)
    if source.kind.is_contiguous and view.kind.is_contiguous and source.dtype == view.dtype:
        t.copy_bytes(view.data, source.data, multiply(t, view.size(), str(view.width)))
    else:
        each_offset([view, source], lambda to, origin: view.set(to, source.get(origin)))


@macro
def copy_of(t: "Translator", array: Value) -> Value:
    """As `array.copy()`."""
    return View(t, array).copy().value


@macro
def copy_in_order(t: "Translator", array: Value) -> Value:
    """As `np.copy(array)`, whose axes are in the same order in memory."""
    return View(t, array).copy(keeps_order=True).value


@macro
def array_at(t: "Translator", address: Value, length: Value, dtype: Value) -> Value:
    """Memory that the search owns, as an array."""
    kind = Array(number_of(dtype.known).dtype, (None,))
    return Value(kind, (address.word, "0", length.word, str(np.dtype(kind.dtype).itemsize)))


@macro
def elements(t: "Translator", array: Value) -> Value:
    return static(Lazy(t.path, lambda body: View(t, array).each(body)))
