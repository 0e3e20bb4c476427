"""Nim in plain Python: `uct play examples/nim.py:Nim`."""


class Nim:
    """Take one to three stones. Whoever takes the last one wins."""

    players = 2

    def __init__(self, stones=15):
        self.stones = stones

    def initial_state(self):
        return self.stones, 0

    def player(self, state):
        return state[1]

    def actions(self, state):
        return range(1, min(state[0], 3) + 1)

    def step(self, state, action, rng):
        stones, player = state[0] - action, state[1]
        if stones:
            return (stones, 1 - player), (0, 0)
        return (0, 1 - player), (1, 0) if player == 0 else (0, 1)

    def show(self, state):
        return f"{'o' * state[0]} ({state[0]})"
