"""The runner for contexts that are read by name, and for candidates."""

import functools
import math
import struct
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import kernels
from ..compiled.memory import Floats, Integers
from ..contextual.effects import END, MOST_EFFECTS, SERIAL_BITS, NamedEffects, Room
from ..contextual.model import Model
from ..contextual.rule import ContextualRule
from ..contextual.vectors import padded
from ..randomized_state import new_state
from ..runner import LEAST_DRAWS, Batch, Runner
from ..state import ContextualState, Settings, State
from ..support import checks
from ..user_values import Arm, Context
from .batch import encoded
from .item_tally import ItemTally
from .plain import Features, Row, flattened, is_frame, is_named, rows_of
from .vocabulary import ITEM, MOST_FEATURES, NAME, USER, Feature, Vocabulary, code_of
from .waiting_items import WaitingItems, unproven

#: Each candidate's features by its name, as a dict or a pandas table; or only the names.
Candidates: TypeAlias = Mapping[Arm, Context] | Iterable[Hashable]

MOST_CANDIDATES = 1_000_000
MOST_COLUMNS = 2048
_USUAL_NUMBERS, _USUAL_CATEGORIES = 64, 128  # columns
_CATEGORY_CELLS = 4_000_000  # in all the regressions' matrices
_MOST_CELLS = 2**27
_MOST_PAIRS = 1_000_000
_FIRST_ROOM = Room(rows=8, entries=256, table=1024)
_ENDS = (END, END)


