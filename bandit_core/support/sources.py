"""The files that a spec depends on, and digests of their content. Nothing here runs any of them."""

import ast
import contextlib
import functools
import hashlib
import mmap
import os
import re
import shlex
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

#: A digest for each file, or other part of an experiment, by the name that a message gives it.
Digests = dict[str, str]

_PYTHON_FILE = re.compile(r"\s*(.+?\.py)\s*(?::.*)?", re.IGNORECASE | re.DOTALL)
_DATA_FILE = re.compile(
    r"[^\0\n]{1,200}\.(json|txt|csv|tsv|toml|ya?ml|ini|cfg|np[yz]|onnx|pth?|safetensors|h5|bin|dat)"
)
_LOG = re.compile(r"(?<![a-z])log(s|file)?(?![a-z])|\.sgf$", re.IGNORECASE)
_WRITING_CALL = re.compile(r"write|save|dump|touch|to_")
_WRITING_MODE = re.compile(r"[wax][bt+]*")
# An entry of an ONNX tensor's `external_data`, in protobuf's encoding: the key "location", and then
# the length of the file's name.
_ONNX_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")
_TOOLKIT = Path(__file__).resolve().parents[2]


def files_of(spec: str) -> dict[str, Path]:
    """The files that a spec names, and the modules, data and weights that those name in turn."""
    files = {Path(text).as_posix(): _path(text) for text in _possible_paths(spec)}
    files = {name: path for name, path in files.items() if _is_file(path)}
    for name, path in list(files.items()):
        for location in _weights_of(path):
            files.setdefault((Path(name).parent / location).as_posix(), path.parent / location)
        if path.suffix.lower() == ".py":
            folder = path.resolve().parent
            for used in _used_by(path.resolve()):
                is_beside = used.is_relative_to(folder)
                shown = Path(name).parent / used.relative_to(folder) if is_beside else used
                files.setdefault(shown.as_posix(), used)
    return files


def digest(path: Path) -> str:
    """The file's SHA-256. The line ends of Python source do not count, since Git changes them."""
    with path.open("rb") as file:
        if path.suffix.lower() == ".py":
            return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests_of(specs: Iterable[str]) -> Digests:
    """A digest of each file that any of `specs` depends on."""
    files = {name: path for spec in specs for name, path in files_of(spec).items()}
    return {name: digest(path) for name, path in files.items()}


@functools.cache
def package_digests(package: str) -> Digests:
    """A package's code and models. They are read once, as a process imports them only once."""
    found = find_spec(package)
    if not (found and found.origin):
        return {}
    folder = Path(found.origin).parent
    paths = sorted(path for pattern in ("[!.]*.py", "*.npz") for path in folder.rglob(pattern))
    return {path.relative_to(folder.parent).as_posix(): digest(path) for path in paths}


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names in `before` whose content is different or gone. A file may have been moved."""
    return [
        name
        for name, content in before.items()
        if (now[name] != content if name in now else content not in now.values())
    ]


def _possible_paths(spec: str) -> Iterator[str]:
    name, _, rest = spec.partition(":")
    if name.strip().lower() == "gtp":
        yield from _engine_arguments(rest)
        return
    if "=" not in spec and Path(spec).suffix:
        yield spec.strip()
    if match := _PYTHON_FILE.fullmatch(spec):
        yield match[1]
    for key, value in re.findall(r"(\w+)\s*=([^,]*)", spec):
        if match := _PYTHON_FILE.fullmatch(value):
            yield match[1]
        elif key.lower() == "model" or not re.fullmatch(r"[-+.\d\s]*", value):
            yield value.strip()


def _engine_arguments(command: str) -> Iterator[str]:
    """The words of a command, less the logs and records that the engine itself writes."""
    with contextlib.suppress(ValueError):  # Whoever starts the engine reports a bad command.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        for previous, word in zip(["", *words], words, strict=False):
            option, _, value = word.rpartition("=")
            option = option or (previous if previous.startswith("-") else "")
            is_bare_word = value.isalnum()  # such as `gtp`, which a file may be called by chance
            if not (is_bare_word or _LOG.search(option) or _LOG.search(Path(value).name)):
                yield value


def _used_by(script: Path) -> list[Path]:
    """The user's own modules that `script` imports, directly or not, and their data files."""
    found = [script]
    for path in found:
        for node in _statements(path) if path.suffix.lower() == ".py" else ():
            for used in _files_in(node, path, script.parent):
                if used.resolve() not in found:
                    found.append(used.resolve())
    return found[1:]


def _statements(path: Path) -> Iterator[ast.AST]:
    """The nodes of a module, less those that write files or run only when it is the program."""
    try:
        with warnings.catch_warnings(action="ignore"):
            waiting: list[ast.AST] = [ast.parse(path.read_bytes())]
    except (SyntaxError, ValueError, RecursionError):  # Whoever imports the module reports this.
        return
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            waiting += node.orelse
        elif not (isinstance(node, ast.Call) and _writes(node)):
            yield node
            waiting += ast.iter_child_nodes(node)


def _writes(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    if name != "open":
        return bool(_WRITING_CALL.match(name))
    arguments = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(_WRITING_MODE.fullmatch(str(getattr(each, "value", ""))) for each in arguments)


def _files_in(node: ast.AST, module: Path, folder: Path) -> Iterator[Path]:
    match node:
        case ast.Import(names):
            for alias in names:
                yield from _modules(alias.name, [str(folder), *sys.path])
        case ast.ImportFrom(package, names, level) if level <= len(module.parents):
            roots = [str(module.parents[level - 1])] if level else [str(folder), *sys.path]
            for alias in names:
                yield from _modules(f"{package or ''}.{alias.name}".lstrip("."), roots)
        case ast.Call(ast.Attribute(attr="import_module") | ast.Name("import_module"), [first, *_]):
            yield from _modules(str(getattr(first, "value", "")), [str(folder), *sys.path])
        case ast.Constant(str(text)) if _DATA_FILE.fullmatch(text) and not _LOG.search(text):
            for path in filter(_is_file, (module.parent / text, _path(text))):
                yield from (path, *(path.parent / each for each in _weights_of(path)))


def _weights_of(path: Path) -> list[str]:
    """The files in which an ONNX network keeps its tensors, by their paths from its folder."""
    if path.suffix.lower() != ".onnx" or not path.stat().st_size:
        return []
    names = set[str]()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for entry in _ONNX_LOCATION.finditer(content):
            length = sum((byte & 127) << 7 * place for place, byte in enumerate(entry[1]))
            names.add(content[entry.end() : entry.end() + length].decode(errors="replace"))
    return sorted(name for name in names if _is_file(path.parent / name))


def _modules(dotted_name: str, roots: list[str]) -> Iterator[Path]:
    """The file of a module and those of its packages, unless they are installed libraries."""
    for part in dotted_name.split("."):
        if not part.isidentifier():
            return
        found = PathFinder.find_spec(part, roots)
        if found and found.origin:
            if is_installed(path := Path(found.origin).resolve()):
                return
            yield path
        roots = [str(Path(root, part)) for root in roots]


def is_installed(path: Path) -> bool:
    """Whether the file is part of Python, of a library or of this toolkit."""
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    if any(path.is_relative_to(Path(folder).resolve()) for folder in folders):
        return True
    return path.parent.parent == _TOOLKIT and path.with_name("py.typed").exists()


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises for an unknown user)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (pathlib raises for text too long to be a name)
