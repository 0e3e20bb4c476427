"""The contract of a compiled game, and the Python interface that every game gets from it."""

import contextlib
import itertools
import math
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from bandit_core.checks import shown
from bandit_core.compiled import Compilable, inline
from bandit_core.compiled.memory import widen
from bandit_core.compiled.random import Random, below

from .features import FeatureList

State = TypeVar("State")
Rewards: TypeAlias = tuple[float, ...]
ActionBuffer: TypeAlias = NDArray[np.uint16]

_NO_RNG: Any = None
_MOST_LINES = 1000
_PLAIN_FEATURES = 1024  # with nothing better, a move is known by its action and its player
_LONGEST_PLAYOUT = 10_000  # so that a game which can go on for ever still returns


class Solution(NamedTuple):
    is_solved: bool
    value: float  # for the player to move
    moves: int  # to the end of the game, at most
    action: int
    spent: int


class SolverMemory(NamedTuple):
    table: NDArray[np.int64]  # zeros at first, kept between calls, shared by threads; 2**n long
    stack: NDArray[np.int64]  # 64 rows of 16, for one call


@dataclass(frozen=True)
class Game(Compilable, Generic[State]):
    """A generative model: who moves, what they may do, and what follows, deterministically.

    Actions are whole numbers under 65,536, and *moves* are their names. A state is a tuple of
    numbers or arrays. Each player's rewards over a game add up to between 0 and 1.

    A game's rules are written once. The search compiles them, and the interpreter runs the same
    methods for `position`, `moves` and `outcome`, which therefore never wait for the compiler.
    """

    name: ClassVar[str]
    players: ClassVar[int] = 2
    #: The most actions that one state can offer.
    max_actions: ClassVar[int]
    #: Whether a step that does not end the game can pay. If not, the search does less work.
    has_step_rewards: ClassVar[bool] = False
    discount: ClassVar[float] = 1.0

    # What a game must define. All but the first are compiled.

    def initial_state(self) -> State:
        raise NotImplementedError

    def player(self, state: State) -> int:
        """Who moves, from 0 to `players` - 1, in any order."""
        raise NotImplementedError

    def is_over(self, state: State) -> bool:
        raise NotImplementedError

    def list_actions(self, state: State, out: ActionBuffer) -> int:
        """Write the legal actions of an unfinished game to `out`, and count them: at least one."""
        raise NotImplementedError

    def advance(self, state: State, action: int, rng: Random) -> tuple[State, Rewards]:
        """Play a legal action: the next state and each player's reward. May reuse the arrays."""
        raise NotImplementedError

    def final_rewards(self, state: State) -> Rewards:
        """What the last step of a finished game paid."""
        raise NotImplementedError

    # What a game may offer to compiled code.

    def playout(
        self, state: State, buffer: ActionBuffer, returns: Any, trace: Any, rng: Random
    ) -> None:
        """Play an unfinished game out at random, adding each player's rewards to `returns`.

        For RAVE, call `trace.note(player, action)` at each move; without RAVE that costs nothing.
        """
        weight = 1.0
        for _ in range(_LONGEST_PLAYOUT):
            action = buffer[below(rng, self.list_actions(state, buffer))]
            trace.note(self.player(state), widen(action))
            state, rewards = self.advance(state, widen(action), rng)
            is_over = self.is_over(state)
            if is_over or self.has_step_rewards:
                add_rewards(returns, rewards, weight)
            if is_over:
                return
            weight *= self.discount
        if not self.has_step_rewards:
            for player in range(self.players):
                returns[player] = 1 / self.players  # cut off with no result: a draw

    def informed_playout(
        self, state: State, buffer: ActionBuffer, returns: Any, trace: Any, rng: Random
    ) -> None:
        """A `playout` that uses knowledge of the game."""
        self.playout(state, buffer, returns, trace, rng)

    def sensible_actions(self, state: State, out: ActionBuffer) -> int:
        """`list_actions`, less any that are provably no better than one that is left."""
        return self.list_actions(state, out)

    def priors(self, state: State, actions: ActionBuffer, out: Any) -> None:
        """Write to each action's row of `out` the wins and losses that it should start with."""

    def transposition_key(self, state: State) -> int:
        """64 bits that only states with the same future share, or 0 to share with none."""
        return 0

    def solving_cost(self, state: State) -> float:
        """About how many steps `solve` needs."""
        return math.inf

    def solve(self, state: State, memory: SolverMemory, budget: int, hurry: bool) -> Solution:
        """Try to solve an unfinished state in `budget` steps; in a `hurry`, just its value."""
        return Solution(False, 0.5, 0, 0, 0)

    def estimate(self, state: State) -> float:
        """A guess at the first player's result, strictly between 0 and 1, for alpha-beta."""
        return 0.5

    # What a game may offer to contextual rules and `uct train`. Only `features` is compiled.

    def features(self, state: State, actions: ActionBuffer, out: FeatureList) -> None:
        """Describe the position after each action, as its player sees it: add the features that
        hold now, then for each action call `out.next_move()` and add or remove what it changes.
        """
        for action in actions:
            out.next_move()
            out.add((widen(action) * self.players + self.player(state)) % _PLAIN_FEATURES)

    def feature_count(self) -> int:
        return _PLAIN_FEATURES

    def symmetries(self) -> NDArray[np.int64]:
        """A row for each way to turn or mirror a position: the feature that each one becomes."""
        return np.arange(self.feature_count())[None]

    def model_name(self) -> str:
        """Shared by the games that can use the same model."""
        return self.name

    # A game whose states hold arrays defines these two as well.

    def copy(self, state: State, spare_moves: int) -> State:
        """A state with its own arrays, in which `advance` can play `spare_moves` moves."""
        return state

    def rewind(self, copy: State, original: State) -> State:
        """Bring a `copy` of `original` back to it, without allocating. Compiled."""
        return original

    # Moves as text.

    def move_name(self, action: int) -> str:
        return str(action)

    def parse_move(self, move: str) -> int:
        """The action that `move` names, legal or not, or a ValueError that says what moves are."""
        if not move.isdecimal():
            raise ValueError("a move is a whole number")
        return int(move)

    def split_moves(self, text: str) -> list[str]:
        return re.findall(r"[^\s,;]+", text)

    def why_illegal(self, state: State, action: int) -> str:
        return "it is not legal here"

    # The Python interface. It checks its arguments and never changes a state.

    @property
    def is_duel(self) -> bool:
        """Whether two players share one point at the end, as solvers and value networks need."""
        return self.players == 2 and not self.has_step_rewards and self.discount == 1

    def key(self, state: State) -> Hashable:
        """Equal for states with the same stones and player to move, however they came about."""
        return state

    def actions_between(self, earlier: State, later: State) -> list[int] | None:
        """The actions, at most two, that lead from one state to the other, if any do."""
        lines: list[tuple[list[int], State]] = [([], earlier)]
        for line, state in itertools.islice(lines, _MOST_LINES):
            if state == later:
                return line
            for action in self.actions(state) if len(line) < 2 and len(lines) < _MOST_LINES else ():
                lines.append(
                    ([*line, action], self.advance(self.copy(state, 1), action, _NO_RNG)[0])
                )
        return None

    def check_state(self, state: State) -> None:
        """Refuse another game's state, which compiled code would read out of bounds."""
        if not isinstance(state, type(self.initial_state())):
            raise self._foreign_state(state)

    def actions(self, state: State) -> list[int]:
        """The legal actions; none once the game is over."""
        self.check_state(state)
        if self.is_over(state):
            return []
        buffer = np.empty(self.max_actions, np.uint16)
        return buffer[: self.list_actions(state, buffer)].tolist()

    def moves(self, state: State) -> list[str]:
        """The legal moves as text; none once the game is over."""
        return [self.move_name(action) for action in self.actions(state)]

    def outcome(self, state: State) -> Rewards | None:
        """None while the game goes on, then 1, 0.5 or 0 for each player."""
        self.check_state(state)
        return self.final_rewards(state) if self.is_over(state) else None

    def step(self, state: State, action: int, rng: Any = None) -> tuple[State, Rewards]:
        """The state after `action`, and each player's reward."""
        if action not in self.actions(state):
            over = self.is_over(state)
            raise ValueError("the game is over" if over else self.why_illegal(state, action))
        return self.advance(self.copy(state, 1), int(action), rng)

    def play(self, state: State, move: str) -> State:
        """The state after `move`, or a ValueError that gives the reason."""
        return self.step(state, self.parse_move(str(move).strip()))[0]

    def position(self, moves: str | Iterable[str] = "") -> State:
        """The state after `moves`: a list, or one text with spaces or commas between them."""
        if not isinstance(moves, Iterable):
            raise ValueError(f"moves must be text or a list of moves, not {shown(moves)}")
        state = self.initial_state()
        for number, move in enumerate(
            self.split_moves(moves) if isinstance(moves, str) else moves, 1
        ):
            with numbered(number, move):
                state = self.play(state, move)
        return state

    def _foreign_state(self, state: Any) -> ValueError:
        return ValueError(f"not a position of {self!r}: make one with position() or play()")


@contextlib.contextmanager
def numbered(number: int, move: Any) -> Iterator[None]:
    """Make an error name the move that caused it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"move {number} ({shown(move)}): {error}") from None


@inline
def add_rewards(returns: NDArray[np.float64], rewards: Rewards, weight: float) -> None:
    for player in range(len(rewards)):
        returns[player] += weight * rewards[player]
