"""Simpler ways to choose a move, to compare the tree search with."""

from .alpha_beta import AlphaBeta
from .flat import FlatMonteCarlo
from .random_mover import RandomMover

__all__ = ["AlphaBeta", "FlatMonteCarlo", "RandomMover"]
