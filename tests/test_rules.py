import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from support.rules import FLAT_RULES

from bandit_core import KLUCB, UCB1, Bandit, BayesUCB, EpsilonGreedy, Gittins, Thompson, UCBTuned
from bandit_core.rule import Rule

rewards = st.lists(st.sampled_from([0, 0.5, 1]) | st.floats(0, 1), min_size=1, max_size=30)


def fed(rule, histories):
    bandit = Bandit(rule, len(histories), seed=0)
    for arm, history in enumerate(histories):
        for reward in history:
            bandit.update(arm, reward)
    return bandit


def kl_ucb(x, t, c=1):
    def excess(q):
        divergence = special.rel_entr(x.mean(), q) + special.rel_entr(1 - x.mean(), 1 - q)
        return len(x) * divergence - c * math.log(t)

    top = 1 - 1e-13
    return 1 if x.mean() > top or excess(top) < 0 else optimize.brentq(excess, x.mean(), top)


def bayes_ucb(x, t):
    posterior = stats.beta(2 + x.sum(), 3 + len(x) - x.sum())
    return posterior.mean() + 0.5 * math.sqrt(math.log(t)) * posterior.std()


def ucb_tuned(x, t):
    exploration = math.log(t) / len(x)
    return x.mean() + math.sqrt(exploration * min(0.25, x.var() + math.sqrt(2 * exploration)))


@pytest.mark.parametrize(
    ("rule", "formula"),
    [
        (UCB1(), lambda x, t: x.mean() + math.sqrt(2 * math.log(t) / len(x))),
        (UCBTuned(), ucb_tuned),
        (BayesUCB(c=0.5, a=2, b=3), bayes_ucb),
        (KLUCB(), kl_ucb),
    ],
)
@given(histories=st.lists(rewards, min_size=2, max_size=20), repeats=st.sampled_from([1, 1, 40]))
def test_scores_follow_the_formulas_and_the_best_is_chosen(rule, formula, histories, repeats):
    histories[0] = histories[0] * repeats
    bandit, pulls = fed(rule, histories), sum(map(len, histories))
    expected = [formula(np.array(history, float), pulls) for history in histories]
    assert list(bandit.scores().values()) == pytest.approx(expected, abs=2e-6)
    assert expected[bandit.select()] == pytest.approx(max(expected), abs=4e-6)


@pytest.mark.parametrize("c", [0, 1e-9, 1e-6, 1e-4, 1e-3, 0.01, 0.1, 0.3, 1, 3, 1e6])
def test_kl_ucb_is_precise_for_any_mean_and_divergence(c):
    small = np.geomspace(1e-9, 0.4, 20)
    means = [0, *small, *(1 - small), 1]
    scores = fed(KLUCB(c), [[mean] for mean in means]).scores()
    expected = [kl_ucb(np.array([mean]), len(means), c) for mean in means]
    assert list(scores.values()) == pytest.approx(expected, abs=1e-7 if c else 1e-6)


def test_an_untried_arm_comes_first_and_no_index_goes_stale():
    bandit = Bandit(UCB1(), ["a", "b", "c"], seed=0)
    bandit.update("a", 0)
    bandit.update("b", 1)
    assert bandit.select() == "c"
    bandit.update("c", 0)
    for _ in range(100):
        bandit.update("b", 1)
    assert bandit.scores()["a"] == pytest.approx(math.sqrt(2 * math.log(103)))


@pytest.mark.parametrize("rule", FLAT_RULES)
@pytest.mark.parametrize("arms", [3, 19])
def test_ties_break_at_random(rule, arms):
    bandit = fed(rule(), [[0.5] * 50] * arms)
    counts = Counter(bandit.select() for _ in range(3000))
    assert stats.chisquare([counts[arm] for arm in range(arms)]).pvalue > 1e-3


@pytest.mark.parametrize("rule", FLAT_RULES)
def test_fractional_rewards_are_learnt(rule):
    bandit, chosen = Bandit(rule(), 2, seed=0), []
    for _ in range(1000):
        chosen.append(bandit.select())
        bandit.update(chosen[-1], (0.3, 0.7)[chosen[-1]])
    assert np.mean(chosen) > 0.85


@pytest.mark.parametrize("rule", FLAT_RULES)
def test_only_available_arms_are_chosen(rule):
    bandit = fed(rule(), [[0]] * 9 + [[1] * 20, []])
    assert {bandit.select(available=[1, 8]) for _ in range(100)} == {1, 8}
    with pytest.raises(ValueError, match="available"):
        bandit.select(available=[])


def test_thompson_picks_an_arm_as_often_as_it_is_likely_to_be_best():
    bandit = fed(Thompson(), [[1], [0]])  # Beta(2, 1) beats Beta(1, 2) five times in six
    assert np.mean([bandit.select() for _ in range(6000)]) == pytest.approx(1 / 6, abs=0.015)


def test_thompson_draws_exactly_beside_arms_that_are_not_available():
    bandit = fed(Thompson(), [[], [1], [], [0], []])
    chosen = [bandit.select(available=[1, 3]) for _ in range(6000)]
    assert chosen.count(3) / 6000 == pytest.approx(1 / 6, abs=0.015)


def test_epsilon_greedy_explores_at_its_rate():
    bandit = fed(EpsilonGreedy(c=1, d=0.2), [[1] * 100, [0] * 100])  # 2 / (0.04 * 200) = 1/4
    assert np.mean([bandit.select() for _ in range(6000)]) == pytest.approx(1 / 8, abs=0.015)


def test_a_rule_that_scores_nan_still_picks_an_available_arm():
    @dataclass(frozen=True)
    class Broken(Rule):
        def score(self, arms, pulls, rng):
            return arms.mean * math.nan

    assert fed(Broken(), [[1]] * 11).select(available=[9]) == 9


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: UCB1(-1),
        lambda: UCB1(math.nan),
        lambda: UCB1("1"),
        lambda: UCB1(10**400),
        lambda: UCBTuned(math.inf),
        lambda: KLUCB(None),
        lambda: Thompson(a=0),
        lambda: BayesUCB(b=-1),
        lambda: EpsilonGreedy(d=0),
        lambda: Gittins(discount=1),
        lambda: Gittins(horizon=0),
        lambda: Gittins(discount=0.9, horizon=10),
        lambda: Bandit(UCB1, 3),
        lambda: Bandit(UCB1(), 0),
        lambda: Bandit(UCB1(), 10**12),
        lambda: Bandit(UCB1(), ["a", "a"]),
        lambda: Bandit(UCB1(), 3, seed=-1),
        lambda: Bandit(UCB1(), 3).update(3, 1),
        lambda: Bandit(UCB1(), 3).update(0, 5),
        lambda: Bandit(UCB1(), 3).update(0, math.nan),
    ],
)
def test_bad_values_are_refused(attempt):
    with pytest.raises(ValueError):
        attempt()
