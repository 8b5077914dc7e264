"""Who may ask, and what a browser may do with the answer. Every request passes through here."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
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
_NO_TOKEN = (
    "This page needs its token.\n\nOpen the whole address that `parvec serve` printed, which ends "
    "in ?token=…\nAfter that, this address and your bookmarks work until parvec is stopped.\n"
)


class Gate:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._cookie = f"parvec-{port}"  # a host's cookies are shared by all its ports
        self.token = secrets.token_urlsafe(32)
        self.single_use: str | None = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, added = Request(scope), Response(headers=_HEADERS)
        del added.headers["Content-Length"]
        refusal = self._foreign(request)
        if not refusal and self._brings_token(request):
            added.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        elif not refusal and not _same(request.cookies.get(self._cookie), self.token):
            refusal = _NO_TOKEN

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(added.headers)
            await send(message)

        answer = PlainTextResponse(refusal, 403) if refusal else self._app
        await answer(scope, receive, send_guarded)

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
