"""The sums of `tally.py` for candidates, which come and go and are known by name.

A decision does not record the other candidates, so an item's sums have only its own rewards, each
weighted by one over its probability. Under a floor, that undoes the bandit's preferences.
"""

import math
from collections.abc import Iterable

import numpy as np

from ..compiled.memory import Floats
from ..state import State
from ..tally import COUNT, CUBES, DOUBT, FIELDS, TOTAL, WEIGHTS, add_error, replace_error
from ..user_values import Arm
from .decision import Decision

#: Further fields: the updates before the item's latest one, in half-lives; and its largest weight.
_AGE, _HEAVIEST = len(FIELDS), len(FIELDS) + 1
_WIDTH = _HEAVIEST + 1
_CAP_WITHOUT_FLOOR, _CAP = 100.0, 1e12


class ItemTally:
    """Plain lists, which Python updates faster than arrays."""

    def __init__(self) -> None:
        self.rows: dict[Arm, list[float]] = {}

    def add(self, state: State, decision: Decision, reward: float) -> None:
        weight, is_fair = _weight(state, decision)
        sums = self._row(decision.arm, state)
        error = reward - sums[TOTAL] / sums[COUNT] if sums[COUNT] > 0 else 0.0
        sums[COUNT] += weight
        sums[TOTAL] += weight * reward
        sums[DOUBT] += 0.0 if is_fair else weight
        sums[_HEAVIEST] = max(sums[_HEAVIEST], weight)
        add_error(sums, error, weight)

    def replace(
        self, state: State, decision: Decision, old: float, new: float, fading: float
    ) -> None:
        """Correct a reward, of which forgetting has left the share `fading`."""
        if decision.arm in self.rows and (sums := self._row(decision.arm, state))[COUNT] > 0:
            mean = sums[TOTAL] / sums[COUNT]
            replace_error(sums, old - mean, new - mean, _weight(state, decision)[0], fading)

    def sums(self, items: Iterable[Arm], age: float) -> Floats:
        """As `Tally.sums`, with one period. `age` is the count of half-lives so far."""
        rows = self.as_array(items)
        sums = rows[:, :_AGE] * 0.5 ** np.maximum(age - rows[:, _AGE, None], 0)
        # An item may be neglected for some visitors, and not yet have been shown to any of them.
        sums[:, CUBES] = sums[:, WEIGHTS] * rows[:, _HEAVIEST].max(initial=0)
        sums[:, DOUBT] = np.where(sums[:, DOUBT] > 1e-3 * sums[:, COUNT], math.inf, 0)
        return sums[None]

    def as_array(self, items: Iterable[Arm]) -> Floats:
        blank = [0.0] * _WIDTH
        return np.array([self.rows.get(item, blank) for item in items]).reshape(-1, _WIDTH)

    def restore(self, items: list[Arm], rows: Floats) -> None:
        """Take what `as_array` gave for these items."""
        if (rows.shape, rows.dtype) != ((len(items), _WIDTH), np.float64):
            raise ValueError("the items' sums have the wrong shape or type")
        if not (np.isfinite(rows).all() and (np.delete(rows, TOTAL, axis=1) >= 0).all()):
            raise ValueError("it holds impossible numbers")
        self.rows = dict(zip(items, rows.tolist(), strict=True))

    def _row(self, item: Arm, state: State) -> list[float]:
        age = state.tally.clock["halvings"].item()
        sums = self.rows.get(item) or self.rows.setdefault(item, [0.0] * _WIDTH)
        if age > sums[_AGE]:
            fading = 0.5 ** (age - sums[_AGE])
            sums[: _AGE + 1] = *(value * fading for value in sums[:_AGE]), age
        return sums


def _weight(state: State, decision: Decision) -> tuple[float, bool]:
    """A reward's weight, and whether such weights make the items' means comparable."""
    if state.floor == 0 and not decision.context:
        return 1.0, True
    cap = _CAP if state.floor > 0 else _CAP_WITHOUT_FLOOR
    return 1 / max(decision.probability, 1 / cap), state.floor > 0
