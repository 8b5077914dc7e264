"""`parvec export`: what can be written, and by what."""

from collections.abc import Sequence
from pathlib import Path

from xopen import xopen

from parvec.engine.engine import Engine
from parvec.engine.label_files import labels_with_text
from parvec.engine.whole_dictionary import dictionary_rows
from parvec.errors import UsageError, unknown
from parvec.interchange.exporting import export_lm, export_subvecs
from parvec.output.destination import checked, whole_file
from parvec.output.formats import ENTRY_WRITERS, check_format, write_rows
from parvec.query.scanner import Piece
from parvec.schema.scripts import VIEWS

_WRITERS = {"lm": export_lm, "subvecs": export_subvecs}


def export(
    engine: Engine, table: str, output: str, text_format: str | None, show: Sequence[str]
) -> None:
    if show and table != "dictionary":
        raise UsageError("--show is for the dictionary")
    if table == "dictionary":
        extensions = [writer.extension for writer in ENTRY_WRITERS]
        if Path(output).suffix.lower() not in extensions and text_format not in ("csv", "tsv"):
            hint = f"end its name with one of {', '.join(extensions)}"
            raise UsageError(f"a dictionary cannot be written as {output}", hint)
        check_format(output, text_format)
        checked(output)
        write_rows(dictionary_rows(engine, show), output, text_format)
    elif table in _WRITERS:
        with whole_file(output) as draft, xopen(draft, "wb", threads=0) as file:
            _WRITERS[table](engine.database, file)
    elif table == "labels":
        check_format(output, text_format)
        write_rows(labels_with_text(engine), output, text_format)
    elif table in VIEWS:
        check_format(output, text_format)
        rows = engine.run(Piece(f"FROM {table}", 0, None, False, False)).rows
        assert rows is not None
        write_rows(rows, output, text_format)
    else:
        raise unknown("table", table, (*VIEWS, *_WRITERS, "dictionary"))
