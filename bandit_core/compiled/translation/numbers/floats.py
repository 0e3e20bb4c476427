"""Arithmetic on floats, and the functions of the C library."""

from typing import TYPE_CHECKING

from ...whole import COMPARISONS, InexactError
from ..kinds import Number
from ..registry import Macro
from ..values import Value
from .conversions import (
    INFINITY,
    as_float,
    as_float32,
    as_integer,
    bounds,
    float_of_wide,
    from_float,
    from_float32,
    number_kind,
    wide_of_float,
)

if TYPE_CHECKING:
    from ..translator import Translator

#: Every integer up to this is a float too.
EXACT = 2**53
_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
# These have only one right result, so LLVM may work them out as it likes.
_INTRINSICS = ("sqrt", "floor", "ceil", "trunc", "rint", "fabs", "copysign", "fma")

# A float with the sign of `whole - number`. Rounding keeps the order, unless it makes them equal.
_DIFFERENCE = f"""
define internal double @difference(i128 %whole, double %number) alwaysinline nounwind {{
  %raised = add i128 %whole, {EXACT}
  %is_exact = icmp ult i128 %raised, {2 * EXACT}
  br i1 %is_exact, label %exact, label %large
exact:
  %word = trunc i128 %whole to i64
  %same = sitofp i64 %word to double
  %gap = fsub double %same, %number
  ret double %gap
large:
  %nearest = call double @float_of_wide(i128 %whole) noinline
  %rough = fsub double %nearest, %number
  %back = call i128 @wide_of_float(double %nearest) noinline
  %lost = sub i128 %whole, %back
  %fine = call double @float_of_wide(i128 %lost) noinline
  %is_tied = fcmp oeq double %rough, 0.0
  %result = select i1 %is_tied, double %fine, double %rough
  ret double %result
}}"""


def call_c(t: "Translator", name: str, *numbers: str, width: str = "double") -> str:
    """A function of the C library, which the interpreter calls too. It raises no error."""
    given = ", ".join(f"{width} {number}" for number in numbers)
    if name in _INTRINSICS:
        return t.op(f"call {width} @llvm.{name}.f{64 if width == 'double' else 32}({given})")
    symbol, shape = f"@{name}{'f' * (width == 'float')}", ", ".join([width] * len(numbers))
    # Without `nobuiltin`, LLVM would turn pow(x, 0.5) and the like into what rounds differently.
    traits = "nobuiltin nounwind willreturn memory(none)"
    t.declare(symbol, lambda: f"declare {width} {symbol}({shape}) {traits}")
    return t.op(f"call {width} {symbol}({given})")


def c_function(name: str) -> Macro:
    """`call_c` for the library: it takes any numbers, and gives a float."""

    def emit(t: "Translator", *values: Value) -> Value:
        return from_float(t, call_c(t, name, *(as_float(t, value) for value in values)))

    return Macro(name, emit)


def is_exact(value: Value) -> bool:
    """Whether a number is sure to have a float of the same value."""
    return number_kind(value).family is float or max(map(abs, bounds(value))) <= EXACT


def compared(t: "Translator", name: str, first: Value, second: Value, dtype: str) -> str:
    """NumPy compares numbers as floats of one `dtype`. Python compares their very values."""
    predicate = f"fcmp {'u' if name == 'ne' else 'o'}{name}"
    assert name in COMPARISONS
    if dtype == "float32":
        return t.op(f"{predicate} float {as_float32(t, first)}, {as_float32(t, second)}")
    whole, number = (second, first) if is_exact(first) else (first, second)
    # No integer rounds to a small float, or past it.
    is_small = isinstance(number.known, float) and abs(number.known) < EXACT
    if dtype or is_exact(whole) or is_small:
        return t.op(f"{predicate} double {as_float(t, first)}, {as_float(t, second)}")
    float_of_wide(t)
    wide_of_float(t)
    function = t.declare("@difference", lambda: _DIFFERENCE)
    given = f"i128 {as_integer(t, whole, 128)}, double {as_float(t, number)}"
    gap = t.op(f"call double {function}({given})")
    return t.op(f"{predicate} double " + (f"{gap}, 0.0" if whole is first else f"0.0, {gap}"))


