"""The planner finds chance, masks and hidden state where they are, however seldom they show."""

import os
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv
from support import environments
from support.environments import GuessNumber, LateCoin, LateSecret, RareTrap

from games.adapters.all_draws import AllDraws
from games.adapters.gym_table import trusted_table
from uct.planning import Planner

PYTHONS, NUMPYS = random.Random(0), np.random.default_rng(0)
SOURCES = {
    "np_random": (lambda env: env.np_random.random(), {}),
    "random": (lambda env: random.random(), {}),
    "np.random": (lambda env: np.random.rand(), {}),
    "a module's Random": (lambda env: PYTHONS.random(), {}),
    "a module's Generator": (lambda env: NUMPYS.random(), {}),
    "a new Generator": (lambda env: np.random.default_rng().random(), {}),
    "the system": (lambda env: os.urandom(1)[0] / 256, {}),
    "its Random": (lambda env: env.own.random(), {"own": random.Random(1)}),
    "its RandomState": (lambda env: env.own[0].rand(), {"own": [np.random.RandomState(1)]}),
    "its Generator": (lambda env: env.own.random(), {"own": np.random.default_rng(1)}),
    "its bits": (lambda env: env.own.random_raw() / 2**64, {"own": np.random.PCG64(1)}),
    "its space": (lambda env: env.own.sample(), {"own": gymnasium.spaces.Discrete(2, seed=1)}),
}
SOLVING = "ucb1:sims=1500,solver=true"


@pytest.mark.parametrize(("draw", "held"), SOURCES.values(), ids=SOURCES)
def test_chance_from_any_source_is_neither_foreseen_nor_proven(draw, held):
    """Were each call of the coin taken to be certain, one of them would seem to pay 1 or both 0."""
    result = Planner(LateCoin(draw, **held).walked(12), SOLVING, seed=0).think()
    assert (result.action, result.proven) == (2, False)
    assert all(0 < move.mean < 0.8 for move in result.moves)


def test_a_step_that_draws_nothing_is_proven():
    planner = Planner(LateCoin(lambda env: 0.0).walked(8), SOLVING, discount=1, seed=0)
    assert planner.think()[1:4] == (1, 1.0, True)


def test_a_function_that_encloses_the_environment_gets_the_copy():
    env, own = LateCoin(None).walked(10), random.Random(1)
    env.draw = lambda _: own.random() if env.place == 12 else None
    result = Planner(env, SOLVING, discount=1, seed=0).think()
    assert (result.proven, result.value) == (False, pytest.approx(0.65, abs=0.1))
    assert own.random() == random.Random(1).random()


def test_what_is_hidden_only_late_stays_hidden():
    env = LateSecret().walked(0)
    planner = Planner(env, "best:sims=1000", discount=1, seed=0)
    results = [planner.think(0)]
    while env.place < env.length:
        results.append(planner.think(env.step(1)[0], taken=1))
    assert results[-1].action == 2
    assert max(result.value for result in results) < 0.75
    assert not any(result.proven for result in results)


@pytest.mark.parametrize("seed", range(3))
def test_what_is_hidden_only_seldom_counts(seed):
    assert Planner(RareTrap().walked(0), seed=seed).act(0) != 0


def numbers_believed(planner):
    copies, belief = planner._seen.copies, planner._belief
    return {copies.thaw(each, belief._rng).unwrapped.number for each in belief.particles}


@pytest.mark.parametrize("has_limit", [False, True])
def test_that_the_episode_goes_on_rules_out_the_states_that_would_have_ended_it(has_limit):
    env = GuessNumber(3, hints=False)
    env = wrappers.TimeLimit(env, 9) if has_limit else env
    env.reset(seed=0)
    env.unwrapped.number = 2
    planner = Planner(env, "best:sims=10,horizon=1", seed=0)
    if not has_limit:
        planner.reset()
    planner.act(0)
    for guess in 0, 1:
        planner.act(env.step(guess)[0], taken=guess)
    assert numbers_believed(planner) == {2}


def test_the_episode_is_not_forgotten_when_no_particle_fits():
    env = GuessNumber(3000)
    env.reset(seed=0)
    planner = Planner(env, "best:sims=10,horizon=1", seed=0)
    planner.reset()
    planner.act(0)
    env.number = min(set(range(1000, 2000)) - numbers_believed(planner))
    for guess in env.number - 1, env.number + 1:
        planner.act(env.step(guess)[0], taken=guess)
    assert numbers_believed(planner) == {env.number}


@pytest.mark.parametrize(
    ("is_thin", "is_proven"),
    [
        (lambda rng: False, True),
        (lambda rng: rng.random() < 1e-9, False),
        (lambda rng: rng.normal() > 6, False),
    ],
)
def test_a_table_proves_nothing_if_a_rare_reset_hides_something(is_thin, is_proven):
    class Thin(FrozenLakeEnv):
        def reset(self, **settings):
            found = super().reset(**settings)
            self.is_thin = is_thin(self.np_random)
            return found

        def step(self, action):
            return 0, -1e12 * action if self.is_thin else action, True, False, {}

    env = Thin(desc=["SG"], is_slippery=False)
    env.reset(seed=0)
    planner = Planner(env, "best:sims=300", discount=1, seed=0)
    assert (planner.think().proven, planner.think(0).proven) == (True, is_proven)


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize("observes", [False, True])
@pytest.mark.parametrize("name", ["MethodPicks", "HiddenPicks", "InfoPicks", "PairPicks"])
def test_a_mask_is_obeyed_at_every_step(name, observes, is_wrapped):
    env = getattr(environments, name)()
    env = wrappers.TransformReward(wrappers.TimeLimit(env, 9), abs) if is_wrapped else env
    env.reset(seed=0)
    planner = Planner(env, "best:sims=200", seed=0)
    assert sum(env.step(planner.act(0 if observes else None))[1] for _ in range(3)) == 6


