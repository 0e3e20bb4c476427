"""The textbook's evaluator: play the game out. It may start edges with the game's own priors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_core.compiled import Compilable
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, Records
from bandit_core.compiled.random import Random
from games import Duel, Game
from games.game import ActionBuffer, State
from games.trace import Trace

from .bounds import Bounds

_LEAST_WEIGHT = 1e-3  # so that an action that a game rates at 0 is still tried in the end


@dataclass(frozen=True)
class NoPriors(Compilable):
    def add(
        self,
        game: Game,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        pass


@dataclass(frozen=True, eq=False)
class GamePriors(Compilable):
    weight: float
    results: Floats  # working space: each edge's wins and losses

    @classmethod
    def new(cls, game: Game, weight: float) -> Self:
        return cls(weight, np.zeros((game.max_actions, 2)))

    def add(
        self,
        game: Duel,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        edges = blocks[node]["edges"]
        for edge in range(edges):
            self.results[edge, 0] = self.results[edge, 1] = 0
        game.priors(state, actions[:edges], self.results)
        for edge in range(edges):
            block, wins = blocks[node + edge // LANES], self.results[edge, 0]
            block["prior_count"][edge % LANES] = self.weight * (wins + self.results[edge, 1])
            block["prior_total"][edge % LANES] = self.weight * wins


@dataclass(frozen=True, eq=False)
class ActionWeights(Compilable):
    """A game's weights are a rule's prior, as in PUCT. For other rules they count as `visits`
    visits with a reward of 1 for the heaviest action, and less for the others.
    """

    visits: float
    own: Floats  # working space

    def add(
        self,
        game: Game,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        edges = blocks[node]["edges"]
        game.action_weights(state, actions[:edges], self.own)
        heaviest = max(self.own[:edges])
        for edge in range(edges):
            block, share = (
                blocks[node + edge // LANES],
                self.own[edge] / heaviest if heaviest else 1,
            )
            weights[edge // LANES, edge % LANES] = max(share, _LEAST_WEIGHT)
            block["prior_count"][edge % LANES] = self.visits
            block["prior_total"][edge % LANES] = self.visits * share


@dataclass(frozen=True, eq=False)
class ActionKeys(Compilable):
    """Notes each edge's key, by which RAVE knows its action in other states."""

    keys: ActionBuffer  # working space

    def add(
        self,
        game: Game,
        blocks: Records,
        node: int,
        state: State,
        actions: ActionBuffer,
        weights: Floats,
    ) -> None:
        edges = blocks[node]["edges"]
        game.action_keys(state, actions[:edges], self.keys)
        for edge in range(edges):
            blocks[node + edge // LANES]["action_key"][edge % LANES] = self.keys[edge]


@dataclass(frozen=True, eq=False)
class Rollout(Compilable):
    """Plays at random, and at once, so it has no use for a batch."""

    batch_size = 1

    buffer: ActionBuffer
    trace: Trace
    priors: NoPriors | GamePriors | ActionWeights
    keys: NoPriors | ActionKeys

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
        self.priors.add(game, blocks, node, state, actions, weights)
        self.keys.add(game, blocks, node, state, actions, weights)

    def add_leaf(
        self, game: Game, blocks: Records, path: np.void, leaf: State, rng: Random
    ) -> None:
        returns = path["values"][: game.players]
        for player in range(game.players):
            returns[player] = 0.0
        self.play(game, leaf, returns, rng, path["steps_left"])

    def play(
        self, game: Game[State], leaf: State, returns: Floats, rng: Random, steps: int
    ) -> None:
        game.playout(leaf, self.buffer, returns, self.trace, rng, steps)

    def evaluate(self, game: Game, blocks: Records, paths: Records, count: int) -> None:
        pass

    def reset(self, forget: bool) -> None:
        pass


@dataclass(frozen=True, eq=False)
class InformedRollout(Rollout):
    """Plays with the game's own knowledge."""

    def play(
        self, game: Game[State], leaf: State, returns: Floats, rng: Random, steps: int
    ) -> None:
        game.informed_playout(leaf, self.buffer, returns, self.trace, rng, steps)


@dataclass(frozen=True, eq=False)
class Estimate(Rollout):
    """For a plain game whose `evaluate` answers in place of a playout.

    A value above the game's range would outrank a win, so it is refused.
    """

    bounds: Bounds

    def play(
        self, game: Game[State], leaf: State, returns: Floats, rng: Random, steps: int
    ) -> None:
        game.playout(leaf, self.buffer, returns, self.trace, rng, steps)
        for value in returns:
            if not self.bounds.hold(value):
                raise ValueError("evaluate() gave a value outside the game's return_range")
