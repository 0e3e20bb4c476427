"""Games from which a model of observations learns.

Each well-visited node of a search is an example (Veness et al. 2009, TreeStrap). A new model knows
nothing, so it first learns what playouts would say: in a compiled game from searches that use them,
and in a plain one, where those would be too few, from games of random moves.
"""

import dataclasses
import functools
import random
import statistics
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from bandit_core.compiled import kernel
from bandit_core.compiled.lanes import LANES
from bandit_core.contextual.mlp import Matrix
from games import Game, PythonGame
from games.adapters import adapter_for
from games.for_search import checked_count
from games.game import ActionBuffer, AnyState, Rewards, State

from ..models.notes import SearchNotes
from ..models.observation import MOST_NUMBERS, ObservationModel, write_numbers
from ..search import Search
from .self_play import TEMPERATURE, SelfPlayTask, longest_game, self_play_search

_OBSERVER_BYTES = 64 * 2**20
_PROBING_POSITIONS, _PROBING_GAMES = 3000, 4
_EXAMPLES_A_RANDOM_GAME = 16  # more would only repeat its one result
_LAMBDA = 0.7
_LEAST_VISITS, _MOST_NOTES = 12, 1000
_OPENING_SHARE, _LONGEST_OPENING = 0.15, 10  # of a random game, and in moves
_BLUNDERS = 0.02


class Example(NamedTuple):
    numbers: Matrix  # as `write_numbers` gives them
    keys: ActionBuffer  # of its actions
    shares: Matrix  # the search's visits to each action, which add up to 1, or to 0 if too few
    returns: Matrix  # each player's, from here on


class ObservedGames(NamedTuple):
    searched: list[Example]
    at_random: list[Example]
    games: int  # of self-play

    @property
    def positions(self) -> int:
        return len(self.searched) + len(self.at_random)


class Observer:
    """Reads a state with the code that a search uses, so that the two cannot disagree."""

    def __init__(self, game: Game) -> None:
        self._game, self._adapter = game, adapter_for(game, _OBSERVER_BYTES)
        numbers = np.zeros(game.observation_size() + game.players, np.float32)
        actions, keys = np.zeros((2, self._adapter.game.max_actions), np.uint16)
        self._numbers, self._actions, self._keys = numbers, actions, keys

    def example(self, state: AnyState) -> Example:
        """An example with no targets yet."""
        adapter = self._adapter
        arguments = adapter.game, adapter.enter(state, 0), self._numbers, self._actions, self._keys
        count = kernel(_read_position, *arguments)(*arguments)
        targets = np.zeros(count, np.float32), np.zeros(adapter.game.players, np.float32)
        return Example(self._numbers.copy(), self._keys[:count].copy(), *targets)

    def example_for_values(self, state: AnyState) -> Example:
        """One that may lack its actions, which in a plain game take most of the time to read."""
        game, numbers = self._game, np.zeros_like(self._numbers)
        if not isinstance(game, PythonGame):
            return self.example(state)
        game.write_observation(state, numbers[: -game.players])
        numbers[game.player(state) - game.players] = 1
        return Example(numbers, self._keys[:0], numbers[:0], np.zeros(game.players, np.float32))


def _read_position(
    game: Game[State], state: State, numbers: Matrix, actions: ActionBuffer, keys: ActionBuffer
) -> int:
    write_numbers(game, state, numbers)
    count = checked_count(game, game.list_actions(state, actions))
    game.action_keys(state, actions[:count], keys)
    return count


class _Turn(NamedTuple):
    example: Example | None
    player: int
    value: float | None  # to that player, by the search
    rewards: Rewards


def blank_model(game: Game, hidden: int, seed: int) -> ObservationModel:
    """A model that is laid out for what random play meets in `game`."""
    if (size := game.observation_size()) > MOST_NUMBERS:
        raise ValueError(f"training takes observations of {MOST_NUMBERS:,} numbers, not {size:,}")
    rng, examples, games = random.Random(seed), list[Example](), 0
    while games < _PROBING_GAMES or len(examples) < _PROBING_POSITIONS:
        played, games = _random_game(game, rng, _observer(game).example)[0], games + 1
        if not played:
            raise ValueError("the game is over before it starts: there is nothing to learn")
        examples += played
    numbers = np.stack([each.numbers for each in examples])
    returns = np.stack([each.returns for each in examples])
    keys = np.concatenate([each.keys for each in examples])
    return ObservationModel.blank(game, numbers, keys, returns, hidden, seed)


