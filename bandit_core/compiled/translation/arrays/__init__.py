"""NumPy's arrays: their memory, indices and operators. `library.ndarrays` has their functions."""

from .indexing import attribute, get_item, length, set_item
from .ufuncs import binary, in_place, takes, unary
from .views import View, array_at, copy_in_order, copy_of, elements

__all__ = [
    "View",
    "array_at",
    "attribute",
    "binary",
    "copy_in_order",
    "copy_of",
    "elements",
    "get_item",
    "in_place",
    "length",
    "set_item",
    "takes",
    "unary",
]
