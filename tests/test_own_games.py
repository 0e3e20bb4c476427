"""Users' games, plain and compiled: chance, any players, any rewards, and any mistakes."""

import json
import math
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import pyspiel
import pytest
from support.decision_processes import Process, Tree, lake_values, value_iteration
from support.rules import FLAT_RULES, slow
from support.toy_games import Nim

from bandit_core import PUCT, UCB1, LinUCB
from games import Game, below, uniform
from games.check import check
from uct import Search, make_agent, make_game
from uct.arena import read_game, report, tournament, tune

EXAMPLES = Path(__file__).parents[1] / "examples"
NIM, PIG, GRID = (
    f"{EXAMPLES}/{name}" for name in ("nim.py:Nim", "pig.py:Pig", "grid_world.py:GridWorld")
)
CLOBBER = f"{EXAMPLES}/clobber.py:{{}}Clobber"


def decide(game, simulations=2000, state=None, **settings):
    state = game.initial_state() if state is None else state
    return Search(game, seed=0, **settings).run(state, simulations)


class Lake:
    """Slippery FrozenLake, in plain Python."""

    players, discount = 1, 0.9

    def __init__(self):
        self.env = gymnasium.make("FrozenLake-v1")
        self.table = self.env.unwrapped.P

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def actions(self, state):
        return () if state is None else (0, 1, 2, 3)

    def step(self, state, action, rng):
        _, following, reward, ends = self.table[state][action][int(3 * rng.random())]
        return None if ends else following, (reward,)


@pytest.mark.parametrize("rule", [*FLAT_RULES[:3], *slow(*FLAT_RULES[3:], PUCT)])
def test_every_rule_finds_the_optimal_action(rule):
    nim = make_game(NIM).rules
    assert [decide(nim, 20_000, (n, 0), policy=rule()).action for n in (15, 14, 13)] == [3, 2, 1]
    for number in range(6):
        game = Process(number)
        values = value_iteration(game.chances, game.rewards, game.discount)[0]
        actions = [Search(game, rule(), n).run(game.initial_state(), 3000).action for n in range(5)]
        if number == 2:
            # Its two best moves are 0.13 apart, and the mean of the less visited one lags its value
            # by about 0.4. Only Bellman's back-up is sure to tell them apart, in the next test.
            assert values.argmin() not in actions
        else:
            assert actions.count(values.argmax()) >= 3
    lake = Lake()
    values = lake_values(lake.env, lake.discount, steps=4)
    for state in (9, 10, 13, 14):
        action = decide(lake, 10_000, state, policy=rule(), horizon=4).action
        assert values[state, action] > values[state].max() - 0.025
    # The same numbers, in other units.
    runs = [decide(Process(1, scale=a, shift=b), 300, policy=rule()) for a, b in UNITS]
    assert len({tuple(move[:2] for move in run.moves) for run in runs}) == 1
    assert runs[1].value == pytest.approx(1000 * runs[0].value)


UNITS = [(1, 0), (1000, 0), (1, -50), (1e-6, 0)]


def test_the_best_search_has_the_values_of_value_iteration():
    for seed in range(5):
        game = Process(seed, states=6, discount=0.9)
        values = value_iteration(game.chances, game.rewards, game.discount)[0]
        result = Search.best(game, seed=0).run(0, 1500)
        assert result.value == pytest.approx(values.max(), abs=0.25)
        assert values[result.action] > values.max() - 0.1
    near_tie = Process(2)
    values = value_iteration(near_tie.chances, near_tie.rewards, near_tie.discount)[0]
    for seed in range(5):
        assert Search.best(near_tie, seed=seed).run(0, 3000).action == values.argmax()
    lake = Lake()
    lake.horizon = 8
    result = Search.best(lake, seed=0).run(9, 20_000)
    assert result.value == pytest.approx(lake_values(lake.env, 0.9, 8)[9].max(), abs=0.03)


def test_each_outcome_gets_its_own_subtree():
    """Seeing the coin before calling it is worth 1. Python's hash of -1 is that of -2."""
    calls = {call: lambda s, _, call=call: ("end", [s[1] == call]) for call in (-1, -2)}
    look = {"look": lambda _, rng: (("call", -1 - int(rng.integers(2))), [0]), "go": ("end", [0.7])}
    result = decide(Tree({"start": (0, look), "call": (0, calls)}))
    assert (result.action, result.value) == ("look", pytest.approx(1, abs=0.05))


