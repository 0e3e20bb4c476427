"""The runner for contexts that are arrays of one shape."""

from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Self

import numpy as np

from ..compiled.memory import Floats, Integers
from ..randomized_state import new_state
from ..runner import Batch, Runner, check_features
from ..state import ContextualState, Settings, State
from ..support import checks
from ..user_values import Context
from .batch import each_row
from .plain import Row, has_categories, is_frame, is_named, is_pandas, rows_of

MOST_FEATURES = 100_000


class ArrayRunner(Runner):
    """A context is one row for all arms, or a row for each."""

    reads_context = True
    shape: tuple[int, ...]

    def __init__(self, state: State, settings: Settings, shape: tuple[int, ...]) -> None:
        self.shape = shape
        #: The labels of the first pandas context, by which later ones are put in order.
        self.labels: list[str] | None = None
        super().__init__(state, settings)

    @classmethod
    def new(cls, old: Runner, shape: tuple[int, ...], sources: Integers | None = None) -> Self:
        """A runner to take over from `old`; `sources` has each arm's number there, or -1."""
        sources = np.arange(old.state.arm_count) if sources is None else sources
        arms = len(sources)
        if not (shape and shape[:-1] in ((), (arms,)) and 1 <= shape[-1] <= MOST_FEATURES):
            expected = f"(features,) or ({arms}, features), with 1 to {MOST_FEATURES:,} features"
            advice = ": for many visitors, use decide_many" if len(shape) > 1 else ""
            raise ValueError(
                f"a context must be a dict or have the shape {expected}, not {shape}{advice}"
            )
        model = old.new_model(shape, arms)
        state = new_state(old.state.rule, arms, old.settings, old.state.rng, model)
        state.keep_arms(old.state, sources)
        return cls(state, old.settings, shape)

    def adopt(self, state: State) -> None:
        super().adopt(state)
        assert isinstance(state, ContextualState)
        self.context, self._usual = state.model.context.reshape(self.shape), state.model.scaler.mean

    @property
    def has_rows(self) -> bool:
        return len(self.shape) == 2

    def presented(self, context: Context) -> Runner:
        if type(context) is not np.ndarray or context.dtype.kind != "f":
            context = self.as_array(context)
        if context.shape != self.shape:
            raise self.wrong_shape(context.shape)
        self.context[...] = context
        return self

    to_learn = presented

    def check(self) -> None:
        check_features(self.context)

    def shared_and_own(self, arm: int) -> tuple[list[float] | None, list[float] | None]:
        return (
            (None, self.context[arm].tolist()) if self.has_rows else (self.context.tolist(), None)
        )

    def batch(self, contexts: Context) -> Batch:
        if is_frame(contexts):
            contexts = self.as_array(contexts)
        rounds = self.checked_rounds(rows_of(contexts) or checks.numbers_in("a context", contexts))
        shared = repeat(None) if self.has_rows else rounds[:, 0].tolist()
        starts = np.arange(len(rounds)) * self.context.size
        return Batch(rounds.ravel(), starts, starts + self.context.size, 1, shared)

    @property
    def inbox(self) -> Floats:
        return self.context.reshape(-1)

    def own_features(self, batch: Batch, arms: Integers) -> Iterable[Context]:
        if not self.has_rows:
            return repeat(None)
        return list(batch.values.reshape(-1, *self.shape)[np.arange(len(arms)), arms].tolist())

    def checked_rounds(self, contexts: Context) -> Floats:
        if isinstance(contexts, list):
            contexts = checks.numbers_in("a context", each_row(self.as_array, contexts))
        if contexts.shape[1:] != self.shape:
            raise self.wrong_shape(contexts.shape[1:])
        check_features(contexts)
        return contexts.reshape(len(contexts), *(1, *self.shape)[-2:])

    def with_arms(self, sources: Integers) -> Runner:
        shape = (len(sources), self.shape[1]) if self.has_rows else self.shape
        runner = ArrayRunner.new(self, shape, sources)
        runner.labels = self.labels
        return runner

    def as_array(self, context: Context) -> Floats:
        if context is None:
            if not self.state.rule.needs_context:  # a usual context stands in for it
                return np.broadcast_to(self._usual, self.shape)
            raise ValueError(f"this bandit needs a context, of the shape {self.shape}")
        if is_pandas(context):
            check_no_categories(context)
            return self._in_order(context.axes[-1], checks.numbers_in("a context", context))
        if isinstance(context, Row):
            return self._in_order(context, checks.numbers_in("a context", [*context.values()]))
        if is_named(context):
            raise ValueError(
                "this bandit has had arrays, so it cannot read a dict by name: give it dicts "
                "from the start, which for a log are log.contexts.named"
            )
        return checks.numbers_in("a context", context)

    def wrong_shape(self, shape: tuple[int, ...]) -> ValueError:
        is_outdated = self.has_rows and shape[1:] == self.shape[1:]
        advice = ": if the arms may change before a reward comes, use decide" if is_outdated else ""
        advice = ": for many visitors, use decide_many" if shape[1:] == self.shape else advice
        return ValueError(f"a context must have the shape {self.shape}, not {shape}{advice}")

    def _in_order(self, given: Context, values: Floats) -> Floats:
        labels = [str(label) for label in given]
        if self.labels is None and len(set(labels)) == len(labels) == self.shape[-1]:
            self.labels = labels
        if self.labels is None or labels == self.labels:
            return values
        if sorted(labels) != sorted(self.labels):
            raise ValueError(f"a context must have the labels {checks.shown(self.labels)}")
        places = {label: place for place, label in enumerate(labels)}
        return np.ascontiguousarray(values[..., [places[label] for label in self.labels]])


def check_no_categories(context: Context) -> None:
    for name, column in context.items() if is_frame(context) else ():
        if has_categories(column):
            raise ValueError(
                f"the column {checks.shown(name)} holds categories, which an array cannot: give "
                "a bandit named features from the start, or the arms' features as candidates"
            )


class MovedArms:
    """Guards against a context whose rows were for the arms as they stood before a change.

    An array does not say which arms its rows were for. So for an arm that has changed its place, a
    context counts only if a choice was made with it since the change.
    """

    _MOST_REMEMBERED = 200_000

    def __init__(self, names: tuple[Hashable, ...] = ()) -> None:
        self.names = dict.fromkeys(names)
        self._current: dict[int, None] = {}

    def note_change(self, before: dict[Hashable, int], after: dict[Hashable, int]) -> None:
        moved = [name for name, place in before.items() if after.get(name) != place]
        if moved:
            self.names.update(dict.fromkeys(moved))
            self._current.clear()

    def note_choice(self, context: Floats) -> None:
        if len(self._current) >= 2 * self._MOST_REMEMBERED:
            self._current = dict.fromkeys(list(self._current)[self._MOST_REMEMBERED :])
        self._current[hash(context.tobytes())] = None

    def check(self, arm: Hashable, context: Floats) -> None:
        if arm in self.names and hash(context.tobytes()) not in self._current:
            raise ValueError(
                f"the arms have changed, so this context's rows may be for other arms than "
                f"{checks.shown(arm)}: use decide, and give update the Decision"
            )
