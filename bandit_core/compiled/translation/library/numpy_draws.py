"""NumPy's two kinds of generator. The `rng` of a compiled game is the newer kind."""

import enum
import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from ..kinds import Given, Static, Unsupported
from ..registry import macro, replaces
from ..values import Value
from . import draw_source
from .draw_source import StandIn, distinct_places, fraction, place_in, real, up_to

if TYPE_CHECKING:
    from ..translator import Translator

_NUMBERS = (int, float, np.number, np.bool_)
_SEQUENCES = (list, tuple, range, deque, np.ndarray)
_NUMERIC = _NUMBERS + _SEQUENCES  # of other items NumPy makes an array of objects, or of text
# By how much probabilities may miss a sum of 1: the root of their type's precision.
_SLACK, _FLOAT32_SLACK = 2.0**-26, 2.0**-11.5
_real_default_rng = np.random.default_rng


class _NumPy(StandIn):
    """What the two kinds have in common."""

    def random(self, size: Given = None) -> Given:
        return _drawn(size, np.float64, lambda: fraction(self))

    def normal(self, loc: float = 0.0, scale: float = 1.0, size: Given = None) -> Given:
        middle, spread = real(loc), _scale(scale)
        return _drawn(size, np.float64, lambda: middle + spread * draw_source.normal(self))

    def standard_normal(self, size: Given = None) -> Given:
        return self.normal(0.0, 1.0, size)

    def exponential(self, scale: float = 1.0, size: Given = None) -> Given:
        spread = _scale(scale)
        return _drawn(size, np.float64, lambda: spread * draw_source.exponential(self))

    def binomial(self, n: int, p: float, size: Given = None) -> Given:
        trials, chance = _truncated(n), real(p)
        if trials < 0 or not 0 <= chance <= 1:
            raise ValueError("n must be 0 or more, and p from 0 to 1")
        return _drawn(size, np.int64, lambda: draw_source.successes(self, trials, chance))

    def geometric(self, p: float, size: Given = None) -> Given:
        if not 0 < (chance := real(p)) <= 1:
            raise ValueError("p <= 0, p > 1 or p contains NaNs")
        # For a small chance, the subtraction would lose more than the logarithm's first term does.
        rate = chance if chance < _SLACK else -math.log(1 - chance) if chance < 1 else math.inf
        return _drawn(size, np.int64, lambda: 1 + int(draw_source.exponential(self) / rate))

    def poisson(self, lam: float = 1.0, size: Given = None) -> Given:
        if not 0 <= (time := real(lam)) < 9.2e18:
            raise ValueError("lam is negative, NaN or too large")
        return _drawn(size, np.int64, lambda: _arrivals(self, time))

    def shuffle(self, x: Given) -> None:
        for place in range(len(x) - 1, 0, -1):
            other = place_in(self, place + 1)
            if isinstance(x, np.ndarray) and x.ndim > 1:  # its rows are views
                x[place], x[other] = x[other].copy(), x[place].copy()
            else:
                x[place], x[other] = x[other], x[place]

    def permutation(self, x: Given) -> Given:
        found = np.arange(int(x)) if isinstance(x, (int, np.integer)) else np.array(x)
        self.shuffle(found)
        return found

    def choice(self, a: Given, size: Given = None, replace: bool = True, p: Given = None) -> Given:
        if isinstance(a, (int, np.integer)):
            return _places(self, int(a), size, replace, p)
        if not isinstance(a, _SEQUENCES):
            raise Unsupported("choice takes an integer or a sequence: put list() around this")
        places = _places(self, len(a), size, replace, p)
        if isinstance(a, np.ndarray):
            return _taken(self, a, places)
        if size is not None or isinstance(a[places], _NUMERIC):
            return _taken(self, np.array(a), places)
        if isinstance(item := a[places], enum.Enum) and isinstance(item, str):
            raise Unsupported("NumPy would turn these members into text: use random.choice")
        return item


class Generator(_NumPy, original=np.random.Generator):
    def uniform(self, low: float = 0.0, high: float = 1.0, size: Given = None) -> Given:
        least, width = real(low), _width(low, high)
        if width < 0:
            raise ValueError("high - low < 0")
        return _drawn(size, np.float64, lambda: least + width * fraction(self))

    def integers(
        self,
        low: int,
        high: Given = None,
        size: Given = None,
        dtype: Given = np.int64,
        endpoint: bool = False,
    ) -> Given:
        return _integers(self, low, high, size, dtype, 0 if endpoint else 1)


class RandomState(_NumPy, original=np.random.RandomState):
    def random_sample(self, size: Given = None) -> Given:
        return self.random(size)

    def rand(self, *shape: int) -> Given:
        return self.random(shape) if len(shape) else self.random()

    def randn(self, *shape: int) -> Given:
        return self.standard_normal(shape) if len(shape) else self.standard_normal()

    def uniform(self, low: float = 0.0, high: float = 1.0, size: Given = None) -> Given:
        least, width = real(low), _width(low, high)
        return _drawn(size, np.float64, lambda: least + width * fraction(self))

    def randint(
        self, low: int, high: Given = None, size: Given = None, dtype: Given = int
    ) -> Given:
        return _integers(self, low, high, size, dtype, 1)


