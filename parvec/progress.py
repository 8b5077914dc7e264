"""Notes and progress. Both go to the "parvec" logger, so the library itself never prints."""

import logging
from collections.abc import Sequence
from types import TracebackType
from typing import Self

log = logging.getLogger("parvec")
log.addHandler(logging.NullHandler())


class Progress:
    """One stage of work. Each change is a debug record whose `progress` attribute is the stage."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self.label = label
        self.total = total
        self.done = 0
        self.finished = False

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        log.debug("%s: %d of %s", self.label, self.done, self.total, extra={"progress": self})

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
