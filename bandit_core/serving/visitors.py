"""Tells one visitor's context from many visitors' contexts, which a pandas table can also be."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from ..support import checks
from ..user_values import Context
from .arrays import check_no_categories
from .plain import is_frame, is_named, is_pandas, rows_of

_FOR_MANY = "for many visitors, use decide_many and update_many"


def one_context(
    context: Context, numbers: Mapping[Hashable, int], shape: tuple[int, ...] | None
) -> Context:
    """`context`, with a table of the arms' features put in the order of their `numbers`.

    `shape` is that of the bandit's contexts so far, if they were arrays.
    """
    if not is_frame(context):
        if isinstance(context, list | tuple) and context and is_named(context[0]):
            raise ValueError(f"a context is one dict, not a list of them: {_FOR_MANY}")
        return context
    index, has_rows = context.index, shape is not None and len(shape) == 2
    # The row numbers that pandas gives to any table say nothing, even if the arms are numbers too.
    is_labelled = index.name is not None or index.dtype.kind not in "iu"
    if (is_labelled or has_rows) and len(index) == len(numbers) and set(index) == numbers.keys():
        check_no_categories(context)
        return context.iloc[np.argsort([numbers[arm] for arm in index])]
    if has_rows and len(index) == len(numbers):
        return context
    raise ValueError(
        f"a table is not one context: {_FOR_MANY}. If its rows are the arms' features, "
        'label them with the arms, as by set_index("arm")'
    )


def several_contexts(contexts: Context) -> Context:
    """A pandas table, an array of numbers or a list."""
    if is_frame(contexts) or type(contexts) is list:
        return contexts
    if isinstance(contexts, np.ndarray) and contexts.ndim > 1:
        return contexts
    rows = None
    if is_pandas(contexts) or isinstance(contexts, np.ndarray):
        rows = rows_of(contexts) if contexts.ndim else None
    elif isinstance(contexts, Iterable) and not isinstance(contexts, str | bytes | Mapping):
        rows = list(contexts)
    if rows is None:
        raise ValueError(
            f"give a list or a table of contexts, not {checks.shown(contexts)}: for one visitor, "
            "use decide, and for visitors without contexts, a list of None"
        )
    return rows


def first_context(contexts: Context) -> Context:
    """The first that is not None, which shows how a new bandit is to read them all."""
    rows = rows_of(contexts.iloc[:1]) or [] if is_frame(contexts) else contexts
    return next((row for row in rows if row is not None), None)
