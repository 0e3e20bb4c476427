"""Bellman's maximum for one player with hidden information, whose nodes are their histories.

A mean charges an action for all the exploring below it. That tells against gathering information,
which always has more choices below it than an action that ends the game.
"""

from dataclasses import dataclass

from bandit_core.compiled.lanes import LANES, largest, load, maximum, spread, sum_of, where
from games import Game

from . import scale
from .backup import DiscountedMean, finite
from .path import Path
from .tree import Tree, node_size


@dataclass(frozen=True, eq=False)
class HistoryValues(DiscountedMean):
    """A visit is worth its reward, and then the mean of the next node's best edge."""

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        """`review` has done it, because a node's value needs those of the nodes below."""

    def review(self, game: Game, tree: Tree, path: Path) -> None:
        value = path["values"][0]
        for level in range(path["depth"] - 1, -1, -1):
            node, best = path["nodes"][level], spread(0)
            head = tree.blocks[node]
            size = node_size(game, head["edges"])
            value = finite(path["rewards"][level, 0] + game.discount * value)
            share = scale.admit(self.rule, tree.blocks, node, size, value)
            self.add(tree, path, level, node, size, share)
            for block in tree.blocks[node : node + size]:
                count = load(block["count"])
                best = maximum(where(count > 0, load(block["total"]) / count, 0), best)
            value = head["low"] + (head["high"] - head["low"]) * sum_of(largest(best)) / LANES
