"""The settings behind `Search.best`. docs/benchmarks.md has the matches that chose them."""

from typing import Any

from bandit_core import UCB1
from games import Game


def strongest_settings(game: Game) -> dict[str, Any]:
    return {"policy": UCB1(c=1.0)}
