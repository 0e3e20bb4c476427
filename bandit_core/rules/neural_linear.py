"""Neural Linear (Riquelme, Tucker and Snoek 2018)."""

import math
from dataclasses import dataclass, field
from typing import TypeVar

from ..compiled import PYTHON_ONLY
from ..contextual.features import Features
from ..contextual.model import Model
from ..contextual.neural_features import NeuralFeatures, Training
from ..contextual.rule import ContextualRule
from ..contextual.scaler import Scaler
from ..support import checks
from .lints import LinTS

Setting = TypeVar("Setting")
# Stored bandits whose `hidden` is None depend on these three.
_FEW_INPUTS = 64
_LIGHT_HIDDEN, _FULL_HIDDEN = (128, 48), (128, 96)


def _setting(default: Setting) -> Setting:
    return field(default=default, metadata=PYTHON_ONLY)


@dataclass(frozen=True, kw_only=True)
class NeuralLinear(LinTS):
    """Linear Thompson sampling on the last hidden layer of a network.

    After `every` updates the network trains on `batches` drawn from the last `buffer` rewards,
    stopping early once the mean loss is under `stop_loss`, and the regression is rebuilt from them.
    By default rounds come often at first, and early when the rewards stop fitting; `dropout` of the
    inputs follows their number; and with `anneal` the learning rate falls to an eighth.

    Unless `hidden` is given, up to 64 features get layers of 128 and 48 units, which train on
    fewer batches, with no dropout and a `learning_rate` of 0.003. More features get 128 and 96
    units. For those, and for a given `hidden`, the rate is 0.001.

    From Riquelme, Tucker and Snoek 2018.

    >>> from bandit_core import Bandit
    >>> bandit = Bandit(NeuralLinear(hidden=16), arms=["coat", "shirt"], seed=0)
    >>> choices = bandit.simulate([[1, 0], [0, 1]] * 100, [[0], [30]] * 100)
    >>> bandit.select([0]), bandit.select([30])
    ('coat', 'shirt')
    """

    name = "neural-linear"
    is_neural = True
    can_widen = False
    first_penalty = 5.0

    c: float = 0.4
    hidden: tuple[int, ...] | None = _setting(None)
    learning_rate: float | None = _setting(None)
    weight_decay: float = _setting(5e-5)
    clip: float = _setting(20.0)
    every: int | None = _setting(None)
    batches: int | None = _setting(None)
    batch_size: int = _setting(64)
    buffer: int = _setting(16_384)
    stop_loss: float = _setting(1e-3)
    dropout: float | None = _setting(None)
    anneal: bool = _setting(True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden is not None:
            sizes = [checks.whole("hidden", size, 1, 4096) for size in checks.several(self.hidden)]
            checks.whole("the number of hidden layers", len(sizes), 1, 16)
            self._set(hidden=tuple(sizes))
        if self.learning_rate is not None:
            self._set(learning_rate=checks.positive("learning_rate", self.learning_rate, 1))
        self._set(
            weight_decay=checks.number("weight_decay", self.weight_decay, 0, 1),
            clip=checks.positive("clip", self.clip),
            batch_size=checks.whole("batch_size", self.batch_size, 1, 10_000),
            buffer=checks.whole("buffer", self.buffer, 1, 10**7),
            stop_loss=checks.number("stop_loss", self.stop_loss, 0),
            anneal=checks.flag("anneal", self.anneal),
        )
        if self.dropout is not None:
            self._set(dropout=checks.number("dropout", self.dropout, 0, 0.9))
        for name, most in [("every", 10**9), ("batches", 10_000)]:
            if getattr(self, name) is not None:
                self._set(**{name: checks.whole(name, getattr(self, name), 1, most)})

    def bound(self, model: Model, arm: int, pulls: int, arm_count: int) -> tuple[float, float]:
        """The network's errors are much the same for all arms, and all rise when the world changes.

        So the arms share one noise, and an arm's own widens only the variance of its overall mean.
        That matters less, the nearer the rewards already are to the top of their range.
        """
        estimate, variance = model.predict(arm, 0)
        if not self.normalise:
            return estimate, self.c * math.sqrt(variance)
        own = model.noise(arm, 0) / max(model.ridge.slots[model.slot(arm, 0)]["count"], 1.0)
        variance = model.rewards[0]["noise"] * variance + 4 * model.headroom() ** 2 * own
        return estimate, self.c * math.sqrt(variance)

    def as_head(self) -> ContextualRule:
        return LinTS(ridge=self.ridge or self.first_penalty).as_head()

    def new_scaler(self, inputs: int) -> Scaler:
        return Scaler.new(inputs, self.normalise, range_share=1 / 3, flags=False)

    def new_features(self, inputs: int, regressions: int, seed: int) -> Features:
        is_light = self.hidden is None and inputs <= _FEW_INPUTS
        training = Training._make([*map(vars(self).get, Training._fields[:-1]), is_light])
        if self.learning_rate is None:
            training = training._replace(learning_rate=3e-3 if is_light else 1e-3)
        if self.dropout is None:  # many features can stand in for each other, a few cannot
            training = training._replace(dropout=0 if is_light else 0.3 * min(inputs / 500, 1))
        hidden = self.hidden or (_LIGHT_HIDDEN if is_light else _FULL_HIDDEN)
        sizes = [inputs, *hidden, regressions]
        return NeuralFeatures.new(sizes, self.normalise, self.buffer, training, seed)
