import csv
import gzip
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support.simulated_logs import ARMS, LOGGERS, REWARDS, simulated_log

from bandit_core import UCB1, Auto, Bandit, EpsilonGreedy, LinUCB, Thompson
from bandit_core.experiments import Log, evaluate, read_log
from bandit_core.experiments.checked_log import CheckedLog

POLICIES = [{0: 1}, {ARMS - 1: 1}, dict.fromkeys(range(ARMS), 1 / ARMS)]
COIN_MEANS, COINS = REWARDS["coins"]
SLOPES = np.random.default_rng(7).normal(0, 0.7, (3, ARMS))
OPEN_BANDIT = {"arm": "item_id", "reward": "click", "probability": "propensity_score"}


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def weather_log(seed, rows=2000, floor=0.2):
    """A coat pays 1 in the cold, and a shirt in the heat. The logger mostly gets it wrong."""
    rng = np.random.default_rng(seed)
    heat = rng.uniform(-1, 1, rows)
    is_wrong = rng.random(rows) >= floor / 2
    arms = np.where((heat < 0) != is_wrong, "coat", "shirt")
    chances = np.where(is_wrong, 1 - floor / 2, floor / 2)
    return Log(arms, 1.0 * ~is_wrong, chances, [{"heat": each} for each in heat])


def own_log(rule, rows, contexts=None):
    bandit, rng, logged = Bandit(rule, ARMS, seed=0), np.random.default_rng(0), []
    for context in [None] * rows if contexts is None else contexts:
        chances, arm = bandit.probabilities(context), bandit.select(context)
        logged.append((arm, float(rng.random() < COIN_MEANS[arm]), chances[arm]))
        bandit.update(*logged[-1][:2], context)
    return Log(*map(np.array, zip(*logged, strict=True)), contexts)


@pytest.mark.parametrize("logger", LOGGERS)
@pytest.mark.parametrize("rewards", REWARDS)
def test_a_fixed_policys_intervals_cover(rewards, logger):
    means, draw = REWARDS[rewards]
    logs = [simulated_log(logger, draw, 2000, seed) for seed in range(40)]
    covered = []
    for policy in POLICIES:
        truth = sum(means[arm] * chance for arm, chance in policy.items())
        for found in (evaluate(log, policy, seed=0) for log in logs):
            assert logger == "adaptive" or found.estimate.mean is not None
            assert all(each.mean is None or covers(each, each.mean) for each in found[:4])
            covered.append([covers(each, truth) for each in (found.estimate, *found[:4])])
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("clicks", [0, 1, 7, 150, 299, 300])
def test_with_equal_weights_the_interval_is_clopper_and_pearsons(clicks):
    log = Log([0] * 300 + [1] * 300, np.arange(600) < clicks, np.full(600, 0.5))
    exact = stats.binomtest(clicks, 300).proportion_ci()
    assert evaluate(log, {0: 1}).estimate[:3] == pytest.approx((clicks / 300, *exact), abs=2e-4)


@pytest.mark.parametrize("logger", ["uniform", "floored"])
def test_a_learners_interval_covers_its_mean_over_the_decisions_that_it_states(logger):
    rule, rng = EpsilonGreedy(c=0.002), np.random.default_rng(0)  # its early luck matters
    rounds = (1.0 * (rng.random((500, 1)) < COIN_MEANS) for _ in range(300))
    runs = [COIN_MEANS[Bandit(rule, ARMS, s).simulate(each)] for s, each in enumerate(rounds)]
    truth = np.mean(runs, axis=0).cumsum() / np.arange(1, 501)
    results = [evaluate(simulated_log(logger, COINS, 1500, s), rule, s) for s in range(30)]
    assert np.mean([covers(each.estimate, truth[each.decisions - 1]) for each in results]) >= 0.9
    assert all(each.estimate.mean is not None for each in results)
    if logger == "uniform":
        assert all(each.decisions == each.estimate.matches for each in results)
        assert np.mean([each.decisions for each in results]) == pytest.approx(300, rel=0.02)


