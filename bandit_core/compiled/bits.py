"""Sets of board points as the bits of an integer, in the interpreter and in compiled code alike.

A set that needs several 64-bit words is a Python integer in the one and a vector of words in the
other. Wide sets take `& | ^ ~ << >>`, `==`, `!=` and truth. The two forms agree as long as a shift
is by under 64 places, and the result of `~` or `<<` is masked before it is shifted right, counted
or stored.
"""

import operator
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_cast
from numba.extending import models, register_model

from .functions import implements, inline
from .lanes import repeat
from .whole import WholeType

_WORD = ir.IntType(64)


def count_bits(bits: int) -> int:
    """How many bits are set."""
    return int(bits).bit_count()


def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit, of which there must be one."""
    return int(bits & -bits).bit_length() - 1


def highest_bit(bits: int) -> int:
    """The position of the highest set bit of a positive word."""
    return int(bits).bit_length() - 1


def nth_bit(bits: int, rank: int) -> int:
    """The position of the set bit that has `rank` set bits below it; there must be one."""
    for _ in range(rank):
        bits &= bits - 1
    return lowest_bit(bits)


def only_nth_bit(bits: int, rank: int) -> int:
    """`1 << nth_bit(bits, rank)`, for a set of one word."""
    return 1 << nth_bit(bits, rank)


def single_bit(position: int, like: int) -> int:
    """`1 << position`, as wide as the set `like`."""
    return 1 << int(position)


def unless_several(bits: int, chosen: int) -> int:
    """The wide set `chosen`; or an empty one, if `bits` has more than one member."""
    return 0 if bits & bits - 1 else chosen


def word_from(bits: int, start: int) -> int:
    """The 63 bits of a wide set from position `start`, which may be as low as -64."""
    return (bits << 64) >> (start + 64) & (2**63 - 1)


@inline
def scramble(word: int) -> int:
    """A hash of one word, for compiled code, where products wrap."""
    word = (word ^ word >> 32 & 0xFFFFFFFF) * 0x2545F4914F6CDD1D + 1
    return (word ^ word >> 29 & 0x7FFFFFFFF) * 0x369DEA0F31A53F85


def from_words(words: Sequence[int]) -> int:
    """The wide set made of a tuple of signed 64-bit words, the lowest first."""
    return int.from_bytes(struct.pack(f"<{len(words)}q", *words), "little")


def load_bits(row: Any, like: int) -> int:
    """The set held in a contiguous row of 64-bit words, as wide as the set `like`."""
    return int.from_bytes(row.tobytes(), "little")


def load_nth(rows: Any, place: int, like: int) -> int:
    """`load_bits(rows[place], like)`, for contiguous rows: their length is then a constant."""
    return load_bits(rows[place], like)


def store_bits(row: Any, bits: int) -> None:
    """Write a set to a contiguous row of 64-bit words."""
    row.data.cast("B")[:] = bits.to_bytes(row.nbytes, "little")


def has_run(bits: int, steps: tuple[int, ...], length: int) -> bool:
    """Whether a positive word has `length` set bits, 3 or 4, evenly spaced by one of `steps`."""
    for step in steps:
        pairs = bits & bits >> step
        if pairs & pairs >> (length - 2) * step:  # two pairs span 3 or 4 bits
            return True
    return False


def label_bits(labels: Any, bits: int, label: int) -> None:
    """`labels[position] = label` for each set bit; `labels` has a byte for each possible bit."""
    for position in positions_of(bits):
        labels[position] = label


def positions_of(bits: int) -> Iterator[int]:
    """Python: the set bits, the lowest first."""
    while bits:
        yield lowest_bit(bits)
        bits &= bits - 1


class _WideType(types.Type):
    def __init__(self, words: int) -> None:
        self.words = words
        super().__init__(f"bits{64 * words}")


@register_model(_WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, owner: _WideType) -> None:
        super().__init__(manager, owner, ir.VectorType(_WORD, owner.words))


def _define(function: Any, *accepts: Any, returns: Any) -> Callable[[Any], Any]:
    """Implement `function` by `emit(builder, *values)`."""

    def register(emit: Any) -> Any:
        implements(function, *accepts, returns=returns)(
            lambda context, builder, signature, values: emit(builder, *values)
        )
        return emit

    return register


def _first(*given: Any) -> Any:
    return given[0]


def _resize(builder: Any, value: Any, target: Any) -> Any:
    return (builder.zext if value.type.width < target.width else builder.trunc)(value, target)


def _as_integer(builder: Any, bits: Any) -> Any:
    """A wide set as one long integer."""
    is_wide = isinstance(bits.type, ir.VectorType)
    return builder.bitcast(bits, ir.IntType(64 * bits.type.count)) if is_wide else bits


def _shuffled(builder: Any, vector: Any, places: list[int]) -> Any:
    """The elements at `places`. The place after the last holds 0."""
    order = ir.VectorType(cgutils.int32_t, len(places))(places)
    return builder.shuffle_vector(vector, vector.type(None), order)


def _emit_shift_up(builder: Any, bits: Any, distance: Any) -> Any:
    words = bits.type.count
    lower = _shuffled(builder, bits, [words, *range(words - 1)])
    return _funnel(builder, "fshl", bits, lower, distance)


def _emit_shift_down(builder: Any, bits: Any, distance: Any) -> Any:
    higher = _shuffled(builder, bits, [*range(1, bits.type.count + 1)])
    return _funnel(builder, "fshr", higher, bits, distance)


def _funnel(builder: Any, name: str, high: Any, low: Any, distance: Any) -> Any:
    """Shift each pair of words as one number."""
    words, shape = high.type.count, ir.FunctionType(high.type, [high.type] * 3)
    shift = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{words}i64")
    distances = repeat(builder, _resize(builder, distance, _WORD), words)
    return builder.call(shift, [high, low, distances])


def _is_not_empty(builder: Any, bits: Any) -> Any:
    flags = builder.icmp_unsigned("!=", bits, bits.type(None))
    mask = builder.bitcast(flags, ir.IntType(bits.type.count))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _differ(builder: Any, first: Any, second: Any) -> Any:
    return _is_not_empty(builder, builder.xor(first, second))


for _function, _in_place, _emit, _operand in [
    (operator.and_, operator.iand, ir.IRBuilder.and_, _WideType),
    (operator.or_, operator.ior, ir.IRBuilder.or_, _WideType),
    (operator.xor, operator.ixor, ir.IRBuilder.xor, _WideType),
    (operator.lshift, operator.ilshift, _emit_shift_up, types.Integer),
    (operator.rshift, operator.irshift, _emit_shift_down, types.Integer),
]:
    _define(_function, _WideType, _operand, returns=_first)(_emit)
    _define(_in_place, _WideType, _operand, returns=_first)(_emit)
_define(operator.ne, _WideType, _WideType, returns=types.boolean)(_differ)
_define(operator.eq, _WideType, _WideType, returns=types.boolean)(
    lambda builder, first, second: builder.not_(_differ(builder, first, second))
)
_define(operator.invert, _WideType, returns=_first)(lambda builder, bits: builder.not_(bits))
_define(bool, _WideType, returns=types.boolean)(_is_not_empty)
_define(operator.not_, _WideType, returns=types.boolean)(
    lambda builder, bits: builder.not_(_is_not_empty(builder, bits))
)
lower_cast(_WideType, types.Boolean)(lambda _, builder, __, ___, bits: _is_not_empty(builder, bits))


def _emit_count(builder: Any, bits: Any) -> Any:
    return _resize(builder, builder.ctpop(_as_integer(builder, bits)), _WORD)


def _emit_lowest(builder: Any, bits: Any) -> Any:
    return _resize(builder, builder.cttz(_as_integer(builder, bits), cgutils.true_bit), _WORD)


def _has_fast_deposit(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    # Before Zen 3, AMD's `pdep` takes hundreds of cycles.
    return "+bmi2" in features and processor not in ("bdver4", "znver1", "znver2")


def _emit_nth(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Halve the set, without branching, until one word is left for `pdep` or one bit is left."""
    rank = context.cast(builder, values[1], signature.args[1], types.int64)
    bits = _as_integer(builder, values[0])
    width = max(64, 1 << (bits.type.width - 1).bit_length())
    bits = _resize(builder, bits, ir.IntType(width))
    deposit = _has_fast_deposit(context)
    position = _WORD(0)
    while width > (64 if deposit else 1):
        width //= 2
        lower = builder.trunc(bits, ir.IntType(width))
        upper = builder.trunc(builder.lshr(bits, bits.type(width)), lower.type)
        below = _emit_count(builder, lower)
        # All ones when the bit is in the upper half. A `select` would become a branch.
        is_upper = builder.ashr(builder.sub(builder.sub(below, rank), _WORD(1)), _WORD(63))
        mask = (builder.sext if width > 64 else builder.trunc)(is_upper, lower.type)
        bits = builder.xor(lower, builder.and_(builder.xor(lower, upper), mask))
        rank = builder.sub(rank, builder.and_(below, is_upper))
        position = builder.add(position, builder.and_(_WORD(width), is_upper))
    if not deposit:
        return position
    return builder.add(position, _emit_lowest(builder, _deposit(builder, bits, rank)))


