"""Choose actions in a Gymnasium environment by searching a model of it."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from bandit_core import checks
from games.copied_env import CopiedEnvironment
from games.table_game import TableGame

from .agents import make_agent
from .result import Result

DEFAULT_DISCOUNT = 0.99
_TABLE_AGENT, _COPY_AGENT = "best:sims=3000", "best:sims=100,c=0.5"
# They change nothing that a plan depends on. The time limit is left out, so states can recur.
_ONLOOKERS = (
    *(wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker),
    *(wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.HumanRendering),
)


class Planner:
    """Plans from wherever `env`, which has been reset, now is. It never changes `env`.

    >>> env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    >>> _ = env.reset(seed=0)
    >>> planner = Planner(env, seed=0)
    >>> [env.step(planner.act())[1] for _ in range(6)]
    [0, 0, 0, 0, 0, 1]
    """

    def __init__(
        self,
        env: Any,
        agent: str | None = None,
        *,
        discount: float = DEFAULT_DISCOUNT,
        seed: int | None = None,
    ) -> None:
        if not isinstance(env.action_space, gymnasium.spaces.Discrete):
            raise ValueError(f"planning needs discrete actions, not {env.action_space}")
        layers = list(_layers(env))
        if any(isinstance(each, wrappers.OrderEnforcing) and not each.has_reset for each in layers):
            raise ValueError("reset the environment before planning in it")
        env = next(layer for layer in layers if type(layer) not in _ONLOOKERS)
        self._env, self._copies = env, None
        self._random = random.Random(checks.seeded(seed).item())
        if env is env.unwrapped and hasattr(env, "P") and hasattr(env, "s"):
            game: Any = TableGame.of(env.P, int(env.action_space.n), env.s, discount)
        else:
            game = self._copies = CopiedEnvironment(env, discount)
        agent = agent or (_COPY_AGENT if self._copies else _TABLE_AGENT)
        with self._own_global_randomness():
            self.agent = make_agent(agent, game, seed)

    def prepare(self) -> None:
        """Compile now, so that no step waits for it."""
        with self._own_global_randomness():
            self.agent.prepare()

    def think(self) -> Result:
        if self._copies is None:
            return self.agent.think(int(self._env.s))
        with self._own_global_randomness():
            return self.agent.think(self._copies.snapshot(self._env))

    def act(self) -> int:
        return int(self.think().action)

    @contextlib.contextmanager
    def _own_global_randomness(self) -> Iterator[None]:
        """Some environments draw from `random` or `numpy.random` themselves."""
        pythons, numpys = random.getstate(), np.random.get_state()
        random.seed(self._random.random())
        np.random.seed(self._random.getrandbits(32))
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)


def _layers(env: Any) -> Iterator[Any]:
    """Each wrapper from the outside in, then the environment itself."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env
