"""Copies of a Gymnasium environment whose actions have to be drawn, as those of a `Box` do."""

import copy
import random
from collections.abc import Sequence

import gymnasium
import numpy as np

from ..game import AnyAction
from .gym_copies import Copies, Env, Snapshot

_OVERSHOOT = 0.25  # of a range, at each end. The best control is often the most or the least
_HELD_STEPS = 8  # on average


class ContinuousEnvironment(Copies):
    _may_have_chance = True  # so that each step is taken, and a playout knows the last action

    def __init__(self, env: Env, discount: float) -> None:
        super().__init__(env, discount)
        self._space = space = copy.deepcopy(env.action_space)
        is_box = isinstance(space, gymnasium.spaces.Box) and space.is_bounded()
        self._is_quick = is_box and np.issubdtype(space.dtype, np.floating)
        self._last_action: AnyAction = None

    def is_over(self, state: Snapshot) -> bool:
        return not state.frozen

    def step(
        self, state: Snapshot, action: AnyAction, rng: np.random.Generator
    ) -> tuple[Snapshot, tuple[float]]:
        self._last_action = action
        return super().step(state, action, rng)

    def sample_action(self, state: Snapshot, rng: np.random.Generator) -> AnyAction:
        return self.random_action((), rng)

    def random_action(self, allowed: Sequence[int], rng: np.random.Generator) -> AnyAction:
        space = self._space
        if not (self._is_quick and isinstance(space, gymnasium.spaces.Box)):
            space.seed(int(rng.integers(2**32)))
            return space.sample()
        shares = rng.uniform(-_OVERSHOOT, 1 + _OVERSHOOT, space.shape)
        drawn = np.maximum(space.low + shares * (space.high - space.low), space.low)
        return np.asarray(np.minimum(drawn, space.high), space.dtype)

    def random_return(
        self, env: Env, allowed: Sequence[int], rng: np.random.Generator, steps: int
    ) -> float:
        """An action is held for some steps, as pushes that were drawn afresh would cancel out.

        The first is the one that led to the leaf, which makes more of a difference when it is held.
        """
        total, draw = 0.0, random.Random(rng.random()).random
        action, self._last_action = self._last_action, None
        for step in range(steps):
            if action is None or draw() < 1 / _HELD_STEPS:
                action = self.random_action((), rng)
            _, reward, terminated, truncated, _ = env.step(action)
            total += self.discount**step * float(reward)
            if terminated or truncated:
                break
        return total
