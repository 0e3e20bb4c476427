"""The loss of the terminal in the middle of a game, as when a window or a connection is closed."""

import contextlib
import errno
import itertools
import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from games import Go

from .play_session import PlaySession, Refusal

HUNG_UP = 129  # the exit code that a shell gives for SIGHUP
_STREAMS = (0, 1, 2)


class HangUp(BaseException):
    """Leaves a search as Ctrl-C does, past any `except Exception` in a user's code."""


def on_hang_up(action: Callable[[], object]) -> None:
    """Do `action` at the first SIGHUP, unless that is ignored, as under `nohup`."""

    def handle(number: int, frame: object) -> None:
        ignore_hang_ups()
        action()

    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handle)


def ignore_hang_ups() -> None:
    """A shell passes on the signal that it got, and that second one must not stop the saving."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


@contextlib.contextmanager
def raising_hang_ups() -> Iterator[Callable[[], None]]:
    """Raise `HangUp` for the signal, and for a read or a write that finds the terminal gone.

    Long work that does neither calls the function that is given here.
    """

    def hang_up() -> None:
        raise HangUp

    def check() -> None:
        if not all(map(os.isatty, terminals)):
            hang_up()

    terminals = list(filter(os.isatty, _STREAMS))
    on_hang_up(hang_up)
    try:
        yield check
    except (EOFError, OSError) as error:
        # A read or a write can fail a moment before the stream stops being a terminal.
        is_failure = isinstance(error, OSError) and error.errno == errno.EIO and not error.filename
        if terminals and is_failure:
            hang_up()
        check()
        raise


def keep(session: PlaySession) -> None:
    """Save a game whose player will not see the command that resumes it.

    If its own file will not do, it gets a new one in the current folder, or else the temporary one.
    """
    session.save()
    if session.file and not session.failure_to_save:
        return
    if session.outcome or not session.has_changed:
        return
    suffix = ".sgf" if isinstance(session.game, Go) else ".json"
    names = (f"unfinished-{number}{suffix}" for number in itertools.count(1))
    name = next(name for name in names if not os.path.lexists(name))
    try:
        session.save_as(Path(name))
    except Refusal:
        with contextlib.suppress(Refusal, OSError):
            session.save_as(Path(tempfile.mkdtemp(prefix="uct-"), name))
