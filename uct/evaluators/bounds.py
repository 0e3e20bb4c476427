"""What a game has declared of its returns, in the form in which compiled code checks it."""

import math
from dataclasses import dataclass
from typing import Self

from bandit_core.compiled import Compilable
from games import Game

_SLACK = 1e-4  # as a share: values may come as float32, and probabilities to six digits


@dataclass(frozen=True)
class Bounds(Compilable):
    least: float  # that a player can get from any state on
    most: float
    slack: float
    constant_sum: float  # NaN where there is none

    @classmethod
    def of(cls, game: Game) -> Self:
        least, most = map(float, game.return_range)
        size = max((abs(end) for end in (least, most) if math.isfinite(end)), default=0.0)
        total = 1 if game.shares_one_point else game.constant_sum
        return cls(
            least, most, _SLACK * (size or 1e-6), math.nan if total is None else float(total)
        )

    def hold(self, value: float) -> bool:
        return self.least - self.slack <= value <= self.most + self.slack

    def breaks_sum(self, total: float, size: float) -> bool:
        """`size` is the sum of the magnitudes of the terms in `total`."""
        return abs(total - self.constant_sum) > _SLACK * size + 1e-9
