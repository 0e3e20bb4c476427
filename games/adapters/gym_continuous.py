"""Copies of a Gymnasium environment whose actions have to be drawn, as those of a `Box` do."""

import copy
import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import gymnasium
import numpy as np

from ..game import AnyAction, AnyState
from .gym_copies import Copies, Env, Snapshot, flat_mask
from .hidden_chance import draws_at_random

_OVERSHOOT = 0.25  # of a range, at each end. The best control is often the most or the least
_HELD_STEPS = 8  # on average


@dataclass(frozen=True)
class _Cause:
    """An action as a part of a state. It goes by its identity, since an array has no hash."""

    identity: int
    action: AnyAction = field(compare=False)


class ContinuousEnvironment(Copies):
    def __init__(self, env: Env, discount: float) -> None:
        self._space = space = copy.deepcopy(env.action_space)
        is_box = isinstance(space, gymnasium.spaces.Box) and space.is_bounded()
        self._is_quick = is_box and np.issubdtype(space.dtype, np.floating)
        self._last_action: AnyAction = None
        self._has_drawn = False  # in a playout
        super().__init__(env, discount)

    def is_over(self, state: Snapshot) -> bool:
        return not state.frozen

    def _as_cause(self, action: AnyAction) -> Hashable:
        return _Cause(id(action), action)

    def _checked_mask(self, mask: AnyState) -> list[bool]:
        """The masks of an action's parts come one after another, or as a tuple."""
        if not isinstance(self._space, gymnasium.spaces.MultiDiscrete):
            kind = type(self._space).__name__
            raise ValueError(f"an action mask needs Discrete or MultiDiscrete actions, not {kind}")
        return flat_mask(np.hstack(mask), int(self._space.nvec.sum()))

    def _allowed_by(self, mask: list[bool]) -> Sequence[int]:
        return tuple(mask)

    def step(
        self, state: Snapshot, action: AnyAction, rng: np.random.Generator
    ) -> tuple[Snapshot, tuple[float]]:
        if self._has_drawn:
            rng.random()  # the search watches only steps, and `best_return` has to know of chance
        return super().step(state, action, rng)

    def playout(self, state: Snapshot, rng: np.random.Generator, steps: int) -> tuple[float]:
        self._last_action = state.cause and state.cause.action
        if self._has_drawn:
            return super().playout(state, rng, steps)
        returns = []

        def play(watched: np.random.Generator) -> None:
            returns.append(self.random_return(self.thaw(state, watched), state.allowed, rng, steps))

        self._has_drawn = draws_at_random(play)
        return (returns[0],)

    def sample_action(self, state: Snapshot, rng: np.random.Generator) -> AnyAction:
        return self.random_action(state.allowed, rng)

    def random_action(self, allowed: Sequence[int], rng: np.random.Generator) -> AnyAction:
        space = self._space
        if allowed and isinstance(space, gymnasium.spaces.MultiDiscrete):
            masks = np.split(np.array(allowed), space.nvec.cumsum()[:-1])
            if not all(map(np.any, masks)):
                raise ValueError("the action mask allows no value for one part of the action")
            places = [rng.choice(np.flatnonzero(mask)) for mask in masks]
            return (space.start + np.reshape(places, space.shape)).astype(space.dtype)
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
            if action is None or allowed or draw() < 1 / _HELD_STEPS:  # a mask may forbid holding
                action = self.random_action(allowed, rng)
            _, reward, terminated, truncated, info = env.step(action)
            total += self.discount**step * float(reward)
            if terminated or truncated:
                break
            allowed = self.allowed(env, info)
        return total
