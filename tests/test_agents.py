import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tic_tac_toe

from bandit_core import UCB1
from games import ConnectFour, Go
from uct import AlphaBeta, make_agent, make_game

FOUR = ConnectFour()


def minimax(game, state, depth):
    if outcome := game.outcome(state):
        return outcome[0]
    if depth == 0:
        return game.estimate(state)
    values = [minimax(game, game.play(state, move), depth - 1) for move in game.moves(state)]
    return (max, min)[game.player(state)](values)


def test_deep_alpha_beta_solves_tic_tac_toe():
    agent = AlphaBeta(tic_tac_toe.GAME, depth=9, seed=0)
    for state in tic_tac_toe.unfinished_positions():
        result = agent.run(state)
        assert (result.proven, result.value) == (True, tic_tac_toe.value(state))
        assert tic_tac_toe.is_best(state, result.move)


@pytest.mark.bounds
@pytest.mark.parametrize(("game", "depth"), [(FOUR, 4), (Go(3, 0.5), 3)])
def test_alpha_beta_has_the_value_of_plain_minimax(game, depth):
    rng, state = random.Random(0), game.position()
    while game.moves(state):
        result, first = AlphaBeta(game, depth, seed=0).run(state), minimax(game, state, depth)
        assert result.value == pytest.approx(1 - first if game.player(state) else first)
        assert minimax(game, game.play(state, result.move), depth - 1) == pytest.approx(first)
        state = game.play(state, rng.choice(game.moves(state)))


def test_alpha_beta_spends_its_whole_budget():
    assert make_agent("alpha-beta:sims=500000", FOUR).think(FOUR.position()).simulations == 500_000
    assert make_agent("alpha-beta:time=0.05", FOUR).think(FOUR.position()).seconds >= 0.05
    assert make_agent("alpha-beta:sims=1", FOUR).think(FOUR.position("112233")).move == "4"


def test_flat_shares_playouts_equally_and_picks_by_the_mean():
    result = make_agent("flat:sims=7003", FOUR, seed=0).think(FOUR.position())
    assert {visits for _, visits, _ in result.moves} == {1000, 1001}
    assert result.value == max(mean for _, _, mean in result.moves)
    assert result.line == ("4",)


def test_random_plays_each_legal_move_alike():
    agent, state = make_agent("random", FOUR, seed=0), FOUR.position("444444")
    counts = Counter(agent.think(state).move for _ in range(3000))
    assert sorted(counts) == FOUR.moves(state)
    assert min(counts.values()) > 430


def test_specs_as_people_type_them():
    agent = make_agent(" UCB1: C = 0.7, sims=1e4,", FOUR)
    assert (agent.searcher.policy, agent.simulations) == (UCB1(0.7), 10_000)
    assert make_game("Connect_Four") == FOUR


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("thomson", "did you mean 'thompson'"),
        ("ucb1:sim=5", "did you mean 'sims'"),
        ("ucb1:c", "key=value"),
        ("ucb1:c=1,c=2", "twice"),
        ("ucb1:c=high", "c must be"),
        ("ucb1:sims=1.5", "sims must be a whole number"),
        ("best:time=-1", "time must be"),
        ("random:sims=3", "there are none"),
        ("alpha-beta:depth=0", "depth"),
    ],
)
def test_a_bad_spec_names_its_cause(spec, message):
    with pytest.raises(ValueError, match=message):
        make_agent(spec, FOUR)


@given(
    st.sampled_from(["ucb1", "gittins", "best", "alpha-beta", "flat", "epsilon-greedy"]),
    st.sampled_from(["c", "d", "sims", "time", "depth", "discount", "horizon", "memory_mb"]),
    st.sampled_from(["nan", "inf", "-1", "0", "1e999", "none", "true", "9" * 400]) | st.text(),
)
def test_any_setting_is_taken_or_refused_in_printable_words(name, key, value):
    try:
        assert make_agent(f"{name}:{key}={value}", FOUR).searcher.game == FOUR
    except ValueError as error:
        assert str(error).isprintable()
