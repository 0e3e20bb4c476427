"""A state with its kernels loaded, and the checks that keep bad arrays out of them."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import repeat
from time import perf_counter
from typing import NamedTuple, TypeVar, cast

import numpy as np

from . import kernels
from .compiled import kernel
from .compiled.lanes import LANES
from .compiled.memory import Floats, Integers
from .compiled.pinning import Pinned
from .contextual.model import Model
from .contextual.rule import ContextualRule
from .extremes import Recount
from .randomized_state import new_state
from .rule import Rule
from .state import LARGEST_FEATURE, NO_ARM, WAITING, ContextualState, Settings, State
from .support.slices import next_size
from .tally import NO_PROBABILITY, NO_STEP
from .user_values import Context

Answer = TypeVar("Answer")

#: For a decision, where a rule's chances must be sampled.
LEAST_DRAWS, MOST_DRAWS = 200, 2000
_SLICE_SECONDS = 0.02
_ALL_ARMS = np.empty(0, np.int64)
_BOUND = ("pinned", "select", "decide", "update", "_offer", "chances", "updates")


class Batch(NamedTuple):
    """Checked contexts: as a kernel takes them, and as their decisions will hold them."""

    values: Floats  # a context has `values[start:stop:stride]`, apart from any NaN
    starts: Integers
    stops: Integers
    stride: int
    contexts: Iterable[Context]


class Runner:
    """Runs a state's kernels. Each kind of context has a subclass, which knows how to present it.

    The methods that return a runner return the one to go on with, which may be a new one.
    """

    #: Whether each call must present a context, even if that is None.
    reads_context = False
    #: The shape of a context, if they are arrays.
    shape: tuple[int, ...] | None = None

    def __init__(self, state: State, settings: Settings) -> None:
        self.settings, self._kernels = settings, dict[object, Callable[..., object]]()
        self.adopt(state)

    def adopt(self, state: State) -> None:
        """Go on with `state`, in place of any earlier one."""
        self.state = state
        for name in _BOUND:
            vars(self).pop(name, None)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _BOUND} | {
            "_kernels": {}
        }

    def __setstate__(self, fields: dict[str, object]) -> None:
        vars(self).update(fields)
        self.adopt(self.state)  # views of its arrays were copied apart from them

    def presented(self, context: Context) -> "Runner":
        """Make `context` the present one."""
        raise NotImplementedError

    def to_learn(self, context: Context) -> "Runner":
        """Make `context` the present one, for `learn`."""
        return self.presented(context)

    def for_context(self, context: Context) -> "Runner":
        """A runner for contexts like this one."""
        return self

    def check(self) -> None:
        """Refuse the present context if it is bad, for kernels that do not look themselves."""

    def shared_and_own(self, arm: int) -> tuple[Context, Context]:
        """Copies of the present context's features for all arms, and for this arm alone."""
        return None, None

    def own_features(self, batch: Batch, arms: Integers) -> Iterable[Context]:
        """For each context of a batch, the features of its chosen arm alone."""
        return repeat(None)

    def checked_rounds(self, contexts: Context) -> Context:
        """A context for each of many rounds, as `run` takes them."""
        return None

    def batch(self, contexts: Context) -> Batch:
        """Check the contexts for `decide_many`: a pandas table, an array or a list."""
        places = np.zeros(len(contexts), np.int64)
        return Batch(np.empty(0), places, places, 1, repeat(None))

    @property
    def inbox(self) -> Floats:
        """Where the kernels read the present context."""
        return np.empty(0)

    def with_arms(self, sources: Integers) -> "Runner":
        """For other arms: `sources` has each one's present number, or -1 for a new one."""
        state = new_state(self.state.rule, len(sources), self.settings, self.state.rng)
        state.keep_arms(self.state, sources)
        return type(self)(state, self.settings)

    def new_model(self, shape: tuple[int, ...], arms: int) -> Model:
        rule = self.state.rule
        if not isinstance(rule, ContextualRule):
            raise ValueError(f"{type(rule).__name__} takes no context: Auto does")
        model = rule.new_model(shape, arms, seed=int(self.state.rng[0]))
        if isinstance(self.state, ContextualState):
            model = model.blank_with(model.features.sized_like(self.state.model.features))
        # Rewards in 0..1 are taken to vary as much as they can, until they show otherwise.
        model.rewards["prior"] = 0.25 * self.settings.is_bounded
        return model

    @cached_property
    def pinned(self) -> Pinned[State]:
        return Pinned(self.state)

    @cached_property
    def select(self) -> Callable[[], int]:
        return self._bind(kernels.select)

    @cached_property
    def decide(self) -> Callable[[int, int], int]:
        return self._bind(kernels.decide, 0, 0)

    @cached_property
    def update(self) -> Callable[[int, float, float, int], int]:
        return self._bind(kernels.update, 0, 0.0, 0.0, 0)

    @cached_property
    def updates(self) -> memoryview:
        """Its one item is the count of updates. It is read several times as fast as an array."""
        return self.state.clock["updates"].data

    @cached_property
    def chances(self) -> Floats:
        """Each arm's probability, as `decide` left it."""
        return self.state.chances.reshape(-1)

    @cached_property
    def _offer(self) -> Callable[[Integers], None]:
        return self._bind(kernels.offer, _ALL_ARMS)

    def choose(self) -> int:
        """`select`, carried through if that meets a new arm that waits."""
        arm = self.select()
        return self.resume() if arm == WAITING else arm

    def resume(self) -> int:
        return self.decide(LEAST_DRAWS, kernels.RESUME)

    def learn(
        self, arm: int, reward: float, probability: float = NO_PROBABILITY, step: int = NO_STEP
    ) -> None:
        """Learn a scaled reward in the present context."""
        if outcome := self.update(arm, reward, probability, step):
            if outcome == kernels.BAD_CONTEXT:
                raise bad_features()
            self.maintain()

    def replace(self, arm: int, old: float, new: float, probability: float, step: int) -> float:
        """Change a scaled reward that was learnt in the present context, which is a checked one.

        Give the weight that forgetting has left it.
        """
        state, updates = self.state, self.updates[0]
        # The old reward is taken to have come with its decision.
        age = max(updates - step, 0) if step != NO_STEP else 0
        weight = self._weight_left(arm, old, new, 0.5 ** (age / self.settings.half_life))
        if old == new or weight == 0:
            return weight
        if arm != NO_ARM:
            self.call(kernels.correct_tally, arm, old, new, probability, step)
        counted = state.extremes.withdraw(arm, old)
        state.note_recount(Recount(arm, counted, old, weight))
        change = Recount(arm, counted, state.extremes.cut(arm, new, weight, updates), weight)
        if self._correct(change, probability, age) or state.extremes.has_news():
            self.maintain()
        return weight

    def maintain(self) -> None:
        """Do the work that an update has left for Python."""
        state = self.state
        if state.extremes.has_news():
            for recount, is_due in state.extremes.enter(state.recounts):
                state.note_recount(recount)
                if is_due and state.blocks["count"].flat[recount.arm] > 0:
                    self._correct(recount, NO_PROBABILITY, 0)
            state.discount_early_extreme()
        if (later := state.maintain()) is not state:
            self.adopt(later)

    def change(self, settings: Settings) -> None:
        """Go on with another floor or half-life."""
        self.settings = settings
        self.adopt(self.state.with_settings(settings))

    def among(self, arms: Integers | None, ask: Callable[..., Answer], *given: object) -> Answer:
        """`ask(*given)`, while just these `arms` are available."""
        if arms is None:
            return ask(*given)
        try:
            self._offer(arms)
            return ask(*given)
        finally:
            self._offer(_ALL_ARMS)

    def call(self, function: Callable[..., None], *arguments: object) -> None:
        self._bind(function, *arguments)(*arguments)

    def run(self, contexts: Context, rewards: Floats, logged: Integers, selects: bool) -> Integers:
        """`kernels.run` over checked rounds, in slices between which Python sees Ctrl-C."""
        choices = np.empty(len(rewards), np.int64)
        contexts = np.empty((len(rewards), 0, 0)) if contexts is None else contexts
        done, size = 0, 64
        while done < len(rewards):
            run = self._bind(kernels.run, contexts, rewards, logged, selects, choices)
            part, start = slice(done, done + size), perf_counter()
            outcome = run(contexts[part], rewards[part], logged[part], selects, choices[part])
            count, seconds = abs(outcome), perf_counter() - start
            done, size = done + count, next_size(size, count, seconds, _SLICE_SECONDS, 2**30)
            if outcome < 0:
                self.maintain()
        return choices

    def decide_many(self, batch: Batch, draws: int) -> tuple[Integers, Floats]:
        """An arm for each context, and its probability. Python sees Ctrl-C between slices."""
        arms, probabilities = np.empty(len(batch.starts), np.int64), np.empty(len(batch.starts))
        given = self.inbox, batch.values, batch.stride, draws
        by_row = batch.starts, batch.stops, arms, probabilities
        decide = self._bind(kernels.decide_many, *given, *by_row)
        if (frozen := self.state.frozen_for(len(arms))) is not self.state:
            decide = partial(decide.func, Pinned(frozen))
        done, size = 0, 64
        while done < len(arms):
            start = perf_counter()
            decide(*given, *(rows[done : done + size] for rows in by_row))
            seconds = perf_counter() - start
            done, size = done + size, next_size(size, size, seconds, _SLICE_SECONDS, 2**30)
        return arms, probabilities

    def _weight_left(self, arm: int, old: float, new: float, weight: float) -> float:
        """The weight of a reward that is to be replaced, as far as its arm's sums allow."""
        if arm == NO_ARM:
            return weight
        blocks = self.state.blocks
        count, total = blocks["count"].item(arm), blocks["total"].item(arm)
        room, total = count, total + self.state.cut_total(arm)
        if self.settings.is_bounded and new != old:
            room = min(max(count - total if new > old else total, 0) / abs(new - old), count)
        if count == 0 or (room < 1 - 1e-6 and count % 1 == 0):  # nothing has been forgotten
            raise ValueError("the arm has had no such reward to replace")
        return min(weight, room)

    def _correct(self, change: Recount, probability: float, age: int) -> bool:
        """True if maintenance is due."""
        state, arm = self.state, change.arm
        correct = self._bind(kernels.correct, 0, 0.0, 0.0, 0.0, 0)
        if arm == NO_ARM:
            return correct(*change, age)
        self._correct_columns(change, probability)
        before = state.blocks["deviation"].item(arm)
        is_due = correct(*change, age)
        # A reward that made up most of the noise has left its mark on the jumps and on the prior.
        if state.recounts and state.blocks["deviation"].item(arm) < before / 2:
            state.prior.jumps.guess_from(*State.sums(state))
            if state.rule.learns_prior:
                state.refit(self.updates[0])
        return is_due

    def _correct_columns(self, change: Recount, probability: float) -> None:
        """Move the rule's own columns by the difference between learning either reward now."""
        (arm, old, new, weight), rule = change, self.state.rule
        learns_all = type(rule).learn_choice is not Rule.learn_choice
        if not learns_all and type(rule).learn is Rule.learn:
            return
        blocks, pulls = self.state.blocks, self.state.clock["pulls"].item()
        # With no decision, the arm's share so far is the best guess.
        probability = probability or blocks["count"].item(arm) / pulls
        blocks = blocks if learns_all else blocks[arm // LANES :][:1]
        before, outcomes = blocks.copy(), []
        for reward in old, new:
            self.call(kernels.record, arm, reward, probability)
            outcomes.append(blocks.copy())
            blocks[...] = before
        for name in {*rule.columns, *rule.notes}:
            with_old, with_new = (outcome[name] for outcome in outcomes)
            moves = with_old != with_new
            blocks[name][moves] += weight * (with_new[moves] - with_old[moves])

    def _bind(self, function: Callable[..., Answer], *examples: object) -> partial[Answer]:
        # Every state that one runner adopts is of the same type, so a kernel is looked up once.
        if function not in self._kernels:
            self._kernels[function] = kernel(function, self.pinned, *examples)
        return partial(cast(Callable[..., Answer], self._kernels[function]), self.pinned)


def check_features(contexts: Floats) -> None:
    if (
        contexts.size
        and not -LARGEST_FEATURE <= contexts.min() <= contexts.max() <= LARGEST_FEATURE
    ):
        raise bad_features()


def bad_features() -> ValueError:
    return ValueError(f"a context must hold finite numbers, none beyond ±{LARGEST_FEATURE:g}")
