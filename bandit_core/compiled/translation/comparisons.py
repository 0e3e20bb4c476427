"""Identity, and the equality of sequences and of the items that containers look for."""

from typing import TYPE_CHECKING

from . import containers, numbers, operators
from .containers import as_list, item_at, length_of, parts_of
from .emitter import LimitError
from .kinds import (
    BOOL,
    Array,
    Container,
    Instance,
    Member,
    Number,
    Record,
    Static,
    Struct,
    Union,
    Unsupported,
    class_of,
    family_of,
    options_of,
)
from .memory import IS_VIEW
from .registry import macro_of_unions
from .values import Value, integer

if TYPE_CHECKING:
    from .translator import Translator

_LEAST_SHARED, _MOST_SHARED = -5, 256  # the integers of which CPython keeps one object each
_UNSURE = "whether these equal values are one object is up to the interpreter: use == for `is`"


def condition_of(t: "Translator", truth: Value) -> str:
    return str(truth.known).lower() if type(truth.known) is bool else t.test("ne", truth.word, 0)


def is_same(t: "Translator", first: Value, second: Value) -> str:
    """Python's `is`."""
    for one, other in (first, second), (second, first):
        if isinstance(one.kind, Static):
            if one.kind not in (options := options_of(other.kind)):
                return "false"
            is_union = isinstance(other.kind, Union)
            return t.test("eq", other.word, options.index(one.kind)) if is_union else "true"
    return condition_of(t, t.split_all([first, second], lambda a, b: t.boolean(_is_same(t, a, b))))


def _is_same(t: "Translator", a: Value, b: Value) -> str:
    kind, cls = a.kind, class_of(a.kind)
    if isinstance(kind, Static) or isinstance(b.kind, Static) or cls is not class_of(b.kind):
        return str(kind == b.kind).lower()
    if isinstance(kind, Struct) or cls is slice:
        raise Unsupported(f"`is` cannot be compiled for a {cls.__name__}: compare with None, or ==")
    if isinstance(kind, Array):
        return _is_same_array(t, a, b)
    if isinstance(kind, Member) or (isinstance(kind, Number) and kind.family is bool):
        return t.test("eq", a.word, b.word)
    if isinstance(kind, Instance) or (
        isinstance(kind, Container) and cls not in (str, tuple, frozenset)
    ):
        t.types.compares_identity |= isinstance(kind, Instance) or not t.frame.is_library
        return t.test("eq", a.word, b.word)
    if isinstance(kind, Number) and kind.family is float:
        is_alike = t.test("eq", a.word, b.word)
    else:
        is_alike = are_equal_sequences(t, a, b) if issubclass(cls, tuple) else is_equal(t, a, b)
    t.when(is_alike, lambda: t.refuse(t.negated(_is_shared(t, a, b)), LimitError, _UNSURE))
    return is_alike


def _is_shared(t: "Translator", a: Value, b: Value) -> str:
    """Whether two values that cannot change, and are equal, are sure to be one object."""
    if class_of(a.kind) is int:
        is_above = condition_of(t, numbers.binary(t, "ge", a, integer(_LEAST_SHARED)))
        is_below = condition_of(t, numbers.binary(t, "le", a, integer(_MOST_SHARED)))
        return t.op(f"and i1 {is_above}, {is_below}")
    if class_of(a.kind) is str:
        is_empty = t.test("eq", length_of(t, a).word, 0)
        return t.op(f"or i1 {t.test('eq', a.word, b.word)}, {is_empty}")
    return "false"


def _is_same_array(t: "Translator", a: Value, b: Value) -> str:
    """One array in each block is known by the block. Two views of one place look the same."""
    if family_of(a.kind) != family_of(b.kind):
        return "false"
    is_alike = "true"
    for first, second in zip(a.words, b.words, strict=True):
        is_alike = t.op(f"and i1 {is_alike}, {t.test('eq', first, second)}")
    is_view = t.test("ne", t.compute("and", a.words[1], IS_VIEW), 0)
    cause = "compiled code cannot tell whether two views of one place are one array: use a copy"
    t.refuse(t.op(f"and i1 {is_alike}, {is_view}"), LimitError, cause)
    return is_alike


def is_equal(t: "Translator", first: Value, second: Value) -> str:
    return operators.truth(t, operators.binary(t, "eq", first, second))


def is_same_or_equal(t: "Translator", first: Value, second: Value) -> str:
    """How a container compares its items: an object counts as equal to itself."""
    kinds = (*options_of(first.kind), *options_of(second.kind))
    if all(isinstance(kind, Number) and kind.family is not float for kind in kinds):
        return is_equal(t, first, second)

    def emit(a: Value, b: Value) -> Value:
        if isinstance(a.kind, Number) and a.kind == b.kind and a.kind.family is float:
            is_nan = t.op(f"fcmp uno double {numbers.as_float(t, a)}, 0.0")
            cause = "whether a NaN equals itself in a container is up to the interpreter"
            t.refuse(t.op(f"and i1 {is_nan}, {t.test('eq', a.word, b.word)}"), LimitError, cause)
        is_same = "false"
        if isinstance(a.kind, Array) and isinstance(b.kind, Array):
            is_same = _is_same_array(t, a, b)
        elif isinstance(a.kind, Static) and a.kind == b.kind:
            is_same = "true"
        elif isinstance(a.kind, Instance | Member | Container) and a.kind == b.kind:
            is_same = t.test("eq", a.word, b.word)
        return t.choose(is_same, lambda: t.constant(True), lambda: t.boolean(is_equal(t, a, b)))

    return condition_of(t, t.split_all([first, second], emit))


@macro_of_unions
def matches(t: "Translator", item: Value, wanted: Value) -> Value:
    return t.boolean(is_same_or_equal(t, item, wanted))


def are_equal_sequences(t: "Translator", a: Value, b: Value) -> str:
    if not (isinstance(a.kind, Record) and isinstance(b.kind, Record)):
        return condition_of(t, t.call("equal", [a, b], lambda a, b: _equal_items(t, a, b), BOOL))
    if len(a.kind.parts) != len(b.kind.parts):
        return "false"
    done = t.meeting()

    def compare() -> Value:
        for pair in zip(parts_of(a), parts_of(b), strict=True):
            t.when(t.negated(is_same_or_equal(t, *pair)), lambda: t.go(done, t.constant(False)))
        return t.constant(True)

    t.run_to(done, compare)
    return condition_of(t, t.meet(done))


def _equal_items(t: "Translator", a: Value, b: Value) -> Value:
    done, length = t.meeting(), length_of(t, a).word

    def item(value: Value, place: str) -> Value:
        if isinstance(value.kind, Record):
            return containers.part_at(t, value, place)
        return item_at(t, as_list(value), place)

    def differ_if(condition: str) -> None:
        t.when(condition, lambda: t.go(done, t.constant(False)))

    def compare(place: str) -> None:
        differ_if(t.negated(is_same_or_equal(t, item(a, place), item(b, place))))

    if isinstance(a.kind, Container) and isinstance(b.kind, Container):
        t.when(t.test("eq", a.word, b.word), lambda: t.go(done, t.constant(True)))
    differ_if(t.test("ne", length, length_of(t, b).word))
    t.repeat(lambda: length, compare)
    t.run_to(done, lambda: t.constant(True))
    return t.meet(done)
