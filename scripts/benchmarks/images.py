"""Neural Linear's defaults on 20,480 images, a `select` and an `update` at a time."""

import time
from collections.abc import Iterator

import numpy as np

from bandit_core import Bandit, NeuralLinear
from bandit_core.experiments import MNIST

from .tables import Figure, Headings, Line, mean_of
from .vowpal_wabbit import best_runs


def images(seed: int, mnist: str | None, fashion: str | None) -> Iterator[Line]:
    problems = {"MNIST": MNIST(mnist), "MNIST sorted by label": MNIST(mnist, "sorted")}
    problems |= {"Fashion-MNIST": MNIST(fashion)} if fashion else {}
    seeds = range(seed, seed + 3)
    _play(problems["MNIST"], seed, steps=40)
    yield Headings(
        ["data", "`neural-linear`", "Vowpal Wabbit", "CPU seconds, each", "its best setting"]
    )
    for name, problem in problems.items():
        ours, seconds = zip(*(_play(problem, each) for each in seeds), strict=True)
        setting, runs = best_runs(problem, seeds)
        peer, _, peer_seconds = zip(*runs, strict=True)
        times = [Figure(float(np.mean(each)), format=".1f") for each in (seconds, peer_seconds)]
        yield name, mean_of(ours), mean_of(peer), times, str(setting)


def _play(problem: MNIST, seed: int, steps: int = 20_480) -> tuple[float, float]:
    chunks = list(problem.rounds(steps, np.random.default_rng(seed)))
    bandit, earned, start = Bandit(NeuralLinear(), problem.arms, seed), 0.0, time.process_time()
    for contexts, _, chunk in chunks:
        for context, rewards in zip(np.asarray(contexts), chunk.tolist(), strict=True):
            arm = bandit.select(context)
            bandit.update(arm, rewards[arm], context)
            earned += rewards[arm]
    return 1 - earned / steps, time.process_time() - start
