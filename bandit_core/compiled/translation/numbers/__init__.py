"""Numbers: Python's bool, int and float, and NumPy's scalars.

A float32 is held as the float64 of the same value, and a uint64 as an integer of two words. Where
NumPy only warns, as of an overflow or a division by zero, the result is NumPy's.
"""

from .conversions import (
    as_float,
    as_int,
    as_integer,
    as_real,
    as_type,
    astype,
    cast,
    from_float,
    from_integer,
    index_of,
    is_nonzero,
    is_number,
    is_whole,
    number_kind,
    widened,
)
from .floats import c_function
from .hashing import draw_fraction, folded_product, hash_of_number
from .integers import count_ones, highest_one
from .operations import arithmetic, binary, unary

__all__ = [
    "arithmetic",
    "as_float",
    "as_int",
    "as_integer",
    "as_real",
    "as_type",
    "astype",
    "binary",
    "c_function",
    "cast",
    "count_ones",
    "draw_fraction",
    "folded_product",
    "from_float",
    "from_integer",
    "hash_of_number",
    "highest_one",
    "index_of",
    "is_nonzero",
    "is_number",
    "is_whole",
    "number_kind",
    "unary",
    "widened",
]
