"""What the tree search and the baselines have in common."""

import itertools
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Self

from bandit_core.support import checks
from bandit_core.support.workers import is_worker
from games import Game, PythonGame, as_game
from games.adapters.contract import MovesAtOnce
from games.adapters.generators import leaving_generators
from games.adapters.hidden_chance import HiddenChance
from games.adapters.kinds import in_turn
from games.adapters.random_start import RandomStartWarning, random_start_note
from games.adapters.sources import counting_entropy
from games.first_use import FirstUse, Found, with_enough_bits
from games.game import AnyAction, AnyState

from .budget import Budget
from .result import Progress, Result

_MOST_DEALS = 100


class Searcher:
    """Chooses moves in one game. Each `run` goes on along the random stream that `seed` starts."""

    #: The arguments that it was made with, from which a tournament's workers make their own.
    made_with: tuple[tuple[object, ...], dict[str, object]]

    def __new__(cls, *arguments: object, **keywords: object) -> Self:
        searcher = super().__new__(cls)
        searcher.made_with = arguments, keywords
        return searcher

    def __init__(self, game: object, seed: int | None = None) -> None:
        self.game = as_game(game)
        self._checked = None if self.game.is_trusted else FirstUse(self.game)
        self._is_built_in = self.game.is_trusted and not isinstance(self.game, PythonGame)
        self._rng = checks.seeded(seed)
        self._running, self._is_new = threading.Lock(), True

    def prepare(self) -> None:
        """Compile or load the machine code now. Otherwise the first `run` does, off the clock."""
        stream = self._rng.copy()
        # A game that deals its cards can be over before anyone moves.
        starts = map(self.game.dealt_state, map(self.game.new_rng, range(_MOST_DEALS)))
        with leaving_generators(self.game):
            unfinished = list(itertools.islice(itertools.filterfalse(self.game.is_over, starts), 1))
        for state in unfinished:
            self.run(state, simulations=1)
        self._rng[:] = stream

    def run(
        self,
        state: AnyState,
        simulations: int | None = None,
        seconds: float | None = None,
        *,
        player: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Search `state` for a number of `simulations` or `seconds`, whichever ends first.

        Where several players move at once, `player` says for whom to choose.
        """
        if self._is_new:
            self._is_new = False
            if note := not is_worker.is_set() and random_start_note(self.game):
                warnings.warn(note, RandomStartWarning, stacklevel=2)

        def search() -> Result:
            self._check(state)
            root, budget = self.game.for_player(state, player), self.budget(simulations, seconds)
            with self._alone():
                return self._exactly(lambda: self._search(root, budget, progress))

        return search() if self._is_built_in else self._for_game_as_it_is(search)

    def _for_game_as_it_is(self, work: Callable[[], Found]) -> Found:
        """A plain game may have been given other facts, or turn out to have simultaneous moves."""
        if not isinstance(game := self.game, PythonGame):
            return work()
        if game.has_changed():
            self._become(self._made_for(as_game(game.users_rules)))
        try:
            return work()
        except MovesAtOnce:
            self._become(self._made_for(in_turn(game.users_rules)))
            return work()

    def _made_for(self, game: Game) -> "Searcher":
        """A searcher with the same settings."""
        arguments, keywords = self.made_with
        make: Callable[..., Searcher] = type(self)
        return make(game, *arguments[1:], **{k: v for k, v in keywords.items() if k != "game"})

    def _become(self, other: "Searcher") -> None:
        other._rng[:], other._is_new = self._rng, False
        self.__dict__ = vars(other)

    def _check(self, state: AnyState) -> None:
        self.game.check_state(state)
        if self.game.is_over(state):
            raise ValueError("the game is over: there is no move to search for")

    def _alone(self) -> AbstractContextManager[bool]:
        """Two runs in the same arrays would corrupt them, and compiled code would not notice."""
        if self._running.locked():
            raise RuntimeError("this search is already running: give each thread its own")
        return self._running

    def choose(self, state: AnyState, budget: Budget) -> AnyAction:
        """The action that `run` gives, without its checks and its report."""
        state = self.game.for_player(state, None)
        return self._exactly(lambda: self._search(state, budget, None)).action

    def restart(self, seed: int | None) -> None:
        """Be as if just made with `seed`."""
        self._rng[:] = checks.seeded(seed)

    def release_memory(self) -> None:
        """Give back the memory of a large tree, which is otherwise kept for the next run."""

    def _exactly(self, attempt: Callable[[], Found]) -> Found:
        """Run compiled code, which for a user's game must be that of the game as it is now."""
        if self._is_built_in:
            return attempt()
        if self._checked and self._checked.check_again_if_changed():
            self._forget()
        stream = self._rng.copy()

        def undo() -> None:
            self._forget()
            self._rng[:] = stream

        with counting_entropy:
            while True:  # the detector trusts less each time, and in the end nothing
                try:
                    return with_enough_bits(self.game, attempt, undo)
                except HiddenChance:
                    undo()

    def _forget(self) -> None:
        """Drop all that earlier runs have found."""

    def budget(self, simulations: int | None, seconds: float | None) -> Budget:
        """The limits of one `run`, checked."""
        return Budget(simulations, seconds)

    def _search(self, state: AnyState, budget: Budget, progress: Progress | None) -> Result:
        raise NotImplementedError
