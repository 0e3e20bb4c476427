"""A service's ordinary days: rewards that are late, corrected or huge, and settings that change."""

import copy
import heapq
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from bandit_core import UCB1, Auto, Bandit, Decision, Exp3, LinUCB, UCBTuned

RATES = [0.03, 0.035, 0.04, 0.045, 0.05]
STORED = Path(__file__).parent / "stored"


def sums(bandit):
    return np.array(bandit._runner.state.true_sums())


def reloaded(bandit, folder):
    bandit.save(folder / "bandit")
    return Bandit.load(folder / "bandit")


def mature(rule, context=None, rounds=8000):
    bandit, rng = Bandit(rule, 5, seed=0), np.random.default_rng(0)
    bandit.simulate(rng.random((rounds, 5)) < RATES, context and [context] * rounds)
    return bandit


@pytest.mark.parametrize(
    ("rule", "context"), [(Auto(), None), (Auto(), {"x": 1.0}), (UCB1(), None)], ids=str
)
@pytest.mark.parametrize("first_rewards", [[], [1], [0, 1, 0]])
def test_new_arms_get_a_fair_share_while_their_rewards_are_away(rule, context, first_rewards):
    bandit = mature(rule, context)
    bandit.add_arms("new", "newer")
    for reward in first_rewards:
        bandit.update("new", reward, context)
    for choose in (bandit.select, lambda context: bandit.decide(context).arm):
        shown = Counter(choose(context) for _ in range(2100))
        assert [shown["new"], shown["newer"]] == pytest.approx([300, 300], abs=65)
    assert bandit.probabilities(context)["new"] == pytest.approx(1 / 7)
    assert bandit.probabilities(context, available=["new", 0])["new"] == pytest.approx(1 / 2)


def test_a_new_arm_that_has_proved_itself_is_not_held_back():
    bandit = mature(Auto())
    bandit.add_arms("new")
    bandit.update_many(["new"] * 60, [0, 1] * 30)
    assert [bandit.select() for _ in range(1000)].count("new") > 990


def test_a_new_candidate_is_held_back_unless_its_features_speak_for_it(tmp_path):
    bandit, rng = Bandit(Auto(c=3), seed=0), np.random.default_rng(0)
    items = {n: {"brand": "ab"[n % 2]} for n in range(8)}
    for _ in range(1500):
        decision = bandit.decide(candidates=items)
        bandit.update(decision, rng.normal(decision.features["brand"] == "a", 0.3))
    offer = items | {"new": {"brand": "a"}}
    assert bandit.probabilities(candidates=offer)["new"] > 0.5
    decisions = [bandit.decide(candidates=offer) for _ in range(900)]
    assert sum(decision.arm == "new" for decision in decisions) == pytest.approx(100, abs=30)
    bandit = reloaded(bandit, tmp_path)
    assert bandit.probabilities(candidates=offer)["new"] == pytest.approx(1 / 9)
    assert [bandit.select(candidates=offer) for _ in range(200)].count("new") < 40
    assert bandit.probabilities(candidates=offer, available=[1, 3, "new"])["new"] > 0.99


def serve(bandit, due, rounds, seed=0):
    """Equal arms. Yields after each visitor; `due` says when a reward is reported."""
    rng, queue = np.random.default_rng(seed), []
    for now, reward in enumerate((rng.random(rounds) < 0.1).tolist()):
        heapq.heappush(queue, (due(now, reward, rng), now, bandit.decide(), reward))
        while queue and (queue[0][0] <= now or now == rounds - 1):
            bandit.update(*heapq.heappop(queue)[2:])
        yield now


LATE_ZEROS = {
    "after a wait": lambda now, sale, rng: now if sale else now + 1000,
    "sales lag too": lambda now, sale, rng: now + (rng.integers(200) if sale else 1000),
    "nightly": lambda now, sale, rng: now if sale else now // 1000 * 1000 + 999,
}


@pytest.mark.parametrize("due", LATE_ZEROS.values(), ids=LATE_ZEROS)
def test_sales_do_not_count_before_the_zeros_of_their_time(due):
    """Otherwise the mean would be about an eighth too high, and that of a busy arm far more."""
    bandit, paid = Bandit(Auto(), 4, seed=0), np.random.default_rng(0).random(7000) < 0.1
    for now in serve(bandit, due, len(paid)):
        if now in (4900, 5900):
            counts, totals, _ = sums(bandit)
            assert totals.sum() == pytest.approx(paid[: int(counts.sum())].sum(), abs=15)
    assert sums(bandit)[:2].sum(axis=1).tolist() == [len(paid), paid.sum()]


