"""`uct play`: a person against an agent."""

import contextlib
import os
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from ..agents.levels import LEVEL_NAMES, TOP_LEVEL, level_spec
from .background import Worker
from .hangup import HUNG_UP, HangUp, ignore_hang_ups, keep
from .line_mode import LineMode
from .options import INTERRUPTED, AgentSpec, AsJson, GameSpec, Seed, completing
from .play_session import PlaySession
from .play_setup import SIDES, Setup, open_session, way_back
from .terminal import new_console, print_json


class Side(StrEnum):
    HUMAN = "human"
    AGENT = "agent"


_LEVEL_HELP = f"From 1 to {TOP_LEVEL} (the default), or {', '.join(LEVEL_NAMES)}."
_PLAIN_HELP = "Play line by line, as a screen reader needs, and not on the full screen."


def play(
    game_spec: GameSpec = "",
    level: Annotated[
        str | None,
        typer.Option(metavar="N", help=_LEVEL_HELP, autocompletion=completing(LEVEL_NAMES.keys)),
    ] = None,
    agent_spec: AgentSpec = None,
    first: Annotated[
        Side | None, typer.Option(case_sensitive=False, help="Who starts; in Go, who is Black.")
    ] = None,
    moves: Annotated[str, typer.Option(help="Go on from these moves.")] = "",
    handicap: Annotated[int, typer.Option(help="Go: stones for Black, with a komi of 0.5.")] = 0,
    save: Annotated[Path | None, typer.Option(help="Keep the game in this new file.")] = None,
    resume: Annotated[
        Path | None, typer.Option(help="Go on from a saved game, or any SGF file.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", envvar="UCT_PLAIN", help=_PLAIN_HELP)] = False,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    if level is not None and agent_spec is not None:
        raise ValueError("give --level or --agent, not both")
    if agent_spec == "":
        raise ValueError("--agent needs an agent's name, such as best")
    if agent_spec is None:
        agent_spec = level_spec(level) if level is not None else ""
    is_full_screen = not (plain or as_json) and _has_screen()
    if not game_spec and (moves or handicap or resume or not is_full_screen):
        raise ValueError("name the game, as in: uct play connect-four (or go, or tic-tac-toe)")
    if game_spec:
        agent_spec = agent_spec or level_spec(TOP_LEVEL)
    human = SIDES.index(first) if first else None
    setup = Setup(game_spec, agent_spec, human, moves, handicap, save, resume, seed)
    exit_code = _on_the_screen(setup) if is_full_screen else _line_by_line(setup, as_json)
    if Worker.any_is_busy():
        # Compiling cannot be stopped, and an orderly exit would take LLVM apart beneath it.
        sys.stdout.flush()
        os._exit(exit_code)
    raise typer.Exit(exit_code)


def _has_screen() -> bool:
    """Whether a person is at a terminal that can move its cursor and draw blocks."""
    console = new_console()
    is_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    return is_terminal and not (console.is_dumb_terminal or console.options.ascii_only)


def _on_the_screen(setup: Setup) -> int:
    from .screen import PlayApp  # here, so that a pipe does not wait for Textual

    app, console = PlayApp(setup), new_console()
    try:
        with warnings.catch_warnings(record=True) as held:  # the screen would cover them
            exit_code = app.play()
        if exit_code == HUNG_UP:
            _end_after_hang_up(console, app.games)
        for each in held:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)
        return exit_code
    finally:
        # An earlier game is mentioned only if it would otherwise be lost.
        for its_setup, session in app.games:
            is_last = session is app.games[-1][1]
            if session.outcome:
                if is_last:
                    console.print(session.ending(), style="bold")
            elif session.has_changed or (is_last and not app.error):
                _say_unfinished(console, its_setup, session)
        _check_saved(*(session for _, session in app.games))


def _line_by_line(setup: Setup, as_json: bool) -> int:
    console, session, exit_code = new_console(stderr=as_json), open_session(setup), 0
    dialogue = LineMode(console, session)
    dialogue.prepare()
    try:
        dialogue.play_game()
    except HangUp:
        _end_after_hang_up(console, [(setup, session)])
    except (EOFError, KeyboardInterrupt) as reason:
        exit_code = INTERRUPTED if isinstance(reason, KeyboardInterrupt) else 0
        console.print()
        _say_unfinished(console, setup, session)
    except Exception as error:
        if session.has_changed and not isinstance(error, OSError):  # which may be the output's own
            _say_unfinished(console, setup, session)
        raise
    _check_saved(session)
    if as_json:
        moves = session.history.moves if session.outcome else session.seen_moves()
        print_json({"moves": moves, "human": session.human, "outcome": session.outcome})
    return exit_code


def _end_after_hang_up(console: Console, games: list[tuple[Setup, PlaySession]]) -> NoReturn:
    """Save before anything is printed, and skip the orderly exit, whose writes would fail."""
    ignore_hang_ups()
    for _, session in games:
        keep(session)
    with contextlib.suppress(OSError):
        for setup, session in games:
            if session.has_changed and not session.outcome:
                _say_unfinished(console, setup, session)
    os._exit(HUNG_UP)


def _say_unfinished(console: Console, setup: Setup, session: PlaySession) -> None:
    session.save()
    console.print("The game is unfinished.")
    if not session.failure_to_save:
        console.print(f"To go on:\n{way_back(setup, session)}", soft_wrap=True)


def _check_saved(*sessions: PlaySession) -> None:
    failed = [each for each in sessions if each.failure_to_save]
    if failed:
        texts = (
            f"{each.failure_to_save}. The moves were: {each.history.text()}" for each in failed
        )
        raise OSError(". Also ".join(texts))
