"""How well `uct plan` does with its defaults, where actions are continuous."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator

from .tables import Figure, Headings, Line

_EPISODES = {"Pendulum-v1": 10}


def control(seed: int) -> Iterator[Line]:
    yield Headings(["environment", "episodes", "mean return", "worst", "seconds an episode"])
    for name, episodes in _EPISODES.items():
        options = "--episodes", str(episodes), "--seed", str(seed * episodes), "--json"
        command, start = [sys.executable, "-m", "uct", "plan", name, *options], time.perf_counter()
        report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds, mean = (time.perf_counter() - start) / episodes, report["mean_return"]
        worst = min(episode["return"] for episode in report["episodes"])
        yield name, str(episodes), *(Figure(each, format=".0f") for each in (mean, worst, seconds))
