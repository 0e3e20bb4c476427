"""Play a rule on small problems, and name what it gets wrong."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import kernels
from .compiled.errors import CompileError
from .compiled.lanes import load, spread, store
from .compiled.memory import Floats, Integers
from .compiled.pinning import Pinned
from .randomized import Learner, RandomizedRule
from .randomized_state import RandomizedState, new_state
from .rule import Rule
from .runner import Runner
from .serving.opening import OpeningRunner
from .state import Settings, State
from .support import checks

_ARM_COUNTS, _STEPS = (1, 2, 3, 8, 11, 20), 120
_DRAWS, _SAMPLING_ERROR = 10_000, 0.05  # the error is seven deviations of a difference
_GAIN, _SHIFT = 0.5, 0.25
_SETTINGS = Settings(half_life=np.inf, floor=0.0, is_bounded=True)


class RuleFault(NamedTuple):
    """A mistake in a rule: its kind, and what showed it."""

    kind: str
    detail: str


class RuleReport(NamedTuple):
    """How many choices were checked, and the first fault, if there was one."""

    choices: int
    fault: RuleFault | None


class _Broken(Exception):
    """Its arguments are a fault's kind and detail."""


def check_rule(rule: Rule, seed: int | None = None) -> RuleReport:
    """Try `rule` on made-up rewards, in its flat form and its tree form. Stop at the first fault.

    >>> from bandit_core import UCB1
    >>> print(check_rule(UCB1(), seed=0).fault)
    None
    """
    if not isinstance(rule, Rule):
        raise ValueError(f"rule must be a rule such as UCB1(), not {checks.shown(rule)}")
    if rule.needs_context:
        raise ValueError(f"{rule.name} needs contexts, and only rules without them can be checked")
    checker = _Checker(checks.some_seed(seed))
    try:
        with _errors_as_faults():
            checker.check(rule)
            if not rule.takes_context:
                if (in_tree := rule.for_tree()) != rule:
                    checker.check(in_tree)
                checker.check_rescale(in_tree)
    except _Broken as broken:
        return RuleReport(checker.choices, RuleFault(*broken.args))
    return RuleReport(checker.choices, None)


@contextlib.contextmanager
def _errors_as_faults() -> Iterator[None]:
    try:
        yield
    except CompileError as error:
        _, is_type, reason = str(error).partition("wrong type: ")
        if is_type:
            raise _Broken("wrong type", reason) from None
        reason = re.sub(r"(?s)(of type \w+)\(.*", r"\1", str(error)).removeprefix("cannot compile ")
        if re.search(r"\b(max|min)\(.*lanes", reason):
            reason += ". On lanes, use maximum and minimum"
        raise _Broken("does not compile", reason) from None
    except IndexError as error:
        raise _Broken("index out of range", str(error)) from None
    except ValueError as error:
        kind = "unavailable arm" if "not available" in str(error) else "refused"
        raise _Broken(kind, str(error)) from None


