"""What a stone does to liberties: captures, escapes, ladders and self-atari."""

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits, lowest_bit, single_bit

from .board import Board, Chains, Grid, beside, chain_at, empty_points, touching

_LARGEST_DEAD_SHAPE = 6
_LONGEST_LADDER = 30


@inline
def around(grid: Grid, points: int) -> int:
    """`points` and all that touch them, diagonally too."""
    row = (points | points << 1 | points >> 1) & grid.points
    return (row | row << grid.stride | row >> grid.stride) & grid.points


@inline
def outcome_of(grid: Grid, board: Board, chains: Chains, point: int) -> tuple[int, int, int]:
    """After a stone on `point`: its chain, that chain's liberties, and the stones it takes."""
    stone = single_bit(point, grid.points)
    empty = empty_points(grid, board) ^ stone
    touched, _ = touching(grid, chains, point, empty)
    chain, captured = touched & board.own | stone, touched & board.other & board.atari
    return chain, beside(grid, chain) & (empty | captured), captured


@inline
def captures(grid: Grid, board: Board, chains: Chains, stones: int) -> int:
    """The last liberties of the chains in atari that have any of `stones`."""
    stones &= board.atari
    whole = stones ^ stones
    while stones:
        whole |= chain_at(chains, lowest_bit(stones), stones)
        stones &= ~whole
    return beside(grid, whole) & empty_points(grid, board)


@inline
def rescues(grid: Grid, board: Board, chains: Chains, stones: int) -> int:
    """The moves that get own chains among `stones` out of atari: by capturing, or by running."""
    stones &= board.own & board.atari
    moves = stones ^ stones
    while stones:
        chain = chain_at(chains, lowest_bit(stones), stones)
        stones &= ~chain
        moves |= captures(grid, board, chains, beside(grid, chain) & board.other)
        way_out = beside(grid, chain) & empty_points(grid, board)
        longer, liberties, _ = outcome_of(grid, board, chains, lowest_bit(way_out))
        count = count_bits(liberties)
        if count > 2 or (
            count == 2 and not is_laddered(grid, longer, board.own | way_out, board.other)
        ):
            moves |= way_out
    return moves


@inline
def is_laddered(grid: Grid, chain: int, friends: int, hunters: int) -> bool:
    """Whether a chain with two liberties dies when chased from its more open side each time.

    It escapes by reaching a friend or a third liberty, or if a hunter's stone is left in atari.
    """
    empty = grid.points & ~(friends | hunters)
    for _ in range(_LONGEST_LADDER):
        liberties = beside(grid, chain) & empty
        if count_bits(liberties) != 2:
            return count_bits(liberties) < 2
        block = single_bit(lowest_bit(liberties), empty)
        run = liberties ^ block
        others = friends ^ chain
        if _openness(grid, run, empty, others) > _openness(grid, block, empty, others):
            block, run = run, block
        empty ^= liberties
        is_weak = count_bits(beside(grid, block) & empty) < 2 and not beside(grid, block) & hunters
        if is_weak or beside(grid, run) & others:
            return False
        chain, friends, hunters = chain | run, friends | run, hunters | block
    return False


@inline
def _openness(grid: Grid, point: int, empty: int, friends: int) -> int:
    return count_bits(beside(grid, point) & empty) + 3 * count_bits(beside(grid, point) & friends)


@inline
def is_dead_shape(grid: Grid, chain: int) -> bool:
    """Whether the space of these stones, once captured, could be kept to one eye."""
    size = count_bits(chain)
    if size <= 3 or size > _LARGEST_DEAD_SHAPE:
        return size <= 3
    return bool(vital_point(grid, chain))


@inline
def vital_point(grid: Grid, space: int) -> int:
    """The one point that touches all the rest of a small space, bar a corner of a square."""
    needed, rest = count_bits(space) - 1 - _has_square(grid, space), space
    while rest:
        point = single_bit(lowest_bit(rest), rest)
        if count_bits(beside(grid, point) & space) >= max(needed, 2):
            return point
        rest ^= point
    return rest


@inline
def _has_square(grid: Grid, points: int) -> bool:
    pairs = points & points >> 1
    return bool(pairs & pairs >> grid.stride)
