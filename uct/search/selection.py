"""Selectors: a bandit rule at each node, which chooses either ahead of a descent or during it."""

import math
from dataclasses import dataclass

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, prefetch, widen
from bandit_core.compiled.random import Random, below
from bandit_core.rule import Choice, EdgeStats, Rule, choose_arm
from games import Game

from .tree import Tree, node_size, set_choice

_VISITS_A_ROUND = 32  # for each edge of a node


@dataclass(frozen=True, eq=False)
class ChooseOnDescent(Compilable):
    """The textbook's order. Every rule gets the exploration floor if `always_explores`.

    A rule that needs none gets a far lower one if it `doubts_priors`.
    """

    always_explores = False
    doubts_priors = False

    rule: Rule
    stats: EdgeStats
    scores: Floats  # working space for the rule

    def open(self, game: Game, tree: Tree, node: int, weights: Floats, rng: Random) -> None:
        head = tree.blocks[node]
        size = node_size(game, head["edges"])
        self.rule.take_prior(Choice(tree.blocks, node, size, head["edges"], 0, weights, self.stats))

    def select(
        self, game: Game, tree: Tree, node: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        edge = self.choose(tree, node, node_size(game, tree.blocks[node]["edges"]), rng)
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        return edge, widen(block["action"][lane]), widen(block["child"][lane])

    def after_update(self, tree: Tree, node: int, size: int, rng: Random) -> None:
        pass

    def choose(self, tree: Tree, node: int, size: int, rng: Random) -> int:
        edges, pulls = tree.blocks[node]["edges"], tree.blocks[node]["pulls"]
        choice = Choice(tree.blocks, node, size, edges, pulls, self.scores, self.stats)
        return choose_arm(self.rule, choice, self.floor(pulls, edges), rng)

    def floor(self, pulls: int, edges: int) -> float:
        if self.rule.needs_floor or self.always_explores:
            return exploration_floor(pulls, edges)
        return floor_under_priors(pulls, edges) if self.doubts_priors else 1.0


@dataclass(frozen=True, eq=False)
class ChooseWithFloor(ChooseOnDescent):
    """For a back-up under which an edge that is left alone keeps a stale value."""

    always_explores = True


@dataclass(frozen=True, eq=False)
class ChooseAhead(ChooseOnDescent):
    """A node's statistics change only in a back-up, so it chooses its *next* edge right then.

    The choices are the textbook's. But the processor works on those of a whole path at once, and a
    descent only follows links.
    """

    take_prior = ChooseOnDescent.open

    def open(self, game: Game, tree: Tree, node: int, weights: Floats, rng: Random) -> None:
        edges = tree.blocks[node]["edges"]
        size = node_size(game, edges)
        if self.stats.has_priors:
            self.take_prior(game, tree, node, weights, rng)
            self.after_update(tree, node, size, rng)
        elif self.rule.needs_probability:
            self.after_update(tree, node, size, rng)
        else:  # the edges are all untried, so any rule draws lots
            set_choice(tree.blocks, node, size, below(rng, edges))

    def select(
        self, game: Game, tree: Tree, node: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        head = tree.blocks[node]
        prefetch(tree.blocks, node)  # for the back-up: it arrives during the playout
        return widen(head["choice"]), widen(head["next_action"]), widen(head["next_node"])

    def after_update(self, tree: Tree, node: int, size: int, rng: Random) -> None:
        set_choice(tree.blocks, node, size, self.choose(tree, node, size, rng))


@dataclass(frozen=True, eq=False)
class ChooseAheadByPriors(ChooseAhead):
    """For a game's own priors."""

    doubts_priors = True


@inline
def floor_under_priors(pulls: int, edges: int) -> float:
    """A user's prior may be near 0 for the best move, which PUCT would then never try.

    So each edge has a least number of visits. Their share of all is a sixteenth at most, and falls.
    """
    rounds = pulls / (_VISITS_A_ROUND * edges)
    return math.sqrt(rounds * math.sqrt(rounds)) if rounds > 1 else 1.0


@inline
def exploration_floor(pulls: int, edges: int) -> float:
    """The least visits that each edge must have, whatever the rule thinks of it.

    An edge's rewards rise as its subtree learns, so a rule that trusts early ones can drop the best
    move for good. The floor grows without limit, yet its share of all visits, `t^(-1/4) / 2`, falls
    to nothing. It is above 0 from the start, so that a rule is never asked about an untried edge.
    """
    pulls = max(pulls, 1)
    return math.sqrt(pulls * math.sqrt(pulls)) / (2 * edges)
