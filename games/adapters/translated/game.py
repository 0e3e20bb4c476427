"""A compiled plain game as the search sees it. One kernel serves every such game.

A state is the address of a `Position`, its number of actions, and its player. An action is a place
in that position's list. All that a simulation allocates is freed as the next one starts, and until
then its calls are in a log, from which the `Guard` can make them again.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.interop import call_native, call_python
from bandit_core.compiled.memory import Floats, Integers, widen
from bandit_core.compiled.random import Random
from bandit_core.compiled.translation.memory import END, MARKS, TOP

from ...game import ActionBuffer, Rewards
from ...trace import Trace
from ..bridge import PlacesGame
from . import entries
from .entries import (
    ANSWER,
    COUNT,
    FLOOR,
    GARBAGE_BYTES,
    LIMIT,
    LOGGED,
    MARKED_WORDS,
    PLAYER,
    PLAYOUT,
    POSITION,
)

State: TypeAlias = tuple[int, int, int]
SALTS, _SPACING = 2**24, 1_000_003  # a seed stays under 2**63
#: A call's row has its entry, number, position and random word, and the position that it reached.
LOG_ROWS, LOG_COLUMNS = 2**12, 5


@dataclass(frozen=True, eq=False, kw_only=True)
class TranslatedGame(PlacesGame[State]):
    addresses: NDArray[np.int64]  # of the entries
    space: NDArray[np.int64]
    root_can_change: NDArray[np.bool_]
    stream: Random  # for the calls that the search gives none
    guard: int  # its address
    log: NDArray[np.int64]
    watched: NDArray[np.int64]  # the marks for which the guard is to be called

    def call(self, entry: int, rng: Random, position: int, number: int, array: object) -> None:
        logged = self.space[LOGGED]
        self.space[LOGGED], row = logged + 1, self.log[logged & LOG_ROWS - 1]
        row[0], row[1], row[2], row[3] = entry, number, position, widen(rng[0])
        status = 0
        if entry != entries.FREE_GARBAGE:
            status = call_native(self.addresses[entry], (self.space, rng, position, number, array))
        row[4] = self.space[POSITION]
        if status or logged & LOG_ROWS - 1 == LOG_ROWS - 1:
            call_python(self.guard, status, 0)

    def reached(self) -> State:
        return self.space[POSITION], self.space[COUNT], self.space[PLAYER]

    def rewind(self, copy: State, original: State) -> State:
        unchecked = 0
        for place in range(self.space[MARKED_WORDS]):
            unchecked |= self.space[MARKS + place] & self.watched[place]
        if unchecked:
            call_python(self.guard, 0, 1)
        self.space[TOP], self.space[LIMIT] = self.space[FLOOR], self.space[END]
        self.space[LOGGED] = 0
        if not self.root_can_change[0]:
            return original
        # The game's `copy` may draw, and must still give the same root each time.
        word, self.stream[0] = self.stream[0], 0
        self.call(entries.START, self.stream, original[0], 0, 0)
        self.stream[0] = word
        return self.reached()

    def player(self, state: State) -> int:
        return state[2]

    def is_over(self, state: State) -> bool:
        return state[1] == 0

    def count_actions(self, state: State) -> int:
        return state[1]

    def advance(self, state: State, action: int, rng: Random) -> tuple[State, Rewards]:
        """The rewards stay in `paid`, where `pay` finds them."""
        self.clear_paid()
        self.call(entries.STEP, rng, state[0], action, self.paid)
        return self.reached(), (0.0,)

    def clear_paid(self) -> None:
        for player in range(self.players):
            self.paid[player] = 0

    def for_playout(self, state: State) -> State:
        self.call(entries.FREE_GARBAGE, self.stream, state[0], 0, 0)
        self.free_garbage()
        return state

    def free_garbage(self) -> None:
        self.space[PLAYOUT], self.space[LIMIT] = self.space[TOP], self.space[TOP] + GARBAGE_BYTES

    def playout(
        self,
        state: State,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        """As with any plain game, a search that needs a trace makes its own playouts."""
        self.clear_paid()
        self.free_garbage()
        self.call(entries.PLAY_OUT, rng, state[0], steps, self.paid)
        self.pay((0.0,), returns, 1.0)

    def transposition_key(self, state: State) -> int:
        self.call(entries.KEY, self.stream, state[0], 0, 0)
        return self.space[ANSWER] | 1

    def action_keys(self, state: State, actions: ActionBuffer, out: ActionBuffer) -> None:
        for place in range(len(actions)):
            out[place] = actions[place]
        self.call(entries.ACTION_KEYS, self.stream, state[0], len(actions), out)

    def action_weights(self, state: State, actions: ActionBuffer, out: Floats) -> None:
        self.call(entries.PRIORS, self.stream, state[0], state[1], self.numbers)
        for place in range(len(actions)):
            out[place] = self.numbers[actions[place]]

    def outcome_count(self, state: State, action: int) -> int:
        self.call(entries.LIST_OUTCOMES, self.stream, state[0], action, 0)
        return self.space[ANSWER]

    def listed_outcome(self, state: State, action: int, place: int) -> tuple[float, State, Rewards]:
        self.clear_paid()
        self.call(entries.OUTCOME, self.stream, state[0], place, self.paid)
        return self.paid[self.players], self.reached(), (0.0,)

    def write_observation(self, state: State, out: NDArray[np.float32]) -> None:
        self.call(entries.OBSERVE, self.stream, state[0], len(out), out)

    def resample(self, state: State, rng: Random) -> State:
        self.call(entries.RESAMPLE, rng, state[0], state[2], 0)
        return self.reached()

    def information_key(self, state: State, ids: Integers) -> int:
        self.call(entries.INFORMATION, self.stream, state[0], state[2], ids)
        return self.space[ANSWER] | 1


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplingGame(TranslatedGame):
    """It keeps no actions. An action's number is the seed from which it is drawn again."""

    take_step = TranslatedGame.advance

    salt: Integers  # one number, which differs from run to run

    def advance(self, state: State, action: int, rng: Random) -> tuple[State, Rewards]:
        self.stream[0] = action_seed(self.salt[0], action)
        self.call(entries.SAMPLE, self.stream, state[0], 0, 0)
        return self.take_step(self.reached(), 0, rng)


@inline
def action_seed(salt: int, action: int) -> int:
    return (salt << 16 | action) * _SPACING
