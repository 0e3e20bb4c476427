"""Tournament games a second against a loop over OpenSpiel's bots, and what else they cost."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from bandit_core import UCB1
from games import ConnectFour
from uct import make_agent
from uct.arena import Standings, tournament
from uct.arena.entrants import AgentLike
from uct.arena.openings import Book

from .measure import Comparison, ratio_row
from .openspiel import peer_bot, peer_state
from .tables import Figure, Row, share

_AGENT = "ucb1:c=1,sims=1000"


def tournaments(seed: int) -> Iterator[Row]:
    _play(2, seed, workers=1)
    one_core, standings = _play(10_000, seed, workers=1)
    yield ratio_row(
        "a game at 1,000 simulations", Comparison(one_core, _peer(seed)).scaled(1e3), "ms"
    )
    thinking = sum(player.seconds_a_game or 0 for player in standings.players)
    yield Row("time outside the search", share(1 - thinking / one_core))

    yield from _other_forms(seed)

    memory: list[int] = []

    def note(share: float, _: object) -> None:
        if share * 10 >= len(memory) + 1:
            family = [psutil.Process(), *psutil.Process().children()]
            memory.append(sum(process.memory_info().rss for process in family))

    two_cores, _ = _play(100_000, seed, workers=2, progress=note)
    yield ratio_row(
        "a game on two cores, against one", Comparison(two_cores, one_core).scaled(1e3), "ms"
    )
    gained = Figure((memory[-1] - memory[0]) / 2**20, "MB")
    yield Row("memory gained from game 10,000 to 100,000", gained)


def _other_forms(seed: int, games: int = 1000) -> Iterator[Row]:
    """What it costs to give the agents as objects, or to play two games in one run."""

    def seconds(game_specs: list[str], agent: AgentLike) -> float:
        tournament(game_specs, [agent] * 2, 2, workers=1)
        start = time.perf_counter()
        tournament(game_specs, [agent] * 2, games, seed=seed, workers=1)
        return time.perf_counter() - start

    four, three = ["connect-four"], ["tic-tac-toe"]
    specs = seconds(four, _AGENT)
    for name, measured, usual in (
        ("rule objects, over specs", seconds(four, (UCB1(c=1), 1000)), specs),
        ("factories, over specs", seconds(four, functools.partial(make_agent, _AGENT)), specs),
        ("two games at once", seconds(four + three, _AGENT), specs + seconds(three, _AGENT)),
    ):
        yield Row(f"extra time for {name}", share(measured / usual - 1))


def _play(
    games: int, seed: int, workers: int, progress: Callable[[float, object], None] | None = None
) -> tuple[float, Standings]:
    with tempfile.TemporaryDirectory() as folder:
        start, out = time.perf_counter(), Path(folder, "games.jsonl")
        standings = tournament(
            "connect-four",
            [_AGENT] * 2,
            games,
            seed=seed,
            out=out,
            workers=workers,
            progress=progress,
        )
        return (time.perf_counter() - start) / games, standings


def _peer(seed: int, games: int = 100) -> float:
    """From the same openings."""
    book, start = Book(ConnectFour(), 4, seed), time.perf_counter()
    for number in range(games):
        state = peer_state(ConnectFour(), [int(move) - 1 for move in book.opening(number // 2)[1]])
        bots = [peer_bot(state, 1000, 2 * number + side) for side in (0, 1)]
        while not state.is_terminal():
            state.apply_action(bots[state.current_player()].step(state))
    return (time.perf_counter() - start) / games
