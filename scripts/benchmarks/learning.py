"""The shipped models and the contextual tree policies, and a model trained from nothing."""

import random
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from games import ConnectFour
from uct import Search
from uct.arena import tournament
from uct.training import Trainer

from .tables import Figure, Headings, Line, Row, elo, share

_FOUR, _GO = "ucb1:c=0.5", "ucb1:c=0.25"  # each the best of those tried at such budgets
TUNED = {"connect-four": _FOUR, "go": _GO}
_PERFECT_GAMES = 20
_HEADINGS = Headings(["work", "ours", "peer", "lead"])


def tree_models(seed: int) -> Iterator[Line]:
    matches = [
        ("connect-four", "neural-linear:time=0.005", f"{_FOUR},time=0.005", 400),
        ("go", "neural-linear:time=0.01", f"{_GO},time=0.01", 60),
        ("connect-four", "linrel:sims=2000", f"{_FOUR},sims=2000", 600),
    ]
    yield _HEADINGS
    for game, ours, peer, games in matches:
        yield (
            f"{game}, {games} games",
            f"`{ours}`",
            f"`{peer}`",
            elo_lead(game, ours, peer, games, seed),
        )


def training(seed: int) -> Iterator[Line]:
    ours, peer = "neural-linear:time=0.005", f"{_FOUR},time=0.005"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.npz")
        Trainer("connect-four", 5, file, seed=seed).run()
        lead = elo_lead("connect-four", f"{ours},model={file}", peer, 400, seed)
    yield _HEADINGS
    yield "connect-four, five minutes of training, 400 games", f"`{ours}`", f"`{peer}`", lead


def perfect(seed: int) -> Iterator[Row]:
    import bitbully  # noqa: F401

    with ProcessPoolExecutor() as pool:
        seeds = range(seed * _PERFECT_GAMES, (seed + 1) * _PERFECT_GAMES)
        won = statistics.mean(pool.map(_beats_perfect_play, seeds))
    work = f"connect-four, games won of {_PERFECT_GAMES}, first at 1 s against perfect play"
    yield Row(work, share(won))


def elo_lead(game: str, ours: str, peer: str, games: int, seed: int) -> Figure:
    """By how much the first agent leads, with its 95% interval."""
    lead = tournament(game, [ours, peer], games, seed=seed).lead
    assert lead is not None
    return elo(*lead)


def _beats_perfect_play(seed: int) -> bool:
    """The defender picks at random among the moves that lose within one turn of the slowest."""
    import bitbully

    game, solver, rng = ConnectFour(), bitbully.BitBully(), random.Random(seed)
    search, state, actions = Search.best(game, seed), game.position(), list[int]()
    while game.moves(state):
        if game.player(state) == 0:
            action = search.run(state, seconds=1).action
        else:
            scores = solver.score_all_moves(bitbully.Board(actions))
            best = max(scores.values())
            action = rng.choice([a for a, score in scores.items() if score >= best - (best < 0)])
        state, actions = game.step(state, action)[0], [*actions, action]
    return game.outcome(state) == (1, 0)
