"""Eight float64 values that compiled code computes with at once, in vector registers.

Arithmetic mixes lanes with plain numbers. A comparison gives a mask: an integer with one bit for
each lane. LLVM maps the lanes onto whatever vector unit the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.errors import TypingError
from numba.extending import models, register_model

from .functions import compiled_only, implements

LANES = 8
ALL_LANES = (1 << LANES) - 1
Lanes: TypeAlias = Any

FLOATS = ir.VectorType(ir.DoubleType(), LANES)
WORDS = ir.VectorType(ir.IntType(64), LANES)
_INDEX = ir.IntType(32)
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023


class LanesType(types.Type):
    """Numba's name for lanes."""


lanes_type = LanesType("lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: LanesType) -> None:
        super().__init__(manager, owner, FLOATS)


def spread(number: float) -> Lanes:
    """`number` in every lane."""
    raise compiled_only()


def load(row: Any) -> Lanes:
    """The first eight numbers of a contiguous array."""
    raise compiled_only()


def store(row: Any, values: Lanes) -> None:
    """Write `values` to the first eight places of a contiguous array of floats."""
    raise compiled_only()


def load_from(vector: Any, start: int) -> Lanes:
    """`load(vector[start:])`, without the work of making a slice."""
    raise compiled_only()


def store_to(vector: Any, start: int, values: Lanes) -> None:
    """`store(vector[start:], values)`."""
    raise compiled_only()


def add_at(row: Any, lane: int, amount: float) -> None:
    """`row[lane] += amount`, written as a whole row: a `load` after a narrower write stalls."""
    raise compiled_only()


def gather(table: Any, places: Lanes) -> Lanes:
    """`table[place]` for each lane. The places must be whole numbers within the table."""
    raise compiled_only()


def where(mask: int, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """`chosen` in the lanes of `mask`, `otherwise` in the rest."""
    raise compiled_only()


def maximum(values: Lanes, bound: Lanes) -> Lanes:
    """The larger of the two in each lane; `bound` where a value is NaN."""
    raise compiled_only()


def minimum(values: Lanes, bound: Lanes) -> Lanes:
    """The smaller of the two in each lane; `bound` where a value is NaN."""
    raise compiled_only()


def largest(values: Lanes) -> Lanes:
    """The largest of `values`, in every lane."""
    raise compiled_only()


def sum_of(values: Lanes) -> float:
    """The sum of the lanes."""
    raise compiled_only()


def sqrt(values: Lanes) -> Lanes:
    """The square root of each lane."""
    raise compiled_only()


def log(values: Lanes) -> Lanes:
    """The natural logarithm. That of the whole number 0 is 0, so `log(pulls)` is always safe."""
    raise compiled_only()


def exp(values: Lanes) -> Lanes:
    """`e ** value`."""
    raise compiled_only()


def power(base: Lanes, exponent: Lanes) -> Lanes:
    """`base ** exponent`."""
    raise compiled_only()


def as_scores(values: Lanes) -> Lanes:
    """`values`, with a plain message from the compiler unless they are lanes."""
    raise compiled_only()


def as_arm(number: int) -> int:
    """`number`, with a plain message from the compiler unless it is a whole number."""
    raise compiled_only()


def floor(values: Lanes) -> Lanes:
    """Each lane rounded down."""
    raise compiled_only()


def binary_exponent(values: Lanes) -> Lanes:
    """`floor(log2(value))` for positive, normal values."""
    raise compiled_only()


def times_power_of_two(values: Lanes, exponents: Lanes) -> Lanes:
    """`value * 2**exponent` for whole exponents from -1022 to 1023."""
    raise compiled_only()


def repeat(builder: Any, scalar: Any, times: int = LANES) -> Any:
    """Emit an LLVM vector that holds `scalar` in each place."""
    vector = builder.insert_element(ir.VectorType(scalar.type, times)(None), scalar, _INDEX(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, times)([0] * times))


def _as_lanes(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [
        value
        if kind == lanes_type
        else repeat(builder, context.cast(builder, value, kind, types.float64))
        for kind, value in zip(kinds, values, strict=True)
    ]


def _define(function: Any, arity: int, emit: Callable[..., Any], returns: Any = lanes_type) -> None:
    """Implement `function` on lanes by `emit(builder, *vectors)`; one operand may be a number."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_as_lanes(context, builder, signature.args, values))

    numbers = (types.Number, types.Boolean) if arity == 2 else ()
    mixed = [pair for kind in numbers for pair in ((LanesType, kind), (kind, LanesType))]
    for accepts in [(LanesType,) * arity, *mixed]:
        implements(function, *accepts, returns=returns)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(symbol, a, b), ir.IntType(LANES))
        return builder.zext(mask, ir.IntType(64))

    return emit


def _keep_if(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        shape, full_name = ir.FunctionType(FLOATS, [FLOATS]), f"llvm.{name}.v{LANES}f64"
        function = cgutils.get_or_insert_function(builder.module, shape, full_name)
        return builder.call(function, [vector])

    return emit


def _swapped(builder: Any, vector: Any, distance: int) -> Any:
    partners = ir.VectorType(_INDEX, LANES)([lane ^ distance for lane in range(LANES)])
    return builder.shuffle_vector(vector, vector, partners)


def _emit_largest(builder: Any, vector: Any) -> Any:
    larger = _keep_if(">")
    pairs = larger(builder, vector, _swapped(builder, vector, 1))
    # Swaps over a distance are slow, so these three run side by side.
    second, third, fourth = (_swapped(builder, pairs, distance) for distance in (2, 4, 6))
    return larger(builder, larger(builder, pairs, second), larger(builder, third, fourth))


def _emit_sum(builder: Any, vector: Any) -> Any:
    for distance in (4, 2, 1):
        vector = builder.fadd(vector, _swapped(builder, vector, distance))
    return builder.extract_element(vector, _INDEX(0))


def _emit_binary_exponent(builder: Any, vector: Any) -> Any:
    biased = builder.lshr(builder.bitcast(vector, WORDS), WORDS([_MANTISSA_BITS] * LANES))
    exponent = builder.sub(biased, WORDS([_EXPONENT_BIAS] * LANES))
    return builder.sitofp(builder.trunc(exponent, ir.VectorType(_INDEX, LANES)), FLOATS)


def _emit_times_power_of_two(builder: Any, vector: Any, exponents: Any) -> Any:
    # Adding 2**52 leaves a whole number in the lowest bits, from where it is shifted into place.
    biased = builder.fadd(exponents, FLOATS([2.0**_MANTISSA_BITS + _EXPONENT_BIAS] * LANES))
    power = builder.shl(builder.bitcast(biased, WORDS), WORDS([_MANTISSA_BITS] * LANES))
    return builder.fmul(vector, builder.bitcast(power, FLOATS))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), 2, _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), 2, _comparison(_symbol), returns=types.int64)
_define(operator.neg, 1, lambda builder, vector: builder.fneg(vector))
_define(maximum, 2, _keep_if(">"))
_define(minimum, 2, _keep_if("<"))
_define(sqrt, 1, _llvm_function("sqrt"))
# A user may reach for the usual names.
_define(np.maximum, 2, _keep_if(">"))
_define(np.minimum, 2, _keep_if("<"))
_define(np.sqrt, 1, _llvm_function("sqrt"))
_define(math.sqrt, 1, _llvm_function("sqrt"))
_define(abs, 1, _llvm_function("fabs"))
_define(largest, 1, _emit_largest)
_define(sum_of, 1, _emit_sum, returns=types.float64)
_define(floor, 1, _llvm_function("floor"))
_define(binary_exponent, 1, _emit_binary_exponent)
_define(times_power_of_two, 2, _emit_times_power_of_two)


def _expecting(
    wanted: type, result: types.Type, message: str
) -> Callable[[types.Type], types.Type]:
    def check(kind: types.Type) -> types.Type:
        if not isinstance(kind, wanted):
            raise TypingError(f"{message}, not {kind}")
        return result

    return check


_SCORES = "wrong type: score and weight must return a number for each arm, such as arms.mean"
_ARM = "wrong type: choose must return the whole number of an arm"


@implements(as_scores, types.Type, returns=_expecting(LanesType, lanes_type, _SCORES))
@implements(as_arm, types.Type, returns=_expecting(types.Integer, types.int64, _ARM))
def _emit_same(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


@implements(spread, types.Number, returns=lanes_type)
def _emit_spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _as_lanes(context, builder, signature.args, values)[0]


@implements(where, types.Integer, types.Type, types.Type, returns=lanes_type)
def _emit_where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    mask = context.cast(builder, values[0], signature.args[0], types.uint8)
    if signature.args[0] == types.uint8:  # a stored mask, which AVX2 spreads best by this test
        own_bits = WORDS([1 << lane for lane in range(LANES)])
        masks = repeat(builder, builder.zext(mask, WORDS.element))
        flags = builder.icmp_unsigned("==", builder.and_(masks, own_bits), own_bits)
    else:  # a comparison's, for which this undoes the packing
        flags = builder.bitcast(mask, ir.VectorType(ir.IntType(1), LANES))
    return builder.select(flags, *_as_lanes(context, builder, signature.args[1:], values[1:]))


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any, start: Any = ()) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if context.enable_boundscheck:  # as in a user's code
        first = context.cast(builder, start[0], signature.args[1], types.intp) if start else None
        for lane in map(cgutils.intp_t, (0, LANES - 1)):
            place = lane if first is None else builder.add(first, lane)
            cgutils.do_boundscheck(context, builder, place, array.nitems)
    data = builder.gep(array.data, start) if start else array.data
    element = context.get_data_type(signature.args[0].dtype)
    return builder.bitcast(data, ir.VectorType(element, LANES).as_pointer())


@implements(load, types.Array, returns=lanes_type)
@implements(load_from, types.Array, types.Integer, returns=lanes_type)
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = builder.load(_row_pointer(context, builder, signature, values, values[1:]), align=1)
    if isinstance(signature.args[0].dtype, types.Integer):
        return (builder.sitofp if signature.args[0].dtype.signed else builder.uitofp)(row, FLOATS)
    return builder.fpext(row, FLOATS)


@implements(store, types.Array, LanesType, returns=types.none)
@implements(store_to, types.Array, types.Integer, LanesType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _row_pointer(context, builder, signature, values, values[1:-1])
    builder.store(builder.fptrunc(values[-1], pointer.type.pointee), pointer, align=1)
    return context.get_dummy_value()


@implements(add_at, types.Array, types.Integer, types.Number, returns=types.none)
def _emit_add_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row_type, lane_type, amount_type = signature.args
    lane = repeat(builder, context.cast(builder, values[1], lane_type, types.int32))
    amount = repeat(builder, context.cast(builder, values[2], amount_type, row_type.dtype))
    pointer = _row_pointer(context, builder, signature, values)
    row = builder.load(pointer, align=1)
    add = builder.add if isinstance(row_type.dtype, types.Integer) else builder.fadd
    is_lane = builder.icmp_signed("==", lane, lane.type(list(range(LANES))))
    builder.store(add(row, builder.select(is_lane, amount, row.type(None))), pointer, align=1)
    return context.get_dummy_value()


@implements(gather, types.Array, LanesType, returns=lanes_type)
def _emit_gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    data, wanted = array.data, values[1]
    if context.enable_boundscheck:  # NaN and huge places become ones that are merely out of range
        wanted = _keep_if(">")(builder, wanted, FLOATS([-1.0] * LANES))
        wanted = _keep_if("<")(builder, wanted, FLOATS([2.0**31 - 1] * LANES))
    places = builder.fptosi(wanted, ir.VectorType(_INDEX, LANES))
    found = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)(None)
    for lane in map(_INDEX, range(LANES)):
        place = builder.extract_element(places, lane)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(
                context, builder, builder.sext(place, cgutils.intp_t), array.nitems
            )
        entry = builder.load(builder.gep(data, [place]))
        found = builder.insert_element(found, entry, lane)
    return builder.fpext(found, FLOATS)
