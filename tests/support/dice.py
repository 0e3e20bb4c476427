"""Ways to draw a number from 0 to 1, in a module that a game only imports."""

import functools
import os
import random
import secrets
import time

import numpy as np

_OWN, _OLD, _NEW = random.Random(0), np.random.RandomState(0), np.random.default_rng(0)
_made_late = functools.cache(lambda: random.Random(1))

#: Those that keep a state, which a seed can set.
SEEDED = {
    "random": lambda: random.random(),
    "np.random": lambda: np.random.random(),
    "Random": lambda: _OWN.random(),
    "RandomState": lambda: _OLD.rand(),
    "Generator": lambda: _NEW.random(),
}
GENERATORS = SEEDED | {
    **{
        kind.__name__: np.random.Generator(kind(0)).random
        for kind in (np.random.MT19937, np.random.Philox, np.random.SFC64, np.random.PCG64DXSM)
    },
    "made at its first use": lambda: _made_late().random(),
    "a new Random": lambda: random.Random().random(),
    "a new Generator": lambda: np.random.default_rng().random(),
    "SystemRandom": lambda: random.SystemRandom().random(),
    "secrets": lambda: secrets.randbelow(10**6) / 10**6,
    "urandom": lambda: int.from_bytes(os.urandom(3)) / 2**24,
}


def by_the_clock():
    return hash(str(time.perf_counter_ns())) % 1000 / 1000
