"""What a convolutional network is told about each point: what it would find hard to work out."""

import itertools
from typing import TYPE_CHECKING

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits, lowest_bit, single_bit

from ..area import PointFeatures
from .board import Board, Chains, Grid, beside, chain_at, empty_points, pass_turn, reach
from .patterns import SHAPE_CLASSES, shape_class
from .tactics import outcome_of

if TYPE_CHECKING:
    from .rules import Go, GoState

A_POINT = 6
_OUTCOMES = 6 * 3 * 4
# The first feature of each kind. A stone has the first three kinds, and an empty point the next.
_SIZES = (2 * 7 * 5, 2 * 10, 2 * 4, _OUTCOMES, _OUTCOMES, SHAPE_CLASSES, 32, 24, 16)
(_ROOM, _THREAT, _OWN_MOVE, _OTHER_MOVE, _SHAPE, _TACTICS, _RECENT, _LINES, COUNT) = (
    itertools.accumulate(_SIZES)
)


@inline
def describe(game: "Go", state: "GoState", out: PointFeatures) -> None:
    grid, board, chains = game.grid(), game.board(state), state.chains
    empty, size = empty_points(grid, board), game.size
    capturing, rescuing, chasing, _, _, _, eyes = game.survey(state)
    _describe_stones(game, board, chains, capturing | rescuing, chasing, out)
    own_reach, other_reach = reach(grid, board.own, empty), reach(grid, board.other, empty)
    tactics = capturing, rescuing, chasing, eyes, board.ko
    last, before = game.last_stone(state), game.stone_before_last(state)
    for row in range(size):
        for column in range(size):
            action, point = row * size + column, row * grid.stride + column
            stone = single_bit(point, empty)
            if stone & empty:
                for side in range(2):
                    view = pass_turn(board) if side else board
                    first = _OTHER_MOVE if side else _OWN_MOVE
                    out[action, side] = first + _outcome(grid, view, chains, point)
                out[action, 2] = _SHAPE + shape_class(grid, board, point)
            members = 0
            for number in range(len(tactics)):
                members |= bool(stone & tactics[number]) << number
            out[action, 3] = _TACTICS + members
            age = 1 if stone & last else 2 if stone & before else 0
            region = 2 * bool(stone & own_reach) + bool(stone & other_reach)
            out[action, 4] = _RECENT + 12 * (state.passes > 0) + 4 * age + region
            up, across = min(row, size - 1 - row, 3), min(column, size - 1 - column, 3)
            out[action, 5] = _LINES + 4 * min(up, across) + max(up, across)


@inline
def _describe_stones(
    game: "Go", board: Board, chains: Chains, urgent: int, chasing: int, out: PointFeatures
) -> None:
    """A chain's liberties and length, its room to gain more, and whether a ladder is at stake."""
    grid, stones = game.grid(), board.own | board.other
    empty = empty_points(grid, board)
    while stones:
        chain = chain_at(chains, lowest_bit(stones), stones)
        stones &= ~chain
        liberties, length = beside(grid, chain) & empty, count_bits(chain)
        side, count = int(bool(chain & board.other)), count_bits(liberties)
        kind = (side * 7 + min(count, 7) - 1) * 5 + min(length - 1, 2) + (length > 4) + (length > 8)
        room = min(count_bits(beside(grid, liberties) & empty & ~liberties), 9)
        threat = 0
        if count == 1:
            threat = 1 + bool(liberties & urgent)
        elif count == 2 and liberties & chasing:
            threat = 3
        while chain:
            action = game.action_at(lowest_bit(chain))
            chain ^= single_bit(lowest_bit(chain), chain)
            out[action, 0], out[action, 1] = kind, _ROOM + 10 * side + room
            out[action, 2] = _THREAT + 4 * side + threat


@inline
def _outcome(grid: Grid, board: Board, chains: Chains, point: int) -> int:
    """The liberties and the length that a stone's chain would have, and what it would take."""
    chain, liberties, captured = outcome_of(grid, board, chains, point)
    length = (count_bits(chain) > 1) + (count_bits(chain) > 3)
    return (min(count_bits(liberties), 5) * 3 + length) * 4 + min(count_bits(captured), 3)
