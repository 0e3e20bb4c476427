"""Nine rows of 32 sums, held in registers: the unit of a product of matrices.

A product is either of float32 numbers, or of bytes packed four to an int32. With bytes it is up to
four times faster, and exact, so that every processor gives the same sums. The left matrix's bytes
must be from 0 to 127, and the right one's from -127 to 127.
"""

from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

from .float32 import VECTOR_SIZE
from .functions import compiled_only, implements
from .lanes import repeat

TILE_ROWS = 9
LARGEST_BYTE = 127
Tile: TypeAlias = Any
#: A contiguous matrix, an array with the numbers of nine of its rows, and a shift along each row.
Rows: TypeAlias = tuple[Any, Any, int]
_BYTE, _SHORT, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_SINGLES = ir.VectorType(ir.FloatType(), VECTOR_SIZE)


class _TileType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.is_packed = dtype == types.int32
        super().__init__(f"tile_of_{dtype}")


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: _TileType) -> None:
        row = ir.VectorType(_INT, VECTOR_SIZE) if owner.is_packed else _SINGLES
        super().__init__(manager, owner, ir.ArrayType(row, TILE_ROWS))


def empty_tile(like: Any) -> Tile:
    """Zeros, for a product of matrices of the same type as the array `like`."""
    raise compiled_only()


def load_tile(rows: Rows) -> Tile:
    """32 numbers from each of nine rows of a float32 matrix."""
    raise compiled_only()


def store_tile(rows: Rows, tile: Tile) -> None:
    """Write the sums to nine rows of a float32 matrix."""
    raise compiled_only()


def add_outer(tile: Tile, left: Rows, right: tuple[Any, int]) -> Tile:
    """Add to each row its one entry of `left`, times the 32 from a place in the array `right`."""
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


def _dot_by_vnni(builder: Any, total: Any, left: Any, right: Any) -> Any:
    return _call(builder, "llvm.x86.avx512.vpdpbusd.512", total.type, total, left, right)


def _dot_by_avx2(builder: Any, total: Any, left: Any, right: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    factors = (builder.bitcast(each, ir.VectorType(_BYTE, 32)) for each in (left, right))
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *factors)
    fours = _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, pairs, shorts([1] * 16))
    return builder.add(total, fours)


def _dot_anywhere(builder: Any, total: Any, left: Any, right: Any) -> Any:
    count = 4 * total.type.count
    narrow, wide = ir.VectorType(_BYTE, count), ir.VectorType(_SHORT, count)
    terms = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in (left, right)))
    pairs = builder.add(*(_picked(builder, terms, range(first, count, 2)) for first in (0, 1)))
    for first in (0, 1):
        half = _picked(builder, pairs, range(first, count // 2, 2))
        total = builder.add(total, builder.sext(half, total.type))
    return total


def _add_dot(context: Any, builder: Any, total: Any, left: Any, right: Any) -> Any:
    """Each lane of `total` gains the four products of its bytes in `left` and `right`."""
    features = context.codegen().magic_tuple()[2].split(",")
    dot, lanes = (_dot_by_avx2, 8) if "+avx2" in features else (_dot_anywhere, 4)
    if "+avx512vnni" in features:
        dot, lanes = _dot_by_vnni, 16
    parts = [
        dot(builder, *(_picked(builder, x, range(n, n + lanes)) for x in (total, left, right)))
        for n in range(0, VECTOR_SIZE, lanes)
    ]
    while len(parts) > 1:
        lanes *= 2
        both = ir.VectorType(_INT, lanes)(list(range(lanes)))
        parts = [builder.shuffle_vector(*parts[n : n + 2], both) for n in range(0, len(parts), 2)]
    return parts[0]


@implements(empty_tile, types.Array, returns=lambda like: _TileType(like.dtype))
def _emit_empty(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_value_type(signature.return_type)(None)


@implements(load_tile, types.BaseTuple, returns=_TileType(types.float32))
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointers = _row_pointers(context, builder, signature.args[0], values[0])
    rows = [builder.load(builder.bitcast(p, _SINGLES.as_pointer()), align=4) for p in pointers]
    return cgutils.pack_array(builder, rows)


@implements(store_tile, types.BaseTuple, _TileType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for row, pointer in enumerate(_row_pointers(context, builder, signature.args[0], values[0])):
        sums = builder.extract_value(values[1], row)
        sums = builder.sitofp(sums, _SINGLES) if signature.args[1].is_packed else sums
        builder.store(sums, builder.bitcast(pointer, _SINGLES.as_pointer()), align=4)
    return context.get_dummy_value()


@implements(add_outer, _TileType, types.BaseTuple, types.BaseTuple, returns=lambda tile, *_: tile)
def _emit_add_outer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    tile, fused, rows = values[0], ("contract",), []
    data = _data(context, builder, signature.args[2], values[2], 0).data
    start = builder.gep(data, [builder.extract_value(values[2], 1)])
    right = builder.load(builder.bitcast(start, tile.type.element.as_pointer()), align=4)
    for row, pointer in enumerate(_row_pointers(context, builder, signature.args[1], values[1])):
        total = builder.extract_value(tile, row)
        left = repeat(builder, builder.load(pointer), VECTOR_SIZE)
        if signature.args[0].is_packed:
            rows.append(_add_dot(context, builder, total, left, right))
        else:
            rows.append(builder.fadd(total, builder.fmul(left, right, flags=fused), flags=fused))
    return cgutils.pack_array(builder, rows)
