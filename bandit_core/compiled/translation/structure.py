"""Digests and exact copies of all that a value holds. They run no code of the user's."""

import enum
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..random import INCREMENT, SALT
from . import arrays, containers, instances, numbers, objects, set_slots, walks
from .containers import as_list, item_at, length_of, parts_of
from .kinds import (
    INT,
    POINTERS,
    SETS,
    Array,
    Container,
    Instance,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Union,
    class_of,
    holds,
)
from .memory import (
    CAPACITY,
    CONSTANT,
    DATA,
    DIGEST,
    END,
    FROZEN,
    IS_CONSTANT,
    IS_FROZEN,
    LENGTH,
    READ_ONLY,
    START,
    VISITED,
)
from .registry import macro_of_unions
from .values import NONE, Value, integer

if TYPE_CHECKING:
    from .translator import Translator


@macro_of_unions
def digest(t: "Translator", seed: Value, value: Value) -> Value:
    """64 bits from a seed and all that a value holds, however it is laid out."""
    if not t.types.can_hold_itself(value.kind):
        return _digest(t, False, seed, value)
    walks.begin(t)
    t.store(0, "%space", DIGEST)
    found = _digest(t, True, seed, value)
    walks.finish(t)
    return _mixed(t, found, t.load("%space", DIGEST))


def _mixed(t: "Translator", seed: Value, word: str | int) -> Value:
    mixture = t.compute("xor", t.compute("add", seed.word, INCREMENT), word)
    return integer(numbers.folded_product(t, mixture, str(SALT)))


def _tagged(t: "Translator", seed: Value, tag: object) -> Value:
    return _mixed(t, _mixed(t, seed, SALT), t.static_number(Static(tag)))


def _digest(t: "Translator", is_walk: bool, seed: Value, value: Value) -> Value:
    match kind := value.kind:
        case Union():
            return t.split(value, functools.partial(_digest, t, is_walk, seed))
        case Static():
            return _tagged(t, seed, kind.value)
        case Member() if issubclass(kind.cls, int | str):
            return _digest(t, is_walk, seed, objects.plain.emit(t, value))
        case Member():
            return _mixed(t, _tagged(t, seed, kind.cls), value.word)
        case Number() if kind.family is float:
            number = numbers.as_float(t, value)
            whole = t.op(f"call i64 @llvm.fptosi.sat.i64.f64(double {number})")
            is_whole = t.op(f"fcmp oeq double {number}, {numbers.as_float(t, integer(whole))}")
            return _mixed(t, seed, t.select(is_whole, whole, value.word))
        case Number():
            low = _mixed(t, seed, value.word)
            if kind.size == 1:
                return low
            fits = t.test("eq", value.words[1], t.compute("ashr", value.word, 63))
            return integer(t.select(fits, low.word, _mixed(t, low, value.words[1]).word))
        case Record() | Struct():
            if isinstance(kind, Struct) or kind.cls is not tuple:
                seed = _mixed(t, seed, t.static_number((kind.cls, getattr(kind, "code", None))))
            for part in parts_of(value):
                seed = _digest(t, is_walk, seed, part)
            return _mixed(t, seed, len(kind.parts))
    if is_walk and t.types.can_hold_itself(kind):
        return _mixed(t, seed, t.call("digest later", [value], lambda v: _visit(t, v), INT).word)
    both = [Value(INT, seed.words), value]
    return t.call("digest", both, lambda *own: _digest_inside(t, False, *own), INT)


def _visit(t: "Translator", value: Value) -> Value:
    """A number for an object's place in the walk. What it holds goes into DIGEST later."""

    def later(own: Value) -> Value:
        found = _digest_inside(t, True, integer(t.load("%space", DIGEST)), own)
        t.store(found.word, "%space", DIGEST)
        return NONE

    def first_time(entry: str) -> Value:
        walks.keep(t, entry, walks.latest(t), value.word, value.word)
        walks.leave_for_later(t, entry, t.address_of("digest inside", value, later))
        t.store(number := t.load("%space", VISITED), entry, walks.PLACE)
        return integer(number)

    def again(entry: str) -> Value:
        return integer(t.load(entry, walks.PLACE))

    return walks.visit(t, walks.latest(t), value.word, first_time, again)


def _digest_inside(t: "Translator", is_walk: bool, seed: Value, value: Value) -> Value:
    kind, cls = value.kind, class_of(value.kind)
    # A tuple has no tag, so that one in memory gives the same as one of fixed length.
    first = seed if cls is tuple else _tagged(t, seed, set if cls in SETS else cls)
    t.do(f"store i64 {first.word}, ptr {(slot := t.slot())}")

    def so_far() -> Value:
        return integer(t.op(f"load i64, ptr {slot}"))

    def add(part: Value) -> None:
        t.do(f"store i64 {_digest(t, is_walk, so_far(), part).word}, ptr {slot}")

    def add_in_any_order(place: Value) -> None:
        own = _digest(t, is_walk, integer(0), item_at(t, value, place.word))
        t.do(f"store i64 {t.compute('add', so_far().word, own.word)}, ptr {slot}")

    def add_fields() -> None:
        objects.each_field(
            t, value, lambda _, start, part: add(containers.record([integer(start), part]))
        )

    if isinstance(kind, Array):
        arrays.elements.emit(t, value).known.emit(add)
        add(containers.record([integer(length) for length in arrays.View(t, value).shape]))
    elif isinstance(kind, Container):
        if cls in SETS:
            set_slots.each_place(t, value, add_in_any_order)
        else:
            containers.each_item(t, as_list(value), add)
        add(length_of(t, value))
    else:  # Constants that are alike may still be told apart, so each counts as its own.
        is_constant = t.test("ne", t.compute("and", t.load(value.word), IS_CONSTANT), 0)
        has_identity = is_constant if cls.__eq__ is object.__eq__ else "false"
        t.choose(has_identity, lambda: add(integer(t.load(value.word, -1))), add_fields)
    return so_far()


