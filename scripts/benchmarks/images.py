"""Neural Linear's defaults on 20,480 images, a `select` and an `update` at a time."""

import time
from collections.abc import Iterator

import numpy as np

from bandit_core import Bandit, NeuralLinear
from bandit_core.experiments import MNIST

from .measure import Row
from .vowpal_wabbit import vowpal_wabbit


def images(seed: int, mnist: str | None, fashion: str | None) -> Iterator[Row]:
    _play(MNIST(mnist), seed, steps=40)
    ours, seconds = _play(MNIST(mnist), seed)
    peer, peer_seconds = vowpal_wabbit(MNIST(mnist), seed)
    is_met = ours <= min(0.074, peer / 2)
    yield Row("MNIST, average regret", f"{ours:.4f}", f"{peer:.4f}", "", "0.074, and half", is_met)
    times, ratio = (f"{seconds:.1f} s", f"{peer_seconds:.1f} s"), seconds / peer_seconds
    yield Row("MNIST, CPU time", *times, f"{ratio:.1f} times as long", "at most 4", ratio <= 4)
    in_order, _ = _play(MNIST(mnist, "sorted"), seed)
    yield Row(
        "MNIST sorted by label", f"{in_order:.4f}", "", "", "at most +0.03", in_order <= ours + 0.03
    )
    if fashion:
        ours, peer = _play(MNIST(fashion), seed)[0], vowpal_wabbit(MNIST(fashion), seed)[0]
        yield Row("Fashion-MNIST, average regret", f"{ours:.4f}", f"{peer:.4f}", "", "", None)


def _play(problem: MNIST, seed: int, steps: int = 20_480) -> tuple[float, float]:
    chunks = list(problem.rounds(steps, np.random.default_rng(seed)))
    bandit, earned, start = Bandit(NeuralLinear(), problem.arms, seed), 0.0, time.process_time()
    for contexts, _, chunk in chunks:
        for context, rewards in zip(np.asarray(contexts), chunk.tolist(), strict=True):
            arm = bandit.select(context)
            bandit.update(arm, rewards[arm], context)
            earned += rewards[arm]
    return 1 - earned / steps, time.process_time() - start
