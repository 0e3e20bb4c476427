"""Compares one program's translation with the interpreter."""

import enum
import re
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from bandit_core.compiled import cache
from bandit_core.compiled.errors import CompileError
from bandit_core.compiled.translation import registry, structure

from ..differential import Raised, outcomes
from .interpreter import INPUTS, imported


class Verdict(enum.Enum):
    SAME_VALUE = "same value"
    SAME_ERROR = "same error"
    REFUSED = "refused"
    INEXACT = "stopped with InexactError"
    DIFFERENT = "DIFFERENT"
    INTERNAL_ERROR = "internal error"
    CRASH = "crash"
    HANG = "hang"


FAILURES = Verdict.DIFFERENT, Verdict.INTERNAL_ERROR, Verdict.CRASH, Verdict.HANG


class Finding(NamedTuple):
    verdict: Verdict
    #: What like findings have in common. Shrinking keeps it.
    cause: str = ""
    details: str = ""


def trial(source):
    """The worst `Finding` among the inputs. A program has the same error only if all have."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(cache, "read", lambda name: None),
        mock.patch.object(cache, "write", lambda name, content: None),
    ):
        (file := Path(folder, "program.py")).write_text(source, encoding="utf-8")
        with imported(source, str(file)) as module, mock.patch.dict(registry.FUNCTIONS):
            if hasattr(module, "moved"):  # which the interpreter runs as the identity
                registry.replaces(module.moved)(structure.moved)
            try:
                found = outcomes(module.program, INPUTS, getattr(module, "MOVES", False))
            except CompileError as error:
                return Finding(Verdict.REFUSED, _reason(str(error)), str(error))
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                cause = f"{type(error).__name__} in {place.name} of {Path(place.filename).name}"
                return Finding(Verdict.INTERNAL_ERROR, cause, traceback.format_exc(limit=-4))
    for each in found:
        if not each.is_same and not each.is_inexact:
            cause = f"{_sort_of(each.compiled)} for {_sort_of(each.interpreted)}"
            details = f"n = {each.n}\ninterpreted: {each.interpreted}\ncompiled: {each.compiled}"
            return Finding(Verdict.DIFFERENT, cause, details)
    for each in found:
        if each.is_inexact:
            return Finding(Verdict.INEXACT, _reason(each.compiled.message), each.compiled.message)
    only_errors = all(isinstance(each.interpreted, Raised) for each in found)
    return Finding(Verdict.SAME_ERROR if only_errors else Verdict.SAME_VALUE)


def _sort_of(outcome):
    return outcome.cls.__name__ if isinstance(outcome, Raised) else "a value"


def _reason(message):
    """The first reason in a message, without its place or the numbers of its variables."""
    reason = re.split(r"`: ", message, maxsplit=1)[-1]
    return re.sub(r"(?s)\n.*| \(`uct check`.*|(?<=iterator|function)\d+", "", reason)[:110]
