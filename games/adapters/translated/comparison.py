"""Makes calls both to a game's machine code and to its Python, and compares what they give."""

import reprlib
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import NamedTuple, NoReturn

import numpy as np

from bandit_core.compiled.translation.kinds import Unsupported
from bandit_core.compiled.whole import NeedsWidth

from ...game import AnyAction, AnyRandom, AnyState
from ..contract import checked_actions, checked_rewards
from ..plain import PythonGame
from . import entries
from .differences import Difference, difference, in_order_of
from .entries import FREE_GARBAGE
from .machine import Machine
from .record import ENOUGH, Record
from .replay import Call, Replay
from .stand_ins import rng_at, with_stand_ins, word_reached

_MOVES_SHOWN, _PLACES_SHOWN = 200, 4
_MEMBERS = {
    entries.START: "copy",
    entries.PLAY_OUT: "the playout",
    entries.KEY: "key",
    entries.PRIORS: "priors",
    entries.LIST_OUTCOMES: "outcomes",
    entries.OUTCOME: "outcomes",
    entries.OBSERVE: "observe",
    entries.RESAMPLE: "resample",
    entries.INFORMATION: "information_state",
    entries.SAMPLE: "sample_action",
    entries.STEP: "step",
}
_repr = reprlib.Repr()
_repr.maxother = _repr.maxstring = _repr.maxlong = 100
_repr.maxlist = _repr.maxtuple = _repr.maxset = _repr.maxfrozenset = _repr.maxdict = 12


class PlaysDifferently(ValueError):
    """Compiled code has given another value than the interpreter."""


class Incomparable(Exception):
    """The interpreter cannot take this step: a state is too deep for it, or cannot be decoded."""


class _Own(NamedTuple):
    """A position in the interpreter. Its actions are in the order that compiled code has them."""

    state: AnyState
    actions: Sequence[AnyAction]
    edges: int = 0
    player: int = 0


#: It is made when both sides have run, and raises PlaysDifferently.
_Test = Callable[[], object]


