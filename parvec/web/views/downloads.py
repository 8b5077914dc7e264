"""A statement's rows as a file."""

import re
import secrets
from pathlib import Path, PureWindowsPath

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from parvec import ParvecError, Result, frontend
from parvec.errors import unknown
from parvec.web.visit import MOST_ROWS, Visit

_FORMATS = ("xlsx", "csv", "parquet", "html", "svg")
_LONGEST_NAME = 60
_BYTES = "application/octet-stream"  # or the type would come from Windows' registry


def download(visit: Visit) -> Response:
    """In a `format`, or else as the statement's INTO says. No name that is given is a path here."""
    statement, kind = visit.text("statement"), visit.text("format")
    if frontend.changes_labels(statement):
        raise ParvecError("a download cannot change labels", "run the statement on its page")
    if kind and kind not in _FORMATS:
        raise unknown("format", kind, _FORMATS)
    result = visit.run(statement)
    if word := visit.text("why"):
        result = Result.of(result.why(word))
    if result.into and not kind:
        name = PureWindowsPath(result.into).name  # it knows both kinds of slash
    else:
        words = "-".join(re.findall(r"\w+", f"{word} {statement}".lower())[:4])
        name = f"{words[:_LONGEST_NAME] or 'parvec'}.{kind or 'csv'}"
    frontend.check_output(path := visit.site.scratch / (secrets.token_hex(8) + Path(name).suffix))
    visit.job.doing = "Writing the file"
    if kind == "svg":
        _draw(result, statement, path)
    else:
        result.write(path)
    return FileResponse(
        path, filename=name, media_type=_BYTES, background=BackgroundTask(path.unlink)
    )


def is_file(response: Response) -> bool:
    return isinstance(response, FileResponse)


def _draw(result: Result, statement: str, path: Path) -> None:
    """The chart as the page has it, which needs no matplotlib."""
    template = frontend.html_templates("parvec.web").get_template("chart.svg")
    rows = result.head(MOST_ROWS).rows.to_dicts()
    result.close()
    chart = template.render(rows=rows, result=result, title=" ".join(statement.split()))
    if not chart.strip():
        raise ParvecError("this result has no chart", "download it as a table")
    path.write_text(chart, encoding="utf-8")
