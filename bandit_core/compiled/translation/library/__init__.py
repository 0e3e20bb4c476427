"""Python's and NumPy's functions and methods, as translated code runs them.

They are translated with the game, inline and for the kinds of their arguments, so a test of a
class costs nothing. `raise Unsupported` refuses the call as it is translated.
"""

from . import (
    builtin,
    deques,
    draws,
    iteration,
    mappings,
    ndarrays,
    numeric,
    reflection,
    sequences,
    sets,
    sorting,
    text,
)

__all__ = [
    "builtin",
    "deques",
    "draws",
    "iteration",
    "mappings",
    "ndarrays",
    "numeric",
    "reflection",
    "sequences",
    "sets",
    "sorting",
    "text",
]
