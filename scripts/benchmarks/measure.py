"""Ways to time two programs side by side."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .tables import Figure, Row

EXAMPLES = Path(__file__).parents[2] / "examples"


class Comparison(NamedTuple):
    """Our cost and a peer's, and the peer's over ours in each of the trials behind them."""

    ours: float
    peer: float
    ratios: Sequence[float] = ()

    def scaled(self, factor: float) -> "Comparison":
        return self._replace(ours=self.ours * factor, peer=self.peer * factor)


def side_by_side(
    ours: Callable[[], float], peer: Callable[[], float], rounds: int = 3
) -> Comparison:
    """The median of each measurement, taken in turns so that any drift affects both alike."""
    return _summary([Comparison(ours(), peer()) for _ in range(rounds)], statistics.median)


def over_seeds(trials: Iterable[Comparison]) -> Comparison:
    """The mean costs of a trial for each seed."""
    return _summary(list(trials), statistics.mean)


def _summary(trials: list[Comparison], average: Callable[[list[float]], float]) -> Comparison:
    ours, peer = average([t.ours for t in trials]), average([t.peer for t in trials])
    return Comparison(ours, peer, [trial.peer / trial.ours for trial in trials])


def ratio_row(work: str, costs: Comparison, unit: str, decimals: int = 1) -> Row:
    """The ratio is the peer's cost over ours, with its lowest and highest in any one trial."""
    low, high = (min(costs.ratios), max(costs.ratios)) if costs.ratios[1:] else (None, None)
    ratio = Figure(costs.peer / costs.ours, "x", f".{decimals}f", low=low, high=high)
    return Row(work, Figure(costs.ours, unit), Figure(costs.peer, unit), ratio)


def cpu_seconds(work: Callable[[], object], at_least: float = 0.05) -> float:
    """The mean CPU time of `work`, repeated until the time can be measured."""
    start, calls = time.process_time(), 0
    while not calls or time.process_time() - start < at_least:
        work()
        calls += 1
    return (time.process_time() - start) / calls


def wall_seconds(*arguments: str, env: Mapping[str, str] | None = None) -> float:
    """The time that a fresh Python takes to run with `arguments`."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, input=b"", env=env
    )
    return time.perf_counter() - start
