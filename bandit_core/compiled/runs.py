"""A *run* of 32 float32 values in vector registers: the unit of a network's arithmetic."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.extending import models, register_model

from .functions import compiled_only, implements
from .lanes import repeat

RUN = 32
Run: TypeAlias = Any
_SINGLES = ir.VectorType(ir.FloatType(), RUN)


class _RunType(types.Type):
    pass


_run_type = _RunType("run")


@register_model(_RunType)
class _RunModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: _RunType) -> None:
        super().__init__(manager, owner, _SINGLES)


def load_run(vector: Any, start: int) -> Run:
    """32 numbers of a contiguous float32 array."""
    raise compiled_only()


def store_run(vector: Any, start: int, values: Run) -> None:
    raise compiled_only()


def add_product(total: Run, factor: float, values: Run) -> Run:
    """`total + factor * values`."""
    raise compiled_only()


def at_least(values: Run, bound: float) -> Run:
    raise compiled_only()


def not_zero(values: Run) -> int:
    """A bit for each value."""
    raise compiled_only()


def _spread(context: Any, builder: Any, signature: Any, values: Any, place: int) -> Any:
    number = context.cast(builder, values[place], signature.args[place], types.float32)
    return repeat(builder, number, RUN)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, values[1:2]), _SINGLES.as_pointer())


@implements(not_zero, _RunType, returns=types.int64)
def _emit_not_zero(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    flags = builder.fcmp_unordered("!=", values[0], _SINGLES(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(RUN)), ir.IntType(64))


@implements(load_run, types.Array, types.Integer, returns=_run_type)
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, values), align=4)


@implements(store_run, types.Array, types.Integer, _RunType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _pointer(context, builder, signature, values), align=4)
    return context.get_dummy_value()


@implements(add_product, _RunType, types.Number, _RunType, returns=_run_type)
def _emit_add_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    factor, fused = _spread(context, builder, signature, values, 1), ("contract",)
    return builder.fadd(values[0], builder.fmul(factor, values[2], flags=fused), flags=fused)


@implements(at_least, _RunType, types.Number, returns=_run_type)
def _emit_at_least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bound = _spread(context, builder, signature, values, 1)
    return builder.select(builder.fcmp_ordered(">", values[0], bound), values[0], bound)
