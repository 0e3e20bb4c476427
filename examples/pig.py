"""A dice game for three: `uct play examples/pig.py:Pig`."""

from typing import NamedTuple


class Table(NamedTuple):
    scores: tuple[int, ...]
    player: int
    at_stake: int


class Pig:
    """Roll as often as you dare, then hold to keep the sum. A 1 loses it, and the turn."""

    def __init__(self, players=3, goal=30):
        self.players, self.goal = players, goal

    def initial_state(self):
        return Table((0,) * self.players, 0, 0)

    def player(self, state):
        return state.player

    def actions(self, state):
        if max(state.scores) >= self.goal:
            return ()
        return ("roll", "hold") if state.at_stake else ("roll",)

    def step(self, state, action, rng):
        scores, player, at_stake = state
        if action == "hold":
            scores = (*scores[:player], scores[player] + at_stake, *scores[player + 1 :])
        elif (die := 1 + int(6 * rng.random())) > 1:
            return Table(scores, player, at_stake + die), (0,) * self.players
        rewards = [score >= self.goal for score in scores]
        return Table(scores, (player + 1) % self.players, 0), rewards
