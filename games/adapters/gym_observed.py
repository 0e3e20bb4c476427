"""A Gymnasium environment as a game of hidden information, whose player sees its observations.

With particles to resample from, a search of it is POMCP (Silver and Veness 2010).
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..game import AnyAction
from .gym_copies import CopiedEnvironment, Copies, Env, Snapshot, observation_key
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
        rng = np.random.default_rng(0)
        count = 0 if isinstance(copies, CopiedEnvironment) else _DRAWN_ACTIONS
        self._drawn = [copies.random_action((), rng) for _ in range(count)]

    def root(self, particles: list[Snapshot]) -> Episode:
        self._particles = particles
        return self.initial_state()

    def real_action(self, action: int) -> AnyAction:
        return self._drawn[action] if self._drawn else action

    def initial_state(self) -> Episode:
        return Episode(None, (), self._actions(self._particles[0].allowed))

    def _actions(self, allowed: Sequence[int]) -> Sequence[int]:
        if self._drawn and allowed:
            raise ValueError(
                "where observations hide something, an action mask needs Discrete actions: "
                "to plan from the whole state, call act() with none, or add --whole-state"
            )
        return allowed or range(len(self._drawn))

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
        is_over, history = terminated or truncated, (state.history, action, observation_key(seen))
        actions = () if is_over else self._actions(self._copies.allowed(state.env, info))
        return Episode(state.env, history, actions), (float(reward),)

    def playout(self, state: Episode, rng: np.random.Generator, steps: int) -> tuple[float]:
        assert state.env
        allowed = () if self._drawn else state.actions
        return (self._copies.random_return(state.env, allowed, rng, steps),)

    def move_name(self, action: int) -> str:
        return str(np.asarray(self.real_action(action)).tolist())


@dataclass(frozen=True, eq=False)
class ObservedGame(PythonGame):
    """Only resampled states are stepped, and each is a copy of its own already."""

    has_sound_copy = True
