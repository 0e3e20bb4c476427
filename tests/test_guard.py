"""The guard of `games.compiled`, against a translator that has been made wrong on purpose."""

import copy
import json
import math
import runpy
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import games
from bandit_core.compiled.translation import registry
from games.adapters.translated import first_check, guard
from games.adapters.translated.differences import difference
from games.adapters.translated.record import record_of
from games.check import check, check_briefly
from games.contents import contents_of
from games.first_use import FirstUse
from uct import Search
from uct.search.presets import strongest_settings

EXAMPLES = Path(__file__).parents[1] / "examples"
LAST = 16  # right moves in a row, which no random game of the first check makes
slow = pytest.mark.slow


def prize(n):
    return n % 2


def wrong_prize(n):
    return 1 - n % 2


def failing_prize(n):
    return [0][n]


@pytest.fixture
def sabotage(monkeypatch):
    """Have `prize` translated as another function. Each test starts with nothing checked."""
    first_check._checked.clear()
    stored = {}
    monkeypatch.setattr("games.adapters.translated.record.cache", MemoryCache(stored))
    yield lambda function: monkeypatch.setitem(registry.FUNCTIONS, id(prize), function)
    first_check._checked.clear()


class MemoryCache:
    def __init__(self, stored):
        self.read, self.write = stored.get, stored.__setitem__


@games.compiled
class Ladder:
    """Each right move pays a little, and a wrong one ends the game."""

    players = 1

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def actions(self, state):
        return ["down", "up"] if 0 <= state <= LAST else []

    def step(self, state, action, rng):
        return (state + 1, [1]) if action == "up" else (-1, [0])


class InStep(Ladder):
    def step(self, state, action, rng):
        if state == LAST:
            return -1, [prize(state)]
        return super().step(state, action, rng)


class InPlayout(Ladder):
    """The tree never gets as far as the prize, nor does the first check."""

    horizon = 6000

    def actions(self, state):
        return [0, 1]

    def step(self, state, action, rng):
        return state + 1, [prize(state) if state == 5000 else action]


class InEvaluate(Ladder):
    def evaluate(self, state):
        return [prize(state) if state == LAST else 1]


class InPriors(Ladder):
    def priors(self, state, actions):
        return [1, 1 + prize(state) if state == LAST else 2]


class InKey(Ladder):
    def key(self, state):
        return state, prize(state) if state == LAST else 0


class InOutcomes(Ladder):
    def outcomes(self, state, action):
        following, rewards = self.step(state, action, None)
        return [(1, following, [rewards[0] + prize(state)] if state == LAST else rewards)]


class InObserve(Ladder):
    def observe(self, state):
        return [state, prize(state) if state == LAST else 0]


class InResample(Ladder):
    def information_state(self, state, player):
        return state

    def resample(self, state, player, rng):
        return state - prize(state) if state == LAST else state


def uniform(batch):
    return batch.legal, np.ones(len(batch.legal))


def test_a_difference_in_a_rare_branch_names_its_line_values_and_moves_and_stays(sabotage):
    sabotage(wrong_prize)
    search = Search(InStep(), seed=0)
    line = InStep.step.__code__.co_firstlineno + 2
    message = (
        r"InStep plays differently .* the rewards at \[0\]: compiled code gives 1.0, and the "
        rf"interpreter 0.0.* line {line}, `return -1, \[prize.* "
        r"From 0, the moves were: (up; ){16}"
    )
    with pytest.raises(ValueError, match=message):
        search.run(0, 20_000)
    with pytest.raises(ValueError, match=message):
        search.run(0, 1)
    first_check._checked.clear()  # as in a new process
    with pytest.raises(ValueError, match=message):
        Search(InStep())


@pytest.mark.parametrize(
    ("cls", "settings", "what"),
    [
        (InPlayout, {}, "the rewards"),
        pytest.param(InPlayout, {"informed": True}, "the rewards", marks=slow),
        pytest.param(InEvaluate, {}, "evaluate", marks=slow),
        (InKey, {}, "key"),
        pytest.param(InPriors, {"priors": 1}, "priors", marks=slow),
        pytest.param(InOutcomes, {"solver": True}, "an outcome's rewards", marks=slow),
    ],
)
def test_each_member_is_guarded(sabotage, cls, settings, what):
    sabotage(wrong_prize)
    search = Search(cls(), seed=0, **settings)
    with pytest.raises(ValueError, match=f"plays differently .* first in {what}.*prize"):
        search.run(0, 20_000)


