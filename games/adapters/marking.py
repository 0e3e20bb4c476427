"""The decorator that has a plain game compiled."""

import sys
from typing import TypeVar

from bandit_core.compiled.translation.files import text_of
from bandit_core.support.checks import shown

from ..game import Game

Rules = TypeVar("Rules", bound=type)


def compiled(cls: Rules) -> Rules:
    """Have the search run a plain game as machine code, with the functions that it calls.

    The class stays an ordinary class, and its subclasses are compiled too. The first search
    compiles it, and searches compare it with the interpreter as they go. What cannot be compiled is
    a ValueError that names the line. docs/compiled-games.md lists what can.
    """
    if not isinstance(cls, type):
        raise ValueError(f"@compiled goes on a game's class, not on {shown(cls)}")
    if not issubclass(cls, Game):
        # The file may be edited before the first search, or be missing where a worker runs it.
        file = sys._getframe(1).f_code.co_filename
        cls._compiled_from = sources_of(cls) | {file: text_of(file)}  # type: ignore[attr-defined]
    return cls


def sources_of(cls: type) -> dict[str, str]:
    """The text of the files in which `compiled` was put on a class. It is empty if it was not."""
    return getattr(cls, "_compiled_from", {})


def is_compiled(game: Game) -> bool:
    """Whether it is a plain game whose class has been marked."""
    return bool(sources_of(type(getattr(game, "users_rules", None))))
