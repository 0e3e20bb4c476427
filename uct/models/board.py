"""A convolutional network for an `AreaDuel`. It shares its weights, so it suits every size.

Each point starts as the sum of its features' rows. Residual blocks of two 3x3 layers follow (He et
al. 2016), and a last layer gives each point's outputs. Layers multiply bytes, in a search and in
training alike.

The network does not know the komi. It says who will own each point (Wu 2019), and what each adds to
the variance of the score. The log-odds of winning are the expected lead over its deviation.
"""

import functools
import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, compiled_once, inline
from bandit_core.compiled.float32 import (
    VECTOR_SIZE,
    add_product,
    load_vector,
    store_bytes,
    store_vector,
)
from bandit_core.compiled.memory import Integers, aligned, widen
from bandit_core.compiled.tiles import (
    TILE_ROWS,
    TILE_TERMS,
    add_terms,
    empty_tile,
    packed_bytes,
    store_tile,
    tile_width,
)
from bandit_core.contextual.mlp import Matrix
from bandit_core.support import checks
from bandit_core.support.archive import Arrays, Header
from games import Game
from games.area import AreaDuel, PointFeatures

from .network import aligned_copy, checked_weights

#: A point's outputs: its move's log-odds, its owner, its deviation, and its vote for a pass.
POLICY, OWNER, DEVIATION, PASS, _OUTPUTS = range(5)
#: A unit's value of 1, as a byte.
ONE = 20
TAPS, VIEWS = 9, 8
LEAST_VARIANCE = 0.25
MOST_CHANNELS = 256
_BLOCKS, _MOST_LAYERS = 6, 81
_ARRAYS = ("embedding", "weights", "biases")


@dataclass(frozen=True, eq=False)
class BoardModel:
    """What `uct train` learns about Go."""

    kind: ClassVar[str] = "board"

    game: str
    embedding: Matrix  # a row for each feature
    weights: Matrix  # for each layer, a row for each channel of each of the nine points around
    biases: Matrix

    @classmethod
    def blank(cls, game: AreaDuel, hidden: int = VECTOR_SIZE, seed: int = 0) -> Self:
        """One for which all moves are alike, and each block at first changes little."""
        rng, layers = np.random.default_rng(seed), 2 * _BLOCKS + 1
        embedding = rng.normal(0, 0.2, (game.point_feature_count, hidden))
        weights = rng.normal(0, (2 / TAPS / hidden) ** 0.5, (layers, TAPS * hidden, hidden))
        weights[1::2] *= 0.2
        weights[-1], biases = 0, np.zeros((layers, hidden))
        biases[-1, DEVIATION] = 0.5
        return cls(game.name, *(each.astype(np.float32) for each in (embedding, weights, biases)))

    @property
    def hidden(self) -> int:
        """The channels of each layer."""
        return self.embedding.shape[1]

    @functools.cached_property
    def packed(self) -> "PackedLayers":
        """The layers as compiled code takes them."""
        weights, steps = packed_bytes(self.weights)
        embedding, biases = (aligned_copy(ONE * each) for each in (self.embedding, self.biases))
        return PackedLayers(embedding, weights, aligned_copy(steps), biases)

    def check_fits(self, game: Game, name: object = "the model") -> None:
        """Raise a ValueError unless it can play `game`."""
        if not (isinstance(game, AreaDuel) and self.game == game.name):
            raise ValueError(f"{name} is for {checks.shown(self.game)}, not {game.model_name()}")
        if not game.is_trusted:  # it may count differently, and its features are not checked
            raise ValueError(f"{name} is for the built-in {self.game}, not a variant of it")
        if len(self.embedding) != game.point_feature_count:
            raise ValueError(f"{name} was trained on other features than {self.game} has now")

    def parts(self) -> tuple[Header, dict[str, Matrix]]:
        """The header and the arrays of its file."""
        arrays = {f"neural.{name}": getattr(self, name) for name in _ARRAYS}
        return {"kind": self.kind, "game": self.game}, arrays

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays) -> Self:
        """Compiled code trusts every shape, so each is checked here."""
        embedding, weights, biases = (checked_weights(arrays[f"neural.{n}"]) for n in _ARRAYS)
        layers, channels = biases.shape
        is_sound = layers % 2 and layers <= _MOST_LAYERS and embedding.shape[1:] == (channels,)
        is_sound = is_sound and channels % VECTOR_SIZE == 0 and 0 < channels <= MOST_CHANNELS
        if not (is_sound and weights.shape == (layers, TAPS * channels, channels)):
            raise ValueError("its layers do not fit together")
        return cls(str(header["game"]), embedding, weights, biases)


