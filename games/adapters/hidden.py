"""The adapter of a plain game with hidden information. It keeps no state but the root."""

import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from bandit_core.compiled.interop import call_python
from bandit_core.compiled.memory import Integers
from bandit_core.compiled.random import Random
from bandit_core.support.checks import shown

from ..contents import contents_of, is_immutable
from ..game import MOST_ACTIONS, AnyAction, AnyState
from .bridge import PASSING, PLACE_SHIFT, Bridge
from .host import PlainAdapter
from .plain import PythonGame


def root_for(game: PythonGame, state: AnyState, seed: int) -> AnyState:
    """The state for a search's root, once `resample` has been seen to keep its contract there.

    The root's priors are asked of that state, so they must not be asked of the true one.
    """
    mover, own = game.player(state), game.copy(state, 0)
    may_change = own is state and not (game.has_sound_copy or is_immutable(state))
    known, before = game.information_of(state, mover), may_change and contents_of(state)
    sample = game.rules.resample(own, mover, game.new_rng(seed))
    if may_change and contents_of(state) != before:
        raise ValueError(f"{game.name}.resample changes the state that it is given: make a new one")
    if (found := game.information_of(sample, mover)) != known:
        raise ValueError(
            f"{game.name}.resample gives a state that player {mover} can tell from the true one: "
            f"its information_state is {shown(found)}, not {shown(known)}"
        )
    is_needed = game.has_action_weights and game.actions(sample) == game.actions(state)
    return sample if is_needed else state


@dataclass(frozen=True, eq=False, kw_only=True)
class HiddenBridge(Bridge):
    resample_call: int
    information_call: int
    ids: Integers

    def resample(self, state: int, rng: Random) -> int:
        return call_python(self.resample_call, state >> PLACE_SHIFT, self.player(state))

    def information_key(self, state: int, ids: Integers) -> int:
        key = call_python(self.information_call, state >> PLACE_SHIFT, self.player(state))
        for place in range(state & MOST_ACTIONS):
            ids[place] = self.ids[place]
        return key


class _Numbers(dict[AnyAction, int]):
    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self) + 1)


class HiddenAdapter(PlainAdapter):
    """Information states and actions are numbered as they turn up, so two are never confused."""

    def __init__(self, game: PythonGame, memory_bytes: int, may_probe: bool) -> None:
        super().__init__(game, memory_bytes, may_probe)
        self._detector.trusts_nothing = True  # so there is nothing to watch
        self._own_calls = self._resample, self._information  # kept, so that their addresses hold
        ids = np.empty(self.game.max_actions, np.int64)
        self._ids = ids.data
        self.game = HiddenBridge(
            **{field.name: getattr(self.game, field.name) for field in dataclasses.fields(Bridge)},
            resample_call=id(self._own_calls[0]),
            information_call=id(self._own_calls[1]),
            ids=ids,
        )

    def enter(self, state: AnyState, seed: int) -> int:
        self._information_numbers: dict[Hashable, int] = {}
        self._action_numbers = _Numbers()
        return super().enter(root_for(self._game, state, seed), seed)

    def _resample(self, place: int, player: int) -> int:
        state = self._entries[place][0]
        state = self._copy(state) if self._copy else state
        if self._detector.reseeds:  # it may shuffle with the state's own generator
            with self._detector.reseeded(state):
                state = self._rules.resample(state, player, self._rng)
        else:
            state = self._rules.resample(state, player, self._rng)
        actions, number = self._describe(state)
        self._entries[PASSING] = state, actions
        return number

    def _information(self, place: int, player: int) -> int:
        """Its number, or 0 if it is new and there is no room."""
        state, actions = self._entries[place]
        ids, numbers, known = self._ids, self._action_numbers, self._information_numbers
        for number, action in enumerate(actions):
            ids[number] = numbers[action]
        key = self._game.information_of(state, player)
        if (found := known.get(key, 0)) or self._room.left < 0:
            return found
        self._room.keep(key)
        return known.setdefault(key, len(known) + 1)
