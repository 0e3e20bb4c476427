"""Games between two models, to see whether the newer is better."""

from collections.abc import Sequence
from typing import NamedTuple

from games.match import Match, result_of

from ..agents import make_game
from ..budget import Budget
from ..models import GameModel
from .self_play import learner


class Challenge(NamedTuple):
    game: str
    challenger: GameModel
    champion: GameModel | None
    openings: Sequence[Sequence[str]]
    simulations: int
    seed: int


def play_challenge(challenge: Challenge) -> list[float]:
    """The challenger's results, with each opening played from both sides."""
    game, budget, results = make_game(challenge.game), Budget(challenge.simulations), []
    models = challenge.challenger, challenge.champion
    searches = [learner(game, model, challenge.seed) for model in models]
    for opening in challenge.openings:
        for side in (0, 1):
            match = Match(game, challenge.seed)
            for move in opening:
                match.play(move)
            while match.goes_on():
                search = searches[game.player(match.state) != side]
                match.advance(search.choose(match.state, budget))
            results.append(result_of(match.totals[side], match.totals[1 - side]))
    return results
