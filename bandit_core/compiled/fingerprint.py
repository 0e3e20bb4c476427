"""A hash of everything that compiled code is made from.

It reads the loaded code objects, not their files, and follows the global names that they use. So
it also notices an edited helper or constant in another module, and a class typed into a notebook.
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"llvmlite", "numba", "numpy"}
_PLAIN_VALUES = (bool, int, float, complex, str, bytes, type(None), np.generic, np.dtype)
# Numba reaches this folder's primitives through its registries, where no name leads.
_MACHINERY = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def fingerprint(*roots: Any) -> str:
    """A digest that changes when any of `roots`, or any code or constant they use, changes."""
    digest = hashlib.sha256(_MACHINERY)
    for part in _parts(roots, (), set()):
        digest.update(part.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:24]


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """Describe `value`; `names` are the attributes that the code in hand may read from it."""
    if isinstance(value, _PLAIN_VALUES):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple):
        yield f"tuple{len(value)}"
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, frozenset):
        yield from sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        yield from _parts((value.co_names, value.co_consts), (), seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if not _is_library(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _parts(tuple(vars(value).get(name) for name in names), names, seen)
    elif isinstance(value, FunctionType | type):
        yield value.__qualname__
        if not _is_library(value.__module__) and value not in seen:
            seen.add(value)
            yield from _parts(*_contents(value), seen)
    elif callable(value):
        # A function under `numba.njit` is followed; a ufunc or built-in is known by its name.
        yield from _parts(getattr(value, "py_func", getattr(value, "__name__", None)), (), seen)
    elif not _is_library(type(value).__module__):
        yield from _parts((type(value), *getattr(value, "__dict__", {}).items()), names, seen)


def _contents(value: FunctionType | type) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """What a class or function is made of, and the names that its code uses."""
    if isinstance(value, type):
        members = [item for item in vars(value).items() if not item[0].startswith("__")]
        return (value.__bases__, *members), ()
    names = _names_in(value.__code__)
    used = [value.__globals__.get(name) for name in names]
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    return (value.__code__, value.__defaults__, *used, *enclosed), names


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(nested, code.co_names)


def _is_library(module_name: str | None) -> bool:
    package = (module_name or "").partition(".")[0]
    if package not in _LIBRARIES:
        return False
    # A user's `queue.py` or `chess/code.py` can bear a standard module's name.
    file = getattr(sys.modules.get(package), "__file__", None)
    return package not in sys.stdlib_module_names or not file or file.startswith(sys.base_prefix)
