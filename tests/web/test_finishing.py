"""The page that finishes an entry, in Chromium."""

from playwright.sync_api import expect

from tests.web.texts import follow


def test_an_entry_is_finished_and_downloaded(own, db):
    db.query("SENSES coach AFRESH WITH k = 2")
    first, second = db.query("ENTRY coach")["sense_id"]
    page = own.open("/finish?q=coach")
    follow(page, page.get_by_role("button", name="Move up"))
    sense = page.locator(".sense").first
    sense.get_by_label("Part of speech").select_option("verb")
    follow(page, sense.get_by_role("button", name="Set"))
    follow(page, sense.get_by_role("button", name="Reject").first)
    sense.get_by_text("Shorten").first.click()
    sense.get_by_label("Leave out words").first.fill("… coach …")
    follow(page, sense.get_by_role("button", name="Save").first)
    follow(page, page.get_by_role("button", name="Not a sense").last)
    (row,) = db.query("ENTRY coach").to_dicts()
    assert (row["sense_id"], row["pos"], row["examples"][0]["before"]) == (second, "VERB", "… ")
    expect(page.get_by_role("button", name="Take back")).to_have_count(2)
    follow(page, page.get_by_role("button", name="Make it a sense"))
    assert db.query("ENTRY coach")["sense_id"].to_list() == [second, first]
    for link, name in ((0, "coach.docx"), (1, "parvec-store-dictionary.docx")):
        with page.expect_download() as download:
            page.get_by_role("link", name="Word", exact=True).nth(link).click()
        assert download.value.suggested_filename == name
