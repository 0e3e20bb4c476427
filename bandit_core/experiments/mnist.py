"""MNIST's files (LeCun, Cortes and Burges; CC BY-SA 3.0): fetching them, and their IDX format."""

import gzip
import math
import os
import struct
import sys
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..compiled.cache import cache_folder

MIRRORS = ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/")
CHECKSUMS = {
    "train-images-idx3-ubyte.gz": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
    ),
    "train-labels-idx1-ubyte.gz": (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
    ),
}
_UNSIGNED_BYTE = 8
_MOST_BYTES = 2**31


def download(
    folder: Path | None = None,
    mirrors: Sequence[str] = MIRRORS,
    checksums: Mapping[str, str] = CHECKSUMS,
) -> Path:
    """The folder that holds the files, after fetching any that are missing or damaged."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = folder or cache_folder() / "mnist"
    for name, checksum in checksums.items():
        failures = []
        for mirror in mirrors:
            try:
                pooch.retrieve(
                    mirror + name, checksum, name, folder, progressbar=sys.stderr.isatty()
                )
                break
            except (OSError, ValueError) as error:
                reason = "wrong checksum" if type(error) is ValueError else type(error).__name__
                failures.append(f"{mirror}: {reason}")
        else:
            advice = "give a folder that holds MNIST's files"
            raise ValueError(f"could not download {name} ({'; '.join(failures)}): {advice}")
    return folder


def read(folder: str | os.PathLike[str]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The training images and their labels."""
    images = _read_idx(_find(Path(folder), "train-images"), dimensions=3)
    labels = _read_idx(_find(Path(folder), "train-labels"), dimensions=1)
    if len(images) != len(labels):
        raise ValueError(f"{folder} has {len(images):,} images but {len(labels):,} labels")
    return images, labels


def _find(folder: Path, stem: str) -> Path:
    # Unpacking tools turn "-idx3" into ".idx3".
    for path in sorted(folder.iterdir()):
        if path.name.lower().startswith(stem) and path.name.lower().endswith(("ubyte", "ubyte.gz")):
            return path
    raise ValueError(f"{folder} has no {stem}-idx*-ubyte file, plain or gzipped")


def _read_idx(path: Path, dimensions: int) -> NDArray[np.uint8]:
    header = struct.Struct(f">HBB{dimensions}I")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            zero, element, rank, *shape = header.unpack(file.read(header.size))
            size, expected = math.prod(shape), (0, _UNSIGNED_BYTE, dimensions)
            if (zero, element, rank) != expected or not 0 < size <= _MOST_BYTES:
                raise ValueError("its header is not that of up to 2 GB of bytes")
            return np.frombuffer(file.read(size + 1), np.uint8).reshape(shape)
    except (ValueError, EOFError, struct.error, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not an IDX file: {error}") from error
