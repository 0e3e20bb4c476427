"""How a scaled context becomes the features of a regression. The plainest way is here."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import inline
from ..compiled.memory import Floats, Integers
from ..support.serialization import Serializable
from .ridge import Ridge
from .scaler import Rescaling

_ROUNDING = 1e-4  # of a feature in float32 that has been rescaled many times


@dataclass(frozen=True, eq=False)
class Features(Serializable):
    width: int

    def encode(self, scaled: Floats, out: Floats) -> float:
        """Write the features to `out`; give the squared length of what they cannot express."""
        raise NotImplementedError

    def in_use(self, room: int) -> int:
        """How many of the first features may be other than 0: a multiple of eight."""
        return room

    def remember(self, scaled: Floats, slot: int, reward: float, out: Floats) -> None:
        """Take note of a context that is about to be learnt, and write its features to `out`."""
        self.encode(scaled, out)

    def correct(self, encoded: Floats, slot: int, old: float, new: float) -> None:
        """Change a reward that was remembered, for the context that was encoded last."""

    def refits_on_surprise(self) -> bool:
        """Whether a run of large errors should bring the next refit forward."""
        return False

    def is_search_due(self) -> bool:
        """Whether it is time to look for further features."""
        return False

    def next_refit(self, updates: int) -> int:
        """The count of updates at which `refit` is next due."""
        return updates + min(updates // 2 + 1, max(2000, 8 * self.width))

    def refit(self, ridge: Ridge, rescaling: Rescaling | None, progress: "Progress") -> None:
        """Adapt to what has been seen, and restate the regressions to match."""
        raise NotImplementedError

    def groups(self, size: int) -> Integers:
        """Each feature's group, which has one penalty. Group 0 is the intercept's.

        The groups up to `size` lean on one another, and so do those beyond it.
        """
        return np.ones(size, np.int64)

    def sized_like(self, old: "Features") -> Self:
        """Blank features like these, with room for what `old` has grown."""
        return self

    def places_of(self, old: Self) -> Integers:
        """The place of each of the features of `old`, which may be fewer."""
        return np.arange(old.width)

    def forget(self, factor: float) -> None:
        """Scale down the weight of whatever is remembered."""

    def discount(self, kept: Floats) -> None:
        """Scale the weight of whatever is remembered, by a factor for each slot."""

    def keep_arms(self, old: Self, sources: Integers) -> None:
        """Take over from `old`; `sources` has each slot's number there, or -1 for a new one."""
        self.copy_from(old)

    def is_sound(self, slots: int) -> bool:
        """Whether the numbers that serve as indices or divisors, read from a file, are safe."""
        return True


@inline
def amend(
    rows: NDArray[np.float32],
    slots: Integers,
    rewards: Floats,
    written: int,
    row: NDArray[np.floating],
    slot: int,
    old: float,
    new: float,
) -> None:
    """Change from `old` to `new` the reward of a `row` in a ring, if it is still there.

    Of equal rows it takes the one whose reward is nearest to `old`: effects were taken off them.
    """
    found, nearest = -1, abs(new - old)
    place = written % len(rows)
    for _ in range(min(written, len(rows))):  # from the latest back
        place = place - 1 if place else len(rows) - 1
        if slots[place] == slot and abs(rewards[place] - old) < nearest:
            column = 0
            while column < rows.shape[1] and abs(rows[place, column] - row[column]) < _ROUNDING:
                column += 1
            if column == rows.shape[1]:
                found, nearest = place, abs(rewards[place] - old)
                if nearest == 0:
                    break
    if found >= 0:
        rewards[found] += new - old


@dataclass(frozen=True)
class Progress:
    """What a refit may need to know about the bandit."""

    updates: int
    reward_mean: float
    reward_deviation: float
    seed: int


@dataclass(frozen=True, eq=False)
class LinearFeatures(Features):
    """The scaled context itself, then a constant 1 if there is an intercept."""

    has_intercept: bool

    def encode(self, scaled: Floats, out: Floats) -> float:
        for place in range(self.width - self.has_intercept):
            out[place] = scaled[place]
        if self.has_intercept:
            out[self.width - 1] = 1
        return 0.0

    def refit(self, ridge: Ridge, rescaling: Rescaling | None, progress: Progress) -> None:
        if rescaling:
            ridge.rescale(rescaling)

    def groups(self, size: int) -> Integers:
        return np.where(np.arange(size) == self.width - 1, 0, np.arange(1, size + 1))

    def places_of(self, old: Self) -> Integers:
        places = np.arange(old.width)
        if self.has_intercept:
            places[-1] = self.width - 1
        return places
