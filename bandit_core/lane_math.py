"""Functions and random draws that rules need, on eight arms at once. Compiled code only."""

import math

import numpy as np

from .compiled import inline
from .compiled.elementary import exp, log, log_count, polynomial
from .compiled.lanes import (
    ALL_LANES,
    Lanes,
    floor,
    gather,
    maximum,
    minimum,
    sqrt,
    where,
)
from .compiled.random import Random, uniform_lanes

__all__ = ["draw_beta", "draw_normal", "draw_student", "exp", "log", "log_count", "log_normal_cdf"]

_SQRT_2 = math.sqrt(2)
# A Taylor series, highest power first, good to about 1e-10 where it is used.
_SIN_SERIES = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(6, -1, -1))
_COS_SERIES = tuple((-1) ** term / math.factorial(2 * term) for term in range(7, -1, -1))
_ANGLE_BITS = 26  # of a draw's 52
_NORMAL_REACH, _NORMAL_STEPS = 8, 64  # deviations, and entries for each
_NORMAL_LOGS = np.log(
    [
        math.erfc((_NORMAL_REACH - place / _NORMAL_STEPS) / _SQRT_2) / 2
        for place in range(2 * _NORMAL_REACH * _NORMAL_STEPS + 2)
    ]
)


@inline
def log_normal_cdf(z: Lanes) -> Lanes:
    """The logarithm of the standard normal distribution function, to 3e-5, with z held to ±8."""
    place = (minimum(maximum(z, -_NORMAL_REACH), _NORMAL_REACH) + _NORMAL_REACH) * _NORMAL_STEPS
    below = floor(place)
    lower, upper = gather(_NORMAL_LOGS, below), gather(_NORMAL_LOGS, below + 1)
    return lower + (upper - lower) * (place - below)


@inline
def _draw_sine(rng: Random) -> Lanes:
    """Of an angle from -90 to 90 degrees."""
    angle = math.pi * (uniform_lanes(rng) - 0.5)
    return angle * polynomial(_SIN_SERIES, angle * angle)


@inline
def draw_normal(rng: Random) -> Lanes:
    """Standard normal draws (Box and Muller 1958)."""
    return _draw_sine(rng) * sqrt(-2 * log(uniform_lanes(rng)))


@inline
def draw_student(freedom: Lanes, rng: Random) -> Lanes:
    """Exact draws from Student's t (Bailey 1994): Box and Muller's, with a longer tail."""
    growth = exp(-2 * log(uniform_lanes(rng)) / freedom) - 1
    return sqrt(freedom * maximum(growth, 0)) * _draw_sine(rng)


@inline
def _draw_two_normals(rng: Random) -> tuple[Lanes, Lanes]:
    """Box and Muller's pair. One uniform draw has digits enough for the length and the angle."""
    draw = uniform_lanes(rng)
    length, digits = sqrt(-2 * log(draw)), draw * 2**_ANGLE_BITS
    angle = math.pi * (digits - floor(digits) - 0.5)
    sine = angle * polynomial(_SIN_SERIES, angle * angle)
    cosine = polynomial(_COS_SERIES, angle * angle)
    # Twice the angle goes all the way round.
    return length * (2 * sine * cosine), length * (1 - 2 * sine * sine)


@inline
def _draw_gammas(first: Lanes, second: Lanes, wanted: int, rng: Random) -> tuple[Lanes, Lanes]:
    """Exact gamma draws for two shapes of 1 or more (Marsaglia and Tsang 2000), times one factor.

    Each is `(s + t)^3 / s`, for `s = sqrt(shape - 1/3)` and a normal `3 t`. A pair is accepted
    together. Only the `wanted` lanes are waited for.
    """
    first_s, second_s = sqrt(first - 1 / 3), sqrt(second - 1 / 3)
    first_t, second_t = _draw_two_normals(rng)
    first_t, second_t = first_t * (1 / 3), second_t * (1 / 3)
    wanted &= ~_accepted(first_s, first_t, second_s, second_t, wanted, rng)
    while wanted:
        across, along = _draw_two_normals(rng)
        first_t = where(wanted, across * (1 / 3), first_t)
        second_t = where(wanted, along * (1 / 3), second_t)
        wanted &= ~_accepted(first_s, first_t, second_s, second_t, wanted, rng)
    return _cube(first_s + first_t) * second_s, _cube(second_s + second_t) * first_s


@inline
def _accepted(s: Lanes, t: Lanes, other_s: Lanes, other_t: Lanes, wanted: int, rng: Random) -> int:
    """The mask of the lanes whose pair is accepted."""
    draw = uniform_lanes(rng)
    room, other_room = s * minimum(s + t, s), other_s * minimum(other_s + other_t, other_s)
    is_positive = minimum(room, other_room) > 0
    # The bound of `_log_odds`, cleared of fractions, usually settles it without logarithms.
    quartic = _fourth_power(t) * other_room + _fourth_power(other_t) * room
    accepted = 0.75 * quartic < (1 - draw) * (room * other_room)
    if wanted & is_positive & ~accepted:
        log_odds = s * s * _log_odds(t / s) + other_s * other_s * _log_odds(other_t / other_s)
        accepted |= log(draw) < log_odds
    return accepted & is_positive


@inline
def _log_odds(y: Lanes) -> Lanes:
    """Of accepting `y`, for each unit of `d`. It is at least `-0.75 y^4 / (1 + min(y, 0))`."""
    return 3 * (log(1 + y) - y) + y * y * (1.5 - y)


@inline
def _cube(x: Lanes) -> Lanes:
    return x * x * x


@inline
def _fourth_power(x: Lanes) -> Lanes:
    return (x * x) * (x * x)


@inline
def draw_beta(alpha: Lanes, beta: Lanes, rng: Random) -> Lanes:
    """Exact draws from Beta(alpha, beta), as the ratio of two gamma draws."""
    return draw_some_betas(alpha, beta, ALL_LANES, rng)


@inline
def draw_some_betas(alpha: Lanes, beta: Lanes, wanted: int, rng: Random) -> Lanes:
    """`draw_beta` for the `wanted` lanes. The others get any number."""
    # A shape under 1 is drawn one higher, then scaled back down.
    small_alpha, small_beta = alpha < 1, beta < 1
    wins, losses = _draw_gammas(
        where(small_alpha, alpha + 1, alpha), where(small_beta, beta + 1, beta), wanted, rng
    )
    if small_alpha | small_beta:
        wins *= where(small_alpha, exp(log(uniform_lanes(rng)) / alpha), 1)
        losses *= where(small_beta, exp(log(uniform_lanes(rng)) / beta), 1)
    return wins / (wins + losses)
