"""The record of one choice: what to log, and what to learn from once the reward is known."""

import itertools
import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from ..support import checks
from ..support.files import check_version
from ..user_values import Arm
from .plain import Features, as_json, with_tuples

_VERSION = 2
_LAST_STEP = 2**62
_ENDINGS = [f"-{number}" for number in range(256)]


class Decision(NamedTuple):
    """What `Bandit.decide` chose, with all that a later `Bandit.update` needs.

    `probability` is the chance with which `arm` was chosen. `context` is a copy of the features
    that all arms shared, and `features` of the chosen arm's own. `place` is its rank, from 0.
    `id` is text that no other decision has, by which a reward can find it. `step` is how many
    rewards the bandit had been given, which later tells it how late the reward is.

    >>> decision = Decision("coat", 0.25, {"country": "fr"})
    >>> Decision.from_json(decision.to_json()) == decision
    True
    """

    arm: Arm
    probability: float
    context: Features | list[float] | None = None
    features: Features | list[float] | None = None
    place: int = 0
    id: str | None = None
    step: int | None = None

    def to_dict(self) -> dict[str, object]:
        """What `to_json` writes, to add a reward to."""
        return {"version": _VERSION, **self._asdict(), "arm": as_json(self.arm)}

    def to_json(self) -> str:
        """One line of JSON. The arm's name must be text, a number or a tuple of them."""
        return json.dumps(self.to_dict(), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Decision":
        """The decision that `to_json` wrote. Any further keys, such as a reward, are ignored."""
        try:
            fields = json.loads(text)
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(f"{checks.shown(text)} is not a decision: {error}") from None
        return cls.from_dict(fields)

    @classmethod
    def from_dict(cls, fields: object) -> "Decision":
        """As `from_json`, for a line that has been parsed."""
        try:
            if not isinstance(fields, Mapping):
                raise ValueError("it must be an object")
            version = check_version("the line", fields["version"], _VERSION)
            arm, parts = with_tuples(fields["arm"]), (fields["context"], fields["features"])
            hash(arm)
            if not all(isinstance(part, dict | list | None) for part in parts):
                raise ValueError("its context and features must each be an object or a list")
            probability = checks.positive("probability", fields["probability"], 1)
            place = checks.whole("place", fields["place"], 0)
            name, step = (fields["id"], fields["step"]) if version > 1 else (None, None)
            if not isinstance(name, str | None):
                raise ValueError("its id must be text")
            return cls(arm, probability, *parts, place, name, checked_step(step))
        except KeyError as error:
            reason = f"it has no {error}"
        except (ValueError, TypeError, RecursionError) as error:
            reason = str(error)
        raise ValueError(f"{checks.shown(fields)} is not a decision: {reason}")


def checked_step(step: object) -> int | None:
    return None if step is None else checks.whole("step", step, 0, _LAST_STEP)


class Ids:
    """Ids that begin with 80 random bits. Each copy of a bandit, in any process, needs its own."""

    def __init__(self) -> None:
        self.prefix, self.serials = f"{os.urandom(10).hex()}-", itertools.count()

    def take(self, count: int) -> list[str]:
        """Ids for a batch. Joining two texts takes a third of the time of spelling a number."""
        ids: list[str] = []
        while len(ids) < count:
            start = f"{self.prefix}{next(self.serials)}"
            ids += [start + ending for ending in _ENDINGS[: count - len(ids)]]
        return ids
