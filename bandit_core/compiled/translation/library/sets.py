"""Sets, with the hash table of CPython's Objects/setobject.c, and so with its order.

That order depends on when the table grows and on which slots have been emptied. So each operation
adds, removes and copies the same members as CPython's does, in the same order.
"""

from collections.abc import Iterator

from ..comparisons import matches
from ..containers import endlessly, header, set_header
from ..hashes import hash_for
from ..kinds import Given
from ..memory import FILL, FINGER, LENGTH, MASK
from ..registry import method, replaces, shared
from ..set_slots import (
    LEAST_SIZE,
    as_it_is,
    empty_slot,
    fill_slot,
    hash_at,
    hashed_alike,
    in_order,
    is_filled,
    is_one_set,
    member_at,
    new_set,
    new_table,
    next_place,
    places,
    take_table,
    writable,
)
from ..set_tables import LINEAR_PROBES, REMOVED

IS_NARROW = True  # its integers are slots, counts and hashes
_SETS = (set, frozenset)
_LARGE = 50_000  # a set of more members grows more slowly


def _probes(members: Given, number: int) -> Iterator[int]:
    """The slots to try for a hash: short runs, whose starts depend on ever higher bits of it."""
    mask, rest = header(members, MASK), number
    place = start = number & mask
    for _ in endlessly():
        yield place
        place += 1
        if place > start + LINEAR_PROBES or start + LINEAR_PROBES > mask:
            rest = rest >> 5 & 2**59 - 1
            place = start = 5 * start + 1 + rest & mask


def _slot_for(members: Given, number: int, item: Given) -> Given:
    """The item's slot. If it has none, the complement of the one that it would get."""
    free = -1
    for place in _probes(members, number):
        if not is_filled(members, place):
            return ~(place if free < 0 else free)
        found = hash_at(members, place)
        if found == number and matches(member_at(members, place), item):
            return place
        if found == REMOVED:
            free = place


def _place_new(members: Given, number: int, item: Given) -> None:
    for place in _probes(members, number):
        if not is_filled(members, place):
            fill_slot(members, place, number, item)
            return


@shared
def _resize(members: Given, least: int) -> None:
    """Move the members to the smallest table that has more than `least` slots."""
    size = max(LEAST_SIZE, 1 << least.bit_length())
    if size == LEAST_SIZE == header(members, MASK) + 1 and header(members, FILL) == len(members):
        return
    old = as_it_is(members)
    new_table(members, size)
    set_header(members, FILL, len(members))
    for place in places(old):
        _place_new(members, hash_at(old, place), member_at(old, place))


def _grow(members: Given) -> None:
    _resize(members, len(members) * (2 if len(members) > _LARGE else 4))


def _make_room(members: Given, count: int) -> None:
    if (header(members, FILL) + count) * 5 >= header(members, MASK) * 3:
        _resize(members, (len(members) + count) * 2)


@shared
def _insert(members: Given, number: int, item: Given) -> None:
    place = ~_slot_for(members, number, item)
    if place < 0:
        return
    writable(members)
    is_new = not is_filled(members, place)
    fill_slot(members, place, number, item)
    set_header(members, LENGTH, len(members) + 1)
    if is_new:
        set_header(members, FILL, header(members, FILL) + 1)
        if header(members, FILL) * 5 >= header(members, MASK) * 3:
            _grow(members)


def _take_out(members: Given, place: int) -> bool:
    if place >= 0:
        writable(members)
        empty_slot(members, place)
        set_header(members, LENGTH, len(members) - 1)
    return place >= 0


def _entries(members: Given, items: Given) -> Iterator[Given]:
    """Each item with its hash, as `members` would take it."""
    if isinstance(items, _SETS):
        hashed_alike(members, items)
        for place in places(items):
            yield hash_at(items, place), member_at(items, place)
    else:
        for each in items:
            yield hash_for(members, each), each


