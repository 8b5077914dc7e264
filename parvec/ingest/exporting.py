"""Writes a store's model and vectors in the formats of other programs."""

from collections.abc import Iterator
from typing import IO

from parvec.errors import ParvecError
from parvec.ingest.ngram_files import export_arpa
from parvec.ingest.subvecs import Instance
from parvec.progress import Progress
from parvec.store.database import Database
from parvec.store.files import read_frame

_CONTEXTS_AT_ONCE = 20_000


def export_lm(database: Database, file: IO[bytes]) -> None:
    manifest = database.manifest
    if manifest.model is None or manifest.model.kind not in ("ngram", "arpa"):
        raise ParvecError(
            "only a model that parvec estimated, or read from ARPA, can be written as ARPA"
        )
    vocabulary = read_frame(database.path(manifest.of("fillers")[0]))["word"]
    with Progress("Writing the model"):
        export_arpa(file, vocabulary, [database.path(table) for table in manifest.of("ngrams")])


def export_subvecs(database: Database, file: IO[bytes]) -> None:
    """An item line and a line of probabilities for each context, a target after another."""
    database.load()
    groups = database.rows(
        f"""SELECT list(_target) FROM (
            SELECT _target, sum(count(*)) OVER (ORDER BY _target) // {_CONTEXTS_AT_ONCE} AS part
            FROM _vectors GROUP BY _target)
        GROUP BY part ORDER BY part"""
    )
    with Progress("Writing vectors", database.manifest.rows("vectors")) as progress:
        for (targets,) in groups:
            for text in _records(database, targets):
                file.write(text.encode())
                progress.advance()


def _records(database: Database, targets: list[str]) -> Iterator[str]:
    rows = database.rows(
        """SELECT _target, _context, _context % 1000000000000 - _first, _tokens, entries
        FROM (
            SELECT _target, _context, string_agg(
                printf('%s %.8g', _word, exp(_logprob)), chr(9) ORDER BY _logprob DESC, _word) AS entries
            FROM _entries($1) GROUP BY _target, _context)
        LEFT JOIN _occurrences($1) USING (_target, _context) LEFT JOIN _sentences USING (_sentence)
        ORDER BY _target, _context""",
        [targets],
    )
    for target, context_id, position, tokens, entries in rows:
        name, length = (
            target.replace(" ", "_"),
            target.count(" ") + 1,
        )  # a phrase is one token there
        tokens = [*tokens[:position], name, *tokens[position + length :]] if tokens else [name]
        yield f"{Instance(name, str(context_id), position or 0, tokens).line()}\n{entries}\n"
