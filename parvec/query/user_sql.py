"""The SQL that a user writes after WHERE, BY and the like: which columns it names, and whose.

It is parsed only to learn that. DuckDB is given it as it was typed, and judges it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from parvec.errors import ParvecError, Span, did_you_mean
from parvec.progress import log
from parvec.query.question import Lookup
from parvec.query.sql import Sql, column, fill, render, verbatim
from parvec.query.syntax import Typed
from parvec.schema.lines import LINE_COLUMNS

DOCUMENT = "document"  # as in document.score, which is always the metadata field
_TEXT = {"before", "target", "after"}
_OF_A_LINE = set(LINE_COLUMNS) - {"score"}  # a line gets its score after WHERE and BY have seen it
_NUMBER_OR_DATE = re.compile(r"-?\d[\d.,:/ T-]*")
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)


@dataclass(frozen=True)
class Expression:
    sql: Sql
    line_columns: set[str]
    fields: set[str]  # those that it names as document.field
    # What it asks of a document, which holds for every document that has a line to pass it.
    of_documents: Sql

    @property
    def reads_text(self) -> bool:
        return bool(self.line_columns & _TEXT)


def read(typed: Typed | None, lookup: Lookup) -> Expression | None:
    return None if typed is None else expression(typed, lookup)


def expression(typed: Typed, lookup: Lookup) -> Expression:
    """The one way by which a user's SQL enters a statement's."""
    found = _expression(typed, lookup)
    lookup.check_sql(found.sql, typed)
    if found.of_documents is not found.sql:  # sqlglot wrote it, and may read text otherwise
        lookup.check_sql(found.of_documents, typed)
    return found


def _expression(typed: Typed, lookup: Lookup) -> Expression:
    text, fields = _with_fields_quoted(typed, lookup)
    sql = verbatim(text)
    try:
        tree = sqlglot.parse_one(text, dialect="duckdb")
    except (SqlglotError, RecursionError):  # DuckDB may know more, so any word may be a column
        columns = {token.text.lower() for token in _tokens(text)} & _OF_A_LINE
        return Expression(sql, columns, fields, exp.true() if columns else sql)
    _check_comparisons(tree, typed, lookup)
    columns = set(_line_columns(tree, lookup))
    for name in sorted(columns & {named.name.lower() for named in _names(tree)}):
        warn_if_misleading(name, lookup)
    return Expression(sql, columns, fields, _of_documents(tree, True, lookup) if columns else sql)


def _check_comparisons(tree: Sql, typed: Typed, lookup: Lookup) -> None:
    """Text is compared letter by letter, so that '25/11/97' comes after '2000-01-01'."""
    for comparison in tree.find_all(*_ORDERINGS, exp.EQ, exp.NEQ):
        sides = [side.unnest() for side in comparison.iter_expressions()]
        names = [side.name.lower() for side in sides if isinstance(side, exp.Column)]
        values = [side.name for side in sides if side.is_string]
        values = list(filter(_NUMBER_OR_DATE.fullmatch, values))
        if not (names and values) or names[0] in LINE_COLUMNS or comparison.parent_select:
            continue
        if (field := names[0].removeprefix(f"{DOCUMENT}.")) not in lookup.text_fields():
            continue
        is_date = re.match(r"\d{4}-\d\d-\d\d", values[0])
        reason = f"the field {field} is text, so it is compared with '{values[0]}' letter by letter"
        if isinstance(comparison, _ORDERINGS):
            raise ParvecError(
                reason,
                f"correct its values with `parvec metadata`, or write try_cast({names[0]} AS "
                f"{'DATE' if is_date else 'DOUBLE'}); to compare it as text, write {names[0]}::TEXT",
                typed.span,
            )
        if is_date:
            log.warning("%s", reason)


def both(one: Expression | None, other: Expression) -> Expression:
    if one is None:
        return other
    return Expression(
        exp.and_(one.sql, other.sql),
        one.line_columns | other.line_columns,
        one.fields | other.fields,
        exp.and_(one.of_documents, other.of_documents),
    )


def warn_if_misleading(name: str, lookup: Lookup) -> None:
    """Of a line's column that hides a field."""
    if name in lookup.columns("documents"):
        log.warning("%s is the line's own column; the metadata field is document.%s", name, name)


