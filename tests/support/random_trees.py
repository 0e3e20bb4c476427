"""Small generated games, and backward induction to solve them."""

import functools
import itertools
import random
from fractions import Fraction

import numpy as np


class RandomTree:
    """Any player may move at any turn. An action may have several outcomes, one of them rare."""

    def __init__(self, seed, deepest=4, widest=3):
        rng = self.rng = random.Random(seed)
        self.players, self.widest = rng.randint(2, 4), widest
        self.chance, self.early = rng.choice([0, 0.3, 0.7]), rng.choice([0, 0.25])
        self.kind = rng.choice(["even", "prizes", "prizes", "winner"])
        self.pays_on_the_way = rng.random() < 0.3
        self.movers, self.edges = [], []
        self._add_node(rng.randint(2, deepest), 0)

    def _add_node(self, depth, mover):
        rng, node = self.rng, len(self.movers)
        self.movers.append(mover)
        self.edges.append([])
        for _ in range(rng.randint(2, self.widest) if depth else 0):
            chances = [1]
            if rng.random() < self.chance:
                rare = rng.choice([0.05, 0.1, 0.2])
                chances = rng.choice([[0.5, 0.5], [1 - rare, rare], [0.7 - rare, 0.3, rare]])
            self.edges[node].append([self._outcome(each, depth - 1, mover) for each in chances])
        return node

    def _outcome(self, chance, depth, mover):
        rng = self.rng
        depth *= rng.random() >= self.early
        rewards = [rng.random() * (not depth or self.pays_on_the_way) for _ in range(self.players)]
        if self.kind == "winner":
            winner = rng.randrange(self.players)
            rewards = [float(player == winner and not depth) for player in range(self.players)]
        elif self.kind == "prizes" and not depth and rng.random() < (0.5 if chance < 0.3 else 0.03):
            rewards[rng.randrange(self.players)] = rng.uniform(5, 10)
        following = mover if rng.random() < 0.25 else (mover + 1) % self.players
        return chance, self._add_node(depth, following), rewards

    def initial_state(self):
        return 0

    def player(self, state):
        return self.movers[state]

    def actions(self, state):
        return range(len(self.edges[state]))

    def step(self, state, action, rng):
        outcomes = self.edges[state][action]
        draw = rng.random() if outcomes[1:] else 0
        for chance, following, rewards in outcomes:
            if (draw := draw - chance) < 1e-12:
                return following, rewards

    def value(self):
        """The first player's, by backward induction."""
        return self._value(0)[0]

    def clear_choice(self):
        """The first move of backward induction, if it leads by a tenth of the rewards' range."""
        rewards = [r for node in self.edges for edge in node for _, _, paid in edge for r in paid]
        values = sorted((each[0], action) for action, each in enumerate(self._values(0)))
        is_clear = values[-1][0] - values[-2][0] >= 0.1 * (max(rewards) - min(rewards))
        return values[-1][1] if is_clear else None

    def _values(self, node):
        """For each action, each player's expected return."""
        return [
            [
                sum(chance * (paid[p] + self._value(below)[p]) for chance, below, paid in edge)
                for p in range(self.players)
            ]
            for edge in self.edges[node]
        ]

    @functools.cache  # noqa: B019
    def _value(self, node):
        """A player who is indifferent chooses at random."""
        options, mover = self._values(node) or [[0] * self.players], self.movers[node]
        best = [each for each in options if each[mover] > max(o[mover] for o in options) - 1e-9]
        return [sum(values) / len(best) for values in zip(*best, strict=True)]


class ListedTree(RandomTree):
    def outcomes(self, state, action):
        return self.edges[state][action]


