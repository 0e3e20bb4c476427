"""Connect Four. Start with `rules`; the other files are what a search adds."""

from .rules import ConnectFour

__all__ = ["ConnectFour"]
