"""The adapter of a compiled plain game."""

import contextlib
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from bandit_core.support import checks

from ...contents import is_immutable
from ...game import MOST_ACTIONS, AnyAction, AnyState, Game
from ..base import Adapter
from ..hidden import root_for
from ..plain import PythonGame
from . import entries
from .comparison import PlaysDifferently, actions_as_compiled, complaint
from .differences import difference
from .first_check import SPARE_BYTES, checked_program
from .game import SALTS, SamplingGame, State, TranslatedGame, action_seed
from .guard import Guard
from .machine import Machine
from .stand_ins import rng_at, with_stand_ins

_BYTES_AN_ACTION = 512  # of the memory cap, so that the largest node always fits


class TranslatedAdapter(Adapter):
    """One simulation may take a quarter of the memory."""

    def __init__(self, game: PythonGame, memory_bytes: int) -> None:
        self._game, most_actions = game, min(MOST_ACTIONS, memory_bytes // _BYTES_AN_ACTION)
        machine = self._machine = Machine(checked_program(game), memory_bytes // 4, most_actions)
        guard = self._guard = Guard(game, machine, memory_bytes // 4)
        self._root_can_change = np.zeros(1, np.bool_)
        self._salt, self._stream = np.zeros(1, np.int64), checks.seeded(0)
        self._paid = np.zeros(game.players + 1)
        translated = functools.partial(SamplingGame, salt=self._salt)
        super().__init__(
            (translated if game.samples_actions else TranslatedGame)(
                players=game.players,
                discount=game.discount,
                max_actions=most_actions,
                paid=self._paid,
                numbers=np.empty(most_actions),
                keys=np.empty(most_actions, np.uint16),
                facts=game,
                addresses=machine.addresses,
                space=machine.space,
                root_can_change=self._root_can_change,
                stream=self._stream,
                guard=id(guard),
                log=guard.log,
                watched=guard.watched,
            ),
            memory_bytes - memory_bytes // 4,
        )

    def keep_states(self, is_wanted: bool) -> bool:
        return is_wanted and checked_program(self._game) is self._machine.program

    def enter(self, state: AnyState, seed: int) -> State:
        self._use_present_code(seed)
        if self._game.has_hidden_information:
            with self._guard.rehearsal as game:
                root = root_for(game, own := with_stand_ins(state), seed)
            state = state if root is own else root
        self._root_can_change[0], self._state = not is_immutable(state), state
        root = self._guard.enter([state])[0]
        if not self._game.samples_actions:
            self._actions = self._actions_at(self._machine, root, state)
        return root

    def enter_many(self, states: Sequence[AnyState], seed: int) -> list[State]:
        self._use_present_code(seed)
        self._root_can_change[0] = not all(map(is_immutable, states))
        return self._guard.enter(states)

    def copy(self, root: State, spare_moves: int) -> State:
        return root

    def kept(self, game: Game, state: AnyState) -> AnyState:
        if not hasattr(self._game.rules, "copy"):
            return state
        with self._guard.rehearsal:  # it may draw
            return game.copy(with_stand_ins(state), 0)

    def review(self) -> None:
        self._guard.review()

    def leave(self) -> None:
        self._guard.leave()

    def check_proof(self, line: Sequence[int]) -> None:
        self._guard.check_line(line)

    def actions_in(self, state: AnyState, numbers: list[int]) -> list[AnyAction]:
        program = self._machine.program
        if self._game.samples_actions:
            with self._guard.rehearsal as game:
                own, salt = with_stand_ins(state), self._salt.item()
                return [
                    game.rules.sample_action(own, rng_at(action_seed(salt, n))) for n in numbers
                ]
        if program.has_sets:
            machine = Machine(program, SPARE_BYTES)
            with self._guard.rehearsal:
                actions = self._actions_at(machine, machine.enter(state), state)
        else:
            actions = self._game.actions(state)
        return [actions[number] for number in numbers]

    def root_actions(self, actions: list[int]) -> list[AnyAction]:
        if self._game.samples_actions:
            return self.actions_in(self._state, actions)
        return [self._actions[place] for place in actions]

    def own_actions(self, line: Sequence[int]) -> list[AnyAction]:
        """The user's actions for a line from the root, as far as another throw of the dice goes."""
        first, found = self.root_actions(list(line[:1])), list[AnyAction]()
        if line[1:] and self._machine.is_current():
            # Those dice may also lead to an error, which is no reason to give no result.
            with self._guard.rehearsal as game, contextlib.suppress(Exception):
                copies = list(self._copies_of_actions(line))
                is_plain = game.samples_actions or all(map(is_immutable, copies))
                found += copies if is_plain else self._originals(game, copies)
            self._guard.forget()
        return first + found[1:]

    def _copies_of_actions(self, line: Sequence[int]) -> Iterator[AnyAction]:
        machine, salt = self._machine, self._salt.item()
        machine.restart()
        for number, edge in enumerate(line):
            position = machine.reached()
            if position[1] and self._game.samples_actions:
                machine.call(entries.SAMPLE, position[0], word=action_seed(salt, edge))
                position, edge = machine.reached(), 0
            if edge >= position[1]:
                return
            yield machine.action(position, edge)
            if number + 1 < len(line):
                machine.call(entries.STEP, position[0], edge, self._paid, number)

    def _originals(self, game: PythonGame, copies: list[AnyAction]) -> Iterator[AnyAction]:
        """`move_name` may know an object by its identity, so the interpreter plays the line too."""

        def like(twin: AnyAction, state: AnyState) -> AnyAction:
            return next(each for each in game.actions(state) if not difference(each, twin))

        state = with_stand_ins(self._state)
        for number, twin in enumerate(copies):
            yield like(twin, state)
            state = game.copy(state, 1)  # so that the step leaves that action as it is
            state = game.advance(state, like(twin, state), rng_at(number))[0]

    def _use_present_code(self, seed: int) -> None:
        self._guard.use(checked_program(self._game))
        self._salt[0], self._stream[0] = seed % SALTS, ~seed % 2**64

    def _actions_at(self, machine: Machine, position: State, state: AnyState) -> list[AnyAction]:
        """The user's own action for each edge."""
        actions, found = actions_as_compiled(machine, position, self._game.actions(state))
        if found:
            if machine is self._machine:
                self._guard.check_line([])  # which names the line
            raise PlaysDifferently(complaint(self._game, "actions", found))
        return [actions[place] for place in machine.order(position)]
