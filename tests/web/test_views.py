"""The pages that ask, in Chromium. What they show is held to a session's answers, or to the corpus."""

import csv
import html
import re
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlencode
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from parvec import Progress
from parvec.web import memory, work
from tests import corpus
from tests.web.texts import MARKUP, arrived, follow, ids_shown

ENDLESS = "SELECT max(hash(n)) FROM range(1000000000000000) t(n)"
VIEWS = [
    "./",
    "./word?q=coach",
    "./lines?q=coach&senses=1",
    "./collocates?q=coach",
    "./review?q=coach",
    "./line?id=3",
    "./sentence?text=We+boarded+the+coach&at=15",
    "./groups?a.year.to=1899&b.year.from=1900",
    "./statement?q=SENSES+coach",
]


def ids(db, statement):
    return db.query(statement)["context_id"].to_list()


def statement_page(text):
    return f"./statement?{urlencode({'q': text})}"


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    download.value.save_as(name := download.value.suggested_filename)
    return name


def test_a_word_is_found_from_the_keyboard_and_its_numbers_lead_to_lines(site, visit, asked):
    page = visit(site, "/groups")
    arrived(page)
    assert "token" not in page.url
    page.keyboard.type("/coa")
    expect(page.locator("#completions option").first).to_have_attribute("value", "coach")
    page.keyboard.type("ch\n")
    senses = asked.query("SENSES coach").to_dicts()
    expect(page.locator(".sense aside b")).to_have_text([f"{s['share']:.0%}" for s in senses])
    assert page.url == f"{site.root}word?q=coach"
    expect(page.locator(".made-by code").first).to_contain_text("ENTRY coach")
    first = page.locator(".sense").first
    own = set(in_order := ids(asked, f"CONTEXTS coach SENSE {senses[0]['sense']}"))
    links = [first.locator(part).first for part in ("aside p a", ".body p a", "a:has(.pair)")]
    links.insert(1, page.locator(".chart a").first)
    whole, period, fitting, near = (link.get_attribute("href") for link in links)
    collocate = links[-1].inner_text().strip("~ ")
    follow(page, first.locator("cite a").first)
    expect(page.locator(".passage mark")).to_have_text("coach")
    expect(page.locator(".facts")).to_contain_text("corpus.jsonl")

    page.goto(whole)
    assert ids_shown(page) == in_order[:50] and len(own) == senses[0]["contexts"]
    page.goto(period)
    years = dict(parse_qsl(period))
    between = f"year BETWEEN {years['year.from']} AND {years['year.to']}"
    dated = set(ids(asked, f"CONTEXTS coach WHERE {between}"))
    assert set(ids_shown(page)) == own & dated != own
    page.goto(fitting)
    assert set(ids_shown(page)) <= own
    page.goto(near)
    assert set(ids_shown(page)) <= own
    assert all(collocate in line for line in page.locator("tbody tr").all_inner_texts())


def test_a_concordance_is_aligned_paged_sorted_and_filtered(site, visit, asked):
    page = visit(site, "/lines?q=the")
    every = ids(asked, "CONTEXTS the")
    assert ids_shown(page) == every[:50]
    expect(page.locator(".pages").first).to_contain_text(f"1–50 of {len(every):,} lines")
    middles = "all => all.map(a => a.getBoundingClientRect()).map(b => b.x + b.width / 2)"
    places = page.locator("td.target a").evaluate_all(middles)
    assert max(places) - min(places) < 1
    with page.expect_navigation():
        page.keyboard.press("]")
    assert ids_shown(page) == every[50:100]

    follow(page, page.get_by_role("link", name="after"))
    in_order = ids(asked, "CONTEXTS the SORT right TOP 50")
    assert ids_shown(page) == in_order != every[:50]
    page.locator("summary", has_text="president").click()
    page.get_by_label("O'Neil").check()
    page.get_by_label("year from").fill("1900")
    follow(page, page.get_by_role("button", name="Apply"))
    narrowed = ids(
        asked, "CONTEXTS the SORT right TOP 50 WHERE president = 'O''Neil' AND year >= 1900"
    )
    assert ids_shown(page) == narrowed != in_order
    page.reload()
    assert ids_shown(page) == narrowed
    page.go_back()
    assert ids_shown(page) == in_order


