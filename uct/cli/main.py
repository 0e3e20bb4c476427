"""The entry point. It loads only the command that is run, and gives bad input one clear message."""

import contextlib
import functools
import gc
import importlib
import io
import sys
import traceback
import warnings
from typing import Annotated

import typer
from typer.core import TyperGroup

from .commands import COMMANDS
from .text import printable

BAD_INPUT = 2
_new_app = functools.partial(typer.Typer, pretty_exceptions_enable=False, rich_markup_mode=None)


class _Commands(TyperGroup):
    def resolve_command(self, ctx: typer.Context, args: list[str]) -> object:  # type: ignore[override]
        if (name := args[0]) in COMMANDS:
            alone = _new_app(add_completion=False)
            function = getattr(importlib.import_module(f".{name}", __package__), name)
            gc.freeze()
            gc.enable()
            alone.command(name, help=COMMANDS[name].text())(function)
            self.add_command(typer.main.get_command(alone))
        return super().resolve_command(ctx, args)


app = _new_app(
    cls=_Commands, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}
)
for _name, _help in COMMANDS.items():  # enough for the list in --help, until one is run
    app.command(_name, help=_help.summary)(lambda: None)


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
    """Monte Carlo tree search: play it, compare its rules, and use them as bandits.

    \b
    Examples:
      uct play connect-four
      uct tournament --help
    """


def main() -> None:
    # Until the command is loaded: looking through modules for garbage takes a fifth of the start.
    gc.disable()
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*sgfmill")  # its docstrings
    warnings.showwarning = lambda message, *place, **line: _warn(str(message))
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Closed here, so that a full disk is reported like any other fault.
        with contextlib.closing(sys.stdout):
            app(prog_name="uct")
    except BrokenPipeError:  # as after `| head`
        sys.exit(1)
    except Exception as error:
        if _needs_traceback(error):
            raise
        print(f"Error: {printable(_message(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # or leaving takes a tenth of a second, to look through Numba's objects


@functools.cache  # so each is said once, however many searches give it
def _warn(message: str) -> None:
    print(f"Warning: {printable(message)}", file=sys.stderr)


def _needs_traceback(error: Exception) -> bool:
    """Whether it comes from a bug, ours or one in the user's own game."""
    from bandit_core.support.cluster import WorkerError
    from bandit_core.support.user_files import LOADED_FILES

    if not isinstance(error, ValueError | MemoryError | OSError | WorkerError):
        return True
    frames = "".join(traceback.format_exception(error))
    return any(f'File "{file}", line' in frames for file in LOADED_FILES)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
