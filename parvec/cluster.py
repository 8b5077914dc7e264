"""Tasks on a Dask cluster, and what it means when the cluster fails."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from parvec.errors import ParvecError, require
from parvec.shell import command

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 20  # long enough for a worker that died to be started again
_LOOK_SECONDS = 1
_RESUME = "the store is as its last commit left it, and the same command resumes"


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        with self._explained():
            self.threads = self._threads()
        if not self.threads:
            raise self._no_workers()

    def submit(self, function: Callable[[Any], Any], task: Any) -> "Remote":
        with self._explained():
            return Remote(self, self._client.submit(function, task, pure=False))

    def result(self, future: Any) -> Any:
        """Dask itself would wait for ever for a worker."""
        worker_seen = time.monotonic()
        with self._explained():
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(_LOOK_SECONDS)
                if future.done() or self._threads():
                    worker_seen = time.monotonic()
                elif time.monotonic() - worker_seen > WORKERLESS_SECONDS:
                    raise self._no_workers()
            if future.status != "error":
                return future.result()
            error = future.exception()
        raise self._task_error(error)

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _no_workers(self) -> ParvecError:
        return ParvecError(
            f"the scheduler at {self._address} has no workers",
            f"run: {command('dask', 'worker', self._address)}",
        )

    def _task_error(self, error: BaseException) -> BaseException:
        from distributed import KilledWorker

        if isinstance(error, KilledWorker):
            return ParvecError(
                "a task killed each worker that ran it, perhaps for want of memory",
                f"give the workers more, or lower --memory; {_RESUME}",
            )
        if isinstance(error, FileNotFoundError | ImportError):
            return ParvecError(
                f"a worker lacks something that it needs ({error})",
                "each needs this parvec, and the store's folder at the same path",
            )
        return error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ParvecError:
            raise
        except Exception as error:  # Dask has a dozen ways to report it
            raise ParvecError(
                f"lost the Dask scheduler at {self._address} ({type(error).__name__})",
                f"start it again, or leave out --scheduler; {_RESUME}",
            ) from error


class Remote:
    """A task that has been sent."""

    def __init__(self, cluster: Cluster, future: Any) -> None:
        self._cluster, self._future = cluster, future

    def result(self) -> Any:
        return self._cluster.result(self._future)

    def cancel(self) -> None:
        self._future.release()


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    distributed = require("distributed", "cluster", "--scheduler")
    with _silenced("distributed", "distributed.client", "tornado", "asyncio"):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ParvecError(
                f"no Dask scheduler answers at {address}",
                "start one with `dask scheduler`, and give the address that it prints",
            ) from error
        try:
            yield Cluster(client, address)
        finally:
            with suppress(OSError):  # a scheduler that has gone cannot be told
                client.close()


@contextmanager
def _silenced(*names: str) -> Iterator[None]:
    """These libraries log a traceback for each failure that they also raise."""
    levels = {logging.getLogger(name): logging.getLogger(name).level for name in names}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
