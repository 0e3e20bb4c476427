"""What a search knows of a plain game is declared or checked: its rules, its kind and its size."""

import copy
import itertools
import random
import tracemalloc
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from games.check import check
from uct import Search

RULES = {"last_wins": True}


def _last_wins():
    return RULES["last_wins"]


class Nim:
    players, return_range, by_class = 2, (0, 1), True

    def __init__(self):
        self.by_attribute, self.by_list, self.by_array = True, [[True]], np.ones(3)

    def initial_state(self):
        return (9, 8, 7, 6, 5), 0

    def player(self, state):
        return state[1]

    def actions(self, state):
        return [(heap, n) for heap, size in enumerate(state[0]) for n in range(1, size + 1)]

    def step(self, state, action, rng):
        heaps = tuple(size - action[1] * (heap == action[0]) for heap, size in enumerate(state[0]))
        winner = state[1] if self.last_wins() else 1 - state[1]
        return (heaps, 1 - state[1]), (0, 0) if any(heaps) else (1 - winner, winner)

    def last_wins(self):
        own = self.by_class and self.by_attribute and self.by_list[0][0] and self.by_array[2]
        return own and _last_wins()


@pytest.mark.parametrize(
    "edit",
    [
        lambda game, patch: patch.setattr(game, "by_attribute", False),
        lambda game, patch: patch.setattr(Nim, "by_class", False),
        lambda game, patch: patch.setattr(Nim, "last_wins", lambda self: False),
        lambda game, patch: patch.setitem(RULES, "last_wins", False),
        lambda game, patch: game.by_list[0].insert(0, False),
        lambda game, patch: game.by_array.fill(0),
    ],
)
@pytest.mark.parametrize("simulations", [1000, 1])
def test_a_kept_tree_goes_when_the_rules_change(edit, simulations, monkeypatch):
    game, state = Nim(), ((1, 1, 1, 0, 0), 0)
    search = Search(game, seed=0, solver=True, reuse=True)
    assert search.run(state, 1000)[2:4] == (1, True)
    edit(game, monkeypatch)
    result = search.run(state, simulations)
    assert (result.value, result.proven) == (0, simulations > 1)


def test_a_kept_tree_stays_while_they_do_not():
    search, state = Search(game := Nim(), seed=0, solver=True, reuse=True), game.initial_state()
    for runs in 1, 2, 3:
        search.run(state, 50)
        assert search.tree.visits == 50 * runs


def test_a_search_follows_a_fact_that_is_declared_anew():
    search = Search(game := Nim(), seed=0, solver=True, reuse=True)
    search.run(state := ((1, 1, 1, 0, 0), 0), 1000)
    game.discount = 0.5
    assert search.run(state, 1000).value == pytest.approx(0.25)


class Auction:
    """The first player may go on to an auction, which random play all but never reaches."""

    players = 3

    def initial_state(self):
        return 0

    def player(self, state):
        return (1, 2) if state == 30 else 0

    def actions(self, state, player=None):
        return [] if state < 0 else [1, 2] if state == 30 else ["skip", "hold"]

    def step(self, state, action, rng):
        if state < 30:
            return (state + 1, (0, 0, 0)) if action == "hold" else (-1, (0.4, 0, 0))
        return -1, (1, action[0] > action[1], action[1] > action[0])


def test_moves_at_once_are_met_where_no_random_game_found_them():
    assert Search.best(Auction(), seed=0).run(29, 500).move == "hold"


class Proposes:
    players = 1

    def initial_state(self):
        return ()

    def player(self, state):
        return 0

    def actions(self, state):
        return random.sample(range(1000), 3) if len(state) < 2 else []

    def step(self, state, action, rng):
        return (*state, action), (action,)


def test_actions_that_are_drawn_afresh_keep_their_names_and_prove_nothing():
    search = Search(Proposes(), seed=0, solver=True)
    result = search.run((), 200)
    assert not result.proven
    assert {move.move for move in result.moves} == set(search.tree.children)
    for first, node in search.tree.children.items():
        for second, leaf in node.children.items():
            assert not leaf.visits or leaf.mean == pytest.approx(int(second), abs=0.01), first