@pytest.mark.parametrize(
    "due",
    [
        lambda now, sale, rng: now + rng.exponential(300),
        lambda now, sale, rng: now // 500 * 500 + 499,
        lambda now, sale, rng: now + 500 * sale,
    ],
    ids=["at random", "in batches", "sales are late"],
)
def test_no_reward_is_held_back_unless_the_zeros_are_later(due):
    bandit = Bandit(Auto(), 4, seed=0)
    assert not any(bandit._delays.held for _ in serve(bandit, due, 5000))


def test_rewards_that_are_held_back_can_be_saved_and_replaced(tmp_path):
    bandit = Bandit(Auto(), 4, seed=0)
    for now in serve(bandit, LATE_ZEROS["after a wait"], 3001):
        if now == 2999:
            break
    bandit.update(sale := bandit.decide(), 1)
    loaded, before = reloaded(bandit, tmp_path), sums(bandit).sum(axis=1)
    held = [reward for _, reward in loaded._delays.held.values()]
    assert len(held) > 50
    with pytest.raises(ValueError, match="no such reward"):
        loaded.update(sale, 2, replaces=0)
    for each in (bandit, loaded):
        each.update(sale, 2, replaces=1)
        for _ in range(200):  # the service now reports its zeros at once
            each.update(each.decide(), 0)
    assert sums(loaded).tolist() == sums(bandit).tolist()
    assert sums(loaded).sum(axis=1)[1] == pytest.approx(before[1] + sum(held) + 1)


def corrected_and_direct(rule, contexts, **settings):
    """A bandit that was told 0 and later the truth, and one that was told the truth."""
    late, direct = (Bandit(rule, 3, seed=0, **settings) for _ in range(2))
    rng, sales = np.random.default_rng(0), []
    for step, context in enumerate(contexts):
        decision = Decision(step % 3, 1 / 3, context, step=step)
        sale = rng.random() * (rng.random() < 0.2 * (1 + decision.arm))
        late.update(decision, 0)
        direct.update(decision, sale)
        sales.append((decision, sale))
    for place in rng.permutation(len(sales)):
        late.update(*sales[place], replaces=0)
    return late, direct


@pytest.mark.parametrize("rule", [Auto(), UCBTuned(), Exp3(gamma=0.1)], ids=str)
def test_replaced_rewards_count_as_if_they_had_been_right(rule):
    late, direct = corrected_and_direct(rule, [None] * 600)
    assert sums(late) == pytest.approx(sums(direct))
    assert late.probabilities() == pytest.approx(direct.probabilities(), abs=0.02)
    for ours, theirs in zip(late.table(), direct.table(), strict=True):
        assert ours == pytest.approx(theirs, abs=0.005)


def test_replaced_rewards_teach_a_model_as_if_they_had_been_right():
    contexts = np.random.default_rng(1).normal(size=(600, 2)).tolist()
    late, direct = corrected_and_direct(LinUCB(normalise=False), contexts)
    assert late.scores([1, -1]) == pytest.approx(direct.scores([1, -1]))
    late, direct = corrected_and_direct(Auto(), [{"x": x, "y": y} for x, y in contexts])
    for ours, theirs in zip(
        late.table({"x": 0, "y": 0}), direct.table({"x": 0, "y": 0}), strict=True
    ):
        assert ours == pytest.approx(theirs, abs=0.02)


def test_a_replaced_reward_has_faded_as_much_as_the_old_one():
    late, direct = corrected_and_direct(UCB1(), [None] * 600, half_life=200)
    assert sums(late)[:2] == pytest.approx(sums(direct)[:2], rel=0.04)


@pytest.mark.parametrize("lag", [0, 20])
def test_a_candidates_reward_can_be_replaced(lag):
    """All but the last `lag` sales of 400 have come."""
    bandit, decisions = Bandit(Auto(), seed=0, floor=1), []
    for step in range(400):
        decisions.append(bandit.decide({"x": 1}, candidates=["a", "b"]))
        bandit.update(decisions[-1], 0)
        if step >= lag:
            sale = decisions[step - lag]
            bandit.update(sale, 40 if sale.arm == "b" else 10, replaces=0)
    for rows in bandit.table(), bandit.table({"x": 1}, candidates=["a", "b"]):
        assert sum(row.pulls for row in rows) == 400
        assert {row.arm: row.estimate for row in rows} == pytest.approx({"a": 10, "b": 40}, abs=4)


