"""Go: area scoring, komi, passes, no suicide, positional superko."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core import checks
from bandit_core.compiled import derived, inline
from bandit_core.compiled.bits import (
    count_bits,
    from_words,
    load_bits,
    lowest_bit,
    single_bit,
    store_bits,
)
from bandit_core.compiled.memory import copy_array
from bandit_core.compiled.random import Random

from ..game import ActionBuffer, Game, Rewards, add_rewards
from .board import (
    STRIDES,
    Board,
    Chains,
    Grid,
    area_lead,
    breathing_points,
    empty_points,
    no_chains,
    pass_turn,
    place_stone,
    touching,
)
from .playout import play_out

BLACK, WHITE = 0, 1
COLUMN_LETTERS = "ABCDEFGHJKLMN"
_ATARI, _KO = 2, 3


class GoState(NamedTuple):
    size: int
    player: int
    passes: int  # in a row
    turn: int  # the moves so far, and so the present row of `history`
    history: NDArray[np.int64]  # for each turn: black stones, white stones, atari, ko
    chains: Chains

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GoState) and self._identity() == other._identity()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Any, ...]:
        return self.size, self.player, self.passes, self.history[: self.turn + 1].tobytes()


@dataclass(frozen=True)
class Go(Game[GoState]):
    """Actions are `row * size + column`, then pass. Moves are GTP's: `E5`, no letter I, `pass`.

    Two passes in a row end the game, and every stone still on the board counts as alive.

    >>> game = Go(size=3, komi=0.5)
    >>> state = game.position("B2 pass pass")
    >>> game.score(state), game.outcome(state)
    (8.5, (1.0, 0.0))
    """

    name = "go"
    max_actions = 13 * 13 + 1

    size: int = 9
    komi: float = 7.5
    point_words: tuple[int, ...] = derived()

    def __post_init__(self) -> None:
        size, komi = checks.whole("size", self.size, 2, 13), checks.number("komi", self.komi)
        if komi % 0.5:
            raise ValueError(f"komi must be a multiple of 0.5, not {komi}")
        stride = min(stride for stride in STRIDES if stride > size)
        words = np.zeros(STRIDES.index(stride) + 1, np.int64)
        store_bits(words, sum((1 << size) - 1 << row * stride for row in range(size)))
        self._set(size=size, komi=komi, point_words=tuple(words.tolist()))

    def initial_state(self) -> GoState:
        words = len(self.point_words)
        return GoState(self.size, BLACK, 0, 0, np.zeros((1, 4, words), np.int64), no_chains(words))

    def player(self, state: GoState) -> int:
        return state.player

    def is_over(self, state: GoState) -> bool:
        return state.passes == 2

    def list_actions(self, state: GoState, out: ActionBuffer) -> int:
        grid = self.grid()
        legal = breathing_points(grid, self.board(state)) & ~self.repeating_points(state)
        count = count_bits(legal)
        for place in range(count):
            point = lowest_bit(legal)
            out[place] = point // grid.stride * self.size + point % grid.stride
            legal ^= single_bit(point, legal)
        out[count] = self.size * self.size
        return count + 1

    def advance(self, state: GoState, action: int, rng: Random) -> tuple[GoState, Rewards]:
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
        state = GoState(state.size, player, passes, turn, state.history, state.chains)
        return state, self.final_rewards(state) if passes == 2 else (0.0, 0.0)

    def final_rewards(self, state: GoState) -> Rewards:
        return _rewards(self.score(state))

    def playout(self, state: GoState, buffer: ActionBuffer, returns: Any, rng: Random) -> None:
        lead = play_out(self.grid(), self.board(state), state.chains, state.passes, rng)
        add_rewards(returns, _rewards(self.black_margin(state, lead)), 1.0)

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
        return GoState(size, player, passes, turn, copy.history, copy.chains)

    def score(self, state: GoState) -> float:
        """Black's lead by area, after komi, with every stone counted as alive."""
        return self.black_margin(state, area_lead(self.grid(), self.board(state)))

    def stones(self, state: GoState) -> frozenset[int]:
        """The actions that name occupied points."""
        occupied = self.board(state).own | self.board(state).other
        return frozenset(a for a in range(self.size**2) if occupied >> self.point(a) & 1)

    def score_without(self, state: GoState, dead: Collection[int]) -> float:
        """`score` once the stones at the actions `dead` are taken off."""
        board, gone = self.board(state), sum(1 << self.point(action) for action in set(dead))
        board = board._replace(own=board.own & ~gone, other=board.other & ~gone)
        return self.black_margin(state, area_lead(self.grid(), board))

    def resume(self, state: GoState) -> GoState:
        """A game that two passes have ended, to be played on."""
        return state._replace(passes=0)

    def key(self, state: GoState) -> Hashable:
        return state.player, *self.board(state)[:2]

    def black_margin(self, state: GoState, movers_lead: int) -> float:
        return (movers_lead if state.player == BLACK else -movers_lead) - self.komi

    def grid(self) -> Grid:
        return Grid(from_words(self.point_words), STRIDES[len(self.point_words) - 1])

    def point(self, action: int) -> int:
        return action // self.size * self.grid().stride + action % self.size

    def board(self, state: GoState) -> Board:
        now, like = state.history[state.turn], self.grid().points
        own, other = load_bits(now[state.player], like), load_bits(now[1 - state.player], like)
        return Board(own, other, load_bits(now[_ATARI], like), load_bits(now[_KO], like))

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

    def move_name(self, action: int) -> str:
        row, column = divmod(action, self.size)
        return "pass" if row == self.size else f"{COLUMN_LETTERS[column]}{row + 1}"

    def parse_move(self, move: str) -> int:
        if move.lower() == "pass":
            return self.size * self.size
        letters = COLUMN_LETTERS[: self.size]
        match = re.fullmatch(f"([{letters}])([0-9]{{1,2}})", move.upper())
        if not (match and 1 <= int(match[2]) <= self.size):
            skipped = " (there is no column I)" if "J" in letters else ""
            corner = f"{letters[-1]}{self.size}"
            raise ValueError(f"a move is a point from A1 to {corner}{skipped}, or pass")
        return (int(match[2]) - 1) * self.size + letters.index(match[1])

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
