"""The SQL for the collocates and the examples of an entry's senses."""

import polars as pl

from parvec.query import collocates, periods, user_sql
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, column, fill, literal_rows, once, with_steps
from parvec.query.syntax import Typed
from parvec.query.user_sql import Expression
from parvec.usual_fields import AUTHORS, TITLES, first_of

DEFAULT_EXAMPLES = 3
_WINDOW, _FEWEST_PAIRS = 3, 2


def parts(
    headword: Headword,
    where: Expression | None,
    ranker: Ranker,
    cited: Sql,
    candidates: pl.DataFrame,
    dated: pl.DataFrame,
) -> Sql:
    """Each `sense`'s `candidates` for examples, and its `collocates` from the `dated` lines."""
    window = ranker.settings.get("window", _WINDOW)
    query = fill(
        "SELECT sense, collocates, candidates FROM :examples FULL JOIN :company USING (sense)",
        company=call("_entry_collocates", headword.argument, "_company", _FEWEST_PAIRS),
        examples=call("_entry_candidates", headword.argument, "_counted", "_sources"),
    )
    return with_steps(
        query,
        _counted=once(literal_rows(candidates)),
        _dated=once(literal_rows(dated)),
        **collocates.pair_steps(headword, where, collocates.Counting(window, "both", False)),
        _company=collocates.of_senses("_dated"),
        _sources=cited,
    )


def sources(show: list[Typed], lookup: Lookup) -> Sql:
    """How each document is cited: by the fields of SHOW, or else by the usual ones."""
    known = lookup.columns("documents")
    fields = [
        user_sql.field_named(name.removeprefix(f"{user_sql.DOCUMENT}."), span, lookup)
        for name, span in show
    ]
    author, title = first_of(AUTHORS, known), first_of(TITLES, known)
    usual = [author, title, periods.date_field(lookup)]
    cited: list[Sql] = [column(name) for name in fields or usual if name and name in known]
    file = call(
        "parse_filename", column("source")
    )  # an entry is handed on, and its folders are not
    if not (fields or title):
        cited.insert(int(bool(author)), file.copy())
    return fill(
        "SELECT document_id, coalesce(nullif(:cited, ''), :file) AS _source FROM documents",
        file=file,
        cited=call("concat_ws", ", ", *cited),
    )
