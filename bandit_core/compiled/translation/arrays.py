"""NumPy's arrays: their memory, views, and operations on each element."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from .containers import READ_ONLY_CAUSE, checked_place, parts_of, record
from .emitter import NONE, LimitError, Value, integer, static
from .kinds import Array, Container, Kind, Number, Record, Union, Unsupported, number_of, options_of
from .memory import IS_FROZEN, IS_LOCKED, IS_VIEW
from .numbers import as_float, cast, from_float, index_of, number_kind
from .registry import Lazy, macro

if TYPE_CHECKING:
    from .translator import Translator

_MOST_ELEMENTS = 2**31


class View:
    """An array's words by name, with constants in place of those that its kind settles."""

    def __init__(self, t: "Translator", value: Value) -> None:
        if not isinstance(value.kind, Array):
            raise Unsupported("this must be an array: put np.array() around it")
        self.t, self.kind, rank = t, value.kind, len(value.kind.shape)
        # The block is the memory that it shares with its views, after a word that has its size.
        self.data, self.block = value.words[:2]
        self.element, self.width = number_of(self.kind.dtype), np.dtype(self.kind.dtype).itemsize
        lengths = zip(self.kind.shape, value.words[2:], strict=False)
        self.shape = [word if length is None else str(length) for length, word in lengths]
        self.strides = list(value.words[2 + rank :])
        if self.kind.is_contiguous:
            self.strides = _strides(t, self.shape, self.width)

    def size(self) -> str:
        return _strides(self.t, ["1", *self.shape], 1)[0]

    def offset(self, places: Sequence[str]) -> str:
        total = "0"
        for place, stride in zip(places, self.strides, strict=False):
            total = self.t.compute("add", total, self.t.compute("mul", place, stride))
        return total

    def get(self, offset: str) -> Value:
        t, bits = self.t, 8 * self.width
        word = t.op(f"load i{bits}, ptr {t.pointer(self.data, offset, 'i8')}")
        if self.kind.dtype == "float32":
            narrow = t.op(f"bitcast i32 {word} to float")
            return from_float(t, t.op(f"fpext float {narrow} to double"), self.element)
        if bits < 64:
            word = t.op(f"{'s' if self.kind.dtype[0] == 'i' else 'z'}ext i{bits} {word} to i64")
        return Value(self.element, (word, "0")[: self.element.size])

    def set(self, offset: str, value: Value) -> None:
        t, bits = self.t, 8 * self.width
        value = t.split(value, lambda number: cast(t, number, self.element))
        word = value.word
        if self.kind.dtype == "float32":
            word = t.op(
                f"bitcast float {t.op(f'fptrunc double {as_float(t, value)} to float')} to i32"
            )
        elif bits < 64:
            word = t.op(f"trunc i64 {word} to i{bits}")
        t.do(f"store i{bits} {word}, ptr {t.pointer(self.data, offset, 'i8')}")

    def check_writable(self) -> None:
        t = self.t

        def refuse() -> None:
            is_locked = t.test("ne", t.compute("and", self.block, IS_LOCKED), 0)
            t.refuse(is_locked, ValueError, "this array is read-only")
            t.fail(LimitError, READ_ONLY_CAUSE)

        t.when(t.test("ne", t.compute("and", self.block, IS_FROZEN | IS_LOCKED), 0), refuse)

    def like(self, data: str, shape: list[str], strides: list[str], is_contiguous: bool) -> Value:
        kind = Array(self.kind.dtype, _settled(shape), is_contiguous)
        return Value(kind, (data, self.t.compute("or", self.block, IS_VIEW), *shape, *strides))

    def stretch(self, shape: list[str]) -> None:
        """Repeat it to fill `shape`, as NumPy broadcasts."""
        t, extra = self.t, len(shape) - len(self.shape)
        if extra < 0:
            raise Unsupported("the value has more dimensions than its place: index it first")
        strides = ["0"] * extra
        for own, wanted, stride in zip(self.shape, shape[extra:], self.strides, strict=True):
            if own != wanted:
                differs = t.test("ne", own, wanted)
                is_wrong = t.op(f"and i1 {differs}, {t.test('ne', own, 1)}")
                t.refuse(is_wrong, ValueError, "the arrays' shapes do not match")
            strides.append(stride if own == wanted else t.select(differs, 0, stride))
        self.shape, self.strides = shape, strides


def _settled(shape: list[str]) -> tuple[int | None, ...]:
    return tuple(int(length) if length.isdigit() else None for length in shape)


def _strides(t: "Translator", shape: list[str], width: int) -> list[str]:
    strides = [str(width)]
    for length in shape[:0:-1]:
        is_settled = length.isdigit() and strides[0].isdigit()
        product = str(int(length) * int(strides[0])) if is_settled else None
        strides.insert(0, product or t.compute("mul", length, strides[0]))
    return strides[: len(shape)]


