"""Many contexts with named features, as rows of dicts or as one array of numbers."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..compiled.memory import Floats
from ..serving.plain import flattened

#: Numbers, with NaN where one is missing; or categories, with None.
Column: TypeAlias = Floats | list[Hashable]
Named: TypeAlias = Mapping[str, Hashable]

_MOST_CATEGORIES = 200


class Contexts:
    """The contexts of a log or a data set. `named` has a dict for each row.

    As an array, it has the numbers as they are, and a column of 0 or 1 for each category, in sorted
    order. Of over 200 categories, only the commonest 200 that recur get a column. A missing number
    becomes its column's mean, and a further column says where one was missing.

    >>> contexts = Contexts.from_rows([{"age": 30, "plan": "b"}, {"age": 40, "plan": "a"}])
    >>> np.asarray(contexts).tolist()
    [[30.0, 0.0, 1.0], [40.0, 1.0, 0.0]]
    """

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns

    @classmethod
    def from_rows(cls, rows: Sequence[Named]) -> Self:
        """From a dict for each row. The commonest 200 are columns."""
        flat = list(map(flattened, rows))
        counts = Counter(name for row in flat for name in row)
        names = [name for name, _ in counts.most_common(_MOST_CATEGORIES)]
        columns = {name: _column([row.get(name) for row in flat]) for name in names}
        contexts = cls(columns or {"": [None] * len(rows)})
        contexts.named = list(rows)
        return contexts

    @cached_property
    def named(self) -> list[Named]:
        """A dict for each row, in which a missing value is None."""
        columns = [
            column if isinstance(column, list) else [None if x != x else x for x in column.tolist()]
            for column in self.columns.values()
        ]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True)]

    @cached_property
    def width(self) -> int:
        """The number of features, with one for each category."""
        return sum(len(set(c)) if isinstance(c, list) else 1 for c in self.columns.values())

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: int | slice | NDArray[np.int64 | np.bool_]) -> Floats:
        return self._array[rows]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self._array, dtype, copy=copy)

    def without(self, names: Collection[Hashable]) -> "Contexts | None":
        """The other columns, if there are any."""
        kept = {name: column for name, column in self.columns.items() if name not in names}
        return Contexts(kept) if kept else None

    def as_array(self, most_categories: int = _MOST_CATEGORIES) -> Floats:
        """The array, with up to `most_categories` features for each column of categories."""
        parts = [_encoded(column, most_categories) for column in self.columns.values()]
        return np.column_stack(parts).astype(float, copy=False)

    @cached_property
    def _array(self) -> Floats:
        return self.as_array()


def _column(values: list[Hashable]) -> Column:
    if any(isinstance(value, str) for value in values):
        return values
    return np.array([math.nan if value is None else value for value in values], float)


def _encoded(column: Column, most: int) -> NDArray[np.float64 | np.bool_]:
    if isinstance(column, list):
        counts = Counter(column)
        if len(counts) > most:
            counts = Counter({kind: n for kind, n in counts.most_common(most) if n > 1})
        kinds = sorted(counts, key=lambda kind: "" if kind is None else str(kind).casefold())
        places = {kind: place for place, kind in enumerate(kinds)}
        codes = np.array([places.get(kind, -1) for kind in column])
        return codes[:, None] == np.arange(max(len(kinds), 1))
    is_missing = np.isnan(column)
    if not is_missing.any():
        return column
    usual = 0.0 if is_missing.all() else column[~is_missing].mean()
    return np.column_stack([np.where(is_missing, usual, column), is_missing])
