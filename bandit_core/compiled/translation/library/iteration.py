"""Ranges and generators: those that are built in, and those of `itertools`.

Each takes `iter` of what it is given at once, as Python's do, and reads it only as it is read.
"""

import enum
import itertools
import operator
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..comparisons import matches
from ..containers import as_index, header, parts_of, unwrapped
from ..emitter import LimitError
from ..kinds import Given, Unsupported, options_of
from ..kinds import is_generator as is_generator_kind
from ..loops import started
from ..memory import CHANGES
from ..registry import Lazy, macro, macro_of_unions, method, replaces, spreads
from ..values import Value, integer
from .builtin import ABSENT
from .mappings import VIEWS, check_unchanged, shown_by, table_of
from .protocols import has_method
from .sequences import indexable, slice_bounds

if TYPE_CHECKING:
    from ..translator import Translator

_INDEXED = (list, tuple, str, np.ndarray, range)
_OF_DICTS = (dict, *VIEWS)
_started = macro_of_unions(started)

# Ranges.


def _part_of_range(place: int) -> property:
    return property(lambda numbers: unwrapped(numbers)[place])


for _place, _name in enumerate(("start", "stop", "step")):
    method(_name, range)(_part_of_range(_place))  # type: ignore[type-var]


@method("__getitem__", range)
def number_at(numbers: Given, index: Given) -> Given:
    if isinstance(index, slice):
        first, end, stride = slice_bounds(index, len(numbers))
        start, step = numbers.start, numbers.step
        return range(start + first * step, start + end * step, stride * step)
    place = as_index(index) + len(numbers) if as_index(index) < 0 else as_index(index)
    if not 0 <= place < len(numbers):
        raise IndexError("the index is out of range")
    return numbers.start + place * numbers.step


@method("__contains__", range)
def has_number(numbers: Given, item: Given) -> Given:
    if not isinstance(item, (int, np.integer)):
        return any(matches(each, item) for each in numbers)
    start, stop, step, number = numbers.start, numbers.stop, numbers.step, int(item)
    return (start <= number < stop if step > 0 else stop < number <= start) and not (
        number - start
    ) % step


@method("__eq__", range)
def is_same_range(numbers: Given, other: Given) -> Given:
    if not isinstance(other, range):
        return NotImplemented
    count = len(numbers)
    return count == len(other) and (not count or (numbers[0], numbers[-1]) == (other[0], other[-1]))


# Built in.


def _each(items: Given) -> Iterator[Given]:
    yield from items


@replaces(iter)
def iter_(items: Given, /) -> Given:
    return _each(_started(items))


def _numbered(items: Given, number: int) -> Iterator[Given]:
    for each in items:
        yield number, each
        number += 1


@replaces(enumerate)
def enumerate_(iterable: Given, start: Given = 0) -> Given:
    return _numbered(_started(iterable), as_index(start))


def _backwards(items: Given, length: int) -> Iterator[Given]:
    for place in range(length - 1, -1, -1):
        if place >= len(items):
            return
        yield items[place]


@replaces(reversed)
def reversed_(items: Given, /) -> Given:
    if isinstance(items, _INDEXED):
        return _backwards(items, len(items))
    if type(items) is enum.EnumType:
        return reversed(list(items))
    if has_method(items, "__reversed__"):
        return items.__reversed__()
    if has_method(items, "__getitem__") and has_method(items, "__len__"):
        raise Unsupported("reversed() needs a __reversed__ here: write one, or use a list")
    raise TypeError("this cannot be reversed")


@macro
def _place_of_generator(t: "Translator", parts: Value) -> Value:
    """Only one of zip's arguments can run the loop. The others are read by their places."""
    found = [
        place
        for place, part in enumerate(parts_of(parts))
        if isinstance(part.known, Lazy) or any(map(is_generator_kind, options_of(part.kind)))
    ]
    if found[1:]:
        raise Unsupported("zip takes one generator when compiled: put list() around the others")
    return integer(found[0] if found else 0)


def _source(items: Given) -> Given:
    """What `_has` and `_item` read: something with places, and what shows that it has changed."""
    if isinstance(items, _OF_DICTS):
        return items, (len(items), header(table_of(items), CHANGES))
    if isinstance(items, _INDEXED):
        return items, None
    if not isinstance(items, (set, frozenset, deque, enum.EnumType)):
        raise Unsupported("zip cannot take this object beside another: put list() around it")
    return list(items), items


def _has(source: Given, place: int) -> bool:
    items, original = source
    if isinstance(items, _OF_DICTS):
        check_unchanged(table_of(items), *original)
    elif original is not None and not isinstance(original, type) and items != list(original):
        raise LimitError("this has changed while zip was reading it: put list() around it")
    return place < len(items)


