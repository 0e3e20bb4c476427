"""Draws whose results are sure, against the real generators. tests/test_draws.py has the rest."""

import random

import numpy as np


def case_python(n):
    rng, deck = random.Random(), [n] * 3
    rng.shuffle(deck)
    wholes = random.randint(n, n), rng.randrange(n, n + 2, 2), random.getrandbits(0)
    chosen = random.choice(deck), rng.sample(deck, 2), random.choices("ab", [0, 1], k=n)
    reals = random.uniform(n, n), rng.gauss(n, 0), 0 <= random.SystemRandom().random() < 1
    return wholes, chosen, reals, rng.randrange(n) < n


def case_numpy(n):
    rng, legacy = np.random.default_rng(), np.random.RandomState()
    wholes = rng.integers(n, n + 1), legacy.randint(n, n + 1), rng.integers(1, size=2, dtype="i1")
    chosen = rng.choice([n]), np.random.choice(2, p=[0, 1]), np.sort(legacy.permutation(3))
    reals = rng.normal(n, 0), np.random.uniform(n, n, 2), np.random.rand(2, 3).shape
    return wholes, chosen, reals, rng.binomial(n, 1)


def refused_seed(n):
    """seed.* take the line out"""
    random.seed(n)


def refused_generator_of_bits(n):
    """leave the seed out"""
    return np.random.Generator(n)
