"""How soon `uct play` has its board up on the full screen, and how soon it answers a key."""

import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .tables import Figure, Headings, Line

_ROOT = Path(__file__).parents[2]
_KEYS = "vwxyz"  # letters that nothing else on the prompt's line has


def screen(seed: int) -> Iterator[Line]:
    """Each run has an empty cache, and goes on until the agent has replied."""
    terminal_class = runpy.run_path(str(_ROOT / "tests/support/terminal.py"))["Terminal"]
    pig = f"{_ROOT}/examples/pig.py:Pig:players=2,goal=100"
    yield Headings(["game", "board up and a move taken", "a key's echo, median", "longest"])
    for name, game, move in [
        ("connect-four", "connect-four", "4"),
        ("go", "go", "e5\r"),
        ("Pig in plain Python", f"{pig} --first agent", "\x1b[H"),
    ]:
        command = [sys.executable, *f"-m uct play {game} --seed {seed}".split()]
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            terminal = terminal_class(command, UCT_CACHE_DIR=cache)
            terminal.wait_for("Quit")
            terminal.send(move)
            terminal.wait_for(r" 1\. |Compiling")
            first, waits = time.perf_counter() - start, list[float]()
            while "The agent plays" not in terminal.text:
                typed, start = _KEYS[len(waits) % len(_KEYS)], time.perf_counter()
                terminal.send("^U", typed)
                terminal.wait_for(f" {typed}▏")
                waits.append(time.perf_counter() - start)
                time.sleep(0.1)
            terminal.send("^Q")
            terminal.finish()
        echoes = (Figure(1e3 * wait, "ms") for wait in (statistics.median(waits), max(waits)))
        yield name, Figure(first, "s"), *echoes
