"""A Gymnasium environment as a game of hidden information, whose player sees its observations.

With particles to resample from, a search of it is POMCP (Silver and Veness 2010).
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..game import AnyAction
from .gym_belief import observation_key
from .gym_copies import Copies, Env, Snapshot
from .plain import PythonGame

_DRAWN_ACTIONS = 16  # in place of a space whose actions cannot be listed


class Episode(NamedTuple):
    env: Env | None  # a live copy, which a step changes. The root has none
    history: Hashable  # the actions and observations since the root
    actions: Sequence[int]


class ObservedEnvironment:
    players = 1

    def __init__(self, copies: Copies, start: Snapshot) -> None:
        self.discount, self._copies, self._particles = copies.discount, copies, [start]
        rng, count = np.random.default_rng(0), 0 if start.actions else _DRAWN_ACTIONS
        self._drawn = [copies.random_action((), rng) for _ in range(count)]

    def root(self, particles: list[Snapshot]) -> Episode:
        self._particles = particles
        return self.initial_state()

    def real_action(self, action: int) -> AnyAction:
        return self._drawn[action] if self._drawn else action

    def initial_state(self) -> Episode:
        return Episode(None, (), self._particles[0].actions or range(len(self._drawn)))

    def player(self, state: Episode) -> int:
        return 0

    def actions(self, state: Episode) -> Sequence[int]:
        return state.actions

    def information_state(self, state: Episode, player: int) -> Hashable:
        return state.history

    def resample(self, state: Episode, player: int, rng: np.random.Generator) -> Episode:
        """Only the root is ever resampled."""
        particle = self._particles[int(rng.random() * len(self._particles))]
        return state._replace(env=self._copies.thaw(particle, rng))

    def step(
        self, state: Episode, action: int, rng: np.random.Generator
    ) -> tuple[Episode, tuple[float]]:
        assert state.env
        seen, reward, terminated, truncated, info = state.env.step(self.real_action(action))
        actions = state.actions if self._drawn else self._copies.allowed(info)
        history = state.history, action, observation_key(seen)
        following = Episode(state.env, history, () if terminated or truncated else actions)
        return following, (float(reward),)

    def playout(self, state: Episode, rng: np.random.Generator, steps: int) -> tuple[float]:
        assert state.env
        return (self._copies.random_return(state.env, state.actions, rng, steps),)

    def move_name(self, action: int) -> str:
        return str(np.asarray(self.real_action(action)).tolist())


@dataclass(frozen=True, eq=False)
class ObservedGame(PythonGame):
    """Only resampled states are stepped, and each is a copy of its own already."""

    has_sound_copy = True
