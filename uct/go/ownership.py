"""Whose each point will be, judged by how playouts from the position end."""

from typing import NamedTuple

import numpy as np

from bandit_core import checks
from bandit_core.compiled import kernel
from bandit_core.compiled.bits import lowest_bit, single_bit
from bandit_core.compiled.random import Random
from bandit_core.parts import Floats
from games.go import Go, GoState
from games.go.board import beside, chain_at, empty_points, reach
from games.go.playout import play_out
from games.go.rules import BLACK
from games.go.tactics import outcome_of

from ..enhancements.guidance import NoRave

_SURE = 0.6


class Count(NamedTuple):
    """Points are given as actions."""

    ownership: Floats  # for each point, from -1 (always White's) to 1 (always Black's)
    dead: frozenset[int]
    margin: float  # Black's lead once the dead stones are off
    territory: tuple[frozenset[int], frozenset[int]]  # each side's empty points that it is sure of
    is_settled: bool  # whether no move could still change the count


def count(game: Go, state: GoState, playouts: int = 2000, seed: int | None = 0) -> Count:
    """
    >>> game = Go(5, komi=0.5)
    >>> state = game.position("C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 pass A3")
    >>> found = count(game, state)
    >>> [game.move_name(point) for point in found.dead], found.margin, game.score(state)
    (['A3'], 4.5, -6.5)
    """
    game.check_state(state)
    playouts = checks.whole("playouts", playouts, 1, 10**5)
    ownership, root = np.zeros(game.size**2), game.with_turn(state, state.player)._replace(passes=0)
    arguments = game, root, game.copy(root, 0), NoRave(), checks.seeded(seed), playouts, ownership
    kernel(_tally, *arguments)(*arguments)
    ownership /= playouts

    grid, board = game.grid(), game.board(state)
    black, white = (board.own, board.other) if state.player == BLACK else (board.other, board.own)
    stones, dead = black | white, 0
    while stones:
        chain = chain_at(state.chains, lowest_bit(stones), stones)
        leaning = ownership[list(game.actions_at(chain))].mean() * (1 if chain & black else -1)
        dead, stones = dead | chain * bool(leaning < 0), stones ^ chain

    space = empty_points(grid, board) | dead
    blacks, whites = reach(grid, black & ~dead, space), reach(grid, white & ~dead, space)
    areas = game.actions_at(blacks & ~whites), game.actions_at(whites & ~blacks)
    sure = [
        {p for p in area if ownership[p] * sign > _SURE}
        for area, sign in zip(areas, (1, -1), strict=True)
    ]
    # A shared point is still worth a move, unless that is self-atari, as in a seki.
    shared = blacks & whites
    is_open = any(_is_safe(game, state, point) for point in game.actions_at(shared))
    is_settled = bool(black | white) and not is_open and list(map(set, areas)) == sure
    empty, dead_points = game.actions_at(empty_points(grid, board)), game.actions_at(dead)
    territory = empty & sure[0], empty & sure[1]
    return Count(
        ownership, dead_points, game.score_without(state, dead_points), territory, is_settled
    )


def liberties(game: Go, state: GoState, stones: frozenset[int]) -> frozenset[int]:
    grid, points = game.grid(), sum(1 << game.point(stone) for stone in stones)
    return game.actions_at(beside(grid, points) & empty_points(grid, game.board(state)))


def _is_safe(game: Go, state: GoState, action: int) -> bool:
    """Whether the player to move could put a stone there without being in atari."""
    board, point = game.board(state), game.point(action)
    if (board.own | board.other) >> point & 1:
        return False
    return outcome_of(game.grid(), board, state.chains, point)[1].bit_count() > 1


def _tally(
    game: Go,
    root: GoState,
    scratch: GoState,
    trace: NoRave,
    rng: Random,
    playouts: int,
    ownership: Floats,
) -> None:
    grid = game.grid()
    for _ in range(playouts):
        board, player = play_out(game, game.informed, game.rewind(scratch, root), trace, rng)
        empty, sign = empty_points(grid, board), 1 - 2 * player
        own, other = reach(grid, board.own, empty), reach(grid, board.other, empty)
        for action in range(len(ownership)):
            point = single_bit(game.point(action), own)
            ownership[action] += sign * (bool(own & point) - bool(other & point))
