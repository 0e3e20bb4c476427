"""Python's functions that reduce many values to one, and a few others that take any value."""

import collections.abc
import copy
import enum
import functools
import operator
import sys
from collections import deque
from types import FunctionType, NoneType

import numpy as np

from ..containers import is_generator
from ..deep_copies import copyable
from ..emitter import LimitError
from ..host import interpreted
from ..instances import shallow_copy
from ..kinds import Given, Unsupported
from ..registry import BORROWED, Macro, method, replaces, spreads
from .protocols import defines

#: The default of a parameter for which None is a value like any other.
ABSENT = object()

# What `total_ordering` and the abstract containers add to a user's class.
BORROWED.update(f for name, f in vars(functools).items() if "_from_" in name)
for _base in collections.abc.Sequence, collections.abc.MutableSequence:
    BORROWED.update(f for f in vars(_base).values() if isinstance(f, FunctionType))


@replaces(bool)
def bool_(value: Given = False, /) -> bool:
    return not not value  # noqa: SIM208 (this is what `bool` calls)


@replaces(functools.reduce)
def reduce(function: Given, items: Given, total: Given = ABSENT, /) -> Given:
    if total is not ABSENT:
        for each in items:
            total = function(total, each)
        return total
    found: Given
    is_started = False
    for each in items:
        found, is_started = function(found, each) if is_started else each, True  # noqa: F821
    if not is_started:
        raise TypeError("reduce() has no items and no first value")
    return found


@replaces(any)
def any_(items: Given, /) -> bool:
    for each in items:  # noqa: SIM110 (this is what `any` calls)
        if each:
            return True
    return False


@replaces(all)
def all_(items: Given, /) -> bool:
    for each in items:  # noqa: SIM110
        if not each:
            return False
    return True


def _extreme(items: Given, key: Given, default: Given, is_least: bool) -> Given:
    best: Given
    best_rank: Given
    is_found = False
    for each in items:
        rank = each if key is None else key(each)
        if not is_found:
            best, best_rank, is_found = each, rank, True
        elif rank < best_rank if is_least else rank > best_rank:
            best, best_rank = each, rank
    if is_found:
        return best
    if default is ABSENT:
        raise ValueError("there is no least or greatest of nothing")
    return default


def _of_arguments(items: Given, key: Given, default: Given, is_least: bool) -> Given:
    if len(items) == 1:
        return _extreme(items[0], key, default, is_least)
    if default is not ABSENT or not items:
        raise TypeError("give either one iterable, or several values and no default")
    if len(items) == 2 and key is None:
        first, second = items
        return second if (second < first if is_least else second > first) else first
    return _extreme(items, key, default, is_least)


@replaces(min)
def min_(*items: Given, key: Given = None, default: Given = ABSENT) -> Given:
    return _of_arguments(items, key, default, True)


@replaces(max)
def max_(*items: Given, key: Given = None, default: Given = ABSENT) -> Given:
    return _of_arguments(items, key, default, False)


@spreads(min)
def _least_of(items: Given, *, key: Given = None) -> Given:
    return _of_arguments(list(items), key, ABSENT, True)


@spreads(max)
def _greatest_of(items: Given, *, key: Given = None) -> Given:
    return _of_arguments(list(items), key, ABSENT, False)


@replaces(next)
def next_(items: Given, default: Given = ABSENT, /) -> Given:
    if not is_generator(items):
        raise Unsupported("next() is compiled only for a generator: use a list and an index")
    for each in items:
        return each
    if default is ABSENT:
        raise StopIteration("next() has found nothing")
    return default


@replaces(copy.copy)
def copy_(x: Given) -> Given:
    if defines(x, "__copy__"):
        return x.__copy__()
    if isinstance(x, np.ndarray):
        return np.copy(x)
    if isinstance(x, (list, set, dict, deque)):
        return x.copy()
    return shallow_copy(copyable(x))


@replaces(operator.itemgetter)
def itemgetter(first: Given, /, *others: Given) -> Given:
    if not others:
        return lambda items: items[first]
    rest = operator.itemgetter(*others)
    if len(others) == 1:
        return lambda items: (items[first], rest(items))
    return lambda items: (items[first], *rest(items))


def _emit_print(t: Given, /, *values: Given, **settings: Given) -> Given:
    return t.apply(
        t.constant(interpreted), [t.constant(NoneType), t.constant(print), *values], settings
    )


replaces(print)(Macro(print, _emit_print, takes_unions=True))


def _print_each(items: Given, **settings: Given) -> None:
    print(*items, **settings)  # noqa: T201 (the user's own call)


@spreads(print)
def _print_spread(items: Given, **settings: Given) -> None:
    interpreted(NoneType, _print_each, list(items), **settings)


@replaces(sys.exit)
def exit_(status: Given = None, /) -> None:
    raise LimitError("the game has called sys.exit()")


@replaces(enum.Enum)
def member_with(cls: Given, value: Given) -> Given:
    if isinstance(value, cls):
        return value
    for each in cls:
        if each.value == value:
            return each
    if cls._missing_.__module__ != "enum":
        raise Unsupported("an Enum's _missing_ cannot be compiled: look the value up in a dict")
    raise ValueError("the Enum has no member with this value")


@method("__getitem__", enum.EnumType)
def member_named(cls: Given, name: Given) -> Given:
    return cls._member_map_[name]
