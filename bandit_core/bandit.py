"""A flat bandit: choose an arm, and learn from its reward."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import checks
from .compiled import kernel
from .compiled.lanes import LANES, load, store, where
from .compiled.random import Random
from .rule import Decision, Rule, block_fields, record, rule_score

MOST_ARMS = 10_000_000


class Bandit:
    """Plays `rule` on `arms`: a number of arms, or their names. Rewards are from 0 to 1.

    >>> from bandit_core import Thompson
    >>> bandit = Bandit(Thompson(), arms=["red", "green"], seed=0)
    >>> for _ in range(100):
    ...     arm = bandit.select()
    ...     bandit.update(arm, 0.9 if arm == "green" else 0.1)
    >>> bandit.select()
    'green'
    """

    def __init__(self, rule: Rule, arms: int | Iterable[Hashable], seed: int | None = None) -> None:
        if not isinstance(rule, Rule):
            raise ValueError(f"rule must be a rule such as UCB1(), not {checks.shown(rule)}")
        is_named = isinstance(arms, Iterable) and not isinstance(arms, str)
        self.arms = tuple(arms if is_named else range(checks.whole("arms", arms, 1, MOST_ARMS)))  # type: ignore[arg-type]
        self._numbers = {arm: number for number, arm in enumerate(self.arms)}
        if not 0 < len(self._numbers) == len(self.arms):
            raise ValueError("a bandit needs at least one arm, and each name only once")
        self.rule = rule
        self._rng = checks.seeded(seed)
        self._pulls = 0
        dtype = np.dtype([*block_fields(rule, np.float64), ("available", np.uint8)], align=True)
        self._blocks = np.zeros(math.ceil(len(self.arms) / LANES), dtype)
        self._scores = np.empty((len(self._blocks), LANES))

    def select(self, *, available: Iterable[Hashable] | None = None) -> Any:
        """The arm to play next, from all arms or from those `available`."""
        arguments = self.rule, self._decision(available), self._rng
        return self.arms[kernel(_choose, *arguments)(*arguments)]

    def update(self, arm: Hashable, reward: float) -> None:
        """Learn that `arm` paid `reward`."""
        reward = checks.number("reward", reward, 0, 1)
        arguments = self.rule, self._blocks, self._number_of(arm), reward
        kernel(_record, *arguments)(*arguments)
        self._pulls += 1

    def scores(self) -> dict[Hashable, float]:
        """Each arm's index under the rule. For Thompson sampling, that is one draw."""
        arguments = self.rule, self._decision(None), self._rng.copy()
        kernel(_score, *arguments)(*arguments)
        return dict(zip(self.arms, self._scores.ravel().tolist(), strict=False))

    def _number_of(self, arm: Hashable) -> int:
        if not (isinstance(arm, Hashable) and arm in self._numbers):
            raise checks.unknown("arm", arm, self.arms)
        return self._numbers[arm]

    def _decision(self, available: Iterable[Hashable] | None) -> Decision:
        mask = np.zeros(len(self.arms), bool)
        mask[slice(None) if available is None else [self._number_of(a) for a in available]] = True
        if not mask.any():
            raise ValueError("no arm is available")
        self._blocks["available"] = np.packbits(mask, bitorder="little")
        size, count = len(self._blocks), int(mask.sum())
        return Decision(self._blocks, 0, size, count, self._pulls, self._scores)


def _choose(rule: Rule, decision: Decision, rng: Random) -> int:
    return rule.choose(decision, 1.0 * rule.needs_mean, rng)


def _record(rule: Rule, blocks: NDArray[Any], arm: int, reward: float) -> None:
    record(rule, blocks[arm // LANES], arm % LANES, reward)


def _score(rule: Rule, decision: Decision, rng: Random) -> None:
    for row in range(decision.size):
        block = decision.blocks[row]
        untried = load(block["count"]) < 1.0 * rule.needs_mean
        store(
            decision.scores[row],
            where(untried, math.inf, rule_score(rule, block, decision.pulls, rng)),
        )
