"""What the server refuses, and what confined and read-only sessions do."""

import html
import mimetypes
import re
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import duckdb
import httpx
import pytest
from playwright.sync_api import expect

import parvec
from parvec import ParvecError
from parvec.web import app, server
from tests.browser import serving

SECRET = "not for the page"
HTML = {"Accept": "text/html"}
LABEL = {"q": "coach", "sense": "1", "name": "trainer"}
# Each of these works in an ordinary session, unless it needs an extension.
REFUSED = [
    "FROM '{file}'",
    "FROM read_csv('{file}')",
    "FROM read_text('{file}')",
    "FROM read_text('{store}/data/../../{folder.name}/secret.csv')",
    "FROM '{store}/manifest.json'",
    "FROM glob('{folder}/*')",
    "DESCRIBE '{file}'",
    "SUMMARIZE '{file}'",
    "FROM query('FROM ''{file}''')",
    "FROM histogram('{file}', secret)",
    "FROM _unpacked('{file}')",
    "SELECT 1; FROM '{file}'",
    "CONTEXTS coach WHERE (SELECT secret FROM '{file}') <> ''",
    "CHANGE coach BY (SELECT secret FROM read_csv('{file}'))",
    "KEYWORDS BETWEEN (year < 1900) AND (EXISTS (FROM '{file}'))",
    "CONTEXTS coach WHERE true); COPY words TO '{store}/data/new.csv'; SELECT (true",
    "COPY words TO '{folder}/new.csv'",
    "COPY words TO '{store}/data/new.csv'",
    "EXPLAIN ANALYZE COPY words TO '{store}/data/new.csv'",
    "WITH c AS (COPY words TO '{store}/data/new.csv') SELECT 1",
    "EXPORT DATABASE '{folder}/export'",
    "ATTACH '{store}/data/new.duckdb'",
    "CREATE TABLE mine AS SELECT 1",
    "DROP VIEW words",
    "SET enable_external_access = true",
    "SET VARIABLE _folder = '{folder}'",
    "PRAGMA enable_profiling",
    "FROM enable_logging(storage := 'file', storage_path := '{store}/data/log')",
    "LOAD json",
    "INSTALL httpfs FROM '{mock}'",
    "FROM '{mock}/words.csv'",
    "FROM read_parquet('{mock}/words.parquet')",
]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def stranger(method, url, **options):
    return httpx.request(method, url, trust_env=False, timeout=60, **options)


@pytest.fixture(scope="module")
def mock():
    """Another server of this machine, whose page is `mock.page`. It notes what it is asked for."""
    state = SimpleNamespace(heard=[], headers=[], page="")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(state.page.encode())

        def log_request(self, *_):
            state.heard.append(self.path)
            state.headers.append(self.headers)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.05]).start()
        state.origin = f"http://127.0.0.1:{listener.server_port}"
        yield state
        listener.shutdown()


@pytest.fixture(scope="module")
def outside(site):
    (folder := site.folder.parent / "outside").mkdir()
    (folder / "secret.csv").write_text(f"secret\n{SECRET}\n")
    return folder


def test_the_command_prints_an_address_and_stops_at_ctrl_c(store):
    command = [sys.executable, "-m", "parvec", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", address)
            assert stranger("GET", address).is_success
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_it_listens_on_the_loopback_address_and_says_when_a_port_is_taken(store, cli):
    with server._listen(0) as listener:
        host, port = listener.getsockname()
        assert (listener.family, host) == (socket.AF_INET, "127.0.0.1")
        result = cli("serve", "--port", port, "--no-browser")
    assert result.status != 0 and f"cannot listen on port {port}" in result.err


def test_every_address_needs_the_token_or_else_the_folder_and_its_cookie(site):
    asked = [("GET", path) for path in (*app.PAGES, *app.PARTS, "/work", "/progress")]
    asked += [("POST", path) for path in (*app.CHANGES, "/cancel")]
    root, cookie = site.root.rstrip("/"), f"parvec={site.client.cookies['parvec']}"
    with httpx.Client(trust_env=False) as client:
        for method, path in asked:
            for start, given in (
                (root, {}),
                (root, {"params": {"token": "é"}}),
                (root, {"headers": {"Cookie": "parvec=x"}}),
                (site.origin, {"headers": {"Cookie": cookie}}),
                (f"{site.origin}/static/x", {}),
            ):
                response = client.request(method, start + path, **given)
                assert (response.status_code, client.cookies) == (403, {}), (path, given)
                assert httpx.URL(root).path not in response.text
        assert "HttpOnly" in client.get(site.address, headers=HTML).headers["Set-Cookie"]
        assert client.get(site.root).status_code == 200


def test_a_program_needs_only_the_token(site):
    assert "boarded" in stranger("GET", site.address.replace("/?", "/lines?q=coach&")).text


def test_another_server_of_this_machine_is_told_no_secret(site, browser, mock):
    mock.page, mock.headers = "<p>Another program</p>", []
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.address)
        assert page.url == site.root
        with page.expect_navigation():  # as by a link, which could send a Referer
            page.evaluate("origin => { location = origin }", mock.origin)
        assert page.evaluate("document.referrer + document.cookie + localStorage.length") == "0"
        page.goto(f"{mock.origin}/word?q=coach")
    assert len(mock.headers) >= 2
    for told in mock.headers:
        assert "Cookie" not in told and told.get("Referer", mock.origin).startswith(mock.origin)