def _sources(parts: Given) -> Given:
    return (_source(parts[0]), *_sources(parts[1:])) if parts else ()


def _have(sources: Given, place: int) -> Given:
    return not sources or (_has(sources[0], place) and _have(sources[1:], place))


def _row(sources: Given, place: int) -> Given:
    if not sources:
        return ()
    items = sources[0][0]
    first = shown_by(items, place) if isinstance(items, _OF_DICTS) else items[place]
    return (first, *_row(sources[1:], place))


def _is_any_left(sources: Given, place: int) -> Given:
    return bool(sources) and (_has(sources[0], place) or _is_any_left(sources[1:], place))


def _zipped(before: Given, middle: Given, after: Given, is_strict: Given) -> Iterator[Given]:
    """Those `before` are read ahead of the `middle`, and the others once it has given an item."""
    place, head = 0, [_row(before, 0)] if before and _have(before, 0) else []
    if before and not head and not is_strict:
        return
    for each in middle:
        if (before and not head) or not _have(after, place):
            if is_strict:
                raise ValueError("the arguments of zip differ in length")
            return
        yield (*(head.pop() if before else ()), each, *_row(after, place))
        place += 1
        if before and _have(before, place):
            head.append(_row(before, place))
        elif before and not is_strict:
            return
    if is_strict and (_is_any_left(before, place) or _is_any_left(after, place)):
        raise ValueError("the arguments of zip differ in length")


@replaces(zip)
def zip_(first: Given, /, *others: Given, strict: Given = False) -> Given:
    parts = (first, *others)
    place = _place_of_generator(parts)
    return _zipped(
        _sources(parts[:place]), _started(parts[place]), _sources(parts[place + 1 :]), strict
    )


def _transposed(rows: Given, is_strict: Given) -> Iterator[Given]:
    for place in range(2**62 if rows else 0):
        if not all(place < len(row) for row in rows):
            if is_strict and any(place < len(row) for row in rows):
                raise ValueError("the arguments of zip differ in length")
            return
        yield tuple([row[place] for row in rows])


@spreads(zip)
def transposed(rows: Given, *, strict: Given = False) -> Given:
    return _transposed([indexable(row) for row in rows], strict)


@replaces(map)
def map_(function: Given, items: Given, /, *others: Given) -> Given:
    if others:
        return (function(*row) for row in zip(items, *others))  # noqa: B905
    return (function(each) for each in items)


@replaces(filter)
def filter_(function: Given, items: Given, /) -> Given:
    return (each for each in items if (each if function is None else function(each)))


# itertools.


@replaces(itertools.chain)
def chain(*parts: Given) -> Iterator[Given]:
    for part in parts:
        yield from part


@replaces(itertools.chain.from_iterable)
def chained(parts: Given, /) -> Given:
    return (each for part in parts for each in part)


@spreads(itertools.chain)
def _chain_spread(parts: Given) -> Given:
    return chained(list(parts))


@replaces(itertools.count)
def count(start: Given = 0, step: Given = 1) -> Iterator[Given]:
    if (
        not isinstance(start, (int, float))
        or not isinstance(step, (int, float))
        or isinstance(start, bool)
    ):
        raise Unsupported("count() takes Python's own numbers when compiled: put int() around them")
    while True:
        yield start
        start += step


@replaces(itertools.repeat)
def repeat(object: Given, times: Given = 2**62) -> Given:
    return (object for _ in range(times))


def _sliced(items: Given, start: int, stop: int) -> Iterator[Given]:
    if max(start, stop) == 0:
        return
    for place, each in enumerate(items):
        if start <= place < stop:
            yield each
        if place + 1 >= max(start, stop):
            return


@replaces(itertools.islice)
def islice(items: Given, first: Given, stop: Given = ABSENT, /) -> Given:
    start, end = (0, first) if stop is ABSENT else (first or 0, stop)
    if start < 0 or (end is not None and end < 0):
        raise ValueError("islice takes no negative places")
    return _sliced(_started(items), as_index(start), 2**62 if end is None else as_index(end))


def _while(test: Given, items: Given, is_taken: bool) -> Iterator[Given]:
    is_first_part = True
    for each in items:
        is_first_part = is_first_part and bool(test(each))
        if is_first_part == is_taken:
            yield each
        elif is_taken:
            return


@replaces(itertools.takewhile)
def takewhile(test: Given, items: Given, /) -> Given:
    return _while(test, _started(items), True)


@replaces(itertools.dropwhile)
def dropwhile(test: Given, items: Given, /) -> Given:
    return _while(test, _started(items), False)


def _accumulated(items: Given, function: Given) -> Iterator[Given]:
    total: Given
    for place, each in enumerate(items):
        total = function(total, each) if place else each  # noqa: F821
        yield total


