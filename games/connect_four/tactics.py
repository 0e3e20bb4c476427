"""Threats: the empty cells that would complete a line."""

from bandit_core.compiled import inline

from ..line_game import COLUMN_BITS, DIRECTIONS, cell_set

COLUMNS, ROWS = 7, 6
CELLS = cell_set(COLUMNS, ROWS)
BOTTOM_ROW = cell_set(COLUMNS, 1)
FIRST_COLUMN = cell_set(1, ROWS)
_SIDEWAYS = DIRECTIONS[1:]


@inline
def landing_cells(occupied: int) -> int:
    """The lowest empty cell of each open column: adding 1 carries up through its stones."""
    return (occupied + BOTTOM_ROW) & CELLS


@inline
def column_cells(column: int) -> int:
    return FIRST_COLUMN << COLUMN_BITS * column


@inline
def threats(stones: int, occupied: int) -> int:
    cells = stones << 1 & stones << 2 & stones << 3
    for step in _SIDEWAYS:
        two_before = stones << step & stones << 2 * step
        two_after = stones >> step & stones >> 2 * step
        cells |= two_before & (stones << 3 * step | stones >> step)
        cells |= two_after & (stones >> 3 * step | stones << step)
    return cells & (CELLS ^ occupied)


@inline
def half_threats(stones: int, occupied: int) -> int:
    """The empty cells of the sideways lines that hold two of `stones` and nothing else."""
    empty, cells = CELLS ^ occupied, 0
    for step in _SIDEWAYS:
        both, none = stones & stones >> step, empty & empty >> step
        one = stones & empty >> step | empty & stones >> step
        starts = both & none >> 2 * step | none & both >> 2 * step | one & one >> 2 * step
        starts |= starts << step
        cells |= starts | starts << 2 * step
    return cells & empty


@inline
def safe_cells(landing: int, opposing_threats: int) -> int:
    """The moves after which the opponent cannot win at once."""
    forced = landing & opposing_threats
    if forced & (forced - 1):
        return 0
    return (forced or landing) & ~(opposing_threats >> 1)


@inline
def sensible_cells(landing: int, own_threats: int, opposing_threats: int) -> int:
    """A win if there is one, else the safe moves, else the least bad."""
    return (
        landing & own_threats
        or safe_cells(landing, opposing_threats)
        or landing & opposing_threats
        or landing
    )
