"""Each keyword of `Search`, with each kind of game and of model, takes effect or is refused."""

import dataclasses
import inspect
import itertools

import gymnasium
import numpy as np
import pytest
from support.doors import Doors
from support.hidden_games import Aim, Guess, Matrix
from support.toy_games import Harvest, Nim

import games
from bandit_core import PUCT, UCB1, LinUCB, Thompson
from games import ConnectFour, Go, TicTacToe, as_game
from games.adapters.table import TableGame
from uct import Search, make_game
from uct.models import BoardModel, GameModel
from uct.training.observed_play import blank_model


class Bounded(Doors):
    return_range = (0, 60)

    def priors(self, state, actions):
        return range(len(actions))


class Evaluated(Doors):
    def evaluate(self, state):
        return [0] * self.players


@games.compiled
class CompiledDoors(Bounded):
    pass


def network(batch):
    return np.ones(batch.legal.shape), np.zeros((len(batch), batch.game.players))


GAMES = {
    "tic-tac-toe": TicTacToe,
    "connect-four": ConnectFour,
    "go": lambda: Go(size=5),
    "a user's duel": Nim,
    "a compiled game of chance": Harvest,
    "plain": Doors,
    "plain, for one": lambda: Doors(players=1),
    "with priors and a range": Bounded,
    "with evaluate": Evaluated,
    "hidden": Guess,
    "simultaneous": lambda: Matrix([[0, 1], [1, 0]]),
    "sampled": Aim,
    "openspiel": lambda: make_game("openspiel:quoridor"),
    "a table": lambda: TableGame.of(gymnasium.make("FrozenLake-v1").unwrapped.P, range(4), 0, 0.99),
    "under games.compiled": CompiledDoors,
}
MODELS = {
    "none": lambda game: {"model": "none"},
    "features": lambda game: {"model": GameModel.blank(game)},
    "board": lambda game: {"model": BoardModel.blank(game)} if isinstance(game, Go) else None,
    "observation": lambda game: {"model": blank_model(game, 32, 0)} if _observes(game) else None,
    "evaluator": lambda game: {"evaluator": network},
}
VALUES = {
    **{"memory_mb": [3], "solver": [True], "exact": [3], "transpositions": [True], "rave": [50]},
    **{"priors": [3], "first_play": [0.9], "informed": [True], "prune": [True], "reuse": [True]},
    **{
        "expand_after": [3],
        "reclaim": [True],
        "threads": [2],
        "model_weight": [9],
        "learn": [True],
    },
    **{"model_value": [0.3], "uncertainty": [False], "bellman": [True], "best_return": [True]},
    **{"power": [3], "entropy": [0.1], "e2w": [0.7], "horizon": [2], "widening": [0.9]},
    **{"batch": [4], "noise": [0.3], "temperature": [2], "root": ["halving", "gumbel"]},
}
SETTINGS = [(name, value) for name in VALUES for value in VALUES[name]]
WITH = {"exact": {"solver": True}, "e2w": {"entropy": 0.1}}
# Python applies these to the root of any search, and the networks' tests show that.
AT_THE_ROOT = {"noise", "temperature"}


def _observes(game):
    return isinstance(getattr(game, "rules", None), Doors)


def _described(part):
    """What compiled code would be given: the classes, their settings and their arrays' shapes."""
    if isinstance(part, np.ndarray):
        return part.dtype, part.shape
    if isinstance(part, tuple):
        return type(part), *map(_described, part)
    if dataclasses.is_dataclass(part):
        names = [field.name for field in dataclasses.fields(part) if "address" not in field.name]
        return type(part), *(_described(getattr(part, name)) for name in names)
    return part if isinstance(part, int | float) else type(part)


def _parts(search):
    memory = search._memory
    return _described(
        (*search._roles, search._helpers, memory, memory.capacity, memory._new_tree(1))
    )


def test_the_walk_has_every_keyword():
    keywords = inspect.signature(Search.__init__).parameters.values()
    names = {each.name for each in keywords if each.kind is each.KEYWORD_ONLY}
    assert names == {*VALUES, "model", "evaluator"}


def _made(game, keywords):
    """The search, or the message that refuses it."""
    try:
        return Search(game, **{"memory_mb": 16} | keywords)
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("kind", GAMES)
def test_a_keyword_changes_the_search_or_is_refused_by_name(kind):
    game, accepted = as_game(GAMES[kind]()), 0
    models = filter(None, (model(game) for model in MODELS.values()))
    for model, rule in itertools.product(models, (UCB1(), PUCT(), LinUCB())):
        plain = _made(game, usual := model | {"policy": rule})
        for name, value in () if isinstance(plain, str) else SETTINGS:
            without = _made(game, usual | WITH[name]) if name in WITH else plain
            search = _made(game, usual | WITH.get(name, {}) | {name: value})
            if isinstance(search, str):
                assert name in search or isinstance(without, str), usual
                continue
            accepted += 1
            assert getattr(search._options, name) == value
            if getattr(without._options, name) != value and name not in AT_THE_ROOT:
                assert _parts(search) != _parts(without), (name, usual)
    assert accepted > 10


@pytest.mark.parametrize(
    "kind", ["connect-four", "go", "with priors and a range", "with evaluate", "hidden", "sampled"]
)
def test_best_keeps_each_keyword_that_a_search_accepts(kind):
    game = as_game(GAMES[kind]())
    for name, value in SETTINGS:
        keywords = {"policy": UCB1(), "model": "none", name: value} | WITH.get(name, {})
        if not isinstance(_made(game, keywords), str):
            search = Search.best(game, **keywords)
            assert (getattr(search._options, name), search.policy) == (value, UCB1())


def test_c_goes_to_the_rule_that_is_given():
    assert Search.best(TicTacToe(), policy=UCB1(), c=0.1).policy == UCB1(c=0.1)
    with pytest.raises(ValueError, match="Thompson has none"):
        Search.best(TicTacToe(), policy=Thompson(), c=0.1)
    with pytest.raises(ValueError, match="E2W"):
        Search.best(TicTacToe(), entropy=0.1, c=0.1)


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        ("tic-tac-toe", {"root": "gumbel"}),
        ("tic-tac-toe", {"model_weight": 1}),
        ("tic-tac-toe", {"uncertainty": False}),
        ("tic-tac-toe", {"prune": True}),
        ("go", {"exact": 3, "solver": True}),
        ("connect-four", {"priors": 1}),
        ("connect-four", {"informed": True, "model_value": 1}),
        ("connect-four", {"first_play": 0.9, "model": "shipped"}),
        ("plain", {"prune": True}),
        ("with evaluate", {"informed": True}),
        ("with priors and a range", {"priors": 3, "policy": PUCT()}),
        ("sampled", {"informed": True}),
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(kind, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        Search(GAMES[kind](), **keywords)


@pytest.mark.parametrize("keywords", [{"informed": True}, {"rave": 200}])
def test_playouts_are_the_searchs_own_where_an_adapters_are_only_random(keywords, monkeypatch):
    game = make_game("openspiel:quoridor")
    monkeypatch.setattr(game.rules, "playout", None)
    assert Search(game, seed=0, **keywords).run(game.initial_state(), 50).simulations == 50


def test_playouts_learn_in_a_duel_that_has_no_informed_ones():
    game = TicTacToe()
    search = Search(game, seed=0, informed=True)
    assert search.run(game.position("a1 b1 a2"), 500).move == "a3"
    assert search._roles[0].evaluator.averages.any()
