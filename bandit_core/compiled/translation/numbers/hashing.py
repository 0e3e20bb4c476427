"""The interpreter's hash of a number, and the mixing of bits for digests and random draws."""

import sys
from typing import TYPE_CHECKING

from ...random import INCREMENT, SALT
from ...whole import InexactError
from ..kinds import WIDE_INT, options_of
from ..memory import RNG
from ..registry import macro, macro_of_unions
from ..values import Value, integer
from .conversions import as_integer, from_float, from_integer, is_word, number_kind, payload

if TYPE_CHECKING:
    from ..translator import Translator

# A number's hash is its value modulo this prime, with its own sign. As the prime is 2**61 - 1, a
# power of two counts only by its exponent modulo 61.
_PRIME = sys.hash_info.modulus
_BITS = _PRIME.bit_length()
_FRACTION_BITS, _BIAS, _NOT_FINITE = 52, 1023, 2047


@macro_of_unions
def hash_of_number(t: "Translator", value: Value) -> Value:
    """`hash` of a number of any kind. It is an integer of one word."""
    if all(map(is_word, options_of(value.kind))):
        word = payload(value)
        is_small = t.test("ult", word, _PRIME)
        return t.choose(
            is_small,
            lambda: integer(word),
            lambda: _without_minus_one(t, t.compute("srem", word, _PRIME)),
        )
    if len(options_of(value.kind)) > 1:
        return t.split(value, lambda option: hash_of_number.emit(t, option))
    if number_kind(value).family is float:
        rest = _rest_of_float(t, value.word)
    else:
        rest = _rest(t, t.op(f"call i128 @llvm.abs.i128(i128 {as_integer(t, value, 128)}, i1 0)"))
    is_negative = t.test("slt", value.words[-1], 0)
    return _without_minus_one(t, t.select(is_negative, t.compute("sub", 0, rest), rest))


def _without_minus_one(t: "Translator", word: str) -> Value:
    return integer(t.select(t.test("eq", word, -1), -2, word))


def _rest(t: "Translator", size: str) -> str:
    """128 bits with no sign, modulo the prime."""
    total = "0"
    for distance in range(0, 128, _BITS):
        part = t.op(f"trunc i128 {t.op(f'lshr i128 {size}, {distance}')} to i64")
        total = t.compute("add", total, t.compute("and", part, _PRIME))
    return t.compute("urem", total, _PRIME)


def _rest_of_float(t: "Translator", bits: str) -> str:
    biased = t.compute("and", t.compute("lshr", bits, _FRACTION_BITS), _NOT_FINITE)
    fraction = t.compute("and", bits, 2**_FRACTION_BITS - 1)
    is_special, is_tiny = t.test("eq", biased, _NOT_FINITE), t.test("eq", biased, 0)
    is_nan = t.op(f"and i1 {is_special}, {t.test('ne', fraction, 0)}")
    t.refuse(is_nan, InexactError, "the hash of NaN is its address: use None in its place")
    digits = t.select(is_tiny, fraction, t.compute("or", fraction, 2**_FRACTION_BITS))
    exponent = t.compute("add", t.select(is_tiny, 1, biased), -(_BIAS + _FRACTION_BITS) % _BITS)
    a, b = (t.op(f"zext i64 {n} to i128") for n in (digits, t.compute("urem", exponent, _BITS)))
    return t.select(is_special, sys.hash_info.inf, _rest(t, t.op(f"shl i128 {a}, {b}")))


def folded_product(t: "Translator", first: str, second: str) -> str:
    """The two words of a product, combined: the step of wyrand, and of the hash of a state."""
    a, b = (t.op(f"zext i64 {word} to i128") for word in (first, second))
    return t.compute("xor", *from_integer(t, t.op(f"mul i128 {a}, {b}"), 128, WIDE_INT).words)


@macro
def draw_fraction(t: "Translator", rng: Value) -> Value:
    """The same draw as `bandit_core.compiled.random.uniform`."""
    address = t.load("%space", RNG)
    cause = "only step and playout may draw from rng"
    t.refuse(t.test("eq", address, 0), ValueError, cause)
    t.store(counter := t.compute("add", t.load(address), INCREMENT), address)
    bits = t.compute("lshr", folded_product(t, counter, t.compute("xor", counter, SALT)), 12)
    middle = t.op(f"fadd double {t.op(f'sitofp i64 {bits} to double')}, 0.5")
    return from_float(t, t.op(f"fdiv double {middle}, {2.0**52:.1f}"))
