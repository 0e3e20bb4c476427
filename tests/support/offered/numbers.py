"""Operators and functions of numbers."""

import math
import operator

import numpy as np

FLOATS = 0.0, -0.0, 0.1, -2.5, 3.0, 1e308, -1e308, 5e-324, math.inf, -math.inf, 2.0**53, 0.5, -1.0
MIXED = [True, 7, np.int8(-100), np.uint8(200), np.int64(2**62), False, -3]


class Length:
    def __init__(self, metres):
        self.metres = metres

    def __abs__(self):
        return Length(abs(self.metres) + 100)

    def __int__(self):
        return self.metres + 1

    def __float__(self):
        return self.metres / 4

    def __round__(self, digits=None):
        return self.metres, digits

    def __floor__(self):
        return "floor"

    def __ceil__(self):
        return "ceil"

    def __trunc__(self):
        return "trunc"

    def __radd__(self, other):
        return other + self.metres


class Seat:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return self.number


def case_large_integers_beside_floats(n):
    large, wide = 2**53 + n, 2**100 + 2**47 + n
    order = large > 2.0**53, large == 2.0**53 + 2, 2**63 - 7 + n < 2.0**63, wide <= 2.0**100
    return order, float(wide), float(-wide), (3 * large + 1) / 3, wide / large, int(n * 1e25)


def case_floats_divide_with_the_divisors_sign(n):
    return [(x // FLOATS[n], x % FLOATS[n], x / FLOATS[n], divmod(x, 0.3)) for x in FLOATS]


def case_powers_of_integers(n):
    modular = pow(n, 2**40 + n, 101), pow(2, n, -7)
    return 2**n, pow(-1, n), (-1) ** (2**62 + n), n**3, modular, n**-2


def case_powers_of_floats(n):
    x = abs(FLOATS[n])
    return x**0.5, 2.0 ** (n / 7), (n / 7) ** 2, x**n


def case_a_negative_shift_is_a_value_error(n):
    return 5 << n, -500 >> n


def case_a_float_that_is_no_integer(n):
    return int((math.nan, math.inf, -2.7, 2.7)[n % 4])


def case_bools_become_integers(n):
    flag = n > 0
    return -flag, +flag, abs(flag), flag + flag, flag & True, flag | 2, round(flag), int(flag)


def case_integers_of_several_kinds(n):
    b = MIXED[n]
    return [(a + b, a - b, a * 2, a ^ b, a < b, a // 3, a >> 1, not a) for a in MIXED[:5:2]]


def case_an_int_must_fit_the_other_operands_dtype(n):
    return MIXED[n] + 30 * n


def case_numpys_integers_wrap_round(n):
    byte, word = np.int8(100) * np.int8(n), np.uint64(n + 6) - np.uint64(3)
    return byte, -byte, abs(byte), ~byte, word, word * word, word // 7, word >> 60, np.uint8(byte)


def case_numpy_divides_by_zero(n):
    whole, real = np.int64(n), np.float32(n)
    return 7 // whole, 7 % whole, 7 / whole, 7.5 // real, 7.5 % real, np.int8(1) << whole


def case_float32_beside_a_float(n):
    x = np.float32(n / 10)
    return x == n / 10, x > np.float64(n / 10), x * 0.3, x + np.int32(n), x**2, x.item()


def case_numpys_bools(n):
    a, b = np.bool_(n > 0), np.bool_(n % 2)
    return a + b, a * b, ~a, a + 1, a ^ True, abs(a), a.item()


def case_a_constructor_checks_pythons_numbers(n):
    return np.int8(25 * n), np.uint8(n + 4.5)


def case_a_float_is_no_index(n):
    return "abc"[(1, True, np.int8(2), 1.0)[n % 4]]


def case_rounding(n):
    halves = round(n / 2), round(25 * n, -1), round(n / 7, 2), round(2**53 + n), round(n, 1)
    return halves, math.floor(n / 4), math.ceil(n / 4), math.trunc(n / 4), math.floor(2**60 + n)


def case_methods_of_numbers(n):
    bits = (n * 37).bit_count(), (n << 70).bit_length(), np.int8(n).bit_count()
    return bits, FLOATS[n].is_integer(), np.int16(n).item(), operator.index(np.int8(n))


def case_a_users_methods(n):
    own = Length(n)
    rounded = round(own), round(own, 2), math.floor(own), math.ceil(own), math.trunc(own)
    seats = "abcdefg"[Seat(n)], int(Seat(n)), float(Seat(n)), hex(Seat(n))
    return abs(own), int(own), float(own), math.fabs(own), rounded, seats, sum([own, own])


def case_sums(n):
    tenths, lossy = [0.1] * (n + 10), [1e16, n, 1.0, -1e16]
    others = sum([(n,), (1,)], ()), sum([np.float64(0.1), *tenths]), sum(MIXED[2:4], n)
    return sum(tenths), sum(lossy), others, math.fsum(lossy), math.prod(tenths, start=n)


def case_logarithms(n):
    return math.log(n), math.log2(n), math.log10(n), math.log1p(n), math.sqrt(n), math.log(10, n)


def case_exponentials(n):
    return math.exp(150 * n), math.pow(n, -1.5), math.fmod(7.5, n - 1)


def case_trigonometry(n):
    x = n / 5
    waves = math.sin(x), math.cos(x), math.tan(x), math.tanh(x), math.atan(x), math.atan2(x, -1)
    return waves, math.asin(x), math.acos(x), math.degrees(x), math.radians(x)


def case_distances(n):
    lengths = [math.hypot(n * 0.3, k * 0.3) for k in range(6)]
    return lengths, math.hypot(FLOATS[n], 1e308, 1), math.dist((n, 1), [0.5, 2])


def case_tests_of_floats(n):
    x = FLOATS[n]
    close = math.isclose(x, 0.1 + 1e-12), math.isclose(x, 3, rel_tol=0.9, abs_tol=0.2)
    return math.isnan(x - x), math.isinf(x), math.isfinite(x), math.copysign(2, x), abs(x), close


def case_counting(n):
    divisors = math.gcd(n, 12, -18), math.lcm(n, 4), math.isqrt(10**17 + n)
    return math.comb(5, n + 2), math.perm(5, n + 2), math.factorial(n + 2), divisors


def refused_a_float_as_an_index(n):
    "must be an integer, and is a float"
    return [1, 2][n / 2]


def refused_a_difference_of_numpys_bools(n):
    "there is no `sub` of bool and bool"
    return np.bool_(n) - np.True_


def refused_a_sum_of_text(n):
    r"use \"\"\.join"
    return sum(["a"] * n, "")


def refused_abs_of_an_object_without_it(n):
    "must be a number, and is a Seat"
    return abs(Seat(n))