def _each_place(t: "Translator", shape: list[str], body: Callable[[list[str]], object]) -> None:
    if not shape:
        body([])
        return
    t.repeat(lambda: shape[0], lambda n: _each_place(t, shape[1:], lambda rest: body([n, *rest])))


def _allocated(t: "Translator", shape: list[str], dtype: str) -> Value:
    width, size = np.dtype(dtype).itemsize, "1"
    for length in shape:
        size = t.compute("mul", size, length)
        is_wrong = t.test("uge", t.compute("or", length, size), _MOST_ELEMENTS)
        t.refuse(is_wrong, ValueError, "an array's shape is negative or too large")
    words = t.compute("lshr", t.compute("add", t.compute("mul", size, width), 15), 3)
    t.store(words, block := t.allocate(words))
    data = t.compute("add", block, 8)
    return Value(Array(dtype, _settled(shape)), (data, block, *shape, *_strides(t, shape, width)))


def _lengths(t: "Translator", shape: Value) -> list[str]:
    if not isinstance(shape.kind, Record | Number):
        raise Unsupported("write a shape as a tuple, such as (rows, columns)")
    return [
        index_of(t, n) for n in (parts_of(shape) if isinstance(shape.kind, Record) else [shape])
    ]


@macro
def new_array(t: "Translator", shape: Value, dtype: Value) -> Value:
    """An array of zeros."""
    if not isinstance(dtype.known, type | str):
        raise Unsupported("a dtype must be the same in every call: write one, such as np.int8")
    view = View(t, array := _allocated(t, _lengths(t, shape), number_of(dtype.known).dtype))
    start, count = t.pointer(view.data), t.compute("mul", view.size(), view.width)
    t.do(f"call void @llvm.memset.p0.i64(ptr {start}, i8 0, i64 {count}, i1 false)")
    return array


@macro
def array_at(t: "Translator", address: Value, length: Value, dtype: Value) -> Value:
    """Memory that the search owns, as an array."""
    kind = Array(number_of(dtype.known).dtype, (None,))
    return Value(kind, (address.word, "0", length.word, str(np.dtype(kind.dtype).itemsize)))


def attribute(t: "Translator", array: Value, name: str) -> Value | None:
    view = View(t, array)
    match name:
        case "shape":
            return record([integer(length) for length in view.shape])
        case "ndim" | "size":
            return integer(len(view.shape) if name == "ndim" else view.size())
        case "dtype":
            return static(np.dtype(view.kind.dtype).type)
        case "T":
            return view.like(view.data, view.shape[::-1], view.strides[::-1], False)
        case "flat":
            return elements.emit(t, array)
    return None


@macro
def elements(t: "Translator", array: Value) -> Value:
    def each(body: Callable[[Value], object]) -> None:
        view = View(t, array)
        if view.kind.is_contiguous:
            t.repeat(view.size, lambda n: body(view.get(t.compute("mul", n, view.width))))
        else:
            _each_place(t, view.shape, lambda places: body(view.get(view.offset(places))))

    return static(Lazy(t.path, each))


def is_basic(index: Value) -> bool:
    """Whether an index gives an element or a view, and not a copy."""
    is_several = isinstance(index.kind, Record) and index.kind.cls is not slice
    return all(
        isinstance(kind, Number) or getattr(kind, "cls", None) is slice or part.known is None
        for part in (parts_of(index) if is_several else [index])
        for kind in options_of(part.kind)[:1]
    )


def _located(t: "Translator", view: View, index: Value) -> tuple[str, Value | None]:
    """The offset that a basic index gives, and the view there unless it is one element."""
    from .library.sequences import slice_places  # here, as the library is built on this module

    is_several = isinstance(index.kind, Record) and index.kind.cls is not slice
    parts, axis = parts_of(index) if is_several else [index], 0
    places, shape, strides = list[str](), list[str](), list[str]()
    for part in parts:
        if part.known is None:
            shape, strides = [*shape, "1"], [*strides, "0"]
            continue
        if axis == len(view.shape):
            raise Unsupported("there are more indices than the array has dimensions")
        if isinstance(part.kind, Record):
            found = t.invoke(slice_places, part, integer(view.shape[axis]))
            start, count, step = (index_of(t, number) for number in parts_of(found))
            places.append(start)
            shape.append(count)
            strides.append(t.compute("mul", step, view.strides[axis]))
        else:
            places.append(checked_place(t, part, view.shape[axis]))
        axis += 1
    offset, is_contiguous = view.offset(places), view.kind.is_contiguous and not shape
    shape, strides = shape + view.shape[axis:], strides + view.strides[axis:]
    if not shape:
        return offset, None
    return offset, view.like(t.compute("add", view.data, offset), shape, strides, is_contiguous)


def get_item(t: "Translator", array: Value, index: Value) -> Value:
    offset, part = _located(t, view := View(t, array), index)
    return part or view.get(offset)


def set_item(t: "Translator", array: Value, index: Value, value: Value) -> None:
    offset, part = _located(t, view := View(t, array), index)
    view.check_writable()
    if part is None:
        view.set(offset, value)
    else:  # through a copy, as the value may overlap its place
        t.split(
            value,
            lambda v: fill.emit(
                t, part, v if isinstance(v.kind, Number) else t.invoke(np.array, v)
            ),
        )


