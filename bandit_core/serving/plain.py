"""Users' contexts and names as plain values, which JSON can hold. pandas is never imported."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import TypeAlias

import numpy as np

from ..state import LARGEST_FEATURE
from ..support import checks
from ..user_values import Arm, Context
from .codes import spelling

Value: TypeAlias = str | float | None
Features: TypeAlias = dict[str, Value]
Json: TypeAlias = "str | float | list[Json] | None"

_DEEPEST = 16


def is_pandas(value: object) -> bool:
    """Whether `value` is a labelled row or table."""
    return hasattr(value, "to_dict") and hasattr(value, "axes")


def is_frame(value: Context) -> bool:
    """Whether `value` is a pandas table."""
    return is_pandas(value) and bool(value.ndim == 2)


def is_named(context: Context) -> bool:
    """Whether `context` is one row of features that have names."""
    if is_pandas(context):
        return bool(context.ndim == 1)
    return isinstance(context, Mapping)


def rows_of(contexts: Context) -> list[Context] | None:
    """The rows of a pandas table or of a list of dicts and Nones. None for anything else."""
    if is_frame(contexts):
        labels, columns = list(contexts.columns), [values_of(each) for _, each in contexts.items()]
        rows = zip(*columns, strict=True) if columns else [()] * len(contexts)
        return [Row(labels, row) for row in rows]
    is_list = isinstance(contexts, list | tuple) or is_pandas(contexts)
    if isinstance(contexts, np.ndarray):
        is_list = contexts.dtype == object and contexts.ndim == 1
    return (
        list(contexts)
        if is_list and any(row is None or is_named(row) for row in contexts)
        else None
    )


def values_of(column: Context) -> list[Context]:
    """A pandas column, with None for what is missing, and text for a `category`."""
    if has_categories(column):
        names = [*map(_category_name, column.cat.categories.tolist()), None]
        column = np.array(names, object)[column.cat.codes.to_numpy()]
    elif column.hasnans:
        column = column.astype(object).where(column.notna(), None)
    values: list[Context] = column.tolist()
    return values


def has_categories(column: Context) -> bool:
    return bool(column.dtype.name == "category")


def _category_name(value: object) -> str | bool:
    """Two values are as well a number as a category, so a bool stays one."""
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return spelling(value)
    return str(value.value if isinstance(value, Enum) else value)


class Row(dict[Hashable, object]):
    """A row of a pandas table. Unlike a dict's, its order means something too."""

    def __init__(self, labels: list[Hashable], values: Iterable[object]) -> None:
        super().__init__(zip(labels, values, strict=True))
        if len(self) != len(labels):
            raise ValueError("two columns of the contexts have the same name")


def flattened(features: Context) -> Features:
    """Named features as a flat dict of text, numbers and None.

    A dict within is named by its path. A list of numbers is named by their places, and a list of
    text is a set of tags.
    """
    flat: Features = {}
    if features is not None:
        if not (is_named(features) or isinstance(features, list | tuple | np.ndarray)):
            raise ValueError(f"features must be a dict or a row, not {checks.shown(features)}")
        _add(flat, "", features, 0)
    return flat


def plain_copy(features: Context) -> Features | list[float] | None:
    """A decision's context or features, as `decide` gives them."""
    if features is None:
        return None
    if is_named(features):
        return flattened(features)
    return list(checks.numbers_in("a context", features).tolist())


def _add(flat: Features, key: str, value: Context, depth: int) -> None:
    if depth > _DEEPEST:
        raise ValueError(f"features may be nested {_DEEPEST} deep at most")
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
        value = value.tolist()
    prefix = f"{key}." if depth else ""
    if value is None or isinstance(value, str | float | int):
        _put(flat, key, _scalar(key, value))
    elif is_named(value):
        for name, inner in value.items():
            _add(flat, f"{prefix}{name}", inner, depth + 1)
    elif isinstance(value, list | tuple | set | frozenset):
        for place, inner in enumerate(value):
            if depth and (isinstance(inner, str) or isinstance(value, set | frozenset)):
                flat[f"{key}={inner}"] = 1
            else:
                _add(flat, f"{prefix}{place}", inner, depth + 1)
    else:
        _put(flat, key, _scalar(key, value))


def _put(flat: Features, key: str, value: Value) -> None:
    if key in flat:
        raise ValueError(f"the feature {checks.shown(key)} is given twice")
    flat[key] = value


def _scalar(key: str, value: object) -> Value:
    if isinstance(value, Enum):
        return str(value.value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, numbers.Real | Decimal):
        kinds = "a number, text or None"
        raise ValueError(
            f"the feature {checks.shown(key)} must be {kinds}, not {checks.shown(value)}"
        )
    if value != value:
        return None
    if not abs(value) <= LARGEST_FEATURE:  # type: ignore[operator]
        limit = f"finite, and not beyond ±{LARGEST_FEATURE:g}"
        raise ValueError(f"the feature {checks.shown(key)} must be {limit}")
    return float(value)


def as_json(name: object) -> Json:
    """An arm's name or a setting as JSON holds it, with lists for tuples."""
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, tuple):
        return [as_json(item) for item in name]
    if name is None or (
        isinstance(name, str | int | float)
        and type(name) in (str, int, bool, float)
        and (not isinstance(name, float) or math.isfinite(name))
    ):
        return name
    raise ValueError(f"{checks.shown(name)} cannot be saved: use text, numbers or tuples of them")


def with_tuples(value: Json) -> Arm:
    """What `as_json` was given."""
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value
