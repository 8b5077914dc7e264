"""A statement's rows as a file."""

import re
import secrets
from functools import partial
from pathlib import Path, PureWindowsPath

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from parvec import ParvecError, Progress, Result, frontend
from parvec.errors import unknown
from parvec.web.citing import cited
from parvec.web.visit import Visit

_FORMATS = ("xlsx", "csv", "parquet", "html", "svg", "pdf", "png", "xml", "json", "docx")
_LONGEST_NAME = 60
_BYTES = "application/octet-stream"  # or the type would come from Windows' registry


def download(visit: Visit) -> Response:
    """In a `format`, or else as the statement's INTO says. No name that is given is a path here.

    With `drawn`, the rows are those that the result's chart shows.
    """
    statement, kind = visit.text("statement"), visit.text("format")
    if frontend.changes_labels(statement):
        raise ParvecError("a download cannot change labels", "run the statement on its page")
    if kind and kind not in _FORMATS:
        raise unknown("format", kind, _FORMATS)
    if visit.text("dictionary"):
        return _dictionary(visit, kind or "csv")
    result = visit.run(statement)
    if word := visit.text("why"):
        result = Result.of(result.why(word))
    elif visit.text("drawn"):
        if (chart := frontend.chart_of(result)) is None:
            raise ParvecError("this result has no chart", "download it as a table")
        result = Result.of(chart.rows)
    if result.into and not kind:
        name = PureWindowsPath(result.into).name  # it knows both kinds of slash
    elif result.verb == "ENTRY" and len(result.rows):
        headword = re.sub(r"\W+", "-", result.rows["headword"][0])
        name = f"{headword[:_LONGEST_NAME]}.{kind or 'csv'}"
    else:
        words = "-".join(re.findall(r"\w+", f"{word} {statement}".lower())[:4])
        name = f"{words[:_LONGEST_NAME] or 'parvec'}.{kind or 'csv'}"
    frontend.check_output(path := visit.site.scratch / (secrets.token_hex(8) + Path(name).suffix))
    visit.job.doing = "Writing the file"
    known = len(result.notes)
    try:
        result.write(path, progress=partial(_report, visit))
    finally:
        result.close()
    visit.job.notes = result.notes[known:]
    return _sent(path, name)


def _dictionary(visit: Visit, kind: str) -> Response:
    """The entries of all the words that have senses."""
    path = visit.site.scratch / f"{secrets.token_hex(8)}.{kind}"
    visit.job.doing = "Writing the dictionary"
    show = [field.name for field in cited(visit.fields)]
    visit.session.export("dictionary", path, show=show, progress=partial(_report, visit))
    return _sent(path, f"{visit.site.folder.name}-dictionary.{kind}")


def _report(visit: Visit, stage: Progress) -> None:
    visit.job.report(stage)
    visit.job.check()


def _sent(path: Path, name: str) -> Response:
    return FileResponse(
        path, filename=name, media_type=_BYTES, background=BackgroundTask(path.unlink)
    )


def is_file(response: Response) -> bool:
    return isinstance(response, FileResponse)
