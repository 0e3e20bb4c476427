"""The one detector of chance: whether a step in the interpreter has drawn at random.

A step that has drawn nothing is certain, so the search need not repeat it, and can prove things
through it. Uses of `rng` and of the system's entropy are counted at each step. The states of all
other generators are compared between slices of a run, and at each step once they have moved.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from time import perf_counter

import numpy as np

from ..game import AnyAction, AnyRandom, AnyRules, AnyState
from .parts import new_parts, of_the_game
from .sources import (
    CountedGenerator,
    counting_entropy,
    draw_count,
    generators_among,
    live_generators,
    own_bits,
    reading_of,
    reseed,
    reseeded,
)

_MOST_RESTARTS, _MOST_SUSPECTS = 3, 8
_SHARE_OF_TIME = 0.02  # for comparing generators, of which a program may have thousands


class HiddenChance(Exception):
    """A run may have taken steps to be certain that were not. It has to be made again."""


class Detector:
    """Takes a plain game's steps for one search, in runs within `counting_entropy`."""

    def __init__(self, rules: AnyRules) -> None:
        self._rules = rules
        #: Whether no step is taken to be certain, and whether states hold generators.
        self.trusts_nothing = self.reseeds = False
        # They have moved, but perhaps only in `evaluate`, a playout or another thread.
        self._suspects: list[AnyRandom] = []
        self._restarts = 0

    def start(self, seed: int) -> None:
        bits = own_bits(seed)
        self.rng, self._counted_rng = np.random.Generator(bits), CountedGenerator(bits)
        self._draws, self._next_review = draw_count(), 0.0
        self._readings: dict[int, int] | None = None

    def step(self, state: AnyState, action: AnyAction) -> tuple[AnyState, bool]:
        """What the game's `step` gives, and whether that was by chance. `state` may change."""
        if self.trusts_nothing:
            return self.unforeseen_step(state, action), True
        if self._readings is None:  # only now, since compiling makes generators too
            self._readings = _readings()
        draws, before = self._draws[0], self._suspects and list(map(reading_of, self._suspects))
        stepped = self._rules.step(state, action, self._counted_rng)
        if before and before != list(map(reading_of, self._suspects)):
            self.trusts_nothing = True
        return stepped, self.trusts_nothing or self._draws[0] != draws

    def unforeseen_step(self, state: AnyState, action: AnyAction) -> AnyState:
        if not self.reseeds:
            return self._rules.step(state, action, self.rng)
        with reseeded(held := self._held(state, set()), self.rng.bit_generator):
            stepped = self._rules.step(state, action, self.rng)
        # What a state's generator is set to never counts, and must not keep equal states apart.
        for source in self._held(stepped, set(map(id, held))):
            reseed(source, 0)
        return stepped

    def reseeded(self, state: AnyState) -> AbstractContextManager[None]:
        """The generators in `state` draw afresh. They may be the real game's, so it is undone."""
        return reseeded(self._held(state, set()), self.rng.bit_generator)

    def finds_generator(self, parts: list[object]) -> bool:
        """Whether these parts of states are the first to hold one."""
        if self.reseeds or not generators_among(parts):
            return False
        self.trusts_nothing = self.reseeds = True
        return True

    def review(self, is_last: bool) -> None:
        """Raise `HiddenChance` if a generator has been used that no step was watched for."""
        began = perf_counter()
        if self.trusts_nothing or not self._readings or (began < self._next_review and not is_last):
            return
        watched = set(map(id, self._suspects))
        changed = {key for key, _ in _readings().items() - self._readings.items()} - watched
        if changed:
            moved = [each for each in live_generators() if id(each) in changed]
            self._suspects, self._restarts = self._suspects + moved, self._restarts + 1
            if self._restarts == _MOST_RESTARTS or len(self._suspects) > _MOST_SUSPECTS:
                self.trusts_nothing, self._suspects = True, []
            raise HiddenChance
        self._next_review = began + (perf_counter() - began) / _SHARE_OF_TIME

    def _held(self, state: AnyState, others: set[int]) -> list[AnyRandom]:
        return generators_among(new_parts([state], of_the_game(self._rules) | others))


def draws_at_random(work: Callable[[AnyRandom], object], seed: int = 0) -> bool:
    """Whether `work(rng)` draws from any source."""
    rng, before, draws = CountedGenerator(own_bits(seed)), _readings(), draw_count()
    with counting_entropy:
        count = draws[0]
        work(rng)
    return draws[0] != count or not _readings().items() <= before.items()


def holds_generator(rules: AnyRules, state: AnyState) -> bool:
    return bool(generators_among(new_parts([state], of_the_game(rules))))


def has_own_chance(rules: AnyRules, state: AnyState, work: Callable[[], object]) -> bool:
    """Whether `state` holds a generator, or `work` draws from a source that it was not given."""
    return holds_generator(rules, state) or draws_at_random(lambda rng: work())


def _readings() -> dict[int, int]:
    """Only a hash of each is kept, since the cap on a search's memory has no room for copies."""
    return {id(each): hash(reading_of(each)) for each in live_generators()}
