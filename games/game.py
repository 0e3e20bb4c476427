"""The contract of a compiled game, and the Python interface that every game gets from it."""

import contextlib
import itertools
import math
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import Compilable
from bandit_core.compiled.interop import as_floats, hash_of
from bandit_core.compiled.memory import Floats, widen
from bandit_core.compiled.origin import is_ours
from bandit_core.compiled.random import Random, below
from bandit_core.support import checks
from bandit_core.support.checks import shown

from .contents import form_of, is_same
from .features import FeatureList
from .for_search import checked_count
from .trace import Trace

State = TypeVar("State")
GameT = TypeVar("GameT", bound="Game", contravariant=True)
#: A user's own states and actions, of which nothing is known.
AnyState: TypeAlias = Any
AnyAction: TypeAlias = Any
#: A user's own object with the members of a plain game, and the random source that its steps take.
AnyRules: TypeAlias = Any
AnyRandom: TypeAlias = Any
Rewards: TypeAlias = tuple[float, ...]
ActionBuffer: TypeAlias = NDArray[np.uint16]

MOST_ACTIONS, MOST_PLAYERS = 2**16 - 1, 256
_UNUSED_RNG = checks.seeded(0)
_MOST_LINES = 1000
_PLAIN_FEATURES = 1024  # with nothing better, a move is known by its action and its player


