"""A user's compiled Othello against OpenSpiel's C++ bot, before and after `uct train`."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyspiel

from uct import Search
from uct.agents import make_game
from uct.training import Trainer

from .openspiel import peer_bot
from .tables import Headings, Line, figures, share

_MINUTES, _GAMES, _SECONDS = 5, 40, 0.02
_PASS = 64  # OpenSpiel's action for it. In our Othello the other player simply moves again.


def trained_games(seed: int, data: Path | None) -> Iterator[Line]:
    """The Othello is in `cases`, beside `data`."""
    if data is None:
        raise FileNotFoundError("--data")
    yield Headings([f"`best`, {_GAMES} games", "points", "ms a move, ours / theirs"])
    with tempfile.TemporaryDirectory() as folder:
        spec = compiled_othello(data.resolve().with_name("cases"), Path(folder))
        yield match_row(spec, None, seed)
        Trainer(spec, _MINUTES, model := Path(folder, "othello.npz"), seed=seed).run()
        yield match_row(spec, model, seed)


def compiled_othello(cases: Path, folder: Path) -> str:
    """The spec of a copy of the game, with the one line added."""
    text = (cases / "othello_numpy.py").read_text(encoding="utf-8")
    marked = text.replace("class Othello:", "import games\n@games.compiled\nclass Othello:")
    (folder / "othello.py").write_text(marked, encoding="utf-8")
    return f"{folder / 'othello.py'}:Othello"


def match_row(spec: str, model: Path | None, seed: int) -> Line:
    """Both sides have the same time on the clock. The row shows the CPU time that each took."""
    search = Search.best(make_game(spec), seed, model=model)
    search.prepare()
    ours, peers = list[float](), list[float]()
    seeds = range(seed * _GAMES, (seed + 1) * _GAMES)
    score = statistics.mean(_play(search, each, ours, peers) for each in seeds)
    work = f"after {_MINUTES} minutes of `uct train`" if model else "with no model"
    return work, share(score), figures(1000 * statistics.mean(each) for each in (ours, peers))


def _play(search: Search, seed: int, ours: list[float], peers: list[float]) -> float:
    """Our points from one game. Each move's CPU time is added to its player's list."""
    game, our_side = search.game, seed % 2
    state, theirs = game.initial_state(), pyspiel.load_game("othello").new_initial_state()
    bot = peer_bot(theirs, 10**9, seed, solve=True, seconds=_SECONDS)
    search.restart(seed)
    while not theirs.is_terminal():
        if theirs.legal_actions() == [_PASS]:
            theirs.apply_action(_PASS)
            continue
        is_ours, start = theirs.current_player() == our_side, time.process_time()
        square = (
            search.run(state, seconds=_SECONDS).action if is_ours else divmod(bot.step(theirs), 8)
        )
        (ours if is_ours else peers).append(time.process_time() - start)
        theirs.apply_action(8 * square[0] + square[1])
        state = game.step(state, square)[0]
    return (theirs.returns()[our_side] + 1) / 2
