"""With no store, the page builds one."""

import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

import parvec
from parvec.web import uploads
from parvec.web.work import Job
from tests import corpus
from tests.browser import serving
from tests.web.texts import follow, ids_shown

TEXT = next(corpus.records(1, 40))["text"].encode()


@pytest.fixture
def empty(tmp_path):
    with serving(tmp_path / "deep" / "down" / "new") as served:
        yield served


def upload(site, *files):
    sent = [("files", file) for file in files]
    return site.client.post("/build", data={"model": "ngram"}, files=sent)


def choose(page, **files):
    for field, (name, content) in files.items():
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        page.locator(f"[name={field}]").set_input_files(file)
    page.get_by_label("A model of your own text").check()
    page.get_by_role("button", name="Build the store").click()


def test_a_build_can_be_cancelled_and_another_gives_a_store(empty, visit, monkeypatch, patience):
    patience(0.2)

    def dawdle(job, stage, report=Job.report):
        report(job, stage)
        while not job.cancelled:
            time.sleep(0.01)

    page = visit(empty, "/word?q=coach")
    with monkeypatch.context() as patch:
        patch.setattr(Job, "report", dawdle)
        choose(page, files=("a.txt", TEXT))
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("h1")).to_have_text("Cancelled")
    assert not empty.folder.exists()

    page.get_by_role("link", name="Go to the first page").click()
    choose(page, files=("letter.txt", TEXT), metadata=("m.csv", b"file,year\nletter.txt,1850\n"))
    expect(page.locator(".notice")).to_contain_text("The store is ready")
    page.goto("./lines?q=the")
    page.goto(f"./line?id={ids_shown(page)[0]}")
    expect(page.locator(".facts dd")).to_have_text(["1850", "letter.txt"])
    assert "there is a store already" in upload(empty, ("b.txt", TEXT)).text


def test_the_form_as_it_comes_leaves_model_and_language_to_ingest(empty, visit, monkeypatch):
    asked = {}
    monkeypatch.setattr(parvec.Session, "ingest", lambda _, texts, **options: asked.update(options))
    page = visit(empty, "/")
    expect(page.locator(".model:has(:checked)")).to_contain_text("roberta-base, 500 MB")
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": TEXT}
    page.locator("[name=files]").set_input_files(file)
    follow(page, page.get_by_role("button", name="Build the store"))
    assert (asked["lm"], asked["language"]) == (None, None)


def test_a_failed_build_keeps_its_files_and_the_warnings_can_be_found_again(empty, visit):
    table = b"part,body\nx,We boarded the coach to York.\ny,The last bus left for Hull.\n"
    page = visit(empty, "/")
    choose(page, files=("texts.csv", table), metadata=("years.csv", b"name,year\nz,1\n"))
    expect(page.locator(".failure")).to_contain_text(re.compile("the field “"))
    assert not re.search("--|parvec-", page.locator(".failure").inner_text())
    expect(page.locator(".kept")).to_contain_text(["texts.csv", "years.csv"])
    page.get_by_label("Column of text").fill("body")
    page.locator("[name=metadata]").set_input_files(
        {
            "name": "years.csv",
            "mimeType": "text/csv",
            "buffer": b"file,year\ntexts.csv,1850\nlost.txt,1\n",
        }
    )
    follow(page, page.get_by_role("button", name="Build the store"))
    expect(page.locator(".warnings")).to_contain_text("lost.txt")
    with serving(empty.folder) as later:
        assert "lost.txt" in later.client.get("/").text


def test_an_uploads_name_chooses_no_path(empty, tmp_path):
    names = ["../../up.txt", str(tmp_path / "absolute.txt"), "..\\..\\back.txt"]
    response = upload(empty, *((name, TEXT + name.encode()) for name in names))
    assert response.status_code == 200
    with parvec.connect(empty.folder) as db:
        sources = db.query("SELECT source FROM documents ORDER BY 1")["source"].to_list()
    assert sources == ["absolute.txt", "back.txt", "up.txt"]
    assert list(Path(tmp_path).rglob("*.txt")) == []


def test_uploads_over_the_stated_limit_are_refused(empty, monkeypatch):
    assert "Up to 1,000 files and 1.0 GB" in empty.client.get("/").text
    monkeypatch.setattr(uploads, "MOST_BYTES", 5_000)
    monkeypatch.setattr(uploads, "MOST_FILES", 2)
    assert upload(empty, ("a.txt", b"word " * 1_000)).status_code == 413
    assert upload(empty, *((f"{n}.txt", b"word") for n in range(3))).status_code == 400
    assert empty.client.post("/build", content=iter([b"of no stated length"])).status_code == 411
    assert not empty.folder.exists()


def test_a_failed_build_says_why_and_leaves_nothing(empty):
    response = upload(empty, ("empty.txt", b""))
    assert response.status_code == 400
    assert 'class="failure"' in response.text and "Build the store" in response.text
    assert not empty.folder.exists()
