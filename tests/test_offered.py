"""All that the translator offers, against the interpreter. The tables are in `support.offered`."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from support import offered
from support.differential import Holder, assert_same, run_function, translated

from bandit_core.compiled.errors import CompileError
from bandit_core.compiled.translation import calls, registry
from bandit_core.compiled.translation.kinds import Static, stand_in_for
from bandit_core.compiled.translation.program import Program


def tabled(prefix):
    names = [each.name for each in pkgutil.iter_modules(offered.__path__)]
    modules = {name: importlib.import_module(f"{offered.__name__}.{name}") for name in names}
    return [
        pytest.param(function, id=f"{title}-{name.removeprefix(prefix)}")
        for title, module in modules.items()
        for name, function in vars(module).items()
        if name.startswith(prefix)
    ]


@pytest.mark.parametrize("function", tabled("case_"))
def test_a_case_gives_the_interpreters_values(function):
    assert_same(function)


@pytest.mark.parametrize("function", tabled("refused_"))
def test_a_refusal_says_what_to_write(function):
    with pytest.raises(CompileError, match=function.__doc__):
        translated(function)


def test_each_function_in_the_manuals_table_is_offered():
    page = (Path(__file__).parents[1] / "docs" / "compiled-games.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (?:built in|`(\w+)`) \| (`.*`) \|$", page)
    assert len(rows) == 8
    for module, names in rows:
        for name in re.findall(r"`(\w+)`", names):
            function = getattr(importlib.import_module(module or "builtins"), name)
            stand_in = stand_in_for(function)
            assert registry.replacement(function) is not function or inspect.ismethod(stand_in), (
                name
            )


@pytest.mark.slow
def test_every_function_that_is_offered_has_a_case(monkeypatch):
    reached, call = set(), calls.call

    def noting(t, callee, arguments, keywords):
        if isinstance(callee.kind, Static) and callable(callee.known):
            reached.update({callee.known, registry.replacement(callee.known)})
        return call(t, callee, arguments, keywords)

    monkeypatch.setattr(calls, "call", noting)
    monkeypatch.setattr(calls, "_PURE_IDS", ())  # or the interpreter would answer for constants
    for each in tabled("case_"):
        holder = Holder(each.values[0])
        Program(holder, holder, [run_function], 64, {}).admit(None)
    for each in tabled("refused_"):  # some functions are there only to say what to write instead
        with pytest.raises(CompileError):
            translated(each.values[0])
    tables = (*registry.FUNCTIONS.items(), *registry.METHODS.items(), *registry.SPREAD.items())
    found = {getattr(function, "fget", function): key for key, function in tables}
    assert [(key, function) for function, key in found.items() if function not in reached] == []
