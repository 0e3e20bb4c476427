"""Textbook UCT against OpenSpiel's: time and memory for each simulation."""

import multiprocessing
import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import psutil

from bandit_core import UCB1
from games import ConnectFour, Game, Go, TicTacToe
from uct import AlphaBeta, Search

from .measure import Comparison, cpu_seconds, over_seeds, ratio_row, side_by_side
from .openspiel import peer_bot, peer_state
from .tables import Headings, Line, Row, median_of

_WORK: list[tuple[Game, int, int]] = [  # with the simulations, and the moves into the game
    (ConnectFour(), 1000, 12),
    (ConnectFour(), 100_000, 12),
    (ConnectFour(), 1_000_000, 12),
    (Go(9), 10_000, 30),
    (Go(7), 10_000, 18),
    (Go(13), 2000, 60),
    (TicTacToe(), 10_000, 2),
]


def speed(seed: int, seeds: int) -> Iterator[Row]:
    rng = random.Random(seed)
    for game, simulations, moves in _WORK:
        stages = {
            "start": [list[int]()] * seeds,
            "mid-game": [mid_game(game, moves, rng) for _ in range(seeds)],
        }
        for stage, positions in stages.items():
            costs = over_seeds(
                _nanoseconds(game, actions, simulations, each)
                for each, actions in enumerate(positions, seed * seeds)
            )
            yield ratio_row(f"{_name(game)}, {simulations:,}, {stage}", costs, "ns")


def overhead(seed: int, seeds: int) -> Iterator[Line]:
    """Making a search, one simulation, and its result."""
    yield Headings(["game", "making a search and its result"])
    for game in ConnectFour(), Go(9), TicTacToe():
        times = [_overhead(game, each) for each in range(seed * seeds, (seed + 1) * seeds)]
        yield _name(game), median_of(times, "µs")


def memory(seed: int) -> Iterator[Row]:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        ours, peer = (pool.submit(_bytes_each, side, seed).result() for side in (True, False))
    yield ratio_row("connect-four, 1,000,000, memory a simulation", Comparison(ours, peer), "bytes")


def mid_game(game: Game, moves: int, rng: random.Random) -> list[int]:
    """Random moves, to a position that is not decided within the next four."""
    while True:
        state, actions = game.position(), list[int]()
        while len(actions) < moves and not game.is_over(state):
            legal = game.actions(state)
            actions.append(rng.choice(legal[:-1] if isinstance(game, Go) else legal))
            state, _ = game.step(state, actions[-1])
        if not game.is_over(state) and (
            isinstance(game, Go) or not AlphaBeta(game, depth=4).run(state).proven
        ):
            return actions


def _name(game: Game) -> str:
    return f"{game.name} {game.size}x{game.size}" if isinstance(game, Go) else game.name


def _nanoseconds(game: Game, actions: list[int], simulations: int, seed: int) -> Comparison:
    """Through the public interfaces, from making the search to having its result."""
    rule = UCB1(1)
    Search(game, rule).prepare()
    state, theirs = game.position(map(game.move_name, actions)), peer_state(game, actions)
    return side_by_side(
        lambda: cpu_seconds(lambda: Search(game, rule, seed).run(state, simulations), 0.2),
        lambda: cpu_seconds(lambda: peer_bot(theirs, simulations, seed).mcts_search(theirs)),
        rounds=3 if simulations <= 100_000 and not isinstance(game, Go) else 1,
    ).scaled(1e9 / simulations)


def _overhead(game: Game, seed: int) -> float:
    rule, state = UCB1(1), game.position()
    Search(game, rule).prepare()
    return 1e6 * cpu_seconds(lambda: Search(game, rule, seed).run(state, 1), 0.2)


def _bytes_each(is_ours: bool, seed: int) -> float:
    """How far one search raises a fresh process's resident memory."""
    game, simulations = ConnectFour(), 1_000_000
    search, state = Search(game, UCB1(1), seed), peer_state(game, [])
    search.prepare()
    before = psutil.Process().memory_info().rss
    if is_ours:
        kept: object = search.run(game.position(), simulations)
    else:
        kept = peer_bot(state, simulations, seed).mcts_search(state)
    grown = psutil.Process().memory_info().rss - before
    del kept
    return grown / simulations
