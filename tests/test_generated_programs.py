"""Generated programs give the interpreter's values when they are compiled, or are refused."""

import ast
import collections
import math

import pytest
from support.generated.interpreter import errors_of
from support.generated.shrink import shrunk
from support.generated.trial import FAILURES, Finding, Verdict, trial
from support.generated.worker import Worker
from support.generated.writer import program

from bandit_core.compiled.translation import registry

ROUNDING = "import math\ndef program(n):\n    return math.floor(n / 2)\n"


@pytest.mark.parametrize(
    "seeds",
    [range(80), pytest.param(range(80, 380), marks=pytest.mark.slow)],
    ids=["few", "more"],
)
def test_generated_programs_mean_what_python_means(seeds, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    verdicts, failures = collections.Counter(), []
    with Worker() as worker:
        for seed in seeds:
            finding = worker.trial(source := worker.call(program, seed))
            verdicts[finding.verdict] += 1
            if finding.verdict in FAILURES:
                failures.append(f"seed {seed}: {finding.cause}\n{finding.details}\n{source}")
    assert not failures, "\n".join(failures)
    assert verdicts[Verdict.SAME_VALUE] > len(seeds) / 2, verdicts


def test_a_seed_always_gives_the_same_program():
    assert program(1) == program(1) != program(2)


def test_a_program_that_does_not_end_is_never_tried():
    assert errors_of("def program(n):\n    while True:\n        n += 1\n") is None
    assert errors_of("def program(n):\n    while True:\n        n = n * n + 2\n") is None
    assert 0 < errors_of("def program(n):\n    return 1 // n\n") < 0.5


def test_a_wrong_translation_is_noticed(monkeypatch):
    assert trial(ROUNDING).verdict is Verdict.SAME_VALUE
    monkeypatch.setitem(registry.FUNCTIONS, id(math.floor), registry.FUNCTIONS[id(math.ceil)])
    assert trial(ROUNDING).verdict is Verdict.DIFFERENT


@pytest.mark.slow
def test_a_crash_and_a_hang_are_reported_and_survived():
    with Worker(seconds=5) as worker:
        assert worker.trial("import os\nos._exit(3)") == Finding(Verdict.CRASH, "exit code 3")
        assert worker.trial("import time\ntime.sleep(60)").verdict is Verdict.HANG
        assert worker.call(errors_of, ROUNDING) == 0


def test_shrinking_leaves_only_what_fails():
    class FailsOnShifts:
        def call(self, function, argument):
            return function(argument)

        def trial(self, source):
            return Finding(Verdict.DIFFERENT if ">>" in source else Verdict.SAME_VALUE)

    source = """
def program(n):
    items = [n, 2]
    for item in items:
        n += max(3, (item + 1) >> 1)
    return n, items
"""
    smallest, _ = shrunk(source, Finding(Verdict.DIFFERENT), FailsOnShifts())
    assert ">>" in smallest
    assert sum(isinstance(node, ast.expr) for node in ast.walk(ast.parse(smallest))) <= 4
