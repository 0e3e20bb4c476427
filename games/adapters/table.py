"""A decision process from a table of transitions, as Gymnasium's toy-text environments have."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled.memory import Records
from bandit_core.compiled.random import Random, uniform
from bandit_core.support import checks

from ..game import MOST_ACTIONS, ActionBuffer, Game, Rewards

#: For each state and action: (probability, next state, reward, whether that ends the episode).
Transitions: TypeAlias = Mapping[int, Mapping[int, Sequence[tuple[float, int, float, bool]]]]
ENDED = -1
_TRANSITION = np.dtype([("chance", "f8"), ("state", "i8"), ("reward", "f8")])


@dataclass(frozen=True, eq=False, kw_only=True)
class TableGame(Game[int]):
    name = "table"
    players = 1

    max_actions: int  # type: ignore[misc]
    discount: float  # type: ignore[misc]
    start: int
    first_action: int
    masks: NDArray[np.bool_]  # for each state and action, whether it is allowed
    firsts: NDArray[np.int64]  # of each state's and action's transitions
    transitions: Records

    @classmethod
    def of(cls, table: Transitions, actions: range, start: int, discount: float) -> Self:
        """The game's own actions are the places in `actions`."""
        count, firsts, rows = checks.whole("actions", len(actions), 1, MOST_ACTIONS), [0], []
        for state, action in itertools.product(range(len(table)), actions):
            for chance, following, reward, ends in table[state][action]:
                following = checks.whole("a next state", following, 0, len(table) - 1)
                chance = checks.number("a probability", chance, 0)
                reward = checks.number("a reward", reward)
                rows.append((chance, ENDED if ends else following, reward))
            if abs(sum(row[0] for row in rows[firsts[-1] :]) - 1) > 1e-6:
                raise ValueError(
                    f"the probabilities of state {state}, action {action} do not add up to 1"
                )
            firsts.append(len(rows))
        return cls(
            max_actions=count,
            discount=checks.number("discount", discount, 0, 1),
            start=int(start),
            first_action=actions[0],
            masks=np.ones((len(table), count), np.bool_),
            firsts=np.array(firsts),
            transitions=np.array(rows, _TRANSITION),
        )

    def initial_state(self) -> int:
        return self.start

    def player(self, state: int) -> int:
        return 0

    def is_over(self, state: int) -> bool:
        return state == ENDED

    def list_actions(self, state: int, out: ActionBuffer) -> int:
        count = 0
        for action in range(self.max_actions):
            out[count] = action
            count += self.masks[state, action]
        return count

    def advance(self, state: int, action: int, rng: Random) -> tuple[int, Rewards]:
        pair = state * self.max_actions + action
        place, last = self.firsts[pair], self.firsts[pair + 1] - 1
        draw = uniform(rng) if place < last else 0.0  # a step that draws nothing is certain
        while place < last and draw > self.transitions[place]["chance"]:
            draw, place = draw - self.transitions[place]["chance"], place + 1
        return int(self.transitions[place]["state"]), (float(self.transitions[place]["reward"]),)

    def move_name(self, action: int) -> str:
        return str(self.first_action + action)

    def check_state(self, state: int) -> None:
        checks.whole("a state", state, ENDED, (len(self.firsts) - 1) // self.max_actions - 1)
