"""Features from the last hidden layer of a network that is trained on recent rewards."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import PYTHON_ONLY
from ..compiled.memory import Floats, Integers
from .features import Features, Progress, amend
from .mlp import MLP, Matrix
from .ridge import Ridge
from .scaler import Rescaling

_LARGEST_INPUT = 1e6  # so that an outlier cannot overflow float32
_GENTLE = 0.4  # the deviation of normalised inputs and targets; 1 learns more slowly
_ROWS_AT_ONCE = 256  # so that their features stay in the processor's cache


class Training(NamedTuple):
    learning_rate: float
    weight_decay: float
    clip: float
    every: int | None  # updates between rounds; None for a growing interval
    batches: int | None  # in a round; None for a number that follows the interval
    batch_size: int
    stop_loss: float
    dropout: float
    anneal: bool
    is_light: bool  # whether the default rounds are fewer and shorter


@dataclass(frozen=True, eq=False)
class NeuralFeatures(Features):
    training: Training = field(metadata=PYTHON_ONLY)
    gain: float  # from scaled contexts to the network's inputs
    target_gain: float
    has_fixed_schedule: bool
    network: MLP
    # The replay buffer, a ring.
    inputs: Matrix
    slots: NDArray[np.int64]
    rewards: Floats
    weights: Floats  # 0 for an empty place
    written: NDArray[np.int64]

    @classmethod
    def new(
        cls, sizes: list[int], normalise: bool, buffer: int, training: Training, seed: int
    ) -> Self:
        if buffer * sizes[0] + sum(m * n for m, n in itertools.pairwise(sizes)) > 2**29:
            raise ValueError("the network and its buffer would need over 2 GB: lower buffer")
        network = MLP.new(sizes, np.random.default_rng(seed))
        inputs, slots = np.zeros((buffer, sizes[0]), np.float32), np.zeros(buffer, np.int64)
        replay = inputs, slots, np.zeros(buffer), np.zeros(buffer), np.zeros(1, np.int64)
        gain, target_gain = (_GENTLE * math.sqrt(sizes[0]), _GENTLE) if normalise else (1.0, 1.0)
        is_fixed = training.every is not None
        return cls(sizes[-2] + 1, training, gain, target_gain, is_fixed, network, *replay)

    def encode(self, scaled: Floats, out: Floats) -> float:
        units = self.network.units
        for place in range(self.inputs.shape[1]):
            units[0, place] = min(max(self.gain * scaled[place], -_LARGEST_INPUT), _LARGEST_INPUT)
        self.network.activate()
        for place in range(self.width - 1):
            out[place] = units[len(units) - 2, place]
        out[self.width - 1] = 1
        return 0.0

    def remember(self, scaled: Floats, slot: int, reward: float, out: Floats) -> None:
        self.encode(scaled, out)
        place = self.written[0] % len(self.inputs)
        for column in range(self.inputs.shape[1]):
            self.inputs[place, column] = self.network.units[0, column]
        self.slots[place], self.rewards[place], self.weights[place] = slot, reward, 1
        self.written[0] += 1

    def correct(self, encoded: Floats, slot: int, old: float, new: float) -> None:
        row = self.network.units[0]
        amend(self.inputs, self.slots, self.rewards, self.written[0], row, slot, old, new)

    def refits_on_surprise(self) -> bool:
        return not self.has_fixed_schedule

    def next_refit(self, updates: int) -> int:
        return updates + self._interval(updates)

    def _interval(self, updates: int) -> int:
        growing = updates // (10 if self.training.is_light else 16)
        return self.training.every or min(max(growing, 16), 512)

    def refit(self, ridge: Ridge, rescaling: Rescaling | None, progress: Progress) -> None:
        filled = min(int(self.written[0]), len(self.inputs))
        if rescaling:
            gain, shift = rescaling
            moved = np.flatnonzero((gain != 1) | (shift != 0))
            rescaled = self.inputs[:filled, moved] * gain[moved] + self.gain * shift[moved]
            self.inputs[:filled, moved] = rescaled.clip(-_LARGEST_INPUT, _LARGEST_INPUT)
        if self.weights.any():
            self._train(filled, progress)
        self._rebuild(ridge, filled)
        ridge.mark_stale()
        ridge.catch_up(is_urgent=True)

    def _replays(self, updates: int) -> float:
        """Early rewards are few and matter most, so each is replayed more often."""
        replays = max(700 * updates**-0.4, 8)
        if self.training.is_light:  # fewer will do, once each output has had some rewards
            outputs = self.network.layers[-1].shape[1]
            replays = max(0.42 * replays, 360 * (updates / outputs) ** -0.6)
        return min(replays, 60)

    def _train(self, filled: int, progress: Progress) -> None:
        training, rng = self.training, np.random.default_rng(progress.seed)
        rows = self._replays(progress.updates) * self._interval(progress.updates)
        count = math.ceil(rows / training.batch_size)
        chances = self.weights[:filled] / self.weights.sum()
        batches = rng.choice(filled, (training.batches or count, training.batch_size), p=chances)
        targets = (
            (self.rewards - progress.reward_mean) / progress.reward_deviation * self.target_gain
        )
        rate = training.learning_rate / min(1 + training.anneal * progress.updates / 8000, 8)
        losses = 0.0
        for done, batch in enumerate(batches, 1):
            inputs = _dropped_out(self.inputs[batch], training.dropout, rng)
            loss, gradients = self.network.gradients(inputs, self.slots[batch], targets[batch])
            self.network.descend(gradients, rate, training.weight_decay, training.clip)
            losses += loss
            if losses / done < training.stop_loss:
                break

    def _rebuild(self, ridge: Ridge, filled: int) -> None:
        ridge.clear()
        order, width = np.argsort(self.slots[:filled], kind="stable"), self.width
        slots, starts = np.unique(self.slots[order], return_index=True)
        for slot, rows in zip(slots, np.split(order, starts[1:]), strict=False):
            sums = np.zeros((width + 1, width + 1))
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                sums += self._products(rows[first : first + _ROWS_AT_ONCE])
            ridge.gram[slot, :width, :width] = sums[:width, :width]
            ridge.total[slot, :width], ridge.moment[slot, :width] = sums[-2:, :width]

    def _products(self, rows: Integers) -> Floats:
        """The weighted sums of products of these rows' features and, last, their rewards."""
        table = np.empty((len(rows), self.width + 1))
        table[:, :-2] = self.network.forward(self.inputs[rows])[-2]
        table[:, -2], table[:, -1] = 1, self.rewards[rows]
        table *= np.sqrt(self.weights[rows])[:, None]
        return table.T @ table  # of which numpy computes only one triangle

    def forget(self, factor: float) -> None:
        self.weights[...] = np.where(self.weights > 1e-100, self.weights * factor, 0)

    def keep_arms(self, old: Self, sources: Integers) -> None:
        kept, outputs = sources >= 0, f".{len(self.network.layers) - 1}"
        for (name, view), earlier in zip(self.state().items(), old.state().values(), strict=True):
            if name.endswith(outputs):
                view[:, kept] = earlier[:, sources[kept]]
            else:
                view[...] = earlier
        renumbered = np.full(old.network.layers[-1].shape[1], -1)
        renumbered[sources[kept]] = np.flatnonzero(kept)
        self.weights[renumbered[old.slots] < 0] = 0
        self.slots[...] = renumbered[old.slots].clip(0)

    def is_sound(self, slots: int) -> bool:
        counts = min(self.written[0], self.network.steps[0], self.slots.min(), self.weights.min())
        return bool(counts >= 0 and self.slots.max() < slots)


def _dropped_out(inputs: Matrix, share: float, rng: np.random.Generator) -> Matrix:
    if dropped := round(256 * share):
        draws = rng.bit_generator.random_raw(math.ceil(inputs.size / 8)).view(np.uint8)
        inputs *= draws[: inputs.size].reshape(inputs.shape) >= dropped
        inputs *= 256 / (256 - dropped)
    return inputs
