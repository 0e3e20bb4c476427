"""A node is worth the edge that is best for its player, not the mean of all that was tried there.

An edge is worth its outcomes' rewards and their nodes' present values (Keller and Helmert 2013).
With several players that is max-n (Luckhardt and Irani 1986).
With transpositions that is value iteration on the states that the search has met, cycles included.
A shared node's value also changes through its other parents. So the nodes are *refreshed* in turn,
from the newest to the root, and no edge has to wait for a visit to learn of that.

Among cycles a descent goes on until it meets something new, which may take hundreds of steps. Once
every step has been tried and is certain, and no back-up would change a value, the nodes are
*solved*, as in labelled RTDP (Bonet and Geffner 2003). A descent ends at a solved node.
"""

import math
from dataclasses import dataclass

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits
from bandit_core.compiled.lanes import (
    LANES,
    Lanes,
    add_at,
    largest,
    load,
    maximum,
    spread,
    sum_of,
    where,
)
from bandit_core.compiled.memory import Fields, widen
from bandit_core.rule import Block
from games import Game
from games.game import State

from . import scale
from .backup import DiscountedMean, discount, finite
from .chance import ENDED, Outcomes
from .path import MAX_DEPTH, Path
from .tree import NO_NODE, ROOT, Tree, node_size

_PAID, PLAYED_OUT, _WORTH = 2, 3, 4  # the kinds of sum that it keeps for each outcome
_TOLERANCE = 1e-9  # the share by which a back-up may still change a solved value
_WORK_A_NODE = 4  # to refresh one, beside a unit for each edge and outcome


