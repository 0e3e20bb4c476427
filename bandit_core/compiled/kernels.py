"""Compile a function for the arguments it will get, once per machine."""

import contextlib
import gc
import logging
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target

from . import cache
from .errors import explained
from .fingerprint import fingerprint
from .functions import JIT_OPTIONS, Function
from .objects import Compilable, compiled_fields

_log = logging.getLogger(__name__)
_loaded: dict[Hashable, CompileResult] = {}
_plain_classes: set[type] = set()  # whose values are all of one kind


def kernel(function: Function, *examples: Any) -> Function:
    """The compiled form of `function` for arguments like `examples`; it releases the GIL.

    A call goes straight to the machine code, past Numba's type check. The caller must pass
    exactly the examples' types, and keep every index within bounds.
    """
    key = (function, _kind(examples))
    compiled = _loaded.get(key)
    if compiled is None:
        with global_compiler_lock:
            compiled = _loaded[key] = _loaded.get(key) or _load_or_compile(function, examples)
    return compiled.entry_point


def _kind(value: Any) -> Hashable:
    """Tells apart the values that Numba would, in a small part of the time."""
    cls: type = type(value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        parts: Any = value
    elif isinstance(value, Compilable):
        parts = [getattr(value, name) for name in compiled_fields(cls)]
    else:
        parts = (
            [value.value] if isinstance(value, int) and hasattr(value, "value") else []
        )  # pinned
    if not (parts or isinstance(value, tuple)):
        _plain_classes.add(cls)
        return cls
    kinds: Any = [type(part) if type(part) in _plain_classes else _kind(part) for part in parts]
    return cls, *kinds


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Looking through the compiler's millions of objects would take an eighth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.collect()  # now, or it would come due in the middle of a timed move
            gc.enable()


def _load_or_compile(function: Callable[..., Any], examples: tuple[Any, ...]) -> CompileResult:
    signature = tuple(map(numba.typeof, examples))
    context = cpu_target.target_context
    toolchain = (sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple())
    options = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
    digest = fingerprint(function, _kind(examples), str(signature), toolchain, options)
    name = f"{function.__name__}-{digest}"
    if stored := cache.read(name):
        return CompileResult._rebuild(context, *pickle.loads(stored))
    _log.info("compiling %s", function.__name__)
    dispatcher = numba.njit(nogil=True, **JIT_OPTIONS)(function)
    try:
        with _no_garbage_collection():
            dispatcher.compile(signature)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise explained(error) from None
    compiled = dispatcher.overloads[signature]
    if not compiled.library.has_dynamic_globals:  # such code holds this process's addresses
        cache.write(name, serialize.dumps(compiled._reduce()))
    return compiled
