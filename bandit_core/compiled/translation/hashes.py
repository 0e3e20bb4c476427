"""Python's `hash`, to the bit, since the order of a set follows from it.

The constants are those of CPython's Objects/tupleobject.c and setobject.c.
"""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..origin import is_ours
from . import comparisons, containers, numbers, objects, set_slots
from .hashability import has_own_hash, hashed_kinds, is_hashed_by_address
from .kinds import INT, Kind, Member, Number, Record, Static, Unsupported, class_of
from .memory import DATA, LENGTH, TOP
from .registry import macro_of_unions, replaces
from .values import Value, integer

if TYPE_CHECKING:
    from .translator import Translator

_PRIME_1, _PRIME_2, _PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261
_get_definition = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64))(
    ("PyHash_GetFuncDef", ctypes.pythonapi)
)


@replaces(hash)
@macro_of_unions
def _hash(t: "Translator", value: Value, /) -> Value:
    if is_hashed_by_address(t.types, value.kind):
        raise Unsupported("this hash depends on an object's address: give its class a __hash__")
    return hash_of(t, value)


def hash_of(t: "Translator", value: Value) -> Value:
    """An object that the interpreter hashes by its address counts as 0."""
    return t.split(value, lambda option: integer(_of_one(t, option)))


def check_hashable(t: "Translator", value: Value) -> None:
    if any(class_of(kind).__hash__ is None for kind in hashed_kinds(t.types, value.kind)):
        hash_of(t, value)


@macro_of_unions
def hashable(t: "Translator", value: Value) -> Value:
    check_hashable(t, value)
    return t.constant(True)


@macro_of_unions
def is_same_key(t: "Translator", stored: Value, key: Value) -> Value:
    """Equal keys have equal hashes, unless the user has written `__hash__`."""
    is_alike = "true"
    if any(has_own_hash(k) for v in (stored, key) for k in hashed_kinds(t.types, v.kind)):
        is_alike = t.test("eq", hash_of(t, stored).word, hash_of(t, key).word)
    return t.choose(
        is_alike,
        lambda: t.boolean(comparisons.is_same_or_equal(t, stored, key)),
        lambda: t.constant(False),
    )


def _of_one(t: "Translator", value: Value) -> str:
    kind, cls = value.kind, class_of(value.kind)
    if isinstance(kind, Number):
        return t.invoke(numbers.hash_of_number, value).word
    objects.check_visible(value)
    if cls.__hash__ is None:
        t.fail(TypeError, f"a {cls.__name__} cannot be hashed")
    if objects.is_users(objects.member(t, cls, "__hash__")) or is_ours(cls):
        return t.call(("hash", kind), [value], lambda own: _given_by_method(t, own)).word
    if isinstance(kind, Member):
        hashes = t.constants.table(list(map(hash, kind.cls)), is_late=not issubclass(cls, int))
        return containers.item_at(t, hashes, value.word).word
    if isinstance(kind, Static) and value.known is None:
        return t.constants.late_number(hash(None))
    if isinstance(kind, Record) and kind.cls is not slice:
        return _of_tuple(t, value).word
    for base, emit in (tuple, _of_tuple), (frozenset, _of_frozenset), (str, _of_text):
        if cls is base:
            return t.call("hash", [value], lambda own, emit=emit: emit(t, own), INT).word
    if cls.__hash__ is not object.__hash__ and not isinstance(kind, Static):
        raise Unsupported(f"a {cls.__name__} cannot be hashed when compiled: use a tuple")
    return "0"


def _given_by_method(t: "Translator", value: Value) -> Value:
    def emit(found: Value) -> Value:
        found = objects.plain.emit(t, found)
        if class_of(found.kind) not in (int, bool):
            t.fail(TypeError, "__hash__ must give an int")
        own = _not_minus_one(t, found.word, -2)
        if found.kind.size == 1:
            return integer(own)
        fits = t.test("eq", found.words[1], t.compute("ashr", found.word, 63))
        return integer(t.select(fits, own, t.invoke(numbers.hash_of_number, found).word))

    return t.split(objects.required(t, "__hash__", "hash()", value), emit)


