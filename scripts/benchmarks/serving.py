"""A service's calls, with named features, against Vowpal Wabbit's from Python."""

import functools
import time
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from vowpalwabbit import Workspace

from bandit_core import Auto, Bandit, LinUCB, Rule, Thompson

from .measure import cpu_seconds, ratio_row, side_by_side
from .tables import Figure, Row
from .vowpal_wabbit import draw

Features = Mapping[str, str | float]

_ARMS, _REQUESTS = 10, 5000
_CANDIDATES, _CATALOGUE, _SHOP_REQUESTS = 100, 1000, 300
_CLICK_RATE = 0.1


def serving(seed: int) -> Iterator[Row]:
    """Both start from dicts, so Vowpal Wabbit's time includes writing them as its lines of text."""
    rng = np.random.default_rng(seed)
    visitors = [_features("v", 5, 5, rng) for _ in range(_REQUESTS)]
    clicks = (1.0 * (rng.random((_REQUESTS, _CANDIDATES)) < _CLICK_RATE)).tolist()
    for rule in (Auto(), LinUCB()):
        _our_step(rule, visitors[:200], clicks)
        ours = functools.partial(_our_step, rule, visitors, clicks)
        times = side_by_side(ours, functools.partial(_peers_step, visitors, clicks))
        yield ratio_row(f"decide + update, 10 features, 10 arms, {rule.name}", times, "µs")

    yield from _many_decisions(visitors, clicks)

    catalogue = [_features("i", 3, 2, rng) for _ in range(_CATALOGUE)]
    offers = [
        {f"sku{n}": catalogue[n] for n in rng.choice(_CATALOGUE, _CANDIDATES, replace=False)}
        for _ in range(_SHOP_REQUESTS)
    ]
    _our_choice(visitors, offers[:5], clicks)
    times = side_by_side(
        functools.partial(_our_choice, visitors, offers, clicks),
        functools.partial(_peers_choice, visitors, offers, clicks),
    )
    yield ratio_row("decide among 100 candidates of 5 features, auto", times, "µs")

    for arms in 10, 1000:
        bandit = Bandit(Thompson(), arms, seed)
        bandit.simulate(1.0 * (rng.random((10_000, 1)) < rng.beta(2, 18, arms)))
        bandit.update(bandit.decide(), 0)
        seconds = cpu_seconds(lambda b=bandit: b.update(b.decide(), 0), 0.02)  # type: ignore[misc]
        yield Row(f"decide + update, thompson, {arms:,} arms", Figure(1e6 * seconds, "µs"))
    for rule in (Auto(), LinUCB()):
        work = f"the slowest of 20,000 updates, 1,000 arms, 100 features, {rule.name}"
        for label in work, "the same, for a second bandit in the process":
            yield Row(label, Figure(_slowest_update(rule, rng), "ms"))


def _features(prefix: str, categories: int, numbers: int, rng: np.random.Generator) -> Features:
    texts = {f"{prefix}c{n}": f"k{rng.integers(4 * (n + 1))}" for n in range(categories)}
    return {**texts, **{f"{prefix}n{n}": round(rng.normal(), 3) for n in range(numbers)}}


def _text(features: Features) -> str:
    return " ".join([f"{k}={v}" if type(v) is str else f"{k}:{v}" for k, v in features.items()])


def _our_step(rule: Rule, visitors: list[Features], clicks: list[list[float]]) -> float:
    bandit, start = Bandit(rule, _ARMS, 0, floor=0.05), time.process_time()
    for visitor, paid in zip(visitors, clicks, strict=False):
        decision = bandit.decide(visitor)
        bandit.update(decision, paid[decision.arm])
    return (time.process_time() - start) / len(visitors) * 1e6


def _peers_step(visitors: list[Features], clicks: list[list[float]]) -> float:
    """Its fastest way to explore: epsilon-greedy, with a model for each arm."""
    learner = Workspace(f"--cb_explore {_ARMS} --epsilon 0.05 --quiet")
    dice, start = np.random.default_rng(0).random(len(visitors)).tolist(), time.process_time()
    for visitor, paid, die in zip(visitors, clicks, dice, strict=True):
        chances = learner.predict(text := f"| {_text(visitor)}")
        arm = draw(chances, die)
        learner.learn(f"{arm + 1}:{-paid[arm]}:{chances[arm]} {text}")
    return (time.process_time() - start) / len(visitors) * 1e6


def _many_decisions(visitors: list[Features], clicks: list[list[float]]) -> Iterator[Row]:
    """The peer is our own `decide`, in a loop over dicts that are ready."""
    bandit = Bandit(Auto(), _ARMS, 0, floor=0.05)
    bandit.simulate(np.array(clicks)[:, :_ARMS], visitors)
    loop = functools.partial(cpu_seconds, lambda: [bandit.decide(each) for each in visitors], 0.3)
    for form, given in ("list", visitors), ("DataFrame", pd.DataFrame(visitors)):
        bandit.decide_many(given)
        many = functools.partial(cpu_seconds, functools.partial(bandit.decide_many, given), 0.3)
        times = side_by_side(many, loop).scaled(1e6 / len(visitors))
        yield ratio_row(f"decide_many for a {form}, against a loop of decide", times, "µs")


def _our_choice(
    visitors: list[Features], offers: list[dict[str, Features]], clicks: list[list[float]]
) -> float:
    """Both learn after each request, and only the choice is timed."""
    bandit, seconds = Bandit(Auto(), seed=0, floor=0.05), 0.0
    for visitor, offer, paid in zip(visitors, offers, clicks, strict=False):
        start = time.process_time()
        decision = bandit.decide(visitor, candidates=offer)
        seconds += time.process_time() - start
        bandit.update(decision, paid[0])
    return seconds / len(offers) * 1e6


def _peers_choice(
    visitors: list[Features], offers: list[dict[str, Features]], clicks: list[list[float]]
) -> float:
    learner, seconds = Workspace("--cb_explore_adf -q sa --epsilon 0.05 --quiet"), 0.0
    dice = np.random.default_rng(0).random(len(offers)).tolist()
    for visitor, offer, paid, die in zip(visitors, offers, clicks, dice, strict=False):
        start = time.process_time()
        items = [f"|a {name} {_text(item)}" for name, item in offer.items()]
        chances = learner.predict(lines := [f"shared |s {_text(visitor)}", *items])
        arm = draw(chances, die)
        seconds += time.process_time() - start
        lines[arm + 1] = f"0:{-paid[0]}:{chances[arm]} {items[arm]}"
        learner.learn(lines)
    return seconds / len(offers) * 1e6


def _slowest_update(rule: Rule, rng: np.random.Generator) -> float:
    bandit, slowest = Bandit(rule, 1000, 0), 0.0
    bandit.update(0, 0, rng.normal(size=100))  # makes the model, and loads the compiled code
    for arm in rng.integers(1000, size=20_000).tolist():
        context, reward = rng.normal(size=100), float(rng.random() < _CLICK_RATE)
        start = time.process_time()
        bandit.update(arm, reward, context)
        slowest = max(slowest, time.process_time() - start)
    return slowest * 1e3
