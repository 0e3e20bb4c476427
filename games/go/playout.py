"""Light playouts: each move is uniformly random among those that fill none of the mover's eyes."""

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits, nth_bit
from bandit_core.compiled.random import Random, below

from .board import (
    Board,
    Chains,
    Grid,
    area_lead,
    beside,
    breathing_points,
    empty_points,
    pass_turn,
    place_stone,
)

# Playouts know only the simple ko, so a longer cycle is cut off and counted as it stands.
_MOVES_PER_POINT = 3


@inline
def own_eyes(grid: Grid, board: Board, edge: int) -> int:
    """Empty points amid the mover's stones, with at most one opposing diagonal; none on an edge."""
    enclosed = empty_points(grid, board) & ~beside(grid, grid.points ^ board.own)
    if not enclosed:
        return enclosed
    left, right = board.other << 1, board.other >> 1
    either, both = left | right, left & right
    above, below_ = either >> grid.stride, either << grid.stride
    two_diagonals = above & below_ | both >> grid.stride | both << grid.stride
    return enclosed & ~(two_diagonals | (above | below_) & edge)


@inline
def play_out(grid: Grid, board: Board, chains: Chains, passes: int, rng: Random) -> int:
    """Play until both sides pass: the final lead, before komi, of the player now to move."""
    points = grid.points
    edge = ~(points << 1 & points >> 1 & points << grid.stride & points >> grid.stride)
    side = 1
    for _ in range(_MOVES_PER_POINT * count_bits(points)):
        moves = breathing_points(grid, board) & ~(board.ko | own_eyes(grid, board, edge))
        if moves:
            board = place_stone(grid, board, chains, nth_bit(moves, below(rng, count_bits(moves))))
            passes = 0
        else:
            board = pass_turn(board)
            passes += 1
        side = -side
        if passes == 2:
            break
    return side * area_lead(grid, board)
