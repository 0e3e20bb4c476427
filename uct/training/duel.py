"""Games between two models, to see whether the newer is better."""

from collections.abc import Sequence
from typing import NamedTuple

from ..agents import make_game
from ..budget import Budget
from ..models import GameModel
from .self_play import learner

_LONGEST_GAME = 1000


class Duel(NamedTuple):
    game: str
    challenger: GameModel
    champion: GameModel | None
    openings: Sequence[Sequence[int]]
    simulations: int
    seed: int


def play_duel(duel: Duel) -> list[float]:
    """The challenger's results, with each opening played from both sides."""
    game, budget, results = make_game(duel.game), Budget(duel.simulations), []
    searches = [learner(game, model, duel.seed) for model in (duel.challenger, duel.champion)]
    for opening in duel.openings:
        for side in (0, 1):
            state, lead = game.copy(game.initial_state(), _LONGEST_GAME), 0.0
            for turn in range(_LONGEST_GAME):
                search = searches[game.player(state) != side]
                action = opening[turn] if turn < len(opening) else search.choose(state, budget)
                state, rewards = game.advance(state, action, None)  # type: ignore[arg-type]
                lead += rewards[side] - rewards[1 - side]
                if game.is_over(state):
                    break
            results.append(0.5 if lead == 0 else float(lead > 0))
    return results
