"""Reading and assigning by index: integers and slices, which give views, and arrays of places."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import containers
from ..emitter import LimitError
from ..kinds import Array, Container, Number, Record, Unsupported, class_of, options_of
from ..numbers import index_of, is_nonzero
from ..values import Value, integer, static
from . import layout
from .casting import assigned, number_in
from .conversion import as_array, is_sequence, new_array, plain
from .delegation import by_numpy
from .views import View, allocated, common_shape, each_offset, fill, votes_among
from .words import (
    Tally,
    add,
    both,
    compare,
    divide,
    either,
    fail_if,
    from_end,
    greatest,
    is_outside,
    least,
    magnitude,
    multiply,
    pick,
    subtract,
)

if TYPE_CHECKING:
    from ..translator import Translator

_TOO_MANY = "there are more indices than the array has axes"


def checked_place(t: "Translator", word: str, length: str) -> str:
    place = from_end(t, word, length)
    fail_if(t, is_outside(t, place, length), IndexError, "the index is out of range")
    return place


def is_integer(value: Value) -> bool:
    return all(isinstance(k, Number) and k.family is int for k in options_of(value.kind))


def _slice_places(t: "Translator", part: Value, length: str) -> tuple[str, str, str]:
    """The first place that a slice takes, how many it takes, and its step."""

    def bound(value: Value, default: str, is_step: bool = False) -> str:
        def emit(value: Value) -> Value:
            if value.known is None:
                return integer(default)
            word = index_of(t, value)
            return integer(
                word if is_step else greatest(t, low, least(t, from_end(t, word, length), high))
            )

        return t.split(value, emit).word

    given = containers.parts_of(part)
    step = bound(given[2], "1", is_step=True)
    fail_if(t, compare(t, "eq", step, "0"), ValueError, "a slice's step cannot be 0")
    is_falling = compare(t, "slt", step, "0")
    high = add(t, length, low := pick(t, is_falling, "-1", "0"))
    start = bound(given[0], pick(t, is_falling, high, low))
    stop = bound(given[1], pick(t, is_falling, low, high))
    if given[0].known is None and given[1].known is None and step in ("1", "-1"):
        return greatest(t, start, "0"), length, step
    span = subtract(t, pick(t, is_falling, start, stop), pick(t, is_falling, stop, start))
    stride = magnitude(t, step)
    count = divide(t, add(t, greatest(t, span, "0"), subtract(t, stride, "1")), stride)
    return greatest(t, start, "0"), count, step


def _parts(t: "Translator", index: Value, rank: int) -> list[Value]:
    """What an index has for each axis: integers, slices, None, `...` and arrays."""
    if not issubclass(class_of(index.kind), tuple):
        return [_part(t, index)]
    if isinstance(index.kind, Record):
        return [_part(t, part) for part in containers.parts_of(index)]
    cause = "a tuple that is made as the code runs must index every axis: write a[i][j]"
    fail_if(t, compare(t, "ne", containers.length_of(t, index).word, str(rank)), LimitError, cause)
    return [_part(t, containers.item_at(t, index, str(axis))) for axis in range(rank)]


def _part(t: "Translator", part: Value) -> Value:
    def emit(part: Value) -> Value:
        if class_of(part.kind) is slice or part.known is None or part.known is ...:
            return part
        if is_sequence(part.kind) or class_of(part.kind) is range:
            return as_array(t, part, if_empty="int64")
        kind = (part := plain(t, part)).kind
        if is_integer(part):
            return integer(index_of(t, part))
        if isinstance(kind, Array) and (kind.shape or kind.dtype != "bool"):
            return part
        if isinstance(kind, Number) and kind.family is float:
            t.fail(IndexError, "an index cannot be a float: put int() around it")
        if isinstance(kind, Number | Array):
            raise Unsupported(
                "NumPy takes True or False as a mask, not as 1 or 0: put int() around it"
            )
        raise Unsupported("an array's index is made of integers, slices, lists and arrays")

    return t.split(part, emit)


def _is_mask(part: Value) -> bool:
    return isinstance(part.kind, Array) and part.kind.dtype == "bool"


def _axes_taken(part: Value) -> int:
    if isinstance(part.kind, Array) and _is_mask(part):
        return len(part.kind.shape)
    return int(part.known is not None and part.known is not ...)


@dataclass
class _Choice:
    """What an index chooses."""

    rest: View  # what its integers and slices leave, less the axes that arrays index
    arrays: list[tuple[View, list[str], list[str]]]  # each with those axes' lengths and strides
    position: int  # of the arrays' axes among those of `rest`, in the result
    is_element: bool


def _choice(view: View, parts: tuple[Value, ...]) -> _Choice:
    t, spare = view.t, view.rank - sum(map(_axes_taken, parts))
    dots = sum(part.known is ... for part in parts)
    if spare < 0 or dots > 1:
        t.fail(IndexError, _TOO_MANY)
    shape, strides, arrays = list[str](), list[str](), []
    axis, offset, positions, is_contiguous = 0, "0", dict[int, int](), view.kind.is_contiguous
    for number, part in enumerate(parts):
        end = axis + (spare if part.known is ... else _axes_taken(part))
        lengths, steps = view.shape[axis:end], view.strides[axis:end]
        is_first = all(length == "1" for length in shape)
        if part.known is None:
            shape, strides = [*shape, "1"], [*strides, "0"]
        elif part.known is ...:
            shape, strides = shape + lengths, strides + steps
        elif isinstance(part.kind, Record):
            start, count, step = _slice_places(t, part, lengths[0])
            offset = add(t, offset, multiply(t, start, steps[0]))
            shape, strides = [*shape, count], [*strides, multiply(t, step, steps[0])]
            is_contiguous &= step == "1" and (is_first or count == lengths[0])
        else:
            positions[number] = len(shape)
            if isinstance(part.kind, Array) and part.kind.dtype[0] == "f":
                t.fail(IndexError, "an array of places must hold integers: use astype(int)")
            if isinstance(part.kind, Array) and part.kind.shape:
                arrays.append((View(t, part), lengths, steps))
                is_contiguous &= is_first
            elif isinstance(part.kind, Array):
                raise Unsupported("an array with no axes cannot be an index: put int() around it")
            else:
                place = checked_place(t, part.word, lengths[0])
                offset, is_contiguous = (
                    add(t, offset, multiply(t, place, steps[0])),
                    is_contiguous and is_first,
                )
        axis = end
    shape, strides = shape + view.shape[axis:], strides + view.strides[axis:]
    are_together = bool(positions) and max(positions) - min(positions) < len(positions)
    return _Choice(
        rest=view.seen(shape, None if is_contiguous else strides, offset),
        arrays=arrays,
        position=positions[min(positions)] if are_together else 0,
        is_element=not (shape or arrays or dots),
    )


def true_offsets(mask: View, strides: list[str]) -> View:
    """The offset, by these strides, of each element of `mask` that is not 0."""
    t, count = mask.t, Tally(mask.t)
    found = allocated(t, [mask.size()], "int64")
    is_flat = strides == layout.row_major(t, mask.shape, strides[-1])

    def note(element: Value, offset: str) -> None:
        place = count.update("add", pick(t, is_nonzero(t, element), "1", "0"))
        found.put(place, number_in(offset, "int64"))

    if is_flat:
        offset = Tally(t)
        mask.each(lambda element: note(element, offset.update("add", strides[-1])))
    else:
        each_offset([mask, mask.seen(mask.shape, strides)], lambda own, at: note(mask.get(own), at))
    return found.seen([count.get() if mask.size() != "0" else "0"])


def _index_arrays(choice: _Choice) -> list[View]:
    """Its arrays of places, and the offsets of its masks, all of one shape."""
    t, found = choice.rest.t, []
    for array, lengths, strides in choice.arrays:
        if array.dtype == "bool":
            pairs = zip(array.shape, lengths, strict=True)
            # NumPy lets a mask's axis of length 0 stand for one of any length.
            wrong = [
                pick(t, compare(t, "eq", own, "0"), "0", subtract(t, own, n)) for own, n in pairs
            ]
            differs = either(t, *(compare(t, "ne", each, "0") for each in wrong))
            fail_if(t, differs, IndexError, "the mask has another shape than the array")
        found.append(true_offsets(array, strides) if array.dtype == "bool" else array)
    shape = common_shape(t, [array.shape for array in found])
    return [array.stretched(shape, IndexError) for array in found]


def _offsets(choice: _Choice, arrays: list[View]) -> View:
    """The offset of each part that is chosen. All are checked before anything is changed."""
    t = choice.rest.t
    if len(arrays) == 1 and choice.arrays[0][0].dtype == "bool":
        return arrays[0]
    found = allocated(t, arrays[0].shape, "int64")

    def emit(to: str, *origins: str) -> None:
        total = "0"
        for array, origin, (given, lengths, strides) in zip(
            arrays, origins, choice.arrays, strict=True
        ):
            word = array.get(origin).word
            if given.dtype != "bool":
                word = multiply(t, checked_place(t, word, lengths[0]), strides[0])
            total = add(t, total, word)
        found.set(to, number_in(total, "int64"))

    each_offset([found, *arrays], emit)
    return found


def _arranged(choice: _Choice, chosen: list[str], rest: list[str]) -> list[str]:
    return [*rest[: choice.position], *chosen, *rest[choice.position :]]


def _each_part(choice: _Choice, offsets: View, other: View, is_read: bool) -> None:
    """Copy each chosen part to its place in `other`, or from there."""
    rest, start, end = choice.rest, choice.position, choice.position + offsets.rank
    is_contiguous = other.kind.is_contiguous and start == 0
    strides = None if is_contiguous else other.strides[:start] + other.strides[end:]

    def emit(at: str, place: str) -> None:
        own, twin = rest.inner(0, offsets.get(at).word), other.seen(rest.shape, strides, place)
        target, source = (twin, own) if is_read else (own, twin)
        if rest.rank:
            fill(target, source.value)
        else:
            target.set("0", source.get("0"))

    each_offset([offsets, other.seen(offsets.shape, other.strides[start:end])], emit)


def _taken(choice: _Choice) -> Value:
    """NumPy puts the arrays' axes first in memory, wherever they are in the shape."""
    t, rest, arrays = choice.rest.t, choice.rest, _index_arrays(choice)
    offsets = _offsets(choice, arrays)
    found = allocated(t, offsets.shape + rest.shape, rest.dtype)
    votes = votes_among(t, arrays, offsets.shape), rest.own_votes()
    if choice.position or votes != ("0", "0"):
        inner = layout.voted_strides(t, rest.shape, str(rest.width), votes[1])
        width = multiply(t, rest.size(), str(rest.width))
        outer = layout.voted_strides(t, offsets.shape, width, votes[0])
        shape = _arranged(choice, offsets.shape, rest.shape)
        found = found.seen(shape, _arranged(choice, outer, inner))
    _each_part(choice, offsets, found, is_read=True)
    return found.value


