"""A log of past decisions, to evaluate policies on or to start a bandit from."""

import contextlib
import itertools
import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..compiled.memory import Floats
from ..serving.decision import Decision
from ..serving.plain import flattened, is_pandas
from ..support import checks
from ..user_values import Context
from . import decision_lines
from .contexts import Contexts, Named
from .csv_table import (
    CsvTable,
    Wanted,
    heading_key,
    parse_table,
    read_table,
    read_text,
    without_decimals,
)
from .frame_table import frame_table

LEAST_PROBABILITY = 1e-100
_ARM, _REWARD = ("arm", "action", "decision"), ("reward",)
_PROBABILITY = ("probability", "propensity", "prob", "pscore", "propensity_score")


class Log(NamedTuple):
    """Past decisions, in the order in which they were made. Each field has an entry for each."""

    arms: Sequence[Hashable]  # the one that was played
    rewards: Floats
    probabilities: Floats | None = None  # with which it was played
    contexts: Context = None  # an array, a list of dicts, a pandas table or `Contexts`

    @staticmethod
    def of(decisions: Iterable[Decision], rewards: ArrayLike) -> "Log":
        """The log of a bandit's `decisions`, and the reward of each."""
        made = list(decisions)
        if not all(isinstance(decision, Decision) and not decision.place for decision in made):
            raise ValueError("give decisions from decide, or the first of each ranking")
        contexts = [decision.context for decision in made]
        return Log(
            [decision.arm for decision in made],
            checks.numbers_in("rewards", rewards),
            np.array([decision.probability for decision in made]),
            contexts if any(contexts) else None,
        )


class ReadLog(Log):
    """A log from `read_log`, whose arms a policy may spell as text."""


class TableLog(ReadLog):
    """A log that can still read its table's other columns, for a policy that needs a context."""

    table: CsvTable
    context_columns: Sequence[str]
    is_context_named: bool
    categories: Collection[str]

    def _replace(self, **fields: Context) -> Log:  # type: ignore[override]
        """The table's rows may no longer be the log's."""
        return ReadLog(*self)._replace(**fields)

    def read_contexts(self) -> Contexts | None:
        """The columns named as the context, or else all the others."""
        if self.contexts is None and self.context_columns:
            return self.table.features(self.context_columns, self.categories)
        return self.contexts if isinstance(self.contexts, Contexts) else None

    def likely_probabilities(self) -> list[str]:
        """The headings of the other columns whose values could all be probabilities."""
        likely = []
        for key in self.table.columns:
            with contextlib.suppress(ValueError):
                values = self.table.numbers(key)
                if 0 < values.min() < 1 and values.max() <= 1 and (values != self.rewards).any():
                    likely.append(self.table.headings[key])
        return likely

    def read_features(self, kinds: Mapping[str, str]) -> Contexts:
        """The context's columns that a bandit knows, under its own names and as its own `kinds`."""
        names = {heading_key(name): name for name in kinds}
        columns = [key for key in self.context_columns if key in names]
        lacking = [name for key, name in names.items() if key not in columns]
        if not columns or (lacking and not self.is_context_named):
            raise ValueError(
                f"the bandit reads {checks.shown(lacking)}, which the log lacks: to show it only"
                " some of its features, name them with --context (in Python, context=)"
            )
        found = self.table.features(columns, [name for name in kinds if kinds[name] == "category"])
        return Contexts(
            dict(zip(map(names.__getitem__, columns), found.columns.values(), strict=True))
        )


