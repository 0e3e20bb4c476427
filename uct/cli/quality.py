"""`uct quality`: how often agents choose wrongly where the right move is known."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from bandit_core.support import checks
from games import PGame

from ..agents import make_game
from ..quality import Estimate, Quality, decision_quality, p_game_positions, read_positions
from ..quality.measure import MOST_RUNS, budgets_of, entrants_of, prepared
from ..quality.positions import DEFAULT_TREES
from .options import AsJson, GameSpec, PlotFile, Seed, Workers, complete_agent
from .plots import show_charts
from .quality_plot import quality_chart, save_quality_chart
from .terminal import check_writable, compiling, new_console, new_table, print_json, progress_bar
from .text import printable

_AGENTS_HELP = "For example ucb1:c=0.7, flat or best. One with sims= or time= keeps that budget."
_FILE_HELP = "A CSV file with the columns moves and best, or moves, move and value."
_SIMS_HELP = "The budgets in simulations; by default 10/100/1000/10000."


def quality(
    game_spec: GameSpec,
    agents: Annotated[
        list[str],
        typer.Argument(metavar="AGENT...", help=_AGENTS_HELP, autocompletion=complete_agent),
    ],
    file: Annotated[Path | None, typer.Option("--positions", help=_FILE_HELP)] = None,
    moves: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's column of moves so far.")
    ] = None,
    best: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's column of best moves.")
    ] = None,
    trees: Annotated[
        int | None, typer.Option(help=f"How many trees of p-game; by default {DEFAULT_TREES}.")
    ] = None,
    sims: Annotated[str | None, typer.Option(metavar="LIST", help=_SIMS_HELP)] = None,
    time: Annotated[
        str | None, typer.Option(metavar="LIST", help="The budgets in seconds, such as 0.001/0.01.")
    ] = None,
    runs: Annotated[int, typer.Option(help="Searches of each position at each budget.")] = 1,
    regret: Annotated[
        bool, typer.Option("--regret", help="Plot the simple regret, not the wrong moves.")
    ] = False,
    png: PlotFile = None,
    workers: Workers = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    agents = list(dict.fromkeys(map(str.strip, agents)))
    check_writable(png=png, source=file, specs=[game_spec, *agents])
    game, seed = make_game(game_spec), checks.some_seed(seed)
    counts, seconds = _amounts("--sims", sims), _amounts("--time", time)
    budgets_of(counts, seconds)
    checks.whole("runs", runs, 1, MOST_RUNS)
    if file and trees is not None:
        raise ValueError("give --positions or --trees, not both")
    if file:
        positions = read_positions(file, game, moves=moves, best=best)
        if regret and not isinstance(positions[0].label, dict):
            raise ValueError(f"--regret needs every move's value, and {file} has only the best")
    elif not isinstance(game, PGame) or moves or best:
        raise ValueError("name a file of labelled positions with --positions, or the game p-game")
    with compiling():
        solver = [] if file else ["alpha-beta"]
        prepared(game, entrants_of(game, [*agents, *solver]))
    if not file and isinstance(game, PGame):
        with progress_bar("Solving") as progress:
            positions = p_game_positions(game, DEFAULT_TREES if trees is None else trees, progress)
    with progress_bar("Searching") as progress:
        results = decision_quality(
            game_spec,
            agents,
            positions,
            simulations=counts,
            seconds=seconds,
            runs=runs,
            seed=seed,
            workers=workers,
            progress=progress,
        )

    chart = quality_chart(results, regret)
    if as_json:
        about = {"game": game_spec, "positions": len(positions), "runs": runs, "seed": seed}
        print_json(about | {"results": list(map(_as_dict, results))})
    else:
        console = new_console()
        show_charts(console, [chart] if all(series.x[1:] for series in chart.series) else [])
        console.print(_table(results))
        console.print(f"Positions: {len(positions):,}. Runs on each: {runs:,}. Seed: {seed}.")
    if png:
        save_quality_chart(png, chart._replace(title=f"{chart.title}: {printable(game_spec)}"))


def _amounts(option: str, text: str | None) -> list[float] | None:
    """A comma could also be part of a number, as in 1,000 or 0,5, which then has a leading 0."""
    if text is None:
        return None
    parts = re.findall(r"[^\s,/;]+", text)
    try:
        if not any(re.fullmatch(r"0\d*", part) for part in parts if "," in text):
            return [int(part) if part.isdecimal() else float(part) for part in parts]
    except ValueError:
        pass
    example = "100/1000" if option == "--sims" else "0.01/0.1"
    raise ValueError(f"{option} takes numbers such as {example}, not {checks.shown(text)}")


def _as_dict(result: Quality) -> dict[str, object]:
    return {
        key: value._asdict() if isinstance(value, Estimate) else value
        for key, value in result._asdict().items()
    }


def _table(results: Sequence[Quality]) -> Table:
    regret = ("regret", "95% interval") if results[0].regret else ()
    table = new_table("agent", "budget", "wrong", "95% interval", *regret)
    largest = max(result.regret.high if result.regret else 0 for result in results) or 1
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    for before, result in zip([None, *results], results, strict=False):
        limits = (result.simulations, "{:,}"), (result.seconds, "{:g} s")
        table.add_row(
            "" if before and before.agent == result.agent else printable(result.agent),
            " or ".join(form.format(limit) for limit, form in limits if limit),
            *_cells(result.wrong, ".1%"),
            *(_cells(result.regret, f",.{decimals}f") if result.regret else ()),
        )
    return table


def _cells(estimate: Estimate, form: str) -> tuple[str, str]:
    return format(estimate.mean, form), f"{estimate.low:{form}} to {estimate.high:{form}}"