def play_observed_games(task: SelfPlayTask) -> ObservedGames:
    """Whole games, until the time is up. With no model they are all random."""
    game, rng, start = task.game.load(), random.Random(task.seed), perf_counter()
    searched, at_random, games, seconds = list[Example](), list[Example](), 0, task.seconds
    if isinstance(model := task.model, ObservationModel):
        size = model.observation_size + game.players
        notes = SearchNotes.new(min(task.simulations + 1, _MOST_NOTES), size, game.players)
        model = dataclasses.replace(model, notes=notes)
        search = self_play_search(
            game, model, task.seed, model_value=task.model_value, temperature=TEMPERATURE
        )
        while not games or perf_counter() - start < (1 - task.random_share) * seconds:
            searched += _searched_game(search, notes, task.simulations, rng)
            games += 1
        # One game of self-play may have taken far longer than the task was meant to.
        seconds = (perf_counter() - start) / (1 - task.random_share) if task.random_share else 0
    share = _EXAMPLES_A_RANDOM_GAME / _usual_moves(game)

    def sometimes(state: AnyState) -> Example | None:
        return _observer(game).example_for_values(state) if rng.random() < share else None

    while not (searched or at_random) or perf_counter() - start < seconds:
        at_random += _random_game(game, rng, sometimes)[0]
    return ObservedGames(searched, at_random, games)


def _random_game(
    game: Game, rng: random.Random, read: Callable[[AnyState], Example | None]
) -> tuple[list[Example], int]:
    """The examples that `read` makes of its positions, and its length."""
    state, game_rng = _start(game), game.new_rng(rng.getrandbits(63))
    turns = list[_Turn]()
    while len(turns) < longest_game(game) and (actions := game.actions(state)):
        example = read(state)
        state, rewards = game.advance(state, rng.choice(actions), game_rng)
        turns.append(_Turn(example, 0, None, rewards))
    return _with_returns(game, turns), len(turns)


def _searched_game(
    search: Search, notes: SearchNotes, simulations: int, rng: random.Random
) -> list[Example]:
    game, turns, examples = search.game, list[_Turn](), list[Example]()
    state, game_rng = _start(game), game.new_rng(rng.getrandbits(63))
    opening = rng.random() * min(_OPENING_SHARE * _usual_moves(game), _LONGEST_OPENING)
    while len(turns) < longest_game(game) and (actions := game.actions(state)):
        result, player = search.run(state, simulations), game.player(state)
        root, *others = _noted_examples(notes)
        root.shares[:] *= not (result.proven or result.mixture)
        examples += others
        if len(turns) < opening or rng.random() < _BLUNDERS:
            action = rng.choice(actions)
        else:
            action = result.action
        state, rewards = game.advance(state, action, game_rng)
        turns.append(_Turn(root, player, result.value, rewards))
    return examples + _with_returns(game, turns)


def _noted_examples(notes: SearchNotes) -> Iterator[Example]:
    """The root, and then each other node that has had enough visits."""
    means = notes.means().astype(np.float32)
    is_wanted = notes.notes["visits"][: len(means)] >= _LEAST_VISITS
    is_wanted[0] = True
    for number in np.flatnonzero(is_wanted).tolist():
        node, edges, visits = notes.notes[number].item()
        own = slice(node * LANES, node * LANES + edges)
        # A proof ends the visits to a node's edges, which then say little.
        is_open = notes.visits[own].sum() == visits
        shares = notes.visits[own] * np.float32(is_open / visits)
        yield Example(
            notes.numbers[number].copy(), notes.keys[own].copy(), shares, means[number].copy()
        )


def _with_returns(game: Game, turns: list[_Turn]) -> list[Example]:
    """The turns' examples, with their lambda-returns (Sutton 1988).

    A search reports only its mover's value, so a player's return is drawn towards that at their own
    turns alone.
    """
    returns = [0.0] * game.players
    for example, player, value, rewards in reversed(turns):
        returns = [now + game.discount * later for now, later in zip(rewards, returns, strict=True)]
        if value is not None:
            returns[player] = value + _LAMBDA * (returns[player] - value)
        if example:
            example.returns[:] = returns
    if game.discount < 1 and not game.horizon and len(turns) == longest_game(game):
        turns = turns[: len(turns) // 2 + 1]  # It would have gone on, so later returns lack much.
    return [turn.example for turn in turns if turn.example]


def _start(game: Game) -> AnyState:
    return game.copy(game.initial_state(), longest_game(game))


@functools.lru_cache(maxsize=4)
def _observer(game: Game) -> Observer:
    return Observer(game)


@functools.lru_cache(maxsize=4)
def _usual_moves(game: Game) -> float:
    rng = random.Random(0)
    return statistics.mean(_random_game(game, rng, lambda state: None)[1] for _ in range(4))
