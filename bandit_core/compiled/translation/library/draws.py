"""Every generator of random numbers, wherever a game keeps it, draws from the search's own source.

So the search takes each draw for chance, and no copy of a generator lets it foresee one.
"""

from types import BuiltinMethodType, MethodType

import numpy as np

from ..kinds import Given
from ..registry import STAND_INS
from .draw_source import StandIn
from .numpy_draws import Generator, RandomState, default_rng
from .python_draws import PythonRandom, SystemRandom

_CLASSES: tuple[type[StandIn], ...] = Generator, RandomState, PythonRandom, SystemRandom
_BY_CLASS = {cls: each() for each in _CLASSES for cls in (each, each.original)}
_BY_IDENTITY = {id(each.original): each for each in _CLASSES} | {
    id(np.random.default_rng): default_rng,
    # These are functions of the module, where all others are methods of its generator.
    id(np.random.seed): getattr(RandomState, "seed"),  # noqa: B009 (it is not in the source)
    id(np.random.ranf): RandomState().random,
    id(np.random.sample): RandomState().random,
}


def stand_in(value: Given) -> Given:
    """What stands for a generator, a method of one, or what makes one. For all else, None.

    A subclass of the user's has no stand-in, since it may draw in a way of its own.
    """
    if (cls := type(value)) is MethodType or cls is BuiltinMethodType:
        owner = _BY_CLASS.get(type(value.__self__))
        return None if owner is None else getattr(owner, value.__name__, None)
    return _BY_CLASS.get(cls) or _BY_IDENTITY.get(id(value))


STAND_INS.append(stand_in)
