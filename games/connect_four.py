"""Connect Four on the usual board of seven columns and six rows."""

import re
from dataclasses import dataclass

from .line_game import COLUMN_BITS, LineGame, Stones, cell_set

_BOTTOM_ROW = cell_set(7, 1)
_FIRST_COLUMN = cell_set(1, 6)
_NAMES = tuple("1234567")


@dataclass(frozen=True)
class ConnectFour(LineGame):
    """Actions are the columns 0 to 6, and moves their names `1` to `7`.

    >>> game = ConnectFour()
    >>> game.moves(game.position("444444"))
    ['1', '2', '3', '5', '6', '7']
    >>> game.outcome(game.position("1212121"))
    (1.0, 0.0)
    """

    name = "connect-four"
    max_actions = 7
    columns, rows, line_length = 7, 6, 4
    cells = cell_set(7, 6)

    def cell_of(self, state: Stones, action: int) -> int:
        return self.open_cells(state) & _FIRST_COLUMN << COLUMN_BITS * action

    def open_cells(self, state: Stones) -> int:
        """The lowest empty cell of each open column: adding 1 carries up through its stones."""
        return (state.occupied + _BOTTOM_ROW) & self.cells

    def is_reachable(self, state: Stones) -> bool:
        floating = (state.occupied + _BOTTOM_ROW) & state.occupied
        return not floating and super().is_reachable(state)

    def move_name(self, action: int) -> str:
        return _NAMES[action]

    def parse_move(self, move: str) -> int:
        if move not in _NAMES:
            raise ValueError("a move is a column from 1 to 7")
        return _NAMES.index(move)

    def split_moves(self, text: str) -> list[str]:
        return re.findall(r"\d|[^\d\s,;]+", text)

    def why_illegal(self, state: Stones, action: int) -> str:
        if action not in range(self.columns):
            return "there is no such column"
        return f"column {self.move_name(action)} is full"
