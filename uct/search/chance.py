"""The outcomes that chance has given each edge. Those of one edge form a binary trie by key."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.bits import scramble
from bandit_core.compiled.memory import Floats, Records, clear_record, widen
from bandit_core.compiled.random import Random, below
from bandit_core.rule import Block

ENDED = -1  # the key of every finished state: only their rewards matter
# The first kinds of sum: of an outcome's rewards over its draws, and weighted by their probability.
REWARDS, LISTED_REWARDS = 0, 1
_UNRECORDED = 0  # stands for any outcome that has no key, or for which there is no room
_OUTCOME = np.dtype(
    [("key", "i8"), ("token", "i8"), ("branches", "u4", 2)]
    + [(name, "u4") for name in ("node", "visits", "draws", "trie_draws", "trie_size")]
    + [(name, "u4") for name in ("counted", "playouts")]  # for Bellman's back-up
    # Where all of an edge's outcomes are known, they are also a list from the trie's root.
    + [("next", "u4"), ("probability", "f8"), ("is_listed", "u1"), ("is_certain", "u1")],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Outcomes(Compilable):
    records: Records
    sums: Floats  # for each outcome, kind of sum and player
    used: NDArray[np.int64]
    has_met_chance: NDArray[np.bool_]  # one flag: whether a step of this tree has drawn at random

    @classmethod
    def new(cls, players: int, kinds: int, memory_bytes: int) -> Self:
        count = memory_bytes // (_OUTCOME.itemsize + 8 * kinds * players) + 1
        sums = np.empty((count, kinds, players))
        return cls(np.empty(count, _OUTCOME), sums, np.ones(1, np.int64), np.zeros(1, np.bool_))

    def find_or_add(self, block: Block, lane: int, key: int, token: int) -> int:
        """The outcome with `key`, which is new unless the edge has had it before."""
        trie = number = widen(block["child"][lane])
        parent, digits, branch = _UNRECORDED, scramble(key), 0
        while number and self.records[number]["key"] != key:
            parent, branch, digits = number, digits >> 63 & 1, digits << 1
            number = widen(self.records[number]["branches"][branch])
        if number:
            return number
        if trie:  # whatever was thought to be all of them, it was not
            self.records[trie]["is_listed"] = False
        number = self.new_outcome(key, token)
        if number:
            self.records[parent]["branches"][branch] = number
            block["child"][lane] = trie = trie or number
            self.records[trie]["trie_size"] += 1
            if trie != number:
                self.records[number]["next"] = self.records[trie]["next"]
                self.records[trie]["next"] = number
        return number

    def count_draw(self, trie: int, number: int) -> None:
        digits = scramble(self.records[number]["key"])
        while number and trie != number:
            self.records[trie]["trie_draws"] += 1
            trie, digits = widen(self.records[trie]["branches"][digits >> 63 & 1]), digits << 1
        self.records[number]["trie_draws"] += 1
        self.records[number]["draws"] += 1

    def new_outcome(self, key: int, token: int) -> int:
        number = self.used[0] if key and self.used[0] < len(self.records) else _UNRECORDED
        self.used[0] += number != _UNRECORDED
        clear_record(self.records[number])
        self.records[number]["key"], self.records[number]["token"] = key, token
        for kind in range(self.sums.shape[1]):
            for player in range(self.sums.shape[2]):
                self.sums[number, kind, player] = 0
        return number

    def earlier_draw(self, number: int, rng: Random) -> int:
        rank = below(rng, self.records[number]["trie_draws"])
        while rank >= self.records[number]["draws"]:
            rank -= widen(self.records[number]["draws"])
            left, right = self.records[number]["branches"]
            on_left = widen(self.records[left]["trie_draws"]) if left else 0
            number, rank = (widen(left), rank) if rank < on_left else (widen(right), rank - on_left)
        return number
