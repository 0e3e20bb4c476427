"""All that the translator offers, against the interpreter. The tables are in `support.offered`."""

import importlib
import pkgutil

import pytest
from support import offered
from support.differential import assert_same, translated

from bandit_core.compiled.errors import CompileError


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
