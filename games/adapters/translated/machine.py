"""Runs a plain game's machine code from Python, in a workspace of its own."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.translation.memory import END, MARKS, START, TOP, new_workspace
from bandit_core.compiled.translation.program import Program

from ...game import MOST_ACTIONS, AnyAction, AnyState
from . import entries
from .entries import (
    ANSWER,
    COUNT,
    FLOOR,
    GARBAGE_BYTES,
    LIMIT,
    PLAYER,
    PLAYOUT,
    POSITION,
    SEEN,
    WORD,
    Original,
    Position,
    Seen,
)
from .game import State

_Entry = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5)


class Machine:
    def __init__(
        self, program: Program, memory_bytes: int, most_actions: int = MOST_ACTIONS
    ) -> None:
        self.program, self.space = program, new_workspace(memory_bytes)
        self.space[entries.MOST_ACTIONS] = most_actions
        self.addresses = np.zeros(len(entries.ENTRIES), np.int64)
        self._address, self._loaded = self.space.ctypes.data, list[int]()

    def enter(self, state: AnyState) -> State:
        """Make `state` the root, and free all else."""
        self.load([state])
        return self.start()[0]

    def start(self) -> list[State]:
        """Make a root of each state that has been loaded."""
        roots = []
        for address, _ in self._originals:
            self.call(entries.START, 0, address)
            roots.append(self.reached())
        self.space[FLOOR] = self.space[TOP]
        return roots

    def load(self, states: Sequence[AnyState]) -> None:
        """Have code that can take `states`, and a read-only copy of each. It runs none of it."""
        program, space, originals = self.program, self.space, list(map(Original, states))
        for original in originals:
            program.admit(original)
        if (addresses := program.load()) is not self._loaded:
            self.addresses[:] = self._loaded = addresses
            self._entries = list(map(_Entry, addresses))
            #: A byte for each branch of the user's code, which is set when the branch runs.
            self.marks = space[MARKS:].view(np.uint8)[: len(program.branches)]
        self._digest = program.digest
        self._originals = list(map(program.encode, originals))  # kept, so that addresses hold
        space[TOP] = space[FLOOR] = space[START]
        space[LIMIT] = space[END]

    def is_current(self) -> bool:
        """Whether its memory can be decoded. Another search may have had the code made anew."""
        return self._digest == self.program.digest

    def restart(self) -> None:
        """Free all but the roots, and reach a new copy of the first."""
        self.space[TOP], self.space[LIMIT] = self.space[FLOOR], self.space[END]
        self.call(entries.START, 0, self._originals[0][0])

    def free_garbage(self) -> None:
        """From now on a step may free all but the position that it reaches, as in a playout."""
        self.space[PLAYOUT], self.space[LIMIT] = self.space[TOP], self.space[TOP] + GARBAGE_BYTES

    def call(
        self,
        entry: int,
        position: int = 0,
        number: int = 0,
        array: NDArray[np.generic] | None = None,
        word: int = 0,
    ) -> None:
        """Draws start from the random `word`."""
        self.space[WORD], space = word, self._address
        out = 0 if array is None else array.ctypes.data
        if status := self._entries[entry](space, space + 8 * WORD, position, number, out):
            self.program.raise_error(status)

    def word_reached(self) -> int:
        return self.space.item(WORD)

    def reached(self) -> State:
        return self.space.item(POSITION), self.space.item(COUNT), self.space.item(PLAYER)

    def read(self, state: State, name: str) -> AnyState:
        """The "state" or the "actions" of a position, as objects of the interpreter."""
        return self.program.field(state[0], Position, name)

    def seen(self, name: str) -> AnyState:
        """An attribute of the `Seen` that the last call has left."""
        return self.program.field(self.space.item(SEEN), Seen, name)

    def look(self, state: State, place: int) -> int:
        """Have a position and an edge's action `seen`. Gives its place in the game's own list."""
        self.call(entries.LOOK, state[0], place)
        return self.space.item(ANSWER)

    def action(self, state: State, place: int) -> AnyAction:
        self.look(state, place)
        return self.seen("action")

    def order(self, state: State) -> Sequence[int]:
        """For each edge of a position, the place of its action in the game's own list."""
        if not self.program.has_sets:
            return range(state[1])
        self.call(entries.ORDER, state[0], state[1], places := np.zeros(state[1], np.int64))
        return places.tolist()
