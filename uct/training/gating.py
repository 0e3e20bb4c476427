"""Matches between two models, and whether the newer one is to replace the best so far."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from games import Game
from games.match import Match, result_of

from ..arena.evidence import Evidence
from ..arena.record import side_returns
from ..models import Model
from ..search import Search
from ..search.budget import Budget
from .self_play import longest_game
from .source import GameSource


class Pair(NamedTuple):
    opening: int  # pairs that share this number start alike
    scores: tuple[float, ...]  # the model's, from each side


class MatchTask(NamedTuple):
    game: GameSource
    new_search: Callable[[Game, Model | None, int], Search]
    model: Model
    opponent: Model | None
    openings: Sequence[tuple[int, Sequence[str]]]
    simulations: int
    seed: int


def play_match(task: MatchTask) -> list[Pair]:
    """Each opening is played from both sides, with the same dice. No tree outlasts its game.

    With more than two players, one side is one player and the other side is all the rest, as in a
    tournament. With one player, the two models' totals are compared.
    """
    game, budget, seed = task.game.load(), Budget(task.simulations), task.seed
    models = task.model, task.opponent
    searches = [task.new_search(game, model, seed) for model in models]
    pairs = []
    for number, opening in task.openings:
        alone = 0 if game.players == 2 else number % game.players
        sides, chance_seed, totals = [int(each != alone) for each in range(game.players)], seed, []
        for side in (0, 1):
            match = Match(game, chance_seed, longest_game(game))
            for search in searches:
                search.restart(seed := seed + 1)
            for move in opening:
                match.play(move)
            while match.goes_on():
                search = searches[sides[game.player(match.state)] != side]
                match.advance(search.choose(match.state, budget))
            totals.append(side_returns(sides, match.totals))
        first, second = totals
        if game.players == 1:
            pairs.append(Pair(number, (result_of(first[0], second[0]),)))
        else:
            pairs.append(Pair(number, (result_of(*first), result_of(*reversed(second)))))
    return pairs


def passes_gate(match: Evidence) -> bool:
    """The newer model has had more training, so it may be two standard errors under 50%.

    A slow game leaves time for few games, which by chance alone would often turn a better one away.
    """
    return match.score + 1 / math.sqrt(match.games) >= 0.5
