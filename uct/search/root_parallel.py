"""Several cores for a game whose tree cannot be shared: each grows a tree of its own, and their
root statistics are pooled (Chaslot, Winands and van den Herik 2008).

A game in Python needs a process for each, because of the interpreter's lock. A compiled one needs
only a thread.
"""

import contextlib
import functools
import math
import os
import pickle
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from bandit_core.support import workers
from bandit_core.support.user_files import users_modules
from games import Game, PythonGame
from games.game import AnyState

from .base import Searcher
from .budget import Budget
from .result import Result

_Done = TypeVar("_Done")
_own = threading.local()  # a helper's search


class RootParallel:
    """The searches that help the caller's own. `make(seed)` makes one."""

    def __init__(self, game: Game, make: Callable[[int], Searcher], helpers: int) -> None:
        self._game, self._make, self._count = game, make, helpers
        self._pools: list[Executor] = []
        self._process, self._stop = -1, threading.Event()

    def start(self, seed: int) -> None:
        """Have each helper ready, with its code compiled."""
        if self._process == os.getpid():
            return
        stack, self._stop = contextlib.ExitStack(), threading.Event()
        self._close = weakref.finalize(self, _close, stack, self._stop, os.getpid())
        is_plain = isinstance(self._game, PythonGame)
        self._pools = [
            stack.enter_context(workers.one_process() if is_plain else ThreadPoolExecutor(1))
            for _ in range(self._count)
        ]
        with self._closed_on_error():
            for ready in self._submit(_start, seed, self._make):
                ready.result()
        self._process = os.getpid()

    def renew(self, seed: int) -> None:
        """Give each helper the game as it is now."""
        for done in self._submit(_start, seed, self._make) if self._process == os.getpid() else ():
            done.result()

    def restart(self, seed: int) -> None:
        for done in self._submit(_restart, seed) if self._process == os.getpid() else ():
            done.result()

    def run(self, own: Callable[[Budget], Result], state: AnyState, budget: Budget) -> list[Result]:
        """The result of each search, the caller's `own` first."""
        share = budget.simulations // (self._count + 1)
        stop = None if isinstance(self._game, PythonGame) else self._stop
        with self._closed_on_error():
            task = state, budget.with_simulations(max(share, 1)), stop
            helpers = self._submit(_think, 0, *task) if share else []
            first = own(budget.with_simulations(budget.simulations - share * len(helpers)))
            return [first, *(helper.result() for helper in helpers)]

    def _submit(
        self, task: Callable[..., _Done], seed: int, *arguments: object
    ) -> list[Future[_Done]]:
        call = functools.partial(task, *arguments)
        if isinstance(self._game, PythonGame):
            call = functools.partial(_unpickled, _pickled(call, self._game.name))
        return [pool.submit(call, seed + number) for number, pool in enumerate(self._pools, 1)]

    @contextlib.contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        """Or a helper would go on to the end of its budget."""
        try:
            yield
        except BaseException:
            self._process = -1
            self._close()
            raise


def _close(stack: contextlib.ExitStack, stop: threading.Event, process: int) -> None:
    if process == os.getpid():  # a forked child must leave its parent's helpers alone
        stop.set()
        stack.close()


def _pickled(call: object, name: str) -> bytes:
    """With the code of the user's own modules, which another process may be unable to import."""
    import cloudpickle

    modules = users_modules()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(call)
    except Exception as error:
        raise ValueError(f"threads needs {name} and its states to be picklable: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _unpickled(pickled: bytes, seed: int) -> AnyState:
    return pickle.loads(pickled)(seed)


def _start(make: Callable[[int], Searcher], seed: int) -> None:
    _own.search = make(seed)
    _own.search.prepare()


def _restart(seed: int) -> None:
    _own.search.restart(seed)


def _think(state: AnyState, budget: Budget, stop: threading.Event | None, seed: int) -> Result:
    def look_up(result: Result) -> None:
        if stop and stop.is_set():
            raise InterruptedError

    seconds = budget.seconds if budget.seconds < math.inf else None
    result = _own.search.run(state, budget.simulations, seconds, progress=look_up)
    # Where it can be, an action is found again by its name, since a copy may not equal it.
    return result if _own.search.game.samples_actions else result._replace(action=None)
