"""The highest and the lowest reward, which are cut short while they stand alone.

One order of a thousand times the usual size would otherwise outweigh all that its arm pays for a
long time. Such a reward counts as lying at most twice the other rewards' range beyond that range.
A second one like it widens the range, so large rewards that recur count in full.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .compiled.memory import Integers, Records
from .support.serialization import Serializable, status

_REACH = 2  # in ranges
_TRUSTED_COUNT = 12  # rewards, after which their range says what to expect of the next
_FAR = 1e300  # stands for infinity, which a file may not hold
_FORGOTTEN = 1 / 16  # the weight under which a reward no longer vouches for a later one
_TOLERATED_EXCESS = 10
_KEPT = 4  # holders of each record, so that a reward that was cut can still be replaced
_NOBODY = -2
_SIGNS = (1.0, -1.0)
_REWARD = np.dtype([("arm", "i8"), ("value", "f8"), ("counted", "f8"), ("weight", "f8")])


class Recount(NamedTuple):
    """A reward that has counted as `old`, and is now to count as `new`."""

    arm: int
    old: float
    new: float
    weight: float


@dataclass(frozen=True, eq=False)
class Extremes(Serializable):
    scratch = ("latest",)

    #: The second highest and second lowest rewards, and the bounds at which the next is cut.
    bounds: Records
    #: The highest reward, then the earlier holders of that record; and likewise the lowest.
    holders: Records
    latest: Records  # a reward that `cut` has left for `enter`, if its weight is above 0

    @classmethod
    def new(cls, is_enabled: bool) -> Self:
        bounds, holders = status("high", "low", "most", "least"), np.zeros((2, _KEPT), _REWARD)
        high = -_FAR if is_enabled else _FAR
        bounds[0] = (high, -high, _FAR, -_FAR)
        holders["arm"], holders["value"] = _NOBODY, [[-_FAR], [_FAR]]
        holders["counted"] = holders["value"]
        return cls(bounds, holders, np.zeros(1, _REWARD))

    def cut(self, arm: int, reward: float, weight: float, updates: int) -> float:
        """What a new reward counts as."""
        bounds, latest = self.bounds[0], self.latest[0]
        if bounds["low"] <= reward <= bounds["high"]:
            return reward
        latest["arm"], latest["value"], latest["weight"] = arm, reward, weight
        if updates >= _TRUSTED_COUNT:
            reward = min(max(reward, bounds["least"]), bounds["most"])
        latest["counted"] = reward
        return reward

    def has_news(self) -> bool:
        return self.latest[0]["weight"] > 0

    # Python.

    def enter(self, recounts: bool) -> Iterator[tuple[Recount, bool]]:
        """Take in the latest reward. Give each change in a count, and whether it is still to make.

        Only if it `recounts` do earlier rewards change, as what is usual becomes clearer.
        """
        arm, value, counted, weight = latest = self.latest.item()
        self.latest["weight"] = 0
        yield Recount(arm, value, counted, weight), False
        for sign, name, holders in zip(_SIGNS, ("high", "low"), self.holders, strict=True):
            record, second = sign * holders["value"].item(0), sign * self.bounds[name].item()
            self.bounds[name] = sign * max(second, min(record, sign * value))
            if sign * value > record:
                if recounts:
                    yield from self._recount(holders[0], -_FAR, _FAR)
                holders[1:], holders[0] = holders[:-1].copy(), latest
        self._set_bounds()
        if recounts:
            least, most = _limits(self.bounds["low"].item(), self.bounds["high"].item())
            yield from self._recount(self.holders[0, 0], -_FAR, most)
            yield from self._recount(self.holders[1, 0], least, _FAR)

    def excess(self, updates: int) -> float:
        """How many times too far out a record lies that came before it could be judged, or 1.

        This is for a state that cannot recount it. The record is then taken to be dealt with.
        """
        low, high = self.bounds["low"].item(), self.bounds["high"].item()
        worst, (least, most) = 1.0, _limits(low, high)
        for holder in self.holders[:, 0] if updates >= _TRUSTED_COUNT and low < high else ():
            times = abs(2 * holder["counted"] - low - high) / (most - least)
            if times > _TOLERATED_EXCESS and holder["weight"] > 0:
                worst, holder["counted"] = max(worst, times), np.clip(holder["value"], least, most)
        return worst

    def withdraw(self, arm: int, reward: float) -> float:
        """Take out a reward that is being replaced, and give what it counted as."""
        if self.bounds["least"].item() == -_FAR == self.bounds["low"].item():  # it is not enabled
            return reward
        for side, holders in enumerate(self.holders.tolist()):
            for place, (held_by, value, counted, _) in enumerate(holders):
                if (held_by, value) == (arm, reward):
                    self.holders["arm"][side, place] = _NOBODY
                    if place == 0:
                        self._retire(side)
                    return float(counted)
        return reward

    def forget(self, factor: float) -> None:
        self.holders["weight"] *= factor
        for side, record in enumerate(self.holders[:, 0]):
            if record["weight"] < _FORGOTTEN and record["arm"] != _NOBODY:
                self._retire(side)

    def keep_arms(self, old: Self, sources: Integers) -> None:
        """Take over from `old`; `sources` has each arm's number there, or -1 for a new arm."""
        self.copy_from(old)
        for holder in self.holders.flat:
            if holder["arm"] >= 0:
                places = np.flatnonzero(sources == holder["arm"])
                holder["arm"] = places[0] if len(places) else _NOBODY

    def start_from(self, low: float, high: float) -> None:
        """Take it that rewards have often been this low and this high."""
        if self.bounds["high"] == -_FAR and low < high:
            self.bounds["low"], self.bounds["high"] = low, high
            for side in range(len(self.holders)):
                self._retire(side)

    def is_sound(self, arms: int) -> bool:
        """Whether numbers read from a file can be worked with."""
        holders, bounds = self.holders, self.bounds[0]
        numbers = [np.abs(holders[name][holders["arm"] != _NOBODY]) for name in _REWARD.names or ()]
        return bool(
            all(np.all(np.abs(view) <= _FAR) for view in self.state().values())
            and all((values <= 1e100).all() for values in numbers)
            and _NOBODY <= holders["arm"].min() <= holders["arm"].max() < arms
            and 0 <= holders["weight"].min() <= holders["weight"].max() <= 1
            and bounds["least"] <= 1e101
            and bounds["most"] >= -1e101
        )

    def _recount(self, holder: np.void, least: float, most: float) -> list[tuple[Recount, bool]]:
        arm, value, counted, weight = holder.item()
        holder["counted"] = new = min(max(value, least), most)
        return [(Recount(arm, counted, new, weight), True)] if arm >= 0 and new != counted else []

    def _retire(self, side: int) -> None:
        """Let the runner-up stand for the record."""
        holders, second = self.holders[side], self.bounds[0][side]
        holders[1:], holders[0] = holders[:-1].copy(), (_NOBODY, second, second, 0)
        self._set_bounds()

    def _set_bounds(self) -> None:
        highest, lowest = self.holders["value"][:, 0].tolist()
        self.bounds["least"], self.bounds["most"] = _limits(lowest, highest)


def _limits(low: float, high: float) -> tuple[float, float]:
    """Rewards that have never differed say nothing of how far off the next may be."""
    margin = _REACH * (high - low)
    return (low - margin, high + margin) if margin > 0 else (-_FAR, _FAR)
