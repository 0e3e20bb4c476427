"""How the tree grows: an edge gets its node once it has been visited often enough."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, compiled_once, inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Integers, clear_record
from bandit_core.compiled.random import Random
from bandit_core.rule import first_lanes
from games import Game
from games.for_search import checked_count, checked_player
from games.game import MOST_ACTIONS, ActionBuffer, GameT, State

from .path import MAX_DEPTH, Path
from .roles import Roles
from .tree import NO_NODE, Tree, node_size


@dataclass(frozen=True)
class AllActions(Compilable):
    def list(self, game: Game[State], state: State, out: ActionBuffer, rng: Random) -> int:
        return game.list_actions(state, out)

    def available(self, listed: int) -> int:
        return listed


@dataclass(frozen=True)
class SensibleActions(AllActions):
    def list(self, game: Game[State], state: State, out: ActionBuffer, rng: Random) -> int:
        return game.sensible_actions(state, out)


@dataclass(frozen=True, eq=False)
class SensibleFirst(Compilable):
    """For `MaxN`. An action that is no better for its player may be as good, and pay the others
    differently. Where that can be, the node keeps it, for `MaxN` to make available if need be.
    """

    keeps_others: bool
    sensible: Integers  # one number: how many the newest node has
    legal: ActionBuffer  # working space, as is the next
    is_listed: NDArray[np.bool_]  # by action

    @classmethod
    def new(cls, game: Game) -> Self:
        others = game.players > 1 + (game.constant_sum is not None)
        space = np.empty(game.max_actions + LANES, np.uint16), np.zeros(MOST_ACTIONS + 1, np.bool_)
        return cls(others, np.zeros(1, np.int64), *space)

    @compiled_once
    def list(self, game: Game[State], state: State, out: ActionBuffer, rng: Random) -> int:
        count = self.sensible[0] = checked_count(game, game.sensible_actions(state, out))
        if self.keeps_others:
            legal = self.legal[: checked_count(game, game.list_actions(state, self.legal))]
            for action in legal:
                self.is_listed[action] = False
            for action in out[:count]:
                self.is_listed[action] = True
            for action in legal:
                if not self.is_listed[action] and count < len(legal):
                    out[count], count = action, count + 1
        return count

    def available(self, listed: int) -> int:
        return self.sensible[0]


@inline
def expand(
    game: GameT,
    roles: Roles[GameT],
    tree: Tree,
    path: Path,
    level: int,
    state: State,
    patience: int,
    rng: Random,
) -> int:
    """The node for the step at `level`, which led to `state`. It is NO_NODE if the game is over,
    the tree is full, the step has had fewer than `patience` visits, or its priors have yet to come.
    """
    is_last = game.is_over(state) or level + 1 == MAX_DEPTH
    if is_last or roles.transition.earlier_visits(tree, path, level) < patience:
        return NO_NODE
    key = tree.table.key(game, state, level + 1)
    child = tree.table.find(tree.blocks, key)
    if child == NO_NODE and roles.evaluator.knows(game, state):
        child = add_node(game, roles, tree, state, rng)
        tree.table.enter(tree.blocks, key, child)
    return roles.transition.attach(tree, path, level, child)


@inline
def add_node(game: GameT, roles: Roles[GameT], tree: Tree, state: State, rng: Random) -> int:
    """A node for an unfinished state, or NO_NODE if none fits."""
    if tree.is_full():
        return NO_NODE
    listed = checked_count(game, roles.action_source.list(game, state, roles.actions, rng))
    size, edges = node_size(game, listed), roles.action_source.available(listed)
    node = tree.sync.allocate(tree.used, size)
    if node + size > len(tree.blocks):
        return NO_NODE
    for row in range(size):
        block = tree.blocks[node + row]
        clear_record(block)
        block["available"] = first_lanes(edges - row * LANES)
        for lane in range(LANES):
            block["action"][lane] = roles.actions[row * LANES + lane]
    tree.blocks[node]["edges"], tree.blocks[node]["player"] = edges, checked_player(game, state)
    roles.evaluator.add_priors(game, tree.blocks, node, state, roles.actions, roles.weights)
    roles.selector.open(game, tree, node, roles.weights, rng)
    tree.blocks[node]["edges"] = listed  # those that are kept in reserve have no priors
    return node
