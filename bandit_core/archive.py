"""Versioned `.npz` files: a JSON header and plain arrays, never a pickle."""

import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files import replacing

_MOST_BYTES = 16 * 2**30


def write(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    text = json.dumps({"format": kind, "version": version, **header}, allow_nan=False)
    with replacing(path) as file:
        entries: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
        np.savez_compressed(file, **entries)


def read(
    path: str | os.PathLike[str], kind: str, version: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays of a file of this `kind`, of `version` or an earlier one."""
    with Path(path).open("rb") as file:
        try:
            stored: Any
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                if sum(entry.file_size for entry in stored.zip.infolist()) > _MOST_BYTES:
                    raise ValueError("over 16 GB")
                if stored.zip.testzip():  # numpy stops reading before the checksum
                    raise ValueError("wrong checksum")
                arrays = {name: np.asarray(stored[name]) for name in stored.files}
            header = json.loads(arrays.pop("header").tobytes())
            is_ours, is_newer = header["format"] == kind, header["version"] > version
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is not a saved {kind}") from error
    if not is_ours:
        raise ValueError(f"{path} is not a saved {kind}")
    if is_newer:
        raise ValueError(
            f"{path} was saved by a newer release (format {header['version']}): upgrade"
        )
    return header, arrays


_DAMAGE = (
    *(ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError, MemoryError),
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, SyntaxError),
)
