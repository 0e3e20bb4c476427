"""`random`, `np.random` and generators under `games.compiled` draw from the search's source."""

import copy
import random
import sys
import threading
from collections import Counter
from random import randint

import numpy as np
import pytest

import games
from bandit_core.compiled.errors import CompileError
from bandit_core.compiled.translation.library.draws import stand_in
from games.adapters.translated.first_check import checked_program, compare_at_random
from games.adapters.translated.stand_ins import Rehearsal, rng_at
from games.check import check
from uct import Search

SHARED = random.Random(1)

PYTHON_CALLS = """
random(); uniform(2, -1); uniform(np.float32(1), 2); getrandbits(3); getrandbits(0); getrandbits(-1)
getrandbits(70) >> 67; randrange(4); randrange(0); randrange(2, 5); randrange(5, 5)
randrange(1, 8, 3)
randrange(9, 2, -3); randrange(2, 9, -1); randrange(1, 5, 0); randrange(4, step=2); randint(-1, 2)
randint(3, 2); randint(np.int64(1), 3); randint(0, 3 * 2**60) >> 60; choice("abc"); choice([])
choice({0: 1, 1: None}); choice(np.arange(3)); choices("ab", k=2); choices([], k=0); choices([])
choices("abc", [1, 0, 3]); choices("abc", cum_weights=[1, 1, 4]); choices("ab", [0, 0])
choices("ab", [1]); choices("ab", [1, 1], cum_weights=[1, 2]); choices("ab", [1, np.inf])
sample("abc", 2); sample(range(100), 2)[1] // 25; sample([1], 2); sample([1], -1); gauss()
gauss(3, 2); normalvariate(1, 0.5); lognormvariate(0, 0.5); expovariate(2); expovariate(0)
shuffle((1, 2))
"""
NUMPY_CALLS = """
random(); random(2)[1]; random((2, 1)).shape; random(-1); uniform(); uniform(2, 1)
uniform(0, np.inf)
uniform(np.float32(1), 2); normal(3, 2); normal(0, -0.0); normal(0, -1, 0); standard_normal(2)[0]
exponential(2); exponential(-1); binomial(4, 0.3); binomial(3.5, 0.5); binomial(-1, 0.5)
binomial(2, 2); binomial(2, 0.5, 2); geometric(0.6); geometric(1); geometric(0); poisson(0.7)
poisson(0); poisson(np.nan); whole(3); whole(-1, 2); whole(2.5); whole(0); whole(0, 0, 0)
whole(2, size=2); whole(3, dtype=int); whole(2, dtype=bool); whole(2, dtype=np.bool_)
whole(3, dtype="int8"); whole(300, dtype=np.int8); whole(-1, 2, dtype=np.uint8)
whole(2, size=2, dtype=np.int16); whole(2**63) >> 61; permutation(3); permutation(np.int8(2))
permutation([1.5, 2]); permutation([[1, 2], [3, 4]]); permutation(-1); shuffle((1, 2)); choice(3)
choice(0); choice(0, 0); choice([]); choice(3, -1); choice([1, 2]); choice([1, 2.5])
choice([True, False]); choice(range(3)); choice([(1, 2), (3, 4)]); choice([None, Ellipsis])
choice(np.arange(3, dtype=np.int8), 2); choice(3, 2, replace=False); choice(3, 4, replace=False)
choice(3, p=[0.2, 0, 0.8]); choice(3, 2, False, [0.1, 0.3, 0.6]); choice(3, 2, False, [0, 0, 1])
choice(2, p=[0.5, 0.6]); choice(2, p=[1]); choice(2, p=[-1, 2]); choice(2, p=[np.nan, 1])
choice(3, p=np.full(3, 1 / 3, np.float32)); choice(2, (1, 2))
"""
LEGACY_CALLS = "rand(); rand(2, 3).shape; randn(); randn(2).shape; random_sample()"


def calls_in(text):
    return [call.strip() for call in text.replace("\n", ";").split(";") if call.strip()]


