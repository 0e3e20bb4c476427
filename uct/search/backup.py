"""The textbook's back-up: an edge is worth the mean of its chooser's returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.lanes import LANES, load, store
from bandit_core.rule import Rule, record
from games import Game
from games.game import State

from . import scale
from .path import Path
from .tree import Tree, block_of


@dataclass(frozen=True, eq=False)
class Mean(Compilable):
    """For a game that pays only at its end, from 0 to 1. Other back-ups build on it."""

    rule: Rule

    def visit(
        self, game: Game[State], tree: Tree, path: Path, level: int, child: int, state: State
    ) -> bool:
        return False

    def review(self, game: Game, tree: Tree, path: Path) -> None:
        pass

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        self.add(tree, path, level, node, size, path["values"][tree.blocks[node]["player"]])

    def add(self, tree: Tree, path: Path, level: int, node: int, size: int, reward: float) -> None:
        edge = path["edges"][level]
        tree.blocks[node]["pulls"] += 1
        block = tree.blocks[block_of(node, size, edge)]
        probability = self.rule.probability_of(block, edge % LANES)
        # Unlike `record_choice`, this leaves the slice unmade for a rule that ignores it.
        self.rule.learn_choice(tree.blocks[node : node + size], edge, reward, probability)
        record(self.rule, block, edge % LANES, reward)

    def solve_root(self, game: Game[State], tree: Tree, root: State) -> tuple[bool, int]:
        return False, 0

    def flush(self, tree: Tree) -> None:
        pass

    def reset(self, forget: bool) -> None:
        pass


@dataclass(frozen=True, eq=False)
class DiscountedMean(Mean):
    """For rewards of any size, at any step."""

    def review(self, game: Game, tree: Tree, path: Path) -> None:
        discount(game, path, path["depth"])

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        own = path["returns"][level, tree.blocks[node]["player"]]
        self.add(
            tree, path, level, node, size, scale.admit(self.rule, tree.blocks, node, size, own)
        )


@dataclass(frozen=True, eq=False)
class BestReturn(DiscountedMean):
    """An edge is worth the best return through it, which one player can have again if there is no
    chance. Unlike a mean, that does not fall when new actions are tried below.

    From the first step of the run that draws at random, each edge is worth its mean.
    """

    block_fields = ("return_sum", "f8", LANES), ("has_bests", "u1")

    has_met_chance: NDArray[np.bool_]  # one flag

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        head, edge, own = tree.blocks[node], path["edges"][level], path["returns"][level, 0]
        share = scale.admit(self.rule, tree.blocks, node, size, own)
        block, lane = tree.blocks[block_of(node, size, edge)], edge % LANES
        best = max(share, block["total"][lane] / max(block["count"][lane], 1))
        self.add(tree, path, level, node, size, share)
        block["return_sum"][lane] += own
        if not self.has_met_chance[0]:
            block["total"][lane], head["has_bests"] = best * block["count"][lane], True
        elif head["has_bests"] and head["high"] > head["low"]:
            head["has_bests"] = False
            for block in tree.blocks[node : node + size]:
                above_low = load(block["return_sum"]) - head["low"] * load(block["count"])
                store(block["total"], above_low / (head["high"] - head["low"]))


@inline
def discount(game: Game, path: Path, end: int) -> None:
    """Work out the `returns` of the levels above `end`, where they are the path's `values`."""
    for player in range(game.players):
        total = path["values"][player]
        for level in range(end - 1, -1, -1):
            total = path["rewards"][level, player] + game.discount * total
            path["returns"][level, player] = finite(total)


@inline
def finite(total: float) -> float:
    if not abs(total) < 1e300:
        raise ValueError("the game gave a reward that is not a finite number")
    return total
