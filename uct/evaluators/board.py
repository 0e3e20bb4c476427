"""A board model as the evaluator. One pass of its network gives a new node's value and priors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_core.compiled import Compilable, compiled_once
from bandit_core.compiled.bits import scramble
from bandit_core.compiled.lanes import LANES, load, maximum, spread, store
from bandit_core.compiled.memory import Floats, Records, widen
from bandit_core.compiled.random import Random
from bandit_core.lane_math import exp
from games import Game
from games.area import AreaDuel, PointFeatures, with_margin
from games.game import ActionBuffer, State

from ..models.board import POLICY, VIEWS, BoardModel, BoardPass, PackedLayers
from .rollout import Rollout

# An untried edge starts below its node, in log-odds: by a constant, and by a share of how much less
# likely than the likeliest it is to be the best.
_FIRST_PLAY_LOSS, _LOSS_BY_POLICY = 0.1, 0.15
_LEAST_LOG_ODDS = -20.0


@dataclass(frozen=True, eq=False)
class BoardEvaluator(Compilable):
    batch_size = 1
    block_fields = (("node_estimate", "f4"),)

    rollout: Rollout
    layers: PackedLayers
    network: BoardPass
    features: PointFeatures
    weight: float  # the visits that an edge's first value counts as
    leaf_share: float  # of a leaf's value; a playout gives the rest

    @classmethod
    def new(
        cls, game: Game, rollout: Rollout, model: BoardModel, weight: float, leaf_share: float
    ) -> Self:
        assert isinstance(game, AreaDuel)  # or the model would not have fitted it
        features = np.zeros((game.size**2, game.features_a_point), np.uint16)
        network = BoardPass.new(model, game.size)
        return cls(rollout, model.packed, network, features, weight, leaf_share)

    def knows(self, game: Game[State], state: State) -> bool:
        return True

    @compiled_once
    def add_priors(
        self,
        game: AreaDuel,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        self.rollout.add_priors(game, blocks, node, state, actions, weights)
        # Nodes see the board from different sides, so that their errors partly cancel.
        network, view = self.network, scramble(widen(node)) >> 40 & VIEWS - 1
        game.describe_points(state, self.features)
        network.forward(self.layers, self.features, view)
        lead, deviation, passing = network.totals(view)
        lead += game.head_start(state)
        log_odds = min(max(lead / deviation, _LEAST_LOG_ODDS), -_LEAST_LOG_ODDS)
        blocks[node]["node_estimate"] = with_margin(1 / (1 + math.exp(-log_odds)), lead, game.size)

        edges, likeliest = widen(blocks[node]["edges"]), -math.inf
        rows = (edges + LANES - 1) // LANES
        store(weights[rows - 1], spread(-math.inf))
        for edge in range(edges):
            point = widen(actions[edge])
            own = network.output(view, point, POLICY) if point < len(self.features) else passing
            weights[edge // LANES, edge % LANES], likeliest = own, max(likeliest, own)
        for row in range(rows):
            block = blocks[node + row]
            behind = maximum(load(weights[row]) - likeliest, _LEAST_LOG_ODDS)
            chance = 1 / (1 + exp(_FIRST_PLAY_LOSS - _LOSS_BY_POLICY * behind - log_odds))
            value = with_margin(chance, lead + _LOSS_BY_POLICY * behind, game.size)
            store(block["prior_count"], load(block["prior_count"]) + self.weight)
            store(block["prior_total"], load(block["prior_total"]) + self.weight * value)
            store(weights[row], exp(behind))

    def add_leaf(
        self, game: Game, blocks: Records, path: np.void, leaf: State, rng: Random
    ) -> None:
        """The leaf is one move below the path's last node, whose value stands for its own."""
        head = blocks[path["nodes"][path["depth"] - 1]]
        player, value = head["player"], self.leaf_share * head["node_estimate"]
        if self.leaf_share < 1:
            self.rollout.add_leaf(game, blocks, path, leaf, rng)
            value += (1 - self.leaf_share) * path["values"][player]
        path["values"][player], path["values"][1 - player] = value, 1 - value

    def evaluate(self, game: Game, blocks: Records, paths: Records, count: int) -> None:
        pass

    def reset(self, forget: bool) -> None:
        pass
