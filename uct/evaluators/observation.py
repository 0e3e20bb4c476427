"""A model of a game that has `observe` as the evaluator: leaves' values, and new nodes' priors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_core.compiled import Compilable, compiled_once
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, Records
from bandit_core.compiled.random import Random
from games import Duel, Game
from games.game import ActionBuffer, State

from ..models.notes import SearchNotes
from ..models.observation import ObservationModel, ObservationPass
from .rollout import Rollout

_EVEN_SHARE = 0.1  # of the prior, so that self-play can still find a move that the model dislikes


@dataclass(frozen=True, eq=False)
class ObservationEvaluator(Compilable):
    batch_size = 1

    rollout: Rollout
    network: ObservationPass
    notes: SearchNotes
    leaf_share: float  # of a leaf's value; a playout gives the rest
    # Working space, for each action of a node.
    keys: ActionBuffer
    odds: Floats

    @classmethod
    def new(cls, game: Game, rollout: Rollout, model: ObservationModel, leaf_share: float) -> Self:
        memory = np.zeros(game.max_actions, np.uint16), np.zeros(game.max_actions)
        notes = model.notes or SearchNotes.new(0, 0, 0)
        return cls(rollout, model.for_search(), notes, leaf_share, *memory)

    @compiled_once
    def look_at(self, game: Game[State], state: State) -> None:
        self.network.take_position(game, state)

    def knows(self, game: Game[State], state: State) -> bool:
        return True

    def add_priors(
        self,
        game: Duel,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        self.rollout.add_priors(game, blocks, node, state, actions, weights)
        edges, likeliest, total = blocks[node]["edges"], -math.inf, 0.0
        self.look_at(game, state)
        game.action_keys(state, actions[:edges], self.keys)
        self.notes.add_node(node, edges, self.network.numbers, self.keys)
        for edge in range(edges):
            likeliest = max(likeliest, self.network.log_odds(self.keys[edge]))
        for edge in range(edges):
            self.odds[edge] = math.exp(self.network.log_odds(self.keys[edge]) - likeliest)
            total += self.odds[edge]
        for edge in range(edges):
            share = (1 - _EVEN_SHARE) * self.odds[edge] / total + _EVEN_SHARE / edges
            weights[edge // LANES, edge % LANES] = share

    def add_leaf(
        self, game: Game, blocks: Records, path: np.void, leaf: State, rng: Random
    ) -> None:
        # At the horizon nothing more can be had, which a playout of no steps reports.
        share = self.leaf_share if path["steps_left"] > 0 else 0.0
        mover = game.player(leaf)
        if share > 0:
            self.look_at(game, leaf)  # first, because a playout changes the leaf
        if share < 1:
            self.rollout.add_leaf(game, blocks, path, leaf, rng)
        for player in range(game.players if share > 0 else 0):
            rest = (1 - share) * path["values"][player] if share < 1 else 0.0
            path["values"][player] = share * self.network.value(player, mover, game.players) + rest

    def evaluate(self, game: Game, blocks: Records, paths: Records, count: int) -> None:
        self.notes.add_path(game, paths[0])

    def reset(self, forget: bool) -> None:
        self.rollout.reset(forget)
        self.notes.clear()
