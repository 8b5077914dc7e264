"""Runs views on threads, each with a session to itself, so that long work holds up no other page."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from starlette.responses import Response

from parvec import Interrupted, ParvecError, Progress, Session
from parvec.web import memory

_AT_ONCE = 6
_WATCH_SECONDS = 0.05
_BLAMEABLE_BYTES = 2 * 10**8  # work that has taken less is not why memory is short
_KEPT_SECONDS = 600  # how long a finished page waits for its visitor


class Job:
    """The making of one response."""

    response: Future[Response]

    def __init__(self, address: str | None) -> None:
        self.id = secrets.token_hex(8)
        self.address = address or f"./work?job={self.id}"  # where the response is to be had
        self.doing = "Waiting for other work to end"
        self.statement = ""
        self.started = time.monotonic()
        self.ended: float | None = None
        self.cancelled = False
        self.failure: ParvecError | None = None  # why it was cancelled, if not by a visitor
        self.notes: list[str] = []  # on a file, which cannot show them itself
        self.memory_before = memory.used()
        self._stages: dict[Progress, float] = {}  # when each began
        self._session: Session | None = None
        self._lock = threading.Lock()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def stage(self) -> Progress | None:
        return next((stage for stage in reversed(self._stages) if not stage.finished), None)

    @property
    def seconds_left(self) -> int | None:
        """Of the present stage, at its pace so far."""
        stage, now = self.stage, time.monotonic()
        if not (stage and stage.total and stage.done):
            return None
        pace = (now - self._stages.get(stage, now)) / stage.done
        return math.ceil(pace * max(stage.total - stage.done, 0))

    def report(self, stage: Progress) -> None:
        if stage not in self._stages:
            unfinished = {s: began for s, began in self._stages.items() if not s.finished}
            self._stages = unfinished | {stage: time.monotonic()}

    def cancel(self) -> None:
        """It may be repeated, since a session that is between two calls has nothing to stop."""
        with self._lock:
            self.cancelled = True
            if self._session:
                self._session.interrupt()

    def check(self) -> None:
        if self.cancelled:
            raise Interrupted

    @contextmanager
    def using(self, session: Session) -> Iterator[Session]:
        """For the length of the block, cancelling the job interrupts this session."""
        self._session = session
        try:
            self.check()
            yield session
        finally:
            with self._lock:
                self._session = None


class Jobs:
    """The jobs whose responses nobody has taken yet. Only the server's own thread changes it."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_AT_ONCE, "parvec-page")
        self._jobs: list[Job] = []
        self._closed = threading.Event()
        self._limiting, self._is_limited = threading.Lock(), False
        threading.Thread(target=self._watch_memory, daemon=True).start()

    def _watch_memory(self) -> None:
        """Stops the work that is using up memory, before the system stops the whole server."""
        while not self._closed.wait(_WATCH_SECONDS):
            self._limit_memory()
            for job in self.running():
                if memory.used() - job.memory_before > _BLAMEABLE_BYTES and memory.is_short():
                    hint = "ask for less, as with WHERE, TOP or LIMIT, or close other programs"
                    job.failure = ParvecError("this was stopped, as memory was running out", hint)
                    job.cancel()
        self._limit_memory()

    def _limit_memory(self) -> None:
        """Only while some job runs. The lock keeps an older look at them from lifting a newer limit."""
        with self._limiting:
            is_busy = bool(self.running()) and not self._closed.is_set()
            if is_busy or self._is_limited:
                memory.refuse_huge_requests(is_busy)
            self._is_limited = is_busy

    def start(self, work: Callable[[Job], Response], address: str | None) -> Job:
        def run() -> Response:
            job.doing = "Working"
            self._limit_memory()
            try:
                return work(job)
            finally:
                job.ended = time.monotonic()

        job, oldest = Job(address), time.monotonic() - _KEPT_SECONDS
        self._jobs = [*(j for j in self._jobs if j.ended is None or j.ended > oldest), job]
        job.response = self._threads.submit(run)
        return job

    def at(self, address: str) -> Job | None:
        return next((job for job in self._jobs if job.address == address), None)

    def with_id(self, job_id: str | None) -> Job | None:
        return next((job for job in self._jobs if job.id == job_id), None)

    def take(self, job: Job) -> Response:
        self._jobs = [other for other in self._jobs if other is not job]
        return job.response.result()

    def outdate(self) -> None:
        """After a change to the store, no address gives what was begun before it."""
        for job in self._jobs:
            job.address = f"./work?job={job.id}"

    def running(self) -> list[Job]:
        return [job for job in self._jobs if job.ended is None]

    def close(self) -> None:
        while running := self.running():
            for job in running:
                job.cancel()
            time.sleep(0.05)
        self._closed.set()
        self._threads.shutdown()


class Sessions:
    """Lends the oldest idle session, which is likeliest to have loaded the model already."""

    def __init__(self, connect: Callable[[], Session]) -> None:
        self._connect = connect
        self._all: list[Session] = []
        self._lent: set[Session] = set()
        self._lock = threading.Lock()

    @contextmanager
    def lent(self) -> Iterator[Session]:
        with self._lock:
            if len(self._lent) == len(self._all):
                self._all.append(self._connect())
            session = next(session for session in self._all if session not in self._lent)
            self._lent.add(session)
        try:
            yield session
        finally:
            with self._lock:
                self._lent.remove(session)

    def close(self) -> None:
        for session in self._all:
            session.close()
