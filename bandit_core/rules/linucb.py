"""LinUCB (Li, Chu, Langford and Schapire 2010)."""

import math
from dataclasses import dataclass

from ..contextual.model import Model
from ..contextual.rule import ContextualRule


@dataclass(frozen=True)
class LinUCB(ContextualRule):
    """The ridge estimate plus `c * sqrt(x . A^-1 x)`."""

    name = "linucb"

    def bound(self, model: Model, arm: int, pulls: int, arm_count: int) -> tuple[float, float]:
        estimate, variance = model.predict(arm, 0)
        return estimate, self.scale(model) * math.sqrt(variance)