def _not_minus_one(t: "Translator", word: str, instead: int) -> str:
    return t.select(t.test("eq", word, -1), instead, word)


def _reduced(
    t: "Translator",
    start: int,
    each: Callable[[Callable[[Value], object]], object],
    step: Callable[[str, Value], str],
) -> str:
    t.do(f"store i64 {start}, ptr {(slot := t.slot())}")

    def add(item: Value) -> None:
        t.do(f"store i64 {step(t.op(f'load i64, ptr {slot}'), item)}, ptr {slot}")

    each(add)
    return t.op(f"load i64, ptr {slot}")


def _of_tuple(t: "Translator", value: Value) -> Value:
    def step(total: str, item: Value) -> str:
        total = t.compute("add", total, t.compute("mul", hash_of(t, item).word, _PRIME_2))
        turned = t.op(f"call i64 @llvm.fshl.i64(i64 {total}, i64 {total}, i64 31)")
        return t.compute("mul", turned, _PRIME_1)

    total = _reduced(t, _PRIME_5, lambda add: containers.each_item(t, value, add), step)
    ending = t.compute("xor", containers.length_of(t, value).word, _PRIME_5 ^ 3527539)
    return integer(_not_minus_one(t, t.compute("add", total, ending), 1546275796))


def _of_frozenset(t: "Translator", value: Value) -> Value:
    def step(total: str, place: Value) -> str:
        own = set_slots.hash_at.emit(t, value, place).word
        mixed = t.compute("xor", t.compute("xor", own, 89869747), t.compute("shl", own, 16))
        return t.compute("xor", total, t.compute("mul", mixed, 3644798167))

    total = _reduced(t, 0, lambda add: set_slots.each_place(t, value, add), step)
    count = t.compute("add", t.load(value.word, LENGTH), 1)
    total = t.compute("xor", total, t.compute("mul", count, 1927868237))
    spread = t.compute("xor", t.compute("lshr", total, 11), t.compute("lshr", total, 25))
    total = t.compute("add", t.compute("mul", t.compute("xor", total, spread), 69069), 907133923)
    return integer(_not_minus_one(t, total, 590923713))


def _of_text(t: "Translator", value: Value) -> Value:
    """The interpreter's own function (PEP 456), on the bytes that it would keep the text in."""
    length, codes = t.load(value.word, LENGTH), containers.as_list(value)
    most = _reduced(
        t,
        0,
        lambda add: containers.each_item(t, codes, add),
        lambda a, b: t.compute("or", a, b.word),
    )
    width = t.select(t.test("ult", most, 2**8), 1, t.select(t.test("ult", most, 2**16), 2, 4))
    start = t.allocate(t.compute("add", length, 1))

    def pack(place: str) -> None:  # each code's high bytes are overwritten by the next
        code = t.load(t.load(value.word, DATA), place)
        target = t.pointer(start, t.compute("mul", place, width), "i8")
        t.do(f"store i64 {code}, ptr {target}, align 1")

    t.repeat(lambda: length, pack)
    function = t.pointer(t.constants.late_number(_get_definition()[0]))
    size = t.compute("mul", length, width)
    found = t.op(f"call i64 {function}(ptr {t.pointer(start)}, i64 {size})")
    t.store(start, "%space", TOP)
    return integer(t.select(t.test("eq", length, 0), 0, _not_minus_one(t, found, -2)))


def has_no_order(t: "Translator", *kinds: Kind) -> bool:
    return any(is_hashed_by_address(t.types, kind) for kind in kinds)


@macro_of_unions
def hash_for(t: "Translator", members: Value, item: Value) -> Value:
    """Where an address goes into any member's hash, all count as 0, since objects are moved."""
    found = hash_of(t, item)
    held = containers.container_kind(members).items.kind
    return integer(0) if has_no_order(t, held, item.kind) else found
