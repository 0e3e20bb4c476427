"""Compares a game's machine code with the interpreter where the search really goes.

The code marks each branch of the user's that it runs, and the search logs the calls of each
simulation. One that has run a branch which has seldom been checked is made again on a second
machine, and the calls that ran the branch are compared. So are a few calls of other simulations.
None of this touches the search's own tree or random word.
"""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from random import Random
from time import perf_counter
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.translation.memory import MOST_BRANCHES
from bandit_core.compiled.translation.program import Program
from bandit_core.compiled.whole import NeedsWidth

from ...game import AnyState
from ...time_limit import ends_within
from ..plain import PythonGame
from . import entries
from .comparison import Comparison, Incomparable
from .entries import LOGGED, MARKED_WORDS
from .first_check import refuse_if_different, remembering_differences
from .game import LOG_COLUMNS, LOG_ROWS, State
from .machine import Machine
from .record import ENOUGH, Record, record_of
from .replay import Call, Replay
from .stand_ins import Rehearsal

_SHARE = 0.02  # of a search's time goes on checks that could be left out
_ADVANCE_SECONDS = 0.05  # of that may be spent early, on branches that have seldom been checked
_LEAST_SAMPLE_SECONDS = 0.005  # is saved up first, so that a tiny search never waits for a sample
_SAMPLED_CALLS = 4
_EXPLAINING_SECONDS = 2.0


