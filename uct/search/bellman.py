"""A node is worth the edge that is best for its player, not the mean of all that was tried there.

An edge is worth its outcomes' rewards and their nodes' present values (Keller and Helmert 2013).
With several players that is max-n (Luckhardt and Irani 1986).
With transpositions that is value iteration on the states that the search has met, cycles included.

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


@dataclass(frozen=True, eq=False)
class Bellman(DiscountedMean):
    sums_kept = 5
    path_fields = (("is_counted", "u1", MAX_DEPTH),)
    counts_on_descent = True

    outcomes: Outcomes

    @staticmethod
    def block_fields(players: int) -> Fields:
        values = ("worth", "f8", (players, LANES)), ("value", "f8", (players,))
        # The root's `unsolved` is the node at which the last check for a solution failed.
        return *values, ("unsolved", "u4"), ("is_solved", "u1")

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
        if self.counts_on_descent and _has_come_round(path):
            self.check_solved(game, tree)

    def check_solved(self, game: Game, tree: Tree) -> None:
        """Mark all nodes as solved, if they are. Most checks fail at once, where the last did."""
        first = node = widen(tree.blocks[ROOT]["unsolved"])
        while self.is_consistent(game, tree, node):
            node = _next_node(game, tree, node)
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
        size, mover = node_size(game, head["edges"]), head["player"]
        outcome, sums = self.outcomes.records[number], self.outcomes.sums[number]
        is_new, path["is_counted"][level] = not path["is_counted"][level], True
        outcome["counted"] += is_new
        for player in range(game.players):
            if is_new:
                sums[_PAID, player] += path["rewards"][level, player]
            later = self.later_total(tree, number, child, player)
            worth = finite(sums[_PAID, player] + game.discount * later)
            add_at(block["worth"][player], lane, worth - sums[_WORTH, player])
            sums[_WORTH, player] = worth
        self.count_visit(tree, path, level, size, sums[_WORTH, mover] / outcome["counted"], is_new)
        if head["high"] > head["low"]:
            above_low = block["worth"][mover, lane] - head["low"] * block["count"][lane]
            block["total"][lane] = above_low / (head["high"] - head["low"])
        self.value_node(game, tree, node, size)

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
        for player in range(game.players):
            total, ties = 0.0, 0
            for block in tree.blocks[node : node + size]:
                is_best = self.means(block, head["player"]) == best
                total += sum_of(where(is_best, self.means(block, player), 0))
                ties += count_bits(is_best)
            head["value"][player] = total / ties

    def means(self, block: Block, player: int) -> Lanes:
        count = load(block["count"])
        return where(count > 0, load(block["worth"][player]) / count, -math.inf)


@dataclass(frozen=True, eq=False)
class ProvenBellman(Bellman):
    """Under `MaxN`, where a proven edge is visited no more, and is worth its exact returns."""

    sampled_means = Bellman.means

    def check_solved(self, game: Game, tree: Tree) -> None:
        """`MaxN` alone says where a descent ends."""

    def means(self, block: Block, player: int) -> Lanes:
        return where(
            block["proven"], load(block["exact"][player]), self.sampled_means(block, player)
        )


@inline
def _has_come_round(path: Path) -> bool:
    """Whether the path had been at its last node before."""
    last, visits = path["nodes"][path["depth"] - 1], 0
    for level in range(path["depth"]):
        visits += path["nodes"][level] == last
    return visits > 1


@inline
def _next_node(game: Game, tree: Tree, node: int) -> int:
    """In the order in which they were made. After the last comes the root."""
    following = max(node + node_size(game, tree.blocks[node]["edges"]), tree.root_room)
    return following if following < tree.used[0] else ROOT
