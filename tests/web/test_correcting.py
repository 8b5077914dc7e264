"""The pages that change labels, in Chromium. Each change is looked for in the store."""

import pytest
from playwright.sync_api import expect

from tests.web.texts import MARKUP, arrived, follow, ids_shown


def name_sense(page, sense, name, gloss=""):
    sense.locator("summary", has_text="and gloss").click()
    sense.get_by_label("Name").fill(name)
    sense.get_by_label("Gloss").fill(gloss)
    follow(page, sense.get_by_role("button", name="Save"))


def shown_line(page):
    return int(page.locator("#queue .line:visible").get_attribute("data-id"))


def test_senses_are_named_glossed_merged_and_parted_again(own, db):
    first, second = (set(db.query(f"CONTEXTS coach SENSE {n}")["context_id"]) for n in (1, 2))
    page = own.open("/word?q=coach")
    name_sense(page, page.locator("#sense-1"), MARKUP, f"a {MARKUP}")
    expect(page.locator(".notice")).to_contain_text(f"Saved: {len(first)} lines")
    named = page.locator(".sense", has=page.locator(".gloss"))
    expect(named.locator("h2 bdi")).to_have_text([MARKUP, f"a {MARKUP}"])
    assert page.locator(".planted").count() == 0
    assert own.labels() == dict.fromkeys(first, MARKUP)

    other = page.locator(".sense", has=page.locator(".unnamed")).first
    other.locator("summary", has_text="Merge").click()
    follow(page, other.get_by_role("button", name="Merge"))
    assert own.labels() == dict.fromkeys(first | second, MARKUP)
    follow(page, page.get_by_role("button", name="Undo this"))
    assert set(own.labels()) == first
    page.goto("./review?q=coach")
    expect(page.locator(".choice .name").first).to_have_text(MARKUP)
    page.goto("./")
    expect(page.locator("h2:has-text('named senses') + p")).to_have_text("coach")
    follow(page, page.get_by_role("button", name="Undo"))
    expect(page.locator(".notice")).to_contain_text("Undone")
    assert own.labels() == {}


def test_ticked_lines_are_split_off_and_lose_their_labels(own):
    page = own.open("/lines?q=coach&sense=1")
    lines, ticks = ids_shown(page), page.locator("td.tick input")
    ticks.nth(1).click()
    ticks.nth(3).click(modifiers=["Shift"])
    page.get_by_label("Move 3 lines to").fill("stage coach")
    follow(page, page.get_by_role("button", name="Move", exact=True))
    assert own.labels() == dict.fromkeys(lines[1:4], "stage coach")

    page.goto("./lines?q=coach&sense=:stage+coach")
    expect(page.locator(".is-checked")).to_have_count(3)
    page.get_by_label(f"Line {lines[1]}", exact=True).check()
    follow(page, page.get_by_role("button", name="Remove labels"))
    assert set(own.labels()) == set(lines[2:4])


def test_review_takes_a_key_for_each_line(own, db):
    page = own.open("/review?q=coach")
    arrived(page)
    names = page.locator(".choice .name").all_inner_texts()
    lines = []
    for keys in ("1", "2", "s", "nsleeper\n"):
        lines.append(shown_line(page))
        page.keyboard.type(keys)
    expect(page.locator("#saving")).to_contain_text("Saved: 1 line of “coach” as “sleeper”")
    assert own.labels() == {lines[0]: names[0], lines[1]: names[1], lines[3]: "sleeper"}
    shares = dict(db.query("SENSES coach").select("name", "share").rows())
    tally = page.locator(".choice", has_text="sleeper").locator(".tally")
    expect(tally).to_have_text(f"{shares['sleeper']:.0%}1 checked")
    assert page.locator(".choice .name").all_inner_texts()[:2] == names[:2], "keys keep their names"

    page.keyboard.press("u")
    expect(page.locator("#saving")).to_contain_text("Undone")
    assert shown_line(page) == lines[3] and set(own.labels()) == set(lines[:2])


