"""What a view has to work with: the request's values, a session, and the templates."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from starlette.datastructures import FormData, QueryParams
from starlette.responses import HTMLResponse

from parvec import Interrupted, ParvecError, Result, Session, __version__, frontend
from parvec.web import hints, phrasing
from parvec.web.citing import citation
from parvec.web.fields import Choice, Field
from parvec.web.site import Site
from parvec.web.work import Job

MOST_ROWS = 200  # of one result on a page; a download has them all
_MOST_DIGITS = 18
_NOTICEABLE_SECONDS = 1

Row = dict[str, Any]


@dataclass
class Asked:
    """A statement, and what came of it."""

    statement: str
    result: Result | None = None
    rows: list[Row] = field(default_factory=list)
    has_more: bool = False
    error: ParvecError | None = None
    whole: str | None = None  # the statement to download, if this one gives only a page
    why: str | None = None  # the word of the result whose lines these rows are

    @cached_property
    def chart(self) -> frontend.Chart | None:
        return frontend.chart_of(self.result) if self.result and not self.has_more else None

    def download(self, kind: str, drawn: int | None = None) -> str:
        statement = self.whole or self.statement
        return phrasing.address(
            "/download", statement=statement, why=self.why, format=kind, drawn=drawn
        )


def page(site: Site, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    shared = {
        "site": site,
        "version": __version__,
        "address": phrasing.address,
        "here": "./",
        "charted": frontend.CHARTED,
        "notice": None,
        "running": [job for job in site.jobs.running() if job.seconds > _NOTICEABLE_SECONDS],
    }
    text = frontend.html_templates("parvec.web").get_template(template).render(shared | context)
    return HTMLResponse(text, status)


class Visit:
    def __init__(
        self,
        site: Site,
        job: Job,
        path: str,
        given: QueryParams,
        form: FormData,
        held: ExitStack,
        wants_json: bool,
    ) -> None:
        self.wants_json = wants_json
        self.site, self.job, self.path, self.given, self.form = site, job, path, given, form
        self._held = held  # until the view returns
        self._has_failed = False

    @cached_property
    def session(self) -> Session:
        session = self._held.enter_context(self.site.sessions.lent())
        return self._held.enter_context(self.job.using(session))

    @cached_property
    def fields(self) -> list[Field]:
        return self.site.fields(self.session)

    def choice(self, prefix: str = "") -> Choice:
        return Choice(self.fields, self.given, prefix)

    def text(self, name: str) -> str:
        return self.given.get(name, "").replace("\r\n", "\n").strip()

    def number(self, name: str, default: int) -> int:
        return self.numbers(name)[-1] if self.text(name) else default

    def numbers(self, name: str) -> list[int]:
        texts = [text.strip() for text in self.given.getlist(name)]
        for text in texts:
            if not (text.isdecimal() and len(text) <= _MOST_DIGITS):
                raise ParvecError(f'{name} must be a whole number, not "{text}"')
        return list(map(int, texts))

    def here(self, **changed: object) -> str:
        """This page's address, with some values changed."""
        return phrasing.address(self.path, self.given.multi_items(), token=None, **changed)

    def run(self, statement: str) -> Result:
        self.job.check()
        self.job.statement = statement
        return self.session.execute(statement, progress=self.job.report)

    def ask(self, statement: str, whole: str | None = None) -> Asked:
        """A failure is part of the answer, so that the rest of the page can still be shown."""
        try:
            result = self.run(statement)
            rows = result.head(MOST_ROWS + 1).rows.to_dicts()
            result.close()
        except Interrupted:
            raise
        except ParvecError as error:
            self._has_failed = True
            return Asked(statement, error=error)
        return Asked(statement, result, rows[:MOST_ROWS], len(rows) > MOST_ROWS, whole=whole)

    def why(self, ranking: Asked, word: str, most: int) -> Asked:
        """The first of the lines behind a word of a paraphrase."""
        assert ranking.result
        try:
            lines = ranking.result.why(word)
        except Interrupted:
            raise
        except ParvecError as error:
            return Asked(ranking.statement, error=error, why=word)
        rows = self.with_citations(lines.head(most).to_dicts())
        return Asked(ranking.statement, Result.of(lines), rows, len(lines) > most, why=word)

    def with_citations(self, lines: list[Row]) -> list[Row]:
        """Each line with the `citation` of its document; a typed sentence has none."""
        documents = frontend.documents_of(self.session, [line["context_id"] for line in lines])
        cited = {at: citation(self.fields, document) for at, document in documents.items()}
        return [line | {"citation": cited.get(line["context_id"], "")} for line in lines]

    def mended(self, error: ParvecError, statement: str) -> str | None:
        """The address of what the error's hint suggests."""
        return hints.mended(error, statement, self.path, self.given)

    def fragment(self, template: str, **context: Any) -> HTMLResponse:
        status = 400 if self._has_failed else 200
        return page(self.site, template, status, visit=self, here=self.here(), **context)

    def page(self, template: str, **context: Any) -> HTMLResponse:
        notice = context.pop("notice", None) or self.site.notices.pop(self.here(), None)
        others = [
            job
            for job in self.site.jobs.running()
            if job is not self.job and job.seconds > _NOTICEABLE_SECONDS
        ]
        return self.fragment(template, notice=notice, running=others, **context)
