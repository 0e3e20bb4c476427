"""What self-play adds at the root: noise before a search, and a drawn move after it.

All of it works on many roots at once, each a row of the arrays.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import kernel
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, Records
from bandit_core.compiled.random import Random, new_dice
from games import Game

from .gumbel import read_roots
from .options import Options
from .tree import blocks_for

_NOISE_CONCENTRATION = 10  # shared among the edges: AlphaZero's 0.3 for chess, 0.03 for 19x19 Go
_LEAST_ODDS = 1e-4  # against the likeliest move. Under Gumbel, no value could make up for less


class RootEdges(NamedTuple):
    """A view of the edges of some roots, with a row for each root."""

    blocks: Records
    nodes: NDArray[np.int64]
    places: NDArray[np.int64]  # each root's blocks. A shorter root's last one is repeated
    exists: NDArray[np.bool_]

    @classmethod
    def of(cls, blocks: Records, nodes: NDArray[np.int64]) -> Self:
        edges = blocks["edges"][nodes].astype(np.int64)[:, None]
        rows = np.arange(blocks_for(edges.max()))
        places = nodes[:, None] + np.minimum(rows, (edges - 1) // LANES)
        return cls(blocks, nodes, places, np.arange(len(rows) * LANES) < edges)

    def read(self, field: str) -> Floats:
        return self.blocks[field][self.places].reshape(self.exists.shape) * self.exists

    def write(self, field: str, values: Floats) -> None:
        is_own = self.exists[:, ::LANES]
        self.blocks[field][self.places[is_own]] = values.reshape(*is_own.shape, LANES)[is_own]


def numpy_stream(rng: Random) -> np.random.Generator:
    """A generator that follows from the search's own stream, which it moves on."""
    return np.random.default_rng(new_dice(rng))


def add_noise(roots: RootEdges, options: Options, rng: np.random.Generator) -> None:
    if options.root == "gumbel":
        priors = roots.read("prior")
        roots.write("logit", np.log(np.maximum(priors, _LEAST_ODDS * priors.max(1, keepdims=True))))
        roots.write("gumbel", rng.gumbel(size=roots.exists.shape))
    elif options.noise:
        alpha = _NOISE_CONCENTRATION / roots.exists.sum(1, keepdims=True)
        dirichlet = _normalised(rng.gamma(alpha, size=roots.exists.shape) * roots.exists)
        roots.write("prior", (1 - options.noise) * roots.read("prior") + options.noise * dirichlet)


def improved_policies(game: Game, roots: RootEdges) -> tuple[Floats, NDArray[np.int64]]:
    """Gumbel's policy for each root, and its edge."""
    scores, chosen = np.zeros(roots.exists.shape), np.zeros(len(roots.nodes), np.int64)
    arguments = game, roots.blocks, roots.nodes, scores, chosen
    kernel(read_roots, *arguments)(*arguments)
    scores = np.where(roots.exists, scores + roots.read("logit"), -np.inf)
    return _normalised(np.exp(scores - scores.max(1, keepdims=True))), chosen


def average_strategies(roots: RootEdges) -> Floats:
    """For a rule that `keeps_average`."""
    sums = roots.read("average")
    return _normalised(np.where(sums.any(1, keepdims=True), sums, roots.exists))


def drawn(shares: Floats, temperature: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """For each row, a place with a chance in proportion to `share ** (1 / temperature)`."""
    with np.errstate(divide="ignore"):
        return (np.log(shares) + temperature * rng.gumbel(size=shares.shape)).argmax(1)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(1, keepdims=True)
