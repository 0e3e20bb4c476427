"""`Search.best`: its accuracy, its matches, its threads and its time limit."""

import math
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from games import ConnectFour, Game, Go
from uct import Search
from uct.arena import tournament
from uct.quality import decision_quality, read_positions

from .measure import Comparison, ratio_row
from .tables import Figure, Row, share


def accuracy(seed: int, data: Path | None) -> Iterator[Row]:
    if data is None:
        raise FileNotFoundError("--data")
    game = ConnectFour()
    search = Search.best(game)
    search.prepare()

    def proven_value(moves: str) -> float | None:
        search.restart(seed)
        result = search.run(game.position(moves), seconds=0.1)
        return result.value if result.proven else None

    positions = read_positions(data / "connect_four_decisions.csv", game)
    for seconds in 0.1, 0.005:
        (best,) = decision_quality(game, ["best"], positions, seconds=seconds, seed=seed, workers=1)
        wrong, low, high = best.wrong
        yield Row(f"wrong moves at {seconds} s", Figure(wrong, format=".1%", low=low, high=high))
    for name, label in [("L3_R1", "end games"), ("L2_R1", "easy middle games")]:
        lines = next(data.glob(f"pons/*{name}*")).read_text().split("\n")
        cases = [(moves, int(score)) for moves, score in map(str.split, filter(None, lines))]
        missed = [
            proven_value(moves) != (1 + (score > 0) - (score < 0)) / 2 for moves, score in cases
        ]
        yield Row(f"Pons's {label} not proven in 0.1 s", share(statistics.mean(missed)))


def threads(seed: int) -> Iterator[Row]:
    positions: list[tuple[Game, str]] = [(ConnectFour(), "43"), (Go(), "E5 C4 D3")]
    for game, moves in positions:
        costs = []
        for count in (2, 1):
            search, rates = Search.best(game, seed, count), []
            for _ in range(4):
                search.restart(seed)
                rates.append(search.run(game.position(moves), seconds=0.5).simulations)
            costs.append(0.5e9 / statistics.median(rates))
        yield ratio_row(
            f"{game.name}, two threads against one", Comparison(costs[0], costs[1]), "ns", 2
        )
        for label, memory_mb in [("", 512), (", full tree", 1)]:
            overrun = _overrun(Search.best(game, seed, memory_mb=memory_mb), game)
            yield Row(f"{game.name}, longest overrun of 0.05 s{label}", Figure(overrun, "ms"))
    agents, games = ["best:time=0.01,threads=2", "best:time=0.01"], 100
    # Both sides vary by themselves, and random stones on the edge would only add noise.
    standings = tournament("go", agents, games, seed=seed, opening_moves=0, workers=1)
    score = standings.players[0].score or 0.0
    margin = 1.96 * math.sqrt(score * (1 - score) / games)
    work = f"go, two threads against one, 0.01 s, {games} games"
    yield Row(work, share(score, margin), share(1 - score))


def against_openspiel(seed: int) -> Iterator[Row]:
    from .openspiel import timed_game

    matches: list[tuple[Game, int]] = [(ConnectFour(), 100), (Go(), 20)]
    for game, games in matches:
        search = Search.best(game, seed)
        score = statistics.mean(
            timed_game(search, 0.03, n % 2, seed * games + n) for n in range(games)
        )
        work = f"{game.name} against OpenSpiel, {games} games at 0.03 s"
        yield Row(work, share(score), share(1 - score))


def _overrun(search: Search, game: Game) -> float:
    """In milliseconds, over the moves of a game, timed from outside."""
    search.prepare()
    state, longest = game.position(), 0.0
    while game.moves(state):
        start = time.perf_counter()
        move = search.run(state, seconds=0.05).move
        state, longest = game.play(state, move), max(longest, time.perf_counter() - start - 0.05)
    return 1000 * longest
