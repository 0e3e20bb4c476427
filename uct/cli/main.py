"""The entry point: its commands, and one clear message for bad input."""

import gc
import io
import sys
import traceback
from typing import Annotated

import typer

from bandit_core.workers import WorkerError
from games.loading import LOADED_FILES

from .analyze import analyze
from .check import check
from .evaluate import evaluate
from .gtp import gtp
from .plan import plan
from .play import play
from .regret import regret
from .report import report
from .terminal import printable
from .tournament import tournament
from .train import train
from .tune import tune

BAD_INPUT = 2

app = typer.Typer(
    help="Monte Carlo tree search: play it, compare its rules, and use them as bandits.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (play, analyze, gtp, tournament, report, tune, train, check, plan, regret, evaluate):
    app.command()(command)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"uct {version('uct-toolkit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    try:
        app(prog_name="uct")
    except (ValueError, MemoryError, WorkerError, OSError) as error:
        story = "".join(traceback.format_exception(error))
        if any(f'File "{file}", line' in story for file in LOADED_FILES):
            raise  # from the user's own game: they need the traceback
        is_file = isinstance(error, OSError) and error.filename
        _fail(f"{error.filename}: {error.strerror}" if is_file else str(error))  # type: ignore[union-attr]
    finally:
        gc.freeze()  # or leaving takes a tenth of a second, to look through Numba's objects


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)
