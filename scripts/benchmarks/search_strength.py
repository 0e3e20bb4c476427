"""Textbook UCT against OpenSpiel's at equal simulations: the speed costs no strength."""

import math
import statistics
from collections.abc import Iterator

from bandit_core import UCB1
from games import ConnectFour, Game, Go
from uct import Search

from .measure import Row
from .openspiel import peer_bot, peer_state


def strength(seed: int) -> Iterator[Row]:
    matches: list[tuple[Game, int, int]] = [(ConnectFour(), 500, 1000), (Go(5, 0.5), 300, 200)]
    for game, simulations, games in matches:
        scores = [_play(game, simulations, n % 2, seed * games + n) for n in range(games)]
        score, margin = statistics.mean(scores), 1.96 * statistics.stdev(scores) / math.sqrt(games)
        work = f"{game.name}, {games:,} games at {simulations} simulations"
        share = f"{score:.1%} ± {margin:.1%}"
        yield Row(work, share, f"{1 - score:.1%}", "", "50%", score + margin >= 0.5)


def _play(game: Game, simulations: int, our_side: int, seed: int) -> float:
    state, theirs = game.position(), peer_state(game, [])
    search, bot = Search(game, UCB1(1), seed), peer_bot(theirs, simulations, seed)
    while not theirs.is_terminal():
        is_ours = game.player(state) == our_side
        action = search.run(state, simulations).action if is_ours else bot.step(theirs)
        theirs.apply_action(action)
        if action not in game.actions(state):
            return 0.5  # OpenSpiel repeated a board, which its own rules call a draw
        state, _ = game.step(state, action)
    return (theirs.returns()[our_side] + 1) / 2
