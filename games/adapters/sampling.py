"""The adapter of a plain game with `sample_action`. An action's number stands for one draw."""

from collections.abc import Callable, Sequence
from typing import cast

from ..game import AnyAction, AnyState
from .bridge import PASSING, PLAYER_SHIFT
from .contract import checked_player, checked_step
from .host import PlainAdapter


class _Draws(dict[int, AnyAction]):
    """A state's actions. Each is drawn when its number is first asked for."""

    def __init__(self, draw: Callable[[], AnyAction]) -> None:
        self._draw = draw

    def __missing__(self, number: int) -> AnyAction:
        return self.setdefault(number, self._draw())


class SamplingAdapter(PlainAdapter):
    _is_in_tree = True

    def actions_in(self, state: AnyState, numbers: list[int]) -> list[AnyAction]:
        return [self._handed_out[id(state)][number] for number in numbers]

    def _drawn(self, state: AnyState) -> AnyAction:
        action = self._rules.sample_action(state, self._rng)
        if self._room.left >= 0 and self._is_in_tree:
            self._room.keep(action)
        return action

    def _step(self, place: int, action: int) -> int:
        self._is_in_tree = True
        return super()._step(place, action)

    def _for_playout(self, place: int, unused: int) -> int:
        """A playout draws actions of its own, which are not kept."""
        self._is_in_tree = False
        super()._for_playout(place, unused)
        self._entries[PASSING] = (state := self._entries[PASSING][0]), self._describe(state)[0]
        return 0

    def _describe(self, state: AnyState) -> tuple[Sequence[AnyAction], int]:
        if self._rules.is_over(state):
            return (), 0
        draws = _Draws(lambda: self._drawn(state))
        player = checked_player(self._rules.player(state), self._game.players)
        return cast(Sequence[AnyAction], draws), player << PLAYER_SHIFT | 1

    def _kept(self, actions: Sequence[AnyAction]) -> Sequence[AnyAction]:
        return actions

    def _recheck_states(self) -> None:
        """There are no lists of actions by which to see that a state has changed."""

    def _random_rewards(self, state: AnyState, unused: object, steps: int) -> list[float]:
        rules, rng, players, paid = self._rules, self._rng, self._game.players, list[float]()
        for _ in range(steps):
            stepped = rules.step(state, rules.sample_action(state, rng), rng)
            state, rewards = checked_step(stepped, players)
            paid += rewards
            if rules.is_over(state):
                break
        return paid
