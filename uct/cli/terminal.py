"""Consoles, the notice that we are compiling, and machine-readable output."""

import contextlib
import json
import logging
import signal
import sys
from collections.abc import Iterator
from typing import Any

from rich.console import Console


def new_console(*, stderr: bool = False) -> Console:
    """A console on which text stays text: nothing in it is read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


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
