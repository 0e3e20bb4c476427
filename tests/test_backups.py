"""The power mean, MENTS and sequential halving, against their papers' formulas."""

import math
from collections import Counter

import numpy as np
import pytest
from support import tic_tac_toe
from support.random_trees import RandomTree

from bandit_core import UCB1, Thompson
from games import ConnectFour, TicTacToe
from uct import Search, make_agent, make_game

GAME = TicTacToe()
SETTINGS = [{"power": 4}, {"entropy": 0.02, "e2w": 0.5}, {"root": "halving"}]


def inner_edges(node):
    """Each edge that has a node, with the visits and the means of the tried edges there."""
    for edge in node.children.values():
        if tried := [(each.visits, each.mean) for each in edge.children.values() if each.visits]:
            yield edge, *np.array(tried).T
            yield from inner_edges(edge)


def soft_maximum(values, tau):
    return tau * np.logaddexp.reduce(np.array(values) / tau)


@pytest.mark.parametrize("power", [1 + 1e-12, 2.2, 30, 200])
def test_an_edge_is_worth_its_one_playout_and_its_nodes_power_mean(power):
    search = Search(GAME, seed=0, power=power)
    search.run(GAME.position(), 3000)
    playouts = []
    for edge, visits, means in inner_edges(search.tree):
        best = max(*means, 1e-30)
        value = 1 - best * np.average((means.clip(0) / best) ** power, weights=visits) ** (
            1 / power
        )
        playouts.append(edge.visits * edge.mean - visits.sum() * value)
    assert len(playouts) > 500
    assert set(np.round(playouts, 5)) == {0, 0.5, 1}


@pytest.mark.parametrize("tau", [1e-6, 0.05, 2])
def test_an_edge_is_worth_its_nodes_soft_maximum(tau):
    search = Search(GAME, seed=0, entropy=tau)
    result = search.run(GAME.position(), 3000)
    found = [(e.mean, 1 - soft_maximum(means, tau)) for e, _, means in inner_edges(search.tree)]
    assert len(found) > 100
    assert np.allclose(*np.array(found).T, rtol=0, atol=1e-8)
    assert all(0 <= move.mean <= 1 for move in result.moves)


def test_ments_finds_the_soft_values_and_visits_as_e2w_does():
    tau, epsilon, simulations = 0.3, 0.4, 100_000

    def soft_values(state):
        following = {move: GAME.play(state, move) for move in GAME.moves(state)}
        return {
            move: GAME.outcome(after)[GAME.player(state)]
            if GAME.outcome(after)
            else 1 - soft_maximum(list(soft_values(after).values()), tau)
            for move, after in following.items()
        }

    state = GAME.position("a1 b2 c3 a3")
    search, exact = Search(GAME, seed=0, entropy=tau, e2w=epsilon), soft_values(state)
    assert search.run(state, simulations).move == max(exact, key=exact.get)
    explores = np.minimum(epsilon * len(exact) / np.log(np.arange(2, simulations)), 1).mean()
    for move, edge in search.tree.children.items():
        assert edge.mean == pytest.approx(exact[move], abs=1e-8)
        softmax = math.exp((exact[move] - soft_maximum(list(exact.values()), tau)) / tau)
        share = (1 - explores) * softmax + explores / len(exact)
        assert edge.visits / simulations == pytest.approx(share, abs=0.006)