def test_the_estimates_undo_a_logger_that_reads_the_context():
    results = [evaluate(weather_log(seed, 500), {"coat": 1}, seed) for seed in range(100)]
    for estimates in list(zip(*results, strict=True))[:4]:  # the coats in the log earned 0.1
        assert np.mean([each.mean for each in estimates]) == pytest.approx(0.5, abs=0.025)
        assert np.mean([covers(each, 0.5) for each in estimates]) >= 0.9


def test_doubly_robust_is_quoted_where_the_context_explains_the_rewards():
    results = []
    for rng in map(np.random.default_rng, range(40)):
        contexts, arms = rng.uniform(-1, 1, (3000, 3)), rng.integers(6, size=3000)
        rewards = 5 * contexts[:, 0] + arms + rng.uniform(-0.5, 0.5, 3000)
        results.append(evaluate(Log(arms, rewards, np.full(3000, 1 / 6), contexts), {4: 1}))
    assert {each.quoted for each in results} == {"doubly_robust"}
    assert np.mean([covers(each.estimate, 4) for each in results]) >= 0.9


def softmax_log(seed, rate, rows=2000):
    """The logger leans to the best arm for each visitor. Gives the log and each arm's mean."""
    rng = np.random.default_rng(seed)
    contexts = rng.normal(size=(rows, 3))
    scores, each = contexts @ SLOPES, np.arange(rows)
    chances, means = special.softmax(2 * scores, axis=1), special.expit(scores / 2) * 2 * rate
    arms = (chances.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1)
    rewards = 1.0 * (rng.random(rows) < means[each, arms])
    return Log(arms, rewards, chances[each, arms], contexts), means, chances


@pytest.mark.parametrize("rate", [0.5, 0.02])
def test_intervals_and_paired_differences_cover_and_are_not_needlessly_wide(rate):
    log, means, chances = softmax_log(99, rate, 200_000)
    best, blind = (
        means[np.arange(200_000), (log.contexts @ slopes).argmax(axis=1)].mean()
        for slopes in (SLOPES, SLOPES * [[1], [1], [0.7]])
    )
    results = [
        evaluate(
            softmax_log(seed, rate)[0],
            lambda x: (x @ SLOPES).argmax(),
            against=lambda x: (x * [1, 1, 0.7] @ SLOPES).argmax(),
        )
        for seed in range(40)
    ]
    logger = (means * chances).sum(axis=1).mean()
    widths = {}
    for name, truth in (
        ("estimate", best),
        ("over_logger", best - logger),
        ("over_other", best - blind),
    ):
        mean, low, high, _ = np.array([getattr(each, name) for each in results]).T
        assert np.mean((low <= truth) & (truth <= high)) >= 0.9
        widths[name] = np.mean(high - low)
        assert widths[name] < 2 * 2 * 1.96 * mean.std()
    assert max(widths["over_logger"], widths["over_other"]) < widths["estimate"]


def test_a_paired_difference_is_the_textbook_one_where_both_rewards_are_known():
    log = simulated_log("uniform", COINS, 20_000, 0)
    found = evaluate(log, {4: 1}, against={0: 1})
    first, second = (log.rewards[log.arms == arm] for arm in (4, 0))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert found.over_other[1:3] == pytest.approx(tuple(welch), abs=0.001)
    assert found.over_logger.mean == pytest.approx(first.mean() - log.rewards.mean())
    same = evaluate(log, POLICIES[2], against=POLICIES[2])
    assert same.over_other.mean == 0 and same.over_logger[:3] == pytest.approx([0] * 3, abs=2e-4)
    unknown = evaluate(log, {4: 1}, against={"new": 1}).over_other
    assert unknown.mean is None and covers(unknown, 0.7 - 1) and covers(unknown, 0.7 - 0)


def shop_table(seed, rows=6000):
    """The right offer for the visitor's age sells to 30%, and the other to 10%."""
    rng = np.random.default_rng(seed)
    age, arms = rng.integers(18, 64, rows), rng.integers(2, size=rows)
    sales = 1 * (rng.random(rows) < np.where(arms == (age > 40), 0.3, 0.1))
    table = pd.DataFrame({"arm": arms, "reward": sales, "probability": 0.5, "age": age})
    later = {
        "order_value": sales * rng.uniform(20, 40, rows),
        "coupon": np.where(sales * rng.integers(2, size=rows), "used", None),
        "seconds": rng.normal(20 + 30 * sales, 8),
        "price_shown": rng.normal(10 + 3 * arms),
    }
    return table, later