def test_the_last_simulation_is_checked_before_the_result(sabotage):
    sabotage(wrong_prize)
    with pytest.raises(ValueError, match="plays differently"):
        Search(InStep(), seed=0).run(LAST, 1)


@slow
def test_hidden_information_and_many_roots_are_guarded(sabotage):
    sabotage(wrong_prize)
    with pytest.raises(ValueError, match="first in the state that resample gives"):
        Search(InResample(), seed=0).run(LAST, 10)
    with pytest.raises(ValueError, match=rf"first in observe at \[1\].* From {LAST - 1}, .*: up$"):
        Search(InObserve(), seed=0, evaluator=uniform).run_many([1, LAST - 1, 2], 4)


@games.compiled
class Steering:
    players = 1

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def is_over(self, state):
        return state in (3, LAST + 3)

    def sample_action(self, state, rng):
        return rng.random() + (prize(state) if state == LAST + 2 else 0)

    def step(self, state, action, rng):
        return state + 1, [action]


@games.compiled
class AtOnce:
    players = 2

    def initial_state(self):
        return 0

    def player(self, state):
        return 0, 1

    def actions(self, state, player):
        return [] if state in (3, LAST + 3) else [0, 1]

    def step(self, state, actions, rng):
        return state + 1, [actions[0], prize(state) if state == LAST + 2 else actions[1]]


@slow
@pytest.mark.parametrize(("cls", "player"), [(Steering, None), (AtOnce, 0)])
def test_drawn_actions_and_simultaneous_moves_are_guarded(sabotage, cls, player):
    Search(cls(), seed=0).run(LAST, 100, player=player)
    first_check._checked.clear()
    sabotage(wrong_prize)
    search = Search(cls(), seed=0)
    with pytest.raises(ValueError, match=r"plays differently.*prize"):
        search.run(LAST, 1, player=player)


