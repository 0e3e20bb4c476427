"""A bandit's state and its compiled steps. Arms are numbers here, and rewards already scaled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import chances, waiting
from .compiled.bits import count_bits
from .compiled.lanes import LANES, Lanes, add_at, load, spread, store, where
from .compiled.memory import Floats, Integers, Records, copy_array
from .compiled.random import Random, uniform
from .contextual.model import Model
from .contextual.rule import ContextualRule
from .extremes import Extremes, Recount
from .normal_chances import NormalChances
from .own_rule import admit, check_columns
from .prior import Prior
from .rule import (
    Arms,
    Block,
    Choice,
    EdgeStats,
    Rule,
    added_deviation,
    best_arm,
    block_fields,
    choose_arm,
    first_lanes,
    record,
    rule_score,
    score_block,
)
from .support.serialization import Serializable, status
from .tally import Tally

LARGEST_FEATURE = 1e30
NEVER = 2**62
#: In place of an arm that has no statistics of its own: a candidate, or one that was removed.
NO_ARM = -1
#: In place of a choice: the rule chose a new arm that already waits for rewards.
WAITING = -2
#: What has been cut off each arm's extreme rewards, and off their squares.
_CUT_COLUMNS = ("cut_total", "cut_squares")
_SHORTEST_REFIT_GAP = 32
_FADES_PER_HALF_LIFE = 16


class Settings(NamedTuple):
    """What a bandit was made with, other than its rule and arms."""

    half_life: float  # infinite for none
    floor: float  # the share of choices that are uniform
    is_bounded: bool  # whether the rewards have a range


@dataclass(frozen=True)
class _LeastAsked(Rule):
    """Shares out the untried arms while their first rewards are on the way."""

    def score(self, arms: Arms, pulls: int, rng: Random) -> Lanes:
        return where(arms.count < 1, -load(arms.block["asked"]), -math.inf)


@dataclass(frozen=True, eq=False)
class State(Serializable):
    """A rule without a context, and the statistics of its arms."""

    scratch: ClassVar[tuple[str, ...]] = (
        *("blocks", "scores", "chances", "spare", "limited", "offered", "resting", "normal"),
    )
    #: Whether the count of a reward can be changed without its context.
    recounts: ClassVar[bool] = True
    #: Further columns, which are not sums.
    notes: ClassVar[tuple[str, ...]] = ()

    rule: Rule
    sharer: _LeastAsked
    stats: EdgeStats
    arm_count: int
    least_count: float  # arms with a lower count are played first
    most_new_count: float  # of an arm that can wait; 0 where arms are only places for features
    half_life: float
    floor: float
    has_distribution: bool  # whether the rule's `normal_score` describes its scores
    has_normal_scores: bool
    blocks: Records
    clock: Records
    prior: Prior
    extremes: Extremes
    tally: Tally
    rng: Random
    scores: Floats
    chances: Floats
    spare: Floats
    limited: Floats
    offered: Integers  # how many arms are available
    resting: Integers  # for each block, the lanes that are left out for the moment
    normal: NormalChances

    @classmethod
    def new(cls, rule: Rule, arms: int, settings: Settings, rng: Random, *model: Model) -> Self:
        admit(rule)
        # A rule that learns the scale of the rewards could be misled by a single huge one.
        cuts = rule.learns_prior or (
            isinstance(rule, ContextualRule) and rule.normalise and not settings.is_bounded
        )
        check_columns(rule, own := ("deviation", "asked", *_CUT_COLUMNS * cuts, *cls.notes))
        rows = block_fields(rule, np.float64, *own)
        fields = [*rows, ("available", np.uint8)]
        blocks = np.zeros(math.ceil(arms / LANES), np.dtype(fields, align=True))
        clock = status("pulls", whole=("updates", "next_fade", "last_refit", "next_refit"))
        # One model for all arms can judge an untried one.
        least_count = float(model[0].is_shared if model else rule.tries_each_arm())
        has_distribution = _is_ours(rule, "score", "index", "rate", "draw") and (
            rule.has_distribution(bool(model) and not model[0].is_shared)
        )
        scores, weights, spare, limited = np.empty((4, len(blocks), LANES))
        chosen = (
            rule,
            _LeastAsked(),
            EdgeStats(),
            arms,
            least_count,
            waiting.NEW_COUNT if not model or model[0].is_shared else 0.0,
            settings.half_life,
            settings.floor,
        )
        tally = Tally.new(arms if not model or model[0].effects.has_arms() else 0)
        learnt = blocks, clock, Prior.new(), Extremes.new(cuts), tally, rng
        working = scores, weights, spare, limited, np.full(1, arms), np.zeros(len(blocks), np.int64)
        is_normal = has_distribution and type(rule).normal_score is Rule.normal_score
        state = cls(
            *chosen, has_distribution, is_normal, *learnt, *working, NormalChances.new(), *model
        )
        clock["next_fade"] = state._fade_interval()
        clock["next_refit"] = 1 if rule.learns_prior else NEVER
        blocks["available"] = np.packbits(np.ones(arms, bool), bitorder="little")
        return state

    # Compiled.

    def choice(self) -> Choice:
        pulls = int(self.clock[0]["pulls"] + 0.5)
        return Choice(
            self.blocks, 0, len(self.blocks), self.offered[0], pulls, self.scores, self.stats
        )

    def offer(self, arms: Integers) -> None:
        """Make just these arms available; with none, all."""
        self.offered[0] = 0 if len(arms) else self.arm_count
        for row in range(len(self.blocks)):
            self.blocks[row]["available"] = first_lanes(self.offered[0] - row * LANES)
        for arm in arms:
            block, lane = self.blocks[arm // LANES], arm % LANES
            self.offered[0] += ~block["available"] >> lane & 1
            block["available"] |= 1 << lane

    def is_valid(self) -> bool:
        """Whether the present context can be used."""
        return True

    def present(self, contexts: Floats, step: int) -> None:
        """Make `contexts[step]` the present context."""

    def rate(self) -> None:
        """Do the work for a choice that needs no random draws."""
        if self.rule.learns_prior:
            fair_count = self.clock[0]["pulls"] / self.arm_count
            for block in self.blocks:
                count, total, squares = self.sums_of(block)
                estimate, deviation = self.prior.posterior(count, total, squares, fair_count)
                self.take_posterior(block, estimate, deviation, fair_count)

    def take_posterior(self, block: Block, mean: Lanes, deviation: Lanes, count: float) -> None:
        self.rule.take_posterior(block, mean, deviation, count)

    def sums_of(self, block: Block) -> tuple[Lanes, Lanes, Lanes]:
        """The counts, totals and squared deviations by which eight arms are judged."""
        return load(block["count"]), load(block["total"]), load(block["deviation"])

    def draw(self, rng: Random) -> None:
        """Make the random draws that all arms share."""

    def teach(self, arm: int, reward: float) -> bool:
        """Learn from the present context. True if that left work for `maintain`."""
        return False

    def choose(self, rng: Random) -> int:
        """The rule's choice among the rated arms. Nothing is learnt or noted."""
        self.draw(rng)
        arm = choose_arm(self.rule, self.choice(), self.least_count, rng)
        if self.blocks[arm // LANES]["count"][arm % LANES] < self.least_count:
            return best_arm(self.sharer, self.choice(), 0.0, rng)
        return arm

    def select(self, may_wait: bool) -> int:
        """A choice. If its reward `may_wait`, that can be WAITING: `fill_chances` then goes on."""
        if self.floor > 0 and uniform(self.rng) < self.floor:
            # When no count is high enough, every arm is as likely as any other.
            return self.note(best_arm(self.sharer, self.choice(), math.inf, self.rng))
        self.rate()
        arm = self.choose(self.rng)
        waits = waiting.waiting_lanes(self.blocks[arm // LANES], self.new_count())
        return WAITING if may_wait and waits >> arm % LANES & 1 else self.note(arm)

    def new_count(self) -> float:
        """The count up to which an arm is new. None is, while a rule shares out its first tries."""
        pulls = self.clock[0]["pulls"]
        if pulls == 0 and self.least_count > 0:
            return -1.0
        return min(waiting.NEW_SHARE * pulls / self.arm_count, self.most_new_count)

    def note(self, arm: int) -> int:
        """Record that `arm` was chosen, and now waits for its reward."""
        self.tally.note_choice()
        block, lane = self.blocks[arm // LANES], arm % LANES
        add_at(block["asked"], lane, 1.0 * (self.most_new_count > 0))
        if block["asked"][lane] > block["count"][lane] and block["count"][lane] <= self.new_count():
            waiting.excuse_if_proven(self.blocks, arm)
        return arm

    def has_moved_chances(self, arm: int) -> bool:
        """Whether the choice of `arm` that was just noted may alter the chances of the next."""
        block, lane = self.blocks[arm // LANES], arm % LANES
        count, asked = block["count"][lane], block["asked"][lane]
        is_at_limit = count <= self.new_count() and asked - 1 <= count <= asked
        return count < self.least_count or is_at_limit or self.rule.has_own_choice

    def stop_waiting(self, arm: int) -> None:
        asked = self.blocks[arm // LANES]["asked"]
        add_at(asked, arm % LANES, -min(asked[arm % LANES], 1.0))

    def learn(self, arm: int, reward: float, probability: float, step: int) -> bool:
        """Learn a user's reward. True if `maintain` must be called before the next step.

        `probability` and `step` are its decision's, or else NO_PROBABILITY and NO_STEP.
        """
        self.tally.close_choice(step)
        if arm != NO_ARM:
            self.stop_waiting(arm)
            self.expect(arm, probability)
            self.tally_reward(arm, reward, probability, step)
        counted = self.extremes.cut(arm, reward, 1.0, self.clock[0]["updates"])
        return self.update(arm, counted) | self.extremes.has_news()

    def expect(self, arm: int, probability: float) -> None:
        """Note that the next reward is for a choice of `arm` that had this probability."""

    def tally_reward(self, arm: int, reward: float, probability: float, step: int) -> None:
        self.tally.add(arm, reward, step)

    def tally_correction(
        self, arm: int, old: float, new: float, probability: float, step: int
    ) -> None:
        self.tally.replace(arm, old, new, step)

    def update(self, arm: int, reward: float) -> bool:
        """Learn a reward as it counts. True if `maintain` is due."""
        has_work = self.teach(max(arm, 0), reward)
        block, lane, clock = self.blocks[max(arm, 0) // LANES], arm % LANES, self.clock[0]
        if arm != NO_ARM:
            self.rule.learn_choice(self.blocks, arm, reward, self.probability_of(arm))
            record(self.rule, block, lane, reward)
            add_at(block["deviation"], lane, added_deviation(block, lane, reward))
        self.prior.jumps.add(reward)
        clock["pulls"] += 1
        clock["updates"] += 1
        return has_work or clock["updates"] >= min(clock["next_fade"], clock["next_refit"])

    def correct(self, arm: int, old: float, new: float, weight: float, age: int) -> bool:
        """Change a reward that was learnt about `age` updates ago, and now has this `weight`.

        True if `maintain` is due. The caller sees to the rule's own columns.
        """
        if arm != NO_ARM:
            block, lane, change = self.blocks[arm // LANES], arm % LANES, weight * (new - old)
            means = (2 * block["total"][lane] + change) / block["count"][lane]
            block["total"][lane] += change
            squares = block["deviation"][lane] + change * (new + old - means)
            block["deviation"][lane] = max(squares, 0.0)
        self.prior.jumps.correct(old, new, weight)
        return False

    def probability_of(self, arm: int) -> float:
        """The chance with which the arm whose reward has come was chosen, for a `Learner`."""
        return 1.0

    def prepare_columns(self, rng: Random) -> None:
        """A rule may work out in `choose` the columns that its `score` reads."""
        self.choose(rng)

    def fill_scores(self, rng: Random) -> None:
        """Write each arm's score to `scores`."""
        self.rate()
        self.prepare_columns(rng)
        choice = self.choice()
        for row in range(choice.size):
            score = rule_score(self.rule, choice, row, rng)
            is_untried = load(self.blocks[row]["count"]) < self.least_count
            store(self.scores[row], where(is_untried, math.inf, score))

    def fill_chances(self, rng: Random, draws: int, resumes: bool) -> None:
        """Write to `chances` each arm's probability of being the next choice.

        If it `resumes` a `select` that gave WAITING, they are the probabilities given that.
        """
        self.rate()
        rest = 1.0
        # The second round is for what the waiting arms may not have. A loop is compiled only once.
        for is_second in (False, True):
            self.fill_rules_chances(rng, draws)
            if is_second:
                self.add_limited(rest)
            elif self.has_waiting_arm():
                rest = waiting.limit(self.choice(), self.chances, self.new_count(), 1.0 - resumes)
                if rest > 1e-9:
                    self.rest_waiting_arms()
                    continue
            break
        chances.mix_with_uniform(self.choice(), self.chances, 0.0 if resumes else self.floor)

    def fill_rules_chances(self, rng: Random, draws: int) -> None:
        """Weights for the rule's choice among the rated arms.

        They are estimated from `draws` choices if the rule is random in a way that it does not
        describe. A rule is known to be random by its use of `rng`.
        """
        untried = 0
        for block in self.blocks:
            untried += count_bits((load(block["count"]) < self.least_count) & block["available"])
        if self.rule.has_own_choice or not self.compute_chances(untried, rng):
            self.sample_chances(rng, draws)

    def has_waiting_arm(self) -> bool:
        """Whether a new arm waits. If so, `chances` is scaled to add up to 1."""
        waits, new_count = 0, self.new_count()
        for block in self.blocks:
            waits |= waiting.waiting_lanes(block, new_count)
        if waits:
            chances.mix_with_uniform(self.choice(), self.chances, 0.0)
        return waits != 0

    def rest_waiting_arms(self) -> None:
        """Set `chances` aside, and make the waiting arms unavailable until `add_limited`."""
        copy_array(self.limited, self.chances)
        for row in range(len(self.blocks)):
            self.resting[row] = waiting.waiting_lanes(self.blocks[row], self.new_count())
            self.blocks[row]["available"] ^= self.resting[row]
            self.offered[0] -= count_bits(self.resting[row])

    def add_limited(self, rest: float) -> None:
        """Scale `chances` to add up to `rest`, and add those that were set aside."""
        chances.mix_with_uniform(self.choice(), self.chances, 0.0)
        for row in range(len(self.blocks)):
            store(self.chances[row], load(self.limited[row]) + rest * load(self.chances[row]))
            self.blocks[row]["available"] |= self.resting[row]
            self.offered[0] += count_bits(self.resting[row])

    def compute_chances(self, untried: int, rng: Random) -> bool:
        """Fill in `chances` without sampling, if that can be done."""
        choice = self.choice()
        if untried:
            self.share_untried(untried)
            return True
        if self.has_normal_scores:
            for row in range(choice.size):
                centre, width = self.rule.centre_and_width(self.blocks[row])
                store(self.scores[row], where(self.blocks[row]["available"], centre, -math.inf))
                store(self.spare[row], where(self.blocks[row]["available"], width, 0))
            if self.normal.fill(self.scores, self.spare, self.chances):
                return True
        if self.has_distribution and chances.integrate(self.rule, choice, self.chances, self.spare):
            return True
        self.prepare_columns(rng)
        before = rng[0]
        self.draw(rng)
        for row in range(choice.size):
            store(self.scores[row], score_block(self.rule, choice, row, 0.0, rng))
        chances.share_among_best(choice, self.chances)
        chances.mix_with_uniform(choice, self.chances, self.rule.random_share(choice))
        return rng[0] == before or self.has_distribution

    def share_untried(self, untried: int) -> None:
        """The least asked go first, also when a random choice lands on any untried arm."""
        choice = self.choice()
        for row in range(choice.size):
            store(self.scores[row], score_block(self.sharer, choice, row, 0.0, self.rng))
        chances.share_among_best(choice, self.chances)
        each = self.rule.random_share(choice) / choice.arm_count
        rest = 1 - each * (choice.arm_count - untried)
        for row in range(choice.size):
            block = self.blocks[row]
            is_tried = (load(block["count"]) >= self.least_count) & block["available"]
            store(self.chances[row], where(is_tried, each, rest * load(self.chances[row])))

    def sample_chances(self, rng: Random, draws: int) -> None:
        # One more draw is spread over all the arms, so that none seems impossible.
        for row in range(len(self.blocks)):
            share = spread(1 / self.offered[0])
            store(self.chances[row], where(self.blocks[row]["available"], share, 0))
        for _ in range(draws):
            self.chances.flat[self.choose(rng)] += 1

    # Python.

    def column(self, name: str) -> Floats:
        """A copy of one statistic, for each arm."""
        return self.blocks[name].flatten()[: self.arm_count]

    def set_column(self, name: str, values: Floats) -> None:
        self.blocks[name].flat[: self.arm_count] = values

    def column_names(self) -> list[str]:
        return [name for name in self.blocks.dtype.names or () if name != "available"]

    def sums(self) -> tuple[Floats, Floats, Floats]:
        """The counts, totals and squared deviations by which the arms are judged."""
        return self.column("count"), self.column("total"), self.column("deviation")

    def true_sums(self) -> tuple[Floats, Floats, Floats]:
        """Each arm's count, total and squared deviations, with no reward cut short."""
        counts, totals, deviations = State.sums(self)
        if _CUT_COLUMNS[0] not in self.column_names():
            return counts, totals, deviations
        cut, squares = map(self.column, _CUT_COLUMNS)
        squares -= cut * (2 * totals + cut) / np.where(counts > 0, counts, 1)
        return counts, totals + cut, np.maximum(deviations + squares, 0)

    def cut_total(self, arm: int) -> float:
        """What has been cut off one arm's extreme rewards."""
        name = _CUT_COLUMNS[0]
        return float(self.blocks[name].item(arm)) if name in (self.blocks.dtype.names or ()) else 0

    def note_recount(self, recount: Recount) -> None:
        """Keep what `true_sums` needs, when a reward comes to count as more or less."""
        arm, old, new, weight = recount
        if arm >= 0 and old != new:
            block = self.blocks[arm // LANES]
            for name, power in zip(_CUT_COLUMNS, (1, 2), strict=True):
                block[name][arm % LANES] += weight * (old**power - new**power)

    def note_uneven_lag(self, lag: float) -> None:
        """Low rewards now come up to about `lag` updates later than high ones."""

    def discount_early_extreme(self) -> None:
        """Deal with an extreme reward that came too soon to be cut, and cannot be recounted."""

    def frozen_for(self, choices: int) -> Self:
        """The same state, not a copy, made quicker for so many choices with no reward between."""
        return self

    def with_settings(self, settings: Settings) -> Self:
        """The same state, not a copy, with another floor or half-life."""
        state = replace(self, half_life=settings.half_life, floor=settings.floor)
        if state.half_life != self.half_life:
            self.clock["next_fade"] = self.clock["updates"] + state._fade_interval()
        return state

    def sized_for(self, arrays: Mapping[str, NDArray[np.generic]]) -> Self:
        """A blank state like this one, with room for the arrays of a file."""
        return self

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        # Sampling would not end on NaN, and counts become indices.
        learnt = [*State.sums(self), *self.true_sums(), self.column("asked")]
        return bool(
            all(np.isfinite(values).all() for values in [*learnt, *self.prior.state().values()])
            and self.column("count").min() >= 0
            and 0 <= self.clock["pulls"][0] < 2**53
            and 0 <= self.clock["updates"][0] < 2**53
            and self.prior.fitted["weight"][0] > 0
            and self.extremes.is_sound(self.arm_count)
            and self.tally.is_sound()
        )

    def maintain(self) -> "State":
        """Do what is due but cannot be compiled, or is too slow to do at each update.

        Give the state to go on with, which is another if its arrays had to grow.
        """
        clock = self.clock[0]
        if clock["updates"] >= clock["next_fade"]:
            clock["next_fade"] = clock["updates"] + self._fade_interval()
            self.forget(0.5 ** (self._fade_interval() / self.half_life))
        if clock["updates"] >= clock["next_refit"]:
            self.refit(int(clock["updates"]))
        return self

    def refit(self, updates: int) -> None:
        """Learn the prior afresh, and set the time for doing so again."""
        self.prior.fit(*self.sums())
        longest = min(max(2000, self.arm_count), self.half_life)
        self.clock["next_refit"] = updates + min(updates // 4 + 1, longest)

    def forget(self, factor: float) -> None:
        self.clock["pulls"] *= factor
        self.prior.jumps.forget(factor)
        self.extremes.forget(factor)
        self.tally.forget(factor)
        for name in self.column_names():
            if name not in (*self.notes, *self.rule.notes):
                self.blocks[name] *= factor

    def keep_arms(self, old: "State", sources: Integers) -> None:
        """Take over from `old`; `sources` has each arm's number there, or -1 for a new arm."""
        for name in self.column_names():
            self.set_column(name, np.where(sources >= 0, old.column(name)[sources], 0))
        self.prior.copy_from(old.prior)
        self.extremes.keep_arms(old.extremes, sources)
        self.tally.keep_arms(old.tally, sources)
        self.clock[...] = old.clock
        if old.column("count").any():
            self.clock["pulls"] = self.column("count").sum()

    def _fade_interval(self) -> int:
        return math.ceil(min(self.half_life / _FADES_PER_HALF_LIFE, NEVER))


@dataclass(frozen=True, eq=False)
class ContextualState(State):
    """A contextual rule, whose model holds the present context."""

    recounts = False

    rule: ContextualRule
    model: Model

    def is_valid(self) -> bool:
        if self.model.effects.is_named:  # the values were checked as they were read
            return True
        invalid = 0
        for value in self.model.context.flat:
            invalid += not abs(value) <= LARGEST_FEATURE
        return invalid == 0

    def present(self, contexts: Floats, step: int) -> None:
        copy_array(self.model.context, contexts[step])

    def rate(self) -> None:
        self.model.encode()
        self.rule.rate(self.model, self.choice())

    def draw(self, rng: Random) -> None:
        self.rule.draw(self.model, self.choice(), rng)

    def teach(self, arm: int, reward: float) -> bool:
        stage = self.stage_of(arm)
        self.model.admit(arm, reward)
        self.model.learn(arm, stage, reward)
        if self.model.features.refits_on_surprise() and self.model.is_surprised():
            clock = self.clock[0]
            earliest = clock["last_refit"] + _SHORTEST_REFIT_GAP
            clock["next_refit"] = min(clock["next_refit"], earliest)
        return self.model.ridge.has_work(self.model.slot(arm, stage))

    def tally_reward(self, arm: int, reward: float, probability: float, step: int) -> None:
        self.tally.add_in_context(self.model, arm, reward, probability, self.floor, step)

    def tally_correction(
        self, arm: int, old: float, new: float, probability: float, step: int
    ) -> None:
        weight = self.tally.weight(probability, self.floor)
        self.tally.replace_in_context(self.model, arm, old, new, weight, step)

    correct_sums = State.correct

    def correct(self, arm: int, old: float, new: float, weight: float, age: int) -> bool:
        self.correct_sums(arm, old, new, weight, age)
        self.model.jumps.correct(old, new, weight)
        return self.model.correct(max(arm, 0), self.stage_of(max(arm, 0)), old, new, weight)

    def discount_early_extreme(self) -> None:
        # Rewards had hardly varied until now, so the model loses little else.
        if (excess := self.extremes.excess(int(self.clock[0]["updates"]))) > 1:
            self.model.forget(max(excess**-2, 1e-30))

    def stage_of(self, arm: int) -> int:
        if self.rule.stages > 1:
            self.model.encode()
            return self.rule.stage_of(self.model, arm, self.choice().pulls, self.arm_count)
        return 0

    def frozen_for(self, choices: int) -> Self:
        model = self.model.frozen_for(choices)
        return self if model is self.model else replace(self, model=model)

    def is_sound(self) -> bool:
        return super().is_sound() and self.model.is_sound()

    def maintain(self) -> State:
        try:
            super().maintain()
            self.model.ridge.catch_up()
        except np.linalg.LinAlgError as error:
            raise ValueError("the model's numbers overflowed, or its file was altered") from error
        return self

    def refit(self, updates: int) -> None:
        self.clock["last_refit"] = updates
        self.clock["next_refit"] = self.model.features.next_refit(updates)
        self.model.refit(updates, seed=int(self.rng[0]) + updates)

    def forget(self, factor: float) -> None:
        super().forget(factor)
        self.model.forget(factor)

    def keep_arms(self, old: State, sources: Integers) -> None:
        super().keep_arms(old, sources)
        if not isinstance(old, ContextualState):
            self.clock["next_refit"] = self.model.features.next_refit(0)
            self.model.start_from(*self.sums(), old.prior.jumps)
        elif self.model.ridge is not old.model.ridge:
            self.model.keep_arms(old.model, sources)


def _is_ours(rule: Rule, *methods: str) -> bool:
    """Whether none of these methods is a user's own, about which nothing can be assumed."""
    members = [getattr(rule, name, None) for name in methods]
    modules = [member.__module__ for member in members if callable(member)]
    return all(module.startswith(f"{__package__}.") for module in modules)
