"""A search's memory: its tree, and the spare one into which nodes are kept."""

from time import perf_counter
from typing import Any

import numpy as np

from bandit_core.compiled import kernel
from bandit_core.compiled.lanes import LANES
from games import Game

from .enhancements import Plan
from .enhancements.transplant import transplant
from .tree import NO_NODE, ROOT, blocks_for, new_tree

_KEPT_PULLS, _RECLAIMED_PULLS = 4, 16  # a node with fewer is not worth copying
_BLOCKS_A_SLICE = 2000


class Nursery:
    def __init__(
        self, game: Game, plan: Plan, dtype: np.dtype[Any], capacity: int, keeps_nodes: bool
    ) -> None:
        self._game, self._plan = game, plan
        self.tree = new_tree(game, dtype, capacity)
        self._spare = new_tree(game, dtype, capacity) if keeps_nodes else self.tree
        if keeps_nodes:
            self._transplant = kernel(transplant, game, plan, self.tree, self.tree, 0, 0, 0, 0)

    @property
    def used_bytes(self) -> int:
        return min(self.tree.used.item(), len(self.tree.blocks)) * self.tree.blocks.itemsize

    def clear(self) -> None:
        self.tree.used[0] = 0
        self._plan.chance.clear()
        self._plan.transpositions.clear(None)

    def follow(self, actions: list[int], deadline: float) -> None:
        """Keep the subtree that `actions` lead to, if there is one."""
        node, blocks = ROOT, self.tree.blocks
        for action in actions:
            edges = blocks["edges"].item(node)
            known = blocks["action"][node : node + blocks_for(edges)].ravel().tolist()[:edges]
            row, lane = divmod(known.index(action), LANES) if action in known else (0, -1)
            node = blocks["child"].item(node + row, lane) if lane >= 0 else NO_NODE
            if node == NO_NODE:
                return self.clear()
        if actions:
            self._move_to_spare(node, len(actions), _KEPT_PULLS, deadline)

    def reclaim(self, deadline: float) -> None:
        self._move_to_spare(ROOT, 0, _RECLAIMED_PULLS, deadline)

    def _move_to_spare(self, root: int, moves_on: int, least_pulls: int, deadline: float) -> None:
        old, new = self.tree, self._spare
        self._plan.transpositions.clear(moves_on)
        new.used[0] = cursor = 0
        self.tree, self._spare = new, old
        while cursor >= 0:
            cursor = self._transplant(
                self._game, self._plan, old, new, root, least_pulls, cursor, _BLOCKS_A_SLICE
            )
            if perf_counter() >= deadline:
                return
