"""UCT (Kocsis and Szepesvári 2006), for every game and rule: descend, evaluate, back up.

Each step is left to one of the `roles`. A kernel is compiled for their classes, so an enhancement
that is off costs nothing.
"""

from bandit_core.compiled import inline
from bandit_core.compiled.random import Random
from games.game import GameT, State

from .expansion import add_node, expand
from .path import MAX_DEPTH, Path
from .roles import Roles
from .tree import NO_NODE, Tree, node_size


def simulate(
    game: GameT,
    roles: Roles[GameT],
    tree: Tree,
    root: State,
    scratch: State,
    rng: Random,
    most: int,
    work: int,
) -> int:
    """The kernel: simulate from the unfinished `root`, which is copied into `scratch` each time.

    It stops after `most` simulations, or after about as much time as `work` of them. It gives the
    number that it made.
    """
    if tree.used[0] == 0:
        add_node(game, roles, tree, root, rng)
        tree.used[0] = max(tree.used[0], tree.root_room)
    done, must_stop = 0, False
    while done < most and work > 0 and not must_stop:
        count = min(roles.roots.batch_size(tree, roles.evaluator.batch_size), most - done)
        for number in range(count):
            path = roles.paths[number]
            node, state = roles.roots.start(game, number, root, scratch)
            leaf = descend(game, roles, tree, path, node, state, rng)
            if not path["is_settled"]:
                roles.evaluator.add_leaf(game, tree.blocks, path, leaf, rng)
        roles.evaluator.evaluate(game, tree.blocks, roles.paths, count)
        for number in range(count):
            back_up(game, roles, tree, roles.paths[number], rng)
        is_proven, spent = roles.backup.solve_root(game, tree, root)
        done, work, must_stop = done + count, work - count - spent, is_proven or tree.must_stop()
    roles.backup.flush(tree)
    return done


@inline
def descend(
    game: GameT, roles: Roles[GameT], tree: Tree, path: Path, node: int, state: State, rng: Random
) -> State:
    """Follow the chosen edges until one has no node below it, and give the state there."""
    state, patience = roles.transition.begin(game, tree, state, rng), roles.expand_after
    for level in range(MAX_DEPTH):
        edge, action, link = roles.selector.select(game, tree, node, level, rng)
        path["nodes"][level], path["edges"][level] = node, edge
        state, node, is_last = roles.transition.step(
            game, tree, path, level, action, link, state, rng
        )
        is_settled = roles.backup.visit(game, tree, path, level, node, state)
        if node == NO_NODE and not (is_last or is_settled):
            node = expand(game, roles, tree, path, level, state, patience, rng)
            patience = max(patience, 1)  # one new node a simulation
        if node == NO_NODE or is_last or is_settled:
            path["depth"], path["nodes"][level + 1] = level + 1, node
            path["is_settled"] = is_settled
            break
    roles.transition.end(game, path, state)
    return state


@inline
def back_up(game: GameT, roles: Roles[GameT], tree: Tree, path: Path, rng: Random) -> None:
    """Give each edge of the path the return of the player who chose it."""
    roles.backup.review(game, tree, path)
    for level in range(path["depth"]):
        node = path["nodes"][level]
        size = node_size(game, tree.blocks[node]["edges"])
        roles.backup.update(tree, path, level, node, size)
    # In a loop of their own, more of the levels' choices overlap in the processor.
    for level in range(path["depth"]):
        node = path["nodes"][level]
        size = node_size(game, tree.blocks[node]["edges"])
        if size == 1:  # as most nodes are; given as a constant, that removes every loop
            roles.selector.after_update(tree, node, 1, rng)
        else:
            roles.selector.after_update(tree, node, size, rng)
