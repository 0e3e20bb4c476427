"""Proofs for any number of players and any rewards (max-n; Luckhardt and Irani 1986).

Each player takes their best edge, and draws lots among equal ones. So a tie gives the other players
the mean over its edges.

An edge is *settled* when all that can follow it is known and settled. A node is settled when all
its edges are, or when one wins: it gives the node's player the most that the game can. But an edge
that is still open may win as well, and pay the others differently. So a settled return is not
always *exact*. A node's is exact for

- its player, if an edge is exact for them and wins; and then for all, if a constant sum says so;
- any player, if all edges are exact for the node's player, and the best are exact for this one;
- any player for whom all edges are exact and equal, since the choice then makes no difference.

The search relies on settled returns at once, and goes back to those that are not exact when there
is nothing else to do, and now and then before. A node is *proven* when its player's is exact.

`solver` does the same for a duel, in far less memory.
"""

import math
from dataclasses import dataclass
from typing import Self

from bandit_core.compiled import Compilable, compiled_once, inline
from bandit_core.compiled.bits import count_bits
from bandit_core.compiled.lanes import LANES, largest, load, maximum, spread, sum_of, where
from bandit_core.compiled.memory import Fields, Records, widen
from bandit_core.rule import Block, first_lanes
from games import Game
from games.game import State

from ..evaluators.bounds import Bounds
from .backup import DiscountedMean, discount
from .chance import ENDED, LISTED_REWARDS, Outcomes
from .path import Path
from .tree import NO_NODE, ROOT, Tree, node_size

_ROUNDING_ERROR = 1e-12  # returns that differ by less than this share are equal
_VISITS_TO_RETURN = 16  # for each edge of a node, before those that are not exact get another


