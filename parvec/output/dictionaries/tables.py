"""Entries as tables, with one value in a cell. `parvec dictionary` reads them back."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from parvec.output.dictionaries.entries import Dictionary, Row, dictionary_of, text_of
from parvec.output.excel import write_text
from parvec.output.rows import Rows

_KEYS = ("headword", "sense", "name")
_SENSE = (*_KEYS, "pos", "gloss", "share", "low", "high", "contexts", "documents", "labelled")
_EXAMPLE = ("example", "form", "source", "context_id")
_SHARES = ("share", "low", "high")
_WIDEST = 70  # characters, beyond which a cell's text wraps


def _examples(sense: Row) -> list[Row]:
    return [each | {"example": text_of(each), "form": each["target"]} for each in sense["examples"]]


def flat_rows(rows: Rows) -> Rows:
    """A row for each example, beside its sense; and one for a sense that has none."""
    senses = dictionary_of(rows).senses()
    records = [sense | example for sense in senses for example in _examples(sense) or [{}]]
    columns = (*_SENSE, "sense_id", *_EXAMPLE)
    return Rows.of(pl.DataFrame({name: [each.get(name) for each in records] for name in columns}))


def _sheets(dictionary: Dictionary) -> Iterator[tuple[str, tuple[str, ...], list[Row]]]:
    senses = list(dictionary.senses())
    yield "Senses", (*_SENSE, "sense_id"), senses
    examples = [sense | example for sense in senses for example in _examples(sense)]
    yield "Examples", (*_KEYS, *_EXAMPLE, "sense_id"), examples
    periods = [
        sense | point | {"period": dictionary.period(point["bucket"]), "sample": point["lines"]}
        for sense in senses
        for point in sense["course"]
    ]
    yield "Periods", (*_KEYS, "period", *_SHARES, "sample", "sense_id"), periods
    near = [s | each | {"collocate": each["word"]} for s in senses for each in s["collocates"]]
    yield "Collocates", (*_KEYS, "collocate", "side", "count", "sense_id"), near
    words = [s | {"substitute": w} for s in senses if s["words"] for w in s["words"].split(", ")]
    yield "Substitutes", (*_KEYS, "substitute", "sense_id"), words
    facts = {"Title": dictionary.title} | dictionary.about
    yield "About", ("about", "value"), [{"about": n, "value": fact} for n, fact in facts.items()]


def write_workbook(rows: Rows, path: Path) -> None:
    import xlsxwriter

    dictionary, zipped = dictionary_of(rows), io.BytesIO()
    with xlsxwriter.Workbook(zipped, {"in_memory": True}) as book:
        book.set_properties({"title": dictionary.title})
        bold = book.add_format({"bold": True})
        plain = book.add_format({"valign": "top"})
        prose = book.add_format({"valign": "top", "text_wrap": True, "num_format": "@"})
        share = book.add_format({"valign": "top", "num_format": "0.0%"})
        for title, columns, records in _sheets(dictionary):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for place, name in enumerate(columns):
                cells = [record[name] for record in records]
                texts = [name, *(cell for cell in cells if isinstance(cell, str))]
                sheet.set_column(place, place, min(max(7, *map(len, texts)) + 3, _WIDEST))
                write_text(sheet, 0, place, name, bold)
                for row, cell in enumerate(cells, 1):
                    if isinstance(cell, str):
                        write_text(sheet, row, place, cell, prose)
                    elif cell is not None:
                        sheet.write_number(row, place, cell, share if name in _SHARES else plain)
    path.write_bytes(zipped.getvalue())
