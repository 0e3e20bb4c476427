"""Playouts that the search makes itself, for a game that has none of its own.

They can learn as they go, by move-average sampling (MAST; Finnsson and Björnsson 2008): of a few
actions drawn at random, they play the one whose earlier playouts have ended best for its player.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.memory import Floats, widen
from bandit_core.compiled.random import Random, below
from games import Game
from games.for_search import checked_count, checked_player
from games.game import ActionBuffer, State

from .rollout import Rollout
from .watched import ChanceWatch, Unwatched

_KEYS = 2**16
_MOST_LEARNT = 1000  # moves of one playout
_MEMORY = 500  # playouts: older ones fade, because the position moves on
_COUNT, _MEAN = 0, 1


def mast_memory(players: int, candidates: int) -> tuple[ActionBuffer, Floats, NDArray[np.int64]]:
    """The arrays of a `Mast` beyond those of a `Rollout`. With one candidate, play is uniform."""
    drawn, played = np.zeros((2, candidates), np.uint16), np.zeros((_MOST_LEARNT, 2), np.int64)
    return drawn, np.zeros((players, _KEYS, 2)), played


@dataclass(frozen=True, eq=False)
class Mast(Rollout):
    drawn: ActionBuffer  # the candidates of one step, and their keys
    averages: Floats  # for each player and action's key: a count of playouts, and their mean return
    played: NDArray[np.int64]  # the player and the key of each move in this playout
    watch: Unwatched | ChanceWatch

    def play(
        self, game: Game[State], leaf: State, returns: Floats, rng: Random, steps: int
    ) -> None:
        state, weight, length = game.for_playout(leaf), 1.0, 0
        actions, keys = self.drawn[0], self.drawn[1]
        for _ in range(steps):
            count = checked_count(game, game.list_actions(state, self.buffer))
            for place in range(len(actions)):
                actions[place] = self.buffer[below(rng, count)]
            game.action_keys(state, actions, keys)
            player = checked_player(game, state)
            best = self.best_of(player, keys)
            self.trace.note(player, widen(keys[best]))
            if length < len(self.played):
                self.played[length, 0], self.played[length, 1] = player, keys[best]
                length += 1
            state, rewards = self.watch.advance(game, state, widen(actions[best]), rng)
            game.pay(rewards, returns, weight)
            if game.is_over(state):
                break
            weight *= game.discount
        if game.shares_one_point and not game.is_over(state):
            returns[0] = returns[1] = 0.5
        for move in range(length):
            average = self.averages[self.played[move, 0], self.played[move, 1]]
            average[_COUNT] = min(average[_COUNT] + 1, _MEMORY)
            average[_MEAN] += (returns[self.played[move, 0]] - average[_MEAN]) / average[_COUNT]

    def best_of(self, player: int, keys: ActionBuffer) -> int:
        """An action that has never been played comes first."""
        best, highest = 0, -np.inf
        for place in range(len(keys)):
            average = self.averages[player, keys[place]]
            mean = average[_MEAN] if average[_COUNT] else np.inf
            if mean > highest:
                best, highest = place, mean
        return best

    def reset(self, forget: bool) -> None:
        if forget:
            self.averages.fill(0)
