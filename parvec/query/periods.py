"""The SQL for periods: the usual ones, and the years that each group of BY covers."""

from sqlglot import exp

from parvec.query import lines
from parvec.query.question import Lookup
from parvec.query.sql import Sql, call, column, fill
from parvec.query.user_sql import Expression
from parvec.usual_fields import DATES, first_of


def date_field(lookup: Lookup) -> str | None:
    return first_of(DATES, lookup.columns("documents"))


def usual_periods(where: Expression | None, lookup: Lookup) -> Expression | None:
    """The first year of a document's period. The periods are round, and suit the documents that pass."""
    if not (date := date_field(lookup)):
        return None
    year = call("_year_in", column(date))
    width = fill(
        "(SELECT _period_years(min(:year), max(:year)) FROM :documents)",
        year=year,
        documents=lines.documents(where=where),
    )
    start = fill("(:year // :width * :width)", year=year, width=width)
    return Expression(start, set(), set(), exp.true())


def spans_of_documents(by: Expression, where: Expression | None, date: str) -> Sql:
    """Each bucket, with the first and last year of its documents."""
    return fill(
        """SELECT :by, min(:year), max(:year) FROM :documents WHERE :year IS NOT NULL GROUP BY 1""",
        by=by.sql,
        year=call("_year_in", column(date)),
        documents=lines.documents(by, where=where),
    )


def spans_of_years(by: Expression, date: str, first: int, last: int) -> Sql:
    """The same if every year had a document. DuckDB refuses it if BY needs more than the year."""
    years = fill("SELECT _year FROM range(:first, :end) AS t(_year)", first=first, end=last + 1)
    return fill(
        "SELECT :by, min(_year), max(_year) FROM :years GROUP BY 1",
        by=by.sql,
        years=years.select(column("_year").as_(date)),
    )
