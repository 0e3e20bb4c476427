"""Copy a subtree's busier nodes to an empty tree: to keep it for the next move, or to make room.

The copy goes breadth first, and is a sound tree wherever it stops, so it can stop for the clock.
An edge whose node is left behind keeps its statistics, and grows a new node when next visited.
"""

from bandit_core.compiled import inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import copy_array
from games import Game

from ..tree import NO_NODE, Tree, node_size, set_choice
from .plan import Plan


def transplant(
    game: Game,
    plan: Plan,
    old: Tree,
    new: Tree,
    root: int,
    least_pulls: int,
    cursor: int,
    work: int,
) -> int:
    """Give children to about `work` blocks from `cursor` on. The next cursor, or -1 at the end."""
    if new.used[0] == 0:
        _copy(game, old, new, root)
    room, end = len(new.blocks) // 2, new.used[0] + work
    while cursor < new.used[0]:
        if new.used[0] > end:
            return cursor
        head = new.blocks[cursor]
        size = node_size(game, head["edges"])
        for edge in range(head["edges"]):
            child = old.blocks[head["origin"] + edge // LANES]["child"][edge % LANES]
            if child == NO_NODE or old.blocks[child]["pulls"] < least_pulls:
                continue
            key = plan.transpositions.key_of(old, child)
            copy = plan.transpositions.find(new, key)
            if copy == NO_NODE and new.used[0] + len(new.scores) <= room:
                copy = _copy(game, old, new, child)
                plan.transpositions.enter(new, key, copy)
            new.blocks[cursor + edge // LANES]["child"][edge % LANES] = copy
        set_choice(new, cursor, size, head["choice"])
        cursor += size
        end -= size
    return -1


@inline
def _copy(game: Game, old: Tree, new: Tree, node: int) -> int:
    """A node without its children."""
    copy, size = new.used[0] + 0, node_size(game, old.blocks[node]["edges"])
    copy_array(new.blocks[copy : copy + size], old.blocks[node : node + size])
    for block in new.blocks[copy : copy + size]:
        for lane in range(LANES):
            block["child"][lane] = NO_NODE
    new.blocks[copy]["next_node"], new.blocks[copy]["origin"] = NO_NODE, node
    new.used[0] = copy + size
    return copy