def test_in_review_the_next_line_waits_for_nothing(own):
    """The server hears of no key until the last, so no line can have waited for the model."""
    page = own.open("/review?q=coach")
    arrived(page)
    name, held, lines = page.locator(".choice .name").first.inner_text(), [], []
    page.route("**/*", lambda route: held.append(route))
    for _ in range(15):
        lines.append(shown_line(page))
        page.keyboard.press("1")
    assert len({*lines, shown_line(page)}) == 16
    expect(page.locator("#saving")).to_have_text("Saving…")
    assert own.labels() == {}
    assert any("/review-lines" in route.request.url for route in held), "more lines are asked for"

    page.route("**/*", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(page.locator("#saving")).to_contain_text("Saved")
    assert own.labels() == dict.fromkeys(lines, name)
    expect(page.locator("#queue .line").nth(9)).to_be_attached()


def test_a_line_whose_label_was_not_saved_comes_back(own):
    page = own.open("/review?q=coach")
    arrived(page)
    line = shown_line(page)
    page.route("**/label", lambda route: route.abort())
    page.keyboard.press("1")
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    assert shown_line(page) == line and own.labels() == {}


def test_a_link_changes_no_label_until_run_is_pressed(own):
    statement = "LABEL coach SENSE 1 AS 'trainer'"
    assert own.site.client.get("/download", params={"statement": statement}).status_code == 400
    page = own.open(f"/statement?q=SELECT 1; {statement}")
    expect(page.locator(".empty")).to_contain_text("waits until you press Run")
    assert own.labels() == {}
    follow(page, page.get_by_role("button", name="Run"))
    expect(page.locator(".notice")).to_contain_text("saved")
    assert set(own.labels().values()) == {"trainer"}


@pytest.mark.parametrize("seconds", [60, 0], ids=["at once", "after progress"])
def test_the_place_and_the_ticks_outlast_back_and_the_place_a_label(own, patience, seconds):
    page = own.open("/lines?q=coach&senses=1")
    page.set_viewport_size({"width": 1000, "height": 400})
    line, move = ids_shown(page)[25], page.get_by_role("button", name="Move", exact=True)
    expect(move).to_be_disabled()
    patience(seconds)
    page.get_by_label(f"Line {line}", exact=True).check()
    top = page.evaluate("scrollY")
    follow(page, page.locator("td.target a").nth(25))
    page.go_back()
    expect(page.get_by_label("Move 1 line to")).to_be_visible()
    arrived(page)
    assert page.evaluate("scrollY") == top > 0
    page.get_by_label("Move 1 line to").fill("stage coach")
    for button, said in ((move, "Saved"), (page.get_by_text("Undo this"), "Undone")):
        top = page.evaluate("scrollY")
        button.dispatch_event("click")  # Playwright's own click may scroll first
        expect(page.locator(".notice")).to_contain_text(f"{said}: 1 line")
        arrived(page)
        assert page.evaluate("scrollY") == top
        assert page.locator("td.tick :checked").count() == 0


def test_no_two_keys_of_review_have_one_name(own):
    """The second key's name goes to a sense of its own, while that key's sense stays unnamed."""
    page = own.open("/review?q=coach")
    arrived(page)
    first, second = page.locator(".choice .name").all_inner_texts()[:2]
    senses = ((1, first, "unnamed"), (2, "other", "unnamed"), (9, second, ""))
    rows = "".join(
        f"""<div class="choice" data-name="{name}" data-sense="{sense}"><button><kbd></kbd>
        <b class="name {kind}">{name}</b><i class="small"></i></button><a class="tally">{sense}</a></div>"""
        for sense, name, kind in senses
    )
    page.route("**/review-senses?*", lambda route: route.fulfill(body=rows))
    page.keyboard.press("2")
    shown = page.locator(".choice:not(.is-gone)")
    expect(shown.locator(".tally")).to_have_text(["1", "9", "2"])
    expect(shown.locator(".name")).to_have_text([first, second, "other"])
