"""The limit of `waiting.py` for candidates, which come and go and are known by name.

A model can judge a new item by its features, so an item that is clearly better than all that do not
wait is not held back. What is limited is the traffic that comes of knowing little about it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Floats, Integers
from ..user_values import Arm
from ..waiting import NEW_COUNT, NEW_SHARE

_MOST_ITEMS = 100_000  # beyond this many, the half that began to wait first is dropped


class WaitingItems:
    def __init__(self) -> None:
        #: For each new item, its decisions that have had no reward.
        self.asked: dict[Arm, int] = {}

    def note(self, item: Arm, pulls: Counter[Arm], updates: int) -> None:
        if pulls[item] <= _new_count(pulls, updates):
            if len(self.asked) >= _MOST_ITEMS:
                self.asked = dict(islice(self.asked.items(), _MOST_ITEMS // 2, None))
            self.asked[item] = self.asked.get(item, 0) + 1

    def stop_waiting(self, item: Arm) -> None:
        if (count := self.asked.pop(item, 0)) > 1:
            self.asked[item] = count - 1

    def among(
        self, items: Sequence[Arm], places: Iterable[int], pulls: Counter[Arm], updates: int
    ) -> list[int]:
        """The `places` whose item is new, and has more decisions that wait than rewards."""
        asked, most = self.asked, _new_count(pulls, updates)
        return [
            place
            for place in places
            if (item := items[place]) in asked and pulls[item] < asked[item] and pulls[item] <= most
        ]


def unproven(places: Integers, predictions: Floats, is_offered: NDArray[np.bool_]) -> Integers:
    """The waiting `places` that are not a deviation ahead of all the other items on offer."""
    estimates, variances, noise = predictions.T
    best = np.delete(np.where(is_offered, estimates, -np.inf), places).max(initial=-np.inf)
    return places[(estimates - np.sqrt(variances * noise))[places] <= best]


def _new_count(pulls: Counter[Arm], updates: int) -> float:
    """Before any reward, no item is newer than another."""
    return min(NEW_SHARE * updates / len(pulls), NEW_COUNT) if pulls else -1
