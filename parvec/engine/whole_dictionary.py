"""`parvec export dictionary`: the entries of all the words that have senses."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from parvec.engine.engine import Engine
from parvec.engine.examples import EXAMPLES, examples_of
from parvec.engine.info import provenance
from parvec.engine.vocabulary import headwords_with_senses
from parvec.errors import ParvecError
from parvec.output.dictionaries.entries import WHOLE
from parvec.output.rows import Groups, Rows
from parvec.progress import Progress, counted, log, without_notes
from parvec.query.entry import DEFAULT_EXAMPLES
from parvec.query.syntax import Statement, Target, Typed
from parvec.senses.history import History

_TEXTS = dict.fromkeys(("headword", "sense_id", "name", "gloss", "pos"), pl.String)
_COUNTS = dict.fromkeys(("contexts", "documents", "labelled", "lines"), pl.Int64)


def dictionary_rows(engine: Engine, show: Sequence[str]) -> Rows:
    operations, database = engine.operations, engine.database
    database.load()
    if not (names := headwords_with_senses(operations)):
        hint = "ask for a word's SENSES, or run `parvec dictionary` or `parvec senses`"
        raise ParvecError("no word has senses yet", hint)
    occurring = set(operations.headwords.occurring(names))
    log.info("writing the entries of %s, at a few seconds each", counted(len(names), "word"))
    entries, groups = [], Groups()
    with Progress("Writing entries", len(names)) as progress, without_notes():
        for name in names:
            if name in occurring and operations.headwords.named(name).targets:
                statement = Statement("ENTRY", targets=[Target(name, lemma=" " not in name)])
                statement.show = list(map(Typed, show))
                rows = engine.ask(statement).rows
                assert rows is not None
                entries.append(rows.frame())
                groups = rows.groups
            else:
                entries.append(_without_lines(operations.ledger.history(name)))
            progress.advance()
    whole = Rows.of(pl.concat(entries, how="diagonal_relaxed"), WHOLE)
    title, language = f"A dictionary of {database.folder.name}", database.manifest.text.language
    return replace(whole, title=title, about=provenance(database), groups=groups, language=language)


def _without_lines(history: History) -> pl.DataFrame:
    senses = [sense for sense in history.senses if not sense.excluded]
    rows = [
        {"headword": history.written or history.headword, "sense": number, "sense_id": sense.id}
        | {"examples": examples_of({"sense_id": sense.id}, history, DEFAULT_EXAMPLES), "share": 0}
        | dict.fromkeys(_COUNTS, 0)
        | vars(sense)
        for number, sense in enumerate(senses, 1)
    ]
    return pl.DataFrame(
        rows, {**_TEXTS, **_COUNTS, "sense": pl.Int32, "share": pl.Float64, "examples": EXAMPLES}
    )
