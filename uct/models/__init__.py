"""What `uct train` has learnt about a game. The shipped models are the files in this folder."""

from .board import BoardModel
from .model import GameModel, Model, find_model
from .network import Network
from .observation import ObservationModel

__all__ = ["BoardModel", "GameModel", "Model", "Network", "ObservationModel", "find_model"]