@dataclass(frozen=True, eq=False)
class Game(Compilable, Generic[State]):
    """The base of compiled games: who moves, what they may do, and a sample of what follows.

    To write one, make a frozen dataclass that sets `players` and `max_actions`, and defines
    `initial_state`, `player`, `is_over`, `list_actions` and `advance`. The rest is optional. For
    two players and no chance, subclass `Duel` instead. To use one, call `position`, `moves` and
    `play`.

    >>> from games import below
    >>> @dataclass(frozen=True)
    ... class OneRoll(Game):
    ...     players, max_actions = 1, 2
    ...     def initial_state(self): return 0
    ...     def player(self, state): return 0
    ...     def is_over(self, state): return state == 1
    ...     def list_actions(self, state, out):
    ...         out[0], out[1] = 0, 1  # take 3, or roll a die
    ...         return 2
    ...     def advance(self, state, action, rng):
    ...         return 1, (1 + below(rng, 6) if action else 3,)
    >>> game = OneRoll()
    >>> game.moves(game.position()), game.step(game.position(), 0)
    (['0', '1'], (1, (3,)))

    Actions are whole numbers under 65,536, and *moves* are their names. A state is a number or a
    tuple of numbers and arrays. Rewards may be of any size, at any step.

    A game's rules are written once. The search compiles them, and the interpreter runs the same
    methods for `position` and `moves`, which therefore never wait for the compiler.
    """

    name: ClassVar[str] = "game"
    players: ClassVar[int] = 2
    #: The most actions that one state can offer.
    max_actions: ClassVar[int]
    discount: ClassVar[float] = 1.0
    #: How many steps a search looks ahead, and a match lasts.
    horizon: ClassVar[int | None] = None
    #: The least and the most that a player can get from any state on. Proofs come sooner with it.
    return_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    #: What the players' returns add up to from any unfinished state, if that is always the same.
    constant_sum: ClassVar[float | None] = None

    # What is known of the game beforehand. Each enhancement of the search asks for what it needs.
    has_chance: ClassVar[bool] = True
    #: Whether a player may know less than the state: others' cards, or moves made at the same time.
    has_hidden_information: ClassVar[bool] = False
    #: Whether its actions cannot be listed, but only drawn.
    samples_actions: ClassVar[bool] = False
    pays_only_at_end: ClassVar[bool] = False
    #: Whether there are two players, whose returns are from 0 to 1 and add up to 1.
    shares_one_point: ClassVar[bool] = False
    has_action_weights: ClassVar[bool] = False
    lists_outcomes: ClassVar[bool] = False
    has_own_playout: ClassVar[bool] = False
    has_informed_playout: ClassVar[bool] = False
    #: Whether its `playout` is known to be uniform, so that the search's own can take its place.
    plays_at_random: ClassVar[bool] = True
    #: Whether it is a `Duel`, and so has that class's methods.
    is_duel: ClassVar[bool] = False
    #: Whether it is one of the toolkit's own, whose indices the search need not check.
    is_trusted: ClassVar[bool] = False
    is_interpreted = True
    never_compiled = (
        *("initial_state", "copy", "key", "check_state", "feature_count", "symmetries"),
        *("show", "move_name", "parse_move", "split_moves", "why_illegal", "model_name"),
        *("observation_size", "observe", "action_count"),
    )

    def __init_subclass__(cls, **settings: object) -> None:
        super().__init_subclass__(**settings)
        cls.is_trusted = is_ours(cls)
        if {"playout", "informed_playout"} & set(vars(cls)) and "has_own_playout" not in vars(cls):
            cls.has_own_playout = True
        if "informed_playout" in vars(cls):
            cls.has_informed_playout = True
        if "playout" in vars(cls) and not cls.is_trusted:
            cls.plays_at_random = False
        if cls.name == Game.name and not cls.is_trusted:
            cls.name = cls.__name__

    # What a game must define. All but the first are compiled.

    def initial_state(self) -> State:
        """The state before the first move."""
        raise NotImplementedError

    def player(self, state: State) -> int:
        """Who moves, from 0 to `players` - 1, in any order."""
        raise NotImplementedError

    def is_over(self, state: State) -> bool:
        """Whether the game has ended."""
        raise NotImplementedError

    def list_actions(self, state: State, out: ActionBuffer) -> int:
        """Write the legal actions of an unfinished game to `out`, and count them: at least one."""
        raise NotImplementedError

    def advance(self, state: State, action: int, rng: Random) -> tuple[State, Rewards]:
        """Play a legal action: the next state and each player's reward. May reuse the arrays."""
        raise NotImplementedError

    # What a game may offer to compiled code.

    def playout(
        self,
        state: State,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        """Play an unfinished game out at random, adding each player's rewards to `returns`.

        For RAVE, call `trace.note(player, action)` at each move; without RAVE that costs nothing.
        """
        weight = 1.0
        for _ in range(steps):
            action = widen(
                buffer[below(rng, checked_count(self, self.list_actions(state, buffer)))]
            )
            trace.note(self.player(state), action)
            state, rewards = self.advance(state, action, rng)
            is_over = self.is_over(state)
            if is_over or not self.pays_only_at_end:
                self.pay(rewards, returns, weight)
            if is_over:
                return
            weight *= self.discount
        if self.shares_one_point:
            returns[0] = returns[1] = 0.5

    def informed_playout(
        self,
        state: State,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        """A `playout` that uses knowledge of the game."""
        self.playout(state, buffer, returns, trace, rng, steps)

    def for_playout(self, state: State) -> State:
        """`state`, for a playout that the search makes itself, and whose steps it will not keep."""
        return state

    def sensible_actions(self, state: State, out: ActionBuffer) -> int:
        """`list_actions`, less any that are provably no better than one that is left."""
        return self.list_actions(state, out)

    def transposition_key(self, state: State) -> int:
        """64 bits that only states with the same future share, or 0 to share with none."""
        return hash_of(state) | 1

    def action_keys(self, state: State, actions: ActionBuffer, out: ActionBuffer) -> None:
        """For each action, write a number that the same move has in every state, for RAVE."""
        for place in range(len(actions)):
            out[place] = actions[place]

    def action_weights(self, state: State, actions: ActionBuffer, out: Floats) -> None:
        """If it `has_action_weights`: write how likely each action is to be best, in any units."""

    def outcome_count(self, state: State, action: int) -> int:
        """If it `lists_outcomes`: how many different results `advance` can give."""
        return 0

    def listed_outcome(self, state: State, action: int, place: int) -> tuple[float, State, Rewards]:
        """The probability, the state and the rewards of one of those. It changes no array.

        It is called for each place in turn, right after `outcome_count`.
        """
        raise NotImplementedError

    # What a game may offer to contextual rules and `uct train`. Those given `out` are compiled.

    def features(self, state: State, actions: ActionBuffer, out: FeatureList) -> None:
        """Describe the position after each action, as its player sees it: add the features that
        hold now, then for each action call `out.next_move()` and add or remove what it changes.
        """
        for action in actions:
            out.next_move()
            out.add((widen(action) * self.players + self.player(state)) % _PLAIN_FEATURES)

    def feature_count(self) -> int:
        """How many different features there are. Each is a number under this."""
        return _PLAIN_FEATURES

    def symmetries(self) -> NDArray[np.int64]:
        """A row for each way to turn or mirror a position: the feature that each one becomes."""
        return np.arange(self.feature_count())[None]

    def action_count(self) -> int:
        """A number above every action, for a network's outputs; or 0 if the game does not say."""
        return 0

    def observe(self, state: State) -> NDArray[np.float32]:
        """The state as the player to move sees it, in the shape in which a network is to get it."""
        self.write_observation(state, seen := np.zeros(self.observation_size(), np.float32))
        return seen

    def observation_size(self) -> int:
        """How many numbers `write_observation` writes, or 0 if the game has no observation."""
        return 0

    def write_observation(self, state: State, out: NDArray[np.float32]) -> None:
        """Fill `out` with the state as the player to move sees it."""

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
        """An action as text, which `parse_move` reads."""
        return str(action)

    def parse_move(self, move: str) -> int:
        """The action that `move` names, legal or not, or a ValueError that says what moves are."""
        if not move.isdecimal():
            raise ValueError("a move is a whole number")
        return int(move)

    def split_moves(self, text: str) -> list[str]:
        """The moves in a text that holds several."""
        return re.findall(r"[^\s,;]+", text)

    def why_illegal(self, state: State, action: int) -> str:
        """The reason to give a person who tries an illegal action."""
        return "it is not legal here"

    # The Python interface. It checks its arguments and never changes a state.

    def dealt_state(self, rng: AnyRandom) -> State:
        """The state in which a real game begins. One that deals its cards draws from `rng`."""
        return self.initial_state()

    def for_player(self, state: State, player: int | None) -> State:
        """The state to search for `player`, who is by default the one to move."""
        if player is not None and not self.is_over(state) and player != self.player(state):
            raise ValueError(f"player {self.player(state)} moves here, not {shown(player)}")
        return state

    def key(self, state: State) -> Hashable:
        """Equal for states with the same stones and player to move, however they came about."""
        return state if self.is_trusted else hash_of(state)

    def actions_between(self, earlier: State, later: State) -> list[int] | None:
        """The actions, at most two, that lead from one state to the other, if any do."""
        lines: list[tuple[list[int], State]] = [([], earlier)]
        for line, state in itertools.islice(lines, _MOST_LINES):
            if is_same(state, later):
                return line
            for action in self.actions(state) if len(line) < 2 and len(lines) < _MOST_LINES else ():
                lines.append(
                    ([*line, action], self.advance(self.copy(state, 1), action, _UNUSED_RNG)[0])
                )
        return None

    def check_state(self, state: State) -> None:
        """Refuse another game's state, which compiled code would read out of bounds."""
        if form_of(state) != form_of(self.initial_state()):
            raise self._foreign_state(state)

    def actions(self, state: State) -> list[AnyAction]:
        """The legal actions; none once the game is over."""
        self.check_state(state)
        if self.is_over(state):
            return []
        buffer = np.empty(self.max_actions, np.uint16)
        return buffer[: checked_count(self, self.list_actions(state, buffer))].tolist()

    def moves(self, state: State) -> list[str]:
        """The legal moves as text; none once the game is over."""
        return [self.move_name(action) for action in self.actions(state)]

    def show(self, state: State) -> str:
        """The state as text, for the terminal."""
        return str(state)

    def view(self, state: State, player: int) -> str:
        """As text, as much of the state as `player` may know."""
        return self.show(state)

    def is_seen_by(self, state: State, action: AnyAction, player: int) -> bool:
        """Whether `player` may be told that the mover has played `action` in `state`."""
        return True

    def action_named(self, state: State, move: str) -> AnyAction:
        """The action that `move` names in `state`, legal or not."""
        return self.parse_move(str(move).strip())

    def is_legal(self, state: State, action: AnyAction) -> bool:
        """Whether `action` may be played in `state`."""
        return action in self.actions(state)

    def check_legal(self, state: State, action: AnyAction) -> None:
        """Raise a ValueError that gives the reason, unless `action` is legal."""
        if not self.is_legal(state, action):
            over = self.is_over(state)
            raise ValueError("the game is over" if over else self.why_illegal(state, action))

    def new_rng(self, seed: int | None) -> AnyRandom:
        """The random source that `step` takes."""
        return checks.seeded(seed)

    def step(self, state: State, action: AnyAction, rng: AnyRandom = None) -> tuple[State, Rewards]:
        """The state after `action`, and each player's reward."""
        self.check_legal(state, action)
        rng = self.new_rng(None) if rng is None and self.has_chance else rng
        return self.advance(self.copy(state, 1), int(action), rng)

    def play(self, state: State, move: str, rng: AnyRandom = None) -> State:
        """The state after `move`, or a ValueError that gives the reason."""
        return self.step(state, self.action_named(state, move), rng)[0]

    def position(self, moves: str | Iterable[str] = "", rng: AnyRandom = None) -> State:
        """The state after `moves`: a list, or one text with spaces or commas between them."""
        if not isinstance(moves, Iterable):
            raise ValueError(f"moves must be text or a list of moves, not {shown(moves)}")
        state = self.dealt_state(rng)
        moves = self.split_moves(moves) if isinstance(moves, str) else moves
        for number, move in enumerate(moves, 1):
            with numbered(number, move):
                state = self.play(state, move, rng)
        return state

    def pay(self, rewards: Rewards, returns: Floats, weight: float) -> None:
        """In a playout: add each player's reward, times `weight`, to their return. Compiled."""
        amounts = as_floats(rewards)
        for player in range(len(amounts)):
            returns[player] += weight * amounts[player]

    def _foreign_state(self, state: object) -> ValueError:
        return ValueError(f"not a position of {self!r}: make one with position() or play()")


@contextlib.contextmanager
def numbered(number: int, move: object) -> Iterator[None]:
    """Make an error name the move that caused it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"move {number} ({shown(move)}): {error}") from error
