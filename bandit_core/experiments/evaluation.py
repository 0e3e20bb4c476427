"""What a policy would have earned on a log, and whether the log can tell."""

import itertools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..bandit import Bandit
from ..compiled.memory import Floats
from ..rule import Rule
from ..rules.uniform import Uniform
from ..serving.plain import is_frame
from ..support import checks
from ..user_values import Arm, Context
from .checked_log import CheckedLog, Choices, Offers, contexts_in
from .estimators import TAIL, Estimate, Weighted
from .fixed_policies import Chances, choices_by_row, same_choices
from .learners import FEWEST_RUNS, learning_runs
from .logs import Log, TableLog, read_log
from .reward_model import RewardModel

#: The function is given a context, which is the user's own, and gives an arm or each arm's chance.
FixedPolicy: TypeAlias = Bandit | Mapping[Arm, float] | Callable[[Context], Chances | Arm]
Policy: TypeAlias = Rule | FixedPolicy

ESTIMATORS = ("replay", "inverse_propensity", "self_normalised", "doubly_robust")
# A log cannot tell if more of a policy's choices than this are known to have had no chance, or if
# the weights fall further short of 1 than lost rows and rounded probabilities would make them.
_MOST_UNSEEN, _MOST_SHORTFALL = 0.05, 0.15
# How seldom chance alone may widen an interval, and how seldom it may withhold a figure.
_WIDENING_DOUBT, _REFUSING_DOUBT = 1e-3, 1e-7
_CLEARLY_NARROWER = 0.8
_DRAWS_A_ROW = 200
_ADVICE = "Log with floor=, so that every arm has a chance."
_LEAKS = (
    "The context's columns {} tell which arm was played better than the probabilities do, so one of"
    " them was written after the decision, or the probabilities are wrong. Name the columns that"
    " were known before it with --context (in Python, context=)."
)


class Evaluation(NamedTuple):
    """Four estimates of a policy's mean reward for each decision. Quote `estimate`."""

    replay: Estimate
    inverse_propensity: Estimate
    self_normalised: Estimate
    doubly_robust: Estimate
    quoted: str  # the name of the estimate to quote
    effective_rows: float  # the effective sample size
    decisions: int | None  # a learning rule's estimates are means over its first so many
    reason: str | None  # why the log cannot tell, if it cannot
    over_logger: Estimate  # by how much it would have earned more than the logger did
    over_other: Estimate | None = None  # likewise, more than the policy given as `against`
    left_out: tuple[Hashable, ...] = ()  # columns that a rule was not shown: they tell the reward

    @property
    def estimate(self) -> Estimate:
        """Self-normalised, or doubly robust where its interval is clearly the narrower."""
        estimate: Estimate = getattr(self, self.quoted)
        return estimate


class _Run(NamedTuple):
    """One set of a policy's choices. A rule that learns has several."""

    estimates: Sequence[Estimate]  # in the order of `ESTIMATORS`
    weighted: Weighted
    unseen: float  # the share of its choices that the logger never makes
    replayed: int
    reason: str | None


class Assessment(NamedTuple):
    """An evaluation, with what is needed to compare it with another on the same log."""

    evaluation: Evaluation
    runs: Sequence[_Run]

    def minus(self, other: "Assessment") -> Estimate:
        """By how much this policy would have earned more than the other."""
        return _difference(self.runs, other.runs)


def evaluate(
    log: Log | Context,
    policy: Policy,
    seed: int | None = None,
    *,
    against: Policy | None = None,
    candidates: Offers | None = None,
    reward_range: tuple[float, float] | None = None,
    at_random: bool = False,
) -> Evaluation:
    """Estimate the mean reward that `policy` would have earned in place of the logger.

    `log` is a `Log`, or a pandas table that `read_log` can read with no options.

    A `Bandit`, a dict of each arm's chance, or a function from a context to such a dict or to an
    arm is held fixed, and so is `Uniform()`. Any other `Rule` starts blank and learns as it goes.
    It can learn only from rows in which the logger played its choice, so its figure is for fewer
    `decisions` than the log has.

    `over_logger` in the result is the paired difference from the logger, and `over_other` from the
    policy `against`. A log without probabilities needs `at_random`: your word that each arm had
    the same chance in every row. `candidates` are the items on offer, as `Bandit.decide` takes
    them: the same for all rows, or a list with those of each row.

    Rewards are taken to lie in 0..1 if the log's do, or else a little beyond the log's own range,
    unless `reward_range` is given. `seed` fixes a learning rule's draws, and those of replay.

    >>> log = Log(["a", "b"] * 500, np.tile([1, 0, 0, 0], 250), np.full(1000, 0.5))
    >>> mean, low, high, _ = evaluate(log, {"a": 1}).estimate
    >>> round(low, 2), mean, round(high, 2)
    (0.46, 0.5, 0.54)
    >>> evaluate(log, {"c": 1}).estimate.mean is None
    True
    """
    log = read_log(log) if is_frame(log) else log
    first, *others = (
        assess(log, each, seed, candidates, reward_range, at_random)
        for each in ([policy] if against is None else [policy, against])
    )
    return first.evaluation._replace(over_other=first.minus(others[0]) if others else None)


