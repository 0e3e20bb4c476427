"""Going through a node, alone or beside other threads (Chaslot, Winands and van den Herik 2008)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.atomics import acquire, fetch_add, peek, publish
from bandit_core.compiled.lanes import LANES, add_at
from bandit_core.compiled.memory import prefetch, widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Lens, Rule, record

from ..tree import MAX_DEPTH, Tree, choose_edge, locate

_VISITS_A_HOLD, _LONGEST_HOLD = 8, 64
_HOLD = np.dtype(
    [(name, "i8") for name in ("node", "edge", "action", "child", "length", "owed")]
    + [("rewards", "f8", _LONGEST_HOLD)]
)


@dataclass(frozen=True)
class Alone(Compilable):
    counts_ahead = 0

    def enter(
        self, rule: Rule, lens: Lens, tree: Tree, node: int, size: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        """The edge to take from `node`, its action, and its child."""
        head = tree.blocks[node]
        prefetch(tree.blocks, node)  # for the back-up: it arrives during the playout
        return widen(head["choice"]), widen(head["next_action"]), widen(head["next_node"])

    def update(
        self,
        rule: Rule,
        lens: Lens,
        tree: Tree,
        node: int,
        size: int,
        level: int,
        reward: float,
        rng: Random,
    ) -> None:
        tree.blocks[node]["pulls"] += 1
        place, lane = locate(node, size, tree.blocks[node]["choice"])
        record(rule, tree.blocks[place], lane, reward)
        choose_edge(rule, lens, tree, node, size, rng)

    def edge_taken(self, tree: Tree, level: int) -> int:
        """The edge of the present path at `level`, until that node is updated."""
        return widen(tree.blocks[tree.path[level]]["choice"])

    def claim(self, tree: Tree, size: int) -> int:
        node = widen(tree.used[0])
        tree.used[0] = node + size
        return node

    def finish(self, rule: Rule, tree: Tree) -> None:
        pass

    def lock(self, tree: Tree, node: int) -> None:
        pass

    def unlock(self, tree: Tree, node: int) -> None:
        pass

    def must_stop(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Shared(Compilable):
    """A visit is counted on the way down and paid on the way up. In between it looks like a loss
    to whoever chose the edge, which steers the other threads elsewhere.

    Cores would spend most of their time passing the top nodes between them. So a thread *holds* a
    much-visited edge for several simulations, a small share of its visits, and pays them together.
    """

    fields = (("lock", "u4", (1,)),)
    counts_ahead = 1

    stop: NDArray[np.int64]  # shared: set to end every thread's slice
    holds: NDArray[Any]  # for each level of this thread's path

    @classmethod
    def new(cls, stop: NDArray[np.int64]) -> Self:
        return cls(stop, np.zeros(MAX_DEPTH, _HOLD))

    def enter(
        self, rule: Rule, lens: Lens, tree: Tree, node: int, size: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        hold = self.holds[level]
        if hold["owed"] and hold["node"] != node:
            self.pay(rule, tree, level)
        if not hold["owed"]:
            self.lock(tree, node)
            choose_edge(rule, lens, tree, node, size, rng)
            head = tree.blocks[node]
            hold["node"], hold["edge"] = node, head["choice"]
            hold["action"], hold["child"] = head["next_action"], head["next_node"]
            place, lane = locate(node, size, hold["edge"])
            hold["length"] = min(tree.blocks[place]["count"][lane] // _VISITS_A_HOLD, _LONGEST_HOLD)
            add_at(tree.blocks[place]["count"], lane, 1)
            head["pulls"] += 1
            self.unlock(tree, node)
        return hold["edge"], hold["action"], hold["child"]

    def update(
        self,
        rule: Rule,
        lens: Lens,
        tree: Tree,
        node: int,
        size: int,
        level: int,
        reward: float,
        rng: Random,
    ) -> None:
        hold = self.holds[level]
        hold["rewards"][hold["owed"]] = reward
        hold["owed"] += 1
        if hold["owed"] >= hold["length"]:
            self.pay(rule, tree, level)

    def pay(self, rule: Rule, tree: Tree, level: int) -> None:
        hold = self.holds[level]
        node, lane = hold["node"], hold["edge"] % LANES
        block = tree.blocks[node + hold["edge"] // LANES]
        self.lock(tree, node)
        add_at(block["count"], lane, -1)
        for paid in range(hold["owed"]):
            record(rule, block, lane, hold["rewards"][paid])
        tree.blocks[node]["pulls"] += hold["owed"] - 1
        self.unlock(tree, node)
        hold["owed"] = 0

    def finish(self, rule: Rule, tree: Tree) -> None:
        for level in range(MAX_DEPTH):
            if self.holds[level]["owed"]:
                self.pay(rule, tree, level)

    def edge_taken(self, tree: Tree, level: int) -> int:
        return self.holds[level]["edge"]

    def claim(self, tree: Tree, size: int) -> int:
        return fetch_add(tree.used, size)

    def lock(self, tree: Tree, node: int) -> None:
        acquire(tree.blocks[node]["lock"])

    def unlock(self, tree: Tree, node: int) -> None:
        publish(tree.blocks[node]["lock"], 0)

    def must_stop(self) -> bool:
        return peek(self.stop) != 0
