"""Compiles ENTRY."""

from parvec.query import collocates, inventory, periods, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, column, fill, once, with_steps
from parvec.query.syntax import Statement, Typed
from parvec.query.words import only_target

DEFAULT_EXAMPLES = 3
_WINDOW, _FEWEST_PAIRS = 3, 2
_ENTRY = """SELECT sense, name, gloss, share, low, high, words, collocates, examples, course,
        contexts, documents, labelled, narrow, :name AS headword, :forms AS forms,
        (SELECT count(*) FROM _nodes) AS "lines", by_rule, accuracy
    FROM :listing
    LEFT JOIN :company USING (sense) LEFT JOIN :examples USING (sense)
    LEFT JOIN _entry_courses('_dated') USING (sense) ORDER BY share DESC, sense"""


def entry(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    headword = lookup.headword(only_target(statement))
    where = user_sql.read(statement.where, lookup)
    by = user_sql.read(statement.by, lookup) or periods.usual_periods(where, lookup)
    drawn, by_period = (
        samples.draw(headword, ranker, lookup, where=where, by=part, at_least=inventory.USUAL_LINES)
        for part in (None, by)
    )
    sample, dated = (inventory.with_senses(part, ranker, lookup) for part in (drawn, by_period))
    window = ranker.setting("window") if "window" in ranker.settings else _WINDOW
    most = statement.top or DEFAULT_EXAMPLES
    query = fill(
        _ENTRY,
        name=call("_as_written", headword.name),
        forms=headword.targets,
        listing=call("_sense_listing", headword.argument, "_counted", **ranker.chosen("k")),
        company=call("_entry_collocates", headword.argument, "_company", _FEWEST_PAIRS),
        examples=call("_entry_examples", headword.argument, "_counted", "_sources", most),
    )
    draws = [*sample.draws, *dated.draws]
    if statement.sense:
        own = inventory.with_senses(drawn, ranker, lookup, only=statement.sense)
        query = query.where(fill("sense IN (SELECT sense FROM :own)", own=own.rows))
        draws += own.draws
    query = with_steps(
        query,
        _counted=once(sample.rows),
        _dated=once(dated.rows),
        **collocates.pair_steps(headword, where, collocates.Counting(window, "both", False)),
        _company=collocates.of_senses("_dated"),
        _sources=_sources(statement.show, lookup),
    )
    return Plan(query, drawn=draws, basis=drawn.basis(), uses_method=False)


def _sources(show: list[Typed], lookup: Lookup) -> Sql:
    """How each document is cited: by the fields of SHOW, or else by the usual ones."""
    known = lookup.columns("documents")
    fields = [
        user_sql.field_named(name.removeprefix(f"{user_sql.DOCUMENT}."), span, lookup)
        for name, span in show
    ]
    usual = ["author", "title", periods.date_field(lookup)]
    cited: list[Sql] = [column(name) for name in fields or usual if name and name in known]
    file = call(
        "parse_filename", column("source")
    )  # an entry is handed on, and its folders are not
    if not fields and "title" not in known:
        cited.insert(int("author" in known), file.copy())
    return fill(
        "SELECT document_id, coalesce(nullif(:cited, ''), :file) AS _source FROM documents",
        file=file,
        cited=call("concat_ws", ", ", *cited),
    )
