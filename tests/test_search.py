import functools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tic_tac_toe
from support.reference_go import SlowGo
from support.reference_uct import Wyrand, connect_four_playout, random_playout, reference_uct
from support.rules import FLAT_RULES
from support.toy_games import Harvest, Nim, Shuttle, Trap

from bandit_core import UCB1, Thompson
from bandit_core.support import checks
from games import ConnectFour, Go, TicTacToe
from games.diagram import diagram
from uct import FlatMonteCarlo, Search
from uct.search import search

FOUR = ConnectFour()


def assert_same_as_reference(game, state, simulations, c, seed, **reference_options):
    rng = Wyrand(checks.seeded(seed)[0])
    root = reference_uct(game, state, simulations, c, rng, **reference_options)
    result = Search(game, UCB1(c), seed).run(state, simulations)
    assert {game.parse_move(move): (visits, mean) for move, visits, mean in result.moves} == {
        action: (visits, pytest.approx(root.totals[action] / visits) if visits else None)
        for action, visits in root.visits.items()
    }
    assert root.visits[result.action] == max(root.visits.values())


@pytest.mark.parametrize(
    ("game", "moves"),
    [(TicTacToe(), ""), (FOUR, ""), (FOUR, "44444433356"), (Nim(), ""), (Harvest(), "")],
)
@pytest.mark.parametrize(
    ("c", "seed", "simulations"), [(2**0.5, 0, 2500), (0.3, 1, 500), (1, 2, 5)]
)
def test_the_same_visits_as_a_slow_obvious_uct(game, moves, c, seed, simulations):
    playout = connect_four_playout if game is FOUR else random_playout
    assert_same_as_reference(game, game.position(moves), simulations, c, seed, playout=playout)


def test_connect_fours_playouts_are_uniform_around_full_columns():
    @functools.cache
    def chance(state):
        """The first player's result when both play at random."""
        following = [chance(FOUR.step(state, action)[0]) for action in FOUR.actions(state)]
        return statistics.mean(following) if following else FOUR.outcome(state)[0]

    state = FOUR.position("1111112222224333333444445567")
    for move, visits, mean in FlatMonteCarlo(FOUR, seed=0).run(state, 600_000).moves:
        assert mean == pytest.approx(chance(FOUR.play(state, move)), abs=2 / visits**0.5)


@pytest.mark.parametrize(
    ("game", "moves", "simulations"),
    [(Go(2, 0.5), "", 1500), (Go(3, 2), "", 600), (Go(5), "A2 C2 B2 D1 E5 B1 E4 A1", 300)],
)
def test_the_same_visits_in_go(game, moves, simulations):
    def playout(game, state, rng):
        slow = SlowGo(game.size)
        slow.player, slow.boards = state.player, []
        for turn in (state.turn - 1, state.turn):
            owners = diagram(game, state._replace(turn=turn)).owners
            slow.boards.append({cell[::-1]: owner for cell, owner in owners.items()})
        margin = slow.play_out(state.passes, rng) - game.komi
        black = 0.5 if margin == 0 else float(margin > 0)
        return [black, 1 - black]

    assert_same_as_reference(game, game.position(moves), simulations, 1, 0, playout=playout)


def test_the_default_agent_never_errs_at_tic_tac_toe():
    agent = Search.best(TicTacToe(), seed=0)
    positions = tic_tac_toe.unfinished_positions()
    assert len(positions) == 4520
    assert [s for s in positions if not tic_tac_toe.is_best(s, agent.run(s, 20_000).move)] == []


@pytest.mark.parametrize("rule", FLAT_RULES)
@pytest.mark.parametrize(
    ("trap", "simulations"),
    [(Trap(0.5, 2), 1000), (Trap(0.6, 4), 5000), (Trap(0.6, 10), 5000), (Trap(0.8, 8), 500_000)],
)
def test_every_rule_finds_the_move_that_needs_a_follow_up(rule, trap, simulations):
    agent = Search(trap, rule(), seed=0)
    runs = 100 if simulations <= 5000 else 3
    assert {agent.run(trap.position(), simulations).action for _ in range(runs)} == {1}


def test_values_are_backed_up_for_the_right_player():
    for stones, take in [(15, 3), (14, 2), (13, 1)]:
        game = Nim(stones)
        assert Search(game, seed=0).run(game.position(), 100_000).action + 1 == take


