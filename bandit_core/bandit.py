"""A bandit as users see it: named arms, rewards in their own units, and every input checked."""

import math
import os
import threading
import weakref
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import bandit_file, kernels, summary
from .compiled.memory import Integers
from .own_rule import admit
from .randomized_state import new_state
from .reward_scale import RewardScale
from .rule import Rule
from .runner import LEAST_DRAWS, MOST_DRAWS, Runner, bad_features
from .serving.arms import MOST_ARMS, find, number_of, numbered, numbers_of
from .serving.arrays import ArrayRunner, MovedArms
from .serving.batch import each_row
from .serving.decision import Decision, Ids, checked_step
from .serving.delays import SLACK, Delays
from .serving.named import Candidates, NamedRunner, by_name
from .serving.opening import OpeningRunner
from .serving.plain import flattened, plain_copy, rows_of
from .serving.visitors import first_context, one_context, several_contexts
from .serving.vocabulary import USER
from .state import NO_ARM, WAITING, Settings
from .summary import ArmSummary
from .support import checks
from .support.garbage import paused_collector
from .tally import NO_PROBABILITY, NO_STEP
from .user_values import Arm, Context
from .verdict import Verdict, verdict

_PLAIN_NUMBERS = frozenset((int, bool, np.float64))
_FEW_ARMS = 50
_NEEDS_CANDIDATES = "this bandit has no arms of its own: use decide with candidates"


