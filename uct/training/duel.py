"""Games between two models, to see whether the newer is better."""

from collections.abc import Sequence
from typing import NamedTuple

from games.match import Match, result_of

from ..agents import make_game
from ..budget import Budget
from ..models import GameModel
from .self_play import learner

_LONGEST_GAME = 1000


class Duel(NamedTuple):
    game: str
    challenger: GameModel
    champion: GameModel | None
    openings: Sequence[Sequence[str]]
    simulations: int
    seed: int


def play_duel(duel: Duel) -> list[float]:
    """The challenger's results, with each opening played from both sides."""
    game, budget, results = make_game(duel.game), Budget(duel.simulations), []
    searches = [learner(game, model, duel.seed) for model in (duel.challenger, duel.champion)]
    for opening in duel.openings:
        for side in (0, 1):
            match = Match(game, duel.seed, _LONGEST_GAME)
            for move in opening:
                match.play(move)
            while not (game.is_over(match.state) or match.is_cut_off()):
                match.advance(
                    searches[game.player(match.state) != side].choose(match.state, budget)
                )
            results.append(result_of(match.totals[side], match.totals[1 - side]))
    return results