def test_the_tree_deepens_where_outcomes_never_repeat():
    calls = {up: lambda s, _, up=up: ("end", [(s[1] > 0) == up]) for up in (True, False)}
    look = {"look": lambda _, rng: (("call", rng.normal()), [0]), "go": ("end", [0.65])}
    assert decide(Tree({"start": (0, look), "call": (0, calls)}), 10_000).action == "look"


def test_a_last_step_is_sampled_afresh_every_time():
    bet = {"bet": lambda _, rng: (("end", x := rng.exponential()), [x])}
    assert decide(Tree({"start": (0, bet)}), 20_000).value == pytest.approx(1, abs=0.02)


def test_a_player_may_move_twice():
    start = {"draw": ("end", (0, 0)), "again": ("more", (0, 0))}
    more = {"lose": ("end", (-1, 1)), "win": ("end", (1, -1))}
    assert decide(Tree({"start": (0, start), "more": (0, more)}, 2)).line == ("again", "win")


def test_each_of_three_players_looks_after_themselves():
    start = {"trust": ("third", (0, 0, 0)), "leave": ("end", (3, 0, 0))}
    third = {"share": ("end", (9, 9, 9)), "grab": ("end", (0, 0, 10))}
    assert decide(Tree({"start": (0, start), "third": (2, third)}, 3)).action == "leave"


def test_the_discount_and_the_horizon_decide_what_is_worth_waiting_for():
    start = {"now": ("end", [1]), "wait": ("later", [0])}
    game = Tree({"start": (0, start), "later": (0, {"take": ("end", [3])})})
    assert (decide(game).action, decide(game, horizon=1).action) == ("wait", "now")
    game.discount = 0.3
    assert decide(game).moves[1].mean == pytest.approx(0.9)


def test_thousands_of_actions():
    prizes = {("pick", n): ("end", [-abs(n - 1234)]) for n in range(5000)}
    assert decide(Tree({"start": (0, prizes)}), 6000, policy=UCB1(0)).action == ("pick", 1234)


def test_a_game_without_end_returns_in_bounded_memory():
    drift = {way: lambda s, rng: (("start", rng.random()), [1]) for way in "ab"}
    game = Tree({"start": (0, drift)})
    assert decide(game, 20).value == 1000
    tracemalloc.start()
    result = decide(game, 20_000, memory_mb=0.2, horizon=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.simulations, result.value) == (20_000, 3)
    assert peak < 500_000


@pytest.mark.slow
def test_a_contextual_rule_and_the_baselines_play_a_plain_game():
    game = make_game(NIM)
    assert decide(game, 3000, (7, 0), policy=LinUCB()).action == 3
    assert make_agent("flat:sims=300", game, 0)((3, 1)) == 3
    assert make_agent("random", game, 0)((1, 0)) == 1


@pytest.mark.parametrize("error", [ZeroDivisionError, ValueError, KeyboardInterrupt])
def test_the_users_exception_reaches_them(error):
    def fail(state, rng):
        if rng.random() < 0.01:
            raise error("theirs")
        return "start", [0]

    search = Search(Tree({"start": (0, {"stay": fail, "go": ("end", [1])})}), seed=0)
    with pytest.raises(error, match="theirs") as caught:
        search.run("start", 10_000)
    assert caught.traceback[-1].name == "fail"
    assert search.run("start", 1).simulations == 1


@pytest.mark.parametrize("depth", ["start", "next"])
@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (("end", (1, 2)), "one finite reward for each player"),
        (("end", 1), "one finite reward for each player"),
        (("end", [math.nan]), "finite"),
        ("end", "next state, rewards"),
    ],
)
def test_a_broken_step_is_named(depth, step, cause):
    table = {"start": (0, {"go": ("next", [0])})} | {depth: (0, {"go": step})}
    with pytest.raises(ValueError, match=cause):
        decide(Tree(table))


