"""UCT (Kocsis and Szepesvári 2006), for every game and rule: descend, play out, back up.

One thing is out of the textbook's order. A node's statistics change only when a simulation is
backed up through it, so its rule chooses the *next* edge right then. The choices are the same, but
the processor works on those of a whole path at once, and a descent only follows links.
"""

import math
from typing import Any

from bandit_core.compiled import inline
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule, record
from games import Game

from .tree import (
    MAX_DEPTH,
    NO_NODE,
    ROOT,
    Tree,
    add_node,
    decision_at,
    locate,
    node_size,
    set_choice,
)


def simulate(
    game: Game, rule: Rule, tree: Tree, root: Any, scratch: Any, rng: Random, simulations: int
) -> None:
    """Grow the tree of the unfinished state `root`, of which `scratch` is a copy."""
    if tree.used[0] == 0:
        add_node(game, tree, root, rng)
    for _ in range(simulations):
        leaf, depth = descend(game, tree, game.rewind(scratch, root), rng)
        evaluate(game, tree, leaf, depth, rng)
        back_up(game, rule, tree, depth, rng)


@inline
def descend(game: Game, tree: Tree, state: Any, rng: Random) -> tuple[Any, int]:
    """Follow the chosen edges until one is new: the state there, and the length of the path."""
    node, depth = ROOT, 0
    while True:
        head = tree.blocks[node]
        state, rewards = game.advance(state, widen(head["next_action"]), rng)
        tree.path[depth] = node
        if game.has_step_rewards:
            set_rewards(tree.returns[depth], rewards)
        depth += 1
        if head["next_node"] != NO_NODE:
            node = head["next_node"]
            continue
        place, lane = locate(node, node_size(game, head["edges"]), head["choice"])
        block = tree.blocks[place]
        if game.is_over(state) or block["count"][lane] == 0 or depth == MAX_DEPTH:
            break
        node = block["child"][lane] = add_node(game, tree, state, rng)
        if node == NO_NODE:
            break
    return state, depth


@inline
def evaluate(game: Game, tree: Tree, leaf: Any, depth: int, rng: Random) -> None:
    """Sample each player's return from the leaf on."""
    returns = tree.returns[returns_row(game, depth)]
    for player in range(game.players):
        returns[player] = 0.0
    if not game.is_over(leaf):
        game.playout(leaf, tree.actions, returns, rng)
    elif not game.has_step_rewards:
        set_rewards(returns, game.final_rewards(leaf))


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
        reward = tree.returns[returns_row(game, level), head["player"]]
        size = node_size(game, head["edges"])
        if size == 1:  # as most nodes are; given as a constant, that removes every loop
            update(rule, tree, node, 1, reward, rng)
        else:
            update(rule, tree, node, size, reward, rng)


@inline
def update(rule: Rule, tree: Tree, node: int, size: int, reward: float, rng: Random) -> None:
    head = tree.blocks[node]
    head["pulls"] += 1
    decision = decision_at(tree, node, size)
    place, lane = locate(node, size, head["choice"])
    record(rule, tree.blocks[place], lane, reward)
    floor = exploration_floor(decision.pulls, decision.arm_count) if rule.needs_floor else 1.0
    set_choice(tree, node, size, rule.choose(decision, floor, rng))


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
def set_rewards(returns: Any, rewards: Any) -> None:
    for player in range(len(rewards)):
        returns[player] = rewards[player]
