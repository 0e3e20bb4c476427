"""What the game and the menu share: every key and click becomes a command, in the order given."""

import contextlib
from collections.abc import Iterator

from textual import events
from textual.message import Message
from textual.screen import Screen

from ..options import INTERRUPTED
from .widgets import Command, Lines, clicked

_LEAVING = ("ctrl+c", "ctrl+q", "ctrl+d")


class Frame(Screen[None], inherit_bindings=False):
    """A subclass lays out `Lines`, and defines `press` and `obey`."""

    class Leaving(Message):
        """The person has quit, the terminal has gone, or there has been an `error`."""

        def __init__(self, exit_code: int = 0, error: Exception | None = None) -> None:
            super().__init__()
            self.exit_code, self.error = exit_code, error

    has_left = False

    @property
    def has_colour(self) -> bool:
        return not self.app.no_color

    def press(self, key: str, character: str) -> None:
        """`character` is empty unless the key types one."""
        raise NotImplementedError

    def obey(self, command: Command) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        for widget in self.query(Lines):
            widget.redraw()

    @contextlib.contextmanager
    def acting(self) -> Iterator[None]:
        """Redraw after the block. An error is kept until the terminal is itself again."""
        try:
            yield
            self.redraw()
        except Exception as error:
            self.leave(error=error)

    def leave(self, is_interrupted: bool = False, error: Exception | None = None) -> None:
        if not self.has_left:
            self.has_left = True
            self.post_message(self.Leaving(INTERRUPTED if is_interrupted else 0, error))

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in _LEAVING:
            self.leave(event.key == "ctrl+c")
        elif not self.has_left:
            with self.acting():
                self.press(event.key, event.character or "" if event.is_printable else "")

    def on_click(self, event: events.Click) -> None:
        if (command := clicked(event)) and not self.has_left:
            with self.acting():
                self.obey(command)
