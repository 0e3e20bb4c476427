"""Sorting, heaps and bisection."""

import bisect
import heapq
from typing import TYPE_CHECKING

from ..containers import container_kind
from ..emitter import LimitError
from ..hashability import is_generated
from ..inference import overrides
from ..kinds import SETS, Given, Number, class_of
from ..registry import BORROWED, macro, method, replaces, shared
from ..values import Value

if TYPE_CHECKING:
    from ..translator import Translator

_ORDERS = ("__lt__", "__gt__", "__eq__")
# heapq keeps these two in Python, beside the functions in C that do the same.
_sift_down, _sift_up = vars(heapq)["_siftdown"], vars(heapq)["_siftup"]
BORROWED.update((_sift_down, _sift_up))


@macro
def _has_own_order(t: "Translator", items: Value) -> Value:
    """Whether comparing its items may run a method that the user has written."""
    classes = map(class_of, t.types.reached_from(container_kind(items).items.kind))
    return t.constant(
        any(
            not is_generated(getattr(cls, name))
            for cls in classes
            for name in overrides(cls, *_ORDERS)
        )
    )


@macro
def _has_partial_order(t: "Translator", items: Value) -> Value:
    """Whether its items may hold a NaN or a set, which need be neither before nor after another."""
    kinds = t.types.reached_from(container_kind(items).items.kind)
    return t.constant(
        any(k.family is float if isinstance(k, Number) else class_of(k) in SETS for k in kinds)
    )


@shared
def _order_of(ranks: Given) -> Given:
    """A merge sort. Any sort that keeps equal items in their order gives the same as Python's,
    provided that the ranks have an order.
    """
    size, width = len(ranks), 1
    order, merged = list(range(size)), list(range(size))
    while width < size:
        for start in range(0, size, 2 * width):
            middle, end = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, end):
                if right < end and (left == middle or ranks[order[right]] < ranks[order[left]]):
                    merged[place], right = order[right], right + 1
                else:
                    merged[place], left = order[left], left + 1
        order, merged, width = merged, order, 2 * width
    if not _is_ordered([ranks[place] for place in order] if _may_lack_order(ranks) else []):
        raise LimitError("these values have no order that all sorts agree on: give a key=")
    return order


def _may_lack_order(ranks: Given) -> Given:
    return _has_own_order(ranks) or _has_partial_order(ranks)


def _is_ordered(ranks: Given) -> bool:
    if not _has_own_order(ranks):
        return all(
            ranks[n - 1] < ranks[n] or ranks[n - 1] == ranks[n] for n in range(1, len(ranks))
        )
    first = 0  # of those that rank with the one at `place`
    for place in range(1, len(ranks)):
        if ranks[place - 1] < ranks[place]:
            first = place
        for earlier in range(place):
            if ranks[place] < ranks[earlier] or bool(ranks[earlier] < ranks[place]) != (
                earlier < first
            ):
                return False
    return True


@replaces(sorted)
def sorted_(items: Given, /, *, key: Given = None, reverse: Given = False) -> Given:
    items = list(items)
    return _by_rank(items, items if key is None else [key(each) for each in items], reverse)


def _by_rank(items: Given, ranks: Given, reverse: Given) -> Given:
    if not reverse:
        return [items[place] for place in _order_of(ranks)]
    return [items[-1 - place] for place in reversed(_order_of(ranks[::-1]))]


@method("sort", list)
def sort(items: Given, /, *, key: Given = None, reverse: Given = False) -> None:
    own = items.copy()
    items.clear()  # as it seems to be to the key, in CPython
    try:
        ranks = own if key is None else [key(each) for each in own]
        try:
            own = _by_rank(own, ranks, reverse)
        except Exception:
            raise LimitError("comparing these items has failed, in the middle of a sort") from None
        if items:
            raise ValueError("the list has changed while it was sorted")
    finally:
        items[:] = own


def _heap(heap: Given) -> Given:
    if not isinstance(heap, list):
        raise TypeError("a heap must be a list")
    return heap


@replaces(heapq.heappush)
def push(heap: Given, item: Given, /) -> None:
    _heap(heap).append(item)
    _sift_down(heap, 0, len(heap) - 1)


@replaces(heapq.heappop)
def pop(heap: Given, /) -> Given:
    last = _heap(heap).pop()
    return heapq.heapreplace(heap, last) if heap else last


@replaces(heapq.heapreplace)
def replace(heap: Given, item: Given, /) -> Given:
    least, heap[0] = _heap(heap)[0], item
    _sift_up(heap, 0)
    return least


@replaces(heapq.heappushpop)
def push_and_pop(heap: Given, item: Given, /) -> Given:
    return heapq.heapreplace(heap, item) if _heap(heap) and heap[0] < item else item


@replaces(heapq.heapify)
def heapify(heap: Given, /) -> None:
    for place in range(len(_heap(heap)) // 2 - 1, -1, -1):
        _sift_up(heap, place)


@replaces(heapq.nsmallest)
def smallest(n: Given, iterable: Given, key: Given = None) -> Given:
    return sorted(iterable, key=key)[: max(n, 0)]


@replaces(heapq.nlargest)
def largest(n: Given, iterable: Given, key: Given = None) -> Given:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def _bisected(items: Given, goes_before: Given) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if goes_before(items[middle]):
            high = middle
        else:
            low = middle + 1
    return low


@replaces(bisect.bisect_right)
def bisect_right(a: Given, x: Given) -> int:
    return _bisected(a, lambda each: x < each)


@replaces(bisect.bisect_left)
def bisect_left(a: Given, x: Given) -> int:
    return _bisected(a, lambda each: not each < x)


@replaces(bisect.insort_right)
def insort(a: Given, x: Given) -> None:
    a.insert(bisect.bisect_right(a, x), x)
