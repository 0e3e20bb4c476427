"""The settings behind `Search.best`. docs/benchmarks.md has the matches that chose them."""

from typing import Any

from bandit_core import UCB1, UCBTuned
from games import Game

_POLICIES = {"connect-four": UCB1(c=0.6), "go": UCBTuned()}


def strongest_settings(game: Game) -> dict[str, Any]:
    return {"policy": _POLICIES.get(game.name, UCB1(c=1.0))}
