"""Arithmetic. Integers follow the rules of all compiled code, in `bandit_core.compiled`."""

import contextlib
import math
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
from llvmlite import ir

from ..arithmetic import Integers
from ..random import INCREMENT, SALT
from ..whole import COMPARISONS, InexactError
from .emitter import CAUSES, Emitter, Value, integer, static
from .kinds import BOOL, FLOAT, INT, WIDE_INT, Given, Number, Unsupported, number_of
from .memory import RNG
from .registry import Lazy, Macro, macro, replaces

if TYPE_CHECKING:
    from .translator import Translator

_BITWISE = ("and_", "or_", "xor")
_ON_INTEGERS = ("add", "sub", "mul", "floordiv", "mod", "pow", "lshift", "rshift", *_BITWISE)
_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_SIGNED = {"lt": "slt", "le": "sle", "eq": "eq", "ne": "ne", "ge": "sge", "gt": "sgt"}


def number_kind(value: Value) -> Number:
    if not isinstance(value.kind, Number):
        raise Unsupported("this must be a number")
    return value.kind


def as_integer(t: Emitter, value: Value, bits: int) -> str:
    if number_kind(value).size == 1:
        return value.word if bits == 64 else t.op(f"sext i64 {value.word} to i128")
    low, high = (t.op(f"zext i64 {word} to i128") for word in value.words)
    return t.op(f"or i128 {low}, {t.op(f'shl i128 {high}, 64')}")


def from_integer(t: Emitter, number: str, bits: int, kind: Number) -> Value:
    """A number of `bits` bits as one of `kind`, or an error if it does not fit."""
    dtype = kind.dtype or ("int64" if kind.size == 1 else "")
    if dtype and (dtype, bits) != ("int64", 64):
        limits = np.iinfo(dtype)
        below = t.op(f"icmp slt i{bits} {number}, {limits.min}")
        above = t.op(f"icmp sgt i{bits} {number}, {min(limits.max, 2 ** (bits - 1) - 1)}")
        cause = f"an integer does not fit in {dtype}: use a wider dtype, or int() of the operands"
        t.refuse(t.op(f"or i1 {below}, {above}"), InexactError, cause)
    if bits == 64:
        return Value(kind, (number, t.compute("ashr", number, 63))[: kind.size])
    halves = number, t.op(f"lshr i128 {number}, 64")
    return Value(kind, tuple(t.op(f"trunc i128 {half} to i64") for half in halves[: kind.size]))


def as_float(t: Emitter, value: Value) -> str:
    if number_kind(value).family is float:
        return t.op(f"bitcast i64 {value.word} to double")
    narrow = t.op(f"sitofp i64 {value.word} to double")
    if len(value.words) == 1:
        return narrow
    high = t.op(f"fmul double {t.op(f'sitofp i64 {value.words[1]} to double')}, {2.0**64:.1f}")
    wide = t.op(f"fadd double {high}, {t.op(f'uitofp i64 {value.word} to double')}")
    fits = t.test("eq", value.words[1], t.compute("ashr", value.word, 63))
    return t.op(f"select i1 {fits}, double {narrow}, double {wide}")


def from_float(t: Emitter, number: str, kind: Number = FLOAT) -> Value:
    if kind.dtype == "float32":
        number = t.op(f"fpext float {t.op(f'fptrunc double {number} to float')} to double")
    return Value(kind, (t.op(f"bitcast double {number} to i64"),))


def is_nonzero(t: Emitter, value: Value) -> str:
    if number_kind(value).family is float:
        return t.op(f"fcmp une double {as_float(t, value)}, 0.0")
    return t.test("ne", t.compute("or", value.word, value.words[-1]), 0)


def cast(t: Emitter, value: Value, kind: Number) -> Value:
    """As `int`, `float`, `bool` or one of NumPy's types would."""
    source = number_kind(value)
    if source == kind:
        return value
    if kind.family is bool:
        return t.boolean(is_nonzero(t, value), kind)
    if kind.family is float:
        return from_float(t, as_float(t, value), kind)
    if source.family is float:
        size = t.op(f"call double @llvm.fabs.f64(double {(number := as_float(t, value))})")
        cause = "compiled code makes integers only of floats under 2**63"
        t.refuse(t.op(f"fcmp uge double {size}, {2.0**63:.1f}"), InexactError, cause)
        return from_integer(t, t.op(f"fptosi double {number} to i64"), 64, kind)
    return from_integer(t, as_integer(t, value, 64 * source.size), 64 * source.size, kind)


def widened(t: Emitter, value: Value, kind: Number) -> Value:
    """A number in a place that sometimes holds a wider kind."""
    if kind.family is float and number_kind(value).family is int:
        size = t.op(f"call double @llvm.fabs.f64(double {as_float(t, value)})")
        cause = "a value is sometimes a float, which cannot hold this integer exactly"
        t.refuse(t.op(f"fcmp oge double {size}, {2.0**53:.1f}"), InexactError, cause)
    return cast(t, value, kind)