def test_a_mask_that_cannot_be_obeyed_is_refused():
    env = environments.MethodPicks()
    env.reset()
    env.action_space = gymnasium.spaces.Box(0, 1, (4,))
    with pytest.raises(ValueError, match="needs Discrete or MultiDiscrete actions, not Box"):
        Planner(env)
    env.action_space = gymnasium.spaces.Discrete(5)
    with pytest.raises(ValueError, match="must have 5 entries, not 4"):
        Planner(env)


def test_a_table_keeps_to_a_mask_from_a_method():
    class Fenced(FrozenLakeEnv):
        def action_masks(self):
            return [True, True, self.s != 1, True]

    env = Fenced(desc=["SFG", "FFF"], is_slippery=False)
    env.reset(seed=0)
    assert Planner(env, seed=0).think().value == pytest.approx(0.99**3)


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_a_vector_of_environments_is_refused(mode):
    envs = gymnasium.make_vec("CartPole-v1", 2, mode)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="one environment, not a vector"):
        Planner(envs)
    with pytest.raises(ValueError, match="not 'CartPole-v1'"):
        Planner("CartPole-v1")


class OneHot(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gymnasium.spaces.MultiBinary(16)

    def observation(self, observation):
        return np.eye(16, dtype=np.int8)[observation]


def lake_play(wrap, observes):
    env = wrap(gymnasium.make("FrozenLake-v1"))
    seen, planner, results = env.reset(seed=0)[0], Planner(env, seed=0), []
    for _ in range(5):
        results.append(planner.think(seen if observes else None)._replace(seconds=0))
        seen = env.step(results[-1].action)[0]
    return results


@pytest.mark.parametrize("observes", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.FlattenObservation,
        OneHot,
        lambda env: wrappers.RecordEpisodeStatistics(wrappers.ClipReward(OneHot(env), 0, 1)),
    ],
)
def test_a_wrapper_that_loses_nothing_changes_no_plan(wrap, observes):
    assert lake_play(wrap, observes) == lake_play(lambda env: env, observes)


def test_a_wrapper_that_hides_the_state_is_not_seen_through():
    def plan(start):
        env = FrozenLakeEnv(desc=["GSHSG"], is_slippery=False)
        env = wrappers.TransformObservation(env, lambda square: square % 2, env.observation_space)
        env.reset(seed=0)
        env.unwrapped.s = start
        return Planner(env, "best:sims=300", seed=0).think(1).moves

    assert plan(1) == plan(3)


def listed(table, state, action):
    game = table.game
    pair = state * game.max_actions + action
    return game.transitions[game.firsts[pair] : game.firsts[pair + 1]].tolist()


@pytest.mark.parametrize("env", [FrozenLakeEnv(map_name="8x8"), TaxiEnv(is_rainy=True)], ids=str)
def test_the_table_of_gymnasiums_own_step_is_its_own_table(env):
    env.reset(seed=0)
    table = trusted_table(env, 1)
    for state, action in np.argwhere(table.game.masks).tolist():
        difference = {}
        for chance, following, reward, ends in env.P[state][action]:
            outcome = -1 if ends else following, reward
            difference[outcome] = difference.get(outcome, 0) + chance
        for chance, *outcome in listed(table, state, action):
            difference[tuple(outcome)] -= chance
        assert max(map(abs, difference.values())) < 1e-12


def test_a_rare_outcome_that_its_own_table_lacks_is_listed():
    class Thin(FrozenLakeEnv):
        def step(self, action):
            if self.s == 1 and self.np_random.random() < 1e-7:
                return 1, -1e9, True, False, {}
            return super().step(action)

    env = Thin(desc=["SFG", "FFF"], is_slippery=False)
    env.reset(seed=0)
    assert listed(trusted_table(env, 1), 1, 2) == [(1e-7, -1, -1e9), (1 - 1e-7, -1, 1.0)]


@pytest.mark.parametrize(
    "reward",
    [
        lambda env: env.np_random.normal(),
        lambda env: env.np_random.random() * 2,
        lambda env: random.random() < 1e-9,
        lambda env: env.flags.reverse() or env.flags[0],
        lambda env: env.lastaction == 0,
    ],
)
def test_a_step_with_memory_or_with_draws_that_cannot_be_listed_has_no_table(reward):
    env = FrozenLakeEnv(desc=["SG"], is_slippery=False)
    env.reset(seed=0)
    env.flags = [0, 1]
    env.step = lambda action: (0, reward(env), False, False, {})
    assert trusted_table(env, 1) is None
    env.step = lambda action: (0, env.flags[0], False, False, {})
    assert trusted_table(env, 1)


def test_all_ways_of_a_call_have_their_exact_probabilities():
    rng, chances = AllDraws(), {}

    def call():
        draw = rng.random()
        if draw < 0.5:
            return "low" if draw <= 0.1 else rng.integers(1, 3) + rng.choice(2)
        return rng.choice(["a", "b", "c"], p=[0.2, 0, 0.8])

    for chance, found in rng.ways(call):
        chances[found] = chances.get(found, 0) + chance
    assert chances == pytest.approx({"low": 0.1, 1: 0.1, 2: 0.2, 3: 0.1, "a": 0.1, "c": 0.4})
    with pytest.raises(ValueError, match="too many"):
        list(rng.ways(lambda: list(iter(lambda: rng.integers(2), 1))))
