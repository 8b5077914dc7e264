"""Writes a store's model and vectors in the formats of other programs."""

from collections.abc import Iterator
from typing import IO

from parvec.interchange.subvecs import Instance
from parvec.models.corpus import Stored
from parvec.models.registry import kind_of
from parvec.progress import Progress
from parvec.store.database import Database

_CONTEXTS_AT_ONCE = 20_000


def export_lm(database: Database, file: IO[bytes]) -> None:
    with Progress("Writing the model"):
        kind_of(database.manifest).write_arpa(Stored(database.folder, database.manifest), file)


def export_subvecs(database: Database, file: IO[bytes]) -> None:
    """An item line and a line of probabilities for each context, a target after another."""
    database.load()
    groups = database.rows(
        """SELECT list(_target) FROM (
            SELECT _target, sum(count(*)) OVER (ORDER BY _target) // ? AS part
            FROM _vectors GROUP BY _target)
        GROUP BY part ORDER BY part""",
        [_CONTEXTS_AT_ONCE],
    )
    with Progress("Writing vectors", database.manifest.rows("vectors")) as progress:
        for (targets,) in groups:
            for text in _records(database, targets):
                file.write(text.encode())
                progress.advance()


def _records(database: Database, targets: list[str]) -> Iterator[str]:
    rows = database.rows(
        """SELECT _target, _context, _position_of(_context) - _first, _tokens, entries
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