def index_of(t: "Translator", value: Value) -> str:
    """An integer as one word. It is held as a float if it shares a variable or list with floats."""

    def narrowed(value: Value) -> Value:
        whole = cast(t, value, INT)
        if number_kind(value).family is float:
            differs = t.op(f"fcmp une double {as_float(t, value)}, {as_float(t, whole)}")
            t.refuse(differs, TypeError, "this must be an integer")
        return whole

    is_known = isinstance(value.known, int | np.integer) and abs(int(value.known)) < 2**63
    return str(int(value.known)) if is_known else t.split(value, narrowed).word


def _result_kind(name: str, first: Number, second: Number, bits: int) -> Number:
    if first.dtype or second.dtype:
        samples = [np.dtype(k.dtype).type(1) if k.dtype else k.family(1) for k in (first, second)]
        with contextlib.suppress(TypeError):
            return number_of(type(getattr(operator, name)(*samples)))
    elif name in COMPARISONS or (name in _BITWISE and first == second == BOOL):
        return BOOL
    elif name == "truediv" or float in (first.family, second.family):
        return FLOAT
    else:
        return WIDE_INT if bits == 128 or 2 in (first.size, second.size) else INT
    raise Unsupported("NumPy has no such operator for these types: use int() of the operands")


def binary(t: "Translator", name: str, first: Value, second: Value, wraps: bool = False) -> Value:
    """`arithmetic`, for operands that may each be of several kinds of number."""
    return t.split_all([first, second], lambda a, b: arithmetic(t, name, a, b, wraps))


def arithmetic(
    t: "Translator", name: str, first: Value, second: Value, wraps: bool = False
) -> Value:
    """A binary operator. If it `wraps`, its result is about to lose its high bits to a mask."""
    kinds = number_kind(first), number_kind(second)
    kind = _result_kind(name, *kinds, t.bits)
    if name == "pow" and isinstance(power := second.known, int) and power < 0:
        kind = kind if kind.family is float else FLOAT
    if name in ("truediv", "floordiv", "mod"):
        t.refuse(t.negated(is_nonzero(t, second)), ZeroDivisionError, "division by zero")
    if float in (kind.family, kinds[0].family, kinds[1].family):
        return _on_floats(t, name, first, second, kind)
    bits = 64 * max(kind.size, kinds[0].size, kinds[1].size)
    a, b = as_integer(t, first, bits), as_integer(t, second, bits)
    if name in COMPARISONS:
        return t.boolean(t.op(f"icmp {_SIGNED[name]} i{bits} {a}, {b}"), kind)
    if kind.family is bool:
        name = {"add": "or_", "mul": "and_"}.get(name, name)
        return Value(kind, (t.compute(name.rstrip("_"), a, b),))
    if name not in _ON_INTEGERS:
        raise Unsupported("numbers have no such operator")
    numpy_wraps = kind.dtype == "uint64" or (kind.dtype.startswith("u") and name == "lshift")
    function = t.declare(*_integer_function(t, name, bits, wraps or numpy_wraps))
    pair = t.op(f"call {{i64, i{bits}}} {function}(i{bits} {a}, i{bits} {b})")
    status, result = (t.op(f"extractvalue {{i64, i{bits}}} {pair}, {n}") for n in (0, 1))
    t.give_up(t.test("ne", status, 0), t.compute("add", status, t.line_number() * CAUSES))
    if numpy_wraps:
        result = t.op(f"and i{bits} {result}, {np.iinfo(kind.dtype).max}")
    return from_integer(t, result, bits, kind)


def _integer_function(
    t: "Translator", name: str, bits: int, wraps: bool
) -> tuple[str, Callable[[], str]]:
    """The name of a function that gives an error's number and a result, and what writes it."""
    symbol = f"{name}{bits}{'_wrapping' * wraps}"

    def write() -> str:
        width = ir.IntType(bits)
        pair = ir.LiteralStructType([ir.IntType(64), width])
        function = ir.Function(t.helpers, ir.FunctionType(pair, [width, width]), symbol)
        function.linkage = "internal"
        function.attributes.add("alwaysinline")
        builder = ir.IRBuilder(function.append_basic_block())

        def give_error(builder: Given, error: type, cause: tuple[str]) -> None:
            builder.ret(pair([t.cause_number(error, cause[0]), 0]))

        context = SimpleNamespace(call_conv=SimpleNamespace(return_user_exc=give_error))
        result = getattr(Integers(context, builder, width, wraps), name)(*function.args)
        builder.ret(builder.insert_value(pair([0, 0]), result, 1))
        return ""

    return f"@{symbol}", write


