"""Games of the search against itself."""

import itertools
import random
from time import perf_counter
from typing import NamedTuple

import numpy as np

from bandit_core.compiled import kernel
from bandit_core.support import checks
from games import Game
from games.for_search import for_kernel, look_ahead
from games.match import LONGEST_GAME, Match

from ..arena.openings import usual_length
from ..models import BoardModel, Model, ObservationModel
from ..search import Search
from ..search.budget import Budget
from ..search.exploration import drawn
from ..search.path import MAX_DEPTH
from ..search.presets import Settings
from ..search.tree import ROOT
from .replay import Experience, Records
from .source import GameSource
from .targets import ExampleBuffer, collect_targets

TEMPERATURE = 0.5
_BLUNDERS = 0.7  # a random move is played with this chance, divided by the number of moves
_DECIDED, _GIVING_UP = 0.04, 0.3
_LAMBDA, _PLAYED_WEIGHT = 0.7, 0.8
_INNER_NODES = 4  # that are kept from a search, on average: more would be too much alike


class SelfPlayTask(NamedTuple):
    game: GameSource
    model: Model | None
    prunes: bool
    simulations: int
    seconds: float
    seed: int
    random_share: float = 0.0  # of the time, for games of random moves
    model_value: float = 1.0  # of a leaf's value, for a model of observations or of a board


def longest_game(game: Game) -> int:
    """The moves after which training cuts a game off: once its rewards no longer matter."""
    return min(look_ahead(game), LONGEST_GAME)


def self_play_search(
    game: Game,
    model: Model | None,
    seed: int,
    prune: bool = True,
    model_value: float | None = None,
    temperature: float = 0,
    noise: float = 0,
) -> Search:
    """The search that plays. It has no exact solver: all that it knows comes from its own games."""
    settings: Settings = {"solver": True, "exact": 0, "reuse": False}
    if not prune:
        settings["prune"] = False
    if isinstance(model, ObservationModel):  # it explores more than a search that plays to win
        settings |= {"model_value": 1.0, "c": 1.5, "informed": False}
    if isinstance(model, BoardModel):  # its targets are read from plain visits and means
        settings |= {"solver": False, "prune": False, "noise": noise}
    if model_value is not None:
        settings["model_value"] = model_value
    return Search.best(
        game, seed, 1, model=model, temperature=temperature, memory_mb=16, **settings
    )


def play_games(task: SelfPlayTask) -> Experience:
    """Whole games, until the time is up."""
    game, rng = task.game.load(), random.Random(task.seed)
    search = self_play_search(game, task.model, task.seed, task.prunes)
    buffer, budget = ExampleBuffer.new(game), Budget(task.simulations)
    longest_opening, deadline = 3 * usual_length(game) + 2, perf_counter() + task.seconds
    examples: list[Experience] = []
    games = 0
    while not examples or perf_counter() < deadline:
        match = Match(game, task.seed)
        for _ in range(rng.randint(0, longest_opening)):
            action = rng.choice(game.actions(match.state))
            if not game.is_over(game.step(match.state, action)[0]):
                match.advance(action)
        examples += _play_game(search, budget, buffer, match, rng)
        games += 1
    entries, groups, sizes = (np.concatenate([each[n] for each in examples]) for n in range(3))
    counts = np.array([each.positions for each in examples])
    chances = np.repeat(_INNER_NODES / np.maximum(counts - 1, 1), counts)
    chances[counts.cumsum() - counts] = 1  # the roots
    is_kept = np.random.default_rng(task.seed).random(len(sizes)) < chances
    return Experience(entries, groups, sizes, games).only(is_kept)


class _Turn(NamedTuple):
    player: int
    moves: Records  # the targets of the root's moves
    played: int


def _play_game(
    search: Search, budget: Budget, buffer: ExampleBuffer, match: Match, rng: random.Random
) -> list[Experience]:
    """The examples from each move's search."""
    game, unused = search.game, checks.seeded(0)
    draws = np.random.default_rng(rng.getrandbits(63))
    examples, turns = list[Experience](), list[_Turn]()
    while match.goes_on():
        tree = search.grow(match.state, budget)
        root, scratch = (for_kernel(game, game.copy(match.state, n)) for n in (0, MAX_DEPTH))
        arguments = game, tree, root, scratch, buffer, unused
        examples.append(buffer.take(*kernel(collect_targets, *arguments)(*arguments)))
        moves = examples[-1].groups[1 : buffer.sizes[ROOT]]
        if rng.random() < _BLUNDERS / len(moves):
            edge = rng.randrange(len(moves))
        else:
            edge = drawn(moves["share"][None], TEMPERATURE, draws).item()
        turns.append(_Turn(game.player(match.state), moves, edge))
        match.advance(tree.blocks["action"][: len(moves)].ravel().item(edge))
        is_decided = not _DECIDED < moves["value"].item(edge) < 1 - _DECIDED
        if is_decided and rng.random() < _GIVING_UP:
            break
    _look_back(turns)
    return examples


def _look_back(turns: list[_Turn]) -> None:
    """Turn the played moves' values into lambda-returns (Sutton 1988).

    A short search mostly repeats what the model believes. How the game went on is news to it.
    """
    for later, (player, moves, played) in itertools.pairwise(reversed(turns)):
        # After a move that only explored, the position was still worth its best one.
        values = later.moves["value"]
        value = max(values[later.played], values[later.moves["share"].argmax()])
        value = value if later.player == player else 1 - value
        target = moves[played]
        target["value"] += _LAMBDA * (value - target["value"])
        target["weight"] = max(target["weight"], _PLAYED_WEIGHT)
