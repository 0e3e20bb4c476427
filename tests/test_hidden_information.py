"""Information-set search, simultaneous moves, and the checks on such games."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog
from support.hidden_games import Guess, LateGuess, Matrix, RarePrize

import games
from bandit_core import RULES
from games.check import check
from games.match import Match
from uct import Search, make_agent, make_game

EXAMPLES = Path(__file__).parents[1] / "examples"
LEDUC, WHIST = f"{EXAMPLES}/leduc.py:Leduc", f"{EXAMPLES}/whist.py:Whist"
ROCK = f"{EXAMPLES}/rock_paper_scissors.py:RockPaperScissors"
slow = pytest.mark.slow


def compiled(cls):
    return games.compiled(type(cls.__name__, (cls,), {}))


def means(result):
    return {move.move: move.mean for move in result.moves}


@pytest.mark.parametrize("coin", [0, 1])
def test_a_blind_guess_is_worth_nothing(coin):
    search = Search(Guess(), RULES["ucb1"](c=10), seed=0)
    found = means(search.run((coin, False), 20_000))
    assert found == pytest.approx({"heads": 0, "tails": 0, "pass": 0.25}, abs=0.08)


@pytest.mark.parametrize("kind", [LateGuess, pytest.param(compiled(LateGuess), marks=slow)])
def test_later_decisions_are_blind_too(kind):
    assert Search.best(kind(), seed=0).run((1, 0), 5000).move == "pass"


@pytest.mark.parametrize("spec", [WHIST, pytest.param(LEDUC, marks=slow)])
def test_no_result_depends_on_what_the_player_cannot_know(spec):
    game, chooser = make_game(spec), random.Random(0)
    for seed in range(3):
        match = Match(game, seed)
        for _ in range(seed):
            match.advance(chooser.choice(game.actions(match.state)[-2:]))
        mover = game.player(match.state)
        twins = [game.rules.resample(match.state, mover, game.new_rng(n)) for n in range(4)]
        assert len(set(twins)) > 1
        results = [Search.best(game, seed=1).run(twin, 100)._replace(seconds=0) for twin in twins]
        assert all(result == results[0] for result in results)


@slow
def test_priors_are_not_asked_of_the_true_state():
    class Peeking(Guess):
        def priors(self, state, actions):
            return [state[0], 1 - state[0], 0]

    first, second = (Search.best(Peeking(), seed=0).run((c, False), 9) for c in (0, 1))
    assert first.moves == second.moves
    assert check(Peeking(), seed=0).fault.kind == "leak"


@pytest.mark.parametrize("kind", [RarePrize, pytest.param(compiled(RarePrize), marks=slow)])
def test_actions_that_are_not_always_legal(kind):
    """The best of three of the numbers under 40 is 29.75 on average, and any of them 19.5."""
    for sure, best in (27.0, "-1"), (31.0, "-2"):
        result = Search.best(kind(sure), seed=0).run((0, ()), 30_000)
        assert result.move == best
        assert means(result)["-1"] < 30.5


def test_exploration_goes_by_availability():
    """A poor action that is seldom on offer is tried `c² ln(its offers) / gap²` times or so."""
    taken = []

    class Seldom(RarePrize):
        def actions(self, state):
            return [(-1,), state[1], ()][state[0]]

        def step(self, state, action, rng):
            if action == -1:
                return (1, (1, 0) if rng.random() < 0.001 else (1,)), (0.0,)
            taken.append(action)
            return (2, ()), (float(action),)

    Search(Seldom(0), RULES["ucb1"](c=2), seed=0).run((0, ()), 30_000)
    assert 3 <= taken.count(0) <= 15  # with t = 30,000 it would be taken at every offer


@pytest.mark.bounds
def test_a_full_tree_goes_on():
    game = make_game(f"{WHIST}:cards=4")
    search = Search(game, seed=0, memory_mb=0.1)
    assert search.run(game.dealt_state(game.new_rng(0)), 2000).simulations == 2000
    assert search.memory_bytes < 0.1 * 2**20
    assert Search(RarePrize(0), seed=0, memory_mb=0.03).run((0, ()), 2000).move == "-1"


@slow
@pytest.mark.parametrize("rule", ["puct", f"{EXAMPLES}/own_rules.py:IMED"], ids=["puct", "own"])
def test_other_rules_serve_too(rule):
    game = RarePrize(24.0)
    assert make_agent(f"{rule}:sims=30000", game, seed=0).think((0, ())).policy["-1"] > 0.5


@slow
def test_leduc_plays_as_openspiels_does():
    pyspiel = pytest.importorskip("pyspiel")
    game, chooser = make_game(LEDUC), random.Random(0)
    for seed in range(300):
        match, theirs = Match(game, seed), pyspiel.load_game("leduc_poker").new_initial_state()

        def deal(rank, theirs=theirs):
            theirs.apply_action(next(c for c, _ in theirs.chance_outcomes() if c // 2 == rank))

        for rank in match.state.hands:
            deal(rank)
        while match.goes_on():
            assert game.actions(match.state) == theirs.legal_actions()
            assert game.player(match.state) == theirs.current_player()
            match.advance(action := chooser.choice(theirs.legal_actions()))
            theirs.apply_action(action)
            if theirs.is_chance_node():
                deal(match.state.board)
        assert list(match.totals) == theirs.returns()


def test_openspiels_card_games():
    pytest.importorskip("pyspiel")
    game = make_game("openspiel:kuhn_poker")
    for cards, best in ((0, 1), "Bet"), ((1, 0), "Pass"), ((0, 2), "Bet"), ((2, 0), "Pass"):
        state = game.rules.game.new_initial_state()
        for action in *cards, 1:  # the first player has bet, and the second has a jack or not
            state.apply_action(action)
        result = Search.best(game, seed=0).run(state, 500)
        assert result.move == best
        assert means(result)["Pass"] == pytest.approx(-1)
        assert str(cards[0]) not in game.view(state, 1)


def test_a_pair_of_games_has_the_same_cards():
    game = make_game(f"{WHIST}:cards=3")
    assert Match(game, 5).state == Match(game, 5).state != Match(game, 6).state


def test_a_move_is_named_only_to_those_who_see_it():
    class Discard(Guess):
        players = 2

        def step(self, state, action, rng):
            return (state[0], True), (0, 0)

    assert not games.as_game(Discard()).is_seen_by((0, False), "heads", 1)
    whist, rock = make_game(WHIST), make_game(ROCK)
    state = whist.initial_state()
    assert whist.is_seen_by(state, whist.actions(state)[0], 1)
    assert not rock.is_seen_by(rock.initial_state(), "rock", 1)
    assert "rock" not in rock.view(rock.position("rock"), 1)
    assert "rock and paper" in rock.view(rock.position("rock paper"), 1)


class _KeepsCoin(Guess):
    def resample(self, state, player, rng):
        return state


class _FavoursCoin(Guess):
    def resample(self, state, player, rng):
        return state if rng.random() < 0.7 else super().resample(state, player, rng)


class _KnowsCoin(Guess):
    def information_state(self, state, player):
        return state


class _ListsCoin(Guess):
    def actions(self, state):
        return super().actions(state)[state[0] :]


class _ShowsCoin(Guess):
    def show(self, state, player):
        return str(state)


class _DealsUnseen(Guess):
    deals = itertools.count()

    def initial_state(self):
        return next(self.deals) % 2, False


class _HidesNothing(_KnowsCoin, _KeepsCoin):
    pass


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        *((kind, "leak") for kind in (_KeepsCoin, _FavoursCoin, _ListsCoin, _ShowsCoin)),
        (_HidesNothing, "leak"),
        (_KnowsCoin, "wrong resample"),
        (_DealsUnseen, "hidden randomness"),
    ],
)
def test_check_finds_members_that_leak_or_disagree(kind, fault):
    assert check(kind(), seed=0).fault.kind == fault


@pytest.mark.parametrize("spec", [LEDUC, f"{WHIST}:cards=2", f"{ROCK}:rounds=2"])
def test_check_passes_sound_games(spec):
    assert check(make_game(spec), games=30, seed=0).fault is None


def test_what_is_unsound_is_refused():
    with pytest.raises(ValueError, match="can tell from the true one"):
        for seed in range(20):
            Search(_KnowsCoin(), seed=seed).run((0, False), 10)
    with pytest.raises(ValueError, match="solver is not for a game with hidden"):
        Search(Guess(), solver=True)
    with pytest.raises(ValueError, match="needs both"):
        Search(type("Half", (RarePrize,), {"resample": property(lambda self: self.missing)})(0))
    search = Search(make_game(ROCK))
    with pytest.raises(ValueError, match="say for whom"):
        search.run(1, 10)
    with pytest.raises(ValueError, match=r"player must be one of \[0, 1\]"):
        search.run(1, 10, player=2)
    with pytest.raises(ValueError, match="player 0 moves here"):
        Search(Guess()).run((0, False), 10, player=1)


@pytest.mark.parametrize("player", [0, 1])
def test_rock_paper_scissors_with_unequal_stakes(player):
    search = Search.best(make_game(ROCK).users_rules, seed=player)
    policy = search.run(1, 50_000, player=player).policy
    assert policy == pytest.approx({"rock": 0.25, "paper": 0.5, "scissors": 0.25}, abs=0.05)
    moves = [search.run(1, 200, player=player).action for _ in range(60)]
    assert min(map(moves.count, policy)) >= 4


@pytest.mark.parametrize("kind", [Matrix, pytest.param(compiled(Matrix), marks=slow)])
def test_mixtures_come_close_to_the_value_that_linear_programming_finds(kind):
    for seed in range(2):
        payoffs = np.random.default_rng(seed).random((4, 11))
        constraints = np.c_[-payoffs.T, np.ones(11)], np.zeros(11), [[1, 1, 1, 1, 0]], [1]
        value = -linprog([0, 0, 0, 0, -1], *constraints).fun
        search = Search.best(kind(payoffs), seed=0)
        first, second = (list(search.run(1, 40_000, player=p).policy.values()) for p in (0, 1))
        assert (first @ payoffs).min() > value - 0.05
        assert (payoffs @ second).max() < value + 0.05


def test_simultaneous_moves_in_a_state_that_changes_in_place():
    class Table:
        def __init__(self, rounds):
            self.rounds = rounds

    class Dilemma:
        players = 2

        def initial_state(self):
            return (Table(1),)

        def copy(self, state):
            return (Table(state[0].rounds),)

        def player(self, state):
            return 0, 1

        def actions(self, state, player):
            return [0, 1] if state[0].rounds else []

        def step(self, state, actions, rng):
            state[0].rounds -= 1  # the second player always does best with 1; the first copies it
            return state, ((actions[0] == actions[1]) * (5 - 4 * actions[0]), actions[1])

    state = Dilemma().initial_state()
    assert Search.best(Dilemma(), seed=0).run(state, 5000, player=0).policy["1"] > 0.8
    assert state[0].rounds == 1


def test_the_discount_counts_steps_and_not_choices():
    game = games.as_game(Matrix(np.array([[8.0]]), discount=0.5))
    assert Search.best(game, seed=0).run(0, 20).value == pytest.approx(-4)
    match = Match(game, 0)
    while match.goes_on():
        match.advance(0)
    assert match.totals == (4, -4)
    assert game.step(1, (0, 0))[1] == (8, -8)


def test_the_second_mover_of_a_match_is_not_shown_the_first_ones_choice():
    game = make_game(ROCK)
    results = [Search.best(game, 0).run(game.position(m), 500).moves for m in ("rock", "paper")]
    assert results[0] == results[1]


def test_an_optional_player_argument_does_not_make_a_game_simultaneous():
    class Single(RarePrize):
        def actions(self, state, player=None):
            return super().actions(state)

    assert type(games.as_game(Single(0))) is games.PythonGame


def test_openspiels_simultaneous_games():
    pytest.importorskip("pyspiel")
    game = make_game("openspiel:matrix_pd")
    assert Search.best(game, 0).run(game.position(), 2000, player=1).policy["Defect"] > 0.9
    game = make_game("openspiel:goofspiel:num_cards=3")
    assert check(game, games=5, seed=0).fault is None


@slow
def test_two_cores_pool_their_mixtures():
    result = Search.best(make_game(ROCK), seed=0, threads=2).run(1, 60_000, player=1)
    assert result.simulations == 60_000
    assert result.policy["paper"] == pytest.approx(0.5, abs=0.05)
