"""Listens on the loopback address, and serves one store."""

import socket
from contextlib import suppress
from typing import Self

import uvicorn

from parvec import ParvecError
from parvec.web.app import application
from parvec.web.gate import Gate
from parvec.web.site import Site

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8642  # the same each time, so that bookmarks last
_GRACE_SECONDS = 1


class Server:
    """It takes connections from the moment that it is made, and answers them in `run`."""

    def __init__(
        self,
        store: str | None,
        port: int | None = None,
        *,
        read_only: bool = False,
        device: str | None = None,
    ) -> None:
        self._site = Site(store, read_only, device)
        self._socket = _listen(port)
        port = self._socket.getsockname()[1]
        gate = Gate(application(self._site), port)
        self.address = f"http://{_LOOPBACK}:{port}/?token={gate.token}"
        # For a browser's command line, which other users of the machine can read.
        self.invitation = f"http://{_LOOPBACK}:{port}/?token={gate.single_use}"
        config = uvicorn.Config(
            gate,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()
        self._site.close()

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(ParvecError):
            return _listen(_USUAL_PORT)
    try:
        listener = socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        hint = "choose another with --port; 0 takes a free one"
        raise ParvecError(f"cannot listen on port {port}: {reason}", hint) from error
    # Or a page's body would wait 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
