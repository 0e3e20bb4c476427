"""Proven results, backed up through the tree (Winands, Björnsson and Saito 2008).

A proof is a *rank*, for the player who chooses: a result between 0 and 1 as it is, a win just
under 2 and a loss just over -1, by one step for each move that it takes. So the highest rank wins
fastest or loses slowest, and the other player's rank is 1 minus it.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.lanes import LANES, largest, load, maximum, spread, sum_of, where
from games.duel import Duel, SolverMemory

from ..tree import NO_NODE, ROOT, Tree, locate, node_size

_MOVE = 2.0**-16
_LARGEST_ATTEMPT = 20_000  # steps: about a millisecond, so that a time limit holds
_ROOT_PATIENCE = 8  # the root is tried even if it looks this many times too costly
_STEPS_A_SIMULATION = 8


@dataclass(frozen=True)
class NoSolver(Compilable):
    def settles(
        self, game: Duel, plan: Any, tree: Tree, node: int, edge: int, child: int, state: Any
    ) -> bool:
        return False

    def knows_returns(self, game: Duel, plan: Any, tree: Tree, depth: int, returns: Any) -> bool:
        return False

    def sure_above(self, game: Duel, plan: Any, tree: Tree, depth: int) -> int:
        return 0

    def work_on_root(self, game: Duel, plan: Any, tree: Tree, root: Any) -> int:
        return 0

    def is_done(self, tree: Tree) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Solver(Compilable):
    fields = (("rank", "f4", LANES), ("node_rank", "f4"), ("proven", "u1"), ("is_proven", "u1"))

    effort: float  # the steps of exact solving that each visit earns
    memory: SolverMemory
    spent: NDArray[np.int64]  # steps since the last simulation ended

    @classmethod
    def new(cls, effort: float, table: NDArray[np.int64]) -> Self:
        return cls(effort, SolverMemory(table, np.zeros((64, 16), np.int64)), np.zeros(1, np.int64))

    def settles(
        self, game: Duel, plan: Any, tree: Tree, node: int, edge: int, child: int, state: Any
    ) -> bool:
        """Whether the edge just taken, which leads to `state`, is proven or can be now."""
        place, lane = locate(node, node_size(game, tree.blocks[node]["edges"]), edge)
        block, player = tree.blocks[place], tree.blocks[node]["player"]
        if block["proven"] >> lane & 1:
            return True
        if child == NO_NODE and game.is_over(state):
            rank = _rank(game.points(state)[player], 1)
        elif child != NO_NODE and tree.blocks[child]["is_proven"]:  # by way of another parent
            rank = _from_below(
                tree.blocks[child]["node_rank"], tree.blocks[child]["player"] == player
            )
        else:
            budget = self.budget(game, state, block["count"][lane] + 1, 1.0)
            if not budget:
                return False
            solution = game.solve(state, self.memory, budget, True)
            self.spent[0] += solution.spent
            if not solution.is_solved:
                return False
            rank = _from_below(_rank(solution.value, solution.moves), game.player(state) == player)
        _prove_edge(game, plan, tree, node, edge, rank)
        return True

    def budget(self, game: Duel, state: Any, visits: int, patience: float) -> int:
        """The steps for an attempt now. One comes whenever the visits double, later evenly."""
        period = max(int(_LARGEST_ATTEMPT / max(self.effort, 1.0)), 1)
        is_due = visits & (visits - 1) == 0 if visits < period else visits % period == 0
        if not (is_due and game.solving_cost(state) <= patience * self.effort * visits):
            return 0
        return int(min(self.effort * visits, _LARGEST_ATTEMPT)) + 1

    def knows_returns(self, game: Duel, plan: Any, tree: Tree, depth: int, returns: Any) -> bool:
        """If the path ends on a proven edge: write its returns, and carry the proof up."""
        node = tree.path[depth - 1]
        head = tree.blocks[node]
        edge = plan.sharing.edge_taken(tree, depth - 1)
        place, lane = locate(node, node_size(game, head["edges"]), edge)
        if not tree.blocks[place]["proven"] >> lane & 1:
            return False
        value = min(max(tree.blocks[place]["rank"][lane], 0.0), 1.0)
        returns[head["player"]], returns[1 - head["player"]] = value, 1 - value
        for level in range(depth - 2, -1, -1):
            below, node = tree.blocks[tree.path[level + 1]], tree.path[level]
            if not below["is_proven"]:
                break
            rank = _from_below(below["node_rank"], below["player"] == tree.blocks[node]["player"])
            _prove_edge(game, plan, tree, node, plan.sharing.edge_taken(tree, level), rank)
        return True

    def sure_above(self, game: Duel, plan: Any, tree: Tree, depth: int) -> int:
        """Proven edges are chosen no more, but a sure draw still sets its node's least value.

        Finds the deepest level where a draw beats the edge taken. The levels above it get the
        draw's returns, which are written to the second row.
        """
        for level in range(depth - 1, 0, -1):
            head = tree.blocks[tree.path[level]]
            if 0 < head["node_rank"] < 1:
                size, edge = node_size(game, head["edges"]), plan.sharing.edge_taken(tree, level)
                place, lane = locate(tree.path[level], size, edge)
                block, player = tree.blocks[place], head["player"]
                total = block["total"][lane] + tree.returns[0, player]
                visits = block["count"][lane] + 1 - plan.sharing.counts_ahead
                if total < head["node_rank"] * visits:
                    tree.returns[1, player] = head["node_rank"]
                    tree.returns[1, 1 - player] = 1 - head["node_rank"]
                    return level
        return 0

    def work_on_root(self, game: Duel, plan: Any, tree: Tree, root: Any) -> int:
        """Try the root itself if that is due. Gives all solving's time, in simulations."""
        head = tree.blocks[ROOT]
        budget = self.budget(game, root, head["pulls"], _ROOT_PATIENCE)
        if self.effort and head["is_proven"]:
            budget = _LARGEST_ATTEMPT  # the tree's proof need not be the fastest
        spent, self.spent[0] = self.spent[0], 0
        if budget:
            solution = game.solve(root, self.memory, budget, False)
            spent += solution.spent
            if solution.is_solved:
                _impose(game, plan, tree, solution.action, _rank(solution.value, solution.moves))
        return spent // _STEPS_A_SIMULATION

    def is_done(self, tree: Tree) -> bool:
        return tree.blocks[ROOT]["is_proven"] != 0


