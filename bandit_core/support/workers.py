"""Run independent tasks on this machine's cores or on a Dask cluster: one interface for both."""

import contextlib
import itertools
import math
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    wait,
)
from multiprocessing import resource_tracker
from typing import TypeVar

from . import checks
from .cluster import WorkerError, connected
from .user_files import sent_as_code

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
_Pool = tuple[Executor, Callable[[], int]]  # with the number of tasks that it can run at once

MOST_WORKERS = 1024
_MOST_A_CORE = 8  # more would only use up the memory
_START_UP_SECONDS = 0.5  # about what starting the workers costs
_MOST_RESTARTS = 3  # in a row, with no task finished between them
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


#: Set in a worker's process, which need not say again what its parent has said.
is_worker = threading.Event()


class Workers(contextlib.ExitStack):
    """`count` local processes (by default one a core) or a `cluster`, until the block is left.

    Tasks that `are_short` start in this process, so that a small job never waits for workers.
    Tasks that `start_programs` never run in it: a worker kills what it started if we are killed.
    A cluster's worker is refused unless its `packages` are the same as ours.
    """

    def __init__(
        self,
        count: int | None = None,
        cluster: str | None = None,
        *,
        are_short: bool = False,
        start_programs: bool = False,
        packages: Sequence[str] = ("bandit_core",),
    ) -> None:
        super().__init__()
        if count is not None and cluster:
            raise ValueError("give workers or a cluster, not both")
        self._count = None if count is None else checks.whole("workers", count, 1, MOST_WORKERS)
        self._cluster, self._packages = cluster, packages
        self._seconds_here = math.inf if count == 1 else _START_UP_SECONDS * are_short
        if cluster or start_programs:
            self._seconds_here = 0
        self._pool: _Pool | None = None

    def wait_for_one(self) -> None:
        """Return once a cluster has a worker, so that the wait is on nobody's clock."""
        while self._cluster and not self._started()[1]():
            time.sleep(0.2)

    def run(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """`function(task)` for each task, in the order in which they finish.

        Tasks are drawn only as they are needed, and those of a dead worker are run again.
        """
        waiting = iter(tasks)
        unfinished = deque(itertools.islice(waiting, 1))
        while unfinished and self._seconds_here > 0:
            start = time.perf_counter()
            yield function(unfinished.pop())
            self._seconds_here -= time.perf_counter() - start
            unfinished.extend(itertools.islice(waiting, 1))
        restarts = 0
        while unfinished:
            try:
                for outcome in _keep_busy(*self._started(), function, waiting, unfinished):
                    restarts = 0
                    yield outcome
            except BrokenExecutor as error:
                self.close()
                self._pool, restarts = None, restarts + 1
                if restarts > _MOST_RESTARTS:
                    raise WorkerError("the workers keep dying: is memory short?") from error

    def _started(self) -> _Pool:
        if not self._pool:
            self.enter_context(sent_as_code())
            self._pool = self.enter_context(
                _cluster(self._cluster, self._packages)
                if self._cluster
                else _processes(self._count)
            )
        return self._pool


def _keep_busy(
    executor: Executor,
    count: Callable[[], int],
    function: Callable[[Task], Outcome],
    waiting: Iterator[Task],
    unfinished: deque[Task],
) -> Iterator[Outcome]:
    """Hold two tasks ready for each worker. If the executor breaks, they stay in `unfinished`."""
    running: dict[Future[Outcome], Task] = {}
    try:
        while True:
            room = max(2 * max(count(), 1) - len(running) - len(unfinished), 0)
            unfinished.extend(itertools.islice(waiting, room))
            while unfinished:
                future = executor.submit(function, unfinished[0])
                running[future] = unfinished.popleft()
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                outcome = future.result()
                del running[future]
                yield outcome
    finally:
        unfinished.extend(running.values())


@contextlib.contextmanager
def _processes(workers: int | None) -> Iterator[_Pool]:
    # Unlike the standard pool, loky needs no `__main__` guard, and can send a notebook's classes.
    import loky

    cores = loky.cpu_count()
    count = min(workers or cores, _MOST_A_CORE * cores)
    # A tree may well pass 300 MB, which loky would take for a leak, and warn of.
    settings = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60)}
    pool = loky.ProcessPoolExecutor(
        count, initializer=_serve, initargs=(os.getpid(),), env=settings
    )
    try:
        with _ctrl_c_held():  # workers inherit that, or one could be stopped before `_serve` runs
            pool.submit(int)
        yield pool, lambda: count
    finally:
        pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def one_process() -> Iterator[Executor]:
    """A worker that keeps its memory from task to task, until the block is left."""
    with _processes(1) as (pool, _):
        yield pool


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it later, which lets Ctrl-C through again
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    is_worker.set()

    def watch() -> None:
        import psutil

        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str, packages: Sequence[str]) -> Iterator[_Pool]:
    with connected(address, packages) as cluster:
        yield cluster, cluster.threads
