import csv
import random
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tic_tac_toe
from support.toy_games import Harvest, Nim, Shuttle, Trap

from bandit_core import UCB1, EpsilonGreedy, GaussianThompson, NeuralLinear
from games import ConnectFour, Go, TicTacToe
from uct import AlphaBeta, Search

FOUR = ConnectFour()
EVERYTHING = {
    "solver": True,
    "transpositions": True,
    "rave": 100,
    "first_play": 0.8,
    "informed": True,
    "reuse": True,
    "reclaim": True,
}
OFFERED = {"connect-four": {"exact": 1, "prune": True}, "go": {"priors": 1, "prune": True}}


def random_position(game, rng, moves):
    state = game.position()
    for _ in range(moves):
        if game.moves(following := game.play(state, rng.choice(game.moves(state)))):
            state = following
    return state


@pytest.mark.parametrize("options", [{}, EVERYTHING | {"threads": 2}], ids=len)
def test_the_solver_proves_every_tic_tac_toe_position(options):
    search = Search(tic_tac_toe.GAME, seed=0, memory_mb=32, **{"solver": True} | options)
    for state in tic_tac_toe.unfinished_positions():
        result = search.run(state, 10**6)
        assert (result.proven, result.value) == (True, tic_tac_toe.value(state))
        assert tic_tac_toe.is_best(state, result.move)
        assert result.simulations < 10**6


@pytest.mark.parametrize("name", ["L3_R1", "L2_R1"])
def test_pons_positions_are_proven_rightly(shared_data, name):
    search, (path,) = Search.best(FOUR, seed=0), shared_data.glob(f"pons/*{name}*")
    for moves, score in map(str.split, path.read_text().splitlines()):
        result = search.run(FOUR.position(moves), 3_000_000)
        assert (result.proven, result.value) == (
            True,
            0.5 + ((int(score) > 0) - (int(score) < 0)) / 2,
        )


def test_a_proven_move_is_a_best_move(shared_data):
    search = Search.best(FOUR, seed=0)
    with (shared_data / "connect_four_decisions.csv").open() as file:
        results = [
            (row, search.run(FOUR.position(row["moves"]), 5000)) for row in csv.DictReader(file)
        ]
    proven = [(row, result) for row, result in results if result.proven]
    assert len(proven) > 200
    for row, result in proven:
        assert result.move in row["best_columns"]
        assert 2 * result.value - 1 == int(row["value"])


def test_it_wins_as_fast_and_loses_as_slowly_as_alpha_beta():
    def moves_to_end(state):
        return (
            next(d for d in range(1, 9) if AlphaBeta(FOUR, d).run(state).proven)
            if FOUR.moves(state)
            else 0
        )

    rng, search, checked = random.Random(0), Search.best(FOUR, seed=0), 0
    for _ in range(300):
        state = random_position(FOUR, rng, rng.randrange(8, 30))
        known = AlphaBeta(FOUR, 6).run(state)
        if known.proven and known.value != 0.5:
            result, checked = search.run(state, 200_000), checked + 1
            assert (result.proven, result.value) == (True, known.value)
            assert moves_to_end(FOUR.play(state, result.move)) == moves_to_end(state) - 1
    assert checked > 100


# One that draws its scores, one that makes the whole choice, and one with a model.
@pytest.mark.parametrize(
    "rule", [GaussianThompson, EpsilonGreedy, pytest.param(NeuralLinear, marks=pytest.mark.slow)]
)
def test_every_kind_of_rule_works_with_everything_on(rule):
    every = EVERYTHING | {"first_play": None if rule.takes_context else 0.8}
    search = Search(Nim(), rule(), seed=0, memory_mb=8, **every)
    result = search.run(Nim().position(), 100_000)
    assert (result.action, result.proven, result.value) == (2, True, 1)


def test_the_solver_knows_results_between_win_and_loss_and_moving_twice():
    assert Search(Trap(0.6, 10), solver=True).run(Trap().position(), 1000)[1:4] == (1, 1, True)
    with pytest.raises(ValueError, match="Duel that has solve"):
        Search(Harvest(), solver=True, exact=1)


@dataclass(frozen=True)
class FondOfTheEdge(ConnectFour):
    def priors(self, state, actions, out):
        for edge in range(len(actions)):
            out[edge, 0], out[edge, 1] = (4.7, 0.3) if actions[edge] == 6 else (0.05, 4.95)


def test_a_prior_counts_from_the_first_visit():
    search = Search(FondOfTheEdge(), seed=0, priors=True)
    assert {search.run(FOUR.position(), 1).move for _ in range(20)} == {"7"}
    assert search.run(FOUR.position("112233"), 100_000).move == "4"