@pytest.mark.parametrize("simulations", [1, 5, 9, 20, 100, 1001, 30_000])
def test_halving_keeps_to_its_schedule(simulations):
    visits, left, remaining = [0] * 9, 9, simulations
    while left > 2:
        turns = max(remaining // (left * math.ceil(math.log2(left))), 1)
        for place in range(min(turns * left, remaining)):
            visits[place % left] += 1
        left, remaining = math.ceil(left / 2), max(remaining - turns * left, 0)
    visits[0], visits[1] = visits[0] + (remaining + 1) // 2, visits[1] + remaining // 2
    result = Search(GAME, seed=0, root="halving").run(GAME.position(), simulations)
    assert sorted((move.visits for move in result.moves), reverse=True) == visits
    assert result.moves[0].visits >= max(visits[0] - 1, 1)


def test_halving_favours_no_move():
    search = Search(GAME, seed=0, root="halving")
    counts = Counter(search.run(GAME.position(), 1).move for _ in range(900))
    assert len(counts) == 9 and min(counts.values()) > 60


def test_halving_plans_by_the_clock(monkeypatch):
    """Here a simulation takes a millisecond."""
    search = Search(GAME, seed=0, root="halving")
    search.run(GAME.position(), 1)
    simulate, slices = search._simulate, []

    def clock():
        return sum(slices) / 1000

    search._simulate = lambda *given: slices.append(simulate(*given)) or slices[-1]
    monkeypatch.setattr("uct.search.search.perf_counter", clock)
    monkeypatch.setattr("uct.search.budget.perf_counter", clock)
    timed = search.run(GAME.position(), seconds=4)
    monkeypatch.undo()
    counted = search.run(GAME.position(), 4000)
    visits = [sorted(move.visits for move in result.moves) for result in (timed, counted)]
    assert visits[0] == pytest.approx(visits[1], abs=5)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_minimax_move_is_found(settings):
    agent = Search(GAME, seed=0, **settings)
    for state in tic_tac_toe.unfinished_positions()[::40]:
        assert tic_tac_toe.is_best(state, agent.run(state, 20_000).move)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ucb1:power=0.5", "power must be a finite number from 1"),
        ("ucb1:entropy=-1", "entropy must be"),
        ("ucb1:e2w=0.5", "e2w needs entropy"),
        ("thompson:entropy=0.1", "takes no other rule"),
        ("ucb1:power=2,entropy=0.1", "power cannot be given together with entropy"),
        ("ucb1:power=2,solver=true", "power cannot be given together with solver"),
        ("best:entropy=0.1,solver=true", "entropy cannot be given together with solver"),
        ("ucb1:root=halving,reuse=true", "root cannot be given together with reuse"),
        ("ucb1:root=halving,threads=2", "root needs threads=1"),
        ("ucb1:power=2,threads=2", "power needs threads=1"),
    ],
)
def test_what_is_not_sound_is_refused(spec, message):
    with pytest.raises(ValueError, match=message):
        make_agent(spec, GAME)


def trees_of(players):
    """Each number of players has a kernel of its own."""
    return [tree for tree in map(RandomTree, range(150)) if tree.players == players]


@pytest.mark.slow
def test_a_power_of_one_is_the_mean_in_any_game():
    for tree in [tree for tree in trees_of(3) if tree.kind == "even"]:
        ours, mean = (Search(tree, seed=0, power=p).run(0, 300) for p in (1 + 1e-12, 1))
        assert [move[:2] for move in ours.moves] == [move[:2] for move in mean.moves]
        assert ours.value == pytest.approx(mean.value, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_backward_induction_is_found_with_chance_and_three_players(settings):
    trees = [tree for tree in trees_of(3) if tree.clear_choice() is not None]
    assert len(trees) > 10
    for tree in trees:
        assert Search(tree, seed=0, **settings).run(0, 100_000).action == tree.clear_choice()


@pytest.mark.slow
def test_the_limits_of_the_back_ups_in_any_game():
    tau = 0.4

    def soft_values(tree, node):
        """For each action, each player's."""
        rows = []
        for ((_, below, paid),) in tree.edges[node]:
            later = np.zeros(3)
            if len(options := soft_values(tree, below)):
                own = options[:, tree.movers[below]]
                policy = np.exp((own - soft_maximum(own, tau)) / tau)
                bonus = soft_maximum(own, tau) - policy @ own
                later = (
                    policy @ options + np.where(np.arange(3) == tree.movers[below], 1, -0.5) * bonus
                )
            rows.append(paid + later)
        return np.array(rows)

    trees = [tree for tree in trees_of(3) if not tree.chance and tree.kind != "winner"]
    assert len(trees) > 5
    for tree in trees:
        soft = Search(tree, seed=0, entropy=tau, e2w=100).run(0, 3000)
        assert soft.value == pytest.approx(soft_values(tree, 0)[:, 0].max(), abs=1e-6)
        hard = Search(tree, UCB1(c=5), seed=0, power=10**6).run(0, 10_000)
        assert hard.value == pytest.approx(tree.value(), abs=0.02)


@pytest.mark.slow
@pytest.mark.bounds
@pytest.mark.parametrize(
    "settings",
    [
        {"policy": Thompson(), "power": 3, "reuse": True, "transpositions": True},
        {"entropy": 0.05, "root": "halving", "reclaim": True, "rave": 100},
    ],
    ids=["power", "ments"],
)
def test_they_go_with_other_enhancements_in_a_full_tree(settings):
    game = ConnectFour()
    search = Search(game, seed=0, memory_mb=0.5, **settings)
    for moves in ("44", "445", "4455"):
        result = search.run(game.position(moves), 30_000)
    assert result.move in ("3", "6") and result.value > 0.8


def test_best_leaves_out_what_they_exclude():
    for setting in ("power=2", "entropy=0.1", "root=halving"):
        assert make_agent(f"best:{setting},sims=9", make_game("connect-four")).simulations == 9