@dataclass(frozen=True, eq=False)
class Bellman(DiscountedMean):
    sums_kept = 5
    path_fields = (("is_counted", "u1", MAX_DEPTH),)
    counts_on_descent = True

    outcomes: Outcomes

    @staticmethod
    def block_fields(players: int) -> Fields:
        values = ("worth", "f8", (players, LANES)), ("value", "f8", (players,))
        # These count only at the root: the node at which the last check for a solution failed, the
        # node that was last refreshed, and how many more outcomes may be refreshed by now.
        turns = ("unsolved", "u4"), ("refreshed", "u4"), ("allowance", "i4")
        return *values, *turns, ("is_solved", "u1")

    def visit(
        self, game: Game[State], tree: Tree, path: Path, level: int, child: int, state: State
    ) -> bool:
        """A known step counts at once: the path may come round again, and must then choose anew."""
        path["is_counted"][level] = False
        if not self.counts_on_descent or child == NO_NODE:
            return False
        if not tree.blocks[child]["is_solved"]:
            self.revalue(game, tree, path, level, child)
            return False
        for player in range(game.players):
            path["values"][player] = tree.blocks[child]["value"][player]
        return True

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        """`review` has done it, because a node's value needs those of the nodes below."""

    def review(self, game: Game, tree: Tree, path: Path) -> None:
        discount(game, path, path["depth"])  # for those that build on this back-up
        last = path["outcomes"][path["depth"] - 1]
        for player in range(game.players):
            self.outcomes.sums[last, PLAYED_OUT, player] += path["values"][player]
        self.outcomes.records[last]["playouts"] += 1
        for level in range(path["depth"] - 1, -1, -1):
            self.revalue(game, tree, path, level, path["nodes"][level + 1])
        if self.counts_on_descent and tree.table.shares_nodes:
            root = tree.blocks[ROOT]
            root["allowance"] += path["depth"]
            while root["allowance"] > 0:
                root["refreshed"] = _node_before(tree, widen(root["refreshed"]))
                root["allowance"] -= self.refresh(game, tree, widen(root["refreshed"]))
            if _has_come_round(path):
                self.check_solved(game, tree)

    def refresh(self, game: Game, tree: Tree, node: int) -> int:
        """Give a node's edges the present values of the nodes below, and count the work."""
        head, work = tree.blocks[node], _WORK_A_NODE
        if not head["pulls"]:
            return work
        size = node_size(game, head["edges"])
        for edge in range(head["edges"]):
            block, lane = tree.blocks[node + edge // LANES], edge % LANES
            number, work = widen(block["child"][lane]), work + 1
            while number:
                outcome = self.outcomes.records[number]
                child = widen(outcome["node"])
                if child and outcome["counted"] and tree.blocks[child]["pulls"]:
                    worth = self.restate(game, tree, head, block, lane, number, child)
                    scale.admit(self.rule, tree.blocks, node, size, worth)
                    _show_worth(head, block, lane)
                number, work = widen(outcome["next"]), work + 1
        self.value_node(game, tree, node, size)
        return work

    def check_solved(self, game: Game, tree: Tree) -> None:
        """Mark all nodes as solved, if they are. Most checks fail at once, where the last did."""
        first = node = widen(tree.blocks[ROOT]["unsolved"])
        while self.is_consistent(game, tree, node):
            node = _node_before(tree, node)
            if node == first:
                for block in tree.blocks[: tree.used[0]]:
                    block["is_solved"] = True
                return
        tree.blocks[ROOT]["unsolved"] = node

    def is_consistent(self, game: Game, tree: Tree, node: int) -> bool:
        """Whether each edge is certain, and is worth its reward and the value of what follows."""
        for edge in range(tree.blocks[node]["edges"]):
            number = widen(tree.blocks[node + edge // LANES]["child"][edge % LANES])
            outcome, sums = self.outcomes.records[number], self.outcomes.sums[number]
            child = widen(outcome["node"])
            if not (number and outcome["is_certain"] and (child or outcome["key"] == ENDED)):
                return False
            for player in range(game.players):
                paid, later = sums[_PAID, player], self.later_total(tree, number, child, player)
                change = paid + game.discount * later - sums[_WORTH, player]
                if abs(change) > _TOLERANCE * (abs(paid) + abs(later)):
                    return False
        return True

    def revalue(self, game: Game, tree: Tree, path: Path, level: int, child: int) -> None:
        node, edge, number = path["nodes"][level], path["edges"][level], path["outcomes"][level]
        head, block, lane = tree.blocks[node], tree.blocks[node + edge // LANES], edge % LANES
        size = node_size(game, head["edges"])
        is_new, path["is_counted"][level] = not path["is_counted"][level], True
        self.outcomes.records[number]["counted"] += is_new
        for player in range(game.players if is_new else 0):
            self.outcomes.sums[number, _PAID, player] += path["rewards"][level, player]
        worth = self.restate(game, tree, head, block, lane, number, child)
        self.count_visit(tree, path, level, size, worth, is_new)
        _show_worth(head, block, lane)
        self.value_node(game, tree, node, size)

    def restate(
        self, game: Game, tree: Tree, head: Block, block: Block, lane: int, number: int, child: int
    ) -> float:
        """Bring an outcome's part of its edge up to date, and give its worth to the mover."""
        sums = self.outcomes.sums[number]
        for player in range(game.players):
            later = self.later_total(tree, number, child, player)
            worth = finite(sums[_PAID, player] + game.discount * later)
            add_at(block["worth"][player], lane, worth - sums[_WORTH, player])
            sums[_WORTH, player] = worth
        return sums[_WORTH, head["player"]] / self.outcomes.records[number]["counted"]

    def later_total(self, tree: Tree, number: int, child: int, player: int) -> float:
        """What follows an outcome is worth to a player, summed over its visits."""
        outcome = self.outcomes.records[number]
        if child:
            return outcome["counted"] * tree.blocks[child]["value"][player]
        played_out = self.outcomes.sums[number, PLAYED_OUT, player] / outcome["playouts"]
        return outcome["counted"] * played_out

    def count_visit(
        self, tree: Tree, path: Path, level: int, size: int, worth: float, is_new: bool
    ) -> None:
        """Bring an outcome's `worth` into its node's range, and show the rule a new visit."""
        node = path["nodes"][level]
        share = scale.admit(self.rule, tree.blocks, node, size, worth)
        if is_new:
            self.add(tree, path, level, node, size, share)

    def value_node(self, game: Game, tree: Tree, node: int, size: int) -> None:
        """Give the node the values of its player's best edge; of several, their mean."""
        head, best = tree.blocks[node], spread(-math.inf)
        for block in tree.blocks[node : node + size]:
            best = maximum(self.means(block, head["player"]), best)
        best = largest(best)
        if game.players == 1:  # ties make no difference then
            head["value"][0] = sum_of(best) / LANES
            return
        least = best - _TOLERANCE * maximum(best, -best)  # equal means differ in their rounding
        for player in range(game.players):
            total, ties = 0.0, 0
            for block in tree.blocks[node : node + size]:
                is_best = self.means(block, head["player"]) >= least
                total += sum_of(where(is_best, self.means(block, player), 0))
                ties += count_bits(is_best)
            head["value"][player] = total / ties

    def means(self, block: Block, player: int) -> Lanes:
        count = load(block["count"])
        return where(count > 0, load(block["worth"][player]) / count, -math.inf)


@dataclass(frozen=True, eq=False)
class ProvenBellman(Bellman):
    """Under `MaxN`, where a settled edge is seldom visited, and is worth its settled returns."""

    sampled_means = Bellman.means

    def check_solved(self, game: Game, tree: Tree) -> None:
        """`MaxN` alone says where a descent ends."""

    def means(self, block: Block, player: int) -> Lanes:
        return where(
            block["proven"], load(block["returns"][player]), self.sampled_means(block, player)
        )


@inline
def _has_come_round(path: Path) -> bool:
    """Whether the path had been at its last node before."""
    last, visits = path["nodes"][path["depth"] - 1], 0
    for level in range(path["depth"]):
        visits += path["nodes"][level] == last
    return visits > 1


@inline
def _show_worth(head: Block, block: Block, lane: int) -> None:
    """The rule sees an edge's worth as its total, in units of the node's range."""
    if head["high"] > head["low"]:
        above_low = block["worth"][head["player"], lane] - head["low"] * block["count"][lane]
        block["total"][lane] = above_low / (head["high"] - head["low"])


@inline
def _node_before(tree: Tree, node: int) -> int:
    """In the order in which they were made. Before the root comes the newest."""
    node = (node or widen(tree.used[0])) - 1
    while node >= tree.root_room and not tree.blocks[node]["edges"]:  # only a head has them
        node -= 1
    return node if node >= tree.root_room else ROOT
