"""The rules' defaults on the problems of shops and sites: regret, and starved arms."""

from collections.abc import Iterator
from pathlib import Path

from bandit_core import RULES, Rule
from bandit_core.experiments import (
    Clicks,
    ManyArms,
    Mushroom,
    Problem,
    Revenue,
    SafeArm,
    Sales,
    trial,
)
from bandit_core.support import specs

from .tables import Cell, Headings, Line, mean_of

_SEEDS, _PEER_SEEDS, _STARVATION_SEEDS = 30, 6, 100
#: The rule that was set by hand for each problem.
_BY_HAND = {
    "mushroom": "linucb:normalise=false,ridge=1",
    "clicks": "linucb:ridge=100",
    "revenue": "linucb:ridge=100",
    "many-arms": "bayes-ucb:a=2,b=198,c=0.5",
}


def auto(seed: int, data: Path | None) -> Iterator[Line]:
    """Regret as a share of that of choosing at random. Every rule meets the same rounds."""
    from .vowpal_wabbit import best_runs

    problems = _mushroom(data), Clicks(), Revenue(), ManyArms()
    others = "set by hand", "that rule", "Vowpal Wabbit", "its best setting"
    yield Headings(["problem", "`auto`", "`linucb`", *others])
    for (name, spec), problem in zip(_BY_HAND.items(), problems, strict=True):
        ours, by_hand = (_regrets(problem, each, seed) for each in ("auto", spec))
        linucb: Cell = ""
        peer: Line = "", ""
        if problem.context_shape is not None:
            linucb = mean_of(_regrets(problem, "linucb", seed))
            count = _SEEDS if name == "mushroom" else _PEER_SEEDS
            setting, runs = best_runs(problem, range(seed, seed + count))
            peer = mean_of([run.share for run in runs]), str(setting)
        yield f"`{name}`", mean_of(ours), linucb, mean_of(by_hand), f"`{spec}`", *peer


def starvation(seed: int, data: Path | None) -> Iterator[Line]:
    """The runs in which the best arm ends with under a tenth of the rounds."""
    problems = {"safe arm": SafeArm(), "mushroom": _mushroom(data), "sales": Sales(features=3)}
    yield Headings(["runs starved", *problems])
    contextual = [name for name, rule in RULES.items() if rule.takes_context]
    for name in ("gaussian-thompson", *contextual):
        rule, cells = RULES[name](), []
        for title, problem in problems.items():
            if name not in contextual and title != "sales":
                cells.append("")
                continue
            runs = _runs_for(rule, title)
            starved = sum(trial(problem, rule, seed + run).is_starved for run in range(runs))
            cells.append(f"{starved} of {runs}")
        yield f"`{name}`", *cells


def _runs_for(rule: Rule, title: str) -> int:
    """Fewer where a run takes seconds."""
    is_slow = rule.name in ("neural-linear", "kernel-linrel") or (
        title == "mushroom" and rule.name in ("original-linrel", "sup-linrel")
    )
    return _STARVATION_SEEDS // 10 if is_slow else _STARVATION_SEEDS


def _mushroom(data: Path | None) -> Mushroom:
    if data is None:
        raise FileNotFoundError("--data")
    return Mushroom(data / "mushroom.csv")


def _regrets(problem: Problem, spec: str, seed: int) -> list[float]:
    rule = specs.build(spec, "rule", RULES)
    return [trial(problem, rule, each).regret for each in range(seed, seed + _SEEDS)]
