"""Proofs and back-ups outside duels, against backward induction."""

import itertools
import random

import gymnasium
import pytest
from support.decision_processes import Tree
from support.random_trees import RandomGraph, RandomLadder

from bandit_core import PUCT
from games import Game
from uct import Search
from uct.planning import Planner
from uct.search.options import Options

PRUNED = {"solver": True, "prune": True, "transpositions": True, "reuse": True}


def tie(order):
    """Player 1 wins with either ally, and so draws lots: asking is worth a half."""
    wins = {"with 0": ("end", (1, 1, 0)), "with 2": ("end", (0, 1, 1))}
    wins["later"] = "later", (0, 0, 0)
    start = {"safe": ("end", (0.6, 0, 0)), "ask": ("asked", (0, 0, 0))}
    table = {"start": (0, start), "asked": (1, {name: wins[name] for name in order})}
    game = Tree(table | {"later": (1, {"with 2": wins["with 2"]})}, 3)
    game.return_range = 0, 1
    return game


@pytest.mark.parametrize("other", ["with 2", "later"])
def test_a_tie_between_an_opponents_wins_is_drawn_in_any_order(other):
    for order, seed in itertools.product(itertools.permutations(["with 0", other]), range(5)):
        result = Search(tie(order), seed=seed, **PRUNED).run("start", 1000)
        assert (result.move, result.value, result.proven) == ("safe", 0.6, True)
        assert result.moves[1].mean == 0.5


def test_a_tie_below_chance_that_is_not_listed_is_drawn_too():
    game = tie(["with 0", "later"])
    game.table["start"][1]["ask"] = lambda _, rng: ("asked", (0, 0, 0 * rng.random()))
    for seed in range(10):
        result = Search(game, seed=seed, **PRUNED).run("start", 500)
        assert (result.move, result.proven) == ("safe", False)
        assert result.moves[1].mean == pytest.approx(0.5, abs=0.02)


def test_proofs_are_exact_in_any_order_of_the_actions():
    for seed, order in itertools.product(range(200), range(2)):
        game = RandomGraph(seed, order, layers=3 + seed % 3, widest=3 if seed % 6 else 10)
        if game.players not in (2, 3) or game.kind == "points":  # each would compile a kernel
            continue
        search = Search(game, seed=order, memory_mb=4, **PRUNED)
        state = game.initial_state()
        while state != "end":
            result, values = search.run(state, 20_000), game.own_values(state)
            assert result.proven
            assert result.value == pytest.approx(max(values.values()))
            assert result.value == pytest.approx(values[result.action])
            state = game.outcomes(state, game.actions(state)[0])[0][1]


def trap(**facts):
    """The other player wins at once, or plays a game that never ends."""
    table = {"start": (0, {"go": ("reply", (0, 0))}), "on": (0, {"on": ("on", (0, 0))})}
    game = Tree(table | {"reply": (1, {"win": ("end", (0, 1)), "on": ("on", (0, 0))})}, 2)
    vars(game).update({"return_range": (0, 1), "horizon": 20} | facts)
    return Search(game, seed=0, **PRUNED).run("start", 200)


def test_one_win_proves_the_other_players_return_only_under_a_constant_sum():
    assert trap(constant_sum=1)[2:4] == (0, True)
    assert trap()[2:4] == (0, False)


def test_a_proof_refuses_facts_that_it_finds_to_be_false():
    with pytest.raises(ValueError, match="do not add up to its constant_sum"):
        trap(constant_sum=0)
    with pytest.raises(ValueError, match="outside its return_range"):
        trap(return_range=(0, 0.5))


def test_bellmans_edges_follow_a_node_whose_value_has_changed_through_another_parent():
    game = RandomLadder(24)
    for seed in range(10):
        result = Search(game, seed=seed, bellman=True, transpositions=True).run(0, 3000)
        assert result.value == pytest.approx(game.values(0)[game.player(0)], abs=0.5)


class Lottery:
    """A ticket pays 2 one time in ten, and else costs 10. It is drawn after `wait` free choices."""

    players = 1

    def __init__(self, wait):
        self.wait = wait

    def initial_state(self):
        return ()

    def player(self, state):
        return 0

    def actions(self, state):
        return [] if state is None else [0, 1, 2] if state else ["safe", "ticket"]

    def step(self, state, action, rng):
        if action == "safe":
            return None, [1]
        if len(state) < self.wait:
            return (*state, action), [0]
        return None, [2 if rng.random() < 0.1 else -10]


@pytest.mark.parametrize("informed", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("wait", [0, 30])
def test_the_best_return_gives_way_to_the_mean_wherever_chance_is(wait, informed):
    """After a wait of 30, only playouts reach the draw."""
    for seed in range(5):
        search = Search(Lottery(wait), seed=seed, best_return=True, informed=informed)
        result = search.run((), 500)
        assert (result.move, result.value) == ("safe", pytest.approx(1))
        assert result.moves[1].mean < -3


class Throttle(gymnasium.Env):
    """The first action's sign chooses 1 at once, or the lottery's ticket after 15 steps."""

    action_space, observation_space = gymnasium.spaces.Box(-1, 1), gymnasium.spaces.Discrete(20)

    def __init__(self, draw):
        self.draw, self.time = draw, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return 0, {}

    def step(self, action):
        if self.time == 0 and action[0] < 0:
            return 0, 1, True, False, {}
        self.time += 1
        prize = self.time == 15 and (2 if self.draw(self) < 0.1 else -10)
        return self.time, prize, bool(prize), False, {}


@pytest.mark.parametrize("draw", [lambda env: env.np_random.random(), lambda _: random.random()])
def test_a_planner_knows_of_chance_that_only_its_playouts_meet(draw):
    result = Planner(Throttle(draw), discount=1, seed=0).think()
    assert (result.action[0] < 0, result.value) == (True, pytest.approx(1))


def test_the_best_return_is_refused_where_playouts_cannot_be_watched():
    class Informed(Game):
        players, has_informed_playout = 1, True

    usual = Search.__init__.__kwdefaults__
    with pytest.raises(ValueError, match="best_return would not see chance"):
        Options.of(Informed(), PUCT(), usual | {"best_return": True, "informed": True}, usual)
    game = Lottery(30)
    game.playout = lambda state, rng, steps: [2 if rng.random() < 0.1 else -10]
    with pytest.raises(ValueError, match="no playout of its own"):
        Search.best(game, best_return=True)


def test_without_chance_the_best_return_is_kept_from_a_playout():
    class Sum(Lottery):
        def step(self, state, action, rng):
            if len(state) == 20:
                paid.append(sum(state[1:]))
            return (None, paid[-1:]) if len(state) == 20 else ((*state, action), [0])

    paid = []
    assert Search(Sum(0), seed=0, best_return=True).run((), 200).value == pytest.approx(max(paid))


def test_a_prior_of_nothing_does_not_hide_a_games_best_move():
    start = {"fair": ("end", [0.8]), "poor": ("end", [0]), "best": ("end", [1])}
    game = Tree({"start": (0, start)})
    game.priors = lambda state, actions: [1, 1, 0]
    assert Search(game, PUCT(), seed=0).run("start", 500).move == "best"


def test_an_estimate_outside_the_games_range_is_refused():
    game = tie(["with 0"])
    game.evaluate = lambda state: (1.9, 0, 0)
    with pytest.raises(ValueError, match=r"evaluate\(\) gave a value outside"):
        Search(game, seed=0).run("start", 10)
