"""Consoles, the notice that we are compiling, and machine-readable output."""

import contextlib
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table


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


def check_writable(*paths: Path | None, source: Path | None = None) -> None:
    """Refuse an output now, and not after the work."""
    taken = [source.resolve()] if source else []
    for path in filter(None, paths):
        is_stream = path.is_char_device() or path.is_fifo()
        if path.is_dir() or not (is_stream or os.access(path.resolve().parent, os.W_OK)):
            raise ValueError(f"cannot write a file at {path}")
        if path.resolve() in taken:
            raise ValueError(f"{path} is named twice: one use would overwrite the other")
        taken.append(path.resolve())


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


class _CompilingNotice(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print("Compiling for this machine, which takes a few seconds once...", file=sys.stderr)
        self.setLevel(logging.CRITICAL)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Say so if anything is compiled in this block, and let Ctrl-C end the program at once."""
    log, notice = logging.getLogger("bandit_core.compiled"), _CompilingNotice()
    log.setLevel(logging.INFO)
    log.addHandler(notice)
    # Python's own handler would wait for LLVM, and there is nothing to lose yet.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        log.removeHandler(notice)
