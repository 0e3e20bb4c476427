"""The latest positions of self-play, and batches of them as sparse inputs to a network."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import kernel
from bandit_core.compiled.float32 import VECTOR_SIZE, add_product, load_vector, store_vector
from bandit_core.contextual.mlp import Matrix

from ..models.network import add_features, row_and_sign

Entries = NDArray[np.int16]
Indices = NDArray[np.int64]
Records = NDArray[np.void]

#: A position has a group of feature entries, and then each of its moves has one, with its targets.
GROUP = np.dtype([("size", "i4"), ("value", "f4"), ("weight", "f4"), ("share", "f4")])
_MOST_ENTRIES = 2**28
RECENT_SHARE = 0.6  # older games were played by a weaker model


class Experience(NamedTuple):
    entries: Entries
    groups: Records
    sizes: Indices  # each position's number of groups
    games: int

    @property
    def positions(self) -> int:
        return len(self.sizes)

    def only(self, is_kept: NDArray[np.bool_]) -> "Experience":
        """Some of its positions."""
        groups = is_kept.repeat(self.sizes)
        entries = self.entries[groups.repeat(self.groups["size"])]
        return Experience(entries, self.groups[groups], self.sizes[is_kept], self.games)


class Minibatch(NamedTuple):
    """It multiplies like a matrix with a row of features for each move."""

    entries: Entries
    starts: Indices  # of each group's entries
    firsts: Indices  # of each position's moves
    targets: Records
    feature_count: int
    is_transposed: bool = False

    @property
    def T(self) -> "Minibatch":
        return self._replace(is_transposed=True)

    def __matmul__(self, matrix: Matrix) -> Matrix:
        rows = self.feature_count if self.is_transposed else len(self.targets)
        out, shared = (np.zeros((n, matrix.shape[1]), np.float32) for n in (rows, 2))
        arguments = self.entries, self.starts, self.firsts, matrix, shared, out
        kernel(_spread_gradient if self.is_transposed else _sum_features, *arguments)(*arguments)
        return out


class Replay:
    def __init__(self, symmetries: Indices) -> None:
        self._symmetries = np.ascontiguousarray(symmetries, np.int16)
        # The system lends this memory only as it is filled.
        self._entries = np.empty(_MOST_ENTRIES, np.int16)
        self._groups = np.empty(_MOST_ENTRIES // 8, GROUP)
        self._places = np.zeros((_MOST_ENTRIES // 32, 2), np.int64)  # first entry, first group
        self.positions = 0

    def add(self, experience: Experience) -> None:
        entries, groups, sizes, _ = experience
        while self.positions and not self._has_room(experience):
            self._drop_oldest(self.positions // 3 + 1)
        entry, group = start = self._places[self.positions]
        self._entries[entry : entry + len(entries)] = entries
        self._groups[group : group + len(groups)] = groups
        ends = np.column_stack([groups["size"].cumsum()[sizes.cumsum() - 1], sizes.cumsum()])
        self._places[self.positions + 1 :][: len(sizes)] = start + ends
        self.positions += len(sizes)

    def batch(self, size: int, rng: np.random.Generator) -> Minibatch:
        """Recent positions, each turned or mirrored at random."""
        recent = math.ceil(RECENT_SHARE * self.positions)
        chosen = self.positions - 1 - rng.integers(recent, size=size)
        first, lengths = self._places[chosen], self._places[chosen + 1] - self._places[chosen]
        ends = lengths[:, 1].cumsum()
        numbers = np.arange(ends[-1]) + np.repeat(first[:, 1] - ends + lengths[:, 1], lengths[:, 1])
        groups, entries = self._groups.take(numbers), np.empty(lengths[:, 0].sum(), np.int16)
        views = rng.integers(len(self._symmetries), size=size)
        arguments = self._entries, first, lengths, self._symmetries, views, entries
        kernel(_gather, *arguments)(*arguments)
        starts, firsts = np.append(0, groups["size"].cumsum()), np.append(0, ends)
        targets = np.delete(groups, firsts[:-1])
        firsts -= np.arange(size + 1)
        return Minibatch(entries, starts, firsts, targets, self._symmetries.shape[1])

    def _has_room(self, experience: Experience) -> bool:
        entry, group = self._places[self.positions]
        return (
            entry + len(experience.entries) <= len(self._entries)
            and group + len(experience.groups) <= len(self._groups)
            and self.positions + len(experience.sizes) < len(self._places)
        )

    def _drop_oldest(self, count: int) -> None:
        kept = self._places[count : self.positions + 1].copy()
        for store, first, end in zip((self._entries, self._groups), kept[0], kept[-1], strict=True):
            store[: end - first] = store[first:end]
        self._places[: len(kept)], self.positions = kept - kept[0], len(kept) - 1


def _gather(
    stored: Entries,
    first: Indices,
    lengths: Indices,
    symmetries: Entries,
    views: Indices,
    out: Entries,
) -> None:
    used = 0
    for position in range(len(views)):
        for entry in stored[first[position, 0] : first[position, 0] + lengths[position, 0]]:
            row, sign = row_and_sign(entry)
            out[used] = symmetries[views[position], row] ^ sign >> 1
            used += 1


def _sum_features(
    entries: Entries, starts: Indices, firsts: Indices, layer: Matrix, shared: Matrix, out: Matrix
) -> None:
    for position in range(len(firsts) - 1):
        group = firsts[position] + position
        add_features(
            shared[0], shared[1], layer, entries[starts[group] : starts[group + 1]], -np.inf
        )
        for move in range(firsts[position], firsts[position + 1]):
            changes = entries[starts[move + position + 1] : starts[move + position + 2]]
            add_features(out[move], shared[0], layer, changes, -np.inf)


def _spread_gradient(
    entries: Entries,
    starts: Indices,
    firsts: Indices,
    gradient: Matrix,
    shared: Matrix,
    out: Matrix,
) -> None:
    for position in range(len(firsts) - 1):
        for start in range(0, out.shape[1], VECTOR_SIZE):
            total = load_vector(shared[1], start)
            for move in range(firsts[position + 1] - 1, firsts[position] - 2, -1):
                is_position = move < firsts[position]  # last, it gets its moves' summed gradient
                own = total if is_position else load_vector(gradient[move], start)
                total, group = add_product(total, 1, own), move + position + 1
                for entry in entries[starts[group] : starts[group + 1]]:
                    row, sign = row_and_sign(entry)
                    store_vector(
                        out[row], start, add_product(load_vector(out[row], start), sign, own)
                    )
