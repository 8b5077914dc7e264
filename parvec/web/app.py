"""Which address is which view, and how a visitor waits for one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from starlette.applications import Starlette
from starlette.datastructures import FormData, QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from parvec import Interrupted, ParvecError, frontend
from parvec.progress import size_text
from parvec.web import phrasing, uploads
from parvec.web.assets import asset
from parvec.web.site import Site
from parvec.web.views import (
    building,
    documents,
    downloads,
    finishing,
    groups,
    home,
    labelling,
    lines,
    review,
    sentence,
    statement,
    word,
)
from parvec.web.visit import Visit, page
from parvec.web.work import Job

View = Callable[[Visit], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

PAGES: dict[str, View] = {
    "/": home.home,
    "/search": home.search,
    "/word": word.entry,
    "/collocates": word.collocates,
    "/lines": lines.concordance,
    "/line": lines.line,
    "/review": review.review,
    "/finish": finishing.finish,
    "/documents": documents.documents,
    "/document": documents.document,
    "/history": labelling.history,
    "/sentence": sentence.sentence,
    "/groups": groups.groups,
    "/statement": statement.show,
    "/download": downloads.download,
}
# For our scripts, which wait for as long as it takes.
PARTS: dict[str, View] = {
    "/complete": home.complete,
    "/review-senses": review.senses,
    "/review-lines": review.lines,
}
CHANGES: dict[str, View] = {
    "/label": labelling.label,
    "/edit": finishing.edit,
    "/undo": labelling.undo,
    "/redo": labelling.redo,
    "/statement": statement.run,
    "/correct": documents.correct,
    "/remove": documents.remove,
}
UPLOADS: dict[str, View] = {
    "/build": building.build,
    "/add": documents.add,
    "/load-labels": documents.load_labels,
    "/load-dictionary": documents.load_dictionary,
}
CHANGES |= UPLOADS
_PATIENCE_SECONDS = 1.0  # after which a page shows its progress instead
_POLL_SECONDS = 0.3
_FORM_BYTES, _FORM_FIELDS = 2 * 10**6, 20_000


def application(site: Site) -> Starlette:
    routes = [
        *(Route(path, _showing(view)) for path, view in PAGES.items()),
        *(Route(path, _part(view)) for path, view in PARTS.items()),
        *(Route(path, _changing(view), methods=["POST"]) for path, view in CHANGES.items()),
        Route("/work", _work),
        Route("/progress", _progress),
        Route("/cancel", _cancel, methods=["POST"]),
        Route("/static/{name}", asset),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refused, 500: _broken})
    app.state.site = site
    return app


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def _showing(view: View) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        site, given = _site(request), request.query_params
        if site.building:
            return RedirectResponse(site.building.address, 303)
        address = phrasing.address(request.url.path, given.multi_items(), token=None)
        chosen = view if site.is_built() else building.offer
        job = site.jobs.at(address) or _start(request, chosen, given, FormData(), address)
        if _wants_json(request):  # a script that will follow the job
            return JSONResponse({"job": job.id})
        return await _response_or_progress(site, job)

    return endpoint


def _part(view: View) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        job = _start(request, view, request.query_params, FormData())
        await _finishes(job, None)
        return _site(request).jobs.take(job)

    return endpoint


def _changing(view: View) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        site = _site(request)
        form = await _form(request, uploads.MOST_BYTES if view in UPLOADS.values() else _FORM_BYTES)
        texts = QueryParams([(k, v) for k, v in form.multi_items() if isinstance(v, str)])
        job = _start(request, view, texts, form)
        if view is not statement.run or frontend.changes_labels(texts.get("q", "")):
            asyncio.wrap_future(job.response).add_done_callback(lambda _: site.jobs.outdate())
        is_done = await _finishes(job, None if _wants_json(request) else _PATIENCE_SECONDS)
        return site.jobs.take(job) if is_done else RedirectResponse(job.address, 303)

    return endpoint


async def _form(request: Request, most_bytes: int) -> FormData:
    """The server holds a body to the length that it states."""
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "the request must state its length")
    if int(length) > most_bytes:
        hint = "`parvec ingest` in a terminal takes files of any size"
        raise HTTPException(413, f"the page takes at most {size_text(most_bytes)} at once; {hint}")
    return await request.form(
        max_files=uploads.MOST_FILES, max_fields=_FORM_FIELDS, max_part_size=_FORM_BYTES
    )


def _wants_json(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


def _start(
    request: Request, view: View, given: QueryParams, form: FormData, address: str | None = None
) -> Job:
    site = _site(request)

    def work(job: Job) -> Response:
        with ExitStack() as held:
            visit = Visit(site, job, request.url.path, given, form, held, _wants_json(request))
            try:
                return view(visit)
            except Interrupted:
                if job.failure or visit.wants_json:
                    return _failure(request, job.failure or ParvecError("it was cancelled"), 400)
                return page(site, "cancelled.html", again=address, running=[])
            except ParvecError as error:
                return _failure(request, error, 400)

    return site.jobs.start(work, address)


async def _finishes(job: Job, seconds: float | None) -> bool:
    done, _ = await asyncio.wait([asyncio.wrap_future(job.response)], timeout=seconds)
    return bool(done)


async def _response_or_progress(site: Site, job: Job) -> Response:
    if await _finishes(job, _PATIENCE_SECONDS):
        return site.jobs.take(job)
    return page(site, "working.html", 202, job=job, running=[])


async def _work(request: Request) -> Response:
    site = _site(request)
    if (job := site.jobs.with_id(request.query_params.get("job"))) is None:
        return RedirectResponse("./", 303)
    return await _response_or_progress(site, job)


async def _progress(request: Request) -> Response:
    job = _site(request).jobs.with_id(request.query_params.get("job"))
    if job and job.cancelled:
        job.cancel()
    if job is None or await _finishes(job, _POLL_SECONDS):
        is_file = job and not job.response.exception() and downloads.is_file(job.response.result())
        ending = {"isCancelled": job.cancelled, "notes": job.notes} if job else {}
        return JSONResponse({"ended": True, "isFile": bool(is_file), **ending})
    stage = job.stage
    return JSONResponse(
        {
            "ended": False,
            "doing": "Stopping" if job.cancelled else stage.label if stage else job.doing,
            "share": min(stage.done / stage.total, 1) if stage and stage.total else None,
            "seconds": round(job.seconds),
            "left": job.seconds_left,
            "statement": job.statement,
        }
    )


async def _cancel(request: Request) -> Response:
    if job := _site(request).jobs.with_id(request.query_params.get("job")):
        job.cancel()
    if _wants_json(request):
        return JSONResponse({})
    return RedirectResponse(job.address if job else "./", 303)


def _failure(request: Request, error: ParvecError, status: int) -> Response:
    if _wants_json(request):
        return JSONResponse({"error": str(error)}, status)
    return page(_site(request), "failed.html", status, error=error, statement="")


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    reason = "there is no such page" if error.status_code == 404 else error.detail
    return _failure(request, ParvecError(reason), error.status_code)


async def _broken(request: Request, error: Exception) -> Response:
    hint = "the terminal in which `parvec serve` runs has the details"
    return _failure(request, ParvecError("parvec has a fault", hint), 500)