def test_bookmarks_and_typed_addresses_work_once_the_token_was_given(site, browser):
    with browser.new_context(base_url=site.origin) as context:
        page = context.new_page()
        page.goto(bookmark := "/folderOfLastWeek/line?id=3#main")
        expect(page.locator("h1")).to_have_text("This page needs its token")
        page.goto(site.address)
        for address in (bookmark, "/line?id=3#main"):
            page.goto(address, wait_until="commit")
            expect(page).to_have_url(f"{site.root}line?id=3#main")
            expect(page.locator("h1")).to_have_text("Line #3")
        page.evaluate("localStorage.folder = '/folderOfYesterday/'")
        page.goto(bookmark, wait_until="commit")
        expect(page).to_have_url(re.compile("Yesterday"))
        expect(page.locator("h1")).to_be_visible()


def test_files_have_their_types_whatever_the_system_says(site, monkeypatch):
    mimetypes.init()
    types = {"app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml"}
    for name, kind in (types | {"style.css": "text/css"}).items():
        monkeypatch.setitem(mimetypes.types_map, Path(name).suffix, "text/plain")
        assert mimetypes.guess_type(name)[0] == "text/plain"
        response = stranger("GET", f"{site.origin}/static/{name}")
        assert response.headers["Content-Type"].partition(";")[0] == kind
    assert stranger("GET", f"{site.origin}/static/gate.py").status_code == 404


def test_the_address_given_to_the_browser_works_once(site):
    assert [stranger("GET", site.invitation).is_success for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "host", ["example.org", "example.org:{}", "127.0.0.1.example.org:{}", "127.0.0.1:1"]
)
def test_a_foreign_host_is_refused_even_with_the_token(site, host):
    response = stranger(
        "GET", site.address, headers={"Host": host.format(httpx.URL(site.origin).port)}
    )
    assert response.status_code == 403 and "Set-Cookie" not in response.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_post_from_another_origin_is_refused(site, asked, headers):
    for path in app.CHANGES:
        assert site.client.post(path, data=LABEL, headers=headers).status_code == 403
    assert asked.query("FROM labels").is_empty()


def test_in_a_browser_another_port_can_link_but_not_post(site, asked, browser, mock):
    fields = "".join(f'<input name="{name}" value="{value}">' for name, value in LABEL.items())
    mock.page = f"""<a href="{site.root}sentence">link</a>
        <form method="post" action="{site.root}label">{fields}<button>post</button></form>"""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.address)
        for control, is_let_in in (("a", True), ("button", False)):
            page.goto(mock.origin)
            with page.expect_response(re.compile(site.origin)) as answer:
                page.locator(control).click()
            assert answer.value.ok == is_let_in
            page.wait_for_url(re.compile(site.origin))
    assert asked.query("FROM labels").is_empty()


def test_the_policy_stops_inline_scripts_and_other_origins(site, browser, mock):
    mock.heard.clear()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{site.origin}/nowhere?{site.address.partition('?')[2]}")
        ran = page.evaluate(
            """async origin => {
                document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
                await new Promise(ended => Object.assign(new Image(), {onerror: ended, onload: ended, src: origin}));
                await fetch(origin, {mode: "no-cors"}).catch(() => {});
                return window.ran;
            }""",
            mock.origin,
        )
    assert ran is None and mock.heard == []


