"""The roles that the search calls. Each has a textbook class, and others that enhance it.

Only the loop holds them all. They tell each other what they must through the path and the tree, in
which a role may ask for `block_fields` and `path_fields` of its own. `reset` runs in Python, before
each new tree; its `forget` says that nothing learnt so far may be used again.
"""

from dataclasses import dataclass
from typing import Generic, Protocol

from bandit_core.compiled import Compilable
from bandit_core.compiled.memory import Floats, Records
from bandit_core.compiled.random import Random
from games.game import ActionBuffer, GameT, State

from ..evaluators import Evaluator
from .path import Path
from .roots import ManyRoots, OneRoot
from .tree import Tree


class Selector(Protocol[GameT]):
    """Chooses the edge to take from a node, by a bandit rule."""

    def open(self, game: GameT, tree: Tree, node: int, weights: Floats, rng: Random) -> None:
        """Make a new node ready. `weights` says how likely each edge is to be the best."""

    def select(
        self, game: GameT, tree: Tree, node: int, level: int, rng: Random
    ) -> tuple[int, int, int]:
        """The edge, its action, and the link below it, which only the transition can read."""

    def after_update(self, tree: Tree, node: int, size: int, rng: Random) -> None:
        """The statistics of a node of `size` blocks have changed."""


class Transition(Protocol[GameT]):
    """Plays an action, and knows which node stands for what follows."""

    def begin(self, game: GameT, tree: Tree, root: State, rng: Random) -> State:
        """The state from which a simulation starts, given a copy of the root's."""

    def step(
        self,
        game: GameT,
        tree: Tree,
        path: Path,
        level: int,
        action: int,
        link: int,
        state: State,
        rng: Random,
    ) -> tuple[State, int, bool]:
        """The next state, its node or NO_NODE, and whether the path has reached the horizon."""

    def earlier_visits(self, tree: Tree, path: Path, level: int) -> int:
        """How often the step at `level` has been taken before, with this outcome."""

    def attach(self, tree: Tree, path: Path, level: int, child: int) -> int:
        """Make `child` the node below that step, and give it; or give the one that is there."""

    def end(self, game: GameT, path: Path, leaf: State) -> None:
        """Write the path's `steps_left`, and its `values` if the game is over."""

    def sure_ending(self, game: GameT, path: Path, state: State, player: int) -> float:
        """A player's reward if the path's first step, to `state`, is sure to end the game.

        If not, minus infinity.
        """

    def only_child(self, link: int) -> int:
        """The node below an edge, if the edge has been seen to lead nowhere else."""

    def reset(self, forget: bool) -> None: ...


class Backup(Protocol[GameT]):
    """Turns a leaf's values into the statistics of the edges above it."""

    def visit(
        self, game: GameT, tree: Tree, path: Path, level: int, child: int, state: State
    ) -> bool:
        """See a step of the descent. True if that settles the path's `values`, and so ends it."""

    def review(self, game: GameT, tree: Tree, path: Path) -> None:
        """Do all that needs the whole path, now that its `values` are known."""

    def update(self, tree: Tree, path: Path, level: int, node: int, size: int) -> None:
        """Update the edge that the path took from `node`, which has `size` blocks."""

    def solve_root(self, game: GameT, tree: Tree, root: State) -> tuple[bool, int]:
        """Whether the root is proven, and how many simulations' time has gone on proofs."""

    def flush(self, tree: Tree) -> None:
        """Write any updates that have been put off."""

    def reset(self, forget: bool) -> None: ...


class ActionSource(Protocol[GameT]):
    """Decides which actions a new node gets."""

    def list(self, game: GameT, state: State, out: ActionBuffer, rng: Random) -> int: ...

    def available(self, listed: int) -> int:
        """How many of those just listed, from the first on, may be chosen from the start."""


@dataclass(frozen=True, eq=False)
class Roles(Compilable, Generic[GameT]):
    """One thread's roles and working space. The fifth role, `Sync`, belongs to the tree."""

    selector: Selector[GameT]
    transition: Transition[GameT]
    evaluator: Evaluator[GameT]
    backup: Backup[GameT]
    action_source: ActionSource[GameT]
    roots: OneRoot | ManyRoots
    expand_after: int  # the visits that an edge needs before it gets a node
    paths: Records  # one for each leaf that the evaluator takes at once
    actions: ActionBuffer  # those of the newest node
    weights: Floats  # how likely each of those is to be the best