@replaces(itertools.accumulate)
def accumulate(iterable: Given, func: Given = None, *, initial: Given = None) -> Given:
    items = _started(iterable) if initial is None else chain((initial,), _started(iterable))
    return _accumulated(items, operator.add if func is None else func)


def _paired(items: Given) -> Iterator[Given]:
    last: Given
    for place, each in enumerate(items):
        if place:
            yield last, each  # noqa: F821
        last = each


@replaces(itertools.pairwise)
def pairwise(items: Given, /) -> Given:
    return _paired(_started(items))


def _advance(items: Given, key: Given, counts: Given, ahead: Given) -> bool:
    """See that `ahead` has the next item and its key. `counts` has its place, and the group."""
    if not ahead and counts[0] < len(items):
        each = items[counts[0]]
        counts[0] += 1
        ahead.append((each, each if key is None else key(each)))
    elif not ahead:
        counts[0] = 2**62  # a list that grows later is not read again
    return bool(ahead)


def _group(
    items: Given, key: Given, counts: Given, ahead: Given, rank: Given, number: int
) -> Iterator[Given]:
    while (
        counts[1] == number and _advance(items, key, counts, ahead) and matches(rank, ahead[0][1])
    ):
        yield ahead.pop()[0]


def _groups(items: Given, key: Given) -> Iterator[Given]:
    counts, ahead = [0, 0], []  # type: ignore[var-annotated]
    while _advance(items, key, counts, ahead):
        rank = ahead[0][1]
        yield rank, _group(items, key, counts, ahead, rank, counts[1])
        counts[1] += 1
        while _advance(items, key, counts, ahead) and matches(rank, ahead[0][1]):
            ahead.pop()


@replaces(itertools.groupby)
def groupby(iterable: Given, key: Given = None) -> Given:
    if not isinstance(iterable, _INDEXED):
        raise Unsupported("groupby takes a sequence when compiled: put list() around this")
    return _groups(iterable, key)


def _pools(parts: Given) -> Given:
    return (list(parts[0]), *_pools(parts[1:])) if parts else ()


def _nested(pools: Given) -> Iterator[Given]:
    if not pools:
        yield ()
    else:
        yield from ((each, *rest) for each in pools[0] for rest in _nested(pools[1:]))


def _counted_through(pools: Given) -> Iterator[Given]:
    places = [0] * len(pools)
    while all(pools):
        yield tuple([pools[n][place] for n, place in enumerate(places)])
        last = len(pools) - 1
        while last >= 0 and places[last] + 1 == len(pools[last]):
            places[last], last = 0, last - 1
        if last < 0:
            return
        places[last] += 1


@macro
def _is_one(t: "Translator", number: Value) -> Value:
    return t.constant(type(number.known) is int and number.known == 1)


@replaces(itertools.product)
def product(*parts: Given, repeat: Given = 1) -> Given:
    return _nested(_pools(parts)) if _is_one(repeat) else _product_spread(parts, repeat=repeat)


@spreads(itertools.product)
def _product_spread(parts: Given, *, repeat: Given = 1) -> Given:
    if repeat < 0:
        raise ValueError("repeat must not be negative")
    return _counted_through([list(part) for part in parts] * repeat if repeat else [])


def _choices(pool: Given, size: int, gap: int) -> Iterator[Given]:
    """The places in each choice rise by `gap` or more."""
    places = [gap * number for number in range(size)]
    while not places or places[-1] < len(pool):
        yield tuple([pool[place] for place in places])
        last = size - 1
        while last >= 0 and places[last] == len(pool) - 1 - gap * (size - 1 - last):
            last -= 1
        if last < 0:
            return
        first = places[last] + 1
        for number in range(last, size):
            places[number] = first + gap * (number - last)


def _size(r: Given) -> Given:
    if as_index(r) < 0:
        raise ValueError("r must not be negative")
    return as_index(r)


@replaces(itertools.combinations)
def combinations(iterable: Given, r: Given) -> Given:
    return _choices(list(iterable), _size(r), 1)


@replaces(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: Given, r: Given) -> Given:
    return _choices(list(iterable), _size(r), 0)


def _arranged(pool: Given, size: int) -> Iterator[Given]:
    """Each is a choice among the places that are left, and those choices count up like digits."""
    for digits in _counted_through([list(range(len(pool) - n)) for n in range(size)]):
        rest = pool.copy()
        yield tuple([rest.pop(digit) for digit in digits])


@replaces(itertools.permutations)
def permutations(iterable: Given, r: Given = None) -> Given:
    pool = list(iterable)
    if not (r is None or isinstance(r, int)):
        raise TypeError("r must be an int")
    return _arranged(pool, len(pool) if r is None else _size(r))