def _deposit(builder: Any, word: Any, rank: Any) -> Any:
    shape = ir.FunctionType(_WORD, [_WORD, _WORD])
    pdep = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.bmi.pdep.64")
    return builder.call(pdep, [builder.shl(_WORD(1), rank), word])


@implements(only_nth_bit, types.Integer, types.Integer, returns=types.int64)
def _emit_only_nth(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if _has_fast_deposit(context):
        return _deposit(builder, *(_resize(builder, value, _WORD) for value in values))
    return builder.shl(_WORD(1), _emit_nth(context, builder, signature, values))


for _set_type in (types.Integer, _WideType):
    _define(count_bits, _set_type, returns=types.int64)(_emit_count)
    _define(lowest_bit, _set_type, returns=types.int64)(_emit_lowest)
    implements(nth_bit, _set_type, types.Integer, returns=types.int64)(_emit_nth)


@_define(count_bits, WholeType, returns=types.int64)
def _emit_count_whole(builder: Any, bits: Any) -> Any:
    """Python counts the bits of a negative number's magnitude."""
    is_negative = builder.icmp_signed("<", bits, bits.type(0))
    return _emit_count(builder, builder.select(is_negative, builder.neg(bits), bits))


@_define(lowest_bit, WholeType, returns=types.int64)
def _emit_lowest_whole(builder: Any, bits: Any) -> Any:
    return builder.select(cgutils.is_null(builder, bits), _WORD(-1), _emit_lowest(builder, bits))


@_define(highest_bit, types.Integer, returns=types.int64)
def _emit_highest(builder: Any, bits: Any) -> Any:
    return builder.sub(_WORD(63), builder.ctlz(_resize(builder, bits, _WORD), cgutils.true_bit))


@_define(single_bit, types.Integer, types.Integer, returns=lambda _, like: like)
def _emit_single_bit(builder: Any, position: Any, like: Any) -> Any:
    return builder.shl(like.type(1), _resize(builder, position, like.type))


@_define(single_bit, types.Integer, _WideType, returns=lambda _, like: like)
def _emit_wide_single_bit(builder: Any, position: Any, like: Any) -> Any:
    wide, words = like.type, like.type.count
    starts = wide([64 * word for word in range(words)])
    offsets = builder.sub(repeat(builder, _resize(builder, position, _WORD), words), starts)
    is_within = builder.icmp_unsigned("<", offsets, wide([64] * words))
    return builder.select(is_within, builder.shl(wide([1] * words), offsets), wide(None))


@_define(unless_several, _WideType, _WideType, returns=_first)
def _emit_unless_several(builder: Any, bits: Any, chosen: Any) -> Any:
    """Each word of the vector gets the answer for all, so that no branch is needed."""
    wide, words = bits.type, bits.type.count
    once, twice = bits, wide(None)
    for distance in range(1, words):
        other = _shuffled(builder, bits, [(word + distance) % words for word in range(words)])
        once, twice = builder.or_(once, other), builder.or_(twice, builder.and_(once, other))
    several = builder.or_(twice, builder.and_(once, builder.sub(once, wide([1] * words))))
    return builder.select(builder.icmp_unsigned("==", several, wide(None)), chosen, wide(None))


@_define(word_from, _WideType, types.Integer, returns=types.int64)
def _emit_word_from(builder: Any, bits: Any, start: Any) -> Any:
    bits = _as_integer(builder, bits)
    wider = ir.IntType(bits.type.width + 64)
    raised = builder.shl(builder.zext(bits, wider), wider(64))
    distance = builder.zext(builder.add(start, _WORD(64)), wider)
    return builder.and_(builder.trunc(builder.lshr(raised, distance), _WORD), _WORD(2**63 - 1))


@_define(from_words, types.UniTuple, returns=lambda words: _WideType(len(words)))
def _emit_from_words(builder: Any, words: Any) -> Any:
    bits = ir.VectorType(_WORD, words.type.count)(None)
    for place, word in enumerate(cgutils.unpack_tuple(builder, words)):
        bits = builder.insert_element(bits, word, _WORD(place))
    return bits


def _pointer(context: Any, builder: Any, signature: Any, array: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, array).data
    return builder.bitcast(data, pointee.as_pointer())


@implements(load_bits, types.Array, _WideType, returns=lambda _, like: like)
def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, values[0], values[1].type), align=8)


