"""CSV files as people and spreadsheets save them."""

import csv
import functools
import gzip
import io
import itertools
import os
import re
import unicodedata
import zlib
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..compiled.memory import Floats
from ..runner import LARGEST_FEATURE
from ..support import checks
from ..support.files import MEGABYTE, read_within
from .contexts import Column, Contexts

_MOST_MEGABYTES = 1024
_HEADER_WITHIN = 50  # rows
_SAMPLE = 1000  # rows, from which the kind of a column or a row is judged
_GZIP_MAGIC = b"\x1f\x8b"
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_BLANK = frozenset(("", "?", "n/a", "#n/a", "nan", "null"))
# These may be categories too, as "NA" is a region and "none" a plan.
_NO_NUMBER = _BLANK | {"na", "none", "-"}
_NUMERIC = re.compile(r"[-+−]?[\d.,][\d.,'\s]*([eE][-+]?\d+)?\s*%?")  # noqa: RUF001
_CODE = re.compile(r"0\d+")  # a number is not written with a leading zero
_CURRENCY = re.compile("[$¢£¥\u20a0-\u20cf]")  # the last is Unicode's block of currency signs
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?%?"


class Wanted(NamedTuple):
    """A column to look for: by its usual `names`, or by the one that the user gave."""

    names: Sequence[str]
    option: str  # how a user names it
    is_given: bool = False

    @classmethod
    def of(cls, given: str | int | None, usual: Sequence[str], option: str) -> Self:
        return cls(usual, option) if given is None else cls([str(given)], option, True)

    @property
    def place(self) -> int | None:
        """Where the column is, from 0, if it was given by its number."""
        is_number = self.is_given and re.fullmatch(r"[1-9]\d{0,8}", self.names[0])
        return int(self.names[0]) - 1 if is_number else None


