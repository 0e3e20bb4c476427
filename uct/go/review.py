"""Search every position of a recorded game, to see where it was won and lost."""

from collections.abc import Callable
from typing import NamedTuple

from ..agents import Agent
from ..result import Result
from .manners import to_search
from .sgf import Kifu


class Judgement(NamedTuple):
    number: int
    player: int
    move: str
    best: str
    black_before: float  # Black's win rate
    black_after: float
    loss: float  # the win rate that the move cost its player


def review(
    kifu: Kifu, agent: Agent, progress: Callable[[float], None]
) -> tuple[list[Judgement], Result]:
    """A judgement of each move, and the search of the final position, as if play went on."""
    final = kifu.game.with_turn(kifu.final, kifu.final.player)
    states = [to_search(state) for state in (*(turn.state for turn in kifu.turns), final)]
    results = []
    for state in states:
        results.append(agent.think(state))
        progress(len(results) / len(states))
    black = [
        abs(state.player - result.value) for state, result in zip(states, results, strict=True)
    ]
    judgements = []
    for place, (state, move) in enumerate(kifu.turns):
        best, before, after = results[place].move, black[place], black[place + 1]
        loss = 0.0 if move == best else max((before - after) * (1 - 2 * state.player), 0.0)
        judgements.append(Judgement(place + 1, state.player, move, best, before, after, loss))
    return judgements, results[-1]
