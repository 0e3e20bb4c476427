"""Columns of a log that were written after the decision, and so are no part of its context.

Two signs give one away. It may be filled in only where there was a reward. Or it may tell which
arm was played better than the logged probabilities allow. For that, the arm is guessed from the
column, by what the first half of the log shows. If the column was there before the decision, then
in the second half a right guess over its probability has a mean of at most 1, whatever the logger.
Bets on the guesses then multiply the stake by k with a chance under 1 / k (Ville 1939).
"""

import itertools
import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from ..compiled.memory import Floats, Integers
from .contexts import Column

_FALSE_ALARM = 1e-6
_MOST_ROWS = 50_000
_BINS, _MOST_KINDS = 4, 32
_FEWEST_ROWS = 10  # without a reward
_PAIRED = 3  # columns, of those that say most about the reward, are tried beside each other one
_ROUNDING = 1.05  # by which logged probabilities may be too low


class Leaks(NamedTuple):
    """Names of columns."""

    of_reward: list[Hashable]  # each is filled in only where there was a reward
    of_arm: list[Hashable]  # each tells the arm, alone or with another of them


def find_leaks(
    columns: Mapping[Hashable, Column], arms: Integers, rewards: Floats, probabilities: Floats
) -> Leaks:
    of_reward = [name for name, column in columns.items() if _tells_reward(column, rewards)]
    rows = slice(None, None, math.ceil(len(arms) / _MOST_ROWS))
    cells = {name: _cells(columns[name][rows]) for name in columns if name not in of_reward}
    arms, rewards, weights = arms[rows], rewards[rows], 1 / probabilities[rows]
    # Probabilities that are all too low make any guess look good.
    weights /= _ROUNDING * max(weights.mean() / (arms.max() + 1), 1)
    needed = math.log((_PAIRED + 1) * max(len(cells), 1) / _FALSE_ALARM)
    of_arm = [name for name in cells if _evidence(cells[name], arms, weights) > needed]
    rest = [name for name in cells if name not in of_arm]
    rest.sort(key=lambda name: -_explained(cells[name], rewards))
    for place, first in enumerate(rest[:_PAIRED]):
        for second in rest[place + 1 :]:
            both = cells[first] * (cells[second].max() + 1) + cells[second]
            if _evidence(both, arms, weights) > needed:
                of_arm += first, second
    return Leaks(of_reward, list(dict.fromkeys(of_arm)))


def _tells_reward(column: Column, rewards: Floats) -> bool:
    """Whether it has one value, such as 0 or none, in all rows with the lowest reward.

    It must have others too, and in more rows than could have had a reward by chance.
    """
    is_low = rewards == rewards.min()
    blank = column[int(is_low.argmax())]
    if isinstance(column, list):
        is_blank = np.array([value == blank for value in column])
    else:
        is_blank = np.isnan(column) if blank != blank else column == blank
    chance = (1 - is_low.mean()) ** np.count_nonzero(~is_blank)
    return bool(is_low.sum() >= _FEWEST_ROWS and is_blank[is_low].all() and chance < _FALSE_ALARM)


def _cells(column: Column) -> Integers:
    """A small number for each row: its category, or its bin of the column's values."""
    if isinstance(column, list):
        numbers = dict(zip(dict.fromkeys(column), itertools.count()))
        return np.fromiter(map(numbers.__getitem__, column), np.int64) % _MOST_KINDS
    values, places = np.unique(column, return_inverse=True)
    if len(values) <= _MOST_KINDS:
        return places
    # The quantiles are of the different values, so that a common one, such as 0, takes no bins.
    is_commonest = places == np.bincount(places).argmax()
    return np.where(is_commonest, _BINS, places * _BINS // len(values))


def _explained(cells: Integers, rewards: Floats) -> float:
    totals = np.bincount(cells, rewards - rewards.mean())
    return float((totals**2 / np.maximum(np.bincount(cells), 1)).sum())


def _evidence(cells: Integers, arms: Integers, weights: Floats) -> float:
    """The log of what bets on the second half's arms multiply a stake by."""
    half, size, width = len(arms) // 2, cells.max() + 1, arms.max() + 1
    seen, pairs = np.unique(cells[:half] * width + arms[:half], return_inverse=True)
    in_order = seen[np.argsort(np.bincount(pairs, weights[:half]))]
    guesses = np.full(size, -1)
    guesses[in_order // width] = in_order % width  # the last, and so the heaviest, stays
    gains = (arms == guesses[cells]) * weights - 1
    totals, squares = (np.bincount(cells[:half], gains[:half] ** n, size) for n in (1, 2))
    # Kelly's stake, for a gain that is one deviation less than the first half's.
    stakes = np.clip((totals - np.sqrt(squares)) / np.maximum(squares, 1), 0, 0.5)
    return float(np.log1p(stakes[cells[half:]] * gains[half:]).sum())
