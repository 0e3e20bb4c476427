"""Intervals from a tally's sums that hold at all times at once. Compiled code only.

The boundary is Robbins's normal mixture (Howard, Ramdas, McAuliffe and Sekhon 2021). Its unit is a
*jump*, the size of the rewards' errors weighted by size, so it suits clicks at any rate and revenue
in any currency. A sample may hold too few rare rewards, so the variance is taken to grow with the
distance from the estimate, as in Wilson's interval.

A winner must pass two tests. The first is on the arms' plain means, which holds however the arms
were chosen. The second compares them within each period, weighted as by Mantel and Haenszel
(1959), so that a change over time that both arms share cancels.
"""

import math

from .compiled import inline
from .compiled.memory import Floats
from .tally import CONTRAST, COUNT, CUBES, DOUBT, SIZES, SLACK, SPREAD, SQUARES, TOTAL, WEIGHTS

#: The columns of the result, which has a row for each arm.
MEAN, BELOW, ABOVE, JUMP = COLUMNS = range(4)

_MIXTURE = 3.0  # in squared jumps; the boundary is closest at a variance of about eight times this
# A Poisson count's likelihood ratio is at least a normal one's with the variance this far along.
_PART_OF_THE_WAY = 2 / 3
_FEW_JUMPS = 12.0  # a long tail's jump is about twice what a sample of so many shows
_ROUNDING = 1e-7  # by which the means of equal rewards may differ, as a share
_UNSEEN_SALE = 30.0  # times the best mean, for an arm that has never paid beside steady ones
_SECOND_TEST = 2 * math.log(2)  # off its level: the first has been passed, so it may risk double


def judge(
    sums: Floats, totals: Floats, found: Floats, least_jump: float, of_arm: float, of_pair: float
) -> tuple[int, float]:
    """Fill in `totals` and `found`. Give the leader, and the most that another arm may exceed it.

    `of_arm` and `of_pair` are the boundaries' levels: twice the log of one over the two-sided risk.
    """
    describe(sums, totals, found, least_jump, of_arm, True)
    leader = 0
    for arm in range(len(found)):
        if math.isnan(found[leader, MEAN]) or _surely(found, arm) > _surely(found, leader):
            leader = arm
    regret, rival = _regret(sums, totals, found, leader, of_pair)
    # The lower ends can mislead where an arm has few rewards, or they have changed over time.
    if rival != leader:
        other = _regret(sums, totals, found, rival, of_pair)[0]
        if other < regret:
            return rival, other
    return leader, regret


@inline
def describe(
    sums: Floats, totals: Floats, found: Floats, least_jump: float, level: float, is_anytime: bool
) -> None:
    """Each arm's mean and margins. For one look only, `level` is the squared normal quantile."""
    for place in range(totals.size):
        totals.flat[place] = 0
    for period in range(len(sums)):
        row = sums[period]
        for place in range(totals.size):
            totals.flat[place] += row.flat[place]
    squares, sizes, lowest, highest = 0.0, 0.0, math.inf, -math.inf
    for arm in range(len(totals)):
        own, found[arm, MEAN] = totals[arm], math.nan
        squares, sizes = squares + own[SQUARES], sizes + own[SIZES]
        if own[COUNT] > 0 and own[WEIGHTS] > 0:
            mean = found[arm, MEAN] = own[TOTAL] / own[COUNT]
            lowest, highest = min(lowest, mean), max(highest, mean)
    span = highest - lowest if highest - lowest > _ROUNDING * abs(highest) else 0.0
    usual = _jump(squares, sizes) if squares > 0 else span
    for arm in range(len(totals)):
        own = totals[arm]
        jump = max(_jump(own[SQUARES], own[SIZES]), usual)
        # An arm with nothing but zeros may pay seldom and much, and steady arms do not show how
        # much. Beside an arm that always pays 1, the rewards are taken to be clicks.
        if own[TOTAL] == 0 and own[SQUARES] == 0 and usual <= highest and highest != 1:
            jump = _UNSEEN_SALE * highest
        jump = found[arm, JUMP] = least_jump if least_jump > 0 else jump
        found[arm, BELOW] = found[arm, ABOVE] = math.inf
        if jump > 0 and not math.isnan(found[arm, MEAN]):
            unit = jump * _heaviness(own) if is_anytime else 0.0
            variance, growth = own[SQUARES] + own[SPREAD], _growth(own, jump)
            if least_jump == 0:
                seen = squares / (usual * _heaviness(own)) ** 2
                growth *= 1 + _FEW_JUMPS / max(seen, 1.0)
            margin = _boundary(variance, growth, max(own[DOUBT], 0.0), unit, level)
            found[arm, BELOW] = margin / own[COUNT]
            found[arm, ABOVE] = (margin + own[SLACK]) / own[COUNT]


