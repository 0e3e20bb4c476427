"""A pandas table, whose columns are found and checked as a CSV file's are."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number

import numpy as np

from ..support import checks
from ..user_values import Context
from .contexts import Column
from .csv_table import CsvTable, Wanted, heading_key, without_decimals

NAME = "the table"


@dataclass(frozen=True)
class FrameTable(CsvTable):
    """Arms and text keep their values and spelling, since a program wrote them."""

    values: dict[str, Context]  # each column, as a pandas series

    def where(self, row: int) -> str:
        return f"{NAME}, row {checks.shown(next(iter(self.values.values())).index[row])}"

    def arms(self, column: str) -> Sequence[Hashable]:
        for row in np.flatnonzero(self.values[column].isna())[:1]:
            raise self.error(column, row, "is empty")
        arms: list[Hashable] = self.values[column].tolist()
        for row, arm in enumerate(arms):
            if not isinstance(arm, Hashable):
                raise self.error(column, row, "cannot be an arm's name")
        return arms

    def feature(self, column: str, is_category: bool) -> Column:
        values, cells = self.values[column], self.columns[column]
        if is_category or values.dtype.name == "category":
            return [without_decimals(cell) or None for cell in cells]
        if values.dtype.kind in "OmMSU":
            present = values.dropna().tolist()
            if any(isinstance(value, Mapping | list | tuple | np.ndarray) for value in present):
                raise ValueError(
                    f"{NAME}'s column {checks.shown(self.headings[column])} holds dicts or lists:"
                    " give each feature a column, or name the others with context="
                )
            if not all(isinstance(value, Number | np.bool_) for value in present):
                return [cell or None for cell in cells]
        return self.numbers(column, may_be_missing=True)


def frame_table(frame: Context, required: Sequence[Wanted]) -> FrameTable:
    if frame.ndim != 2 or not len(frame):
        raise ValueError("a log's table must have columns, and a row for each decision")
    headings: dict[str, str] = {}
    for label in map(str, frame.columns):
        if heading_key(label) in headings:
            raise ValueError(f"{NAME} has two columns named {checks.shown(label)}")
        headings[heading_key(label)] = label
    values = {key: frame.iloc[:, place] for place, key in enumerate(headings)}
    cells = {
        key: [
            "" if is_missing else str(value)
            for value, is_missing in zip(column.tolist(), column.isna().tolist(), strict=True)
        ]
        for key, column in values.items()
    }
    places, rows = dict(enumerate(headings)), list(range(len(frame)))
    table = FrameTable(NAME, ",", cells, headings, places, rows, values)
    for wanted in required:
        if not table.find(wanted):
            raise ValueError(
                f"{NAME} has no column {wanted.names[0]}: name it with {wanted.option}"
            )
    return table
