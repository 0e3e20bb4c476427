"""`Bandit.verdict`, and `table` with contexts. The `verdicts` benchmark has the larger sweep."""

import copy
import itertools
import math

import numpy as np
import pytest

from bandit_core import Auto, Bandit, Thompson

#: Shown to all, A earns 0.14 and B 0.096. But B gets the loyal fifth, who buy far more.
RATES = {"new": {"A": 0.10, "B": 0.02}, "loyal": {"A": 0.30, "B": 0.40}}
TRUTH = {"A": 0.14, "B": 0.096}


def clicks(rates):
    return lambda rng, rounds: 1.0 * (rng.random((rounds, 2)) < rates)


def looks(bandit, rewards):
    """The verdict after each round at first, and then ever less often."""
    done = 0
    while done < len(rewards):
        bandit.simulate(rewards[done : (done := done + 1 + done // 6)])
        yield bandit.verdict()


def serve(bandit, visitors, candidates=None):
    rng = np.random.default_rng(0)
    for kind in rng.choice(["new", "loyal"], visitors, p=[0.8, 0.2]).tolist():
        decision = bandit.decide({"kind": kind}, candidates=candidates)
        bandit.update(decision, float(rng.random() < RATES[kind][decision.arm]))
    return bandit


EQUAL_ARMS = {
    "clicks": clicks(0.05),
    "sales": lambda rng, n: clicks(0.03)(rng, n) * rng.lognormal(3.5, 1, (n, 2)),
    "unequal noise": lambda rng, n: rng.normal(100, [1, 20], (n, 2)),
    "a fee and a rare sale": lambda rng, n: clicks([1, 0.05])(rng, n) * [2, 40],
    "always the same": lambda rng, n: np.full((n, 2), 0.1),
    "both rise": lambda rng, n: clicks(np.where(np.arange(n) < 1000, 0.05, 0.3)[:, None])(rng, n),
}


@pytest.mark.parametrize("case", EQUAL_ARMS)
def test_equal_arms_seldom_get_a_winner_however_often_it_is_asked(case):
    runs = [
        looks(Bandit(Auto(), 2, seed), EQUAL_ARMS[case](np.random.default_rng(seed), 5000))
        for seed in range(120)
    ]
    assert np.mean([any(each.winner is not None for each in run) for run in runs]) <= 0.05


def test_a_shared_rise_makes_no_winner_long_afterwards_when_periods_have_been_merged():
    paid = clicks(np.where(np.arange(40_000) < 700, 0.1, 0.5)[:, None])
    runs = [
        looks(Bandit(Auto(), 2, seed), paid(np.random.default_rng(seed), 40_000))
        for seed in range(200)
    ]
    assert np.mean([any(each.winner is not None for each in run) for run in runs]) <= 0.05


@pytest.mark.parametrize("rule", [Auto(), Thompson()], ids=str)
def test_the_better_arm_wins_and_the_intervals_and_the_regret_hold_throughout(rule):
    means, has_failed, is_settled = [0.1, 0.2], [], []
    for seed in range(60):
        rewards = clicks(means)(np.random.default_rng(seed), 8000)
        run = list(looks(Bandit(rule, 2, seed, floor=0.1), rewards))
        is_settled.append(run[-1][:3] == (1, 1, 0))
        has_failed.append(
            any(0.2 - means[each.leader] > each.regret for each in run)
            or any(not row.low <= means[row.arm] <= row.high for each in run for row in each.arms)
        )
    assert np.mean(has_failed) <= 0.05 and np.mean(is_settled) >= 0.9


def test_the_regret_of_equal_arms_shrinks_in_the_rewards_own_units():
    found = []
    for rounds, unit in (1000, 1), (100_000, 1), (1000, 50):
        bandit = Bandit(Thompson(), 2, reward_range=(0, unit))
        bandit.update_many([0, 1] * rounds, np.tile([unit, unit, 0, 0], rounds // 2))
        found.append(bandit.verdict())
        # To hold at all times, it is somewhat wider than one look's interval.
        assert 1 < found[-1].regret / (1.96 * unit * math.sqrt(0.5 / rounds)) < 2.2
    assert found[2].regret == pytest.approx(50 * found[0].regret)
    assert bandit.verdict(0.001).regret > found[2].regret and found[1].winner is None


def test_there_is_no_winner_before_every_arm_has_had_rewards():
    bandit = Bandit(Thompson(), ["a", "b"])
    assert bandit.verdict()[:3] == (None, None, 1)
    bandit.update_many(["a", "b"] * 50, [1, 0] * 50)
    assert bandit.verdict().winner == "a"
    bandit.add_arms("c")
    assert bandit.verdict()[:3] == (None, "a", 1)
    bandit.remove_arms("c")
    assert bandit.verdict().winner == "a"
    assert Bandit(Auto()).verdict().arms == Bandit(Auto()).table() == []


@pytest.mark.parametrize("alpha", [0, 0.95, -1, math.nan, "0.05", None])
def test_a_bad_alpha_is_named(alpha):
    with pytest.raises(ValueError, match="alpha"):
        Bandit(Thompson(), 2).verdict(alpha)


def test_a_replaced_reward_counts_as_if_it_had_been_given_at_first():
    late, prompt = (Bandit(Thompson(), 2, seed=0, floor=1) for _ in range(2))
    decisions = [late.decide() for _ in range(2000)]
    rewards = clicks([0.1, 0.2])(np.random.default_rng(0), 2000)
    rewards = [paid[decision.arm] for decision, paid in zip(decisions, rewards, strict=True)]
    prompt.update_many(decisions, rewards)
    late.update_many(decisions, np.zeros(2000))
    for decision, reward in zip(decisions, rewards, strict=True):
        late.update(decision, reward, replaces=0.0)
    assert np.array(late.verdict().arms) == pytest.approx(
        np.array(prompt.verdict().arms), abs=0.005
    )
    assert late.verdict().winner == prompt.verdict().winner == 1


@pytest.mark.parametrize("only_learns", [False, True])
def test_sales_that_come_before_the_zeros_make_no_winner(only_learns):
    has_winner = []
    for seed in range(20):
        bandit, rng, zeros = Bandit(Auto(), 2, seed), np.random.default_rng(seed), {}
        server, verdicts = copy.deepcopy(bandit) if only_learns else bandit, []
        for step, is_sale in enumerate(rng.random(900) < 0.1):
            zeros[step + 300] = server.decide()
            reports = [(zeros.pop(step + 300), 1.0)] if is_sale else []
            reports += [(zeros.pop(step), 0.0)] if step in zeros else []
            for (decision, reward), each in itertools.product(reports, {server, bandit}):
                each.update(decision, reward)
            verdicts += [bandit.verdict()] if step % 5 == 0 else []
        assert "await" in verdicts[80].compares and verdicts[80].regret == math.inf
        has_winner.append(any(each.winner is not None for each in verdicts))
    assert np.mean(has_winner) <= 0.05


def test_only_rewards_that_are_still_to_come_hold_a_verdict_back():
    bandit, logged = Bandit(Thompson(), 4, seed=0, floor=1), np.arange(2000) % 4
    bandit.replay(logged, logged == 3)
    decisions = bandit.decide_many([None] * 5000)
    assert bandit.verdict().winner == 3
    bandit.update_many(decisions[:100], [each.arm == 3 for each in decisions[:100]])
    assert bandit.verdict().winner is None
    bandit.update_many(decisions[100:], [each.arm == 3 for each in decisions[100:]])
    assert bandit.verdict().winner == 3


@pytest.mark.parametrize("candidates", [None, {"A": {}, "B": {}}], ids=["arms", "candidates"])
def test_with_contexts_each_arm_is_judged_as_if_shown_to_all(candidates, tmp_path):
    bandit = Bandit(Auto(), None if candidates else ["A", "B"], seed=0, floor=0.2)
    found = serve(bandit, 20_000, candidates).verdict()
    for row in *bandit.table(), *found.arms:
        assert row.estimate == pytest.approx(TRUTH[row.arm], abs=0.015)
        assert row.low < TRUTH[row.arm] < row.high < row.low + 0.07
    assert found.winner == "A" and "would have earned if shown" in found.compares
    bandit.save(tmp_path / "bandit.npz")
    assert Bandit.load(tmp_path / "bandit.npz").verdict() == found


def test_a_confounded_log_names_no_wrong_winner():
    rng, bandit = np.random.default_rng(0), Bandit(Auto(), ["A", "B"])
    kinds = rng.choice(["new", "loyal"], 10_000, p=[0.8, 0.2]).tolist()
    arms = ["AB"[(kind == "loyal") == (rng.random() < 0.9)] for kind in kinds]
    rewards = [rng.random() < RATES[kind][arm] for kind, arm in zip(kinds, arms, strict=True)]
    bandit.update_many(arms, rewards, [{"kind": kind} for kind in kinds])
    a, b = bandit.table()
    assert a.low < TRUTH["A"] < a.high and b.low < TRUTH["B"] < b.high and b.estimate < a.estimate
    assert bandit.verdict().leader == "A"


def test_candidates_with_contexts_need_a_floor():
    found = serve(Bandit(Auto(), seed=0), 1000, {"A": {}, "B": {}}).verdict()
    assert (found.winner, found.regret) == (None, math.inf) and "floor" in found.compares
