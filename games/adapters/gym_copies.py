"""A Gymnasium environment as a plain-Python game, whose states are copies of it.

The copies draw from the search's random source, so they neither use up the real one's numbers nor
foresee them.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

import gymnasium
import numpy as np

from ..game import AnyAction, AnyState
from .gym_draws import may_draw
from .gym_freezer import Env, Freezer, Frozen

#: What a step or a reset gives beside its observation.
Info: TypeAlias = Mapping[str, object]
_DRAWN_AT_ONCE = 256
_STEPS_REPEATED = 200


def actions_of(env: Env) -> range:
    """The environment's actions; none, unless they are `Discrete`."""
    if not isinstance(space := env.action_space, gymnasium.spaces.Discrete):
        return range(0)
    return range(int(space.start), int(space.start + space.n))


class Snapshot(NamedTuple):
    frozen: Frozen  # empty once the episode is over
    actions: Sequence[int]  # those that its mask allows


class Copies:
    """All of the game but its actions."""

    players = 1

    def __init__(self, env: Env, discount: float) -> None:
        if isinstance(env.unwrapped, gymnasium.utils.EzPickle):
            raise ValueError("this environment cannot be copied: a copy would start afresh")
        self.discount, self._actions = discount, actions_of(env)
        self._freezer, self._kind = Freezer(), type(env)
        self._latest: tuple[Snapshot, np.random.Generator, Env] | None = None  # with its live copy
        self.start = self.snapshot(env, {})

    def snapshot(self, env: Env, info: Info) -> Snapshot:
        """`info` is what the last step or reset of `env` gave."""
        return Snapshot(self._freezer.freeze(env), self.allowed(info))

    def allowed(self, info: Info) -> Sequence[int]:
        mask = cast("Sequence[int] | None", info.get("action_mask"))
        if mask is None or not self._actions:
            return self._actions
        if len(mask) != len(self._actions):
            raise ValueError(f"action_mask must have {len(self._actions)} entries, not {len(mask)}")
        return tuple(itertools.compress(self._actions, mask))

    def initial_state(self) -> Snapshot:
        return self.start

    def player(self, state: Snapshot) -> int:
        return 0

    def step(
        self, state: Snapshot, action: AnyAction, rng: np.random.Generator
    ) -> tuple[Snapshot, tuple[float]]:
        if self._may_have_chance:
            rng.random()  # the search takes a step that leaves `rng` alone to be certain
        return self._stepped(state, action, rng)

    @functools.cached_property
    def _may_have_chance(self) -> bool:
        """An environment may draw from sources of its own, which the search cannot watch."""
        if may_draw([self._kind, *self._freezer.shared]):
            return True
        return self._trial_steps(seed=1) != self._trial_steps(seed=2)

    def _trial_steps(self, seed: int) -> list[tuple[Snapshot, tuple[float]]]:
        """Random play, whose actions do not depend on the `seed`."""
        chooser, rng = np.random.default_rng(0), np.random.default_rng(seed)
        state, steps = self.start, []
        for _ in range(_STEPS_REPEATED):
            steps.append(self._stepped(state, self.random_action(state.actions, chooser), rng))
            state = steps[-1][0] if steps[-1][0].actions else self.start
        return steps

    def _stepped(
        self, state: Snapshot, action: AnyAction, rng: np.random.Generator
    ) -> tuple[Snapshot, tuple[float]]:
        env = self.thaw(state, rng)
        _, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return Snapshot(b"", ()), (float(reward),)
        self._latest = self.snapshot(env, info), rng, env
        return self._latest[0], (float(reward),)

    def playout(self, state: Snapshot, rng: np.random.Generator, steps: int) -> tuple[float]:
        """On one copy, not one for each step."""
        # A step gets another generator on the same stream, so its live copy will do.
        is_live = self._latest and self._latest[1].bit_generator is rng.bit_generator
        env = self.thaw(state, self._latest[1] if self._latest and is_live else rng)
        return (self.random_return(env, state.actions, rng, steps),)

    def random_action(self, allowed: Sequence[int], rng: np.random.Generator) -> AnyAction:
        raise NotImplementedError

    def random_return(
        self, env: Env, allowed: Sequence[int], rng: np.random.Generator, steps: int
    ) -> float:
        """The return of random play in a live copy."""
        raise NotImplementedError

    def random_play(
        self, rng: np.random.Generator, steps: int
    ) -> Iterator[tuple[Env, AnyState, Info, bool]]:
        """After each reset or step of one live copy: it, what it gave, and whether it has ended."""
        env, is_over = self.thaw(self.start, rng), True
        for _ in range(steps):
            if is_over:
                (seen, info), is_over = env.reset(), False
            else:
                seen, _, *ends, info = env.step(self.random_action(self.allowed(info), rng))
                is_over = any(ends)
            yield env, seen, info, is_over

    def thaw(self, state: Snapshot, rng: np.random.Generator) -> Env:
        """A live copy, which draws from `rng`."""
        latest, self._latest = self._latest, None
        if latest and state == latest[0] and rng is latest[1]:
            return latest[2]  # a descent goes on from where it has just been
        return self._freezer.thaw(state.frozen, rng)


class CopiedEnvironment(Copies):
    """For `Discrete` actions."""

    _draws: tuple[np.random.Generator, list[float]] | None = None  # left over, with their source

    def actions(self, state: Snapshot) -> Sequence[int]:
        return state.actions

    def random_action(self, allowed: Sequence[int], rng: np.random.Generator) -> AnyAction:
        return allowed[int(rng.random() * len(allowed))]

    def random_return(
        self, env: Env, allowed: Sequence[int], rng: np.random.Generator, steps: int
    ) -> float:
        if not (self._draws and self._draws[0] is rng):
            self._draws = rng, []
        total, weight, step, discount = 0.0, 1.0, env.step, self.discount
        draws = self._draws[1]
        for _ in range(steps):
            if not draws:  # they are cheaper in bulk
                draws += rng.random(_DRAWN_AT_ONCE)[::-1].tolist()
            draw = draws.pop()
            _, reward, terminated, truncated, info = step(allowed[int(draw * len(allowed))])
            total += weight * float(reward)
            if terminated or truncated:
                break
            allowed, weight = self.allowed(info) if info else self._actions, weight * discount
            if not allowed:
                break
        return total