@dataclass(frozen=True)
class Guess(Game):
    """Pay 0.1 to see a die and a number that never repeats; then guess whether both are high."""

    players, max_actions = 1, 2

    def initial_state(self):
        return 0, 0.0

    def player(self, state):
        return 0

    def is_over(self, state):
        return state[0] < 0

    def list_actions(self, state, out):
        out[0], out[1] = 0, 1
        return 2

    def advance(self, state, action, rng):
        if state[0] == 0:
            return ((1 + below(rng, 6), uniform(rng)), (-0.1,)) if action else ((-1, 0.0), (6.5,))
        return (-1, 0.0), (10.0 * (action == (state[0] + state[1] > 4)),)


@pytest.mark.bounds
def test_a_compiled_game_with_chance():
    result = decide(Guess(), 200_000)
    assert (result.action, result.value) == (1, pytest.approx(9.9, abs=0.6))
    assert decide(Guess(), 20_000, memory_mb=0.01).simulations == 20_000
    assert check(Guess(), seed=0).fault is None


def test_the_tutorials_two_games_are_openspiels_clobber():
    plain, compiled = (make_game(CLOBBER.format(kind)) for kind in ("", "Compiled"))
    rng = np.random.default_rng(0)
    for _ in range(20):
        ours, bits = plain.position(), compiled.position()
        theirs = pyspiel.load_game("clobber").new_initial_state()
        while moves := {theirs.action_to_string(a): a for a in theirs.legal_actions()}:
            cells = {m: tuple(8 * int(m[n + 1]) + ord(m[n]) - 105 for n in (0, 2)) for m in moves}
            assert set(plain.actions(ours)) == set(cells.values())
            assert {divmod(a, 100) for a in compiled.actions(bits)} == set(cells.values())
            start, end = cells[move := rng.choice(list(moves))]
            theirs.apply_action(moves[move])
            ours, rewards = plain.step(ours, (start, end))
            bits, _ = compiled.step(bits, 100 * start + end)
        assert rewards == compiled.outcome(bits) == tuple((r + 1) / 2 for r in theirs.returns())


@dataclass(frozen=True)
class Untypable(Nim):
    def choices(self, state):
        return min(state[0], len(json.dumps(100)))


@dataclass(frozen=True)
class Overflowing(Nim):
    def list_actions(self, state, out):
        out[0] = 0
        return 9


@dataclass(frozen=True)
class Allocating(Nim):
    def choices(self, state):
        return min(state[0], [2, 3][1])


@dataclass(frozen=True)
class Growing(Nim):
    def next_state(self, state, action):
        return *state, action


def test_a_compiled_games_mistakes_are_named():
    with pytest.raises(
        ValueError, match=r"choices, .*test_own_games.py line \d+, `return"
    ) as error:
        decide(Untypable())
    assert len(str(error.value)) < 500
    with pytest.raises(ValueError, match=r"choices, .*test_own_games.py.*cannot make lists"):
        decide(Allocating())
    with pytest.raises(ValueError, match="wrong state"):
        decide(Growing())
    with pytest.raises(ValueError, match="max_actions"):
        decide(Overflowing())
    with pytest.raises(ValueError, match="needs a compiled Duel"):
        Search(make_game(NIM), reclaim=True)


class Counter:
    players = 1

    def __init__(self, count=0):
        self.count = count

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def actions(self, state):
        return ["on"] if state < 5 else []

    def step(self, state, action, rng):
        return state + 1, [0]


class Careless(int):
    """Forgets its `bonus` when it is compared."""


def with_bonus(state, action, rng):
    following = Careless(state + 1)
    following.bonus = rng.random()
    return following, [getattr(state, "bonus", 0)]


def mutating(state, action, rng):
    state.count += 1
    return state, [0]


