"""Rows as text for a pipe, or for a terminal."""

from collections.abc import Iterator

from parvec.errors import unknown
from parvec.escapes import visible
from parvec.output.formats import TEXT_FORMATS
from parvec.output.rows import Rows
from parvec.output.table import Screen, table_lines


def text_lines(rows: Rows, text_format: str, width: int | None, colour: bool) -> Iterator[str]:
    if text_format not in TEXT_FORMATS:
        raise unknown("format", text_format, TEXT_FORMATS)
    if text_format == "table" and rows.verb == "EXPLAIN":  # whole, so that it can be copied and run
        return (visible(str(row[-1]), keep="\n") + "\n" for row in rows.tuples())
    if width is None:
        return TEXT_FORMATS[text_format](rows)
    if text_format == "table":
        return (line + "\n" for line in table_lines(rows, Screen(width, colour)))
    lines = (line for chunk in TEXT_FORMATS[text_format](rows) for line in chunk.splitlines(True))
    return (visible(line, keep="\n\t") for line in lines)
