"""Functions of numbers."""

from ...numbers import hash_of_number
from . import builtin, mathematics, sums

__all__ = ["builtin", "hash_of_number", "mathematics", "sums"]
