"""Everything that reaches the terminal: rows, notes, progress and errors."""

import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

import click

from parvec import ParvecError, Progress
from parvec.escapes import visible, width_of
from parvec.progress import counted, log

if TYPE_CHECKING:
    from parvec import Result

_QUIET_SECONDS = 0.4  # work that ends sooner shows no progress
_LOG_SECONDS = 10  # between lines of progress, when they go to a file
_MOST_LAYOUT_NOTES = 10


class Stopped(Exception):
    """A script has failed, and its error has been shown."""


def uses_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, stream: TextIO, **style: Any) -> str:
    return click.style(text, **style) if uses_colour(stream) else text


def say(text: str = "") -> None:
    """A line for people, on standard error."""
    sys.stderr.write(visible(text, keep="\n") + "\n")
    sys.stderr.flush()


def emit(chunks: Iterable[str], trusted: bool = False) -> None:
    """Results, on standard output. A terminal gets no control characters but our own."""
    guard = sys.stdout.isatty() and not trusted
    for chunk in chunks:
        sys.stdout.write(visible(chunk, keep="\n\t") if guard else chunk)
    sys.stdout.flush()


def page(lines: Iterable[str]) -> None:
    """As `emit`, through the user's pager if the lines do not fit on the screen."""
    rest = iter(lines)
    height = shutil.get_terminal_size().lines
    head = list(islice(rest, height))
    if len(head) < height - 1:
        emit(head, trusted=True)
        return
    os.environ.setdefault("LESS", "-FRSX")
    click.echo_via_pager(chain(head, rest), color=uses_colour(sys.stdout))


def show(
    result: "Result", text_format: str | None, output: str | None = None, paged: bool = False
) -> None:
    """Rows in the format that the user chose."""
    if output:
        log.info("wrote %s to %s", counted(result.write(output, text_format), "row"), output)
        return
    width = shutil.get_terminal_size().columns - 1 if sys.stdout.isatty() else None
    lines = result.text(text_format or "table", width=width, colour=uses_colour(sys.stdout))
    if paged and width:
        page(lines)
    else:
        emit(lines, trusted=True)


def draw_error(error: ParvecError, text: str | None = None, place: str | None = None) -> None:
    """`text` is what the error's span points into, and `place` the file that it came from."""
    reason = visible(error.reason, keep="\n")
    lines = [f"{styled('error:', sys.stderr, fg='red', bold=True)} {reason}"]
    if text and error.span:
        start, end = error.span
        first = text.rfind("\n", 0, start) + 1
        line = text[first:].partition("\n")[0].replace("\t", " ").rstrip("\r")
        if place:
            lines.append(f"  {visible(place)}, line {text.count(chr(10), 0, start) + 1}:")
        before, marked, after = (
            line[: start - first],
            line[start - first : end - first],
            line[end - first :],
        )
        before, marked, after = visible(before), visible(marked), visible(after)
        before = "…" + before[-60:] if len(before) > 61 else before
        marked = marked[:100] + "…" if len(marked) > 101 else marked
        after = after[:60] + "…" if len(after) > 61 else after
        carets = styled("^" * max(1, width_of(marked)), sys.stderr, fg="red")
        lines += [f"  {before}{marked}{after}", f"  {' ' * width_of(before)}{carets}"]
    if error.hint:
        lines.append(f"{styled('hint:', sys.stderr, bold=True)} {visible(error.hint)}")
    sys.stdout.flush()
    sys.stderr.write("\n".join(lines) + "\n")


class _Reporter(logging.Handler):
    """Shows the library's notes, and its progress: redrawn in place, or a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._stages: dict[Progress, float] = {}  # with the time at which each started
        self._drawn = False
        self._last_line = 0.0
        self._layouts = 0
        self.stopped = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        if stage := getattr(record, "progress", None):
            self._stages.setdefault(stage, time.monotonic())
            if stage.finished:
                self._clear()
                seconds = time.monotonic() - self._stages.pop(stage)
                if seconds > 2 and stage.done >= (stage.total or 0) and not self._stages:
                    say(f"{stage.label}: done in {_clock(seconds)}")
            return
        self._clear()
        if hasattr(record, "layout"):
            self._layouts += 1
            if self._layouts > _MOST_LAYOUT_NOTES:
                return
        label = "warning:" if record.levelno >= logging.WARNING else "note:"
        colour = "yellow" if record.levelno >= logging.WARNING else "bright_black"
        sys.stderr.write(
            styled(f"{label} {visible(record.getMessage())}", sys.stderr, fg=colour) + "\n"
        )

    def tick(self) -> None:
        while not self.stopped.wait(0.2):
            with self.lock:  # type: ignore[union-attr]
                if self._stages:
                    self._draw(*list(self._stages.items())[-1])

    def _draw(self, stage: Progress, started: float) -> None:
        now = time.monotonic()
        elapsed = now - started
        status = f"{_clock(elapsed)} so far"
        if stage.total and stage.done:
            share = min(stage.done / stage.total, 1)
            bar = f"{'━' * round(20 * share):┄<20} " if self._live else ""
            status = f"{bar}{share:.0%}, {_clock(elapsed / share - elapsed)} left"
        line = f"{visible(stage.label)}: {status}"
        if self._live and elapsed > _QUIET_SECONDS:
            sys.stderr.write(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K")
            sys.stderr.flush()
            self._drawn = True
        elif not self._live and elapsed > 2 and now - self._last_line > _LOG_SECONDS:
            self._last_line = now
            say(line)

    def _clear(self) -> None:
        if self._drawn:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
            self._drawn = False


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


@contextmanager
def reporting() -> Iterator[None]:
    """Shows the library's notes and progress for the length of the block."""
    reporter = _Reporter()
    logger = logging.getLogger("parvec")
    level, propagate = logger.level, logger.propagate
    logger.addHandler(reporter)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    threading.Thread(target=reporter.tick, daemon=True).start()
    try:
        yield
    finally:
        reporter.stopped.set()
        logger.removeHandler(reporter)
        logger.setLevel(level)
        logger.propagate = propagate
