"""Monte Carlo tree search, compiled for each game and bandit rule."""

from importlib.util import find_spec
from pathlib import Path

# Checked before the import, which would otherwise run the stranger and fail obscurely.
_found = find_spec("games")
if _found and _found.origin and not Path(_found.origin).with_name("line_game.py").exists():
    raise ImportError(f"{_found.origin} hides the `games` package that uct needs: rename it")

from .agents import Agent, make_agent, make_game  # noqa: E402
from .baselines import AlphaBeta, FlatMonteCarlo, RandomMover  # noqa: E402
from .result import MoveStatistics, Result  # noqa: E402
from .search import Search  # noqa: E402

__all__ = [
    "Agent",
    "AlphaBeta",
    "FlatMonteCarlo",
    "MoveStatistics",
    "RandomMover",
    "Result",
    "Search",
    "make_agent",
    "make_game",
]
