"""UCT (Kocsis and Szepesvári 2006), for every game and rule: descend, play out, back up.

One thing is out of the textbook's order. A node's statistics change only when a simulation is
backed up through it, so its rule chooses the *next* edge right then. The choices are the same, but
the processor works on those of a whole path at once, and a descent only follows links.

The parts of `plan` are the enhancements. One that is off does nothing, and compiles to nothing.
"""

from typing import Any, TypeAlias

from bandit_core.compiled import inline
from bandit_core.compiled.random import Random
from bandit_core.rule import Rule
from games import Game

from .enhancements import Plan
from .expansion import add_node, expand
from .tree import NO_NODE, ROOT, Tree, is_full, node_size, returns_row

Leaf: TypeAlias = tuple[Any, int]  # a state, and the length of the path to it


@inline
def descend(game: Game, rule: Rule, plan: Plan, tree: Tree, state: Any, rng: Random) -> Leaf:
    """Follow each node's chosen edge, until one has no node below it."""
    node, depth, patience = ROOT, 0, plan.expand_after
    while True:
        size, tree.path[depth] = node_size(game, tree.blocks[node]["edges"]), node
        taken = plan.sharing.enter(rule, plan.lens, tree, node, size, depth, rng)
        state, child = plan.chance.step(game, rule, plan, tree, depth, taken, state, rng)
        edge, depth = taken[0], depth + 1
        is_last = plan.chance.is_at_horizon(depth)
        if is_last or plan.solver.settles(game, plan, tree, node, edge, child, state):
            return state, depth
        if child == NO_NODE:
            child = expand(game, rule, plan, tree, edge, state, depth, patience, rng)
            if child == NO_NODE:
                return state, depth
            patience = max(patience, 1)  # one new node a simulation
        node = child


@inline
def evaluate(game: Game, plan: Plan, tree: Tree, leaf: Any, depth: int, rng: Random) -> None:
    """Sample each player's return from the leaf on."""
    returns = tree.returns[returns_row(game, depth)]
    for player in range(game.players):
        returns[player] = 0.0
    plan.rave.start()
    if plan.solver.knows_returns(game, plan, tree, depth, returns):
        return
    if game.is_over(leaf):
        return plan.chance.end(game, leaf, returns)
    if plan.leaves.share() < 1:
        steps = plan.chance.steps_left(depth)
        plan.playouts.play(game, leaf, tree.actions, returns, plan.rave, rng, steps)
    plan.leaves.blend(game, plan, tree, depth, returns)


@inline
def back_up(game: Game, rule: Rule, plan: Plan, tree: Tree, depth: int, rng: Random) -> None:
    """Pay each edge of the path the return of the player who chose it, and choose again."""
    levels = plan.chance.sum_returns(game, rule, plan, tree, depth, rng)
    plan.rave.back_up(game, plan, tree, depth)
    plan.advice.learn(game, plan, tree, depth)
    sure = plan.solver.sure_above(game, plan, tree, depth)
    for level in range(levels):
        node, row = tree.path[level], 1 if level < sure else returns_row(game, level)
        size, player = node_size(game, tree.blocks[node]["edges"]), tree.blocks[node]["player"]
        reward = plan.chance.scaled(rule, tree, node, size, tree.returns[row, player])
        if size == 1:  # as most nodes are; given as a constant, that removes every loop
            plan.sharing.update(rule, plan.lens, tree, node, 1, level, reward, rng)
        else:
            plan.sharing.update(rule, plan.lens, tree, node, size, level, reward, rng)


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
    """The kernel: repeat those three steps from the unfinished `root`, copied in `scratch`.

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
