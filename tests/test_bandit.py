"""`Bandit` in real use. One suite covers every rule."""

import copy
import dataclasses
import json
import math
import os
import pickle
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.rules import ALL_RULES, CONTEXTUAL_RULES, rule_name

import bandit_core
from bandit_core import UCB1, Auto, Bandit, GaussianThompson, LinUCB, Thompson
from bandit_core.bandit_file import FORMAT
from bandit_core.contextual.rule import ContextualRule

every_rule = pytest.mark.parametrize("rule", ALL_RULES, ids=rule_name)
TESTS = Path(__file__).parent
ESTIMATES = {
    "kernel-linrel": [0.5726445, 1.0],
    "original-linrel": [0.0, 1.0],
    "neural-linear": [0.582751, 0.9909827],
}
CONTEXTS = np.random.default_rng(0).normal(size=(4000, 3))
COINS = np.random.default_rng(1).random((4000, 1))


def contexts(rule, rows):
    return CONTEXTS[rows] if isinstance(rule, ContextualRule) else None


def play(bandit, means, start, stop):
    rows = slice(start, stop)
    return bandit.simulate(COINS[rows] < means, contexts(bandit.rule, rows))


def state_of(bandit):
    return pickle.dumps(play(copy.deepcopy(bandit), [0.5] * len(bandit.arms), 0, 60).tolist())


@every_rule
def test_a_compiled_run_is_the_same_as_single_steps(rule):
    bandit, choices = Bandit(rule, 3, seed=0, half_life=100), []
    for step in range(300):
        choices.append(bandit.select(contexts(rule, step)))
        reward = COINS[step, 0] < [0.3, 0.5, 0.4][choices[-1]]
        bandit.update(choices[-1], reward, contexts(rule, step))
    assert choices == play(Bandit(rule, 3, seed=0, half_life=100), [0.3, 0.5, 0.4], 0, 300).tolist()


def test_every_rule_goes_on_exactly_in_a_new_process(run, tmp_path):
    expected = []
    for number, rule in enumerate(ALL_RULES):
        bandit = Bandit(rule, ["a", ("b", 2), 3.5], seed=1, reward_range=(-1, 2), half_life=400)
        play(bandit, [0.3, 0.5, 0.4], 0, 500)
        bandit.save(tmp_path / f"{number}.state")
        assert Bandit.load(tmp_path / f"{number}.state").arms == bandit.arms
        expected.append(play(bandit, [0.3, 0.5, 0.4], 500, 1000).tolist())
    code = """from test_bandit import *
bandits = [Bandit.load(f"{number}.state") for number in range(len(ALL_RULES))]
print([play(bandit, [0.3, 0.5, 0.4], 500, 1000).tolist() for bandit in bandits])"""
    result = run(sys.executable, "-c", code, PYTHONPATH=f"{TESTS}{os.pathsep}{TESTS.parent}")
    assert json.loads(result.stdout or "null") == expected, result.stderr


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("stored/bandit-*.npz")))
def test_files_of_every_format_version_still_open(path):
    """Each holds 60 rounds in which "b" paid 1 and "a" paid 0."""
    bandit = Bandit.load(path)
    a, b = bandit.table()
    assert (bandit.arms, a.pulls + b.pulls) == (("a", "b"), 60) and a.estimate < b.estimate
    assert a.low <= 0 and b.high >= 1
    assert bandit._runner.state.true_sums()[1].tolist() == [0, b.pulls]
    assert play(bandit, [0, 1], 60, 160).mean() > 0.8


@every_rule
def test_bad_calls_change_nothing(rule):
    bandit, x = Bandit(rule, ["a", "b"], seed=0, reward_range=(0, 1)), contexts(rule, 0)
    play(bandit, [0.3, 0.6], 0, 30)
    before = state_of(bandit), bandit.table()
    many = contexts(rule, slice(2))
    attempts = [
        *(
            lambda r=r: bandit.update("a", r, x)
            for r in (math.nan, math.inf, 5, -0.1, "1", None, [1])
        ),
        *(lambda arm=arm: bandit.update(arm, 1, x) for arm in ("c", 0, ["a"])),
        *(lambda a=a: bandit.select(x, available=a) for a in ([], ["c"], "a", 3)),
        lambda: bandit.update_many(["a", "b"], [1, math.nan], many),
        lambda: bandit.update_many(["a", "c"], [1, 1], many),
        lambda: bandit.update_many(["a", "b"], [1], many),
        lambda: bandit.update_many(["a", "b"], [1, 1], [[0, 0, 0], [0, 0, math.inf]]),
        lambda: bandit.simulate(np.zeros((2, 3)), many),
        lambda: bandit.add_arms("c", "a"),
        lambda: bandit.remove_arms("a", "b"),
    ]
    for wrong in [
        [1, 2],
        np.ones((2, 3)),
        [0, math.nan, 0],
        np.full(3, 1e31),
        ["1", "2", "3"],
        1.0,
    ]:
        attempts += [lambda c=wrong: bandit.select(c), lambda c=wrong: bandit.update("a", 1, c)]
    for attempt in attempts:
        with pytest.raises(ValueError):
            attempt()
    assert (state_of(bandit), bandit.table()) == before


