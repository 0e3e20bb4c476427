"""Lists and tuples, and what text and deques share with them."""

import operator
from collections import deque

import numpy as np

from ..comparisons import matches
from ..containers import append, as_index, copied, is_fixed, seen_as, shorten
from ..kinds import Given
from ..registry import method, replaces
from .protocols import has_method

method("append", list)(append)
method("copy", list)(copied)


@replaces(list)
def list_(items: Given = (), /) -> Given:
    found: list[Given] = []
    for each in items:
        append(found, each)
    return found


@replaces(tuple)
def tuple_(items: Given = (), /) -> Given:
    return items[:] if is_fixed(items) else seen_as(list(items), tuple)


def indexable(items: Given) -> Given:
    return items if isinstance(items, (list, tuple, str, np.ndarray)) else list(items)


def _as_list(items: Given) -> Given:
    """Its memory if it has any, with the codes of a text's characters."""
    return list(items) if is_fixed(items) else seen_as(items, list)


def _base(items: Given) -> Given:
    return tuple if isinstance(items, tuple) else type(items)


def bound_of(given: Given, default: int, length: int, step: int) -> Given:
    if given is None:
        return default
    place = as_index(given)
    if place < 0:
        place += length
    return max(-1, min(place, length - 1)) if step < 0 else max(0, min(place, length))


def slice_bounds(part: Given, length: int) -> Given:
    """As `slice.indices`."""
    step = 1 if part.step is None else as_index(part.step)
    if step == 0:
        raise ValueError("the step of a slice must not be 0")
    start = bound_of(part.start, length - 1 if step < 0 else 0, length, step)
    return start, bound_of(part.stop, -1 if step < 0 else length, length, step), step


def slice_places(part: Given, length: int) -> Given:
    """The first place that a slice takes, how many it takes, and its step."""
    start, stop, step = slice_bounds(part, length)
    gap = stop - start if step > 0 else start - stop
    return start, (gap - 1) // abs(step) + 1 if gap > 0 else 0, step


@method("__getitem__", list, tuple, str)
def sliced(items: Given, part: Given) -> Given:
    if part.start is None and part.stop is None and part.step is None:
        return copied(items)
    start, count, step = slice_places(part, len(items))
    source = items if is_fixed(items) else seen_as(items, list)
    return seen_as([source[start + number * step] for number in range(count)], _base(items))


@method("__setitem__", list)
def set_slice(items: Given, part: Given, values: Given) -> None:
    values = list(values)
    start, count, step = slice_places(part, len(items))
    if count == len(values):
        for number in range(count):
            items[start + number * step] = values[number]
        return
    if step != 1:
        raise ValueError("the slice and its values differ in length")
    values += items[start + count :]
    shorten(items, start)
    items += values


@method("__delitem__", list)
def delete(items: Given, index: Given) -> None:
    if not isinstance(index, slice):
        items.pop(index)
        return
    start, count, step = slice_places(index, len(items))
    gone = range(start, start + count * step, step)
    items[:] = [each for place, each in enumerate(items) if place not in gone]


@method("__add__", list, tuple, str)
def joined(first: Given, second: Given) -> Given:
    if not isinstance(second, _base(first)):
        return NotImplemented
    found = list(_as_list(first))
    found += _as_list(second)
    return seen_as(found, _base(first))


@method("__mul__ __rmul__", list, tuple, str)
def repeated(items: Given, count: Given) -> Given:
    if not has_method(count, "__index__"):
        return NotImplemented
    source = _as_list(items)
    return seen_as([each for _ in range(count if source else 0) for each in source], _base(items))


@method("__imul__", list)
def repeated_in_place(items: Given, count: Given) -> Given:
    items[:] = items * count
    return items


@method("extend", list)
def extend(items: Given, more: Given, /) -> None:
    if isinstance(more, list):  # which may be the same list
        for place in range(len(more)):
            append(items, more[place])
    else:
        for each in more:
            append(items, each)


@method("__iadd__", list, deque)
def extended(items: Given, more: Given) -> Given:
    items.extend(more)
    return items


@method("pop", list)
def pop(items: Given, index: Given = -1, /) -> Given:
    found, index = items[as_index(index)], as_index(index)
    for place in range(index + len(items) if index < 0 else index, len(items) - 1):
        items[place] = items[place + 1]
    shorten(items, len(items) - 1)
    return found


@method("insert", list)
def insert(items: Given, index: Given, item: Given, /) -> None:
    index = bound_of(as_index(index), 0, len(items), 1)
    append(items, item)
    for place in range(len(items) - 1, index, -1):
        items[place] = items[place - 1]
    items[index] = item


@method("remove", list, deque)
def remove(items: Given, item: Given, /) -> None:
    del items[items.index(item)]


@method("clear", list)
def clear(items: Given, /) -> None:
    shorten(items, 0)


@method("reverse", list)
def reverse(items: Given, /) -> None:
    for place in range(len(items) // 2):
        items[place], items[-1 - place] = items[-1 - place], items[place]


@method("count", list, tuple, deque, range)
def count(items: Given, item: Given, /) -> int:
    total = 0
    for each in items:
        if matches(each, item):
            total += 1
    return total


@method("index", list, tuple, deque)
def index(items: Given, item: Given, start: Given = 0, stop: Given = 2**62, /) -> int:
    first = bound_of(as_index(start), 0, len(items), 1)
    for place in range(first, bound_of(as_index(stop), 0, len(items), 1)):
        if matches(items[place], item):
            return place
    raise ValueError("the item is not there")


def _compared(first: Given, second: Given, compare: Given) -> Given:
    """The first items that differ decide, and else the lengths."""
    if not isinstance(second, _base(first)):
        return NotImplemented
    if is_fixed(first) and is_fixed(second):
        if not first or not second:
            return compare(len(first), len(second))
        if not matches(first[0], second[0]):
            return compare(first[0], second[0])
        return _compared(first[1:], second[1:], compare)
    own, other = _as_list(first), _as_list(second)
    for place in range(min(len(own), len(other))):
        if not matches(own[place], other[place]):
            return compare(own[place], other[place])
    return compare(len(own), len(other))


@method("__lt__", list, tuple, str)
def is_before(first: Given, second: Given) -> Given:
    return _compared(first, second, operator.lt)


@method("__le__", list, tuple, str)
def is_not_after(first: Given, second: Given) -> Given:
    return _compared(first, second, operator.le)


@method("__gt__", list, tuple, str)
def is_after(first: Given, second: Given) -> Given:
    return _compared(first, second, operator.gt)


@method("__ge__", list, tuple, str)
def is_not_before(first: Given, second: Given) -> Given:
    return _compared(first, second, operator.ge)