class _Checker:
    def __init__(self, seed: int) -> None:
        self.choices, self._seed, self._rng = 0, seed, np.random.default_rng(seed)

    def check(self, rule: Rule) -> None:
        for arms in _ARM_COUNTS:
            for pays in ("always 0", "always 1", "0 or 1", "fractions"):
                self._play(rule, arms, pays)
        if not rule.takes_prior:  # a prior belongs to a place
            self._check_symmetry(rule)
        if rule.favours_best:
            self._check_learning(rule)

    def check_rescale(self, rule: Rule) -> None:
        """Rewards that were learnt and then restated must count as if they had come that way."""
        has_rescale = type(rule).rescale is not Rule.rescale
        if has_rescale and isinstance(rule, Learner):  # its sums can be restated only on average
            self._fed(rule, *self._history(5)).call(_rescale, _GAIN, _SHIFT)
            return
        arms, rewards = self._history(11)
        restated, direct = (
            self._fed(rule, arms, rewards),
            self._fed(rule, arms, _GAIN * rewards + _SHIFT),
        )
        restated.call(_rescale, _GAIN, _SHIFT)
        if not self._agree(restated, np.arange(11), direct, np.arange(11)):
            kind = "wrong rescale" if has_rescale else "missing rescale"
            need = "a search restates its rewards as gain * reward + shift"
            raise _Broken(kind, f"{need}, and the rule's own columns do not follow")

    def _new(self, rule: Rule, arms: int) -> Runner:
        return OpeningRunner(new_state(rule, arms, _SETTINGS, checks.seeded(self._seed)), _SETTINGS)

    def _play(self, rule: Rule, arms: int, pays: str) -> None:
        runner, rng = self._new(rule, arms), self._rng
        counts, totals, means = np.zeros(arms), np.zeros(arms), rng.random(arms)
        for step in range(_STEPS):
            where = f"with {arms} arms that pay {pays}, after {step} rewards"
            offered = rng.permutation(arms)[: rng.integers(arms) + 1 if step % 2 else arms]
            self._check_scores(runner, offered, where)
            arm, draw = runner.among(offered, runner.select), rng.random()
            reward = {"always 0": 0.0, "always 1": 1.0, "0 or 1": float(draw < means[arm])}.get(
                pays, draw
            )
            runner.learn(arm, reward)
            counts[arm], totals[arm] = counts[arm] + 1, totals[arm] + reward
            self.choices += 1
            state = runner.state
            is_kept = np.unpackbits(state.blocks["available"]).sum() == arms and arm in offered
            if not (
                is_kept
                and (state.column("count") == counts).all()
                and (state.column("total") == totals).all()
            ):
                raise _Broken(
                    "changes the statistics", f"it wrote to count, total or available, {where}"
                )

    def _check_scores(self, runner: Runner, offered: Integers, where: str) -> None:
        state, rule = runner.state, runner.state.rule
        is_scored = not (rule.has_own_choice and type(rule).score is Rule.score)
        scores = self._scores(runner, offered)
        if is_scored and np.isnan(scores).any():
            count = state.column("count")[offered[np.isnan(scores).argmax()]]
            raise _Broken("score is NaN", f"for an arm with a count of {count:g}, {where}")
        if isinstance(rule, RandomizedRule):
            if (scores != self._scores(runner, offered, 1)).any():
                raise _Broken("random score", "a rule with weights must leave the drawing to them")
            if np.isfinite(scores).all():
                state.scores.flat[offered] = scores
                runner.among(offered, runner.call, _weigh, scores.max())
                if not (np.isfinite(weights := state.scores.flat[offered]) & (weights >= 0)).all():
                    raise _Broken("bad weight", f"one is negative, infinite or NaN, {where}")

    def _check_symmetry(self, rule: Rule) -> None:
        """The same eight arms must fare the same, wherever in the blocks they lie."""
        for _ in range(5):
            runner, eight = self._fed(rule, *self._history(8)), np.arange(8)
            order = self._rng.permutation(8)
            if not self._agree(runner, order, runner.with_arms(order), eight):
                raise _Broken(
                    "depends on arm order", "the same arms in another order fare otherwise"
                )
            places, sources = np.sort(self._rng.permutation(20)[:8]), np.full(20, -1)
            sources[places] = eight
            if not (
                rule.learns_prior or self._agree(runner, eight, runner.with_arms(sources), places)
            ):
                advice = "in score, use where in place of if, and no sum or maximum over the lanes"
                raise _Broken(
                    "depends on unused lanes",
                    f"an arm fares otherwise when unavailable ones lie beside it: {advice}",
                )

    def _check_learning(self, rule: Rule) -> None:
        """A greedy rule may be unlucky, so it is judged on many runs."""
        shares = []
        for _ in range(40):
            runner, pays = self._new(rule, 2), self._rng.binomial(1, [0.2, 0.8], (1000, 2))
            runner.state.rng[:] = self._rng.integers(2**63)
            choices = runner.run(
                None, pays.astype(float), np.full(len(pays), kernels.ANY_ARM), True
            )
            shares.append(choices.mean())
            self.choices += len(pays)
        if (share := np.mean(shares)) < 0.55:
            found = f"of two arms that pay 0.8 and 0.2, it played the first {share:.0%} of the time"
            raise _Broken("does not learn", f"{found}; the highest score is the one to be played")

    def _history(self, arms: int) -> tuple[Integers, Floats]:
        """Unequal counts and means, so that nothing ties, and a few arms with a single reward."""
        counts = self._rng.permutation(arms) ** 2 + 1
        played = self._rng.permutation(np.repeat(np.arange(arms), counts))
        return played, self._rng.random(len(played)) ** self._rng.uniform(0.3, 3, arms)[played]

    def _fed(self, rule: Rule, arms: Integers, rewards: Floats) -> Runner:
        runner = self._new(rule, int(arms.max()) + 1)
        for arm, reward in zip(arms.tolist(), rewards.tolist(), strict=True):
            runner.learn(arm, reward)
        return runner

    def _scores(self, runner: Runner, offered: Integers, stream: int = 0) -> Floats:
        runner.among(offered, runner.call, kernels.fill_scores, checks.seeded(stream))
        return runner.state.scores.reshape(-1)[offered]

    def _chances(self, runner: Runner, offered: Integers) -> Floats:
        runner.among(offered, runner.decide, _DRAWS, kernels.LOOK)
        return runner.chances[offered]

    def _agree(self, first: Runner, arms: Integers, second: Runner, matches: Integers) -> bool:
        """Whether `arms` of one bandit fare as their `matches` do in another."""
        scores = self._scores(first, arms)
        is_random = (scores != self._scores(first, arms, 1)).any()
        if not (is_random or np.allclose(scores, self._scores(second, matches), 1e-6, 1e-9)):
            return False
        gaps = self._chances(first, arms) - self._chances(second, matches)
        return bool(abs(gaps).max() < _SAMPLING_ERROR)


def _rescale(pinned: Pinned[State], gain: float, shift: float) -> None:
    """A kernel: restate the rewards as a node of a search does."""
    for block in pinned.value.blocks:
        pinned.value.rule.rescale(block, gain, shift)
        store(block["total"], gain * load(block["total"]) + shift * load(block["count"]))


def _weigh(pinned: Pinned[RandomizedState], best: float) -> None:
    """A kernel: replace the state's scores by their weights, as the rule gives them."""
    state = pinned.value
    for row in range(len(state.scores)):
        weight = state.rule.weight(load(state.scores[row]), spread(best), state.choice())
        store(state.scores[row], weight)
