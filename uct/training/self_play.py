"""Games of the search against itself."""

import random
from collections.abc import Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from bandit_core import checks
from bandit_core.compiled import kernel
from games import Game

from ..agents import make_game
from ..arena.openings import usual_length
from ..budget import Budget
from ..models import GameModel
from ..search import Search
from ..tree import MAX_DEPTH, ROOT
from .harvest import Basket, harvest
from .replay import Experience

_LONGEST_GAME = 1000
_BLUNDERS = 0.7  # a random move is played with this chance, divided by the number of moves
_DECIDED, _GIVING_UP = 0.04, 0.3


class Session(NamedTuple):
    game: str
    model: GameModel | None
    prunes: bool
    simulations: int
    seconds: float
    seed: int


def learner(game: Game, model: GameModel | None, seed: int, prune: bool = True) -> Search:
    """The search that plays. It has no exact solver: all that it knows comes from its own games."""
    settings = {"solver": True, "exact": 0, "reuse": False, "prune": prune, "memory_mb": 16}
    return Search.best(game, seed, model=model, **settings)


def play_session(session: Session) -> Experience:
    """Whole games, until the time is up."""
    game, rng = make_game(session.game), random.Random(session.seed)
    search = learner(game, session.model, session.seed, session.prunes)
    basket, budget = Basket.new(game), Budget(session.simulations)
    longest_opening, deadline = 2 * usual_length(game) + 1, perf_counter() + session.seconds
    lessons: list[Experience] = []
    games = 0
    while not lessons or perf_counter() < deadline:
        state = game.initial_state()
        for _ in range(rng.randint(0, longest_opening)):
            following = game.step(state, rng.choice(game.actions(state)))[0]
            state = state if game.is_over(following) else following
        lessons += _play_game(search, budget, basket, state, rng)
        games += 1
    entries, groups, sizes = (np.concatenate([each[n] for each in lessons]) for n in range(3))
    return Experience(entries, groups, sizes, games)


def _play_game(
    search: Search, budget: Budget, basket: Basket, state: Any, rng: random.Random
) -> Iterator[Experience]:
    game, unused = search.game, checks.seeded(0)
    for _ in range(_LONGEST_GAME):
        tree = search.grow(state, budget)
        arguments = game, tree, state, game.copy(state, MAX_DEPTH), basket, unused
        yield basket.take(*kernel(harvest, *arguments)(*arguments))
        moves = basket.groups[1 : basket.sizes[ROOT]]
        is_blunder = rng.random() < _BLUNDERS / len(moves)
        (edge,) = rng.choices(range(len(moves)), None if is_blunder else moves["share"] ** 2)
        action = tree.blocks["action"][: len(moves)].ravel().item(edge)
        state = game.advance(game.copy(state, 1), action, unused)[0]
        is_decided = not _DECIDED < moves["value"].item(edge) < 1 - _DECIDED
        if game.is_over(state) or (is_decided and rng.random() < _GIVING_UP):
            return
