"""Stones, chains and captures, computed on whole sets of points at once.

A point is the bit `row * stride + column`. The stride is wider than the board, so a shift never
carries a stone from one edge onto the other. A set takes one 64-bit word up to 7x7, two up to
10x10 and three up to 13x13; each width is compiled apart, with its stride as a constant.

Every chain keeps its stones and their neighbours, so its liberties are always `neighbours & empty`.
Knowing which stones are in atari then gives all legal moves, and a move's captures, without a loop.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.bits import (
    count_bits,
    label_bits,
    load_nth,
    lowest_bit,
    single_bit,
    store_bits,
    unless_several,
)

#: The stride of a board whose sets take 1, 2 or 3 words.
STRIDES = (8, 11, 14)
_MARGIN = 64  # labels on either side of the board, for the neighbours of edge points
_NO_CHAIN = 0
_STONES, _NEIGHBOURS = 0, 1


class Grid(NamedTuple):
    points: int
    stride: int


class Board(NamedTuple):
    """Sets of points, as the player to move sees them."""

    own: int
    other: int
    atari: int  # the stones of either colour whose chain has one liberty
    ko: int  # the point where taking back at once would repeat the board, if there is one


class Chains(NamedTuple):
    labels: NDArray[np.uint8]  # for each point, its chain: 1 + the point of its newest stone
    sets: NDArray[np.int64]  # the stones of each chain, then the neighbours of each


def no_chains(words: int) -> Chains:
    labels = np.zeros(64 * words + 2 * _MARGIN, np.uint8)
    return Chains(labels, np.zeros((2, STRIDES[words - 1] ** 2, words), np.int64))


@inline
def beside(grid: Grid, points: int) -> int:
    """The points next to any of `points`, and some off the board, which the caller masks away."""
    return points << 1 | points >> 1 | points << grid.stride | points >> grid.stride


@inline
def empty_points(grid: Grid, board: Board) -> int:
    return grid.points ^ board.own ^ board.other


@inline
def edge(grid: Grid) -> int:
    points = grid.points
    return points & ~(points << 1 & points >> 1 & points << grid.stride & points >> grid.stride)


@inline
def chain_at(chains: Chains, point: int, like: int) -> int:
    return load_nth(chains.sets[_STONES], chains.labels[point + _MARGIN], like)


@inline
def breathing_points(grid: Grid, board: Board) -> int:
    """The empty points where a stone would not be suicide.

    Such a point is next to a liberty, to a friend with another liberty, or to a capture.
    """
    empty = empty_points(grid, board)
    return empty & beside(grid, empty | board.own & ~board.atari | board.other & board.atari)


@inline
def touching(grid: Grid, chains: Chains, point: int, empty: int) -> tuple[int, int]:
    """The stones of the chains next to `point`, and of those with under two `empty` neighbours."""
    nothing = empty ^ empty
    touched, in_atari = nothing, nothing
    for offset in (-grid.stride, -1, 1, grid.stride):
        chain = chains.labels[np.uint64(point + _MARGIN + offset)]
        stones = load_nth(chains.sets[_STONES], chain, empty)
        liberties = load_nth(chains.sets[_NEIGHBOURS], chain, empty) & empty
        touched |= stones
        in_atari |= unless_several(liberties, stones)
    return touched, in_atari


@inline
def place_stone(grid: Grid, board: Board, chains: Chains, point: int) -> Board:
    """Play on a breathing point, updating `chains`; the result is the other player's view."""
    stone = single_bit(point, grid.points)
    empty = empty_points(grid, board) ^ stone
    touched, in_atari = touching(grid, chains, point, empty)
    chain = touched & board.own | stone
    neighbours = beside(grid, chain) & grid.points
    captured = touched & board.other & board.atari
    atari = board.atari & ~touched | in_atari & (board.other ^ captured)

    labels = chains.labels[_MARGIN:]
    label_bits(labels, chain, point + 1)
    store_bits(chains.sets[_STONES, point + 1], chain)
    store_bits(chains.sets[_NEIGHBOURS, point + 1], neighbours)
    ko = empty ^ empty
    if captured:
        label_bits(labels, captured, _NO_CHAIN)
        relieved = atari & beside(grid, captured)
        while relieved:
            atari ^= chain_at(chains, lowest_bit(relieved), empty)
            relieved &= atari
        # Only a lone stone that takes one stone, and has no other liberty, makes a ko.
        ko = unless_several(neighbours & empty | captured | chain ^ stone, captured)
    atari |= unless_several(neighbours & (empty | captured), chain)
    return Board(board.other ^ captured, board.own | stone, atari, ko)


@inline
def pass_turn(board: Board) -> Board:
    return Board(board.other, board.own, board.atari, board.ko ^ board.ko)


@inline
def reach(grid: Grid, stones: int, empty: int) -> int:
    """`stones`, and the empty points from which an empty path leads to one."""
    while True:
        grown = stones | beside(grid, stones) & empty
        if grown == stones:
            return stones
        stones = grown


@inline
def area_lead(grid: Grid, board: Board) -> int:
    """The lead of the player to move by the Tromp-Taylor count, before komi."""
    empty = empty_points(grid, board)
    return count_bits(reach(grid, board.own, empty)) - count_bits(reach(grid, board.other, empty))
