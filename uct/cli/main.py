"""The entry point: its commands, and one clear message for bad input."""

import io
import sys

import typer

from bandit_core.workers import WorkerError

from .analyze import analyze
from .evaluate import evaluate
from .gtp import gtp
from .play import play
from .regret import regret
from .report import report
from .terminal import printable
from .tournament import tournament
from .tune import tune

BAD_INPUT = 2

app = typer.Typer(
    help="Monte Carlo tree search: play it, compare its rules, and use them as bandits.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (play, analyze, gtp, tournament, report, tune, regret, evaluate):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    try:
        app(prog_name="uct")
    except (ValueError, MemoryError, WorkerError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)
