"""The table of transitions of an environment whose whole state is a number, `s`.

Its own table, `P`, only says how many states there are, since a subclass or a wrapper may step
otherwise. Each step is instead taken on a copy, in every way that its draws can go.
"""

import collections
import contextlib
import copy
import operator
from collections.abc import Callable, Sequence, Sized
from types import FunctionType, MethodType
from typing import cast

from gymnasium.envs.registration import EnvSpec

from ..contents import contents_of, is_immutable
from ..game import AnyState
from .all_draws import AllDraws
from .gym_copies import CopiedEnvironment, Env, Info, actions_of, observation_key
from .gym_layers import attributes_of
from .hidden_chance import draws_at_random
from .table import ENDED, TableGame

_SAMPLED_RESETS = 300
_NOT_MEMORY = {(0, "s"), (0, "lastaction"), (0, "P")}
_Transition = tuple[float, int, float, bool]


class TabularEnv(Env):
    """For type checks: what Gymnasium's toy-text environments have beside the usual."""

    P: Sized
    s: int  # the present state
    action_mask: Callable[[int], object]


class NotATable(Exception):
    """A step depends on more than the state, the action and draws that can be listed."""


def trusted_table(env: Env, discount: float) -> "Table | None":
    """None if the environment has no such table, and so has to be copied."""
    inner = env.unwrapped
    if not (actions_of(env) and hasattr(inner, "s") and isinstance(vars(inner).get("P"), Sized)):
        return None
    try:
        return Table(env, discount)
    except Exception:  # of any kind, as from a step in a state that cannot be reached
        return None


class Table:
    game: TableGame
    #: If not, a rare reset may hide something, and nothing is proven from an observation.
    knows_all_resets = False

    def __init__(self, real: Env, discount: float) -> None:
        self._real = cast(TabularEnv, real.unwrapped)
        self._own_table, self._real_memory = copy.deepcopy(self._real.P), _Memory(real)
        self._copies, self._draws = CopiedEnvironment(real, discount), AllDraws()
        self._env = self._copies.thaw(self._copies.start, self._draws)
        self._inner = cast(TabularEnv, self._env.unwrapped)
        self._states: dict[int, int] | None = {}  # by the hashes of their observations
        self._allowed = self._masks()
        self._dead_ends = {state for state, allowed in enumerate(self._allowed) if not allowed}
        if draws_at_random(lambda rng: self._tabulate(discount)):
            raise NotATable

    def is_outdated(self, real: Env) -> bool:
        """Some environments draw a new map at each reset."""
        return not (self._real_memory.is_as_in(real) and _are_equal(self._real.P, self._own_table))

    def state_given(self, observation: AnyState) -> int | None:
        """The state that it shows, or None if that is unknown. With none, the real state."""
        state: int | None = int(self._real.s)
        if observation is not None:
            state = (self._states or {}).get(_key(observation))
        return ENDED if state in self._dead_ends else state

    @property
    def shows_state(self) -> bool:
        return self._states is not None

    def watch_resets(self) -> None:
        """Go through every way that a reset can go, or else through a sample of them."""
        with contextlib.suppress(Exception):  # of any kind, as from arithmetic with a listed draw
            ways = self._draws.ways(self._watch_reset)
            self.knows_all_resets = not draws_at_random(lambda rng: list(ways))
        for _ in range(0 if self.knows_all_resets else _SAMPLED_RESETS):
            self._watch_reset()

    def _watch_reset(self) -> None:
        """Add a first observation. A new `P` is there for all to see; other changes are hidden."""
        seen = self._env.reset()[0]
        is_same = self._memory.is_as_in(self._env)
        if self._states is None or (is_same and self._states.get(_key(seen)) == self._inner.s):
            return
        if _are_equal(self._inner.P, self._own_table):
            self._note(seen)
            self._states = self._states if is_same else None

    def _masks(self) -> list[Sequence[int]]:
        """A masked action must not even be tried, so they are needed before any step."""
        copies, inner, found = self._copies, self._inner, []
        fresh = copies.thaw(copies.start, self._draws)
        copies.allowed(fresh, fresh.reset()[1])
        for state in range(len(inner.P)):
            inner.s = state
            # Taxi's `info` gets its mask from this method. `_step` checks that it is the same.
            info: Info = {"action_mask": inner.action_mask(state)} if copies.needs_info else {}
            found.append(copies.allowed(self._env, info))
        return found

    def _tabulate(self, discount: float) -> None:
        self._memory, actions = _Memory(self._env), actions_of(self._env)
        table = {
            state: {action: self._transitions(state, action) for action in actions}
            for state in range(len(self._allowed))
        }
        if not _are_equal(self._inner.P, self._own_table):
            raise NotATable
        self.game = TableGame.of(table, actions, operator.index(self._real.s), discount)
        for mask, allowed in zip(self.game.masks, self._allowed, strict=True):
            mask[:] = [action in allowed or not allowed for action in actions]

    def _transitions(self, state: int, action: int) -> list[_Transition]:
        if action not in self._allowed[state]:
            return [(1.0, state, 0.0, True)]
        chances = collections.defaultdict[tuple[int, float, bool], float](float)
        for chance, outcome in self._draws.ways(lambda: self._step(state, action)):
            chances[outcome] += chance
        return [(chance, *outcome) for outcome, chance in chances.items()]

    def _step(self, state: int, action: int) -> tuple[int, float, bool]:
        env, inner = self._env, self._inner
        inner.s = state
        vars(inner).pop("lastaction", None)  # so that a step which reads it fails
        seen, reward, terminated, truncated, info = env.step(action)
        if not self._memory.is_as_in(env):
            raise NotATable
        if terminated or truncated:
            return 0, float(reward), True
        if tuple(self._copies.allowed(env, info)) != tuple(self._allowed[inner.s]):
            raise NotATable
        self._note(seen)
        return operator.index(inner.s), float(reward), not self._allowed[inner.s]

    def _note(self, observation: AnyState) -> None:
        state, key = int(self._inner.s), _key(observation)
        if self._states is not None and self._states.setdefault(key, state) != state:
            self._states = None


class _Memory:
    """All that an environment holds now beside its state, and that a step could remember."""

    def __init__(self, env: Env) -> None:
        self._attributes = _memory_of(env)
        self._contents = {key: _contents(value) for key, value in self._attributes.items()}
        self._mutable = [key for key, value in self._attributes.items() if not is_immutable(value)]

    def is_as_in(self, env: Env) -> bool:
        now, before = _memory_of(env), self._attributes
        if now.keys() != before.keys():
            return False
        replaced = [key for key, value in now.items() if value is not before[key]]
        return all(_contents(now[key]) == self._contents[key] for key in replaced + self._mutable)


def _key(observation: AnyState) -> int:
    """Whole observations, such as one-hot vectors, would take too much memory."""
    return hash(repr(observation_key(observation)))


def _memory_of(env: Env) -> dict[tuple[int, str], object]:
    return {key: value for key, value in attributes_of(env).items() if key not in _NOT_MEMORY}


def _contents(value: object) -> object:
    """A function may enclose the environment, whose state would then count too."""
    return value if isinstance(value, FunctionType | MethodType | EnvSpec) else contents_of(value)


def _are_equal(table: object, other: object) -> bool:
    try:
        return bool(table == other)
    except ValueError:  # it holds arrays
        return contents_of(table) == contents_of(other)