@pytest.mark.parametrize("order", ["year DESC", "president, year"])
def test_a_page_in_the_order_of_metadata_is_that_part_of_the_whole(asked, order):
    statement = f"CONTEXTS LEMMA coach SHOW year SORT {order} WHERE year > 1810"
    whole, page = asked.query(statement), asked.query(f"{statement} TOP 20 OFFSET 30")
    assert page.drop("total").equals(whole[30:50]) and set(page["total"]) == {len(whole)}


def test_a_collocate_leads_to_the_lines_that_it_counts(site, visit):
    page = visit(site, "/collocates?q=coach&window=2")
    boarded = sum(r["text"].count("boarded the coach") for r in corpus.records(24, 25))
    together = page.locator("tr", has_text="boarded").locator("a").nth(2)
    expect(together).to_have_text(str(boarded))
    follow(page, together)
    expect(page.locator("td.before")).to_have_text(["We boarded the"] * boarded)
    expect(page.locator("td mark")).to_have_text(["boarded"] * boarded)


def parsed(site, address):
    return LexborHTMLParser(site.client.get(address.removeprefix(".")).raise_for_status().text)


def opened(site, link):
    """The number of lines at a link, and the page that has the first."""
    page = parsed(site, link.attributes["href"])
    total = page.css_first(".pages span")
    return number(total.text().partition(" of ")[2]) if total else 0, page


def number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


GROUPS = "a.year.to=1899&b.year.from=1900&b.year.lacks=1"


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("/collocates?q=nation's", "td:is(:nth-child(4), :nth-child(7)) a"),
        ("/collocates?q=coach&lemma=1&side=left&party.is=Whig", "td:nth-child(4) a"),
        ("/collocates?q=coach&sense=1&window=2", "td:nth-child(4) a"),
        ("/groups?a.party.is=Whig&b.party.lacks=1", "section:first-child td:is(:nth-child(3), :nth-child(5)) a"),
        (f"/word?q=mouse&{GROUPS}", ".headword p a"),
    ],
)  # fmt: skip
def test_every_count_opens_exactly_its_lines(site, path, counts):
    links = parsed(site, path).css(counts)
    assert links
    for link in links:
        assert opened(site, link)[0] == number(link.text()), link.attributes["href"]


def test_each_pair_of_a_collocate_is_marked(site):
    rows = {
        row.css_first("td").text(): row
        for row in parsed(site, "/collocates?q=coach&party.is=Whig").css("tbody tr")
    }
    lines, pairs = rows["'s"].css("a")[2:4]
    assert (lines.text(), pairs.text()) == ("3", "6")
    assert [mark.text() for mark in opened(site, pairs)[1].css("td mark")] == ["'s"] * 6


@pytest.mark.parametrize("chosen", ["years=100", "by=president&year.from=1900", GROUPS])
def test_every_bar_opens_its_lines(site, chosen):
    assert_bars_open_their_lines(site, chosen)


def test_bars_open_their_lines_beside_a_group_that_is_no_sense(own, db):
    db.query("EDIT coach SENSE 2 EXCLUDE")
    assert_bars_open_their_lines(own.site, "years=100")


def assert_bars_open_their_lines(site, chosen):
    page = parsed(site, f"/word?q=coach&{chosen}")
    rows = pl.read_csv(
        site.client.get(page.css(".figure .downloads a")[-1].attributes["href"][1:]).content
    )
    for link, (share, size) in zip(
        page.css(".chart a"), rows["share", "sample_size"].rows(), strict=True
    ):
        assert opened(site, link)[0] == round(share * size)


def test_a_word_of_a_sentence_gives_paraphrases_and_their_lines(site, visit, asked):
    page = visit(site, "/sentence")
    page.get_by_label("Your text").fill(text := "The coach's men boarded the coach to York.")
    page.get_by_label("Your text").press("Enter")
    follow(page, page.locator(".pick a", has_text="coach").last)
    ranking = asked.execute(
        "PARAPHRASE coach IN ? TOP 15", [text.replace("coach to", "[coach] to")]
    )
    words = ranking.rows["written"].to_list()
    expect(page.locator(".ranking bdi")).to_have_text(words)
    assert words[0] in corpus.VEHICLES
    follow(page, page.locator(".ranking a").nth(1))
    assert ids_shown(page) == ranking.why(words[1]).head(25)["context_id"].drop_nulls().to_list()


