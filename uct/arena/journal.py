"""A tournament's file: a line of settings, then a line for each game as it finishes."""

import contextlib
import dataclasses
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Self

from bandit_core.files import lock

from .record import GameRecord
from .settings import Settings
from .sprt import SPRT

_FORMAT, _VERSION = "tournament", 1
_HEADER_START = json.dumps({"format": _FORMAT})[:-1].encode()
_LONGEST_LINE = 2**24
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


class Journal:
    """Read `settings`, then all the `records`; only then `append`."""

    def __init__(self, path: str | os.PathLike[str], writable: bool = False) -> None:
        self.path = path
        self._file: IO[bytes] = Path(path).open("a+b" if writable else "rb")  # noqa: SIM115
        self._whole_bytes = 0  # all that follows is a line that was cut short
        try:
            if writable:
                lock(self._file, f"another tournament is writing to {path}")
            self._file.seek(0)
            self._lines = self._read_lines()
            self.settings = self._read_settings()
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # it would only try again a write that has failed
            self._file.close()

    def records(self, settings: Settings) -> Iterator[GameRecord]:
        for line_number, fields in self._lines:
            try:
                record = GameRecord(**fields)
                is_sound = (
                    {type(record.number), type(record.opening)} == {int}
                    and {type(record.moves), type(record.ending), type(record.note)} == {str}
                    and record.number > 0
                    and record.result in (0, 0.5, 1)
                    and tuple(record.players) == settings.seats(record.number)
                    and [0 <= seconds < 1e12 for seconds in record.seconds] == [True, True]
                    and all(map(math.isfinite, [record.margin or 0, *(record.returns or ())]))
                    and len(record.returns or (0, 0)) == settings.players
                )
            except _DAMAGE:
                is_sound = False
            if not is_sound:
                raise ValueError(f"{self.path}, line {line_number}: not a game of this tournament")
            yield record

    def begin(self, settings: Settings) -> None:
        """Drop a torn last line, and write the settings if the file has none yet."""
        self._file.truncate(self._whole_bytes)
        if self.settings is None:
            self._file.truncate(0)
            self._write([{"format": _FORMAT, "version": _VERSION} | dataclasses.asdict(settings)])
        else:
            self._file.seek(-1, os.SEEK_END)
            if self._file.read(1) != b"\n":
                self._file.write(b"\n")

    def append(self, records: Iterable[GameRecord]) -> None:
        self._write(record._asdict() for record in records)

    def _write(self, objects: Iterable[dict[str, Any]]) -> None:
        try:
            self._file.write("".join([json.dumps(each) + "\n" for each in objects]).encode())
            self._file.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from None

    def _read_lines(self) -> Iterator[tuple[int, Any]]:
        for number in itertools.count(1):
            line = self._file.readline(_LONGEST_LINE)
            if not line:
                return
            try:
                fields = json.loads(line) if line.strip() else None
            except _DAMAGE:
                is_ours = self._whole_bytes or _HEADER_START.startswith(line[: len(_HEADER_START)])
                if is_ours and not self._file.readline(_LONGEST_LINE):
                    return
                problem = (
                    f"is damaged in line {number}" if is_ours else "is not a tournament's file"
                )
                raise ValueError(f"{self.path} {problem}") from None
            if line.strip():
                self._whole_bytes = self._file.tell()
                yield number, fields

    def _read_settings(self) -> Settings | None:
        for _, header in self._lines:
            if not isinstance(header, dict) or header.pop("format", None) != _FORMAT:
                raise ValueError(f"{self.path} is not a tournament's file")
            if (version := header.pop("version", None)) != _VERSION:
                raise ValueError(f"{self.path} has format version {version!r}: upgrade to read it")
            try:
                sprt = header["sprt"] and SPRT(**header["sprt"])
                header.update(agents=tuple(header["agents"]), sprt=sprt)
                return Settings(**header)
            except _DAMAGE as error:
                raise ValueError(f"{self.path} has damaged settings: {error}") from None
        return None
