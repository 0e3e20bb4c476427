"""`openspiel:NAME`: games that we did not write, through every command."""

import ctypes
import pickle
import random
import sys

import numpy as np
import pytest

from games.adapters import openspiel
from games.check import check
from uct import Search
from uct.agents import make_game

pyspiel = pytest.importorskip("pyspiel")

NAMES = [
    kind.short_name
    for kind in pyspiel.registered_games()
    if kind.dynamics.name == "SEQUENTIAL"
    and kind.information.name == "PERFECT_INFORMATION"
    and kind.chance_mode.name != "SAMPLED_STOCHASTIC"
    and kind.short_name != "efg_game"  # It needs a file.
]
SMALLER = {
    "go": ":board_size=5",
    "cursor_go": ":board_size=3,max_cursor_moves=5",
    "chinese_checkers": ":max_moves=40",
    "amazons": ":board_size=6",
    "hex": ":board_size=4,swap=true",
    "havannah": ":board_size=3,swap=true",
    "y": ":board_size=5",
    "gomoku": ":size=5,connect=4",
    "mnk": ":m=4,n=4,k=3",
}


def game_named(name):
    return make_game(f"openspiel:{name}{SMALLER.get(name, '')}")


def random_states(game, seed, most=150):
    state, rng, chooser = game.initial_state(), game.new_rng(seed), random.Random(seed)
    for _ in range(most):
        if not (actions := game.actions(state)):
            return
        yield state, (action := chooser.choice(actions))
        state = game.step(state, action, rng)[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_game_passes_the_check_and_can_be_searched(name):
    game = pickle.loads(pickle.dumps(game_named(name)))
    assert check(game, 2, seed=0, seconds=0.2).fault is None
    *_, (state, _) = random_states(game, 0, most=4)
    before = str(state)
    assert Search(game, seed=0).run(state, simulations=8).move in game.moves(state)
    assert str(state) == before


@pytest.mark.parametrize("name", NAMES)
def test_a_game_is_replayed_from_the_names_of_its_moves(name):
    game = game_named(name)
    line = list(random_states(game, 1, most=12))
    text = " ".join(game.move_name(action) for _, action in line[:-1])
    assert game.position(text, game.new_rng(1)).history() == line[-1][0].history()


@pytest.mark.parametrize("name", sorted(openspiel._PLAYER_MARKS))
def test_fixed_names_are_openspiels_own_less_the_player(name):
    game = game_named(name)
    for state, action in random_states(game, 2):
        own = state.action_to_string(action)
        assert game.action_named(state, own) == action
        assert game.move_name(action).strip("()") in own.replace(" ", "")


def test_a_search_names_each_move_as_it_is_in_its_own_state():
    game = make_game("openspiel:checkers")
    search = Search(game, seed=0)
    result = search.run(state := game.initial_state(), simulations=300)
    assert set(result.policy) == set(game.moves(state))
    assert len(result.line) > 1
    for move in result.line:
        assert move in game.moves(state)
        state = game.step(state, game.action_named(state, move))[0]


@pytest.mark.slow
def test_pruned_moves_and_those_deep_in_the_tree_have_their_names():
    game = make_game("openspiel:chess")
    search, state = Search.best(game, seed=0), game.position("f3 e5 g4")
    result = search.run(state, simulations=20)
    assert (result.move, {each.move for each in result.moves}) == ("Qh4#", set(game.moves(state)))
    search = Search(game := make_game("openspiel:checkers"), seed=0)
    move = search.run(game.initial_state(), simulations=100).move
    assert set(search.tree.children[move].children) == set(game.moves(game.position(move)))


def test_a_repeated_position_has_another_key():
    game = make_game("openspiel:checkers")
    first, second = (game.position(line) for line in ("a3b4 b6a5 g3h4", "g3h4 b6a5 a3b4"))
    assert str(first) == str(second)
    assert game.key(first) != game.key(second)
    game = make_game("openspiel:hex")
    assert game.key(game.position("a1 b1 c1")) == game.key(game.position("c1 b1 a1"))


@pytest.mark.parametrize("name", sorted(openspiel._SHOWN_IN_FULL))
def test_states_that_share_a_key_have_the_same_future(name):
    game = game_named(name)
    rules, futures = game.rules, {}

    def future(state):
        chooser, rng, state = random.Random(0), np.random.default_rng(0), state.clone()
        while actions := rules.actions(state):
            yield rules.player(state), actions, rules.step(state, chooser.choice(actions), rng)[1]

    for seed in range(150):  # Among a few moves, many orders lead to the same board.
        state, rng = rules.initial_state(None), np.random.default_rng(seed)
        for _ in range(6):
            if actions := rules.actions(state):
                rules.step(state, actions[rng.integers(min(3, len(actions)))], rng)
                futures.setdefault(rules.key(state), {})[state.history_str()] = state.clone()
    shared = [[*states.values()] for states in futures.values() if len(states) > 1]
    for first, second, *_ in shared[-10:]:
        assert list(future(first)) == list(future(second))


@pytest.mark.parametrize("name", [*NAMES, "twixt:board_size=20,ansi_color_output=false"])
def test_a_key_tells_the_cap_on_memory_how_large_its_state_is(name):
    if not (statistics := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("only glibc says how much has been allocated")

    class Statistics(ctypes.Structure):
        _fields_ = (("others", ctypes.c_size_t * 7), ("used", ctypes.c_size_t * 3))

    statistics.restype, game = Statistics, make_game(f"openspiel:{name}")
    for state, _ in list(random_states(game, 0, most=100))[::33]:
        before = statistics().used[0]
        copies = [state.clone() for _ in range(100)]
        assert (statistics().used[0] - before) / len(copies) < game.key(state).nbytes
        del copies


@pytest.mark.slow
def test_a_win_is_proven():
    game = make_game("openspiel:tic_tac_toe")
    result = Search.best(game, seed=0).run(game.position("(0,0) (0,1)"), simulations=5000)
    assert (result.proven, result.value) == (True, 1)


def test_outcomes_are_those_that_step_draws():
    rules, rng = make_game("openspiel:pig:winscore=10").rules, np.random.default_rng(0)
    state = rules.initial_state(rng)
    listed = {str(after): chance for chance, after, _ in rules.outcomes(state, 0)}
    drawn = [str(rules.step(state.clone(), 0, rng)[0]) for _ in range(3000)]
    assert {each: drawn.count(each) / 3000 for each in drawn} == pytest.approx(listed, abs=0.03)


def test_rewards_add_up_to_openspiels_returns():
    game = make_game("openspiel:2048")
    state, rng, total = game.initial_state(), game.new_rng(0), 0.0
    while actions := game.actions(state):
        state, (reward,) = game.step(state, actions[0], rng)
        total += reward
    assert total == state.returns()[0] > 0


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("openspiel", "name one of"),
        ("openspiel:hexx", "did you mean 'hex'"),
        ("openspiel:liars_dice", "cannot resample"),
        ("openspiel:mfg_crowd_modelling", "mean-field"),
        ("openspiel:gin_rummy", "cannot resample"),
        ("openspiel:goofspiel:imp_info=true", "with these settings has hidden information"),
        ("openspiel:universal_poker:handReaches=1/2", "weights the hands"),
        ("openspiel:stones_and_gems", "generator of its own"),
        ("openspiel:misere:game=hex", "wraps another game"),
        ("openspiel:efg_game", "needs the filename"),
        ("openspiel:universal_poker:numPlayers=3", "2 stack sizes, need 3"),  # a segfault
        ("openspiel:leduc_poker:starting_player=2", "has no player 2"),
        ("openspiel:blotto:fields=0", "no moves"),
        ("openspiel:pig:winscore=0", "ends before anyone has moved"),
        ("openspiel:quoridor:players=4", "needs players=2"),
        ("openspiel:hex:size=5", "unknown hex setting"),
        ("openspiel:hex:board_size=0", "board_size must be"),
        ("openspiel:hex:swap=maybe", "true or false"),
        ("openspiel:backgammon:scoring_type=x", "cannot make backgammon"),
    ],
)
def test_a_bad_spec_gets_one_message(spec, cause, capfd):
    with pytest.raises(ValueError, match=cause):
        make_game(spec)
    assert capfd.readouterr().err == ""


