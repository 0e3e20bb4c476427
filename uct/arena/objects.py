"""A user's Python objects: a digest of what decides their play, and their way to the workers."""

import dis
import functools
import hashlib
import pickle
import random
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Generic, TypeVar, cast

import numpy as np

from bandit_core.compiled import Compilable
from bandit_core.support import specs
from bandit_core.support.sources import digests_of, is_installed
from bandit_core.support.user_files import users_modules

from ..agents import Agent
from ..search.base import Searcher

Content = TypeVar("Content")

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic)
_NAMES_CODE_OR_WEIGHTS = re.compile(
    r"[^\0\n]{1,300}\.(py|np[yz]|onnx|pth?|safetensors|h5)\b[^\0\n]{0,300}", re.IGNORECASE
)
# Where these stand in their streams says nothing about an agent, and differs in every run.
_RANDOM_SOURCES = (random.Random, np.random.Generator, np.random.RandomState)


class Contents:
    """All the code and data that an object reaches, short of installed libraries.

    Unlike the fingerprint of compiled code, it looks into lists, dicts and other objects, and
    leaves out file names and line numbers, which change whenever a notebook is run again.
    """

    def __init__(self, root: object) -> None:
        #: The user's own modules that the code comes from.
        self.modules: set[ModuleType] = set()
        self._seen: dict[int, tuple[int, object]] = {}  # It holds them, so that no id is reused.
        self._file_names: list[str] = []
        digest, waiting = hashlib.sha256(), [root]
        while waiting:
            if isinstance(value := waiting.pop(), _PLAIN):
                digest.update(value if type(value) is bytes else ascii(value).encode())
                if isinstance(value, str) and _NAMES_CODE_OR_WEIGHTS.fullmatch(value):
                    self._file_names.append(value)
            elif isinstance(value, tuple):
                digest.update(b"(%d" % len(value))
                waiting += value
            elif id(value) in self._seen:
                digest.update(b"@%d" % self._seen[id(value)][0])
            else:
                self._seen[id(value)] = len(self._seen), value
                waiting.append(tuple(self._parts(value)))
            digest.update(b"\0")
        self._own_digest = digest.hexdigest()

    @property
    def digest(self) -> str:
        """It also covers the files of code and weights that the object names, and may load."""
        files = digests_of(self._file_names).values()
        return hashlib.sha256(" ".join([self._own_digest, *files]).encode()).hexdigest()

    def _parts(self, value: object) -> Iterable[object]:
        match value:
            case np.ndarray() if not value.dtype.hasobject:
                return str(value.dtype), value.shape, value.tobytes()
            case set() | frozenset():
                return sorted(Contents(each).digest for each in value)
            case PurePath():
                return (str(value),)
            case CodeType():
                return value.co_code, value.co_names, value.co_consts
            case FunctionType():
                return self._function_parts(value)
            case type():
                return self._class_parts(value)
            case ModuleType():
                return (value.__name__,)
            case property():
                return (value.fget,)
            case staticmethod() | classmethod():
                return (value.__func__,)
            case Agent():
                return value.searcher, value.simulations, value.seconds
            case Searcher():
                return type(value), value.made_with
        return type(value), *_state_of(value)

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        yield function.__name__
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # It has no value yet.
                continue
        if not self._is_users(function.__globals__.get("__name__")):
            return
        yield function.__code__, function.__defaults__, function.__kwdefaults__
        steps = list(_instructions(function.__code__))
        names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        attributes = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
        used = [function.__globals__.get(name) for name in names]
        used += [sys.modules.get(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        opened = set[ModuleType]()
        for each in used:
            if not isinstance(each, ModuleType):
                yield each
            elif each not in opened and self._is_users(each.__name__):
                opened.add(each)
                used += [vars(each)[name] for name in attributes if name in vars(each)]

    def _class_parts(self, cls: type) -> Iterator[object]:
        yield cls.__name__
        if self._is_users(cls.__module__):
            yield cls.__bases__
            for name, member in vars(cls).items():
                if name != "_compiled_from" and (callable(member) or not name.startswith("__")):
                    yield name, member

    def _is_users(self, name: object) -> bool:
        module = sys.modules.get(str(name))
        if name == "__main__" or module is None:
            return True
        file = getattr(module, "__file__", None)
        if not (file and _is_users_source(file)):
            return False
        self.modules.add(module)
        return True


@functools.cache
def _is_users_source(file: str) -> bool:
    path = Path(file).resolve()
    packages = (folder / "__init__.py" for folder in path.parents)
    return path.suffix == ".py" and not any(map(is_installed, (path, *packages)))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _state_of(value: object) -> Iterable[object]:
    """What an object holds, as pickling would find it."""
    own = getattr(value, "__dict__", {})
    if isinstance(value, _RANDOM_SOURCES):
        return ()
    if "__wrapped__" in own:  # A cache of results is no part of a function.
        return (own["__wrapped__"],)
    if isinstance(value, Compilable):
        return specs.settings_of(value).items()  # The rest of a game or a rule follows from these.
    if hasattr(type(value), "tolist"):  # A tensor's pickle holds its address.
        return (cast(np.ndarray, value).tolist(),)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # It may be an open file or a lock, or hold one.
        return own.items()
    return [tuple(part) if isinstance(part, Iterator) else part for part in reduced]


class Parcel(Generic[Content]):
    """Carries `content` to the workers with the user's own code, whose files they may lack.

    This process keeps the objects themselves, so they need not be picklable unless they travel.
    """

    def __init__(self, content: Content) -> None:
        self._content: tuple[Content] | None = (content,)
        self._pickled = b""

    def pack(self) -> None:
        """Pickle it once, before play can change it."""
        import cloudpickle

        registered = cloudpickle.list_registry_pickle_by_value()
        used = {*Contents(self.open()).modules, *users_modules()}
        modules = [each for each in used if each.__name__ not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            self._pickled = cloudpickle.dumps(self.open())
        except Exception as error:
            problem = f"an agent or a game cannot be sent to other processes ({error})"
            raise ValueError(f"{problem}: make that part in a factory, or use one worker") from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def open(self) -> Content:
        self._content = self._content or (pickle.loads(self._pickled),)
        return self._content[0]

    def __getstate__(self) -> dict[str, object]:
        return {"_content": None, "_pickled": self._pickled}
