"""How often the 95% intervals of `table` and `evaluate` hold the truth."""

from collections.abc import Iterator, Sequence
from typing import SupportsFloat

import numpy as np

from bandit_core import Auto, Bandit
from bandit_core.experiments import Bernoulli, Log, Problem, Sales, evaluate

from .tables import Figure, Headings, Line

_ARMS, _ROWS, _LOGS, _TRUE_RUNS = 5, 5000, 100, 400
_PROBLEMS = {
    "coins, 0.3 to 0.7": Bernoulli(np.linspace(0.3, 0.7, _ARMS)),
    "clicks, 0.2% to 1%": Bernoulli(np.linspace(0.002, 0.01, _ARMS)),
    "sales, 1% to 3%, lognormal": Sales(np.linspace(0.01, 0.03, _ARMS).tolist(), spread=1),
}
_SKEWED = 3.0 ** -np.arange(_ARMS)
#: Each arm's fixed chance, or the floor of a bandit that learns.
_LOGGERS = {
    "uniform": np.ones(_ARMS) / _ARMS,
    "skewed, 81 to 1": _SKEWED / _SKEWED.sum(),
    "`auto`, `floor=0.05`": 0.05,
    "`auto`": 0.0,
}
_FIXED = np.vstack([np.eye(_ARMS)[[0, -1]], np.ones(_ARMS) / _ARMS])
_JUDGED = "fixed", "difference", "learner"

#: An estimate's mean, low and high, and the truth.
Found = tuple[float | None, float, float, float]


def coverage(seed: int) -> Iterator[Line]:
    """A log that cannot tell is left out of the coverage, and counted in the last column."""
    yield Headings(["rewards", "logger", "`table`", *_JUDGED, "gave a figure"])
    for name, problem in _PROBLEMS.items():
        means = _rounds(problem, seed)[0]
        learnt = _learning_curve(problem, seed + _LOGS)
        for title, logger in _LOGGERS.items():
            tables: list[bool] = []
            fixed: list[list[Found]] = [[] for _ in _FIXED]
            differences, learner = [], []
            for run in range(seed, seed + _LOGS):
                log = _log(problem, logger, run)
                bandit = problem.new_bandit(Auto(), run)
                bandit.update_many(log.arms, log.rewards)
                tables += [row.low <= means[row.arm] <= row.high for row in bandit.table()]
                for chances, results in zip(_FIXED, fixed, strict=True):
                    found = evaluate(log, dict(enumerate(chances)), run)
                    results.append((*found.estimate[:3], chances @ means))
                gap = evaluate(log, {_ARMS - 1: 1}, run, against=dict(enumerate(_FIXED[-1])))
                assert gap.over_other is not None
                differences.append((*gap.over_other[:3], means[-1] - means.mean()))
                found = evaluate(log, Auto(), run)
                learner.append((*found.estimate[:3], learnt[(found.decisions or 1) - 1]))
            told = np.mean([mean is not None for each in (*fixed, learner) for mean, *_ in each])
            judged = map(_judged, (fixed, [differences], [learner]))
            yield name, title, _share(np.mean(tables)), *judged, _share(told)


def _share(share: SupportsFloat) -> Figure:
    return Figure(float(share), format=".0%")


def _judged(policies: Sequence[Sequence[Found]]) -> list[Figure]:
    """The coverage, and the median width over that which would just cover in 95% of the logs."""
    held, ratios = [], []
    for results in policies:
        mean, low, high, truth = np.array([each for each in results if each[0] is not None]).T
        held += list((low <= truth) & (truth <= high))
        ratios.append(np.median(high - low) / (2 * np.quantile(abs(mean - truth), 0.95)))
    return [_share(np.mean(held)), Figure(float(np.mean(ratios)), "x", ".1f")]


def _rounds(problem: Problem, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The arms' means, and what each would pay in each round."""
    chunks = list(problem.rounds(_ROWS, np.random.default_rng(seed)))
    return chunks[0].means, np.concatenate([chunk.rewards for chunk in chunks])


def _log(problem: Problem, logger: np.ndarray | float, seed: int) -> Log:
    _, rewards = _rounds(problem, seed)
    if isinstance(logger, np.ndarray):
        arms = np.random.default_rng([seed, 1]).choice(_ARMS, _ROWS, p=logger)
        return Log(arms.tolist(), rewards[np.arange(_ROWS), arms], logger[arms])
    bandit, rows = Bandit(Auto(), _ARMS, seed, floor=logger), []
    for paid in rewards.tolist():
        decision = bandit.decide()
        bandit.update(decision, paid[decision.arm])
        rows.append((decision.arm, paid[decision.arm], decision.probability))
    played, earned, probabilities = zip(*rows, strict=True)
    return Log(played, np.array(earned), np.array(probabilities))


def _learning_curve(problem: Problem, seed: int) -> np.ndarray:
    """Auto's true mean reward over its first so many decisions, from runs with no log."""
    total = np.zeros(_ROWS)
    for run in range(seed, seed + _TRUE_RUNS):
        means, rewards = _rounds(problem, run)
        total += means[Bandit(Auto(), _ARMS, run).simulate(rewards)]
    return total.cumsum() / _TRUE_RUNS / np.arange(1, _ROWS + 1)
