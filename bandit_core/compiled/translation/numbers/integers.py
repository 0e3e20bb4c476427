"""Arithmetic on integers. Python's follow the rules of all compiled code. NumPy's wrap round."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

from llvmlite import ir

from ...arithmetic import Integers
from ..emitter import CAUSES
from ..kinds import Given
from ..registry import macro
from ..values import Value, integer
from .conversions import as_integer, wrapped

if TYPE_CHECKING:
    from ..translator import Translator

BITWISE = ("and_", "or_", "xor")
SIGNED = {"lt": "slt", "le": "sle", "eq": "eq", "ne": "ne", "ge": "sge", "gt": "sgt"}


def of_python(t: "Translator", name: str, a: str, b: str, bits: int, wraps: bool) -> str:
    """An operator on integers of `bits` bits. Unless it `wraps`, an overflow is an error."""
    if name in BITWISE or (wraps and name in ("add", "sub", "mul")):
        return t.op(f"{name.rstrip('_')} i{bits} {a}, {b}")
    known = int(b) if b.isdigit() else 0
    if name == "rshift" and b.isdigit():
        return t.op(f"ashr i{bits} {a}, {min(known, bits - 1)}")
    if name == "floordiv" and known.bit_count() == 1:
        return t.op(f"ashr i{bits} {a}, {known.bit_length() - 1}")
    if name == "mod" and known.bit_count() == 1:
        return t.op(f"and i{bits} {a}, {known - 1}")
    if name in ("floordiv", "mod") and not known:
        t.refuse(t.op(f"icmp eq i{bits} {b}, 0"), ZeroDivisionError, "division by zero")
    return _shared(t, name, a, b, bits, wraps or name == "mod")  # a remainder always fits


def _shared(t: "Translator", name: str, a: str, b: str, bits: int, wraps: bool) -> str:
    """The operator that a `Duel` has too, as a function that gives a status and a result."""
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

    function = t.declare(f"@{symbol}", write)
    pair = t.op(f"call {{i64, i{bits}}} {function}(i{bits} {a}, i{bits} {b})")
    status, result = (t.op(f"extractvalue {{i64, i{bits}}} {pair}, {n}") for n in (0, 1))
    if not (wraps and name in ("floordiv", "mod")):  # which cannot fail
        t.give_up(t.test("ne", status, 0), t.compute("add", status, t.line_number() * CAUSES))
    return result


def of_numpy(
    t: "Translator", name: str, a: str, b: str, window: tuple[str, str], is_uint64: bool = False
) -> str:
    """An operator on the words of NumPy's integers, whose dtype has the `window`."""
    if name == "lshift":
        word = t.select(t.test("ult", b, 64), t.compute("shl", a, b), 0)
    elif name == "rshift" and is_uint64:
        return t.select(t.test("ult", b, 64), t.compute("lshr", a, b), 0)
    elif name == "rshift":
        return t.compute("ashr", a, t.select(t.test("ult", b, 64), b, 63))
    elif name in ("floordiv", "mod"):
        is_zero = t.test("eq", b, 0)
        divisor = b if b.isdigit() and int(b) else t.select(is_zero, 1, b)
        if is_uint64:
            word = t.compute("udiv" if name == "floordiv" else "urem", a, divisor)
        else:
            word = of_python(t, name, a, divisor, 64, wraps=True)
        word = t.select(is_zero, 0, word)
    elif name == "pow" and is_uint64:
        a, b = (t.op(f"zext i64 {each} to i128") for each in (a, b))
        return t.op(f"trunc i128 {_shared(t, name, a, b, 128, wraps=True)} to i64")
    else:
        if name == "pow":
            t.refuse(t.test("slt", b, 0), ValueError, "NumPy's integers have no negative powers")
        word = of_python(t, name, a, b, 64, wraps=True)
    return word if name in BITWISE else wrapped(t, word, *window)


@macro
def count_ones(t: "Translator", value: Value) -> Value:
    """The bits that are set in an integer's magnitude."""
    bits, size = _magnitude(t, value)
    return _as_word(t, t.op(f"call i{bits} @llvm.ctpop.i{bits}(i{bits} {size})"), bits)


@macro
def highest_one(t: "Translator", value: Value) -> Value:
    """The bits that an integer's magnitude needs."""
    bits, size = _magnitude(t, value)
    zeros = t.op(f"call i{bits} @llvm.ctlz.i{bits}(i{bits} {size}, i1 false)")
    return _as_word(t, t.op(f"sub i{bits} {bits}, {zeros}"), bits)


def _magnitude(t: "Translator", value: Value) -> tuple[int, str]:
    number = as_integer(t, value, bits := 64 * len(value.words))
    return bits, t.op(f"call i{bits} @llvm.abs.i{bits}(i{bits} {number}, i1 false)")


def _as_word(t: "Translator", count: str, bits: int) -> Value:
    return integer(count if bits == 64 else t.op(f"trunc i128 {count} to i64"))
