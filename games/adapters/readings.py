"""Whether a plain game's rules are still those that a kept tree was grown under."""

import operator
import sys
import zlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

from bandit_core.compiled.origin import is_library, is_ours

from ..game import AnyRules, AnyState
from .parts import held_by

#: Past this many objects, comparing would cost more than a kept tree saves.
MOST_PARTS = 200_000
_BYTES_A_PART = 64  # of an array, which take as long to read as one object


class Reading:
    """The game's attributes and classes, and the globals that its functions name, at any depth."""

    def __init__(self, rules: AnyRules) -> None:
        self.parts: list[object] = []  # kept alive, so that they can be compared by identity
        self._checksums: list[int] = []
        self._is_whole, size = False, 0
        seen: set[int] = set()
        level: list[AnyState] = [rules]
        while level:
            self.parts += level
            fresh = [each for key, each in _by_id(level).items() if key not in seen]
            seen.update(map(id, fresh))
            arrays = [each for each in fresh if isinstance(each, np.ndarray | bytearray)]
            size += len(level) + sum(map(_size_of, arrays))
            if size + sum(map(len, filter(_is_container, fresh))) > MOST_PARTS:
                return
            self._checksums += [zlib.crc32(np.asarray(each).tobytes()) for each in arrays]
            level = held_by([each for each in fresh if not _is_cache(each)])
            level += [part for each in fresh for part in _named_by(each)]
        self._is_whole = True

    def is_like(self, other: "Reading") -> bool:
        return (
            self._is_whole
            and self._checksums == other._checksums
            and len(self.parts) == len(other.parts)
            and all(map(operator.is_, self.parts, other.parts))
        )


def _by_id(values: list[AnyState]) -> dict[int, AnyState]:
    return dict(zip(map(id, values), values, strict=True))


def _size_of(array: AnyState) -> int:
    return np.asarray(array).nbytes // _BYTES_A_PART


def _is_container(value: object) -> bool:
    return type(value) in (list, dict, set, tuple, frozenset)


def _is_cache(value: object) -> bool:
    """What `functools.cache` remembers follows from the function, which is read in its place."""
    return hasattr(type(value), "cache_info")


def _named_by(value: AnyState) -> Iterator[object]:
    if _is_cache(value):
        yield value.__wrapped__
    elif isinstance(value, type) and _is_users(value):
        yield from (part for name, part in vars(value).items() if name != "__slotnames__")
        yield from value.__bases__
    elif type(value) is FunctionType and _is_users(value):
        names = dict.fromkeys(_names_in(value.__code__))
        yield value.__code__
        scopes = [value.__globals__, sys.modules]  # the latter for an import within the function
        for scope in scopes:
            for part in (scope[name] for name in names if name in scope):
                yield part
                is_new = type(part) is ModuleType and all(vars(part) is not own for own in scopes)
                scopes += [vars(part)] if is_new and _is_users(part) else []


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_users(code: object) -> bool:
    """An installed library's code is taken to stay as it is."""
    module = code if isinstance(code, ModuleType) else sys.modules.get(code.__module__)
    file = getattr(module, "__file__", None) or ""
    return not (is_library(code) or is_ours(code) or "-packages" in file)
