"""The operators on numbers: the kind of each result, and the code that works it out."""

import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...whole import COMPARISONS, NeedsWidth
from ..kinds import (
    BOOL,
    FLOAT,
    INT,
    WIDE_INT,
    Given,
    Kind,
    Number,
    Union,
    Unsupported,
    class_of,
    number_of,
    options_of,
)
from ..values import Value, integer, static
from . import floats, integers
from .conversions import (
    as_float,
    as_integer,
    bounds,
    cast,
    check_range,
    from_float,
    from_integer,
    is_word,
    known_integer,
    limits,
    number_kind,
    payload,
    window,
    wrapped,
)
from .integers import BITWISE, SIGNED

if TYPE_CHECKING:
    from ..translator import Translator

_INT64 = Number(int, "int64")


@functools.cache
def _sampled(name: str, *kinds: Number) -> Number | None:
    """The kind that the interpreter gives for ones of these kinds, if it has such an operator."""
    try:
        with np.errstate(all="ignore"):
            result = getattr(operator, name)(*(class_of(kind)(1) for kind in kinds))
    except TypeError:
        return None
    return number_of(type(result)) if isinstance(result, np.generic) else Number(type(result))


def result_kind(name: str, first: Number, second: Number, bits: int) -> Number:
    """The kind of a binary operator's result. That of a negative power of an int is a float."""
    if (kind := _sampled(name, first, second)) is None:
        classes = " and ".join(class_of(each).__name__ for each in (first, second))
        raise Unsupported(
            f"there is no `{name.rstrip('_')}` of {classes}: put int() around the operands"
        )
    can_grow = name not in (*BITWISE, "rshift", "mod")
    is_wide = (bits == 128 and can_grow) or 2 in (first.size, second.size)
    return WIDE_INT if kind == INT and is_wide else kind


def arithmetic(
    t: "Translator", name: str, first: Value, second: Value, wraps: bool = False
) -> Value:
    """A binary operator. If it `wraps`, its result is about to lose its high bits to a mask."""
    kinds = number_kind(first), number_kind(second)
    kind = result_kind(name, *kinds, t.bits)
    has_floats = float in (kinds[0].family, kinds[1].family)
    if name in COMPARISONS and has_floats:
        dtype = result_kind("add", *kinds, t.bits).dtype
        return t.boolean(floats.compared(t, name, first, second, dtype), kind)
    if name in COMPARISONS:
        return t.boolean(_compared(t, name, first, second), kind)
    if kind.family is bool:
        instruction = {"add": "or", "mul": "and"}.get(name, name.rstrip("_"))
        return Value(kind, (t.compute(instruction, first.word, second.word),))
    if kind.family is not float:
        if kind.dtype:
            a, b = (cast(t, value, kind).word for value in (first, second))
            word = integers.of_numpy(t, name, a, b, window(kind), kind.size == 2)
            return from_integer(t, word, 64, kind)
        return (_power if name == "pow" else _on_integers)(t, name, first, second, kind, wraps)
    if not (kind.dtype or has_floats):
        return _quotient(t, first, second)
    if name == "pow" and any(each.dtype not in ("", kind.dtype) for each in kinds):
        # NumPy may hand these to its loops for arrays, which have a `pow` of their own.
        return _interpreted(t, kind, operator.pow, first, second)
    return floats.on_floats(t, name, first, second, kind)


def _interpreted(t: "Translator", kind: Number, function: Given, *operands: Value) -> Value:
    from ..host import interpreted  # here, as it is built on numbers

    return interpreted.emit(t, static(class_of(kind)), static(function), *operands)


def _compared(t: "Translator", name: str, first: Value, second: Value) -> str:
    for value, other in (first, second), (second, first):
        if value.kind == WIDE_INT and class_of(other.kind) is np.bool_:
            check_range(t, value, _INT64)
    bits = 64 * max(len(first.words), len(second.words))
    a, b = as_integer(t, first, bits), as_integer(t, second, bits)
    return t.op(f"icmp {SIGNED[name]} i{bits} {a}, {b}")


def _on_integers(
    t: "Translator", name: str, first: Value, second: Value, kind: Number, wraps: bool
) -> Value:
    a, b = (as_integer(t, value, 64 * kind.size) for value in (first, second))
    result = integers.of_python(t, name, a, b, 64 * kind.size, wraps)
    return from_integer(t, result, 64 * kind.size, kind)


def _power(
    t: "Translator", name: str, base: Value, exponent: Value, kind: Number, wraps: bool
) -> Value:
    """A negative power of an int is a float. Most games have none, and would be slower for a result
    of two kinds. So it is left to the second translation, the one with wide integers.
    """

    def as_fraction() -> Value:
        return floats.on_floats(t, name, base, exponent, FLOAT)

    def as_whole() -> Value:
        if known_integer(exponent) == 2:
            return _on_integers(t, "mul", base, base, kind, wraps)
        return _on_integers(t, name, base, exponent, kind, wraps)

    least, greatest = bounds(exponent)
    if least >= 0 or greatest < 0:
        return as_whole() if least >= 0 else as_fraction()
    is_negative = t.test("slt", exponent.words[-1], 0)
    if t.bits == 128:
        return t.choose(t.negated(is_negative), as_whole, as_fraction)
    t.refuse(is_negative, NeedsWidth, "a negative power is a float: make the base one")
    return as_whole()


