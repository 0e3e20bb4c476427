"""Charts, drawn in the terminal or saved as PNG from the same description."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from rich.console import Console
from rich.text import Text

from bandit_core.support.files import replacing

from .text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from plotext._plotter.plot import plot_class

_MARKERS = "*o+x#@%&=~"
_COLOURS = (33, 208, 34, 160, 99, 94, 205, 244, 142, 37)  # of the 256 that terminals have
_TERMINAL_ROWS = 15
_MOST_TICKS = 12


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None


class Chart(NamedTuple):
    title: str
    x_label: str
    series: Sequence[Series]
    log_x: bool = False
    #: If so, each series is one x with an interval from `low` to `high`, on a row of its own.
    is_ranking: bool = False
    #: Curves from theory, which a picture shows dashed.
    bounds: Sequence[Series] = ()


def show_charts(console: Console, charts: Sequence[Chart]) -> None:
    import plotext

    plotext.terminal.limit(False, False)
    has_colour = console.color_system is not None and not console.no_color
    for chart in charts:
        figure = plotext.figure.clear().theme("simple")
        rows = len(chart.series) + 4 if chart.is_ranking else _TERMINAL_ROWS
        figure.plot_size(min(console.width, 100), rows).title(chart.title)
        figure.axes(not console.options.ascii_only)
        if chart.is_ranking:
            _draw_ranking(figure, chart)
            legend = []
        else:
            legend = _draw_curves(figure, chart, has_colour and not console.options.ascii_only)
        console.print(Text.from_ansi(figure.build().string(colorless=not has_colour)), no_wrap=True)
        console.print(Text("  ").join(legend))


def _draw_curves(figure: "plot_class", chart: Chart, has_colour: bool) -> list[Text]:
    import plotext

    legend = []
    for number, series in enumerate([*chart.series, *chart.bounds]):
        symbol, colour = _MARKERS[number % len(_MARKERS)], _COLOURS[number % len(_COLOURS)]
        marker = plotext.marker("braille" if has_colour else symbol, colour)
        x = [math.log10(value) if chart.log_x else float(value) for value in series.x]
        figure.draw(figure.signal(x, list(map(float, series.y)), marker=marker).lines())
        sample = "━━" if has_colour else symbol
        legend.append(Text.assemble((sample, f"color({colour})"), " ", printable(series.name)))
    every_x = sorted({value for series in chart.series for value in series.x})
    decimals = 0 if every_x[-1] >= 20 else 2
    ticks = every_x if chart.log_x else np.linspace(0, every_x[-1], 5).round(decimals).tolist()
    if len(ticks) > _MOST_TICKS:
        powers = range(math.ceil(math.log10(ticks[0])), math.floor(math.log10(ticks[-1])) + 1)
        ticks = [10.0**power for power in powers] if powers[1:] else [ticks[0], ticks[-1]]
    places = [math.log10(tick) if chart.log_x else tick for tick in ticks]
    figure.ruler("x").ticks(places, [f"{tick:,.10g}" for tick in ticks])
    figure.label(chart.x_label)
    return legend


def _draw_ranking(figure: "plot_class", chart: Chart) -> None:
    rows = list(range(len(chart.series), 0, -1))
    for row, (_, x, _, low, high) in zip(rows, chart.series, strict=True):
        figure.draw(figure.signal([*(low or x), *(high or x)], [row, row], marker="-").lines())
        figure.draw(figure.signal(list(x), [row], marker="O"))
    ends = [end for _, x, _, low, high in chart.series for end in (*(low or x), *(high or x))]
    if ticks := _round_numbers(min(ends), max(ends)):  # plotext would write -1.1e3
        figure.ruler("x").ticks(ticks, [f"{tick:,.10g}" for tick in ticks])
    figure.ruler("y").ticks(rows, [printable(series.name)[:32] for series in chart.series])


def _round_numbers(low: float, high: float) -> list[float]:
    """From two to seven of them, evenly spaced from `low` to `high`."""
    if not 0 < (span := high - low) < math.inf:
        return []
    unit = 10.0 ** math.floor(math.log10(span / 3))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span <= 6.5 * unit * factor)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def save_charts(path: Path, charts: Sequence[Chart]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False}):  # a name with $ in it stays text
        figure = Figure(figsize=(6 * len(charts), 4.2), dpi=100, layout="constrained")
        for axes, chart in zip(
            figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True
        ):
            (_paint_ranking if chart.is_ranking else _paint_curves)(axes, chart)
            axes.set(title=chart.title, xlabel=chart.x_label)
            axes.grid(alpha=0.25)
        with replacing(path) as file:
            figure.savefig(file, format="png", metadata={"Software": None})


def _paint_curves(axes: "Axes", chart: Chart) -> None:
    for name, x, y, low, high in chart.series:
        (line,) = axes.plot(x, y, label=printable(name), marker="o" if len(x) < 20 else None)
        if low is not None and high is not None:
            axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    for bound in chart.bounds:
        axes.plot(bound.x, bound.y, "k--", label=bound.name, linewidth=1)
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.legend(fontsize="small")


def _paint_ranking(axes: "Axes", chart: Chart) -> None:
    for row, (_, x, _, low, high) in enumerate(chart.series):
        axes.hlines(row, low or x, high or x)
        axes.plot(x, row, "o", color="C0")
    axes.set_yticks(range(len(chart.series)), [printable(series.name) for series in chart.series])
    axes.invert_yaxis()
