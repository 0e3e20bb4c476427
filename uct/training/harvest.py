"""Lessons from a search: each well-visited node is one (Veness et al. 2009, TreeStrap)."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import copy_array, widen
from games import Game
from games.features import FeatureList

from ..tree import MAX_DEPTH, NO_NODE, ROOT, Tree
from .replay import GROUP, Experience

_LEAST_VISITS, _VISITS_AN_EDGE = 10, 2  # what a node needs to be a lesson
_BEST_LINES_SHARE = 0.7
_MOST_LESSONS = MAX_DEPTH
_FEW_MOVES, _MOVES_A_LOSS = 8, 32
_LESSON = np.dtype(
    [(name, "i8") for name in ("node", "parent", "edge", "action", "first_group", "best")]
)


class Basket(NamedTuple):
    lessons: NDArray[Any]  # the root first, and each after its parent
    sizes: NDArray[np.int64]
    groups: NDArray[Any]
    entries: NDArray[np.int16]
    features: FeatureList

    @classmethod
    def new(cls, game: Game) -> Self:
        features, groups = FeatureList.new(game), _MOST_LESSONS * (game.max_actions + 1)
        entries = np.empty(_MOST_LESSONS * len(features.entries), np.int16)
        lessons, sizes = np.zeros(_MOST_LESSONS, _LESSON), np.zeros(_MOST_LESSONS, np.int64)
        return cls(lessons, sizes, np.zeros(groups, GROUP), entries, features)

    def take(self, lessons: int, groups: int, entries: int) -> Experience:
        parts = self.entries[:entries], self.groups[:groups], self.sizes[:lessons]
        return Experience(parts[0].copy(), parts[1].copy(), parts[2].copy(), 0)


def harvest(
    game: Game, tree: Tree, root: Any, scratch: Any, basket: Basket, rng: Any
) -> tuple[int, int, int]:
    """Fill the basket from a tree that has proofs, and count its lessons, groups and entries."""
    lessons, features = basket.lessons, basket.features
    lessons[0]["node"], count, groups, entries = ROOT, 1, 0, 0
    for number in range(len(lessons)):
        if number == count:
            break
        node = lessons[number]["node"]
        edges = widen(tree.blocks[node]["edges"])
        for edge in range(edges):
            block, lane = tree.blocks[node + edge // LANES], edge % LANES
            tree.actions[edge], child = block["action"][lane], block["child"][lane]
            is_ripe = block["count"][lane] >= _LEAST_VISITS + _VISITS_AN_EDGE * edges
            if child != NO_NODE and is_ripe and count < len(lessons):
                lesson, count = lessons[count], count + 1
                lesson["node"], lesson["parent"] = child, number
                lesson["edge"], lesson["action"] = edge, block["action"][lane]
        state = _replay(game, tree, game.rewind(scratch, root), lessons, number, rng)
        features.describe(game, state, tree.actions[:edges])
        used, own = features.starts[edges + 1], basket.groups[groups : groups + edges + 1]
        copy_array(basket.entries[entries : entries + used], features.entries[:used])
        for group in range(edges + 1):
            own[group]["size"] = features.starts[group + 1] - features.starts[group]
        lessons[number]["first_group"] = groups + 1
        lessons[number]["best"] = _set_targets(tree, node, own[1:])
        basket.sizes[number], groups, entries = edges + 1, groups + edges + 1, entries + used
    for number in range(count - 1, 0, -1):
        _hand_up(tree, basket, lessons[number])
    return count, groups, entries


@inline
def _replay(game: Game, tree: Tree, state: Any, lessons: Any, number: int, rng: Any) -> Any:
    depth = 0
    while number:
        tree.path[depth], depth = lessons[number]["action"], depth + 1
        number = lessons[number]["parent"]
    for level in range(depth - 1, -1, -1):
        state = game.advance(state, widen(tree.path[level]), rng)[0]
    return state


@inline
def _set_targets(tree: Tree, node: int, targets: Any) -> int:
    """Each move's value, the weight of that, and its share of play. Gives the best move."""
    head, best, shares = tree.blocks[node], 0, 0.0
    # Among many moves the search passes over most, and that alone says that they are poor.
    losses = max(len(targets) - _FEW_MOVES, 0) / _MOVES_A_LOSS
    for edge in range(len(targets)):
        block, lane, target = tree.blocks[node + edge // LANES], edge % LANES, targets[edge]
        visits = block["count"][lane]
        target["value"] = block["total"][lane] / max(visits + losses, 1)
        target["weight"] = math.sqrt((max(visits - 1, 0) + losses / 8) / (head["pulls"] + 1))
        target["share"] = 0 if head["is_proven"] else visits
        if block["proven"] >> lane & 1:
            target["value"], target["weight"] = min(max(block["rank"][lane], 0), 1), 1
            is_best = target["value"] >= min(head["node_rank"], 1)
            target["share"] = is_best if head["is_proven"] else visits * (target["value"] > 0)
        target["share"] += 1e-6
        shares += target["share"]
        best = edge if target["share"] > targets[best]["share"] else best
    for edge in range(len(targets)):
        targets[edge]["share"] /= shares
    return best


@inline
def _hand_up(tree: Tree, basket: Basket, lesson: Any) -> None:
    """An edge's mean includes its subtree's exploring. The best line's value does not."""
    parent = basket.lessons[lesson["parent"]]
    head, above = tree.blocks[lesson["node"]], tree.blocks[parent["node"]]
    value = basket.groups[lesson["first_group"] + lesson["best"]]["value"] + 0.0
    value = max(value, min(head["node_rank"], 1))
    target = basket.groups[parent["first_group"] + lesson["edge"]]
    value = value if head["player"] == above["player"] else 1 - value
    target["value"] += (1 if head["is_proven"] else _BEST_LINES_SHARE) * (value - target["value"])