@dataclass(frozen=True)
class CsvTable:
    path: str
    delimiter: str
    columns: dict[str, list[str]]  # by their keys: see `heading_key`
    headings: dict[str, str]  # as they are spelt, by the same keys
    places: dict[int, str]  # the keys, by their places in a row
    lines: list[int]

    def key(self, name: str) -> str:
        """The column with this heading, or this number."""
        return self.find(Wanted.of(name, (), ""))

    def find(self, wanted: Wanted) -> str:
        """The column's key; empty if there is none, and the user did not ask for it."""
        found = [name for name in map(heading_key, wanted.names) if name in self.columns]
        if len(found) > 1:
            both = f"{self.path} has both a {found[0]} and a {found[1]} column"
            raise ValueError(f"{both}: choose one with {wanted.option}")
        if not found and wanted.place in self.places:
            return self.places[wanted.place]
        if not found and wanted.is_given:
            raise checks.unknown("column", wanted.names[0], self.headings.values())
        return found[0] if found else ""

    def names(self, column: str) -> list[str]:
        """A column of names. Those that differ only in letter case get the first spelling."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(column, cells.index(""), "is empty")
        if _folded(cells[-1]) in ("total", "totals", "sum") and cells.count(cells[-1]) == 1:
            raise self.error(column, len(cells) - 1, "looks like a row of totals: delete it")
        return list(map(_spellings(cells).__getitem__, cells))

    def arms(self, column: str) -> Sequence[Hashable]:
        return self.names(column)

    def numbers(self, column: str, may_be_missing: bool = False) -> Floats:
        """A column of finite numbers; NaN where one is missing, if it may be."""
        cells = self.columns[column]
        missing = {cell for cell in set(cells) if may_be_missing and cell.lower() in _NO_NUMBER}
        filled = ["0" if cell in missing else cell for cell in cells] if missing else cells
        try:
            values = np.array(filled, float)
        except ValueError:
            values = self._spelt_numbers(column, filled)
        for row in np.flatnonzero(~(abs(values) <= LARGEST_FEATURE))[:1]:
            raise self.error(column, row, f"is not a finite number within ±{LARGEST_FEATURE:g}")
        if missing:
            values[[cell in missing for cell in cells]] = np.nan
        return values

    def features(self, columns: Sequence[str], categories: Collection[str] = ()) -> Contexts:
        """Columns that hold mostly numbers as numbers, unless they are among the `categories`."""
        if not columns:
            raise ValueError(f"{self.path} has no columns to use as features")
        texts = set(map(heading_key, categories))
        return Contexts({self.headings[key]: self.feature(key, key in texts) for key in columns})

    def error(self, column: str, row: int, problem: str) -> ValueError:
        cell = checks.shown(self.columns[column][row])
        return ValueError(f"{self.where(row)}: {checks.shown(column)} {cell} {problem}")

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def feature(self, column: str, is_category: bool) -> Column:
        cells = self.columns[column]
        present = (cell for cell in cells if cell.lower() not in _NO_NUMBER)
        sample = list(itertools.islice(present, _SAMPLE))
        is_numeric = 2 * sum(map(_is_numeric, sample)) > len(sample)
        if is_numeric and not is_category and not _are_codes(cells):
            return self.numbers(column, may_be_missing=True)
        meanings = {cell: _category(name, is_category) for cell, name in _spellings(cells).items()}
        return list(map(meanings.__getitem__, cells))

    def _spelt_numbers(self, column: str, cells: list[str]) -> Floats:
        """Numbers with decimal commas, thousands separators or per cent signs; true and false."""
        cells = self._without_currency(column, cells)
        cells = [re.sub(r"[\s']", "", cell.lower()).replace("\u2212", "-") for cell in cells]
        cells = [_TRUTH.get(cell, cell) for cell in cells]
        readings = [[_number(cell, *marks) for cell in cells] for marks in (".,", ",.")]
        whole = [reading for reading in readings if None not in reading]
        if not whole:
            raise self.error(column, max(r.index(None) for r in readings), "is not a number")
        if whole[0] != whole[-1] and self.delimiter != ",":
            row = next(row for row, (a, b) in enumerate(zip(*whole, strict=True)) if a != b)
            raise self.error(column, row, "could have a decimal comma or a thousands separator")
        return np.array(whole[0])

    def _without_currency(self, column: str, cells: list[str]) -> list[str]:
        """Amounts can be compared only if they all have the same sign, or none."""
        if not (first := _CURRENCY.search("".join(cells))):
            return cells
        amounts = [cell.replace(first[0], "", 1) for cell in cells]
        for row, amount in enumerate(amounts):
            if _CURRENCY.search(amount):
                raise self.error(column, row, f"is not an amount in {first[0]}")
        return amounts


def read_table(path: str | os.PathLike[str], required: Sequence[Wanted]) -> CsvTable:
    """The table that has the `required` columns. If all are given by number, it needs no header."""
    return parse_table(read_text(path), os.fspath(path), required)


def parse_table(text: str, path: str, required: Sequence[Wanted]) -> CsvTable:
    places = [wanted.place for wanted in required]
    are_numbered = None not in places
    # With no names to go by, a comma is the likeliest of these to be part of a cell.
    for delimiter in ";\t|," if are_numbered else ",;\t|":
        first = list(itertools.islice(_rows(text, delimiter, path), _SAMPLE))
        widest = max((len(cells) for _, cells in first[:_HEADER_WITHIN]), default=0)
        for number, (_, cells) in enumerate(first[:_HEADER_WITHIN]):
            found = [_place_in(cells, wanted) for wanted in required]
            if found[0] is None or None in found or (are_numbered and 2 * _filled(cells) <= widest):
                continue
            rows = itertools.islice(_rows(text, delimiter, path), number, None)
            if not _is_data(cells, found[0], [below for _, below in first[number + 1 :]]):
                return _table(path, delimiter, next(rows)[1], rows)
            if are_numbered:
                return _table(path, delimiter, [str(n + 1) for n in range(len(cells))], rows)
            break
    raise _no_header(path, text, required)


def read_text(path: str | os.PathLike[str]) -> str:
    content = read_within(path, _MOST_MEGABYTES)
    try:
        if content.startswith(_GZIP_MAGIC):
            with gzip.open(io.BytesIO(content)) as file:
                pieces = iter(functools.partial(file.read, MEGABYTE), b"")
                # Counted first, so that a file that is too large is never held in memory.
                if next(itertools.islice(pieces, _MOST_MEGABYTES, None), None):
                    raise ValueError(f"{path} is over {_MOST_MEGABYTES:,} MB once it is unpacked")
            content = gzip.decompress(content)
        return content.decode("utf-8-sig")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is a damaged gzip file: {error}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _place_in(cells: list[str], wanted: Wanted) -> int | None:
    """Where the column would be if `cells` were the header."""
    if wanted.place is not None and wanted.place < len(cells) and len(cells) > 1:
        return wanted.place
    keys = set(map(heading_key, wanted.names))
    return next((place for place, cell in enumerate(cells) if heading_key(cell) in keys), None)


def _is_data(cells: list[str], place: int, below: list[list[str]]) -> bool:
    """Whether a row is like those below it: its cell at `place` recurs, and most others do."""
    if [cell for cell in cells if cell] == list(map(str, range(_filled(cells)))):
        return False  # the headings that a data frame gives to columns without names
    others = [row for row in below if row != cells and len(row) == len(cells)]
    recurs = [any(row[n] == cell for row in others) for n, cell in enumerate(cells)]
    usual = sum(again or _is_numeric(cell) for again, cell in zip(recurs, cells, strict=True))
    return recurs[place] and 2 * usual > len(cells)


def _no_header(path: str, text: str, required: Sequence[Wanted]) -> ValueError:
    """The error for the row that comes nearest to being the header."""
    rows = [
        cells
        for delimiter in ",;\t|"
        for _, cells in itertools.islice(_rows(text, delimiter, path), _HEADER_WITHIN)
    ]

    def absent(cells: list[str]) -> list[Wanted]:
        return [wanted for wanted in required if _place_in(cells, wanted) is None]

    nearest = min(rows, key=lambda cells: (len(absent(cells)), -len(cells)), default=[])
    lacking = absent(nearest) or required
    if lacking[0].is_given and nearest:
        return checks.unknown("column", lacking[0].names[0], filter(None, nearest))
    names = " and ".join(
        first + f" (or {', '.join(rest)})" * bool(rest) for (first, *rest), _, _ in lacking
    )
    options = " and ".join(wanted.option for wanted in lacking)
    return ValueError(
        f"{path} has no header with the column{'s' * (len(lacking) > 1)} {names}:"
        f" give the heading with {options} or, if there is no header, the column's number"
    )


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
    path: str, delimiter: str, headings: list[str], rows: Iterator[tuple[int, list[str]]]
) -> CsvTable:
    header = list(map(heading_key, headings))
    while header and not header[-1]:
        header.pop()
    # A column without a name is a data frame's index, or an empty margin.
    places = {name: place for place, name in enumerate(header) if name}
    if not places:
        raise ValueError(f"{path} has no header")
    for place, name in enumerate(header):
        if name and places[name] != place:
            raise ValueError(f"{path} has two columns named {checks.shown(name)}")
    columns: dict[str, list[str]] = {name: [] for name in places}
    lines, first_place = [], min(places.values())
    first = headings[first_place].lower()
    for line, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings"
            )
        if cells[first_place].lower() == first and _is_header_again(cells, header):
            continue  # the header again, in files that were joined
        lines.append(line)
        for name, place in places.items():
            columns[name].append(cells[place])
    if not lines:
        raise ValueError(f"{path} has no rows under its header")
    spelt = {name: headings[place] for name, place in places.items()}
    return CsvTable(path, delimiter, columns, spelt, {n: name for name, n in places.items()}, lines)


def _is_header_again(cells: list[str], header: list[str]) -> bool:
    return list(map(heading_key, cells[: len(header)])) == header and not "".join(header).isdigit()


def _spellings(cells: list[str]) -> dict[str, str]:
    """For each different cell, the first spelling of the same name."""
    first: dict[str, str] = {}
    whole = {cell: without_decimals(cell) for cell in dict.fromkeys(cells)}
    return {cell: first.setdefault(_folded(name), name) for cell, name in whole.items()}


def without_decimals(cell: str) -> str:
    """A spreadsheet may write the name 3 as 3.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell) if cell.endswith("0") else cell


