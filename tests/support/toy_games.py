"""Small compiled games, each made to catch one fault of a search."""

import math
from dataclasses import dataclass

from games import Duel, Game


@dataclass(frozen=True)
class Counting(Duel):
    """A state is (number, player to move), and the actions are 0 to `choices` - 1."""

    def initial_state(self):
        return 0, 0

    def player(self, state):
        return state[1]

    def choices(self, state):
        return self.max_actions

    def list_actions(self, state, out):
        for action in range(self.choices(state)):
            out[action] = action
        return self.choices(state)


@dataclass(frozen=True)
class Nim(Counting):
    """Take 1 to 3 stones; whoever takes the last wins."""

    name, max_actions = "nim", 3
    stones: int = 15

    def initial_state(self):
        return self.stones, 0

    def choices(self, state):
        return min(state[0], 3)

    def next_state(self, state, action):
        return state[0] - action - 1, 1 - state[1]

    def is_over(self, state):
        return state[0] == 0

    def final_rewards(self, state):
        return 1.0 * state[1], 1.0 - state[1]


@dataclass(frozen=True)
class Trap(Counting):
    """Action 0 pays a sure amount. Action 1 moves again, and wins only by the last follow-up."""

    name, max_actions = "trap", 16
    sure: float = 0.6
    follow_ups: int = 10

    def choices(self, state):
        return 2 if state[0] == 0 else self.follow_ups

    def next_state(self, state, action):
        if state[0] == 0:
            return (1 if action else 2), 0
        return (4 if action == self.follow_ups - 1 else 3), 0

    def is_over(self, state):
        return state[0] >= 2

    def final_rewards(self, state):
        first = self.sure if state[0] == 2 else state[0] - 3.0
        return first, 1 - first


@dataclass(frozen=True)
class Shuttle(Counting):
    """One token moved between two squares for ever."""

    name, max_actions = "shuttle", 1

    def next_state(self, state, action):
        return 1 - state[0], 1 - state[1]

    def is_over(self, state):
        return False

    def final_rewards(self, state):
        return 0.5, 0.5


@dataclass(frozen=True)
class Harvest(Game):
    """Three players, uneven turns, a reward at every step, and a discount."""

    name, max_actions = "harvest", 11
    players, discount = 3, 0.5
    initial_state, player = Counting.initial_state, Counting.player
    choices, list_actions = Counting.choices, Counting.list_actions

    def is_over(self, state):
        return state[0] >= 30

    def advance(self, state, action, rng):
        crop = math.sin(state[0] * 11 + action) * 20 - 5
        rewards = crop * (state[1] == 0), crop * (state[1] == 1), crop * (state[1] == 2)
        return (state[0] + 4 + action, (state[1] + action) % 3), rewards