class Comparison(Replay):
    """The interpreter goes on from its own last position. After a call that was `skip`ped, it
    takes up that of compiled code. Use it in a `Rehearsal`.
    """

    def __init__(self, game: PythonGame, machine: Machine, state: AnyState, record: Record) -> None:
        super().__init__(game, machine)
        self._state, self._record = state, record
        self._own: dict[int, _Own] = {}
        self._listed: list[AnyState] | None = None
        self._listing = 0  # the number of the call that made that list
        self._moves: list[AnyAction] = []

    def skip(self, call: Call) -> int:
        """Make it only in compiled code. The outcomes of a list that was compared still are."""
        if call.entry == entries.OUTCOME and self._listed is not None:
            return self.make(call)
        self._listed = None if call.entry == entries.LIST_OUTCOMES else self._listed
        return super().make(call)

    def make(self, call: Call) -> int:
        if call.entry == FREE_GARBAGE:
            return super().make(call)
        began, error = perf_counter(), None
        own, place = self._before(call)
        try:
            super().make(call)
        except NeedsWidth:
            raise
        except Exception as raised:
            error = raised
        word = self.machine.word_reached()
        try:
            with np.errstate(all="ignore"):
                test = self._interpret(call, own, place, rng_at(call.word))
        except (RecursionError, MemoryError) as own_error:
            raise error or Incomparable from own_error
        except Exception as own_error:
            if error is None:
                self._refuse(_MEMBERS[call.entry], Difference("", own_error, "no error"))
            error = error if type(error) is type(own_error) else own_error
            error.add_note(self._line())
            raise error from None
        if error:
            raise type(error)(
                f"{error}. This is a limit of compiled code: the interpreter raises no error here, "
                f"so write the line in another way, or leave out @games.compiled. {self._line()}"
            )
        test()
        self._check("the random word after its draws", word_reached(), word)
        self._record.count(self.branches[-1], perf_counter() - began)
        return len(self.calls) - 1

    def check_outcomes(self, source: int, place: int) -> None:
        if self.game.lists_outcomes:
            self.make(Call(entries.LIST_OUTCOMES, source, place))
            for number in range(len(self._listed or ())):
                self.make(Call(entries.OUTCOME, source, number))

    def _before(self, call: Call) -> tuple[_Own, int]:
        """The interpreter's position, and the place in it of the call's action, if it has one."""
        if call.entry == entries.START:
            return _Own(with_stand_ins(self._state), ()), 0
        if call.entry == entries.OUTCOME:
            return _Own(None, ()), call.number
        has_action = call.entry in (entries.STEP, entries.LIST_OUTCOMES)
        place = self.machine.look(self.positions[call.source], call.number * has_action)
        if call.source in self._own:
            return self._own[call.source], place
        try:
            position = self.machine.seen("position")
        except (Unsupported, RecursionError) as error:
            raise Incomparable from error
        return _Own(position.state, position.actions), place

    def _interpret(self, call: Call, own: _Own, place: int, rng: AnyRandom) -> _Test:
        """Do what the call's entry does."""
        game, rules, machine, state = self.game, self.game.rules, self.machine, own.state
        what, found = _MEMBERS[call.entry], self.array.tolist()
        paid, mover = found[: game.players], call.number
        match call.entry:
            case entries.START:
                return self._reach(what, game.copy(state, 0))
            case entries.RESAMPLE:
                return self._reach(what, rules.resample(state, mover, rng))
            case entries.STEP:
                self._moves.append(action := own.actions[place])
                state, rewards = game.advance(state, action, rng)
                return self._reach(what, state, ("the rewards", _sums(rewards), paid))
            case entries.OUTCOME:
                chance, state, rewards = (self._listed or [])[place]
                given = [*_sums(rewards), float(chance)], found[: game.players + 1]
                return self._reach(what, state, ("an outcome's rewards and probability", *given))
            case entries.SAMPLE:
                sample = _Own(state, [rules.sample_action(state, rng)], 1, game.player(state))
                return lambda: self._arrive(what, sample)
            case entries.LIST_OUTCOMES:
                self._listed = game.outcomes_of(state, own.actions[place])
                self._listing = len(self.calls) - 1
                what, mine = "the number of outcomes", len(self._listed)
                return lambda: self._check(what, mine, machine.space.item(entries.ANSWER))
            case entries.PLAY_OUT:
                what = "evaluate" if hasattr(rules, "evaluate") else "playout"
                returns = getattr(rules, what)(state, *(rng, call.number) * (what == "playout"))
                returns = checked_rewards(returns, game.players, f"{what}()")
                return lambda: self._check(what, _sums(returns), paid)
            case entries.PRIORS:
                weights = game.weights_of(state, own.actions)
                order = machine.order(self.positions[call.source])
                return lambda: self._check(what, [weights[n] for n in order], found[: len(order)])
            case entries.OBSERVE:
                game.write_observation(state, seen := np.zeros(call.number, np.float32))
                return lambda: self._check(what, seen, self.array.view(np.float32)[: len(seen)])
            case entries.INFORMATION:
                known = rules.information_state(state, mover)
                return lambda: self._check_decoded(what, known, lambda: machine.seen("known"))
        if game.has_hidden_information or not hasattr(rules, "key"):
            return lambda: None
        key = rules.key(state)
        return lambda: self._check_decoded(what, key, lambda: machine.seen("key"))

    def _reach(self, what: str, state: AnyState, *others: tuple[str, object, object]) -> _Test:
        game = self.game
        actions = () if game.samples_actions else game.rules.actions(state)
        count = 1 - game.is_over(state) if game.samples_actions else len(checked_actions(actions))
        own = _Own(state, actions, count, game.player(state) if count else 0)

        def test() -> None:
            for other in others:
                self._check(*other)
            self._arrive(what, own)

        return test

    def _arrive(self, what: str, own: _Own) -> None:
        machine, position = self.machine, self.positions[-1]
        what = f"the state that {what} gives"
        self._check_decoded(what, own.state, lambda: machine.read(position, "state"))
        try:
            actions, found = actions_as_compiled(machine, position, own.actions)
        except (Unsupported, RecursionError):
            actions, found = own.actions, None
        if found:
            self._refuse("actions", found)
        self._check("whether the game goes on", own.edges, position[1])
        self._check("player", own.player, position[2])
        self._own[len(self.calls) - 1] = own._replace(actions=actions)

    def _check_decoded(self, what: str, own: AnyState, decode: Callable[[], AnyState]) -> None:
        try:
            compiled = decode()
        except (Unsupported, RecursionError):  # then only what follows from it can be compared
            return
        self._check(what, own, compiled)

    def _check(self, what: str, own: AnyState, compiled: AnyState) -> None:
        if found := difference(own, compiled, type(self.game.users_rules)):
            self._refuse(what, found)

    def _refuse(self, what: str, found: Difference) -> NoReturn:
        """Of the branches that the call has run, the least checked are the likeliest to blame."""
        counts, places = self._record.counts, self.machine.program.branches
        run = {*self.branches[-1].tolist()}
        if self.calls[-1].entry == entries.OUTCOME:
            run |= {*self.branches[self._listing].tolist()}
        branches = sorted(run, key=lambda each: (counts[each], -each))
        branches = [branch for branch in branches if counts[branch] < ENOUGH] or branches
        suspects = "; or ".join(dict.fromkeys(places[each] for each in branches[:_PLACES_SHOWN]))
        where = suspects and f" Look at the code from {suspects}."
        raise PlaysDifferently(f"{complaint(self.game, what, found)}{where} {self._line()}")

    def _line(self) -> str:
        moves = "; ".join(map(self.game.move_name, self._moves[-_MOVES_SHOWN:])) or "none"
        last = f"last {_MOVES_SHOWN} " * (len(self._moves) > _MOVES_SHOWN)
        return f"From {_repr.repr(self._state)}, the {last}moves were: {moves}"


def actions_as_compiled(
    machine: Machine, position: tuple[int, int, int], own: Sequence[AnyAction]
) -> tuple[Sequence[AnyAction], Difference | None]:
    """The interpreter's actions in the order of compiled code's list, and how those differ.

    The order of a set depends on its history, which a copy of it does not have.
    """
    compiled = list(machine.read(position, "actions"))
    found = difference(list(own), compiled)
    if found and machine.program.has_sets and (matched := in_order_of(compiled, own)) is not None:
        return matched, None
    return own, found


def complaint(game: PythonGame, what: str, found: Difference) -> str:
    own, compiled = _repr.repr(found.own), _repr.repr(found.compiled)
    if isinstance(found.own, Exception):
        compiled = found.compiled
    elif own == compiled:
        own, compiled = (
            f"{type(found.own).__name__} {own}",
            f"{type(found.compiled).__name__} {own}",
        )
    return (
        f"{game.name} plays differently when it is compiled, first in {what}"
        f"{f' at {found.path}' if found.path else ''}: compiled code gives {compiled}, and the "
        f"interpreter {own}. Write that in another way, or leave out @games.compiled."
    )


def _sums(rewards: Sequence[float]) -> list[float]:
    """As compiled code has them, which adds each to 0."""
    return [0.0 + reward for reward in rewards]
