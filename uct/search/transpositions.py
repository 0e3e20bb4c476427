"""One node for a state, however it is reached. Each edge into it keeps its own statistics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.atomics import peek, publish
from bandit_core.compiled.bits import scramble
from bandit_core.compiled.interop import as_word
from bandit_core.compiled.memory import Records
from games import Game
from games.game import State


@dataclass(frozen=True)
class NoTable(Compilable):
    shares_nodes = False

    def key(self, game: Game[State], state: State, depth: int) -> int:
        return 0

    def stored_key(self, head: np.void) -> int:
        return 0

    def find(self, blocks: Records, key: int) -> int:
        return 0

    def enter(self, blocks: Records, key: int, node: int) -> None:
        pass

    def clear(self, moves_on: int | None) -> None:
        pass


@dataclass(frozen=True, eq=False)
class TranspositionTable(Compilable):
    """A key of 0 is shared with no state, and a node of 0 is none."""

    block_fields = (("key", "i8"),)
    shares_nodes = True

    nodes: NDArray[np.uint32]  # by key; a newer node takes an older one's place
    root_depth: NDArray[np.int64]  # below the first root, when subtrees are kept
    allows_cycles: bool

    @classmethod
    def new(cls, entries: int, allows_cycles: bool) -> Self:
        return cls(np.zeros(entries, np.uint32), np.zeros(1, np.int64), allows_cycles)

    def key(self, game: Game[State], state: State, depth: int) -> int:
        """The depth is part of it, so that a game whose states recur makes no cycle."""
        key = as_word(game.transposition_key(state))
        return key and scramble(key) + (0 if self.allows_cycles else self.root_depth[0] + depth)

    def stored_key(self, head: np.void) -> int:
        return head["key"]

    def find(self, blocks: Records, key: int) -> int:
        node = peek(self.nodes[self.place(key) :])
        return node if key and blocks[node]["key"] == key else 0

    def enter(self, blocks: Records, key: int, node: int) -> None:
        if node:
            blocks[node]["key"] = key
            publish(self.nodes[self.place(key) :], node)

    def place(self, key: int) -> int:
        return scramble(key) >> 32 & len(self.nodes) - 1

    def clear(self, moves_on: int | None) -> None:
        """Python: for a new tree whose root is `moves_on` from the last, or is unrelated to it."""
        self.nodes.fill(0)
        self.root_depth[0] = 0 if moves_on is None else self.root_depth[0] + moves_on
