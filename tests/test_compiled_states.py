"""A state that is handed to compiled code keeps all that the interpreter's has."""

import enum
import logging
from collections import Counter, defaultdict, deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from bandit_core.compiled.translation import set_tables
from uct import Search


class Piece:
    def worth(self):
        return self.points


EMPTY = Piece()


class Suit(enum.Enum):
    CLUBS, HEARTS = "c", "h"


@games.compiled
class Reader:
    """Its one move pays what a function reads from the state."""

    players = 1

    def __init__(self, make, read):
        self.make, self.read, self.own = make, read, Piece()

    def initial_state(self):
        return self.make(self), False

    def player(self, state):
        return 0

    def actions(self, state):
        return [] if state[1] else [0]

    def copy(self, state):
        return state

    def step(self, state, action, rng):
        return (state[0], True), [self.read(self, state[0])]


def with_holes(game):
    members = set(range(0, 400, 8))
    members -= set(range(0, 300, 16))
    members.pop()
    return members


def linked(game):
    piece = Piece()
    piece.points, piece.game, piece.log = 7, game, logging.getLogger("game")
    piece.call, piece.itself = piece.worth, piece
    return piece


def shared_rows(game):
    return [row := [1, 2], row, [1, 2]]


def views(game):
    cells = np.arange(6)
    return cells, cells.reshape(2, 3).T


def in_order(game, members):
    return sum(place * hash(each) % 1000 for place, each in enumerate(members))


STATES = {
    "a set with emptied slots": (with_holes, in_order),
    "a set of text and members": (lambda game: {"a", "bc", Suit.CLUBS, None, (1, "d")}, in_order),
    "a global by its identity": (lambda game: [Piece(), EMPTY], lambda game, s: s.index(EMPTY)),
    "the game's own object": (lambda game: [Piece(), game.own], lambda game, s: s.index(game.own)),
    "links": (linked, lambda game, s: s.itself.call() + (s.game is game)),
    "a row that is held twice": (shared_rows, lambda game, s: (s[0] is s[1]) + 2 * (s[0] is s[2])),
    "a transposed view": (views, lambda game, s: s[1].ravel()[1]),
    "a bounded deque": (lambda game: deque([1, 2], 5), lambda game, s: s.maxlen),
    "a Counter": (lambda game: Counter("aab"), lambda game, s: s["a"] + s["z"]),
    "a defaultdict": (lambda game: defaultdict(int, a=4), lambda game, s: s.copy()["z"] + s["a"]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STATES)
def test_compiled_code_reads_what_the_interpreter_does(name):
    for game in Reader(*STATES[name]), Reader(*STATES[name]):  # the second may reuse the code
        state = game.initial_state()
        assert Search(game, seed=0).run(state, 10).value == game.read(game, state[0])


@given(st.lists(st.tuples(st.booleans(), st.integers(-40, 300))), st.sampled_from([set, frozenset]))
def test_a_set_that_is_built_from_its_table_goes_on_as_the_original(changes, cls):
    original = set()
    for is_added, number in changes:
        (original.add if is_added else original.discard)(number)
    twin = set_tables.with_table(cls, set_tables.table_of(original))
    assert type(twin) is cls and twin == original and list(twin) == list(original)
    assert list(twin | {1000}) == list(original | {1000})
    assert hash(frozenset(twin)) == hash(frozenset(original))