class NamedRunner(Runner):
    """Reads contexts through a vocabulary, and enlarges the model as that grows.

    With candidates, the state's arms are only places for each request's items.
    """

    reads_context = True

    def __init__(
        self,
        state: State,
        settings: Settings,
        vocabulary: Vocabulary,
        order: list[str] | None,
    ) -> None:
        """`order` has the keys of the first context, if that was a row and not a dict."""
        self.vocabulary, self.order = vocabulary, order
        self.pulls: Counter[Arm] = Counter()  # of each candidate
        self.item_tally, self.waiting = ItemTally(), WaitingItems()
        self.context: Features = {}
        self._handed_out: Features = {}
        self.items: Mapping[Arm, Context] = {}
        super().__init__(state, settings)

    @classmethod
    def new(cls, old: Runner, context: Context, candidates: Candidates | None) -> Self:
        """A runner to take over from one that has had no context, sized by the first."""
        user = flattened(context)
        item = {} if candidates is None else flattened(next(iter(by_name(candidates).values())))
        values = [*user.values(), *item.values()]
        numbers = sum(not isinstance(value, str | None) for value in values)
        rule, arms = _rule_of(old.state), old.state.arm_count if candidates is None else 0
        vocabulary = cls.new_vocabulary(rule, arms)
        inputs = padded(len(values) + 1) - 1
        if not rule.can_widen:
            inputs = max(numbers, _USUAL_NUMBERS // 2) + vocabulary.most_categories
        inputs = min(inputs, vocabulary.most_columns)
        order = None if context is None or type(context) is dict else list(user)
        runner = cls.blank(old, vocabulary, order, arms, inputs, _FIRST_ROOM.table)
        # Each of two different categories has one end of a flag's range, which is two spreads.
        runner.model.scaler.squared_length[0] = max(4 * len(values) - 3 * numbers, 4)
        sources = np.arange(arms) if arms else np.full(runner.state.arm_count, -1)
        runner.state.keep_arms(old.state, sources)
        return runner

    @staticmethod
    def new_vocabulary(rule: ContextualRule, arms: int) -> Vocabulary:
        regressions = max(arms, 1) * rule.stages
        categories = min(math.isqrt(_CATEGORY_CELLS // regressions), _USUAL_CATEGORIES)
        columns = min(math.isqrt(_MOST_CELLS // regressions) // 8 * 8 - 1, MOST_COLUMNS)
        return Vocabulary(max(columns, 7), categories)

    @classmethod
    def blank(
        cls,
        old: Runner,
        vocabulary: Vocabulary,
        order: list[str] | None,
        arms: int,
        inputs: int,
        table: int,
    ) -> Self:
        """A runner that has learnt nothing. `arms` is 0 where there are candidates."""
        rule, room = _rule_of(old.state), _FIRST_ROOM._replace(table=table)
        model = old.new_model((inputs,) if arms else (1, inputs), arms)
        effects = NamedEffects.new(inputs, _arm_codes(0, arms), room)
        model = model.with_effects(effects, room.rows)
        state = new_state(rule, arms or room.rows, old.settings, old.state.rng, model)
        if not rule.can_widen:
            vocabulary.most_columns = inputs
        return cls(state, old.settings, vocabulary, order)

    def adopt(self, state: State) -> None:
        super().adopt(state)
        assert isinstance(state, ContextualState) and isinstance(state.model.effects, NamedEffects)
        self.model, self.effects = state.model, state.model.effects
        self.has_candidates = not self.effects.has_arms()
        self._familiar = 0  # the count of entries, if they are of `context` and all known
        self._entry_room = len(self.effects.codes)
        self._free_effects = 0  # at least, as last counted

    @property
    def inputs(self) -> int:
        return self.model.context.shape[1]

    def presented(self, context: Context) -> Runner:
        users = self.vocabulary.sides[USER]
        entries: list[float] = []
        users.met_news = False
        self.context = users.encode(
            context if type(context) is dict else self._with_names(context), entries
        )
        entries += _ENDS
        self._write(entries, 0)
        self._familiar = 0 if users.met_news else len(entries)
        return self

    def presented_with(self, context: Context, candidates: Candidates) -> "NamedRunner":
        """Make a user and the candidates the present context."""
        items, vocabulary = by_name(candidates), self.vocabulary
        entries: list[float] = []
        self.context = vocabulary.sides[USER].encode(self._with_names(context), entries)
        entries.append(END)
        encode, name_of, other = (
            vocabulary.sides[ITEM].encode,
            vocabulary.names.get,
            vocabulary.other_name,
        )
        for name, features in items.items():
            entries += name_of(name, other)
            encode(features, entries)
            entries.append(END)
        entries.append(END)
        self._write(entries, len(items))
        self.items = items
        return self

    def to_learn(self, context: Context, item: tuple[Arm, Context] | None = None) -> Runner:
        """Present a context whose reward is known, and first add its new features."""
        users, items = self.vocabulary.sides
        # A decision that comes straight back has the context that is still written out.
        if (
            context is self._handed_out
            and context == self.context
            and self._familiar
            and None not in map(context.get, users.never_missing)
        ):
            self._reserve(self._familiar)
            return self
        entries: list[float] = []
        users.met_news = items.met_news = False
        user = users.encode(self._with_names(context), entries)
        is_new = users.met_news or None in map(user.get, users.never_missing)
        own: Features = {}
        most_effects = len(entries)  # each has one of its own, and one with the arm
        entries.append(END)
        if item:
            entries += self.vocabulary.names.get(item[0], self.vocabulary.other_name)
            own = items.encode(item[1], entries)
            if len(user) * len(own) > _MOST_PAIRS:
                raise ValueError(
                    f"a user's features times an item's may be {_MOST_PAIRS:,} at most"
                )
            is_new |= items.met_news or None in map(own.get, items.never_missing)
            is_new |= item[0] not in self.vocabulary.names
            most_effects = (most_effects // 2 + 1) * (len(entries) - most_effects + 1) // 2
            entries.append(END)
        if is_new and len(self.vocabulary.features) < MOST_FEATURES:
            self._add_features(user, own, item)
            return self.to_learn(user, item)
        entries.append(END)
        self._write(entries, 1)
        self._reserve(most_effects)
        if item:
            self.waiting.stop_waiting(item[0])
            if item[0] in self.vocabulary.names:
                self.pulls[item[0]] += 1
        return self

    def choose(self) -> int:
        return self.decide(LEAST_DRAWS, kernels.CHOOSE) if self.waiting.asked else super().choose()

    @functools.cached_property
    def decide(self) -> Callable[[int, int], int]:
        decide = self._bind(kernels.decide, 0, 0)
        return functools.partial(self._with_limit, decide) if self.has_candidates else decide

    def _with_limit(self, decide: Callable[[int, int], int], draws: int, task: int) -> int:
        """Decide among candidates; and again with a limit, if one that waits would get too much."""
        arm = decide(draws, task)
        if not self.waiting.asked:
            return arm
        items, known = tuple(self.items), (self.pulls, self.updates[0])
        favoured = (self.chances > 1 / self.state.offered[0]).nonzero()[0].tolist()
        if not self.waiting.among(items, favoured, *known):
            return arm
        predictions = np.empty((len(items), 3))
        self.call(kernels.predict, predictions)
        places = np.array(self.waiting.among(items, range(len(items)), *known))
        asked = self.state.blocks["asked"]
        asked.flat[unproven(places, predictions, self._is_offered()[: len(items)])] = 1
        try:
            return decide(draws, task)
        finally:
            asked[...] = 0

    def _is_offered(self) -> NDArray[np.bool_]:
        return np.unpackbits(self.state.blocks["available"], bitorder="little") > 0

    def knows(self, item: Arm) -> bool:
        """Whether a candidate may have had a reward."""
        return item in self.vocabulary.names or len(self.vocabulary.features) >= MOST_FEATURES

    def shared_and_own(self, arm: int) -> tuple[Features, None]:
        self._handed_out = self.context.copy()
        return self._handed_out, None

    def run(self, contexts: Context, rewards: Floats, logged: Integers, selects: bool) -> Integers:
        choices = logged.copy()
        for step, (row, wanted) in enumerate(zip(contexts, logged.tolist(), strict=True)):
            arm = choices[step] = self.presented(row).choose() if selects else wanted
            if wanted in (arm, kernels.ANY_ARM):
                reward = float(rewards[step, min(arm, rewards.shape[1] - 1)])
                self.to_learn(row).learn(arm, reward)
            else:
                self.state.blocks["asked"].flat[arm] -= 1
                self.state.tally.backlog["waiting"] -= 1
        return choices

    def checked_rounds(self, contexts: Context) -> list[Features]:
        encode = self.vocabulary.sides[USER].encode
        return [encode(self._with_names(row), []) for row in contexts]

    def batch(self, contexts: Context) -> Batch:
        batch = encoded(self.vocabulary.sides[USER], contexts, self._with_names)
        self._make_room(int((batch.stops - batch.starts).max()) // batch.stride, 0)
        return batch

    @property
    def inbox(self) -> Floats:
        return self.effects.entries

    def with_arms(self, sources: Integers) -> Runner:
        self._rebuild(sources, self.inputs)
        return self

    def _with_names(self, context: Context) -> Context:
        if type(context) is dict or context is None or is_named(context):
            return context
        values = checks.numbers_in("a context", context)
        if self.order is None or values.shape != (len(self.order),):
            row = "" if self.order is None else f", or a row of {len(self.order)} numbers"
            raise ValueError(f"this bandit reads its contexts by name: give a dict{row}")
        return dict(zip(self.order, values.tolist(), strict=True))

    def _write(self, entries: list[float], rows: int) -> None:
        self._make_room(len(entries), rows)
        _packer(len(entries))(self.effects.entries, 0, *entries)

    def _make_room(self, entries: int, rows: int) -> None:
        """For another context than the one that is written out."""
        if entries > self._entry_room or rows > self.state.arm_count:
            rows = self.state.arm_count if rows <= self.state.arm_count else padded(rows * 5 // 4)
            self._resize(rows, max(2 * entries, self._entry_room), len(self.effects.table))
        self._familiar = 0

    def _add_features(
        self, user: Features, own: Features, item: tuple[Arm, Context] | None
    ) -> None:
        vocabulary = self.vocabulary
        users, items = vocabulary.sides
        news = [*users.unknown(USER, user), *items.unknown(ITEM, own)]
        if item and item[0] not in vocabulary.names:
            news.append(Feature(ITEM, NAME, "", item[0]))
        numbers = sum(
            not isinstance(value, str | None) for value in [*user.values(), *own.values()]
        )
        for feature in news:
            if vocabulary.has_room(feature, max(numbers, _USUAL_NUMBERS)):
                feature, column = feature._replace(has_column=True), vocabulary.columns
                if column == self.inputs:
                    wanted = padded(max(column + len(news), column * 5 // 4) + 1) - 1
                    self._rebuild(
                        np.arange(self.state.arm_count), min(wanted, vocabulary.most_columns)
                    )
                value = vocabulary.value_so_far(feature)
                if math.isnan(value):
                    self.effects.blank_row[column] = value
                    self.model.scaler.restart(column, 0, 0)
                else:
                    self.model.scaler.restart(column, value, self.model.rewards[0]["count"] + 1)
            vocabulary.add(feature)

    def _reserve(self, wanted: int) -> None:
        """Keep the table at most half full, whatever the next update adds."""
        self._free_effects -= wanted
        if self._free_effects >= 0:
            return
        size, taken = len(self.effects.table), int(self.effects.usage[0]["taken"])
        if 2 * (taken + wanted) > size:
            kept = taken if taken + wanted <= MOST_EFFECTS else min(taken, MOST_EFFECTS // 2)
            size = max(size, 1 << (2 * (kept + wanted) - 1).bit_length())
            self._resize(self.state.arm_count, self._entry_room, size, kept)
            taken = kept
        self._free_effects = size // 2 - taken - wanted

    def _resize(self, places: int, entries: int, table: int, kept: int | None = None) -> None:
        """Change the sizes of the effects' arrays, and with candidates the number of places."""
        old, rows = self.effects, places if self.has_candidates else 1
        effects = NamedEffects.new(self.inputs, old.arm_codes, Room(rows, entries, table))
        effects.entries[: len(old.entries)] = old.entries
        if kept is None:
            effects = old.with_scratch_of(effects)
        else:
            effects.take_over(old, kept)
        sources = np.full(places, -1) if self.has_candidates else np.arange(places)
        self._replace_model(self.model.with_effects(effects, rows), sources)

    def _rebuild(self, sources: Integers, inputs: int) -> None:
        """Change the arms, or widen the regressions."""
        old, codes = self.effects, self.effects.arm_codes
        if self.has_candidates:
            model, rows = self.new_model((1, inputs), 0), len(sources)
        else:
            model, rows = self.new_model((inputs,), len(sources)), 1
            # A new arm must not inherit the effects of one that was removed.
            used, added = int(old.usage[0]["arms"]), int((sources < 0).sum())
            codes = codes[sources]
            codes[sources < 0] = _arm_codes(used, added)
            old.usage["arms"] = used + added
        blank_row = np.concatenate([old.blank_row, np.zeros(inputs - self.inputs)])
        effects = replace(old, blank_row=blank_row, arm_codes=codes)
        self._replace_model(model.with_effects(effects, rows), sources)

    def _replace_model(self, model: Model, sources: Integers) -> None:
        old = self.state
        state = new_state(old.rule, len(sources), self.settings, old.rng, model)
        state.keep_arms(old, sources)
        self.adopt(state)


@functools.lru_cache(maxsize=1024)
def _packer(count: int) -> Callable[..., None]:
    """Writes so many numbers to an array, in a fifth of the time that numpy takes for a list."""
    return struct.Struct(f"{count}d").pack_into


def _rule_of(state: State) -> ContextualRule:
    if not isinstance(state.rule, ContextualRule):
        raise ValueError(f"{type(state.rule).__name__} takes no context: Auto does")
    return state.rule


def _arm_codes(first: int, count: int) -> Integers:
    serials = [1 + serial % (2**SERIAL_BITS - 1) for serial in range(first, first + count)]
    return np.array([code_of(serial) for serial in serials], np.int64)


def by_name(candidates: Context) -> Mapping[Arm, Context]:
    """The candidates as a dict from each name to its features."""
    if not isinstance(candidates, Mapping):
        try:
            if isinstance(candidates, str | bytes):
                raise TypeError
            is_table = is_frame(candidates)
            names = list(candidates.index if is_table else candidates)
            names = [name.item() if isinstance(name, np.generic) else name for name in names]
            rows: list[Row | None] = rows_of(candidates) or [] if is_table else [None] * len(names)
            candidates = dict(zip(names, rows, strict=True))
        except TypeError:
            wanted = "a dict from each one's name to its features, or a list of names"
            raise ValueError(
                f"candidates must be {wanted}, not {checks.shown(candidates)}"
            ) from None
        if len(candidates) != len(names):
            raise ValueError("two candidates have the same name")
    if not 0 < len(candidates) <= MOST_CANDIDATES:
        raise ValueError(f"give from 1 to {MOST_CANDIDATES:,} candidates, not {len(candidates):,}")
    return candidates