@pytest.mark.parametrize(
    ("changes", "kind", "moves"),
    [
        ({"initial_state": Counter, "actions": lambda s: ["on"], "step": mutating}, "mutated", 1),
        ({"actions": lambda state: ["on"]}, "no end", 10_000),
        ({"step": lambda s, a, rng: (s + 1, [time.perf_counter() * (s == 2)])}, "hidden", 3),
        ({"step": lambda s, a, rng: (s + 1, [0] * (1 + (s == 3)))}, "wrong rewards", 4),
        ({"player": lambda state: state // 4}, "wrong player", 4),
        ({"key": lambda state: [state] if state else 0}, "unhashable", 1),
        ({"priors": lambda state, actions: [1 - state]}, "wrong priors", 3),
        ({"evaluate": lambda state: [0] * (1 + state)}, "wrong evaluation", 2),
        ({"outcomes": lambda s, a: [(1, min(s + 1, 3), [0])]}, "wrong outcomes", 4),
        ({"return_range": (1, 2)}, "wrong range", 5),
        ({"constant_sum": 1}, "wrong sum", 5),
    ],
)
def test_the_checker_names_the_fault_and_the_moves(changes, kind, moves):
    game = Counter()
    assert check(game, seed=0).fault is None
    vars(game).update(changes)
    fault = check(game, seed=0).fault
    assert fault.kind.startswith(kind)
    assert fault.moves == ["on"] * moves


def test_the_checker_finds_keys_that_collide():
    game = Counter()
    game.step = with_bonus
    assert check(game, seed=0).fault[::2] == ("keys collide", ["on"])


@pytest.mark.parametrize(
    "name",
    ["pig,winscore=20", "mancala", "breakthrough,rows=5,columns=4", "hex,board_size=4"],
)
def test_openspiels_games(name):
    spec = f"{EXAMPLES}/open_spiel_game.py:OpenSpiel:name={name}"
    assert check(make_game(spec), 2, seed=0).fault is None
    standings = tournament(spec, ["ucb1:c=0.7,sims=40", "random"], 10, seed=0, workers=1)
    assert standings.players[0].score >= 0.7


def test_moves_as_people_type_them():
    game = make_game(CLOBBER.format(""))
    typed = ["(0, 1) (8, 9)", "(0,1),(8,9)", "0, 1; 8,9", ["(0, 1)", "8,9"]]
    assert len({game.position(moves) for moves in typed}) == 1
    assert make_game(GRID).action_named((2, 0), " UP") == "up"
    with pytest.raises(ValueError, match=r"move 2 .*the moves here are \("):
        game.position("(0,1) (0,1)")


@pytest.mark.parametrize("spec", [PIG + ":goal=12", GRID])
def test_other_than_two_players_get_a_mean_return(spec, tmp_path):
    agents, file = ["ucb1:sims=60", "random"], tmp_path / "games.jsonl"
    standings = tournament(spec, agents, 90, seed=0, out=file, workers=1)
    searcher, random = standings.players
    assert searcher.elo is None
    assert searcher.return_low < searcher.mean_return < searcher.return_high
    assert searcher.mean_return > random.mean_return
    assert report(file) == standings
    assert len(read_game(file, 3)[1].returns) == make_game(spec).players


def test_tuning_a_decision_process():
    tuning = tune(GRID, "ucb1", 60, values={"sims": [1, 100]}, against="random", seed=0, workers=1)
    assert tuning.best == "ucb1:sims=100"


def test_the_commands(uct, tmp_path):
    played = uct("play", NIM, "--agent", "ucb1:sims=3000", "--moves", "3 1 3 1", stdin="9\n3\nq")
    assert "the moves here are 1; 2; 3" in played.stdout
    assert "The agent plays" in played.stdout
    analysis = json.loads(uct("analyze", NIM, "1", "--agent", "ucb1", "--json").stdout)
    assert analysis["move"] == "2"
    uct("tournament", PIG, "random", "flat:sims=9", "--games", 2, "--out", "pig.jsonl")
    assert "for player 3" in uct("report", "pig.jsonl", "--game", 2, "--rules", PIG).stdout

    source = (EXAMPLES / "nim.py").read_text()
    (tmp_path / "games.py").write_text(source.replace("(0, 0)", "int('x')"))
    failed = uct("analyze", "games.py:Nim", "--agent", "ucb1")
    assert failed.returncode == 1
    assert "int('x')" in failed.stderr
    (tmp_path / "games.py").write_text(source.replace("(0, 0)", "(0,)"))
    checked = uct("check", "games.py:Nim")
    assert (checked.returncode, checked.stdout.split(":")[0]) == (1, "Wrong rewards")
    misspelt = uct("check", "games.py:Nym")
    assert (misspelt.returncode, "did you mean 'Nim'" in misspelt.stderr) == (2, True)
