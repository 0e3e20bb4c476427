"""Go: area scoring, komi, passes, no suicide, positional superko."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import derived, inline
from bandit_core.compiled.bits import (
    count_bits,
    from_words,
    load_bits,
    lowest_bit,
    positions_of,
    scramble,
    single_bit,
    store_bits,
)
from bandit_core.compiled.memory import Floats, copy_array, widen
from bandit_core.compiled.random import Random
from bandit_core.support import checks

from ..area import AreaDuel, PointFeatures, with_margin
from ..features import FeatureList
from ..game import ActionBuffer, AnyAction, Rewards
from ..planes import mark_stones
from ..trace import NoTrace, Trace
from . import features, point_features
from .board import (
    STRIDES,
    Board,
    Chains,
    Grid,
    area_lead,
    beside,
    breathing_points,
    empty_points,
    no_chains,
    pass_turn,
    place_stone,
    reach,
    touching,
)
from .informed import survey, write_priors
from .notation import parse_point, point_name
from .playout import Informed, Light, own_eyes, play_out

BLACK, WHITE = 0, 1
_ATARI, _KO = 2, 3


class GoState(NamedTuple):
    size: int
    player: int
    passes: int  # in a row
    turn: int  # the moves so far, and so the present row of `history`
    history: NDArray[np.int64]  # for each turn: black stones, white stones, atari, ko
    chains: Chains
    compensation: int  # the points that White gets for Black's handicap stones, on top of komi

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GoState) and self._identity() == other._identity()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[int, int, int, int, bytes]:
        past = self.history[: self.turn + 1].tobytes()
        return self.size, self.player, self.passes, self.compensation, past


@dataclass(frozen=True)
class Go(AreaDuel[GoState]):
    """Actions are `row * size + column`, then pass. Moves are GTP's: `E5`, no letter I, `pass`.

    Two passes in a row end the game, and every stone still on the board counts as alive.

    >>> game = Go(size=3, komi=0.5)
    >>> state = game.position("B2 pass pass")
    >>> game.score(state), game.outcome(state)
    (8.5, (1.0, 0.0))
    """

    name = "go"
    max_actions = 13 * 13 + 1
    point_feature_count, features_a_point = point_features.COUNT, point_features.A_POINT

    size: int = 9
    komi: float = 7.5
    point_words: tuple[int, ...] = derived()
    light: Light = derived()
    informed: Informed = derived()

    def __post_init__(self) -> None:
        size, komi = checks.whole("size", self.size, 2, 13), checks.number("komi", self.komi)
        if komi % 0.5:
            raise ValueError(f"komi must be a multiple of 0.5, not {komi}")
        stride = min(stride for stride in STRIDES if stride > size)
        words = np.zeros(STRIDES.index(stride) + 1, np.int64)
        store_bits(words, sum((1 << size) - 1 << row * stride for row in range(size)))
        self._set(size=size, komi=komi, point_words=tuple(words.tolist()))
        self._set(light=Light(), informed=Informed())

    def initial_state(self) -> GoState:
        words = len(self.point_words)
        history = np.zeros((1, 4, words), np.int64)
        return GoState(self.size, BLACK, 0, 0, history, no_chains(words), 0)

    def player(self, state: GoState) -> int:
        return state.player

    def is_over(self, state: GoState) -> bool:
        return state.passes == 2

    def list_actions(self, state: GoState, out: ActionBuffer) -> int:
        legal = self.legal_points(state)
        count = count_bits(legal)
        for place in range(count):
            point = lowest_bit(legal)
            out[place] = self.action_at(point)
            legal ^= single_bit(point, legal)
        out[count] = self.size * self.size
        return count + 1

    def sensible_actions(self, state: GoState, out: ActionBuffer) -> int:
        if self.wins_by_passing(state):
            out[0] = self.size * self.size
            return 1
        return self.list_actions(state, out)

    def wins_by_passing(self, state: GoState) -> bool:
        """Whether a pass would end the game, won with every stone counted as alive."""
        return state.passes > 0 and self.score(state) * (1 - 2 * state.player) > 0

    def next_state(self, state: GoState, action: int) -> GoState:
        if action == self.size * self.size:
            board, passes = pass_turn(self.board(state)), state.passes + 1
        else:
            board = place_stone(self.grid(), self.board(state), state.chains, self.point(action))
            passes = 0
        player, turn = 1 - state.player, state.turn + 1
        store_bits(state.history[turn, player], board.own)
        store_bits(state.history[turn, 1 - player], board.other)
        store_bits(state.history[turn, _ATARI], board.atari)
        store_bits(state.history[turn, _KO], board.ko)
        return GoState(
            state.size, player, passes, turn, state.history, state.chains, state.compensation
        )

    def final_rewards(self, state: GoState) -> Rewards:
        return _rewards(self.score(state))

    def playout(
        self,
        state: GoState,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        board, player = play_out(self, self.light, state, trace, rng)
        self.pay(_rewards(self.black_margin(state, board, player)), returns, 1.0)

    def informed_playout(
        self,
        state: GoState,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        board, player = play_out(self, self.informed, state, trace, rng)
        margin = self.black_margin(state, board, player)
        black = with_margin(_rewards(margin)[0], margin, self.size)
        self.pay((black, 1 - black), returns, 1.0)

    def priors(self, state: GoState, actions: ActionBuffer, out: Floats) -> None:
        write_priors(self, state, actions, out)

    def survey(self, state: GoState) -> tuple[int, ...]:
        grid, board = self.grid(), self.board(state)
        eyes = own_eyes(grid, board) & ~beside(grid, board.atari)
        return survey(grid, board, state.chains, self.last_stone(state), eyes)

    def features(self, state: GoState, actions: ActionBuffer, out: FeatureList) -> None:
        features.describe(self, state, actions, self.survey(state), out)

    def describe_points(self, state: GoState, out: PointFeatures) -> None:
        point_features.describe(self, state, out)

    def head_start(self, state: GoState) -> float:
        return (self.komi + state.compensation) * (2 * state.player - 1)

    def with_extra_points(self, state: GoState, points: int) -> GoState:
        return state._replace(compensation=state.compensation + points * (2 * state.player - 1))

    def add_owners(self, state: GoState, out: Floats, trace: NoTrace, rng: Random) -> None:
        grid, board, player = self.grid(), self.board(state), state.player
        if not self.is_over(state):
            board, player = play_out(self, self.informed, state, trace, rng)
        empty, sign = empty_points(grid, board), 1 if player == state.player else -1
        own, other = reach(grid, board.own, empty), reach(grid, board.other, empty)
        for action in range(self.size * self.size):
            stone = single_bit(self.point(action), empty)
            out[action] += sign * (int(bool(own & stone)) - int(bool(other & stone)))

    def action_count(self) -> int:
        return self.size**2 + 1

    def observe(self, state: GoState) -> NDArray[np.float32]:
        """The stones of the player to move, then the other's, with row 0 at the bottom."""
        return super().observe(state).reshape(2, self.size, self.size)

    def observation_size(self) -> int:
        return 2 * self.size**2

    def write_observation(self, state: GoState, out: NDArray[np.float32]) -> None:
        board, points = self.board(state), self.size * self.size
        mark_stones(out[:points], board.own, self.stride(), self.size, 1)
        mark_stones(out[points:], board.other, self.stride(), self.size, 1)

    def feature_count(self) -> int:
        return features.feature_count(self.size, self.stride())

    def symmetries(self) -> NDArray[np.int64]:
        return features.symmetries(self.size, self.stride())

    def model_name(self) -> str:
        return f"go-{self.size}x{self.size}"

    def transposition_key(self, state: GoState) -> int:
        """Superko makes every earlier board part of the state, so all of them are in the key."""
        key = 2 * state.passes + state.player
        for turn in range(state.turn + 1):
            board = 0
            for word in state.history[turn, :2].flat:
                board = scramble(board ^ widen(word))
            key += scramble(board + (turn == state.turn))
        return key

    def actions_between(self, earlier: GoState, later: GoState) -> list[int] | None:
        turns = range(earlier.turn + 1, later.turn + 1)
        state, actions = earlier, []
        for turn in turns if len(turns) <= 4 else ():
            stone = self.last_stone(later._replace(turn=turn, player=1 - state.player))
            actions.append(self.action_at(lowest_bit(stone)) if stone else self.size**2)
            if not self.is_legal(state, actions[-1]):
                return None
            state, _ = self.step(state, actions[-1])
        return actions if state == later else None

    def estimate(self, state: GoState) -> float:
        margin = min(max(self.score(state), -1e3), 1e3)
        return 0.5 + 0.5 * margin / (abs(margin) + self.size)

    def copy(self, state: GoState, spare_moves: int) -> GoState:
        history = np.empty((state.turn + 1 + spare_moves, *state.history.shape[1:]), np.int64)
        history[: state.turn + 1] = state.history[: state.turn + 1]
        chains = Chains(state.chains.labels.copy(), state.chains.sets.copy())
        return state._replace(history=history, chains=chains)

    def rewind(self, copy: GoState, original: GoState) -> GoState:
        # History is only ever added to, so the copy's first turns are still right.
        copy_array(copy.chains.labels, original.chains.labels)
        copy_array(copy.chains.sets, original.chains.sets)
        size, player, passes, turn = original[:4]
        return GoState(size, player, passes, turn, copy.history, copy.chains, original.compensation)

    def score(self, state: GoState) -> float:
        """Black's lead by area, after komi and handicap, with every stone counted as alive."""
        return self.black_margin(state, self.board(state), state.player)

    def stones(self, state: GoState) -> frozenset[int]:
        """The actions that name occupied points."""
        return self.actions_at(self.board(state).own | self.board(state).other)

    def stones_of(self, state: GoState, player: int) -> frozenset[int]:
        """The actions that name the points of one player's stones."""
        board = self.board(state)
        return self.actions_at(board.own if player == state.player else board.other)

    def actions_at(self, points: int) -> frozenset[int]:
        points &= self.grid().points
        return frozenset(map(self.action_at, positions_of(points)))

    def score_without(self, state: GoState, dead: Collection[int]) -> float:
        """`score` once the stones at the actions `dead` are taken off."""
        board, gone = self.board(state), sum(1 << self.point(action) for action in set(dead))
        board = board._replace(own=board.own & ~gone, other=board.other & ~gone)
        return self.black_margin(state, board, state.player)

    def set_up(
        self, black: Collection[int], white: Collection[int], player: int = BLACK
    ) -> GoState:
        """A position with no past: stones at the actions `black` and `white`, `player` to move."""
        state, placed = self.copy(self.initial_state(), len(black) + len(white)), set[int]()
        for colour, actions in enumerate((black, white)):
            for action in actions:
                state = self.with_turn(state, colour)
                if action == self.size**2 or not self.is_legal(state, action):
                    raise ValueError(f"cannot set up the stones: {self.why_illegal(state, action)}")
                state = self.next_state(state, action)
                placed.add(action)
        if self.stones(state) != placed:
            raise ValueError("cannot set up the stones: some would have no liberty")
        history = state.history[state.turn :][:1].copy()
        return state._replace(player=player, turn=0, history=history)

    def with_turn(self, state: GoState, player: int) -> GoState:
        """The same board with `player` to move, even out of turn or after the game has ended."""
        if player == state.player and state.passes < 2:
            return state
        history = state.history.copy()
        history[state.turn, _KO] = 0
        return state._replace(player=player, passes=0, history=history)

    def key(self, state: GoState) -> Hashable:
        return state.player, *self.board(state)[:2]

    def black_margin(self, state: GoState, board: Board, player: int) -> float:
        """Black's lead on a `board`, as `player` sees it, that has come from `state`."""
        lead = area_lead(self.grid(), board)
        return (lead if player == BLACK else -lead) - state.compensation - self.komi

    def last_stone(self, state: GoState) -> int:
        """The set of the stone that the opponent has just played, if they have."""
        before = state.history[max(state.turn - 1, 0), 1 - state.player]
        return self.board(state).other & ~load_bits(before, self.grid().points)

    def stone_before_last(self, state: GoState) -> int:
        before = state.history[max(state.turn - 2, 0), state.player]
        return self.board(state).own & ~load_bits(before, self.grid().points)

    def action_at(self, point: int) -> int:
        return point // self.stride() * self.size + point % self.stride()

    def grid(self) -> Grid:
        return Grid(from_words(self.point_words), self.stride())

    def stride(self) -> int:
        return STRIDES[len(self.point_words) - 1]

    def point(self, action: int) -> int:
        return action // self.size * self.stride() + action % self.size

    def board(self, state: GoState) -> Board:
        now, like = state.history[state.turn], self.grid().points
        own, other = load_bits(now[state.player], like), load_bits(now[1 - state.player], like)
        return Board(own, other, load_bits(now[_ATARI], like), load_bits(now[_KO], like))

    def legal_points(self, state: GoState) -> int:
        return breathing_points(self.grid(), self.board(state)) & ~self.repeating_points(state)

    def repeating_points(self, state: GoState) -> int:
        """The points where a stone would bring back an earlier board.

        A move adds one stone to the mover's, so only a board where they had just one more can
        come back. Whole boards are compared, not hashes.
        """
        grid, board = self.grid(), self.board(state)
        empty = empty_points(grid, board)
        repeating = empty ^ empty
        for turn in range(state.turn):
            stone = load_bits(state.history[turn, state.player], empty) ^ board.own
            if count_bits(stone) == 1 and stone & empty:
                touched, _ = touching(grid, state.chains, lowest_bit(stone), empty)
                survivors = board.other & ~(touched & board.atari)
                if survivors == load_bits(state.history[turn, 1 - state.player], empty):
                    repeating |= stone
        return repeating

    def check_state(self, state: GoState) -> None:
        if not (type(state) is GoState and state.size == self.size):
            raise self._foreign_state(state)

    def is_legal(self, state: GoState, action: AnyAction) -> bool:
        """Without listing every action, which is slow in the interpreter."""
        self.check_state(state)
        if self.is_over(state) or action not in range(self.size**2 + 1):
            return False
        return action == self.size**2 or bool(
            self.legal_points(state) >> self.point(int(action)) & 1
        )

    def move_name(self, action: int) -> str:
        return point_name(self.size, action)

    def parse_move(self, move: str) -> int:
        return parse_point(self.size, move)

    def why_illegal(self, state: GoState, action: int) -> str:
        if action not in range(self.size * self.size):
            return "there is no such point"
        grid, board, stone = self.grid(), self.board(state), 1 << self.point(int(action))
        if not stone & empty_points(grid, board):
            return f"{self.move_name(action)} is occupied"
        if not stone & breathing_points(grid, board):
            return f"{self.move_name(action)} would be suicide"
        return f"{self.move_name(action)} would repeat an earlier board (ko)"


@inline
def _rewards(black_margin: float) -> Rewards:
    black = 0.5 * ((black_margin > 0) + (black_margin >= 0))
    return black, 1 - black
