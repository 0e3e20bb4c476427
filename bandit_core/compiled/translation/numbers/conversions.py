"""Numbers as LLVM's integers and floats, and as numbers of other kinds."""

import functools
import struct
from typing import TYPE_CHECKING

import numpy as np

from ...whole import InexactError, too_large
from ..kinds import (
    FLOAT,
    INT,
    WIDE_INT,
    Kind,
    Number,
    Union,
    Unsupported,
    class_of,
    number_of,
    options_of,
)
from ..registry import macro
from ..values import Value, integer

if TYPE_CHECKING:
    from ..translator import Translator

INFINITY = "0x7FF0000000000000"

# LLVM's own conversions of 128 bits call a C library that not every system has. The first keeps 63
# bits, and sets the lowest if any below it were set, so that the number is rounded only once.
_FLOAT_OF_WIDE = """
define internal double @float_of_wide(i128 %whole) nounwind {
  %sign = ashr i128 %whole, 127
  %size = xor i128 %whole, %sign
  %zeros = call i128 @llvm.ctlz.i128(i128 %size, i1 false)
  %excess = call i128 @llvm.usub.sat.i128(i128 65, i128 %zeros)
  %top = ashr i128 %whole, %excess
  %kept = shl i128 %top, %excess
  %has_lost = icmp ne i128 %kept, %whole
  %lowest = zext i1 %has_lost to i64
  %word = trunc i128 %top to i64
  %marked = or i64 %word, %lowest
  %rounded = sitofp i64 %marked to double
  %power = trunc i128 %excess to i64
  %biased = add i64 %power, 1023
  %bits = shl i64 %biased, 52
  %scale = bitcast i64 %bits to double
  %result = fmul double %rounded, %scale
  ret double %result
}"""
_WIDE_OF_FLOAT = """
define internal i128 @wide_of_float(double %number) nounwind {
  %bits = bitcast double %number to i64
  %shifted = lshr i64 %bits, 52
  %biased = and i64 %shifted, 2047
  %power = call i64 @llvm.usub.sat.i64(i64 %biased, i64 1085)
  %lowering = shl i64 %power, 52
  %lowered = sub i64 %bits, %lowering
  %small = bitcast i64 %lowered to double
  %word = fptosi double %small to i64
  %top = sext i64 %word to i128
  %distance = zext i64 %power to i128
  %result = shl i128 %top, %distance
  ret i128 %result
}"""


def number_kind(value: Value) -> Number:
    if not isinstance(value.kind, Number):
        raise Unsupported(f"this must be a number, and is a {class_of(value.kind).__name__}")
    return value.kind


def is_number(value: Value) -> bool:
    """Whether it is always a number, of one kind or of several."""
    options = options_of(value.kind)
    return bool(options) and all(isinstance(kind, Number) for kind in options)


def is_whole(value: Value) -> bool:
    """Whether it is always one of Python's own integers or bools."""
    return all(class_of(kind) in (int, bool) for kind in options_of(value.kind))


def is_word(kind: Kind) -> bool:
    """Whether it is an integer or a bool whose value is that of its one word."""
    return isinstance(kind, Number) and kind.family is not float and kind.size == 1


def payload(value: Value) -> str:
    """The first word of a number that may be of several kinds."""
    return value.words[isinstance(value.kind, Union)]


def known_integer(value: Value) -> int | None:
    return int(value.known) if isinstance(value.known, int | np.integer | np.bool_) else None


@functools.cache
def limits(kind: Number) -> tuple[int, int]:
    """The least and the greatest value of a kind of integer."""
    if kind.family is bool:
        return 0, 1
    if kind.dtype:
        return int(np.iinfo(kind.dtype).min), int(np.iinfo(kind.dtype).max)
    return -(2 ** (64 * kind.size - 1)), 2 ** (64 * kind.size - 1) - 1


def bounds(value: Value) -> tuple[int, int]:
    """The least and the greatest that an integer can be."""
    known = known_integer(value)
    return limits(number_kind(value)) if known is None else (known, known)


def literal(number: float) -> str:
    return f"0x{struct.pack('>d', number).hex()}"


def as_integer(t: "Translator", value: Value, bits: int) -> str:
    """The low `bits` bits of an integer or a bool."""
    if bits == 64:
        return value.word
    if (known := known_integer(value)) is not None:
        return str(known)
    if number_kind(value).size == 1:
        return t.op(f"sext i64 {value.word} to i128")
    low, high = (t.op(f"zext i64 {word} to i128") for word in value.words)
    return t.op(f"or i128 {low}, {t.op(f'shl i128 {high}, 64')}")


