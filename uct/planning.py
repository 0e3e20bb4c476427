"""Choose actions in a Gymnasium environment by searching a model of it."""

import contextlib
import functools
import random
from collections.abc import Iterator
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from bandit_core.support import checks
from bandit_core.support.checks import shown
from games.adapters.gym_belief import Belief, is_discrete
from games.adapters.gym_continuous import ContinuousEnvironment
from games.adapters.gym_copies import CopiedEnvironment, Copies, Env, Info, Snapshot, actions_of
from games.adapters.gym_layers import check_environment, layers, stripped
from games.adapters.gym_masks import MaskFinder
from games.adapters.gym_observed import ObservedEnvironment, ObservedGame
from games.adapters.gym_table import trusted_table
from games.game import AnyAction, AnyState

from .agents import Agent, make_agent
from .search.result import Result

DEFAULT_DISCOUNT = 0.99
_TABLE_AGENT = "best:sims=3000"
_DISCRETE_AGENT = "best:sims=300"
_COPY_AGENT = "best:sims=100,c=0.5"
_CONTINUOUS_AGENT = "best:sims=200,horizon=20"
_OBSERVING_AGENT = "best:sims=3000,horizon=30,bellman=true,c=1.4"


class _Settings(NamedTuple):
    spec: str | None
    discount: float
    seed: int | None


class _Step(NamedTuple):
    """The last choice from an observation, and what the environment's wrappers then showed."""

    action: AnyAction
    steps: int | None  # in the episode, if a time limit counts them
    source: np.random.Generator  # which a reset with a seed replaces


class Planner:
    """Chooses actions in `env`, which has been reset, and which it never changes.

    `act(observation)` plans from this episode's observations alone. `act()` plans from the whole
    state of `env`, with anything that those hide.

    >>> env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    >>> _ = env.reset(seed=0)
    >>> planner = Planner(env, seed=0)
    >>> [env.step(planner.act())[1] for _ in range(6)]
    [0, 0, 0, 0, 0, 1]

    Args:
        env: A Gymnasium environment. If its state is a number, as in FrozenLake, a table of its
            transitions is searched, and otherwise copies of it are.
        agent: The search's spec. The default is `best`, with a budget that suits the environment.
        discount: What a reward is worth for each step that it lies ahead.
        seed: The same seed gives the same actions.
    """

    _last: _Step | None

    def __init__(
        self,
        env: Env,
        agent: str | None = None,
        *,
        discount: float = DEFAULT_DISCOUNT,
        seed: int | None = None,
    ) -> None:
        check_environment(env)
        self._env, self._settings = env, _Settings(agent, discount, seed)
        self._time_limit = next((each for each in layers(env) if type(each) is TimeLimit), None)
        self._random = random.Random(checks.seeded(seed).item())
        self._is_told_of_resets = False
        self._take_model()

    @property
    def agent(self) -> Agent:
        """The one that plans from the whole state."""
        return self._whole.agent

    def prepare(self, observes: bool = False) -> None:
        """Compile now, so that no step waits for it. `observes` says which `act` will be called."""
        with self._own_global_randomness():
            model = self._seen if observes else self._whole
            model.agent.prepare()
            if observes and not (model.table and model.table.shows_state):
                self._observing[1].prepare()

    def reset(self) -> None:
        """Say that the next observation is the first of an episode.

        Without this call the planner goes by the environment's time limit, by a new seed, or by
        whether the episode could have gone on to give that observation.
        """
        self._last, self._is_told_of_resets = None, True

    def think(
        self, observation: AnyState = None, *, info: Info | None = None, taken: AnyAction = None
    ) -> Result:
        """Search from the present state, or from all that agree with the observations so far.

        Args:
            observation: What the last `step` or `reset` gave. It must be discrete.
            info: The same call's `info`. It is needed only for its `action_mask`, and only where
                the planner cannot find that by repeating the step on a copy.
            taken: The action that led to `observation`, if it was not the planner's own choice.
        """
        if observation is not None:
            self._check(observation)
        if (self._whole if observation is None else self._seen).is_outdated():
            self._take_model()
        model = self._whole if observation is None else self._seen
        if model.table and (state := model.table.state_given(observation)) is not None:
            self._last = self._last if observation is None else None
            result = model.agent.think(state)
            return result._replace(
                action=result.action + model.table.game.first_action,
                proven=result.proven and (observation is None or model.table.knows_all_resets),
            )
        with self._own_global_randomness():
            if observation is None:
                return model.think_in_copies(info)
            return self._think_from(observation, model.present(info), taken)

    def act(
        self, observation: AnyState = None, *, info: Info | None = None, taken: AnyAction = None
    ) -> AnyAction:
        """The action that `think` chooses."""
        return self.think(observation, info=info, taken=taken).action

    def _check(self, observation: AnyState) -> None:
        space = self._env.observation_space
        if not is_discrete(space):
            raise ValueError(
                f"no copy can match an observation from {shown(space)}, which is not discrete: "
                "call act() with none, to plan from the whole state"
            )
        if observation not in space:
            raise ValueError(f"{shown(observation)} is not an observation from {shown(space)}")

    def _think_from(self, observation: AnyState, present: Snapshot, taken: AnyAction) -> Result:
        last, belief, self._last = self._last, self._belief, None
        steps, source = getattr(self._time_limit, "_elapsed_steps", None), self._env.np_random
        if last is None or last.source is not source or steps == 0:
            belief.start(observation, present)
        elif steps is None or steps != last.steps:
            action = last.action if taken is None else taken
            is_same_episode = self._is_told_of_resets or steps is not None
            belief.follow(action, observation, present, is_same_episode)
        result = self._think_if_all_is_shown(present) or self._think_with_particles()
        self._last = _Step(result.action, steps, source)
        return result

    def _think_if_all_is_shown(self, present: Snapshot) -> Result | None:
        """The usual search, unless it or the particles have met two states that look alike."""
        copies, belief = self._seen.copies, self._belief
        copies.hides_state |= bool(self._seen.table) or not belief.is_agreed()
        if copies.hides_state:
            return None
        copies.is_watching = True
        try:
            result = self._seen.agent.think(belief.particles[0])
        finally:
            copies.is_watching = False
        # Particles are a sample, which may have missed a rare state.
        is_exact = belief.is_exact and belief.particles[0] == present
        result = result._replace(proven=result.proven and is_exact)
        return None if copies.hides_state else result

    def _think_with_particles(self) -> Result:
        rules, agent = self._observing
        result = agent.think(rules.root(self._belief.particles))
        return result._replace(action=rules.real_action(result.action))

    def _take_model(self) -> None:
        for name in ("_seen", "_belief", "_observing"):
            vars(self).pop(name, None)
        with self._own_global_randomness():
            self._whole = _Model(self._env, self._settings, keeps_observations=False)
        self._last = None

    # The parts that only planning from observations needs.

    @functools.cached_property
    def _seen(self) -> "_Model":
        model = self._whole
        with self._own_global_randomness():
            if type(stripped(self._env, True)) is not type(stripped(self._env, False)):
                model = _Model(self._env, self._settings, keeps_observations=True)
            if model.table:
                model.table.watch_resets()
        return model

    @functools.cached_property
    def _belief(self) -> Belief:
        return Belief(self._seen.copies, self._random.getrandbits(64))

    @functools.cached_property
    def _observing(self) -> tuple[ObservedEnvironment, Agent]:
        rules = ObservedEnvironment(self._seen.copies, self._belief.any_start())
        spec, _, seed = self._settings
        return rules, make_agent(spec or _OBSERVING_AGENT, ObservedGame(rules), seed)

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


