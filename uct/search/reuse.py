"""Tree reuse. In a duel, a subtree's busier nodes are copied to a spare tree, for the next move
or to make room. In any other game the root just moves, until half of the memory is taken.

The copy goes breadth first, and is a sound tree wherever it stops, so it can stop for the clock.
An edge whose node is left behind keeps its statistics, and grows a new node when next visited.
"""

from collections.abc import Callable
from time import perf_counter

from bandit_core.compiled import inline, kernel
from bandit_core.compiled.interop import as_word
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import copy_array
from games import Game
from games.adapters import Adapter
from games.game import AnyState

from .budget import Budget
from .chance import Outcomes
from .memory import TreeMemory
from .tree import NO_NODE, ROOT, Tree, blocks_for, node_size, set_choice

_KEPT_PULLS, _RECLAIMED_PULLS = 4, 16  # a node with fewer is not worth copying
_BLOCKS_A_SLICE = 2000


class Copying(TreeMemory):
    """The tree and its spare have half of the capacity each."""

    def enter(self, state: AnyState, seed: int, budget: Budget) -> AnyState:
        if not self._blocks:
            self._make_room(self.capacity // 2)
            self._spare = self._new_tree(self._blocks)
        if self.tree.stops_when_full or self.last_root is not None:  # a first move never copies
            self.prepare()
        return self._adapter.enter(state, seed)

    def prepare(self) -> None:
        self._copy = kernel(_copy_subtree, self._adapter.game, self.tree, self.tree, 0, 0, 0, 0)

    def follow(self, state: AnyState, deadline: float) -> bool:
        earlier, node, blocks = self.last_root, ROOT, self.tree.blocks
        actions = None if earlier is None else self._adapter.game.actions_between(earlier, state)
        for action in actions or ():
            edges = blocks["edges"].item(node)
            known = blocks["action"][node : node + blocks_for(edges)].ravel().tolist()[:edges]
            row, lane = divmod(known.index(action), LANES) if action in known else (0, -1)
            node = blocks["child"].item(node + row, lane) if lane >= 0 else NO_NODE
            if node == NO_NODE:
                return False
        if actions:
            self._keep(node, len(actions), _KEPT_PULLS, deadline)
        return actions is not None

    def reclaim(self, deadline: float) -> None:
        self._keep(ROOT, 0, _RECLAIMED_PULLS, deadline)

    def release(self) -> None:
        super().release()
        if not self._blocks:
            self._spare = self._new_tree(0)

    def _keep(self, root: int, moves_on: int, least_pulls: int, deadline: float) -> None:
        game, old, new = self._adapter.game, self.tree, self._spare
        self.tree, self._spare = new, old
        new.table.clear(moves_on)
        new.used[0] = cursor = 0
        while True:
            cursor = self._copy(game, old, new, root, least_pulls, cursor, _BLOCKS_A_SLICE)
            if cursor < 0 or perf_counter() >= deadline:
                return


class Rerooting(TreeMemory):
    def __init__(
        self, adapter: Adapter, new_tree: Callable[[int], Tree], capacity: int, outcomes: Outcomes
    ) -> None:
        super().__init__(adapter, new_tree, capacity)
        self._outcomes, self._root_key, self._is_kept = outcomes, 0, False

    def enter(self, state: AnyState, seed: int, budget: Budget) -> AnyState:
        """The root moves here, because the adapter must know whether to keep its states."""
        self._make_room(self.capacity)
        game, may_keep = self._adapter.game, self._adapter.keep_states(self.last_root is not None)
        root, self.last_root = self._adapter.enter(state, seed), None
        key = kernel(_transposition_key, game, root)(game, root)
        last_key, self._root_key = self._root_key, key
        self._is_kept = may_keep and self._move_root(last_key)
        return self.enter(state, seed, budget) if may_keep and not self._is_kept else root

    def follow(self, state: AnyState, deadline: float) -> bool:
        return self._is_kept

    def _move_root(self, last_key: int) -> bool:
        """Make the best known node with the new root's key the root, if there is one."""
        tree, key = self.tree, self._root_key
        records, used = self._outcomes.records, self._outcomes.used.item()
        if not key or 2 * tree.used.item() > len(tree.blocks) or 2 * used > len(records):
            return False
        if key == last_key:
            return True
        children = records["node"][1:used]
        nodes = children[records["key"][1:used] == key]
        if not (nodes := nodes[nodes != NO_NODE]).size:
            return False
        node = nodes[tree.blocks["pulls"][nodes].argmax()].item()
        if (size := blocks_for(tree.blocks["edges"].item(node))) > tree.root_room:
            return False
        tree.blocks[:size] = tree.blocks[node : node + size]
        # Its outcomes are now the root's alone, so no cycle may lead back to it.
        children[children == node], tree.blocks["pulls"][node] = NO_NODE, 0
        tree.table.clear(None)  # its keys hold depths below the old root
        return True


def _transposition_key(game: Game, state: AnyState) -> int:
    return as_word(game.transposition_key(state))


def _copy_subtree(
    game: Game, old: Tree, new: Tree, root: int, least_pulls: int, cursor: int, work: int
) -> int:
    """Give children to about `work` blocks from `cursor` on. The next cursor, or -1 at the end."""
    if new.used[0] == 0:
        _copy_node(game, old, new, root)
    room, end = len(new.blocks) // 2, new.used[0] + work
    while cursor < new.used[0]:
        if new.used[0] > end:
            return cursor
        head = new.blocks[cursor]
        size = node_size(game, head["edges"])
        for edge in range(head["edges"]):
            block, lane = old.blocks[head["origin"] + edge // LANES], edge % LANES
            child = block["child"][lane]
            if child == NO_NODE or old.blocks[child]["pulls"] < least_pulls:
                continue
            key = old.table.stored_key(old.blocks[child])
            copy = new.table.find(new.blocks, key)
            if copy == NO_NODE and new.used[0] + new.largest_node <= room:
                copy = _copy_node(game, old, new, child)
                new.table.enter(new.blocks, key, copy)
            new.blocks[cursor + edge // LANES]["child"][lane] = copy
        set_choice(new.blocks, cursor, size, head["choice"])
        cursor += size
        end -= size
    return -1


@inline
def _copy_node(game: Game, old: Tree, new: Tree, node: int) -> int:
    """Copy a node without its children."""
    copy, size = new.used[0] + 0, node_size(game, old.blocks[node]["edges"])
    copy_array(new.blocks[copy : copy + size], old.blocks[node : node + size])
    for block in new.blocks[copy : copy + size]:
        for lane in range(LANES):
            block["child"][lane] = NO_NODE
    new.blocks[copy]["next_node"], new.blocks[copy]["origin"] = NO_NODE, node
    new.used[0] = copy + size
    return copy