def from_integer(t: "Translator", number: str, bits: int, kind: Number) -> Value:
    """A number of `bits` bits, which must be in the range of `kind`."""
    low = number if bits == 64 else t.op(f"trunc i128 {number} to i64")
    if kind.size == 1 or kind.dtype:
        return Value(kind, (low, "0")[: kind.size])
    if bits == 64:
        return Value(kind, (low, t.compute("ashr", low, 63)))
    return Value(kind, (low, t.op(f"trunc i128 {t.op(f'lshr i128 {number}, 64')} to i64")))


def float_of_wide(t: "Translator") -> str:
    return t.declare("@float_of_wide", lambda: _FLOAT_OF_WIDE)


def wide_of_float(t: "Translator") -> str:
    return t.declare("@wide_of_float", lambda: _WIDE_OF_FLOAT)


def as_float(t: "Translator", value: Value) -> str:
    """The nearest float64."""
    kind = number_kind(value)
    if isinstance(value.known, int | float | np.number):
        return literal(float(value.known))
    if kind.family is float:
        return t.op(f"bitcast i64 {value.word} to double")
    if kind == WIDE_INT:
        return t.op(f"call double {float_of_wide(t)}(i128 {as_integer(t, value, 128)})")
    return t.op(f"{'s' if kind.size == 1 else 'u'}itofp i64 {value.word} to double")


def as_float32(t: "Translator", value: Value) -> str:
    """NumPy rounds its own integers once, and Python's by way of a float64."""
    if (kind := number_kind(value)).dtype and kind.family is int:
        return t.op(f"{'s' if kind.size == 1 else 'u'}itofp i64 {value.word} to float")
    return t.op(f"fptrunc double {as_float(t, value)} to float")


def from_float(t: "Translator", number: str, kind: Number = FLOAT) -> Value:
    if kind.dtype == "float32":
        return from_float32(t, t.op(f"fptrunc double {number} to float"))
    return Value(kind, (t.op(f"bitcast double {number} to i64"),))


def from_float32(t: "Translator", number: str) -> Value:
    wider = t.op(f"fpext float {number} to double")
    return Value(Number(float, "float32"), from_float(t, wider).words)


def is_nonzero(t: "Translator", value: Value) -> str:
    """The truth of a number, which may be of several kinds."""
    if all(map(is_word, options_of(value.kind))):
        return t.test("ne", payload(value), 0)
    if isinstance(value.kind, Union):
        return t.test("ne", t.split(value, lambda each: t.boolean(is_nonzero(t, each))).word, 0)
    if number_kind(value).family is float:
        return t.op(f"fcmp une double {as_float(t, value)}, 0.0")
    return t.test("ne", t.compute("or", *value.words), 0)


def wrapped(t: "Translator", word: str, least: str, span: str) -> str:
    """The number from `least` to `least + span` that has the same low bits as `word`."""
    if span == "-1":
        return word
    if least == "0":
        return t.compute("and", word, span)
    return t.compute("add", t.compute("and", t.compute("sub", word, least), span), least)


def window(kind: Number) -> tuple[str, str]:
    """The `least` and the `span` of a kind of integer, as words."""
    least, greatest = limits(kind)
    return ("0", "-1") if greatest - least >= 2**63 else (str(least), str(greatest - least))


def check_range(t: "Translator", value: Value, kind: Number, error: type = OverflowError) -> None:
    """Raise `error` if an integer is beyond the range of `kind`."""
    (least, greatest), (low, high) = limits(kind), bounds(value)
    if least <= low and high <= greatest:
        return
    bits = 64 * number_kind(value).size
    above = t.op(f"sub i{bits} {as_integer(t, value, bits)}, {least}")
    span = min(greatest, 2 ** (bits - 1) - 1) - least
    cause = f"an integer does not fit in {kind.dtype or '64 bits'}"
    t.refuse(t.op(f"icmp ugt i{bits} {above}, {span}"), error, cause)


