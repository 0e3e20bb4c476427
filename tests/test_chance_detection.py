"""A game's chance is found wherever it comes from, and the search cannot foresee it."""

import copy
import gc
import pickle
import random
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from support import dice

from games import Game, as_game
from games.adapters.random_start import RandomStartWarning
from games.check import check
from games.match import Match
from uct import Search
from uct.arena.openings import Book, usual_length
from uct.arena.record import GameRecord, positions
from uct.cli.history import History


class Bet:
    """Betting pays 1 with the chance `odds`, and staying pays 0.4."""

    players, return_range = 1, (0, 1)

    def __init__(self, draw, odds=0.5):
        self.draw, self.odds = draw, odds

    def initial_state(self):
        return "start"

    def player(self, state):
        return 0

    def actions(self, state):
        return ["stay", "bet"] if state == "start" else []

    def step(self, state, action, rng):
        return "end", [0.4 if action == "stay" else float(self.draw() < self.odds)]


@pytest.mark.parametrize("source", dice.GENERATORS)
def test_a_draw_in_another_module_is_chance(source):
    for seed in range(5):
        result = Search(Bet(dice.GENERATORS[source]), seed=seed, solver=True).run("start", 5000)
        assert (result.move, result.proven) == ("bet", False)
        assert result.value == pytest.approx(0.5, abs=0.06)  # over six standard errors
    assert check(Bet(dice.GENERATORS[source]), seed=0).fault is None


@pytest.mark.parametrize("source", dice.GENERATORS)
def test_a_draw_that_nearly_always_goes_one_way_is_chance_too(source):
    game = Bet(dice.GENERATORS[source], odds=1 - 1e-9)
    assert not Search(game, seed=0, solver=True, prune=True).run("start", 100).proven


@pytest.mark.parametrize("new", [random.Random, np.random.RandomState, np.random.default_rng])
def test_a_generator_is_found_after_the_collector_was_frozen_as_the_commands_do(new):
    game = Bet(new(0).random, odds=1 - 1e-9)
    gc.freeze()
    assert not Search(game, seed=0, solver=True, prune=True).run("start", 100).proven


def test_chance_with_no_generator_is_found_by_stepping_again():
    game = Bet(dice.by_the_clock)
    for seed in range(20):
        assert not Search(game, seed=seed, solver=True).run("start", 500).proven
    assert check(game, seed=0).fault.kind == "hidden randomness"


def test_a_generator_that_steps_leave_alone_costs_no_proof():
    class Guessing(Bet):
        def actions(self, state):
            return ["stay", "bet"] if state != "end" else []

        def step(self, state, action, rng):
            return ("middle", [0]) if state == "start" else super().step(state, action, rng)

        def evaluate(self, state):
            return [random.random()]

    result = Search(Guessing(lambda: 1.0), seed=0, solver=True).run("start", 500)
    assert (result.value, result.proven) == (pytest.approx(0.4), True)


class Table:
    def __init__(self, dice):
        self.dice, self.is_over = dice, False


class CallTheDie:
    """The die is a generator in the state."""

    players, perfect_information = 1, True

    def __init__(self, new_dice, roll):
        self.new_dice, self.roll = new_dice, roll

    def initial_state(self):
        return Table(self.new_dice(0))

    def player(self, state):
        return 0

    def actions(self, state):
        return [] if state.is_over else list(range(6))

    def step(self, state, action, rng):
        state = copy.copy(state)  # so the two states share the generator
        state.is_over = True
        return state, [float(action == self.roll(state.dice))]


class CallTheCopiedDie(CallTheDie):
    def copy(self, state):
        return copy.deepcopy(state)


@pytest.mark.parametrize("kind", [CallTheDie, CallTheCopiedDie])
@pytest.mark.parametrize(
    ("new_dice", "roll"),
    [
        (random.Random, lambda die: die.randrange(6)),
        (np.random.RandomState, lambda die: die.randint(6)),
        (np.random.default_rng, lambda die: die.integers(6)),
        (lambda seed: {"dice": [random.Random(seed)]}, lambda box: box["dice"][0].randrange(6)),
    ],
)
def test_a_generator_in_the_state_cannot_be_foreseen(kind, new_dice, roll):
    search, called = Search(game := kind(new_dice, roll), seed=0, solver=True), 0
    for seed in range(24):
        before = pickle.dumps(state := Table(new_dice(seed)))
        result = search.run(state, 12)
        assert not result.proven
        assert pickle.dumps(state) == before
        called += result.action == roll(state.dice)
    assert called <= 14  # 4 are expected, and more than 14 once in a million
    assert check(game, games=5, seed=0).fault is None


class Race:
    players = 2

    def __init__(self, draw):
        self.draw = draw

    def initial_state(self):
        return (self.draw(),)

    def player(self, state):
        return len(state) % 2

    def actions(self, state):
        return ["left", "right"] if len(state) < 40 else []

    def step(self, state, action, rng):
        return (*state, self.draw()), (0, 0)


@pytest.mark.parametrize("source", dice.SEEDED)
def test_a_stored_games_seed_decides_its_own_generators_too(source):
    game = as_game(Race(dice.SEEDED[source]))

    def played(seed):
        match = Match(game, seed, is_stored=True)
        match.play("left")
        record = GameRecord(0, (0, 1), 0, "left", 0.5, "cut off", (0, 0))
        assert [state for _, _, state in positions(game, record, seed)] == [match.state]
        return match.state, History(game, "left right", seed=seed).state

    first = played(1)
    game.rules.draw()
    assert played(1) == first != played(2)
    assert len({*first[1]}) == 3


@pytest.mark.parametrize("source", ["random", "Generator", "secrets"])
def test_a_game_of_chance_gets_no_book_of_openings(source):
    game = as_game(Race(dice.GENERATORS[source]))
    assert (usual_length(game), Book(game, 0, 0).opening(3)[1]) == (0, ())
    with pytest.raises(ValueError, match="chance"):
        Book(game, 2, 0)


@pytest.mark.parametrize("source", ["random", "RandomState", "a new Generator"])
def test_the_first_search_and_the_check_say_that_a_random_start_is_seen(source):
    search = Search(game := Race(dice.GENERATORS[source]), seed=0)
    with pytest.warns(RandomStartWarning, match="sees all of that start.*resample"):
        search.run(game.initial_state(), 2)
    assert "resample" in check(game, games=1).note
    with warnings.catch_warnings(action="error"):
        search.run(game.initial_state(), 2)
        game.perfect_information = True
        Search(game).run(game.initial_state(), 2)
    assert check(game, games=1).note is None


def test_a_step_of_chance_that_changes_its_state_is_refused():
    class InPlace(Race):
        def initial_state(self):
            return [0]

        def step(self, state, action, rng):
            state[0] += self.draw()
            return state, (state[0], 0)

    with pytest.raises(ValueError, match="changes the state"):
        Search(InPlace(random.random)).run([0], 10)


@dataclass(frozen=True)
class RareDraw(Game):
    """Random play all but never reaches its draw."""

    players, max_actions = 1, 2

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def is_over(self, state):
        return state < 0

    def list_actions(self, state, out):
        out[0], out[1] = 0, 1
        return 2

    def advance(self, state, action, rng):
        if action and state < 30:
            return state + 1, (0.0,)
        return -1, (np.random.random() if action else 0.4,)


@pytest.mark.slow
def test_a_subclass_of_game_cannot_draw_from_numbas_own_generator():
    with pytest.raises(ValueError, match="draw from rng"):
        Search(RareDraw(), solver=True).run(30, 100)
