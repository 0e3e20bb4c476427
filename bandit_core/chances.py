"""The probability with which a rule chooses each arm. Compiled code only.

Each function fills `chances`, which has a row for each block, with weights that add up to about 1.
"""

import math

from .compiled import inline
from .compiled.bits import count_bits
from .compiled.lanes import (
    LANES,
    Lanes,
    largest,
    load,
    maximum,
    minimum,
    spread,
    store,
    sum_of,
    where,
)
from .compiled.memory import Floats
from .compiled.random import Random, uniform
from .lane_math import log_normal_cdf
from .rule import Choice, Rule

_STRIDE = 0.1  # the probability that the best score lies between two levels, as aimed for
_NEGLIGIBLE = 1e-4
_MOST_LEVELS = 1000
LEAST_CHANCE = 1e-12  # a score without bounds can always win


@inline
def share_among_best(choice: Choice, chances: Floats) -> None:
    """Equal chances for the arms with the highest of `choice.scores`."""
    best = spread(-math.inf)
    for row in range(choice.size):
        best = maximum(best, load(choice.scores[row]))
    highest, ties = largest(best), 0
    for row in range(choice.size):
        ties += count_bits(load(choice.scores[row]) == highest)
    for row in range(choice.size):
        store(chances[row], where(load(choice.scores[row]) == highest, 1 / ties, 0))


@inline
def integrate(rule: Rule, choice: Choice, chances: Floats, above: Floats) -> bool:
    """For scores that are independent random draws. False if they do not vary after all.

    The best score is under a level with the product of the arms' distribution functions. That is
    followed down from 1 to 0, and what it loses between two levels goes to the arms in proportion
    to what their logarithms lose. `above` is room for the logarithms at the higher level.
    """
    tops, widths = spread(-math.inf), spread(0)
    for row in range(choice.size):
        block = choice.blocks[row]
        centre, width = rule.centre_and_width(block)
        tops = maximum(where(block["available"], centre + 2 * width, -math.inf), tops)
        widths = maximum(where(block["available"], width, 0), widths)
        store(above[row], spread(0))
        store(chances[row], where(block["available"], LEAST_CHANCE, 0))
    level, step = sum_of(largest(tops)) / LANES, sum_of(largest(widths)) / LANES
    if not step > 1e-14 * abs(level):
        return False
    shortest, log_under, under = max(1e-7 * step, 1e-15 * abs(level)), 0.0, 1.0
    level, is_first = level + step, True
    for _ in range(_MOST_LEVELS):
        log_lower = _log_chance_under(rule, choice, level - step)
        lost, fall = under - math.exp(log_lower), log_under - log_lower
        # In a steep fall, a narrow arm would get what a wide one had lost before it began.
        is_too_far = lost > 2 * _STRIDE or (fall > 1 and lost > 10 * _NEGLIGIBLE)
        if is_too_far and is_first:
            level, step = level + 3 * step, 2 * step
        elif is_too_far and step > shortest:
            step *= 0.4
        else:
            share = lost / fall if fall > 0 else 0.0
            for row in range(choice.size):
                lower = load(choice.scores[row])
                gained = share * maximum(load(above[row]) - lower, 0)
                store(chances[row], load(chances[row]) + gained)
                store(above[row], lower)
            level, log_under, under, is_first = level - step, log_lower, under - lost, False
            if under < _NEGLIGIBLE:
                break
            step *= min(_STRIDE / max(lost, 1e-9), 0.7 / max(fall, 1e-9), 1.5)
    return True


@inline
def _log_chance_under(rule: Rule, choice: Choice, level: float) -> float:
    """The log of the chance that all scores are under `level`; each arm's goes to `scores`."""
    total: Lanes = spread(0)
    for row in range(choice.size):
        block = choice.blocks[row]
        logs = where(block["available"], log_normal_cdf(rule.normal_score(block, level)), 0)
        store(choice.scores[row], logs)
        total += logs
    return sum_of(total)


@inline
def mix_with_uniform(choice: Choice, chances: Floats, share: float) -> None:
    """Scale the weights to add up to `1 - share`, and spread `share` over the available arms."""
    total = spread(0)
    for row in range(choice.size):
        total += load(chances[row])
    scale = (1 - share) / sum_of(total)
    for row in range(choice.size):
        mixed = load(chances[row]) * scale + share / choice.arm_count
        store(chances[row], where(choice.blocks[row]["available"], minimum(mixed, 1), 0))


@inline
def draw_from(chances: Floats, rng: Random) -> int:
    """An arm, drawn with these chances."""
    left, arm = uniform(rng), 0
    for place in range(chances.size):
        if chances.flat[place] > 0:
            left, arm = left - chances.flat[place], place
            if left < 0:
                break
    return arm
