"""The JSON file of results: each part's tables, with the machine that they were measured on."""

import dataclasses
import importlib.metadata
import json
import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from llvmlite import binding

from bandit_core.support import files

from .tables import Figure, Table

FORMAT, VERSION = "benchmark results", 1
_PACKAGES = "uct-toolkit numba numpy gymnasium open-spiel river vowpalwabbit mctx jax pgx"
_VECTORS = {"avx512f": " (AVX-512)", "avx2": " (AVX2)"}
_ROW_DEPTH = 6  # in the file: parts, a part, its tables, a table, its rows, a row


class Machine(NamedTuple):
    processor: str
    cores: int | None
    system: str
    packages: dict[str, str]


class Result(NamedTuple):
    machine: Machine
    seed: int
    tables: list[Table]


def this_machine() -> Machine:
    """The processor has LLVM's name for it, since a virtual machine often hides the maker's."""
    features = binding.get_host_cpu_features()
    name = re.sub(r"znver(\d)", r"AMD Zen \1", binding.get_host_cpu_name())
    name += next((label for flag, label in _VECTORS.items() if features.get(flag)), "")
    packages = {
        package: found.version
        for package in _PACKAGES.split()
        for found in importlib.metadata.distributions(name=package)
    }
    versions = {"python": platform.python_version(), **packages}
    return Machine(name, os.cpu_count(), platform.system(), versions)


def read(path: Path) -> dict[str, Result]:
    refusal = ValueError(f"{path} is not a file of {FORMAT}")
    try:
        stored = json.loads(path.read_bytes(), object_hook=_figure_or_dict)
        if stored["format"] != FORMAT:
            raise refusal
        files.check_version(path, stored["version"], VERSION)
        return {
            name: Result(Machine(**p["machine"]), p["seed"], [Table(**t) for t in p["tables"]])
            for name, p in stored["parts"].items()
        }
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
        raise refusal from None


def store(path: Path, results: dict[str, Result]) -> None:
    """Replace these parts' results, and keep those of the other parts that the file has."""
    parts = {
        name: {"machine": machine._asdict(), "seed": seed, "tables": [t._asdict() for t in tables]}
        for name, (machine, seed, tables) in (
            (read(path) if path.exists() else {}) | results
        ).items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(path, "w", encoding="utf-8") as file:
        file.write(_json({"format": FORMAT, "version": VERSION, "parts": parts}) + "\n")


def _json(value: object, depth: int = 0) -> str:
    """Indented down to the rows, each of which has one line, so that a diff is easy to read."""
    line = json.dumps(value, default=_fields, ensure_ascii=False)
    if depth == _ROW_DEPTH or len(line) < 100 or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_json(item, depth + 1)}" for key, item in value.items()]
    else:
        items = [_json(item, depth + 1) for item in value]
    indent = "\n" + " " * depth
    return f"{line[0]}{indent} {f',{indent} '.join(items)}{indent}{line[-1]}"


def _fields(figure: Figure) -> dict[str, str | float]:
    return {
        name: value if isinstance(value, str) else float(f"{value:.7g}")
        for name, value in dataclasses.asdict(figure).items()
        if value not in (None, "")
    }


def _figure_or_dict(fields: dict) -> object:
    return Figure(**fields) if "value" in fields else fields
