"""A user's code from its spec: `path/to/file.py:Name`, then optionally `:key=value,...`."""

import contextlib
import functools
import hashlib
import importlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from . import checks, sources

_SPEC = re.compile(r"\s*(.+?\.py)\s*(?::\s*([^:]*?)\s*(?::(.*))?)?", re.IGNORECASE | re.DOTALL)
_STARTS_WITH_SETTING = re.compile(r"[^:]*:[\s,]*[\w-]+\s*=.*\.py", re.IGNORECASE | re.DOTALL)
#: The files that have been run, by which an error can be told to be the user's own.
LOADED_FILES: set[str] = set()
_imported_helpers: set[str] = set()


class FileSpec(NamedTuple):
    """The parts of a spec that names a file, as text. The last two may be empty."""

    file: str
    name: str
    settings: str


def split(spec: str) -> FileSpec | None:
    """The spec's parts, or None if it names no file. Nothing is read or run.

    >>> split("rules/mine.py:Mine:c=2")
    FileSpec(file='rules/mine.py', name='Mine', settings='c=2')
    >>> split("puct:evaluator=net.py:network") is None
    True
    """
    match = _SPEC.fullmatch(spec)
    if not match or _STARTS_WITH_SETTING.fullmatch(match[1]):
        return None
    return FileSpec(match[1], match[2] or "", match[3] or "")


def names_a_file(spec: str) -> bool:
    return split(spec) is not None


def users_modules() -> list[ModuleType]:
    """The modules that have been run or imported here, which no other process can import."""
    names = [n for n in sys.modules if n.startswith("_users_file_") or n in _imported_helpers]
    return [sys.modules[name] for name in names]


@contextlib.contextmanager
def sent_as_code() -> Iterator[None]:
    """Within the block, cloudpickle sends what `users_modules` hold as code, and not by name."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in users_modules() if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            with contextlib.suppress(ValueError):  # another thread has been first
                cloudpickle.unregister_pickle_by_value(module)


def load_function(spec: str) -> object:
    """What `path/to/file.py:name` names."""
    parts = split(spec)
    if not (parts and parts.name):
        raise ValueError(f"name the function too, as in {spec.strip(': ')}:network")
    members = vars(_module_at(Path(parts.file)))
    if parts.name not in members:
        own = [name for name, member in members.items() if callable(member)]
        raise checks.unknown(f"name in {Path(parts.file).name},", parts.name, own)
    return members[parts.name]


def load_class(spec: str, kind: str) -> tuple[type, FileSpec]:
    """The class that `path/to/file.py:ClassName` names, as the file now is, and the spec's parts.

    `kind` is what messages call it.
    """
    parts = split(spec)
    if not (parts and parts.name) or "=" in parts.name:
        file = parts.file if parts else spec.strip(": ")
        raise ValueError(f"name the {kind}'s class too, as in {file}:ClassName")
    module = _module_at(Path(parts.file))
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if parts.name not in classes:
        own = [key for key, value in classes.items() if value.__module__ == module.__name__]
        raise checks.unknown(f"class in {Path(parts.file).name},", parts.name, own)
    return classes[parts.name], parts


def _module_at(path: Path) -> ModuleType:
    path = path.expanduser()
    source, helpers = path.read_bytes(), tuple(sources.digests_of([str(path.resolve())]).values())
    return _module_of(path.resolve(), source, helpers)


@functools.lru_cache(maxsize=32)
def _module_of(path: Path, source: bytes, helpers: tuple[str, ...]) -> ModuleType:
    """From its text, under a name of its own: it can hide no other module, and is never stale.

    `helpers` has the digests of the files that it uses, so that it is run again if one changes.
    """
    if b"\0" in source:  # as in UTF-16, and Python's own error would name no file
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8")
    digest = hashlib.sha256(repr((path, source, helpers)).encode()).hexdigest()
    module = ModuleType(f"_users_file_{digest[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    LOADED_FILES.add(str(path))
    with _importing_from(path.parent):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a file import its own helpers: not older versions, nor those of another file."""
    while _imported_helpers:
        sys.modules.pop(_imported_helpers.pop(), None)
    importlib.invalidate_caches()
    before, no_bytecode = set(sys.modules), sys.dont_write_bytecode
    # Python would take its bytecode for that of an edit made within the same second.
    sys.dont_write_bytecode = True
    sys.path.append(str(folder))  # only for now: workers might find a `games.py` there
    try:
        yield
    finally:
        for name in set(sys.modules) - before:
            top, spec = (
                folder / name.partition(".")[0],
                getattr(sys.modules[name], "__spec__", None),
            )
            origin = Path(getattr(spec, "origin", None) or top)
            if top.with_suffix(".py") == origin or (top.is_dir() and origin.is_relative_to(top)):
                _imported_helpers.add(name)
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