def field_named(name: str, span: Span | None, lookup: Lookup) -> str:
    fields = lookup.columns("documents")
    if name.lower() not in fields:
        hint = did_you_mean(name, fields) or "DESCRIBE documents lists the fields"
        raise ParvecError(f'the documents have no field "{name}"', hint, span)
    return name.lower()


def with_fields(rows: Sql, fields: set[str]) -> Sql:
    """Rows that have a `document_id`, with a column "document.field" for each of these."""
    if not fields:
        return rows
    named = (exp.alias_(column(name), f"{DOCUMENT}.{name}", quoted=True) for name in sorted(fields))
    return fill(
        "SELECT * FROM :rows LEFT JOIN :fields USING (document_id)",
        rows=rows,
        fields=fill("SELECT document_id FROM documents").select(*named),
    )


def _tokens(text: str) -> list[Token]:
    try:
        return [t for t in sqlglot.tokenize(text, "duckdb") if t.token_type != TokenType.STRING]
    except SqlglotError:
        return []


def _with_fields_quoted(typed: Typed, lookup: Lookup) -> tuple[str, set[str]]:
    """The text with each document.field as one name, and those fields."""
    tokens = _tokens(typed.text)
    words = [token.text.lower() for token in tokens] + ["", "", ""]
    owners = [i for i in range(len(tokens) - 2) if words[i : i + 2] == [DOCUMENT, "."]]
    if words.count(DOCUMENT) > len(owners) and DOCUMENT not in lookup.columns("documents"):
        return typed.text, set()  # it is the user's own name for a table
    text, fields = typed.text, set()
    for i in reversed(owners):
        if words[i + 3] != "(":  # a function of a field that is called "document"
            start, end = tokens[i].start, tokens[i + 2].end + 1
            span = typed.span and (typed.span[0] + start, typed.span[0] + end)
            fields.add(name := field_named(words[i + 2], span, lookup))
            text = text[:start] + render(column(f"{DOCUMENT}.{name}")) + text[end:]
    return text, fields


def _names(tree: Sql) -> list[Sql]:
    """What may be columns, as in `before` and `before.lower()`."""
    found = tree.find_all(exp.Identifier)
    return [name for name in found if isinstance(name.parent, exp.Column | exp.Dot)]


def _line_columns(tree: Sql, lookup: Lookup) -> Iterator[str]:
    if tree.find(exp.Columns):
        yield from _TEXT
    for named in _names(tree):
        name = named.name.lower()
        if name in _OF_A_LINE and not _is_a_subquerys(named, lookup):
            yield name


def _is_a_subquerys(named: Sql, lookup: Lookup) -> bool:
    query = named.parent_select
    tables = query.find_all(exp.Table) if query else ()
    return any(named.name.lower() in lookup.columns(table.name.lower()) for table in tables)


def _of_documents(condition: Sql, favourable: bool, lookup: Lookup) -> Sql:
    """The condition, with each test of a line taken to turn out in its favour."""
    if isinstance(condition, exp.And | exp.Or):
        left, right = (
            _of_documents(side, favourable, lookup) for side in condition.iter_expressions()
        )
        return exp.Paren(this=type(condition)(this=left, expression=right))
    if isinstance(condition, exp.Not):
        return exp.not_(_of_documents(condition.this, not favourable, lookup))
    if isinstance(condition, exp.Paren):
        return _of_documents(condition.this, favourable, lookup)
    if any(_line_columns(condition, lookup)):
        return exp.convert(favourable)
    return exp.Paren(this=condition.copy())
