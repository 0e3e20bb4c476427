"""The contract of a bandit rule, and the arg-max that most rules share.

Arms are stored eight to a *block*, a record with one row for each statistic, and scored a block
at a time. A flat bandit is a run of blocks, and so is each node of a search tree.

Rewards are from 0 to 1. Starved arms, which include untried ones, come first. Ties break at random.
"""

import functools
import math
import sys
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from .compiled import Compilable, inline
from .compiled.bits import count_bits, nth_bit
from .compiled.lanes import (
    ALL_LANES,
    LANES,
    Lanes,
    add_at,
    as_arm,
    as_scores,
    largest,
    load,
    maximum,
    spread,
    store,
    where,
)
from .compiled.memory import Floats, Records
from .compiled.origin import is_ours
from .compiled.random import Random, below
from .noise import added_squares

Block: TypeAlias = np.void
_LOWEST_SCORE = -sys.float_info.max


class Arms(NamedTuple):
    """Eight arms, as `Rule.score` sees them."""

    count: Lanes
    total: Lanes  # the sum of the rewards
    mean: Lanes  # NaN for an untried arm
    block: Block  # for a rule's own columns
    arm_count: int  # how many arms are available, in all blocks


@dataclass(frozen=True)
class EdgeStats(Compilable):
    """The statistics that a rule is shown. A search may mix more than the rewards into them."""

    has_priors = False

    def count_and_total(self, block: Block) -> tuple[Lanes, Lanes]:
        return load(block["count"]), load(block["total"])


class Choice(NamedTuple):
    """All the arms of one choice: `size` blocks from `blocks[first]` on."""

    blocks: Records
    first: int
    size: int
    arm_count: int  # how many are available, by their blocks' masks: at least one
    pulls: int  # the total count, `t`
    scores: Floats  # room for a row of scores for each block
    stats: EdgeStats


