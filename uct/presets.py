"""The settings behind `Search.best`. docs/benchmarks.md has the matches that chose them."""

from typing import Any

from bandit_core import UCB1
from games import Game

_ANY_GAME = {"policy": UCB1(c=1.0), "informed": True, "prune": True}
_BY_GAME: dict[str, dict[str, Any]] = {
    "connect-four": {"policy": UCB1(c=0.6), "exact": 3, "transpositions": True, "reuse": True},
    "go": {"policy": UCB1(c=0.0), "rave": 1000, "priors": 1, "expand_after": 4},
}


def strongest_settings(game: Game) -> dict[str, Any]:
    can_prove = game.players == 2 and not game.has_step_rewards and game.discount == 1
    return _ANY_GAME | {"solver": can_prove} | _BY_GAME.get(game.name, {})
