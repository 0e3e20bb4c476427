"""Every source of random numbers in the process: the live generators, and the system's entropy."""

import contextlib
import ctypes
import gc
import itertools
import os
import random
import sys
import threading
from collections.abc import Callable, Iterator

import numpy as np

from ..game import AnyRandom, AnyState

#: What keeps the state of a stream. A NumPy `Generator` has none beyond its `BitGenerator`'s.
_GENERATORS = (random.Random, np.random.RandomState, np.random.BitGenerator)
_HEADER = object.__basicsize__  # the count of references, and the class
_IDLE_COLLECTIONS = 500  # which cost about as much to follow as one look at all objects


class _Thread(threading.local):
    def __init__(self) -> None:
        self.draws = [0]


_thread = _Thread()


def draw_count() -> list[int]:
    """One number, which rises as this thread uses a `CountedGenerator` or the system's entropy."""
    return _thread.draws


class CountedGenerator(np.random.Generator):
    """Counting its uses is quicker than comparing its state."""

    def __getattribute__(self, name: str) -> object:
        _thread.draws[0] += 1
        return super().__getattribute__(name)


class _OwnBits(np.random.PCG64):
    is_ours = False  # so a copy that a user's code makes is theirs


def own_bits(seed: int | None) -> np.random.PCG64:
    """A stream that is never among the generators, since its uses are known."""
    bits = _OwnBits(seed)
    bits.is_ours = True
    return bits


def generators_among(values: list[object]) -> list[AnyRandom]:
    """Those whose states can be read."""
    is_one = map(issubclass, map(type, values), itertools.repeat(_GENERATORS))
    return list(filter(_has_state, itertools.compress(values, is_one)))


def _has_state(value: AnyRandom) -> bool:
    """Another thread may be half way through making it."""
    if isinstance(value, random.SystemRandom):
        return False
    if isinstance(value, np.random.BitGenerator):
        is_made = isinstance(value, np.random.MT19937) or value.seed_seq is not None
        return is_made and not getattr(value, "is_ours", False)
    return hasattr(value, "gauss_next") or getattr(value, "_bit_generator", None) is not None


def state_of(source: AnyRandom) -> AnyState:
    if isinstance(source, random.Random):
        return random.Random.getstate(source)  # which a subclass may refuse to give
    return source.state if isinstance(source, np.random.BitGenerator) else source.get_state(False)


def set_state(source: AnyRandom, state: AnyState) -> None:
    if isinstance(source, random.Random):
        random.Random.setstate(source, state)
    elif isinstance(source, np.random.BitGenerator):
        source.state = state
    else:
        source.set_state(state)


def reading_of(source: AnyRandom) -> object:
    """What changes as it draws. Python's and NumPy's generators keep their states within their own
    bytes, which are read in a fiftieth of the time that asking for a state takes.
    """
    own = ctypes.string_at(id(source) + _HEADER, type(source).__basicsize__ - _HEADER)
    return own, getattr(source, "gauss_next", None)


def reseed(source: AnyRandom, seed: int) -> None:
    """A `RandomState` only loses the normal draw that it keeps: reseed its bits too."""
    if isinstance(source, random.Random):
        random.Random.seed(source, seed)
    elif isinstance(source, np.random.RandomState):
        set_state(source, state_of(source) | {"has_gauss": 0, "gauss": 0.0})
    elif isinstance(source, np.random.MT19937):  # a new one would take twenty times as long
        np.random.RandomState(source).seed(divmod(seed, 2**32))
    else:
        source.state = type(source)(seed).state


@contextlib.contextmanager
def reseeded(sources: list[AnyRandom], bits: np.random.BitGenerator) -> Iterator[None]:
    """In this block they draw afresh, from seeds that `bits` gives. After it, that is undone."""
    before = list(map(state_of, sources))
    try:
        for source in sources:
            reseed(source, bits.random_raw())
        yield
    finally:
        for source, earlier in zip(sources, before, strict=True):
            set_state(source, earlier)


class _LiveGenerators:
    """Finds them among the garbage collector's objects, whichever module or object holds them.

    A look at all objects takes milliseconds. So after one, it looks only at new objects, before
    the collector takes them for old. It stops that once nobody has asked for a while.
    """

    def __init__(self) -> None:
        self._found: dict[int, AnyRandom] = {}
        self._idle, self._size_when_pruned = _IDLE_COLLECTIONS, 0

    def __call__(self) -> list[AnyRandom]:
        was_following, self._idle = self._idle < _IDLE_COLLECTIONS, 0
        if self._before_collection not in gc.callbacks:
            gc.callbacks.append(self._before_collection)
        if not was_following or gc.get_freeze_count():
            gc.unfreeze()  # the collector does not list frozen objects
            self._note(_among_objects(None))
        self._note(_among_objects(0))
        self._prune()
        return generators_among(list(self._found.values()))

    def _before_collection(self, phase: str, info: object) -> None:
        if phase == "start" and self._idle < _IDLE_COLLECTIONS:
            self._idle += 1
            self._note(_among_objects(0))
            if self._idle == _IDLE_COLLECTIONS:
                self._found.clear()
            elif len(self._found) > 2 * self._size_when_pruned:
                self._prune()

    def _note(self, generators: list[object]) -> None:
        self._found.update({id(each): each for each in generators})

    def _prune(self) -> None:
        """NumPy's generators take no weak references, so this counts who else holds each."""
        alone = {0: object()}
        for key in list(self._found) * 2:  # twice, since a `RandomState` holds its bits
            if sys.getrefcount(self._found.get(key)) <= sys.getrefcount(alone.get(0)):
                self._found.pop(key, None)
        self._size_when_pruned = len(self._found)


def _among_objects(generation: int | None) -> list[object]:
    """The generators among the collector's objects.

    The three steps run within one call of `list`, and so with no Python code between them. There,
    another thread could go on with a tuple that it is making, and fail because `objects` holds it.
    """
    objects, found = list[object](), list[object]()
    wanted = map(issubclass, map(type, objects), itertools.repeat(_GENERATORS))
    read = map(objects.extend, map(gc.get_objects, [generation]))
    pick = map(found.extend, [itertools.compress(objects, wanted)])
    list(itertools.chain(read, pick, map(list.clear, [objects])))
    return found


live_generators: Callable[[], list[AnyRandom]] = _LiveGenerators()


class _Entropy:
    """Within this, `draw_count` rises with `os.urandom`, `secrets` and each unseeded generator.

    Such a generator may live only within one call, so it has to be seen as it takes its seed.
    """

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0
        self._originals: list[tuple[object, str, object]] = []

    def __enter__(self) -> None:
        with self._lock:
            self._blocks += 1
            for owner, name, counted in () if self._originals else _COUNTED:
                self._originals.append((owner, name, original := getattr(owner, name)))
                setattr(owner, name, counted(original))

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._blocks -= 1
            while self._originals and not self._blocks:
                setattr(*self._originals.pop())


counting_entropy = _Entropy()


def _counted_read(read: Callable[[int], bytes]) -> Callable[..., object]:
    def urandom(size: int) -> bytes:
        _thread.draws[0] += 1
        return read(size)

    return urandom


def _counted_seed(original: Callable[..., None]) -> Callable[..., object]:
    def seed(self: random.Random, a: object = None, version: int = 2) -> None:
        _thread.draws[0] += a is None
        original(self, a, version)

    return seed


# NumPy and `secrets` read through the `random` module's own name for `urandom`.
_COUNTED: list[tuple[object, str, Callable[..., object]]] = [
    (os, "urandom", _counted_read),
    (random, "_urandom", _counted_read),
    (random.Random, "seed", _counted_seed),
]
