"""Where the stones of a built-in game lie, for compiled code and the interpreter alike."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from bandit_core.compiled import Compilable

from .go.rules import Go, GoState
from .line_game import COLUMN_BITS, LineGame, Stones

Cell: TypeAlias = tuple[int, int]  # column and row, from the bottom left


@dataclass(frozen=True)
class LineLayout(Compilable):
    def shape(self, game: LineGame) -> tuple[int, int]:
        """The rows and the columns."""
        return game.rows, game.columns

    def stones(self, game: LineGame, state: Stones) -> tuple[int, int]:
        """Those of the player to move, and the other's."""
        return state.occupied ^ state.newest, state.newest

    def cell(self, game: LineGame, bit: int) -> Cell:
        return bit // COLUMN_BITS, bit % COLUMN_BITS

    def numbers(self, state: Stones) -> tuple[int, ...]:
        """The first fields of a state: all but its arrays, which a kernel cannot give back."""
        return state.newest, state.occupied


@dataclass(frozen=True)
class GoLayout(Compilable):
    def shape(self, game: Go) -> tuple[int, int]:
        return game.size, game.size

    def stones(self, game: Go, state: GoState) -> tuple[int, int]:
        board = game.board(state)
        return board.own, board.other

    def cell(self, game: Go, bit: int) -> Cell:
        return bit % game.stride(), bit // game.stride()

    def numbers(self, state: GoState) -> tuple[int, ...]:
        return state.size, state.player, state.passes, state.turn


def layout_of(game: Any) -> Any:
    return GoLayout() if isinstance(game, Go) else LineLayout()