class Bandit:
    """Plays `rule` on `arms`: a number of arms, or their names. Threads may share it.

    With no `arms`, each request brings its own `candidates`. Rewards lie in `reward_range`, by
    default 0 to 1; `Auto` and `GaussianThompson` need none. With a `half_life`, a reward counts
    half as much after that many later updates. A share `floor` of the choices is made uniformly at
    random, which keeps their log fit for evaluation. With a `seed` the choices repeat exactly;
    without one, each copy, loaded file and forked process draws afresh.

    A call that raises ValueError changes nothing.

    >>> from bandit_core import Thompson
    >>> bandit = Bandit(Thompson(), arms=["red", "green"], seed=0)
    >>> for _ in range(100):
    ...     arm = bandit.select()
    ...     bandit.update(arm, 0.9 if arm == "green" else 0.1)
    >>> bandit.select()
    'green'
    """

    def __init__(
        self,
        rule: Rule,
        arms: int | Iterable[Hashable] | None = None,
        seed: int | None = None,
        *,
        reward_range: tuple[float, float] | None = None,
        half_life: float | None = None,
        floor: float = 0.0,
    ) -> None:
        if not isinstance(rule, Rule):
            raise ValueError(f"rule must be a rule such as UCB1(), not {checks.shown(rule)}")
        if arms is None and not rule.takes_context:
            raise ValueError(f"{type(rule).__name__} needs arms; Auto can take candidates instead")
        if isinstance(arms, str) or not isinstance(arms, Iterable | None):
            arms = range(checks.whole("arms", arms, 1, MOST_ARMS))
        self._rule, self._scale = rule, RewardScale.of(rule, reward_range)
        self._numbers = {} if arms is None else numbered(arms)
        self._arms = tuple(self._numbers)
        settings = Settings(_half_life(half_life), _floor(floor), self._scale.is_bounded)
        state = new_state(rule, len(self._arms) or 1, settings, checks.seeded(seed))
        self._runner: Runner = OpeningRunner(state, settings)
        self._is_seeded, self._moved = seed is not None, MovedArms()
        self._lock, self._ids, self._delays = threading.Lock(), Ids(), Delays()
        _LIVING.add(self)

    @property
    def rule(self) -> Rule:
        """The rule that it plays."""
        return self._rule

    @property
    def arms(self) -> tuple[Arm, ...]:
        """The arms' names; none, for a bandit that takes candidates."""
        return self._arms

    @property
    def floor(self) -> float:
        """The share of its choices that are uniformly random."""
        return self._runner.settings.floor

    @floor.setter
    def floor(self, share: float) -> None:
        with self._lock:
            self._runner.change(self._runner.settings._replace(floor=_floor(share)))

    @property
    def half_life(self) -> float | None:
        """The updates over which a reward's weight halves. A new value holds from now on."""
        half_life = self._runner.settings.half_life
        return half_life if half_life < math.inf else None

    @half_life.setter
    def half_life(self, updates: float | None) -> None:
        with self._lock:
            self._runner.change(self._runner.settings._replace(half_life=_half_life(updates)))

    @property
    def context_shape(self) -> tuple[int, ...] | None:
        """The shape of a context, once the bandit has been given an array."""
        return self._runner.shape

    @property
    def features(self) -> dict[str, str] | None:
        """Each key learnt from, as a "number" or a "category"; None unless it reads by name."""
        with self._lock:
            if not isinstance(self._runner, NamedRunner):
                return None
            keys = self._runner.vocabulary.sides[USER]
            return {key: "category" if key in keys.categories else "number" for key in keys.groups}

    def select(
        self,
        context: Context = None,
        *,
        available: Iterable[Hashable] | None = None,
        candidates: Candidates | None = None,
    ) -> Arm:
        """The arm to play next: of all arms, of those `available`, or of the `candidates`.

        A `context` is a dict or a pandas row, read by name; or an array with one row of features
        for all arms, or a row for each.
        """
        with self._lock:
            runner, arms = self._runner, self._arms
            if available is not None or candidates is not None or not arms:
                runner, arms, offered = self._present(context, available, candidates)
                arm = runner.among(offered, runner.choose)
            else:
                if context is not None or runner.reads_context:
                    runner = self._with_context(context)
                if (arm := runner.select()) >= 0:
                    return arms[arm]
                arm = runner.resume() if arm == WAITING else arm
            if arm == kernels.BAD_CONTEXT:
                raise bad_features()
            return arms[arm]

    def decide(
        self,
        context: Context = None,
        *,
        available: Iterable[Hashable] | None = None,
        candidates: Candidates | None = None,
    ) -> Decision:
        """Choose as `select` does, and give a record of it with the choice's probability.

        `candidates` is a dict from each item's name to its features, for a bandit without arms.
        """
        with self._lock:
            arms = self._arms
            if type(context) is dict and available is candidates is None and arms:
                runner = self._runner = self._runner.presented(context)
                return self._decide(runner, arms, None, 0)[0]
            runner, arms, offered = self._present(context, available, candidates)
            return self._decide(runner, arms, offered, 0)[0]

    @paused_collector()  # it would look through the new decisions again and again
    def decide_many(
        self,
        contexts: Context,
        *,
        available: Iterable[Hashable] | None = None,
        candidates: Candidates | None = None,
    ) -> list[Decision]:
        """`decide` for each of `contexts`: a list, a pandas table or an array.

        For a bandit without contexts, give a None for each visitor.

        >>> from bandit_core import Auto
        >>> shop = Bandit(Auto(), arms=["coat", "shirt"], seed=0)
        >>> [decision.context for decision in shop.decide_many([{"age": 31}, {"age": 64}])]
        [{'age': 31}, {'age': 64}]
        """
        contexts = several_contexts(contexts)
        if candidates is not None or not self._arms:
            return self._decide_among(contexts, available, candidates)
        with self._lock:
            arms, offered = self._arms, _offered(available, self._numbers)
            if not len(contexts):
                return []
            runner = self._runner.for_context(first_context(contexts))
            batch = runner.batch(contexts)
            self._runner = runner
            if self._moved.names and isinstance(runner, ArrayRunner):
                for context in batch.values.reshape(len(contexts), -1):
                    self._moved.note_choice(context)
            chosen, chances = runner.among(offered, runner.decide_many, batch, _draws(len(arms)))
            ids, step = self._ids.take(len(contexts)), runner.updates[0]
        names, own = [arms[arm] for arm in chosen.tolist()], runner.own_features(batch, chosen)
        fields = names, chances.tolist(), batch.contexts, own, repeat(0), ids, repeat(step)
        return list(map(tuple.__new__, repeat(Decision), zip(*fields, strict=False)))

    def rank(
        self,
        context: Context = None,
        k: int | None = None,
        *,
        available: Iterable[Hashable] | None = None,
        candidates: Candidates | None = None,
    ) -> list[Decision]:
        """A decision for each of `k` places, or for as many as there are arms to fill them.

        Each is made among the arms that are left, and its probability is that given the places
        before it. Update with each one's own reward.
        """
        places = MOST_ARMS if k is None else checks.whole("k", k, 1)
        with self._lock:
            runner, arms, offered = self._present(context, available, candidates)
            left, decisions = np.arange(len(arms)) if offered is None else np.unique(offered), []
            for place in range(min(places, len(left))):
                decision, arm = self._decide(runner, arms, left, place)
                decisions.append(decision)
                left = left[left != arm]
            return decisions

    def update(
        self, arm: Arm, reward: float, context: Context = None, *, replaces: float | None = None
    ) -> None:
        """Learn that `arm` paid `reward` in `context`: for any arm, at any time, in any order.

        A `Decision` stands for both the arm and the context, even if the arms have since changed.
        `replaces` is a reward that was given for the same choice before, and is now taken back.
        """
        low, high, origin, unit = self._scale
        if not (
            (type(reward) is float or type(reward) in _PLAIN_NUMBERS) and low <= reward <= high
        ):
            reward = self._scale.checked(reward)
        with self._lock:
            runner = self._runner
            if replaces is not None:
                old = (self._scale.checked(replaces) - origin) / unit
            if type(arm) is Decision:
                if context is not None:
                    raise ValueError("a decision has its own context: give no other")
                if replaces is not None:
                    return self._replace(arm, old, (reward - origin) / unit)
                return self._receive(arm, (reward - origin) / unit)
            try:
                number = self._numbers[arm]
            except (KeyError, TypeError):
                self._check_has_arms()
                arm = self._arms[number := number_of(arm, self._numbers)]
            if context is not None or runner.reads_context:
                if type(context) is not np.ndarray and type(context) is not dict:
                    context = one_context(context, self._numbers, self._runner.shape)
                runner = runner.to_learn(context) if replaces is None else runner.presented(context)
                self._runner = runner
                if self._moved.names and isinstance(runner, ArrayRunner):
                    self._moved.check(arm, runner.context)
            if replaces is not None:
                runner.check()
                runner.replace(number, old, (reward - origin) / unit, NO_PROBABILITY, NO_STEP)
            elif outcome := runner.update(
                number, (reward - origin) / unit, NO_PROBABILITY, NO_STEP
            ):
                if outcome == kernels.BAD_CONTEXT:
                    raise bad_features()
                runner.maintain()

    def update_many(
        self, arms: Iterable[Arm], rewards: ArrayLike, contexts: Context = None
    ) -> None:
        """`update` for each row in turn: for a batch, or a warm start from a log.

        `contexts` is an array, a list of dicts or a pandas table. `arms` may be decisions instead.
        """
        if isinstance(arms, Iterable) and not isinstance(arms, str | np.ndarray):
            arms = list(arms)
            decisions = [arm for arm in arms if isinstance(arm, Decision)]
            if decisions:
                if len(decisions) < len(arms) or contexts is not None:
                    raise ValueError("give either decisions, or arms and their contexts")
                return self._learn_all(decisions, rewards)
        self._run(arms, rewards, contexts, selects=False)

    def replay(
        self, arms: Iterable[Hashable], rewards: ArrayLike, contexts: Context = None
    ) -> NDArray[np.bool_]:
        """Select for each row of a log, and learn where that agrees with it. Says where it did."""
        choices, logged = self._run(arms, rewards, contexts, selects=True)
        return choices == logged

    def follow(
        self,
        arms: Iterable[Hashable],
        rewards: ArrayLike,
        contexts: Context = None,
        learns: ArrayLike | None = None,
    ) -> Integers:
        """As `replay`, but learn only in rows that `learns` marks. Gives the choices' places."""
        return self._run(arms, rewards, contexts, selects=True, learns=learns)[0]

    def simulate(self, rewards: ArrayLike, contexts: Context = None) -> Integers:
        """Play a round for each row of `rewards`, which has what each arm would pay.

        The bandit sees only its own choice's reward. The result has the choices' places in `arms`.
        """
        return self._run(None, rewards, contexts, selects=True)[0]

    def add_arms(self, *arms: Hashable) -> None:
        """Add untried arms after the others."""
        with self._lock:
            self._change_arms([*self._arms, *arms])

    def remove_arms(self, *arms: Hashable) -> None:
        """Drop arms and their history. To rest an arm, leave it out of `available` instead."""
        with self._lock:
            dropped = set(numbers_of(arms, self._numbers).tolist())
            self._change_arms([arm for arm in self._arms if self._numbers[arm] not in dropped])

    def probabilities(
        self,
        context: Context = None,
        *,
        available: Iterable[Hashable] | None = None,
        candidates: Candidates | None = None,
        draws: int | None = None,
    ) -> dict[Arm, float]:
        """The chance that each arm would now be chosen. Asking does not change later choices.

        For a user's own random rule, and for linear Thompson sampling with a row for each arm, it
        is estimated from `draws` choices: by default 10,000, or fewer for over 200 arms.
        """
        draws = None if draws is None else checks.whole("draws", draws, 1, 10**7)
        with self._lock:
            runner, arms, offered = self._present(context, available, candidates)
            runner.check()
            usual = min(max(MOST_DRAWS * 1000 // len(arms), LEAST_DRAWS), 5 * MOST_DRAWS)
            runner.among(offered, runner.decide, draws or usual, kernels.LOOK)
            return dict(zip(arms, runner.chances[: len(arms)].tolist(), strict=True))

    def scores(
        self, context: Context = None, *, candidates: Candidates | None = None
    ) -> dict[Arm, float]:
        """Each arm's index under the rule, for rewards scaled to 0..1; for Thompson, one draw."""
        with self._lock:
            runner, arms, offered = self._present(context, None, candidates)
            runner.check()
            runner.among(offered, runner.call, kernels.fill_scores, runner.state.rng.copy())
            return dict(zip(arms, runner.state.scores.flat[: len(arms)].tolist(), strict=True))

    def table(
        self,
        context: Context = None,
        confidence: float = 0.95,
        *,
        candidates: Candidates | None = None,
    ) -> list[ArmSummary]:
        """Each arm's count, estimate and interval: if shown to all, or in `context`."""
        confidence = checks.number("confidence", confidence, 0.01, 0.999999)
        with self._lock:
            if context is candidates is None:
                return summary.overall(self._runner, self._arms, self._scale, confidence)
            runner, arms, _ = self._present(context, None, candidates)
            runner.check()
            counts = runner.state.column("count")
            if isinstance(runner, NamedRunner) and runner.has_candidates:
                counts = np.array([runner.pulls[arm] for arm in arms], float)
            return summary.table(runner, arms, counts, self._scale, True, confidence)

    def verdict(self, alpha: float = 0.05) -> Verdict:
        """Which arm wins, if that is settled, and what stopping now could cost.

        Ask as often as you like: the chance that it ever names a wrong winner is under `alpha`.
        """
        with self._lock:
            return verdict(self._runner, self._arms, self._scale, alpha)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole state to `path`, in one step. Names must be text, numbers or tuples."""
        with self._lock:
            scale = self._scale
            settings = {
                "arms": self._arms or None,
                "reward_range": (scale.low, scale.high) if scale.is_bounded else None,
                "half_life": self.half_life,
                "floor": self.floor,
                "is_seeded": self._is_seeded,
                "moved_arms": tuple(self._moved.names),
            }
            bandit_file.save(path, self._rule, settings, self._runner, self._delays)

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int | None = None) -> Self:
        """The bandit that was saved. If it had a seed, it goes on exactly as it would have.

        With a `seed` here, it has the same knowledge and that random stream.
        """
        stream = checks.seeded(seed)
        with bandit_file.opened(path) as stored:
            bandit = cls(
                stored.rule,
                stored.arms,
                reward_range=stored.reward_range,
                half_life=stored.half_life,
                floor=stored.floor,
            )
            bandit._runner = stored.restore(bandit._runner)
            bandit._moved = MovedArms(stored.moved_arms)
            bandit._delays = stored.delays()
            for decision, reward in bandit._delays.held.values():
                bandit._for_decision(bandit._runner, decision, learns=False)[0].check()
                if bandit._scale.is_bounded:
                    checks.number("a reward that is held back", reward, 0, 1)
        bandit._is_seeded = stored.is_seeded or seed is not None
        if seed is not None or not stored.is_seeded:
            bandit._runner.state.rng[:] = stream
        return bandit

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_ids")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        admit(self._rule)
        self._become_replica()
        _LIVING.add(self)

    def __repr__(self) -> str:
        arms = f", arms={checks.shown(list(self._arms[:7]))}" if self._arms else ""
        return f"Bandit({self._rule!r}{arms})"

    def _become_replica(self) -> None:
        self._lock, self._ids = threading.Lock(), Ids()
        if not self._is_seeded:
            self._runner.state.rng[:] = checks.seeded(None)

    def _check_has_arms(self) -> None:
        if not self._arms:
            raise ValueError(_NEEDS_CANDIDATES) from None

    def _change_arms(self, arms: Sequence[Hashable]) -> None:
        self._check_has_arms()
        numbers = numbered(arms)
        runner = self._runner.with_arms(np.array([self._numbers.get(arm, -1) for arm in numbers]))
        if isinstance(runner, ArrayRunner) and runner.has_rows:
            self._moved.note_change(self._numbers, numbers)
        self._runner, self._numbers, self._arms = runner, numbers, tuple(numbers)

    def _present(
        self, context: Context, available: Iterable[Hashable] | None, candidates: Candidates | None
    ) -> tuple[Runner, tuple[Arm, ...], Integers | None]:
        """The runner with this context, the arms' names, and the numbers of those on offer."""
        runner, arms, offered = self._runner, self._arms, None
        if candidates is not None:
            if arms:
                raise ValueError("candidates are for a bandit without arms: here, use available")
            candidates = by_name(candidates)
            context = context if type(context) is dict else one_context(context, {}, None)
            runner = self._runner = self._named(context, candidates).presented_with(
                context, candidates
            )
            arms = tuple(runner.items)
            offered = np.arange(len(arms))
        elif not arms:
            raise ValueError(_NEEDS_CANDIDATES)
        if available is not None:
            offered = _offered(available, self._numbers or numbered(arms))
        if candidates is None and (context is not None or runner.reads_context):
            runner = self._with_context(context)
        return runner, arms, offered

    def _with_context(self, context: Context) -> Runner:
        if type(context) is not np.ndarray and type(context) is not dict:
            context = one_context(context, self._numbers, self._runner.shape)
        runner = self._runner = self._runner.presented(context)
        if self._moved.names and isinstance(runner, ArrayRunner):
            self._moved.note_choice(runner.context)
        return runner

    def _named(self, context: Context, candidates: Candidates) -> NamedRunner:
        runner = self._runner
        return (
            runner
            if isinstance(runner, NamedRunner)
            else NamedRunner.new(runner, context, candidates)
        )

    def _decide(
        self, runner: Runner, arms: tuple[Arm, ...], offered: Integers | None, place: int
    ) -> tuple[Decision, int]:
        draws = _draws(len(arms)) if len(arms) > _FEW_ARMS else MOST_DRAWS
        if offered is None:
            arm = runner.decide(draws, kernels.CHOOSE)
        else:
            arm = runner.among(offered, runner.decide, draws, kernels.CHOOSE)
        if arm == kernels.BAD_CONTEXT:
            raise bad_features()
        shared, own = runner.shared_and_own(arm)
        if not self._arms and isinstance(runner, NamedRunner):
            own = flattened(runner.items[arms[arm]])
            runner.waiting.note(arms[arm], runner.pulls, runner.updates[0])
        ids, step = self._ids, runner.updates[0]
        name = f"{ids.prefix}{next(ids.serials)}"
        fields = arms[arm], runner.chances.item(arm), shared, own, place, name, step
        return tuple.__new__(Decision, fields), arm  # as Decision(*fields), in half the time

    def _decide_among(
        self, contexts: Context, available: Iterable[Hashable] | None, candidates: Candidates | None
    ) -> list[Decision]:
        """Rating the candidates is most of the work, so the visitors are taken one at a time."""
        candidates = None if candidates is None else by_name(candidates)
        available = list(available) if isinstance(available, Iterator) else available
        rows = rows_of(contexts) or list(contexts)
        each_row(flattened, rows)
        with self._lock:
            return [self._decide(*self._present(row, available, candidates), 0)[0] for row in rows]

    def _receive(self, decision: Decision, reward: float) -> None:
        """Learn a decision's reward, now or once it is as old as the low rewards are."""
        delays, step = self._delays, decision[6]
        now = self._runner.updates[0]
        if type(step) is not int or not 0 <= step <= now:
            # A decision of a copy that had learnt more than this bandit counts as a new one.
            step = NO_STEP if (step := checked_step(step)) is None else min(step, now)
        if step == NO_STEP or not (now - step > SLACK or delays.low_age > SLACK or delays.held):
            return self._learn(decision, reward, step)
        if (
            delays.would_hold(now - step)
            and type(decision.id) is str
            and decision.id not in delays.held
        ):
            runner, _, probability = self._for_decision(self._runner, decision, learns=False)
            runner.check()
            self._runner = runner
            context, features = map(plain_copy, (decision.context, decision.features))
            kept = Decision(
                decision.arm, probability or 1.0, context, features, 0, decision.id, step
            )
            delays.hold(kept, reward)
            runner.state.note_uneven_lag(delays.low_age)
        else:
            self._learn(decision, reward, step)
        delays.note(now - step, reward)
        if delays.held:
            for earlier, paid, made in delays.release(self._runner.updates[0]):
                self._learn(earlier, paid, made)

    def _learn(self, decision: Decision, reward: float, step: int) -> None:
        runner, number, probability = self._for_decision(self._runner, decision, learns=True)
        self._runner = runner
        # An arm that was removed took its own model with it, so there is nothing left to teach.
        if number != NO_ARM or decision.features is not None:
            if not self._arms and isinstance(runner, NamedRunner) and decision.arm in runner.pulls:
                runner.item_tally.add(runner.state, decision, reward)
            runner.learn(number, reward, probability, step)

    def _replace(self, decision: Decision, old: float, new: float) -> None:
        runner, number, probability = self._for_decision(self._runner, decision, learns=False)
        runner.check()
        step, held = checked_step(decision.step), self._delays.held
        if waiting := held.get(str(decision.id)):
            if waiting[1] != old:
                raise ValueError("the decision has had no such reward to replace")
            held[decision.id] = waiting[0], new
        elif number != NO_ARM or decision.features is not None:
            by_item = runner if not self._arms and isinstance(runner, NamedRunner) else None
            if by_item and not by_item.knows(decision.arm):
                raise ValueError("the item has had no such reward to replace")
            weight = runner.replace(
                number, old, new, probability, NO_STEP if step is None else step
            )
            self._runner = runner
            if by_item:
                by_item.item_tally.replace(runner.state, decision, old, new, weight)

    def _learn_all(self, decisions: list[Decision], rewards: ArrayLike) -> None:
        scaled = self._scale.scale_all(rewards)
        if scaled.shape != (len(decisions),):
            raise ValueError(f"rewards must have the shape ({len(decisions)},), not {scaled.shape}")
        with self._lock:
            runner = self._runner
            for decision in decisions:
                runner = self._for_decision(runner, decision, learns=False)[0]
                runner.check()
                checked_step(decision.step)
            for decision, reward in zip(decisions, scaled.tolist(), strict=True):
                self._receive(decision, reward)

    def _for_decision(
        self, runner: Runner, decision: Decision, learns: bool
    ) -> tuple[Runner, int, float]:
        """The runner with the decision's context, its arm's number, and its probability or 0."""
        arm, probability, context, features, _, _, _ = decision
        if type(probability) is not float or not 0 < probability <= 1:
            is_known = self._rule.needs_probability or probability not in (None, 0)
            probability = (
                checks.positive("a decision's probability", probability, 1) if is_known else 0.0
            )
        try:
            number = self._numbers[arm]
        except (KeyError, TypeError):
            number = NO_ARM if (found := find(arm, self._numbers)) is None else found
        if features is None and number != NO_ARM and learns:  # the usual case comes first
            return runner.to_learn(context), number, probability
        if (not self._arms) != isinstance(features, dict):
            made = "among candidates" if self._arms else "without candidates"
            raise ValueError(f"the decision was made {made}, unlike this bandit's")
        if not self._arms:
            if not isinstance(runner, NamedRunner):
                runner = NamedRunner.new(runner, context, {arm: features})
            if learns:
                return runner.to_learn(context, (arm, features)), NO_ARM, probability
            return runner.presented_with(context, {arm: features}), NO_ARM, probability
        if features is not None:  # the model looks only at the chosen arm's row
            return runner.presented([features] * len(self._arms)), number, probability
        return runner.presented(context), number, probability

    def _run(
        self,
        arms: Iterable[Hashable] | None,
        given: ArrayLike,
        contexts: Context,
        selects: bool,
        learns: ArrayLike | None = None,
    ) -> tuple[Integers, Integers]:
        self._check_has_arms()
        rewards = self._scale.scale_all(given)
        with self._lock:
            rounds, runner = rewards.shape[:1] or (0,), self._runner
            logged = (
                np.full(rounds, kernels.ANY_ARM)
                if arms is None
                else numbers_of(arms, self._numbers)
            )
            expected = (*rounds, len(self._arms)) if arms is None else logged.shape
            if rewards.shape != expected:
                raise ValueError(f"rewards must have the shape {expected}, not {rewards.shape}")
            if learns is not None:
                if np.shape(learns) != rounds:
                    raise ValueError(f"learns must have the shape {rounds}, not {np.shape(learns)}")
                logged = np.where(learns, logged, kernels.NOT_LEARNT)
            if not len(logged):
                return logged, logged
            if contexts is not None or runner.reads_context:
                rows = (
                    [None] * len(logged)
                    if contexts is None
                    else rows_of(contexts) or checks.numbers_in("a context", contexts)
                )
                if (np.shape(rows)[:1] if isinstance(rows, np.ndarray) else (len(rows),)) != rounds:
                    raise ValueError(f"there are {len(logged):,} rounds: give a context for each")
                runner = runner.for_context(first_context(rows))
                contexts = runner.checked_rounds(rows)
                if arms is not None and self._moved.names:
                    for number, context in zip(logged, contexts, strict=True):
                        self._moved.check(self._arms[number] if number >= 0 else None, context)
            self._runner = runner
            return runner.run(contexts, rewards.reshape(len(logged), -1), logged, selects), logged


def _draws(arms: int) -> int:
    """For a decision whose chances must be sampled."""
    return min(max(MOST_DRAWS * _FEW_ARMS // arms, LEAST_DRAWS), MOST_DRAWS)


def _offered(available: Iterable[Hashable] | None, numbers: dict[Hashable, int]) -> Integers | None:
    if available is None:
        return None
    if not len(offered := numbers_of(available, numbers)):
        raise ValueError("no arm is available")
    return offered


def _half_life(updates: float | None) -> float:
    return math.inf if updates is None else checks.number("half_life", updates, 1)


def _floor(share: float) -> float:
    return checks.number("floor", share, 0, 1)


def _after_fork() -> None:
    for bandit in _LIVING:
        bandit._become_replica()


_LIVING: weakref.WeakSet[Bandit] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
