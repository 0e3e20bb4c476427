"""What a contextual rule knows: the way from a context to each arm's estimate and its variance."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..parts import Floats, Part, status
from .features import Features, Lesson
from .ridge import Ridge
from .scaler import Scaler
from .vectors import padded

_NOISE_MEMORY = 1000  # the noise is judged by about this many of the latest rewards
_SHORT_MEMORY = 32
_SURPRISE = 5


@dataclass(frozen=True, eq=False)
class Model(Part):
    """A context that the arms share gives each arm a regression of its own. A context with a row
    for each arm gives one regression for all. Either way each can have several `stages`.
    """

    scratch = ("context", "scaled", "encoded", "outside")

    is_shared: bool
    stages: int
    scaler: Scaler
    features: Features
    ridge: Ridge
    rewards: NDArray[Any]
    context: Floats  # the present one, which the caller writes
    scaled: Floats
    encoded: Floats  # each row's features
    outside: Floats  # for each row, the squared length of what its features cannot express

    @classmethod
    def new(
        cls, shape: tuple[int, ...], stages: int, scaler: Scaler, features: Features, ridge: Ridge
    ) -> Self:
        rows, width = (1, *shape)[-2:]
        rewards = status("count", "mean", "squares", "noise", "recent_noise", "centre", "prior")
        encoded = np.zeros((rows, padded(features.width)))
        working = np.zeros((rows, width)), np.zeros(padded(width)), encoded, np.zeros(rows)
        return cls(len(shape) == 1, stages, scaler, features, ridge, rewards, *working)

    def encode(self) -> None:
        """Make the features of the present context."""
        for row in range(len(self.context)):
            self.scaler.apply(self.context[row], self.scaled)
            self.outside[row] = self.features.encode(self.scaled, self.encoded[row])

    def row(self, arm: int) -> int:
        return 0 if self.is_shared else arm

    def slot(self, arm: int, stage: int) -> int:
        return (arm if self.is_shared else 0) * self.stages + stage

    def predict(self, arm: int, stage: int) -> tuple[float, float]:
        """An arm's estimate in the encoded context, and its variance in units of the noise's."""
        row, size = self.row(arm), self.features.in_use(self.encoded.shape[1])
        estimate, variance = self.ridge.predict(self.slot(arm, stage), self.encoded[row, :size])
        variance += self.outside[row] / self.ridge.penalty
        return self.rewards[0]["centre"] + estimate, variance

    def unseen(self, arm: int, stage: int) -> float:
        """The part of the last prediction's variance that no reward has touched."""
        row, size = self.row(arm), self.features.in_use(self.encoded.shape[1])
        unseen = self.ridge.unseen(self.slot(arm, stage), self.encoded[row, :size])
        return unseen + self.outside[row] / self.ridge.penalty

    def admit(self, arm: int, reward: float) -> None:
        """The first half of learning from the present context: encode it for `arm`."""
        row, rewards = self.row(arm), self.rewards[0]
        rewards["count"] += 1
        deviation = reward - rewards["mean"]
        rewards["mean"] += deviation / rewards["count"]
        rewards["squares"] += deviation * (reward - rewards["mean"])
        if self.scaler.enabled and rewards["count"] == 1:
            rewards["centre"] = reward
        self.scaler.observe(self.context)
        self.scaler.apply(self.context[row], self.scaled)
        self.features.remember(self.scaled, self.slot(arm, 0), reward, self.encoded[row])
        self.outside[row] = 0

    def learn(self, arm: int, stage: int, reward: float) -> bool:
        """The second half. True if the ridge now needs mending."""
        rewards, slot = self.rewards[0], self.slot(arm, stage)
        features = self.encoded[self.row(arm), : self.features.in_use(self.encoded.shape[1])]
        noise = self.ridge.learn(slot, features, reward, rewards["centre"])
        rewards["noise"] += (noise - rewards["noise"]) / min(rewards["count"], _NOISE_MEMORY)
        rewards["recent_noise"] += (noise - rewards["recent_noise"]) / _SHORT_MEMORY
        return self.ridge.needs_mending(slot)

    def is_surprised(self) -> bool:
        """Whether the latest errors are so far above the usual that the world has changed."""
        return self.rewards[0]["recent_noise"] > _SURPRISE * self.rewards[0]["noise"]

    def reward_deviation(self) -> float:
        rewards = self.rewards[0]
        return math.sqrt((rewards["squares"] + rewards["prior"]) / max(rewards["count"], 1.0))

    def noise_deviation(self) -> float:
        """How far rewards have lately been from their estimates."""
        rewards = self.rewards[0]
        return math.sqrt(rewards["noise"] + rewards["prior"] / max(rewards["count"], 1.0))

    def refit(self, updates: int, seed: int) -> None:
        rewards = self.rewards[0]
        rewards["recent_noise"] = 0
        lesson = Lesson(updates, 0.0, 1.0, seed)
        if self.scaler.enabled:
            rewards["centre"] = rewards["mean"]
            lesson = Lesson(updates, rewards["mean"], self.reward_deviation() or 1.0, seed)
        if self.features.refit(self.ridge, self.scaler.settle(), lesson):
            self.ridge.factorise()
        self.ridge.fit_weights(rewards["centre"])

    def forget(self, factor: float) -> None:
        self.rewards["count"] *= factor
        self.rewards["squares"] *= factor
        self.features.forget(factor)
        self.ridge.forget(factor)
        self.ridge.factorise()
        self.ridge.fit_weights(self.rewards[0]["centre"])

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        is_finite = all(np.isfinite(view).all() for view in self.state().values())
        return is_finite and self.ridge.is_sound() and self.features.is_sound(len(self.ridge.gram))

    def keep_arms(self, old: Self, sources: NDArray[Any]) -> None:
        """Take over from `old`; `sources` has each arm's number there, or -1 for a new arm."""
        sources = sources if self.is_shared else np.zeros(1, int)
        self.rewards[...] = old.rewards
        self.scaler.copy_from(old.scaler)
        self.features.keep_arms(old.features, sources)
        kept, earlier = sources >= 0, old.ridge.state()
        for name, view in self.ridge.state().items():
            by_arm = view.reshape(len(sources), self.stages, -1)
            by_arm[kept] = earlier[name].reshape(-1, *by_arm.shape[1:])[sources[kept]]
