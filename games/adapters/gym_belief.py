"""The states that an environment may be in, given what it has shown (Silver and Veness 2010).

They are *particles*: copies that were reset and stepped with the planner's own random numbers, and
that gave the same observations. Nothing is read from the real environment.
"""

import copy
import itertools
import operator
import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from ..game import AnyAction, AnyState
from .gym_copies import Copies, Env, Info, Snapshot, observation_key
from .hidden_chance import draws_at_random

_PARTICLES, _MOST_PARTICLES = 300, 1000  # the least that is aimed at; the most that are kept
_ENOUGH_TRIES, _MOST_TRIES = 2000, 20_000  # if some particles have been found; if none has
_ENOUGH_CALLS, _MOST_CALLS = 10_000, 100_000  # the same, of `reset` and `step` in replays
_MOST_REDRAWS = 8  # for one more particle
_Move = Callable[[Env], tuple[AnyState, ...]]


def is_discrete(space: gymnasium.Space[AnyState]) -> bool:
    """Whether two observations from it can be expected ever to be equal."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(map(is_discrete, space.values() if isinstance(space, Mapping) else space))
    return isinstance(space, spaces.Text) or np.dtype(space.dtype or float).kind in "biu"


class _Draws(np.random.Generator):
    """Gives each use a seed of its own, so that one draw can be changed and the others kept."""

    seeds: list[int]
    uses: int

    def __getattribute__(self, name: str) -> object:
        own = super().__getattribute__("__dict__")
        if name not in own:
            if own["uses"] == len(own["seeds"]):
                own["seeds"].append(random.getrandbits(128))
            own["start"]["state"]["state"] = own["seeds"][own["uses"]]
            own["bits"].state, own["uses"] = own["start"], own["uses"] + 1
        return super().__getattribute__(name)


class _Reset(NamedTuple):
    """A live copy that has just been reset, what it showed, and the seeds of its draws."""

    env: Env
    info: Info
    shown: Hashable
    seeds: list[int]


class Belief:
    """It draws from the `random` module too, which the planner has seeded."""

    def __init__(self, copies: Copies, seed: int) -> None:
        self._copies, self._rng = copies, np.random.default_rng(seed)
        self._draws = _Draws(bits := np.random.PCG64(seed))
        self._draws.bits, self._draws.start = bits, bits.state  # type: ignore[attr-defined]
        self._most_draws, self._before_reset = 1, copies.start
        self.particles: list[Snapshot] = []
        # This episode's actions, with None for its reset, and what each has shown.
        self._history: list[tuple[AnyAction, Hashable]] = []
        #: Whether nothing has been drawn in this episode, so that the one particle is the state.
        self.is_exact = False

    def any_start(self) -> Snapshot:
        return self._particle(self._reset([]))

    def start(self, observation: AnyState, present: Snapshot) -> None:
        """Take the first observation of an episode. Copies of `present` are reset to match it."""
        shown, found = (observation_key(observation), tuple(present.allowed)), list[_Reset]()
        self._before_reset, self._history, self.is_exact = present, [(None, shown)], True
        if self._takes_only_outcome(present, operator.methodcaller("reset"), observation, present):
            return
        self.is_exact = False
        for _ in self._tries(found):
            if (reset := self._reset([])).shown == shown:
                found.append(reset)
        self.particles = list(map(self._particle, found)) or self._met_in_play(shown)
        if not self.particles:
            raise ValueError(
                f"no copy of the environment has given this observation in {_MOST_TRIES:,} tries: "
                "to plan from the whole state, call act() with none, or add --whole-state"
            )
        for number in range(_PARTICLES - len(found) if found else 0):
            place = number % len(found)
            for _ in range(min(self._most_draws, _MOST_REDRAWS)):
                # Metropolis's method: any change that keeps the observation is accepted.
                if (changed := self._redrawn(found[place])).shown == shown:
                    found[place] = changed
            self.particles.append(self._particle(found[place]))

    def follow(
        self, action: AnyAction, observation: AnyState, present: Snapshot, is_same_episode: bool
    ) -> None:
        """Take the next one. Unless `is_same_episode`, the step may have ended it, and a reset have
        followed. If the episode cannot have gone on to this observation, another has begun.
        """
        shown, found = (observation_key(observation), tuple(present.allowed)), list[Snapshot]()
        self._history.append((copy.deepcopy(action), shown))
        first, step = self.particles[0], operator.methodcaller("step", action)
        if self.is_agreed() and self._takes_only_outcome(first, step, observation, present):
            return
        self.is_exact = False
        random.shuffle(self.particles)
        goes_on = is_found_in_play = False
        for tries, particle in zip(self._tries(found), itertools.cycle(self.particles)):
            env = self._copies.thaw(particle, self._rng)
            seen, _, terminated, truncated, info = env.step(action)
            is_over = terminated or truncated
            if is_reset := is_over and not is_same_episode:
                seen, info = env.reset()
            if (is_reset or not is_over) and self._shown(env, seen, info) == shown:
                found.append(self._copies.snapshot(env, info))
                is_found_in_play |= not is_over
            goes_on |= not is_over
            # Where observations have always told the state, a rare one is not worth waiting for.
            is_told = tries == _PARTICLES and len(set(found)) == 1 and not self._copies.hides_state
            if is_told or (tries == len(self.particles) + _PARTICLES and not goes_on):
                break
        if is_found_in_play or (is_same_episode and (found := self._replayed())):
            self.particles = found
        else:
            self.start(observation, present)

    def _replayed(self) -> list[Snapshot]:
        """New particles, for when none of the old ones fits: copies that repeat the episode."""
        found, calls = list[Snapshot](), 0
        while calls < (_ENOUGH_CALLS if found else _MOST_CALLS) and len(found) < _PARTICLES:
            env = self._copies.thaw(self._before_reset, self._rng)
            for action, shown in self._history:
                seen, *between, info = env.reset() if action is None else env.step(action)
                calls += 1
                if any(between[1:]) or self._shown(env, seen, info) != shown:
                    break
            else:
                found.append(self._copies.snapshot(env, info))
        return found

    def is_agreed(self) -> bool:
        """Whether all particles are the same state."""
        return self.particles.count(self.particles[0]) == len(self.particles)

    def _takes_only_outcome(
        self, state: Snapshot, move: _Move, observation: AnyState, present: Snapshot
    ) -> bool:
        """If a step or a reset from `state` draws nothing, and fits, one particle is enough."""
        found: list[Snapshot] = []

        def try_once(rng: np.random.Generator) -> None:
            seen, *between, info = move(env := self._copies.thaw(state, rng))
            if not any(between[1:]) and observation_key(seen) == observation_key(observation):
                found.append(self._copies.snapshot(env, info))

        if draws_at_random(try_once) or not found or found[0].allowed != present.allowed:
            return False
        self.particles = found
        return True

    def _tries(self, found: Sequence[object]) -> Iterator[int]:
        for tries in range(_MOST_TRIES):
            if len(found) >= (1 if tries >= _ENOUGH_TRIES else _MOST_PARTICLES):
                return
            yield tries

    def _shown(self, env: Env, observation: AnyState, info: Info) -> Hashable:
        return observation_key(observation), tuple(self._copies.allowed(env, info))

    def _particle(self, reset: _Reset) -> Snapshot:
        return self._copies.snapshot(reset.env, reset.info)

    def _reset(self, seeds: list[int]) -> _Reset:
        draws = self._draws
        draws.seeds, draws.uses = seeds, 0
        observation, info = (env := self._copies.thaw(self._before_reset, draws)).reset()
        self._most_draws = max(self._most_draws, draws.uses)
        return _Reset(env, info, self._shown(env, observation, info), seeds)

    def _redrawn(self, reset: _Reset) -> _Reset:
        seeds = reset.seeds.copy()
        if (place := random.randrange(self._most_draws)) < len(seeds):
            seeds[place] = random.getrandbits(128)
        return self._reset(seeds)

    def _met_in_play(self, shown: Hashable) -> list[Snapshot]:
        """For a planner that has joined an episode late, or has lost track of it."""
        found = list[Snapshot]()
        for env, seen, info, is_over in self._copies.random_play(self._rng, _MOST_TRIES):
            if not is_over and self._shown(env, seen, info) == shown:
                found.append(self._copies.snapshot(env, info))
                if len(found) == _PARTICLES:
                    break
        return found
