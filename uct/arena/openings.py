"""Random openings that lead to different positions."""

import contextlib
import math
import random
import statistics
from collections.abc import Hashable

from games import Game, PythonGame
from games.adapters.hidden_chance import draws_at_random, holds_generator
from games.game import AnyRandom, State
from games.match import Match

_ENOUGH = 2000  # lines of play
_LARGEST_BOOK = 10_000
_CHANCE_TRIALS = 100
_MOST_MISSES = 500  # in a row, after which there are taken to be no new positions


class Book:
    """A seeded list of openings, made as it is read. It starts over when no new one is left."""

    def __init__(self, game: Game, length: int, seed: int) -> None:
        self._game, self._length, self._random = game, length, random.Random(seed)
        self._lines: list[tuple[str, ...]] = []
        self._positions: set[Hashable] = set()
        self._misses = 0
        if length and _starts_by_chance(game, length):
            raise ValueError(
                "chance or hidden moves vary this game's openings: use no opening moves"
            )

    def opening(self, round_number: int) -> tuple[int, tuple[str, ...]]:
        """The number of a round's opening, and its moves."""
        while (
            len(self._lines) <= min(round_number, _LARGEST_BOOK - 1) and self._misses < _MOST_MISSES
        ):
            line, state = _random_line(self._game, self._length, self._random)
            is_known = self._game.is_over(state) or self._game.key(state) in self._positions
            if is_known or (line and _draws(self._game, line)):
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
    if game.players != 2 or game.has_hidden_information or game.samples_actions:
        return 0
    length = _wanted_length(game)
    return 0 if _starts_by_chance(game, length) else length


def starts_by_chance(game: Game) -> bool:
    """Whether its own first moves vary its games, as a random opening would."""
    return _starts_by_chance(game, max(_wanted_length(game), 1))


def _wanted_length(game: Game) -> int:
    choices, rng = len(game.actions(game.initial_state())), random.Random(0)
    needed = math.ceil(math.log(_ENOUGH) / math.log(max(choices, 2)))
    lengths = [len(_random_line(game, 4 * needed, rng)[0]) for _ in range(10)]
    return min(needed, round(statistics.mean(lengths) / 4))


def _starts_by_chance(game: Game, length: int) -> bool:
    """By a sample, which only chooses a length: a book checks each of its lines."""
    if game.has_hidden_information or not game.has_chance:
        return game.has_hidden_information
    chooser = random.Random(0)
    return any(_draws(game, _random_line(game, length, chooser)[0]) for _ in range(_CHANCE_TRIALS))


def _draws(game: Game, line: tuple[str, ...]) -> bool:
    """Whether chance has a part in the position after `line`."""

    def play(rng: AnyRandom) -> None:
        with contextlib.suppress(ValueError):  # a move that chance has made illegal
            game.position(line, rng)

    if isinstance(game, PythonGame):
        return holds_generator(game.rules, game.initial_state()) or draws_at_random(play)
    if game.has_chance:
        play(rng := game.new_rng(0))
    return game.has_chance and rng.item() != game.new_rng(0).item()


def _random_line(
    game: Game[State], length: int, rng: random.Random
) -> tuple[tuple[str, ...], State]:
    match = Match(game, 0, length)
    while not match.is_cut_off() and (actions := game.actions(match.state)):
        if len(actions) > 1 and game.is_duel and game.move_name(actions[-1]) == "pass":
            actions.pop()
        match.advance(rng.choice(actions))
    return tuple(match.moves), match.state
