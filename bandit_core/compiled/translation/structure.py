"""Equality, hashes and deep copies, which go through all that a value holds."""

import copy
import dataclasses
import inspect
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..random import INCREMENT, SALT
from . import arrays, containers, numbers, objects
from .containers import LENGTH, item_at, length_of, parts_of
from .emitter import Value, integer
from .kinds import (
    BOOL,
    INT,
    Array,
    Container,
    Instance,
    Kind,
    Number,
    Record,
    Static,
    Union,
    Unsupported,
    class_of,
    holds,
    options_of,
)
from .memory import COPIED, COPIES, END, START, TABLE, TABLE_ENTRIES
from .registry import macro_of_unions, replaces
from .sources import MISSING

if TYPE_CHECKING:
    from .translator import Translator

_COMPARABLE = (tuple, list, str, set | frozenset, deque)


def is_same(t: "Translator", first: Value, second: Value) -> str:
    """Python's `is`."""
    kinds = *options_of(first.kind), *options_of(second.kind)
    if all(isinstance(kind, Static) for kind in kinds):
        kind = t.types.join(first.kind, second.kind)
        tags = [t.convert(value, kind).words for value in (first, second)]
        is_settled = not isinstance(first.kind, Union) and not isinstance(second.kind, Union)
        return (
            str(first.kind == second.kind).lower()
            if is_settled
            else t.test("eq", tags[0][0], tags[1][0])
        )

    def emit(a: Value, b: Value) -> Value:
        if isinstance(a.kind, Static) or class_of(a.kind) is not class_of(b.kind):
            return t.constant(a.kind == b.kind)
        if isinstance(a.kind, Number | Record) or class_of(a.kind) in (str, tuple):
            return t.boolean(is_equal(t, a, b))
        return t.boolean(t.test("eq", a.word, b.word))

    return condition_of(t, t.split_all([first, second], emit))


def condition_of(t: "Translator", truth: Value) -> str:
    return str(truth.known).lower() if type(truth.known) is bool else t.test("ne", truth.word, 0)


def is_equal(t: "Translator", first: Value, second: Value) -> str:
    if all(isinstance(k, Static) for value in (first, second) for k in options_of(value.kind)):
        return is_same(t, first, second)
    return condition_of(t, t.split_all([first, second], lambda a, b: _equality(t, a, b)))


def _equality(t: "Translator", a: Value, b: Value) -> Value:
    match a.kind, b.kind:
        case Number(), Number():
            return numbers.arithmetic(t, "eq", a, b)
        case (Static(), _) if isinstance(a.known, str):  # a member of an Enum that is text too
            return _equality(t, t.constant(str.__str__(a.known)), b)
        case (_, Static()) if isinstance(b.known, str):
            return _equality(t, b, a)
        case (Array(), _) | (_, Array()):
            raise Unsupported("an array is neither equal nor unequal: use np.array_equal")
        case Instance(cls), _ if found := objects.special(t, "__eq__", a, b):
            return found
        case Instance(cls), Instance() if cls is b.kind.cls and dataclasses.is_dataclass(cls):
            if inspect.getattr_static(cls, "__dataclass_params__").eq:
                return _equality(t, compared_fields(t, a), compared_fields(t, b))
        case Record(first), Record(second):
            same, parts = t.meeting(), zip(parts_of(a), parts_of(b), strict=False)

            def compare() -> Value:
                for pair in parts:
                    t.when(t.negated(is_equal(t, *pair)), lambda: t.go(same, t.constant(False)))
                return t.constant(True)

            t.run_to(same, compare if len(first) == len(second) else lambda: t.constant(False))
            return t.meet(same)
    classes = class_of(a.kind), class_of(b.kind)
    if classes == (dict, dict):
        return objects.special(t, "__eq__", a, b) or t.constant(False)
    if any(issubclass(classes[0], each) and issubclass(classes[1], each) for each in _COMPARABLE):
        return t.call("equal", [a, b], lambda a, b: _equal_items(t, a, b), BOOL)
    return t.boolean(is_same(t, a, b))


def compared_fields(t: "Translator", instance: Value) -> Value:
    """The tuple by which a dataclass compares."""
    names = [each.name for each in dataclasses.fields(class_of(instance.kind)) if each.compare]
    return containers.record([objects.attribute(t, instance, name) for name in names])


def _equal_items(t: "Translator", a: Value, b: Value) -> Value:
    done, length = t.meeting(), length_of(t, a).word

    def item(value: Value, place: str) -> Value:
        if isinstance(value.kind, Record):
            return containers.part_at(t, value, place)
        return item_at(t, _as_list(value), place)

    def differ_if(condition: str) -> None:
        t.when(condition, lambda: t.go(done, t.constant(False)))

    differ_if(t.test("ne", length, length_of(t, b).word))
    t.repeat(lambda: length, lambda n: differ_if(t.negated(is_equal(t, item(a, n), item(b, n)))))
    t.run_to(done, lambda: t.constant(True))
    return t.meet(done)


def _as_list(value: Value) -> Value:
    return Value(Container(list, containers.container_kind(value).items), value.words)


@macro_of_unions
def digest(t: "Translator", seed: Value, value: Value) -> Value:
    """64 bits from a seed and all that a value holds, however it is laid out."""
    return t.split(value, lambda option: _digest(t, seed, option))


def _mixed(t: "Translator", seed: Value, word: str | int) -> Value:
    mixture = t.compute("xor", t.compute("add", seed.word, INCREMENT), word)
    return integer(numbers.folded_product(t, mixture, str(SALT)))


