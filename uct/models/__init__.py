"""What `uct train` has learnt about a game. The shipped models are the files in this folder."""

from .model import GameModel, find_model
from .network import Network

__all__ = ["GameModel", "Network", "find_model"]
