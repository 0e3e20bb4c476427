"""The file of a saved bandit. docs/formats.md describes it."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import NotRequired, TypedDict, cast

import numpy as np

from .compiled.memory import Floats
from .contextual.effects import MOST_EFFECTS
from .contextual.rule import ContextualRule
from .reward_scale import UNBOUNDED
from .rule import RULES, Rule, spec_name
from .runner import Runner
from .serving.arrays import ArrayRunner
from .serving.delays import Delays, StoredDelays
from .serving.named import MOST_COLUMNS, NamedRunner
from .serving.plain import Json, as_json, with_tuples
from .serving.vocabulary import ITEM, KINDS, USER, Feature
from .state import ContextualState, State
from .support import checks, specs
from .support.archive import Arrays, Format, Header
from .tally_start import start_tally

FORMAT = Format("bandit", version=3, most_megabytes=16 * 1024)


class _Named(TypedDict):
    """The features of a bandit that reads them by name."""

    inputs: int
    table: int
    order: list[str] | None
    most_columns: int
    most_categories: int
    features: list[list[Json]]
    pulls: list[int]
    waiting: NotRequired[list[tuple[Json, int]]]  # from version 3 on


class _Header(TypedDict):
    """What a sound file's header holds. Each value is checked before it is used."""

    version: int
    rule: str
    rule_settings: dict[str, Json]
    arms: Json
    moved_arms: Json
    reward_range: tuple[float, float] | None
    half_life: float | None
    floor: float
    is_seeded: bool
    context_shape: Json
    labels: list[str] | None
    named: _Named | None
    delays: StoredDelays


_ADDED_IN_VERSION_2: Header = {
    "floor": 0.0,
    "is_seeded": True,
    "moved_arms": [],
    "labels": None,
    "named": None,
}
#: The arrays that may begin so, and that an earlier file lacks, start blank.
_NEW_IN_VERSION_3 = (
    "extremes.",
    "arms.cut_",
    "arms.aside_",
    "change.",
    "model.ridge.slots.drift",
    "model.features.",
    "tally.",
)
_BUILT_IN_SINCE_VERSION_2 = frozenset(
    {
        "auto",
        "exp3",
        "explore-then-commit",
        "moss",
        "regret-matching",
        "softmax",
        "ucb-v",
        "uniform",
    }
)


def save(
    path: str | os.PathLike[str],
    rule: Rule,
    settings: Mapping[str, object],
    runner: Runner,
    delays: Delays,
) -> None:
    if "name" not in vars(type(rule)) or spec_name(type(rule)) not in RULES:
        raise ValueError(f"{type(rule).__name__} needs a `name` of its own to be saved")
    header = {key: as_json(value) for key, value in settings.items()} | {
        "rule": spec_name(type(rule)),
        "rule_settings": {key: as_json(value) for key, value in specs.settings_of(rule).items()},
        "context_shape": runner.shape,
        "labels": runner.labels if isinstance(runner, ArrayRunner) else None,
        "named": _describe(runner) if isinstance(runner, NamedRunner) else None,
        "delays": delays.stored(),
    }
    arrays = _arrays(runner.state)
    if isinstance(runner, NamedRunner):
        arrays["item_tally"] = runner.item_tally.as_array(runner.vocabulary.names)
    FORMAT.write(path, header, arrays)


