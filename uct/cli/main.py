"""The entry point: its commands, and one clear message for bad input."""

import io
import sys

import typer

from .analyze import analyze
from .play import play

BAD_INPUT = 2

app = typer.Typer(
    help="Monte Carlo tree search: play it, or ask it about a position.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (play, analyze):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    try:
        app(prog_name="uct")
    except (ValueError, MemoryError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
