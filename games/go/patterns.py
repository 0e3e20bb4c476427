"""3x3 shapes whose centre is worth playing, for either colour (Gelly et al. 2006).

X and O are stones of the two colours, x and o anything but that colour, `.` is empty, `?` is
anything, and # is off the board.
"""

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import inline
from bandit_core.compiled.bits import word_from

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


def _shape_table() -> NDArray[np.bool_]:
    rows = [line.split() for line in _PICTURES.splitlines() if "hane" not in line]
    rows = [row for row in rows if row and set("".join(row)) <= set(_MEANINGS)]
    square = np.arange(9).reshape(3, 3)
    turns = np.array([np.rot90(side, n).ravel() for side in (square, square.T) for n in range(4)])
    table = np.zeros(1 << 18, bool)
    for first in range(0, len(rows), 3):
        for picture in zip(*rows[first : first + 3], strict=True):
            codes = np.zeros((8, 1), int)
            for cell, symbol in enumerate("".join(picture)):
                options = np.array(_MEANINGS[symbol]) << turns[:, cell, None]
                codes = (codes[:, :, None] + options[:, None]).reshape(8, -1)
            table[codes] = table[codes >> 9 | (codes & 511) << 9] = True
    return table


_IS_SHAPE = _shape_table()


@inline
def is_good_shape(grid: Grid, board: Board, point: int) -> bool:
    corner = point - grid.stride - 1
    outside = ~word_from(grid.points, corner)
    own, other = word_from(board.own, corner) | outside, word_from(board.other, corner) | outside
    return _IS_SHAPE[_square(grid, own) | _square(grid, other) << 9]


@inline
def _square(grid: Grid, word: int) -> int:
    return word & 7 | word >> grid.stride - 3 & 7 << 3 | word >> 2 * grid.stride - 6 & 7 << 6
