"""The gradient of a board model's loss on some examples.

The forward pass is the search's own, in bytes. The gradient goes straight through its rounding.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from bandit_core.compiled import inline, kernel
from bandit_core.compiled.float32 import VECTOR_SIZE, add_product, load_vector, store_vector
from bandit_core.compiled.memory import Integers, Records, widen
from bandit_core.compiled.tiles import LARGEST_BYTE, add_outer, load_tile, store_tile, tile_width
from bandit_core.contextual.mlp import Matrix
from games.area import PointFeatures

from ..models.board import (
    DEVIATION,
    ONE,
    OWNER,
    PASS,
    POLICY,
    TAPS,
    BoardModel,
    BoardPass,
    PackedLayers,
    convolve,
)
from ..models.network import aligned_copy

VALUE_WEIGHT, OWNER_WEIGHT = 2.0, 0.06  # that of the policy is 1, and an owner's is for each point
#: Where the score's deviation is less than this, the value weighs less. A small error in the lead
#: would otherwise give a gradient that drowns all others.
FIRM_DEVIATION = 3.0


class Gradients(NamedTuple):
    """Sums over examples, in the shapes of a model's arrays."""

    embedding: Matrix
    weights: Matrix  # with a row for each of the nine points around
    biases: Matrix

    @classmethod
    def zeros(cls, model: BoardModel) -> Self:
        by_tap = model.weights.reshape(len(model.weights), TAPS, -1)
        arrays = model.embedding, by_tap, model.biases
        embedding, weights, biases = (aligned_copy(np.zeros_like(each)) for each in arrays)
        return cls(embedding, weights, biases)


class _Batch(NamedTuple):
    features: PointFeatures
    shares: Matrix
    owners: Matrix
    values: Matrix
    head_starts: Matrix
    views: Integers


class _Space(NamedTuple):
    reversed_weights: Matrix  # which take a gradient from a layer's outputs to its inputs
    taps: Integers
    around: Integers  # the nine cells around one, counted from the first of them
    # For each cell and channel: a layer's inputs, and gradients.
    inputs: Matrix
    at_outputs: Matrix
    at_inputs: Matrix
    at_trunk: Matrix


def gradients_of(model: BoardModel, examples: Records, views: Integers) -> Gradients:
    """For `examples` of one size, each turned to its view."""
    network = BoardPass.new(model, math.isqrt(examples["owners"].shape[1]))
    by_tap = model.weights.reshape(-1, TAPS, model.hidden, model.hidden)
    backwards = aligned_copy(by_tap[:, ::-1].swapaxes(2, 3).reshape(model.weights.shape))
    around = (network.stride * np.arange(3)[:, None] + np.arange(3)).ravel()
    space = _Space(backwards, np.arange(TAPS), around, *map(aligned_copy, [network.sums] * 4))
    names = "shares", "owners", "value", "head_start"
    shares, owners, values, starts = (examples[name].astype(np.float32, "C") for name in names)
    batch = _Batch(examples["features"].copy(), shares, owners, values, starts, views)
    arguments = model.packed, network, batch, space, Gradients.zeros(model)
    kernel(_add_gradients, *arguments)(*arguments)
    return arguments[-1]


def _add_gradients(
    layers: PackedLayers, network: BoardPass, batch: _Batch, space: _Space, out: Gradients
) -> None:
    channels = space.inputs.shape[1]
    inputs, at_outputs = space.inputs.reshape(-1), space.at_outputs.reshape(-1)
    at_inputs, at_trunk = space.at_inputs.reshape(-1), space.at_trunk.reshape(-1)
    for number in range(len(batch.views)):
        features, cells = batch.features[number], network.views[batch.views[number]]
        network.forward(layers, features, batch.views[number])
        for place in range(len(inputs)):
            at_outputs[place] = at_trunk[place] = 0
        _loss_gradient(network, batch, number, space.at_outputs)
        for layer in range(len(network.inputs) - 1, -1, -1):
            units = network.inputs[layer].reshape(-1)
            for place in range(len(inputs)):
                inputs[place] = np.float32(units[place]) * np.float32(1 / ONE)
            _add_layer_gradient(network, space, out.weights[layer], out.biases[layer])
            backwards = space.reversed_weights[layer]
            convolve(network, space.at_outputs, backwards, space.at_inputs, channels)
            for place in range(len(inputs)):
                is_free = (units[place] > 0) & (units[place] < LARGEST_BYTE)
                at_outputs[place] = at_inputs[place] if is_free else np.float32(0)
            for place in range(0 if layer & 1 else len(inputs)):  # these layers read the trunk
                at_outputs[place] = at_trunk[place] = at_trunk[place] + at_outputs[place]
        for start in range(0, channels, VECTOR_SIZE):
            for point in range(len(cells)):
                own = load_vector(at_trunk, cells[point] * channels + start)
                for slot in range(features.shape[1]):
                    row = widen(features[point, slot]) * channels + start
                    total = add_product(load_vector(out.embedding, row), 1, own)
                    store_vector(out.embedding, row, total)


@inline
def _add_layer_gradient(network: BoardPass, space: _Space, weights: Matrix, biases: Matrix) -> None:
    cells, channels = network.views[0], space.inputs.shape[1]
    for start in range(0, channels, VECTOR_SIZE):
        total = load_vector(biases, start)
        for point in range(len(cells)):
            own = load_vector(space.at_outputs, cells[point] * channels + start)
            total = add_product(total, 1, own)
        store_vector(biases, start, total)
    for start in range(0, channels, tile_width(weights)):
        for channel in range(channels):
            rows = weights, space.taps, channel * channels + start
            tile, corner = load_tile(rows), channel - (network.stride + 1) * channels
            for point in range(len(cells)):
                place = cells[point] * channels
                below = space.inputs, space.around, place + corner
                tile = add_outer(tile, below, (space.at_outputs, place + start))
            store_tile(rows, tile)


@inline
def _loss_gradient(network: BoardPass, batch: _Batch, number: int, out: Matrix) -> None:
    """Cross-entropies for the policy and the value, and the squared error of the owners."""
    view, shares, points = batch.views[number], batch.shares[number], network.views.shape[1]
    lead, deviation, passing = network.totals(view)
    log_odds = (lead + batch.head_starts[number]) / deviation
    error = 1 / (1 + math.exp(-log_odds)) - batch.values[number]
    by_lead = VALUE_WEIGHT * error / max(deviation, FIRM_DEVIATION)
    likeliest = passing
    for point in range(points):
        if shares[point] >= 0:
            likeliest = max(likeliest, network.output(view, point, POLICY))
    total = math.exp(passing - likeliest)
    for point in range(points):
        if shares[point] >= 0:
            total += math.exp(network.output(view, point, POLICY) - likeliest)
    scale = likeliest + math.log(total)
    by_pass = (math.exp(passing - scale) - shares[points]) / points
    for point in range(points):
        own, owner = out[network.views[view, point]], network.owner(view, point)
        if shares[point] >= 0:
            own[POLICY] = math.exp(network.output(view, point, POLICY) - scale) - shares[point]
        miss = owner - batch.owners[number, point]
        own[OWNER] = OWNER_WEIGHT * miss + by_lead * (abs(owner) < 1)
        own[DEVIATION] = -by_lead * log_odds * network.output(view, point, DEVIATION) / deviation
        own[PASS] = by_pass