def _digest(t: "Translator", seed: Value, value: Value) -> Value:
    match kind := value.kind:
        case Static():
            return _mixed(t, _mixed(t, seed, SALT), t.static_number(kind))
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
        case Record():
            for part in parts_of(value):
                seed = digest.emit(t, seed, part)
            return _mixed(t, seed, len(kind.parts))
    return t.call(
        "digest", [Value(INT, seed.words), value], lambda *both: _digest_inside(t, *both), INT
    )


def _digest_inside(t: "Translator", seed: Value, value: Value) -> Value:
    slot = t.slot()
    t.do(f"store i64 {seed.word}, ptr {slot}")

    def so_far() -> Value:
        return integer(t.op(f"load i64, ptr {slot}"))

    def add(part: Value) -> None:
        t.do(f"store i64 {digest.emit(t, so_far(), part).word}, ptr {slot}")

    if isinstance(value.kind, Array):
        arrays.elements.emit(t, value).known.emit(add)
        add(containers.record([integer(length) for length in arrays.View(t, value).shape]))
    elif isinstance(value.kind, Container):
        containers.each_item(t, _as_list(value), add)
        add(length_of(t, value))
    else:
        add(integer(t.static_number(Static(class_of(value.kind)))))
        _each_field(t, value, lambda start, part: add(containers.record([integer(start), part])))
    return so_far()


def _each_field(t: "Translator", value: Value, body: Callable[[int, Value], object]) -> None:
    for name, (bit, start, kind) in t.types.layout(class_of(value.kind))[0].items():

        def emit(start: int = start, kind: Kind = kind) -> None:
            body(start, t.read(kind, value.word, start))

        with t.within(name):
            t.when(t.test("ne", t.compute("and", t.load(value.word), bit), 0), emit)


def _start_copying(t: "Translator") -> None:
    t.store(t.compute("add", t.load("%space", COPIES), 1), "%space", COPIES)
    t.store(0, "%space", COPIED)


@replaces(copy.deepcopy)
@macro_of_unions
def deep_copy(t: "Translator", value: Value) -> Value:
    _start_copying(t)
    return _copy(t, value, False)


@macro_of_unions
def moved(t: "Translator", value: Value) -> Value:
    """A deep copy of the parts that are in this workspace, so that all else there can be freed."""
    _start_copying(t)
    return _copy(t, value, True)


@macro_of_unions
def cloned(t: "Translator", value: Value) -> Value:
    """A copy that may change, and is like the original in all else. It runs no code of the user's."""
    _start_copying(t)
    return _copy(t, value, False)


def _copy(t: "Translator", value: Value, is_move: bool) -> Value:
    kind = value.kind
    if not holds(kind, (Container, Instance, Array)):
        return value
    if isinstance(kind, Record):
        return Value(
            kind, tuple(w for part in parts_of(value) for w in _copy(t, part, is_move).words)
        )
    if isinstance(kind, Union):
        return t.split(value, lambda option: t.convert(_copy(t, option, is_move), kind))
    if not is_move and objects.member(t, class_of(kind), "__deepcopy__") is not MISSING:
        raise Unsupported(
            "__deepcopy__ cannot be compiled: take it out, or call a copy() of your own"
        )

    def emit(value: Value) -> Value:
        is_outside = "false"
        if is_move:
            before = t.test("ult", value.word, t.load("%space", START))
            is_outside = t.op(f"or i1 {before}, {t.test('ugt', value.word, t.load('%space', END))}")
        return t.choose(is_outside, lambda: value, lambda: _copy_inside(t, value, is_move))

    return t.call(("copy", is_move), [value], emit, kind)


def _copy_inside(t: "Translator", value: Value, is_move: bool) -> Value:
    if isinstance(value.kind, Array):
        return arrays.copy_of.emit(t, value)
    if class_of(value.kind) is str:
        return containers.copied.emit(t, value)
    entry, epoch = _table_entry(t, value.word), t.load("%space", COPIES)

    def copy_anew() -> Value:
        is_instance = isinstance(value.kind, Instance)
        twin = (objects.shallow_copy if is_instance else containers.copied).emit(t, value)
        for offset, word in enumerate((epoch, value.word, twin.word)):
            t.store(word, entry, offset)
        if is_instance:
            _each_field(
                t, twin, lambda start, part: t.write(_copy(t, part, is_move), twin.word, start)
            )
        elif holds(containers.container_kind(twin).items.kind, (Container, Instance, Array)):
            t.repeat(
                lambda: t.load(twin.word, LENGTH),
                lambda n: containers.set_item_at(
                    t, twin, n, _copy(t, item_at(t, twin, n), is_move)
                ),
            )
        return twin

    is_copied = t.test("eq", t.load(entry), epoch)
    return t.choose(is_copied, lambda: Value(value.kind, (t.load(entry, 2),)), copy_anew)


def _table_entry(t: "Translator", address: str) -> str:
    """The entry that is or will be an object's, so that what a state holds twice is copied once."""
    t.store(count := t.compute("add", t.load("%space", COPIED), 1), "%space", COPIED)
    cause = f"a state may hold {TABLE_ENTRIES // 2:,} lists and objects: use an array"
    t.refuse(t.test("sgt", count, TABLE_ENTRIES // 2), ValueError, cause)
    found = t.meeting()

    def probe(tries: str) -> None:
        place = t.compute("add", t.compute("lshr", address, 3), t.compute("mul", tries, 4099))
        offset = t.compute("mul", t.compute("and", place, TABLE_ENTRIES - 1), 24)
        entry = t.compute("add", t.load("%space", TABLE), offset)
        is_free = t.test("ne", t.load(entry), t.load("%space", COPIES))
        is_own = t.test("eq", t.load(entry, 1), address)
        t.when(t.op(f"or i1 {is_free}, {is_own}"), lambda: t.go(found, integer(entry)))

    t.repeat(lambda: str(TABLE_ENTRIES), probe)
    return t.meet(found).word
