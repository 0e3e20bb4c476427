"""OpenSpiel's games and C++ bot, set up to do the same work as ours."""

from typing import Any

import pyspiel

from games import Game, Go


def peer_state(game: Game, actions: list[int]) -> Any:
    """OpenSpiel's state after `actions`, which it numbers as we do."""
    settings = {}
    if isinstance(game, Go):
        settings = {"board_size": game.size, "komi": game.komi}
    state = pyspiel.load_game(game.name.replace("-", "_"), settings).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def peer_bot(state: Any, simulations: int, seed: int, solve: bool = False) -> Any:
    """Its returns run from -1 to 1, so its constant 2 is our `c=1`."""
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        state.get_game(), evaluator, 2.0, simulations, 10_000, solve, seed, False
    )
