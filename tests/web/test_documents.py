"""Texts are added, corrected and taken out in the browser."""

from pathlib import Path

from playwright.sync_api import expect

from tests.web.texts import MARKUP


def choose(page, field, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.locator(f"[name={field}]").set_input_files(file)


def test_a_text_is_added_corrected_replaced_labelled_and_removed(own, db):
    page = own.open("/documents")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    page.get_by_text("Add texts or metadata").click()
    choose(page, "files", "new.txt", b"The zeppelin rose over the town at dwan.")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".notice")).to_contain_text("Added 1 document.")

    page.get_by_role("link", name="Correct or remove").last.click()
    page.get_by_label("year").fill("1931")
    page.get_by_role("button", name="Save the fields").click()
    expect(page.locator(".notice")).to_contain_text("Saved year.")

    line = db.query("CONTEXTS zeppelin")["context_id"].item()
    page.get_by_text("Load a sheet of labels").click()
    choose(page, "sheet", "s.csv", f"context_id,name\n{line},airship\n".encode())
    page.get_by_role("button", name="Load the labels").click()
    expect(page.locator(".notice")).to_contain_text("changes 1 label")

    page.get_by_text("Add texts or metadata").click()
    choose(page, "files", "new.txt", b"The zeppelin rose over the town at dawn.")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".failure")).to_contain_text("tick “Replace earlier versions”")
    page.get_by_label("Replace earlier versions").check()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".notice")).to_contain_text("Added 1 document.")
    line, year = db.query("CONTEXTS zeppelin SHOW year")["context_id", "year"].row(0)
    assert own.labels() == {line: "airship"} and year == 1931

    page.goto("./documents?find=NEW.txt")
    page.get_by_role("link", name="Correct or remove").click()
    page.get_by_text("Remove this document").click()
    expect(page.get_by_text("(new.txt), with 1 label")).to_be_visible()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("1 label is kept for text that is gone")).to_be_visible()
    assert own.labels() == {}


def test_a_dictionary_is_loaded_in_each_of_its_forms(own, db):
    def load(name, content):
        page.get_by_text("Load a dictionary").click()
        choose(page, "dictionary", name, content)
        page.get_by_role("button", name="Load its senses").click()
        expect(page.locator(".notice")).to_contain_text("Loaded the senses of “coach”.")
        assert db.query("FROM inventory WHERE name = 'bus'")["gloss"].item() == "a vehicle"
        page.reload()

    page = own.open("/documents")
    load("d.csv", b"headword;name;gloss\ncoach;bus;a vehicle\n")
    for name in ("d.xml", "d.json"):
        db.query(f"ENTRY coach INTO '{name}'; UNDO")
        load(name, Path(name).read_bytes())
