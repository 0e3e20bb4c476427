"""What a position looks like, apart from how it is drawn."""

from functools import singledispatch
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .connect_four import ConnectFour
from .game import Game
from .go.rules import BLACK, COLUMN_LETTERS, Go, GoState
from .line_game import COLUMN_BITS, DIRECTIONS, LineGame, Stones

Cell: TypeAlias = tuple[int, int]  # column and row, from the bottom left


class Diagram(NamedTuple):
    column_names: tuple[str, ...]
    row_names: tuple[str, ...]
    player_names: tuple[str, str]
    owners: dict[Cell, int]
    winning_line: frozenset[Cell] = frozenset()


@singledispatch
def diagram(game: Game, state: Any) -> Diagram:
    raise ValueError(f"{game.name} has no diagram")


@diagram.register
def _line_game(game: LineGame, state: Stones) -> Diagram:
    mover = game.player(state)
    stones = {1 - mover: state.newest, mover: state.occupied ^ state.newest}
    owners = {cell: player for player in stones for cell in _cells(stones[player], COLUMN_BITS)}
    line = 0
    for direction in DIRECTIONS:
        for place in range(game.line_length):
            line |= game.line_starts(state.newest, direction) << place * direction
    winning_line = _cells(line, COLUMN_BITS)
    if isinstance(game, ConnectFour):
        return Diagram(tuple("1234567"), ("",) * 6, ("Red", "Yellow"), owners, winning_line)
    return Diagram(tuple("abc"), tuple("123"), ("Crosses", "Noughts"), owners, winning_line)


@diagram.register
def _go(game: Go, state: GoState) -> Diagram:
    board, stride = game.board(state), game.grid().stride
    stones = (board.own, board.other) if state.player == BLACK else (board.other, board.own)
    owners = {cell[::-1]: player for player in (0, 1) for cell in _cells(stones[player], stride)}
    rows = tuple(str(row + 1) for row in range(game.size))
    return Diagram(tuple(COLUMN_LETTERS[: game.size]), rows, ("Black", "White"), owners)


def planes(game: Any, state: Any) -> NDArray[np.int8]:
    """Each player's stones, by row from the bottom and by column."""
    if isinstance(game, Go):
        stones, shape, stride = game.board(state)[:2], (game.size, game.size), game.grid().stride
    else:
        stones = state.occupied ^ state.newest, state.newest
        shape, stride = (game.columns, game.rows), COLUMN_BITS
    packed = b"".join(bits.to_bytes(32, "little") for bits in stones[:: 1 - 2 * game.player(state)])
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").reshape(2, -1)
    boards = bits[:, : shape[0] * stride].reshape(2, -1, stride)[..., : shape[1]]
    return (boards if isinstance(game, Go) else boards.mT).astype(np.int8, order="C")


def _cells(bits: int, stride: int) -> frozenset[Cell]:
    return frozenset(divmod(bit, stride) for bit in range(bits.bit_length()) if bits >> bit & 1)
