"""A table with a row for each sense or example."""

from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any

from parvec.escapes import as_typed
from parvec.interchange.dictionaries.records import Citation, Fault, SenseRecord, part_of_speech
from parvec.progress import without_notes
from parvec.text.files import Source
from parvec.text.records import table_records
from parvec.text.tei.elements import tidy

_HINT = "a dictionary table has the columns headword and name, and any of pos, gloss and example"
_TEXTS = ("headword", "name", "pos", "gloss", "definition", "example", "source", "form", "sense_id")
_ABOUT = "about"  # the column of a workbook's sheet on its corpus


def read_table(source: Source) -> Iterator[SenseRecord | Fault]:
    with without_notes(or_warnings=True):
        next(table_records(source, ["headword"], _HINT), None)
    rows = [
        (line, cells)
        for line, record in table_records(source, (*_TEXTS, _ABOUT), _HINT)
        if (cells := _filled(record)) and _ABOUT not in record
    ]
    if rows and not any("headword" in cells for _, cells in rows):
        raise source.error("no row has a headword", hint=_HINT)
    has_names = any("name" in cells for _, cells in rows)
    senses: dict[tuple[str, str], list[SenseRecord]] = {}
    in_order = []
    for line, cells in rows:
        if reason := _fault_of(cells, has_names):
            yield Fault(line, reason)
            continue
        row = _record(line, {column: tidy(as_typed(str(cell))) for column, cell in cells.items()})
        key = str(row.name or row.id or row.gloss).casefold()
        namesakes = senses.setdefault((row.headword, key), [])
        agree = (s for s in reversed(namesakes) if not (s.pos and row.pos) or s.pos == row.pos)
        if (sense := next(agree, None)) is None:
            namesakes.append(row)
            in_order.append(row)
        elif sense.gloss and row.gloss and sense.gloss != row.gloss:
            yield Fault(line, f'"{row.name or row.id}" has another gloss on line {sense.line}')
        else:
            sense.pos, sense.gloss = sense.pos or row.pos, sense.gloss or row.gloss
            sense.examples += row.examples
    yield from in_order


def _filled(record: dict[str, Any]) -> dict[str, Any]:
    """NaN, which is not equal to itself, is how pandas writes a missing value."""
    cells = {column: record.get(column) for column in _TEXTS}
    cells["gloss"] = cells["gloss"] or cells.pop("definition")
    return {n: v for n, v in cells.items() if v is not None and v == v and str(v).strip()}


def _fault_of(cells: dict[str, Any], has_names: bool) -> str | None:
    if "headword" not in cells:
        return "the row has no headword"
    if not ({"name", "sense_id"} & cells.keys() or ("gloss" in cells and not has_names)):
        return "the row has no name"
    for column in ("headword", "name", "gloss"):
        if isinstance(cell := cells.get(column), date | time | timedelta):
            return f"the {column} has become a date, {cell}; format the column as text"
    return None


def _record(line: int, cells: dict[str, str]) -> SenseRecord:
    sense = SenseRecord(cells["headword"], line, cells.get("sense_id"), cells.get("name"))
    sense.pos, sense.gloss = part_of_speech(cells.get("pos", "")) or None, cells.get("gloss")
    if "example" in cells:
        sense.examples = [Citation(cells["example"], cells.get("source"), cells.get("form"), line)]
    return sense
