"""Monte Carlo tree search from Python. The algorithm itself is in `simulation`."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, Self

from bandit_core import UCB1, Rule, checks
from bandit_core.compiled import kernel
from games import Game

from .budget import Budget
from .presets import strongest_settings
from .reading import FinalChoice, summarise, trace_line
from .result import Progress, Result
from .searcher import Searcher
from .simulation import simulate
from .tree import MAX_DEPTH, Tree, block_type, blocks_for, new_tree

DEFAULT_MEMORY_MB = 512
_KEPT_BYTES = 16 * 2**20
_PROGRESS_SECONDS = 0.1
_TEXTBOOK_POLICY = UCB1()


class Search(Searcher):
    """Textbook UCT: `policy` at every node, one new leaf and one random playout a simulation, and
    the most visited move at the end. A tree of `memory_mb` stops growing but keeps simulating.

    >>> from games import ConnectFour
    >>> game = ConnectFour()
    >>> result = Search(game, policy=UCB1(), seed=0).run(game.position("112233"), simulations=1000)
    >>> result.move, result.value, result.simulations
    ('4', 1.0, 1000)
    """

    _ranking = FinalChoice()

    def __init__(
        self,
        game: Game,
        policy: Rule = _TEXTBOOK_POLICY,
        seed: int | None = None,
        *,
        memory_mb: float = DEFAULT_MEMORY_MB,
    ) -> None:
        super().__init__(game, seed)
        if not isinstance(policy, Rule):
            raise ValueError(f"policy must be a rule such as UCB1(), not {checks.shown(policy)}")
        self._policy = policy.for_tree()
        memory = checks.number("memory_mb", memory_mb, 0.01, 500_000) * 2**20
        self._capacity = int(memory // block_type(policy).itemsize)
        if self._capacity < blocks_for(game.max_actions):
            raise ValueError(f"memory_mb={memory_mb} is too little for one node of this game")
        self._tree: Tree | None = None
        self._kernels: tuple[Callable[..., Any], ...] = ()

    @classmethod
    def best(cls, game: Game, seed: int | None = None, threads: int = 1, **settings: Any) -> Self:
        """The strongest search that we have measured for `game`; `settings` override its own."""
        if threads != 1:
            raise ValueError(f"the search runs on one thread, not {checks.shown(threads)}")
        return cls(game, seed=seed, **strongest_settings(game) | settings)

    @property
    def policy(self) -> Rule:
        return self._policy

    @property
    def memory_bytes(self) -> int:
        """The size of the last run's tree."""
        return int(self._tree.used[0]) * self._tree.blocks.itemsize if self._tree else 0

    def choose(self, state: Any, budget: Budget) -> int:
        tree, _ = self._grow(state, budget, None)
        self._kernels[1](self.game, self._ranking, tree, self._rng.copy())
        return tree.path.item(0)

    def release_memory(self) -> None:
        if self.memory_bytes > _KEPT_BYTES:
            self._tree = None

    def _search(self, state: Any, budget: Budget, progress: Progress | None) -> Result:
        return self._result(*self._grow(state, budget, progress))

    def _grow(self, state: Any, budget: Budget, progress: Progress | None) -> tuple[Tree, float]:
        """The tree, and the time at which it was started."""
        game, tree = self.game, self._empty_tree(budget)
        arguments = game, self._policy, tree, state, game.copy(state, MAX_DEPTH), self._rng
        self._kernels = self._kernels or (
            kernel(simulate, *arguments, 1),
            kernel(trace_line, game, self._ranking, tree, self._rng),
        )
        start = reported = perf_counter()
        for simulations in budget.slices(start):
            self._kernels[0](*arguments, simulations)
            if progress and perf_counter() - reported >= _PROGRESS_SECONDS:
                progress(self._result(tree, start))
                reported = perf_counter()
        return tree, start

    def _empty_tree(self, budget: Budget) -> Tree:
        needed = min(self._capacity, (budget.simulations + 1) * blocks_for(self.game.max_actions))
        if self._tree is None or len(self._tree.blocks) < needed:
            self._tree = None  # freed first, so that the cap holds
            self._tree = new_tree(self.game, self._policy, needed)
        self._tree.used[0] = 0
        return self._tree

    def _result(self, tree: Tree, start: float) -> Result:
        # Ties draw from a copy of the stream, so that watching a search does not change it.
        length = self._kernels[1](self.game, self._ranking, tree, self._rng.copy())
        line = tree.path[:length].tolist()
        return summarise(self.game, self._ranking, tree, line, perf_counter() - start)
