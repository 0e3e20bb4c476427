"""Figures, and the tables that hold them."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True)
class Figure:
    """A measured number, with an `error` on either side of it or a span from `low` to `high`.

    >>> print(Figure(6280.4, "ns"), Figure(0.587, format=".1%", error=0.03), sep="; ")
    6,280 ns; 58.7% ± 3.0%
    """

    value: float
    unit: str = ""
    format: str = ""  # as in an f-string; by default, three significant digits
    error: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        text = self._shown(self.value) + " " * (self.unit not in ("", "x")) + self.unit
        if self.error is not None:
            text += f" ± {self._shown(self.error).removeprefix('+')}"
        if self.low is not None and self.high is not None:
            text += f" ({self._shown(self.low)} to {self._shown(self.high)})"
        return text

    def _shown(self, number: float) -> str:
        return format(number, self.format or (",.0f" if abs(number) >= 999 else ".3g"))


Cell: TypeAlias = str | Figure | list[Figure]
#: What a part yields: a row of cells, or `Headings`.
Line: TypeAlias = tuple[Cell, ...]


class Headings(tuple[str, ...]):
    """Starts a table. Rows that come before any headings have those of `Row`."""


class Row(NamedTuple):
    work: str
    ours: Cell
    peer: Cell = ""
    ratio: Cell = ""


class Table(NamedTuple):
    headings: Sequence[str]
    rows: list[Line]

    def markdown(self) -> str:
        """Columns with nothing in them are left out."""
        columns = [
            [text(cell).replace("|", r"\|") for cell in column]
            for column in zip(self.headings, *self.rows, strict=True)
            if any(column[1:])
        ]
        headings, *rows = (f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
        return "\n".join([headings, "|---" * len(columns) + "|", *rows])


def tables_of(lines: Iterable[Line]) -> list[Table]:
    tables = [Table(Row._fields, [])]
    for line in lines:
        if isinstance(line, Headings):
            tables.append(Table(line, []))
        else:
            tables[-1].rows.append(line)
    return [table for table in tables if table.rows]


def text(cell: Cell) -> str:
    return " / ".join(map(str, cell)) if isinstance(cell, list) else str(cell)


def figures(values: Iterable[float]) -> list[Figure]:
    return [Figure(value) for value in values]


def listed(sizes: Iterable[int]) -> str:
    return text(figures(sizes))


def mean_of(values: Sequence[float]) -> Figure:
    """The mean over seeds, with its standard error."""
    error = statistics.stdev(values) / len(values) ** 0.5
    return Figure(statistics.mean(values), format=".3f", error=error)


def median_of(values: Sequence[float], unit: str) -> Figure:
    """The median, with the lowest and the highest."""
    return Figure(statistics.median(values), unit, low=min(values), high=max(values))


def share(value: float, margin: float | None = None) -> Figure:
    return Figure(value, format=".1%", error=margin)


def elo(lead: float, low: float, high: float) -> Figure:
    return Figure(lead, format="+.0f", low=low, high=high)
