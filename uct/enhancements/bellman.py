"""For one player: a node is worth its best edge, not the mean of all that was tried there.

An edge is worth its outcomes' rewards and their nodes' present values (Keller and Helmert 2013).
With transpositions that is value iteration on the states that the search has met, cycles included.
"""

import math
from dataclasses import dataclass
from typing import Any

from bandit_core.compiled.lanes import LANES, add_at, largest, load, maximum, spread, sum_of, where
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule, record
from games import Game

from ..tree import NO_NODE, Tree, decision_at, exploration_floor, locate, node_size, set_choice
from . import scale
from .chance import Chance

_OUTCOME, _EDGE, _IS_COUNTED = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Bellman(Chance):
    fields = (*Chance.fields, ("worth", "f8", LANES), ("value", "f8"))

    is_timeless: bool  # a state is worth the same at any depth

    def step(
        self,
        game: Game,
        rule: Rule,
        plan: Any,
        tree: Tree,
        level: int,
        taken: Any,
        state: Any,
        rng: Random,
    ) -> tuple[Any, int]:
        """A known step counts at once: the path may come round again, and must then choose anew."""
        state, child = self.sample(game, tree, level, taken, state, rng)
        self.trail[level, _IS_COUNTED] = False
        if child != NO_NODE:
            self.revalue(game, rule, plan, tree, level, rng)
        return state, child

    def steps_left(self, depth: int) -> int:
        return self.horizon if self.is_timeless else self.horizon - depth

    def sum_returns(
        self, game: Game, rule: Rule, plan: Any, tree: Tree, depth: int, rng: Random
    ) -> int:
        last = self.outcomes[self.trail[depth - 1, _OUTCOME]]
        last["played_out"] += tree.returns[depth, 0]
        last["playouts"] += 1
        for level in range(depth - 1, -1, -1):
            self.revalue(game, rule, plan, tree, level, rng)
        self.discount(game, tree, depth)
        return 0

    def revalue(
        self, game: Game, rule: Rule, plan: Any, tree: Tree, level: int, rng: Random
    ) -> None:
        node, outcome = tree.path[level], self.outcomes[self.trail[level, _OUTCOME]]
        size = node_size(game, tree.blocks[node]["edges"])
        place, lane = locate(node, size, self.trail[level, _EDGE])
        head, block, child = tree.blocks[node], tree.blocks[place], outcome["node"]
        later = (
            tree.blocks[child]["value"] if child else outcome["played_out"] / outcome["playouts"]
        )
        is_new, self.trail[level, _IS_COUNTED] = not self.trail[level, _IS_COUNTED], True
        if is_new:
            outcome["counted"] += 1
            outcome["paid"] += tree.returns[level, 0]
        target = outcome["paid"] / outcome["counted"] + game.discount * later
        add_at(block["worth"], lane, outcome["counted"] * target - outcome["worth"])
        outcome["worth"] = outcome["counted"] * target
        share = scale.admit(rule, tree, node, size, target)
        if is_new:
            record(rule, block, lane, share)
            head["pulls"] += 1
        if head["high"] > head["low"]:
            above_low = block["worth"][lane] - head["low"] * block["count"][lane]
            block["total"][lane] = above_low / (head["high"] - head["low"])
        best = spread(-math.inf)
        for each in tree.blocks[node : node + size]:
            count = load(each["count"])
            best = maximum(where(count > 0, load(each["worth"]) / count, -math.inf), best)
        head["value"] = sum_of(largest(best)) / LANES
        # An edge that is left alone keeps a stale value, so here every rule needs the floor.
        decision = decision_at(tree, plan.lens, node, size)
        floor = exploration_floor(decision.pulls, decision.arm_count)
        set_choice(tree, node, size, rule.choose(decision, floor, rng))
