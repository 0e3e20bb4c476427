"""A search's tree as Python objects, for looking into it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Records
from games import Game, PythonGame
from games.adapters import Adapter
from games.game import AnyAction, AnyState

from .chance import Outcomes
from .tree import NO_NODE, ROOT, blocks_for


class TreeView(NamedTuple):
    game: Game
    adapter: Adapter
    blocks: Records
    outcomes: Outcomes | None
    is_current: Callable[[], bool]


class Node:
    """A position in the last run's tree, and the move that led to it.

    Attributes:
        visits: The simulations that have come through it.
        mean: Their mean return for the player who made the move. None at the root, and if untried.
        prior: The move's prior probability. None where the search has none.
    """

    def __init__(
        self,
        view: TreeView,
        node: int | None,
        state: Callable[[], AnyState],
        visits: int,
        mean: float | None = None,
        prior: float | None = None,
    ) -> None:
        self._view, self._node, self._state = view, node, state
        self.visits, self.mean, self.prior = visits, mean, prior

    def __repr__(self) -> str:
        return f"Node(visits={self.visits}, mean={self.mean}, prior={self.prior})"

    @functools.cached_property
    def children(self) -> dict[str, "Node"]:
        """A node for each move, the most visited first. Below chance, for its commonest outcome."""
        game, blocks = self._view.game, self._view.blocks
        if not self._view.is_current():
            raise ValueError("this node is from an earlier run: take search.tree again")
        if self._node is None:
            return {}
        state, head, names = self._state(), blocks[self._node], blocks.dtype.names or ()
        if state is None and isinstance(game, PythonGame):  # the moves could not be named
            return {}
        numbers = blocks["action"][self._node :][: blocks_for(int(head["edges"]))].ravel().tolist()
        adapter, numbers = self._view.adapter, numbers[: head["edges"]]
        is_root = self._node == ROOT
        actions = adapter.root_actions(numbers) if is_root else adapter.actions_in(state, numbers)
        low, span = (0, 1) if game.shares_one_point else (head["low"], head["high"] - head["low"])
        children = {}
        for edge, action in enumerate(actions):
            block, lane = blocks[self._node + edge // LANES], edge % LANES
            visits = block["count"].item(lane)
            mean = float(low + span * block["total"][lane] / visits) if visits else None
            prior = block["prior"].item(lane) if "prior" in names else None
            below = self._below(block["child"].item(lane), state, action)
            children[game.move_name(action)] = Node(self._view, *below, visits, mean, prior)
        return dict(sorted(children.items(), key=lambda item: -item[1].visits))

    def _below(
        self, link: int, state: AnyState, action: AnyAction
    ) -> tuple[int | None, Callable[[], AnyState]]:
        view, is_certain, key = self._view, True, 0
        if view.outcomes and link:
            records, numbers = view.outcomes.records, [link]
            while following := records["next"].item(numbers[-1]):
                numbers.append(following)
            best = records[max(numbers, key=records["visits"].item)]
            link, is_certain, key = int(best["node"]), bool(best["is_certain"]), int(best["key"])

        def state_below() -> AnyState:
            kept = view.adapter.state_with(key) if key else None
            can_replay = kept is None and is_certain and state is not None
            return view.game.step(state, action)[0] if can_replay else kept

        return None if link == NO_NODE else link, state_below


def root_node(view: TreeView, state: AnyState) -> Node:
    return Node(view, ROOT, lambda: state, view.blocks["pulls"].item(ROOT))