class Costly:
    players, return_range = 1, (0, 1)

    def __init__(self, calls):
        self.count = calls.__next__  # not in an attribute, where it would be a change of rules

    def initial_state(self):
        return []

    def player(self, state):
        return 0

    def actions(self, state):
        return range(4 * (len(state) < 8))

    def step(self, state, action, rng):
        self.count()
        return [*state, action], (0.0,)

    def evaluate(self, state):
        return (sum(state) / 24,)


@pytest.mark.parametrize("make", [Search, Search.best])
def test_a_game_with_evaluate_is_stepped_little_beyond_the_budget(make):
    make(Costly(calls := itertools.count()), seed=0).run([], 10)
    assert next(calls) <= 14


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
@pytest.mark.parametrize("member", ["step", "actions", "player", "evaluate"])
def test_an_error_keeps_the_tree(member, error):
    def fails_once(self, *arguments):
        if self.calls() == 400:
            raise error
        return getattr(Costly, member)(self, *arguments)

    game = type("Game", (Costly,), {member: fails_once})(itertools.count())
    game.calls = itertools.count().__next__
    search, errors, visits = Search(game, seed=0, solver=True, reuse=True), 0, 0
    for _ in range(30):
        try:
            search.run([], 30)
        except error:
            errors += 1
        assert search.tree.visits >= visits
        visits = search.tree.visits
    assert errors == 1
    assert visits == sum(child.visits for child in search.tree.children.values()) >= 29 * 30


class Slotted:
    __slots__ = ("board",)

    def __init__(self, board):
        self.board = board


class Wide:
    players = 2

    def __init__(self, wrap):
        self.wrap = wrap

    def initial_state(self):
        return 0, None, 0

    def key(self, state):
        return state[0]

    def player(self, state):
        return state[2] % 2

    def actions(self, state):
        return range(8 * (state[2] < 20))

    def step(self, state, action, rng):
        # The root is small, and only one state in eight is large.
        rows = [[action] * 400 for _ in range(40 * (action == 5))]
        return (state[0] * 8 + action + 1, self.wrap(rows), state[2] + 1), (0, 0)

    def evaluate(self, state):
        return 0.5, 0.5


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        deque,
        Slotted,
        np.array,
        lambda rows: {"board": {"rows": rows}},
        lambda rows: SimpleNamespace(board=rows),
        lambda rows: np.array(rows)[:1],
        lambda rows: lambda: rows,
        lambda rows: {"x" * 3000 * len(rows): 1},
    ],
)
def test_the_memory_cap_holds_for_any_shape_of_state(wrap):
    search = Search(game := Wide(wrap), seed=0, memory_mb=4)
    search.run(game.initial_state(), 1)
    tracemalloc.start()
    try:
        search.run(game.initial_state(), 2000)  # which would take 30 MB
        assert 2**20 < tracemalloc.get_traced_memory()[1] < 4 * 2**20
    finally:
        tracemalloc.stop()


class Pile:
    def __init__(self):
        self.size, self.cached = 7, None


class Take:
    players = 2

    def initial_state(self):
        return Pile(), 0

    def copy(self, state):
        return copy.deepcopy(state)

    def player(self, state):
        return state[1]

    def actions(self, state):
        pile = state[0]
        pile.cached = pile.cached or [n for n in (1, 2) if n <= pile.size]
        return pile.cached

    def step(self, state, action, rng):
        pile, mover = state
        pile.size, pile.cached = pile.size - action, None
        return (pile, 1 - mover), (0, 0) if pile.size else (1 - mover, mover)


def test_an_object_in_a_tuple_that_caches_its_moves_is_sound():
    game = Take()
    assert check(game, seed=0).fault is None
    result = Search(game, seed=0, solver=True).run(game.initial_state(), 1000)
    assert (result.action, result.value, result.proven) == (1, 1, True)


def test_the_memory_cap_holds_as_small_states_change_their_shape():
    class Growing(Wide):
        def step(self, state, action, rng):
            cells = [set() for _ in range(3 * state[2])] if state[2] > 3 else "x" * (action + 9)
            return (state[0] * 8 + action + 1, cells, state[2] + 1), (0, 0)

    search = Search(game := Growing(None), seed=0, memory_mb=40)
    tracemalloc.start()
    try:
        search.run(game.initial_state(), 25_000)  # which would take 60 MB
        states = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, 0)])
    finally:
        tracemalloc.stop()
    assert 5 * 2**20 < sum(trace.size for trace in states.traces) < 20 * 2**20
