"""The planner, given observations, acts on those alone."""

import functools
import json
import os
import sys

import gymnasium
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from support.hidden_games import Tiger

from uct.planning import Planner

LISTEN, STICK, HIT = 2, 0, 1
QUICK = "best:sims=1000,horizon=30"


def tigers_behind_door_1(planner):
    copies, particles = planner._seen.copies, planner._belief.particles
    return sum(copies.thaw(each, planner._belief._rng).tiger for each in particles) / len(particles)


@pytest.mark.parametrize("seed", range(3))
def test_with_a_tiger_it_listens_until_it_is_sure(seed):
    """The shares of the particles follow from Bayes's rule."""
    env = Tiger()
    observation, _ = env.reset(seed=0)
    planner = Planner(env, seed=seed)
    assert planner.act() == 1 - env.tiger
    assert planner.act(observation) == LISTEN
    assert planner.act(1) == LISTEN
    assert tigers_behind_door_1(planner) == pytest.approx(0.85, abs=0.08)
    assert planner.act(0) == LISTEN
    assert tigers_behind_door_1(planner) == pytest.approx(0.5, abs=0.18)
    for _ in range(5):
        action = planner.act(0, taken=LISTEN)
    assert action == 1


def tiger_value(lead, steps):
    """The best return in `steps`, after hearing the tiger `lead` more times behind one door."""
    if not steps:
        return 0
    share = 1 / (1 + (0.15 / 0.85) ** lead)
    same = 0.85 * share + 0.15 * (1 - share)
    more, less = (tiger_value(abs(lead + change), steps - 1) for change in (1, -1))
    return max(110 * share - 100, 0.99 * (same * more + (1 - same) * less) - 1)


@pytest.mark.parametrize("seed", range(2))
def test_the_value_of_listening_is_that_of_dynamic_programming(seed):
    """It is 2.4. Without `bellman`, exploring the doors pulls it below 0."""
    env = Tiger()
    observation, _ = env.reset(seed=0)
    result = Planner(env, "ucb1:sims=20000,horizon=4,bellman=true", seed=seed).think(observation)
    assert result.value == pytest.approx(tiger_value(0, 4), abs=1.5)


def test_a_new_episode_is_noticed():
    env = gymnasium.wrappers.TimeLimit(Tiger(), 9)
    env.reset(seed=0)
    for bare in True, False:
        planner = Planner(env.unwrapped if bare else env, QUICK, seed=0)
        planner.act(env.reset()[0])
        for _ in range(4):
            planner.act(env.step(LISTEN)[0], taken=LISTEN)
        assert planner.act(env.reset()[0]) == LISTEN
        assert tigers_behind_door_1(planner) == pytest.approx(0.5, abs=0.12)


def blackjack_result(observation, hidden):
    env = gymnasium.make("Blackjack-v1")
    env.reset(seed=0)
    env.unwrapped.player, env.unwrapped.dealer = [10, observation[0] - 10], [observation[1], hidden]
    return Planner(env, QUICK, seed=0).think(observation)


def test_in_blackjack_the_hidden_card_changes_nothing():
    low, high = (blackjack_result((17, 10, 0), hidden) for hidden in (6, 10))
    assert (low.action, low.moves) == (STICK, high.moves)


CARDS = [*range(1, 11), 10, 10, 10]


def best_total(total, has_ace):
    return total + 10 if has_ace and total <= 11 else total


@functools.cache
def sticking(own, dealer, has_ace):
    if (theirs := best_total(dealer, has_ace)) < 17:
        return sum(sticking(own, dealer + c, has_ace or c == 1) for c in CARDS) / len(CARDS)
    return 1 if theirs > 21 else (own > theirs) - (own < theirs)


@functools.cache
def values(total, has_ace, shown):
    """Of sticking and of hitting, by dynamic programming. An ace counts 1 in `total`."""
    later = [
        max(values(total + c, has_ace or c == 1, shown)) if total + c < 22 else -1 for c in CARDS
    ]
    return sticking(best_total(total, has_ace), shown, shown == 1), sum(later) / len(CARDS)


@pytest.mark.slow
def test_in_blackjack_it_agrees_with_basic_strategy_where_that_is_not_close():
    env = gymnasium.make("Blackjack-v1")
    env.reset(seed=0)
    planner = Planner(env, seed=0)
    hands = [(10, 0, 6), (12, 0, 9), (13, 0, 7), (16, 0, 5), (18, 0, 10), (5, 1, 8), (9, 1, 4)]
    for total, has_ace, shown in hands:
        stick, hit = values(total, has_ace, shown)
        assert abs(stick - hit) > 0.15
        planner.reset()
        assert planner.act((best_total(total, has_ace), shown, has_ace)) == (hit > stick)


def test_where_the_observation_is_the_state_the_usual_search_is_used():
    env = gymnasium.make("FrozenLake-v1", desc=["SFH", "HFG"], is_slippery=False)
    for given in env, gymnasium.wrappers.TransformReward(env, abs):
        observation, _ = given.reset(seed=0)
        planner, total = Planner(given, seed=0), 0
        for _ in range(3):
            observation, reward, *_ = given.step(planner.act(observation))
            total += reward
        assert total == 1
        assert "_observing" not in vars(planner)


def test_a_table_is_not_used_to_peek():
    class Foggy(FrozenLakeEnv):
        def reset(self, **settings):
            return 0, super().reset(**settings)[1]

    env = Foggy(desc=["GSHSG"], is_slippery=False)
    results = []
    for start in 1, 3:
        env.reset(seed=0)
        env.s = start
        results.append(Planner(env, QUICK, seed=0).think(0).moves)
    assert results[0] == results[1]


def test_an_observation_that_cannot_be_used_is_refused():
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match="not discrete"):
        Planner(env).act(observation)
    with pytest.raises(ValueError, match="is not an observation"):
        env = Tiger()
        reset = env.reset(seed=0)
        Planner(env).act(reset)


@pytest.mark.slow
def test_the_command_peeks_only_if_it_is_told_to(uct):
    def steps(*options):
        command = "plan", "support.hidden_games:Tiger-v0", "--episodes", 2, "--json", "--seed", 0
        found = uct(*command, *options, PYTHONPATH=os.pathsep.join(sys.path))
        return [episode["steps"] for episode in json.loads(found.stdout)["episodes"]]

    assert min(steps()) > 2
    assert steps("--whole-state") == [1, 1]