def assess(
    log: Log,
    policy: Policy,
    seed: int | None,
    candidates: Offers | None,
    reward_range: tuple[float, float] | None,
    at_random: bool,
) -> Assessment:
    """As `evaluate`, for a caller that compares many policies."""
    _check_kinds(log, policy, candidates is not None)
    checked = CheckedLog(log, _contexts_for(policy, log), candidates, reward_range)
    _check_probabilities(log, checks.flag("at_random", at_random))
    # A model that saw a column from after the decision would give a narrow and wrong interval.
    is_declared = not isinstance(log, TableLog) or log.is_context_named or _names_features(policy)
    known = checked.contexts_without([*itertools.chain(*checked.leaks)]) if is_declared else None
    model = RewardModel(checked, known)
    # The seed is hashed, or a log simulated with the same one would share these draws.
    rng = np.random.default_rng(checks.seeded(seed))
    if not isinstance(policy, Rule) or isinstance(policy, Uniform):
        choices = _fixed_choices(policy, checked, model)
        weights = choices.logged / checked.probabilities
        is_replayed = rng.random(len(checked)) * weights.max() < weights
        return _pooled([_judged(checked, model, choices, is_replayed, False)], checked, False)
    runs = [
        _judged(checked, model, *run, True) for run in learning_runs(checked, model, policy, rng)
    ]
    if not policy.takes_context:
        return _pooled(runs, checked, True)
    if checked.leaks.of_arm:
        reason = _LEAKS.format(checks.shown(checked.leaks.of_arm))
        runs = [_refused(run, reason, checked.low, checked.high) for run in runs]
    evaluation, kept = _pooled(runs, checked, True)
    return Assessment(evaluation._replace(left_out=tuple(checked.leaks.of_reward)), kept)


def _check_probabilities(log: Log, at_random: bool) -> None:
    if log.probabilities is not None and at_random:
        raise ValueError("the log has probabilities: leave out --at-random (in Python, at_random=)")
    if log.probabilities is None and not at_random:
        advice = "give them"
        if isinstance(log, TableLog):
            advice = "name their column with --probability (in Python, probability=)"
            if likely := log.likely_probabilities():
                advice += f", perhaps {' or '.join(map(checks.shown, likely[:3]))}"
        raise ValueError(
            f"the log does not say with what probability each arm was played: {advice}; or, if each"
            " arm had the same chance in every row, say so with --at-random (at_random=True)"
        )


def _names_features(policy: Policy) -> bool:
    return isinstance(policy, Bandit) and bool(policy.features)


def _check_kinds(log: Log, policy: Policy, has_candidates: bool) -> None:
    if not isinstance(log, Log):
        kinds = "a pandas table, or a Log from read_log or Log.of"
        raise ValueError(f"expected {kinds}, not {checks.shown(log)}")
    if isinstance(policy, type) or not (
        isinstance(policy, Rule | Bandit | Mapping) or callable(policy)
    ):
        kinds = "a rule such as Thompson(), a Bandit, a dict of each arm's chance or a function"
        raise ValueError(f"a policy must be {kinds}, not {checks.shown(policy)}")
    if isinstance(policy, Bandit) and not policy.arms and not has_candidates:
        raise ValueError("this bandit has no arms of its own: give the candidates")


def _reads_context(policy: Policy) -> bool:
    if isinstance(policy, Bandit):
        return bool(policy.features or policy.context_shape or policy.rule.needs_context)
    return policy.takes_context if isinstance(policy, Rule) else callable(policy)


def _contexts_for(policy: Policy, log: Log) -> Context:
    """A file's other columns are read only on need, since some may come after the decision."""
    if not (isinstance(log, TableLog) and _reads_context(policy)):
        return log.contexts
    if isinstance(policy, Bandit) and policy.features:
        return log.read_features(policy.features)
    contexts = log.read_contexts()
    takes_arrays = isinstance(policy, Bandit) and policy.context_shape is not None
    return np.asarray(contexts) if takes_arrays and contexts is not None else contexts