class RandomGraph:
    """A game in layers, whose states are reached in several ways, and whose moves often tie.

    `order` shuffles the actions and changes nothing else. The values are worked out in fractions.
    """

    KINDS = "winner", "winners", "shares", "points"

    def __init__(self, seed, order=0, layers=4, width=4, widest=3, kinds=KINDS):
        rng = self.rng = random.Random(seed)
        self.players, self.kind = rng.randint(1, 4), rng.choice(kinds)
        chance, early = rng.choice([0, 0, 0.4]), rng.choice([0.1, 0.4])
        self.discount = rng.choice([1, 1, 0.5]) if self.kind in ("winners", "points") else 1
        if self.kind != "points":
            self.return_range = 0, 1
        if self.kind in ("winner", "shares") and self.players > 1 and rng.random() < 0.5:
            self.constant_sum = 1
        self.movers, self.edges = {}, {}
        for state in itertools.product(range(layers), range(width)):
            self.movers[state], self.edges[state] = rng.randrange(self.players), {}
            for action in range(rng.randint(1, widest)):
                chances = rng.choice([[0.5, 0.5], [0.125, 0.875]]) if rng.random() < chance else [1]
                ends = [state[0] + 1 == layers or rng.random() < early for _ in chances]
                self.edges[state][action] = [
                    (each, "end" if end else (state[0] + 1, rng.randrange(width)), self._pay(end))
                    for each, end in zip(chances, ends, strict=True)
                ]
        shuffled = random.Random(order).sample
        self.lists = {state: shuffled(list(own), len(own)) for state, own in self.edges.items()}

    def _pay(self, is_last):
        rng, players = self.rng, range(self.players)
        if self.kind == "points":
            return [rng.randint(-2, 5) for _ in players]
        if self.kind == "winners":
            return [is_last * rng.choice([0, 0.5, 1, 1]) for _ in players]
        seats = range(max(self.players, 2))
        first = rng.choice(seats)
        halves = first, (rng.choice(seats) if self.kind == "shares" else first)
        return [is_last * halves.count(player) / 2 for player in players]

    def initial_state(self):
        return 0, 0

    def player(self, state):
        return self.movers[state]

    def actions(self, state):
        return self.lists.get(state, ())

    def outcomes(self, state, action):
        return self.edges[state][action]

    def step(self, state, action, rng):
        outcomes = self.edges[state][action]
        return outcomes[len(outcomes) > 1 and rng.random() >= outcomes[0][0]][1:]

    def own_values(self, state):
        """What each action is worth to the player who takes it."""
        return {a: float(each[self.movers[state]]) for a, each in self._values(state).items()}

    def _values(self, state):
        def worth(chance, following, paid, player):
            later = Fraction(self.discount) * self._value(following)[player]
            return Fraction(chance) * (Fraction(paid[player]) + later)

        return {
            action: [sum(worth(*each, player) for each in edge) for player in range(self.players)]
            for action, edge in self.edges[state].items()
        }

    @functools.cache  # noqa: B019
    def _value(self, state):
        if state == "end":
            return [0] * self.players
        options, mover = self._values(state).values(), self.movers[state]
        best = [each for each in options if each[mover] == max(o[mover] for o in options)]
        return [sum(values) / len(best) for values in zip(*best, strict=True)]


class RandomLadder:
    """A step pays each of two players, and climbs one rung or two. The game ends at the top."""

    players, discount, rungs = 2, 0.9, 24

    def __init__(self, seed):
        rng = random.Random(seed)

        def outcome(rung):
            return rung + rng.randint(1, 2), (rng.uniform(-3, 4), rng.uniform(-3, 4))

        self.movers = [rng.randrange(2) for _ in range(self.rungs)]
        self.edges = [
            [[outcome(n) for _ in range(rng.choice([1, 1, 2]))] for _ in range(rng.randint(1, 4))]
            for n in range(self.rungs)
        ]

    def initial_state(self):
        return 0

    def player(self, state):
        return self.movers[state]

    def actions(self, state):
        return range(len(self.edges[state]) if state < self.rungs else 0)

    def step(self, state, action, rng):
        outcomes = self.edges[state][action]
        return outcomes[len(outcomes) > 1 and rng.random() < 0.5]

    @functools.cache  # noqa: B019
    def values(self, state):
        """Each player's, by backward induction."""
        if state >= self.rungs:
            return np.zeros(2)
        options = (
            np.mean([paid + self.discount * self.values(above) for above, paid in outcomes], 0)
            for outcomes in self.edges[state]
        )
        return max(options, key=lambda values: values[self.movers[state]])