def _truncated(t: "Translator", value: Value, kind: Number, is_defined: bool) -> Value:
    """The whole part of a float. Unless it `is_defined`, an excess is up to the processor."""
    (least, greatest), number = limits(kind), as_float(t, value)
    whole = t.op(f"call double @llvm.trunc.f64(double {number})")
    below = t.op(f"fcmp ult double {whole}, {literal(least)}")
    above = t.op(f"fcmp oge double {whole}, {literal(greatest + 1)}")

    def fail() -> None:
        if not is_defined:
            t.fail(InexactError, f"a float does not fit in {kind.dtype}: use a wider dtype")
        t.refuse(t.op(f"fcmp uno double {number}, 0.0"), ValueError, "NaN is not an integer")
        if kind.dtype:
            t.fail(OverflowError, f"a float does not fit in {kind.dtype}")
        size = t.op(f"call double @llvm.fabs.f64(double {number})")
        is_infinite = t.op(f"fcmp oeq double {size}, {INFINITY}")
        t.refuse(is_infinite, OverflowError, "infinity is not an integer")
        cause, error = too_large(64 * kind.size)
        t.fail(error, cause)

    t.when(t.op(f"or i1 {below}, {above}"), fail)
    if kind == WIDE_INT:
        return from_integer(t, t.op(f"call i128 {wide_of_float(t)}(double {number})"), 128, kind)
    word = t.op(f"fpto{'s' if kind.size == 1 else 'u'}i double {number} to i64")
    return from_integer(t, word, 64, kind)


def _converted(t: "Translator", value: Value, kind: Number, is_checked: bool) -> Value:
    source = number_kind(value)
    if source == kind:
        return value
    if kind.family is bool:
        return t.boolean(is_nonzero(t, value), kind)
    if kind.dtype == "float32":
        return from_float32(t, as_float32(t, value))
    if kind.family is float:
        return from_float(t, as_float(t, value), kind)
    if source.family is float:
        return _truncated(t, value, kind, is_checked)
    if kind == WIDE_INT and source.size == 2:
        return Value(kind, value.words)
    if is_checked:
        check_range(t, value, kind, OverflowError if kind.dtype else InexactError)
        return from_integer(t, value.word, 64, kind)
    return from_integer(t, wrapped(t, value.word, *window(kind)), 64, kind)


def cast(t: "Translator", value: Value, kind: Number) -> Value:
    """A number as `array[index] = value` stores it, or as `int`, `float` or `bool` gives it.

    What does not fit is an OverflowError, but NumPy wraps its own numbers into an unsigned dtype.
    """
    wraps = bool(number_kind(value).dtype) and kind.dtype.startswith("u")
    return _converted(t, value, kind, not wraps)


def astype(t: "Translator", value: Value, kind: Number) -> Value:
    """An element as `array.astype` converts it: an integer wraps round."""
    return _converted(t, value, kind, False)


def widened(t: "Translator", value: Value, kind: Number) -> Value:
    """An integer in a place that holds 128 bits."""
    return from_integer(t, value.word, 64, kind)


def _is_index(kind: Kind) -> bool:
    return isinstance(kind, Number) and hasattr(class_of(kind), "__index__")


def index_of(t: "Translator", value: Value) -> str:
    """`operator.index`, as one word."""
    from .. import objects  # here, as objects are built on numbers

    options = options_of(value.kind)
    if options and all(_is_index(kind) and is_word(kind) for kind in options):
        known = known_integer(value)
        return payload(value) if known is None else str(known)

    def emit(option: Value) -> Value:
        if _is_index(option.kind):
            known = known_integer(option)
            fits = known is not None and -(2**63) <= known < 2**63
            return integer(str(known)) if fits else cast(t, option, INT)
        if issubclass(cls := class_of(option.kind), int):  # a member of an Enum
            return integer(index_of(t, objects.plain.emit(t, option)))
        if cls is not np.ndarray and (found := objects.special(t, "__index__", option)):
            if not is_whole(found):
                raise Unsupported("__index__ must give an int: put int() around its result")
            return integer(index_of(t, found))
        cause = f"this must be an integer, and is a {cls.__name__}"
        if isinstance(option.kind, Number) and any(map(_is_index, options)):
            t.fail(TypeError, cause)
        raise Unsupported(cause + ": put int() around it" * isinstance(option.kind, Number))

    return t.split(value, emit).word


@macro
def as_type(t: "Translator", value: Value, dtype: Value) -> Value:
    """A call of one of NumPy's types, such as `np.int8(value)`."""
    from .. import calls, objects  # here, as they are built on numbers

    kind, value = number_of(dtype.known), objects.plain.emit(t, value)
    convert = astype if number_kind(value).dtype else cast
    return calls.folded(t, class_of(kind), value) or convert(t, value, kind)


@macro
def as_int(t: "Translator", value: Value) -> Value:
    """`int` of a number."""
    kind = number_kind(value)
    is_wide = t.bits == 128 if kind.family is float else kind.size == 2
    return cast(t, value, WIDE_INT if is_wide else INT)


@macro
def as_real(t: "Translator", value: Value) -> Value:
    """`float` of a number."""
    return cast(t, value, FLOAT)
