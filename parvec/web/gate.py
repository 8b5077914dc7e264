"""Who may ask, and what a browser may do with the answer. Every request passes through here.

A browser sends a host's cookies to all its ports, but only for addresses under the cookie's path.
So the pages lie in a folder with a random name, which no other server is told, and the cookie is
for that folder alone. Pages link to each other by relative addresses, and never name the folder.
"""

import secrets
from importlib.resources import files
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # or Back would show the senses as they were before a label
}
_COOKIE = "parvec"
_PUBLIC = "/static/"  # our scripts and styles, which are the same for everyone


class Gate:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._folder = secrets.token_urlsafe(12)
        self._cookie_value = secrets.token_urlsafe(32)
        self.token = secrets.token_urlsafe(32)
        self.single_use: str | None = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        folder, _, page = scope["path"].removeprefix("/").rpartition("/")
        if folder != _PUBLIC.strip("/"):
            scope = {**scope, "path": f"/{page}"}
        await self._answer(Request(scope), folder)(scope, receive, send_guarded)

    def _answer(self, request: Request, folder: str) -> ASGIApp:
        if refusal := self._foreign(request):
            return PlainTextResponse(refusal, 403)
        if request.scope["path"].startswith(_PUBLIC):
            return self._app
        if self._brings_token(request):
            is_browser = "text/html" in request.headers.get("accept", "")
            return self._admission(request) if is_browser else self._app
        if _same(folder, self._folder) and _same(request.cookies.get(_COOKIE), self._cookie_value):
            return self._app
        if request.method != "GET":
            return PlainTextResponse("Open the address that `parvec serve` printed.\n", 403)
        return HTMLResponse(files(__package__).joinpath("templates/locked.html").read_bytes(), 403)

    def _admission(self, request: Request) -> Response:
        """Sends a browser on to the same page in the folder, with the cookie and without the token."""
        query = request.url.remove_query_params("token").query
        address = f"/{self._folder}{quote(request.scope['path'])}?{query}".removesuffix("?")
        response = RedirectResponse(address, 303)
        response.set_cookie(
            _COOKIE, self._cookie_value, path=f"/{self._folder}/", httponly=True, samesite="lax"
        )
        return response

    def _foreign(self, request: Request) -> str | None:
        """Another site may link to a page, and that is all. So may another port of this machine."""
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return "parvec answers only at the address that `parvec serve` printed.\n"
        is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        is_ours &= request.headers.get("origin", f"http://{host}") == f"http://{host}"
        is_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        return None if is_ours or is_link else "parvec takes no requests from other sites.\n"

    def _brings_token(self, request: Request) -> bool:
        given = request.query_params.get("token")
        if _same(given, self.single_use):
            self.single_use = None
            return True
        return _same(given, self.token)


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))
