"""Users' text on its way to a terminal, or into a command for them to copy."""

import os
import shlex
import subprocess
from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` with its control characters escaped, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def as_typed(command: Sequence[str]) -> str:
    """Quoted for the system's own shell."""
    return printable(subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command))
