"""`decide_many` against a loop of `decide`, and contexts as files and pandas give them."""

import copy
import enum
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from support.rules import slow

from bandit_core import Auto, Bandit, Decision, KernelLinRel, LinRel, OriginalLinRel
from bandit_core.compiled import kernel
from bandit_core.normal_chances import NormalChances

ARMS = ["a", "b", "c"]


class Plan(enum.IntEnum):
    FREE, PAID = 1, 2


@pytest.fixture
def pandas():
    return pytest.importorskip("pandas")


@pytest.fixture(scope="module")
def trained():
    """It knows numbers, gaps, categories with and without columns, codes and tags."""
    bandit, rng = Bandit(Auto(), ARMS, seed=0, floor=0.1), np.random.default_rng(0)
    for step in range(300):
        visitor = {"x": rng.normal(), "gappy": rng.normal() if step % 3 else None}
        visitor |= {"city": f"c{step % 40}", "store": f"0{step % 5}", "tags": ["t"] * (step % 2)}
        bandit.update(bandit.decide(visitor), rng.normal())
    return bandit


def check_as_a_loop(bandit, contexts, rows=None, **offer):
    together, singly = copy.deepcopy(bandit), copy.deepcopy(bandit)
    found = together.decide_many(contexts, **offer)
    expected = [singly.decide(row, **offer) for row in (contexts if rows is None else rows)]
    assert len({decision.id for decision in found + expected}) == 2 * len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.probability == pytest.approx(theirs.probability)
        assert ours._replace(id=theirs.id, probability=theirs.probability) == theirs
        assert Decision.from_json(ours.to_json()) == ours


NUMBERS = st.floats(-3, 3) | st.integers(-2, 6) | st.booleans()
COLUMNS = [
    NUMBERS,
    NUMBERS | st.sampled_from([None, math.nan]),
    st.sampled_from([np.float32(0.5), np.int64(3), np.True_, np.float64("nan"), None]),
    st.sampled_from(["c1", "c39", "new", "03", "3", "1.5", None]),
    st.sampled_from([np.str_("c2"), np.str_("04"), None]),
    st.sampled_from([1, Plan.FREE, "c1", math.nan, ["t"], {"inner": 2}]),
]


@st.composite
def visitors(draw):
    keys = st.sampled_from(["x", "gappy", "city", "store", "tags=t", "unknown"])
    columns = draw(st.dictionaries(keys, st.sampled_from(COLUMNS)))
    is_ragged = draw(st.booleans())
    rows = (
        st.fixed_dictionaries({}, optional=columns) if is_ragged else st.fixed_dictionaries(columns)
    )
    return draw(st.lists(rows, max_size=8))


@settings(max_examples=150)
@given(visitors())
def test_any_list_of_visitors_is_decided_as_a_loop_would(trained, rows):
    check_as_a_loop(trained, rows)


def test_a_table_is_decided_as_its_rows_are(trained, pandas):
    rows = [
        {"x": n / 100, "gappy": n % 3 or None, "city": f"c{n}" if n % 7 else None, "store": n % 6}
        for n in range(300)
    ]
    frame = pandas.DataFrame(rows, index=range(300, 0, -1))
    for table in (frame, frame.convert_dtypes(), frame.astype({"city": "category"})):
        check_as_a_loop(trained, table, rows, available=["a", "c"])
    check_as_a_loop(Bandit(Auto(), ARMS, seed=0), frame, rows)
    assert trained.decide_many(frame[:0]) == []


@pytest.mark.parametrize("shape", [(2,), (3, 2)])
def test_arrays_are_decided_as_a_loop_would(shape):
    bandit, rng = Bandit(Auto(), ARMS, seed=0), np.random.default_rng(0)
    contexts = rng.normal(size=(100, *shape))
    check_as_a_loop(bandit, contexts)
    bandit.simulate(rng.normal(size=(100, 3)), contexts)
    check_as_a_loop(bandit, contexts.tolist())


@pytest.mark.parametrize(
    "rule", [Auto(), *slow(LinRel(), OriginalLinRel(), KernelLinRel())], ids=str
)
def test_a_large_batch_has_the_chances_of_a_loop_from_the_frozen_regressions(rule):
    bandit, rng = Bandit(rule, 11, seed=0, floor=0.1), np.random.default_rng(0)
    rows = [{"x": rng.normal(), "y": rng.normal(), "c": str(rng.integers(9))} for _ in range(700)]
    bandit.simulate(rng.random((700, 11)) * rng.random(11), rows)
    assert bandit._runner.state.frozen_for(700).model.frozen.is_used()
    check_as_a_loop(bandit, rows)


def test_without_contexts_the_chances_follow_the_arms_that_wait():
    bandit = Bandit(Auto(), ARMS, seed=0)
    check_as_a_loop(bandit, [None] * 20)
    bandit.update_many(ARMS * 200, [0, 0, 1, 0, 1, 0] + [0] * 594)
    bandit.add_arms("new", "newer")
    bandit.update_many(["newer"] * 5, [1, 0, 0, 0, 0])
    check_as_a_loop(bandit, [None] * 300)


def test_candidates_are_offered_to_each_visitor():
    items = {"coat": {"price": 80}, "shirt": {"price": 20}}
    check_as_a_loop(Bandit(Auto(), seed=0), [{"age": 30}, None, {"age": 60}], candidates=items)


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        ([{"x": 1.0}, {"x": math.inf}], "context 1, .*'x' must be finite"),
        ([{"x": 1}, {"x": 2}, {"x": 10**400}], "context 2, .*'x' must be finite"),
        ([{"x": 1.0}, "x"], "context 1, "),
        ({"x": [1.0, 2.0]}, "list or a table"),
        (5, "list of None"),
    ],
)
def test_a_bad_visitor_is_named_and_nothing_is_decided(trained, contexts, message):
    bandit, twin = copy.deepcopy(trained), copy.deepcopy(trained)
    with pytest.raises(ValueError, match=message):
        bandit.decide_many(contexts)
    ours, theirs = (each.decide_many([{"x": 0}] * 30) for each in (bandit, twin))
    assert [decision[:2] for decision in ours] == [decision[:2] for decision in theirs]


