"""Compiles the statements about change of meaning: CHANGE and CHANGES."""

import re

from parvec.errors import ParvecError
from parvec.query import rankings
from parvec.query.plan import Lookup, Plan
from parvec.query.settings import Method
from parvec.query.sql import Sql, call, fill, limited, verbatim, with_tables
from parvec.query.syntax import Statement, Typed
from parvec.query.words import only_target

DEFAULT_TOP = 20
MIN_CONTEXTS = 20
_OF_A_LINE = re.compile(r"(?i)\b(before|after|target|lemma|pos|context_id|sentence_id)\b")


def _of_documents(part: Typed | None) -> Sql | None:
    """The user's SQL, if it is about documents alone."""
    if part is None or _OF_A_LINE.search(re.sub(r"'[^']*'", "", part.text)):
        return None
    return verbatim(part)


def change(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    if statement.by is None:
        raise ParvecError(
            "CHANGE needs BY and what to group by", "as in: CHANGE power BY year // 50"
        )
    headword = lookup.headword(only_target(statement))
    against = statement.against.text.lower() if statement.against else "rest"
    reference = statement.against if against not in ("rest", "previous") else None
    labels = fill(
        """SELECT context_id AS _context, document_id AS _document, :by AS _bucket,
            coalesce(CAST(:reference AS BOOLEAN), FALSE) AS _reference FROM :lines""",
        by=verbatim(statement.by),
        reference=verbatim(reference) if reference else False,
        lines=rankings.lines(headword, statement.by, reference, where=statement.where),
    )
    # A bucket of documents has its own size; a bucket of lines is measured against all the text.
    by = _of_documents(statement.by)
    query = fill(
        """SELECT bucket, distance, noise, p, contexts, documents, 1e6 * _hits / _tokens AS per_million, gained, lost
        FROM :change
        JOIN (SELECT _bucket AS bucket, count(*) AS _hits FROM _labels GROUP BY _bucket) USING (bucket)
        LEFT JOIN (
            SELECT :by AS _sized, sum(_size) AS _tokens FROM _sized_documents() WHERE :where GROUP BY 1
        ) ON :matches ORDER BY bucket""",
        change=call(
            "_change",
            headword.argument,
            "_labels",
            "reference" if reference else against,
            **method.only("shuffles"),
        ),
        by=by or "all",
        where=_of_documents(statement.where) or True,
        matches=fill("_sized = bucket") if by else True,
    )
    plan = Plan(with_tables(query, _labels=labels), vectors=headword.targets)
    among = rankings.among(headword, statement.where)
    plan.basis = lambda: rankings.basis(
        headword, Method("", "", settings={"reliable": False}), among
    )
    return plan


def changes(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    if not statement.between:
        raise ParvecError(
            "CHANGES needs two conditions",
            "as in: CHANGES BETWEEN (year < 1900) AND (year >= 1950)",
        )
    for part in (*statement.between, statement.where):
        if part and not _of_documents(part):
            raise ParvecError(
                "CHANGES compares documents, so it sees only their metadata", span=part.span
            )
    sides = fill(
        """SELECT document_id AS _document, coalesce(CAST(:earlier AS BOOLEAN), FALSE) AS _earlier,
            coalesce(CAST(:later AS BOOLEAN), FALSE) AS _later FROM documents WHERE :where""",
        earlier=verbatim(statement.between[0]),
        later=verbatim(statement.between[1]),
        where=_of_documents(statement.where) or True,
    )
    fewest = method.settings.get("min_contexts", MIN_CONTEXTS)
    query = fill(
        "SELECT * FROM _changes('_sides', :fewest) ORDER BY score DESC, word", fewest=fewest
    )
    words = fill("SELECT _target FROM _comparable('_sides', :fewest)", fewest=fewest)
    return Plan(
        with_tables(limited(query, statement.top or DEFAULT_TOP), _sides=sides),
        vectors_of=with_tables(words, _sides=sides.copy()),
    )
