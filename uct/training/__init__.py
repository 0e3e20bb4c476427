"""Learn a game's model by self-play."""

from .checkpoint import Checkpoint, Round
from .trainer import Trainer

__all__ = ["Checkpoint", "Round", "Trainer"]
