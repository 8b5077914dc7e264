"""Reads a table of labels, as a spreadsheet gives it back."""

import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from parvec.progress import counted, log
from parvec.text.files import Source
from parvec.text.records import JSON, table_records

_HINT = "a table of labels has the columns context_id and name; `parvec export labels` writes one"
_NAMES = ("sense_name", "name")  # where SHOW gave both, `name` is a field of the documents
_ORIGINS = ("sense_origin", "origin")
_TEXTS = ("context_id", "headword", "gloss", "target", "labelled_by", *_NAMES)
_WITHOUT_HEADER = (*JSON, ".parquet")
_MACHINES = ("guess", "cluster")
_ID = re.compile(r"#? ?([0-9]{1,18}|[0-9]{1,3}(?:[,.'’\s][0-9]{3}){1,5})(?:[.,]00?)?")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class LabelRow(NamedTuple):
    line: int
    context_id: int
    name: str | None  # None takes the label away
    gloss: str | None
    headword: str | None
    target: str | None
    by_rule: bool | None
    labelled_by: str | None


def read_label_rows(source: Source) -> list[LabelRow]:
    """Without the rows that are no person's word: guesses, and lines that were left blank."""
    records = list(_records(source))
    columns = {column for _, record in records for column in record}
    name = next((column for column in _NAMES if column in columns), "name")
    origin = next((column for column in _ORIGINS if column in columns), "origin")
    rows, guessed, blank = [], 0, 0
    for line, record in records:
        if str(record.get(origin)).lower() in _MACHINES:
            guessed += 1
        elif name in record or {"context_id", "labelled_at"} <= record.keys():
            rows.append(_row(source, line, record, name))
        else:
            blank += 1
    if guessed:
        log.warning(
            "%s: left out %s whose %s is guess or cluster; to make one a label, write person there",
            source.name,
            counted(guessed, "row"),
            origin,
        )
    if blank:
        log.info("%s: left out %s with no name", source.name, counted(blank, "row"))
    return rows


def _records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    """Only the cells that are filled. A missing column of names must not pass for an empty one."""
    for needed in (["context_id"], _NAMES[::-1]):
        next(table_records(source, needed, _HINT), None)
    for line, record in table_records(source, _TEXTS, _HINT):
        if source.suffix in _WITHOUT_HEADER and record.keys().isdisjoint(_NAMES):
            raise source.error('the record has no field "name"', line, _HINT)
        # NaN, which is not equal to itself, is how pandas writes a missing value.
        yield line, {n: v for n, v in record.items() if v not in (None, "") and v == v}


def _row(source: Source, line: int, record: dict[str, Any], name: str) -> LabelRow:
    def text(column: str) -> str | None:
        cell = record.get(column)
        if isinstance(cell, date | time | timedelta) and column in (name, "gloss"):
            hint = "format the column as text, and type it again"
            raise source.error(f"the {column} has become a date, {cell}", line, hint)
        return None if cell is None else str(cell)

    typed = text("context_id")
    if typed is None:
        raise source.error("the row has no context_id", line)
    if not (found := _ID.fullmatch(typed)):
        hint = "a spreadsheet shortens long numbers unless their column is formatted as text"
        raise source.error(f"{typed[:40]!r} is not a context_id", line, hint)
    return LabelRow(
        line,
        int(re.sub(r"\D", "", found[1])),
        *(text(name), text("gloss"), text("headword"), text("target")),
        _TRUTHS.get(str(record.get("by_rule")).lower()),
        text("labelled_by"),
    )
