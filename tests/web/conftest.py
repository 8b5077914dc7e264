import json
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import parvec
from parvec.web import app
from tests import corpus
from tests.browser import chromium, chromium_path, serving
from tests.conftest import missing
from tests.web.texts import ARABIC, MARKUP, REPEATS

_PATIENCE = 60_000  # ms; no test waits for it unless it fails


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """Sets how long a page may take before it shows progress. By default none does, however busy the machine."""

    def allow(seconds):
        monkeypatch.setattr(app, "_PATIENCE_SECONDS", seconds)

    allow(_PATIENCE / 1000)
    return allow


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The made-up corpus with a document of markup, one with no date and one in Arabic, and the senses of "coach"."""
    folder = tmp_path_factory.mktemp("small")
    records = [
        *corpus.records(documents=24, sentences=25),
        {"president": MARKUP, "year": 1801, "text": f"A gadget {MARKUP} is a gadget."},
        {"party": "Whig", "text": " ".join(REPEATS * 3)},
        {"president": "Grant", "year": 1802, "text": " ".join(ARABIC)},
    ]
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    with parvec.connect(folder / "store", create=True) as db:
        db.ingest(folder / "corpus.jsonl", lm="ngram", lazy=True, fillers=20)
        db.query("CONTEXTS coach SHOW sense")
    return folder / "store"


@pytest.fixture
def store(small, tmp_path):
    return shutil.copytree(small, tmp_path / "parvec-store")


@pytest.fixture(scope="module")
def site(small, tmp_path_factory):
    """One server, for the tests that change no label."""
    with serving(shutil.copytree(small, tmp_path_factory.mktemp("site") / "store")) as served:
        yield served


@pytest.fixture(scope="module")
def asked(site):
    """A session of the same store, for the answers that its pages must show."""
    with parvec.connect(site.folder) as db:
        yield db


@pytest.fixture(scope="module")
def browser(extra):
    """It ends with the module, since Playwright keeps an event loop running in this thread."""
    extra("playwright.sync_api").expect.set_options(timeout=_PATIENCE)
    if not chromium_path():
        missing("needs Chromium on the PATH, or its path in PARVEC_CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a tab on a site. No tab may meet a script's error, a breach of the policy, or another host."""
    faults = []

    def open_tab(site, path, **options):
        context = held.enter_context(browser.new_context(base_url=site.root, **options))
        context.set_default_timeout(_PATIENCE)
        context.on("request", lambda r: r.url.startswith(f"{site.origin}/") or faults.append(r.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page = context.new_page()
        page.goto(f"{path}{'&' if '?' in path else '?'}{site.address.partition('?')[2]}")
        return page

    with ExitStack() as held:
        yield open_tab
    assert faults == []


@pytest.fixture
def own(store, db, visit):
    """A server whose labels a test may change, and a way to read them."""

    def labels():
        return dict(db.query("SELECT context_id, name FROM labels").rows())

    with serving(store) as served:
        yield SimpleNamespace(open=lambda path: visit(served, path), labels=labels, site=served)