@pytest.mark.parametrize("column", shop_table(0)[1])
def test_a_column_written_after_the_decision_misleads_no_estimate(column):
    table, later = shop_table(0)
    by_age = lambda visitor: int(visitor["age"] > 40)  # noqa: E731
    learnt = evaluate(read_log(table), LinUCB(), seed=0)
    table[column] = later[column]
    declared = Log(table.arm, table.reward, table.probability, table[["age", column]])
    for log in read_log(table), read_log(table, True), read_log(table, ["age", column]), declared:
        found = evaluate(log, by_age)
        assert covers(found.estimate, 0.3) and covers(found.doubly_robust, 0.3)
        assert covers(found.over_logger, 0.1)
    found = evaluate(read_log(table), LinUCB(), seed=0)
    if column in ("order_value", "coupon"):
        assert (found.estimate, found.left_out) == (learnt.estimate, (column,))
    else:
        assert found.estimate.mean is found.over_logger.mean is None and column in found.reason
    assert evaluate(read_log(table, ["age"]), LinUCB(), seed=0).reason is None


def test_no_column_from_before_the_decision_is_taken_for_a_later_one():
    logs = [softmax_log(seed, 0.5)[0] for seed in range(20)] + [weather_log(0), weather_log(1, 50)]
    logs += [log._replace(probabilities=log.probabilities / 2) for log in logs]
    assert all(CheckedLog(log, log.contexts, None, None).leaks == ([], []) for log in logs)


def test_a_log_without_probabilities_needs_the_users_word():
    arms, rewards, chances, _ = weather_log(0)
    table = pd.DataFrame({"arm": arms, "reward": rewards, "action_prob": chances})
    with pytest.raises(ValueError, match=r"--probability.*perhaps 'action_prob'.*--at-random"):
        evaluate(read_log(table), {"coat": 1})
    with pytest.raises(ValueError, match="with what probability"):
        evaluate(Log(arms, rewards), {"coat": 1})
    named = read_log(table, probability="action_prob")
    assert covers(evaluate(named, {"coat": 1}).estimate, 0.5)
    with pytest.raises(ValueError, match="has probabilities"):
        evaluate(named, {"coat": 1}, at_random=True)


def test_a_bandit_is_held_fixed():
    log, bandit = simulated_log("uniform", COINS, 2000, 0), Bandit(Thompson(), ARMS, seed=0)
    bandit.update_many(log.arms[:100], log.rewards[:100])
    table, chances = bandit.table(), bandit.probabilities()
    assert evaluate(log, bandit, seed=0) == evaluate(log, chances, seed=0)
    assert bandit.table() == table


def test_a_saved_bandit_reads_a_file_as_it_read_its_own_contexts(tmp_path):
    """Its keys have their own letter case, and its postcodes are text."""
    rng, bandit = np.random.default_rng(0), Bandit(Auto(), [10, 20], seed=0)
    rows = list(zip(rng.choice([10, 20], 600), rng.choice(["75", "13", "99"], 600), strict=True))
    rewards = [int((arm == 10) == (code == "75")) for arm, code in rows]
    bandit.update_many([arm for arm, _ in rows], rewards, [{"post code": c} for _, c in rows])
    lines = [f"{arm},{paid},{code},{paid}" for (arm, code), paid in zip(rows, rewards, strict=True)]
    (path := tmp_path / "log.csv").write_text("\n".join(["arm,reward,Post_Code,seconds", *lines]))
    assert evaluate(read_log(path), bandit, at_random=True).estimate.mean > 0.99
    with pytest.raises(ValueError, match=r"'post code'.*the log lacks"):
        evaluate(read_log(path, ["seconds"]), bandit)


