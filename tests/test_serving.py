"""Decisions, named features and candidates, as a service uses them."""

import copy
import json
import math
import multiprocessing
import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from support.rules import CONTEXTUAL_RULES, rule_name, slow

from bandit_core import Auto, Bandit, Decision, EpsilonGreedy, LinUCB, Rule, Thompson
from bandit_core.bandit_file import FORMAT
from bandit_core.lane_math import draw_normal
from bandit_core.serving import named

COUNTRIES = ["fr", "de", "es"]
BRANDS = {f"sku-{n}": {"brand": COUNTRIES[n % 3], "price": 10 + n} for n in range(12)}


def visitor(rng):
    return {"country": COUNTRIES[rng.integers(3)], "age": float(rng.integers(18, 80)), "plan": None}


def serve(bandit, rounds, pays, visit=visitor, seed=0, **offer):
    """Each round's reward, where `pays` gives it from the visitor and the arm."""
    rng, rewards = np.random.default_rng(seed), []
    for _ in range(rounds):
        user = visit(rng)
        decision = bandit.decide(user, **offer)
        rewards.append(float(pays(user, decision.arm)))
        bandit.update(Decision.from_json(decision.to_json()), rewards[-1])
    return np.array(rewards)


def is_home(user, arm):
    return user["country"] == (BRANDS[arm]["brand"] if arm in BRANDS else arm)


def chances_of(bandit, context, **offer):
    return list(bandit.probabilities(context, **offer).values())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3000)), min_size=2, max_size=10))
def test_thompsons_probabilities_are_the_integrals(records):
    bandit = Bandit(Thompson(), len(records), seed=0)
    for arm, (wins, losses) in enumerate(records):
        bandit.update_many([arm] * (wins + losses), [1] * wins + [0] * losses)
    alpha, beta = np.array(records).T[..., None] + 1
    levels = np.sort(stats.beta.ppf(np.linspace(0, 1, 200), alpha, beta).ravel())
    under = stats.beta.cdf(levels, alpha, beta)
    expected = [
        integrate.trapezoid(np.delete(under, arm, 0).prod(axis=0), under[arm])
        for arm in range(len(records))
    ]
    assert chances_of(bandit, None) == pytest.approx(expected, abs=0.006)


@dataclass(frozen=True)
class Noisy(Rule):
    def score(self, arms, pulls, rng):
        return arms.mean + draw_normal(rng)


def test_a_users_random_rule_has_its_true_chances():
    bandit = Bandit(Noisy(), 2, seed=0)
    bandit.update(0, 0), bandit.update(1, 1)
    expected = stats.norm.cdf(2**-0.5)
    assert bandit.probabilities()[1] == pytest.approx(expected, abs=0.015)
    assert np.mean([bandit.decide().arm for _ in range(1500)]) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("rule", [Thompson(), Auto(), *slow(EpsilonGreedy())], ids=rule_name)
def test_a_decisions_probability_is_its_frequency_and_keeps_to_the_floor(rule):
    bandit = Bandit(rule, 4, seed=0, floor=0.3)
    bandit.update_many([0, 1, 2, 3] * 100, np.arange(400) % 4 * 0.01 + (np.arange(400) % 7 < 3) / 2)
    chances = bandit.probabilities(available=[0, 1, 3])
    assert min(chances[arm] for arm in (0, 1, 3)) >= 0.1 and chances[2] == 0
    decisions = [bandit.decide(available=[0, 1, 3]) for _ in range(4000)]
    assert all(each.probability == pytest.approx(chances[each.arm]) for each in decisions)
    selected = [bandit.select(available=[0, 1, 3]) for _ in range(4000)]
    for counts in Counter(each.arm for each in decisions), Counter(selected):
        assert [counts[arm] / 4000 for arm in chances] == pytest.approx(
            [*chances.values()], abs=0.03
        )


