"""Functions that reduce many values to one."""

import copy
import enum
import functools
from collections import deque

import numpy as np

from ..containers import is_generator
from ..kinds import Given, Unsupported
from ..objects import shallow_copy
from ..registry import replaces
from ..structure import digest

#: The default of a parameter for which None is a value like any other.
ABSENT = object()


@replaces(bool)
def bool_(value: Given = False) -> bool:
    return not not value  # noqa: SIM208 (this is what `bool` calls)


@replaces(hash)
def hash_(value: Given) -> Given:
    """Not the interpreter's number, but as good in a key."""
    return digest(0, value)


@replaces(functools.reduce)
def reduce(function: Given, items: Given, total: Given = ABSENT) -> Given:
    if total is ABSENT:
        total, *items = items
    for each in items:
        total = function(total, each)
    return total


@replaces(any)
def any_(items: Given) -> bool:
    for each in items:  # noqa: SIM110 (this is what `any` calls)
        if each:
            return True
    return False


@replaces(all)
def all_(items: Given) -> bool:
    return not any(not each for each in items)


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


@replaces(min)
def min_(first: Given, *others: Given, key: Given = None, default: Given = ABSENT) -> Given:
    if len(others) == 1 and key is None:
        return others[0] if others[0] < first else first
    if others:
        return _extreme((first, *others), key, default, True)
    return _extreme(first, key, default, True)


@replaces(max)
def max_(first: Given, *others: Given, key: Given = None, default: Given = ABSENT) -> Given:
    if len(others) == 1 and key is None:
        return others[0] if others[0] > first else first
    if others:
        return _extreme((first, *others), key, default, False)
    return _extreme(first, key, default, False)


@replaces(next)
def next_(items: Given, default: Given = ABSENT) -> Given:
    if not is_generator(items):
        raise Unsupported("next() needs its generator written inside it: use a list and an index")
    for each in items:
        return each
    if default is ABSENT:
        raise ValueError("next() has found nothing")
    return default


@replaces(copy.copy)
def copy_(value: Given) -> Given:
    if isinstance(value, (list, set, dict, deque, np.ndarray)):
        return value.copy()
    return shallow_copy(value)


@replaces(enum.Enum)
def member_with(cls: Given, value: Given) -> Given:
    return next(each for each in cls if value == (each if isinstance(each, int) else each.value))
