"""Functions and random draws that rules need, on eight arms at once. Compiled code only."""

import math

import numpy as np

from .compiled import inline
from .compiled.bits import highest_bit
from .compiled.lanes import (
    ALL_LANES,
    Lanes,
    binary_exponent,
    floor,
    maximum,
    minimum,
    spread,
    sqrt,
    times_power_of_two,
    where,
)
from .compiled.random import Random, uniform_lanes

LN_2 = math.log(2)
_SQRT_2 = math.sqrt(2)
_TABLE_BITS = 11
_SMALL_LOGS = np.array([math.log(max(count, 1)) for count in range(2**_TABLE_BITS)])
# Taylor series, highest power first, each good to about 1e-10 where it is used.
_ATANH_SERIES = tuple(2 / power for power in range(11, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(8, -1, -1))
_SIN_SERIES = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(6, -1, -1))


@inline
def log_count(count: int) -> float:
    """`ln count` for one number, and 0 for a count of 0. Most nodes' counts are small."""
    if count < len(_SMALL_LOGS):
        return _SMALL_LOGS[np.uint64(count)]
    # Calling the C library would cost every value that is held in a vector register.
    shift = highest_bit(count) - _TABLE_BITS + 1
    leading = count >> shift
    rest = (count - (leading << shift)) / (count + (leading << shift))
    return _SMALL_LOGS[np.uint64(leading)] + shift * LN_2 + rest * (2 + rest * rest * (2 / 3))


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = spread(coefficients[0])
    for coefficient in coefficients[1:]:
        value = value * x + coefficient
    return value


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive lanes."""
    exponent = binary_exponent(x * _SQRT_2)
    near_one = times_power_of_two(x, -exponent)
    ratio = (near_one - 1) / (near_one + 1)
    return exponent * LN_2 + ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@inline
def exp(x: Lanes) -> Lanes:
    """`e**x`, with x held between -700 and 700."""
    x = minimum(maximum(x, -700), 700)
    exponent = floor(x * (1 / LN_2) + 0.5)
    return times_power_of_two(_polynomial(_EXP_SERIES, x - exponent * LN_2), exponent)


@inline
def draw_normal(rng: Random) -> Lanes:
    """Standard normal draws (Box and Muller 1958)."""
    angle = math.pi * (uniform_lanes(rng) - 0.5)
    return sqrt(-2 * log(uniform_lanes(rng))) * angle * _polynomial(_SIN_SERIES, angle * angle)


@inline
def _try_gamma(shape: Lanes, rng: Random) -> tuple[Lanes, int]:
    """Gamma draws for shapes of 1 or more, and which to accept (Marsaglia and Tsang 2000)."""
    centre = shape - 1 / 3
    normal = draw_normal(rng)
    root = 1 + normal / sqrt(9 * centre)
    cube = root * root * root
    log_odds = 0.5 * normal * normal + centre * (1 - cube + log(cube))
    return centre * cube, (root > 0) & (log(uniform_lanes(rng)) < log_odds)


@inline
def draw_gamma(shape: Lanes, rng: Random) -> Lanes:
    """Exact draws from Gamma(shape), for shapes of 1 or more."""
    drawn, have = spread(0), 0
    while have != ALL_LANES:
        candidates, good = _try_gamma(shape, rng)
        drawn, have = where(have, drawn, candidates), have | good
    return drawn


@inline
def draw_beta(alpha: Lanes, beta: Lanes, rng: Random) -> Lanes:
    """Exact draws from Beta(alpha, beta), as the ratio of two gamma draws."""
    # A shape under 1 is drawn one higher, then scaled back down.
    small_alpha, small_beta = alpha < 1, beta < 1
    wins, losses = spread(0), spread(0)
    have_wins, have_losses = 0, 0
    while have_wins & have_losses != ALL_LANES:  # one loop, so that the two draws overlap
        new_wins, good_wins = _try_gamma(where(small_alpha, alpha + 1, alpha), rng)
        new_losses, good_losses = _try_gamma(where(small_beta, beta + 1, beta), rng)
        wins, losses = where(have_wins, wins, new_wins), where(have_losses, losses, new_losses)
        have_wins |= good_wins
        have_losses |= good_losses
    if small_alpha | small_beta:
        wins *= where(small_alpha, exp(log(uniform_lanes(rng)) / alpha), 1)
        losses *= where(small_beta, exp(log(uniform_lanes(rng)) / beta), 1)
    return wins / (wins + losses)
