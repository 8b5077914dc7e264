"""Shows rows in the format that the user chose."""

import shutil
import sys
from collections.abc import Iterator

from parvec.output.escapes import visible
from parvec.output.formats import TEXT_FORMATS, write_rows
from parvec.output.rows import Rows
from parvec.output.table import Screen, table_lines
from parvec.progress import counted, log
from parvec.repl.terminal import emit, page, uses_colour


def _lines(rows: Rows, text_format: str) -> Iterator[str]:
    if text_format == "table" and rows.verb == "EXPLAIN":  # whole, so that it can be copied and run
        return (visible(str(row[-1]), keep="\n") + "\n" for row in rows.tuples())
    if not sys.stdout.isatty():
        return TEXT_FORMATS[text_format](rows)
    if text_format != "table":
        return (
            visible(line, keep="\n\t")
            for chunk in TEXT_FORMATS[text_format](rows)
            for line in chunk.splitlines(True)
        )
    screen = Screen(shutil.get_terminal_size().columns - 1, uses_colour(sys.stdout))
    return (line + "\n" for line in table_lines(rows, screen))


def show(
    rows: Rows, text_format: str | None, output: str | None = None, paged: bool = False
) -> None:
    if output:
        log.info("wrote %s to %s", counted(write_rows(rows, output, text_format), "row"), output)
    elif paged and sys.stdout.isatty():
        page(_lines(rows, text_format or "table"))
    else:
        emit(_lines(rows, text_format or "table"), trusted=True)
