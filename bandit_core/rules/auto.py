"""The rule for someone who does not want to choose one."""

import math
from dataclasses import dataclass

from ..change import ASIDE
from ..compiled import inline
from ..compiled.lanes import Lanes, store
from ..contextual.features import Features
from ..contextual.model import Model
from ..contextual.terms import GrowingFeatures
from ..rule import Block, Choice, Rule
from .lints import LinTS

# In deviations, for each root of the log of the arms' mean count. A model's estimates differ from
# one context to the next, which explores by itself.
_BONUS, _BONUS_WITHOUT_CONTEXT = 0.28, 0.47
_JITTER = 0.3  # the deviation of the random draw, in the posterior's deviations


@dataclass(frozen=True, kw_only=True)
class Auto(LinTS):
    """Optimistic Thompson sampling (Thompson 1933), with or without contexts, at any scale.

    Without contexts the posterior is that of `GaussianThompson`, and with them that of `LinTS`. So
    the prior, the penalties and each arm's noise are learnt from the rewards. An arm's score is its
    estimate, plus a bonus of some deviations that grows slowly with time, as in Bayes-UCB, plus a
    small random draw. The draw spreads the choices while rewards are on their way. `c` scales both.

    Where the rewards show a need, it adds curves and crosses of the features (`growth.py`), and
    forgets what no longer holds (`change.py`).

    >>> from bandit_core import Bandit
    >>> shop = Bandit(Auto(), arms=["coat", "shirt"], seed=0)
    >>> for country in ["no", "es"] * 100:
    ...     decision = shop.decide({"country": country})
    ...     shop.update(decision, 30 if (decision.arm == "coat") == (country == "no") else 0)
    >>> shop.select({"country": "no"}), shop.select({"country": "es"})
    ('coat', 'shirt')
    """

    name = "auto"
    needs_mean = False
    needs_context = False
    learns_prior = True
    works_in_tree = False
    usual_range = None

    columns = (*LinTS.columns, *ASIDE)

    c: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.normalise:
            raise ValueError("auto always normalises: lints can do without")

    def new_features(self, inputs: int, regressions: int, seed: int) -> Features:
        return GrowingFeatures.new(inputs)

    def take_posterior(self, block: Block, mean: Lanes, deviation: Lanes, count: float) -> None:
        store(
            block["estimate"], mean + self.c * _BONUS_WITHOUT_CONTEXT * _growth(count) * deviation
        )
        store(block["width"], self.c * _JITTER * deviation)

    def rating(self, model: Model, arm: int, choice: Choice) -> tuple[float, float]:
        estimate, width = self.bound(model, arm, choice.pulls, choice.arm_count)
        return estimate + _BONUS * _growth(model.fair_count()) * width, _JITTER * width

    def shares_draws(self, has_rows: bool) -> bool:
        return False

    def for_tree(self) -> Rule:
        raise ValueError("auto is not a tree policy: use ucb1, or the agent best")


@inline
def _growth(count: float) -> float:
    return math.sqrt(math.log(count + math.e))