@pytest.mark.parametrize(("arm", "new", "old"), [(1, 1, 0), (0, 1, 0), (0, 0, 2), (0, 0, "1")])
def test_a_reward_that_was_never_given_cannot_be_replaced(arm, new, old):
    bandit = Bandit(UCB1(), 2)
    bandit.update(0, 1)
    with pytest.raises(ValueError, match="reward"):
        bandit.update(arm, new, replaces=old)
    assert sums(bandit).tolist() == [[1, 0], [1, 0], [0, 0]]


def test_ids_differ_between_all_copies_of_a_seeded_bandit(tmp_path):
    bandit = Bandit(Auto(), 2, seed=0)
    copies = [copy.deepcopy(bandit), pickle.loads(pickle.dumps(bandit)), reloaded(bandit, tmp_path)]
    decisions = []
    for each in (bandit, Bandit(Auto(), 2, seed=0), *copies):
        decisions += [each.decide(), *each.decide_many([None] * 600), *each.rank()]
    assert len({decision.id for decision in decisions}) == len(decisions)


def test_the_floor_and_the_half_life_change_on_a_trained_bandit(tmp_path):
    bandit = Bandit(UCB1(c=0), 2, seed=0, floor=0.2)
    bandit.update_many([0, 1] * 500, [0, 1] * 500)
    bandit.floor, bandit.half_life = 0.02, 160
    bandit.add_arms(2)
    bandit.remove_arms(2)
    bandit = reloaded(bandit, tmp_path)
    assert (bandit.floor, bandit.half_life) == (0.02, 160)
    assert bandit.probabilities()[0] == pytest.approx(0.01) and bandit.table()[0].pulls == 500
    bandit.update_many([1] * 320, [1] * 320)
    bandit.half_life = None
    bandit.update_many([1] * 320, [1] * 320)
    assert bandit.table()[0].pulls == pytest.approx(125)
    for name, value in [("floor", 2), ("floor", None), ("half_life", 0), ("half_life", "1")]:
        with pytest.raises(ValueError, match=name):
            setattr(bandit, name, value)
    assert (bandit.floor, bandit.half_life) == (0.02, None)


def test_a_contextual_bandit_keeps_what_it_knows_when_its_settings_change():
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.update_many([0, 1] * 100, [1, 0] * 100, [{"x": 1}] * 200)
    before = bandit.table({"x": 1})
    bandit.floor, bandit.half_life = 0.5, 50
    assert bandit.table({"x": 1}) == before
    assert bandit.probabilities({"x": 1})[1] == pytest.approx(0.25)
    bandit.update_many([0, 1] * 200, [0, 0] * 200, [{"x": 1}] * 400)
    assert bandit.table({"x": 1})[0].estimate < 0.02


@pytest.mark.parametrize("width", [0, 2], ids=["plain", "contexts"])
@pytest.mark.parametrize(
    ("after", "arm", "order"), [(10_000, 0, 50_000), (3, 0, 50_000), (10_000, 1, -50_000)]
)
def test_one_huge_reward_does_not_outweigh_all_the_others(width, after, arm, order):
    """Arm 1 sells twice as often, for about 37."""
    shares = []
    for seed in range(5):
        bandit, rng = Bandit(Auto(), 2, seed=seed), np.random.default_rng(seed)
        paid = (rng.random((60_000, 2)) < [0.02, 0.04]) * rng.lognormal(3.5, 0.5, (60_000, 2))
        contexts = rng.normal(size=(60_000, width))
        bandit.simulate(paid[:after], contexts[:after] if width else None)
        bandit.update(arm, order, contexts[0] if width else None)
        shares.append(bandit.simulate(paid[after:], contexts[after:] if width else None).mean())
    assert np.median(shares) > 0.9


def test_large_rewards_that_recur_count_in_full_and_the_table_hides_none():
    bandit = Bandit(Auto(), ["steady", "lottery"], seed=0)
    bandit.update_many(["steady", "lottery"] * 2000, [1, 0, 0, 0] * 1000)
    bandit.update("lottery", 2001)
    assert bandit.select() == "steady" and bandit.table()[1].estimate == pytest.approx(1)
    bandit.update("lottery", 2003)
    assert bandit.select() == "lottery" and bandit.table()[1].estimate == pytest.approx(2)
    for order in (2001, 2003):
        bandit.update("lottery", 0, replaces=order)
    assert sums(bandit)[:, 1] == pytest.approx([2002, 0, 0], abs=1e-6)


def test_a_bandit_of_version_2_is_not_misled_by_its_first_new_reward():
    shop, twin = (Bandit.load(STORED / "bandit-2-auto.npz") for _ in range(2))
    context = np.zeros(shop.context_shape)
    shop.update("a", 1e6, context)
    twin.update("a", 1e3, context)
    assert shop.scores(context) == twin.scores(context)
