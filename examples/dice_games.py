"""Three dice games, compiled: `uct play examples/dice_games.py:EinStein`."""

from pig import Pig

import games


@games.compiled
class CompiledPig(Pig):
    """The game of pig.py, as it stands."""


@games.compiled
class EinStein:
    """EinStein würfelt nicht (Althöfer 2004), from one fixed arrangement.

    A die says which of six numbered stones moves towards the far corner of a 5x5 board. If that
    stone is gone, the next higher or lower one moves. A move takes any stone on its square.
    Whoever reaches the far corner wins, as does whoever takes the last opposing stone.
    """

    players = 2
    return_range, constant_sum = (0, 1), 1

    def initial_state(self):
        """Each stone's square, counted from its owner's corner; the player; and the die."""
        return [0, 2, 5, 1, 10, 6] * 2, 0, 2

    def player(self, state):
        return state[1]

    def actions(self, state):
        squares, player, die = state
        moves = []
        if die < 0:
            return moves
        for direction in (-1, 1):
            stone = die
            while 0 <= stone < 6 and squares[6 * player + stone] < 0:
                stone += direction
            if 0 <= stone < 6 and (stone != die or direction == 1):
                row, column = divmod(squares[6 * player + stone], 5)
                if column < 4:
                    moves.append((stone, 1))
                if row < 4:
                    moves.append((stone, 5))
                if row < 4 and column < 4:
                    moves.append((stone, 6))
        return moves

    def step(self, state, action, rng):
        squares, player = state[0].copy(), state[1]
        target, rivals = squares[6 * player + action[0]] + action[1], 0
        for stone in range(12):
            is_own = stone // 6 == player
            if squares[stone] == (target if is_own else 24 - target):
                squares[stone] = -1
            rivals += squares[stone] >= 0 and not is_own
        squares[6 * player + action[0]] = target
        if target == 24 or not rivals:
            return (squares, 1 - player, -1), (1 - player, player)
        return (squares, 1 - player, int(6 * rng.random())), (0, 0)


@games.compiled
class DiceGrid:
    """A puzzle for one: place nine rolls of a die on a 3x3 grid, each before the next is known.

    Each row and column pays the sum of its dice if two are alike, and twice that if all three are.
    """

    players = 1

    def initial_state(self):
        return [0] * 9, 0

    def player(self, state):
        return 0

    def actions(self, state):
        grid, die = state
        return [cell for cell in range(9) if not grid[cell]] if die else [] if grid[0] else [9]

    def step(self, state, action, rng):
        grid = state[0].copy()
        if state[1]:
            grid[action] = state[1]
        if 0 in grid:
            return (grid, 1 + int(6 * rng.random())), (0,)
        points = 0
        for line in range(3):
            points += worth(grid[line], grid[line + 3], grid[line + 6])
            points += worth(grid[3 * line], grid[3 * line + 1], grid[3 * line + 2])
        return (grid, 0), (points,)

    def move_name(self, action):
        return "roll" if action == 9 else str(action + 1)


def worth(a, b, c):
    pairs = (a == b) + (b == c) + (a == c)
    return (a + b + c) * min(pairs, 2)
