"""A user's game from its spec: `path/to/file.py:ClassName`, then optionally `:key=value,...`."""

import functools
import hashlib
import inspect
import re
import sys
from pathlib import Path
from types import ModuleType

from bandit_core import checks, specs

from .game import Game
from .python_game import as_game

_SPEC = re.compile(r"\s*(.+?\.py)\s*(?::\s*([^:]*?)\s*(?::(.*))?)?", re.IGNORECASE | re.DOTALL)
#: The files that games have come from, by which an error can be told to be the user's own.
LOADED_FILES: set[str] = set()


def names_a_file(spec: str) -> bool:
    return _SPEC.fullmatch(spec) is not None


def load_game(spec: str) -> Game:
    match = _SPEC.fullmatch(spec)
    if not (match and match[2]):
        raise ValueError(f"name the game's class too, as in {spec.strip(': ')}:ClassName")
    path = Path(match[1]).expanduser()
    return _build(_module_of(path.resolve(), path.read_bytes()), match[1], match[2], match[3] or "")


@functools.lru_cache(maxsize=32)
def _build(module: ModuleType, file: str, name: str, settings_text: str) -> Game:
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        own = [key for key, value in classes.items() if value.__module__ == module.__name__]
        raise checks.unknown(f"class in {Path(file).name},", name, own)
    settings = specs.parse_settings(settings_text, name)
    signature = inspect.signature(classes[name])
    if all(each.kind != each.VAR_KEYWORD for each in signature.parameters.values()):
        specs.check_keys(name, settings, signature.parameters)
    try:
        signature.bind(**settings)
    except TypeError as error:
        raise ValueError(f"{name} {error}: write {file}:{name}:key=value") from None
    return as_game(classes[name](**settings))


@functools.lru_cache(maxsize=32)
def _module_of(path: Path, source: bytes) -> ModuleType:
    """From its text, under a name of its own: it can hide no other module, and is never stale."""
    module = ModuleType(f"_game_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    LOADED_FILES.add(str(path))
    # For the user's own helpers. Workers would inherit it, and might find a `games.py` there.
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    return module
