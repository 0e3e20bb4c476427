"""Many named contexts, encoded a column at a time. That is several times as fast as by rows."""

import math
import operator
import struct
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import chain, count, repeat, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from ..compiled.memory import Floats, Integers
from ..contextual.effects import END
from ..runner import Batch
from ..state import LARGEST_FEATURE
from ..user_values import Context
from .plain import Features, is_frame, rows_of, values_of
from .vocabulary import Keys

Read = TypeVar("Read")

_PLAIN_NUMBERS: frozenset[type] = frozenset((float, int, bool, type(None)))
_NUMBERS = _PLAIN_NUMBERS | {np.dtype(code).type for code in "?bhilqBHILQefd"}
_TEXT: frozenset[type] = frozenset((str, np.str_, type(None)))
_MOST_BLANKS = 3  # for each value, in dicts that are read by columns


class _Column(NamedTuple):
    #: Each slot has an entry for each row, or one for all. NaN stands for no entry.
    slots: list[Floats | float]
    #: The values as a decision is to hold them, if that is not how they came.
    plain: list[Context] | None


def each_row(read: Callable[[Context], Read], rows: Iterable[Context]) -> list[Read]:
    """What `read` gives for each row. An error says which row it is about."""
    found: list[Read] = []
    try:
        found.extend(map(read, rows))
    except ValueError as error:
        raise ValueError(f"in context {len(found):,}, counting from 0: {error}") from None
    return found


def encoded(keys: Keys, rows: Context, with_names: Callable[[Context], Context]) -> Batch:
    """For a pandas table or a list. Each context gets the entries that `Keys.encode` gives it.

    What is nested, sparse, mixed or wrong is left to that method, row by row.
    """
    if batch := (_of_frame if is_frame(rows) else _of_dicts)(keys, rows):
        return batch
    entries: list[float] = []
    bounds = [0]

    def read(row: Context) -> Features:
        features = keys.encode(with_names(row), entries)
        entries.extend((END, END))
        bounds.append(len(entries))
        return features.copy()

    contexts = each_row(read, rows_of(rows) or rows)
    return Batch(_floats(entries), np.array(bounds[:-1]), np.array(bounds[1:]), 1, contexts)


def _of_frame(keys: Keys, frame: Context) -> Batch | None:
    blank: Features = dict.fromkeys(map(str, frame.columns))
    if len(blank) < len(frame.columns):
        return None
    contexts, slots = list(map(dict.copy, repeat(blank, len(frame)))), []
    for key, (_, series) in zip(blank, frame.items(), strict=True):
        if not (column := _read_series(keys, key, series)):
            return None
        slots += column.slots
        deque(map(operator.setitem, contexts, repeat(key), column.plain or ()), 0)
    return _batch(slots, contexts)


def _read_series(keys: Keys, key: str, series: Context) -> _Column | None:
    """What a column's type says need not be found out from its values."""
    if series.dtype.name in ("str", "string"):
        places, distinct = series.factorize()
        return _of_distinct(keys, key, [*distinct.tolist(), None], places, is_plain=False)
    values = values_of(series)
    if isinstance(series.dtype, np.dtype) and series.dtype.char in "?bhilqBHILQfd":
        column = _of_numbers(keys, key, values, series.to_numpy(float), is_plain=True)
    else:
        column = _read(keys, key, values)
    return column and column._replace(plain=column.plain or values)


def _of_dicts(keys: Keys, rows: Sequence[Context]) -> Batch | None:
    if operator.countOf(map(type, rows), dict) < len(rows):
        return None
    names, filled = list(rows[0]), sum(map(len, rows))
    try:
        if filled != len(names) * len(rows):
            raise KeyError
        columns = _columns(rows, names)
    except KeyError:  # the rows' keys differ
        names = list(dict.fromkeys(chain.from_iterable(rows)))
        if len(names) * len(rows) > (1 + _MOST_BLANKS) * filled:
            return None
        columns = [list(map(dict.get, rows, repeat(name))) for name in names]
    contexts, slots = list(map(dict.copy, rows)), []
    for key, values in zip(names, columns, strict=True):
        if type(key) is not str or not (column := _read(keys, key, values)):
            return None
        slots += column.slots
        for context, value in zip(contexts, column.plain or (), strict=False):
            if key in context:
                context[key] = value
    return _batch(slots, contexts)


