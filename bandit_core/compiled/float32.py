"""A vector of 32 float32 values, held in registers: the unit of a network's arithmetic."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.extending import models, register_model

from .functions import compiled_only, implements
from .lanes import repeat

VECTOR_SIZE = 32
Vector: TypeAlias = Any
_SINGLES = ir.VectorType(ir.FloatType(), VECTOR_SIZE)


class _VectorType(types.Type):
    pass


_vector_type = _VectorType("float32_vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: _VectorType) -> None:
        super().__init__(manager, owner, _SINGLES)


def load_vector(vector: Any, start: int) -> Vector:
    """32 numbers of a contiguous float32 array."""
    raise compiled_only()


def store_vector(vector: Any, start: int, values: Vector) -> None:
    raise compiled_only()


def store_bytes(vector: Any, start: int, values: Vector) -> None:
    """Write `values`, rounded and kept from 0 to 127, to 32 places of an array of bytes."""
    raise compiled_only()


def add_product(total: Vector, factor: "float | Vector", values: Vector) -> Vector:
    """`total + factor * values`."""
    raise compiled_only()


def at_least(values: Vector, bound: float) -> Vector:
    raise compiled_only()


def not_zero(values: Vector) -> int:
    """A bit for each value."""
    raise compiled_only()


def _spread(context: Any, builder: Any, signature: Any, values: Any, place: int) -> Any:
    if signature.args[place] == _vector_type:
        return values[place]
    number = context.cast(builder, values[place], signature.args[place], types.float32)
    return repeat(builder, number, VECTOR_SIZE)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, values[1:2]), _SINGLES.as_pointer())


@implements(not_zero, _VectorType, returns=types.int64)
def _emit_not_zero(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    flags = builder.fcmp_unordered("!=", values[0], _SINGLES(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(VECTOR_SIZE)), ir.IntType(64))


@implements(load_vector, types.Array, types.Integer, returns=_vector_type)
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, values), align=4)


@implements(store_vector, types.Array, types.Integer, _VectorType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _pointer(context, builder, signature, values), align=4)
    return context.get_dummy_value()


@implements(store_bytes, types.Array, types.Integer, _VectorType, returns=types.none)
def _emit_store_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    half, low, high = (_SINGLES([number] * VECTOR_SIZE) for number in (0.5, 0.0, 127.0))
    kept = builder.fadd(values[2], half)
    kept = builder.select(builder.fcmp_ordered(">", kept, low), kept, low)
    kept = builder.select(builder.fcmp_ordered("<", kept, high), kept, high)
    wide, narrow = (ir.VectorType(ir.IntType(bits), VECTOR_SIZE) for bits in (32, 8))
    pointer = builder.bitcast(_pointer(context, builder, signature, values), narrow.as_pointer())
    builder.store(builder.trunc(builder.fptosi(kept, wide), narrow), pointer, align=1)
    return context.get_dummy_value()


@implements(add_product, _VectorType, _VectorType, _VectorType, returns=_vector_type)
@implements(add_product, _VectorType, types.Number, _VectorType, returns=_vector_type)
def _emit_add_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    factor, fused = _spread(context, builder, signature, values, 1), ("contract",)
    return builder.fadd(values[0], builder.fmul(factor, values[2], flags=fused), flags=fused)


@implements(at_least, _VectorType, types.Number, returns=_vector_type)
def _emit_at_least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bound = _spread(context, builder, signature, values, 1)
    return builder.select(builder.fcmp_ordered(">", values[0], bound), values[0], bound)
