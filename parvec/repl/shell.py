"""A session at a terminal: how results are shown, and what is remembered of them."""

import time
from contextlib import suppress

import parvec
from parvec import ParvecError, Result
from parvec.progress import counted, log
from parvec.repl.terminal import say, show

MOST_ROWS = 10_000  # that the REPL shows of one result


class Shell:
    def __init__(
        self, store: str | None, device: str | None = None, interactive: bool = False
    ) -> None:
        self.session = parvec.connect(store, device=device)
        self.device = device
        self.interactive = interactive
        self.mode: str | None = None
        self.output: str | None = None  # a file for the one result of a script
        self.timer = False
        self.last: Result | None = None  # its rows are also the view `last`
        self.ranking: Result | None = None

    def open(self, store: str) -> None:
        session = parvec.connect(store, device=self.device)
        self.session.close()
        self.session, self.last, self.ranking = session, None, None

    def statement(self, text: str) -> None:
        started = time.perf_counter()
        result = self.session.execute(text)
        if result.is_ranking:
            self.ranking = result
        self.present(result)
        if self.timer:
            say(f"time: {time.perf_counter() - started:.3f} s")

    def present(self, result: Result) -> None:
        """Shows a result, and makes it `last`."""
        if not result.columns:
            return
        try:
            if self.output and self.last:
                raise ParvecError(
                    "--output holds one result, and this is a second",
                    "give each statement its own INTO",
                )
            if self.interactive:
                self._show_first(result)
            else:
                show(result, self.mode, self.output)
        finally:
            result.close()
        with suppress(ParvecError):  # not every result can be a view
            self.session.keep("last", result)
        self.last = result

    def _show_first(self, result: Result) -> None:
        count = len(result.head(MOST_ROWS + 1).rows)
        show(result.head(MOST_ROWS), self.mode, paged=True)
        if count > MOST_ROWS:
            first = counted(MOST_ROWS, "row")
            log.info("these are the first %s; `last` and .export have them all", first)
        elif not count:
            log.info("no rows")