@implements(load_nth, types.Array, types.Integer, _WideType, returns=lambda _, __, like: like)
def _emit_load_nth(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows, place, like = values
    start = builder.mul(_resize(builder, place, _WORD), _WORD(like.type.count))
    word = builder.gep(_pointer(context, builder, signature, rows, _WORD), [start])
    return builder.load(builder.bitcast(word, like.type.as_pointer()), align=8)


@implements(store_bits, types.Array, _WideType, returns=types.none)
def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row, bits = values
    builder.store(bits, _pointer(context, builder, signature, row, bits.type), align=8)
    return context.get_dummy_value()


@implements(has_run, types.Integer, types.UniTuple, types.Integer, returns=types.boolean)
def _emit_has_run(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """All steps at once, in a vector."""
    count = len(signature.args[1])
    bits, length = (repeat(builder, _resize(builder, v, _WORD), count) for v in values[::2])
    steps = _emit_from_words(builder, values[1])
    pairs = builder.and_(bits, builder.lshr(bits, steps))
    apart = builder.mul(builder.sub(length, bits.type([2] * count)), steps)
    return _is_not_empty(builder, builder.and_(pairs, builder.lshr(pairs, apart)))


@implements(label_bits, types.Array, _WideType, types.Integer, returns=types.none)
def _emit_label(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """One vector blend for each word, however many bits are set."""
    labels, bits, label = values
    repeated = repeat(builder, _resize(builder, label, ir.IntType(8)), 64)
    chunks = _pointer(context, builder, signature, labels, repeated.type)
    octets = builder.bitcast(bits, ir.VectorType(ir.IntType(8), 8 * bits.type.count))
    own_bits = repeated.type([1 << position % 8 for position in range(64)])
    for place in range(bits.type.count):
        spread = _shuffled(builder, octets, [8 * place + position // 8 for position in range(64)])
        flags = builder.icmp_unsigned("!=", builder.and_(spread, own_bits), repeated.type(None))
        pointer = builder.gep(chunks, [_WORD(place)])
        blended = builder.select(flags, repeated, builder.load(pointer, align=1))
        builder.store(blended, pointer, align=1)
    return context.get_dummy_value()
