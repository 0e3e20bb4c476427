"""Nim with several heaps, in plain Python and then compiled. docs/own-game.md explains both."""

from dataclasses import dataclass

from games import Duel


class Heaps:
    """Take any number of stones from one heap. Whoever takes the very last stone loses."""

    players = 2

    def initial_state(self):
        return (1, 3, 5, 7), 0

    def player(self, state):
        return state[1]

    def actions(self, state):
        return [(heap, take) for heap in range(4) for take in range(1, state[0][heap] + 1)]

    def step(self, state, action, rng):
        heaps, (heap, take) = list(state[0]), action
        heaps[heap] -= take
        rewards = (0, 0) if any(heaps) else (state[1], 1 - state[1])
        return (tuple(heaps), 1 - state[1]), rewards


@dataclass(frozen=True)
class CompiledHeaps(Duel):
    """Each heap is a hexadecimal digit, and the action 24 takes 4 stones from heap 2."""

    max_actions = 16

    def initial_state(self):
        return 0x7531, 0

    def player(self, state):
        return state[1]

    def is_over(self, state):
        return state[0] == 0

    def list_actions(self, state, out):
        count = 0
        for heap in range(4):
            for take in range(1, (state[0] >> 4 * heap & 15) + 1):
                out[count] = 10 * heap + take
                count += 1
        return count

    def next_state(self, state, action):
        return state[0] - (action % 10 << 4 * (action // 10)), 1 - state[1]

    def final_rewards(self, state):
        return 1 - state[1], state[1]

    def show(self, state):
        return " ".join(reversed(f"{state[0]:04x}"))
