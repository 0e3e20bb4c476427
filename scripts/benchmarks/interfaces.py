"""The command line with its start-up, GTP through a pipe, and a cluster."""

import logging
import random
import shlex
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from games import Go
from uct.arena import tournament
from uct.arena.gtp_engine import GtpEngine

from .measure import EXAMPLES, wall_seconds
from .tables import Figure, Headings, Line, figures, listed, median_of

_GNU_GO = "gtp:gnugo --mode gtp --level 10 --chinese-rules --positional-superko --capture-all-dead"
_PAIR = "connect-four ucb1:sims=1000 ucb1:c=0.5,sims=1000"
_COMMANDS = [  # each with the usual value of N
    ("analyze connect-four 45 --agent best:sims={N}", 100_000),
    ("analyze go E5 C4 --agent best:sims={N}", 10_000),
    ("play connect-four --first agent --agent ucb1:sims={N}", 100_000),
    (f"tournament {_PAIR} --games {{N}} --out {{file}}.jsonl", 1000),
    ("report {kept}.jsonl", 1000),
    ("tune connect-four ucb1:sims=1000 --games {N}", 1000),
    ("regret bernoulli ucb1 thompson --runs {N}", 100),
    ("regret linear linucb --runs {N}", 20),
    ("evaluate {kept}.csv thompson linucb", 30_000),
    ("check {examples}/nim.py:Nim --games {N}", 100),
    ("plan FrozenLake-v1 --episodes {N}", 10),
]
_LEAST_WORK = [  # each with an N so small that nearly all of the time is start-up
    ("analyze connect-four 45 --agent best:sims={N}", 10),
    ("analyze go E5 C4 --agent best:sims={N}", 10),
    ("play connect-four --first agent --agent ucb1:sims={N}", 10),
    (f"tournament {_PAIR} --games {{N}} --out {{file}}.jsonl", 10),
    ("report {kept}.jsonl", 10),
    ("tune connect-four ucb1:sims=1000 --games {N}", 20),
    ("regret bernoulli ucb1 thompson --runs {N}", 2),
    ("evaluate {kept}.csv thompson linucb", 300),
    ("check {examples}/nim.py:Nim --games {N}", 2),
    ("plan FrozenLake-v1 --episodes {N} --max-steps 1", 1),
]


def command_start(seed: int) -> Iterator[Line]:
    yield Headings(["`uct ...`", "N", "time"])
    with tempfile.TemporaryDirectory() as folder:
        for template, size in _LEAST_WORK:
            _, *times = (_command(template, size, Path(folder), seed) for _ in range(4))
            yield _shown(template), str(size), median_of(times, "s")


def commands(seed: int) -> Iterator[Line]:
    yield Headings(["`uct ...`", "N", "seconds, start-up included"])
    for option in ("--version", "--help"):
        times = [wall_seconds("-m", "uct", option) for _ in range(3)]
        yield f"`{option}`", "", Figure(statistics.median(times))
    with tempfile.TemporaryDirectory() as folder:
        for template, usual in _COMMANDS:
            sizes = usual // 10, usual // 10, usual, usual * 10  # the first one compiles
            _, *times = (_command(template, n, Path(folder), seed) for n in sizes)
            yield _shown(template), listed(sizes[1:]), figures(times)


def _shown(template: str) -> str:
    return f"`{template.format(N='N', file='FILE', kept='FILE', examples='examples')}`"


def _command(template: str, size: int, folder: Path, seed: int) -> float:
    """A report reads the N games of the tournament before it, and `evaluate` N rows."""
    file = folder / str(size)
    if "{file}" in template:
        file.with_suffix(".jsonl").unlink(missing_ok=True)
    if ".csv" in template:
        _, header, *rows = (EXAMPLES / "clicks.csv").read_text().splitlines(keepends=True)
        drawn = random.Random(seed).choices(rows, k=size)
        file.with_suffix(".csv").write_text("".join([header, *drawn]))
    parts = {"N": size, "file": file, "kept": file, "examples": EXAMPLES}
    words = [word.format(**parts) for word in template.split()]
    return wall_seconds("-m", "uct", *words, "--seed", str(seed))


def gtp(seed: int) -> Iterator[Line]:
    ours = "gtp:" + shlex.join([sys.executable, "-m", "uct", "gtp", "--agent", "best:sims=1000"])
    sizes = 5, 9, 13
    times = [[_replies(spec, Go(size), seed) for size in sizes] for spec in (ours, _GNU_GO)]
    yield Headings([f"ms a command, size {listed(sizes)}", "ours", "GNU Go"])
    for command in times[0][0]:
        yield f"`{command}`", *(figures(t[command] for t in each) for each in times)


def _replies(spec: str, game: Go, seed: int) -> dict[str, float]:
    """The median time of each command, in a game of random moves that covers half the board."""
    engine, rng, state = GtpEngine(spec, game, timeout=120), random.Random(seed), game.position()
    times = defaultdict(list)

    def ask(command: str, *arguments: str) -> None:
        start = time.perf_counter()
        engine.require(" ".join([command, *arguments]))
        times[command].append(1e3 * (time.perf_counter() - start))

    try:
        engine.catch_up([])
        for turn in range(game.size**2 // 2):
            colour, move = "bw"[turn % 2], rng.choice(game.moves(state)[:-1])
            ask("play", colour, move)
            ask("undo")
            if turn % game.size == 0:
                ask("reg_genmove", colour)
            ask("play", colour, move)
            ask("showboard")
            state = game.play(state, move)
    finally:
        engine.close()
    return {command: statistics.median(each) for command, each in times.items()}


def cluster(seed: int) -> Iterator[Line]:
    from distributed import LocalCluster

    logging.disable(logging.INFO)
    game, *agents = _PAIR.split()
    sizes = 100, 1000, 10_000

    def milliseconds(games: int, workers: int | None = None, cluster: str | None = None) -> float:
        start = time.perf_counter()
        tournament(game, agents, games, seed=seed, workers=workers, cluster=cluster)
        return 1e3 * (time.perf_counter() - start) / games

    yield Headings(["two workers", f"ms a game, in a tournament of {listed(sizes)}"])
    milliseconds(2, workers=1)
    yield "local processes", figures(milliseconds(n, workers=2) for n in sizes)
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as dask:
        address = dask.scheduler_address
        milliseconds(10, cluster=address)
        yield "a Dask cluster", figures(milliseconds(n, cluster=address) for n in sizes)
