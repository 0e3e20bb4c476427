"""The operators of users' compiled code. Each gives the interpreter's value, or raises an error.

Python's integers are computed as `whole` says. NumPy's `uint64` wraps round, as it does in the
interpreter. Its narrower types must not overflow. Any other operands are left to Numba.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype
from numba.core import cgutils, types
from numba.extending import intrinsic

from . import whole
from .whole import COMPARISONS, WHOLE_TYPES, WIDE, WORD, WholeType, extended, fits, refuse_if

_BITWISE = ("and_", "or_", "xor", "invert")
_DIVISIONS = ("truediv", "floordiv", "mod")
_UNARY = ("index", "truth", "abs", "neg", "pos", "invert", "not_")


class Integers:
    """Emits the operators on integers of one `width`. If it `wraps`, only the low bits matter."""

    def __init__(self, context: Any, builder: Any, width: Any, wraps: bool) -> None:
        self.context, self.builder, self.width, self.wraps = context, builder, width, wraps
        self.refuse_if = functools.partial(refuse_if, context, builder)
        self.and_, self.or_, self.xor = builder.and_, builder.or_, builder.xor
        self.invert = builder.not_

    def add(self, a: Any, b: Any) -> Any:
        return self._checked(self.builder.sadd_with_overflow(a, b))

    def sub(self, a: Any, b: Any) -> Any:
        return self._checked(self.builder.ssub_with_overflow(a, b))

    def mul(self, a: Any, b: Any) -> Any:
        return self._checked(self.builder.smul_with_overflow(a, b))

    def neg(self, a: Any) -> Any:
        return self.sub(self.width(0), a)

    def pos(self, a: Any) -> Any:
        return a

    index = pos

    def abs(self, a: Any) -> Any:
        return self.builder.select(self._is_negative(a), self.neg(a), a)

    def truth(self, a: Any) -> Any:
        return self.builder.icmp_signed("!=", a, self.width(0))

    def not_(self, a: Any) -> Any:
        return self.builder.not_(self.truth(a))

    def pow(self, a: Any, b: Any) -> Any:
        builder = self.builder
        self.refuse_if(self._is_negative(b), "a negative power is a float: make the base one")
        one, power = self.width(1), cgutils.alloca_once(builder, self.width)
        builder.store(one, power)
        length = builder.sub(self.width(self.width.width), builder.ctlz(b, cgutils.false_bit))
        # From the exponent's highest bit down, so that no step is larger than the result.
        with cgutils.for_range(builder, length, intp=self.width) as loop:
            place = builder.sub(builder.sub(length, one), loop.index)
            is_set = builder.trunc(builder.lshr(b, place), cgutils.bool_t)
            square = self.mul(builder.load(power), builder.load(power))
            builder.store(self.mul(square, builder.select(is_set, a, one)), power)
        return builder.load(power)

    def floordiv(self, a: Any, b: Any) -> Any:
        builder = self.builder
        with builder.if_then(builder.icmp_signed("==", b, self.width(-1)), likely=False):
            self.neg(a)  # the one quotient that can overflow
        wide = [builder.sext(number, WIDE) for number in (a, b)]
        are_words = builder.and_(*(fits(builder, number) for number in wide))
        quotient = whole.by_width(
            builder,
            builder.and_(are_words, builder.icmp_signed("!=", b, self.width(-1))),
            lambda: builder.sext(builder.sdiv(*(builder.trunc(n, WORD) for n in wide)), self.width),
            lambda: builder.trunc(whole.out_of_line(builder, "sdiv", WIDE, *wide), self.width),
        )
        # The instruction rounds towards zero, and Python downwards.
        is_inexact = builder.icmp_signed("!=", builder.mul(quotient, b), a)
        is_above = builder.and_(is_inexact, self._is_negative(builder.xor(a, b)))
        return builder.sub(quotient, builder.zext(is_above, self.width))

    def mod(self, a: Any, b: Any) -> Any:
        return self.builder.sub(a, self.builder.mul(self.floordiv(a, b), b))

    def lshift(self, a: Any, b: Any) -> Any:
        builder, (distance, is_far) = self.builder, self._distance(b)
        shifted = builder.select(is_far, self.width(0), builder.shl(a, distance))
        self._refuse_overflow(builder.icmp_signed("!=", builder.ashr(shifted, distance), a))
        return shifted

    def rshift(self, a: Any, b: Any) -> Any:
        return self.builder.ashr(a, self._distance(b)[0])

    def _distance(self, count: Any) -> tuple[Any, Any]:
        """A shift count within the width, and whether the real one is beyond it."""
        self.refuse_if(self._is_negative(count), "negative shift count", ValueError)
        last = self.width(self.width.width - 1)
        is_far = self.builder.icmp_signed(">", count, last)
        return self.builder.select(is_far, last, count), is_far

    def _checked(self, pair: Any) -> Any:
        self._refuse_overflow(self.builder.extract_value(pair, 1))
        return self.builder.extract_value(pair, 0)

    def _refuse_overflow(self, condition: Any) -> None:
        if not self.wraps:
            self.refuse_if(condition, *whole.too_large(self.width.width))

    def _is_negative(self, a: Any) -> Any:
        return self.builder.icmp_signed("<", a, self.width(0))


@functools.cache
def operation(function: Callable[..., Any], bits: int, wraps: bool, has_constant: bool) -> Any:
    """What takes the place of an operator, or of `int`, `bool` or `abs`.

    `wraps` says that the result is about to be masked, and `has_constant` that an operand is
    known to be one of Python's own integers.
    """
    name = {"int": "index", "bool": "truth"}.get(function.__name__, function.__name__)
    whole_type = WHOLE_TYPES[bits]
    if name[0] == "i" and hasattr(operator, f"__{name[1:]}__"):  # in place, as in `+=`
        name = getattr(operator, f"__{name[1:]}__").__name__

    def define(typing: Any, *given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))
        are_truths = all(kind == types.boolean for kind in kinds)
        are_integers = all(isinstance(kind, types.Integer | types.Boolean) for kind in kinds)
        is_known = name in COMPARISONS or hasattr(Integers, name) or name in _BITWISE
        if are_integers and is_known and not (are_truths and name in _BITWISE):
            result = _result_type(name, kinds, has_constant) or whole_type
            return result(*kinds), functools.partial(_emit_on_integers, name, wraps)
        if function is int and isinstance(kinds[0], types.Float):
            return whole_type(types.float64), _emit_truncation
        return _left_to_numba(typing, function, name, kinds)

    def unary(typing: Any, a: Any) -> Any:
        return define(typing, a)

    def binary(typing: Any, a: Any, b: Any) -> Any:
        return define(typing, a, b)

    chosen = unary if name in _UNARY else binary
    chosen.__name__ = function.__name__
    return intrinsic(chosen)


def _result_type(name: str, kinds: tuple[Any, ...], has_constant: bool) -> Any:
    """None for one of Python's own integers."""
    if name in COMPARISONS or name in ("truth", "not_"):
        return types.boolean
    if name == "index":
        return None
    if types.uint64 in kinds:
        return types.uint64
    # Beside any other integer a narrow one may be with NumPy's int64, which has room for both.
    narrow = [str(kind) for kind in kinds if getattr(kind, "bitwidth", 64) < 64]
    if narrow and (has_constant or len(narrow) == len(kinds)):
        return from_dtype(np.result_type(*narrow))
    return None


