"""Runs a function of one integer compiled and interpreted, and compares the two strictly."""

import collections
import ctypes
import enum
import warnings
from typing import NamedTuple

import numpy as np

from bandit_core.compiled.translation.memory import FIRST_FREE, START, TOP, new_workspace
from bandit_core.compiled.translation.program import Program, set_word
from bandit_core.compiled.translation.structure import moved
from bandit_core.compiled.whole import InexactError, NeedsWidth

INPUTS = range(-6, 7)
_Entry = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5)


class Holder:
    def __init__(self, function):
        self.function = function


class Box:
    def __init__(self, value):
        self.value = value


class Raised(NamedTuple):
    cls: type
    message: str


class Outcome(NamedTuple):
    """The `described` values for one input, or what was `Raised`."""

    n: int
    interpreted: object
    compiled: object

    @property
    def is_inexact(self):
        """Whether compiled code has said that it cannot give the interpreter's value."""
        limits = InexactError | RecursionError
        return isinstance(self.compiled, Raised) and issubclass(self.compiled.cls, limits)

    @property
    def is_same(self):
        if isinstance(self.interpreted, Raised) and isinstance(self.compiled, Raised):
            return self.interpreted.cls is self.compiled.cls
        return self.interpreted == self.compiled


def run_function(holder, rng, n, unused, also_unused):
    set_word(FIRST_FREE, Box(holder.function(n)))


def _call_and_move(holder, rng, n, unused, also_unused):
    set_word(FIRST_FREE, moved(Box(holder.function(n))))


def described(value, seen=None):
    """All that a value holds, with its classes, and with the parts that it holds twice."""
    seen, cls = {} if seen is None else seen, type(value)
    if isinstance(value, np.ndarray):
        return "array", value.dtype.name, value.shape, repr(value.tolist())
    has_fields = hasattr(value, "__dict__") or getattr(cls, "__slots__", None)
    has_parts = has_fields or isinstance(value, collections.abc.Collection)
    if isinstance(value, enum.Enum | str | range | type) or not has_parts:
        return cls.__name__, repr(value)
    if not isinstance(value, tuple | frozenset):
        if id(value) in seen:
            return "again", seen[id(value)][0]
        seen[id(value)] = len(seen), value
    if isinstance(value, set | frozenset):  # `list(members)` shows the order
        return cls.__name__, sorted((described(each, dict(seen)) for each in value), key=repr)
    if isinstance(value, dict):
        return cls.__name__, [described(pair, seen) for pair in value.items()]
    if cls.__module__ in ("builtins", "collections") or isinstance(value, tuple):
        parts = [described(each, seen) for each in value]
        return cls.__name__, getattr(value, "maxlen", None), parts
    state = object.__getstate__(value) or {}
    fields = (state[0] or {}) | state[1] if isinstance(state, tuple) else state
    return cls.__name__, [(name, described(fields[name], seen)) for name in sorted(fields)]


def _attempt(run, n):
    try:
        with warnings.catch_warnings(action="ignore"):
            value = run(n)
    except NeedsWidth:
        raise
    except Exception as error:
        return Raised(type(error), str(error))
    return described(value)


def translated(function, bits=64, moves=False):
    """`function` as machine code. If it `moves`, its result is moved as when garbage is freed."""
    holder = Holder(function)
    program = Program(holder, holder, [_call_and_move if moves else run_function], bits, {})
    program.admit(None)
    entry, space = _Entry(program.load()[0]), new_workspace(2**26)

    def run(n):
        space[TOP] = space[START]
        if status := entry(space.ctypes.data, space[FIRST_FREE + 1 :].ctypes.data, n, 0, 0):
            program.raise_error(status)
        return program.field(space.item(FIRST_FREE), Box, "value")

    run.program = program
    return run


def outcomes(function, inputs=INPUTS, moves=False):
    """An `Outcome` for each input. A refusal is a CompileError."""
    try:
        run = translated(function, 64, moves)
        compiled = [_attempt(run, n) for n in inputs]
    except NeedsWidth:
        run = translated(function, 128, moves)
        compiled = [_attempt(run, n) for n in inputs]
    return [Outcome(n, _attempt(function, n), own) for n, own in zip(inputs, compiled, strict=True)]


def assert_same(function, inputs=INPUTS, moves=False):
    found = outcomes(function, inputs, moves)
    for each in found:
        assert each.is_same, f"for {each.n}:\n{each.interpreted}\nbut compiled:\n{each.compiled}"
    assert not all(isinstance(each.interpreted, Raised) for each in found), found[0].interpreted
