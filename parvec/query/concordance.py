"""How lines are laid out: SHOW, SORT and AROUND."""

from collections.abc import Iterable

from sqlglot import exp

from parvec.errors import ParvecError
from parvec.query import user_sql
from parvec.query.question import Lookup
from parvec.query.sql import Sql, call, column, fill, limited, once, with_steps
from parvec.query.syntax import Statement, Typed
from parvec.schema.lines import LINE_COLUMNS

MOST_AROUND = 100  # sentences on each side
_ALWAYS_SHOWN = ("context_id", "score", "before", "target", "after")
_SORTED_BY = {
    "left": "list_reverse(_sort_words(before))",
    "right": "_sort_words(after)",
    "target": "_sort_words(target)",
    "score": "_score",
}
_NEAREST_WORD = {"left": "_closing_word(before)", "right": "_opening_word(after)"}


def named(statement: Statement) -> list[Typed]:
    """The columns that SHOW and SORT ask for."""
    keys = (key.name for key in statement.sort if key.name.text.lower() not in _SORTED_BY)
    return [*statement.show, *keys]


def sorts_by_documents(statement: Statement, lookup: Lookup) -> bool:
    """Whether SORT asks only for metadata, so that lines can be put in order without their text."""
    fields = set(lookup.columns("documents")) - {*LINE_COLUMNS, *_SORTED_BY}
    return all(key.name.text.lower() in fields for key in statement.sort)


def nearest_word(statement: Statement) -> Sql | None:
    """An order that SORT only refines, if it starts with the text on one side of the target."""
    key = statement.sort[0]
    word = _NEAREST_WORD.get(key.name.text.lower())
    return exp.Ordered(this=fill(word), desc=key.descending, nulls_first=False) if word else None


def fields_among(names: Iterable[Typed], lookup: Lookup) -> set[str]:
    """Those that are written as document.field."""
    fields = set()
    for name, span in {typed.text.lower(): typed.span for typed in names}.items():
        owner, dot, field = name.partition(".")
        if owner == user_sql.DOCUMENT and dot and name not in lookup.columns("documents"):
            fields.add(user_sql.field_named(field, span, lookup))
        elif name in LINE_COLUMNS:
            user_sql.warn_if_misleading(name, lookup)
    return fields


def counted(rows: Sql, statement: Statement) -> Sql:
    """With OFFSET, each line gets the `_total` of them all."""
    if statement.offset is None:
        return rows
    return fill("SELECT *, count(*) OVER () AS _total FROM :rows", rows=rows)


def page(ordered: Sql, statement: Statement) -> Sql:
    """The lines that TOP and OFFSET leave."""
    rows = limited(ordered, statement.top)
    return rows.offset(statement.offset, copy=False) if statement.offset else rows


def in_order(rows: Sql, statement: Statement) -> Sql:
    """`rows` are lines with a `_score`, which settles what SORT leaves open."""
    keys = [
        exp.Ordered(this=value, desc=key.descending, nulls_first=False)
        for key in statement.sort
        for value in _sorted_by(key.name)
    ]
    query = fill("SELECT * FROM :rows", rows=rows)
    ties = "_score DESC", "_position_of(context_id)"
    return query.order_by(*keys, *ties, dialect="duckdb")


def _sorted_by(typed: Typed) -> list[Sql]:
    name = typed.text.lower()
    if name in _SORTED_BY:
        return [fill(_SORTED_BY[name])]
    return [call("_key_if_text", column(name)), column(name)]


def laid_out(ordered: Sql, statement: Statement) -> Sql:
    """The columns of CONTEXTS, for lines that are in order."""
    names = dict.fromkeys(typed.text.lower() for typed in statement.show)
    shown = [column(name) for name in names if name not in _ALWAYS_SHOWN]
    if statement.offset is not None:
        shown.append(exp.alias_(column("_total"), "total"))
    if not statement.around:
        own = "context_id", "_score AS score", "before", "target", "after"
        return ordered.select(*own, *shown, append=False, dialect="duckdb")
    if statement.around > MOST_AROUND:
        hint = "the view `sentences` has whole documents"
        raise ParvecError(f"AROUND reads at most {MOST_AROUND} sentences on each side", hint)
    query = fill(
        """SELECT context_id, _score AS score, concat(_earlier, before) AS before, target,
            concat(after, _later) AS after
        FROM _in_view LEFT JOIN :around USING (context_id) ORDER BY _turn""",
        around=call("_surroundings", "_in_view", statement.around),
    )
    numbered = fill("SELECT *, row_number() OVER () AS _turn FROM :rows", rows=ordered)
    return with_steps(query.select(*shown), _in_view=once(numbered))
