"""`uct train`: learn a game's model by self-play."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .. import training
from .options import INTERRUPTED, AsJson, Cluster, GameSpec, PlotFile, Seed, Workers
from .plots import Chart, Series, save_charts, show_charts
from .terminal import check_writable, compiling, new_console, print_json, progress_bar
from .text import printable


def train(
    game_spec: GameSpec,
    minutes: Annotated[float, typer.Option(help="In all: a run that is resumed has what is left.")],
    out: Annotated[Path, typer.Option(help="Keep the best model here, and resume from it.")],
    sims: Annotated[int | None, typer.Option(help="A move of self-play: 80 to 400.")] = None,
    hidden: Annotated[
        int | None, typer.Option(help="Units in the first layer: 128, or 32 in Go.")
    ] = None,
    also: Annotated[
        list[str] | None, typer.Option(help="Another size of Go to play, such as go:size=13.")
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="In Go, learn the model that contextual rules need.")
    ] = False,
    png: PlotFile = None,
    workers: Workers = None,
    cluster: Cluster = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    check_writable(out, training.Checkpoint.beside(out), png=png, specs=[game_spec, *(also or ())])
    with compiling():
        trainer = training.Trainer(
            game_spec,
            minutes,
            out,
            simulations=sims,
            hidden=hidden,
            also=also or (),
            features=features,
            seed=seed,
        )
    shown = 0
    try:
        with progress_bar("Training") as bar:

            def show(share: float, state: training.Checkpoint) -> None:
                nonlocal shown
                bar(share)
                for match in state.rounds[shown:]:
                    print(_line(match), file=sys.stderr, flush=True)
                shown = len(state.rounds)

            state = trainer.run(workers, cluster, show)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None

    rated = [(each.minutes, *each.rating) for each in state.rounds if each.rating]
    opponent = f"best:model=none,sims={state.elo_simulations}"
    curve = [Series(str(out), *zip(*rated, strict=True))] if rated else []
    charts = [Chart(f"Elo against {opponent}", "minutes", curve)] if curve else []
    if as_json:
        counts = {"games": state.games, "positions": state.positions, "minutes": state.seconds / 60}
        rounds = [each._asdict() for each in state.rounds]
        print_json({"model": str(out), **counts, "opponent": opponent, "rounds": rounds})
    else:
        show_charts(new_console(), list(map(_with_bounds_as_lines, charts)))
        print(f"Learnt from {state.positions:,} positions of {state.games:,} games.")
        if state.rounds and (last := state.rounds[-1]).rating:
            print(f"Against {opponent}, in {last.elo_games:,} games: {last.rating}.")
        print(printable(f"To play it: --agent best:model={out}"))
    if png and not charts:
        raise ValueError("this run has no ratings to plot yet: give it more --minutes")
    if png:
        save_charts(png, charts)


def _with_bounds_as_lines(chart: Chart) -> Chart:
    """A terminal cannot shade an interval, and without one, noise would look like a trend."""
    (curve,) = chart.series
    ends = {"95% interval's low end": curve.low, "high end": curve.high}
    lines = [Series(name, curve.x, values) for name, values in ends.items() if values]
    return chart._replace(series=[curve, *lines])


def _line(match: training.Round) -> str:
    verdict = "kept" if match.is_best else "not kept"
    line = f"{match.minutes:5.1f} min: {match.score:.0%} of {match.games:,} games, {verdict}."
    return f"{line} Over no model: {match.rating}" if match.rating else line
