"""How the tree grows: an edge gets its node once it has been visited often enough."""

from typing import Any

from bandit_core.compiled import inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import clear_record
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule, first_lanes
from games import Game

from .enhancements import Plan
from .tree import MAX_DEPTH, NO_NODE, Tree, is_full, locate, node_size


@inline
def expand(
    game: Game,
    rule: Rule,
    plan: Plan,
    tree: Tree,
    edge: int,
    state: Any,
    depth: int,
    patience: int,
    rng: Random,
) -> int:
    """The node for the path's last edge. NO_NODE if the game is over, the tree is full, or the
    edge has had fewer than `patience` visits.
    """
    node = tree.path[depth - 1]
    place, lane = locate(node, node_size(game, tree.blocks[node]["edges"]), edge)
    visits = plan.chance.earlier_visits(tree.blocks[place], lane, depth - 1)
    if game.is_over(state) or visits - plan.sharing.counts_ahead < patience or depth == MAX_DEPTH:
        return NO_NODE
    plan.sharing.lock(tree, node)
    child = plan.chance.child(tree.blocks[place], lane)  # another thread may have been first
    if child == NO_NODE:
        key = plan.transpositions.key(game, state, depth)
        child = plan.transpositions.find(tree, key)
        if child == NO_NODE:
            child = add_node(game, rule, plan, tree, state, rng)
            plan.transpositions.enter(tree, key, child)
        plan.chance.attach(tree.blocks[place], lane, depth - 1, child)
    plan.sharing.unlock(tree, node)
    return child


@inline
def add_node(game: Game, rule: Rule, plan: Plan, tree: Tree, state: Any, rng: Random) -> int:
    """A node for an unfinished state; NO_NODE if none fits."""
    if is_full(tree):
        return NO_NODE
    edges = game.checked_count(plan.actions.list(game, state, tree.actions))
    size = node_size(game, edges)
    node = plan.sharing.claim(tree, size)
    if node + size > len(tree.blocks):
        return NO_NODE
    for row in range(size):
        block = tree.blocks[node + row]
        clear_record(block)
        block["available"] = first_lanes(edges - row * LANES)
        for lane in range(LANES):
            block["action"][lane] = tree.actions[row * LANES + lane]
    tree.blocks[node]["edges"], tree.blocks[node]["player"] = edges, game.checked_player(state)
    plan.lens.open_node(game, rule, tree, node, state, rng)
    return node
