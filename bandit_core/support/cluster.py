"""A user's Dask cluster as an executor, whose workers must have the same code as this process."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from typing import TYPE_CHECKING, TypeVar, cast

from .sources import Digests, package_digests

if TYPE_CHECKING:
    from distributed import Client

Outcome = TypeVar("Outcome")

_CONNECTING_SECONDS = 10
_LOGGERS_AT_CLOSE = ("distributed.batched", "distributed.client", "tornado.application")


class WorkerError(RuntimeError):
    """The workers cannot be reached, or keep dying."""


class Cluster(Executor):
    """Every task checks its worker's `packages`, since a worker may join at any time."""

    def __init__(self, client: "Client", address: str, packages: Iterable[str]) -> None:
        self._client, self._address = client, address
        self._executor: Executor = client.get_executor(pure=False)
        self._run = _checked_runner({package: package_digests(package) for package in packages})
        self._is_empty = False

    def submit(
        self, function: Callable[..., Outcome], /, *arguments: object, **keywords: object
    ) -> Future[Outcome]:
        from cloudpickle import dumps

        # As bytes, the task is not unpickled until the worker's code is known to be the same.
        future = self._executor.submit(self._run, dumps((function, arguments, keywords)))
        return cast(Future[Outcome], future)

    def threads(self) -> int:
        """How many tasks can run at once. When that falls to 0, a warning says so."""
        count: int = sum(self._client.nthreads().values())
        if not (count or self._is_empty):
            logging.getLogger(__name__).warning(
                "Waiting for a worker to join the cluster at %s.", self._address
            )
        self._is_empty = not count
        return count


def _checked_runner(expected: dict[str, Digests]) -> Callable[[bytes], object]:
    """A local function is sent as code, so it also runs on a worker that lacks this module."""

    def run(task: bytes) -> object:
        import importlib
        import pickle

        from distributed import get_worker

        try:
            digests = importlib.import_module("bandit_core.support.sources").package_digests
        except ImportError:
            problem = "has another release of the toolkit, or none"
        else:
            pairs = [(ours.items(), digests(name).items()) for name, ours in expected.items()]
            names = sorted({name for ours, its in pairs for name, _ in ours ^ its})
            if not names:
                function, arguments, keywords = pickle.loads(task)
                return function(*arguments, **keywords)
            problem = f"differs in {', '.join(names[:3])}{' and more' if names[3:] else ''}"
        advice = "install the same toolkit there as here, and restart the worker"
        raise ValueError(f"the worker at {get_worker().address} {problem}: {advice}")

    return run


@contextlib.contextmanager
def connected(address: str, packages: Iterable[str]) -> Iterator[Cluster]:
    """The cluster whose scheduler is at `address`. Its failures are raised as `WorkerError`."""
    try:
        import distributed
    except ImportError:
        raise WorkerError('a cluster needs the extra: pip install ".[cluster]"') from None
    with _closing_quietly(_client(address)) as client:
        try:
            yield Cluster(client, address, packages)
        except (
            distributed.KilledWorker,
            CancelledError,
            distributed.comm.CommClosedError,
        ) as error:
            reason = str(error) or "the connection was lost"
            raise WorkerError(f"the cluster at {address!r} failed: {reason}") from error


@contextlib.contextmanager
def _closing_quietly(client: "Client") -> Iterator["Client"]:
    """Dask logs a traceback for each result that is still on its way when a run stops early."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    try:
        yield client
    finally:
        with contextlib.ExitStack() as stack:
            for logger in map(logging.getLogger, _LOGGERS_AT_CLOSE):
                logger.addFilter(drop)
                stack.callback(logger.removeFilter, drop)
            client.close()


def _client(address: str) -> "Client":
    """The address and the TLS settings are checked first: a half-made client fails noisily."""
    import distributed
    from distributed.comm.addressing import get_address_host_port, parse_address

    try:
        get_address_host_port(address)
        context = distributed.Security().get_connection_args("client")["ssl_context"]
    except NotImplementedError:  # An address within this process has no host.
        context = None
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        raise WorkerError(f"cannot connect to {address!r}: {error}") from error
    if parse_address(address)[0] in ("tls", "wss") and context is None:
        settings = "distributed.comm.tls.ca-file, client.cert and client.key"
        raise WorkerError(f"{address!r} needs TLS settings: give Dask's configuration {settings}")
    try:
        return distributed.Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        reason = f": {error}" if context else ""
        raise WorkerError(f"no Dask scheduler answers at {address!r}{reason}") from error