class Stored:
    """The contents of a bandit's file."""

    def __init__(self, stored: Header, arrays: Arrays) -> None:
        self._is_first_version = stored["version"] == 1
        header = cast(_Header, stored | _ADDED_IN_VERSION_2 if self._is_first_version else stored)
        self._header, self._arrays = header, arrays
        name = str(header["rule"]).lower().replace("_", "-")
        if self._is_first_version and (name in _BUILT_IN_SINCE_VERSION_2 or f"own-{name}" in RULES):
            name = f"own-{name}"  # then, a user's rule could have any name
        if name not in RULES:
            advice = "if it is your own, first import its class, or give uct evaluate --rules"
            raise ValueError(f"it has the unknown rule {checks.shown(name)}: {advice}")
        self.rule = RULES[name](**header["rule_settings"])
        self.arms, self.moved_arms = with_tuples(header["arms"]), with_tuples(header["moved_arms"])
        self.reward_range = header["reward_range"] or UNBOUNDED
        self.half_life, self.floor = header["half_life"], header["floor"]
        self.is_seeded = checks.flag("is_seeded", header["is_seeded"])

    def restore(self, runner: Runner) -> Runner:
        """The runner that was saved, given that of a new bandit with the same settings."""
        if self._header["named"] is not None:
            runner = _named_runner(runner, self._header["named"], len(self.arms or ()))
        elif self._header["context_shape"] is not None:
            runner = ArrayRunner.new(runner, with_tuples(self._header["context_shape"]))
            if self._header["labels"] is not None:
                runner.labels = [str(label) for label in self._header["labels"]]
        runner.adopt(runner.state.sized_for(self._arrays))
        state, arrays = runner.state, self._arrays
        if self._header["version"] < 3:
            blank = _arrays(state).items()
            arrays = {k: view for k, view in blank if k.startswith(_NEW_IN_VERSION_3)} | arrays
        with np.errstate(all="ignore"):
            (_restore_first_version if self._is_first_version else _restore)(state, arrays)
            if self._header["version"] < 3:
                _start_third_version(state)
            elif isinstance(runner, NamedRunner):
                rows = cast(Floats, arrays["item_tally"])  # `restore` checks its type
                runner.item_tally.restore(list(runner.vocabulary.names), rows)
        return runner

    def delays(self) -> Delays:
        return Delays() if self._header["version"] < 3 else Delays.restored(self._header["delays"])


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Stored]:
    """A bandit's file. Whatever is found wrong inside the block is reported as its fault."""
    header, arrays = FORMAT.read(path)
    try:
        yield Stored(header, arrays)
    except KeyError as error:
        raise ValueError(f"{path} is not a usable bandit: it has no {error}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a usable bandit: {error}") from error


def _describe(runner: NamedRunner) -> Header:
    return {
        "inputs": runner.inputs,
        "table": len(runner.effects.table),
        "order": runner.order,
        "most_columns": runner.vocabulary.most_columns,
        "most_categories": runner.vocabulary.most_categories,
        "features": [as_json(tuple(feature)) for feature in runner.vocabulary.features],
        "pulls": [runner.pulls[name] for name in runner.vocabulary.names],
        "waiting": [as_json(pair) for pair in runner.waiting.asked.items()],
    }


def _named_runner(blank: Runner, named: _Named, arms: int) -> NamedRunner:
    if not isinstance(blank.state.rule, ContextualRule):
        raise ValueError("its rule takes no context")
    vocabulary = NamedRunner.new_vocabulary(blank.state.rule, arms)
    vocabulary.most_columns = checks.whole("most_columns", named["most_columns"], 0, MOST_COLUMNS)
    vocabulary.most_categories = checks.whole("most_categories", named["most_categories"], 0)
    for side, kind, key, value, has_column in named["features"]:
        side, kind = checks.whole("side", side, USER, ITEM), checks.one_of("kind", kind, KINDS)
        vocabulary.add(Feature(side, kind, str(key), with_tuples(value), bool(has_column)))
    inputs = checks.whole("inputs", named["inputs"], max(vocabulary.columns, 1), MOST_COLUMNS)
    table = checks.whole("table", named["table"], 2, 16 * MOST_EFFECTS)
    if table.bit_count() != 1:
        raise ValueError("its table has a wrong size")
    order = None if named["order"] is None else [str(key) for key in named["order"]]
    runner = NamedRunner.blank(blank, vocabulary, order, arms, inputs, table)
    pulls = (checks.whole("pulls", count, 0) for count in named["pulls"])
    runner.pulls.update(dict(zip(vocabulary.names, pulls, strict=True)))
    for item, count in named.get("waiting", ()):
        runner.waiting.asked[with_tuples(item)] = checks.whole("waiting", count, 1)
    return runner


