"""Runs a program in the interpreter, and stops one that takes too long or grows too large."""

import collections.abc
import contextlib
import functools
import sys
import types
import warnings

import numpy as np
import psutil

INPUTS = (-7, -2, -1, 0, 1, 2, 3, 6, 41)
_MOST_LINES, _MOST_ITEMS, _MOST_BITS = 5_000, 300, 1_000
_MOST_BYTES = 2**27
_WITHOUT_A_VALUE = (collections.abc.Iterator, types.FunctionType, types.MethodType)
_SIZED = (str, list, tuple, dict, set, collections.deque)


class _Unusable(BaseException):
    """It is no Exception, so that the program's own `except` clauses let it pass."""


@contextlib.contextmanager
def imported(source, file):
    """The program as a module. Dataclasses look for their module in `sys.modules`."""
    module = sys.modules["generated_program"] = types.ModuleType("generated_program")
    module.__file__ = file
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            yield module
    finally:
        del sys.modules["generated_program"]


def _limit_memory():
    """One line can take all memory, as `a.extend(iter(a))` does. Not every system has a limit.

    Gives a function that lifts the limit. It runs no Python code, for which no memory may be left.
    """
    if sys.platform != "linux":
        return tuple
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    lift = functools.partial(resource.setrlimit, resource.RLIMIT_AS, before)
    most = psutil.Process().memory_info().vms + _MOST_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, before[1]))
    return lift


def _is_too_large(value):
    if isinstance(value, int):
        return value.bit_length() > _MOST_BITS
    if isinstance(value, np.ndarray):
        return value.size > _MOST_ITEMS
    return isinstance(value, _SIZED) and len(value) > _MOST_ITEMS


def _error_of(function, n):
    """The exception that `function(n)` raises, if any. Lines are counted, so no clock decides."""
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        if frame.f_code.co_filename != "<generated>":
            return None
        if (lines := lines + 1) > _MOST_LINES or any(map(_is_too_large, frame.f_locals.values())):
            raise _Unusable
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        result = function(n)
    except (MemoryError, RecursionError):
        raise _Unusable from None
    except Exception as error:
        return error
    finally:
        sys.settrace(previous)
    for part in result if type(result) is tuple else [result]:
        if _is_too_large(part) or isinstance(part, _WITHOUT_A_VALUE):
            raise _Unusable
    return None


def errors_of(source):
    """The share of the `INPUTS` that raise an error. None if the program is of no use."""
    lift_limit = _limit_memory()
    try:
        with imported(source, "<generated>") as module:
            errors = [_error_of(module.program, n) for n in INPUTS]
    except (_Unusable, Exception):
        return None
    finally:
        lift_limit()
    if any(type(error) is NameError and "free variable" not in str(error) for error in errors):
        return None
    return sum(error is not None for error in errors) / len(INPUTS)
