"""What all draws are made from: the search's own random word.

The same code runs in the interpreter, on a word that belongs to the thread, to compare the two.
"""

import math
import threading
from typing import ClassVar, NoReturn

import numpy as np

from bandit_core.support.checks import seeded

from ...random import Random, uniform
from ..kinds import Given, Unsupported
from ..numbers import draw_fraction
from ..registry import Macro, replaces

_BITS_A_DRAW = 32
_FORESEEN = "the search makes each draw itself, and must not foresee any"
_SEEDING = ("seed", "getstate", "setstate", "get_state", "set_state", "spawn")
_own = threading.local()


class StandIn:
    """Stands for every generator of the class `original`. With no state, it is its own copy."""

    __slots__ = ()
    original: ClassVar[type]
    _only: ClassVar["StandIn"]

    def __init_subclass__(cls, original: type | None = None) -> None:
        if original:
            cls.original, cls._only = original, object.__new__(cls)
            replaces(cls)(maker_of(cls._only))
            for name in dir(original):
                if name[0] != "_" and callable(getattr(original, name)) and not hasattr(cls, name):
                    setattr(cls, name, _refusing(name))

    def __new__(cls, *seed: Given, **named: Given) -> Given:
        """Compiled code gives no seed, so one that is given is for a real generator."""
        is_seeded = any(each is not None for each in (*seed, *named.values()))
        return cls.original(*seed, **named) if is_seeded else cls._only

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def __repr__(self) -> str:
        return f"{self.original.__name__}()"


def maker_of(generator: StandIn) -> Given:
    def new_generator(seed: Given = None) -> Given:
        if seed is not None:
            raise Unsupported(
                "a generator cannot be given a seed in compiled code, because the search must not "
                "foresee its draws: leave the seed out"
            )
        return generator

    return new_generator


def _refusing(name: str) -> Macro:
    advice = f"{_FORESEEN}, so take the line out"
    if name not in _SEEDING:
        advice = "work it out from random(), in a function of your own"

    def emit(*arguments: Given, **keywords: Given) -> NoReturn:
        raise Unsupported(f"a generator's {name}() cannot be compiled: {advice}")

    return Macro(("draw", name), emit, takes_unions=True)


def stream() -> Random:
    """The word from which this thread's interpreter draws."""
    if not hasattr(_own, "stream"):
        _own.stream = seeded(None)
    return _own.stream


def fraction(rng: StandIn) -> float:
    """Strictly between 0 and 1."""
    return uniform(stream())


replaces(fraction)(draw_fraction)


def bits(rng: StandIn, count: int) -> int:
    found = 0
    while count > 0:
        some = min(count, _BITS_A_DRAW)
        found, count = found << some | int(fraction(rng) * (1 << some)), count - some
    return found


def up_to(rng: StandIn, last: int) -> int:
    """From 0 to `last`. A fraction has too few bits for a long range."""
    if last < 1 << _BITS_A_DRAW:
        return int(fraction(rng) * (last + 1))
    while True:
        if (found := bits(rng, last.bit_length())) <= last:
            return found


def place_in(rng: StandIn, length: int) -> int:
    return int(fraction(rng) * length)


def distinct_places(rng: StandIn, length: int, count: int) -> list[int]:
    if 2 * count > length or length <= 64:
        places = list(range(length))
        for taken in range(count):
            other = taken + place_in(rng, length - taken)
            places[taken], places[other] = places[other], places[taken]
        return places[:count]
    found: list[int] = []
    while len(found) < count:
        if (place := up_to(rng, length - 1)) not in found:
            found.append(place)
    return found


def real(number: Given) -> float:
    if isinstance(number, (int, float, np.number, np.bool_)):
        return float(number)
    raise Unsupported("a compiled draw takes one number here: make the draws in a loop")


def normal(rng: StandIn) -> float:
    """Box and Muller's method."""
    return math.sqrt(-2 * math.log(fraction(rng))) * math.cos(math.tau * fraction(rng))


def exponential(rng: StandIn) -> float:
    return -math.log(fraction(rng))


def successes(rng: StandIn, trials: int, chance: float) -> int:
    count = 0
    for _ in range(trials):
        if fraction(rng) < chance:
            count += 1
    return count
