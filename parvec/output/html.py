"""A result as one HTML file, which needs no network and runs no script."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from parvec.escapes import visible
from parvec.output import html_charts
from parvec.output.rows import Rows, as_text, unique_names

if TYPE_CHECKING:
    from jinja2 import Environment

_PAGES = {"ENTRY": "entry.html"}


@cache
def templates() -> "Environment":
    """`parts.html` has the macros from which a page is made. All that they print is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters |= {"cell": _cell, "percent": _percent, "thousands": "{:,}".format}
    environment.globals |= {"course_chart": html_charts.course_chart}
    return environment


def page(rows: Rows) -> Iterator[str]:
    names = unique_names(rows.schema.names)
    records = (dict(zip(names, row, strict=True)) for row in rows.tuples())
    template = templates().get_template(_PAGES.get(rows.verb or "", "result.html"))
    return template.generate(
        title=" ".join(rows.title.split()),
        about=rows.about,
        names=names,
        records=records,
        bar=html_charts.barred_column(rows),
    )


def _printable(value: Any) -> Any:
    """HTML has no way to write a control character. Markup is a subclass, and passes."""
    return visible(value, keep="\n\t") if type(value) is str else value


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.4g}" if _is_small(value) else as_text(value)


def _is_small(value: Any) -> bool:
    return isinstance(value, float) and abs(value) < 10_000


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
