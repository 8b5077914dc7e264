"""What CHANGE and CHANGES share: who wrote each document, and how far to trust the model."""

from parvec.progress import log
from parvec.query import user_sql
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, column, fill, setting_value
from parvec.query.syntax import Statement

_USUAL_UNIT = "author"
VERDICT = "change, changed, chance, gained_sense, gained_line, lost_sense, lost_line"


def authors(statement: Statement, ranker: Ranker, lookup: Lookup) -> Sql:
    """Each `_document`, with the first one by the same `_author`; itself, if that is unknown."""
    if "unit" in ranker.settings:
        span = next(s.span for s in statement.settings if s.name.text.lower() == "unit")
        field = setting_value(
            "unit", column(user_sql.field_named(ranker.settings["unit"], span, lookup))
        )
    else:
        field = column(_USUAL_UNIT if _USUAL_UNIT in lookup.columns("documents") else "document_id")
    return fill(
        """SELECT document_id AS _document,
            CASE WHEN :field IS NULL THEN document_id ELSE min(document_id) OVER (PARTITION BY :field) END AS _author
        FROM documents""",
        field=field,
    )


def note_trust(lookup: Lookup) -> None:
    if not lookup.default("sees_word"):
        log.info(
            "this model sees only the words next to a slot, so it misses most changes of meaning, "
            "and may take a new turn of phrase for one: read the lines, or use a masked model"
        )