class _Model:
    """An environment as a game, which is a table or else copies, and an agent for that game."""

    def __init__(self, env: Env, settings: _Settings, keeps_observations: bool) -> None:
        self._real = functools.partial(stripped, env, keeps_observations)
        spec, self._discount, seed = settings
        self.table = trusted_table(self._real(), self._discount)
        if self.table:
            self.agent = make_agent(spec or _TABLE_AGENT, self.table.game, seed)
            return
        self.copies.start, default = self._masks.any_start(), _CONTINUOUS_AGENT
        if actions_of(env):
            space = stripped(env, keeps_observations=False).observation_space
            default = _DISCRETE_AGENT if type(space) is gymnasium.spaces.Discrete else _COPY_AGENT
        self.agent = make_agent(spec or default, self.copies, seed)

    @functools.cached_property
    def copies(self) -> Copies:
        env = self._real()
        return (CopiedEnvironment if actions_of(env) else ContinuousEnvironment)(
            env, self._discount
        )

    @functools.cached_property
    def _masks(self) -> MaskFinder:
        return MaskFinder(self.copies)

    def is_outdated(self) -> bool:
        return self.table is not None and self.table.is_outdated(self._real())

    def present(self, info: Info | None) -> Snapshot:
        return self._masks.present(self._real(), info)

    def think_in_copies(self, info: Info | None) -> Result:
        needed_info = self.copies.needs_info
        result = self.agent.think(self.present(info))
        if info is None and self.copies.needs_info and not needed_info:
            self._masks.forget()  # the search has met the first mask, so the root may have one too
            return self.think_in_copies(info)
        return result
