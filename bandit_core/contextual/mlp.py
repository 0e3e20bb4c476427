"""A small multilayer perceptron with ReLU units, trained by Adam (Kingma and Ba 2015)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..parts import Part

Matrix = NDArray[np.float32]
_MOMENTUM, _MEMORY, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_ONE = np.float32(1)
# A dead unit's averages would decay into denormal numbers, which are a hundred times slower.
_TINY = np.float32(1e-15)


@dataclass(frozen=True, eq=False)
class MLP(Part):
    """Each layer is a matrix with a row for each input, then a row of biases."""

    scratch = ("units",)

    layers: tuple[Matrix, ...]
    means: tuple[Matrix, ...]  # Adam's running averages of the gradients
    squares: tuple[Matrix, ...]
    steps: NDArray[np.int64]
    units: Matrix  # each layer's values for the last input to `activate`

    @classmethod
    def new(cls, sizes: Sequence[int], rng: np.random.Generator) -> Self:
        layers = tuple(np.zeros((m + 1, n), np.float32) for m, n in itertools.pairwise(sizes))
        for layer in layers[:-1]:
            layer[:-1] = rng.normal(0, (len(layer) - 1) ** -0.5, layer[:-1].shape)
        means, squares = (tuple(map(np.zeros_like, layers)) for _ in range(2))
        units = np.zeros((len(sizes), max(sizes)), np.float32)
        return cls(layers, means, squares, np.zeros(1, np.int64), units)

    def activate(self) -> None:
        """Compiled: fill in the hidden rows of `units` from the input in its first row."""
        for depth in range(len(self.layers) - 1):
            layer, below, above = self.layers[depth], self.units[depth], self.units[depth + 1]
            inputs, outputs = layer.shape[0] - 1, layer.shape[1]
            for unit in range(outputs):
                above[unit] = layer[inputs, unit]
            for row in range(inputs):
                value = below[row]
                if value != 0:
                    for unit in range(outputs):
                        above[unit] += value * layer[row, unit]
            for unit in range(outputs):
                above[unit] = max(above[unit], np.float32(0))

    def forward(self, inputs: Matrix) -> list[Matrix]:
        """A batch's values in each layer, from the inputs to the outputs."""
        values = [inputs]
        for layer in self.layers:
            value = values[-1] @ layer[:-1]
            value += layer[-1]
            values.append(value if layer is self.layers[-1] else np.maximum(value, 0, out=value))
        return values

    def gradients(
        self, inputs: Matrix, outputs: NDArray[Any], targets: NDArray[Any]
    ) -> tuple[float, list[Matrix]]:
        """The mean squared error of one of the `outputs` for each input, and its gradients."""
        *values, predictions = self.forward(inputs)
        chosen = np.arange(len(inputs)), outputs
        errors = predictions[chosen] - targets
        blame = np.zeros_like(predictions)
        blame[chosen] = errors * (2 / len(inputs))
        gradients = [np.empty_like(layer) for layer in self.layers]
        for depth in reversed(range(len(self.layers))):
            np.matmul(values[depth].T, blame, out=gradients[depth][:-1])
            blame.sum(axis=0, out=gradients[depth][-1])
            if depth:
                blame = (blame @ self.layers[depth][:-1].T) * (values[depth] > 0)
        return float(errors @ errors) / len(inputs), gradients

    def descend(self, gradients: list[Matrix], rate: float, decay: float, clip: float) -> None:
        """One step of Adam, with the gradients' length cut to `clip` and weight decay `decay`."""
        length = math.sqrt(sum(np.vdot(gradient, gradient) for gradient in gradients))
        if not math.isfinite(length):
            return
        self.steps[0] += 1
        step = int(self.steps[0])
        rate *= math.sqrt(1 - float(_MEMORY) ** step) / (1 - float(_MOMENTUM) ** step)
        factors = np.array([clip / max(length, clip), decay, rate], np.float32)
        adam: Any = kernel(_adam, *[factors] * 5)
        for arrays in zip(self.layers, gradients, self.means, self.squares, strict=True):
            adam(*(array.ravel() for array in arrays), factors)


def _adam(
    weights: Matrix, gradients: Matrix, means: Matrix, squares: Matrix, factors: Matrix
) -> None:
    shrink, decay, rate = factors[0], factors[1], factors[2]
    for place in range(len(weights)):
        gradient = shrink * gradients[place] + decay * weights[place]
        gradient = gradient if abs(gradient) > _TINY else _TINY
        mean = means[place] = _MOMENTUM * means[place] + (_ONE - _MOMENTUM) * gradient
        square = squares[place] = _MEMORY * squares[place] + (_ONE - _MEMORY) * gradient * gradient
        weight = weights[place] - rate * mean / (np.sqrt(square) + _EPSILON)
        weights[place] = weight if abs(weight) > _TINY else _TINY
