"""The one error that a user's mistake raises, and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

Span = tuple[int, int]


class ParvecError(Exception):
    """Why something cannot be done, what to try instead, and where in a statement the cause is."""

    def __init__(self, reason: str, hint: str | None = None, span: Span | None = None) -> None:
        super().__init__(reason, hint, span)
        self.reason = reason
        self.hint = hint
        self.span = span

    def __str__(self) -> str:
        return f"{self.reason}\nhint: {self.hint}" if self.hint else self.reason


class UsageError(ParvecError):
    """An argument that is wrong whatever the store holds."""


class DownloadError(ParvecError):
    """A model is not on this computer, and could not be fetched."""


class Interrupted(ParvecError):
    """`Session.interrupt` stopped the call."""

    def __init__(
        self, reason: str = "interrupted", hint: str | None = None, span: Span | None = None
    ) -> None:
        super().__init__(reason, hint, span)


@contextmanager
def at(span: Span | None) -> Iterator[None]:
    """Points an error at what the user typed."""
    try:
        yield
    except ParvecError as error:
        error.span = error.span or span
        raise


def did_you_mean(typed: str, known: Iterable[str]) -> str | None:
    """A hint that names the nearest known spelling, if any is near."""
    by_key = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(typed.casefold(), by_key, n=1, cutoff=0.7)
    near = near or [key for key in by_key if sorted(key) == sorted(typed.casefold())]
    return f'did you mean "{by_key[near[0]]}"?' if near else None


def unknown(kind: str, typed: str, known: Iterable[str], span: Span | None = None) -> UsageError:
    """The error for a name that is not one of a few choices."""
    names = list(known)
    hint = did_you_mean(typed, names) or f"choose from {', '.join(names)}"
    return UsageError(f'unknown {kind} "{typed}"', hint, span)


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ParvecError(
            f"{purpose} needs the {extra} extra ({error})",
            f'in the parvec folder, run: pip install ".[{extra}]"',
        ) from error