def _reader(t: "Translator", value: Value, shape: list[str]) -> Callable[[list[str]], Value]:
    if not isinstance(value.kind, Array):
        return lambda places: value
    view = View(t, value)
    view.stretch(shape)
    return lambda places: view.get(view.offset(places))


@macro
def fill(t: "Translator", array: Value, value: Value) -> Value:
    view = View(t, array)
    view.check_writable()
    read = _reader(t, value, view.shape)
    _each_place(t, view.shape, lambda places: view.set(view.offset(places), read(places)))
    return NONE


@macro
def copy_of(t: "Translator", array: Value) -> Value:
    view = View(t, array)
    copy = _allocated(t, view.shape, view.kind.dtype)
    if view.kind.is_contiguous:
        t.copy_bytes(copy.word, view.data, t.compute("mul", view.size(), view.width))
    else:
        fill.emit(t, copy, array)
    return copy


def elementwise(t: "Translator", apply: Callable[..., Value], *operands: Value) -> Value:
    values = [
        t.invoke(np.array, value) if isinstance(value.kind, Record | Container) else value
        for value in map(t.stored, operands)
    ]
    shapes = [View(t, value).shape for value in values if isinstance(value.kind, Array)]
    if not shapes:
        return apply(*values)
    shape = max(shapes, key=len).copy()
    for other in shapes:
        for axis in range(-len(other), 0):
            if shape[axis] == "1" or not (shape[axis].isdigit() or shape[axis] == other[axis]):
                is_one = t.test("eq", shape[axis], 1)
                shape[axis] = (
                    other[axis]
                    if shape[axis] == "1"
                    else t.select(is_one, other[axis], shape[axis])
                )
    readers, found = [_reader(t, value, shape) for value in values], []
    # The result's dtype is that of one element, whose code is written and taken back.
    try:
        with t.trial():
            found.append(number_kind(apply(*(read(["0"] * len(shape)) for read in readers))))
            raise Unsupported
    except Unsupported:
        if not found:
            raise
    view = View(t, result := _allocated(t, shape, np.dtype(found[0].dtype or found[0].family).name))
    _each_place(t, shape, lambda at: view.set(view.offset(at), apply(*(r(at) for r in readers))))
    return result


@macro
def for_each(t: "Translator", function: Value, *operands: Value) -> Value:
    """A function of numbers, applied to them or to each element of arrays."""
    return elementwise(t, lambda *numbers: t.apply(function, list(numbers), {}), *operands)


@macro
def reshaped(t: "Translator", array: Value, shape: Value) -> Value:
    view = View(t, array)
    if not view.kind.is_contiguous:
        view = View(t, copy_of.emit(t, array))
        view.block = t.compute(
            "or", view.block, IS_FROZEN
        )  # NumPy might have given a view, to which a change would matter
    lengths, size = _lengths(t, shape), view.size()
    if "-1" in lengths:
        rest = _strides(t, ["1", *(length for length in lengths if length != "-1")], 1)[0]
        t.refuse(t.test("sle", rest, 0), ValueError, "the new shape has another size")
        is_settled = size.isdigit() and rest.isdigit() and rest != "0"
        free = str(int(size) // int(rest)) if is_settled else t.compute("sdiv", size, rest)
        lengths[lengths.index("-1")] = free
    for length in lengths:
        t.refuse(
            t.test("uge", length, _MOST_ELEMENTS), ValueError, "the new shape has another size"
        )
    differs = t.test("ne", _strides(t, ["1", *lengths], 1)[0], size)
    t.refuse(differs, ValueError, "the new shape has another size")
    return view.like(view.data, lengths, _strides(t, lengths, view.width), True)


def _leaves(kind: Kind, depth: int = 0) -> list[tuple[int, Number]]:
    if isinstance(kind, Number):
        return [(depth, kind)]
    if isinstance(kind, Array):
        return [(depth + len(kind.shape), number_of(kind.dtype))]
    if isinstance(kind, Record):
        return [leaf for part in kind.parts for leaf in _leaves(part, depth + 1)]
    if isinstance(kind, Container) and kind.cls is not str and depth < 8:
        return _leaves(kind.items.kind, depth + 1)
    if isinstance(kind, Union):
        return [leaf for option in kind.options for leaf in _leaves(option, depth)]
    raise Unsupported("a compiled array holds only numbers: use a list")


@macro
def nesting(t: "Translator", value: Value) -> Value:
    """The dimensions and the dtype that `np.array` would give a value."""
    leaves = _leaves(value.kind)
    if not leaves:
        t.fail(ValueError, "an array of a list that is always empty has no dtype: use np.zeros(0)")
    dtype = np.result_type(*(kind.dtype or kind.family for _, kind in leaves))
    return record([integer(leaves[0][0]), static(dtype.type)])