def name_key(name: Hashable) -> str:
    """The same for an arm's name, and for any way in which a file may spell it."""
    return _folded(without_decimals(str(name)))


def _category(name: str, stays_text: bool) -> Hashable:
    if name.lower() in _BLANK:
        return None
    return name if stays_text else {"true": True, "false": False}.get(name.lower(), name)


def _are_codes(cells: list[str]) -> bool:
    """Whether some have leading zeros, as postcodes do. Hours and months such as 07 are numbers."""
    return any(len(cell) > 2 and _CODE.fullmatch(cell) for cell in set(cells))


def _is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(_CURRENCY.sub("", cell, 1).strip()))


@functools.lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    """The same for texts that differ in case, in how their accents are stored or a full stop."""
    return unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(".")


def heading_key(name: str) -> str:
    """The same for headings that differ as names may, or in their spaces and dashes."""
    return re.sub(r"[\s_-]+", "_", _folded(name))


def _number(cell: str, decimal: str, thousands: str) -> float | None:
    if thousands in cell and not re.fullmatch(_GROUPED.format(thousands, decimal), cell):
        return None
    try:
        value = float(cell.replace(thousands, "").replace(decimal, ".").removesuffix("%"))
    except ValueError:
        return None
    return value / 100 if cell.endswith("%") else value
