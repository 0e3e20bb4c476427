"""Dicts, which are pairs in the order of their making; and `defaultdict` and `Counter`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..comparisons import matches
from ..containers import (
    append,
    copied,
    empty,
    factory_of,
    header,
    note_change,
    seen_as,
    unwrapped,
    wrapped,
)
from ..emitter import LimitError
from ..hashes import hashable, is_same_key
from ..kinds import Given, Unsupported
from ..memory import CHANGES
from ..registry import BORROWED, method, replaces
from .builtin import ABSENT
from .protocols import has_method

VIEWS: tuple[Given, ...] = tuple(type(view({})) for view in (dict.keys, dict.values, dict.items))
_KEYS, _VALUES, _ITEMS = VIEWS
_COUNTING = "add sub or and pos neg iadd isub ior iand eq ne le lt ge gt"
BORROWED.update(vars(Counter)[f"__{name}__"] for name in _COUNTING.split())
BORROWED.update((Counter.total, vars(Counter)["_keep_positive"]))

method("copy", dict)(copied)


def _find(table: Given, key: Given) -> int:
    hashable(key)
    pairs = seen_as(table, list)
    for place in range(len(pairs)):
        if is_same_key(pairs[place][0], key):
            return place
    return -1


@replaces(dict)
def dict_(pairs: Given = (), /) -> Given:
    if type(pairs) is dict:
        return copied(pairs)
    table = empty(dict)
    _update(table, pairs)
    return table


@replaces(defaultdict)
def defaultdict_(factory: Given = None, pairs: Given = (), /) -> Given:
    if not (factory is None or callable(factory)):
        raise TypeError("the factory of a defaultdict must be a function")
    table = empty(defaultdict, factory)
    _update(table, pairs)
    return table


@replaces(dict.fromkeys)
def fromkeys(keys: Given, value: Given = None, /) -> Given:
    return {key: value for key in keys}  # noqa: C420 (this is what `fromkeys` calls)


@method("update", dict)
def _update(table: Given, pairs: Given = (), /) -> None:
    if isinstance(pairs, dict):
        for key, value in seen_as(pairs, list):
            table[key] = value
    elif has_method(pairs, "keys"):
        raise Unsupported("a dict can be filled only from a dict or from pairs: use a loop")
    else:
        for key, value in pairs:
            table[key] = value


@method("__ior__", dict)
def updated(table: Given, pairs: Given) -> Given:
    _update(table, pairs)
    return table


@method("__or__", dict)
def merged(table: Given, other: Given) -> Given:
    if not isinstance(other, dict):
        return NotImplemented
    return updated(copied(table), other)


@method("__contains__", dict)
def has_key(table: Given, key: Given) -> bool:
    return _find(table, key) >= 0


@method("__getitem__", dict)
def value_of(table: Given, key: Given) -> Given:
    if (place := _find(table, key)) >= 0:
        return seen_as(table, list)[place][1]
    if isinstance(table, Counter):
        return 0
    if factory_of(table) is None:
        raise KeyError("the key is not in the dict")
    table[key] = value = factory_of(table)()
    return value


@method("get", dict)
def get(table: Given, key: Given, default: Given = None, /) -> Given:
    return seen_as(table, list)[place][1] if (place := _find(table, key)) >= 0 else default


@method("__setitem__", dict)
def set_value(table: Given, key: Given, value: Given) -> None:
    pairs = seen_as(table, list)
    if (place := _find(table, key)) >= 0:
        pairs[place] = pairs[place][0], value
    else:
        note_change(table)
        append(pairs, (key, value))


@method("setdefault", dict)
def setdefault(table: Given, key: Given, default: Given = None, /) -> Given:
    if (place := _find(table, key)) >= 0:
        return seen_as(table, list)[place][1]
    note_change(table)
    append(seen_as(table, list), (key, default))
    return default


@method("pop", dict)
def pop(table: Given, key: Given, default: Given = ABSENT, /) -> Given:
    if table and (place := _find(table, key)) >= 0:  # an empty dict does not hash the key
        note_change(table)
        return seen_as(table, list).pop(place)[1]
    if default is ABSENT:
        raise KeyError("the key is not in the dict")
    return default


@method("__delitem__", dict)
def delete(table: Given, key: Given) -> None:
    hashable(key)
    pop(table, key, None if isinstance(table, Counter) else ABSENT)


@method("popitem", dict)
def popitem(table: Given, /) -> Given:
    if not table:
        raise KeyError("the dict is empty")
    note_change(table)
    return seen_as(table, list).pop()


@method("clear", dict)
def clear(table: Given, /) -> None:
    note_change(table)
    seen_as(table, list).clear()


@method("__eq__", dict)
def is_equal(table: Given, other: Given) -> Given:
    if not isinstance(other, dict):
        return NotImplemented
    return len(table) == len(other) and all(pair in other.items() for pair in table.items())


# Views.


@method("keys", dict)
def keys(table: Given, /) -> Given:
    return wrapped(_KEYS, table)


@method("values", dict)
def values(table: Given, /) -> Given:
    return wrapped(_VALUES, table)


@method("items", dict)
def items_(table: Given, /) -> Given:
    return wrapped(_ITEMS, table)


def table_of(view: Given) -> Given:
    return view if isinstance(view, dict) else unwrapped(view)[0]


@method("__len__", _KEYS, _VALUES, _ITEMS)
def view_length(view: Given) -> int:
    return len(table_of(view))


@method("__contains__", _KEYS)
def view_has_key(view: Given, key: Given) -> bool:
    return key in table_of(view)


@method("__contains__", _ITEMS)
def view_has_pair(view: Given, pair: Given) -> Given:
    if not isinstance(pair, tuple) or len(pair) != 2:
        return False
    place = _find(table_of(view), pair[0])
    return place >= 0 and matches(seen_as(table_of(view), list)[place][1], pair[1])


def check_unchanged(table: Given, length: int, changes: int) -> None:
    if header(table, CHANGES) != changes:
        if len(table) != length:
            raise RuntimeError("the dict has changed its size during a loop over it")
        raise LimitError("the dict's keys have changed during a loop over it: loop over list()")


def shown_by(view: Given, place: int) -> Given:
    pair = seen_as(table_of(view), list)[place]
    return pair if isinstance(view, _ITEMS) else pair[1] if isinstance(view, _VALUES) else pair[0]


def _each(view: Given, places: range, changes: int) -> Iterator[Given]:
    for place in places:
        check_unchanged(table_of(view), len(places), changes)
        yield shown_by(view, place)
    check_unchanged(table_of(view), len(places), changes)


@method("__iter__", dict, _KEYS, _VALUES, _ITEMS)
def forwards(view: Given) -> Given:
    return _each(view, range(len(view)), header(table_of(view), CHANGES))


@method("__reversed__", dict, _KEYS, _VALUES, _ITEMS)
def backwards(view: Given) -> Given:
    return _each(view, range(len(view) - 1, -1, -1), header(table_of(view), CHANGES))


# Counter. Its operators are borrowed from its own source.


@replaces(Counter)
def counter(items: Given = None, /) -> Given:
    table = empty(Counter)
    table.update(items)
    return table


@method("update", Counter)
def count_in(table: Given, items: Given = None, /) -> None:
    if isinstance(items, dict) and not table:
        _update(table, items)
    elif isinstance(items, dict):
        for key, count in items.items():
            table[key] = count + table[key]
    elif items is not None:
        for key in items:
            table[key] = table[key] + 1


@method("subtract", Counter)
def count_out(table: Given, items: Given = None, /) -> None:
    if isinstance(items, dict):
        for key, count in items.items():
            table[key] = table[key] - count
    elif items is not None:
        for key in items:
            table[key] = table[key] - 1


@method("most_common", Counter)
def most_common(table: Given, n: Given = None) -> Given:
    ranked = sorted(table.items(), key=lambda pair: pair[1], reverse=True)
    return ranked if n is None else ranked[: max(n, 0)]


@method("elements", Counter)
def elements(table: Given, /) -> Given:
    return (key for key, count in table.items() for _ in range(count))