def test_games_that_are_written_in_python():
    pytest.importorskip("open_spiel.python.games")
    with pytest.raises(ValueError, match="hidden information"):
        make_game("openspiel:python_hangman")  # It claims perfect information.
    game = make_game("openspiel:python_iterated_prisoners_dilemma")
    assert list(game.step(game.initial_state(), (0, 1))[1]) == [0, 10]


def test_a_constant_sum_is_declared_only_where_openspiel_has_one(tmp_path):
    sums = {"hex": 0, "maedn:players=3": 0, "catch": None, "hearts": None, "2048": None}
    assert {name: make_game(f"openspiel:{name}").constant_sum for name in sums} == sums
    for last, total in ("1 4", 5), ("4 4", None):
        (file := tmp_path / f"{total}.efg").write_text(
            'EFG 2 R "A choice" { "One" "Two" } ""\n'
            'p "" 1 1 "" { "left" "right" } 0\n'
            f't "" 1 "" {{ 3 2 }}\nt "" 2 "" {{ {last} }}\n'
        )
        game = make_game(f"openspiel:efg_game:filename={file}")
        assert (game.constant_sum, game.moves(game.initial_state())) == (total, ["left", "right"])


def test_a_failure_of_openspiels_in_play_gets_one_message():
    rules, rng = make_game("openspiel:oware").rules, np.random.default_rng(0)
    state = pyspiel.load_game("oware(num_seeds_per_house=200)").new_initial_state()
    with pytest.raises(ValueError, match="has failed in play: history_"):
        rules.playout(state, rng, 2000)


def test_a_state_of_another_game_is_refused():
    search = Search(make_game("openspiel:hex"), seed=0)
    for other in "hex(board_size=5)", "y", "misere(game=hex())":
        with pytest.raises(ValueError, match="this is a state of OpenSpiel's"):
            search.run(pyspiel.load_game(other).new_initial_state(), simulations=5)
    with pytest.raises(ValueError, match="takes one of OpenSpiel's states"):
        search.run("a1", simulations=5)
    state = pyspiel.load_game("hex(board_size=11)").new_initial_state()
    assert search.run(pickle.loads(pickle.dumps(state)), simulations=5).simulations == 5


def test_specs_as_people_type_them():
    game = make_game(" OpenSpiel : Tic-Tac-Toe ")
    assert (game.name, len(game.moves(game.position("x(1,1) 0 (2,2)")))) == (
        "openspiel:tic_tac_toe",
        6,
    )
    assert make_game("openspiel:maedn:players=3,twoPlayersOpposite=false").players == 3
    assert len(make_game("openspiel:nim:pile_sizes=2/3").initial_state().legal_actions()) == 5


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(ValueError, match=r"\[openspiel\]"):
        make_game("openspiel:y:board_size=6")
