"""Several descents before one back-up, so that their leaves can be evaluated together.

Each descent leaves a virtual loss on its edges, which steers the next ones elsewhere.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.lanes import LANES, Lanes, add_at, load, spread, store
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Block
from games import Game
from games.game import GameT, State

from .endings import find_ending
from .expansion import add_node
from .priors import PriorStats
from .roles import Roles
from .selection import ChooseOnDescent
from .tree import Tree, node_size


@dataclass(frozen=True, eq=False)
class VirtualStats(PriorStats):
    block_fields = (*PriorStats.block_fields, ("virtual", "f4", LANES))

    loss: float  # the visits with no reward that a descent under way counts as

    real_count_and_total = PriorStats.count_and_total

    def count_and_total(self, block: Block) -> tuple[Lanes, Lanes]:
        count, total = self.real_count_and_total(block)
        return count + self.loss * load(block["virtual"]), total


@dataclass(frozen=True, eq=False)
class ChooseInBatch(ChooseOnDescent):
    doubts_priors = True

    def select(
        self, game: Game, tree: Tree, node: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        edge = self.choose_at(game, tree, node, level, rng)
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        add_at(block["virtual"], lane, 1)
        return edge, widen(block["action"][lane]), widen(block["child"][lane])

    def choose_at(self, game: Game, tree: Tree, node: int, level: int, rng: Random) -> int:
        return self.choose(tree, node, node_size(game, tree.blocks[node]["edges"]), rng)

    def after_update(self, tree: Tree, node: int, size: int, rng: Random) -> None:
        """A whole batch is backed up before the next descent, so no virtual loss need stay."""
        for block in tree.blocks[node : node + size]:
            store(block["virtual"], spread(0))


def open_roots(
    game: GameT,
    roles: Roles[GameT],
    tree: Tree,
    root: State,
    scratch: State,
    rng: Random,
    nodes: NDArray[np.int64],
) -> None:
    """A kernel: evaluate the roots, which no descent ends at, and make their `nodes`."""
    for number in range(len(nodes)):
        path = roles.paths[number]
        path["depth"], path["is_settled"] = 0, False
        state = roles.roots.start(game, number, root, scratch)[1]
        roles.evaluator.add_leaf(game, tree.blocks, path, state, rng)
    roles.evaluator.evaluate(game, tree.blocks, roles.paths, len(nodes))
    for number in range(len(nodes) if tree.used[0] == 0 else 0):
        state = roles.roots.start(game, number, root, scratch)[1]
        nodes[number] = add_node(game, roles, tree, state, rng)
        tree.used[0] = max(tree.used[0], tree.root_room)
    for number in range(len(nodes)):
        find_ending(game, roles, tree, number, root, scratch, rng)
