"""`Auto` finds curves, crosses and change, and all that a bandit offers works with what it grew."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl

from bandit_core import Auto, Bandit, bandit_file
from bandit_core.contextual.one_thread import one_thread

STORED = Path(__file__).parent / "stored"
AGES = [{"age": age, "noise": 0.0} for age in (22, 45, 68)]


def coins(rng, means):
    return 1.0 * (rng.random(np.shape(means)) < means)


def banded(seed, steps=3000):
    """Arm 1 suits the middle ages and arm 0 the others, which no straight line can say."""
    rng = np.random.default_rng(seed)
    ages = rng.uniform(15, 75, steps)
    means = np.where((abs(ages - 45) < 15)[:, None], [0.2, 0.7], [0.6, 0.1])
    return [{"age": age, "noise": rng.normal()} for age in ages.tolist()], coins(rng, means)


@pytest.fixture
def grown():
    contexts, rewards = banded(0)
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.simulate(rewards, contexts)
    return bandit


def best_arms(bandit, contexts=AGES):
    return [max(bandit.table(each), key=lambda row: row.estimate).arm for each in contexts]


def estimates(bandit, contexts=AGES):
    return np.array([[row.estimate for row in bandit.table(each)] for each in contexts])


def stored(bandit, folder):
    bandit.save(folder / "bandit.npz")
    return bandit_file.FORMAT.read(folder / "bandit.npz")


def test_a_curve_is_found_and_shown_in_the_table(grown):
    assert best_arms(grown) == [0, 1, 0]
    assert estimates(grown).max(axis=1) == pytest.approx([0.6, 0.7, 0.6], abs=0.1)


@pytest.mark.parametrize("kinds", ["numbers", "categories", "both"])
def test_two_features_that_only_act_together_are_found_among_others(kinds):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(3000, 6))
    best = 1 * ((rows[:, 1] > 0) == (rows[:, 4] > 0))
    texts = {"numbers": (), "categories": range(6), "both": (0, 1, 2)}[kinds]
    contexts = [
        {f"x{n}": str(x > 0) if n in texts else 1e4 + 50 * x for n, x in enumerate(row)}
        for row in rows.tolist()
    ]
    choices = Bandit(Auto(), 2, seed=0).simulate(coins(rng, 0.2 + 0.4 * np.eye(2)[best]), contexts)
    assert np.mean((choices == best)[-1000:]) > 0.85


def test_nothing_grows_or_is_forgotten_where_a_still_line_is_the_truth(tmp_path):
    has_grown, has_forgotten = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(5000, 5))
        bandit = Bandit(Auto(), 3, seed=seed)
        bandit.simulate(rows @ rng.normal(0, 0.2, (5, 3)) + rng.normal(size=(5000, 3)), rows)
        arrays = stored(bandit, tmp_path)[1]
        has_grown.append(arrays["model.features.terms"].size > 0)
        has_forgotten.append(arrays["change.change_times"].any())
    assert sum(has_grown) <= 2 and sum(has_forgotten) <= 1


def test_the_fading_luck_of_many_arms_is_not_taken_for_a_change(tmp_path):
    alarms = 0
    for seed in range(10):
        rng, bandit = np.random.default_rng(seed), Bandit(Auto(), 300, seed=seed)
        bandit.simulate(1.0 * (rng.random((15_000, 1)) < rng.beta(2, 98, 300)))
        arrays = stored(bandit, tmp_path)[1]
        alarms += arrays["change.change_times"].any() or arrays["change.gains"].any()
    assert alarms <= 3


@pytest.mark.parametrize("has_contexts", [False, True])
def test_a_new_best_arm_takes_over_and_the_counts_stay_whole(has_contexts):
    rng = np.random.default_rng(2)
    means = np.repeat([[0.4, 0.2, 0.1], [0.15, 0.2, 0.4]], [20_000, 2000], axis=0)
    contexts = rng.normal(size=(len(means), 5)) if has_contexts else None
    bandit = Bandit(Auto(), 3, seed=0)
    choices = bandit.simulate(coins(rng, means), contexts)
    assert np.mean(choices[-500:] == 2) > 0.9
    assert [row.pulls for row in bandit.table()] == np.bincount(choices).tolist()


def test_rates_that_rise_and_fall_together_leave_the_best_arm_in_place():
    rng = np.random.default_rng(3)
    level = 1 + 0.6 * np.sin(np.arange(30_000)[:, None] / 300)
    choices = Bandit(Auto(), 3, seed=0).simulate(coins(rng, level * [0.2, 0.3, 0.2]))
    assert np.mean(choices[-20_000:] == 1) > 0.95


def test_a_log_sorted_by_reward_is_not_taken_for_a_change(tmp_path):
    rewards = [1] * 400 + [0] * 600 + [1] * 300 + [0] * 700
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.update_many([0] * 1000 + [1] * 1000, rewards)
    for _ in range(3):
        bandit.update(bandit.decide(), 0)
    assert not stored(bandit, tmp_path)[1]["change.change_times"].any()


@pytest.mark.parametrize("spread", [0, 200])
def test_zeros_that_come_later_than_many_sales_are_not_taken_for_a_change(spread):
    rng, bandit, zeros, choices = np.random.default_rng(13), Bandit(Auto(), 3, seed=0), {}, []
    for step, paid in enumerate(coins(rng, np.tile([0.4, 0.6, 0.4], (8000, 1))).tolist()):
        choices.append((decision := bandit.decide()).arm)
        if paid[decision.arm]:
            bandit.update(decision, 1)
        else:
            zeros.setdefault(step + 200 + rng.integers(spread + 1), []).append(decision)
        for earlier in zeros.pop(step, ()):
            bandit.update(earlier, 0)
    assert choices[2000:].count(1) > 0.9 * 6000


def test_the_bonus_is_held_back_while_rewards_lag():
    def share_of_the_doubtful_arm(lag):
        bandit = Bandit(Auto(), 2, seed=0)
        bandit.update_many([0] * 100, [1, 0, 0, 0] * 25)
        for batch in np.reshape([1, 0, 0] * 400, (-1, lag)):
            bandit.update_many([bandit.decide(available=[1]) for _ in batch], batch)
        return bandit.probabilities()[0]

    assert share_of_the_doubtful_arm(600) < share_of_the_doubtful_arm(1) / 2


@pytest.mark.parametrize("has_contexts", [False, True])
def test_a_copy_goes_on_as_the_original_through_growth_and_change(tmp_path, has_contexts):
    contexts, rewards = banded(4, 6000)
    rewards[3000:] = rewards[3000:, ::-1] if has_contexts else [0, 1]
    bandit, copies = Bandit(Auto(), 2, seed=0), []
    for start in range(0, 6000, 1000):
        bandit.save(tmp_path / "bandit.npz")
        copies += [Bandit.load(tmp_path / "bandit.npz"), pickle.loads(pickle.dumps(bandit))]
        part = rewards[start:][:1000], contexts[start:][:1000] if has_contexts else None
        choices = bandit.simulate(*part)
        assert all(np.array_equal(copy.simulate(*part), choices) for copy in copies[-4:])
    arrays = stored(bandit, tmp_path)[1]
    assert arrays["change.change_times"].any()
    assert not has_contexts or best_arms(bandit) == [1, 0, 1]


def test_a_warm_start_finds_the_curve():
    contexts, rewards = banded(5)
    arms = np.random.default_rng(5).integers(2, size=len(rewards))
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.update_many(arms, rewards[np.arange(len(arms)), arms], contexts)
    assert best_arms(bandit) == [0, 1, 0]


@pytest.mark.parametrize("way", ["batches", "late zeros", "corrections"])
def test_late_rewards_show_the_curve(way):
    contexts, rewards = banded(6, 4000)
    bandit, waiting = Bandit(Auto(), 2, seed=0, floor=0.1), []
    for step, (context, paid) in enumerate(zip(contexts, rewards.tolist(), strict=True)):
        decision = bandit.decide(context)
        waiting.append((decision, paid[decision.arm]))
        if way == "batches" and step % 500 == 499:
            bandit.update_many(*zip(*waiting[-500:], strict=True))
        elif way == "late zeros":
            if paid[decision.arm]:
                bandit.update(decision, 1)
            if step >= 200 and not waiting[-201][1]:
                bandit.update(*waiting[-201])
        elif way == "corrections":
            bandit.update(decision, 0)
            if step >= 50 and waiting[-51][1]:
                bandit.update(*waiting[-51], replaces=0)
    assert best_arms(bandit) == [0, 1, 0]
    assert estimates(bandit).max(axis=1) == pytest.approx([0.6, 0.7, 0.6], abs=0.12)


def test_an_extreme_reward_leaves_the_curve(grown):
    grown.update(0, 1e9, AGES[1])
    contexts, rewards = banded(7, 1500)
    grown.simulate(rewards, contexts)
    assert best_arms(grown) == [0, 1, 0]


def test_a_half_life_keeps_a_curve_that_still_holds(grown):
    grown.half_life = 500
    contexts, rewards = banded(8)
    grown.simulate(rewards, contexts)
    assert best_arms(grown) == [0, 1, 0]


def test_other_arms_and_new_keys_keep_what_has_grown(grown):
    before = estimates(grown)
    grown.add_arms("new")
    assert estimates(grown)[:, :2] == pytest.approx(before)
    grown.remove_arms(0)
    assert estimates(grown)[:, 0] == pytest.approx(before[:, 1])
    contexts, rewards = banded(9)
    wider = [each | {"city": f"c{n % 20}"} for n, each in enumerate(contexts)]
    grown.simulate(rewards[:, ::-1], wider)
    assert best_arms(grown, [each | {"city": "c0"} for each in AGES]) == ["new", 1, "new"]


def test_a_curve_in_an_items_feature_is_found():
    rng, bandit = np.random.default_rng(10), Bandit(Auto(), seed=0)
    for step in range(1500):
        items = {f"{step}-{n}": {"price": price} for n, price in enumerate(rng.uniform(0, 100, 3))}
        decision = bandit.decide(candidates=items)
        rate = 0.7 if abs(decision.features["price"] - 50) < 15 else 0.1
        bandit.update(decision, rng.random() < rate)
    items = {price: {"price": price} for price in (5, 50, 95)}
    assert bandit.probabilities(candidates=items)[50] > 0.95


def test_the_verdict_is_about_each_arm_shown_to_all():
    contexts, rewards = banded(11, 6000)
    bandit = Bandit(Auto(), 2, seed=0, floor=0.3)
    for context, paid in zip(contexts, (rewards * [0.5, 1]).tolist(), strict=True):
        decision = bandit.decide(context)
        bandit.update(decision, paid[decision.arm])
    assert [row.estimate for row in bandit.table()] == pytest.approx([0.2, 0.4], abs=0.04)
    assert bandit.verdict().winner == 1


def test_a_bandit_of_the_second_format_goes_on_to_grow():
    bandit = Bandit.load(STORED / "bandit-2-auto.npz")
    assert sum(row.pulls for row in bandit.table()) == 60
    rng = np.random.default_rng(12)
    rows = rng.normal(size=(3000, 3))
    bandit.simulate(coins(rng, 0.2 + 0.5 * np.eye(2)[1 * (abs(rows[:, 2]) < 0.7)]), rows)
    assert best_arms(bandit, [[0, 0, -1.5], [0, 0, 0], [0, 0, 1.5]]) == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model.features.factors.source", 10**6),
        ("model.features.slots", 2),
        ("model.features.terms", -1),
        ("model.features.clock.written", -1),
        ("change.alarm.lane", 99),
        ("change.clock.lag", np.nan),
    ],
)
def test_a_file_with_impossible_terms_is_refused(grown, tmp_path, name, value):
    header, arrays = stored(grown, tmp_path)
    arrays[name] = np.full_like(arrays[name], value)
    bandit_file.FORMAT.write(tmp_path / "bad.npz", header, arrays)
    with pytest.raises(ValueError, match="impossible numbers"):
        Bandit.load(tmp_path / "bad.npz")


def test_overlapping_limits_on_threads_are_all_lifted():
    def counts():
        pools = threadpoolctl.threadpool_info()
        return [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]

    with threadpoolctl.threadpool_limits(2, "blas"):
        before, first, second = counts(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        assert not before or 1 in counts()
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert counts() == before
