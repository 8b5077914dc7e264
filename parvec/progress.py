"""Notes and progress. They go to the caller who asked and to the "parvec" logger, so the library
itself never prints.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self

logging.getLogger("parvec").addHandler(logging.NullHandler())


@dataclass(eq=False)
class Listener:
    """The caller of one piece of work."""

    notes: list[str] = field(default_factory=list)
    wants_notes: bool = False  # even those that take work to find out
    on_progress: Callable[["Progress"], object] | None = None
    stopped: bool = False


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_dropped: ContextVar[tuple[int, ...]] = ContextVar("dropped levels", default=())


def current_listener() -> Listener | None:
    return _listener.get()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def without_notes(or_warnings: bool = False) -> Iterator[None]:
    """For questions that parvec asks itself. Progress still passes."""
    token = _dropped.set((logging.INFO, logging.WARNING) if or_warnings else (logging.INFO,))
    try:
        yield
    finally:
        _dropped.reset(token)


class _Log(logging.LoggerAdapter[logging.Logger]):
    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if level in _dropped.get():
            return
        if level >= logging.INFO and (listener := current_listener()):
            listener.notes.append(str(msg) % args if args else str(msg))
        self.logger.log(level, msg, *args, **kwargs)

    def wants_notes(self) -> bool:
        listener = current_listener()
        return bool(listener and listener.wants_notes) or self.isEnabledFor(logging.INFO)


log = _Log(logging.getLogger("parvec"))


class Progress:
    """One stage of work. Each change is a debug record whose `progress` attribute is the stage."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self.label = label
        self.total = total
        self.done = 0
        self.finished = False
        self._listener = current_listener()  # other threads may advance it

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        log.debug("%s: %d of %s", self.label, self.done, self.total, extra={"progress": self})
        if self._listener and self._listener.on_progress:
            self._listener.on_progress(self)
        if self._listener and self._listener.stopped and amount:
            raise KeyboardInterrupt

    def __enter__(self) -> Self:
        self.advance(0)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.finished = True
        self.advance(0)


def counted(number: int, noun: str) -> str:
    """As in "1 context" and "2,000 contexts"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 10) -> str:
    """As in "a, b and 12 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def size_text(size: float) -> str:
    """A number of bytes for people to read."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size / 1e3:,.0f} kB"
