"""3x3 shapes whose centre is worth playing, for either colour (Gelly et al. 2006).

X and O are stones of the two colours, x and o anything but that colour, `.` is empty, `?` is
anything, and # is off the board.
"""

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.bits import word_from
from bandit_core.compiled.memory import linked

from .board import Board, Grid

_PICTURES = """
    hane                            cut

    XOX   XO.   XO?   XOO   .O.     XO?   XO?   ?X?   OX?
    ...   ...   X..   ...   X..     O.o   O.X   O.O   o.O
    ???   ?.?   ?.?   ?.?   ...     ?o?   ???   ooo   ???

    on the edge

    X.?   OX?   ?X?   ?XO   ?OX
    O.?   X.O   x.O   x.x   X.O
    ###   ###   ###   ###   ###
"""
_OWN, _OTHER = 1, 1 << 9  # a point off the board is both
_MEANINGS = {
    ".": (0,),
    "#": (_OWN + _OTHER,),
    "X": (_OWN,),
    "O": (_OTHER,),
    "x": (0, _OTHER),
    "o": (0, _OWN),
    "?": (0, _OWN, _OTHER, _OWN + _OTHER),
}
_CELLS = np.arange(9).reshape(3, 3)
_TURNS = np.array([np.rot90(side, n).ravel() for side in (_CELLS, _CELLS.T) for n in range(4)])


def _shape_table() -> NDArray[np.int8]:
    rows = [line.split() for line in _PICTURES.splitlines() if "hane" not in line]
    rows = [row for row in rows if row and set("".join(row)) <= set(_MEANINGS)]
    table = np.zeros(1 << 18, np.int8)
    for first in range(0, len(rows), 3):
        for picture in zip(*rows[first : first + 3], strict=True):
            codes = np.zeros((8, 1), int)
            for cell, symbol in enumerate("".join(picture)):
                options = np.array(_MEANINGS[symbol]) << _TURNS[:, cell, None]
                codes = (codes[:, :, None] + options[:, None]).reshape(8, -1)
            table[codes] = table[codes >> 9 | (codes & 511) << 9] = True
    return table


def _class_table() -> NDArray[np.int16]:
    """A number for each ring of eight points that a board can have, shared by its symmetries."""
    bits = np.arange(512)[:, None] >> np.arange(9) & 1
    turned = (bits << _TURNS[:, None]).sum(axis=2)
    rings = np.flatnonzero(bits[:, 4] == 0)
    own, other = rings[None, :], rings[:, None]
    sides = [0o007, 0o700, 0o111, 0o444]
    is_real = np.isin(own & other, [0, *sides, *(a | b for a in sides[:2] for b in sides[2:])])
    own, other = (np.broadcast_to(colour, is_real.shape)[is_real] for colour in (own, other))
    table = np.zeros(is_real.shape, np.int16)
    least = (turned[:, own] | turned[:, other] << 9).min(axis=0)
    table[is_real] = np.unique(least, return_inverse=True)[1]
    return table


_CLASSES = _class_table()
SHAPE_CLASSES = int(_CLASSES.max()) + 1
_is_shape, _class_of = linked("shapes", _shape_table()), linked("shape_classes", _CLASSES.ravel())


@inline
def is_good_shape(grid: Grid, board: Board, point: int) -> bool:
    own, other = _squares(grid, board, point)
    return _is_shape(own | other << 9) != 0


@inline
def shape_class(grid: Grid, board: Board, point: int) -> int:
    own, other = _squares(grid, board, point)
    return _class_of((other & 15 | other >> 5 << 4) << 8 | own & 15 | own >> 5 << 4)


@inline
def _squares(grid: Grid, board: Board, point: int) -> tuple[int, int]:
    corner = point - grid.stride - 1
    outside = ~word_from(grid.points, corner)
    own, other = word_from(board.own, corner) | outside, word_from(board.other, corner) | outside
    return _square(grid, own), _square(grid, other)


@inline
def _square(grid: Grid, word: int) -> int:
    return word & 7 | word >> grid.stride - 3 & 7 << 3 | word >> 2 * grid.stride - 6 & 7 << 6
