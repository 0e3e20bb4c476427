"""A small multilayer perceptron with ReLU units, trained by Adam (Kingma and Ba 2015)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..compiled.bits import lowest_bit
from ..compiled.float32 import (
    VECTOR_SIZE,
    add_product,
    at_least,
    load_vector,
    not_zero,
    store_vector,
)
from ..support.serialization import Serializable

Matrix = NDArray[np.float32]
_MOMENTUM, _MEMORY, _EPSILON = np.float32(0.9), np.float32(0.999), np.float32(1e-8)
_ONE = np.float32(1)
# A dead unit's averages would decay into denormal numbers, which are a hundred times slower.
_TINY = np.float32(1e-15)


@dataclass(frozen=True, eq=False)
class MLP(Serializable):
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
        return cls.around(layers)

    @classmethod
    def around(cls, layers: tuple[Matrix, ...]) -> Self:
        means, squares = (tuple(map(np.zeros_like, layers)) for _ in range(2))
        widest = max(max(layer.shape) for layer in layers)
        # Units are read a whole vector at a time, and so beyond their end.
        units = np.zeros((len(layers) + 1, widest + 2 * VECTOR_SIZE), np.float32)
        return cls(layers, means, squares, np.zeros(1, np.int64), units)

    def activate(self) -> None:
        """Compiled: fill in the hidden rows of `units` from the input in its first row."""
        for depth in range(len(self.layers) - 1):
            self.propagate(depth)

    def propagate(self, depth: int) -> None:
        """Compiled: fill in the row of `units` above `depth`."""
        layer, below, above = self.layers[depth], self.units[depth], self.units[depth + 1]
        inputs, outputs, least = layer.shape[0] - 1, layer.shape[1], self.least_value(depth)
        for start in range(0, outputs - VECTOR_SIZE + 1, VECTOR_SIZE):
            total = load_vector(layer[inputs], start)
            for first in range(
                0, inputs, 2 * VECTOR_SIZE
            ):  # most rectified units are 0, and are skipped
                rows = (
                    not_zero(load_vector(below, first))
                    | not_zero(load_vector(below, first + VECTOR_SIZE)) << VECTOR_SIZE
                )
                rows &= (2 << min(inputs - first, 2 * VECTOR_SIZE) - 1) - 1
                while rows:
                    row = np.uint64(first + lowest_bit(rows))
                    total = add_product(total, below[row], load_vector(layer[row], start))
                    rows &= rows - 1
            store_vector(above, start, at_least(total, least))
        for unit in range(outputs - outputs % VECTOR_SIZE, outputs):
            total = layer[inputs, unit]
            for source in range(inputs):
                total += below[source] * layer[source, unit]
            above[unit] = max(total, least)

    def least_value(self, depth: int) -> float:
        """Hidden units are rectified, and outputs are not."""
        return 0.0 if depth < len(self.layers) - 1 else -math.inf

    def forward(self, inputs: Matrix) -> list[Matrix]:
        """A batch's values in each layer, from the inputs, which may be sparse, to the outputs."""
        values = [inputs]
        for layer in self.layers:
            value = values[-1] @ layer[:-1]
            value += layer[-1]
            values.append(value if layer is self.layers[-1] else np.maximum(value, 0, out=value))
        return values

    def gradients(
        self, inputs: Matrix, outputs: NDArray[np.integer], targets: NDArray[np.floating]
    ) -> tuple[float, list[Matrix]]:
        """The mean squared error of one of the `outputs` for each input, and its gradients."""
        *values, predictions = self.forward(inputs)
        chosen = np.arange(len(inputs)), outputs
        errors = predictions[chosen] - targets
        delta = np.zeros_like(predictions)
        delta[chosen] = errors * (2 / len(inputs))
        return float(errors @ errors) / len(inputs), self.backward(values, delta)

    def backward(self, values: list[Matrix], delta: Matrix) -> list[Matrix]:
        """Each layer's gradient, from its inputs' `values` and the gradient at the outputs."""
        gradients, ones = list(map(np.empty_like, self.layers)), np.ones(len(delta), delta.dtype)
        for depth in reversed(range(len(self.layers))):
            gradients[depth][:-1] = values[depth].T @ delta
            gradients[depth][-1] = ones @ delta  # a product is quicker than `sum`
            if depth:
                delta = delta @ self.layers[depth][:-1].T
                delta *= values[depth] > 0
        return gradients

    def descend(self, gradients: list[Matrix], rate: float, decay: float, clip: float) -> None:
        """One step of Adam, with the gradients' length cut to `clip` and weight decay `decay`."""
        length = math.sqrt(sum(np.vdot(gradient, gradient) for gradient in gradients))
        if not math.isfinite(length):
            return
        self.steps[0] += 1
        step = int(self.steps[0])
        rate *= math.sqrt(1 - float(_MEMORY) ** step) / (1 - float(_MOMENTUM) ** step)
        factors = np.array([clip / max(length, clip), decay, rate], np.float32)
        adam = kernel(_adam, *[factors] * 5)
        for arrays in zip(self.layers, gradients, self.means, self.squares, strict=True):
            weights, gradient, means, squares = (array.ravel() for array in arrays)
            adam(weights, gradient, means, squares, factors)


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