def test_two_groups_give_keywords_and_changes(site, visit, asked):
    page = visit(site, "/groups")
    expect(page.locator(".empty")).to_contain_text("Choose something for each")
    page.locator("[name='a.year.to']").fill("1899")
    page.locator("[name='b.year.from']").fill("1900")
    follow(page, page.get_by_role("button", name="Find keywords"))
    later = page.locator("section", has_text="Typical of B")
    clicks = sum(record["text"].count("Click") for record in corpus.records(24, 25))
    expect(later.locator("tr", has_text="Click").locator("td").nth(2)).to_have_text(str(clicks))
    documents, tokens = asked.query(
        """SELECT count(DISTINCT document_id), count(*) FROM contexts
        JOIN sentences USING (sentence_id) JOIN documents USING (document_id) WHERE year >= 1900"""
    ).row(0)
    expect(page.locator(".size").last).to_have_text(f"{documents} documents, {tokens:,} tokens")
    rate = later.locator("tr", has_text="Click").locator(".rate").first
    expect(rate).to_have_text(f"{1e6 * clicks / tokens:,.1f}")
    follow(page, later.get_by_role("link", name="Click"))
    expect(page.locator(".pages").first).to_contain_text(f"of {clicks} lines")
    page.go_back()
    follow(page, page.get_by_role("button", name="Find words that changed"))
    changes = asked.query("CHANGES BETWEEN (year <= 1899) AND (year >= 1900)")
    changed, others = (
        changes.filter(pl.col("changed").fill_null(False) == so) for so in (True, False)
    )
    expect(page.locator("#changed .word")).to_have_text(changed["written"].to_list())
    expect(page.locator("#unchanged .word")).to_have_text(others["written"].to_list())
    row, shown = changed.row(0, named=True), page.locator(".compared").first
    shares = [f"{share[side]:.0%}" for share in row["shares"] for side in ("elsewhere", "here")]
    expect(shown.locator("td.number")).to_have_text(shares)
    expect(shown.locator("q")).to_have_text([share["line"] for share in row["shares"]])
    expect(shown).to_contain_text(f"chance {row['chance']:.2g}")
    expect(shown).to_contain_text(f"{row['contexts']} lines in {row['documents']} documents")
    counted = [share[side] for share in row["shares"] for side in ("lines_elsewhere", "lines_here")]
    for place, lines in enumerate(filter(None, counted)):
        follow(page, shown.locator("td.number a").nth(place))
        assert sorted(ids_shown(page)) == lines
        page.go_back()
    follow(page, shown.get_by_role("link", name=f"{row['contexts']} lines"))
    expect(page.locator(".pages").first).to_contain_text(f"{row['contexts']} lines")
    page.go_back()
    follow(page, shown.get_by_role("link", name="Its senses in the two groups"))
    expect(page.locator(".chip")).to_have_text(["A: year <= 1899", "B: year >= 1900"])
    page.go_back()
    page.get_by_label("Only these words").fill(row["word"])
    follow(page, page.get_by_role("button", name="Find words that changed"))
    expect(page.locator(".compared .word")).to_have_text([row["written"]])
    assert len(changes) > 1


def test_an_error_has_its_carets_and_hint_and_can_be_mended(site, visit):
    page = visit(site, "/statement")
    box = page.get_by_label("A statement")
    box.fill('PARAPHRASE coach IN "a 🚌 coach" WITH shfit = 1')
    box.press("Enter")
    expect(page.locator(".failure mark")).to_have_text("shfit^^^^^")
    expect(page.locator(".failure")).to_contain_text('did you mean "shift"?')
    expect(box).to_be_focused()
    box.fill("SELECT * FROM range(201)")
    box.press("Enter")
    expect(page.locator(".empty")).to_contain_text("the first 200 rows")
    assert page.locator("tbody tr").count() == 200


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/word?q=coahc", 'did you mean "coach"'),
        ("/word?q=", "type one in the search box"),
        ("/lines?q=coach&year.from=3000", "Widen or clear the filters"),
        ("/word?q=coach&year.from=3000", "Widen or clear"),
        ("/lines?q=coach&page=99", "Go back to an earlier one"),
        ("/lines?q=coach&page=two", "must be a whole number"),
        ("/lines?q=coach&year.to=1+OR+true", "year takes a number"),
        ("/lines?q=coach&where=yeer>1", "year"),
        ("/line?id=999999999", "999999999"),
        ("/groups?a.year.to=1899", "for group B too"),
        ("/nowhere", "there is no such page"),
    ],
)
def test_empty_and_failing_pages_say_what_to_do(site, path, advice):
    response = site.client.get(path)
    assert response.status_code < 500
    assert advice in html.unescape(
        "".join(re.findall(r'(?s)class="(?:failure|empty)".*?</main', response.text))
    )


