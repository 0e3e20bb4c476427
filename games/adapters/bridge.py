"""A plain-Python game as the compiled search sees it. Its steps and playouts call back to Python.

A state here is one number: its place in a table of the user's states, its player, and how many
actions it has. An action is a place in that state's list of actions.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import PYTHON_ONLY
from bandit_core.compiled.interop import call_python
from bandit_core.compiled.memory import Floats, Integers
from bandit_core.compiled.random import Random

from ..features import FeatureList
from ..game import MOST_ACTIONS, ActionBuffer, Game, Rewards, State
from ..trace import Trace
from .base import Draws

PLAYER_SHIFT, PLACE_SHIFT = 16, 24
#: The place of a state that is not kept: one in a playout, or any new one once the table is full.
PASSING = 0
#: Set in the number that a step gives, if the step has drawn at random.
BY_CHANCE = 1 << 62


class Calls(NamedTuple):
    """The addresses of the Python functions. Each takes a state's place and one more number."""

    step: int
    step_in_playout: int
    for_playout: int
    playout: int
    winning_actions: int
    action_keys: int
    action_weights: int
    outcome_count: int
    listed_outcome: int
    observe: int


@dataclass(frozen=True, eq=False, kw_only=True)
class PlacesGame(Game[State]):
    """Stands for a plain game, whose `facts` it has. An action is a place in a state's list."""

    players: int  # type: ignore[misc]
    discount: float  # type: ignore[misc]
    max_actions: int  # type: ignore[misc]
    # The game's own code leaves its longer answers in these.
    paid: Floats  # each player's reward from the last step or playout
    numbers: Floats  # the weights of a state's actions, or the probabilities of its outcomes
    keys: ActionBuffer  # actions, which are replaced by their keys
    facts: Game = field(metadata=PYTHON_ONLY)

    def __post_init__(self) -> None:
        names = "horizon", "return_range", "has_action_weights", "lists_outcomes", "has_own_playout"
        kinds = "has_hidden_information", "samples_actions", "constant_sum", "plays_at_random"
        self._set(**{name: getattr(self.facts, name) for name in (*names, *kinds)})

    def resample(self, state: State, rng: Random) -> State:
        """With hidden information: a state that the mover cannot tell from this one."""
        raise NotImplementedError

    def information_key(self, state: State, ids: Integers) -> int:
        """With hidden information: a number for all that the mover knows, or 0 if it has none.

        For each action, it also writes to `ids` a number that the action has in every state.
        """
        raise NotImplementedError

    def count_actions(self, state: State) -> int:
        raise NotImplementedError

    def list_actions(self, state: State, out: ActionBuffer) -> int:
        for action in range(self.count_actions(state)):
            out[action] = action
        return self.count_actions(state)

    def pay(self, rewards: Rewards, returns: Floats, weight: float) -> None:
        for player in range(self.players):
            returns[player] += weight * self.paid[player]

    def features(self, state: State, actions: ActionBuffer, out: FeatureList) -> None:
        self.action_keys(state, actions, self.keys)
        for key in self.keys[: len(actions)]:
            out.next_move()
            out.add((key * self.players + self.player(state)) % out.feature_count)


@dataclass(frozen=True, eq=False, kw_only=True)
class Bridge(PlacesGame[int]):
    calls: Calls
    observation: NDArray[np.float32]
    was_by_chance: NDArray[np.int64]  # of the last step

    def player(self, state: int) -> int:
        return state >> PLAYER_SHIFT & 0xFF

    def is_over(self, state: int) -> bool:
        return state & MOST_ACTIONS == 0

    def count_actions(self, state: int) -> int:
        return state & MOST_ACTIONS

    def sensible_actions(self, state: int, out: ActionBuffer) -> int:
        count = call_python(self.calls.winning_actions, state >> PLACE_SHIFT, 0)
        for place in range(count):
            out[place] = self.keys[place]
        return count or self.list_actions(state, out)

    def advance(self, state: int, action: int, rng: Random) -> tuple[int, Rewards]:
        """The rewards stay in `paid`, where `pay` finds them."""
        place = state >> PLACE_SHIFT
        call = self.calls.step_in_playout if place == PASSING else self.calls.step
        following = call_python(call, place, action)
        self.was_by_chance[0] = following & BY_CHANCE
        return following & ~BY_CHANCE, (0.0,)

    def for_playout(self, state: int) -> int:
        call_python(self.calls.for_playout, state >> PLACE_SHIFT, 0)
        return state & (1 << PLACE_SHIFT) - 1

    def playout(
        self,
        state: int,
        buffer: ActionBuffer,
        returns: Floats,
        trace: Trace,
        rng: Random,
        steps: int,
    ) -> None:
        call_python(self.calls.playout, state >> PLACE_SHIFT, steps)
        self.pay((0.0,), returns, 1.0)

    def transposition_key(self, state: int) -> int:
        return 0 if state >> PLACE_SHIFT == PASSING else state

    def action_keys(self, state: int, actions: ActionBuffer, out: ActionBuffer) -> None:
        for place in range(len(actions)):
            self.keys[place] = actions[place]
        call_python(self.calls.action_keys, state >> PLACE_SHIFT, len(actions))
        for place in range(len(actions)):
            out[place] = self.keys[place]

    def action_weights(self, state: int, actions: ActionBuffer, out: Floats) -> None:
        call_python(self.calls.action_weights, state >> PLACE_SHIFT, 0)
        for place in range(len(actions)):
            out[place] = self.numbers[actions[place]]

    def outcome_count(self, state: int, action: int) -> int:
        return call_python(self.calls.outcome_count, state >> PLACE_SHIFT, action)

    def listed_outcome(self, state: int, action: int, place: int) -> tuple[float, int, Rewards]:
        following = call_python(self.calls.listed_outcome, state >> PLACE_SHIFT, place)
        return self.numbers[0], following, (0.0,)

    def write_observation(self, state: int, out: NDArray[np.float32]) -> None:
        call_python(self.calls.observe, state >> PLACE_SHIFT, 0)
        for place in range(len(out)):
            out[place] = self.observation[place]


@dataclass(frozen=True)
class KeptDraws(Draws):
    """Every outcome's state is in the table, so none has to be drawn again."""

    def was_certain(self, game: Bridge, random_state: int, rng: Random) -> bool:  # type: ignore[override]
        return not game.was_by_chance[0]

    def token(self, state: int, random_state: int) -> int:
        return state

    def repeat(self, game: Game, state: int, action: int, token: int, rng: Random) -> int:
        return token
