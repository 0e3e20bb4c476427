"""Connect Four. Start with `rules`; `tactics` and `solver` are what a strong search adds."""

from .rules import ConnectFour

__all__ = ["ConnectFour"]
