"""What `@games.compiled` gains: against the interpreter, OpenSpiel's C++ search, and `Duel`."""

import os
import runpy
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pyspiel

import games
from bandit_core import UCB1
from uct import Search

from .measure import EXAMPLES, cpu_seconds, ratio_row, side_by_side, wall_seconds
from .openspiel import peer_bot
from .tables import Figure, Row

_SIMULATIONS, _INTERPRETED_SIMULATIONS = 2000, 50
_OTHELLOS = {
    "Othello on arrays": ("othello_numpy.py", "Othello"),
    "Othello on lists": ("othello_numpy.py", "OthelloWithLists"),
    "Othello in place": ("othello_mutable.py", "Othello"),
}
_EXAMPLES = "Clobber", "Nim", "Pig", "Breakthrough"
_BREAKTHROUGHS = {
    "Breakthrough": "CompiledBreakthrough",
    "Breakthrough as a `Duel`": "BitBreakthrough",
}
_Cost = Callable[[], float]


def one_line(seed: int, data: Path | None) -> Iterator[Row]:
    """A simulation of textbook UCT from the start. The Othellos are in `cases`, beside `data`."""
    if data and (cases := data.resolve().with_name("cases")).is_dir():
        for label, (file, name) in _OTHELLOS.items():
            yield _against_interpreter(label, cases / file, name, seed)
        compiled = _ours(games.compiled(_class_in(cases / "othello_numpy.py", "Othello"))(), seed)
        times = side_by_side(compiled, _peer("othello", seed))
        yield ratio_row("Othello on arrays, against OpenSpiel's C++", times, "µs")
    for name in _EXAMPLES:
        file = f"{name.lower()}.py"
        yield _against_interpreter(f"`examples/{file}`", EXAMPLES / file, name, seed)
    for label, name in _BREAKTHROUGHS.items():
        ours = _ours(_class_in(EXAMPLES / "breakthrough.py", name)(), seed)
        times = side_by_side(ours, _peer("breakthrough", seed))
        yield ratio_row(f"{label}, against OpenSpiel's C++", times, "µs")


def one_line_start(seed: int) -> Iterator[Row]:
    """From a new process to the first result: with an empty cache, after an edit, and unchanged."""
    text = (EXAMPLES / "breakthrough.py").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        file, env = Path(folder, "game.py"), os.environ | {"UCT_CACHE_DIR": folder}
        spec, edited = f"{file}:CompiledBreakthrough", text.replace("in (0, 7)", "in (7, 0)")
        for work, source in ("an empty cache", text), ("an edit", edited), ("no change", edited):
            file.write_text(source, encoding="utf-8")
            seconds = wall_seconds("-m", "uct", "analyze", spec, "--agent", "ucb1:sims=1", env=env)
            yield Row(f"the first result after {work}", Figure(seconds, "s", ".1f"))


def _class_in(path: Path, name: str) -> type:
    return runpy.run_path(str(path))[name]


def _against_interpreter(label: str, path: Path, name: str, seed: int) -> Row:
    compiled, plain = games.compiled(_class_in(path, name))(), _class_in(path, name)()
    simulations = _INTERPRETED_SIMULATIONS if name.startswith("Othello") else _SIMULATIONS
    times = side_by_side(_ours(compiled, seed), _ours(plain, seed, simulations))
    return ratio_row(f"{label}, against the interpreter", times, "µs")


def _ours(game: object, seed: int, simulations: int = _SIMULATIONS) -> _Cost:
    search = Search(game, UCB1(1), seed)
    search.prepare()
    start = search.game.initial_state()
    return lambda: cpu_seconds(lambda: search.run(start, simulations)) * 1e6 / simulations


def _peer(name: str, seed: int) -> _Cost:
    state = pyspiel.load_game(name).new_initial_state()
    bot = peer_bot(state, _SIMULATIONS, seed)
    return lambda: cpu_seconds(lambda: bot.mcts_search(state)) * 1e6 / _SIMULATIONS