def get_item(t: "Translator", array: Value, index: Value) -> Value:
    view = View(t, array)

    def emit(*parts: Value) -> Value:
        choice = _choice(view, parts)
        if choice.arrays:
            return _taken(choice)
        return choice.rest.get("0") if choice.is_element else choice.rest.value

    return t.split(index, lambda each: t.split_all(_parts(t, each, view.rank), emit))


def _apart(view: View, value: Value) -> Value:
    """A value to assign from: a number, or an array that does not share the view's memory."""
    t = view.t
    if isinstance(value.kind, Array):
        return View(t, value).copy().value if value.kind.dtype == view.dtype else value
    if isinstance(value.kind, Container | Record) or class_of(value.kind) is range:
        return new_array(t, value, view.dtype)
    return assigned(t, plain(t, value), view.dtype)


def _assign(choice: _Choice, value: Value, is_one_mask: bool) -> None:
    t, rest, is_nested = choice.rest.t, choice.rest, not isinstance(value.kind, Array)
    if choice.is_element:
        is_bare = isinstance(value.kind, Array) and not value.kind.shape
        value = View(t, value).get("0") if is_bare else plain(t, value)
        rest.set("0", assigned(t, value, rest.dtype))
        return

    def emit(source: Value) -> None:
        rank = len(getattr(source.kind, "shape", ()))
        if is_one_mask and rank > 1:
            t.fail(TypeError, "the values for a mask must have one axis")
        if not choice.arrays:
            if is_nested and rank > rest.rank:
                t.fail(ValueError, "the value has more axes than its place")
            fill(rest, source)
            return
        arrays = _index_arrays(choice)
        if isinstance(source.kind, Array):
            other, shape = View(t, source), _arranged(choice, arrays[0].shape, rest.shape)
            if rank > len(shape):  # NumPy drops the first axes of an empty value, however long
                is_empty = compare(t, "eq", other.size(), "0")
                fail_if(t, is_empty, LimitError, "the value has more axes than its place")
            other = other.stretched(shape)
            _each_part(choice, _offsets(choice, arrays), other, is_read=False)
        else:
            _offsets(choice, arrays).each(lambda at: fill(rest.inner(0, at.word), source))

    t.split(_apart(rest, value), emit)