def _on_floats(t: "Translator", name: str, first: Value, second: Value, kind: Number) -> Value:
    a, b = as_float(t, first), as_float(t, second)
    if name in COMPARISONS:
        return t.boolean(t.op(f"fcmp {'u' if name == 'ne' else 'o'}{name} double {a}, {b}"), kind)
    if name in _ON_FLOATS:
        return from_float(t, t.op(f"{_ON_FLOATS[name]} double {a}, {b}"), kind)
    if name == "pow":
        return from_float(t, _call_c(t, "pow", a, b), kind)
    if name not in ("mod", "floordiv"):
        raise Unsupported("this value is sometimes a float: put int() around it")
    rest = t.op(f"frem double {a}, {b}")
    is_opposed = t.op(f"fcmp olt double {t.op(f'fmul double {rest}, {b}')}, 0.0")
    rest = t.op(f"select i1 {is_opposed}, double {t.op(f'fadd double {rest}, {b}')}, double {rest}")
    if name == "mod":
        return from_float(t, rest, kind)
    quotient = t.op(f"fdiv double {t.op(f'fsub double {a}, {rest}')}, {b}")
    return from_float(t, _call_c(t, "rint", quotient), kind)


def unary(t: "Translator", name: str, value: Value) -> Value:
    kind = number_kind(value)
    if name == "neg":
        if kind.family is float:
            return from_float(t, t.op(f"fneg double {as_float(t, value)}"), kind)
        return arithmetic(t, "sub", integer(0), value)
    if name == "pos":
        return value
    if kind.dtype == "bool":
        return Value(kind, (t.compute("xor", value.word, 1),))
    ones = int(np.iinfo(kind.dtype).max) if kind.dtype.startswith("u") else -1
    return arithmetic(t, "xor", value, t.constant(ones))


def _call_c(t: "Translator", name: str, *numbers: str) -> str:
    """A function of the C library, as the interpreter would call."""
    shape = ", ".join(["double"] * len(numbers))
    t.declare(f"@{name}", lambda: f"declare double @{name}({shape}) nounwind memory(none)")
    return t.op(f"call double @{name}({', '.join(f'double {number}' for number in numbers)})")


def c_function(name: str) -> Macro:
    def emit(t: "Translator", *values: Value) -> Value:
        result = _call_c(t, name, *(as_float(t, value) for value in values))
        t.refuse(t.op(f"fcmp uno double {result}, 0.0"), ValueError, "math domain error")
        return from_float(t, result)

    return Macro(name, emit)


for _name in ("sqrt", "exp", "log2", "log10", "sin", "cos", "tan", "tanh", "atan", "atan2", "pow"):
    replaces(getattr(math, _name))(c_function(_name))


@macro
def as_type(t: "Translator", value: Value, dtype: Value) -> Value:
    """A number as one of NumPy's."""
    return cast(t, value, number_of(dtype.known))


def _python_number(kind: Number) -> Macro:
    def emit(t: "Translator", value: Value) -> Value:
        is_wide = kind == INT and number_kind(value).size == 2
        return cast(t, value, WIDE_INT if is_wide else kind)

    return Macro(kind, emit)


as_int, as_real = _python_number(INT), _python_number(FLOAT)


@macro
def count_ones(t: "Translator", value: Value) -> Value:
    counts = [t.op(f"call i64 @llvm.ctpop.i64(i64 {word})") for word in value.words]
    return integer(counts[0] if len(counts) == 1 else t.compute("add", *counts))


@macro
def highest_one(t: "Translator", value: Value) -> Value:
    zeros = t.op(f"call i128 @llvm.ctlz.i128(i128 {as_integer(t, value, 128)}, i1 false)")
    return integer(t.compute("sub", 128, t.op(f"trunc i128 {zeros} to i64")))


def folded_product(t: Emitter, first: str, second: str) -> str:
    """The two words of a product, combined: the step of wyrand, and of the hash of a state."""
    a, b = (t.op(f"zext i64 {word} to i128") for word in (first, second))
    return t.compute("xor", *from_integer(t, t.op(f"mul i128 {a}, {b}"), 128, WIDE_INT).words)


@macro
def draw_fraction(t: "Translator", rng: Value) -> Value:
    """The same draw as `bandit_core.compiled.random.uniform`."""
    address = t.load("%space", RNG)
    cause = "only step and playout may draw from rng"
    t.refuse(t.test("eq", address, 0), ValueError, cause)
    t.store(counter := t.compute("add", t.load(address), INCREMENT), address)
    bits = t.compute("lshr", folded_product(t, counter, t.compute("xor", counter, SALT)), 12)
    middle = t.op(f"fadd double {t.op(f'sitofp i64 {bits} to double')}, 0.5")
    return from_float(t, t.op(f"fdiv double {middle}, {2.0**52:.1f}"))


@macro
def counted(t: "Translator", *bounds: Value) -> Value:
    """`range(start, stop, step)`, for a step that is not 0."""
    start, stop, step = (index_of(t, bound) for bound in bounds)

    def each(body: Callable[[Value], object]) -> None:
        is_rising = t.test("sgt", step, 0)
        low, high = t.select(is_rising, start, stop), t.select(is_rising, stop, start)
        stride = t.select(is_rising, step, t.compute("sub", 0, step))
        gaps = t.compute("udiv", t.compute("sub", t.compute("sub", high, low), 1), stride)
        count = t.select(t.test("slt", low, high), t.compute("add", gaps, 1), 0)
        t.repeat(
            lambda: count,
            lambda n: body(integer(t.compute("add", start, t.compute("mul", n, step)))),
        )

    return static(Lazy(t.path, each))
