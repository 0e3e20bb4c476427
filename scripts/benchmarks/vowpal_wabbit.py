"""Vowpal Wabbit on labelled data, with its best setting for shuffled MNIST."""

import time
from typing import Any

import numpy as np
from vowpalwabbit import Workspace

from bandit_core.experiments import Problem

_SETTINGS = "--cb_explore_adf -q sa --squarecb --gamma_scale 100 --quiet"


def vowpal_wabbit(problem: Problem, seed: Any) -> tuple[float, float]:
    """Its average regret and CPU seconds. Writing the features as text is not counted."""
    rounds = [
        ("shared |s " + " ".join(f"{i}:{x[i]:.4g}" for i in np.flatnonzero(x)), rewards)
        for contexts, _, chunk in problem.rounds(problem.default_steps, np.random.default_rng(seed))
        for x, rewards in zip(np.asarray(contexts), chunk, strict=True)
    ]
    learner, dice, earned = Workspace(_SETTINGS), np.random.default_rng(0).random(len(rounds)), 0.0
    start = time.process_time()
    for (shared, rewards), die in zip(rounds, dice, strict=True):
        lines = [shared, *(f"|a {arm}" for arm in range(problem.arms))]
        chances = learner.predict(lines)
        arm = min(int(np.searchsorted(np.cumsum(chances), die)), problem.arms - 1)
        lines[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {lines[arm + 1]}"
        learner.learn(lines)
        earned += rewards[arm]
    return 1 - earned / len(rounds), time.process_time() - start