def test_a_row_of_features_for_each_arm_stays_with_its_arm():
    rng = np.random.default_rng(0)
    contexts, arms = rng.random((1500, 3, 1)), np.append([2, 0, 1], rng.integers(3, size=1497))
    log = Log(arms, contexts[np.arange(1500), arms, 0], np.full(1500, 1 / 3), contexts)
    assert evaluate(log, LinUCB(), seed=0).estimate.mean == pytest.approx(0.75, abs=0.03)


def test_a_log_of_decisions_among_candidates():
    rng, logger = np.random.default_rng(0), Bandit(Auto(), seed=0, floor=1)
    offers = [{f"sku{n}": {"sale": n % 2} for n in rng.choice(300, 3, False)} for _ in range(400)]
    decisions = [logger.decide({"hour": rng.random()}, candidates=offer) for offer in offers]
    log = Log.of(decisions, [decision.features["sale"] for decision in decisions])
    learner = Bandit(Auto(), seed=0)
    learner.update_many(decisions[:200], log.rewards[:200])
    best = np.mean([max(item["sale"] for item in offer.values()) for offer in offers])
    assert evaluate(log, learner, candidates=offers).estimate.mean == pytest.approx(best, abs=0.07)
    assert 0.7 < evaluate(log, Auto(), seed=0, candidates=offers).estimate.mean < best + 0.03
    with pytest.raises(ValueError, match="give the candidates"):
        evaluate(log, learner)


def test_the_serving_example(run, tmp_path):
    result = run(sys.executable, Path(__file__).parents[1] / "examples" / "serving.py", "shop")
    assert result.returncode == 0, result.stderr
    assert len(read_log(tmp_path / "shop" / "tuesday.jsonl").arms) == 3000
    coat, umbrella, learnt = map(float, re.findall(r": ([\d.]+) \(", result.stdout))
    assert (coat, umbrella, learnt) == pytest.approx((0.237, 0.370, 0.48), abs=0.1)


def test_a_function_of_the_context_is_a_policy():
    found = evaluate(weather_log(0), lambda context: "coat" if context["heat"] < 0 else "shirt")
    assert (found.estimate.mean, found.decisions) == (1, None)
    assert found.effective_rows == pytest.approx(found.estimate.matches)


@pytest.mark.parametrize("policy", [Thompson(), UCB1(), LinUCB(), *POLICIES], ids=str)
@pytest.mark.parametrize("logger", [UCB1(), LinUCB()], ids=str)
def test_a_logger_that_never_explores_cannot_tell(logger, policy):
    contexts = np.random.default_rng(0).normal(size=(600, 2))
    log = own_log(logger, 600, contexts if logger == LinUCB() else None)
    found = evaluate(log._replace(contexts=contexts), policy, seed=0)
    assert [each.mean for each in (found.estimate, *found[:4])] == [None] * 5
    assert "probability of 1" in found.reason


def test_a_log_cannot_tell_of_arms_or_contexts_that_it_lacks():
    log = simulated_log("uniform", COINS, 2000, 0)
    found = evaluate(log, {0: 0.7, "new": 0.3})
    assert found.estimate.mean is None and "30%" in found.reason and "'new'" in found.reason
    assert all(covers(found.estimate, 0.7 * COIN_MEANS[0] + 0.3 * new) for new in (0, 1))
    # Arm 0 is on offer in only the first half, where it pays more than it would later.
    arms = np.random.default_rng(0).integers(2, size=2000) + np.repeat([0, 1], 1000)
    found = evaluate(Log(arms, np.repeat([1.0, 0.0], 1000), np.full(2000, 0.5)), {0: 1})
    assert found.estimate.mean is None and "never or hardly ever" in found.reason