def _shares(view: View, other: Value) -> str:
    if not isinstance(other.kind, Array) or other.kind.dtype != view.dtype or not other.kind.shape:
        return "false"
    return view.t.test("ult", view.t.compute("xor", view.block, other.words[1]), 8)


def _check_mask(view: View, mask: View, value: Value) -> None:
    """NumPy reads a mask and its values while it writes, so an overlap would matter."""
    t = view.t
    pairs = zip([view.data, *view.strides], [mask.data, *mask.strides], strict=True)
    is_shifted = both(
        t, _shares(view, mask.value), either(t, *(compare(t, "ne", *p) for p in pairs))
    )
    cause = "the mask or its values are a view of the array that changes: use copy()"
    fail_if(t, either(t, is_shifted, _shares(view, value)), LimitError, cause)


@functools.cache
def _copies_indices() -> bool:
    """Whether NumPy reads an array of places before it changes that very array. 2.0 does not."""
    places = np.array([1, 2, 1])
    places[places] = 0
    return not places[2]


def _may_overtake(choice: _Choice, value: Value) -> str:
    """NumPy does not copy a vector first if it runs the same way as its place, by other steps."""
    t, rest = choice.rest.t, choice.rest
    if choice.arrays or rest.rank != 1 or (shares := _shares(rest, value)) == "false":
        return "false"
    strides = rest.strides[0], View(t, value).strides[-1]
    is_along = compare(t, "sgt", multiply(t, *strides), "0")
    return both(t, shares, is_along, compare(t, "ne", *strides))


