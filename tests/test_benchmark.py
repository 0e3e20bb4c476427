"""The benchmark's results and the pages made from them. Nothing here depends on a time."""

import importlib.metadata
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FAKE_ENGINE = shlex.join([sys.executable, str(ROOT / "tests/support/fake_engine.py"), "resign"])


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module


@pytest.fixture
def benchmark(run):
    return lambda *arguments: run(sys.executable, ROOT / "scripts/benchmark.py", *arguments)


def test_the_pages_show_the_committed_results(script):
    pages = script("benchmark_pages")
    results = pages.read(pages.RESULTS)
    texts = [path.read_text(encoding="utf-8") for path in pages.PAGES]
    for page in texts:
        assert pages.filled(page, results) == page, "run scripts/benchmark_pages.py"
    manual = "\n".join(texts[1:])
    assert set(re.findall(r"<!-- results: ([\w-]+)", manual)) == set(script("benchmark").PARTS)
    assert not re.search(r"(?m)^\|", re.sub(r"(?s)<!-- results.*?<!-- end -->", "", texts[1]))


def test_a_ratio_is_of_the_means_and_spans_the_seeds(script):
    measure = script("benchmarks.measure")
    costs = measure.over_seeds(measure.Comparison(*pair) for pair in [(1, 30), (2, 50), (3, 40)])
    row = measure.ratio_row("work", costs.scaled(100), "ns")
    assert list(map(str, row)) == ["work", "200 ns", "4,000 ns", "20.0x (13.3 to 30.0)"]


def test_a_match_from_a_file_replaces_only_its_own_part(benchmark, uct, tmp_path):
    agents = f"gtp:{FAKE_ENGINE}", "random"
    uct("tournament", "go:size=5", *agents, "--games", 4, "--workers", 1, "--out", "go.jsonl")
    out = Path(shutil.copy(ROOT / "docs/benchmarks.json", tmp_path))
    before = json.loads(out.read_bytes())["parts"]
    result = benchmark("go-matches", "--match", "A quitter", "go.jsonl", "--out", out)
    assert "| 5x5 | `random` | A quitter | 4 | 100% (" in result.stdout, result.stderr

    after = json.loads(out.read_bytes())["parts"]
    part = after.pop("go-matches")
    assert after == {name: each for name, each in before.items() if name != "go-matches"}
    assert part["machine"]["packages"]["numba"] == importlib.metadata.version("numba")
    ((*_, lead, _),) = part["tables"][0]["rows"]
    theirs = json.loads(uct("report", "go.jsonl", "--json").stdout)["lead"]
    assert (lead["value"], lead["low"]) == pytest.approx((-theirs["elo"], -theirs["high"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["go-matches"], "it needs --engine or --match"),
        (
            ["go-matches", "--match", "Nim", ROOT / "tests/stored/tournament-2.jsonl"],
            "no games of Go",
        ),
        (["speed", "--out", "mine.json"], "mine.json is not a file of benchmark results"),
    ],
)
def test_refusals(benchmark, tmp_path, arguments, message):
    (tmp_path / "mine.json").write_text("[1]")
    result = benchmark(*arguments)
    assert result.returncode == 1
    assert message in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    assert (tmp_path / "mine.json").read_text() == "[1]"