def test_first_play_urgency_lets_a_good_move_be_tried_again_first():
    search = Search(FondOfTheEdge(), UCB1(0.1), seed=0, priors=0, first_play=0)
    assert min(visits for _, visits, _ in search.run(FOUR.position(), 7).moves) == 0


@pytest.mark.slow
def test_rave_finds_the_vital_point_sooner():
    game = Go(9)
    state = game.position("D5 E5 E6 D4 E4 D6 C5 F6 A1 F4 A2 C4 A3 C6 A4 B5 A9 J9")
    hits = [
        sum(
            Search(game, UCB1(0.1), seed, rave=rave).run(state, 150).move == "F5"
            for seed in range(40)
        )
        for rave in (0, 2000)
    ]
    assert hits[1] > hits[0] + 5


def test_transpositions_share_nodes():
    plain, shared = (
        Search(TicTacToe(), UCB1(20), seed=0, transpositions=on) for on in (False, True)
    )
    for search in (plain, shared):
        search.run(TicTacToe().position(), 300_000)
    assert shared.memory_bytes < 4700 * 176 < plain.memory_bytes / 10


@dataclass(frozen=True)
class KeyedShuttle(Shuttle):
    def transposition_key(self, state):
        return 1 + state[0]


def test_recurring_states_make_no_cycle():
    assert Search(KeyedShuttle(), transpositions=True).run(Shuttle().position(), 1500).value == 0.5


@pytest.mark.bounds
@pytest.mark.parametrize("game", [FOUR, Go(3, 2)], ids=str)
@given(rng=st.randoms(use_true_random=False), memory_mb=st.sampled_from([0.2, 4]))
def test_whole_games_with_everything_on(game, rng, memory_mb):
    every = EVERYTHING | OFFERED.get(game.name, {})
    search, state = Search(game, seed=0, memory_mb=memory_mb, **every), game.position()
    for _ in range(30):
        if not game.moves(state):
            break
        result, ahead = search.run(state, rng.randrange(1, 1500)), state
        assert sorted(move for move, _, _ in result.moves) == sorted(game.moves(state))
        assert 0 <= result.value <= 1
        assert search.memory_bytes <= memory_mb * 2**20 / 2
        for move in result.line:  # legal on this very path, under superko too
            ahead = game.play(ahead, move)
        state = game.play(state, rng.choice([result.move, rng.choice(game.moves(state))]))


@pytest.mark.parametrize(
    ("game", "moves"), [(FOUR, ""), pytest.param(Go(), "E5 C3", marks=pytest.mark.slow)], ids=str
)
def test_the_subtree_is_kept_and_an_unrelated_position_starts_afresh(game, moves):
    search, state = Search.best(game, seed=0, reuse=True), game.position(moves)
    line = search.run(state, 20_000).line
    later = search.run(game.play(game.play(state, line[0]), line[1]), 10)
    assert (later.simulations, sum(visits for _, visits, _ in later.moves) > 200) == (10, True)
    assert sum(visits for _, visits, _ in search.run(state, 10).moves) == 10


def test_memory_stays_flat_over_many_games():
    search, largest = Search.best(FOUR, seed=0), []
    for _ in range(200):
        state, sizes = FOUR.position(), []
        while FOUR.moves(state):
            state = FOUR.play(state, search.run(state, 200).move)
            sizes.append(search.memory_bytes)
        largest.append(max(sizes))
    assert max(largest[100:]) < 2 * max(largest[:20])


def test_reclaiming_lets_a_small_tree_grow_deeper_and_is_repeatable():
    def run(reclaim):
        return Search(FOUR, UCB1(0.5), 0, memory_mb=0.2, reclaim=reclaim).run(
            FOUR.position(), 300_000
        )

    assert run(True)._replace(seconds=0) == run(True)._replace(seconds=0)
    assert sum(visits for _, visits, _ in run(True).moves) == 300_000
    assert len(run(True).line) > len(run(False).line)


@pytest.mark.parametrize(("moves", "answer"), [("11223", "4"), ("112233", "4")])
@pytest.mark.parametrize("memory_mb", [0.05, 64])
def test_threads_lose_no_visit_and_leave_no_virtual_loss(moves, answer, memory_mb):
    result = Search(FOUR, seed=0, threads=3, memory_mb=memory_mb).run(FOUR.position(moves), 200_001)
    assert sum(visits for _, visits, _ in result.moves) == result.simulations == 200_001
    assert result.move == answer
    assert min(visits for _, visits, _ in result.moves) > 1
    assert (result.value == 1) == (moves == "112233")


@pytest.mark.parametrize("options", [{"threads": 0}, {"rave": -1}, {"solvr": True}, {"exact": 4}])
def test_bad_keywords_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Search(FOUR, **options)