def _arrays(state: State) -> Arrays:
    """All that `state` has learnt. Candidates' places in it have nothing to keep."""
    has_arms = not isinstance(state, ContextualState) or state.model.effects.has_arms()
    names = state.column_names() if has_arms else []
    return {f"arms.{name}": state.column(name) for name in names} | state.state()


def _restore(state: State, arrays: Arrays) -> None:
    for name, view in _arrays(state).items():
        stored = arrays[name]
        if (stored.shape, stored.dtype) != (view.shape, view.dtype):
            raise ValueError(f"{name} has the wrong shape or type")
        view[...] = stored
        if name.startswith("arms."):
            state.set_column(name.removeprefix("arms."), view.astype(float))
    if not state.is_sound():
        raise ValueError("it holds impossible numbers")


def _start_third_version(state: State) -> None:
    """Work out what earlier files did not record, from what they did."""
    counts = state.column("count")
    # `asked` counted the choices of an untried arm, and stayed once it had rewards.
    state.set_column("asked", state.column("asked") * (counts < 1))
    if isinstance(state, ContextualState):
        mean, jump = state.model.rewards[0]["mean"], state.model.jumps.typical()
    else:
        mean, jump = state.column("total").sum() / max(counts.sum(), 1), state.prior.jumps.typical()
    state.extremes.start_from(mean - jump, mean + jump)
    start_tally(state)


def _restore_first_version(state: State, arrays: Arrays) -> None:
    """Version 1 had one noise for all arms, the roots transposed, and no record of jumps."""
    blank, moved = _arrays(state), dict(arrays)
    for name in ("count", "total", "deviation", "asked"):
        del blank[f"arms.{name}"]
    if isinstance(state, ContextualState):
        blank = {name: view for name, view in blank.items() if _is_new_in_model(name)}
        moved["model.ridge.root"] = arrays["model.ridge.root"].mT
        if arrays["model.scaler.count"].shape == (1,):
            moved["model.scaler.count"] = arrays["model.scaler.count"].repeat(
                len(state.model.scaler.count)
            )
    _restore(state, blank | moved)

    counts, totals, squares = map(state.column, ("count", "total", "deviation"))
    state.prior.jumps.guess_from(counts, totals, squares)
    pulls, means = max(counts.sum(), 1.0), totals / np.where(counts > 0, counts, 1)
    mean, variance = totals.sum() / pulls, state.prior.jumps.variance()
    if not np.isfinite(variance) or variance < 0:
        raise ValueError("it holds impossible numbers")
    if isinstance(state, ContextualState):
        model, slots = state.model, state.model.ridge.slots
        model.jumps.copy_from(state.prior.jumps)
        slots["centre"] = model.ridge.goal["centre"] = checks.number(
            "centre", arrays["model.rewards.centre"].item()
        )
        by_arm = (
            (counts, squares)
            if model.is_shared
            else (counts.sum(keepdims=True), np.array([variance]))
        )
        is_used = model.ridge.gram.any(axis=(1, 2)) | (np.arange(len(slots)) % model.stages == 0)
        slots["count"] = by_arm[0].repeat(model.stages) * is_used
        slots["has_varied"] = by_arm[1].repeat(model.stages) > 0
        slots["mean"] = means.repeat(model.stages) if model.is_shared else mean
        slots["noise"] = abs(model.rewards[0]["noise"])
    elif state.rule.learns_prior:
        state.refit(int(state.clock[0]["updates"]))


def _is_new_in_model(name: str) -> bool:
    scaler = [f"model.scaler.{field}" for field in ("squared_length", "reach", "recent_")]
    ridge = [f"model.ridge.{field}" for field in ("slots", "penalties", "goal", "next_", "to_")]
    return name.startswith(("arms.", "prior.", "model.jumps.", *scaler, *ridge))