@shared
def _merge(members: Given, other: Given) -> None:
    if not other:
        return
    writable(members)
    _make_room(members, len(other))
    if header(members, FILL):
        for number, each in _entries(members, other):
            _insert(members, number, each)
        return
    hashed_alike(members, other)
    is_alike = header(members, MASK) == header(other, MASK) and header(other, FILL) == len(other)
    for place in places(other):
        if is_alike:
            fill_slot(members, place, hash_at(other, place), member_at(other, place))
        else:
            _place_new(members, hash_at(other, place), member_at(other, place))
    set_header(members, FILL, len(other))
    set_header(members, LENGTH, len(other))


def _is(members: Given, other: Given) -> Given:
    return isinstance(other, _SETS) and is_one_set(members, other)


def _update(members: Given, items: Given) -> Given:
    if isinstance(items, _SETS):
        if not _is(members, items):
            _merge(members, items)
        return members
    if type(items) is dict:
        writable(members)
        _make_room(members, len(items))
    for number, each in _entries(members, items):
        _insert(members, number, each)
    return members


@replaces(set)
def set_(items: Given = (), /) -> Given:
    return _update(new_set(set), items)


@replaces(frozenset)
def frozenset_(items: Given = (), /) -> Given:
    return items if isinstance(items, frozenset) else _update(new_set(frozenset), items)


def _copy(members: Given) -> Given:
    return _update(new_set(type(members)), members)


@method("copy", set, frozenset)
def copy(members: Given, /) -> Given:
    return members if isinstance(members, frozenset) else _copy(members)


def _find(members: Given, item: Given) -> Given:
    wanted = frozenset(item) if isinstance(item, set) else item
    return _slot_for(members, hash_for(members, wanted), wanted)


@method("__contains__", set, frozenset)
def has(members: Given, item: Given) -> Given:
    return _find(members, item) >= 0


@method("add", set)
def add(members: Given, item: Given, /) -> None:
    _insert(members, hash_for(members, item), item)


@method("discard", set)
def discard(members: Given, item: Given, /) -> None:
    _take_out(members, _find(members, item))


@method("remove", set)
def remove(members: Given, item: Given, /) -> None:
    if not _take_out(members, _find(members, item)):
        raise KeyError("the item is not in the set")


@method("pop", set)
def pop(members: Given, /) -> Given:
    in_order(members)
    if not members:
        raise KeyError("the set is empty")
    place = next_place(members, header(members, FINGER) & header(members, MASK))
    if place < 0:
        place = next_place(members, 0)
    _take_out(members, place)
    set_header(members, FINGER, place + 1)
    return member_at(members, place)


@method("clear", set)
def clear(members: Given, /) -> None:
    writable(members)
    new_table(members, LEAST_SIZE)
    set_header(members, FILL, 0)
    set_header(members, LENGTH, 0)


def _each(members: Given, length: int) -> Iterator[Given]:
    place = -1
    for _ in endlessly():
        if len(members) != length:
            raise RuntimeError("the set has changed its size during a loop over it")
        place = next_place(members, place + 1)
        if place < 0:
            return
        yield member_at(members, place)


@method("__iter__", set, frozenset)
def each_member(members: Given) -> Given:
    in_order(members)
    return _each(members, len(members))


# Set algebra.


@method("update", set)
def update(members: Given, /, *others: Given) -> None:
    for other in others:
        _update(members, other)


@method("union", set, frozenset)
def union(members: Given, /, *others: Given) -> Given:
    found = _copy(members)
    for other in others:
        if not _is(members, other):
            _update(found, other)
    return found


def _common(members: Given, other: Given) -> Given:
    if _is(members, other):
        return _copy(members)
    found = new_set(type(members))
    hashed_alike(found, members)
    if isinstance(other, _SETS) and len(other) > len(members):
        _add_those(found, members, other, True)
    elif isinstance(other, _SETS):
        _add_those(found, other, members, True)
    else:
        for number, each in _entries(members, other):
            if _slot_for(members, number, each) >= 0:
                _insert(found, number, each)
                if len(found) >= len(members):
                    break
    return found


