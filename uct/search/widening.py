"""Progressive widening (Couëtoux et al. 2011), for actions that can only be drawn.

A node starts with one action, and gains another whenever it has fewer than `visits ** exponent`.
An edge's action is a random number, which the game's adapter turns into a draw.
"""

from dataclasses import dataclass

from bandit_core.compiled.random import Random, below
from games import Game
from games.game import MOST_ACTIONS, ActionBuffer, State

from .expansion import AllActions
from .growth import add_edge
from .path import Path
from .transitions import Chance
from .tree import NO_NODE, ROOT, Tree


@dataclass(frozen=True)
class OneDraw(AllActions):
    def list(self, game: Game[State], state: State, out: ActionBuffer, rng: Random) -> int:
        out[0] = below(rng, MOST_ACTIONS)
        return 1


@dataclass(frozen=True, eq=False)
class Widening(Chance):
    plain_step = Chance.step

    exponent: float

    def begin(self, game: Game[State], tree: Tree, root: State, rng: Random) -> State:
        self.widen(game, tree, ROOT, rng)
        return root

    def step(
        self,
        game: Game[State],
        tree: Tree,
        path: Path,
        level: int,
        action: int,
        link: int,
        state: State,
        rng: Random,
    ) -> tuple[State, int, bool]:
        state, node, is_last = self.plain_step(game, tree, path, level, action, link, state, rng)
        if node != NO_NODE and not is_last:
            node = self.attach(tree, path, level, self.widen(game, tree, node, rng))
        return state, node, is_last

    def widen(self, game: Game, tree: Tree, node: int, rng: Random) -> int:
        head = tree.blocks[node]
        if head["edges"] >= (head["pulls"] + 1.0) ** self.exponent:
            return node
        return add_edge(game, tree, node, below(rng, MOST_ACTIONS))
