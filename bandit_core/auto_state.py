"""The states of `Auto`, which forget when the rewards change and grow features when they need them.

To forget is to allow that each estimate has moved at random, as a Kalman filter does. So the arm
that was known best loses most, and one that was hardly tried stays as it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .change import ASIDE, MOST_ARMS, Change
from .compiled import inline
from .compiled.lanes import LANES, Lanes, load, maximum, store
from .compiled.memory import Floats, Integers
from .compiled.random import Random
from .contextual.growth import grown
from .contextual.model import Model
from .contextual.one_thread import one_thread
from .contextual.terms import MOST_INPUTS, GrowingFeatures
from .rule import Block, Rule
from .state import ContextualState, Settings, State

_LAGS_TO_HALF_BONUS = 20


@dataclass(frozen=True, eq=False)
class _Adaptive(State):
    change: Change = field(default_factory=Change.new, kw_only=True)

    never_compiled = ("maintain",)

    note_asked, stop_asking, learn_reward = State.note, State.stop_waiting, State.learn

    def note(self, arm: int) -> int:
        self.change.note_choice()
        return self.note_asked(arm)

    def stop_waiting(self, arm: int) -> None:
        self.change.stop_waiting()
        self.stop_asking(arm)

    def learn(self, arm: int, reward: float, probability: float, step: int) -> bool:
        has_alarm = self.change.advance(reward, step, self.clock[0]["updates"])
        return self.learn_reward(arm, reward, probability, step) or has_alarm

    # Python.

    def sums(self) -> tuple[Floats, Floats, Floats]:
        counts, totals, squares = (
            whole - self.column(name) for whole, name in zip(super().sums(), ASIDE, strict=True)
        )
        return counts.clip(0), totals, squares.clip(0)

    def note_uneven_lag(self, lag: float) -> None:
        self.change.clock["uneven_lag"] = lag

    def diffuse(self, variance: float) -> tuple[Floats, float]:
        """Forget. Give the share of its rewards that each slot keeps, and that all do."""
        raise NotImplementedError

    def maintain(self) -> State:
        if variance := self.change.settle():
            kept, share = self.diffuse(variance)
            self.change.note_forgetting(kept)
            self.prior.jumps.forget(share)
            self.extremes.forget(share)
        return super().maintain()

    def is_sound(self) -> bool:
        are_finite = all((abs(self.column(name)) < 1e250).all() for name in ASIDE)
        return are_finite and super().is_sound() and self.change.is_sound()


@dataclass(frozen=True, eq=False)
class AutoState(_Adaptive):
    """Without a context. The arms' own sums stay whole, for `table`."""

    correct_sums = State.correct

    @classmethod
    def new(cls, rule: Rule, arms: int, settings: Settings, rng: Random, *model: Model) -> Self:
        return replace(super().new(rule, arms, settings, rng), change=Change.new(arms, arms))

    def sums_of(self, block: Block) -> tuple[Lanes, Lanes, Lanes]:
        count = maximum(load(block["count"]) - load(block["aside_count"]), 0)
        squares = maximum(load(block["deviation"]) - load(block["aside_deviation"]), 0)
        return count, load(block["total"]) - load(block["aside_total"]), squares

    def take_posterior(self, block: Block, mean: Lanes, deviation: Lanes, count: float) -> None:
        """The bonus is held back while the bandit is young beside the lag of its rewards.

        An arm that it favours keeps the traffic for a whole lag, far longer than the bonus meant.
        """
        self.rule.take_posterior(block, mean, deviation, count)
        youth = _LAGS_TO_HALF_BONUS * self.change.clock[0]["lag"] / (self.clock[0]["updates"] + 1)
        bonus = load(block["estimate"]) - mean
        store(block["estimate"], mean + bonus * (1 / (1 + youth * youth)))

    def estimate(self, block: Block, lane: int) -> tuple[float, float, float, float]:
        """An arm's count and mean, the reward to expect, and its variance (0 if unknown).

        The posterior says what to expect: the mean of an arm that was picked for its luck would
        fall time after time, as if the world had changed.
        """
        count = block["count"][lane] - block["aside_count"][lane]
        if count < 1e-6:
            return 0.0, 0.0, 0.0, 0.0
        total = block["total"][lane] - block["aside_total"][lane]
        squares = max(block["deviation"][lane] - block["aside_deviation"][lane], 0.0)
        expected, noise = self.prior.next_reward(count, total, squares)
        return count, total / count, expected, noise

    def teach(self, arm: int, reward: float) -> bool:
        block, lane = self.blocks[arm // LANES], arm % LANES
        count, mean, expected, noise = self.estimate(block, lane)
        # An arm that has always paid the same has no part in the level.
        level = self.change.clock[0]["level"] if block["deviation"][lane] > 0 else 0.0
        whole = block["count"][lane]
        if count > 0:
            error, whole_error = reward - level - mean, reward - block["total"][lane] / whole
            self.change.add(arm, arm, self.change.spans, reward - level - expected, noise, 0)
            block["aside_deviation"][lane] += _added(whole_error, whole) - _added(error, count)
        block["aside_total"][lane] += level
        return False

    def correct(self, arm: int, old: float, new: float, weight: float, age: int) -> bool:
        block, lane = self.blocks[arm // LANES], arm % LANES
        count, mean, _, noise = self.estimate(block, lane)
        change, before = weight * (new - old), block["deviation"][lane]
        self.correct_sums(arm, old, new, weight, age)
        kept = change * self.change.weight_left(arm, age)
        if block["aside_count"][lane] > 0:
            added = kept * (new + old - 2 * mean - kept / max(count, 1.0))
            block["aside_total"][lane] += change - kept
            block["aside_deviation"][lane] += block["deviation"][lane] - before - added
        self.change.add(arm, arm, self.change.spans, kept, noise, age)
        return False

    # Python.

    def diffuse(self, variance: float) -> tuple[Floats, float]:
        sums = self.sums()
        kept = 1 / (1 + variance * sums[0])
        for name, whole, part in zip(ASIDE, State.sums(self), sums, strict=True):
            self.set_column(name, whole - kept * part)
        self.clock["pulls"], self.clock["next_refit"] = kept @ sums[0], 0
        return kept, _share(kept, sums[0])

    def keep_arms(self, old: State, sources: Integers) -> None:
        assert isinstance(old, AutoState)
        super().keep_arms(old, sources)
        self.change.take_over(old.change, sources)
        self.clock["pulls"] = self.sums()[0].sum()


@dataclass(frozen=True, eq=False)
class AutoContextualState(_Adaptive, ContextualState):
    @classmethod
    def new(cls, rule: Rule, arms: int, settings: Settings, rng: Random, *model: Model) -> Self:
        state = super().new(rule, arms, settings, rng, *model)
        ridge, has_arms = state.model.ridge, state.model.effects.has_arms()
        change = Change.new(arms if has_arms else MOST_ARMS, len(ridge.slots), ridge.width - 1)
        return replace(state, change=change)

    def teach(self, arm: int, reward: float) -> bool:
        model, slot = self.model, self.model.slot(arm, 0)
        if model.ridge.slots[slot]["has_varied"]:
            reward -= self.change.clock[0]["level"]
        model.admit(arm, reward)
        noise = model.noise_at(arm, 0, 1.0)
        error, variance = model.learn(arm, 0, reward)
        self.note_error(arm, error, noise * variance, 0)
        return model.ridge.has_work(slot) or model.features.is_search_due()

    def note_error(self, arm: int, error: float, noise: float, age: int) -> None:
        model = self.model
        name, row = model.effects.name_of(arm), model.encoded[model.row(arm)]
        self.change.add(name, model.slot(arm, 0), row, error, noise, age)

    def correct(self, arm: int, old: float, new: float, weight: float, age: int) -> bool:
        model, own = self.model, max(arm, 0)
        kept = weight * self.change.weight_left(model.slot(own, 0), age)
        noise = model.noise_at(own, 0, 1.0)
        self.correct_sums(arm, old, new, weight, age)
        model.jumps.correct(old, new, kept)
        has_work = model.correct(own, 0, old, new, kept)
        self.note_error(own, kept * (new - old), noise, age)
        return has_work

    # Python.

    def diffuse(self, variance: float) -> tuple[Floats, float]:
        counts = self.model.ridge.slots["count"].copy()
        kept = self.model.diffuse(variance)
        return kept, _share(kept, counts)

    def maintain(self) -> State:
        if self.model.context.shape[1] > MOST_INPUTS:
            return super().maintain()
        with one_thread():
            super().maintain()
            return self.with_model(grown(self.model))

    def with_model(self, model: Model) -> Self:
        """The same state, not a copy, with a model that may have other features."""
        if model.ridge is not self.model.ridge:
            return replace(
                self, model=model, change=self.change.with_features(model.ridge.width - 1)
            )
        return self if model is self.model else replace(self, model=model)

    def sized_for(self, arrays: Mapping[str, NDArray[np.generic]]) -> Self:
        features = self.model.features
        assert isinstance(features, GrowingFeatures)
        if "model.features.terms" not in arrays:
            return self
        columns, rows = (arrays[f"model.features.{name}"].size for name in ("terms", "slots"))
        return self.with_model(self.model.blank_with(features.new(features.inputs, columns, rows)))

    def keep_arms(self, old: State, sources: Integers) -> None:
        super().keep_arms(old, sources)
        if isinstance(old, AutoContextualState):
            self.change.take_over(old.change, sources if self.model.is_shared else np.zeros(1, int))
        elif isinstance(old, AutoState):
            self.change.batch[...], self.change.clock[...] = old.change.batch, old.change.clock
            self.change.clock["level"] = 0


@inline
def _added(error: float, count: float) -> float:
    """What a value adds to the squared deviations of `count` others, from whose mean it differs."""
    return error * error * count / (count + 1)


def _share(kept: Floats, counts: Floats) -> float:
    return float(kept @ counts / counts.sum()) if counts.any() else 1.0