def _quotient(t: "Translator", first: Value, second: Value) -> Value:
    """Python rounds the quotient of two ints once, and does not round the ints themselves."""

    def divide() -> Value:
        return floats.on_floats(t, "truediv", first, second, FLOAT)

    is_scaling = (known_integer(second) or 0).bit_count() == 1
    doubtful = [value for value in (first, second) if not (floats.is_exact(value) or is_scaling)]
    are_exact = "true"
    for value in doubtful:
        bits = 64 * len(value.words)
        raised = t.op(f"add i{bits} {as_integer(t, value, bits)}, {floats.EXACT}")
        is_exact = t.op(f"icmp ult i{bits} {raised}, {2 * floats.EXACT}")
        are_exact = is_exact if are_exact == "true" else t.op(f"and i1 {are_exact}, {is_exact}")
    return t.choose(
        are_exact, divide, lambda: _interpreted(t, FLOAT, operator.truediv, first, second)
    )


def unary(t: "Translator", name: str, value: Value) -> Value:
    """`neg`, `pos`, `invert` or `abs`."""
    source = number_kind(value)
    if (kind := _sampled(name, source)) is None:
        title = class_of(source).__name__
        raise Unsupported(f"there is no `{name}` of a {title}: put int() around it")
    if name == "pos" or (name == "abs" and kind.family is not float and limits(source)[0] == 0):
        return Value(INT, value.words) if source == BOOL else value
    if kind.family is float:
        number = as_float(t, value)
        result = (
            floats.call_c(t, "fabs", number) if name == "abs" else t.op(f"fneg double {number}")
        )
        return Value(kind, from_float(t, result).words)
    if name == "invert":
        least, greatest = limits(kind)
        return arithmetic(t, "xor", value, t.constant(class_of(kind)(least + greatest)))
    negated = arithmetic(t, "sub", integer(0), value)
    if name == "neg":
        return negated
    is_negative, same = t.test("slt", value.words[-1], 0), cast(t, value, number_kind(negated))
    pairs = zip(negated.words, same.words, strict=True)
    return Value(negated.kind, tuple(t.select(is_negative, *pair) for pair in pairs))


def binary(t: "Translator", name: str, first: Value, second: Value, wraps: bool = False) -> Value:
    """`arithmetic`, for operands that may each be of several kinds of number."""
    if not isinstance(first.kind, Union) and not isinstance(second.kind, Union):
        return arithmetic(t, name, first, second, wraps)
    pairs = [(a, b) for a in options_of(first.kind) for b in options_of(second.kind)]
    if pairs and all(_shares_code(name, a, b, t.bits) for a, b in pairs):
        return _on_words(t, name, first, second, wraps)
    is_odd = isinstance(first.kind, Union) and not all(map(is_word, first.kind.options))
    if is_odd or not isinstance(second.kind, Union):
        return t.split(first, lambda option: binary(t, name, option, second, wraps))
    return t.split(second, lambda option: binary(t, name, first, option, wraps))


def _shares_code(name: str, first: Kind, second: Kind, bits: int) -> bool:
    """Whether an operator on these kinds is the usual one on two words, which gives a word."""
    assert isinstance(first, Number) and isinstance(second, Number)
    if name == "pow" or not (is_word(first) and is_word(second) and _sampled(name, first, second)):
        return False
    kind = result_kind(name, first, second, bits)
    return is_word(kind) and not (kind.family is bool and name in ("add", "mul"))


def _on_words(t: "Translator", name: str, first: Value, second: Value, wraps: bool) -> Value:
    """One operation for all the kinds of two integers. Their tags give the result's kind."""
    a, b = payload(first), payload(second)
    table: Given = [options_of(value.kind) for value in (first, second)]
    rows = [tuple(result_kind(name, x, y, t.bits) for y in table[1]) for x in table[0]]
    kinds = list(dict.fromkeys(kind for row in rows for kind in row))

    def pick(word_for: Callable[[Number], object]) -> str:
        """The word that goes with the kind of the result."""
        words = {
            row: _by_tag(t, second, [str(word_for(kind)) for kind in row])
            for row in dict.fromkeys(rows)
        }
        return _by_tag(t, first, [words[row] for row in rows])

    def of_python() -> Value:
        return Value(INT, (integers.of_python(t, name, a, b, 64, wraps),))

    def of_numpy() -> Value:
        windows = {kind: window(kind) for kind in kinds if kind.dtype}
        usual = next(iter(windows.values()))
        least = pick(lambda kind: windows.get(kind, usual)[0])
        span = pick(lambda kind: windows.get(kind, usual)[1])
        for value, word in (first, a), (second, b):
            if span != "-1" and INT in options_of(value.kind):
                is_beyond = t.test("ne", wrapped(t, word, least, span), word)
                t.refuse(is_beyond, OverflowError, "an integer does not fit in the other's dtype")
        return Value(INT, (integers.of_numpy(t, name, a, b, (least, span)),))

    if name in COMPARISONS:
        word = t.boolean(t.test(SIGNED[name], a, b)).word
    elif not any(kind.dtype for kind in kinds):
        word = of_python().word
    elif all(kind.dtype for kind in kinds):
        word = of_numpy().word
    else:
        word = t.choose(t.test("ne", pick(lambda k: int(not k.dtype)), 0), of_python, of_numpy).word
    if len(kinds) == 1:
        return Value(kinds[0], (word,))
    return Value(Union(tuple(kinds)), (pick(kinds.index), word))


def _by_tag(t: "Translator", value: Value, words: list[str]) -> str:
    """Of `words`, the one at the place of the option that `value` has."""
    if len(set(words)) == 1:
        return words[0]
    if words == list(map(str, range(len(words)))):
        return value.word
    found = words[-1]
    for number, word in enumerate(words[:-1]):
        if word != words[-1]:
            found = t.select(t.test("eq", value.word, number), word, found)
    return found
