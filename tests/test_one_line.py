"""Plain games under `games.compiled`: they agree with the interpreter, and get the whole search."""

import runpy
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from support import ordinary_games

import games
from games.adapters import adapter_for
from games.adapters.keys import action_key
from games.adapters.translated import entries
from games.adapters.translated.adapter import TranslatedAdapter
from games.adapters.translated.first_check import checked_program, compare_at_random
from games.adapters.translated.machine import Machine
from uct import Search, make_game

EXAMPLES = Path(__file__).parents[1] / "examples"
slow = pytest.mark.slow


def marked(cls):
    return games.compiled(type(cls.__name__, (cls,), {}))


def example(file, name):
    return marked(runpy.run_path(str(EXAMPLES / file))[name])


def compare(rules):
    """Play both forms side by side, even if an earlier run has left its verdict in the cache."""
    game = games.as_game(rules)
    compare_at_random(game, checked_program(game))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("othello_numpy.py", "Othello"),
        pytest.param("othello_numpy.py", "OthelloWithLists", marks=slow),
        ("othello_mutable.py", "Othello"),
    ],
)
def test_othellos_agree_with_the_interpreter(shared_cases, file, name):
    compare(marked(runpy.run_path(str(shared_cases / file))[name])())


@slow
@pytest.mark.parametrize(
    "name",
    [name for name, cls in vars(ordinary_games).items() if hasattr(cls, "initial_state")],
)
def test_games_in_many_styles_agree_with_the_interpreter(name):
    rules = marked(getattr(ordinary_games, name))()
    compare(rules)
    game = games.as_game(rules)
    start = game.initial_state()
    assert Search.best(rules, seed=0).run(start, 300).action in game.actions(start)


@pytest.mark.parametrize(
    ("file", "name"), [("pig.py", "Pig"), ("grid_world.py", "GridWorld"), ("clobber.py", "Clobber")]
)
def test_the_examples_agree_with_the_interpreter(file, name):
    compare(example(file, name)())


def test_a_search_gives_the_users_own_action_and_follows_the_settings():
    nim = example("nim.py", "Nim")(stones=6)
    assert isinstance(adapter_for(games.as_game(nim), 2**24), TranslatedAdapter)
    assert Search(nim, seed=0).run(nim.initial_state(), 3000).action == 2
    assert Search(nim, seed=0).run((7, 1), 3000).action == 3


def test_actions_from_a_set_keep_their_meaning():
    ending = frozenset({0, 2}), frozenset({1, 3}), 0
    result = Search(example("clobber.py", "Clobber")(), seed=0).run(ending, 1000)
    assert {each.move: each.mean for each in result.moves} == {
        "(2, 1)": 1,
        "(0, 1)": 1,
        "(2, 3)": 0,
    }


PRIZES = [0, 1]


@games.compiled
class Choice:
    players = 1

    def __init__(self):
        self.bonus = 0

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def actions(self, state):
        return [] if state % 2 else [0, 1]

    def step(self, state, action, rng):
        return 1, [PRIZES[action] + self.bonus * (action == 0) + (state * state > 2**70)]


def test_a_change_to_a_global_or_a_setting_counts_at_once(monkeypatch):
    game = Choice()
    search = Search(game, seed=0)
    assert search.run(0, 100).action == 1
    game.bonus = 2
    assert search.run(0, 100).action == 0
    monkeypatch.setattr(sys.modules[__name__], "PRIZES", prizes := [0, 1])
    assert search.run(0, 100).action == 0
    prizes[1] = 5
    assert search.run(0, 100).action == 1


def test_integers_widen_in_the_middle_of_a_search():
    assert Search(marked(Choice)(), seed=0).run(2**40, 100).value == 2


def test_an_index_out_of_range_names_its_line():
    @games.compiled
    class Slip(Choice):
        def step(self, state, action, rng):
            return 1, [[0, 1][action + state]]

    with pytest.raises(IndexError, match=r"step, .* line \d+, `return 1, .*out of range"):
        Search(Slip(), seed=0).run(2, 100)


def test_a_long_playout_with_a_large_state_frees_its_garbage():
    @games.compiled
    class Heavy(Choice):
        horizon = 3000

        def initial_state(self):
            return np.zeros(10_000)

        def actions(self, state):
            return [0, 1]

        def step(self, state, action, rng):
            return state + 1, [state[0]]

    # Each playout allocates 240 MB, and the workspace has 4.
    result = Search(Heavy(), seed=0, memory_mb=16).run(np.zeros(10_000), 4)
    assert result.value == sum(range(3000))


def test_an_action_has_the_same_key_as_in_the_interpreter():
    game = make_game(f"{EXAMPLES}/breakthrough.py:CompiledBreakthrough")
    machine = Machine(checked_program(game), 2**20)
    root, actions = machine.enter(game.initial_state()), game.actions(game.initial_state())
    keys = np.arange(len(actions), dtype=np.uint16)
    machine.call(entries.ACTION_KEYS, root[0], len(keys), keys)
    assert keys.tolist() == list(map(action_key, actions))
    assert len(set(keys)) == len(keys)


def test_the_three_breakthroughs_are_one_game():
    plain, bits = (make_game(f"{EXAMPLES}/breakthrough.py:{n}Breakthrough") for n in ("", "Bit"))
    for seed in range(10):
        rng, state, twin = np.random.default_rng(seed), plain.initial_state(), bits.initial_state()
        while actions := plain.actions(state):
            numbers = [64 * (8 * r + c) + 8 * to_r + to_c for r, c, to_r, to_c in actions]
            assert sorted(numbers) == sorted(bits.actions(twin))
            place = rng.integers(len(actions))
            state, rewards = plain.step(state, actions[place])
            twin, points = bits.step(twin, numbers[place])
        assert bits.is_over(twin) and rewards == points


def test_the_class_that_was_run_is_compiled_whatever_becomes_of_its_file(tmp_path):
    text = (
        (EXAMPLES / "nim.py").read_text().replace("class", "import games\n@games.compiled\nclass")
    )
    (path := tmp_path / "nim.py").write_text(text)
    nim = cloudpickle.loads(cloudpickle.dumps(runpy.run_path(str(path))["Nim"](6)))
    path.write_text(text.replace("3)", "2)"))
    assert Search(nim, seed=0).run((7, 0), 3000).action == 3


@slow
def test_best_proves_through_listed_outcomes_as_the_interpreter_does():
    state = frozenset({1, 2, 3}), 3
    plain, compiled = (
        Search(cls(), seed=0, solver=True).run(state, 5000)
        for cls in (ordinary_games.ShutTheBox, marked(ordinary_games.ShutTheBox))
    )
    assert compiled.proven and compiled.value == pytest.approx(plain.value)


@slow
def test_a_compiled_game_searches_on_two_cores():
    game = make_game(f"{EXAMPLES}/breakthrough.py:CompiledBreakthrough")
    assert Search(game, seed=0, threads=2).run(game.initial_state(), 2000).simulations == 2000


def test_only_a_class_can_be_marked():
    with pytest.raises(ValueError, match="goes on a game's class"):
        games.compiled(Choice())