@inline
def _rank(value: float, moves: int) -> float:
    return 2 - moves * _MOVE if value >= 1 else moves * _MOVE - 1 if value <= 0 else value


@inline
def _from_below(rank: float, is_same_player: bool) -> float:
    rank = rank if is_same_player else 1 - rank
    return rank - _MOVE * ((rank > 1) - (rank < 0))


@inline
def _prove_edge(game: Duel, plan: Any, tree: Tree, node: int, edge: int, rank: float) -> None:
    """Record an edge's proof, and the node's if that follows."""
    head, size = tree.blocks[node], node_size(game, tree.blocks[node]["edges"])
    place, lane = locate(node, size, edge)
    plan.sharing.lock(tree, node)
    tree.blocks[place]["rank"][lane] = rank
    tree.blocks[place]["proven"] |= 1 << lane
    best, is_open = spread(-math.inf), False
    for block in tree.blocks[node : node + size]:
        best = maximum(best, where(block["proven"], load(block["rank"]), -math.inf))
        is_open |= block["available"] & ~block["proven"] != 0
    best_rank = sum_of(largest(best)) / LANES
    head["node_rank"] = best_rank
    if best_rank > 1 or not is_open:
        head["is_proven"] = True
        for block in tree.blocks[node : node + size]:
            block["available"] |= block["proven"]
    else:
        tree.blocks[place]["available"] &= ~(1 << lane)
    plan.sharing.unlock(tree, node)


@inline
def _impose(game: Duel, plan: Any, tree: Tree, action: int, rank: float) -> None:
    """Take the exact solver's word for the root's result and move, unless the tree's is faster."""
    head = tree.blocks[ROOT]
    if head["is_proven"] and 1 < rank <= head["node_rank"]:
        return
    plan.sharing.lock(tree, ROOT)
    for edge in range(head["edges"]):
        block, lane = tree.blocks[edge // LANES], edge % LANES
        if block["action"][lane] == action or rank < 0:
            block["rank"][lane] = rank - _MOVE * (block["action"][lane] != action)
            block["proven"] |= 1 << lane
            block["available"] |= 1 << lane
    head["node_rank"], head["is_proven"] = rank, True
    plan.sharing.unlock(tree, ROOT)
