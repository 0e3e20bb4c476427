"""Go on boards from 2x2 to 13x13. Start with `rules`; `board` has the captures."""

from .rules import Go, GoState

__all__ = ["Go", "GoState"]
