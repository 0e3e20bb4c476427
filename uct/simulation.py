"""UCT (Kocsis and Szepesvári 2006), for every game and rule: descend, play out, back up.

One thing is out of the textbook's order. A node's statistics change only when a simulation is
backed up through it, so its rule chooses the *next* edge right then. The choices are the same, but
the processor works on those of a whole path at once, and a descent only follows links.
"""

import math
from typing import Any

import numpy as np

from bandit_core.compiled import inline
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule, record
from games import Game

from .tree import MAX_DEPTH, NO_NODE, ROOT, Tree, add_node, decision_at, locate


def simulate(
    game: Game, rule: Rule, tree: Tree, root: Any, scratch: Any, rng: Random, simulations: int
) -> None:
    """Grow the tree of the unfinished state `root`, of which `scratch` is a copy."""
    if tree.used[0] == 0:
        add_node(game, tree, root, rng)
    for _ in range(simulations):
        leaf, depth = descend(game, tree, game.rewind(scratch, root), rng)
        if not game.is_over(leaf):
            game.playout(leaf, tree.actions, tree.returns[returns_row(game, depth)], rng)
        back_up(game, rule, tree, depth, rng)


@inline
def descend(game: Game, tree: Tree, state: Any, rng: Random) -> tuple[Any, int]:
    """Follow the chosen edges until one is new: the state there, and the length of the path."""
    node, depth = ROOT, 0
    while True:
        place, lane = locate(game, node, tree.blocks[node]["choice"])
        block = tree.blocks[place]
        state, rewards = game.advance(state, np.int64(block["action"][lane]), rng)
        tree.path[depth] = node
        if game.has_step_rewards:
            set_rewards(tree.returns[depth], rewards)
        depth += 1
        node = block["child"][lane]
        if node == NO_NODE:
            if block["count"][lane] == 0 or game.is_over(state) or depth == MAX_DEPTH:
                break
            node = block["child"][lane] = add_node(game, tree, state, rng)
            if node == NO_NODE:
                break
    set_rewards(
        tree.returns[returns_row(game, depth)], rewards, 0.0 if game.has_step_rewards else 1.0
    )
    return state, depth


@inline
def back_up(game: Game, rule: Rule, tree: Tree, depth: int, rng: Random) -> None:
    """Pay each edge of the path the return of the player who chose it, and choose again."""
    if game.has_step_rewards:
        for level in range(depth - 1, -1, -1):
            for player in range(game.players):
                tree.returns[level, player] += game.discount * tree.returns[level + 1, player]
    for level in range(depth):
        node = tree.path[level]
        head = tree.blocks[node]
        place, lane = locate(game, node, head["choice"])
        record(
            rule, tree.blocks[place], lane, tree.returns[returns_row(game, level), head["player"]]
        )
        head["pulls"] += 1
        floor = exploration_floor(head["pulls"], head["edges"]) if rule.needs_floor else 1.0
        head["choice"] = rule.choose(decision_at(game, tree, node), floor, rng)


@inline
def exploration_floor(pulls: int, edges: int) -> float:
    """The visits that each edge is owed, whatever the rule thinks of it.

    An edge's rewards rise as its subtree learns, so a rule that trusts early ones can drop the best
    move for good. The floor grows without limit, yet its share of all visits, `t^(-1/4) / 2`, falls
    to nothing.
    """
    return math.sqrt(pulls * math.sqrt(pulls)) / (2 * edges)


@inline
def returns_row(game: Game, depth: int) -> int:
    """The row for the rewards from `depth` on. Without step rewards, one serves all depths."""
    return depth if game.has_step_rewards else 0


@inline
def set_rewards(returns: Any, rewards: Any, weight: float = 1.0) -> None:
    for player in range(len(rewards)):
        returns[player] = weight * rewards[player]
