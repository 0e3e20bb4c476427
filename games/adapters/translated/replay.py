"""A line of calls to a game's machine code, which can be made again with the same results."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..plain import PythonGame
from . import entries
from .entries import FREE_GARBAGE
from .game import State
from .machine import Machine
from .stand_ins import rng_at, word_reached


class Call(NamedTuple):
    entry: int
    source: int = 0  # the number of the call that reached its position
    number: int = 0
    word: int = 0  # the random word before it


class Replay:
    """Its first call is START, which goes back to the state that the machine has loaded."""

    def __init__(self, game: PythonGame, machine: Machine) -> None:
        self.game, self.machine = game, machine
        self.calls: list[Call] = []
        #: For each call, the last position that had been reached, and the branches that it ran.
        self.positions: list[State] = []
        self.branches: list[NDArray[np.intp]] = []
        self.array = np.zeros(0)  # the longer answers of the last call

    def make(self, call: Call) -> int:
        """Gives the call's number."""
        machine = self.machine
        self.calls.append(call)
        machine.marks[:] = 0
        try:
            if call.entry == entries.START:
                machine.restart()
            elif call.entry == FREE_GARBAGE:
                machine.free_garbage()
            else:
                address, count, _ = self.positions[call.source]
                size = call.number if call.entry == entries.OBSERVE else count
                self.array = np.zeros(max(size, self.game.players + 1))
                machine.call(call.entry, address, call.number, self.array, call.word)
        finally:
            self.branches.append(machine.marks.nonzero()[0])
            self.positions.append(machine.reached())
        return len(self.calls) - 1

    def follow(self, log: Iterable[Iterable[int]]) -> None:
        """Make the calls that a search has logged in one simulation. Its addresses are not ours."""
        numbers, start = dict[int, int](), self.make(Call(entries.START))
        for entry, number, address, word, reached in log:
            call = Call(entry, numbers.get(address, start), number, word)
            if entry == entries.PLAY_OUT:
                self.make(Call(FREE_GARBAGE))
            if entry == entries.PLAY_OUT and not self.game.has_own_playout:
                self._play_out(call.source, number, word)
            elif entry in entries.REACHING:
                numbers[reached] = start if entry == entries.START else self.make(call)
            elif entry != entries.ACTION_KEYS:  # which runs no code of the user's
                self.make(call)

    def _play_out(self, source: int, steps: int, word: int) -> None:
        """What `entries.playout` does, in a call for each step, so that each can be compared."""
        for _ in range(steps):
            if not (count := self.positions[source][1]):
                return
            if self.game.samples_actions:
                source = self.make(Call(entries.SAMPLE, source, 0, word))
                word = self.machine.word_reached()
            place = int(rng_at(word).random() * count)
            source = self.make(Call(entries.STEP, source, place, word_reached()))
            word = self.machine.word_reached()
