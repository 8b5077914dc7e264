"""`parvec serve`: a store, as pages in a browser."""

import logging
import threading
import webbrowser

import click

from parvec.cli import options
from parvec.repl.terminal import emit, say


@click.command()
@options.store
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on; 0 takes a free one. [default: 8642, if it is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--read-only", is_flag=True, help="Change nothing in the store.")
@options.device
def serve(
    store: str | None, port: int | None, no_browser: bool, read_only: bool, device: str | None
) -> None:
    """Open a store in the browser, on this machine alone. With no store, the page builds one."""
    from parvec.web.server import Server

    with Server(store, port, read_only=read_only, device=device) as server:
        emit([f"{server.address}\n"])
        say("parvec is at that address until you press Ctrl-C here")
        for handler in logging.getLogger("parvec").handlers:
            handler.setLevel(logging.WARNING)  # the page shows notes and progress
        if not no_browser:  # a browser in a terminal would keep this thread
            invitation = server.invitation
            threading.Thread(target=webbrowser.open, args=[invitation], daemon=True).start()
        server.run()
