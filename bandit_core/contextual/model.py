"""What a contextual rule knows: the way from a context to each arm's estimate and its variance."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..compiled.memory import Floats, Integers, Records
from ..noise import TOLERATED_NEGLECT, Jumps, added_squares, prior_variances, sums_by
from ..support.serialization import Serializable, status
from .effects import Effects
from .features import Features, Progress
from .frozen import FrozenRidge
from .ridge import Ridge
from .scaler import Scaler
from .vectors import padded

_LONG_MEMORY, _SHORT_MEMORY = 1000, 32  # rewards
_SURPRISE = 5
_PENALTY_DRIFT = 0.3  # how far a penalty's logarithm may be off before the regressions are redone
_MOST_JUDGED = 10**6  # numbers in the regressions from which the penalties are learnt


@dataclass(frozen=True, eq=False)
class Model(Serializable):
    """A context that the arms share gives each arm a regression of its own. A context with a row
    for each arm gives one regression for all. Either way each can have several `stages`.
    """

    scratch = ("context", "scaled", "encoded", "outside", "frozen")

    is_shared: bool
    stages: int
    learns_penalty: bool
    scaler: Scaler
    features: Features
    ridge: Ridge
    effects: Effects
    jumps: Jumps
    rewards: Records
    context: Floats  # the present one, which the caller writes
    scaled: Floats
    encoded: Floats  # each row's features
    outside: Floats  # for each row, the squared length of what its features cannot express
    frozen: FrozenRidge = field(default_factory=FrozenRidge.new)

    @classmethod
    def new(
        cls,
        shape: tuple[int, ...],
        stages: int,
        learns_penalty: bool,
        scaler: Scaler,
        features: Features,
        ridge: Ridge,
    ) -> Self:
        rows, width = (1, *shape)[-2:]
        # "prior" is the squared jump that is feared of an arm whose rewards have never varied.
        rewards = status("count", "mean", "squares", "noise", "recent_noise", "prior")
        learnt = scaler, features, ridge, Effects(), Jumps.new(), rewards
        encoded = np.zeros((rows, padded(features.width)))
        working = np.zeros((rows, width)), np.zeros(padded(width)), encoded, np.zeros(rows)
        return cls(len(shape) == 1, stages, learns_penalty, *learnt, *working)

    def with_effects(self, effects: Effects, rows: int) -> Self:
        """The same model, not a copy, for named contexts of up to `rows` rows."""
        context, encoded = (np.zeros((rows + 1, a.shape[1])) for a in (self.context, self.encoded))
        outside = np.zeros(rows + 1)
        return replace(self, effects=effects, context=context, encoded=encoded, outside=outside)

    def with_features(self, features: Features, ridge: Ridge) -> Self:
        """The same model, not a copy, with other features of the same contexts."""
        encoded = np.zeros((len(self.encoded), padded(features.width)))
        return replace(self, features=features, ridge=ridge, encoded=encoded)

    def blank_with(self, features: Features) -> Self:
        """For a model that has learnt nothing: one with these features instead."""
        if features is self.features:
            return self
        ridge = self.ridge.new(len(self.ridge.slots), features.width, self.ridge.next_penalties[0])
        return self.with_features(features, ridge)

    def frozen_for(self, contexts: int) -> Self:
        """The same model, not a copy, for so many choices. It must not learn."""
        is_simple = self.is_shared and self.stages == 1
        frozen = FrozenRidge.of(self.ridge, contexts) if is_simple else None
        return replace(self, frozen=frozen) if frozen else self

    def encode(self) -> None:
        """Make the features of the present context."""
        for row in range(self.effects.unpack(self.context)):
            self.scale(row)
            self.outside[row] = self.features.encode(self.scaled, self.encoded[row])
        if self.frozen.is_used():
            self.frozen.predict(self.encoded[0, : self.size()])

    def scale(self, row: int) -> None:
        self.scaler.apply(self.context[row], self.scaled)
        stretch = math.sqrt(self.scaler.squared_length[0]) if self.scaler.enabled else 1.0
        self.effects.take_values(row, self.scaled[: self.context.shape[1]], stretch)

    def row(self, arm: int) -> int:
        return 0 if self.is_shared else arm

    def slot(self, arm: int, stage: int) -> int:
        return (arm if self.is_shared else 0) * self.stages + stage

    def size(self) -> int:
        """How many of the first features are in use."""
        return self.features.in_use(self.encoded.shape[1])

    def predict(self, arm: int, stage: int) -> tuple[float, float]:
        """An arm's estimate in the encoded context, and its variance in units of the noise's."""
        if self.frozen.is_used():
            estimate, variance = self.frozen.estimates[arm], self.frozen.variances[arm]
        else:
            estimate, variance = self.ridge.predict(
                self.slot(arm, stage), self.encoded[self.row(arm), : self.size()]
            )
        effect, effect_variance = self.effects.predict(arm)
        return estimate + effect, variance + effect_variance + self.unexpressed(arm, stage)

    def unexpressed(self, arm: int, stage: int) -> float:
        """The prior's variance for what the features cannot express.

        No reward can lessen it, so it must be the same for all arms, whatever their own noise.
        """
        variance = self.outside[self.row(arm)] / self.ridge.next_penalties[0]
        if variance > 0 and self.scaler.enabled and self.noise(arm, stage) > 0:
            return variance * self.reward_deviation() ** 2 / self.noise(arm, stage)
        return variance

    def unseen(self, arm: int, stage: int) -> float:
        """The part of the last prediction's variance that no reward has touched."""
        slot, features = self.slot(arm, stage), self.encoded[self.row(arm), : self.size()]
        if self.frozen.is_used():  # which leaves none of the work that this goes on from
            self.ridge.predict(slot, features)
        return self.ridge.unseen(slot, features) + self.unexpressed(arm, stage)

    def admit(self, arm: int, reward: float) -> None:
        """Add the present context and its reward to the scales, and encode it for `learn`."""
        row, rewards = self.row(arm), self.rewards[0]
        rewards["count"] += 1
        rewards["mean"] += (reward - rewards["mean"]) / rewards["count"]
        rewards["squares"] += added_squares(reward, rewards["mean"], rewards["count"])
        self.jumps.add(reward)
        if self.scaler.enabled and rewards["count"] == 1:
            self.ridge.goal[0]["centre"] = reward
            for slot in self.ridge.slots:
                slot["centre"] = reward
        for each in range(self.effects.unpack(self.context)):
            self.scaler.observe(self.context[each])
        self.scale(row)
        target = reward - self.effects.predict(arm)[0]
        self.features.remember(self.scaled, self.slot(arm, 0), target, self.encoded[row])
        self.outside[row] = 0

    def learn(self, arm: int, stage: int, reward: float) -> tuple[float, float]:
        """Update the arm's regression. Give its error, and the variance in units of the noise's."""
        rewards, slot = self.rewards[0], self.slot(arm, stage)
        effect, effect_variance = self.effects.predict(arm)
        error, variance = self.ridge.learn(
            slot, self.encoded[self.row(arm), : self.size()], reward - effect, effect_variance
        )
        self.effects.learn(arm, error, variance)
        noise = error * error / variance
        self.ridge.note_noise(slot, reward, noise)
        rewards["noise"] += (noise - rewards["noise"]) / min(rewards["count"], _LONG_MEMORY)
        rewards["recent_noise"] += (noise - rewards["recent_noise"]) / _SHORT_MEMORY
        return error, variance

    def correct(self, arm: int, stage: int, old: float, new: float, weight: float) -> bool:
        """Change a reward that was learnt in the present context, and now has this `weight`.

        Return True if the regressions must now `catch_up`.
        """
        self.encode()
        rewards, slot, change = self.rewards[0], self.slot(arm, stage), weight * (new - old)
        features, count = self.encoded[self.row(arm), : self.size()], max(rewards["count"], 1.0)
        effect, effect_variance = self.effects.predict(arm)
        estimate, variance = self.ridge.predict(slot, features)
        self.ridge.correct(slot, len(features), change / (1 + effect_variance))
        self.effects.correct(arm, change, 1 + effect_variance + variance)
        self.features.correct(features, slot, old - effect, new - effect)
        # The estimate has followed the old reward by the share `variance`, and now follows the new.
        followed = variance / (1 + effect_variance)
        noise = change * (2 * (old - effect - estimate) + (new - old) * (1 - followed))
        noise /= 1 + effect_variance
        self.ridge.correct_noise(slot, change, noise)
        rewards["noise"] = max(rewards["noise"] + noise / min(count, _LONG_MEMORY), 0.0)
        squares = change * (new + old - 2 * rewards["mean"] - change / count)
        rewards["squares"] = max(rewards["squares"] + squares, 0.0)
        rewards["mean"] += change / count
        return self.ridge.has_work(slot)

    def is_surprised(self) -> bool:
        """Whether the latest errors are so far above the usual that the world has changed."""
        return self.rewards[0]["recent_noise"] > _SURPRISE * self.rewards[0]["noise"]

    def reward_deviation(self) -> float:
        rewards = self.rewards[0]
        return math.sqrt((rewards["squares"] + rewards["prior"]) / max(rewards["count"], 1.0))

    def headroom(self) -> float:
        """The share of the rewards' range that lies above their mean; a half if they have none."""
        return 1 - self.rewards[0]["mean"] if self.rewards[0]["prior"] > 0 else 0.5

    def fair_count(self) -> float:
        """How many rewards each regression would have, if all had as many."""
        return self.rewards[0]["count"] / len(self.ridge.slots)

    def noise(self, arm: int, stage: int) -> float:
        """The noise to assume in choosing: more, the further the arm is under an equal share."""
        count = max(self.ridge.slots[self.slot(arm, stage)]["count"], 1.0)
        return self.noise_at(arm, stage, self.fair_count() / count if stage == 0 else 1.0)

    def noise_at(self, arm: int, stage: int, neglect: float) -> float:
        """The variance of an arm's rewards about their estimates, widened as `noise.py` says."""
        own, credit = self.ridge.slots[self.slot(arm, stage)], self.jumps.credit()
        if own["count"] > 0:  # an arm far from the others may be noisier than its few rewards show
            credit = max(credit, (own["mean"] - self.rewards[0]["mean"]) ** 2)
        if not own["has_varied"]:
            credit = max(credit, self.rewards[0]["prior"])
        seen = own["noise"] * math.sqrt(max(neglect / TOLERATED_NEGLECT, 1.0))
        return seen + credit * math.sqrt(max(neglect, 1.0)) / max(own["count"], 1.0)

    # Python.

    def refit(self, updates: int, seed: int) -> None:
        """Adapt the scales, the features and the penalties to what has been seen."""
        rewards, ridge = self.rewards[0], self.ridge
        rewards["recent_noise"] = 0
        progress = Progress(updates, 0.0, 1.0, seed)
        if self.scaler.enabled:
            progress = Progress(updates, rewards["mean"], self.reward_deviation() or 1.0, seed)
        self.effects.refit(rewards["noise"], self.jumps.prior_weight())
        if self.learns_penalty:
            self._learn_penalties()
        tolerance = 0.1 * progress.reward_deviation / math.sqrt(ridge.next_penalties.max())
        if abs(progress.reward_mean - ridge.goal[0]["centre"]) > tolerance:
            ridge.mark_stale()
        if ridge.goal[0]["stale"]:
            ridge.goal["centre"] = progress.reward_mean
        is_rescaling = ridge.slots["has_old_scale"].any()
        self.features.refit(ridge, None if is_rescaling else self.scaler.settle(), progress)

    def noise_of(self, slots: Integers) -> Floats:
        """The variance of each slot's rewards about their estimates."""
        places = (divmod(slot, self.stages) for slot in slots.tolist())
        return np.array([self.noise_at(arm, stage, 1) for arm, stage in places])

    def _learn_penalties(self) -> None:
        """Set the penalties toward those under which the rewards so far are likeliest."""
        ridge, size = self.ridge, len(self.ridge.next_penalties)
        # An arm that always pays the same would be fitted by any penalty.
        slots = np.flatnonzero(ridge.slots["has_varied"])[: max(_MOST_JUDGED // size**2, 1)]
        noise = self.noise_of(slots)
        if not (len(slots) and noise.all()):
            return
        squares, determined = ridge.evidence(slots)
        groups, guess = self.features.groups(size), 1 / self.jumps.prior_weight()
        squares = sums_by(groups, (squares / noise[:, None]).sum(axis=0))
        determined = sums_by(groups, determined.sum(axis=0))
        families = slice(1), slice(1, size + 1), slice(size + 1, None)
        variances = [prior_variances(squares[each], determined[each], guess) for each in families]
        penalties = 1 / np.concatenate(variances)[groups]
        if abs(np.log(penalties / ridge.next_penalties)).max() > _PENALTY_DRIFT:
            ridge.next_penalties[:] = penalties
            ridge.mark_stale()

    def forget(self, factor: float) -> None:
        self.rewards["count"] *= factor
        self.rewards["squares"] *= factor
        for part in (self.jumps, self.features, self.ridge, self.effects):
            part.forget(factor)

    def diffuse(self, variance: float) -> Floats:
        """Allow that each weight has moved at random, with this variance in units of the noise's.

        So what was known best loses most. Give the share of its rewards that each slot keeps.
        """
        before = self.ridge.slots["count"].sum()
        kept = self.ridge.diffuse(variance)
        share = self.ridge.slots["count"].sum() / before if before else 1.0
        self.features.discount(kept)
        self.effects.diffuse(variance)
        self.jumps.forget(share)
        self.rewards["count"] *= share
        self.rewards["squares"] *= share
        return kept

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        state = self.state()
        state.pop("effects.blank_row", None)  # NaN has a meaning there
        return (
            all(np.isfinite(view).all() for view in state.values())
            and self.scaler.squared_length[0] > 0
            and self.ridge.is_sound()
            and self.effects.is_sound()
            and self.features.is_sound(len(self.ridge.slots))
        )

    def start_from(self, counts: Floats, totals: Floats, squares: Floats, jumps: Jumps) -> None:
        """Take over the rewards that a linear rule had without contexts, as if of a usual one."""
        if not (counts.any() and self.is_shared):
            return
        ridge, rewards, one = self.ridge, self.rewards[0], self.ridge.width - 1
        self.jumps.copy_from(jumps)
        rewards["count"], rewards["mean"] = counts.sum(), totals.sum() / counts.sum()
        rewards["squares"] = jumps.variance() * counts.sum()
        ridge.gram[:, one, one] = ridge.total[:, one] = ridge.slots["count"] = counts
        ridge.moment[:, one], ridge.goal["centre"] = totals, rewards["mean"]
        ridge.slots["noise"], ridge.slots["has_varied"] = squares / counts.clip(1), squares > 0
        ridge.slots["mean"] = totals / np.where(counts > 0, counts, 1)
        ridge.mark_stale()
        ridge.catch_up(is_urgent=True)

    def keep_arms(self, old: Self, sources: Integers) -> None:
        """Take over from `old`; `sources` has each arm's number there, or -1 for a new arm.

        This model may have more features than `old`. The caller sees to the effects.
        """
        sources = sources if self.is_shared else np.zeros(1, int)
        self.rewards[...] = old.rewards
        self.jumps.copy_from(old.jumps)
        self.scaler.take_over(old.scaler)
        self.features.keep_arms(old.features, sources)
        slots = np.where(sources < 0, -self.stages, sources * self.stages)[:, None]
        slots = (slots + np.arange(self.stages)).ravel()
        self.ridge.take_over(old.ridge, slots, self.features.places_of(old.features))
