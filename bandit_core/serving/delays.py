"""Keeps rewards in the order of their decisions, where the high ones come sooner than the low.

A shop knows of a sale at once, but of a visit without one only after a wait. An arm that has been
chosen a lot of late then has its sales counted and not its zeros, so it looks better than it is and
is chosen still more. The remedy is to make every reward wait as long as the low ones do. That can
only delay learning, never bias it, so a false alarm does little harm.

Time is counted in rewards: a reward's *age* is the number that came between it and its decision.
"""

import heapq
from collections.abc import Iterator
from typing import Self, TypedDict

from ..support import checks
from .decision import Decision

MOST_HELD = 100_000  # beyond this many, the oldest is learnt early
#: Ages that differ by no more than this, and a tenth, count as equal.
SLACK = 4
_MEMORY = 32  # rewards, in the running means
_PATIENCE = 0.95  # under 1, so that the last low rewards of a run release all that came before
# A high reward is compared with the last low one before it. If a reward's size has no bearing on
# its age, it is at most as often younger as older, and the evidence stays near 0.
_YOUNGER, _EQUAL, _OLDER, _ENOUGH, _MOST_EVIDENCE = 1.0, -0.25, -3.0, 12.0, 24.0
_NUMBERS = ("low_age", "_last_age", "_mean_age", "_mean_product", "_highs", "_evidence")


class StoredDelays(TypedDict):
    numbers: list[float]
    held: list[tuple[object, float]]


class Delays:
    def __init__(self) -> None:
        #: By id, each decision whose reward is held back, and that reward.
        self.held: dict[str | None, tuple[Decision, float]] = {}
        self._queue: list[tuple[int, int, str | None]] = []
        self._serial = 0  # breaks ties in the queue, so that the ids have no effect
        self.low_age = self._last_age = 0.0  # of the low rewards: on average, and of the latest
        self._mean_age = self._mean_product = 0.0  # of all ages, and of age times reward
        self._highs = self._evidence = 0.0

    def would_hold(self, age: int) -> bool:
        return self._evidence >= _ENOUGH and age < self._wait()

    def note(self, age: int, reward: float) -> None:
        """Learn how a reward's age goes with its size."""
        self._mean_age += (age - self._mean_age) / _MEMORY
        self._mean_product += (age * reward - self._mean_product) / _MEMORY
        if reward * self._mean_age <= self._mean_product:  # no more than the late rewards pay
            self.low_age += (age - self.low_age) / _MEMORY
            self._last_age, self._highs = age, 0
        else:
            self._highs += 1
            self._compare(age)
            if self._highs > 4 * self.low_age + _MEMORY:  # the low rewards have stopped
                self._evidence = self.low_age = 0.0

    def hold(self, decision: Decision, reward: float) -> None:
        if decision.step is None or decision.id is None or decision.id in self.held:
            raise ValueError("a reward that is held back needs a step, and an id of its own")
        self.held[decision.id] = decision, reward
        self._serial += 1
        heapq.heappush(self._queue, (decision.step, self._serial, decision.id))

    def release(self, now: int) -> Iterator[tuple[Decision, float, int]]:
        """The rewards that have waited long enough, oldest first, each with its step."""
        queue, wait = self._queue, self._wait()
        # Each release ages the others, so where high rewards are common they would go in bursts.
        # So they follow a low reward, and get no further ahead than it.
        latest = now - max(wait, _PATIENCE * self._last_age) if wait else now
        latest = -1 if wait and self._highs else latest
        while queue and (queue[0][0] <= latest or len(queue) > MOST_HELD):
            step, _, name = heapq.heappop(queue)
            yield *self.held.pop(name), step

    def stored(self) -> StoredDelays:
        held = (self.held[key] for _, _, key in sorted(self._queue))
        return {
            "numbers": [getattr(self, name) for name in _NUMBERS],
            "held": [(decision.to_dict(), reward) for decision, reward in held],
        }

    @classmethod
    def restored(cls, stored: StoredDelays) -> Self:
        delays = cls()
        for name, value in zip(_NUMBERS, stored["numbers"], strict=True):
            setattr(delays, name, checks.number("each measure of the delays", value))
        for fields, reward in stored["held"]:
            delays.hold(Decision.from_dict(fields), checks.number("reward", reward, -1e100, 1e100))
        return delays

    def _compare(self, age: int) -> None:
        other = self._last_age
        is_younger, is_older = age < 0.9 * other - SLACK, other < 0.9 * age - SLACK
        change = _YOUNGER if is_younger else _OLDER if is_older else _EQUAL
        self._evidence = min(max(self._evidence + change, 0.0), _MOST_EVIDENCE)

    def _wait(self) -> float:
        return _PATIENCE * self.low_age if self.low_age > SLACK else 0.0
