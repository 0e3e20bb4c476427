"""Random games in a game's machine code, from which `Search.best` chooses its settings.

In the interpreter they could take minutes, where a state is slow to copy.
"""

import itertools
from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from bandit_core.compiled.whole import NeedsWidth

from ...first_use import Found, with_enough_bits
from ...match import RandomStep, with_rewards
from ..members import takes
from ..plain import PythonGame
from . import entries
from .first_check import SPARE_BYTES, checked_program
from .machine import Machine
from .stand_ins import Rehearsal


def from_random_play(
    game: PythonGame, longest_game: int, read: Callable[[Iterator[RandomStep]], Found]
) -> Found:
    """What `read` makes of as many steps as it takes."""

    def attempt() -> Found:
        machine = Machine(checked_program(game), SPARE_BYTES)
        with Rehearsal(game, machine.program) as rehearsed:  # so that nothing is printed
            longest = min(longest_game, game.horizon or longest_game)
            return read(_until_error(_steps(rehearsed, machine, longest)))

    return with_enough_bits(game, attempt, lambda: None)


def _until_error(steps: Iterator[RandomStep]) -> Iterator[RandomStep]:
    """It is left to the search, whose guard can tell whether the interpreter raises it too."""
    try:
        yield from steps
    except NeedsWidth:
        raise
    except Exception:
        return


def _steps(game: PythonGame, machine: Machine, longest_game: int) -> Iterator[RandomStep]:
    chooser, is_dealt = Random(0), takes(game.rules, "initial_state", "rng")
    for number in itertools.count(1):
        if is_dealt or number == 1:
            machine.load([game.dealt_state(game.new_rng(number))])
        machine.restart()
        machine.free_garbage()
        if not machine.reached()[1]:
            return
        totals = (0.0,) * game.players
        for turn in range(longest_game):
            if not (position := machine.reached())[1]:
                break
            machine.call(entries.KEY, position[0])
            key, place = machine.space.item(entries.ANSWER), chooser.randrange(position[1])
            move, paid = np.full(1, place, np.uint16), np.zeros(game.players)
            machine.call(entries.ACTION_KEYS, position[0], 1, move)
            machine.call(entries.STEP, position[0], place, paid, chooser.getrandbits(63))
            totals = with_rewards(game, totals, tuple(paid.tolist()), turn)
            yield RandomStep(number, key, move.item(), totals)
