"""Textual's driver for POSIX terminals, made to outlast stray bytes and the terminal's loss.

Its own reader stops at a byte that is not UTF-8, and spins once the terminal has gone.
"""

import codecs
import contextlib
import io
import os
import re
import select
from typing import cast

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from ..hangup import HUNG_UP
from .frame import Frame

_STANDARD_ERROR, _WAIT_SECONDS = 2, 0.1
# Old terminals report the mouse in three raw bytes. Textual ignores such a report, but would take
# the next key for a part of it if decoding had left it shorter.
_OLD_MOUSE_REPORT = re.compile(rb"\x1b\[M...", re.DOTALL)


class TerminalDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        output = _LossyOutput(_STANDARD_ERROR, "w", closefd=False)
        self._file = io.TextIOWrapper(io.BufferedWriter(output), "utf-8", "backslashreplace")
        super().start_application_mode()

    def run_input_thread(self) -> None:
        try:
            self._read_keys()
        except EOFError:
            self.send_message(Frame.Leaving(HUNG_UP))
        except Exception as error:  # Textual would show it, and then exit with 0
            self.send_message(Frame.Leaving(error=error))

    def _read_keys(self) -> None:
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore")
        while not self.exit_event.is_set():
            text = decoder.decode(_OLD_MOUSE_REPORT.sub(b"", self._next_bytes()))
            try:
                messages = [*(parser.feed(text) if text else ()), *parser.tick()]
            except (ValueError, OverflowError):  # a malformed escape sequence has ended the parser
                parser, messages = XTermParser(), []
            for message in messages:
                self.process_message(message)

    def _next_bytes(self) -> bytes:
        """What arrives in a short wait, or EOFError if the terminal has gone."""
        if not select.select([self.fileno], [], [], _WAIT_SECONDS)[0]:
            return b""
        with contextlib.suppress(OSError):
            if received := os.read(self.fileno, 4096):
                return received
        raise EOFError


class _LossyOutput(io.FileIO):
    """Drops what cannot be written. Textual would wait for ever on a writer that has failed."""

    def write(self, data: object) -> int:
        content = cast(bytes, data)
        try:
            return super().write(content)
        except OSError:
            return len(content)
