"""Moving memory in compiled code, where numpy's own ways would allocate."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import from_dtype
from numba.core import cgutils, types
from numpy.typing import NDArray

from .functions import compiled_only, implements

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
#: An array of records, and the description of some of their fields.
Records: TypeAlias = NDArray[np.void]
Fields: TypeAlias = tuple[tuple[str, object] | tuple[str, object, int | tuple[int, ...]], ...]
_CACHE_LINE = 64


def aligned(shape: Any, dtype: Any) -> NDArray[Any]:
    """Python: an empty array that starts on a cache line."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `memory.ctypes` is slow
    return np.ndarray(shape, dtype, memory, -address % _CACHE_LINE)


def linked(name: str, table: NDArray[Any]) -> Callable[[int], Any]:
    """`table.item` for compiled code. A kernel would otherwise hold a copy, slow to compile."""
    symbol, element = f"uct_table_{name}", from_dtype(table.dtype)
    binding.add_symbol(symbol, table.ctypes.data)

    def item(place: int) -> Any:
        return table.item(place)

    @implements(item, types.Integer, returns=element)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        module, stored = builder.module, context.get_data_type(element)
        first = module.globals.get(symbol) or ir.GlobalVariable(module, stored, symbol)
        return builder.load(builder.gep(first, values))

    return item


def copy_array(target: NDArray[Any], source: NDArray[Any]) -> None:
    """Copy between two separate, contiguous arrays of one shape and type."""
    target[...] = source


@implements(copy_array, types.Array, types.Array, returns=types.none)
def _emit_copy(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    target, source = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, values, strict=True)
    )
    cgutils.raw_memcpy(builder, target.data, source.data, target.nitems, target.itemsize)
    return context.get_dummy_value()


def widen(stored: Any) -> int:
    """A narrow integer from an array as a full one, which shifts and sums cannot overflow."""
    return int(stored)


@implements(widen, types.Integer, returns=types.int64)
def _emit_widen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], types.int64)


def prefetch(array: NDArray[Any], place: int) -> None:
    """Start fetching `array[place]`, which is soon to be read: all of it, if it is a record."""


@implements(prefetch, types.Array, types.Integer, returns=types.none)
def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    start, flag = builder.bitcast(builder.gep(data, values[1:]), cgutils.voidptr_t), cgutils.int32_t
    shape = ir.FunctionType(ir.VoidType(), [start.type, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    for offset in range(0, context.get_abi_sizeof(data.type.pointee), _CACHE_LINE):
        pointer = builder.gep(start, [flag(offset)])
        builder.call(function, [pointer, flag(0), flag(3), flag(1)])  # read, all caches, data
    return context.get_dummy_value()


def clear_record(record: Any) -> None:
    """Set every field of one record of a structured array to zero."""
    raise compiled_only()


@implements(clear_record, types.Record, returns=types.none)
def _emit_clear(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cgutils.memset(builder, values[0], cgutils.intp_t(signature.args[0].size), 0)
    return context.get_dummy_value()