def on_floats(t: "Translator", name: str, first: Value, second: Value, kind: Number) -> Value:
    """An operator whose result is a float of `kind`."""
    if kind.dtype == "float32":
        a, b = as_float32(t, first), as_float32(t, second)
        return from_float32(t, _computed(t, name, a, b, "float"))
    a, b = as_float(t, first), as_float(t, second)
    is_sure = isinstance(second.known, int | float) and second.known != 0
    if name in ("truediv", "floordiv", "mod") and not (kind.dtype or is_sure):
        t.refuse(t.op(f"fcmp oeq double {b}, 0.0"), ZeroDivisionError, "division by zero")
    result = _computed(t, name, a, b, "double")
    if name == "pow" and not kind.dtype:
        t.when(t.negated(_is_finite(t, result)), lambda: _check_power(t, a, b))
    return from_float(t, result, kind)


def _is_finite(t: "Translator", number: str) -> str:
    return t.op(f"fcmp olt double {call_c(t, 'fabs', number)}, {INFINITY}")


def _check_power(t: "Translator", base: str, exponent: str) -> None:
    """Raise Python's error for a power that is not finite, though its operands are."""

    def fail() -> None:
        is_zero = t.op(f"fcmp oeq double {base}, 0.0")
        t.refuse(is_zero, ZeroDivisionError, "zero has no negative powers")
        is_fraction = t.op(f"fcmp one double {exponent}, {call_c(t, 'floor', exponent)}")
        is_complex = t.op(f"and i1 {is_fraction}, {t.op(f'fcmp olt double {base}, 0.0')}")
        cause = "this power of a negative number is complex, which compiled code cannot hold"
        t.refuse(is_complex, InexactError, cause)
        t.fail(OverflowError, "the power is too large for a float")

    t.when(t.op(f"and i1 {_is_finite(t, base)}, {_is_finite(t, exponent)}"), fail)


def _computed(t: "Translator", name: str, a: str, b: str, width: str) -> str:
    """The remainder has the divisor's sign, and the quotient is the whole number that goes with it.

    Python and NumPy round both in the same steps.
    """

    def op(instruction: str, x: str, y: str) -> str:
        return t.op(f"{instruction} {width} {x}, {y}")

    def select(condition: str, x: str, y: str) -> str:
        return t.op(f"select i1 {condition}, {width} {x}, {width} {y}")

    if name in _INSTRUCTIONS:
        return op(_INSTRUCTIONS[name], a, b)
    if name == "pow":
        return call_c(t, "pow", a, b, width=width)
    rest = op("frem", a, b)
    has_rest = op("fcmp une", rest, "0.0")
    signs_differ = t.op(f"xor i1 {op('fcmp olt', rest, '0.0')}, {op('fcmp olt', b, '0.0')}")
    is_opposed = t.op(f"and i1 {has_rest}, {signs_differ}")
    if name == "mod":
        zero = call_c(t, "copysign", "0.0", b, width=width)
        return select(is_opposed, op("fadd", rest, b), select(has_rest, rest, zero))
    near = op("fdiv", op("fsub", a, rest), b)
    near = select(is_opposed, op("fsub", near, "1.0"), near)
    floor, ratio = call_c(t, "floor", near, width=width), op("fdiv", a, b)
    whole = select(op("fcmp ogt", op("fsub", near, floor), "0.5"), op("fadd", floor, "1.0"), floor)
    zero = call_c(t, "copysign", "0.0", ratio, width=width)
    return select(op("fcmp oeq", b, "0.0"), ratio, select(op("fcmp une", near, "0.0"), whole, zero))
