"""Pages, read back by an HTML parser; and ENTRY, against the statements that it gathers."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests import corpus

MARKUP = """</td></title><script>alert(1)</script><img src=x> &amp; "{{ 7 * 7 }}" <!--"""


def read(path="out.html"):
    page = LexborHTMLParser(Path(path).read_text(encoding="utf-8"))
    assert not page.css("script, img, link, [src], a[href]")
    return page


def texts(node, selector):
    return [found.text() for found in node.css(selector)]


@pytest.mark.parametrize(
    "statement",
    [
        "PARAPHRASE coach",
        "CONTEXTS coach TOP 3 SHOW year",
        "CONTEXTS coach WHERE false",
        "COLLOCATES coach WHERE false",
        "RANK bus, zzz FOR coach",
        "SUBSTITUTES IN 'the __ left'",
        "SENSES coach",
        "CHANGE mouse BY year // 100",
        "KEYWORDS BETWEEN (year < 1900) AND (year > 1900)",
        "EXPLAIN ENTRY coach",
    ],
)
def test_a_page_has_the_rows(shared_db, statement):
    rows = shared_db.query(statement)
    shared_db.execute(f"{statement} INTO 'out.html'")
    page = read()
    assert texts(page, "th") == rows.columns
    for line, row in zip(page.css("tbody tr"), rows.rows(), strict=True):
        for cell, value in zip(texts(line, "td"), row, strict=True):
            if isinstance(value, float):
                assert float(cell) == pytest.approx(value, rel=1e-3)
            elif isinstance(value, str):
                assert cell == value


def test_a_rounded_number_says_so_and_is_there_whole(shared_db):
    shared_db.execute("SELECT 1234.5678::DOUBLE, 1 / 3").write("out.html")
    page = read()
    assert texts(page, "td") == ["1234.5678", "0.3333"] and "rounded" in page.css_first("p").text()
    assert page.css("td")[1].attributes["title"] == str(1 / 3)


def test_cells_and_names_stay_text(shared_db):
    name = MARKUP.replace('"', "")
    shared_db.execute(f'SELECT ? AS "{name}", chr(27) AS c', [MARKUP]).write("out.html")
    assert texts(read(), "th, td") == [name, "c", MARKUP, "\\x1b"]


def test_an_entry_keeps_text_as_text(ingested):
    records = [
        f'{{"author": "<img src=x>", "date": "{year}-01-02", "text": "A <script> coach &amp; {year}."}}'
        for year in (1901, 1950, 1999)
    ]
    db = ingested(corpus.write(Path("c.jsonl"), documents=2), files={"m.jsonl": "\n".join(records)})
    db.execute("ENTRY coach WHERE author > '<' BY author || date INTO 'out.html'")
    page = read()
    assert "A <script> coach &amp; 1950." in texts(page, "blockquote > span")
    assert all(cited.startswith("<img src=x>") for cited in texts(page, "cite"))
    assert page.css("svg")


def test_an_entry_gathers_what_other_statements_give(shared_db):
    entry = shared_db.query("ENTRY mouse SHOW president, year")
    same = ["sense", "share", "low", "high", "words", "contexts", "documents"]
    senses = shared_db.query("SENSES mouse")
    for own, theirs in zip(entry.sort("sense")[same].rows(), senses[same].rows(), strict=True):
        assert own == pytest.approx(theirs)
    periods = shared_db.query("SENSES mouse BY year // 25 * 25")
    lines = shared_db.query("CONTEXTS mouse SHOW sense, president, year").rows()
    shared_db.execute("ENTRY mouse SHOW president, year INTO 'out.html'")
    page = read()
    for row, section in zip(entry.rows(named=True), page.css("section"), strict=True):
        shares = dict(periods.filter(sense=row["sense"])["bucket", "share"].rows())
        assert {p["bucket"]: p["share"] for p in row["course"]} == pytest.approx(
            {year: shares.get(year, 0) for year in range(1800, 2000, 25)}
        )
        own = {
            (i, *text, f"{by}, {year}") for i, _, *text, n, by, year in lines if n == row["sense"]
        }
        assert row["examples"] and {tuple(e.values())[:5] for e in row["examples"]} <= own
        assert texts(section, ".id") == [f"#{e['context_id']}" for e in row["examples"]]
        assert texts(section, "aside b") == [f"{row['share']:.0%}"]
        near = shared_db.query(
            f"COLLOCATES mouse SENSE {row['sense']} WITH window = 3, min_count = 2"
        )
        assert {found["word"] for found in row["collocates"]} <= set(near["written"])
    facts = dict(zip(texts(page, "dt"), texts(page, "dd"), strict=True))
    assert "24 documents" in facts["Corpus"] and "gram" in facts["Model"]
    assert facts["Sample"].startswith(f"{senses['contexts'].sum()} of {len(lines)} lines")
    assert facts["Checked"].startswith("No line")


def test_an_entry_of_no_lines(shared_db):
    shared_db.execute("ENTRY coach WHERE year < 0 INTO 'out.html'")
    assert "No line matches." in texts(read(), "p")
