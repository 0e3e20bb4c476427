"""`uct check`: does a user's game or rule keep to the contract?"""

import os
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from bandit_core import RULES, Rule, check_rule, make_rule
from bandit_core.compiled.errors import CompileError
from bandit_core.support import specs, user_files
from games import TicTacToe
from games import check as checker
from games.adapters import is_compiled
from games.adapters.random_start import RandomStartWarning

from ..agents import make_game
from ..search import Search
from .options import AsJson, Seed, complete_game
from .terminal import compiling, print_json
from .text import printable

_MOVES_SHOWN = 100
_SPEC_HELP = "A game or a bandit rule of your own, as file.py:ClassName, or a built-in one."


def check(
    spec: Annotated[
        str, typer.Argument(metavar="GAME|RULE", help=_SPEC_HELP, autocompletion=complete_game)
    ],
    games: Annotated[int, typer.Option(help="Play at most this many games.")] = 100,
    seconds: Annotated[float, typer.Option(help="Start no game after this long.")] = 10.0,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    if _names_a_rule(spec):
        raise typer.Exit(_check_rule(make_rule(spec), seed, as_json))
    game = make_game(spec)
    warnings.simplefilter("ignore", RandomStartWarning)  # the report has it
    report, refusals = checker.Report(0, 0, None), []
    try:
        report = checker.check(game, games, seed, seconds)
        if not report.fault and (is_compiled(game) or not game.is_trusted):
            # A game that prints would do so at each step of each simulation.
            with compiling(), Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
                Search(game, seed=seed).run(game.initial_state(), simulations=1000, seconds=1)
    except CompileError as error:
        refusals = error.refusals
    if as_json:
        fault = report.fault and report.fault._asdict()
        print_json(report._asdict() | {"fault": fault, "refusals": refusals})
    elif refusals:
        print("\n\n".join(printable(each[0].upper() + each[1:]) for each in refusals))
    elif report.fault:
        kind, detail, moves = report.fault
        more = f"; and {len(moves) - _MOVES_SHOWN:,} more" if moves[_MOVES_SHOWN:] else ""
        print(printable(f"{kind.capitalize()}: {detail}."))
        print(printable(f"Moves: {'; '.join(moves[:_MOVES_SHOWN]) or 'none'}{more}"))
    else:
        print(f"No fault in {report.games:,} games of {report.steps:,} moves in all.")
    if report.note and not as_json:
        print(printable(f"{report.note}."))
    raise typer.Exit(1 if report.fault or refusals else 0)


def _names_a_rule(spec: str) -> bool:
    if user_files.names_a_file(spec):
        return issubclass(user_files.load_class(spec, "game or rule")[0], Rule)
    return specs.split(spec)[0] in RULES


def _check_rule(rule: Rule, seed: int | None, as_json: bool) -> int:
    """Print the report, and give the exit status."""
    with compiling():
        report = check_rule(rule, seed)
        if not (report.fault or rule.takes_context):
            game = TicTacToe()
            Search(game, rule, seed).run(game.initial_state(), simulations=1000)
    if as_json:
        print_json(report._asdict() | {"fault": report.fault and report.fault._asdict()})
    elif report.fault:
        kind, detail = report.fault
        print(printable(f"{kind[0].upper()}{kind[1:]}: {detail}."))
    else:
        print(f"No fault in {report.choices:,} choices.")
    return 1 if report.fault else 0
