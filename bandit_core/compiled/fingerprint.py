"""A hash of everything that compiled code is made from, and a quick test that none has changed.

It reads the loaded code objects, not their files, and follows the global names that they use. So
it also notices an edited helper or constant in another module, and a class typed into a notebook.
"""

import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.typing.templates import builtin_registry

from .origin import is_library, is_ours

_PLAIN_VALUES = (bool, int, float, complex, str, bytes, type(None), np.generic, np.dtype)
_LARGEST_COPIED = 10**6  # bytes: compiled code reads a larger array where it lies
# Numba reaches this folder's primitives through its registries, where no name leads. So the folder
# counts by its source, and its globals are not read: some hold the compiler's changing state.
_MACHINERY_FILES = sorted(map(str, Path(__file__).parent.glob("*.py")))
_MACHINERY = b"".join(Path(file).read_bytes() for file in _MACHINERY_FILES)


def fingerprint(*roots: object) -> str:
    """A digest that changes when any of `roots`, or any code or constant they use, changes."""
    return Fingerprint(*roots).digest


class Fingerprint:
    """The `digest` of `roots`, with a record of every value that was read to make it."""

    def __init__(self, *roots: object) -> None:
        #: False if the machine code depends on more than the digest covers.
        self.is_complete = True
        self._seen: set[object] = set()
        self._ours: list[tuple[Callable[[], object], object]] = []
        self._users: list[tuple[Callable[[], object], object]] = []
        self._arrays: list[tuple[Any, bytes]] = []
        text = "\0".join(self._parts(roots, ()))
        digest = hashlib.sha256(_MACHINERY + text.encode(errors="backslashreplace"))
        self.digest = digest.hexdigest()[:24]

    def users_code_is_unchanged(self) -> bool:
        """Takes a few microseconds, and nothing if no code of a user's is involved."""
        return all(read() is value for read, value in self._users) and all(
            array.tobytes() == content for array, content in self._arrays
        )

    def is_unchanged(self) -> bool:
        return all(read() is value for read, value in self._ours) and self.users_code_is_unchanged()

    def _read(self, owner: object, reader: Callable[..., object], *arguments: object) -> object:
        read = functools.partial(reader, *arguments)
        (self._ours if is_ours(owner) else self._users).append((read, value := read()))
        is_users_array = isinstance(value, np.ndarray | tuple) and not is_ours(owner)
        for array in _arrays_in(value) if is_users_array else ():
            self._arrays.append((array, array.tobytes()))
        return value

    def _parts(self, value: Any, names: tuple[str, ...]) -> Iterator[str]:
        """Describe `value`; `names` are the attributes that the code in hand may read from it."""
        if isinstance(value, _PLAIN_VALUES):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple):
            yield f"tuple{len(value)}{getattr(value, '_fields', '')}"
            for item in value:
                yield from self._parts(item, names)
        elif isinstance(value, frozenset):
            yield from sorted(map(repr, value))
        elif isinstance(value, CodeType):
            yield value.co_code.hex() + value.co_exceptiontable.hex()
            yield from self._parts((value.co_names, value.co_varnames, value.co_consts), ())
        elif isinstance(value, ModuleType):
            yield value.__name__
            if not is_library(value) and self._is_new((value, names)):
                used = (self._read(value, vars(value).get, name) for name in names)
                yield from self._parts(tuple(used), names)
        elif isinstance(value, FunctionType | type):
            yield value.__qualname__
            if not is_library(value) and self._is_new(value):
                yield from self._class(value) if isinstance(value, type) else self._function(value)
        elif type(value).__module__.startswith("numba.") and not is_library(value):
            # What a user has compiled with Numba holds the globals of the time that it first ran.
            self.is_complete = False
            yield from self._parts(getattr(value, "__wrapped__", None), ())
        elif callable(value):
            yield from self._parts(getattr(value, "__func__", getattr(value, "__name__", None)), ())
        elif not is_library(type(value)) and self._is_new(id(value)):
            yield from self._parts((type(value), *getattr(value, "__dict__", {}).items()), names)

    def _class(self, cls: type) -> Iterator[str]:
        members, skipped = vars(cls), getattr(cls, "never_compiled", ())
        self._read(cls, len, members)  # so that a new override is noticed
        for name in [name for name in members if not (name.startswith("__") or name in skipped)]:
            yield from self._parts((name, self._read(cls, members.get, name)), ())
        if issubclass(cls, BaseException):  # machine code finds it again by its module's name
            self.is_complete &= cls.__module__ != "__main__" and "<" not in cls.__qualname__
            yield cls.__module__
        yield from self._parts((cls.__bases__, *getattr(cls, "_field_defaults", {}).items()), ())

    def _function(self, function: FunctionType) -> Iterator[str]:
        read = functools.partial(self._read, function)
        code, names = function.__code__, _names_in(function.__code__)
        keywords = function.__kwdefaults__ or {}
        own = [read(getattr, function, name) for name in ("__code__", "__defaults__")]
        own += [read(keywords.get, name) for name in keywords]
        is_machinery = function.__globals__.get("__file__") in _MACHINERY_FILES
        used = [] if is_machinery else [read(function.__globals__.get, name) for name in names]
        enclosed = [read(getattr, cell, "cell_contents") for cell in function.__closure__ or ()]
        if not is_ours(function):
            self.is_complete &= not _is_overloaded(function)
            yield f"{code.co_filename}{code.co_firstlineno}{code.co_linetable.hex()}"  # for errors
        yield from self._parts((*own, *used, *enclosed), names)

    def _is_new(self, value: object) -> bool:
        count = len(self._seen)
        self._seen.add(value)
        return len(self._seen) > count


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(nested, code.co_names)


def _arrays_in(value: object) -> Iterator[Any]:
    if isinstance(value, np.ndarray) and value.nbytes <= _LARGEST_COPIED:
        yield value
    for part in value if isinstance(value, tuple) else ():
        yield from _arrays_in(part)


def _is_overloaded(function: FunctionType) -> bool:
    """Whether it was made callable by Numba's own decorators, whose code no name leads to."""
    kinds = (kind for value, kind in builtin_registry.globals if value is function)
    return any(hasattr(kind.templates[0], "_overload_func") for kind in kinds)
