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
    """Gives the `origin`, the `address` with its token, and a `client` that has the cookie."""
    with Server(str(folder), 0, **options) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        origin, _, token = server.address.partition("/?token=")
        cookies = {f"parvec-{origin.rpartition(':')[2]}": token}
        try:
            with httpx.Client(
                base_url=origin,
                cookies=cookies,
                follow_redirects=True,
                trust_env=False,
                timeout=600,
            ) as client:
                yield SimpleNamespace(
                    origin=origin,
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
