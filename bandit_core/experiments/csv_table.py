"""CSV files as people and spreadsheets save them."""

import csv
import functools
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .. import checks
from ..engine import LARGEST_FEATURE
from ..files import read_within
from ..parts import Floats

_MOST_MEGABYTES = 1024
_HEADER_WITHIN = 50  # rows
_MOST_CATEGORIES = 200
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_NUMERIC = re.compile(r"[-+−]?[\d.,][\d.,'\s]*([eE][-+]?\d+)?\s*%?")  # noqa: RUF001
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?%?"


@dataclass(frozen=True)
class Table:
    path: str
    delimiter: str
    columns: dict[str, list[str]]  # by their names in lower case
    lines: list[int]

    def find(self, names: Sequence[str]) -> str:
        """The column with one of `names`; empty if there is none."""
        found = [name for name in map(_key, names) if name in self.columns]
        if len(found) > 1:
            raise ValueError(
                f"{self.path} has both a {found[0]} and a {found[1]} column: rename one"
            )
        return found[0] if found else ""

    def names(self, column: str) -> list[str]:
        """A column of names. Those that differ only in letter case get the first spelling."""
        cells, spellings = self.columns[column], dict[str, str]()
        if "" in cells:
            raise self.error(column, cells.index(""), "is empty")
        if _folded(cells[-1]) in ("total", "totals", "sum") and cells.count(cells[-1]) == 1:
            raise self.error(column, len(cells) - 1, "looks like a row of totals: delete it")
        # A spreadsheet may write the arm 3 as 3.0.
        same = {cell: re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in dict.fromkeys(cells)}
        same = {cell: spellings.setdefault(_folded(name), name) for cell, name in same.items()}
        return [same[cell] for cell in cells]

    def numbers(self, column: str) -> Floats:
        cells = self.columns[column]
        try:
            values = np.array(cells, float)
        except ValueError:
            values = self._spelt_numbers(column)
        for row in np.flatnonzero(~(abs(values) <= LARGEST_FEATURE))[:1]:
            raise self.error(column, row, f"is not a finite number within ±{LARGEST_FEATURE:g}")
        return values

    def features(self, columns: Sequence[str]) -> Floats:
        """Numbers as they are, and a column of 0 or 1 for each value of a column of text."""
        if not columns:
            raise ValueError(f"{self.path} has no columns to use as features")
        return np.column_stack([self._feature(_key(column)) for column in columns])

    def error(self, column: str, row: int, problem: str) -> ValueError:
        cell = checks.shown(self.columns[column][row])
        return ValueError(
            f"{self.path}, line {self.lines[row]}: {checks.shown(column)} {cell} {problem}"
        )

    def _feature(self, column: str) -> Floats:
        if column not in self.columns:
            raise checks.unknown("column", column, self.columns)
        present = [cell for cell in self.columns[column][:1000] if cell.lower() not in _MISSING]
        if 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in present) > len(present):
            return self.numbers(column)
        kinds, kind = np.unique(list(map(_folded, self.columns[column])), return_inverse=True)
        if len(kinds) > _MOST_CATEGORIES:
            problem = f"has {len(kinds):,} different texts, too many for a feature: leave it out"
            raise ValueError(f"{self.path}: the column {checks.shown(column)} {problem}")
        return (kind[:, None] == np.arange(len(kinds))).astype(float)

    def _spelt_numbers(self, column: str) -> Floats:
        """Numbers with decimal commas, thousands separators or per cent signs; true and false."""
        cells = [
            re.sub(r"[\s']", "", cell.lower()).replace("\u2212", "-")
            for cell in self.columns[column]
        ]
        cells = [_TRUTH.get(cell, cell) for cell in cells]
        readings = [[_number(cell, *marks) for cell in cells] for marks in (".,", ",.")]
        whole = [reading for reading in readings if None not in reading]
        if not whole:
            raise self.error(column, max(r.index(None) for r in readings), "is not a number")
        if whole[0] != whole[-1] and self.delimiter != ",":
            row = next(row for row, (a, b) in enumerate(zip(*whole, strict=True)) if a != b)
            raise self.error(column, row, "could have a decimal comma or a thousands separator")
        return np.array(whole[0])


def read_table(path: str | os.PathLike[str], required: Sequence[Sequence[str]]) -> Table:
    """The table whose header has one name from each of the `required` groups."""
    try:
        text = read_within(path, _MOST_MEGABYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter, path)
        for _, cells in itertools.islice(rows, _HEADER_WITHIN):
            header = [_key(cell) for cell in cells]
            if all(set(map(_key, names)) & set(header) for names in required):
                return _table(os.fspath(path), delimiter, header, rows)
    wanted = " and ".join(
        f"{names[0]}" + (f" (or {', '.join(names[1:])})" * bool(names[1:])) for names in required
    )
    raise ValueError(f"{path} has no header with the columns {wanted}")


def _rows(text: str, delimiter: str, path: object) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}") from None


def _table(
    path: str, delimiter: str, header: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Table:
    while not header[-1]:
        header.pop()
    # A column without a name is a data frame's index, or an empty margin.
    places = {name: place for place, name in enumerate(header) if name}
    for name in places:
        if header.count(name) > 1:
            raise ValueError(f"{path} has two columns named {checks.shown(name)}")
    columns: dict[str, list[str]] = {name: [] for name in places}
    lines, (first, first_place) = [], next(iter(places.items()))
    for line, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings"
            )
        if cells[first_place].lower() == first and list(map(_key, cells[: len(header)])) == header:
            continue  # the header again, in files that were joined
        lines.append(line)
        for name, place in places.items():
            columns[name].append(cells[place])
    if not lines:
        raise ValueError(f"{path} has no rows under its header")
    return Table(path, delimiter, columns, lines)


@functools.lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    """The same for texts that differ in case, in how their accents are stored or a full stop."""
    return unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(".")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", _folded(name))


def _number(cell: str, decimal: str, thousands: str) -> float | None:
    if thousands in cell and not re.fullmatch(_GROUPED.format(thousands, decimal), cell):
        return None
    try:
        value = float(cell.replace(thousands, "").replace(decimal, ".").removesuffix("%"))
    except ValueError:
        return None
    return value / 100 if cell.endswith("%") else value