@inline
def _regret(
    sums: Floats, totals: Floats, found: Floats, leader: int, level: float
) -> tuple[float, int]:
    """The most that any arm may exceed `leader`, and the arm that most clearly does."""
    regret, rival, clearest = -math.inf, leader, 0.0
    for arm in range(len(found)):
        if arm != leader:
            for periods in (0, len(sums)):
                own_level = level - _SECOND_TEST if periods else level
                gap, margin = _compare(sums, periods, totals, found, arm, leader, own_level)
                regret = max(regret, gap + margin)
                if gap > clearest * margin:
                    rival, clearest = arm, gap / margin
    return regret, rival


@inline
def _compare(
    sums: Floats, periods: int, totals: Floats, found: Floats, first: int, second: int, level: float
) -> tuple[float, float]:
    """By how much the first arm's mean exceeds the second's, and the margin above that.

    It is within the `periods`, or if there are none on the `totals`.
    """
    if math.isnan(found[first, MEAN] + found[second, MEAN]):
        return 0.0, math.inf
    pairs = excess = variance = first_part = first_doubt = second_doubt = slack = 0.0
    for period in range(max(periods, 1)):
        row = sums[period] if periods else totals
        one, two = row[first], row[second]
        if one[COUNT] > 0 and two[COUNT] > 0:
            # Each arm's sums are weighted by the other's share of the period.
            of_one = two[COUNT] / (one[COUNT] + two[COUNT])
            of_two = one[COUNT] / (one[COUNT] + two[COUNT])
            pairs += of_one * one[COUNT]
            first_part += of_one * of_one * one[COUNT]
            excess += of_one * one[TOTAL] - of_two * two[TOTAL]
            variance += of_one * of_one * (one[SQUARES] + 2 * one[CONTRAST])
            variance += of_two * of_two * (two[SQUARES] + 2 * two[CONTRAST])
            first_doubt += of_one * one[DOUBT]
            slack += of_one * one[SLACK]
            second_doubt += of_two * two[DOUBT]
    if not pairs > 0:
        return 0.0, math.inf
    gap, share = excess / pairs, first_part / pairs
    jump = max(found[first, JUMP], found[second, JUMP])
    if not jump > 0:  # all rewards have been the same
        return 0.0, math.inf
    jump = max(jump, abs(gap))
    one, two = totals[first], totals[second]
    growth = max(share * share * _growth(one, jump), (1 - share) * (1 - share) * _growth(two, jump))
    unit = jump * max(share * _heaviness(one), (1 - share) * _heaviness(two))
    doubt = math.hypot(max(first_doubt, 0.0), max(second_doubt, 0.0))
    return gap, (_boundary(variance, _PART_OF_THE_WAY * growth, doubt, unit, level) + slack) / pairs


@inline
def _boundary(variance: float, growth: float, doubt: float, unit: float, level: float) -> float:
    """How far a sum may be from its mean, if its `variance` rises by `growth` times that distance.

    With a `unit`, the size of a jump in the sum, it holds at all times. `doubt` is the deviation of
    a bias.
    """
    mixture = _MIXTURE * unit * unit
    if mixture > 0:
        level += math.log(1 + (variance + level * growth * growth) / mixture)
    shift = level * growth / 2
    chance = shift + math.hypot(shift, math.sqrt(level * (variance + mixture)))
    return chance + math.sqrt(level) * doubt


@inline
def _jump(squares: float, sizes: float) -> float:
    """It is 1 for clicks at any rate, and 2.5 deviations for normal rewards."""
    return 2 * squares / sizes if sizes > 0 else 0.0


@inline
def _growth(own: Floats, jump: float) -> float:
    """How fast an arm's variance may rise with its mean: for clicks at a rate p, |1 - 2p|."""
    return _heaviness(own) * math.sqrt(max(jump * jump - 4 * own[SQUARES] / own[WEIGHTS], 0.0))


@inline
def _heaviness(own: Floats) -> float:
    """The weight of the rewards that most of the variance comes from."""
    return float(own[CUBES] / own[WEIGHTS])


@inline
def _surely(found: Floats, arm: int) -> float:
    return -math.inf if math.isnan(found[arm, MEAN]) else found[arm, MEAN] - found[arm, BELOW]
