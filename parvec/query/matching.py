"""MATCHING: a pattern as lines of its own, or as a condition on a word's lines."""

from sqlglot import exp

from parvec.query import lines, patterns, user_sql
from parvec.query.cql import read_pattern
from parvec.query.question import Headword, Lookup
from parvec.query.sql import Sql, fill, once, with_steps
from parvec.query.syntax import Statement, Typed
from parvec.query.user_sql import Expression


def matched_lines(pattern: Typed, lookup: Lookup) -> Sql:
    """The matches, with the columns of any word's lines."""
    found = patterns.matches(read_pattern(pattern), lookup)
    return with_steps(fill("SELECT * FROM _matched_lines('_found')"), _found=once(found))


def narrowed(statement: Statement, headword: Headword, lookup: Lookup) -> Expression | None:
    """The statement's WHERE; with MATCHING, also that the word starts within a match."""
    where = user_sql.read(statement.where, lookup)
    if statement.matching is None:
        return where
    among = fill("SELECT sentence_id FROM :lines", lines=lines.lines(headword))
    inside = fill(
        "_position_of(context_id) IN (SELECT unnest(range(_from, _to + 1)) FROM :found)",
        found=patterns.matches(read_pattern(statement.matching), lookup, among),
    )
    return user_sql.both(where, Expression(inside, {"context_id"}, set(), exp.true()))