def samples(generator, call):
    """What a call gives, many times over: each value with its types, or the class of its error."""
    whole = "integers" if hasattr(generator, "integers") else "randint"
    code = compile(f"rng.{call.replace('whole', whole)}", "", "eval")
    try:
        return [eval(code, {"rng": generator, "np": np}) for _ in range(600)]
    except Exception as error:
        return [type(error)]


@pytest.mark.parametrize(
    ("original", "calls"),
    [
        (random.Random(0), PYTHON_CALLS),
        (np.random.default_rng(0), NUMPY_CALLS + "integers(1, 3, endpoint=True)"),
        (np.random.RandomState(0), NUMPY_CALLS + LEGACY_CALLS),
    ],
    ids=["Random", "Generator", "RandomState"],
)
def test_a_stand_in_has_the_originals_types_errors_and_distributions(original, calls):
    rng_at(0)
    for call in calls_in(calls):
        real, own = samples(original, call), samples(stand_in(original), call)
        assert set(map(type, own)) == set(map(type, real)), call
        if len(set(map(repr, real))) > 100:  # Kolmogorov and Smirnov's distance
            below = np.searchsorted(np.sort(own), np.sort(real))
            assert abs(below - np.arange(600)).max() < 80, call
            continue
        counts, own_counts = Counter(map(repr, real)), Counter(map(repr, own))
        for value in counts | own_counts:
            first, second = counts[value], own_counts[value]
            assert abs(first - second) < 4 * (first + second) ** 0.5 or first == second, call


@games.compiled
class Drawing:
    """Its states hold what a function draws."""

    players = 1

    def __init__(self, function):
        self.function = function

    def initial_state(self):
        return 0, None

    def player(self, state):
        return 0

    def actions(self, state):
        return [0] if state[0] < 3 else []

    def step(self, state, action, rng):
        return (state[0] + 1, self.function(rng)), (0,)


def python_draws(rng):
    deck = list(range(5))
    random.shuffle(deck)
    wholes = randint(1, 6), random.randrange(9, 2, -3), random.getrandbits(40), randint(0, 2**62)
    reals = random.random(), random.uniform(1, 2), random.gauss(1, 2), random.expovariate(2)
    chosen = random.choice("abc"), random.choices(deck, deck, k=2), random.sample(deck * 20, 2)
    others = random.choices("ab", cum_weights=(1, 3)), random.lognormvariate(0, 1)
    return deck, wholes, reals, chosen, others, random.Random().random(), SHARED.random()


def numpy_draws(rng):
    grid = np.arange(6).reshape(3, 2)
    rng.shuffle(grid)
    wholes = rng.integers(6), rng.integers(1, 6, 3, np.int8, True), rng.binomial(5, 0.3)
    reals = rng.random((2, 2)), rng.uniform(1, 2), rng.normal(), rng.exponential(2)
    chosen = rng.choice([3, 4]), rng.choice(9, 3, replace=False), rng.choice(2, p=[0.3, 0.7])
    others = rng.choice(["a", "b"]), rng.choice([(1, 2), (3, 4)]), rng.permutation(4)
    return grid, wholes, reals, chosen, others, rng.geometric(0.3), rng.poisson(2)


def legacy_draws(rng):
    made = np.random.RandomState().randint(5), np.random.default_rng().integers(5)
    reals = np.random.rand(), np.random.rand(2, 1), np.random.randn(), np.random.sample()
    chosen = np.random.randint(2, size=3), np.random.choice((1.5, 2.5), 2), np.random.uniform(2, 1)
    return made, reals, chosen, isinstance(rng, np.random.Generator)