def _columns(rows: Sequence[Context], names: list[str]) -> list[list[Context]]:
    """Each dict is visited once, while it is in the processor's cache."""
    if len(names) < 2:
        return [[row[name] for row in rows] for name in names]
    values: list[Context] = reduce(operator.iadd, map(operator.itemgetter(*names), rows), [])
    return [values[place :: len(names)] for place in range(len(names))]


def _batch(slots: list[Floats | float], contexts: list[Features]) -> Batch:
    table, starts = np.empty((len(slots) + 2, len(contexts))), np.arange(len(contexts))
    for row, slot in zip(table, [*slots, END, END], strict=True):
        row[:] = slot
    return Batch(table.ravel(), starts, starts + table.size, len(contexts), contexts)


def _read(keys: Keys, key: str, values: list[Context]) -> _Column | None:
    """None unless the values are all text or all usable numbers, apart from missing ones."""
    first = next((value for value in values if value is not None), None)
    if isinstance(first, str | None):
        return _by_distinct_value(keys, key, values, _TEXT)
    is_uniform = operator.countOf(map(type, values), type(first)) == len(values)
    kinds = {type(first)} if is_uniform else set(map(type, values))
    if not kinds <= _NUMBERS:
        return None
    try:
        has_none = type(None) in kinds
        numbers = _floats([math.nan if x is None else x for x in values] if has_none else values)
    except (OverflowError, struct.error):
        return None
    return _of_numbers(keys, key, values, numbers, kinds <= _PLAIN_NUMBERS)


def _of_numbers(
    keys: Keys, key: str, values: list[Context], numbers: Floats, is_plain: bool
) -> _Column | None:
    has_gaps, plain = not np.abs(numbers).max() <= LARGEST_FEATURE, None
    if has_gaps and (np.abs(numbers) > LARGEST_FEATURE).any():
        return None
    gaps = np.flatnonzero(np.isnan(numbers)).tolist() if has_gaps else []
    if not is_plain or any(values[row] is not None for row in gaps):
        plain = numbers.tolist()
        deque(map(operator.setitem, repeat(plain), gaps, repeat(None)), 0)
    if key in keys.numbers:
        before = [entry + 0 * numbers if has_gaps else entry for entry in keys.numbers[key]]
        return _Column([*before, numbers], plain)
    if key not in keys.groups:  # nothing has been learnt about it
        return _Column([], plain)
    column = _by_distinct_value(keys, key, plain or values, _PLAIN_NUMBERS)
    return column and column._replace(plain=plain)


def _by_distinct_value(
    keys: Keys, key: str, values: list[Context], kinds: frozenset[type]
) -> _Column | None:
    numbered: dict[Context, int] = defaultdict(count().__next__)
    try:
        places = np.fromiter(map(numbered.__getitem__, values), np.intp, len(values))
    except TypeError:  # one is a list, say
        return None
    if not (found := set(map(type, numbered))) <= kinds:
        return None
    distinct = [str(value) if type(value) is np.str_ else value for value in numbered]
    return _of_distinct(keys, key, distinct, places, np.str_ not in found)


def _of_distinct(
    keys: Keys, key: str, distinct: list[Context], places: Integers, is_plain: bool
) -> _Column:
    plain = None if is_plain else np.array(distinct, object)[places].tolist()
    slots = zip_longest(*keys.entries_of(key, distinct), fillvalue=math.nan)
    return _Column([_floats(slot)[places] for slot in slots], plain)


def _floats(numbers: Sequence[float]) -> Floats:
    """In half the time that numpy takes for a list."""
    return np.frombuffer(bytearray(struct.Struct(f"{len(numbers)}d").pack(*numbers)))
