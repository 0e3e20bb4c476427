"""The search tree, in one flat array of blocks.

A node is a run of blocks with a lane for each legal action, so that a bandit rule reads it as it
reads a flat bandit. An edge's statistics are from the view of the player who chooses it. A node
is made on the second visit to the edge above it, because most leaves never get one.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Fields, Records
from bandit_core.own_rule import check_columns
from bandit_core.rule import Rule, block_fields
from games import Game

from .sync import Sync
from .transpositions import NoTable, TranspositionTable

ROOT = 0
NO_NODE = 0  # the root is nobody's child


@dataclass(frozen=True, eq=False)
class Tree(Compilable):
    blocks: Records
    used: NDArray[np.uint32]  # one number: how many blocks are taken
    largest_node: int  # in blocks
    root_room: int  # the least blocks for the root, so that another node can take its place
    stops_when_full: bool  # so that room can be made
    sync: Sync
    table: TranspositionTable | NoTable

    def is_full(self) -> bool:
        return bool(self.used[0] + self.largest_node > len(self.blocks))

    def must_stop(self) -> bool:
        return (self.stops_when_full and self.is_full()) or self.sync.must_stop()


def block_type(rule: Rule, extra_fields: Fields) -> np.dtype[np.void]:
    """The record of a block, with the rule's columns and the fields that the roles ask for."""
    if not rule.is_built_in():
        check_columns(rule, _block_type((), extra_fields).names or ())
    return _block_type((*rule.columns, *rule.notes), extra_fields)


@functools.cache
def _block_type(columns: tuple[str, ...], extra_fields: Fields) -> np.dtype[np.void]:
    fields = *block_fields(Rule(), np.int32, *columns), *extra_fields
    statistics = {field[0]: field for field in fields}.values()  # roles may share one
    edges = [("child", "u4", LANES), ("action", "u2", LANES)]
    # These count only in a node's first block, its head.
    node = [("pulls", "u4"), ("edges", "u2"), ("choice", "u2")]
    shortcut = [("next_node", "u4"), ("next_action", "u2"), ("player", "u1")]
    return np.dtype([*statistics, *edges, *node, *shortcut, ("available", "u1")], align=True)


@inline
def blocks_for(edges: int) -> int:
    return (edges + LANES - 1) // LANES


@inline
def node_size(game: Game, edges: int) -> int:
    """A node's length in blocks. The constant bounds let the compiler drop or unroll its loops."""
    return min(max(blocks_for(edges), 1), blocks_for(game.max_actions))


@inline
def block_of(node: int, size: int, edge: int) -> int:
    """The block that holds one of a node's edges, in the lane `edge % LANES`."""
    return node + (0 if size == 1 else edge // LANES)


@inline
def set_choice(blocks: Records, node: int, size: int, edge: int) -> None:
    """Fix the edge that the next descent takes, and note where it leads, to save that a step."""
    head, block = blocks[node], blocks[block_of(node, size, edge)]
    head["choice"], lane = edge, edge % LANES
    head["next_node"], head["next_action"] = block["child"][lane], block["action"][lane]
