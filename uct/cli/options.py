"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

GameSpec = Annotated[
    str,
    typer.Argument(
        metavar="GAME", help="tic-tac-toe, connect-four, go, go:size=7,komi=9 or file.py:ClassName"
    ),
]
AGENT_HELP = "For example best:time=2, ucb1:c=0.7,sims=10000, flat or alpha-beta:depth=6."
Seed = Annotated[int | None, typer.Option(help="Start the random stream here, to repeat a run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Workers = Annotated[int | None, typer.Option(help="How many processes; by default, one a core.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
]
PlotFile = Annotated[Path | None, typer.Option("--png", help="Save the plots to this file.")]
RuleSpecs = Annotated[
    list[str], typer.Argument(metavar="RULE...", help="For example ucb1:c=1, thompson or linrel.")
]
INTERRUPTED = 130