@pytest.mark.parametrize("rule", [Auto(), *slow(*CONTEXTUAL_RULES[1:])], ids=rule_name)
def test_every_contextual_rule_reads_dicts_and_candidates(rule, tmp_path):
    for arms, offer in (COUNTRIES, {}), (None, {"candidates": BRANDS}):
        bandit = Bandit(rule, arms, seed=0)
        assert serve(bandit, 1500, is_home, **offer)[-300:].mean() > 0.8
        bandit.save(tmp_path / "b")
        copies = Bandit.load(tmp_path / "b"), copy.deepcopy(bandit), bandit
        later = [serve(each, 200, lambda user, arm: hash(arm) % 2, **offer) for each in copies]
        assert later[0].tolist() == later[1].tolist() == later[2].tolist()


def test_the_order_of_keys_and_the_form_of_a_row_do_not_matter():
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    users = [visitor(rng) | {"plan": ["a", None][n % 2]} for n in range(200)]
    arms, rewards = rng.integers(3, size=200), rng.random(200)
    by_dict, by_table = Bandit(Auto(), 3, seed=0), Bandit(Auto(), 3, seed=0)
    by_dict.update_many(arms, rewards, users)
    by_table.update_many(arms, rewards, pandas.DataFrame(users).convert_dtypes().iloc[:, ::-1])
    expected = chances_of(by_dict, {"country": "fr", "age": 31})
    for same in [
        {"age": np.float32(31), "country": np.str_("fr"), "plan": math.nan, "unheard of": 3},
        pandas.Series({"plan": pandas.NA, "age": 31, "country": "fr"}),
    ]:
        assert chances_of(by_table, same) == pytest.approx(expected)
    assert by_table.features == {"age": "number", "country": "category", "plan": "category"}

    by_array = Bandit(Auto(), 3, seed=0)
    by_array.update_many(arms, rewards, rng.normal(size=(200, 2)))
    row = pandas.Series({"x": 1.0, "y": -2.0})
    assert chances_of(by_array, row) == chances_of(by_array, row[::-1])


def test_missing_values_and_late_keys_are_learnt():
    bandit = Bandit(Auto(), ["known", "unknown"], seed=0)
    serve(bandit, 100, lambda user, arm: arm == "known")

    def sometimes(rng):
        return {"age": [None, 40 + rng.normal()][rng.integers(2)], "tags": ["new", "x"]}

    def late(rng):
        return {"age": 40, "cart": {"value": 1e6 + rng.normal()}}

    earned = serve(bandit, 1500, lambda user, arm: (arm == "known") == bool(user["age"]), sometimes)
    assert earned[-300:].mean() > 0.9
    earned = serve(
        bandit, 2000, lambda u, arm: (arm == "known") == (u["cart"]["value"] > 1e6), late
    )
    assert earned[-300:].mean() > 0.85


def test_thousands_of_categories_are_learnt_in_little_room(tmp_path):
    def customer(rng):
        return {"id": f"u{rng.integers(300) if rng.random() < 0.7 else rng.integers(10**9)}"}

    bandit = Bandit(Auto(), 2, seed=0)
    serve(bandit, 15_000, lambda user, arm: int(user["id"][1:]) % 2 == arm, customer)
    assert np.mean([bandit.select({"id": f"u{n}"}) == n % 2 for n in range(300)]) > 0.95
    assert len(pickle.dumps(bandit)) < 3e6


