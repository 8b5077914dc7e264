"""Reads a table of labels, as a spreadsheet gives it back."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from parvec.errors import ParvecError
from parvec.progress import counted, log
from parvec.text.files import Source
from parvec.text.records import JSON, table_records

EXPORTED = "as_exported"
_HINT = "a table of labels has the columns context_id and name; `parvec export labels` writes one"
_NAMES = ("sense_name", "name")  # where SHOW gave both, `name` is a field of the documents
_ORIGINS = ("sense_origin", "origin")
_TEXTS: tuple[str, ...] = ("context_id", "headword", "gloss", "target", "labelled_by", *_NAMES)
_TEXTS += ("before", "after", "source", EXPORTED)
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?")
_WITHOUT_HEADER = (*JSON, ".parquet")
_MACHINES = ("guess", "cluster")
_ID = re.compile(r"#? ?([0-9]{1,18}|[0-9]{1,3}(?:[,.'’\s][0-9]{3}){1,5})(?:[.,]00?)?")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Exported(NamedTuple):
    """A row as the store wrote it. It is ASCII in one cell, which no spreadsheet reformats."""

    context_id: int
    word: str
    fingerprint: str
    headword: str
    sense_id: str
    name: str | None
    gloss: str | None
    by_rule: bool
    labelled_at: str

    def cell(self) -> str:
        return json.dumps(self)


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).casefold()))


def fingerprint(before: str, target: str, after: str) -> str:
    """The same for the same words in the same place, however they are spaced."""
    parts = "|".join(map(letters, (before, target, after)))
    return hashlib.sha256(parts.encode()).hexdigest()[:12]


def is_untouched(cell: str | None, exported: str | None) -> bool:
    """Whether a cell is what was exported, or what a spreadsheet makes of that by itself."""
    if cell is None or exported is None:
        return cell == exported
    if _NUMBER.fullmatch(cell) and _NUMBER.fullmatch(exported):
        return float(cell.replace(",", ".")) == float(exported.replace(",", "."))
    # Saved as Windows text, a letter that its code page lacks becomes "?" or loses its accent.
    return len(cell) == len(exported) and all(
        now == was or (ord(was) > 255 and now in ("?", unicodedata.normalize("NFD", was)[0]))
        for now, was in zip(cell, exported, strict=True)
    )


class LabelRow(NamedTuple):
    line: int
    context_id: int
    name: str | None  # None takes the label away
    gloss: str | None
    headword: str | None
    target: str | None
    by_rule: bool | None
    labelled_by: str | None
    before: str | None
    after: str | None
    source: str | None
    exported: Exported | None
    is_gloss_emptied: bool = False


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
        elif name in record or EXPORTED in record or {"context_id", "labelled_at"} <= record.keys():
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
    # Sorting all columns but the last parts the rows from what was exported with them.
    by_id = {row.exported.context_id: row.exported for row in rows if row.exported}
    rows = [
        row
        if row.exported and row.exported.context_id == row.context_id
        else row._replace(exported=by_id.get(row.context_id))
        for row in rows
    ]
    emptied = {
        row.exported for row in rows if row.exported and row.exported.gloss and not row.gloss
    }
    if emptied:
        emptied &= _with_gloss_column(source)
    return [
        row._replace(is_gloss_emptied=row.exported in emptied and not row.gloss) for row in rows
    ]


def _with_gloss_column(source: Source) -> set[Exported | None]:
    """The exported rows that have a cell for the gloss. To delete the column is not to empty it."""
    with suppress(ParvecError):
        return {
            _exported(source, line, record.get(EXPORTED) or None)
            for line, record in table_records(source, ["gloss"], _HINT)
            if "gloss" in record or source.suffix not in _WITHOUT_HEADER
        }
    return set()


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

    typed, exported = text("context_id"), _exported(source, line, text(EXPORTED))
    if found := _ID.fullmatch(typed or ""):
        context_id = int(re.sub(r"\D", "", found[1]))
    elif exported:
        context_id = exported.context_id
    elif typed is None:
        raise source.error("the row has no context_id", line)
    else:
        hint = "a spreadsheet shortens long numbers unless their column is formatted as text"
        raise source.error(f"{typed[:40]!r} is not a context_id", line, hint)
    return LabelRow(
        line,
        context_id,
        *(text(name), text("gloss"), text("headword"), text("target")),
        _TRUTHS.get(str(record.get("by_rule")).lower()),
        *(text("labelled_by"), text("before"), text("after"), text("source")),
        exported,
    )


def _exported(source: Source, line: int, cell: str | None) -> Exported | None:
    if cell is None:
        return None
    with suppress(ValueError, TypeError, RecursionError):
        found = Exported(*json.loads(cell))
        if all(map(isinstance, found, Exported.__annotations__.values())):
            return found
    hint = "that column tells what was edited; put the cell back, or empty it"
    raise source.error(f"the cell {EXPORTED} has been changed", line, hint)