class _Copy(enum.Enum):
    MOVED = enum.auto()  # of what is in the workspace
    CLONED = enum.auto()  # of all but constants
    KEPT = enum.auto()  # the same, but it cannot change


@macro_of_unions
def moved(t: "Translator", value: Value) -> Value:
    """A copy of the parts that are in this workspace, so that all else there can be freed."""
    return _copied(t, _Copy.MOVED, value)


@macro_of_unions
def cloned(t: "Translator", value: Value) -> Value:
    """A copy that may change, and is like the original in all else."""
    return _copied(t, _Copy.CLONED, value)


def read_only_copy(t: "Translator", value: Value) -> Value:
    return _copied(t, _Copy.KEPT, value)


def _copied(t: "Translator", mode: _Copy, value: Value) -> Value:
    if not holds(value.kind, POINTERS):
        return value
    walks.begin(t)
    found = _copy(t, mode, value)
    walks.finish(t)
    return found


def _copy(t: "Translator", mode: _Copy, value: Value) -> Value:
    return map_pointers(t, value, lambda own: _twin(t, mode, own))


def map_pointers(t: "Translator", value: Value, change: Callable[[Value], Value]) -> Value:
    """The value with each of its containers, instances and arrays changed to one of its kind."""
    kind = value.kind
    if not holds(kind, POINTERS):
        return value
    if isinstance(kind, Record | Struct):
        parts = (map_pointers(t, part, change) for part in parts_of(value))
        return Value(kind, tuple(word for part in parts for word in part.words))
    if isinstance(kind, Union):
        return t.split(value, lambda own: t.convert(map_pointers(t, own, change), kind))
    return t.convert(change(value), kind)


def change_contents(t: "Translator", value: Value, change: Callable[[Value], Value]) -> None:
    """Apply `map_pointers` to all that a container or an instance holds, in its place."""

    def at(place: str) -> None:
        own = map_pointers(t, item_at(t, as_list(value), place), change)
        t.write(own, t.load(value.word, DATA), t.compute("mul", place, own.kind.size))

    def in_field(name: str, start: int, part: Value) -> None:
        if holds(part.kind, POINTERS):
            t.write(map_pointers(t, part, change), value.word, start)

    if isinstance(value.kind, Instance):
        objects.each_field(t, value, in_field)
    elif not holds(containers.container_kind(value).items.kind, POINTERS):
        return
    elif class_of(value.kind) in SETS:
        set_slots.each_place(t, value, lambda place: at(place.word))
    else:
        t.repeat(lambda: t.load(value.word, LENGTH), at)


def _twin(t: "Translator", mode: _Copy, value: Value) -> Value:
    """A shallow copy. What it holds is copied later in the walk."""

    def later(twin: Value) -> Value:
        change_contents(t, twin, functools.partial(_twin, t, mode))
        return NONE

    is_leaf = not any(holds(kind, POINTERS) for kind in t.types.inside(value.kind))
    function = "0" if is_leaf else t.address_of(("copy inside", mode), value, later)

    def emit(value: Value, function: Value) -> Value:
        is_array = isinstance(value.kind, Array)
        address = t.compute("and", value.words[1], -8) if is_array else value.word

        def first_time(entry: str) -> Value:
            twin = _block_copy(t, address) if is_array else _shallow_copy(t, mode, value)
            walks.keep(t, entry, walks.latest(t), address, twin)
            if not is_leaf:
                walks.leave_for_later(t, entry, function.word)
            return integer(twin)

        def copy() -> Value:
            twin = walks.visit(
                t, walks.latest(t), address, first_time, lambda e: integer(t.load(e, walks.KEPT))
            ).word
            if not is_array:
                return Value(value.kind, (twin,))
            data = t.compute("add", twin, t.compute("sub", value.word, address))
            flags = t.compute("and", value.words[1], 7 - IS_FROZEN * (mode is _Copy.CLONED))
            block = t.compute("or", t.compute("or", twin, flags), IS_FROZEN * (mode is _Copy.KEPT))
            return Value(value.kind, (data, block, *value.words[2:]))

        return t.choose(_stays(t, mode, value, address), lambda: value, copy)

    return t.call(("copy", mode), [value, Value(INT, (function,))], emit, value.kind)


def _stays(t: "Translator", mode: _Copy, value: Value, address: str) -> str:
    if mode is _Copy.MOVED:
        is_before = t.test("ult", address, t.load("%space", START))
        return t.op(f"or i1 {is_before}, {t.test('uge', address, t.load('%space', END))}")
    if isinstance(value.kind, Array):
        return t.test("slt", t.load(address), 0)
    if isinstance(value.kind, Instance):
        return t.test("ne", t.compute("and", t.load(address), IS_CONSTANT), 0)
    return t.test("eq", t.load(address, CAPACITY), CONSTANT)


def _block_copy(t: "Translator", block: str) -> str:
    t.copy_bytes(twin := t.allocate(size := t.load(block)), block, t.compute("shl", size, 3))
    return twin


def _shallow_copy(t: "Translator", mode: _Copy, value: Value) -> str:
    if isinstance(value.kind, Instance):
        twin = instances.shallow_copy.emit(t, value).word
        if mode is _Copy.KEPT:
            t.store(t.compute("or", t.load(twin), READ_ONLY), twin)
        return twin
    twin = containers.copy_of(t, value).word
    if mode is _Copy.KEPT:
        t.store(FROZEN, twin, CAPACITY)
    return twin
