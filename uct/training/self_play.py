"""Games of the search against itself, as lessons for the networks."""

import math
import random
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from bandit_core.compiled import kernel
from games import Game
from games.features import FeatureList

from ..agents import make_game
from ..arena.openings import usual_length
from ..models import GameModel
from ..result import Result
from ..search import Search
from .replay import GROUP, Experience

_LONGEST_GAME = 1000
_LATER_SHARE = 0.7  # of a move's target comes from the searches after the next: TD(lambda)
_BLUNDERS = 0.7  # a random move is played with this chance, divided by the number of moves
_DECIDED, _GIVING_UP = 0.04, 0.2
_DOUBTED_SHARE = 1 / 32  # times the number of moves: the lost simulations that each starts with


class Session(NamedTuple):
    game: str
    model: GameModel | None
    simulations: int
    seconds: float
    seed: int


class _Turn(NamedTuple):
    player: int
    entries: Any
    groups: Any
    value: float
    played: int  # the move's group
    is_greedy: bool


def learner(game: Game, model: GameModel | None, seed: int) -> Search:
    """The search that plays. It has no exact solver: all that it knows comes from its own games."""
    return Search.best(game, seed, model=model, exact=0, memory_mb=64)


def play_session(session: Session) -> Experience:
    """Whole games, until the time is up."""
    game, rng = make_game(session.game), random.Random(session.seed)
    search, features = learner(game, session.model, session.seed), FeatureList.new(game)
    longest_opening, deadline = 2 * usual_length(game) + 1, perf_counter() + session.seconds
    turns: list[_Turn] = []
    games = 0
    while not turns or perf_counter() < deadline:
        state = game.initial_state()
        for _ in range(rng.randint(0, longest_opening)):
            following = game.step(state, rng.choice(game.actions(state)))[0]
            state = state if game.is_over(following) else following
        turns += _play_game(search, features, state, session.simulations, rng)
        games += 1
    entries, groups = ([turn[part] for turn in turns] for part in (1, 2))
    sizes = np.array(list(map(len, groups)))
    return Experience(np.concatenate(entries), np.concatenate(groups), sizes, games)


def _play_game(
    search: Search, features: FeatureList, state: Any, simulations: int, rng: random.Random
) -> list[_Turn]:
    game, turns = search.game, list[_Turn]()
    describe = kernel(_describe, game, state, np.zeros(1, np.uint16), features)
    while not game.is_over(state) and len(turns) < _LONGEST_GAME:
        result = search.run(state, simulations)
        by_action = {game.parse_move(move.move): place for place, move in enumerate(result.moves)}
        actions = sorted(by_action)
        describe(game, state, np.array(actions, np.uint16), features)
        groups = np.zeros(len(actions) + 1, GROUP)
        groups["size"] = np.diff(features.starts[: len(groups) + 1])
        for name, target in _targets(result).items():
            groups[name][1:] = target[[by_action[action] for action in actions]]
        if rng.random() < _BLUNDERS / len(actions):
            played = rng.randrange(len(actions))
        else:
            played = rng.choices(range(len(actions)), (groups["share"][1:] ** 3).tolist())[0]
        entries = features.entries[: features.starts[len(groups)]].copy()
        is_greedy = actions[played] == result.action
        turns.append(_Turn(game.player(state), entries, groups, result.value, played + 1, is_greedy))
        state = game.advance(game.copy(state, 1), actions[played], None)[0]  # type: ignore[arg-type]
        is_decided = not _DECIDED < result.value < 1 - _DECIDED
        if is_decided and rng.random() < _GIVING_UP:
            break
    if game.is_duel:
        _learn_from_later_turns(turns)
    return turns


def _describe(game: Game, state: Any, actions: Any, features: FeatureList) -> None:
    features.describe(game, state, actions)


def _targets(result: Result) -> dict[str, Any]:
    """For each of the result's moves: its value, how far to trust that, and its share of play."""
    visits = np.array([move.visits for move in result.moves], float)
    means = np.array([move.mean or 0.0 for move in result.moves])
    if result.proven:  # the search stopped early, so the visits say nothing
        is_best = means == result.value
        weights = is_best | (means == 0) & ((visits > 0) | (result.value < 1))
        return {"value": means, "weight": weights, "share": is_best / is_best.sum()}
    # A move that the search passed over is probably worse than its few visits show.
    values = means * visits / (visits + _DOUBTED_SHARE * len(visits))
    weights = np.sqrt(np.maximum(visits / visits.max(), 1 / len(visits) ** 2))
    visits[means == 0] = 0
    visits[0] += math.ulp(1.0)
    return {"value": values, "weight": weights, "share": visits / visits.sum()}


def _learn_from_later_turns(turns: list[_Turn]) -> None:
    """A move that was played has been searched again since, and more deeply."""
    value = turns[-1].value
    for turn, following in zip(turns[-2::-1], turns[::-1], strict=False):
        value = value if turn.player == following.player else 1 - value
        turn.groups["value"][turn.played], turn.groups["weight"][turn.played] = value, 1
        value = turn.value + turn.is_greedy * _LATER_SHARE * (value - turn.value)