def _fixed_choices(policy: Uniform | FixedPolicy, log: CheckedLog, model: RewardModel) -> Choices:
    if isinstance(policy, Uniform):
        if log.candidates is None:
            return same_choices(log, model, dict.fromkeys(log.names[: log.played], 1 / log.played))
        return choices_by_row(log, model, (dict.fromkeys(c, 1 / len(c)) for c in log.candidates))
    if isinstance(policy, Mapping):
        return same_choices(log, model, policy)
    contexts = contexts_in(log.contexts, np.arange(len(log))) if _reads_context(policy) else None
    if isinstance(policy, Bandit) and policy.features and contexts is None:
        raise ValueError(f"the bandit reads {checks.shown(list(policy.features))}: give contexts")
    each = [None] * len(log) if contexts is None else contexts
    if not isinstance(policy, Bandit):
        answers = map(policy, each)
        chances = (answer if isinstance(answer, Mapping) else {answer: 1.0} for answer in answers)
        return choices_by_row(log, model, chances)
    if contexts is None and log.candidates is None:
        return same_choices(log, model, policy.probabilities())
    if log.candidates is None:
        chances = (policy.probabilities(context, draws=_DRAWS_A_ROW) for context in each)
    else:
        chances = (
            policy.probabilities(
                context,
                available=offer if policy.arms else None,
                candidates=None if policy.arms else offer,
                draws=_DRAWS_A_ROW,
            )
            for context, offer in zip(each, log.candidates, strict=True)
        )
    return choices_by_row(log, model, chances)


def _judged(
    log: CheckedLog,
    model: RewardModel,
    choices: Choices,
    is_replayed: NDArray[np.bool_],
    learns: bool,
) -> _Run:
    """The estimates for one set of choices."""
    weights = choices.logged / log.probabilities
    largest = float(choices.highest.max()) / log.least_probability
    weighted = Weighted(log.paid, weights, largest, choices.expected, model.logged)
    ruled_out = max(log.share_overruled(choices), log.share_never_played(choices))
    unseen = max(ruled_out, weighted.unseen_share(weights.max(), _WIDENING_DOUBT))
    estimates = [
        _widened(estimate, unseen, log)
        for estimate in (
            weighted.replay(is_replayed.astype(float)),
            weighted.inverse_propensity(),
            weighted.self_normalised(),
            weighted.doubly_robust(),
        )
    ]
    run = _Run(estimates, weighted, unseen, max(int(is_replayed.sum()), 1), None)
    if reason := _why_not(log, choices, weighted, learns):
        _, low, high, _ = estimates[ESTIMATORS.index("self_normalised")]
        return _refused(run, reason, *((log.low, log.high) if learns else (low, high)))
    return run


def _refused(run: _Run, reason: str, low: float, high: float) -> _Run:
    estimates = [Estimate(None, low, high, estimate.matches) for estimate in run.estimates]
    return run._replace(estimates=estimates, reason=reason)


def _widened(estimate: Estimate, unseen: float, log: CheckedLog) -> Estimate:
    """The `unseen` share of the policy's choices could have earned anything."""
    mean, low, high, matches = estimate
    low, high = low + unseen * min(log.low - low, 0), high + unseen * max(log.high - high, 0)
    return Estimate(mean, low, high, matches)


def _why_not(log: CheckedLog, choices: Choices, weighted: Weighted, learns: bool) -> str | None:
    """Why the log cannot tell what the policy would have earned, if it cannot."""
    has_matches, unplayed = weighted.weights.any(), choices.shares[log.played :]
    if (log.share_never_played(choices) if has_matches else unplayed.sum()) > _MOST_UNSEEN:
        arm = checks.shown(log.names[log.played + unplayed.argmax()])
        return (
            f"{unplayed.sum():.0%} of the policy's choices are arms that the log never played, such"
            f" as {arm}. The log's arms are {checks.shown(log.names[: log.played])}."
        )
    certain = log.was_certain.mean()
    # A learner that is overruled once goes on from another history, so agreeing later is no help.
    if (certain if learns else log.share_overruled(choices)) > _MOST_UNSEEN:
        return (
            f"The logger gave its arm a probability of 1 in {certain:.0%} of the rows, so nothing"
            f" shows what another arm would have earned there. {_ADVICE}"
        )
    if not has_matches:
        return "In no row did the logger play an arm that the policy would have chosen."
    unseen = weighted.unseen_share(weighted.largest_weight, _REFUSING_DOUBT)
    if unseen > _MOST_SHORTFALL:
        return (
            f"About {unseen:.0%} of the policy's choices are ones that the logger never or hardly"
            f" ever made, or else the logged probabilities are too high. {_ADVICE}"
        )
    return None


