"""The contextual rules against their papers' formulas, written the slow way."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance
from support.rules import CONTEXTUAL_RULES, rule_name

from bandit_core import (
    Auto,
    Bandit,
    KernelLinRel,
    LinRel,
    LinTS,
    LinUCB,
    NeuralLinear,
    OriginalLinRel,
    SupLinRel,
)
from bandit_core.contextual import ridge
from bandit_core.contextual.mlp import MLP
from bandit_core.experiments import Clicks, Linear, NonLinear, SafeArm, Sales, regret, trial

ARMS, RIDGE = 3, 0.7
PLAIN = {"c": 1, "ridge": RIDGE, "normalise": False}


def confidence(steps):
    return math.sqrt(math.log(2 * steps * ARMS / 0.05))


def linucb(z, r, x, steps):
    u = np.linalg.solve(z @ z.T + RIDGE * np.eye(len(x)), x)
    return u @ z @ r + math.sqrt(x @ u)


def kernel_linrel(kernel, gp=False):
    def score(z, r, x, steps):
        gram, k = kernel(z.T, z.T), kernel(z.T, x[None])[:, 0]
        alpha = np.linalg.solve(gram + RIDGE * np.eye(len(r)), k)
        itself = kernel(x[None], x[None]).item()
        unseen = max(itself - 2 * alpha @ k + alpha @ gram @ alpha, 0)  # |x - Z alpha|^2
        width = np.linalg.norm(alpha) + math.sqrt(unseen / RIDGE)
        return r @ alpha + confidence(steps) * (math.sqrt(itself - alpha @ k) if gp else width)

    return score


def original_linrel(z, r, x, steps):
    values, vectors = np.linalg.eigh(z @ z.T)
    kept, dropped = vectors[:, values >= 1], vectors[:, values < 1]
    alpha = z.T @ kept @ (kept.T @ x / values[values >= 1])
    return r @ alpha + confidence(steps) * np.linalg.norm(alpha) + np.linalg.norm(dropped.T @ x)


def linear(a, b):
    return a @ b.T


def gaussian(a, b):
    return np.exp(-distance.cdist(a, b, "sqeuclidean") / (2 * 0.8**2))


@pytest.mark.parametrize(
    ("rule", "formula"),
    [
        (LinUCB(**PLAIN), linucb),
        (LinRel(**PLAIN), kernel_linrel(linear)),
        (OriginalLinRel(**PLAIN), original_linrel),
        (KernelLinRel(kernel="linear", **PLAIN), kernel_linrel(linear)),
        (
            KernelLinRel(kernel="polynomial", **PLAIN),
            kernel_linrel(lambda a, b: (1 + a @ b.T) ** 2),
        ),
        (KernelLinRel(length=0.8, **PLAIN), kernel_linrel(gaussian)),
        (KernelLinRel(length=0.8, gp=True, **PLAIN), kernel_linrel(gaussian, gp=True)),
    ],
    ids=rule_name,
)
@given(seed=st.integers(0, 999), steps=st.integers(ARMS, 40), shared=st.booleans())
def test_scores_follow_the_formulas(rule, formula, seed, steps, shared):
    rng, bandit = np.random.default_rng(seed), Bandit(rule, ARMS, seed=0)
    *contexts, x = rng.normal(size=(steps + 1, 9) if shared else (steps + 1, ARMS, 9)) * 0.6
    contexts, arms, rewards = np.array(contexts), np.arange(steps) % ARMS, rng.random(steps)
    bandit.update_many(arms, rewards, contexts)
    for arm, score in bandit.scores(x).items():
        if shared:
            expected = formula(contexts[arms == arm].T, rewards[arms == arm], x, steps + 1)
        else:
            expected = formula(contexts[range(steps), arms].T, rewards, x[arm], steps + 1)
        assert score == pytest.approx(expected, rel=1e-5)


def test_sup_linrel_makes_the_choices_of_the_staged_algorithm():
    rng, rule = np.random.default_rng(0), SupLinRel(**PLAIN | {"c": 0.1})
    bandit, stages, deepest = Bandit(rule, ARMS, seed=0), [[] for _ in range(10)], 0
    for step in range(1, 400):
        x, alive, horizon = rng.normal(size=(ARMS, 2)), range(ARMS), 2 ** step.bit_length()
        for number, data in enumerate(stages):
            z, r = np.reshape(data, (-1, 3))[:, :2].T, np.reshape(data, (-1, 3))[:, 2]
            alphas = np.linalg.solve(z.T @ z + RIDGE * np.eye(len(r)), z.T @ x.T)
            unseen = np.linalg.norm(x.T - z @ alphas, axis=0) / math.sqrt(RIDGE)
            widths = 0.1 * confidence(horizon) * (np.linalg.norm(alphas, axis=0) + unseen)
            upper, precision = r @ alphas + widths, 2.0 ** -(number + 1)
            if max(widths[alive]) <= horizon**-0.5:
                break
            if wide := [arm for arm in alive if widths[arm] > precision]:
                alive = wide
                break
            alive = [arm for arm in alive if upper[arm] > max(upper[alive]) - 2 * precision]
        arm, deepest = bandit.select(x), max(deepest, number)
        assert arm == max(alive, key=upper.__getitem__)
        if widths[arm] > max(precision, horizon**-0.5):
            reward = float(x[arm, 0] > rng.normal())
            data.append((*x[arm], reward))
            bandit.update(arm, reward, x)
        else:  # the paper stores nothing here; a zero context teaches nothing either
            bandit.update(arm, 0, np.zeros_like(x))
    assert deepest >= 3


@pytest.mark.parametrize("shared", [True, False])
def test_linear_thompson_chooses_as_its_posterior_says(shared):
    rng, bandit = np.random.default_rng(3), Bandit(LinTS(**PLAIN), 2, seed=0)
    *contexts, x = rng.normal(size=(9, 3) if shared else (9, 2, 3))
    arms, rewards = np.arange(8) % 2, rng.random(8)
    bandit.update_many(arms, rewards, contexts)

    def rows(context):
        return np.kron(np.eye(2), context) if shared else context

    z = np.array([rows(context)[arm] for context, arm in zip(contexts, arms, strict=True)]).T
    covariance, lead = np.linalg.inv(z @ z.T + RIDGE * np.eye(len(z))), rows(x)[0] - rows(x)[1]
    expected = stats.norm.cdf(lead @ covariance @ z @ rewards / math.sqrt(lead @ covariance @ lead))
    assert bandit.probabilities(x, draws=100_000)[0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("rule", [LinUCB(ridge=1e-6), KernelLinRel(kernel="linear", ridge=1e-6)])
def test_rescaling_loses_nothing_that_was_learnt(rule):
    rng, bandit = np.random.default_rng(0), Bandit(rule, 1, seed=0)
    x = rng.normal(size=(3000, 3)) * np.geomspace(1, 1000, 3000)[:, None] + [0, 1e9, -7]
    x[:700, 2] = -7  # a feature that starts to vary late
    rewards = rng.random(3000)
    bandit.update_many([0] * 3000, rewards, x)
    design = np.column_stack([x - x[0], np.ones(3000)])
    expected = design[-1] @ np.linalg.lstsq(design, rewards)[0]
    assert bandit.table(x[-1])[0].estimate == pytest.approx(expected, abs=1e-4)


@pytest.mark.bounds
def test_a_point_that_is_not_retained_still_teaches():
    bandit = Bandit(KernelLinRel(points=2, length=1, normalise=False), 1)
    bandit.update_many([0] * 202, [0, 0] + [1] * 200, [[0], [1]] + [[0.5]] * 200)
    assert bandit.table([0.5])[0].estimate > 0.95


@pytest.mark.parametrize("rule", CONTEXTUAL_RULES, ids=rule_name)
@pytest.mark.parametrize("shared", [True, False])
def test_defaults_learn_from_features_in_any_units(rule, shared):
    contexts, means, rewards = next(Linear(4, 4, shared).rounds(3000, np.random.default_rng(0)))
    raw = contexts * [1e-6, 1, 1e5, 30] + [0, -500, 1.7e9, 0]
    choices = Bandit(rule, 4, seed=0).simulate(rewards, raw)
    gaps = means.max(axis=1, keepdims=True) - means
    assert gaps[range(3000), choices][1500:].mean() < gaps.mean() / 3


def test_a_kernel_learns_what_a_linear_rule_cannot():
    linear, kernel = regret(NonLinear(), [LinRel(), KernelLinRel()], 2000, 2, seed=0, workers=1)
    assert kernel.regret[-1] < linear.regret[-1] / 2


@pytest.mark.parametrize("rule", CONTEXTUAL_RULES, ids=rule_name)
def test_extreme_and_constant_features_do_not_lock_the_choice(rule):
    rng, bandit = np.random.default_rng(0), Bandit(rule, 2, seed=0)
    contexts = np.column_stack([np.zeros(900), rng.normal(size=900) * 1e-25, rng.normal(size=900)])
    contexts[40] = [1e30, -1e30, 1]
    choices = bandit.simulate(np.tile([0, 1], (900, 1)), contexts)
    assert choices[-200:].mean() > 0.8


@pytest.mark.parametrize("half_life", [None, 1000])
@pytest.mark.parametrize("rows", [[0], [5], [500], [3, 700], range(30, 5000, 50)], ids=str)
def test_stray_values_do_no_lasting_harm(rows, half_life):
    contexts = np.random.default_rng(1).normal(size=(5000, 3))
    rewards = np.column_stack([contexts[:, 0] > 0, contexts[:, 0] <= 0])
    contexts[rows, 0] = 9999
    choices = Bandit(LinUCB(), 2, seed=0, half_life=half_life).simulate(rewards, contexts)
    assert rewards[range(5000), choices][-1000:].mean() > 0.93


def test_a_feature_that_grows_for_good_is_no_stray():
    contexts = np.random.default_rng(1).normal(size=(5000, 1))
    contexts[1000:] *= 1000
    bandit = Bandit(LinUCB(), 1, reward_range=(-math.inf, math.inf))
    bandit.update_many([0] * 5000, contexts[:, 0], contexts)
    assert bandit.table([2000])[0].estimate == pytest.approx(2000, rel=0.02)


@pytest.mark.parametrize("rule", CONTEXTUAL_RULES[:4], ids=rule_name)
def test_one_bad_reward_does_not_rule_an_arm_out(rule):
    """It starts with three losses, beside an arm that never varies."""
    for seed in range(10):
        contexts, _, rewards = next(SafeArm().rounds(3000, np.random.default_rng(seed)))
        bandit = Bandit(rule, 2, seed, reward_range=(-1, 1))
        bandit.update_many([1] * 3, [-1] * 3, contexts[-3:])
        assert bandit.simulate(rewards, contexts)[-300:].mean() > 0.9


def test_the_learnt_penalty_suits_both_weak_and_strong_effects():
    for problem, steps in (
        (Clicks(8, -3, values=(4, 30), effects=(0.6, 0)), 8000),
        (Linear(4, 30, True), 2000),
    ):
        learnt, *fixed = (
            np.mean(
                [trial(problem, LinUCB(ridge=penalty), seed, steps).regret for seed in range(20)]
            )
            for penalty in (None, 1, 100)
        )
        assert learnt < min(1.15 * min(fixed), max(fixed))


def test_auto_keeps_what_it_learnt_before_there_were_contexts():
    bandit = trial(Sales((0.01, 0.05)), Auto(), seed=0, steps=10_000).bandit
    overall = [row.estimate for row in bandit.table()]
    assert [row.estimate for row in bandit.table([1, 2])] == pytest.approx(overall, abs=0.3)
    bandit.update(bandit.decide(), 0)
    assert sum(row.pulls for row in bandit.table()) == 10_001


def test_many_arms_are_refitted_a_few_at_a_time_and_lose_nothing(monkeypatch):
    rng, arms, factorised = np.random.default_rng(0), 60, []
    cholesky = np.linalg.cholesky
    monkeypatch.setattr(np.linalg, "cholesky", lambda a: factorised.append(len(a)) or cholesky(a))
    monkeypatch.setattr(ridge, "_WORK_AT_ONCE", 1)
    bandit = Bandit(LinUCB(ridge=1e-7), arms, reward_range=(-math.inf, math.inf))
    weights, behind = rng.normal(size=(arms, 2)), 0
    for step in range(1500):
        x = rng.uniform(-1, 1, 2) * (1 + step / 50) + [step / 100, 5]
        factorised.clear()
        bandit.update(step % arms, weights[step % arms] @ x, x)
        assert sum(factorised) <= 1
        if step > 500 and bandit._runner.state.model.ridge.slots["has_old_scale"].any():
            behind += 1
            assert [row.estimate for row in bandit.table(x)] == pytest.approx(weights @ x, abs=0.01)
    assert behind > arms


@pytest.mark.parametrize(
    ("hidden", "features", "sizes"),
    [(None, 64, [128, 48]), (None, 65, [128, 96]), ((9, 7), 3, [9, 7])],
)
def test_the_network_follows_the_features_and_its_sums_are_rebuilt(
    hidden, features, sizes, tmp_path
):
    rng, rule = np.random.default_rng(0), NeuralLinear(hidden=hidden, every=600, batches=2)
    bandit, rewards = Bandit(rule, 2, seed=0), rng.random(600)
    bandit.update_many([0] * 600, rewards, rng.normal(size=(600, features)))
    bandit.save(tmp_path / "bandit")
    model = Bandit.load(tmp_path / "bandit")._runner.state.model
    *_, units, _ = values = model.features.network.forward(model.features.inputs[:600])
    assert [value.shape[1] for value in values[1:-1]] == sizes
    rows = np.column_stack([units, np.ones(600)])
    width, sums = rows.shape[1], model.ridge
    assert sums.gram[0, :width, :width] == pytest.approx(rows.T @ rows, rel=1e-4, abs=1e-4)
    assert sums.moment[0, :width] == pytest.approx(rewards @ rows, rel=1e-4, abs=1e-4)
    assert sums.total[0, :width] == pytest.approx(rows.sum(axis=0), rel=1e-4, abs=1e-4)


def test_the_networks_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = tuple(rng.normal(size=shape) for shape in [(5, 6), (7, 5), (6, 3)])
    network = MLP(layers, (), (), None, None)
    batch = rng.normal(size=(9, 4)), rng.integers(3, size=9), rng.normal(size=9)
    for layer, gradient in zip(layers, network.gradients(*batch)[1], strict=True):
        for place in np.ndindex(layer.shape):
            losses = []
            for nudge in (1e-6, -2e-6, 1e-6):
                layer[place] += nudge
                losses.append(network.gradients(*batch)[0])
            assert gradient[place] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


def test_the_optimiser_is_adam_with_clipping_and_decay():
    rng = np.random.default_rng(0)
    network = MLP.new([3, 2], rng)
    weights, mean, square = np.zeros((3, 4, 2))
    for step in range(1, 20):
        gradient = rng.normal(size=(4, 2)).astype(np.float32)
        network.descend([gradient], rate=0.01, decay=0.1, clip=2.5)
        gradient = gradient * min(1, 2.5 / np.linalg.norm(gradient)) + 0.1 * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.01 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    assert network.layers[0] == pytest.approx(weights, abs=1e-5)


def _correct(pinned, arm, old, new):
    pinned.value.model.correct(arm, 0, old, new, 1.0)


@pytest.mark.parametrize(
    "rule", [LinUCB(**PLAIN), pytest.param(NeuralLinear(every=61), marks=pytest.mark.slow)]
)
def test_a_corrected_reward_is_as_if_it_had_been_right(rule):
    rng = np.random.default_rng(0)
    contexts, arms, rewards = rng.normal(size=(61, 4)), np.arange(61) % ARMS, rng.random(61)
    right, late = Bandit(rule, ARMS, seed=0), Bandit(rule, ARMS, seed=0)
    right.update_many(arms[:50], rewards[:50], contexts[:50])
    late.update_many(arms[:50], np.zeros(50), contexts[:50])
    for arm, reward, context in zip(arms[:50].tolist(), rewards.tolist(), contexts, strict=False):
        late._runner.presented(context).call(_correct, arm, 0.0, reward)
    ours, theirs = late._runner.state.model, right._runner.state.model
    if isinstance(rule, NeuralLinear):
        assert ours.features.rewards == pytest.approx(theirs.features.rewards)
    else:
        assert ours.ridge.weights == pytest.approx(theirs.ridge.weights)
        assert ours.ridge.slots["noise"] == pytest.approx(theirs.ridge.slots["noise"])
    assert ours.reward_deviation() == pytest.approx(theirs.reward_deviation())


def test_wide_regressions_are_redone_seldom_and_rightly(monkeypatch):
    rng, refreshes, refresh = np.random.default_rng(0), [], ridge.Ridge._refresh
    monkeypatch.setattr(ridge.Ridge, "_refresh", lambda *a: refreshes.append(refresh(*a)))
    bandit = Bandit(LinUCB(), ARMS, seed=0)
    bandit.simulate(rng.random((40, ARMS)), rng.normal(size=(40, 520)))
    assert 0 < len(refreshes) <= 10
    found = bandit._runner.state.model.ridge
    precision = found.gram[0] + np.diag(found.penalties[0])
    assert abs(found.root[0] @ found.root[0].T @ precision - np.eye(528)).max() < 1e-6
