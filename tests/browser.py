"""A server on a thread of this process, and Chromium to look at it."""

import os
import shutil
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

from parvec.web.server import Server

_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def serving(folder, **options):
    """Gives the `origin`, the pages' `root`, the `address` with its token, and a `client` with the cookie."""
    with Server(str(folder), 0, **options) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            with httpx.Client(follow_redirects=True, trust_env=False, timeout=600) as client:
                admission = client.get(
                    server.address, headers={"Accept": "text/html"}, follow_redirects=False
                )
                origin = server.address.partition("/?")[0]
                client.base_url = origin + admission.headers["Location"]
                yield SimpleNamespace(
                    origin=origin,
                    root=str(client.base_url),
                    address=server.address,
                    invitation=server.invitation,
                    client=client,
                    folder=folder,
                )
        finally:
            server.stop()
            thread.join()


def finished(client, response):
    """The response itself, or else the one whose progress it shows."""
    while response.status_code == 202:
        response = client.get(response.url)
    return response


def chromium_path():
    names = (os.environ.get("PARVEC_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)
