"""The user's private folder of compiled kernels and computed tables.

It only saves time: where it cannot be read, written or trusted, everything is made afresh.
"""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs

from ..files import replacing

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read(name: str) -> bytes | None:
    """The entry called `name`, or None if it is missing or damaged."""
    try:
        stored = (_private_folder() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write(name: str, content: bytes) -> None:
    """Store an entry in one step, so that processes which race see all of it or none."""
    with contextlib.suppress(OSError), replacing(_private_folder() / name) as file:
        file.write(hashlib.sha256(content).digest() + content)


def cache_folder() -> Path:
    return Path(os.environ.get("UCT_CACHE_DIR") or platformdirs.user_cache_dir("uct-toolkit"))


def _private_folder() -> Path:
    folder = cache_folder() / "compiled"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Entries are machine code, so nobody else may have been able to put one there.
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"other users can write to {folder}")
    return folder
