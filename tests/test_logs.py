import gzip
import json

import numpy as np
import pandas as pd
import pytest

from bandit_core import Auto, Bandit, Decision, Thompson
from bandit_core.experiments import Log, evaluate, read_log

CLEAN = (
    "arm,reward,probability,price,shop\nred,1,0.25,1200.5,a\nblue,0,0.75,3,b\nred,0.5,0.25,-4,a\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return [np.asarray(column).tolist() for column in read_log(tmp_path / "log.csv", True)]

    return read


def skewed_log(seed, rows=3000):
    """Arm 1 pays 0.6 but was seldom played; arm 0 pays 0.2."""
    rng = np.random.default_rng(seed)
    arms = 1 * (rng.random(rows) < 0.2)
    return Log(arms, 1.0 * (rng.random(rows) < 0.2 + 0.4 * arms), np.where(arms, 0.2, 0.8))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\nred,0", "\n\uff52ed.,0"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "Clicks, March\n,,\n" + CLEAN.replace("\n", ",\n\n"),
        CLEAN.replace("arm,reward,probability", "Action,REWARD,Propensity").replace(
            "\nred,0", "\nRed,0"
        ),
        CLEAN.replace("1200.5", '"1,200.5"').replace("0.75", "75%").replace("red,1", "red,TRUE"),
        CLEAN.replace("1200.5", '"$1,200.50"').replace("-4", "-$4").replace("red,1", "red,$1"),
        CLEAN.replace(",", ";").replace("1200.5", "1.200,50 €").replace(";3;", ";3 €;"),
    ],
)
def test_a_log_as_people_save_it(read, text):
    contexts = [[1200.5, 1, 0], [3, 0, 1], [-4, 1, 0]]
    assert read(text) == [["red", "blue", "red"], [1, 0, 0.5], [0.25, 0.75, 0.25], contexts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("arm,reward\n", "no rows"),
        (CLEAN + "Total,1.5,1,0,a", "row of totals"),
        (CLEAN.replace("blue,0", "blue,none"), "line 3: 'reward' 'none' is not a number"),
        (CLEAN.replace("blue,0", "blue,nan"), "line 3.*finite"),
        (CLEAN.replace("blue", ""), "line 3: 'arm' '' is empty"),
        (CLEAN.replace(",3,", ",3x,"), "line 3: 'price' '3x' is not a number"),
        (CLEAN.replace(",3,", ",$3,").replace("-4", "£4"), "line 4: 'price' '£4' is not an amount"),
        (CLEAN.replace("0.75", "0"), "line 3.*above 0"),
        (CLEAN.replace("1200.5", "1200,5"), "line 2: 6 cells under 5 headings"),
        (CLEAN.replace("shop", "Price"), "two columns"),
        ("arm;reward;x\na;1,200;1\n", "decimal comma or a thousands separator"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_log_that_cannot_be_read_names_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_warm_start_from_a_log():
    log, bandit = skewed_log(0), Bandit(Thompson(), 2, seed=0)
    bandit.update_many(log.arms, log.rewards)
    assert bandit.probabilities()[1] > 0.999


def test_a_gzipped_log(read):
    packed = gzip.compress(CLEAN.encode())
    assert read(packed) == read(CLEAN)
    with pytest.raises(ValueError, match="damaged"):
        read(packed[:-9])


def test_options_name_the_columns(tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "Item ID,click,action,p\n7,1,x,0.5\n8,0,y,0.25\n7,0,x,1"
    )
    by_name = read_log(path, arm="item_id", reward="Click", probability="p")
    path.write_text(path.read_text().split("\n", 1)[1])
    for log in (by_name, read_log(path, arm=1, reward=2, probability="4")):
        assert (log.arms, *np.array(log[1:3]).tolist()) == (
            ["7", "8", "7"],
            [1, 0, 0],
            [0.5, 0.25, 1],
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arm": "shpo"}, "did you mean 'shop'"),
        ({"probability": "chance"}, "unknown column 'chance'"),
        ({"arm": "reward"}, "different columns"),
        ({"context": ["price", "reward"]}, "cannot hold 'reward'"),
    ],
)
def test_an_option_that_names_the_wrong_column(tmp_path, options, message):
    (tmp_path / "log.csv").write_text(CLEAN)
    with pytest.raises(ValueError, match=message):
        read_log(tmp_path / "log.csv", **options)


def test_contexts_keep_their_names_categories_and_gaps(tmp_path):
    lines = (
        "arm,reward,Age,Home Region,zip,member",
        "a,1,30,NA,75,TRUE",
        "b,0,?,,13,FALSE",
        "a,0,50,na,75,",
    )
    (tmp_path / "log.csv").write_text("\n".join(lines))
    contexts = read_log(tmp_path / "log.csv", True, categories=["zip"]).contexts
    assert contexts.named == [
        {"Age": 30, "Home Region": "NA", "zip": "75", "member": True},
        {"Age": None, "Home Region": None, "zip": "13", "member": False},
        {"Age": 50, "Home Region": "NA", "zip": "75", "member": None},
    ]
    assert contexts[:][:, :2].tolist() == [[30, 0], [40, 1], [50, 0]]


def test_numbers_with_leading_zeros_are_codes(tmp_path):
    (tmp_path / "log.csv").write_text("arm,reward,zip,hour\na,1,01234,07\nb,0,90210,15")
    contexts = read_log(tmp_path / "log.csv", True).contexts
    assert contexts.named == [{"zip": "01234", "hour": 7}, {"zip": "90210", "hour": 15}]


def test_a_pandas_table_keeps_its_own_values(read):
    table = pd.DataFrame(
        {
            "Action": [0, 1, 0],
            "reward": [True, False, True],
            "Propensity": [0.25, 0.75, 0.25],
            "age": pd.array([30, None, 50], "Int64"),
            "plan": ["NA", None, "na"],
            "zip": ["75", "13", "75"],
            "store": pd.Categorical([7, None, 9]),
            "day": pd.to_datetime(["2024-01-02"] * 3).date,
        },
        index=["x", "y", "z"],
    )
    log = read_log(table, True)
    assert (log.arms, *np.array(log[1:3]).tolist()) == ([0, 1, 0], [1, 0, 1], [0.25, 0.75, 0.25])
    assert log.contexts.named[:2] == [
        {"age": 30, "plan": "NA", "zip": "75", "store": "7", "day": "2024-01-02"},
        {"age": None, "plan": None, "zip": "13", "store": None, "day": "2024-01-02"},
    ]
    for changed, message in [
        (table.assign(reward=[1, None, 0]), "row 'y': 'reward' '' is not a number"),
        (table.assign(Action=[0, 1, None]), "row 'z': 'action' '' is empty"),
        (table.assign(Propensity=2), "row 'x'.*at most 1"),
        (table.assign(plan=[{"a": 1}] * 3), "'plan' holds dicts"),
        (table.assign(AGE=1), "two columns"),
        (table.drop(columns="reward"), "no column reward.*reward="),
        (table[:0], "a row for each"),
        (table.age, "must have columns"),
        ([1, 2], "a file's path or a pandas table"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_log(changed, True)


@pytest.mark.parametrize("form", ["plain", "windows", "gzip", "table", "sales first"])
def test_a_bandits_own_decisions_are_a_log(tmp_path, form):
    rng, bandit, rows = np.random.default_rng(0), Bandit(Auto(), [1, 2], seed=0, floor=0.5), []
    for plan in rng.choice(["free", "paid\u2028"], 300).tolist():
        decision = bandit.decide({"plan": plan})
        bandit.update(decision, reward := float((decision.arm == 1) == (plan == "free")))
        rows.append(json.loads(decision.to_json()) | {"reward": reward, "spent": 9 * reward})
    written = sorted(rows, key=lambda row: -row["reward"]) if form == "sales first" else rows
    text = "\n".join(json.dumps(row, ensure_ascii=False) for row in written)
    text = "\ufeff" + text.replace("\n", "\r\n\r\n") if form == "windows" else text
    (path := tmp_path / "log").write_bytes(
        (gzip.compress if form == "gzip" else bytes)(text.encode())
    )
    log = read_log(pd.DataFrame(rows) if form == "table" else path)
    for column, key in zip(log, ("arm", "reward", "probability"), strict=False):
        assert list(column) == [row[key] for row in rows]
    assert log.contexts.named == [row["context"] for row in rows]
    assert evaluate(log, lambda visitor: 1 if visitor["plan"] == "free" else 2).estimate.mean == 1
    assert evaluate(log, {"1": 1}, 0) == evaluate(log, {1: 1}, 0)
    assert evaluate(pd.DataFrame(rows), {1: 1}, 0) == evaluate(log, {1: 1}, 0)


FIRST = Decision("a", 0.5, {"zip": 75.0, "age": 30.0}, id="x").to_dict() | {"reward": 1}


def test_options_choose_from_a_decisions_keys(tmp_path):
    (path := tmp_path / "log").write_text(json.dumps(FIRST | {"Sale": 40}))
    log = read_log(path, ["zip"], reward="sale", categories=["zip"])
    assert (log.rewards.tolist(), log.contexts.named) == ([40], [{"zip": "75"}])
    with pytest.raises(ValueError, match="did you mean 'age'"):
        read_log(path, ["agee"])
    with pytest.raises(ValueError, match="their own arm"):
        read_log(path, arm="zip")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(FIRST)[:40], "line 2 is not JSON"),
        (json.dumps(FIRST), "line 2: its id is there twice"),
        (Decision("a", 0.5).to_json(), "line 2: it has no 'reward'"),
        (json.dumps(FIRST | {"id": "y", "reward": None}), "line 2: the reward must be"),
        (json.dumps(FIRST | {"id": "y", "place": 1}), "line 2: a ranking"),
        (json.dumps(FIRST | {"probability": 0}), "line 2.*above 0"),
        ('{"arm": "a", "reward": 1}', "line 2.*not a decision"),
    ],
)
def test_a_bad_line_of_decisions_is_named(read, second, message):
    with pytest.raises(ValueError, match=message):
        read(f"{json.dumps(FIRST)}\n{second}")
