"""Nine rows of sums, held in registers: the unit of a product of matrices.

A product is either of float32 numbers, or of bytes packed four to an int32. With bytes it is up to
four times faster, and exact, so that every processor gives the same sums. The left matrix's bytes
must be from 0 to 127, and the right one's must come from `packed_bytes`.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import models, register_model
from numpy.typing import NDArray

from .float32 import VECTOR_SIZE
from .functions import compiled_only, implements
from .lanes import repeat
from .memory import aligned

TILE_ROWS, TILE_TERMS = 9, 8
LARGEST_BYTE = 127
Tile: TypeAlias = Any
#: A contiguous matrix, an array with the numbers of nine of its rows, and a shift along each row.
Rows: TypeAlias = tuple[Any, Any, int]
_BYTE, _SHORT, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_FUSED = ("contract",)
# Without VNNI, 16 products are added up in 16 bits. Rounding adds up to a half to each factor.
_LARGEST_SUM = (2**15 - 1) // LARGEST_BYTE - TILE_TERMS


def packed_bytes(
    matrices: NDArray[np.float32],
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The right sides of products as bytes, and for each column the value that 1 stands for."""
    count, rows, columns = matrices.shape
    together = matrices.reshape(count, -1, TILE_TERMS, 2, 2, columns)
    sums = abs(together).sum(axis=(2, 4)) + abs(
        together.sum(axis=(2, 4))
    )  # twice those of one sign
    steps = np.maximum(abs(matrices).max(1) / LARGEST_BYTE, sums.max((1, 2)) / 2 / _LARGEST_SUM)
    steps = np.maximum(steps, np.float32(1e-12))
    whole = np.rint(matrices / steps[:, None]).astype(np.int8)
    packed = aligned((count, rows // 4, columns), np.int32)
    for byte in range(4):
        packed.view(np.int8)[:, :, byte::4] = whole[:, byte::4]
    return packed, steps


def _has(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def _row_type(element: Any) -> Any:
    """Nine rows must leave some registers free. AVX-512 has 32 registers of 16, AVX2 16 of 8."""
    return ir.VectorType(element, VECTOR_SIZE if _has("avx512vnni") else 8)


class _TileType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.is_packed = dtype == types.int32
        super().__init__(f"tile_of_{dtype}")


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: _TileType) -> None:
        row = _row_type(_INT if owner.is_packed else ir.FloatType())
        super().__init__(manager, owner, ir.ArrayType(row, TILE_ROWS))


def tile_width(like: Any) -> int:
    """The columns of a tile on this processor, which divide 32."""
    raise compiled_only()


def empty_tile(like: Any) -> Tile:
    """Zeros, for a product of matrices of the same type as the array `like`."""
    raise compiled_only()


def load_tile(rows: Rows) -> Tile:
    """The numbers from nine rows of a float32 matrix."""
    raise compiled_only()


def store_tile(rows: Rows, tile: Tile) -> None:
    """Write the sums to nine rows of a float32 matrix."""
    raise compiled_only()


def add_outer(tile: Tile, left: Rows, right: tuple[Any, int]) -> Tile:
    """Add to each row its one entry of `left`, times those from a place in `right`, in float32."""
    raise compiled_only()


def add_terms(tile: Tile, left: Rows, right: tuple[Any, int]) -> Tile:
    """The same for eight entries of `left` in a row, and eight rows of the matrix `right`."""
    raise compiled_only()


def _data(context: Any, builder: Any, kind: Any, value: Any, place: int) -> Any:
    return context.make_array(kind[place])(context, builder, builder.extract_value(value, place))


def _row_pointers(context: Any, builder: Any, kind: Any, rows: Any) -> list[Any]:
    matrix, numbers = (_data(context, builder, kind, rows, place) for place in (0, 1))
    length = builder.extract_value(matrix.shape, 1)
    start = builder.gep(matrix.data, [builder.extract_value(rows, 2)])
    places = (builder.load(builder.gep(numbers.data, [_INT(row)])) for row in range(TILE_ROWS))
    return [builder.gep(start, [builder.mul(place, length)]) for place in places]


def _picked(builder: Any, vector: Any, lanes: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    shape = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _add_floats(builder: Any, total: Any, terms: list[tuple[Any, Any]]) -> Any:
    for left, right in terms:
        total = builder.fadd(total, builder.fmul(left, right, flags=_FUSED), flags=_FUSED)
    return total


def _add_by_vnni(builder: Any, total: Any, terms: list[tuple[Any, Any]]) -> Any:
    halves = []
    for lanes in range(16), range(16, 32):
        half = _picked(builder, total, lanes)
        for term in terms:
            factors = (_picked(builder, each, lanes) for each in term)
            half = _call(builder, "llvm.x86.avx512.vpdpbusd.512", half.type, half, *factors)
        halves.append(half)
    return builder.shuffle_vector(*halves, total.type(list(range(32))))


def _add_by_avx2(builder: Any, total: Any, terms: list[tuple[Any, Any]]) -> Any:
    narrow, shorts = ir.VectorType(_BYTE, 32), ir.VectorType(_SHORT, 16)
    pairs = [
        _call(
            builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *(builder.bitcast(x, narrow) for x in t)
        )
        for t in terms
    ]
    sums = functools.reduce(builder.add, pairs), shorts([1] * 16)
    return builder.add(total, _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, *sums))


def _add_anywhere(builder: Any, total: Any, terms: list[tuple[Any, Any]]) -> Any:
    narrow, shorts = ir.VectorType(_BYTE, 32), ir.VectorType(_SHORT, 32)
    products = [
        builder.mul(*(builder.sext(builder.bitcast(x, narrow), shorts) for x in term))
        for term in terms
    ]
    sums = functools.reduce(builder.add, products)
    for byte in range(4):
        part = _picked(builder, sums, range(byte, 32, 4))
        total = builder.add(total, builder.sext(part, total.type))
    return total


@implements(tile_width, types.Array, returns=types.int64)
def _emit_width(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return ir.IntType(64)(_row_type(_INT).count)


@implements(empty_tile, types.Array, returns=lambda like: _TileType(like.dtype))
def _emit_empty(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_value_type(signature.return_type)(None)


@implements(load_tile, types.BaseTuple, returns=_TileType(types.float32))
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointers = _row_pointers(context, builder, signature.args[0], values[0])
    row = _row_type(ir.FloatType()).as_pointer()
    rows = [builder.load(builder.bitcast(pointer, row), align=4) for pointer in pointers]
    return cgutils.pack_array(builder, rows)


@implements(store_tile, types.BaseTuple, _TileType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    singles = _row_type(ir.FloatType())
    for row, pointer in enumerate(_row_pointers(context, builder, signature.args[0], values[0])):
        sums = builder.extract_value(values[1], row)
        sums = builder.sitofp(sums, singles) if signature.args[1].is_packed else sums
        builder.store(sums, builder.bitcast(pointer, singles.as_pointer()), align=4)
    return context.get_dummy_value()


def _emit_products(count: int, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    add, kind = _add_floats, values[0].type.element
    if signature.args[0].is_packed:
        add = (
            _add_by_vnni if _has("avx512vnni") else _add_by_avx2 if _has("avx2") else _add_anywhere
        )
    matrix, place = _data(context, builder, signature.args[2], values[2], 0), values[2]
    start, rights = builder.gep(matrix.data, [builder.extract_value(place, 1)]), []
    for _ in range(count):
        rights.append(builder.load(builder.bitcast(start, kind.as_pointer()), align=4))
        start = builder.gep(start, [builder.extract_value(matrix.shape, 1)])
    rows = []
    for row, pointer in enumerate(_row_pointers(context, builder, signature.args[1], values[1])):
        lefts = (builder.load(builder.gep(pointer, [_INT(term)])) for term in range(count))
        terms = [(repeat(builder, x, kind.count), y) for x, y in zip(lefts, rights, strict=True)]
        rows.append(add(builder, builder.extract_value(values[0], row), terms))
    return cgutils.pack_array(builder, rows)


@implements(add_outer, _TileType, types.BaseTuple, types.BaseTuple, returns=lambda tile, *_: tile)
def _emit_add_outer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _emit_products(1, context, builder, signature, values)


@implements(add_terms, _TileType, types.BaseTuple, types.BaseTuple, returns=lambda tile, *_: tile)
def _emit_add_terms(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _emit_products(TILE_TERMS, context, builder, signature, values)
