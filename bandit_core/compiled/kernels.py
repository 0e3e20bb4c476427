"""Compile a function for the arguments it will get, once per machine."""

import contextlib
import gc
import logging
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target

from ..support.garbage import paused_collector
from . import cache, compiler
from .errors import explained
from .fingerprint import Fingerprint
from .functions import Function
from .objects import Compilable, compiled_fields
from .whole import bits_for, is_large, wide_classes

_log = logging.getLogger(__name__)
_loaded: dict[Hashable, tuple[Any, Fingerprint]] = {}
_compiled_from: list[Fingerprint] = []  # since the compiler last forgot its functions
_blocks_when_collected = 0
_NUMBAS_GENERATORS = b"numba_get_py_random_state", b"numba_get_np_random_state"  # as symbols


def kernel(function: Function, *examples: object) -> Function:
    """The compiled form of `function` for arguments like `examples`; it releases the GIL.

    A call goes straight to the machine code, past Numba's type check. The caller must pass
    exactly the examples' types, and keep every index within bounds.
    """
    key = function, kind_of(examples)
    found = _loaded.get(key)
    if found is None or not found[1].users_code_is_unchanged():
        with global_compiler_lock:
            if _loaded.get(key) is found:  # else another thread has been first
                _loaded[key] = _load_or_compile(function, examples)
            found = _loaded[key]
    return found[0]


def kind_of(value: object) -> Hashable:
    """Tells apart the values that Numba would, in a small part of the time."""
    return _describers[type(value)](value)


class _Describers(dict[type, Callable[[Any], Hashable]]):
    """What `kind_of` does for each class. It is worked out once, as every new search calls it."""

    def __missing__(self, cls: Any) -> Callable[[Any], Hashable]:
        if cls is bool:
            return self.setdefault(cls, type)
        names = compiled_fields(cast(type, cls)) if issubclass(cls, Compilable) else ()

        def of_object(value: object) -> Hashable:
            parts: list[Hashable] = [cls, cls in wide_classes]
            for name in names:
                parts.append(self[type(part := getattr(value, name))](part))
            return tuple(parts)

        describers: dict[type, Callable[[Any], Hashable]] = {
            Compilable: of_object if names or getattr(cls, "is_interpreted", False) else type,
            np.ndarray: lambda array: (array.dtype, array.ndim, _layout(array.flags)),
            tuple: lambda parts: (cls, *[self[type(part)](part) for part in parts]),
            int: lambda number: number.bit_length() > 63 and is_large(number),
        }
        if issubclass(cls, int) and cls is not int:  # a pinned object's address holds its value
            describers[int] = lambda number: (
                cast(type, cls),
                kind_of(getattr(number, "value", None)),
            )
        found = (describer for base, describer in describers.items() if issubclass(cls, base))
        return self.setdefault(cls, next(found, type))


_describers = _Describers()


def _layout(flags: Any) -> str:
    return "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"


def _load_or_compile(
    function: Callable[..., Any], examples: tuple[object, ...]
) -> tuple[Any, Fingerprint]:
    if numba.config.DISABLE_JIT:
        raise ValueError("NUMBA_DISABLE_JIT is set, but this toolkit only runs compiled: unset it")
    signature = tuple(map(numba.typeof, examples))
    processor = cpu_target.target_context.codegen().magic_tuple()
    toolchain = sys.version, numba.__version__, np.__version__, processor
    options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    source = Fingerprint(function, kind_of(examples), repr(signature), toolchain, options)
    name = f"{function.__name__}-{source.digest}"
    if not (code := source.is_complete and cache.read(name)):
        _log.info("compiling %s", function.__name__)
        bits = max(bits_for(type(example)) for example in examples)
        code, has_addresses = _compile(function, signature, bits, source)
        if any(name in code for name in _NUMBAS_GENERATORS):
            raise ValueError(
                "compiled code draws from random or np.random, where no search can see it and no "
                "seed applies: draw from rng, with below(rng, n) or uniform(rng)"
            )
        if source.is_complete and not has_addresses:
            cache.write(name, code)
    return compiler.load_kernel(code, function.__name__), source


def _compile(
    function: Callable[..., Any], signature: tuple[Any, ...], bits: int, source: Fingerprint
) -> tuple[bytes, bool]:
    if not all(earlier.is_unchanged() for earlier in _compiled_from):
        compiler.forget_functions()
        _compiled_from.clear()
    _compiled_from.append(source)
    try:
        with _no_garbage_collection():
            return compiler.compile_kernel(function, signature, bits)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise explained(error) from None


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Looking through the compiler's millions of objects would take an eighth of its time."""
    with paused_collector() as was_on:
        try:
            yield
        finally:
            if was_on:
                _collect_garbage()


def _collect_garbage() -> None:
    """Free the compiler's garbage now, or a collection would come due in a timed move.

    Old objects are looked through only when Python would soon do so: once they grow by a quarter.
    """
    global _blocks_when_collected
    gc.collect(1)
    if sys.getallocatedblocks() > 1.25 * _blocks_when_collected:
        gc.collect()
        _blocks_when_collected = sys.getallocatedblocks()