class WithoutBranch(Ladder):
    def step(self, state, action, rng):
        following, rewards = super().step(state, action, rng)
        return following, [rewards[0] + prize(state) * (state // LAST)]


def test_a_proof_is_played_in_the_interpreter_though_all_its_branches_are_checked(sabotage):
    sabotage(wrong_prize)
    search = Search(WithoutBranch(), seed=0, solver=True)
    with pytest.raises(ValueError, match=r"plays differently.*super\(\).step.* were: up; up; \w+$"):
        search.run(LAST - 2, 100)


def test_samples_find_a_difference_that_is_in_no_branch_of_its_own(sabotage, monkeypatch):
    sabotage(wrong_prize)
    monkeypatch.setattr(guard, "_SHARE", 1.0)
    with pytest.raises(ValueError, match="plays differently"):
        Search(WithoutBranch(), seed=0).run(LAST - 2, seconds=20)


def test_the_guard_does_not_change_a_seeded_search(sabotage, monkeypatch):
    pig = games.compiled(runpy.run_path(str(EXAMPLES / "pig.py"))["Pig"])()
    results = []
    for share in 0.0, 10.0:
        monkeypatch.setattr(guard, "_SHARE", share)
        search = Search(pig, seed=0)
        record = record_of(first_check.checked_program(search.game))
        before = record.counts.sum()
        results.append(search.run(pig.initial_state(), 20_000)._replace(seconds=0))
    assert results[0] == results[1] and record.counts.sum() > before


def test_a_warm_search_compares_nothing_again(sabotage, monkeypatch):
    for _ in range(2):
        Search(InStep(), seed=0).run(0, 20_000)
    first_check._checked.clear()
    monkeypatch.setattr(guard, "_SHARE", 0)
    monkeypatch.setattr(guard, "Replay", None)
    monkeypatch.setattr(first_check, "Comparison", None)
    assert Search(InStep(), seed=0).run(0, 20_000).action == "up"


def test_an_error_says_whether_it_is_the_games_or_a_limit_of_compiled_code(sabotage):
    class Slip(Ladder):
        def step(self, state, action, rng):
            return -1, [[0][state // LAST]]

    with pytest.raises(IndexError, match=r"line \d+, `return -1") as caught:
        Search(Slip(), seed=0).run(LAST, 10)
    assert "limit" not in str(caught.value)
    sabotage(failing_prize)
    with pytest.raises(IndexError, match=r"a limit of compiled code.* moves were: up; \w+$"):
        Search(InStep(), seed=0).run(LAST - 1, 100)


def test_only_the_search_prints(sabotage, capsys):
    class Talking(Ladder):
        def step(self, state, action, rng):
            print("step")  # noqa: T201
            if state == LAST:
                print("top", state)  # noqa: T201
            return -1, [0]

    Search(Talking(), seed=0).run(LAST, 3)
    assert capsys.readouterr().out == f"step\ntop {LAST}\n" * 3


class Link:
    def __init__(self, value, before):
        self.value, self.before = value, before


def chain(length, first=0):
    link = Link(first, None)
    for value in range(length):
        link = Link(value, link)
    return link


def ring(value):
    links = [Link(value * (place == 7), []) for place in range(200)]
    for place, link in enumerate(links):
        link.before += links[place - 1], links[place - 2], links
    return links


@pytest.mark.parametrize(
    ("own", "compiled"),
    [
        (1, True),
        (1, 1.0),
        (0.0, -0.0),
        (0.1 + 0.2, 0.3),
        (np.int64(1), 1),
        ([1], (1,)),
        ({1: 0, 2: 0}, {2: 0, 1: 0}),
        ({1, (2,)}, {1, (2.0,)}),
        ({Link(1, [1])}, {Link(1, [2])}),
        (np.zeros(2), np.zeros(2, np.float32)),
        (np.zeros((2, 2)), np.eye(2)),
        (ring(1), ring(2)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_comparison_is_strict(own, compiled):
    assert difference(own, compiled)
    sys.setrecursionlimit(10 * (limit := sys.getrecursionlimit()))
    twin = copy.deepcopy(own)
    sys.setrecursionlimit(limit)
    assert not difference(own, twin)


def test_long_chains_and_cycles_compare():
    assert difference(chain(5000), chain(5000, 1))[1:] == (0, 1)
    assert not difference([chain(5000), math.nan, {8, 0}], [chain(5000), -math.inf * 0, {0, 8}])
    assert contents_of(chain(5000)) == contents_of(chain(5000)) != contents_of(chain(5000, 1))
    assert contents_of(ring(1)) == contents_of(ring(1)) != contents_of(ring(2))


@games.compiled
class Picking:
    """The cards collide in a set's table, so its order depends on the order of the moves."""

    players = 1

    def initial_state(self):
        return frozenset()

    def player(self, state):
        return 0

    def actions(self, state):
        if len(state) < 3:
            return [card for card in (0, 8, 16) if card not in state]
        return list(state) if len(state) == 3 else []

    def priors(self, state, actions):
        return [1 + action for action in actions]

    def step(self, state, action, rng):
        return state | {action if len(state) < 3 else -1}, [len(state) == 3 and action == 8]


def test_equal_states_share_a_node_whatever_the_order_of_their_sets():
    search = Search(Picking(), seed=0, transpositions=True)
    search.run(frozenset(), 3000)
    nodes = [search.tree]
    for _ in range(3):
        nodes = [child for node in nodes for child in node.children.values()]
    assert len(nodes) == 6
    for node in nodes:
        assert {move: child.mean for move, child in node.children.items()} == {
            "0": 0,
            "8": 1,
            "16": 0,
        }
    assert len({node.children["8"].visits for node in nodes}) == 1
    for cards in (0, 8, 16), (16, 8, 0):
        assert search.run(frozenset(cards), 100).action == 8


UP, DOWN = Link(1, None), Link(0, None)


def test_a_line_is_named_by_the_games_own_objects():
    class Objects(Ladder):
        def actions(self, state):
            return [DOWN, UP] if 0 <= state < 3 else []

        def step(self, state, action, rng):
            return (state + 1, [1]) if action.value else (-1, [0])

        def move_name(self, action):
            return {UP: "up", DOWN: "down"}[action]

    result = Search(Objects(), seed=0).run(0, 200)
    assert result.action is UP and result.line == ("up",) * 3


class Pile:
    def __init__(self):
        self.stones, self.moves = 7, None


class Take:
    """Its state is (object, player), and the object keeps its moves."""

    players = 2

    def initial_state(self):
        return Pile(), 0

    def copy(self, state):
        return copy.deepcopy(state)

    def player(self, state):
        return state[1]

    def actions(self, state):
        if state[0].moves is None:
            state[0].moves = [take for take in (1, 2) if take <= state[0].stones]
        return state[0].moves

    def step(self, state, action, rng):
        pile, player = state
        pile.stones, pile.moves = pile.stones - action, None
        return (pile, 1 - player), (0, 0) if pile.stones else (1 - player, player)


class Linked(Take):
    def initial_state(self):
        pile = Pile()
        pile.links = [Link(pile, None), Link(pile, None)]
        pile.links[0].before, pile.links[1].before = pile.links[::-1]
        return pile, 0


class WithMethods(Take):
    def step(self, state, action, rng):
        pile = state[0]
        pile.note, pile.rule, pile.names = [action].append, lambda: action, {action: 1}.keys()
        return super().step(state, action, rng)

    def copy(self, state):
        return copy.copy(state[0]), state[1]

    def key(self, state):
        return state[0].stones, state[1]


@pytest.mark.parametrize("cls", [Take, Linked, WithMethods])
def test_sound_games_of_objects_are_accepted(cls):
    game = games.compiled(type(cls.__name__, (cls,), {}))()
    assert check(cls(), 5).fault is None and check(game, 5).fault is None
    assert Search(game, seed=0).run(game.initial_state(), 2000).action == 1


@slow
def test_a_long_linked_history_is_searched():
    class History(Ladder):
        def initial_state(self):
            return chain(4000)

        def key(self, link):
            return link.value

        def actions(self, link):
            return [0, 1] if link.value < 4020 else []

        def step(self, link, action, rng):
            return Link(link.value + 1, link), [1]

    assert Search(History(), seed=0).run(chain(4000), 20).value == 21


class Endless(Ladder):
    def step(self, state, action, rng):
        while state >= 0:
            state = (state * 5 + 1) % 1024
        return state, [0]


@dataclass(frozen=True)
class SlowGame(games.Game):
    players, max_actions = 1, 1

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def is_over(self, state):
        return False

    def list_actions(self, state, out):
        out[0] = 0
        return 1

    def advance(self, state, action, rng):
        for _ in range(10**6):
            state = (state * 5 + 1) % 1024
        return state, (0.0,)


def seconds_of(work):
    began = time.thread_time()
    work()
    return time.thread_time() - began


@slow
def test_the_first_checks_end_in_time_whatever_the_game(sabotage, monkeypatch):
    assert seconds_of(lambda: check_briefly(games.as_game(Endless()))) < 1
    first_check.translated(games.as_game(Endless())).load()
    assert seconds_of(lambda: Search(Endless())) < 2.5
    monkeypatch.setattr("games.first_use.cache", MemoryCache({}))
    FirstUse(SlowGame())
    monkeypatch.setattr("games.first_use.cache", MemoryCache({}))
    monkeypatch.setattr("games.first_use._passed", {})
    assert seconds_of(lambda: FirstUse(SlowGame())) < 2.5


def test_best_chooses_the_same_settings_without_the_interpreter(monkeypatch):
    plain = runpy.run_path(str(EXAMPLES / "pig.py"))["Pig"]
    game = games.as_game(games.compiled(type("Pig", (plain,), {}))())
    expected = strongest_settings(games.as_game(plain()), {"model": "none"}, lambda given: None)
    first_check.checked_program(game)
    monkeypatch.setattr(games.PythonGame, "advance", None)
    assert strongest_settings(game, {"model": "none"}, lambda given: None) == expected


HANGING = """
import sys, games
from uct import Search
@games.compiled
class Hanging:
    players = 1
    def initial_state(self): return 0
    def player(self, state): return 0
    def actions(self, state): return [0, 1] if state >= 0 else []
    def step(self, state, action, rng):
        while state > 0:
            state = state * 5 % 1023 + 1
        return -1, [0]
if __name__ == "__main__":
    search = Search(Hanging(), threads=int(sys.argv[1]))
    search.run(0, 10)
    print("ready", flush=True)
    search.run(1, 10)
"""


@slow
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_compiled_code(tmp_path, threads):
    (path := tmp_path / "hanging.py").write_text(HANGING)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, path, str(threads)], **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            # The pipes close only when every helper has ended too.
            assert process.communicate(timeout=3)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


REFUSED = """
import random, games
@games.compiled
class Refused:
    players = 1
    def initial_state(self): return 0
    def player(self, state): return 0
    def actions(self, state): return [] if state else [0, 1]
    def step(self, state, action, rng):
        if action:
            random.seed(1)
        else:
            random.Random(2)
        return 1, [0]
"""


def test_uct_check_lists_every_refusal(run, tmp_path):
    (tmp_path / "refused.py").write_text(REFUSED)
    command = sys.executable, "-m", "uct", "check", "refused.py:Refused"
    text, data = run(*command), run(*command, "--json")
    assert (text.returncode, data.returncode, text.stderr) == (1, 1, "")
    first, second = json.loads(data.stdout)["refusals"]
    assert "line 11" in first and "take the line out" in first
    assert "line 13" in second and "leave the seed out" in second
    assert first[1:] in text.stdout and second[1:] in text.stdout