def _emit_on_integers(
    name: str, wraps: bool, context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    result = signature.return_type
    width = WIDE if {types.uint64, WHOLE_TYPES[128]} & {result, *signature.args} else WORD
    numbers = [extended(builder, *pair, width) for pair in zip(values, signature.args, strict=True)]
    if name in COMPARISONS:
        return builder.icmp_signed(COMPARISONS[name], *numbers)
    if name in _DIVISIONS:
        _check_divisor(context, builder, signature.args[1], values[1])
    is_unsigned = isinstance(result, types.Integer) and not result.signed
    numpy_wraps = result == types.uint64 or (is_unsigned and name in ("lshift", "invert"))
    value = getattr(Integers(context, builder, width, wraps or numpy_wraps), name)(*numbers)
    if numpy_wraps:
        return builder.trunc(value, ir.IntType(result.bitwidth))
    if result == types.boolean:
        return value
    return context.cast(builder, value, WHOLE_TYPES[width.width], result)


def _emit_truncation(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (number,) = values
    above = builder.fcmp_unordered(">=", number, number.type(2.0**63))
    below = builder.fcmp_ordered("<", number, number.type(-(2.0**63)))
    cause = "compiled code makes integers only of floats under 2**63"
    refuse_if(context, builder, builder.or_(above, below), cause)
    return builder.sext(builder.fptosi(number, WORD), ir.IntType(signature.return_type.bitwidth))


def _left_to_numba(typing: Any, function: Any, name: str, kinds: tuple[Any, ...]) -> Any:
    are_numbers = all(isinstance(kind, types.Number | types.Boolean) for kind in kinds)
    has_floats = name == "truediv" or any(isinstance(kind, types.Float) for kind in kinds)
    narrow = types.int64
    if are_numbers and has_floats:
        narrow = types.float32 if types.float32 in kinds else types.float64
    callee = typing.resolve_value_type(function)
    plain = [narrow if isinstance(kind, WholeType) else kind for kind in kinds]
    found = callee.get_call_type(typing, plain, {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if are_numbers and name in _DIVISIONS:
            _check_divisor(context, builder, signature.args[1], values[1])
        return context.get_function(callee, found)(builder, values)

    return found.return_type(*found.args), emit


def _check_divisor(context: Any, builder: Any, kind: Any, value: Any) -> None:
    is_zero = builder.not_(context.cast(builder, value, kind, types.boolean))
    refuse_if(context, builder, is_zero, "division by zero", ZeroDivisionError)
