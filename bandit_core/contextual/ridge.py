"""Ridge regressions that learn a reward at a time, in `d^2` steps whatever their history.

With features as the columns of `Z`, each has `A = ZZ' + penalty I` and keeps a square root `R` of
its inverse, `R'R = A^-1` (Potter's filter). Unlike the inverse itself, that stays positive definite
under rounding, and it is what a draw from the posterior needs.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..parts import Floats, Part
from .vectors import add_scaled, blend_rows, dot, padded

_ALL = slice(None)
_MOST_BYTES = 4 * 2**30


@dataclass(frozen=True, eq=False)
class Ridge(Part):
    """Several regressions, each in a *slot*, of `reward - centre` on the features."""

    scratch = ("whitened", "solved")

    penalty: float
    width: int
    gram: Floats  # ZZ'
    moment: Floats  # Z r
    total: Floats  # Z 1, so that the centre can move
    root: Floats
    weights: Floats
    whitened: Floats  # R x, for the last x predicted
    solved: Floats  # A^-1 x

    @classmethod
    def new(cls, slots: int, width: int, penalty: float, *extra: Any) -> Self:
        size = padded(width)
        if 16 * slots * size**2 > _MOST_BYTES:
            raise ValueError(f"{slots:,} models of {width:,} features would need over 4 GB")
        gram, root = np.zeros((2, slots, size, size))
        root[:, range(size), range(size)] = penalty**-0.5
        moment, total, weights = np.zeros((3, slots, size))
        return cls(penalty, width, gram, moment, total, root, weights, *np.zeros((2, size)), *extra)

    def predict(self, slot: int, features: Floats) -> tuple[float, float]:
        """The estimate at x, and `x . A^-1 x`: its variance, in units of the noise's."""
        root = self.root[slot]
        for row in range(len(features)):
            self.whitened[row] = dot(root[row], features)
        whitened = self.whitened[: len(features)]
        return dot(self.weights[slot], features), dot(whitened, whitened)

    def solve_last(self, slot: int, size: int) -> None:
        """Set `solved` for the x just predicted."""
        blend_rows(self.solved, self.whitened, self.root[slot], size)

    def unseen(self, slot: int, features: Floats) -> float:
        """The part of the last variance that comes from the prior, not from the rewards' noise."""
        self.solve_last(slot, len(features))
        return self.penalty * dot(self.solved, self.solved)

    def learn(self, slot: int, features: Floats, reward: float, centre: float) -> float:
        """Add one reward, and give its squared error as an estimate of the noise's variance."""
        size = len(features)
        estimate, variance = self.predict(slot, features)
        self.solve_last(slot, size)
        error, solved = reward - centre - estimate, self.solved[:size]
        shrink = 1 / (1 + variance + math.sqrt(1 + variance))
        for row in range(size):
            add_scaled(self.root[slot, row], -shrink * self.whitened[row], solved)
            add_scaled(self.gram[slot, row], features[row], features)
        add_scaled(self.weights[slot], error / (1 + variance), solved)
        add_scaled(self.moment[slot], reward, features)
        add_scaled(self.total[slot], 1.0, features)
        return error * error / (1 + variance)

    def needs_mending(self, slot: int) -> bool:
        """Whether `learn` left work that only `mend` can do."""
        return False

    def mend(self, centre: float) -> None:
        pass

    def transform(self, matrix: Floats) -> None:
        """Restate what was learnt for the features `matrix @ features`; `factorise` next."""
        self.gram[...] = matrix @ self.gram @ matrix.T
        self.moment[...], self.total[...] = self.moment @ matrix.T, self.total @ matrix.T

    def forget(self, factor: float) -> None:
        """Scale down the weight of all rewards so far. `factorise` must follow."""
        for statistic in (self.gram, self.moment, self.total):
            statistic *= factor

    def is_sound(self) -> bool:
        return bool((self.gram.diagonal(axis1=1, axis2=2) > -self.penalty).all())

    def factorise(self) -> None:
        used = self.gram.any(axis=(1, 2))
        gram, identity = self.gram[used], np.eye(self.gram.shape[1])
        # Beside huge features the penalty is lost in rounding, and A would seem singular.
        diagonal = self.penalty + 1e-13 * gram.diagonal(axis1=1, axis2=2)[:, None] * len(identity)
        self.root[~used] = identity * self.penalty**-0.5
        self.root[used] = np.linalg.inv(np.linalg.cholesky(gram + diagonal * identity))

    def fit_weights(self, centre: float, slots: slice = _ALL) -> None:
        whitened = self.root[slots] @ (self.moment[slots] - centre * self.total[slots])[..., None]
        self.weights[slots] = (whitened.mT @ self.root[slots])[:, 0]


@dataclass(frozen=True, eq=False)
class CutRidge(Ridge):
    """Auer's least squares: no penalty, but the eigen-directions of `ZZ'` under 1 are dropped.

    While some are, each reward costs an eigendecomposition, `d^3`.
    """

    dropped: Floats  # for each slot, the dropped directions as rows
    is_partial: NDArray[np.bool_]
    is_stale: NDArray[np.bool_]

    @classmethod
    def cut(cls, slots: int, width: int) -> Self:
        size = padded(width)
        ridge = cls.new(
            slots, width, 1.0, np.zeros((slots, size, size)), *np.zeros((2, slots), bool)
        )
        ridge.factorise()
        return ridge

    def unseen(self, slot: int, features: Floats) -> float:
        """The squared length of the dropped part of the features."""
        squared = 0.0
        for row in range(len(features) if self.is_partial[slot] else 0):
            squared += dot(self.dropped[slot, row], features) ** 2
        return squared

    def needs_mending(self, slot: int) -> bool:
        self.is_stale[slot] = self.is_partial[slot]
        return self.is_stale[slot]

    def mend(self, centre: float) -> None:
        for slot in np.flatnonzero(self.is_stale):
            self._decompose(slice(slot, slot + 1))
            self.fit_weights(centre, slice(slot, slot + 1))

    def factorise(self) -> None:
        self._decompose(_ALL)

    def _decompose(self, slots: slice) -> None:
        inside = (slots, slice(self.width), slice(self.width))
        values, vectors = np.linalg.eigh(self.gram[inside])
        kept = values >= 1
        self.root[inside] = vectors.mT * (kept / np.sqrt(np.maximum(values, 1)))[..., None]
        self.dropped[inside] = vectors.mT * ~kept[..., None]
        self.is_partial[slots], self.is_stale[slots] = ~kept.all(axis=1), False
