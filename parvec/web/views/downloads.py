"""A statement's rows as a file."""

import re
import secrets
from pathlib import Path, PureWindowsPath

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from parvec import ParvecError, Progress, Result, frontend
from parvec.errors import unknown
from parvec.web.visit import Visit

_FORMATS = ("xlsx", "csv", "parquet", "html", "svg", "pdf", "png")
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
    result = visit.run(statement)
    if word := visit.text("why"):
        result = Result.of(result.why(word))
    elif visit.text("drawn"):
        if (chart := frontend.chart_of(result)) is None:
            raise ParvecError("this result has no chart", "download it as a table")
        result = Result.of(chart.rows)
    if result.into and not kind:
        name = PureWindowsPath(result.into).name  # it knows both kinds of slash
    else:
        words = "-".join(re.findall(r"\w+", f"{word} {statement}".lower())[:4])
        name = f"{words[:_LONGEST_NAME] or 'parvec'}.{kind or 'csv'}"
    frontend.check_output(path := visit.site.scratch / (secrets.token_hex(8) + Path(name).suffix))
    visit.job.doing = "Writing the file"

    def report(stage: Progress) -> None:
        visit.job.report(stage)
        visit.job.check()

    known = len(result.notes)
    try:
        result.write(path, progress=report)
    finally:
        result.close()
    visit.job.notes = result.notes[known:]
    return FileResponse(
        path, filename=name, media_type=_BYTES, background=BackgroundTask(path.unlink)
    )


def is_file(response: Response) -> bool:
    return isinstance(response, FileResponse)