def test_a_change_sends_the_visitor_back_to_no_other_site(own):
    name = ""
    for back in ("//example.org", "/\\example.org", "https://example.org", ".//example.org"):
        data = LABEL | {"back": back, "name": back, "old_name": name}
        posted, name = own.site.client.post("/label", data=data, follow_redirects=False), back
        assert posted.headers["Location"] == "./"


@pytest.mark.parametrize("statement", REFUSED)
def test_a_statement_reaches_nothing_but_the_store(site, outside, mock, statement):
    text = statement.format(
        file=outside / "secret.csv", folder=outside, store=site.folder, mock=mock.origin
    )
    before = contents(site.folder.parent)
    mock.heard.clear()
    for path, name in (("/statement", "q"), ("/download", "statement")):
        response = site.client.get(path, params={name: text})
        reason = html.unescape(re.search(r'(?s)class="failure".*?<b>(.*?)</b>', response.text)[1])
        assert re.search("not allowed|only queries|cannot be opened|expected", reason), reason
        assert response.status_code == 400 and SECRET not in response.text
    assert contents(site.folder.parent) == before and mock.heard == []


def test_a_filters_condition_is_confined_too(site, asked, outside):
    where = f"(SELECT secret FROM '{outside}/secret.csv') = '{SECRET}'"
    assert len(asked.query(f"CONTEXTS coach WHERE {where}")) > 0
    response = site.client.get("/lines", params={"q": "coach", "where": where})
    assert response.status_code == 400 and 'class="concordance"' not in response.text


def test_duckdb_itself_refuses_what_the_check_might_miss(store, outside):
    with parvec.connect(store, confined=True) as db, db._session_lock.working() as engine:
        connection = engine.database.connection
        for sql in (
            f"FROM read_text('{outside}/secret.csv')",
            f"COPY (SELECT 1) TO '{outside}/new.csv'",
            "SET enable_external_access = true",
        ):
            with pytest.raises(duckdb.Error, match=r"disabled by configuration|locked"):
                connection.execute(sql)


def test_a_confined_session_answers_as_any_other(site, asked):
    with parvec.connect(site.folder, confined=True) as db:
        for statement in (
            "SELECT president, count(*) FROM documents GROUP BY ALL ORDER BY ALL",
            "PIVOT documents ON president IN ('Grant') USING count(*) GROUP BY year ORDER BY year",
            "DESCRIBE words",
            "CONTEXTS coach WHERE year IN (SELECT unnest([1800, 1808])) SORT left",
        ):
            assert db.query(statement).equals(asked.query(statement))
        result = db.execute("CONTEXTS coach TOP 2 INTO 'lines.csv'")
        assert (result.into, len(result.rows), Path("lines.csv").exists()) == (
            "lines.csv",
            2,
            False,
        )


def test_a_read_only_store_is_byte_for_byte_unchanged(store, db):
    db.query("LABEL coach SENSE 1 AS 'driver'")
    before = contents(store)
    with serving(store, read_only=True) as served:
        client = served.client
        entry = client.get("/word?q=power")  # which has no vectors yet
        assert 'class="sense"' in entry.text and 'method="post"' not in entry.text
        for path, data in (
            ("/label", LABEL),
            ("/undo", {"step": "2"}),
            ("/statement", {"q": "LABEL power SENSE 1 AS 'might'"}),
            ("/build", {"model": "ngram"}),
        ):
            response = client.post(path, data=data)
            assert response.status_code == 400 and "the store is open read-only" in response.text
    assert contents(store) == before


def test_a_read_only_session_refuses_every_call_that_writes(store, corpus_file):
    Path("years.csv").write_text("president,born\nGrant,1822\n")
    before = contents(store)
    with parvec.connect(store, read_only=True) as db:
        for call in (
            lambda: db.ingest(corpus_file),
            lambda: db.metadata("years.csv", on="president"),
            lambda: db.train("clusters", k=2),
            db.compact,
            lambda: parvec.connect("new", create=True, read_only=True),
        ):
            with pytest.raises(ParvecError, match="read-only"):
                call()
    assert contents(store) == before and not Path("new").exists()
