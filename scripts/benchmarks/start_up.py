"""From starting the command to its first move, and from Ctrl-C to its end."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .measure import wall_seconds
from .tables import Figure, Headings, Line, median_of


def start_up(seed: int, beside: Sequence[str] | None) -> Iterator[Line]:
    """`beside` is the name and the folder of another release, which is timed in turn with ours."""
    name, folder = beside or ("", None)
    if folder and not (package := Path(folder, "uct")).is_dir():
        raise FileNotFoundError(package)
    yield Headings(["first move", "cold", "warm", f"{name}, cold", f"{name}, warm"])
    for game, agent in [
        ("connect-four", "best:sims=1000"),
        ("go", "best:sims=1000"),
        ("connect-four", "gittins:sims=1000"),
    ]:
        command = f"-m uct play {game} --first agent --agent {agent} --seed {seed}".split()
        ours = _cold_and_warm(command)
        # With -P, Python does not find our own packages in the current folder first.
        theirs = _cold_and_warm(["-P", *command], PYTHONPATH=folder) if folder else ("", "")
        yield f"{game}, `{agent}`", *ours, *theirs
    yield Headings(["search", "from Ctrl-C to exit"])
    yield "go 13x13", Figure(_interrupt_seconds(), "s")


def _cold_and_warm(command: list[str], **variables: str) -> Line:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | variables | {"UCT_CACHE_DIR": cache}
        cold, *warm = (wall_seconds(*command, env=environment) for _ in range(4))
    return Figure(cold, "s"), median_of(warm, "s")


def _interrupt_seconds() -> float:
    arguments = ["-m", "uct", "analyze", "go:size=13", "--agent"]
    wall_seconds(*arguments, "best:sims=1")
    command = [sys.executable, *arguments, "best:time=60"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        time.sleep(3)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
    return time.perf_counter() - start
