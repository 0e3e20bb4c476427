"""A flat bandit's state for the rules that draw their arm from a distribution."""

from dataclasses import dataclass

from . import chances
from .auto_state import AutoContextualState, AutoState
from .compiled.lanes import LANES, load, store
from .compiled.random import Random
from .contextual.model import Model
from .randomized import Learner, RandomizedRule, explore, fill_strategy
from .rule import Rule
from .rules.auto import Auto
from .state import ContextualState, Settings, State

_DRAWS = 200  # for a rule with a `choose` of its own, whose probabilities must be sampled
_LEAST_PROBABILITY = 1e-12  # so that a reward over its probability stays finite


@dataclass(frozen=True, eq=False)
class RandomizedState(State):
    """Every choice is drawn with the very probabilities that `decide` reports.

    Beside `chances`, `spare` is left with the rule's strategy, which has no exploration.
    """

    rule: RandomizedRule

    def select(self, may_wait: bool) -> int:
        self.fill_chances(self.rng, _DRAWS, False)
        return self.note(chances.draw_from(self.chances, self.rng))

    def compute_chances(self, untried: int, rng: Random) -> bool:
        choice = self.choice()
        if untried:
            self.share_untried(untried)
            for row in range(choice.size):
                store(self.spare[row], load(self.chances[row]))
            return True
        fill_strategy(self.rule, choice, rng)
        for row in range(choice.size):
            store(self.spare[row], load(self.scores[row]))
        explore(choice, self.rule.random_share(choice))
        for row in range(choice.size):
            store(self.chances[row], load(self.scores[row]))
        return True


@dataclass(frozen=True, eq=False)
class LearnerState(RandomizedState):
    """Keeps each arm's probability from its choice until its reward comes.

    Its columns are the probability of the arm's latest choice, the number of its choices that wait
    for a reward, and the probability that a `Decision` has stated for the next reward.
    """

    notes = ("chosen_with", "waiting", "told")

    note_asked = State.note

    def prepare_columns(self, rng: Random) -> None:
        """A learner's columns describe its real choices, so a look at its scores leaves them."""

    def note(self, arm: int) -> int:
        self.note_distribution()
        block, lane = self.blocks[arm // LANES], arm % LANES
        block["chosen_with"][lane] = self.chances[arm // LANES, lane]
        block["waiting"][lane] += 1
        return self.note_asked(arm)

    def note_distribution(self) -> None:
        for row in range(len(self.blocks)):
            strategy = self.chances if self.rule.has_own_choice else self.spare
            store(self.blocks[row]["strategy"], load(strategy[row]))
            store(self.blocks[row]["probability"], load(self.chances[row]))

    def probability_of(self, arm: int) -> float:
        block, lane = self.blocks[arm // LANES], arm % LANES
        probability, block["told"][lane] = block["told"][lane], 0.0
        if block["waiting"][lane] >= 1:
            block["waiting"][lane] -= 1
            probability = probability if probability > 0 else block["chosen_with"][lane]
        else:  # Someone else chose, so all the arms are taken to have been available.
            self.fill_chances(self.rng, _DRAWS, False)
            self.note_distribution()
        if not probability > 0:  # For a log, the arm's share so far is the best guess.
            probability = (block["count"][lane] + 1) / (self.clock[0]["pulls"] + self.arm_count)
        return max(probability, _LEAST_PROBABILITY)

    def expect(self, arm: int, probability: float) -> None:
        self.blocks[arm // LANES]["told"][arm % LANES] = probability


def new_state(rule: Rule, arms: int, settings: Settings, rng: Random, *model: Model) -> State:
    """A blank state of the class that suits `rule`; with contexts, if it is given a `model`."""
    if isinstance(rule, Auto):
        return (AutoContextualState if model else AutoState).new(rule, arms, settings, rng, *model)
    if model:
        return ContextualState.new(rule, arms, settings, rng, *model)
    kind = RandomizedState if isinstance(rule, RandomizedRule) else State
    return (LearnerState if isinstance(rule, Learner) else kind).new(rule, arms, settings, rng)
