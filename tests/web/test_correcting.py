"""The pages that change labels, in Chromium. Each change is looked for in the store."""

import pytest
from playwright.sync_api import expect

from tests.web.texts import MARKUP, arrived, follow, ids_shown


@pytest.fixture
def colleague(db, monkeypatch):
    """Runs a statement as another person."""

    def run(statement):
        with monkeypatch.context() as patch:
            patch.setenv("PARVEC_USER", "second")
            db.query(statement)

    return run


def name_sense(page, sense, name=None, gloss=""):
    sense.locator("summary", has_text="and gloss").click()
    if name:
        sense.get_by_label("Name", exact=True).fill(name)
    sense.get_by_label("Gloss").fill(gloss)
    follow(page, sense.get_by_role("button", name="Save"))


def named(db):
    return db.query("SENSES coach").select("name", "gloss").rows()


def shown_line(page):
    return int(page.locator("#queue .line:visible").get_attribute("data-id"))


def reviewing(own):
    """A page of review whose clock moves only by `read`."""
    page = own.open("/review?q=coach")
    arrived(page)
    page.evaluate("() => { window.time = 0; performance.now = () => time }")
    return page


def read(page):
    page.evaluate("time += 2000")
    return shown_line(page)


def test_senses_are_merged_unnamed_parted_again_and_named(own, db):
    count = len(named(db))
    page = own.open("/word?q=coach")
    page.locator("#sense-2 summary", has_text="Merge").click()
    follow(page, page.locator("#sense-2").get_by_role("button", name="Merge"))
    assert len(named(db)) == count - 1
    follow(page, page.get_by_role("button", name="Undo this"))
    name_sense(page, page.locator("#sense-1"), MARKUP, f"a {MARKUP}")
    expect(page.locator("#sense-1 h2 bdi")).to_have_text([MARKUP, f"a {MARKUP}"])
    assert page.locator(".planted").count() == 0
    assert named(db) == [(MARKUP, f"a {MARKUP}"), *[(None, None)] * (count - 1)]
    page.goto("./")
    expect(page.locator("h2:has-text('named senses') + p")).to_have_text("coach")


def test_a_stale_form_shows_what_changed_and_keeps_what_was_typed(own, db, colleague):
    colleague("LABEL coach SENSE 1 AS 'old'")
    page = own.open("/word?q=coach")
    arrived(page)
    colleague("LABEL coach SENSE 1 AS 'new' GLOSS 'theirs'")
    name_sense(page, page.locator("#sense-1"), gloss="mine")
    expect(page.locator(".changed dd")).to_have_text(["new", "theirs"])
    expect(page.get_by_label("Gloss")).to_have_value("mine")
    assert named(db)[0] == ("new", "theirs")
    follow(page, page.get_by_role("button", name="Save this instead"))
    assert named(db)[0] == ("new", "mine")

    colleague(f"LABEL coach IN #{db.query('CONTEXTS coach')['context_id'][0]} AS SENSE 1")
    follow(page, page.locator("#sense-1").get_by_role("button", name="Remove its labels"))
    expect(page.locator(".failure")).to_contain_text("second has since given this sense 1 line")
    assert len(own.labels()) == 1


def test_undo_takes_back_the_step_beside_it_and_can_be_redone(own, db):
    page = own.open("/word?q=coach")
    name_sense(page, page.locator("#sense-1"), "first")
    other = page.context.new_page()
    other.goto("./word?q=coach")
    name_sense(other, other.locator("#sense-2"), "later")
    follow(page, page.get_by_role("button", name="Undo this"))
    assert [name for name, _ in named(db)[:2]] == [None, "later"]
    other.goto("./history")
    follow(other, other.locator("tr", has_text="“first”").get_by_role("button", name="Redo this"))
    assert [name for name, _ in named(db)[:2]] == ["first", "later"]


def test_ticks_last_across_pages_and_replace_no_label_unseen(own, db, colleague):
    page = own.open("/lines?q=coach&sense=1")
    lines, ticks = ids_shown(page)[1:4], page.locator("td.tick input[type=checkbox]")
    ticks.nth(1).click()
    ticks.nth(3).click(modifiers=["Shift"])
    page.goto("./lines?q=coach&sense=2")
    lines.append(ids_shown(page)[0])
    ticks.first.click()
    expect(page.locator("[data-count]")).to_have_text("4 lines (3 on other pages)")
    colleague(f"LABEL coach IN #{lines[0]} AS 'theirs' SPLIT")
    page.get_by_label("or to a new one").fill("stage coach")
    follow(page, page.get_by_role("button", name="Move", exact=True))
    expect(page.locator(".changed")).to_contain_text("is now “theirs”, by second")
    assert own.labels() == {lines[0]: "theirs"}
    follow(page, page.get_by_role("button", name="Save this instead"))
    assert own.labels() == dict.fromkeys(lines, "stage coach")

    page.goto("./lines?q=coach&sense=:stage+coach")
    expect(page.locator(".is-checked")).to_have_count(4)
    page.get_by_label(f"Line {lines[0]}", exact=True).check()
    page.get_by_label("The sense to move them to").select_option(index=1)
    follow(page, page.get_by_role("button", name="Move", exact=True))
    assert own.labels()[lines[0]] is None
    page.get_by_label(f"Line {lines[1]}", exact=True).check()
    follow(page, page.get_by_role("button", name="Remove labels"))
    assert lines[1] not in own.labels()


