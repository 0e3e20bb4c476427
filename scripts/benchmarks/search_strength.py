"""Textbook UCT against OpenSpiel's at equal simulations: the speed costs no strength."""

import math
import statistics
from collections.abc import Iterator

from bandit_core import UCB1
from games import ConnectFour, Game, Go
from uct import Search

from .openspiel import counted_game
from .tables import Row, share


def strength(seed: int) -> Iterator[Row]:
    matches: list[tuple[Game, int, int]] = [(ConnectFour(), 500, 1000), (Go(5, 0.5), 300, 200)]
    for game, simulations, games in matches:
        scores = [
            counted_game(
                Search(game, UCB1(1), seed * games + n), simulations, n % 2, seed * games + n
            )
            for n in range(games)
        ]
        score, margin = statistics.mean(scores), 1.96 * statistics.stdev(scores) / math.sqrt(games)
        work = f"{game.name}, {games:,} games at {simulations} simulations"
        yield Row(work, share(score, margin), share(1 - score))
