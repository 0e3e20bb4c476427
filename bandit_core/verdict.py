"""Which arm wins, by a test that may be repeated after every reward."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from . import sequential, summary
from .compiled import kernel
from .reward_scale import RewardScale
from .runner import Runner
from .state import ContextualState
from .summary import ArmSummary
from .support import checks
from .tally import DOUBT
from .user_values import Arm

_MEANS = "each arm's mean reward, among choices made at about the same time"
_SHOWN_TO_ALL = "what each arm would have earned if shown to all the visitors so far"
_BY_THE_MODEL = "; where an arm was seldom shown, or without a decision, that rests on the model"
_ITEMS = "what each item would have earned if shown whenever it was a candidate"
_NEEDS_FLOOR = "; with contexts that can be told only under a floor"
_TOO_EARLY = "; nothing can be told while over a third of the choices await their rewards"
_FADED = "; older rewards count less"


class Verdict(NamedTuple):
    """What `Bandit.verdict` found. Each claim fails, at any time, with a chance under `alpha`."""

    winner: Arm | None  # the arm that beats all the others; None while that is not settled
    leader: Arm | None  # the arm to keep if you stop now; None before any reward
    regret: float  # the most that keeping the leader could lose, for each decision
    arms: list[ArmSummary]  # with intervals that all hold together
    compares: str  # what the estimates are of


def verdict(runner: Runner, arms: Sequence[Arm], scale: RewardScale, alpha: float) -> Verdict:
    """For the runner's `arms`, or if there are none for the items that have had a reward."""
    alpha = checks.number("alpha", alpha, 1e-12, 0.5)
    names, counts, sums = summary.tallied(runner, arms)
    compares = _MEANS
    if not arms:
        compares = _ITEMS + _NEEDS_FLOOR * bool(sums[..., DOUBT].any())
    elif isinstance(runner.state, ContextualState):
        compares = _SHOWN_TO_ALL + _BY_THE_MODEL
    clock = runner.state.tally.clock
    halvings, rivals = clock["halvings"].item(), max(clock["arms"].item(), len(names), 2)
    compares += _FADED * (halvings > 0)
    if not names:
        return Verdict(None, None, math.inf, [], compares)
    # A wrong winner must pass one of as many one-sided tests as there have been arms. Sums that
    # fade get a fresh chance to mislead in every few half-lives.
    of_arm = 2 * math.log(rivals / alpha) + 1.5 * math.log1p(halvings / 4)
    of_pair = of_arm - 2 * math.log(2)
    totals, found = np.empty(sums.shape[1:]), np.empty((len(names), len(sequential.COLUMNS)))
    given = sums, totals, found, float(scale.is_bounded), of_arm, of_pair
    leader, regret = _judge()(*given)
    # The first rewards to come are no fair sample: a sale is known sooner than a visit without one.
    if 2 * runner.state.tally.backlog["outstanding"].item() > runner.updates[0]:
        found[:, [sequential.BELOW, sequential.ABOVE]] = regret = math.inf
        compares += _TOO_EARLY
    rows = summary.rows_of(names, counts, found, scale)
    if rows[leader].estimate is None:
        return Verdict(None, None, scale.unit if scale.is_bounded else math.inf, rows, compares)
    winner = names[leader] if regret < 0 and len(names) > 1 else None
    regret = scale.unit * min(max(regret, 0.0), 1.0 if scale.is_bounded else math.inf)
    return Verdict(winner, names[leader], regret, rows, compares)


@functools.cache
def _judge() -> Callable[..., tuple[int, float]]:
    """Looking a kernel up takes longer than running this one."""
    table = np.empty((1, 1))
    return kernel(sequential.judge, table[None], table, table, 0.0, 0.0, 0.0)
