"""`Bandit` against river's, and the rules' regret."""

import functools
import time
from collections.abc import Callable, Iterator

import numpy as np
from river import bandit as river
from river import proba

from bandit_core import RULES, UCB1, Bandit, Rule, Thompson
from bandit_core.compiled.memory import Floats
from bandit_core.experiments import Bernoulli, Labelled, Linear, regret, trial
from bandit_core.support import specs

from .measure import ratio_row, side_by_side, wall_seconds
from .tables import Figure, Headings, Line, Row, mean_of, median_of

_ARMS = list(range(10))
_REFERENCE = {  # an independent implementation's regret and standard error
    "ucb1": (593.4, 1.5),
    "ucb1:c=1": (421.6, 1.6),
    "kl-ucb": (261.7, 3.7),
    "thompson": (166.6, 1.6),
    "bayes-ucb": (154.6, 4.0),
    "epsilon-greedy": (153.0, 6.5),
    "ucb-tuned": (146.9, 1.7),
}
_LINEAR = ("linucb", "lints", "linrel", "original-linrel", "sup-linrel")


def bandit_speed(seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    rewards = (rng.random((10_000, 1)) < np.array(Bernoulli.means)).tolist()
    peers: dict[type[Rule], Callable[[], river.base.Policy]] = {
        UCB1: lambda: river.UCB(delta=1),
        Thompson: lambda: river.ThompsonSampling(proba.Beta()),
    }
    for rule, peer in peers.items():
        theirs = functools.partial(_river_step, peer, rewards)
        times = side_by_side(functools.partial(_our_step, rule(), rewards), theirs)
        yield ratio_row(f"select + update, {rule.name}", times, "µs")
        times = side_by_side(functools.partial(_experiment_step, rule()), theirs)
        yield ratio_row(f"a step of a regret experiment, {rule.name}", times, "µs")

    chunks = list(Linear(10, 20, shared=True).rounds(10_000, rng))
    contexts = np.concatenate([np.asarray(chunk.contexts) for chunk in chunks])
    rewards = np.concatenate([chunk.rewards for chunk in chunks]).tolist()
    theirs = functools.partial(_river_step, river.LinUCBDisjoint, rewards[:1000], contexts)
    for name in (*_LINEAR, "kernel-linrel", "neural-linear"):
        times = side_by_side(functools.partial(_our_step, RULES[name](), rewards, contexts), theirs)
        yield ratio_row(f"select + update, 20 features, {name}", times, "µs")

    code = "from bandit_core import *; Bandit(Thompson(), 10).select()"
    starts = [wall_seconds("-c", code) for _ in range(4)]
    yield Row("import to first select, warm", median_of(starts[1:], "s"))


def bandit_regret(seed: int) -> Iterator[Line]:
    names = [*_REFERENCE, "gittins"]
    rules = [specs.build(spec, "rule", RULES) for spec in names]
    results = regret(Bernoulli(), rules, 10_000, 1000, seed, workers=1)
    yield Headings(["rule", "ours", "theirs"])
    for spec, result in zip(names, results, strict=True):
        ours = Figure(result.regret[-1], format=".1f", error=result.regret_error[-1])
        known = _REFERENCE.get(spec)
        yield f"`{spec}`", ours, Figure(known[0], format=".1f", error=known[1]) if known else ""


def small_sets(seed: int) -> Iterator[Line]:
    """Average regret over one pass through each of scikit-learn's small data sets."""
    from sklearn import datasets

    from .vowpal_wabbit import best_runs

    names, seeds = ("auto", "linucb", "kernel-linrel", "neural-linear"), range(seed, seed + 9)
    yield Headings(["data", *(f"`{name}`" for name in names), "Vowpal Wabbit", "its best setting"])
    for name in ("iris", "wine", "breast_cancer", "digits"):
        problem = Labelled(*getattr(datasets, f"load_{name}")(return_X_y=True))
        at_random = 1 - 1 / problem.arms
        ours = [[trial(problem, RULES[r](), s).regret * at_random for s in seeds] for r in names]
        setting, runs = best_runs(problem, seeds)
        yield name, *map(mean_of, [*ours, [run.regret for run in runs]]), str(setting)


def _our_step(rule: Rule, rewards: list[list[float]], contexts: Floats | None = None) -> float:
    given = [None] * len(rewards) if contexts is None else list(contexts)
    warm = Bandit(rule, 10)
    warm.simulate(rewards[:50], contexts if contexts is None else contexts[:50])
    warm.update(warm.select(given[0]), 0, given[0])
    bandit, start = Bandit(rule, 10), time.process_time()
    for row, context in zip(rewards, given, strict=True):
        arm = bandit.select(context)
        bandit.update(arm, row[arm], context)
    return (time.process_time() - start) / len(rewards) * 1e6


def _experiment_step(rule: Rule) -> float:
    regret(Bernoulli(), [rule], 1, 1)
    start = time.process_time()
    regret(Bernoulli(), [rule], 10_000, 100, workers=1)
    return time.process_time() - start


def _river_step(
    make: Callable[[], river.base.Policy],
    rewards: list[list[float]],
    contexts: Floats | None = None,
) -> float:
    given = (
        [] if contexts is None else [dict(enumerate(x)) for x in contexts[: len(rewards)].tolist()]
    )
    policy, start = make(), time.process_time()
    if given:
        for row, context in zip(rewards, given, strict=True):
            arm = policy.pull(_ARMS, context=context)
            policy.update(arm, context, row[arm])
    else:
        for row in rewards:
            arm = policy.pull(_ARMS)
            policy.update(arm, row[arm])
    return (time.process_time() - start) / len(rewards) * 1e6