@dataclass(frozen=True)
class Rule(Compilable):
    """A way to choose among arms. Most rules are just their settings and a `score`."""

    #: The rule's name in specs and saved files. For a user's rule it is by default its class's.
    name: ClassVar[str]
    #: Whether `choose` is the user's own, and so must be watched. It is set for each class.
    has_own_choice: ClassVar[bool] = False
    #: Whether the score is undefined until an arm has been tried.
    needs_mean: ClassVar[bool] = True
    #: Whether, in a tree, the rule could drop for good an arm whose rewards are still rising.
    needs_floor: ClassVar[bool] = True
    #: Whether the rewards must lie in a known range, which is then mapped onto 0..1.
    needs_range: ClassVar[bool] = True
    #: The range that rewards are taken to have if none is stated, and the rule needs none.
    usual_range: ClassVar[tuple[float, float] | None] = None
    #: Whether a bandit with this rule can be given contexts, and whether it must be.
    takes_context: ClassVar[bool] = False
    needs_context: ClassVar[bool] = False
    #: Whether a bandit learns a prior from all its arms, and calls `take_posterior`.
    learns_prior: ClassVar[bool] = False
    #: Whether the rule shares its exploration out by a prior, and so need not try every arm.
    takes_prior: ClassVar[bool] = False
    #: Whether `learn_choice` uses its `probability`, so that each reward needs a choice of its own.
    needs_probability: ClassVar[bool] = False
    #: Whether the column `average` has the sum of the rule's strategies, less their exploration,
    #: with a term for each reward. In a zero-sum game it is this that approaches an equilibrium.
    keeps_average: ClassVar[bool] = False
    #: Whether the best arm comes to be played most. If not, a search picks its move by the means.
    favours_best: ClassVar[bool] = True
    #: The settings that are in the rewards' units, as the width of a bonus is.
    in_reward_units: ClassVar[tuple[str, ...]] = ()
    #: Settings worth tuning, each with values to try.
    candidates: ClassVar[tuple[tuple[str, tuple[float | None, ...]], ...]] = ()
    #: Further float64 statistics for each arm, which start at 0 and are kept by `learn`. They
    #: should be sums, because forgetting scales them down with the counts.
    columns: ClassVar[tuple[str, ...]] = ()
    #: Further columns that are not sums, and which forgetting leaves alone.
    notes: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.has_own_choice = not is_ours(cls.choose)
        if not (cls.is_built_in() or "name" in vars(cls)):
            cls.name = cls.__name__
        register(cls)

    @classmethod
    @functools.cache
    def is_built_in(cls) -> bool:
        """Whether the class is the toolkit's own."""
        return is_ours(cls)

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        """The index of each of eight arms, after `pulls` pulls in all."""
        return arms.mean

    def choose(self, choice: Choice, floor: float, rng: Random) -> int:
        """The number of the arm to play. An arm with a count under `floor` is starved."""
        return best_arm(self, choice, floor, rng)

    def tries_each_arm(self) -> bool:
        """Whether a flat bandit plays every arm once before it asks for a score."""
        return self.needs_mean

    def random_share(self, choice: Choice) -> float:
        """The probability that `choose` ignores the scores and picks any arm."""
        return 0.0

    def has_distribution(self, has_rows: bool) -> bool:
        """Whether the scores are independent draws, which the next two methods describe.

        A choice's probability is then computed, and else sampled. `has_rows` says whether one model
        judges all arms, from a row of features for each.
        """
        return False

    def centre_and_width(self, block: Block) -> tuple[Lanes, Lanes]:
        """About the mean and the deviation of each score."""
        return spread(0), spread(0)

    def normal_score(self, block: Block, level: float) -> Lanes:
        """The z that a standard normal draw is under as often as each score is under `level`."""
        centre, width = self.centre_and_width(block)
        return (level - centre) / width

    def take_posterior(self, block: Block, mean: Lanes, deviation: Lanes, count: float) -> None:
        """Note the posterior of eight arms' means. `count` is the mean count of all arms."""

    def take_prior(self, choice: Choice) -> None:
        """Note how likely each arm is to be the best: in proportion to `choice.scores`."""

    def for_tree(self) -> "Rule":
        """The rule as it plays in a search tree, if a default differs there."""
        return self

    def learn(self, block: Block, lane: int, reward: float) -> None:
        """Update the rule's own `columns`."""

    def learn_choice(self, blocks: Records, arm: int, reward: float, probability: float) -> None:
        """Update the columns of all the arms' `blocks`, before the reward is in `count` or `total`.

        For a `Learner`, `probability` is the chance with which `arm` was chosen.
        """

    def probability_of(self, block: Block, lane: int) -> float:
        """The chance that an arm had in the latest `choose`, if the rule `needs_probability`."""
        return 1.0

    def rescale(self, block: Block, gain: float, shift: float) -> None:
        """Restate those columns for rewards of `gain * reward + shift`; `total` follows after."""


#: Every rule that has a name of its own, users' rules included.
RULES: dict[str, type[Rule]] = {}


def spec_name(cls: type[Rule]) -> str:
    """The rule's key in `RULES`. A user's with a built-in rule's name gets `own-` before it."""
    name = str(cls.name).strip().lower().replace("_", "-")
    is_taken = name in RULES and RULES[name].is_built_in() and not cls.is_built_in()
    return f"own-{name}" if is_taken else name


def register(cls: type[Rule]) -> None:
    """Put a rule in `RULES`, unless it has no name of its own or a private one."""
    if not str(vars(cls).get("name", "_")).startswith("_"):
        RULES[spec_name(cls)] = cls


def block_fields(rule: Rule, count_type: type, *columns: str) -> list[tuple[str, type, int]]:
    """The rows that a block needs for `rule`. It also needs `available`, a mask of its lanes."""
    names = dict.fromkeys(("total", *columns, *rule.columns, *rule.notes))
    return [*((name, np.float64, LANES) for name in names), ("count", count_type, LANES)]


@inline
def first_lanes(count: int) -> int:
    """The mask of a block's first `count` lanes: of none or all, if that is out of range."""
    return ALL_LANES >> LANES - min(max(count, 0), LANES)


@inline
def record(rule: Rule, block: Block, lane: int, reward: float) -> None:
    """Add a reward to the statistics of one arm."""
    add_at(block["count"], lane, 1)
    add_at(block["total"], lane, reward)
    rule.learn(block, lane, reward)


