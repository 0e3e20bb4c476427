"""Random openings that lead to different positions."""

import math
import random
import statistics
from typing import Any

from games import Game

_ENOUGH = 2000  # lines of play
_LARGEST_BOOK = 10_000
_MOST_MISSES = 500  # in a row, after which there are taken to be no new positions


class Book:
    """A seeded list of openings, made as it is read. It starts over when no new one is left."""

    def __init__(self, game: Game, length: int, seed: int) -> None:
        self._game, self._length, self._random = game, length, random.Random(seed)
        self._lines: list[tuple[int, ...]] = []
        self._positions: set[Any] = set()
        self._misses = 0

    def opening(self, round_number: int) -> tuple[int, tuple[int, ...]]:
        """The number of a round's opening, and its actions."""
        while (
            len(self._lines) <= min(round_number, _LARGEST_BOOK - 1) and self._misses < _MOST_MISSES
        ):
            line, state = _random_line(self._game, self._length, self._random)
            if self._game.is_over(state) or self._game.key(state) in self._positions:
                self._misses += 1
            else:
                self._lines.append(line)
                self._positions.add(self._game.key(state))
                self._misses = 0
        if not self._lines:
            raise ValueError(f"random games end within {self._length} moves: use a shorter opening")
        number = round_number % len(self._lines)
        return number, self._lines[number]


def usual_length(game: Game) -> int:
    """Enough moves for a few thousand openings, but no more than a quarter of a random game."""
    choices, rng = len(game.actions(game.initial_state())), random.Random(0)
    needed = math.ceil(math.log(_ENOUGH) / math.log(max(choices, 2)))
    lengths = [len(_random_line(game, 4 * needed, rng)[0]) for _ in range(10)]
    return min(needed, round(statistics.mean(lengths) / 4))


def _random_line(game: Game, length: int, rng: random.Random) -> tuple[tuple[int, ...], Any]:
    state, line = game.copy(game.initial_state(), length), list[int]()
    while len(line) < length and (actions := game.actions(state)):
        if len(actions) > 1 and game.move_name(actions[-1]) == "pass":
            actions.pop()
        line.append(rng.choice(actions))
        state, _ = game.advance(state, line[-1], None)  # type: ignore[arg-type]
    return tuple(line), state
