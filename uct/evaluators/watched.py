"""Playouts in which each step is watched for chance, for a back-up that assumes there is none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.memory import Floats, widen
from bandit_core.compiled.random import Random, below
from games import Game
from games.adapters import Draws
from games.for_search import checked_count
from games.game import MOST_ACTIONS, Rewards, State

from .rollout import Rollout


@dataclass(frozen=True)
class Unwatched(Compilable):
    def advance(
        self, game: Game[State], state: State, action: int, rng: Random
    ) -> tuple[State, Rewards]:
        return game.advance(state, action, rng)


@dataclass(frozen=True, eq=False)
class ChanceWatch(Compilable):
    draws: Draws
    has_met_chance: NDArray[np.bool_]  # one flag

    def advance(
        self, game: Game[State], state: State, action: int, rng: Random
    ) -> tuple[State, Rewards]:
        random_state = widen(rng[0])
        state, rewards = game.advance(state, action, rng)
        if not self.draws.was_certain(game, random_state, rng):
            self.has_met_chance[0] = True
        return state, rewards


@dataclass(frozen=True, eq=False)
class WatchedRollout(Rollout):
    """Once chance has been met, the game's quicker playouts take over."""

    watch: ChanceWatch
    samples_actions: bool  # then an action is any number, which stands for a draw

    def play(
        self, game: Game[State], leaf: State, returns: Floats, rng: Random, steps: int
    ) -> None:
        if self.watch.has_met_chance[0]:
            game.playout(leaf, self.buffer, returns, self.trace, rng, steps)
            return
        state, weight = game.for_playout(leaf), 1.0
        for _ in range(steps):
            if self.samples_actions:
                action = below(rng, MOST_ACTIONS)
            else:
                count = checked_count(game, game.list_actions(state, self.buffer))
                action = widen(self.buffer[below(rng, count)])
            state, rewards = self.watch.advance(game, state, action, rng)
            game.pay(rewards, returns, weight)
            if game.is_over(state):
                return
            weight *= game.discount
