"""UCT (Kocsis and Szepesvári 2006), for every game and rule: descend, play out, back up.

One thing is out of the textbook's order. A node's statistics change only when a simulation is
backed up through it, so its rule chooses the *next* edge right then. The choices are the same, but
the processor works on those of a whole path at once, and a descent only follows links.

The parts of `plan` are the enhancements. One that is off does nothing, and compiles to nothing.
"""

from typing import Any

from bandit_core.compiled import inline
from bandit_core.compiled.lanes import ALL_LANES, LANES
from bandit_core.compiled.memory import clear_record
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule
from games import Game

from .enhancements import Plan
from .tree import MAX_DEPTH, NO_NODE, ROOT, Tree, is_full, locate, node_size, returns_row


def simulate(
    game: Game,
    rule: Rule,
    plan: Plan,
    tree: Tree,
    root: Any,
    scratch: Any,
    rng: Random,
    most: int,
    work: int,
) -> int:
    """Grow the tree of the unfinished state `root`, of which `scratch` is a copy.

    Stops after `most` simulations, or after about as much time as `work` of them; counts them.
    """
    if tree.used[0] == 0:
        add_node(game, rule, plan, tree, root, rng)
    done = 0
    while done < most and work > 0:
        leaf, depth = descend(game, rule, plan, tree, game.rewind(scratch, root), rng)
        evaluate(game, plan, tree, leaf, depth, rng)
        back_up(game, rule, plan, tree, depth, rng)
        done, work = done + 1, work - 1 - plan.solver.work_on_root(game, plan, tree, root)
        needs_room = plan.reclaims and is_full(tree)
        if needs_room or plan.solver.is_done(tree) or plan.sharing.must_stop():
            break
    plan.sharing.finish(rule, tree)
    return done


@inline
def descend(
    game: Game, rule: Rule, plan: Plan, tree: Tree, state: Any, rng: Random
) -> tuple[Any, int]:
    """Follow the chosen edges until one is new: the state there, and the length of the path."""
    node, depth, patience = ROOT, 0, plan.expand_after
    while True:
        size = node_size(game, tree.blocks[node]["edges"])
        taken = plan.sharing.enter(rule, plan.lens, tree, node, size, depth, rng)
        edge, tree.path[depth] = taken[0], node
        state, child = plan.chance.step(game, rule, plan, tree, depth, taken, state, rng)
        depth += 1
        if plan.chance.is_at_horizon(depth):
            break
        if plan.solver.settles(game, plan, tree, node, edge, child, state):
            break
        if child == NO_NODE:
            place, lane = locate(node, size, edge)
            visits = plan.chance.earlier_visits(tree.blocks[place], lane, depth - 1)
            is_young = visits - plan.sharing.counts_ahead < patience
            if game.is_over(state) or is_young or depth == MAX_DEPTH:
                break
            child = expand(game, rule, plan, tree, node, edge, state, depth, rng)
            patience = max(patience, 1)  # one new node a simulation
            if child == NO_NODE:
                break
        node = child
    return state, depth


@inline
def evaluate(game: Game, plan: Plan, tree: Tree, leaf: Any, depth: int, rng: Random) -> None:
    """Sample each player's return from the leaf on."""
    returns = tree.returns[returns_row(game, depth)]
    for player in range(game.players):
        returns[player] = 0.0
    plan.rave.start()
    if plan.solver.knows_returns(game, plan, tree, depth, returns):
        return
    if not game.is_over(leaf):
        if plan.leaves.share() < 1:
            steps = plan.chance.steps_left(depth)
            plan.playouts.play(game, leaf, tree.actions, returns, plan.rave, rng, steps)
        plan.leaves.blend(game, plan, tree, depth, returns)
    else:
        plan.chance.end(game, leaf, returns)


@inline
def back_up(game: Game, rule: Rule, plan: Plan, tree: Tree, depth: int, rng: Random) -> None:
    """Pay each edge of the path the return of the player who chose it, and choose again."""
    levels = plan.chance.sum_returns(game, rule, plan, tree, depth, rng)
    plan.rave.back_up(game, plan, tree, depth)
    plan.advice.learn(game, plan, tree, depth)
    sure = plan.solver.sure_above(game, plan, tree, depth)
    for level in range(levels):
        node = tree.path[level]
        head = tree.blocks[node]
        reward = tree.returns[1 if level < sure else returns_row(game, level), head["player"]]
        size = node_size(game, head["edges"])
        reward = plan.chance.scaled(rule, tree, node, size, reward)
        if size == 1:  # as most nodes are; given as a constant, that removes every loop
            plan.sharing.update(rule, plan.lens, tree, node, 1, level, reward, rng)
        else:
            plan.sharing.update(rule, plan.lens, tree, node, size, level, reward, rng)


@inline
def expand(
    game: Game,
    rule: Rule,
    plan: Plan,
    tree: Tree,
    node: int,
    edge: int,
    state: Any,
    depth: int,
    rng: Random,
) -> int:
    """Give an edge its node; NO_NODE if the tree is full."""
    place, lane = locate(node, node_size(game, tree.blocks[node]["edges"]), edge)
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
        block["available"] = ALL_LANES >> max((row + 1) * LANES - edges, 0)
        for lane in range(LANES):
            block["action"][lane] = tree.actions[row * LANES + lane]
    tree.blocks[node]["edges"], tree.blocks[node]["player"] = edges, game.checked_player(state)
    plan.lens.open_node(game, rule, tree, node, state, rng)
    return node
