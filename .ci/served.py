"""Serves ./parvec-store with the installed parvec, which must have every template and static file."""

import subprocess
import sys
import urllib.request
from importlib.resources import files
from pathlib import Path

source = Path(__file__).parents[1] / "parvec"
assets = [path for kind in ("templates", "static") for path in source.glob(f"*/{kind}/**/*.*")]
lacking = [
    path
    for path in assets
    if not files("parvec").joinpath(*path.relative_to(source).parts).is_file()
]
assert assets and not lacking, lacking

browser = urllib.request.build_opener(
    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
)


def fetch(address: str) -> str:
    """Past the page that shows progress."""
    while (response := browser.open(address, timeout=60)).status == 202:
        pass
    return response.read().decode()


command = [sys.executable, "-m", "parvec", "serve", "--port", "0", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        origin, _, token = server.stdout.readline().strip().partition("/?")
        assert ">bus<" in fetch(f"{origin}/word?q=coach&{token}")
        assert ".concordance" in fetch(f"{origin}/static/app.css")
    finally:
        server.terminate()