@pytest.mark.bounds
def test_a_game_without_end_still_returns():
    result = Search(Shuttle(), seed=0).run(Shuttle().position(), 2000)
    assert (result.simulations, result.value) == (2000, 0.5)


def test_a_full_tree_keeps_simulating_and_keeps_its_answer():
    agent = Search(FOUR, seed=0, memory_mb=0.01)
    assert agent.run(FOUR.position("112233"), 100_000).move == "4"
    assert agent.run(FOUR.position(), 100_000).simulations == 100_000
    assert 0.009 * 2**20 < agent.memory_bytes <= 0.01 * 2**20


def test_counts_and_means_keep_moving_past_the_limit_of_float32():
    result = Search(Trap(0.9, 1), seed=0).run(Trap().position(), 2**24 + 10_000)
    assert result.moves[0].visits > 2**24
    assert (result.simulations, result.value) == (2**24 + 10_000, 1)


def test_a_repeating_move_is_never_searched():
    game = Go(5)
    result = Search(game, seed=0).run(game.position("A2 C2 B2 D1 E5 B1 E4 A1 C1"), 2000)
    assert "B1" not in [move for move, _, _ in result.moves]


@pytest.mark.bounds
@given(
    st.sampled_from([TicTacToe(), FOUR, Go(2), Go(4), Go(13)]),
    st.randoms(use_true_random=False),
    st.integers(1, 1000),
    st.sampled_from([0.01, 1]),
)
def test_results_are_consistent_in_any_position(game, rng, simulations, memory_mb):
    state = game.position()
    for _ in range(rng.randrange(60)):
        if game.moves(following := game.play(state, rng.choice(game.moves(state)))):
            state = following
    result = Search(game, seed=0, memory_mb=memory_mb).run(state, simulations)
    assert sorted(move for move, _, _ in result.moves) == sorted(game.moves(state))
    visits = [visits for _, visits, _ in result.moves]
    assert visits == sorted(visits, reverse=True)
    assert sum(visits) == result.simulations == simulations
    assert result.move == result.line[0] == result.moves[0].move
    for move in result.line:
        state = game.play(state, move)


def test_a_seed_fixes_the_result_however_the_search_is_watched(monkeypatch):
    def result(seed, **options):
        agent = Search(FOUR, Thompson(), seed)
        if options:
            agent.prepare()
        return agent.run(FOUR.position(), 20_000, **options)._replace(seconds=0)

    monkeypatch.setattr(search, "_PROGRESS_SECONDS", 0)
    seen = []
    assert result(1) == result(1, progress=seen.append) != result(2)
    assert len(seen) > 1


def test_searches_that_share_a_kernel_keep_their_own_settings_and_trees():
    agents = [Search(Go(size), UCB1(c), 0) for size in (4, 13, 5) for c in (0.2, 2)]
    results = [agent.run(agent.game.position(), 600).moves for agent in agents]
    assert len(set(results)) == len(agents)
    for agent, moves in zip(agents, results, strict=True):
        in_tree = {move: node.visits for move, node in agent.tree.children.items()}
        assert in_tree == {move: visits for move, visits, _ in moves}


def test_a_time_limit_stops_the_search():
    result = Search(FOUR, seed=0).run(FOUR.position(), seconds=0.05)
    assert result.seconds >= 0.05
    assert result.simulations > 0
    assert Search(FOUR).run(FOUR.position(), simulations=10, seconds=1000).simulations == 10


def test_a_search_is_usable_after_an_interruption():
    def interrupt(result):
        raise KeyboardInterrupt

    agent = Search(FOUR, seed=0)
    with pytest.raises(KeyboardInterrupt):
        agent.run(FOUR.position(), seconds=1000, progress=interrupt)
    assert agent.run(FOUR.position("112233"), 1000).move == "4"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Search(FOUR).run(FOUR.position("1212121"), 10), "over"),
        (lambda: Search(FOUR).run(FOUR.position()), "simulations or seconds"),
        (lambda: Search(FOUR).run(FOUR.position(), 0), "simulations"),
        (lambda: Search(FOUR).run(FOUR.position(), 2**31), "simulations"),
        (lambda: Search(FOUR).run(FOUR.position(), seconds=float("nan")), "seconds"),
        (lambda: Search(Go(13)).run(Go(9).position(), 10), "not a position"),
        (lambda: Search(FOUR, policy="ucb1"), "policy"),
        (lambda: Search(ConnectFour), "game"),
        (lambda: Search(FOUR, memory_mb=0), "memory_mb"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
