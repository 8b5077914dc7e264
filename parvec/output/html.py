"""A result as one HTML file, which needs no network and runs no script."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from parvec.escapes import visible
from parvec.output.charts import chart_of, has_chart
from parvec.output.dictionaries.entries import dictionary_of, percent
from parvec.output.drawing import MOST_BARS
from parvec.output.inline import inline_svg
from parvec.output.paragraphs import for_reading
from parvec.output.rows import Rows, rounded, unique_names

if TYPE_CHECKING:
    from jinja2 import Environment

_PAGES = {"ENTRY": "entry.html"}


@cache
def html_templates(*packages: str) -> "Environment":
    """The folders `templates` of these packages, and then ours. All that they print is escaped.

    `parts.html` has the macros from which a page is made, and `style.css` its style.
    """
    import jinja2

    loaders = [jinja2.PackageLoader(package) for package in (*packages, "parvec.output")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters |= {"cell": _cell, "percent": percent, "thousands": "{:,}".format}
    environment.filters |= {"direction": _direction, "table_direction": _table_direction}
    environment.globals |= {"inline_svg": inline_svg, "most_bars": MOST_BARS}
    return environment


def page(rows: Rows) -> Iterator[str]:
    if has_chart(rows):
        rows = replace(rows, batches=list(rows.batches))
    names = unique_names(rows.schema.names)
    records = (dict(zip(names, row, strict=True)) for row in rows.tuples())
    first = list(islice(records, 1))
    template = html_templates().get_template(_PAGES.get(rows.verb or "", "result.html"))
    return template.generate(
        title=" ".join(rows.title.split()),
        about=rows.about,
        names=names,
        first=first,
        records=chain(first, records),
        chart=chart_of(rows),
    )


def dictionary_page(rows: Rows) -> Iterator[str]:
    template = html_templates().get_template("dictionary.html")
    return template.generate(title=rows.title, dictionary=dictionary_of(rows))


def _printable(value: Any) -> Any:
    """HTML has no way to write a control character. Markup is a subclass, and passes."""
    return visible(value, keep="\n\t") if type(value) is str else value


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return rounded(value) if isinstance(value, float) else for_reading(value, between=" · ")


def _direction(text: str | None) -> str:
    """That of the text's first letter, as HTML's `dir` has it."""
    classes = map(unicodedata.bidirectional, text or "")
    return "ltr" if next((c for c in classes if c in ("L", "R", "AL")), "L") == "L" else "rtl"


def _table_direction(records: Sequence[Mapping[str, Any]]) -> str:
    """Lines run across three columns, so their table must run the way that they do."""
    first = records[0] if records else {}
    is_line = {"before", "target", "after"} <= first.keys()
    return _direction(_cell(first["target"])) if is_line else "ltr"
