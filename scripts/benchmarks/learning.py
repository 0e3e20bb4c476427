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

from .measure import Row

_FOUR, _GO = "ucb1:c=0.5", "ucb1:c=0.25"  # each the best of those tried at such budgets
TUNED = {"connect-four": _FOUR, "go": _GO}
_PERFECT_GAMES = 20


def tree_models(seed: int) -> Iterator[Row]:
    matches = [
        ("connect-four", "neural-linear:time=0.005", f"{_FOUR},time=0.005", 400, 200),
        ("go", "neural-linear:time=0.01", f"{_GO},time=0.01", 60, 100),
        ("connect-four", "linrel:sims=2000", f"{_FOUR},sims=2000", 600, 50),
    ]
    for game, ours, peer, games, target in matches:
        yield elo_row(game, ours, peer, games, seed, target)


def training(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.npz")
        Trainer("connect-four", 5, file, seed=seed).run()
        agents = f"neural-linear:time=0.005,model={file}", f"{_FOUR},time=0.005"
        row = elo_row("connect-four", *agents, 400, seed, 0)
    yield row._replace(work="connect-four, five minutes of training, 400 games")


def perfect(seed: int) -> Iterator[Row]:
    import bitbully  # noqa: F401

    with ProcessPoolExecutor() as pool:
        seeds = range(seed * _PERFECT_GAMES, (seed + 1) * _PERFECT_GAMES)
        share = statistics.mean(pool.map(_beats_perfect_play, seeds))
    work = f"connect-four, first at 1 s against perfect play, {_PERFECT_GAMES} games"
    yield Row(work, f"{share:.0%} won", "", "", "90%", share >= 0.9)


def elo_lead(game: str, ours: str, peer: str, games: int, seed: int) -> tuple[float, str]:
    """By how much the first agent leads, and that as text with its 95% interval."""
    player = tournament(game, [ours, peer], games, seed=seed).players[0]
    lead, low, high = (2 * (elo or 0) for elo in (player.elo, player.elo_low, player.elo_high))
    return lead, f"{lead:+.0f} ({low:+.0f} to {high:+.0f})"


def elo_row(game: str, ours: str, peer: str, games: int, seed: int, target: float) -> Row:
    lead, text = elo_lead(game, ours, peer, games, seed)
    return Row(
        f"{game}, {games} games", f"`{ours}`", f"`{peer}`", text, f"{target:+}", lead > target
    )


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