@inline
def record_choice(rule: Rule, blocks: Records, arm: int, reward: float, probability: float) -> None:
    """Learn the reward of a choice among the arms of `blocks`.

    `probability` is what `rule.probability_of` gave for the arm when it had just been chosen.
    """
    rule.learn_choice(blocks, arm, reward, probability)
    record(rule, blocks[0 if len(blocks) == 1 else arm // LANES], arm % LANES, reward)


@inline
def added_deviation(block: Block, lane: int, reward: float) -> float:
    """What a reward, just recorded, adds to its arm's sum of squared deviations."""
    count = block["count"][lane]
    return added_squares(reward, block["total"][lane] / count, count)


@inline
def rule_score(rule: Rule, choice: Choice, row: int, rng: Random) -> Lanes:
    block = choice.blocks[choice.first + row]
    count, total = choice.stats.count_and_total(block)
    arms = Arms(count, total, total / count, block, choice.arm_count)
    return as_scores(rule.score(arms, choice.pulls, rng))


@inline
def score_block(rule: Rule, choice: Choice, row: int, floor: float, rng: Random) -> Lanes:
    """Scores whose largest is an arm to play. A starved arm spares the rule its work."""
    starved = _starved_lanes(choice, row, floor)
    if starved:
        return where(starved, math.inf, -math.inf)
    return _available_scores(rule, choice, row, rng)


@inline
def _starved_lanes(choice: Choice, row: int, floor: float) -> int:
    block = choice.blocks[choice.first + row]
    return (choice.stats.count_and_total(block)[0] < floor) & block["available"]


@inline
def _available_scores(rule: Rule, choice: Choice, row: int, rng: Random) -> Lanes:
    # The bound also replaces NaN, so that whatever a rule does, an available arm is the best.
    score = maximum(rule_score(rule, choice, row, rng), _LOWEST_SCORE)
    return where(choice.blocks[choice.first + row]["available"], score, -math.inf)


@inline
def is_available(choice: Choice, arm: int) -> bool:
    """Whether `arm` may be chosen. Any number may be asked about."""
    if not 0 <= arm < choice.size * LANES:
        return False
    return bool(choice.blocks[choice.first + arm // LANES]["available"] >> arm % LANES & 1)


@inline
def has_starved_arm(choice: Choice, floor: float) -> bool:
    starved = 0
    for row in range(choice.size):
        starved |= _starved_lanes(choice, row, floor)
    return starved != 0


@inline
def choose_arm(rule: Rule, choice: Choice, floor: float, rng: Random) -> int:
    """The rule's choice. A user's `choose` meets no starved arm, and its answer is checked."""
    if rule.has_own_choice and has_starved_arm(choice, floor):
        return best_arm(rule, choice, floor, rng)
    arm = as_arm(rule.choose(choice, floor, rng))
    if rule.has_own_choice and not is_available(choice, arm):
        raise ValueError("the rule's choose gave an arm that is out of range or not available")
    return arm


@inline
def best_arm(rule: Rule, choice: Choice, floor: float, rng: Random) -> int:
    """The arm with the highest score; of several, each as likely as the others."""
    if choice.size == 1:  # as most tree nodes are: everything stays in registers
        tied = _starved_lanes(choice, 0, floor)
        if not tied:
            score = _available_scores(rule, choice, 0, rng)
            tied = score == largest(score)
        return nth_bit(tied, below(rng, count_bits(tied)))

    scores = choice.scores
    best = spread(-math.inf)
    for row in range(choice.size):
        score = score_block(rule, choice, row, floor, rng)
        store(scores[row], score)
        best = maximum(best, score)
    best = largest(best)

    ties = 0
    for row in range(choice.size):
        ties += count_bits(load(scores[row]) == best)
    rank = below(rng, ties)
    chosen_row, chosen_ties, chosen_rank = 0, 0, 0
    for row in range(choice.size):  # no early exit, which the processor would mispredict
        tied = load(scores[row]) == best
        if rank >= 0:
            chosen_row, chosen_ties, chosen_rank = row, tied, rank
        rank -= count_bits(tied)
    return chosen_row * LANES + nth_bit(chosen_ties, chosen_rank)
