"""The action mask of the state that an environment is in now.

Gymnasium gives a mask only in the `info` of the step or reset that led there. If the caller has not
passed that on, the step is repeated on copies until one ends in the same state.
"""

import copy
import itertools
from collections.abc import Iterator

import numpy as np

from ..contents import contents_of
from .gym_copies import CopiedEnvironment, Copies, Env, Info, Snapshot
from .gym_layers import attributes_of

_MOST_TRIES = 2000


class MaskFinder:
    def __init__(self, copies: Copies) -> None:
        self._copies, self._rng = copies, np.random.default_rng(0)
        fresh = copies.thaw(copies.start, self._rng)
        self._after_reset = copies.snapshot(fresh, fresh.reset()[1])
        self._last: tuple[Snapshot, Info, np.random.Generator] | None = None

    def any_start(self) -> Snapshot:
        """A state whose mask is known."""
        return self._after_reset if self._copies.needs_info else self._copies.start

    def present(self, env: Env, info: Info | None) -> Snapshot:
        """`env` as it is now, with the actions that it allows."""
        if info is None:
            info = self._find_info(env) if self._copies.needs_info else {}
        now = self._copies.snapshot(env, info)
        self._last = now, info, copy.deepcopy(env.np_random)
        return now

    def forget(self) -> None:
        """The last `present` had no mask, as none was known to be needed."""
        self._last = None

    def _find_info(self, real: Env) -> Info:
        now = self._copies.snapshot(real, {})
        wanted = contents_of(attributes_of(self._copies.thaw(now, self._rng)))
        tries = _MOST_TRIES if isinstance(self._copies, CopiedEnvironment) else 0
        for env, info in itertools.islice(self._replays(now, real.np_random_seed), tries):
            if contents_of(attributes_of(env)) == wanted:
                return info
        raise ValueError("the environment's action mask cannot be found: call act(info=info)")

    def _replays(self, now: Snapshot, seed: int) -> Iterator[tuple[Env, Info]]:
        """Copies that have gone the ways that the environment may have, the likeliest first."""
        if self._last:
            last, info, its_rng = self._last
            yield self._copies.thaw(last, self._rng), info
            for action in last.allowed:
                env = self._copies.thaw(last, copy.deepcopy(its_rng))
                yield env, env.step(action)[4]
                yield env, env.reset()[1]
        env = self._copies.thaw(now, self._rng)
        info, is_over = env.reset(seed=seed if seed >= 0 else None)[1], False
        while True:
            yield env, info
            if is_over or not (actions := self._copies.allowed(env, info)):
                info, is_over = env.reset()[1], False
            else:
                _, _, terminated, truncated, info = env.step(int(self._rng.choice(actions)))
                is_over = terminated or truncated
