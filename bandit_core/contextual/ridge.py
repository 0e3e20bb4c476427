"""Ridge regressions that learn a reward at a time, in `d^2` steps whatever their history.

With features as the columns of `Z`, each has `A = ZZ' + diag(penalties)` and keeps a square root
`S` of its inverse, `SS' = A^-1` (Potter's filter). Unlike the inverse itself, that stays positive
definite under rounding, and it is what a draw from the posterior needs.

A change of penalty or scale, or forgetting, costs `d^3` for each regression. So that no one update
pays for a thousand arms, the regressions are marked as stale and catch up a few at a time. Until
then each goes on working as it was.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..compiled.lanes import ALL_LANES, LANES, load_from, store_to, where
from ..compiled.memory import Floats, Integers, Records
from ..support.serialization import Serializable, status
from .scaler import Rescaling
from .vectors import add_scaled, blend_rows, dot, padded, zeros

_MOST_BYTES = 4 * 2**30
_WORK_AT_ONCE = 10**7  # in units of d^3: a few milliseconds
# A wide regression catches up once in width / _WIDE updates, which comes to d^2 for each.
_WIDE = 128
_NOISE_MEMORY = 1000  # the noise is judged by about this many of the latest rewards
_SLOT = np.dtype(
    [
        *[(name, "f8") for name in ("centre", "count", "noise", "mean", "fading", "drift")],
        *[(name, "?") for name in ("has_varied", "is_stale", "has_old_scale")],
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Ridge(Serializable):
    """Several regressions, each in a *slot*, of `reward - centre` on the features."""

    scratch = ("whitened", "solved", "restated")
    #: The fields that do not have a row for each slot.
    common: ClassVar[tuple[str, ...]] = ("goal", "next_penalties", "to_new", "to_old")

    width: int
    slots: Records
    penalties: Floats
    gram: Floats  # ZZ'
    moment: Floats  # Z r
    total: Floats  # Z 1, so that the centre can move
    root: Floats
    weights: Floats
    goal: Records  # the centre that stale slots will take, and how many there are
    next_penalties: Floats
    to_new: Floats  # the gains and shifts from features on the old scale to those on the new
    to_old: Floats
    whitened: Floats  # S' x, for the last x predicted
    solved: Floats  # A^-1 x
    restated: Floats  # x on the slot's own scale

    @classmethod
    def new(
        cls, slots: int, width: int, penalty: float, *extra: Floats | NDArray[np.bool_]
    ) -> Self:
        size = padded(width)
        if 16 * slots * size**2 > _MOST_BYTES:
            raise ValueError(f"{slots:,} models of {width:,} features would need over 4 GB")
        gram, root = zeros(2, slots, size, size)
        root[:, range(size), range(size)] = penalty**-0.5
        moment, total, weights = zeros(3, slots, size)
        records = np.zeros(slots, _SLOT)
        records["fading"] = 1
        own = records, np.full((slots, size), penalty), gram, moment, total, root, weights
        goal = status("centre", whole=("stale", "next_slot"))
        common = goal, np.full(size, penalty), np.zeros((2, size)), np.zeros((2, size))
        whitened, solved, restated = zeros(3, size)
        return cls(width, *own, *common, whitened, solved, restated, *extra)

    def restate(self, slot: int, features: Floats) -> None:
        """Write to `restated` the features as the slot knows them: perhaps on the old scale."""
        is_old = ALL_LANES if self.slots[slot]["has_old_scale"] else 0
        for start in range(0, len(features), LANES):
            new = load_from(features, start)
            old = load_from(self.to_old[0], start) * new + load_from(self.to_old[1], start)
            store_to(self.restated, start, where(is_old, old, new))

    def predict(self, slot: int, features: Floats) -> tuple[float, float]:
        """The estimate at x, and `x . A^-1 x`: its variance, in units of the noise's."""
        self.restate(slot, features)
        features, whitened = self.restated[: len(features)], self.whitened[: len(features)]
        blend_rows(whitened, features, self.root[slot])
        estimate = self.slots[slot]["centre"] + dot(self.weights[slot], features)
        return estimate, dot(whitened, whitened)

    def solve_last(self, slot: int, size: int) -> None:
        """Set `solved` to `S whitened`: for the x just predicted, `A^-1 x`."""
        root, whitened = self.root[slot], self.whitened[:size]
        for row in range(size):
            self.solved[row] = dot(root[row], whitened)

    def unseen(self, slot: int, features: Floats) -> float:
        """The part of the last variance that comes from the prior, not from the rewards' noise."""
        self.solve_last(slot, len(features))
        unseen = 0.0
        for place in range(len(features)):
            unseen += self.penalties[slot, place] * self.solved[place] ** 2
        return unseen

    def learn(
        self, slot: int, features: Floats, reward: float, extra_variance: float
    ) -> tuple[float, float]:
        """Add a reward whose variance is `1 + extra_variance` times the noise's.

        Return the error of its prediction, and that error's variance in units of the noise's.
        """
        size, weight = len(features), 1 / (1 + extra_variance)
        estimate, variance = self.predict(slot, features)
        features, whitened = self.restated[:size], self.whitened[:size]
        shrink = weight / (1 + weight * variance + math.sqrt(1 + weight * variance))
        for row in range(size):
            self.solved[row] = dot(self.root[slot, row], whitened)
            add_scaled(self.root[slot, row], -shrink * self.solved[row], whitened)
            if features[row] != 0:
                add_scaled(self.gram[slot, row], weight * features[row], features)
        error, variance = reward - estimate, 1 + extra_variance + variance
        add_scaled(self.weights[slot], error / variance, self.solved[:size])
        add_scaled(self.moment[slot], weight * reward, features)
        add_scaled(self.total[slot], weight, features)
        return error, variance

    def note_noise(self, slot: int, reward: float, squared_error: float) -> None:
        own = self.slots[slot]
        own["has_varied"] |= own["count"] > 0 and reward != own["mean"]
        own["count"] += 1
        own["mean"] += (reward - own["mean"]) / own["count"]
        own["noise"] += (squared_error - own["noise"]) / min(own["count"], _NOISE_MEMORY)

    def correct(self, slot: int, size: int, change: float) -> None:
        """Add `change` to a reward that was learnt for the x just predicted."""
        self.solve_last(slot, size)
        add_scaled(self.weights[slot], change, self.solved[:size])
        add_scaled(self.moment[slot], change, self.restated[:size])

    def correct_noise(self, slot: int, change: float, squared_error: float) -> None:
        """Add to the sum of the slot's rewards, and to that of its squared errors."""
        own = self.slots[slot]
        count = max(own["count"], 1.0)
        own["has_varied"] |= change != 0 and own["count"] > 1
        own["mean"] += change / count
        own["noise"] = max(own["noise"] + squared_error / min(count, _NOISE_MEMORY), 0.0)

    def has_work(self, slot: int) -> bool:
        """Whether `catch_up` must be called, now that `slot` has learnt."""
        return self.goal[0]["stale"] > 0

    # Python.

    def evidence(self, slots: Integers) -> tuple[Floats, Floats]:
        """These slots' squared weights, and the share of each that the data have determined."""
        variances = np.einsum("sij,sij->si", self.root[slots], self.root[slots])
        return self.weights[slots] ** 2, np.maximum(1 - self.penalties[slots] * variances, 0)

    def mark_stale(self) -> None:
        self.slots["is_stale"], self.goal["stale"] = True, len(self.slots)

    def rescale(self, rescaling: Rescaling) -> None:
        """Restate the features before the last, which is the constant 1. No slot may be stale."""
        gain, shift = rescaling
        inverse = np.divide(1, gain, out=np.zeros_like(gain), where=gain != 0)
        for change, rows in (
            (self.to_new, (gain, shift)),
            (self.to_old, (inverse, -shift * inverse)),
        ):
            change[0], change[1] = 1, 0
            change[:, : len(gain)] = rows
        self.slots["has_old_scale"] = True
        self.mark_stale()

    def transform(self, matrix: Floats) -> None:
        """Restate at once what was learnt, for the features `matrix @ features`."""
        used = np.flatnonzero(self.slots["count"])
        self.gram[used] = matrix @ self.gram[used] @ matrix.T
        self.moment[...], self.total[...] = self.moment @ matrix.T, self.total @ matrix.T

    def rearranged(self, sources: Integers) -> Self:
        """A stale copy for other features. `sources` has each one's place here; -1 if it is new."""
        self.catch_up(is_urgent=True)
        ridge, kept = self.new(len(self.slots), len(sources), 1.0), np.flatnonzero(sources >= 0)
        sources = sources[kept]
        ridge.goal[...], ridge.slots[...] = self.goal, self.slots
        ridge.gram[:, kept[:, None], kept] = self.gram[:, sources[:, None], sources]
        for name in ("moment", "total", "next_penalties"):
            getattr(ridge, name)[..., kept] = getattr(self, name)[..., sources]
        ridge.mark_stale()
        return ridge

    def clear(self) -> None:
        """Drop the sums of all rewards, which the caller will write afresh."""
        self.gram[np.flatnonzero(self.slots["count"])] = 0
        self.moment[...], self.total[...], self.slots["fading"] = 0, 0, 1

    def forget(self, factor: float) -> None:
        """Scale down the weight of all rewards so far."""
        counts = self.slots["count"]
        counts[counts > 1e-100] *= factor  # never to 0, which stands for a slot that is blank
        self.slots["fading"] *= factor
        self.mark_stale()

    def diffuse(self, variance: float) -> Floats:
        """Add `variance` to that of each weight, as a Kalman filter does for a random walk.

        Give the share of its rewards that each slot keeps.
        """
        kept = 1 / (1 + variance * self.slots["count"])
        self.slots["count"] *= kept
        self.slots["drift"] += variance
        self.mark_stale()
        return kept

    def catch_up(self, is_urgent: bool = False) -> None:
        """Bring the next few stale slots up to date; all of them, if it `is_urgent`."""
        goal, size = self.goal[0], len(self.next_penalties)
        if not is_urgent and int(self.slots["count"].sum()) % max(size // _WIDE, 1):
            return
        while goal["stale"] > 0:
            stale = np.flatnonzero(self.slots["is_stale"])
            stale = np.roll(stale, -int(np.searchsorted(stale, goal["next_slot"])))
            is_blank = self.slots["count"][stale] == 0
            blank, used = stale[is_blank], stale[~is_blank][: self._slots_at_once()]
            self.penalties[blank] = self.penalties[used] = self.next_penalties
            self._reset(blank)
            for first in range(0, len(used), step := max(2**17 // size**2, 1)):  # stay in the cache
                self._refresh(used[first : first + step])
            for done in (blank, used):
                self.slots["centre"][done], self.slots["fading"][done] = goal["centre"], 1
                self.slots["drift"][done] = 0
                self.slots["is_stale"][done] = self.slots["has_old_scale"][done] = False
            goal["stale"] = len(stale) - len(blank) - len(used)
            goal["next_slot"] = used[-1] + 1 if len(used) else 0
            if not is_urgent:
                return

    def _slots_at_once(self) -> int:
        return max(_WORK_AT_ONCE // (len(self.next_penalties) + 16) ** 3, 1)

    def _reset(self, blank: Integers) -> None:
        diagonal = np.arange(len(self.next_penalties))
        self.root[blank[:, None], diagonal, diagonal] = self.next_penalties**-0.5

    def _refresh(self, slots: Integers) -> None:
        fading = self.slots["fading"][slots, None]
        gram = self.gram[slots]
        gram *= fading[..., None]
        moment, total = self.moment[slots] * fading, self.total[slots] * fading
        is_old = self.slots["has_old_scale"][slots, None]
        if is_old.any():
            gain, shift = np.where(is_old, self.to_new[0], 1), np.where(is_old, self.to_new[1], 0)
            one = self.width - 1
            moment, total = (gain * sums + shift * sums[:, one, None] for sums in (moment, total))
            for matrix in (gram, gram.mT):  # the rows, then the columns
                ones = matrix[:, None, one].copy()
                matrix *= gain[..., None]
                matrix += shift[..., None] * ones
        if (drift := self.slots["drift"][slots, None, None]).any():
            sums = np.concatenate([gram, moment[..., None], total[..., None]], axis=2)
            sums = np.linalg.solve(np.eye(gram.shape[1]) + drift * gram, sums)
            gram, moment, total = sums[..., :-2], sums[..., -2], sums[..., -1]
            gram = (gram + gram.mT) / 2
        self.gram[slots], self.moment[slots], self.total[slots] = gram, moment, total
        root = self.root[slots] = self._factorise(slots, gram)
        whitened = (moment - self.goal[0]["centre"] * total)[:, None] @ root
        self.weights[slots] = (root @ whitened.mT)[..., 0]

    def _factorise(self, slots: Integers, gram: Floats) -> Floats:
        """The roots of these slots, given a copy of their `gram`."""
        diagonal = np.arange(gram.shape[1])
        # Beside huge features the penalty is lost in rounding, and A would seem singular.
        gram[:, diagonal, diagonal] *= 1 + 1e-13 * len(diagonal)
        gram[:, diagonal, diagonal] += self.penalties[slots]
        return _inverted(np.linalg.cholesky(gram).astype(float, copy=False)).mT

    def take_over(self, old: Self, sources: Integers, places: Integers) -> None:
        """Copy from `old`. `sources` has each slot's number there, or -1 for a new one.

        `places` has the place here of each of its features, if there are now more.
        """
        kept, is_wider = np.flatnonzero(sources >= 0), old.width != self.width
        if is_wider:
            old.catch_up(is_urgent=True)
        self.goal[...], self.slots[kept] = old.goal, old.slots[sources[kept]]
        self.next_penalties[:] = np.median(old.next_penalties[: old.width])
        self.next_penalties[places] = old.next_penalties[: len(places)]
        self.to_new[:, places] = old.to_new[:, : len(places)]
        self.to_old[:, places] = old.to_old[:, : len(places)]
        self.penalties[...] = self.next_penalties
        self._reset(np.arange(len(sources)))
        self.slots["centre"][sources < 0] = old.goal["centre"]
        self.goal["stale"] = self.slots["is_stale"].sum()
        for name, view in self.state().items():
            if not name.startswith((*self.common, "slots.")):
                source, axes = getattr(old, name)[sources[kept]], view.ndim - 1
                if is_wider:
                    inside = (slice(None), *[slice(len(places))] * axes)
                    view[np.ix_(kept, *[places] * axes)] = source[inside]
                else:
                    view[kept] = source

    def is_sound(self) -> bool:
        """Whether numbers read from a file can be worked with."""
        least = min(self.penalties.min(), self.next_penalties.min())
        sums = (self.slots[name].min() for name in ("count", "noise", "fading", "drift"))
        diagonals = self.gram.diagonal(axis1=1, axis2=2)
        return bool(least > 0 and min(sums) >= 0 and (diagonals > -self.penalties).all())


def _inverted(factors: Floats) -> Floats:
    """The inverses of lower triangles. Large ones go by halves, in fast products of matrices."""
    inverses, size = np.zeros(factors.shape), factors.shape[1]
    if size <= 2 * _WIDE:
        factors = np.ascontiguousarray(factors)
        kernel(_invert_triangles, factors, inverses)(factors, inverses)
        return inverses
    half = padded(size // 2)
    first = inverses[:, :half, :half] = _inverted(factors[:, :half, :half])
    last = inverses[:, half:, half:] = _inverted(factors[:, half:, half:])
    inverses[:, half:, :half] = -last @ (factors[:, half:, :half] @ first)
    return inverses


def _invert_triangles(factors: Floats, inverses: Floats) -> None:
    """Invert lower triangles, and spoil them. numpy has only the slower, general inverse."""
    for slot in range(len(factors)):
        factor, inverse = factors[slot], inverses[slot]
        for row in range(len(factor)):
            size, scale = row // LANES * LANES + LANES, 1 / factor[row, row]
            factor[row, row] = 0
            blend_rows(inverse[row, :size], factor[row], inverse)
            inverse[row, row] = -1
            for start in range(0, size, LANES):
                store_to(inverse[row], start, -scale * load_from(inverse[row], start))


@dataclass(frozen=True, eq=False)
class CutRidge(Ridge):
    """Auer's least squares: no penalty, but the eigen-directions of `ZZ'` under 1 are dropped.

    While some are, each reward costs an eigendecomposition, `d^3`.
    """

    dropped: Floats  # for each slot, the dropped directions as rows
    is_partial: NDArray[np.bool_]

    @classmethod
    def cut(cls, slots: int, width: int) -> Self:
        size = padded(width)
        ridge = cls.new(slots, width, 1.0, np.zeros((slots, size, size)), np.ones(slots, bool))
        ridge._reset(np.arange(slots))
        return ridge

    def unseen(self, slot: int, features: Floats) -> float:
        """The squared length of the dropped part of the x just predicted."""
        squared, features = 0.0, self.restated[: len(features)]
        for row in range(len(features) if self.is_partial[slot] else 0):
            squared += dot(self.dropped[slot, row], features) ** 2
        return squared

    def has_work(self, slot: int) -> bool:
        if self.is_partial[slot]:
            self.goal[0]["stale"] += not self.slots[slot]["is_stale"]
            self.slots[slot]["is_stale"], self.goal[0]["next_slot"] = True, slot
        return self.goal[0]["stale"] > 0

    def take_over(self, old: Self, sources: Integers, places: Integers) -> None:
        super().take_over(old, sources, places)
        self.is_partial[...] |= old.width != self.width

    def _slots_at_once(self) -> int:
        return max(super()._slots_at_once() // 2, 1)

    def _reset(self, blank: Integers) -> None:
        diagonal = np.arange(self.width)
        self.root[blank[:, None], diagonal, diagonal] = 0
        self.dropped[blank[:, None], diagonal, diagonal] = 1

    def _factorise(self, slots: Integers, gram: Floats) -> Floats:
        root, width = np.zeros_like(gram), self.width
        values, vectors = np.linalg.eigh(gram[:, :width, :width])
        kept = values >= 1
        root[:, :width, :width] = vectors * (kept / np.sqrt(np.maximum(values, 1)))[:, None]
        self.dropped[slots, :width, :width] = vectors.mT * ~kept[..., None]
        self.is_partial[slots] = ~kept.all(axis=1)
        return root
