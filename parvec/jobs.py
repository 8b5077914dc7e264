"""Runs the tasks of a long stage, on this machine's threads or on a Dask cluster.

Threads are nearly always enough because the work happens in numba, Arrow, polars and DuckDB, which all release
the interpreter's lock. Tasks exchange bulk data through files, so the same ones run on workers
that share the store's folder.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from parvec.cluster import Cluster, Remote, open_cluster

Task = TypeVar("Task")
Result = TypeVar("Result")

DEFAULT_MEMORY = 4 * 10**9
# The interpreter with its libraries and compiled kernels takes about this much before any work.
_RESIDENT = 400 * 10**6
_LEAST_SHARE = 150 * 10**6
LEAST_MEMORY = _RESIDENT + 100 * 10**6


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Jobs:
    """How many tasks run at once, where, and in how much memory."""

    workers: int = field(default_factory=cores)
    memory: int = DEFAULT_MEMORY
    cluster: Cluster | None = None

    def __post_init__(self) -> None:
        self.workers = max(1, min(self.workers, self.budget // _LEAST_SHARE))

    @property
    def budget(self) -> int:
        """The bytes for a step that runs alone."""
        return self.memory - _RESIDENT

    @property
    def share(self) -> int:
        """The bytes that one task may use."""
        return self.budget // self.workers

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the tasks' order, computed on this machine."""
        with ThreadPoolExecutor(self.workers) as threads:
            yield from _in_order(threads, self.workers + 1, function, tasks)

    def spread(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Like `map`, but on the cluster if there is one. A task may then run more than once."""
        if self.cluster is None:
            return self.map(function, tasks)
        return _in_order(self.cluster, 2 * self.cluster.threads, function, tasks)

    def spread_python(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], most: int
    ) -> Iterator[Result]:
        """Like `spread`, for work that holds the interpreter's lock: in at `most` so many processes."""
        if self.cluster is not None:
            return self.spread(function, tasks)
        # Unlike the standard library's, these processes do not run the user's script again.
        from joblib import Parallel, delayed

        processes = Parallel(max(1, min(self.workers, most)), return_as="generator", batch_size=1)
        results: Iterator[Result] = processes(map(delayed(function), tasks))
        return results


def _in_order(
    executor: ThreadPoolExecutor | Cluster,
    ahead: int,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
) -> Iterator[Result]:
    pending: deque[Future[Result] | Remote] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(function, task))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def open_jobs(workers: int | None, memory: int, scheduler: str | None) -> Iterator[Jobs]:
    with nullcontext() if scheduler is None else open_cluster(scheduler) as cluster:
        yield Jobs(workers or cores(), memory, cluster)
