"""What the learners share besides Adam: Muon's steps, and a running mean of the weights."""

from collections.abc import Sequence

import numpy as np

from bandit_core.contextual.mlp import Matrix

_MOMENTUM = 0.9
_STEP = 0.25  # a weight's usual change, over the run's rate


class Muon:
    """Steps for a stack of hidden layers, of the same size in every direction (Jordan 2024)."""

    def __init__(self, layers: Matrix) -> None:
        self._momentum = np.zeros_like(layers)

    def change(self, gradients: Matrix, rate: float) -> Matrix:
        self._momentum = _MOMENTUM * self._momentum + gradients
        return -rate * _STEP * _orthogonal(gradients + _MOMENTUM * self._momentum)


class RunningMean:
    """The mean of the latest steps' weights, which is free of much of their noise."""

    def __init__(self, arrays: Sequence[Matrix], steps: int) -> None:
        self.means = [each.copy() for each in arrays]
        self._steps, self._taken = steps, 0

    def add(self, arrays: Sequence[Matrix]) -> None:
        share = max(1 / (1 + self._taken / 10), 1 / self._steps)
        for mean, latest in zip(self.means, arrays, strict=True):
            mean += share * (latest - mean)
        self._taken += 1

    def copies(self) -> tuple[Matrix, ...]:
        return tuple(mean.copy() for mean in self.means)


def _orthogonal(matrices: Matrix) -> Matrix:
    """Each matrix with its singular values made about equal, and its entries about 1 in size."""
    lengths = np.sqrt(np.square(matrices).sum(axis=(1, 2), keepdims=True))
    matrices = matrices / (lengths + np.float32(1e-12))
    for _ in range(5):  # of Newton and Schulz's iteration, with Muon's coefficients
        square = matrices.swapaxes(1, 2) @ matrices
        matrices = 3.4445 * matrices + matrices @ (2.0315 * square @ square - 4.775 * square)
    return matrices * matrices.shape[1] ** 0.5
