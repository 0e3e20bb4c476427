"""Runs a compiled game in the interpreter so that it draws what its machine code draws.

For that while, the library's stand-ins take the places of the user's generators, and nothing is
printed. Other threads go on with the originals.
"""

import contextlib
import copy
import io
import sys
import threading
from collections import defaultdict, deque
from types import CellType, ModuleType

import numpy as np
from numpy.random import default_rng

from bandit_core.compiled.translation.kinds import STAND_INS, stand_in_for
from bandit_core.compiled.translation.library.draw_source import stream
from bandit_core.compiled.translation.library.draws import Generator
from bandit_core.compiled.translation.program import Program
from bandit_core.support import checks

from ...contents import contents_of, fields_of
from ...game import AnyRandom, AnyRules, AnyState
from ..generators import MOST_PARTS, Generators, links_from, parts_of
from ..plain import PythonGame

_Place = tuple[AnyState, AnyState, AnyState]  # an owner, a key or a name in it, and the stand-in
_CONTAINERS = (list, deque, dict)
_changing = threading.RLock()


# What a thread may ask for. Each includes the one before.
_ORIGINALS, _SILENCE, _STAND_INS = range(3)


class _Thread(threading.local):
    wants = _ORIGINALS


_thread = _Thread()


class _Either:
    """Behaves as the stand-in in a thread that asks for those, and else as the original."""

    def __init__(self, original: object, stand_in: object) -> None:
        object.__setattr__(self, "both", (original, stand_in))

    def __getattribute__(self, name: str) -> object:
        return getattr(_chosen(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_chosen(self), name, value)

    def __call__(self, *arguments: object, **keywords: object) -> object:
        return _chosen(self)(*arguments, **keywords)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, _chosen(self))

    def __copy__(self) -> object:
        return copy.copy(_chosen(self))

    def __repr__(self) -> str:
        return repr(_chosen(self))


def _chosen(either: _Either) -> AnyState:
    original, stand_in = object.__getattribute__(either, "both")
    least = _SILENCE if type(stand_in) is _Silence else _STAND_INS
    return stand_in if _thread.wants >= least else original


def _stand_in_within(value: object) -> object:
    """A translation in another thread may read one, and a state may be left holding one."""
    is_either = type(value) is _Either
    return stand_in_for(object.__getattribute__(value, "both")[0]) if is_either else None


STAND_INS.append(_stand_in_within)


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


_STREAMS: list[_Place] = [(vars(sys), name, _Silence()) for name in ("stdout", "stderr")]


class Rehearsal:
    """The `game` in the interpreter, with the chance of compiled code. Use it in a `with`."""

    def __init__(self, game: PythonGame, program: Program) -> None:
        self._real, self._program = game, program
        self._digest, self._has_generators = "", False
        self._generators: Generators | None = None
        self._undone: list[tuple[int, list[_Place]]] = []
        #: Its `new_rng(seed)` starts all draws afresh, and its first states hold stand-ins.
        self.game = copy.copy(game)
        self.game._set(new_rng=_new_rng, dealt_state=self._dealt_state)
        if not hasattr(game.rules, "key"):  # compiled code goes by all that a state holds
            self.game._set(key=contents_of)

    def __enter__(self) -> PythonGame:
        places = []
        if self._has_generators or self._digest != self._program.digest:
            places = _places(self._program, self._real.users_rules)
            self._digest, self._has_generators = self._program.digest, bool(places)
        _changing.acquire()
        self._undone.append((_thread.wants, changed := []))
        try:
            for owner, key, stand_in in _STREAMS + places:
                if (original := _get(owner, key)) is not None and type(original) is not _Either:
                    changed.append((owner, key, original))
                    _put(owner, key, _Either(original, stand_in))
            _thread.wants = _STAND_INS
        except BaseException:
            self.__exit__()
            raise
        return self.game

    def __exit__(self, *error: object) -> None:
        _thread.wants, changed = self._undone.pop()
        try:
            for owner, key, original in changed:
                if type(_get(owner, key)) is _Either:  # else another thread has set it since
                    _put(owner, key, original)
        finally:
            _changing.release()

    def _dealt_state(self, rng: AnyRandom) -> AnyState:
        """`initial_state` is not compiled, so it needs the real generators."""
        wanted, _thread.wants = _thread.wants, _SILENCE
        try:
            self._generators = self._generators or Generators(self._real.users_rules)
            with self._generators.borrowed():
                return with_stand_ins(self._real.dealt_state(default_rng(stream().item())))
        finally:
            _thread.wants = wanted


def _new_rng(seed: int | None) -> Generator:
    stream()[:] = checks.seeded(seed)
    return Generator()


def rng_at(word: int) -> Generator:
    """The `rng` that draws what compiled code draws from that random word. So do all stand-ins."""
    stream().view(np.int64)[0] = word
    return Generator()


def word_reached() -> int:
    return stream().view(np.int64).item()


def with_stand_ins(state: AnyState) -> AnyState:
    """The state itself, if it holds no generator. Else only what leads to one is copied."""
    holders, waiting = defaultdict[int, list[AnyState]](list), []
    for holder, _, part in links_from([[state]]):
        holders[id(part)].append(holder)
        if stand_in_for(part) is not None:
            waiting.append(part)
    leading: dict[int, AnyState] = {}
    while waiting:
        for holder in holders.pop(id(waiting.pop()), ()):
            waiting.append(leading.setdefault(id(holder), holder))
    twins = {
        key: copy.copy(each) if isinstance(each, _CONTAINERS) else object.__new__(type(each))
        for key, each in leading.items()
        if not isinstance(each, tuple)
    }

    def twin_of(value: AnyState) -> AnyState:
        if id(value) in leading and isinstance(value, tuple):
            return tuple.__new__(type(value), map(twin_of, value))
        return twins.get(id(value), value) if (found := stand_in_for(value)) is None else found

    for key, twin in twins.items():
        for name, part in parts_of(leading[key]):
            _put(twin, name, twin_of(part))
    return twin_of(state)


def _places(program: Program, rules: AnyRules) -> list[_Place]:
    """Where the code has read a generator, and where the game and its constants now hold one."""
    places = [(_definer(owner, name), name, found) for owner, name, found in program.stand_ins]
    constants = [rules, *program.readings_of(rules)]
    for holder, key, part in links_from(constants, MOST_PARTS):
        if (found := stand_in_for(part)) is not None and not isinstance(holder, tuple):
            places.append((holder, key, found))
    return places


def _definer(owner: AnyState, name: str) -> AnyState:
    """The owner itself, or the class from which it has that attribute."""
    if isinstance(owner, dict | CellType | ModuleType):
        return owner
    if not isinstance(owner, type) and name in fields_of(owner):
        return owner
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    return next((cls for cls in classes if name in vars(cls)), owner)


def _get(owner: AnyState, key: AnyState) -> AnyState:
    with contextlib.suppress(LookupError, AttributeError, ValueError):
        if isinstance(owner, _CONTAINERS):
            return owner[key]
        if isinstance(owner, CellType):
            return owner.cell_contents
        return vars(owner)[key] if isinstance(owner, type) else getattr(owner, key)
    return None


def _put(owner: AnyState, key: AnyState, value: object) -> None:
    if isinstance(owner, _CONTAINERS):
        owner[key] = value
    elif isinstance(owner, CellType):
        owner.cell_contents = value
    else:
        (setattr if isinstance(owner, type) else object.__setattr__)(owner, key, value)