def test_in_review_a_key_labels_only_the_line_that_was_seen(own, db):
    db.query(f"LABEL mouse IN #{(mouse := db.query('CONTEXTS mouse')['context_id'][0])} AS 'other'")
    page = reviewing(own)
    names, lines = page.locator(".choice .name").all_inner_texts(), []
    new_key = str(len(names) + 1)
    # A spare undo, a bounce, a quick correction, a skip, a needless key, and a change of mind.
    for keys in ("u11", "1u2", "s", f"nsleeper\n{new_key}", f"{new_key}ur"):
        lines.append(read(page))
        page.keyboard.type(keys)
    expect(page.locator("#saving")).to_have_text("Saved")
    expected = {lines[0]: names[0], lines[1]: names[1], lines[3]: "sleeper", lines[4]: "sleeper"}
    assert own.labels() == expected | {mouse: "other"}
    expect(page.locator("#recent b")).to_have_text(list(expected.values())[::-1])
    shares = dict(db.query("SENSES coach").select("name", "share").rows())
    tally = page.locator(".choice", has_text="sleeper").locator(".tally a")
    expect(tally).to_have_text([f"{shares['sleeper']:.0%}", "2 checked"])
    assert page.locator(".choice .name").all_inner_texts() == [*names, "sleeper"]
    checked = own.site.client.get(tally.last.get_attribute("href")[1:])
    assert "of 2 lines" in checked.text


def test_a_second_reviewer_is_told_and_moves_on_to_other_lines(own, colleague):
    page = reviewing(own)
    page.set_viewport_size({"width": 900, "height": 500})
    queued = page.locator("#queue .line").evaluate_all("all => all.map(line => +line.dataset.id)")
    colleague(f"LABEL coach IN #{queued[0]}, #{queued[5]} AS 'theirs' SPLIT")
    name = page.locator(".choice .name").first.inner_text()
    page.keyboard.press("1")
    expect(page.locator("#trouble")).to_contain_text('it is now "theirs", by second')
    expect(page.locator(f"[data-id='{queued[5]}']")).to_have_count(0)
    for part in ("#trouble", "#new-sense", "#queue mark:visible"):
        expect(page.locator(part)).to_be_in_viewport()
    assert set(own.labels().values()) == {"theirs"} and shown_line(page) == queued[1]
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert own.labels() == {queued[0]: name, queued[5]: "theirs"}


def test_in_review_the_next_line_waits_for_nothing_and_a_lost_label_is_kept(own):
    """The server hears of no key until the last, so no line can have waited for the model."""
    page = reviewing(own)
    name, held, lines = page.locator(".choice .name").first.inner_text(), [], []
    page.route("**/*", lambda route: held.append(route))
    for _ in range(11):
        lines.append(read(page))
        page.keyboard.press("1")
    assert len({*lines, shown_line(page)}) == 12
    expect(page.locator("#saving")).to_have_text("Saving…")
    assert own.labels() == {}
    assert any("/review-lines" in route.request.url for route in held), "more lines are asked for"

    page.route("**/*", lambda route: route.continue_())
    held[0].abort()
    for route in held[1:]:
        route.continue_()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert own.labels() == dict.fromkeys(lines, name)
    expect(page.locator("#accuracy")).to_contain_text("Roughly")


def test_a_link_changes_no_label_until_run_is_pressed(own, db):
    statement = "LABEL coach SENSE 1 AS 'trainer'"
    assert own.site.client.get("/download", params={"statement": statement}).status_code == 400
    page = own.open(f"/statement?q=SELECT 1; {statement}")
    expect(page.locator(".empty")).to_contain_text("waits until you press Run")
    assert named(db)[0] == (None, None)
    follow(page, page.get_by_role("button", name="Run"))
    expect(page.locator(".notice")).to_contain_text("saved")
    assert named(db)[0] == ("trainer", None)


def test_the_place_and_the_ticks_outlast_back_and_the_place_a_label(own, patience):
    page = own.open("/lines?q=coach&senses=1")
    page.set_viewport_size({"width": 1000, "height": 400})
    line, move = ids_shown(page)[25], page.get_by_role("button", name="Move", exact=True)
    expect(move).to_be_disabled()
    page.get_by_label(f"Line {line}", exact=True).check()
    top = page.evaluate("scrollY")
    follow(page, page.locator("td.target a").nth(25))
    patience(0)
    page.go_back()
    expect(page.locator("[data-count]")).to_have_text("1 line")
    arrived(page)
    assert page.evaluate("scrollY") == top > 0
    page.get_by_label("or to a new one").fill("stage coach")
    for button, said, seconds in (
        (move, "Saved", 0),
        (page.get_by_text("Undo this"), "Undone", 60),
    ):
        patience(seconds)
        top = page.evaluate("scrollY")
        button.dispatch_event("click")  # Playwright's own click may scroll first
        expect(page.locator(".notice")).to_contain_text(f"{said}: ")
        arrived(page)
        assert page.evaluate("scrollY") == top
        assert page.locator("td.tick :checked").count() == 0
