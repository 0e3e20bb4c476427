"""Keeps NumPy's linear algebra to the calling thread.

On small matrices its threads gain nothing. On a busy machine they spin while they wait for one
another, which makes each call a hundred times as slow.
"""

import contextlib
import functools
from collections.abc import Iterator

from threadpoolctl import LibController, ThreadpoolController


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    # A limit that another thread has set is left for it to lift, or it would be restored for good.
    limited = [(pool, count) for pool in _pools() if (count := pool.num_threads or 1) > 1]
    for pool, _ in limited:
        pool.set_num_threads(1)
    try:
        yield
    finally:
        for pool, count in limited:
            pool.set_num_threads(count)


@functools.cache
def _pools() -> list[LibController]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
