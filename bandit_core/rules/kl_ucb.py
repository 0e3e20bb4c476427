"""KL-UCB (Garivier and Cappé 2011)."""

from dataclasses import dataclass

from ..compiled import inline
from ..compiled.elementary import polynomial
from ..compiled.lanes import Lanes, maximum, minimum, sqrt
from ..compiled.random import Random
from ..lane_math import exp, log, log_count
from ..rule import Arms, Rule
from ..support import checks

_MARGIN = 1e-12  # keeps logarithms and divisions finite
_FURTHEST = 30  # from this `u` on, q is 1 but for rounding
_EXP_OF_SMALL = (1 / 6, 1 / 2, 1.0, 1.0)  # a Taylor series, highest power first


@dataclass(frozen=True)
class KLUCB(Rule):
    """The largest `q` with `n * KL(mean, q) <= c * ln t`; the textbook's `c` is 1.

    From Garivier and Cappé 2011.

    >>> from bandit_core import Bandit
    >>> bandit = Bandit(KLUCB(), arms=["poor", "good"], seed=0)
    >>> bandit.update_many(["poor", "good"] * 200, [0.2, 0.8] * 200)
    >>> bandit.select()
    'good'
    """

    name = "kl-ucb"
    candidates = (("c", (0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 4)),)

    c: float = 1.0

    def __post_init__(self) -> None:
        self._set(c=checks.number("c", self.c, 0))

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return _furthest_mean(arms.mean, self.c * log_count(pulls) / arms.count)


@inline
def _furthest_mean(mean: Lanes, divergence: Lanes) -> Lanes:
    """Solve `KL(mean, q) = divergence` for q above the mean, to within 1e-7.

    The unknown is `u = ln((1 - p) / (1 - q))`, in which the divergence, `(1 - p) u - p ln(q / p)`,
    is nearly straight. So from a guess within 3% one step of Halley's method is enough.
    """
    p = minimum(maximum(mean, _MARGIN), 1 - _MARGIN)
    least = minimum(maximum(divergence, _MARGIN) / (1 - p), _FURTHEST)
    # `u` is `least + root` where those are small, and under `least + 1` always. The constants
    # were fitted to the exact solutions between.
    root = sqrt(2 * p * least)
    u = least + root * p / (p + root * (0.2 + 0.14 * p * (1 + root)))
    rest = (1 - p) * exp(-u)
    q, gap = 1 - rest, 1 - p - rest
    excess = (1 - p) * (u - least) - p * log(q * (1 / p))
    step = excess * q * gap / (gap * gap - 0.5 * excess * p * rest)
    return 1 - rest * polynomial(_EXP_OF_SMALL, step)