def set_item(t: "Translator", array: Value, index: Value, value: Value) -> None:
    (view := View(t, array)).check_writable()

    def emit(*parts: Value) -> Value:
        is_one_mask = len(parts) == 1 and _is_mask(parts[0]) and _axes_taken(parts[0]) == view.rank
        choice = _choice(view, parts)
        if not is_one_mask and not _copies_indices():
            cause = "the index is a view of the array that changes: use copy()"
            fail_if(t, either(t, *(_shares(view, part) for part in parts)), LimitError, cause)

        def assign(value: Value) -> None:
            if is_one_mask:
                _check_mask(view, View(t, parts[0]), value)
            t.choose(
                _may_overtake(choice, value),
                lambda: by_numpy(choice.rest, np.asarray, value),
                lambda: _assign(choice, value, is_one_mask),
            )

        return t.split(value, assign)

    t.split(index, lambda each: t.split_all(_parts(t, each, view.rank), emit))


def diagonal_of(view: View, offset: str) -> View:
    """Across the first two axes. It is the last axis of the result."""
    t = view.t
    corner = [greatest(t, subtract(t, "0", offset), "0"), greatest(t, offset, "0")]
    count = greatest(t, least(t, *(subtract(t, view.shape[n], corner[n]) for n in (0, 1))), "0")
    start = pick(t, compare(t, "eq", count, "0"), "0", view.offset(corner))
    strides = [*view.strides[2:], add(t, *view.strides[:2])]
    return view.seen([*view.shape[2:], count], strides, start)


def length(t: "Translator", array: Value) -> Value:
    if not (view := View(t, array)).rank:
        t.fail(TypeError, "an array with no axes has no length")
    return integer(view.shape[0])


def attribute(t: "Translator", array: Value, name: str) -> Value | None:
    from ..library.ndarrays.wrappers import flat_of  # here, as the library is built on this

    view = View(t, array)
    match name:
        case "shape":
            return containers.record(list(map(integer, view.shape)))
        case "ndim" | "size":
            return integer(view.rank if name == "ndim" else view.size())
        case "dtype":
            return static(np.dtype(view.dtype))
        case "T":
            return view.transposed().value
        case "flat":
            return flat_of(t, array)
    return None
