"""How a line names its source."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from parvec.usual_fields import AUTHORS, TITLES, first_of
from parvec.web.fields import Field


def cited(fields: list[Field]) -> list[Field]:
    """The few fields that say where a line is from."""
    named = {field.name.lower(): field for field in fields}
    usual = [named[name] for name in (first_of(AUTHORS, named), first_of(TITLES, named)) if name]
    varying = [field for field in fields if field.is_offered and field.values]
    telling = sorted(varying, key=lambda field: field.name.lower() == "id")[:1]
    source = [field for field in fields if field.is_source]
    dates = [field for field in fields if field.is_date][:1]
    return [*(usual or telling or source), *dates]


def citation(fields: list[Field], document: Mapping[str, Any]) -> str:
    """A document that has none of those fields but its date is named by its file."""
    known = [field for field in cited(fields) if document[field.name] not in (None, "")]
    names = [str(document[f.name]) for f in known if not (f.is_date or f.is_source)]
    dates = [str(document[field.name]) for field in known if field.is_date]
    file = PureWindowsPath(document["source"] or "").name  # it knows both kinds of slash
    return ", ".join(filter(None, [*(names or [file]), *dates]))
