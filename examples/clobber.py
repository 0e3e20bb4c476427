"""Clobber, in plain Python and then compiled. docs/own-game.md explains both.

Move a stone onto an opposing one beside it, which is taken. Whoever cannot move loses.
"""

from dataclasses import dataclass

from games import Duel, lowest_bit

CELLS = [8 * row + column for row in range(5) for column in range(6)]  # 8, so that no step wraps
FIRST = frozenset(cell for cell in CELLS if (cell // 8 + cell) % 2 == 0)
STEPS = (-8, -1, 1, 8)


class Clobber:
    players = 2

    def initial_state(self):
        return FIRST, frozenset(CELLS) - FIRST, 0

    def player(self, state):
        return state[2]

    def actions(self, state):
        own, other, _ = state
        return [(cell, cell + step) for cell in own for step in STEPS if cell + step in other]

    def step(self, state, action, rng):
        (own, other, player), (start, end) = state, action
        state = other - {end}, own - {start} | {end}, 1 - player
        return state, (0, 0) if self.actions(state) else (1 - player, player)


@dataclass(frozen=True)
class CompiledClobber(Duel):
    """A set of cells is the bits of a number, and the action 809 moves from cell 8 to cell 9."""

    max_actions = 49

    def initial_state(self):
        return sum(1 << cell for cell in FIRST), sum(1 << c for c in CELLS if c not in FIRST), 0

    def player(self, state):
        return state[2]

    def is_over(self, state):
        own, other, _ = state
        return own & (other << 8 | other << 1 | other >> 1 | other >> 8) == 0

    def list_actions(self, state, out):
        own, other, count = state[0], state[1], 0
        for step in STEPS:
            movers = own & other << 8 >> 8 + step
            while movers:
                out[count] = 101 * lowest_bit(movers) + step
                movers, count = movers & movers - 1, count + 1
        return count

    def next_state(self, state, action):
        start, end = 1 << action // 100, 1 << action % 100
        return state[1] ^ end, state[0] ^ start ^ end, 1 - state[2]

    def final_rewards(self, state):
        return state[2], 1 - state[2]
