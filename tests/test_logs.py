import json

import numpy as np
import pytest

from bandit_core import Bandit, EpsilonGreedy, LinUCB, Thompson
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
        (CLEAN.replace(",3,", ",,"), "line 3: 'price' '' is not a number"),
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


def test_estimates_are_unbiased_and_their_intervals_cover():
    always_random = EpsilonGreedy(c=1e9)  # which earns 0.4, where the log earned 0.28
    results = [evaluate(skewed_log(seed), always_random, seed) for seed in range(2000)]
    for estimates in zip(*results, strict=True):
        assert np.mean([estimate.mean for estimate in estimates]) == pytest.approx(0.4, abs=0.005)
        assert 0.935 < np.mean([e.low <= 0.4 <= e.high for e in estimates]) < 0.965


def test_a_warm_start_from_a_log():
    log, bandit = skewed_log(0), Bandit(Thompson(), 2, seed=0)
    bandit.update_many(log.arms, log.rewards)
    assert bandit.probabilities()[1] > 0.999


def test_the_evaluate_command(uct, tmp_path):
    rng = np.random.default_rng(0)
    rows = [(rng.choice(["coat", "shirt"]), rng.uniform(-5, 35)) for _ in range(1500)]
    lines = [f"{arm},{int((arm == 'coat') == (heat < 15))},{heat}" for arm, heat in rows]
    (tmp_path / "log.csv").write_text("\n".join(["arm,reward,degrees", *lines]))
    command = ("evaluate", "log.csv", "thompson", LinUCB.name, "--seed", "0")
    flat, linear = json.loads(uct(*command, "--json").stdout)["rules"]
    assert flat["replay"]["low"] < 0.5 < flat["replay"]["high"] < 0.9 < linear["replay"]["mean"]
    assert "made at random" in uct(*command).stdout
    assert "did you mean 'degrees'" in uct(*command, "--context", "degree").stderr