class PackedLayers(NamedTuple):
    """In the units of bytes, where a unit's value of 1 is `ONE`."""

    embedding: Matrix
    weights: NDArray[np.int32]  # each holds the weights from four channels
    steps: Matrix  # for each layer and channel, the weight that a byte of 1 stands for
    biases: Matrix


@dataclass(frozen=True, eq=False)
class BoardPass(Compilable):
    """Working space for one size of board. Its *cells* are the points, and a border of zeros."""

    stride: int  # from a cell to the one above it
    views: Integers  # for each way to turn or mirror the board, each point's cell
    tiles: Integers  # the points' cells, nine to a row
    inputs: NDArray[np.uint8]  # of each layer, for each cell
    packed_inputs: NDArray[np.int32]  # the same memory
    trunk: Matrix  # what the blocks add to
    sums: Matrix  # of the latest layer: in the end, the outputs

    @classmethod
    def new(cls, model: BoardModel, size: int) -> Self:
        stride, (layers, channels) = size + 1, model.biases.shape
        cells = stride * np.arange(1, size + 1)[:, None] + np.arange(1, size + 1)
        views = np.array([np.rot90(side, n).ravel() for side in (cells, cells.T) for n in range(4)])
        tiles = np.pad(views[0], (0, -(size**2) % TILE_ROWS), "edge").reshape(-1, TILE_ROWS)
        inputs = aligned((layers, stride * (size + 2) + 1, channels), np.uint8)
        inputs[...] = 0
        trunk, sums = (aligned_copy(np.zeros(inputs.shape[1:], np.float32)) for _ in range(2))
        return cls(stride, views, tiles, inputs, inputs.view(np.int32), trunk, sums)

    @compiled_once
    def forward(self, layers: PackedLayers, features: PointFeatures, view: int) -> None:
        """Work out the outputs for a position, turned to one of the `VIEWS`."""
        cells, channels, last = self.views[view], self.trunk.shape[1], len(self.inputs) - 1
        for start in range(0, channels, VECTOR_SIZE):
            for point in range(len(cells)):
                total = load_vector(layers.embedding, widen(features[point, 0]) * channels + start)
                for slot in range(1, features.shape[1]):
                    row = widen(features[point, slot]) * channels + start
                    total = add_product(total, 1, load_vector(layers.embedding, row))
                store_vector(self.trunk, cells[point] * channels + start, total)
                store_bytes(self.inputs, cells[point] * channels + start, total)
        for layer in range(last + 1):
            wanted = channels if layer < last else _OUTPUTS
            convolve(self, self.packed_inputs[layer], layers.weights[layer], self.sums, wanted)
            above = self.inputs[min(layer + 1, last)]
            for start in range(0, channels, VECTOR_SIZE):
                bias = load_vector(layers.biases[layer], start)
                step = load_vector(layers.steps[layer], start)
                for point in range(len(cells)):
                    place = cells[point] * channels + start
                    total = add_product(bias, step, load_vector(self.sums, place))
                    if layer & 1:
                        total = add_product(total, 1, load_vector(self.trunk, place))
                        store_vector(self.trunk, place, total)
                    if layer < last:
                        store_bytes(above, place, total)
                    else:
                        store_vector(self.sums, place, total)

    def output(self, view: int, point: int, number: int) -> float:
        return self.sums[np.uint64(self.views[view, point]), number] * (1 / ONE)

    def owner(self, view: int, point: int) -> float:
        """From -1, if the point is sure to be the opponent's, to 1."""
        return min(max(self.output(view, point, OWNER), -1.0), 1.0)

    def totals(self, view: int) -> tuple[float, float, float]:
        """The expected lead on the board, its deviation, and the log-odds of a pass."""
        lead, variance, passing, points = 0.0, LEAST_VARIANCE, 0.0, self.views.shape[1]
        for point in range(points):
            deviation = self.output(view, point, DEVIATION)
            lead, variance = lead + self.owner(view, point), variance + deviation * deviation
            passing += self.output(view, point, PASS)
        return lead, math.sqrt(variance), passing / points


@inline
def convolve(
    board: BoardPass,
    inputs: NDArray[np.generic],
    weights: NDArray[np.generic],
    out: Matrix,
    wanted: int,
) -> None:
    """The first channels of a 3x3 convolution, of floats or of packed bytes."""
    width, channels = inputs.shape[1], weights.shape[1]
    for number in range(len(board.tiles)):
        cells = board.tiles[number]
        for start in range(0, wanted, tile_width(weights)):
            tile, place = empty_tile(weights), start
            for row in range(-1, 2):  # three cells in a row lie side by side
                first = (row * board.stride - 1) * width
                for shift in range(first, first + 3 * width, TILE_TERMS):
                    tile = add_terms(tile, (inputs, cells, shift), (weights, place))
                    place += TILE_TERMS * channels
            store_tile((out, cells, start), tile)