def test_a_bad_first_call_does_not_fix_the_contexts_size():
    bandit = Bandit(LinUCB(), 3)
    for wrong in (None, [math.nan], [], np.ones((2, 4)), np.ones((3, 2, 2)), np.ones(50_000)):
        with pytest.raises(ValueError):
            bandit.select(wrong)
    assert bandit.select(np.ones((3, 5), np.float32)[:, ::2]) in bandit.arms


def test_choices_spread_over_untried_arms_while_rewards_are_late():
    bandit = Bandit(UCB1(), 4, seed=0)
    choices = [bandit.select() for _ in range(8)]
    assert Counter(choices) == dict.fromkeys(range(4), 2)
    for arm in reversed(choices):
        bandit.update(arm, arm / 4)
    assert [(row.pulls, row.estimate) for row in bandit.table()] == [(2, n / 4) for n in range(4)]


@every_rule
def test_arms_come_and_go(rule):
    bandit = Bandit(rule, list("abcdefgh"), seed=0)
    play(bandit, [0.1, 0.6, *[0.1] * 6], 0, 800)
    known = {row.arm: row for row in bandit.table(contexts(rule, 0))}
    bandit.remove_arms("a", "c")
    bandit.add_arms("new", "a", "z")
    for row in bandit.table(contexts(rule, 0)):
        assert row == known[row.arm] if row.arm in "bdefgh" else row[1:3] == (0, None)
    choices = play(bandit, [0.6, *[0.1] * 5, 0.98, 0.1, 0.1], 800, 4000)
    assert bandit.arms[Counter(choices[-500:]).most_common(1)[0][0]] == "new"


@pytest.mark.parametrize("rule", CONTEXTUAL_RULES, ids=rule_name)
def test_a_row_for_each_arm_judges_a_new_arm_at_once(rule):
    bandit, rows = Bandit(rule, 2, seed=0), CONTEXTS[:1200].reshape(600, 2, 3)
    bandit.simulate(rows[..., 0] > 0, rows)
    bandit.add_arms("new")
    x = [[-1, 0, 0], [-1, 1, 0], [1, 0, 0]]
    assert max(bandit.table(x), key=lambda row: row.estimate).arm == "new"
    assert {bandit.select(x, available=[0, 1]) for _ in range(20)} <= {0, 1}


@every_rule
def test_forgetting_follows_a_change(rule):
    bandit = Bandit(rule, 2, seed=0, half_life=100)
    play(bandit, [0.9, 0.1], 0, 3000)
    assert play(bandit, [0.1, 0.9], 3000, 4000)[-300:].mean() > 0.7
    assert sum(row.pulls for row in bandit.table()) == pytest.approx(100 / math.log(2), rel=0.06)


@every_rule
def test_probabilities_are_the_frequencies_of_choices(rule):
    bandit, x = Bandit(rule, 4, seed=0), contexts(rule, 0)
    bandit.update_many([0, 1, 2, 3] * 25, COINS[:100, 0] < 0.5, contexts(rule, slice(100)))
    before, chances = state_of(bandit), bandit.probabilities(x, available=[0, 1, 3])
    assert state_of(bandit) == before
    counts = Counter(bandit.select(x, available=[0, 1, 3]) for _ in range(2000))
    assert (chances[2], sum(chances.values())) == (0, pytest.approx(1))
    assert [counts[arm] / 2000 for arm in range(4)] == pytest.approx([*chances.values()], abs=0.04)


def test_a_stated_range_is_the_same_bandit_in_other_units():
    plain, euros = Bandit(Thompson(), 3, seed=0), Bandit(Thompson(), 3, 0, reward_range=(-10, 30))
    rewards = 1.0 * (COINS < [0.3, 0.5, 0.4])
    assert plain.simulate(rewards).tolist() == euros.simulate(40 * rewards - 10).tolist()
    for unit, euro in zip(plain.table(), euros.table(), strict=True):
        assert euro[2:] == pytest.approx([40 * value - 10 for value in unit[2:]])


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (-1e9, 1e3), (0, 1e-9)])
def test_gaussian_thompson_needs_no_scale(offset, unit):
    rewards = offset + unit * np.random.default_rng(0).normal([0, 0.5, -3], size=(2000, 3))
    assert (Bandit(GaussianThompson(), 3, seed=0).simulate(rewards) == 1).mean() > 0.9