@pytest.mark.parametrize(
    ("log", "policy", "cause"),
    [
        (Log([], []), {0: 1}, "empty"),
        (Log([0, 1], [1]), {0: 1}, "2 arms, but 1 rewards"),
        (Log([0, 1], [1, np.nan]), {0: 1}, "a reward must be a finite number"),
        (Log([0, 1], [1, 0], [0.5, 0]), {0: 1}, "each probability"),
        (Log([0, 1], [1, 0], None, [[1.0]]), {0: 1}, "a context for each"),
        (Log([0, 1], [1, 0]), {0: 0.5}, "add up to 1"),
        (Log([0, 1], [1, 0]), {0: 2, 1: -1}, "0 or more"),
        (Log([0, 1], [1, 0]), {}, "add up to 1"),
        (Log([0, 1], [1, 0]), "thompson", "a policy must be"),
        (Log([0, 1], [1, 0]), Thompson, "a policy must be"),
        (Log([0, 1], [1, 0]), LinUCB(), "needs a context"),
        ("log.csv", {0: 1}, "read_log"),
    ],
)
def test_a_bad_log_or_policy_names_the_cause(log, policy, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(log, policy, at_random=isinstance(log, Log) and log.probabilities is None)


@pytest.mark.parametrize("name", ["random_men.csv.gz", "bts_men.csv.gz"])
def test_the_open_bandit_dataset_gives_the_published_formulas_values(shared_data, name):
    path = shared_data / "open_bandit" / name
    with gzip.open(path, "rt") as file:
        rows = [[float(row[key]) for key in OPEN_BANDIT.values()] for row in csv.DictReader(file)]
    log = read_log(path, **OPEN_BANDIT)
    for policy in (dict.fromkeys(range(34), 1 / 34), {13: 0.5, 0: 0.25, 23: 0.25}):
        weights = np.array([policy.get(arm, 0) / chance for arm, _, chance in rows])
        earned = weights @ [click for _, click, _ in rows]
        found = evaluate(log, policy)
        assert found.inverse_propensity.mean == pytest.approx(earned / len(rows))
        assert found.estimate.mean == pytest.approx(earned / weights.sum())
        assert found.effective_rows == pytest.approx(weights.sum() ** 2 / (weights @ weights))
        assert found.doubly_robust.mean == pytest.approx(found.estimate.mean, abs=0.001)


def test_the_evaluate_command(uct, tmp_path):
    arms, rewards, _, contexts = weather_log(0, floor=1)
    rows = zip(arms, rewards, (each["heat"] for each in contexts), strict=True)
    lines = ["item,paid,degrees", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "log.csv").write_text("\n".join(lines))
    saved = Bandit(Thompson(), ["Coat", "Shirt"], seed=0)
    saved.update_many(["Coat", "Shirt"] * 50, [1, 0] * 50)
    saved.save(tmp_path / "saved.npz")
    policies = "thompson", "linucb", "saved.npz", "fixed:coat", "fixed:coat=0.5,hat=0.5"
    command = "evaluate", "log.csv", *policies, "--seed", "0", "--arm", "Item", "--reward", "2"
    refused = uct(*command)
    assert refused.returncode and "--at-random" in refused.stderr and not refused.stdout
    command += ("--at-random",)
    answer = json.loads(uct(*command, "--json").stdout)
    flat, linear, loaded, coat, hat = answer["rules"]
    assert linear["over_logger"]["low"] > 0.3 and hat["over_logger"]["mean"] is None
    gaps = {(each["first"], each["second"]): each for each in answer["differences"]}
    assert len(gaps) == 10 and gaps["thompson", "linucb"]["high"] < -0.3
    assert -0.005 < gaps["saved.npz", "fixed:coat"]["low"] < 0
    assert flat["replay"]["low"] < 0.5 < flat["replay"]["high"] < 0.9 < linear["estimate"]["mean"]
    assert loaded["estimate"]["mean"] == pytest.approx(coat["estimate"]["mean"], abs=1e-3)
    assert hat["estimate"]["mean"] is hat["inverse_propensity"]["mean"] is None
    shown = " ".join(uct(*command).stdout.split())
    assert "made at random" in shown and "this log cannot tell" in shown and "quote this" in shown
    assert "gain over the logger is +0.4" in shown and "first less second" in shown
    assert f"over its first {flat['decisions']:,} decisions" in shown
    assert "did you mean 'degrees'" in uct(*command, "--context", "degree").stderr
    assert "--arm" in uct("evaluate", "log.csv", "thompson").stderr
