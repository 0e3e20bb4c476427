"""The checks on a user's compiled game, made once for each version of its code and settings.

Beside its contract, they compare its compiled methods with the interpreted ones on random games.
"""

import logging
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

import numpy as np

from bandit_core.compiled import cache, inline, kernel
from bandit_core.compiled.fingerprint import Fingerprint, fingerprint
from bandit_core.compiled.memory import Floats, widen
from bandit_core.compiled.objects import compiled_fields
from bandit_core.compiled.random import Random, below
from bandit_core.compiled.whole import NeedsWidth, bits_for, wide_classes
from bandit_core.support import checks

from .adapters import PythonGame
from .check import check_briefly, check_settings
from .contents import is_same
from .for_search import checked_count, checked_player, for_kernel
from .game import ActionBuffer, AnyState, Game
from .time_limit import ends_within

#: What is logged as the checks start, and the most time that they spend on comparing.
CHECKING, COMPARING_SECONDS = "checking %s", 1.2
_log = logging.getLogger("bandit_core.compiled")
_GAMES, _STEPS, _STEPS_A_GAME = 30, 2000, 500
# The columns of a game's log, which has a row for each move.
_GOES_ON, _PLAYER, _ACTIONS, _ACTION, _REWARDS = range(5)
_METHODS = ("is_over", "player", "list_actions", "list_actions")
_versions: dict[type, Fingerprint] = {}
_passed: dict[str, bytes] = {}  # for each version and settings: the bits that its integers needed
Found = TypeVar("Found")


class FirstUse:
    """Making one checks `game`, and raises a ValueError if a search could get it wrong."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._version = _check(game)

    def check_again_if_changed(self) -> bool:
        """Whether the game's code, or a global that it reads, has changed since the last check."""
        if self._version.users_code_is_unchanged():
            return False
        self._version = _check(self._game)
        return True


def with_enough_bits(game: Game, attempt: Callable[[], Found], undo: Callable[[], None]) -> Found:
    """Make an `attempt` that runs the game's compiled code; again, if that needs wider integers."""
    cls = type(game.users_rules if isinstance(game, PythonGame) else game)
    was_wide = cls in wide_classes
    try:
        return attempt()
    except NeedsWidth:
        if was_wide:
            raise
    wide_classes.add(cls)
    undo()
    return attempt()


def _check(game: Game) -> Fingerprint:
    check_settings(game)
    cls: type = type(game)
    if cls not in _versions or not _versions[cls].users_code_is_unchanged():
        _versions[cls] = Fingerprint(cls, type(game).copy, _replay)
    version, settings = _versions[cls], [getattr(game, name) for name in compiled_fields(cls)]
    name = f"checked-{fingerprint(version.digest, bits_for(cls), game.initial_state(), *settings)}"
    bits = _passed.get(name) or cache.read(name)
    if not (bits and version.is_complete):
        _log.info(CHECKING, game.name)
        check_briefly(game)
        with_enough_bits(game, lambda: _compare(game), lambda: None)
        cache.write(name, bits := b"%d" % bits_for(cls))
    if int(bits) > bits_for(cls):
        wide_classes.add(cls)
    _passed[name] = bits
    return version


def _compare(game: Game) -> None:
    start, buffer = game.initial_state(), np.zeros(game.max_actions, np.uint16)
    root = for_kernel(game, game.copy(start, 0))
    scratch, steps = for_kernel(game, game.copy(root, _STEPS_A_GAME)), 0
    seconds = COMPARING_SECONDS
    for seed in range(_GAMES):
        began = perf_counter()
        interpreted = _interpreted_log(game, start, buffer, seed, seconds)
        compiled, seconds = np.zeros_like(interpreted), seconds - (perf_counter() - began)
        arguments = game, root, scratch, buffer, checks.seeded(seed), compiled
        kernel(_replay, *arguments)(*arguments)
        _refuse_difference(game, interpreted, compiled, seed)
        if seconds <= 0:
            return
        if not is_same(root, game.copy(start, 0)) and game.actions(root) != game.actions(start):
            raise ValueError(f"{game.name}.rewind must fill in its copy and give that")
        if (steps := steps + interpreted[:, _GOES_ON].sum()) >= _STEPS:
            return


def _interpreted_log(
    game: Game, start: AnyState, buffer: ActionBuffer, seed: int, seconds: float
) -> Floats:
    """Of one game; or, if the time runs out, of the moves that were finished."""
    length = min(_STEPS_A_GAME, game.horizon or _STEPS_A_GAME)
    log, rng = np.zeros((length, _REWARDS + game.players)), checks.seeded(seed)
    with np.errstate(over="ignore"):
        if ends_within(seconds, lambda: _play(game, game.copy(start, length), buffer, rng, log)):
            return log
    return log[: max(int(log[:, _GOES_ON].sum()) - 1, 0)]


def _refuse_difference(game: Game, interpreted: Floats, compiled: Floats, seed: int) -> None:
    # Functions such as `sin` may round their last digit differently.
    rounding = 1e-9 * abs(interpreted[:, _REWARDS:]).max(initial=0)
    differs = interpreted != compiled
    differs[:, _REWARDS:] = ~np.isclose(interpreted, compiled, 0, rounding, True)[:, _REWARDS:]
    if not differs.any():
        return
    row, column = np.argwhere(differs)[0]
    played = interpreted[: row + (column >= _REWARDS), _ACTION]
    moves = " ".join(game.move_name(int(action)) for action in played) or "none"
    what = _METHODS[column] if column < _REWARDS else "the rewards"
    cause = "look for NumPy integers that overflow, and for values that change their type"
    if seed and type(game).rewind is not Game.rewind:
        cause = f"see that rewind restores every array; else {cause}"
    raise ValueError(
        f"{game.name} plays differently when it is compiled, first in {what}: {cause}. "
        f"The moves were: {moves}"
    )


@inline
def _play(game: Game, state: AnyState, buffer: ActionBuffer, rng: Random, log: Floats) -> None:
    """Play at random, and log all that a search would see. It runs compiled and interpreted."""
    for row in log:
        if game.is_over(state):
            return
        count = checked_count(game, game.list_actions(state, buffer))
        row[_GOES_ON], row[_PLAYER] = 1, checked_player(game, state)
        for place in range(count):
            row[_ACTIONS] += (place + 1) * (widen(buffer[place]) + 1)
        action = row[_ACTION] = widen(buffer[below(rng, count)])
        state, rewards = game.advance(state, action, rng)
        game.pay(rewards, row[_REWARDS:], 1.0)


def _replay(
    game: Game, root: AnyState, scratch: AnyState, buffer: ActionBuffer, rng: Random, log: Floats
) -> None:
    _play(game, game.rewind(scratch, root), buffer, rng, log)
