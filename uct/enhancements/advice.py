"""A model's advice on a new node: each edge starts with the model's value, as if from `n` visits.

`weight / n` is the value's variance, in units of one simulation's. It has two parts: the misfit
that the network showed in training, and the contextual rule's own doubt about the move.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_core.compiled import Compilable, compiled_once
from bandit_core.compiled.lanes import LANES, load, maximum, minimum, store
from bandit_core.lane_math import exp
from bandit_core.parts import Floats
from games import Game
from games.features import FeatureList

from ..models.network import POLICY, Evaluator, Network
from ..tree import Tree, blocks_for, locate, node_size, returns_row

_LOG_ODDS, _DOUBT, _PREFERENCE = 0, 1, 2
_STRONGEST_PREFERENCE = 30
_NOTHING = -1


@dataclass(frozen=True)
class NoAdvice(Compilable):
    def advise(self, game: Game, tree: Tree, node: int, state: Any) -> None:
        pass

    def note_choice(self, tree: Tree, node: int) -> None:
        pass

    def learn(self, game: Game, plan: Any, tree: Tree, depth: int) -> None:
        pass

    def forget(self) -> None:
        pass


@dataclass(frozen=True, eq=False)
class Advice(Compilable):
    fields = (("estimate", "f4", LANES),)

    evaluator: Evaluator
    head: Any
    features: FeatureList
    weight: float
    misfit: float
    learns: bool
    ratings: Floats  # working space, laid out like a node's edges
    pupil: Any  # the newest node, whose first return the head will learn; its edge

    @classmethod
    def new(cls, game: Game, network: Network, head: Any, weight: float, learns: bool) -> Self:
        ratings, pupil = np.zeros((3, blocks_for(game.max_actions), LANES)), np.full(2, _NOTHING)
        parts = network.for_search(), head, FeatureList.new(game)
        return cls(*parts, weight, network.misfit, learns, ratings, pupil)

    @compiled_once
    def advise(self, game: Game, tree: Tree, node: int, state: Any) -> None:
        """Add to the edges' priors, and leave in `tree.scores` how likely each is to be best."""
        edges = tree.blocks[node]["edges"]
        self.features.describe(game, state, tree.actions[:edges])
        self.evaluator.take_position(self.features)
        for edge in range(edges):
            self.evaluator.take_move(self.features, edge)
            rating = self.ratings[:, edge // LANES, edge % LANES]
            rating[_LOG_ODDS], rating[_DOUBT] = self.head.judge(self.evaluator)
            rating[_PREFERENCE] = self.evaluator.output(POLICY)
        for row in range(node_size(game, edges)):
            block = tree.blocks[node + row]
            value = 1 / (1 + exp(-load(self.ratings[_LOG_ODDS, row])))
            count = self.weight / (self.misfit + load(self.ratings[_DOUBT, row]))
            store(block["estimate"], value)
            store(block["prior_count"], load(block["prior_count"]) + count)
            store(block["prior_total"], load(block["prior_total"]) + count * value)
            preference = maximum(load(self.ratings[_PREFERENCE, row]), -_STRONGEST_PREFERENCE)
            store(tree.scores[row], exp(minimum(preference, _STRONGEST_PREFERENCE)))

    def note_choice(self, tree: Tree, node: int) -> None:
        self.pupil[0], self.pupil[1] = node, tree.blocks[node]["choice"]

    def learn(self, game: Game, plan: Any, tree: Tree, depth: int) -> None:
        """If the path ends in the newest node, whose features are still at hand, learn from it."""
        node, edge = self.pupil[0], self.pupil[1]
        self.pupil[0] = _NOTHING
        if self.learns and node == tree.path[depth - 1]:
            self.evaluator.take_move(self.features, edge)
            player = tree.blocks[node]["player"]
            reward = tree.returns[returns_row(game, depth - 1), player]
            self.head.learn(self.evaluator, plan.chance.share_of_range(player, reward))

    def forget(self) -> None:
        """Python: unlearn what searches have taught."""
        self.pupil[0] = _NOTHING
        if self.learns:
            self.head.forget()


@dataclass(frozen=True)
class PlayedLeaves(Compilable):
    def share(self) -> float:
        return 0.0

    def blend(self, game: Game, plan: Any, tree: Tree, depth: int, returns: Floats) -> None:
        pass


@dataclass(frozen=True)
class JudgedLeaves(Compilable):
    """The model gives this share of a leaf's value, and a playout the rest, if any."""

    models_share: float

    def share(self) -> float:
        return self.models_share

    def blend(self, game: Game, plan: Any, tree: Tree, depth: int, returns: Floats) -> None:
        node, edge = tree.path[depth - 1], plan.sharing.edge_taken(tree, depth - 1)
        place, lane = locate(node, node_size(game, tree.blocks[node]["edges"]), edge)
        player = tree.blocks[node]["player"]
        value = returns[player]
        value += self.models_share * (tree.blocks[place]["estimate"][lane] - value)
        returns[player], returns[1 - player] = value, 1 - value
