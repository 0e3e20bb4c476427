"""Translates a game, and checks it briefly before its first search. The guard does the rest."""

import contextlib
import itertools
import logging
import random
from collections import deque
from collections.abc import Iterator

from bandit_core.compiled.translation.program import Program
from bandit_core.compiled.whole import NeedsWidth, bits_for

from ...check import check_briefly
from ...first_use import CHECKING, COMPARING_SECONDS, with_enough_bits
from ...time_limit import ends_within
from ..generators import leaving_generators
from ..marking import sources_of
from ..plain import PythonGame
from . import entries
from .comparison import Comparison, Incomparable, PlaysDifferently
from .entries import ENTRIES, FREE_GARBAGE, Original
from .machine import Machine
from .record import Record, record_of
from .replay import Call
from .stand_ins import Rehearsal

_log = logging.getLogger("bandit_core.compiled")
_GAMES, _STEPS, _STEPS_A_GAME = 30, 2000, 500
_EXTRAS_ONE_IN, _TREE_STEPS, _PLAYOUT_STEPS = 5, 10, 100
SPARE_BYTES = 2**28  # for a machine that is not a search's
_checked: deque[tuple[Program, object]] = deque(maxlen=32)


def translated(game: PythonGame) -> Program:
    """The code of the game as it is now, unchecked. A CompileError has all that was refused."""
    rules, cls = game.users_rules, type(game.users_rules)
    program = Program(rules, game.rules, ENTRIES, bits_for(cls), sources_of(cls))
    with leaving_generators(game):
        state = game.dealt_state(game.new_rng(0))
    program.admit(Original(state))
    return program


def checked_program(game: PythonGame) -> Program:
    """The same, once it has been compared with the interpreter."""
    rules, cls = game.users_rules, type(game.users_rules)
    settings = game.rules.settings() if game.rules is not rules else None
    for program, its_settings in list(_checked):
        if its_settings == settings and program.is_for(rules) and program.bits == bits_for(cls):
            return program
    digests: list[str] = []

    def attempt() -> Program:
        record = record_of(program := translated(game))
        digests.append(program.digest)
        if record.bits > program.bits:
            raise NeedsWidth
        if not (record.bits or record.difference):
            program.load()
            _log.info(CHECKING, game.name)
            with Rehearsal(game, program) as rehearsed:
                check_briefly(rehearsed)
            compare_at_random(game, program)
            record_of(program).bits = program.bits
            record_of(program).write(program, digests)
        refuse_if_different(record)
        return program

    program = with_enough_bits(game, attempt, lambda: None)
    _checked.appendleft((program, settings))
    return program


def refuse_if_different(record: Record) -> None:
    if record.difference:
        raise PlaysDifferently(record.difference)


@contextlib.contextmanager
def remembering_differences(program: Program) -> Iterator[None]:
    """A difference may be too rare to be met again, so it is kept for every later run."""
    try:
        yield
    except PlaysDifferently as error:
        (record := record_of(program)).difference = str(error)
        record.write(program, record.digests)
        raise


def compare_at_random(game: PythonGame, program: Program) -> None:
    """Play random games in both forms, for as long as the time allows."""
    machine, rehearsal, steps = Machine(program, SPARE_BYTES), Rehearsal(game, program), 0
    choosers = list(map(random.Random, range(_GAMES)))

    def play() -> None:
        nonlocal steps
        for seed, chooser in enumerate(choosers):
            game = rehearsal.game
            machine.load([state := game.dealt_state(game.new_rng(seed))])
            comparison = Comparison(game, machine, state, record_of(program))
            with contextlib.suppress(Incomparable):
                for _ in itertools.islice(_steps(comparison, chooser), game.horizon):
                    steps += 1
            if steps >= _STEPS:
                return

    with remembering_differences(program), rehearsal:
        if not ends_within(COMPARING_SECONDS, play):
            record = record_of(program)  # the call that was cut short may be the slowest by far
            record.call_seconds = max(record.call_seconds, COMPARING_SECONDS / (steps + 1))


def _steps(line: Comparison, chooser: random.Random) -> Iterator[None]:
    """One game. Now and then it makes each other call that a search might."""
    game, at = line.game, line.make(Call(entries.START))

    def make(entry: int, number: int = 0) -> int:
        return line.make(Call(entry, at, number, chooser.getrandbits(63)))

    observed, last = game.observation_size(), _STEPS_A_GAME
    if hasattr(game.rules, "playout") and chooser.random() < 0.5:
        last = chooser.randrange(_TREE_STEPS)
    for step in range(last):
        if not line.positions[at][1]:
            return
        has_extras = chooser.randrange(_EXTRAS_ONE_IN) == 0
        if has_extras and game.has_hidden_information:
            make(entries.INFORMATION, line.positions[at][2])
            at = make(entries.RESAMPLE, line.positions[at][2])
        if has_extras:
            make(entries.KEY)
        if has_extras and hasattr(game.rules, "evaluate"):
            make(entries.PLAY_OUT)
        if has_extras and game.has_action_weights:
            make(entries.PRIORS, line.positions[at][1])
        if has_extras and observed:
            make(entries.OBSERVE, observed)
        if step == _TREE_STEPS:
            make(FREE_GARBAGE)
        if game.samples_actions:
            at = make(entries.SAMPLE)
        place = chooser.randrange(line.positions[at][1])
        if has_extras:
            line.check_outcomes(at, place)
        at = make(entries.STEP, place)
        yield
    if line.positions[at][1] and game.has_own_playout:
        make(entries.PLAY_OUT, _PLAYOUT_STEPS)
