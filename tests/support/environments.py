"""Small environments whose best play is known, and whose chance or masks are easy to overlook."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Corridor(gymnasium.Env):
    """Action 1 walks on, and any other ends the episode. At the far end, `last_step` decides."""

    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(100)
    length = 12

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        if self.place == self.length:
            return self.place, self.last_step(action), True, False, {}
        self.place += 1
        if self.place == self.length:
            self.arrive()
        return self.place, 0.0, action != 1, False, {}

    def arrive(self):
        pass

    def walked(self, steps):
        self.reset(seed=0)
        for _ in range(steps):
            self.step(1)
        return self


class LateCoin(Corridor):
    """Calling the coin pays 1, and passing (2) pays 0.7. `draw(self)` gives a number under 1."""

    def __init__(self, draw, **held):
        vars(self).update(held, draw=draw)

    def last_step(self, action):
        return 0.7 if action == 2 else float(action == (self.draw(self) < 0.5))


class LateSecret(Corridor):
    """The same, but the coin is thrown on arrival and not shown."""

    def arrive(self):
        self.coin = int(self.np_random.integers(2))

    def last_step(self, action):
        return 0.7 if action == 2 else float(action == self.coin)


class RareTrap(Corridor):
    """Action 0 pays 1, but in one episode of thirty it is a trap. Any other pays nothing."""

    length = 0

    def reset(self, **settings):
        found = super().reset(**settings)
        self.is_trap = bool(self.np_random.random() < 1 / 30)
        return found

    def last_step(self, action):
        return 0.0 if action else -1000.0 if self.is_trap else 1.0


class GuessNumber(gymnasium.Env):
    """A guess is answered with 1 if it is too low and 2 if too high. The right one ends it."""

    observation_space = spaces.Discrete(3)

    def __init__(self, numbers, hints=True):
        self.action_space, self.hints = spaces.Discrete(numbers), hints

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.number = int(self.np_random.integers(self.action_space.n))
        return 0, {}

    def step(self, action):
        hint = (1 + (action > self.number)) * self.hints
        return hint, float(action == self.number), action == self.number, False, {}


class Picks(gymnasium.Env):
    """Three different numbers out of four are picked, and each pays itself. A mask says which."""

    action_space, observation_space = spaces.Discrete(4), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.picked = ()
        return 0, {}

    def mask(self):
        return ~np.isin(range(4), self.picked)

    def step(self, action):
        assert self.mask()[action]
        self.picked += (int(action),)
        return 0, float(action), len(self.picked) == 3, False, {}


class MethodPicks(Picks):
    action_masks = Picks.mask


class HiddenPicks(MethodPicks):
    def reset(self, **settings):
        found = super().reset(**settings)
        self.secret = self.np_random.random()
        return found


class InfoPicks(Picks):
    """Only a step gives a mask."""

    def step(self, action):
        return *super().step(action)[:4], {"action_mask": self.mask()}


class PairPicks(MethodPicks):
    """The action has a second part, which must be 6."""

    action_space = spaces.MultiDiscrete([4, 2], start=[0, 5])

    def action_masks(self):
        return [*self.mask(), False, True]

    def step(self, action):
        assert action in self.action_space and action[1] == 6
        return super().step(action[0])