@pytest.mark.parametrize("arms", [ARMS, 3])
@pytest.mark.parametrize("rows", [1, 3, 4])
def test_many_visitors_are_not_taken_for_one(arms, rows, pandas):
    bandit, frame = Bandit(Auto(), arms), pandas.DataFrame({"age": range(rows), "x": 1.0})
    for contexts in (frame, frame[::-1], frame.to_dict("records")):
        for call in (bandit.select, bandit.decide, bandit.rank, bandit.probabilities):
            with pytest.raises(ValueError, match="decide_many"):
                call(contexts)
        with pytest.raises(ValueError, match="update_many"):
            bandit.update(bandit.arms[0], 1, contexts)
    assert bandit.decide({"age": 20}).context == {"age": 20}


@pytest.mark.parametrize("arms", [ARMS, [0, 1, 2]])
def test_a_table_that_is_labelled_with_the_arms_has_their_features(arms, pandas):
    frame = pandas.DataFrame({"arm": arms, "price": [10, 11, 12]}).set_index("arm")[::-1]
    decision = Bandit(Auto(), arms).decide(frame)
    assert decision.features == [10 + arms.index(decision.arm)]
    with pytest.raises(ValueError, match="'price' holds categories"):
        Bandit(Auto(), arms).decide(frame.astype("category"))


def test_a_category_column_of_numbers_is_learnt_as_codes(pandas, tmp_path):
    stores = np.repeat([*range(12), math.nan], 20)
    arms, best = np.arange(len(stores)) % 2, np.nan_to_num(stores) % 2
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.update_many(arms, arms == best, pandas.DataFrame({"store": stores}, dtype="category"))
    bandit.save(tmp_path / "bandit")
    bandit = Bandit.load(tmp_path / "bandit")
    for spelt in (int, float, str, np.int64):
        assert [bandit.select({"store": spelt(store)}) for store in range(12)] == [0, 1] * 6
    bandit.update_many([0, 1] * 20, [0, 1] * 20, [{"store": 12}] * 40)
    assert bandit.features == {"store": "category"} and bandit.select({"store": "12"}) == 1


@pytest.mark.parametrize(
    ("logged", "live"),
    [
        ([1234, 90210], ["01234", "90210"]),
        (["01234", "90210"], [1234, 90210.0]),
        ([0.5, 2.5], ["0.5", "2.5"]),
    ],
)
def test_a_warm_start_counts_however_its_codes_were_spelt(logged, live):
    bandit = Bandit(Auto(), 2, seed=0)
    contexts = [{"zip": code} for code in logged for _ in "01"]
    bandit.update_many(["0", "1"] * 100, [1, 0, 0, 1] * 50, contexts * 50)
    for _ in range(2):  # as the log left it, and once it has learnt from live visitors
        for arm, code in enumerate(live):
            assert bandit.probabilities({"zip": code})[arm] > 0.99
            bandit.update(arm, 1, {"zip": code})


def test_codes_that_a_log_gave_as_numbers_are_still_learnt_from_text():
    bandit = Bandit(Auto(), 2, seed=0)
    bandit.update_many([0, 1], [0, 1], [{"store": 1}, {"store": 8}])
    stores, arms = np.repeat(range(10), 20), np.arange(200) % 2
    bandit.update_many(arms, arms == stores % 2, [{"store": str(store)} for store in stores])
    assert [bandit.select({"store": str(store)}) for store in range(10)] == [0, 1] * 5


@pytest.mark.parametrize(("arms", "spelt"), [([5, 7], "7"), ([5, 7], "7.0"), (["5", "7"], 7)])
def test_an_arm_is_found_as_text_or_as_a_number(arms, spelt):
    bandit = Bandit(Auto(), arms)
    bandit.update(spelt, 1)
    bandit.update(Decision(spelt, 0.5), 1)
    bandit.update_many([spelt], [1])
    assert [row.pulls for row in bandit.table()] == [0, 3]
    assert bandit.select(available=[spelt]) == arms[1]
    with pytest.raises(ValueError, match="unknown arm '8'"):
        bandit.update("8", 1)


def _fill(normal, centres, widths, chances):
    return normal.fill(centres, widths, chances)


def test_normal_scores_win_as_often_as_their_integrals_say():
    rng, answered = np.random.default_rng(0), 0
    for _ in range(200):
        arms = rng.choice([1, 2, 3, 10, 30])
        means = rng.normal(size=(arms, 1)) * rng.choice([0, 1, 5])
        deviations = np.exp(rng.normal(size=(arms, 1)) * rng.choice([0, 0.4, 1]))
        given = NormalChances.new(), np.full((4, 8), -np.inf), np.zeros((4, 8)), np.ones((4, 8))
        given[1].flat[:arms], given[2].flat[:arms] = means, deviations
        if kernel(_fill, *given)(*given):
            levels = np.sort((means + deviations * np.linspace(-6, 6, 3000 // arms)).ravel())
            under = stats.norm.logcdf(levels, means, deviations)
            logs = stats.norm.logpdf(levels, means, deviations) + under.sum(axis=0) - under
            expected = [*integrate.trapezoid(np.exp(logs), levels), *[0] * (32 - arms)]
            assert given[3].ravel() == pytest.approx(expected, abs=0.002)
            answered += 1
    assert answered > 160