def _pooled(runs: Sequence[_Run], log: CheckedLog, learns: bool) -> Assessment:
    """The mean of a policy's runs. Those that matched no row, in a short log, are left out."""
    runs = [run for run in runs if run.weighted.weights.any()] or runs
    refusals = [run for run in runs if run.reason]
    runs = refusals[:1] if 2 * len(refusals) >= len(runs) else runs
    effective_rows = float(np.mean([run.weighted.effective_rows() for run in runs]))
    shared = _shared_noise(runs, log, effective_rows)
    by_estimator = zip(*(run.estimates for run in runs), strict=True)
    replay, inverse, normalised, robust = (
        _mean_of(estimates, log.low, log.high, shared) for estimates in by_estimator
    )
    # An interval that ends at its own mean was cut by the rewards' range, and only looks narrow.
    is_inside = robust.mean is not None and robust.low < robust.mean < robust.high
    is_robust = is_inside and _is_narrower(robust, normalised)
    evaluation = Evaluation(
        replay,
        inverse,
        normalised,
        robust,
        quoted="doubly_robust" if is_robust else "self_normalised",
        effective_rows=effective_rows,
        decisions=round(np.mean([run.replayed for run in runs])) if learns else None,
        reason=runs[0].reason if len(runs) == 1 else None,
        over_logger=_difference(runs, [_logger(log)]),
    )
    return Assessment(evaluation, runs)


def _shared_noise(runs: Sequence[_Run], log: CheckedLog, effective_rows: float) -> float:
    """The share of one run's variance that is left in the mean of the runs.

    Runs that choose differently rest on different rows. But as far as they learn from the same
    rows, they share their luck too.
    """
    together = runs[0].weighted._replace(weights=np.sum([run.weighted.weights for run in runs], 0))
    kept = float(np.mean(log.least_probability / log.probabilities))
    return min(kept + (1 - kept) * effective_rows / (together.effective_rows() or 1), 1.0)


def _logger(log: CheckedLog) -> _Run:
    """Each row has a weight of 1, and needs no model."""
    blank: Floats = np.zeros(len(log))
    weighted = Weighted(log.paid, np.ones(len(log)), 1.0, blank, blank)
    return _Run([weighted.self_normalised()] * len(ESTIMATORS), weighted, 0.0, len(log), None)


def _difference(first: Sequence[_Run], second: Sequence[_Run]) -> Estimate:
    """Self-normalised, or doubly robust where that is clearly the narrower."""
    rewards = first[0].weighted.rewards
    span = rewards.high - rewards.low
    ours, theirs = ([run for run in runs if not run.reason] for runs in (first, second))
    if not (ours and theirs):
        one, two = (
            runs[0].estimates[ESTIMATORS.index("self_normalised")] for runs in (first, second)
        )
        return Estimate(None, one.low - two.high, one.high - two.low, 0)
    pairs = [
        (ours[n % len(ours)], theirs[n % len(theirs)]) for n in range(max(len(ours), len(theirs)))
    ]
    normalised, robust = (
        _mean_of([_paired(*pair, is_robust) for pair in pairs], -span, span)
        for is_robust in (False, True)
    )
    return robust if _is_narrower(robust, normalised) else normalised


def _paired(one: _Run, two: _Run, is_robust: bool) -> Estimate:
    """Each policy's unseen choices could have earned anything."""
    mean, low, high, matches = one.weighted.minus(two.weighted, is_robust)
    values, least, most, _ = one.weighted.rewards
    below, above = float(values.mean()) - least, most - float(values.mean())
    low -= one.unseen * below + two.unseen * above
    high += one.unseen * above + two.unseen * below
    return Estimate(mean, low, high, matches)


def _is_narrower(one: Estimate, other: Estimate) -> bool:
    return one.high - one.low < _CLEARLY_NARROWER * (other.high - other.low)


def _mean_of(
    estimates: Sequence[Estimate], least: float, most: float, shared: float = 1.0
) -> Estimate:
    """The `shared` part of the runs' variance remains, and so does some of their luck."""
    from scipy.special import stdtrit

    means = np.array([estimate.mean for estimate in estimates if estimate.mean is not None])
    if not len(means):
        return estimates[0]
    low, high, matches = np.mean([estimate[1:] for estimate in estimates], axis=0).tolist()
    mean, between_runs = float(means.mean()), math.inf if len(estimates) > 1 else 0.0
    if len(means) > 1:
        error = means.std(ddof=1) / math.sqrt(min(len(means), FEWEST_RUNS))
        between_runs = stdtrit(len(means) - 1, 1 - TAIL) * error
    below, above = math.sqrt(shared) * (mean - low), math.sqrt(shared) * (high - mean)
    low = min(max(mean - math.hypot(below, between_runs), least), mean)
    high = max(min(mean + math.hypot(above, between_runs), most), mean)
    return Estimate(mean, low, high, round(matches))