@pytest.mark.parametrize("function", [python_draws, numpy_draws, legacy_draws])
def test_compiled_draws_are_those_of_the_stand_ins(function):
    game = games.as_game(Drawing(function))
    compare_at_random(game, checked_program(game))


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda rng: random.seed(1), r"seed\(\) cannot .* take the line out"),
        (lambda rng: np.random.seed(1), r"seed\(\) cannot .* take the line out"),
        (lambda rng: random.Random(1), "leave the seed out"),
        (lambda rng: np.random.default_rng(seed=1), "leave the seed out"),
        (lambda rng: SHARED.getstate(), r"getstate\(\) cannot .* foresee"),
        (lambda rng: np.random.vonmises(0, 1), r"vonmises\(\) cannot .* from random\(\)"),
        (lambda rng: rng.choice(3, axis=0), "axis"),
        (lambda rng: rng.normal([0, 1]), "one number here"),
        (lambda rng: random.sample({1, 2}, 1), r"list\(\) or sorted\(\)"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_advice(function, advice):
    with pytest.raises(CompileError, match=advice):
        Search(Drawing(function))


class Table:
    def __init__(self, dice):
        self.deck, self.dice, self.is_open = [1, 2, 3], dice, True
        random.shuffle(self.deck)


@games.compiled
class CallTheDie:
    """Calling the roll pays 1, and passing 0.3. Four generators make up the roll."""

    players, return_range = 1, (0, 1)
    of_class = np.random.default_rng(2)

    def __init__(self):
        self.own = random.Random(3)

    def initial_state(self):
        return Table(np.random.RandomState(random.randrange(99)))

    def copy(self, table):
        twin = Table(copy.deepcopy(table.dice))
        twin.deck, twin.is_open = table.deck[:], table.is_open
        return twin

    def player(self, table):
        return 0

    def actions(self, table):
        return ["pass", 0, 1, 2, 3, 4, 5] if table.is_open else []

    def step(self, table, action, rng):
        table.is_open = False
        if action == "pass":
            return table, [0.3]
        others = self.own.randrange(6) + int(self.of_class.integers(6)) + randint(0, 5)
        return table, [float(action == (table.dice.randint(6) + 6 * others) % 6)]


@pytest.mark.filterwarnings("ignore:CallTheDie starts at random")
def test_a_generator_in_the_state_cannot_be_foreseen_and_none_is_advanced():
    game, table = CallTheDie(), Table(np.random.RandomState(0))

    def states():
        numpy_states = table.dice.get_state()[2], game.of_class.bit_generator.state
        return random.getstate(), game.own.getstate(), numpy_states

    before, places = states(), (game.own, game.of_class, table.dice, randint, random.shuffle)
    assert check(game, games=5, seed=0).fault is None
    Search.best(game)
    result = Search(game, seed=0, solver=True).run(table, 3000)
    assert (result.action, result.proven) == ("pass", False)
    assert all(move.mean < 0.25 for move in result.moves[1:])
    assert states() == before
    assert places == (game.own, game.of_class, table.dice, randint, random.shuffle)
    assert list(vars(game)) == ["own"]


def test_a_draw_in_the_real_game_does_not_make_it_compile_again():
    rules = CallTheDie()
    program = checked_program(game := games.as_game(rules))
    rules.step(rules.initial_state(), 0, None)
    assert checked_program(game) is program
    other = CallTheDie()
    before = other.own.getstate()
    compare_at_random(games.as_game(other), program)
    assert other.own.getstate() == before


def test_other_threads_keep_their_own_generators_and_an_error_restores_all(capsys):
    rules, found = CallTheDie(), []
    game, own, twin = games.as_game(rules), rules.own, copy.copy(rules.own)

    def draw():
        found.append(rules.own.random())
        sys.stdout.write("elsewhere\n")

    with pytest.raises(KeyboardInterrupt), Rehearsal(game, checked_program(game)):
        sys.stdout.write(str(rules.own.random()))
        (thread := threading.Thread(target=draw)).start()
        thread.join()
        raise KeyboardInterrupt
    assert found == [twin.random()] and rules.own is own
    assert capsys.readouterr().out == "elsewhere\n"


class Dealer:
    def __init__(self):
        self.dice = [random.Random(1), random.Random(2)]

    def roll(self, which):
        return self.dice[which].randint(1, 6)


def test_generators_deep_in_a_constant_and_in_a_closure_stand_in_too():
    dealer, roll = Dealer(), np.random.RandomState(0).randint
    before = dealer.dice[0].getstate()
    game = games.as_game(Drawing(lambda rng: dealer.roll(roll(2))))
    compare_at_random(game, checked_program(game))
    assert dealer.dice[0].getstate() == before