class Guard:
    """Watches over the search that runs on `machine`. The kernel calls it as a function."""

    def __init__(self, game: PythonGame, machine: Machine, memory_bytes: int) -> None:
        self._game, self._machine, self._memory_bytes = game, machine, memory_bytes
        #: The calls of the present simulation; and a byte for each branch that is to be checked.
        self.log = np.zeros((LOG_ROWS, LOG_COLUMNS), np.int64)
        self.watched = np.zeros(MOST_BRANCHES // 8, np.int64)
        self._earlier_logs: list[NDArray[np.int64]] = []
        self._chooser = Random(0)
        self._twin: Machine | None = None
        self.rehearsal, self._program = Rehearsal(game, machine.program), machine.program

    def use(self, program: Program) -> None:
        """Have the machine run this code from now on."""
        if program is not self._program:
            self._machine.program = self._program = program
            self.rehearsal, self._twin = Rehearsal(self._game, program), None

    def enter(self, states: Sequence[AnyState]) -> list[State]:
        """Start a run, and give its roots."""
        machine, self._states, self._loaded = self._machine, list(states), -1
        machine.load(states)
        refuse_if_different(record := record_of(machine.program))
        self._record: Record = record
        self._watch()
        self.forget()
        try:
            roots = machine.start()
        except Exception as error:
            self._explain(error, range(len(states)))
        self._roots = {root[0]: number for number, root in enumerate(roots)}
        for number in range(len(roots)):
            if (machine.marks & self._watched).any():
                self._check(number, [], is_sample=False)
        self.forget()
        self._last_time = perf_counter()
        return roots

    def __call__(self, status: int, is_at_end: int) -> int:
        """The kernel has met an error; or a simulation needs a check; or else the log is full."""
        if status:
            try:
                self._machine.program.raise_error(status)
            except Exception as error:
                self._explain(error, None)
        if is_at_end:
            self._check_simulation(is_sample=False)
        else:
            self._earlier_logs[self._machine.space[LOGGED] // LOG_ROWS - 1 :] = [self.log.copy()]
        return 0

    def review(self) -> None:
        """Between simulations: leave no branch that has run unchecked, and maybe take a sample."""
        record, now = self._record, perf_counter()
        record.credit, self._last_time = record.credit + _SHARE * (now - self._last_time), now
        is_sample = record.credit > _LEAST_SAMPLE_SECONDS + _SAMPLED_CALLS * record.call_seconds
        if is_sample or np.count_nonzero(self._machine.marks & self._watched):
            self._check_simulation(is_sample)
            self._last_time = perf_counter()

    def leave(self) -> None:
        if self._record.has_news:
            began = perf_counter()
            self._record.write(self._program, [])
            self._record.credit -= perf_counter() - began

    def forget(self) -> None:
        """Drop the marks and the log."""
        self._machine.marks[:] = self._machine.space[LOGGED] = 0

    def check_line(self, line: Sequence[int]) -> None:
        """Play the edges of a proof in both forms, from the user's own state."""
        with self.rehearsal, remembering_differences(self._program), suppress(Incomparable):
            comparison = self._comparison(0)
            at = comparison.make(Call(entries.START))
            for place in line:
                if place >= comparison.positions[at][1]:  # the dice have gone another way
                    break
                comparison.make(Call(entries.KEY, at))
                comparison.check_outcomes(at, place)
                at = comparison.make(Call(entries.STEP, at, place, at))
        self.leave()

    def _watch(self) -> None:
        counts = self._record.counts[: len(self._machine.marks)]
        self._watched = self.watched.view(np.uint8)[: len(counts)]
        self._watched[:] = counts < (ENOUGH if self._spare_calls() >= 1 else 1)
        self._machine.space[MARKED_WORDS] = -(-len(counts) // 8)

    def _spare_calls(self) -> float:
        return (self._record.credit + _ADVANCE_SECONDS) / max(self._record.call_seconds, 1e-6)

    def _logged(self) -> tuple[int, list[list[int]]]:
        """The number of the present simulation's root, and its calls."""
        full, rest = divmod(self._machine.space.item(LOGGED), LOG_ROWS)
        if rest == 0 and full:  # a call that has failed has not had the log put aside
            full, rest = full - 1, LOG_ROWS
        rows = np.concatenate([*self._earlier_logs[:full], self.log[:rest]]).tolist()
        return self._roots.get(rows[0][2], 0) if rows else 0, rows

    def _check_simulation(self, is_sample: bool) -> None:
        self._check(*self._logged(), is_sample)
        self.forget()

    def _check(self, root: int, log: list[list[int]], is_sample: bool) -> None:
        began = perf_counter()
        with self.rehearsal as game, remembering_differences(self._program):
            replay = Replay(game, self._twin_at(root))
            try:
                replay.follow(log)
            except Exception:  # from `player`, for which a playout does not ask
                self._compare(root, replay, [len(replay.calls) - 1])
            self._compare(root, replay, self._chosen(replay, is_sample))
        self._record.credit -= perf_counter() - began
        self._watch()

    def _chosen(self, replay: Replay, is_sample: bool) -> set[int]:
        """The calls to compare: each first one to run a branch, and others as time allows."""
        counts, spare, chosen = self._record.counts.copy(), self._spare_calls(), set[int]()
        for number, branches in enumerate(replay.branches):
            fewest = min(counts[branches].tolist(), default=math.inf)
            if fewest == 0 or (fewest < ENOUGH and len(chosen) + 1 <= spare):
                chosen.add(number)
                counts[branches] += 1
        if is_sample:
            count = min(_SAMPLED_CALLS, len(replay.calls))
            chosen.update(self._chooser.sample(range(len(replay.calls)), count))
        return chosen

    def _compare(self, root: int, replay: Replay, chosen: Collection[int]) -> None:
        """At first only the `chosen` calls, each from a decoded state. That is not quite the
        state that the interpreter would have, so only the whole line can show a difference.
        """
        calls = replay.calls[: max(chosen, default=-1) + 1]
        chosen = {_with_listing(calls, number) for number in chosen}
        while len(calls) < len(replay.calls) and calls and _is_in_listing(replay.calls, len(calls)):
            calls.append(replay.calls[len(calls)])
        try:
            comparison = self._comparison(root)
            for number, call in enumerate(calls):
                (comparison.make if number in chosen else comparison.skip)(call)
            return
        except NeedsWidth:
            raise
        except Exception:
            comparison = self._comparison(root)
        try:
            for call in calls:
                comparison.make(call)
        except Incomparable:  # no later try would do better
            for number in chosen:
                self._record.count(replay.branches[number], self._record.call_seconds)

    def _explain(self, error: Exception, roots: Sequence[int] | None) -> NoReturn:
        """Raise an error of compiled code, with the moves and what the interpreter does there."""
        if isinstance(error, NeedsWidth):
            raise error

        def replay_all() -> None:
            for root, log in [self._logged()] if roots is None else [(n, []) for n in roots]:
                replay = Replay(self.rehearsal.game, self._twin_at(root))
                try:
                    replay.follow(log)
                except Exception:
                    self._compare(root, replay, [len(replay.calls) - 1])

        with self.rehearsal, remembering_differences(self._program):
            try:
                ends_within(_EXPLAINING_SECONDS, replay_all)
            except Exception as explained:
                raise explained from None
        raise error

    def _comparison(self, root: int) -> Comparison:
        game, twin = self.rehearsal.game, self._twin_at(root)
        return Comparison(game, twin, self._states[root], self._record)

    def _twin_at(self, root: int) -> Machine:
        if self._twin is None:
            most_actions = self._machine.space.item(entries.MOST_ACTIONS)
            self._twin = Machine(self._program, self._memory_bytes, most_actions)
        if self._loaded != root or not self._twin.is_current():
            self._twin.load([self._states[root]])
            self._loaded, self._record = root, record_of(self._program)
        return self._twin


def _is_in_listing(calls: Sequence[Call], number: int) -> bool:
    """Whether the call reads an outcome from a list, or the key of one."""
    before = calls[number - 1].entry if number else entries.START
    entry = calls[number].entry
    return entry == entries.OUTCOME or (entry == entries.KEY and before == entries.OUTCOME)


def _with_listing(calls: Sequence[Call], number: int) -> int:
    """An outcome is compared with all others of its list, so this gives the call that made that."""
    if calls[number].entry == entries.OUTCOME:
        while calls[number].entry != entries.LIST_OUTCOMES:
            number -= 1
    return number