@dataclass(frozen=True, eq=False)
class MaxN(Compilable):
    """Proves what it can, and leaves the edges' statistics to the `inner` back-up."""

    inner: DiscountedMean
    outcomes: Outcomes
    bounds: Bounds
    win_decides_all: bool  # whether one player's win leaves each other player only one return

    @classmethod
    def new(cls, inner: DiscountedMean, outcomes: Outcomes, game: Game) -> Self:
        (least, most), total, others = game.return_range, game.constant_sum, game.players - 1
        decides = total is not None and (others == 1 or total - most <= others * least)
        return cls(inner, outcomes, Bounds.of(game), decides)

    @staticmethod
    def block_fields(players: int) -> Fields:
        """`proven` is the mask of the settled lanes, and each player has a mask of the `exact`."""
        edges = ("returns", "f8", (players, LANES)), ("moves", "u2", LANES)
        masks = ("proven", "u1"), ("exact", "u1", (players,))
        best = ("best_value", "f8", (players,)), ("best", "u2"), ("is_exact", "u1", (players,))
        flags = "has_best", "is_settled", "is_proven", "is_exact_for_all"
        return *edges, *best, *masks, *((name, "u1") for name in flags)

    def visit(
        self, game: Game[State], tree: Tree, path: Path, level: int, child: int, state: State
    ) -> bool:
        """The path ends at a node that is exact for all."""
        self.inner.visit(game, tree, path, level, child, state)
        if child == NO_NODE or not tree.blocks[child]["is_exact_for_all"]:
            return False
        for player in range(game.players):
            path["values"][player] = tree.blocks[child]["best_value"][player]
        return True

    def review(self, game: Game, tree: Tree, path: Path) -> None:
        """Carry proofs up. Settled edges are chosen no more, but they still set their node's least
        value, so the levels above one where that is so get the settled returns.
        """
        for level in range(path["depth"] - 1, -1, -1):
            node, below = path["nodes"][level], path["nodes"][level + 1]
            edge = path["edges"][level]
            was_settled = tree.blocks[node + edge // LANES]["proven"] >> edge % LANES & 1 != 0
            if was_settled or below == NO_NODE or tree.blocks[below]["is_settled"]:
                self.settle(game, tree, node, edge, was_settled)
        self.inner.review(game, tree, path)
        for level in range(path["depth"] - 1, 0, -1):
            node, edge = path["nodes"][level], path["edges"][level]
            head, block, lane = tree.blocks[node], tree.blocks[node + edge // LANES], edge % LANES
            if head["has_best"]:
                visits, span = block["count"][lane], head["high"] - head["low"]
                total = head["low"] * visits + span * block["total"][lane]
                mean = (total + path["returns"][level, head["player"]]) / (visits + 1)
                if head["is_settled"] or mean < head["best_value"][head["player"]]:
                    for player in range(game.players):
                        path["values"][player] = head["best_value"][player]
                    discount(game, path, level)

    @compiled_once
    def settle(self, game: Game, tree: Tree, node: int, edge: int, was_settled: bool) -> None:
        """Bring an edge and its node up to date with the nodes below."""
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        if self.is_known(tree, widen(block["child"][lane])):
            self.add_up(game, tree, block, lane)
            block["proven"] |= 1 << lane
            block["available"] &= ~(1 << lane)
        elif was_settled:  # what looked like a win below was not one
            block["proven"] &= ~(1 << lane)
            block["available"] |= 1 << lane
            for player in range(game.players):
                block["exact"][player] &= ~(1 << lane)
        else:
            return
        self.judge(game, tree.blocks[node : node + node_size(game, tree.blocks[node]["edges"])])

    def is_known(self, tree: Tree, number: int) -> bool:
        """Whether an edge's outcomes, from `number` on, are all that it has, and all settled."""
        if not (number and self.outcomes.records[number]["is_listed"]):
            return False
        while number:
            outcome = self.outcomes.records[number]
            child = outcome["node"]
            if not (outcome["key"] == ENDED or (child and tree.blocks[child]["is_settled"])):
                return False
            number = widen(outcome["next"])
        return True

    def add_up(self, game: Game, tree: Tree, block: Block, lane: int) -> None:
        """An edge's returns are the mean of its outcomes'."""
        number, moves = widen(block["child"][lane]), 0
        for player in range(game.players):
            block["returns"][player, lane] = 0
            block["exact"][player] |= 1 << lane
        while number:
            outcome = self.outcomes.records[number]
            child, weight = widen(outcome["node"]), outcome["probability"] * game.discount
            below = tree.blocks[child]
            for player in range(game.players):
                later = weight * below["best_value"][player] if child else 0.0
                paid = self.outcomes.sums[number, LISTED_REWARDS, player]
                block["returns"][player, lane] += paid + later
                if child and not below["is_exact"][player]:
                    block["exact"][player] &= ~(1 << lane)
            if child:
                best = below["best"]
                moves = max(moves, widen(tree.blocks[child + best // LANES]["moves"][best % LANES]))
            number = widen(outcome["next"])
        block["moves"][lane] = min(moves + 1, 2**16 - 1)
        total = size = 0.0
        for player in range(game.players):
            value = block["returns"][player, lane]
            if not self.bounds.hold(value):
                raise ValueError("the game has paid a return outside its return_range")
            total, size = total + value, size + abs(value)
        if self.bounds.breaks_sum(total, size):
            raise ValueError("the game has paid returns that do not add up to its constant_sum")

    def judge(self, game: Game, blocks: Records) -> None:
        """Work out all that a node's head says, from its settled edges."""
        head, settled, is_open = blocks[0], 0, False
        for block in blocks:
            settled += count_bits(widen(block["proven"]))
            is_open |= block["available"] & ~block["proven"] != 0
        head["has_best"] = settled > 0
        mover, top = head["player"], _highest(blocks, head["player"], 1.0)
        error = _ROUNDING_ERROR * max(abs(top), abs(head["low"]), abs(head["high"]))
        is_won, is_complete = False, settled == head["edges"]
        for block in blocks if settled else blocks[:0]:
            is_won |= _at_least(block, mover, self.bounds.most - error) & block["exact"][mover] != 0
        knows_choice = is_complete and _are_exact(blocks, mover, mover, -math.inf)
        head["is_exact_for_all"] = True
        for player in range(game.players):
            is_exact = is_won and (player == mover or self.win_decides_all)
            is_exact = is_exact or (knows_choice and _are_exact(blocks, player, mover, top - error))
            if is_complete and not is_exact and _are_exact(blocks, player, mover, -math.inf):
                high, low = _highest(blocks, player, 1.0), -_highest(blocks, player, -1.0)
                is_exact = high - low <= _ROUNDING_ERROR * abs(high)
            head["is_exact"][player] = is_exact
            head["is_exact_for_all"] &= is_exact
            head["best_value"][player] = _mean(blocks, player, mover, top - error)
        head["best_value"][mover], head["is_proven"] = top, head["is_exact"][mover]
        head["is_settled"] = settled > 0 and (top >= self.bounds.most - error or not is_open)
        self.choose_best(game, blocks, self.bounds.most - error if is_won else top, is_won)
        for row in range(len(blocks) if head["is_settled"] else 0):
            lanes = first_lanes(head["edges"] - row * LANES)
            done = 0 if head["is_exact_for_all"] else _exact_for_all(blocks[row])
            blocks[row]["available"] = lanes & ~done

    def choose_best(self, game: Game, blocks: Records, least: float, must_be_exact: bool) -> None:
        """Of the edges that are worth `least` or more, a player wins fastest or loses slowest."""
        mover, soonest = blocks[0]["player"], math.inf
        for row in range(len(blocks)):
            block = blocks[row]
            lanes = _at_least(block, mover, least)
            lanes &= block["exact"][mover] if must_be_exact else lanes
            for lane in range(LANES if lanes else 0):
                value = block["returns"][mover, lane]
                is_loss = value <= self.bounds.least or value < max(block["returns"][:, lane])
                moves = widen(block["moves"][lane]) * (-1 if is_loss else 1) + is_loss * 2**17
                if lanes >> lane & 1 and moves < soonest:
                    blocks[0]["best"], soonest = row * LANES + lane, moves

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        self.inner.update(tree, path, level, node, size)
        head = tree.blocks[node]
        if head["has_best"] and head["pulls"] % (_VISITS_TO_RETURN * head["edges"]) == 0:
            for block in tree.blocks[node : node + size]:
                block["available"] |= block["proven"] & ~_exact_for_all(block)

    def solve_root(self, game: Game[State], tree: Tree, root: State) -> tuple[bool, int]:
        return tree.blocks[ROOT]["is_proven"] != 0, 0

    def flush(self, tree: Tree) -> None:
        pass

    def reset(self, forget: bool) -> None:
        pass


@inline
def _exact_for_all(block: Block) -> int:
    lanes = widen(block["proven"])
    for own in block["exact"]:
        lanes &= widen(own)
    return lanes


@inline
def _at_least(block: Block, player: int, least: float) -> int:
    """The settled lanes that give a player `least` or more."""
    return (load(block["returns"][player]) >= least) & widen(block["proven"])


@inline
def _highest(blocks: Records, player: int, sign: float) -> float:
    """Of a player's settled returns, each times `sign`."""
    best = spread(-math.inf)
    for block in blocks:
        own = sign * load(block["returns"][player])
        best = maximum(where(block["proven"], own, -math.inf), best)
    return sum_of(where(1, largest(best), 0))


@inline
def _mean(blocks: Records, player: int, mover: int, least: float) -> float:
    """A player's mean return by the edges that give the mover `least` or more."""
    total, count = 0.0, 0
    for block in blocks:
        lanes = _at_least(block, mover, least)
        total += sum_of(where(lanes, load(block["returns"][player]), 0))
        count += count_bits(lanes)
    return total / max(count, 1)


@inline
def _are_exact(blocks: Records, player: int, mover: int, least: float) -> bool:
    """Whether those same edges are all exact for the player."""
    inexact = 0
    for block in blocks:
        inexact |= _at_least(block, mover, least) & ~widen(block["exact"][player])
    return inexact == 0
