"""Learn a game's model by self-play."""

from .checkpoint import Checkpoint, Round
from .trainer import train

__all__ = ["Checkpoint", "Round", "train"]
