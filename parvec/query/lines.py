"""The SQL for a headword's lines, and for the documents."""

from parvec.query.plan import Basis
from parvec.query.question import Headword
from parvec.query.sql import Sql, call, fill
from parvec.query.user_sql import Expression, with_fields


def lines(headword: Headword, *uses: Expression | None, where: Expression | None = None) -> Sql:
    """The headword's occurrences that pass WHERE, with their text if any of the SQL uses it."""
    parts = [part for part in (*uses, where) if part]
    text = any(part.reads_text for part in parts)
    found = call("_lines", headword.argument, text, _of=headword.lemma)
    query = fill("SELECT * FROM :lines", lines=found)
    query = with_fields(query, {name for part in parts for name in part.fields})
    return query.where(where.sql) if where else query


def documents(*uses: Expression | None, where: Expression | None = None) -> Sql:
    """The documents in which a line could pass WHERE."""
    fields = {name for part in (*uses, where) if part for name in part.fields}
    query = with_fields(fill("SELECT * FROM documents"), fields)
    return query.where(where.of_documents) if where else query


def counts(basis: Basis) -> Sql:
    """How many contexts take part, how many have vectors, and how many occur."""
    targets = basis.headword.targets
    if basis.matching is not None:
        occurring = fill("(SELECT count(*) FROM :lines)", lines=basis.matching)
    elif any(" " in target for target in targets):
        occurring = fill("(SELECT count(*) FROM _occurrences(:targets))", targets=targets)
    else:
        occurring = fill(
            "(SELECT sum(_count) FROM _words WHERE _word IN (SELECT unnest(:targets)))",
            targets=targets,
        )
    return fill(
        """SELECT count(*) FILTER (_reliable OR NOT :reliable), count(*), :occurring
        FROM :stored WHERE _is_among(_context, :contexts)""",
        reliable=basis.reliable,
        occurring=occurring,
        stored=call("_stored", targets, drawn=None if basis.among is None else True),
        contexts=basis.among,
    )
