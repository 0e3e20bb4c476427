"""What a search with a model of observations has seen and found at each node, for training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, copy_array
from bandit_core.contextual.mlp import Matrix
from games import Game
from games.game import ActionBuffer

_NOTE = np.dtype([("node", "i8"), ("edges", "i8"), ("visits", "i8")])
_BLOCKS_A_NODE, _MOST_BLOCKS_A_NODE = 16, 2**16 // LANES


@dataclass(frozen=True, eq=False)
class SearchNotes(Compilable):
    """A note for each of a new tree's first nodes, the root first. Any others are left out."""

    count: NDArray[np.int64]
    notes: NDArray[np.void]
    numbers: Matrix  # for each note, what the network was given
    # Each player's returns, where a node's nth visit has the weight n: the later ones play better.
    sums: Floats
    note_of_node: NDArray[np.int64]  # counted from 1
    # For each edge, at `node * LANES + edge`.
    keys: ActionBuffer
    visits: Matrix

    @classmethod
    def new(cls, nodes: int, numbers: int, players: int) -> Self:
        """With room for no `nodes`, it notes nothing."""
        blocks = nodes and nodes * _BLOCKS_A_NODE + _MOST_BLOCKS_A_NODE
        notes = np.zeros(nodes, _NOTE), np.zeros((nodes, numbers), np.float32)
        edges = np.zeros(blocks * LANES, np.uint16), np.zeros(blocks * LANES, np.float32)
        sums, note_of_node = np.zeros((nodes, players)), np.zeros(blocks, np.int64)
        return cls(np.zeros(1, np.int64), *notes, sums, note_of_node, *edges)

    def clear(self) -> None:
        """Python: start on a new tree."""
        if count := self.count.item():
            self.note_of_node[self.notes["node"][:count]] = self.count[0] = 0

    def means(self) -> Floats:
        """Python: for each note, each player's mean return."""
        visits = self.notes["visits"][: self.count.item(), None]
        return self.sums[: len(visits)] / np.maximum(visits * (visits + 1) / 2, 1)

    def add_node(self, node: int, edges: int, numbers: Matrix, keys: ActionBuffer) -> None:
        number, first = self.count[0], node * LANES
        if number < len(self.notes) and first + edges <= len(self.keys):
            self.count[0] = self.note_of_node[node] = number + 1
            note = self.notes[number]
            note["node"], note["edges"], note["visits"] = node, edges, 0
            copy_array(self.numbers[number], numbers)
            for player in range(self.sums.shape[1]):
                self.sums[number, player] = 0
            for edge in range(edges):
                self.keys[first + edge], self.visits[first + edge] = keys[edge], 0

    def add_path(self, game: Game, path: np.void) -> None:
        """Count a simulation whose leaf has its values."""
        depth, has_rewards = path["depth"], game.has_chance or not game.pays_only_at_end
        # A path may end at a proven node, whose value is worth learning too.
        last = depth if path["is_settled"] and path["nodes"][depth] else depth - 1
        for player in range(game.players if self.count[0] else 0):
            total = path["values"][player]
            for level in range(last, -1, -1):
                if has_rewards and level < depth:
                    total = path["rewards"][level, player] + game.discount * total
                node = path["nodes"][level]
                if node < len(self.note_of_node) and self.note_of_node[node]:
                    number = self.note_of_node[node] - 1
                    if player == 0:
                        self.notes[number]["visits"] += 1
                        # An edge that was kept in reserve has not been noted.
                        if level < depth and path["edges"][level] < self.notes[number]["edges"]:
                            self.visits[node * LANES + path["edges"][level]] += 1
                    self.sums[number, player] += self.notes[number]["visits"] * total
