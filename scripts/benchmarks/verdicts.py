"""How often `verdict` is wrong when it is asked again and again, and how soon it names a winner."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bandit_core import UCB1, Auto, Bandit, Decision, Rule, Thompson

from .tables import Figure, Headings, Line, share

_ROUNDS, _RUNS = 20_000, 400
_SERVED_ROUNDS, _SERVED_RUNS = 10_000, 100  # where each decision is a call from Python
_LOOKS = 25  # the next look is after a further 1 / _LOOKS of the rounds so far
_WAIT = 500  # rounds, before a late reward is reported

Draw = Callable[[np.random.Generator, int], np.ndarray]


class _Case(NamedTuple):
    means: Sequence[float]  # if shown to all
    draw: Draw | None = None  # what each arm would pay in each round; by default, clicks
    rule: Rule = Auto()
    floor: float = 0.0
    loyal: Sequence[float] | None = None  # the rates of a fifth, whom the context names
    has_candidates: bool = False
    late: float | None = None  # the reward that comes late; a 0 stands in for a late sale
    is_steady: bool = True  # whether the rewards so far have the `means`


class _Outcome(NamedTuple):
    is_wrong: bool
    has_missed: bool  # an arm's interval did not hold its mean
    has_understated: bool  # the leader lost more than `regret`
    settled_at: float


def _sales(rng: np.random.Generator, rounds: int) -> np.ndarray:
    return (rng.random((rounds, 2)) < 0.03) * rng.lognormal(3.5, 1, (rounds, 2))


def _rising(rng: np.random.Generator, rounds: int) -> np.ndarray:
    return 1.0 * (rng.random((rounds, 2)) < np.where(np.arange(rounds) < 2000, 0.05, 0.3)[:, None])


def _swinging(rng: np.random.Generator, rounds: int) -> np.ndarray:
    return 1.0 * (rng.random((rounds, 2)) < 0.15 + 0.1 * np.sin(np.arange(rounds) / 400)[:, None])


_EQUAL = {
    "2 at 5%": _Case([0.05] * 2),
    "2 at 5%, `thompson`": _Case([0.05] * 2, rule=Thompson()),
    "2 at 50%, `ucb1`": _Case([0.5] * 2, rule=UCB1()),
    "2 at 5%, `floor=1`": _Case([0.05] * 2, floor=1),
    "8 at 5%": _Case([0.05] * 8),
    "3% buy, for a lognormal price": _Case([0.03 * math.exp(4)] * 2, _sales),
    "normal, with deviations of 1 and 20": _Case(
        [100] * 2, lambda rng, rounds: rng.normal(100, [1, 20], (rounds, 2))
    ),
    "both rise from 5% to 30%": _Case([0, 0], _rising, is_steady=False),
    "both swing between 5% and 25%": _Case([0, 0], _swinging, is_steady=False),
    "2 at 10%, with late zeros": _Case([0.1] * 2, late=0),
    "2 at 10%, with late sales": _Case([0.1] * 2, late=1, is_steady=False),
    "each is better in one context": _Case([0.12] * 2, loyal=[0.2, 0.4]),
    "the same, `floor=0.1`": _Case([0.12] * 2, loyal=[0.2, 0.4], floor=0.1),
    "the same, as candidates": _Case([0.12] * 2, loyal=[0.2, 0.4], floor=0.1, has_candidates=True),
}
_UNEQUAL = {
    "30% and 50%": _Case([0.3, 0.5]),
    "10% and 15%": _Case([0.1, 0.15]),
    "5% and 7%": _Case([0.05, 0.07]),
    "10%, and three at 5%": _Case([0.1, 0.05, 0.05, 0.05]),
    "20% and 40%, with contexts": _Case([0.2, 0.4], loyal=[0.4, 0.6]),
}
_FLOORS = 0.0, 0.1, 1.0


def verdicts(seed: int) -> Iterator[Line]:
    yield Headings(["equal arms", "names a winner", "an interval misses"])
    for name, case in _EQUAL.items():
        wrong, missed, _, _ = _outcomes(case, seed).mean(axis=0)
        yield name, share(wrong), share(missed) if case.is_steady else ""
    floors = [f"`floor={floor:g}`" for floor in _FLOORS]
    yield Headings(["unequal arms", *floors, "wrong winner", "`regret` too low"])
    for name, case in _UNEQUAL.items():
        found = np.array([_outcomes(case._replace(floor=floor), seed) for floor in _FLOORS])
        wrong, _, understated, _ = found.mean(axis=1).max(axis=0)
        yield name, *map(_time, found[..., -1]), share(wrong), share(understated)


def _time(settled_at: np.ndarray) -> Figure:
    median = float(np.median(settled_at))
    if median < math.inf:
        return Figure(round(median, -1), format=",.0f")
    return Figure(float(np.isfinite(settled_at).mean()), "settled", ".0%")


def _outcomes(case: _Case, seed: int) -> np.ndarray:
    is_served = case.loyal is not None or case.late is not None
    runs, rounds = (_SERVED_RUNS, _SERVED_ROUNDS) if is_served else (_RUNS, _ROUNDS)
    return np.array([_watched(case, rounds, run) for run in range(seed, seed + runs)])


def _watched(case: _Case, rounds: int, seed: int) -> _Outcome:
    means, best = case.means, max(case.means)
    bandit = Bandit(case.rule, None if case.has_candidates else len(means), seed, floor=case.floor)
    is_wrong = has_missed = has_understated = False
    settled_at = math.inf
    for done in _play(bandit, case, rounds, np.random.default_rng([seed, 1])):
        winner, leader, regret, rows, _ = bandit.verdict()
        if winner is not None:
            settled_at = min(settled_at, done)
            is_wrong |= sum(mean >= means[winner] for mean in means) > 1
        has_missed |= any(not row.low <= means[row.arm] <= row.high for row in rows)
        has_understated |= leader is not None and best - means[leader] > regret
    return _Outcome(is_wrong, has_missed, has_understated, settled_at)


def _play(bandit: Bandit, case: _Case, rounds: int, rng: np.random.Generator) -> Iterator[int]:
    """Give the count of rounds so far at each look."""
    rates, is_loyal = np.array(case.means), rng.random(rounds) < 0.2
    if case.loyal is not None:
        rates = np.where(is_loyal[:, None], case.loyal, (5 * rates - case.loyal) / 4)
    paid = case.draw(rng, rounds) if case.draw else 1.0 * (rng.random((rounds, 1)) < rates)
    items = list(range(len(case.means))) if case.has_candidates else None
    waiting: deque[tuple[int, Decision]] = deque()
    done = 0
    while done < rounds:
        part = range(done, done := min(done + 1 + done // _LOOKS, rounds))
        if case.loyal is None and case.late is None:
            bandit.simulate(paid[part.start : done])
            part = range(0)
        for step in part:
            context = {"kind": "loyal" if is_loyal[step] else "new"} if case.loyal else None
            decision = bandit.decide(context, candidates=items)
            if (reward := paid[step, decision.arm]) != case.late:
                bandit.update(decision, reward)
            else:
                waiting.append((step + _WAIT, decision))
                if case.late:
                    bandit.update(decision, 0.0)
            while case.late is not None and waiting and waiting[0][0] <= step:
                bandit.update(waiting.popleft()[1], case.late, replaces=0.0 if case.late else None)
        yield done
