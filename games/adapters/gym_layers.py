"""An environment's wrappers, and which of them a plan can leave out."""

import copy
from collections.abc import Iterator

import gymnasium
from gymnasium import wrappers

from bandit_core.support.checks import shown

from .gym_freezer import Env

# They change nothing that a plan depends on. The time limit is left out, so states can recur.
_PASSIVE = (
    *(wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker),
    *(wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.HumanRendering),
    wrappers.RenderCollection,
)
# A wrapper that inherits one of these is never shown what a passive one adds to a step.
_PLAIN_STEPS = (
    *(gymnasium.Wrapper.step, gymnasium.ObservationWrapper.step),
    *(gymnasium.ActionWrapper.step, gymnasium.RewardWrapper.step),
)
# A wrapper's link and records, and what only rendering or a random draw changes.
_NOT_STATE = frozenset(
    {"env", "_cached_spec", "_saved_kwargs", "taxi_orientation", "_np_random", "_np_random_seed"}
)


def check_environment(env: object) -> None:
    if isinstance(env, gymnasium.vector.VectorEnv):
        raise ValueError(
            "a planner takes one environment, not a vector of them: make it with gymnasium.make, "
            "or give each of a SyncVectorEnv's envs a planner of its own"
        )
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"env must be one environment, as gymnasium.make gives, not {shown(env)}")
    if any(type(each) is wrappers.OrderEnforcing and not each.has_reset for each in layers(env)):
        raise ValueError("reset the environment before planning in it")


def layers(env: Env) -> Iterator[Env]:
    """Each wrapper from the outside in, then the environment itself."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env


def stripped(env: Env, keeps_observations: bool) -> Env:
    """`env` without the wrappers that make no difference. It is for copying, and not to be run."""
    if not isinstance(env, gymnasium.Wrapper):
        return env
    step = getattr(env.step, "__func__", None)
    only_observes = step is gymnasium.ObservationWrapper.step and not hasattr(env, "action_masks")
    if type(env) in _PASSIVE or (only_observes and not keeps_observations):
        return stripped(env.env, keeps_observations)
    if step not in _PLAIN_STEPS:
        return env
    relinked = copy.copy(env)
    relinked.env = stripped(env.env, keeps_observations=True)
    return relinked


def attributes_of(env: Env) -> dict[tuple[int, str], object]:
    """What makes up its state, by the depth of the layer and the name."""
    inwards = [each for each in layers(env) if type(each) is not wrappers.PassiveEnvChecker]
    return {
        (depth, name): value
        for depth, layer in enumerate(reversed(inwards))
        for name, value in vars(layer).items()
        if name not in _NOT_STATE and not isinstance(value, gymnasium.Space)
    }