@shared
def _add_those(found: Given, source: Given, other: Given, are_in: bool) -> None:
    """Add the members of `source` that `are_in` the `other` set, or those that are not."""
    hashed_alike(found, source)
    for number, each in _entries(other, source):
        if (_slot_for(other, number, each) >= 0) == are_in:
            _insert(found, number, each)


@method("intersection", set, frozenset)
def intersection(members: Given, /, *others: Given) -> Given:
    if not others:
        return _copy(members)
    for other in others:
        members = _common(members, other)
    return members


@method("intersection_update", set)
def intersection_update(members: Given, /, *others: Given) -> None:
    take_table(members, members.intersection(*others))


def _take_all_out(members: Given, other: Given) -> Given:
    for number, each in _entries(members, other):
        _take_out(members, _slot_for(members, number, each))
    if header(members, FILL) - len(members) > header(members, MASK) // 4:
        writable(members)
        _grow(members)
    return members


@method("difference_update", set)
def difference_update(members: Given, /, *others: Given) -> None:
    for other in others:
        if _is(members, other):
            members.clear()
        else:
            _take_all_out(members, other)


@method("difference", set, frozenset)
def difference(members: Given, /, *others: Given) -> Given:
    if not others:
        return _copy(members)
    first = others[0]
    if not (isinstance(first, _SETS) or type(first) is dict) or len(members) >> 2 > len(first):
        found = _take_all_out(_copy(members), first)
    else:
        found = new_set(type(members))
        _add_those(found, members, first if isinstance(first, _SETS) else set(first), False)
    for other in others[1:]:
        _take_all_out(found, other)
    return found


def _toggle(members: Given, other: Given) -> Given:
    for number, each in _entries(members, other):
        if not _take_out(members, _slot_for(members, number, each)):
            _insert(members, number, each)
    return members


@method("symmetric_difference_update", set)
def symmetric_difference_update(members: Given, other: Given, /) -> None:
    if _is(members, other):
        members.clear()
    else:
        _toggle(members, other if isinstance(other, _SETS) or type(other) is dict else set(other))


@method("symmetric_difference", set, frozenset)
def symmetric_difference(members: Given, other: Given, /) -> Given:
    return _toggle(_update(new_set(type(members)), other), members)


@method("issubset", set, frozenset)
def issubset(members: Given, other: Given, /) -> Given:
    if not isinstance(other, _SETS):
        return len(_common(members, other)) == len(members)
    return len(members) <= len(other) and issuperset(other, members)


@method("issuperset", set, frozenset)
def issuperset(members: Given, other: Given, /) -> bool:
    return all(_slot_for(members, number, each) >= 0 for number, each in _entries(members, other))


@method("isdisjoint", set, frozenset)
def isdisjoint(members: Given, other: Given, /) -> bool:
    return all(_slot_for(members, number, each) < 0 for number, each in _entries(members, other))


def _as_operator(names: str, function: Given, *classes: type) -> None:
    """Operators take only sets. One in place gives the set itself."""

    def operate(members: Given, other: Given) -> Given:
        if not isinstance(other, _SETS):
            return NotImplemented
        found = function(members, other)
        return members if found is None else found

    method(names, *classes)(operate)


def _is_equal(members: Given, other: Given) -> Given:
    return len(members) == len(other) and issuperset(other, members)


def _is_below(members: Given, other: Given) -> Given:
    return len(members) < len(other) and issuperset(other, members)


def _is_above(members: Given, other: Given) -> Given:
    return _is_below(other, members)


for _names, _function in {
    **{"__or__": union, "__and__": intersection, "__sub__": difference},
    **{"__xor__": symmetric_difference, "__eq__": _is_equal},
    **{"__le__": issubset, "__ge__": issuperset, "__lt__": _is_below, "__gt__": _is_above},
}.items():
    _as_operator(_names, _function, set, frozenset)
for _names, _function in {
    **{"__ior__": update, "__iand__": intersection_update},
    **{"__isub__": difference_update, "__ixor__": symmetric_difference_update},
}.items():
    _as_operator(_names, _function, set)