def read_log(
    path: str | os.PathLike[str] | Context,
    context: Sequence[str] | bool = False,
    *,
    arm: str | int | None = None,
    reward: str | int | None = None,
    probability: str | int | None = None,
    categories: Collection[str] = (),
) -> Log:
    """Read a CSV file or a pandas table with a row for each decision, or a file of decisions.

    That has lines from `Decision.to_json`, each with a "reward" added. Files may be gzipped.

    `arm`, `reward` and `probability` give a column's heading, or its number from 1. By default they
    are the columns of those names, and the probability may be absent. `context` names the columns
    that hold features; True takes all the others. `categories` names those of them whose numbers
    are only codes.
    """
    arms, rewards, chances = (
        Wanted.of(arm, _ARM, "--arm (in Python, arm=)"),
        Wanted.of(reward, _REWARD, "--reward (in Python, reward=)"),
        Wanted.of(probability, _PROBABILITY, "--probability (in Python, probability=)"),
    )
    named = None if isinstance(context, bool) else list(checks.several(context))
    if is_pandas(path):
        rows = decision_lines.frame_rows(path) if decision_lines.holds_decisions(path) else None
    elif isinstance(path, str | os.PathLike):
        text, name = read_text(path), os.fspath(path)
        rows = decision_lines.parsed_lines(text, name) if decision_lines.are_lines(text) else None
    else:
        raise ValueError(f"a log is a file's path or a pandas table, not {checks.shown(path)}")
    if rows is not None:
        if (arm, probability) != (None, None):
            raise ValueError("decisions have their own arm and probability: name no others")
        found = decision_lines.rewarded(rows, rewards.names[0])
        return _of_decisions(found, named, checks.several(categories))
    needed = [arms, rewards]
    table = frame_table(path, needed) if is_pandas(path) else parse_table(text, name, needed)
    used = [table.find(wanted) for wanted in (arms, rewards, chances)]
    if len(set(used)) < len(used):
        raise ValueError("the arm, the reward and the probability must be different columns")
    names, paid = table.arms(used[0]), table.numbers(used[1])
    probabilities = table.numbers(used[2]) if used[2] else None
    if probabilities is not None:
        for row in np.flatnonzero((probabilities < LEAST_PROBABILITY) | (probabilities > 1))[:1]:
            raise table.error(used[2], row, "must be above 0 and at most 1")
    others = [key for key in table.columns if key not in used]
    columns = others if named is None else list(map(table.key, named))
    for name in set(columns) & set(used):
        raise ValueError(f"the context cannot hold {table.headings[name]!r}: it comes afterwards")
    codes = list(map(table.key, checks.several(categories)))
    contexts = None if context is False else table.features(columns, codes)
    log = TableLog(names, paid, probabilities, contexts)
    log.table, log.context_columns, log.categories = table, columns, codes
    log.is_context_named = named is not None
    return log


def _of_decisions(
    found: Sequence[tuple[Decision, float]], named: Sequence[str] | None, codes: Sequence[str]
) -> Log:
    """The contexts are those that the bandit saw, or the `named` part of them."""
    if not found:
        raise ValueError("the log is empty")
    log = ReadLog(*Log.of(*zip(*found, strict=True)))
    if not any(isinstance(decision.context, dict) for decision, _ in found):
        if named or codes:
            raise ValueError("the decisions' contexts have no names to choose from")
        return log
    rows = [flattened(decision.context) for decision, _ in found]
    keys = dict.fromkeys(key for row in rows for key in row)
    for name in (*(named or ()), *codes):
        if name not in keys:
            raise checks.unknown("feature", name, keys)
    if named is not None:
        rows = [{name: row.get(name) for name in named} for row in rows]
    for row, name in itertools.product(rows, codes):
        if (value := row.get(name)) is not None:
            row[name] = without_decimals(str(value))
    return log._replace(contexts=Contexts.from_rows(rows))


def read_candidates(path: str | os.PathLike[str], arm: str | int | None = None) -> dict[str, Named]:
    """A catalogue, from a CSV file with each item's name in the `arm` column and its features."""
    wanted = Wanted.of(arm, _ARM, "--arm (in Python, arm=)")
    table = read_table(path, [wanted])
    names = table.names(column := table.find(wanted))
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if first_rows.setdefault(name, row) != row:
            raise table.error(column, row, "is there twice")
    features = table.features([key for key in table.columns if key != column])
    return dict(zip(names, features.named, strict=True))
