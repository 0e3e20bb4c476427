"""A limit on the traffic of a new arm while its rewards are on their way. Compiled code only.

A rule tries an arm that it knows little of, and expects to learn from that before its next choice.
If rewards come a day later, it would go on trying that arm all day.
"""

import math

from .compiled import inline
from .compiled.lanes import LANES, load, maximum, minimum, spread, store, sum_of, where
from .compiled.memory import Floats, Records
from .rule import Block, Choice

#: An arm is new while it has at most this many rewards, and this share of the arms' mean count.
NEW_COUNT, NEW_SHARE = 1000.0, 1 / 8
_LEAST_PROOF, _PROOF_ERRORS = 30, 4  # rewards, and standard errors


@inline
def waiting_lanes(block: Block, new_count: float) -> int:
    """The available arms that are new, and have more choices that wait than they have rewards."""
    count = load(block["count"])
    return (load(block["asked"]) > count) & (count <= new_count) & block["available"]


@inline
def excuse_if_proven(blocks: Records, arm: int) -> None:
    """An arm that is clearly above the mean is chosen on its merits, so it need not wait."""
    own, lane = blocks[arm // LANES], arm % LANES
    count = own["count"][lane]
    if count >= _LEAST_PROOF:
        counts = totals = spread(0)
        for block in blocks:
            counts, totals = counts + load(block["count"]), totals + load(block["total"])
        excess = own["total"][lane] - count * sum_of(totals) / sum_of(counts)
        if excess > _PROOF_ERRORS * math.sqrt(own["deviation"][lane]):
            own["asked"][lane] = count


@inline
def limit(choice: Choice, chances: Floats, new_count: float, others: float) -> float:
    """Hold the waiting arms to an equal share, and give the probability that is left over.

    What one of them loses goes first to those that have less. The other arms' chances are
    multiplied by `others`.
    """
    share, over, under = 1 / choice.arm_count, spread(0), spread(0)
    for row in range(choice.size):
        gap = where(waiting_lanes(choice.blocks[row], new_count), load(chances[row]) - share, 0)
        over, under = over + maximum(gap, 0), under + maximum(-gap, 0)
    excess, room = sum_of(over), sum_of(under)
    filled = min(excess / room, 1.0) if room > 0 else 0.0
    for row in range(choice.size):
        own, waits = load(chances[row]), waiting_lanes(choice.blocks[row], new_count)
        limited = minimum(own, share) + filled * maximum(share - own, 0)
        store(chances[row], where(waits, limited, others * own))
    return excess - filled * room
