"""`uct regret`: compare bandit rules on a problem."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.table import Table

from bandit_core import make_rule
from bandit_core.experiments import Regret, make_problem
from bandit_core.experiments.regret import PROBLEM_NAMES, prepare
from bandit_core.experiments.regret import regret as run_experiment
from bandit_core.support.files import replacing

from .options import AsJson, Cluster, PlotFile, RuleSpecs, Seed, Workers, completing
from .plots import Chart, Series, save_charts, show_charts
from .terminal import check_writable, compiling, new_console, new_table, print_json, progress_bar
from .text import printable

_CURVES = ("regret", "regret_error", "best_arm_rate", "mean_reward")
_MOST_ABOVE = 10  # how many times the highest regret the bound is drawn up to
_PER_STEP_HELP = "Plot the reward and the best arm's share at each step, not the sums so far."
_ENVIRONMENTS = f"{', '.join(PROBLEM_NAMES)}, or a Gymnasium id."


def regret(
    environment: Annotated[
        str,
        typer.Argument(
            metavar="ENV", help=_ENVIRONMENTS, autocompletion=completing(lambda: PROBLEM_NAMES)
        ),
    ],
    rule_specs: RuleSpecs,
    steps: Annotated[int | None, typer.Option(help="Steps in each run.")] = None,
    runs: Annotated[int | None, typer.Option(help="Runs of each rule.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="MNIST's folder, or the CSV file of dataset or mushroom.")
    ] = None,
    log_x: Annotated[
        bool, typer.Option("--log-x", "--log", help="Plot the steps on a logarithmic axis.")
    ] = False,
    per_step: Annotated[bool, typer.Option("--per-step", help=_PER_STEP_HELP)] = False,
    png: PlotFile = None,
    csv_path: Annotated[Path | None, typer.Option("--csv", help="Save the curves here.")] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    check_writable(csv_path, png=png, source=data, specs=[environment, *rule_specs])
    problem = make_problem(environment, data)
    with compiling():
        rules = list(map(make_rule, rule_specs))
        prepare(problem, rules)
    with progress_bar("Running") as progress:
        results = run_experiment(
            problem,
            rules,
            steps,
            runs,
            seed,
            log_steps=log_x,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )

    names = [spec.strip() for spec in rule_specs]
    rows = list(map(_final_figures, results))
    bound = problem.lai_robbins()
    charts = step_charts(names, results) if per_step else regret_charts(names, results, bound)
    charts = [chart._replace(log_x=log_x) for chart in charts]
    if as_json:
        runs = runs or problem.default_runs
        named = [{"rule": name, **row} for name, row in zip(names, rows, strict=True)]
        last = int(results[0].steps[-1])
        print_json({"steps": last, "runs": runs, "lai_robbins": bound, "rules": named})
    else:
        show_charts(console := new_console(), charts)
        console.print(_table(names, rows, int(results[0].steps[-1])))
        if bound:
            at_end = bound * math.log(results[0].steps[-1])
            console.print(
                f"The Lai-Robbins bound is {bound:,.4g} ln t, here {at_end:,.1f}."
                " It holds only in the long run."
            )
        if rows[0]["regret"] is None:
            console.print("The environment tells no regret: add best_mean=... to its spec.")
    if csv_path:
        _save_curves(csv_path, names, results)
    if png:
        save_charts(png, charts)


def regret_charts(
    names: Sequence[str], results: Sequence[Regret], bound: float | None = None
) -> list[Chart]:
    """Regret, within one standard error, and the share of best choices; or else the reward.

    `bound` is Lai and Robbins's constant, if it is known.
    """

    def chart(title: str, curve: str) -> Chart:
        series = []
        for name, result in zip(names, results, strict=True):
            y = getattr(result, curve)
            band = (y - result.regret_error, y + result.regret_error) if curve == "regret" else ()
            series.append(Series(name, result.steps.tolist(), y, *band))
        bounds = _bound_curve(bound, results) if bound and curve == "regret" else []
        return Chart(title, "steps", series, bounds=bounds)

    charts = [chart("Regret", "regret"), chart("Share of pulls on the best arm", "best_arm_rate")]
    known = [c for c in charts if all(math.isfinite(series.y[-1]) for series in c.series)]
    return known or [chart("Mean reward", "mean_reward")]


def _bound_curve(bound: float, results: Sequence[Regret]) -> list[Series]:
    """The bound, as far as it does not dwarf the rules' curves."""
    steps, highest = results[0].steps, max(result.regret[-1] for result in results)
    steps = steps[bound * np.log(steps) <= _MOST_ABOVE * highest]
    curve = Series("Lai-Robbins bound", steps.tolist(), (bound * np.log(steps)).tolist())
    return [curve] if len(steps) > 1 else []


def step_charts(names: Sequence[str], results: Sequence[Regret]) -> list[Chart]:
    """The reward and the share of best choices between each sampled step and the one before."""

    def chart(title: str, curve: str) -> Chart:
        series = []
        for name, result in zip(names, results, strict=True):
            sums, steps = getattr(result, curve) * result.steps, result.steps
            y = np.diff(sums, prepend=0) / np.diff(steps, prepend=0)
            series.append(Series(name, steps.tolist(), y.tolist()))
        return Chart(title, "steps", series)

    charts = [chart("Reward", "mean_reward"), chart("Chance of the best arm", "best_arm_rate")]
    return [c for c in charts if all(math.isfinite(series.y[-1]) for series in c.series)]


def _final_figures(result: Regret) -> dict[str, float | None]:
    final = {curve: float(getattr(result, curve)[-1]) for curve in _CURVES}
    known = {curve: None if math.isnan(value) else value for curve, value in final.items()}
    return {**known, "seconds": result.seconds}


def _table(names: Sequence[str], rows: list[dict[str, float | None]], steps: int) -> Table:
    table = new_table("rule", "regret", "std. error", "a step", "best arm", "reward", "seconds")
    for name, row in zip(names, rows, strict=True):
        each = row["regret"] and row["regret"] / steps
        figures = row["regret"], row["regret_error"], each, *map(row.get, (*_CURVES[2:], "seconds"))
        shapes = ",.1f", ",.1f", ".4f", ".1%", ".4g", ".2f"
        cells = ["-" if f is None else format(f, s) for f, s in zip(figures, shapes, strict=True)]
        table.add_row(printable(name), *cells)
    return table


def _save_curves(path: Path, names: Sequence[str], results: Sequence[Regret]) -> None:
    with replacing(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(("rule", "step", *_CURVES))
        for name, result in zip(names, results, strict=True):
            for step, *values in zip(
                result.steps, *(getattr(result, c) for c in _CURVES), strict=True
            ):
                writer.writerow((name, step, *("" if math.isnan(v) else v for v in values)))
