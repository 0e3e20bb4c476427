"""Deques, which are lists whose start can move."""

from collections import deque
from collections.abc import Iterator

from ..containers import (
    append,
    as_index,
    copied,
    drop_first,
    empty,
    header,
    note_change,
    seen_as,
    set_header,
)
from ..kinds import Given
from ..memory import CHANGES, MOST
from ..registry import method, replaces

method("copy", deque)(copied)


@replaces(deque)
def deque_(iterable: Given = (), maxlen: Given = None) -> Given:
    found = empty(deque)
    if maxlen is not None:
        if not isinstance(maxlen, int):
            raise TypeError("maxlen must be an int")
        if maxlen < 0:
            raise ValueError("maxlen must not be negative")
        set_header(found, MOST, maxlen)
    found.extend(iterable)
    return found


def _most(items: Given) -> Given:
    return None if header(items, MOST) < 0 else header(items, MOST)


method("maxlen", deque)(property(_most))  # type: ignore[type-var]


def _changed(items: Given) -> Given:
    """Its items as a list, which the caller goes on to change."""
    note_change(items)
    return seen_as(items, list)


@method("append", deque)
def append_right(items: Given, item: Given, /) -> None:
    append(_changed(items), item)
    if len(items) > header(items, MOST) >= 0:
        drop_first(items)


@method("appendleft", deque)
def append_left(items: Given, item: Given, /) -> None:
    _changed(items).insert(0, item)
    if len(items) > header(items, MOST) >= 0:
        items.pop()


@method("extend", deque)
def extend(items: Given, more: Given, /) -> None:
    for each in list(more) if isinstance(more, deque) else more:
        items.append(each)


@method("extendleft", deque)
def extend_left(items: Given, more: Given, /) -> None:
    for each in list(more) if isinstance(more, deque) else more:
        items.appendleft(each)


@method("pop", deque)
def pop(items: Given, /) -> Given:
    found = items[-1]
    _changed(items).pop()
    return found


@method("popleft", deque)
def pop_left(items: Given, /) -> Given:
    found = items[0]
    drop_first(_changed(items))
    return found


@method("__delitem__", deque)
def delete(items: Given, index: Given) -> None:
    seen_as(items, list).pop(as_index(index))
    note_change(items)


@method("insert", deque)
def insert(items: Given, index: Given, item: Given, /) -> None:
    if len(items) == header(items, MOST):
        raise IndexError("the deque is full")
    _changed(items).insert(index, item)


@method("clear", deque)
def clear(items: Given, /) -> None:
    if items:
        _changed(items).clear()


@method("reverse", deque)
def reverse(items: Given, /) -> None:
    seen_as(items, list).reverse()


@method("rotate", deque)
def rotate(items: Given, count: Given = 1, /) -> None:
    count = as_index(count)
    if len(items) > 1:
        own, first = _changed(items), -count % len(items)
        own[:] = own[first:] + own[:first]


def _while_unchanged(items: Given, changes: int, places: range) -> Iterator[Given]:
    for place in places:
        _check_unchanged(items, changes)
        yield items[place]
    if places.step > 0:  # only this direction looks once more at its end
        _check_unchanged(items, changes)


def _check_unchanged(items: Given, changes: int) -> None:
    if header(items, CHANGES) != changes:
        raise RuntimeError("the deque has changed during a loop over it")


@method("__iter__", deque)
def forwards(items: Given) -> Given:
    return _while_unchanged(items, header(items, CHANGES), range(len(items)))


@method("__reversed__", deque)
def backwards(items: Given) -> Given:
    return _while_unchanged(items, header(items, CHANGES), range(len(items) - 1, -1, -1))
