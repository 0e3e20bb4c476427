"""A move that is sure to end the game needs no network to judge it, and no prior should hide it.

So a search with an evaluator first takes each of the root's steps, where that is a small part of
its work. The best sure ending is then the move, if it wins or if every other move looks worse.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Floats, Records, widen
from bandit_core.compiled.random import Random
from games import Game
from games.game import GameT, State

from .roles import Roles
from .tree import Tree

BLOCK_FIELDS = ("ending_value", "f8"), ("ending", "u2")
PATH_FIELDS = (("most_steps", "i8"),)
_FEW_STEPS, _SIMULATIONS_A_STEP = 10, 16


def most_steps(game: Game, simulations: int) -> int:
    """A root with more edges than this is not looked at. A duel's steps are compiled, and cheap."""
    if game.is_duel:
        return game.max_actions
    return max(_FEW_STEPS, simulations // _SIMULATIONS_A_STEP)


@inline
def find_ending(
    game: GameT,
    roles: Roles[GameT],
    tree: Tree,
    number: int,
    root: State,
    scratch: State,
    rng: Random,
) -> None:
    """Note the best sure ending of one root: its edge, and its value or else minus infinity."""
    node, path = roles.roots.start(game, number, root, scratch)[0], roles.paths[0]
    head = tree.blocks[node]
    head["ending_value"] = -math.inf
    for edge in range(head["edges"] if head["edges"] <= path["most_steps"] else 0):
        block, lane = tree.blocks[node + edge // LANES], edge % LANES
        path["nodes"][0], path["edges"][0] = node, edge
        action, link = widen(block["action"][lane]), widen(block["child"][lane])
        state = roles.roots.start(game, number, root, scratch)[1]
        state = roles.transition.step(game, tree, path, 0, action, link, state, rng)[0]
        value = roles.transition.sure_ending(game, path, state, head["player"])
        if value > head["ending_value"]:
            head["ending"], head["ending_value"] = edge, value


def knows_endings(blocks: Records) -> bool:
    return "ending" in (blocks.dtype.fields or ())


def ends_better(
    game: Game, heads: Records, means: Floats, chosen: ArrayLike, is_drawn: bool
) -> NDArray[np.bool_]:
    """For each root, whether its ending takes the place of the `chosen` edge.

    An untried edge's mean is minus infinity. Where the edge `is_drawn`, only a win replaces it.
    """
    is_other = np.arange(means.shape[1]) != heads["ending"][:, None]
    rival, value = np.where(is_other, means, -np.inf).max(1), heads["ending_value"]
    is_better = (value >= game.return_range[1]) | (value > rival) & (not is_drawn)
    return np.asarray(is_better & (heads["ending"] != chosen))
