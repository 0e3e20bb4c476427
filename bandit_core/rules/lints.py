"""Linear Thompson sampling (Agrawal and Goyal 2013)."""

import math
from dataclasses import dataclass

from ..compiled.lanes import LANES, Lanes, load, store_to
from ..compiled.random import Random
from ..contextual.model import Model
from ..contextual.rule import ContextualRule, is_available, set_rating
from ..contextual.vectors import dot
from ..lane_math import draw_normal
from ..rule import Arms, Decision


@dataclass(frozen=True, kw_only=True)
class LinTS(ContextualRule):
    """Plays the best arm under weights drawn from `N(A^-1 Z r, sigma^2 A^-1)`.

    `sigma` is `c` times the noise seen lately, or `c` itself without `normalise`.
    """

    name = "lints"
    samples = True

    c: float = 0.5

    def scale(self, model: Model) -> float:
        return self.c * model.noise_deviation() if self.normalise else self.c

    def rate(self, model: Model, decision: Decision, rng: Random) -> None:
        sigma, draw = self.scale(model), model.ridge.solved
        for start in range(0, 0 if model.is_shared else len(draw), LANES):
            store_to(draw, start, sigma * draw_normal(rng))
        for arm in range(decision.size * LANES):
            if is_available(decision, arm):
                estimate, variance = model.predict(arm, 0)
                if model.is_shared:  # the arms are independent: `score` draws one number for each
                    set_rating(decision, arm, estimate, sigma * math.sqrt(variance))
                else:  # one draw of the weights, `w + R' draw`, serves all arms
                    set_rating(decision, arm, estimate + dot(draw, model.ridge.whitened), 0.0)

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return load(arms.block["estimate"]) + load(arms.block["width"]) * draw_normal(rng)
