"""UCT as in the textbook: objects, recursion, and the rule applied on the way down."""

import math
from fractions import Fraction


class Wyrand:
    def __init__(self, state):
        self.state = int(state)

    def word(self):
        self.state = (self.state + 0xA0761D6478BD642F) % 2**64
        high, low = divmod(self.state * (self.state ^ 0xE7037ED1A0B428DB), 2**64)
        return high ^ low


def pick(options, word):
    return options[(word >> 32) * len(options) >> 32]


class Node:
    def __init__(self, game, state, rng):
        self.player = game.player(state)
        self.visits = dict.fromkeys(game.actions(state), 0)
        self.totals = dict.fromkeys(self.visits, 0.0)
        self.children = {}
        self.returns = [0, 1] if game.is_duel else []
        # The number that breaks the node's next tie is drawn ahead, as the compiled search does.
        self.luck = rng.word()

    def scaled(self, mean):
        low, high = min(self.returns), max(self.returns)
        return (mean - low) / (high - low) if high > low else 0.5

    def select(self, c):
        pulls = sum(self.visits.values())
        scores = {
            action: self.scaled(self.totals[action] / n) + c * math.sqrt(math.log(pulls) / n)
            if n
            else math.inf
            for action, n in self.visits.items()
        }
        return pick([a for a in scores if scores[a] == max(scores.values())], self.luck)


def random_playout(game, state, rng):
    returns, weight = [0.0] * game.players, 1.0
    while actions := game.actions(state):
        state, rewards = game.step(state, pick(actions, rng.word()))
        returns = [total + weight * reward for total, reward in zip(returns, rewards, strict=True)]
        weight *= game.discount
    return returns


def connect_four_playout(game, state, rng):
    """The columns tried are the digits, in base 7, of one random fraction."""
    fraction = Fraction(rng.word() | 1, 2**64)
    while actions := game.actions(state):
        column, fraction = divmod(7 * fraction, 1)
        if column in actions:
            state, _ = game.step(state, column)
    return game.outcome(state)


def reference_uct(game, start, simulations, c, rng, playout=random_playout):
    root = Node(game, start, rng)
    for _ in range(simulations):
        node, state, path = root, start, []
        while True:
            action = node.select(c)
            state, rewards = game.step(state, action)
            path.append((node, action, rewards))
            if node.visits[action] == 0 or game.is_over(state):
                break
            if action not in node.children:
                node.children[action] = Node(game, state, rng)
            node = node.children[action]
        returns = [0.0] * game.players if game.is_over(state) else playout(game, state, rng)
        for node, action, rewards in reversed(path):
            returns = [r + game.discount * later for r, later in zip(rewards, returns, strict=True)]
            node.visits[action] += 1
            node.totals[action] += returns[node.player]
            seen = [*node.returns, returns[node.player]]
            node.returns = [min(seen), max(seen)]
        for node, _, _ in path:
            node.luck = rng.word()
    return root
