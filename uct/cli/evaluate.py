"""`uct evaluate`: what each rule would have earned on a log."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_core import RULES, experiments, specs
from bandit_core.contextual.rule import ContextualRule

from .options import AsJson, RuleSpecs, Seed
from .terminal import compiling, new_console, new_table, print_json
from .text import printable

_LOG_HELP = "A CSV file with the columns arm, reward and, if known, probability."
_CONTEXT_HELP = "The columns that contextual rules see, between commas; by default all the others."


def evaluate(
    path: Annotated[Path, typer.Argument(metavar="LOG.csv", help=_LOG_HELP)],
    rule_specs: RuleSpecs,
    context: Annotated[str | None, typer.Option(metavar="COLUMNS", help=_CONTEXT_HELP)] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    with compiling():
        rules = [specs.build(spec, "rule", RULES) for spec in rule_specs]
        needs_context = any(isinstance(rule, ContextualRule) for rule in rules)
        log = experiments.read_log(path, needs_context if context is None else context.split(","))
        results = [experiments.evaluate(log, rule, seed) for rule in rules]

    rows, arms, earned = len(log.arms), len(set(log.arms)), float(log.rewards.mean())
    if as_json:
        figures = [
            {"rule": spec}
            | {name: estimate._asdict() for name, estimate in result._asdict().items()}
            for spec, result in zip(rule_specs, results, strict=True)
        ]
        summary = {"rows": rows, "arms": arms, "logged_mean": earned}
        print_json(summary | {"has_probabilities": log.probabilities is not None, "rules": figures})
        return
    console = new_console()
    console.print(f"{rows:,} decisions among {arms:,} arms earned {earned:.4g} each.")
    if log.probabilities is None:
        console.print("With no probability column, they are taken to have been made at random.")
    table = new_table("rule", "replay", "rows", "inverse propensity", "rows")
    for spec, result in zip(rule_specs, results, strict=True):
        table.add_row(printable(spec), *(cell for estimate in result for cell in _cells(estimate)))
    console.print(table)


def _cells(estimate: experiments.Estimate) -> tuple[str, str]:
    mean, low, high, matches = estimate
    return "-" if mean is None else f"{mean:.3g} ({low:.3g} to {high:.3g})", f"{matches:,}"
