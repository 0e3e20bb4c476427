"""Between the arms' names and their numbers."""

from collections.abc import Hashable, Iterable, Mapping
from typing import cast

import numpy as np

from ..compiled.memory import Integers
from ..support import checks
from .codes import spelling, spelt_number

MOST_ARMS = 10_000_000
_TOO_MANY_ARMS = f"a bandit has at most {MOST_ARMS:,} arms"


def numbers_of(arms: Iterable[Hashable], numbers: Mapping[Hashable, int]) -> Integers:
    if isinstance(arms, str):
        raise ValueError(f"expected a list of arms, not the text {checks.shown(arms)}")
    try:
        names = arms.tolist() if isinstance(arms, np.ndarray) else list(arms)
        return np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))
    except KeyError:
        return np.array([number_of(name, numbers) for name in names], np.int64)
    except TypeError:
        raise ValueError(f"expected a list of arms, not {checks.shown(arms)}") from None


def number_of(arm: Hashable, numbers: Mapping[Hashable, int]) -> int:
    if not isinstance(arm, Hashable) or (number := find(arm, numbers)) is None:
        raise checks.unknown("arm", arm, numbers) from None
    return number


def find(arm: Hashable, numbers: Mapping[Hashable, int]) -> int | None:
    """An arm's number, if it has one. A file gives the arm 7 as "7", and pandas "7" as 7."""
    try:
        if arm in numbers:
            return numbers[arm]
    except TypeError:
        raise ValueError(f"{checks.shown(arm)} cannot be an arm's name") from None
    if isinstance(arm, str):
        return None if (number := spelt_number(arm)) is None else numbers.get(number)
    is_number = isinstance(arm, int | float | np.integer) and not isinstance(arm, bool)
    return numbers.get(spelling(cast(float, arm))) if is_number else None


def numbered(arms: Iterable[Hashable]) -> dict[Hashable, int]:
    if isinstance(arms, range) and arms:  # its names need no checking, and there may be millions
        if arms[MOST_ARMS:]:
            raise ValueError(_TOO_MANY_ARMS)
        return dict(zip(arms, range(len(arms)), strict=True))
    numbers: dict[Hashable, int] = {}
    for arm in arms:
        if not isinstance(arm, Hashable) or arm != arm:
            raise ValueError(f"{checks.shown(arm)} cannot be an arm's name")
        if arm in numbers:
            raise ValueError(f"there is already an arm {checks.shown(arm)}")
        if len(numbers) == MOST_ARMS:
            raise ValueError(_TOO_MANY_ARMS)
        numbers[arm.item() if isinstance(arm, np.generic) else arm] = len(numbers)
    if not numbers:
        raise ValueError("a bandit needs at least one arm")
    return numbers