@pytest.mark.parametrize(
    ("typed", "lemma", "found"),
    [
        ("took place", "1", {"took place", "takes place"}),
        ("“national interest”", "", {"national interest"}),
        ("self-*", "", {"Self-rule", "self-defence"}),
        ("*defen[cs]e", "", {"self-defence"}),
        ("b(u|a)s|tr?m", "", {"bus", "tram"}),
        ("boarded * tram | naval power", "", {"boarded the tram", "naval power"}),
        ("nat*'s", "", {"nation's"}),
        ("'s", "1", {"'s"}),
        ('[lemma="take"] "place"', "", {"took place", "takes place"}),
    ],
)
def test_the_search_box_finds_what_was_meant(site, typed, lemma, found):
    page = parsed(site, f"/search?{urlencode({'q': typed, 'lemma': lemma})}")
    assert {cell.text().strip() for cell in page.css("td.target")} == found
    assert page.css_first(".reading").text()


def test_a_search_shows_how_it_was_read_and_a_slip_is_mended_by_a_click(site, visit):
    page = visit(site, "/word?q=coahc&year.to=1850")
    follow(page, page.get_by_role("link", name='did you mean "coach"?'))
    assert dict(parse_qsl(page.url.partition("?")[2])) == {"q": "coach", "year.to": "1850"}
    page.get_by_label("all forms").check()
    page.locator("#search").fill("took place")
    page.locator("#search").press("Enter")
    expect(page.get_by_text("Read as any form of “take”, then any form of “place”")).to_be_visible()
    expect(page.locator("td.cited")).to_have_text(["corpus.jsonl"] * 6)
    page.goto(statement_page("CONTEXTS coach WHERE president = Lincoln"))
    follow(page, page.locator(".failure a"))
    expect(page.get_by_label("A statement")).to_have_value(re.compile("= 'Lincoln'$"))


def test_a_field_that_some_documents_lack_has_a_filter(site, visit, asked):
    page = visit(site, "/lines?q=coach")
    page.get_by_label("no year").check()
    page.locator("summary", has_text="party").click()
    page.get_by_label("Whig").check()
    follow(page, page.get_by_role("button", name="Apply"))
    assert ids_shown(page) == ids(asked, "CONTEXTS coach WHERE year IS NULL") != []


def test_downloads_have_all_the_rows(site, visit, asked):
    page = visit(site, "/lines?q=the&page=2")
    every = ids(asked, "CONTEXTS the")
    excel, text, parquet = (
        downloaded(page, page.get_by_role("link", name=name))
        for name in ("Excel", "CSV", "Parquet")
    )
    assert [row[0] for row in openpyxl.load_workbook(excel).active.values][1:] == every
    with open(text, encoding="utf-8-sig", newline="") as file:
        assert [int(row["context_id"]) for row in csv.DictReader(file)] == every
    assert pl.read_parquet(parquet)["context_id"].to_list() == every


def test_the_page_its_files_and_into_have_one_figure(site, visit, asked):
    page = visit(site, "/word?q=coach&year.from=1950")
    page.get_by_label("Periods of").fill("10")
    with page.expect_navigation():
        page.get_by_label("Periods of").blur()
    arrived(page)
    svg, pdf, png = (
        Path(downloaded(page, page.get_by_role("link", name=name)))
        for name in ("SVG", "PDF", "PNG")
    )
    assert pdf.read_bytes().startswith(b"%PDF") and png.read_bytes().startswith(b"\x89PNG")
    statement = page.locator(".made-by code").first.inner_text()
    asked.query(f"{statement} INTO 'into.svg'; {statement} INTO 'into.html'")
    assert svg.read_bytes() == Path("into.svg").read_bytes()
    texts = [text.text for text in ElementTree.parse(svg).iterfind(".//{*}text")]
    assert "1960–1969" in texts and page.locator(".chart text").all_text_contents() == texts
    entry = LexborHTMLParser(Path("into.html").read_text(encoding="utf-8"))
    assert [text.text() for text in entry.css(".chart text")] == texts


def test_into_is_a_download_even_after_progress(site, visit, tmp_path, patience):
    page = visit(site, "/statement")
    patience(0)
    page.get_by_label("A statement").fill(f"CONTEXTS coach TOP 3 INTO '{tmp_path}/lines.csv'")
    with page.expect_download() as download:
        page.get_by_role("button", name="Run").click()
    assert download.value.suggested_filename == "lines.csv"
    assert len(pl.read_csv(download.value.path())) == 3
    assert not (tmp_path / "lines.csv").exists()


