"""What tic-tac-toe and Connect Four share: two players take turns to complete a line."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.bits import count_bits, has_run, lowest_bit, scramble
from bandit_core.compiled.memory import widen

from .duel import Duel
from .features import FeatureList
from .game import ActionBuffer, Rewards
from .planes import mark_stones

COLUMN_BITS = 8
#: The steps between the cells of a line: up, across, and along both diagonals.
DIRECTIONS = (1, COLUMN_BITS, COLUMN_BITS + 1, COLUMN_BITS - 1)


class Stones(NamedTuple):
    """Two sets of cells. A cell is the bit `8 * column + row`, with row 0 at the bottom.

    The bits above each column stay empty, so that no line runs on into the next column.
    """

    newest: int  # of the player who has just moved
    occupied: int


def cell_set(columns: int, rows: int) -> int:
    """The cells of a rectangle in the bottom left corner."""
    return sum(1 << COLUMN_BITS * column + row for column in range(columns) for row in range(rows))


@inline
def fill(state: Stones, cell: int) -> Stones:
    occupied = state.occupied | cell
    return Stones(occupied ^ state.newest, occupied)


@dataclass(frozen=True)
class LineGame(Duel[Stones]):
    columns: ClassVar[int]
    rows: ClassVar[int]
    cells: ClassVar[int]
    line_length: ClassVar[int]

    def cell_of(self, state: Stones, action: int) -> int:
        """The set of the one cell that an action fills; empty if the action is illegal."""
        raise NotImplementedError

    def open_cells(self, state: Stones) -> int:
        """The cells that the legal actions fill."""
        raise NotImplementedError

    def action_at(self, bit: int) -> int:
        raise NotImplementedError

    def initial_state(self) -> Stones:
        return Stones(0, 0)

    def player(self, state: Stones) -> int:
        return count_bits(state.occupied) & 1

    def is_over(self, state: Stones) -> bool:
        return self.has_line(state.newest) | (state.occupied == self.cells)

    def list_actions(self, state: Stones, out: ActionBuffer) -> int:
        return self.actions_into(state, self.cells, out)

    def actions_into(self, state: Stones, cells: int, out: ActionBuffer) -> int:
        count = 0
        for action in range(self.max_actions):
            out[count] = action
            count += self.cell_of(state, action) & cells != 0
        return count

    def next_state(self, state: Stones, action: int) -> Stones:
        return fill(state, self.cell_of(state, action))

    def final_rewards(self, state: Stones) -> Rewards:
        # The line is looked for first, because the move that fills the board can also win.
        first = float(self.player(state)) if self.has_line(state.newest) else 0.5
        return first, 1 - first

    def transposition_key(self, state: Stones) -> int:
        return scramble(scramble(state.newest) ^ state.occupied)

    def planes(self, mover: int, other: int) -> tuple[int, ...]:
        """The sets of cells that describe a position."""
        return mover, other

    def features(self, state: Stones, actions: ActionBuffer, out: FeatureList) -> None:
        """Each player has planes of their own, because it matters who will get the last move."""
        mover, size = state.occupied ^ state.newest, self.columns * COLUMN_BITS
        before = self.planes(mover, state.newest)
        first = self.player(state) * len(before) * size
        for plane in range(len(before)):
            out.add_bits(first + plane * size, before[plane])
        for action in actions:
            out.next_move()
            stones = mover | self.cell_of(state, widen(action))
            after = self.planes(stones, state.newest)
            for plane in range(len(before)):
                out.change_bits(first + plane * size, before[plane], after[plane])
            if self.has_line(stones):
                out.add(2 * len(before) * size)

    def action_count(self) -> int:
        return self.max_actions

    def observe(self, state: Stones) -> NDArray[np.float32]:
        """The stones of the player to move, then the other's, with row 0 at the bottom."""
        return super().observe(state).reshape(2, self.rows, self.columns)

    def observation_size(self) -> int:
        return 2 * self.rows * self.columns

    def write_observation(self, state: Stones, out: NDArray[np.float32]) -> None:
        size = self.rows * self.columns
        mark_stones(out[:size], state.occupied ^ state.newest, COLUMN_BITS, 1, self.columns)
        mark_stones(out[size:], state.newest, COLUMN_BITS, 1, self.columns)

    def feature_count(self) -> int:
        return 2 * len(self.planes(0, 0)) * self.columns * COLUMN_BITS + 1

    def symmetries(self) -> NDArray[np.int64]:
        images = np.tile(np.arange(self.feature_count()), (len(self.views(np.eye(2))), 1))
        planes = images[0, :-1].reshape(-1, self.columns, COLUMN_BITS)[..., : self.rows].copy()
        for image, view in zip(images, self.views(planes), strict=True):
            image[planes] = view
        return images

    def views(self, boards: NDArray[np.number]) -> list[NDArray[np.number]]:
        """Each symmetry of `boards`, whose last two axes are columns and rows."""
        return [boards, np.flip(boards, -2)]

    def estimate(self, state: Stones) -> float:
        """Compares the two sides' stones, each counted once for every line it could complete."""
        waiting = state.occupied ^ state.newest
        lead = self.prospects(waiting, state.newest) - self.prospects(state.newest, waiting)
        return 0.5 + (0.5 - self.player(state)) * lead / (abs(lead) + 20)

    def actions_between(self, earlier: Stones, later: Stones) -> list[int] | None:
        if count_bits(earlier.occupied ^ later.occupied) > 2:
            return None
        state, actions = earlier, []
        for cell in (later.occupied ^ later.newest, later.newest):  # in the order of their turns
            cell &= self.open_cells(state)
            if count_bits(cell) == 1:
                state = fill(state, cell)
                actions.append(self.action_at(lowest_bit(cell)))
        return actions if state == later else None

    def check_state(self, state: Stones) -> None:
        if not (type(state) is Stones and self.is_reachable(state)):
            raise self._foreign_state(state)

    def is_reachable(self, state: Stones) -> bool:
        """Whether the stones are on the board, and as many as taking turns would leave."""
        newest, occupied = state
        on_board = not (occupied & ~self.cells or newest & ~occupied)
        return on_board and count_bits(newest) == (count_bits(occupied) + 1) // 2

    def line_starts(self, cells: int, direction: int) -> int:
        """The first cells of the lines in one direction that lie wholly within `cells`."""
        pairs = cells & cells >> direction
        return pairs & pairs >> (self.line_length - 2) * direction  # two pairs span 3 or 4 cells

    def has_line(self, stones: int) -> bool:
        return has_run(stones, DIRECTIONS, self.line_length)

    def prospects(self, stones: int, opposing: int) -> int:
        total = 0
        for direction in DIRECTIONS:
            open_lines = self.line_starts(self.cells & ~opposing, direction)
            for place in range(self.line_length):
                total += count_bits(open_lines & stones >> place * direction)
        return total
