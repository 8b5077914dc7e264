"""The sentence, place and source of stored lines, by which their labels find them again."""

from collections.abc import Collection

from parvec.schema.scripts import TEXT
from parvec.schema.steps import Anchor
from parvec.store.database import Database

_ANCHORS = """
    WITH _asked AS (
        SELECT _id, _position_of(_id) AS _from, _from + _length_of(_id) - 1 AS _to
        FROM unnest($1::BIGINT[]) t(_id)),
    _ends AS MATERIALIZED (
        FROM _located('occurrences')
        SEMI JOIN (SELECT unnest(list(_from) || list(_to)) AS _context FROM _asked) USING (_context))
    SELECT _id, d.source, array_to_string(_tokens[_from - _first + 1 : _to - _first + 1], ' '), _text, a._start, z._end
    FROM _asked JOIN _ends a ON a._context = _from JOIN _ends z ON z._context = _to
    JOIN _sentences s ON s._sentence = a._sentence
    JOIN (SELECT document_id, source FROM documents) d ON d.document_id = a._document ORDER BY _id"""


def anchors_of(database: Database, lines: Collection[int]) -> list[Anchor]:
    """For those of the lines that the store has the text of."""
    if not lines:
        return []
    database.load(*TEXT)
    return [Anchor(*row) for row in database.rows(_ANCHORS, [str(list(lines))])]