def test_a_full_table_keeps_the_effects_that_are_best_known(monkeypatch):
    monkeypatch.setattr(named, "MOST_EFFECTS", 512)
    bandit = Bandit(Auto(), 2, seed=0)
    for step in range(6000):
        user = step // 2 % 60 if step % 2 else 100 + step
        bandit.update(step // 120 % 2, float(step // 120 % 2 == user % 2), {"id": f"u{user}"})
    assert np.mean([bandit.select({"id": f"u{n}"}) == n % 2 for n in range(60)]) > 0.9
    assert len(pickle.dumps(bandit._runner.effects.table)) < 30_000


def test_candidates_share_what_their_features_teach_and_fill_a_ranking():
    shop = Bandit(Auto(), seed=0, floor=0.05)

    def pays(user, arm):  # the old like the dear
        return is_home(user, arm) + (user["age"] - 49) * (BRANDS[arm]["price"] - 15) / 300

    serve(shop, 2000, pays, candidates=BRANDS)
    unseen = {
        (brand, price): {"price": price, "brand": brand}
        for brand in COUNTRIES
        for price in (10, 21)
    }
    for age, price in (20, 10), (78, 21):
        chances = shop.probabilities({"country": "de", "age": age}, candidates=unseen)
        assert max(chances, key=chances.get) == ("de", price)
    ranking = shop.rank({"country": "de", "age": 20}, k=9, candidates=unseen)
    assert {each.arm for each in ranking} == set(unseen)
    assert [each.place for each in ranking] == list(range(6))
    assert ranking[-1].probability == pytest.approx(1)
    assert Decision.from_json(ranking[0].to_json()) == ranking[0]
    assert sum(row.pulls for row in shop.table({"country": "de"}, candidates=BRANDS)) == 2000


def test_a_late_reward_teaches_the_item_that_was_chosen():
    rows = {"a": [1.0, 0], "b": [0, 1.0], "c": [-1.0, -1], "d": [3.0, 3]}
    bandit = Bandit(
        LinUCB(normalise=False), list("abc"), seed=0, reward_range=(-math.inf, math.inf)
    )
    logged = [rows[arm] for arm in "abc"]
    kept, gone = (bandit.decide(logged, available=[arm]).to_json() for arm in "ba")
    bandit.remove_arms("a")
    bandit.add_arms("d")
    with pytest.raises(ValueError, match="use decide"):
        bandit.update("b", 1, logged)
    bandit.update(Decision.from_json(kept), 1)
    bandit.update(Decision.from_json(gone), 0.5)
    now = [rows[arm] for arm in bandit.arms]
    assert [row.estimate for row in bandit.table(now)] == pytest.approx([0.5, -0.75, 2.25])
    bandit.update(bandit.select(now), 1, now)


def test_a_stored_shop_and_its_decision_still_work():
    """The file holds 300 rounds of `serve` with `is_home`."""
    shop = Bandit.load(Path(__file__).parent / "stored" / "shop-2.npz")
    assert BRANDS[shop.select({"country": "es"}, candidates=BRANDS)]["brand"] == "es"
    line = '{"version":1,"arm":"sku-1","probability":0.5,"context":{},"features":{},"place":0}'
    shop.update(Decision.from_json(line), 1)
    assert sum(row.pulls for row in shop.table(candidates=BRANDS)) == 301


def test_a_context_that_is_changed_before_its_reward_is_learnt_as_changed():
    bandit = Bandit(Auto(), COUNTRIES, seed=0)
    serve(bandit, 50, is_home)
    decision = bandit.decide({"country": "fr", "age": 30})
    decision.context["place"] = "top"
    bandit.update(decision, 1)
    assert "place" in bandit.features


def test_an_arm_that_comes_back_starts_afresh():
    bandit = Bandit(Auto(), COUNTRIES, seed=0)
    serve(bandit, 300, is_home)
    late = bandit.decide({"country": "fr"}, available=["fr"])
    bandit.remove_arms("fr")
    bandit.update(late, 1)
    bandit.add_arms("fr")
    assert (bandit.table()[-1].pulls, bandit.select({"country": "es"}, available=["de", "es"])) == (
        0,
        "es",
    )
    assert serve(bandit, 300, is_home)[-100:].mean() > 0.9


def choices(bandit):
    return [bandit.select() for _ in range(25)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", [None, 3])
def test_replicas_choose_alike_only_if_seeded(seed, tmp_path):
    bandit = Bandit(Thompson(), 10, seed)
    bandit.select()
    bandit.save(tmp_path / "b")
    made = [choices(Bandit.load(tmp_path / "b")) for _ in range(2)]
    made += [choices(pickle.loads(pickle.dumps(bandit))) for _ in range(2)]
    if "fork" in multiprocessing.get_all_start_methods():
        forking = multiprocessing.get_context("fork")
        queue = forking.SimpleQueue()
        child = forking.Process(target=lambda: queue.put(choices(bandit)))
        child.start()
        made.append(queue.get())
        child.join()
    made.append(choices(bandit))
    assert len(set(map(tuple, made))) == (len(made) if seed is None else 1)
    reseeded = [choices(Bandit.load(tmp_path / "b", seed=each)) for each in (7, 7, 8)]
    assert reseeded[0] == reseeded[1] != reseeded[2]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda b, shop: b.update("fr", 1, {"new": "x", "age": math.inf}), "'age' must be finite"),
        (lambda b, shop: b.update("fr", 1, {"new": "x", "when": object()}), "'when' must be a"),
        (lambda b, shop: b.update_many(["fr"] * 2, [1, 1], [{"new": 1}, {"a": 1j}]), "'a' must"),
        (lambda b, shop: b.select([1, 2]), "by name"),
        (lambda b, shop: b.decide({}, candidates=BRANDS), "use available"),
        (lambda b, shop: b.update(shop.decide({}, candidates=BRANDS), 1), "among candidates"),
        (
            lambda b, shop: b.update_many([Decision("fr", 1), Decision("fr", 1, 5)], [1, 1]),
            "by name",
        ),
        (lambda b, shop: b.rank({}, k=0), "k must be"),
        (lambda b, shop: shop.decide({}), "candidates"),
        (lambda b, shop: shop.update("sku-1", 1), "use decide"),
        (lambda b, shop: shop.decide({}, candidates={}), "from 1 to"),
        (lambda b, shop: shop.decide({}, candidates=["a", "a"]), "same name"),
        (lambda b, shop: shop.decide({}, candidates={"a": 3}), "must be a dict"),
        (lambda b, shop: Bandit(Thompson()), "needs arms"),
        (lambda b, shop: Bandit(Thompson(), 2).decide({"a": 1}), "takes no context"),
        (lambda b, shop: Bandit(Auto(), 2, floor=2), "floor"),
        (lambda b, shop: Decision.from_json("{"), "not a decision"),
        (lambda b, shop: Decision.from_json('{"version": 3}'), "newer release"),
        (lambda b, shop: Decision.from_json(Decision("a", 0).to_json()), "probability"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(attempt, message):
    bandit = Bandit(Auto(), COUNTRIES, seed=0)
    serve(bandit, 10, is_home)
    before = bandit.table(), bandit.features, chances_of(bandit, {"age": 30})
    with pytest.raises(ValueError, match=message):
        attempt(bandit, Bandit(Auto()))
    assert (bandit.table(), bandit.features, chances_of(bandit, {"age": 30})) == before


@pytest.mark.parametrize(
    ("named_part", "arrays"),
    [
        ({"inputs": 1}, {}),
        ({"table": 100}, {}),
        ({"features": [[5, "number", "a", None, True]]}, {}),
        ({}, {"model.effects.table.key": np.arange(1, 1025)}),
        ({}, {"model.effects.penalties": np.zeros(1024)}),
    ],
)
def test_an_altered_vocabulary_or_table_is_refused(tmp_path, named_part, arrays):
    bandit = Bandit(Auto(), COUNTRIES, seed=0)
    serve(bandit, 10, is_home)
    bandit.save(tmp_path / "b")
    header, stored = FORMAT.read(tmp_path / "b")
    FORMAT.write(tmp_path / "b", header | {"named": header["named"] | named_part}, stored | arrays)
    with pytest.raises(ValueError, match="not a usable bandit"):
        Bandit.load(tmp_path / "b")


def test_a_decision_is_a_copy_and_plain_json():
    user = {"age": np.int64(31), "name": 'a"\n', "tags": ["x"], "home": {"city": "Oslo"}}
    decision = Bandit(Auto(), [("a", 1)]).decide(user)
    user["age"] = 99
    assert json.loads(decision.to_json()) == {
        "version": 2,
        "arm": ["a", 1],
        "probability": pytest.approx(1),
        "context": {"age": 31, "name": 'a"\n', "tags=x": 1, "home.city": "Oslo"},
        "features": None,
        "place": 0,
        "id": decision.id,
        "step": 0,
    }