def default_rng(seed: Given = None) -> Given:
    return Generator() if seed is None else _real_default_rng(seed)


replaces(default_rng)(draw_source.maker_of(Generator()))


def _drawn(size: Given, dtype: Given, draw: Given) -> Given:
    if size is None:
        return draw()
    flat = np.zeros(np.zeros(size, np.bool_).size, dtype)
    for place in range(len(flat)):
        flat[place] = draw()
    return flat.reshape(size)


def _truncated(number: Given) -> int:
    if isinstance(number, _NUMBERS):
        return int(number)
    raise Unsupported("a compiled draw takes one number here: make the draws in a loop")


def _scale(scale: Given) -> float:
    found = real(scale)
    if math.copysign(1.0, found) < 0 and found == found:
        raise ValueError("scale < 0")
    return found


def _width(low: Given, high: Given) -> float:
    if not abs(width := real(high) - real(low)) < math.inf:
        raise OverflowError("the range exceeds valid bounds")
    return width


def _form_of(dtype: Given) -> tuple[Given, int, bool]:
    """The class of one integer, its bits other than a sign, and whether it has a sign."""
    own = np.dtype(dtype)
    if own.kind not in "biu":
        raise Unsupported(f"integers cannot be drawn as {own}: give an integer dtype")
    bits = 1 if own.kind == "b" else 8 * own.itemsize - (own.kind == "i")
    return dtype if dtype is int or dtype is bool else own.type, bits, own.kind == "i"


@replaces(_form_of)
@macro
def _known_form(t: "Translator", dtype: Value) -> Value:
    if not (isinstance(dtype.kind, Static) or isinstance(dtype.known, str)):
        raise Unsupported("name the dtype here, as in dtype=np.int8")
    return t.constant(_form_of(dtype.known))


def _integers(
    rng: StandIn, low: Given, high: Given, size: Given, dtype: Given, left_out: int
) -> Given:
    first = 0 if high is None else _truncated(low)
    last = _truncated(low if high is None else high) - left_out
    cls, bits, has_sign = _form_of(dtype)

    def draw() -> Given:
        if first >> bits < (-1 if has_sign else 0) or last >> bits > 0:
            raise ValueError("low or high is out of bounds for the dtype")
        if last < first:
            raise ValueError("low >= high")
        return cls(first + up_to(rng, last - first))

    return _drawn(size, cls, draw)


def _arrivals(rng: StandIn, time: float) -> int:
    count = 0
    while (time := time - draw_source.exponential(rng)) > 0:
        count += 1
    return count


def _taken(rng: StandIn, pool: Given, places: Given) -> Given:
    if isinstance(rng, RandomState) and pool.ndim != 1:
        raise ValueError("a must be 1-dimensional")
    if isinstance(places, int):
        return pool[places] if pool.ndim == 1 else pool[places].copy()
    return pool[places]


def _places(rng: StandIn, length: int, size: Given, replace: bool, p: Given) -> Given:
    count = 1 if size is None else np.zeros(size, np.bool_).size
    if length <= 0 and count:
        raise ValueError("there is nothing to choose from")
    if p is None:
        if size is None or replace:
            return _drawn(size, np.int64, lambda: up_to(rng, length - 1))
        if count > length:
            raise ValueError("Cannot take a larger sample than population when replace is False")
        places = distinct_places(rng, length, count)
        return _drawn(size, np.int64, lambda: places.pop())
    weights = _probabilities(p, length)

    def draw() -> int:
        place = _weighted(rng, weights)
        if not replace:
            weights[place] = 0.0
        return place

    return _drawn(size, np.int64, draw)


def _probabilities(p: Given, length: int) -> list[float]:
    weights, total = [real(each) for each in p], 0.0
    if len(weights) != length:
        raise ValueError("a and p must have same size")
    for weight in weights:
        if not weight >= 0:
            raise ValueError("probabilities are negative or NaN")
        total += weight
    is_coarse = isinstance(p, np.ndarray) and length > 0 and isinstance(p[0], np.float32)
    if abs(total - 1) > (_FLOAT32_SLACK if is_coarse else _SLACK):
        raise ValueError("probabilities do not sum to 1")
    return weights


def _weighted(rng: StandIn, weights: list[float]) -> int:
    total, last = 0.0, -1
    for weight in weights:
        total += weight
    rest = fraction(rng) * total
    for place, weight in enumerate(weights):
        if weight > 0 and rest >= 0:
            rest, last = rest - weight, place
    if last < 0:
        raise ValueError("Fewer non-zero entries in p than size")
    return last