def test_intervals_are_wilsons_and_students():
    coin, normal = Bandit(UCB1(), 1), Bandit(GaussianThompson(), 1)
    coin.update_many([0] * 20, [1] * 7 + [0] * 13)
    assert coin.table()[0][3:] == pytest.approx(
        stats.binomtest(7, 20).proportion_ci(method="wilson")
    )
    normal.update_many([0] * 9, sample := 1e6 + CONTEXTS[:9, 0])
    expected = stats.ttest_1samp(sample, 0).confidence_interval(0.9)
    assert normal.table(confidence=0.9)[0][3:] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rule", [GaussianThompson(), Auto()], ids=rule_name)
def test_an_arm_that_has_sold_nothing_yet_is_neither_dropped_nor_thought_certain(rule):
    bandit = Bandit(rule, ["known", "late"], seed=0)
    bandit.update_many(["known"] * 20_000, [35] * 200 + [0] * 19_800)
    bandit.update_many(["late"] * 100, [0] * 100)  # as one arm in eight that sells at 2% does
    assert bandit.table()[1].high > 0.7
    sales = 35 * (np.random.default_rng(0).random((20_000, 1)) < [0.01, 0.02])
    assert bandit.simulate(sales)[-2000:].mean() > 0.5


def test_the_first_versions_files_keep_their_models_and_count_as_seeded():
    """The estimates are those that the release gave."""
    for name, estimates in ESTIMATES.items():
        path = TESTS / "stored" / f"bandit-1-{name}.npz"
        found = [row.estimate for row in Bandit.load(path).table([0.5, -0.5, 1])]
        assert found == pytest.approx(estimates, abs=1e-6)
    twins = [Bandit.load(path).scores([0.5, -0.5, 1]) for _ in range(2)]
    assert twins[0] == twins[1]


@pytest.mark.parametrize("rule", [Thompson(), LinUCB()], ids=rule_name)
def test_threads_lose_no_update(rule):
    bandit = Bandit(rule, 3, seed=0)

    def work(number):
        for step in range(2000):
            bandit.update(
                bandit.select(contexts(rule, step), available=[0, 1]), 1, contexts(rule, step)
            )
            if step % 100 == 0:
                bandit.add_arms((number, step))
                bandit.remove_arms((number, step))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert [row.pulls for row in bandit.table()][2:] == [0]
    assert sum(row.pulls for row in bandit.table()) == 8000


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def disk_is_full(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "state.npz"
    Bandit(UCB1(), 2).save(path)
    with pytest.raises(ValueError, match="cannot be saved"):
        Bandit(UCB1(), [object()]).save(path)
    monkeypatch.setattr(np, "savez_compressed", disk_is_full)
    with pytest.raises(OSError, match="No space left"):
        Bandit(UCB1(), 3).save(path)
    assert (Bandit.load(path).arms, list(tmp_path.iterdir())) == ((0, 1), [path])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    bandit, path = Bandit(CONTEXTUAL_RULES[-2], 2, seed=0), tmp_path_factory.mktemp("saved") / "b"
    play(bandit, [0.3, 0.6], 0, 20)
    bandit.save(path)
    return path


@given(place=st.floats(0, 1, exclude_max=True), is_cut=st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(saved, place, is_cut):
    content = bytearray(saved.read_bytes())
    content[int(place * len(content))] ^= 0x55
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[: int(place * len(content))] if is_cut else content)
    try:
        assert state_of(Bandit.load(damaged)) == state_of(Bandit.load(saved))
    except ValueError as error:
        assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 4}, {}, "newer release"),
        ({"format": "model"}, {}, "not a saved bandit"),
        ({"rule": "nonsense"}, {}, "unknown rule"),
        ({"arms": [0, 1, 2]}, {}, "wrong shape"),
        ({}, {"model.features.retained": np.array([10**6])}, "impossible"),
        ({}, {"arms.count": np.array([np.nan, 1])}, "impossible"),
        ({}, {"rng": np.array([print], object)}, "damaged"),
    ],
)
def test_an_altered_file_is_refused(saved, tmp_path, header, arrays, message):
    stored_header, stored_arrays = FORMAT.read(saved)
    FORMAT.write(tmp_path / "b", stored_header | header, stored_arrays | arrays)
    with pytest.raises(ValueError, match=message):
        Bandit.load(tmp_path / "b")


def test_a_stored_rule_of_ones_own_is_not_taken_for_a_later_built_in_one(monkeypatch):
    path = TESTS / "stored" / "own-softmax-1.npz"
    monkeypatch.delitem(bandit_core.RULES, "own-softmax", raising=False)
    with pytest.raises(ValueError, match="first import its class"):
        Bandit.load(path)

    @dataclasses.dataclass(frozen=True)
    class Mine(bandit_core.Rule):
        name = "softmax"
        bonus: float = 0.5

        def score(self, arms, pulls, rng):
            return arms.mean + self.bonus / arms.count

    try:
        assert Bandit.load(path).rule == Mine(0.25)
    finally:
        del bandit_core.RULES["own-softmax"]