def test_long_work_can_be_cancelled_while_other_pages_answer(site, visit, patience):
    patience(1)
    page = visit(site, statement_page(ENDLESS))
    expect(page.locator("#working")).to_contain_text("s so far")
    other = page.context.new_page()
    other.goto("./statement")
    expect(other.locator(".running")).to_contain_text(ENDLESS)
    other.get_by_label("A statement").fill("SELECT 6 * 7")
    other.get_by_label("A statement").press("Enter")
    expect(other.locator("td")).to_have_text("42")
    site.client.post("/undo")  # after which the first page's address would start its work again
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("h1")).to_have_text("Cancelled")
    other.reload()
    expect(other.locator("td")).to_have_text("42")
    assert other.locator(".running").count() == 0


def test_a_slow_download_leaves_the_page_and_can_be_cancelled(site, visit):
    page = visit(site, statement_page("SELECT * FROM range(1000000)"))
    address = page.url
    page.get_by_role("link", name="Excel").click()
    expect(page.locator(".notice")).to_contain_text("left of this step")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".notice")).to_contain_text("it was cancelled")
    assert page.url == address and page.locator("tbody tr").count() == 200


def test_work_that_would_exhaust_memory_is_stopped_and_the_server_lives(site, monkeypatch):
    most = memory.used()
    monkeypatch.setattr(memory, "_allowed", lambda: most)
    monkeypatch.setattr(work, "_BLAMEABLE_BYTES", 5 * 10**7)
    greedy = "SELECT len(list(repeat('x', 200) || n)) FROM range(10000000) t(n)"
    assert "memory was running out" in site.client.get("/statement", params={"q": greedy}).text
    assert parsed(site, "/statement?q=SELECT+6*7").css_first("td").text() == "42"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's data")
def test_one_huge_value_is_refused_and_the_server_lives(site, monkeypatch):
    most = memory.used()
    monkeypatch.setattr(memory, "_allowed", lambda: most)
    monkeypatch.setattr(work, "_BLAMEABLE_BYTES", 10**12)
    refused = site.client.get("/statement", params={"q": "SELECT len(range(600000000))"})
    assert refused.status_code == 400 and "not enough memory" in refused.text
    assert parsed(site, "/statement?q=SELECT+6*7").css_first("td").text() == "42"


def test_the_time_left_follows_the_pace_of_the_stage(monkeypatch):
    job, stage = work.Job(None), Progress("Counting", 100)
    with monkeypatch.context() as patch:
        patch.setattr(work.time, "monotonic", lambda: 10)
        job.report(stage)
        stage.advance(20)
        patch.setattr(work.time, "monotonic", lambda: 15)
        assert job.seconds_left == 20


def test_corpus_text_and_metadata_stay_text(site, visit):
    page = visit(site, "/lines?q=gadget")
    line = ids_shown(page)[0]
    sentence = f"./sentence?{urlencode({'text': f'A gadget {MARKUP}', 'at': 2})}"
    chosen = f"./lines?{urlencode({'q': 'gadget', 'president.is': MARKUP})}"
    failing = f"./word?{urlencode({'q': MARKUP})}"
    typed = statement_page("CONTEXTS gadget SHOW president")
    for path in (
        chosen,
        "./word?q=gadget&by=president",
        f"./line?id={line}",
        sentence,
        typed,
        failing,
    ):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator(".planted, main script").count() == 0 and page.title() != "planted"


def test_right_to_left_lines_run_from_the_right(site, visit):
    page = visit(site, "/")
    for path in ("./lines?q=عين", statement_page("CONTEXTS عين")):
        page.goto(path)
        arrived(page)
        parts = (
            page.locator(f"td.{part} :is(span, a)").first for part in ("before", "target", "after")
        )
        before, target, after = (part.bounding_box()["x"] for part in parts)
        assert before > target > after


def test_every_view_fits_a_narrow_dark_window_and_shows_its_statement(site, visit):
    page = visit(site, "/", viewport={"width": 340, "height": 700}, color_scheme="dark")
    for path in VIEWS:
        page.goto(path)
        arrived(page)
        assert page.evaluate(
            "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
        ), path
        assert path == "./" or page.locator(".made-by code").count(), path
    shades = "body => ['color', 'backgroundColor'].map(name => getComputedStyle(body)[name])"
    ink, paper = (int(re.search(r"\d+", s)[0]) for s in page.locator("body").evaluate(shades))
    assert paper < 50 and ink > 200
