"""A Gymnasium environment as a plain-Python game, whose states are copies of it.

The copies draw from the search's random source, so they neither use up the real one's numbers nor
foresee them.
"""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import gymnasium
import numpy as np

from ..game import AnyAction, AnyState
from .gym_freezer import Env, Freezer, Frozen

#: What a step or a reset gives beside its observation.
Info: TypeAlias = Mapping[str, object]
_DRAWN_AT_ONCE = 256
_MOST_WATCHED = 100_000  # steps whose outcomes are remembered


def actions_of(env: Env) -> range:
    """The environment's actions; none, unless they are `Discrete`."""
    if not isinstance(space := env.action_space, gymnasium.spaces.Discrete):
        return range(0)
    return range(int(space.start), int(space.start + space.n))


def observation_key(observation: AnyState) -> Hashable:
    if isinstance(observation, Mapping):
        return frozenset((name, observation_key(part)) for name, part in observation.items())
    if isinstance(observation, np.ndarray):
        return tuple(observation.ravel().tolist()) if observation.ndim else observation.item()
    if isinstance(observation, tuple | list):
        return tuple(map(observation_key, observation))
    return observation


def flat_mask(mask: AnyState, size: int) -> list[bool]:
    entries: list[bool] = np.asarray(mask, bool).ravel().tolist()
    if len(entries) != size:
        raise ValueError(f"an action mask must have {size} entries, not {len(entries)}")
    return entries


class Snapshot(NamedTuple):
    frozen: Frozen  # empty once the episode is over
    allowed: Sequence[int]  # the actions that its mask allows; where they are drawn, the mask
    cause: AnyState = None  # the action that led to it, if a playout needs that


class Copies:
    """All of the game but its actions."""

    players = 1
    _unmasked: Sequence[int]

    def __init__(self, env: Env, discount: float) -> None:
        if isinstance(env.unwrapped, gymnasium.utils.EzPickle):
            raise ValueError("this environment cannot be copied: a copy would start afresh")
        self.discount, self._unmasked, self._freezer = discount, actions_of(env), Freezer()
        self._has_mask_method = env.has_wrapper_attr("action_masks") and callable(
            env.get_wrapper_attr("action_masks")
        )
        #: Whether an `info` has been seen to hold a mask that cannot be had otherwise.
        self.needs_info = False
        #: Whether two states have been seen to look alike, and whether steps are watched for that.
        self.hides_state = self.is_watching = False
        self._watched: dict[int, int] = {}
        self._latest: tuple[Snapshot, np.random.Generator, Env] | None = None  # with its live copy
        self.start = self.snapshot(env, {})

    def snapshot(self, env: Env, info: Info, cause: AnyState = None) -> Snapshot:
        """`info` is what the last step or reset of `env` gave."""
        allowed = self.allowed(env, info)
        return Snapshot(self._freezer.freeze(env), allowed, cause)

    def allowed(self, env: Env, info: Info) -> Sequence[int]:
        """By the mask in `info`, and by that of `action_masks()`, as Stable Baselines has it."""
        mask, given = None, info.get("action_mask")
        if self._has_mask_method:
            mask = self._checked_mask(env.get_wrapper_attr("action_masks")())
        if given is not None and (other := self._checked_mask(given)) != mask:
            self.needs_info = True
            mask = list(map(min, mask or other, other))
        return self._unmasked if mask is None else self._allowed_by(mask)

    def _checked_mask(self, mask: AnyState) -> list[bool]:
        raise NotImplementedError

    def _allowed_by(self, mask: list[bool]) -> Sequence[int]:
        raise NotImplementedError

    def initial_state(self) -> Snapshot:
        return self.start

    def player(self, state: Snapshot) -> int:
        return 0

    def step(
        self, state: Snapshot, action: AnyAction, rng: np.random.Generator
    ) -> tuple[Snapshot, tuple[float]]:
        env = self.thaw(state, rng)
        seen, reward, terminated, truncated, info = env.step(action)
        if self._freezer.has_own_generators:
            rng.random()  # a copy's generators are gone before the search could see that they moved
        if terminated or truncated:
            return Snapshot(b"", ()), (float(reward),)
        following = self.snapshot(env, info, self._as_cause(action))
        if self.is_watching:
            self._watch((state.frozen, observation_key((action, seen))), following)
        self._latest = following, rng, env
        return following, (float(reward),)

    def _as_cause(self, action: AnyAction) -> Hashable:
        return None

    def _watch(self, step: Hashable, following: Snapshot) -> None:
        """To tell apart two outcomes that look alike, a search would use what is hidden."""
        if len(self._watched) == _MOST_WATCHED:
            self._watched.clear()
        key, outcome = hash((step, following.allowed)), hash(following.frozen)
        self.hides_state |= self._watched.setdefault(key, outcome) != outcome

    def playout(self, state: Snapshot, rng: np.random.Generator, steps: int) -> tuple[float]:
        """On one copy, not one for each step."""
        # A step gets another generator on the same stream, so its live copy will do.
        is_live = self._latest and self._latest[1].bit_generator is rng.bit_generator
        env = self.thaw(state, self._latest[1] if self._latest and is_live else rng)
        return (self.random_return(env, state.allowed, rng, steps),)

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
        env, is_over, allowed = self.thaw(self.start, rng), True, self._unmasked
        for _ in range(steps):
            if is_over:
                (seen, info), is_over = env.reset(), False
            else:
                seen, _, *ends, info = env.step(self.random_action(allowed, rng))
                is_over = any(ends)
            allowed = () if is_over else self.allowed(env, info)
            is_over = is_over or bool(self._unmasked and not allowed)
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
        return state.allowed

    def _checked_mask(self, mask: AnyState) -> list[bool]:
        return flat_mask(mask, len(self._unmasked))

    def _allowed_by(self, mask: list[bool]) -> Sequence[int]:
        return tuple(itertools.compress(self._unmasked, mask))

    def random_action(self, allowed: Sequence[int], rng: np.random.Generator) -> AnyAction:
        return allowed[int(rng.random() * len(allowed))]

    def random_return(
        self, env: Env, allowed: Sequence[int], rng: np.random.Generator, steps: int
    ) -> float:
        if not (self._draws and self._draws[0] is rng):
            self._draws = rng, []
        total, weight, step, discount = 0.0, 1.0, env.step, self.discount
        draws, is_masked = self._draws[1], self._has_mask_method
        for _ in range(steps):
            if not draws:  # they are cheaper in bulk
                draws += rng.random(_DRAWN_AT_ONCE)[::-1].tolist()
            draw = draws.pop()
            _, reward, terminated, truncated, info = step(allowed[int(draw * len(allowed))])
            total += weight * float(reward)
            if terminated or truncated:
                break
            allowed = self.allowed(env, info) if info or is_masked else self._unmasked
            weight *= discount
            if not allowed:
                break
        return total
