"""`uct evaluate`: what each policy would have earned on a log."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from bandit_core import RULES, Bandit, experiments, make_rule
from bandit_core.experiments import Estimate, Evaluation, Log
from bandit_core.experiments.evaluation import ESTIMATORS, Policy, assess
from bandit_core.rule_specs import parse_rule
from bandit_core.support import checks
from bandit_core.support.user_files import names_a_file

from .options import AsJson, Seed, completing
from .terminal import compiling, new_console, new_table, print_json
from .text import printable

_LOG_HELP = (
    "A CSV file with each decision's arm, reward and probability, or a file of a bandit's decisions"
    " as lines of JSON, each with a reward. Either may be gzipped."
)
_POLICY_HELP = (
    "A rule such as thompson or file.py:ClassName, which learns as it goes;"
    " a saved bandit's file; or fixed chances, as in fixed:coat or fixed:coat=0.7,shirt=0.3."
)
_CONTEXT_HELP = "The columns that contextual rules see, between commas; by default all the others."
_CATEGORIES_HELP = "The context's columns whose numbers are only codes, between commas."
_CANDIDATES_HELP = "A CSV file of the items on offer: the log's arm column, and their features."
_RANGE_HELP = "The least and the most that a reward can be, if the log does not show them."
_RULES_HELP = "The code of a saved bandit's rule, if it is your own: file.py:ClassName."
_LEARNERS = (
    "A rule can be followed for as many decisions as the rows times their least probability."
)
_RANDOM_HELP = "For a log without probabilities: each arm had the same chance in every row."
_NO_PROBABILITIES = "They are taken to have been made at random, at each arm's overall rate."
_FIXED = "fixed:"


def _column(holds: str) -> typer.models.OptionInfo:
    described = f"The column of {holds}: its heading, or its number from 1."
    option: typer.models.OptionInfo = typer.Option(metavar="COL", help=described)
    return option


def evaluate(
    path: Annotated[Path, typer.Argument(metavar="LOG", help=_LOG_HELP)],
    policy_specs: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY...", help=_POLICY_HELP, autocompletion=completing(RULES.keys)
        ),
    ],
    arm: Annotated[str | None, _column("arms")] = None,
    reward: Annotated[str | None, _column("rewards")] = None,
    probability: Annotated[str | None, _column("probabilities")] = None,
    at_random: Annotated[bool, typer.Option("--at-random", help=_RANDOM_HELP)] = False,
    context: Annotated[str | None, typer.Option(metavar="COLUMNS", help=_CONTEXT_HELP)] = None,
    categories: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help=_CATEGORIES_HELP)
    ] = None,
    candidates: Annotated[Path | None, typer.Option(metavar="FILE", help=_CANDIDATES_HELP)] = None,
    reward_range: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help=_RANGE_HELP)
    ] = None,
    rules: Annotated[list[str] | None, typer.Option(metavar="RULE", help=_RULES_HELP)] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    with compiling():
        for spec in rules or ():
            parse_rule(spec)
        policies = list(map(_policy, policy_specs))
        log = experiments.read_log(
            path,
            False if context is None else context.split(","),
            arm=arm,
            reward=reward,
            probability=probability,
            categories=categories.split(",") if categories else (),
        )
        items = None if candidates is None else experiments.read_candidates(candidates, arm)
        found = [assess(log, each, seed, items, reward_range, at_random) for each in policies]
    results = [each.evaluation for each in found]
    differences = [
        (first, second, one.minus(other))
        for (first, one), (second, other) in itertools.combinations(
            zip(policy_specs, found, strict=True), 2
        )
    ]
    if as_json:
        summary = {"rows": len(log.arms), "arms": len(set(log.arms))}
        summary |= {"has_probabilities": log.probabilities is not None}
        rows = list(map(_as_dict, policy_specs, results))
        pairs = [{"first": one, "second": two, **gap._asdict()} for one, two, gap in differences]
        mean = float(log.rewards.mean())
        print_json({**summary, "logged_mean": mean, "rules": rows, "differences": pairs})
    else:
        console = new_console()
        _show(console, log, policy_specs, results)
        _show_differences(console, differences)


def _policy(spec: str) -> Policy:
    if spec.strip().lower().startswith(_FIXED):
        return _fixed_chances(spec.strip()[len(_FIXED) :])
    is_rule = spec.strip().lower() in RULES or names_a_file(spec)
    if not is_rule and (Path(spec).is_file() or (spec.endswith(".npz") and "=" not in spec)):
        return Bandit.load(spec)
    return make_rule(spec)


def _fixed_chances(text: str) -> dict[str, float]:
    """Arms are the user's own names, so they keep their spelling, unlike a spec's settings."""
    if "=" not in text:
        return {text.strip(): 1.0}
    chances: dict[str, float] = {}
    for part in text.split(","):
        arm, _, chance = map(str.strip, part.rpartition("="))
        try:
            chances[arm] = chances.get(arm, 0) + float(chance)
        except ValueError:
            raise ValueError(f"fixed: write ARM=CHANCE, not {checks.shown(part)}") from None
    return chances


def _as_dict(spec: str, result: Evaluation) -> dict[str, object]:
    names = "estimate", *ESTIMATORS, "over_logger"
    fields = {key: value for key, value in result._asdict().items() if key != "over_other"}
    return {"rule": spec, **fields, **{name: getattr(result, name)._asdict() for name in names}}


def _show(console: Console, log: Log, names: Sequence[str], results: Sequence[Evaluation]) -> None:
    rows, arms = len(log.arms), len(set(log.arms))
    console.print(f"{rows:,} decisions among {arms:,} arms earned {log.rewards.mean():.4g} each.")
    if log.probabilities is None:
        console.print(_NO_PROBABILITIES)
    if any(result.decisions and not result.reason for result in results):
        console.print(_LEARNERS)
    for name, result in zip(map(printable, names), results, strict=True):
        if result.reason:
            console.print(f"\n{name}: this log cannot tell. {printable(result.reason)}")
            continue
        span = "held fixed"
        if result.decisions is not None:
            span = f"learning from scratch over its first {result.decisions:,} decisions"
        console.print(f"\n{name}, {span}, would earn {_interval(result.estimate)} each.")
        console.print(f"Its gain over the logger is {_interval(result.over_logger, '+')}.")
        if result.left_out:
            columns = printable(", ".join(map(str, result.left_out)))
            console.print(f"It was not shown these columns, which tell the reward: {columns}.")
        table = new_table("estimate", "mean (95% interval)", "rows", "")
        for estimator in ESTIMATORS:
            estimate, mark = getattr(result, estimator), "quote this" * (estimator == result.quoted)
            table.add_row(
                estimator.replace("_", " "), _interval(estimate), f"{estimate.matches:,}", mark
            )
        console.print(table)
        console.print(f"Effective sample size: {result.effective_rows:,.0f}")


def _show_differences(console: Console, differences: Sequence[tuple[str, str, Estimate]]) -> None:
    known = [row for row in differences if row[2].mean is not None]
    if known:
        table = new_table("first", "second", "first less second (95% interval)")
        for first, second, difference in known:
            table.add_row(printable(first), printable(second), _interval(difference, "+"))
        console.print("\nOn the same rows:")
        console.print(table)


def _interval(estimate: Estimate, sign: str = "") -> str:
    """With as many digits as tell the interval's ends apart."""
    mean, low, high, _ = estimate
    if mean is None:
        return "-"
    digits = 3
    while digits < 15 and 0 < high - low < abs(mean) * 10 ** (2 - digits):
        digits += 1
    return f"{mean:{sign}.{digits}g} ({low:{sign}.{digits}g} to {high:{sign}.{digits}g})"
