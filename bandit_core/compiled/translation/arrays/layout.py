"""The order of an array's axes in memory.

NumPy lays a result out as its operands are. A game can tell by the order in which floats are
added, and by whether `ravel` and `reshape` give views.
"""

import itertools
from collections.abc import Sequence

from ..emitter import Emitter
from .words import (
    add,
    both,
    compare,
    either,
    greatest,
    is_constant,
    least,
    magnitude,
    multiply,
    pick,
    product,
)

MOST_AXES = 8  # so that the votes on every pair of axes fit in a word


def row_major(t: Emitter, shape: Sequence[str], width: str) -> list[str]:
    strides = [width]
    for length in shape[:0:-1]:
        strides.insert(0, multiply(t, length, strides[0]))
    return strides[: len(shape)]


def is_row_major(t: Emitter, shape: Sequence[str], strides: Sequence[str], width: str) -> str:
    fits = [
        either(t, compare(t, "eq", length, "1"), compare(t, "eq", stride, wanted))
        for length, stride, wanted in zip(shape, strides, row_major(t, shape, width), strict=True)
    ]
    return either(t, both(t, *fits), compare(t, "eq", product(t, shape), "0"))


def _pairs(rank: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(rank), 2))


def column_major_votes(rank: int) -> str:
    return str(sum(2 << 2 * number for number in range(len(_pairs(rank)))))


def votes_of(t: Emitter, shape: Sequence[str], strides: Sequence[str]) -> str:
    """Two bits for each pair of axes: the first is set if they are in order, the second if not."""
    sizes = [
        pick(t, compare(t, "eq", length, "1"), "0", magnitude(t, stride))
        for length, stride in zip(shape, strides, strict=True)
    ]
    votes = "0"
    for number, (outer, inner) in enumerate(_pairs(len(shape))):
        is_clear = both(t, *(compare(t, "ne", sizes[axis], "0") for axis in (outer, inner)))
        is_turned = compare(t, "slt", sizes[outer], sizes[inner])
        vote = pick(t, is_turned, str(2 << 2 * number), str(1 << 2 * number))
        votes = add(t, votes, pick(t, is_clear, vote, "0"))
    return votes


def all_votes(t: Emitter, votes: Sequence[str]) -> str:
    found = "0"
    for each in votes:
        is_settled = is_constant(found, each)
        found = str(int(found) | int(each)) if is_settled else t.compute("or", found, each)
    return found


def voted_strides(
    t: Emitter, shape: Sequence[str], width: str, votes: str, is_joined: bool = False
) -> list[str]:
    """The strides of a new array. Two axes change places only if no operand has them in order.

    NumPy sorts the axes by insertion, passing over those on which nothing has voted. It starts
    from the last axis, or from the first if the array `is_joined` from others.
    """
    if votes == "0":
        return row_major(t, shape, width)
    rank, places = len(shape), dict[int, str]()
    for axis in range(rank) if is_joined else reversed(range(rank)):
        stop, place, found = "-1", str(len(places)), {}
        for other, own in places.items():
            shift = 2 * _pairs(rank).index((min(axis, other), max(axis, other)))
            is_settled = is_constant(votes)
            found[other] = (
                str(int(votes) >> shift & 3)
                if is_settled
                else t.compute("and", t.compute("lshr", votes, shift), 3)
            )
            is_kept = either(t, *(compare(t, "eq", found[other], each) for each in "13"))
            stop = greatest(t, stop, pick(t, is_kept, own, "-1"))
        for other, own in places.items():
            passes = both(t, compare(t, "eq", found[other], "2"), compare(t, "sgt", own, stop))
            place = least(t, place, pick(t, passes, own, place))
        for other, own in places.items():
            places[other] = add(t, own, pick(t, compare(t, "slt", own, place), "0", "1"))
        places[axis] = place

    def inner_length(axis: int, other: int) -> str:
        is_inner = compare(t, "sgt" if is_joined else "slt", places[other], places[axis])
        return pick(t, is_inner, shape[other], "1")

    return [product(t, [width, *(inner_length(a, b) for b in range(rank))]) for a in range(rank)]


def restrided(
    t: Emitter, shape: Sequence[str], strides: Sequence[str], lengths: Sequence[str]
) -> tuple[str, list[str]]:
    """Whether the same memory can have these other `lengths`, and its strides if so.

    It can if a new axis ends wherever an old one does not follow on from the next.
    """
    old, new = row_major(t, shape, "1"), row_major(t, lengths, "1")
    is_long = [compare(t, "ne", length, "1") for length in shape]
    fits, following = [], "0"
    for axis in reversed(range(len(shape))):
        is_end = either(t, *(compare(t, "eq", old[axis], count) for count in ("1", *new)))
        follows = compare(t, "eq", strides[axis], following)
        fits.append(either(t, t.negated(is_long[axis]), is_end, follows))
        following = pick(t, is_long[axis], multiply(t, strides[axis], shape[axis]), following)
    found, following = list[str](), "0"
    for length, count in zip(lengths[::-1], new[::-1], strict=True):
        for axis, stride in enumerate(strides):
            starts_here = both(t, is_long[axis], compare(t, "eq", old[axis], count))
            following = pick(t, starts_here, stride, following)
        found.insert(0, following)
        following = multiply(t, following, length)
    return either(t, both(t, *fits), compare(t, "eq", product(t, shape), "0")), found
