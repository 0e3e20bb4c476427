"""Consoles, the notice that we are compiling, and machine-readable output."""

import contextlib
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

COMPILING = "Compiling for this machine, which takes a few seconds once..."
CHECKING = "Checking the game against the interpreter, for up to two seconds..."


def new_console(*, stderr: bool = False) -> Console:
    """A console on which text stays text: nothing in it is read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def new_table(*headings: str) -> Table:
    """A table whose first column is text and whose others are figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    table.add_column(headings[0], overflow="fold")
    for heading in headings[1:]:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal, and a function to set its share done."""
    from rich.progress import Progress

    console = new_console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_interactive) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def check_writable(
    *paths: Path | None,
    png: Path | None = None,
    source: Path | None = None,
    specs: Iterable[str | None] = (),
) -> None:
    """Refuse an output now, and not after the work.

    It must not be another output, the `source`, or a file that one of the command's `specs` needs.
    """
    from bandit_core.support.files import is_same_file, is_stream
    from bandit_core.support.sources import files_of

    outputs = list(filter(None, (*paths, png)))
    needed = [each for spec in specs if spec and outputs for each in files_of(spec).items()]
    taken = [source] if source else []
    for path in outputs:
        folder = Path(os.path.realpath(path)).parent
        is_open = folder.is_dir() and os.access(folder, os.W_OK)
        if path.is_dir() or not (is_stream(path) or is_open):
            raise ValueError(f"cannot write a file at {path}")
        if any(is_same_file(path, other) for other in taken):
            raise ValueError(f"{path} is named twice: one use would overwrite the other")
        for name, file in needed:
            if is_same_file(path, file):
                raise ValueError(f"writing {path} would overwrite {name}, which a spec needs")
        taken.append(path)
    if png and png.suffix.lower() not in ("", ".png"):
        raise ValueError(f"--png writes a PNG picture: name it {png.with_suffix('.png')}")


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


class _CompilingNotice(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        notice = CHECKING if record.msg.startswith("checking") else COMPILING
        if notice not in self._said:
            self._said.add(notice)
            print(notice, file=sys.stderr)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Say so if this block compiles or checks anything, and let Ctrl-C end the program at once."""
    log, notice = logging.getLogger("bandit_core.compiled"), _CompilingNotice()
    log.setLevel(logging.INFO)
    log.addHandler(notice)
    # Python's own handler would wait for LLVM, and there is nothing to lose yet.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # most of what the compiler makes is kept, so looking through it is not worthwhile
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGINT, previous)
        log.removeHandler(notice)
