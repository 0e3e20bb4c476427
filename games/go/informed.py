"""Go knowledge for a search: which moves a playout tries first, and priors from the same ideas."""

from typing import TYPE_CHECKING

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits, lowest_bit, nth_bit, single_bit
from bandit_core.compiled.memory import Floats, widen
from bandit_core.compiled.random import Random, below

from ..game import ActionBuffer
from .board import Board, Chains, Grid, beside, chain_at, edge, empty_points
from .patterns import is_good_shape
from .tactics import (
    around,
    captures,
    is_dead_shape,
    is_laddered,
    outcome_of,
    rescues,
    vital_point,
)

if TYPE_CHECKING:
    from .rules import Go, GoState

# How often, in 100, a playout looks for each kind of move. The rest keeps it varied.
_ATARI_RATE, _CHASE_RATE, _SHAPE_RATE, _CAPTURE_RATE, _SACRIFICE_RATE = 90, 50, 90, 30, 30
# Priors, in simulations: each is that many won or lost.
_EVEN, _CAPTURE, _RESCUE, _SHAPE, _CHASE, _NEAR, _CLOSE = 10, 20, 20, 10, 8, 12, 5
_SELF_ATARI, _BARE_EDGE, _OWN_EYE = 20, 20, 100


@inline
def informed_move(
    grid: Grid, board: Board, chains: Chains, moves: int, last: int, taken: int, rng: Random
) -> int:
    """One of `moves`, or -1 to pass. `last` is the opponent's last stone; it took `taken`."""
    for kind in range(6):
        wanted = moves & _candidates(grid, board, chains, kind, last, taken, rng)
        spare = -1
        while wanted:
            point = nth_bit(wanted, below(rng, count_bits(wanted)))
            stone = single_bit(point, wanted)
            wanted ^= stone
            if kind == 3 and not is_good_shape(grid, board, point):
                continue
            if count_bits(beside(grid, stone) & empty_points(grid, board)) > 1:
                return point
            chain, liberties, captured = outcome_of(grid, board, chains, point)
            if count_bits(liberties) > 1 or (captured and chain == stone):
                return point
            # Self-atari: only as a sacrifice that could kill, or it would undo every seki.
            if kind == 5 and is_dead_shape(grid, chain):
                spare = point
                if below(rng, 100) < _SACRIFICE_RATE:
                    break
        if spare >= 0:
            return spare
    return -1


@inline
def _candidates(
    grid: Grid, board: Board, chains: Chains, kind: int, last: int, taken: int, rng: Random
) -> int:
    """Kinds of move, the most urgent first."""
    nothing, near = last ^ last, around(grid, last)
    if kind == 0 and near & board.atari and below(rng, 100) < _ATARI_RATE:
        return captures(grid, board, chains, last) | rescues(grid, board, chains, near)
    if kind == 1 and 3 <= count_bits(taken) <= 6:
        return vital_point(grid, taken)
    if kind == 2 and below(rng, 100) < _CHASE_RATE:
        return _short_of_liberties(grid, board, chains, last | beside(grid, last) & board.own)
    if kind == 3 and below(rng, 100) < _SHAPE_RATE:
        return near
    if kind == 4 and board.other & board.atari and below(rng, 100) < _CAPTURE_RATE:
        return captures(grid, board, chains, board.other)
    return grid.points if kind == 5 else nothing


@inline
def _short_of_liberties(grid: Grid, board: Board, chains: Chains, stones: int) -> int:
    """For chains with two liberties that a ladder would catch: the more open liberty."""
    empty, moves = empty_points(grid, board), stones ^ stones
    while stones:
        chain = chain_at(chains, lowest_bit(stones), stones)
        stones &= ~chain
        liberties = beside(grid, chain) & empty
        if count_bits(liberties) == 2:
            friends = board.own if chain & board.own else board.other
            if is_laddered(grid, chain, friends, board.own ^ board.other ^ friends):
                first = single_bit(lowest_bit(liberties), empty)
                lead = count_bits(beside(grid, first) & empty)
                lead -= count_bits(beside(grid, liberties ^ first) & empty)
                moves |= liberties if lead == 0 else first if lead > 0 else liberties ^ first
    return moves


@inline
def survey(grid: Grid, board: Board, chains: Chains, last: int, eyes: int) -> tuple[int, ...]:
    """The sets of points that the priors reward or punish."""
    stones, near = board.own | board.other, around(grid, last)
    if last:
        near |= beside(grid, chain_at(chains, lowest_bit(last), last)) & grid.points
    inner = grid.points & ~around(grid, edge(grid))
    bare = grid.points & ~(around(grid, around(grid, stones)) | inner)
    return (
        captures(grid, board, chains, board.other),
        rescues(grid, board, chains, board.own),
        _short_of_liberties(grid, board, chains, stones),
        near,
        beside(grid, near),
        (bare if count_bits(inner) > 8 else bare ^ bare) | edge(grid) & ~around(grid, stones),
        eyes,
    )


@inline
def write_priors(game: "Go", state: "GoState", actions: ActionBuffer, out: Floats) -> None:
    grid, board, surveyed = game.grid(), game.board(state), game.survey(state)
    passing = len(actions) - 1
    for move in range(passing):
        point = game.point(widen(actions[move]))
        out[move, 0], out[move, 1] = _prior(grid, board, state.chains, surveyed, point)
    # A pass that ends the game takes one simulation to judge; any other is seldom right.
    out[passing, 0], out[passing, 1] = 1.0, 0.0 if state.passes else 7.0


@inline
def _prior(
    grid: Grid, board: Board, chains: Chains, surveyed: tuple[int, ...], point: int
) -> tuple[float, float]:
    """The wins and losses that a move starts with."""
    capturing, rescuing, chasing, near, close, bare_edge, eyes = surveyed
    stone = single_bit(point, grid.points)
    chain, liberties, captured = outcome_of(grid, board, chains, point)
    wins = _EVEN / 2 + _SHAPE * is_good_shape(grid, board, point)
    wins += _CAPTURE * bool(stone & capturing) * min(count_bits(captured) + 1, 3) / 2
    wins += _RESCUE * bool(stone & rescuing) + _CHASE * bool(stone & chasing)
    wins += _NEAR * bool(stone & near) + _CLOSE * bool(stone & close)
    losses = _EVEN / 2 + _BARE_EDGE * bool(stone & bare_edge) + _OWN_EYE * bool(stone & eyes)
    if count_bits(liberties) < 2 and not captured:
        losses += _SELF_ATARI * (0.5 if chain == stone else 1.0)
    return wins, losses
