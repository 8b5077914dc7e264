import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from wcwidth import wcswidth as cell_len

from parvec import Interrupted, ParvecError, Result, frontend
from parvec.output.formats import write_rows
from parvec.output.rows import Rows
from parvec.output.table import Screen, table_lines

WORDS = ["null", "NA", "007", "1e5", "-", "-3", 'a "b", c', "two\nlines", "tab\there", "東京", ""]
WORDS += ["<r>a & b</r>"]
FORMULAS = ["=SUM(A1)", "+cmd|x", "-2+3", "@name"]


def written(name, words):
    write_rows(Rows.of(pl.DataFrame({"word": words, "n": range(len(words))})), name)
    return Path(name)


def delimited(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        delimiter = "," if path.suffix == ".csv" else "\t"
        return [row["word"] for row in csv.DictReader(file, delimiter=delimiter)]


def sheet(path):
    cells = [row[0] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} <= {"s", "inlineStr"}
    return [cell.value or "" for cell in cells]


READERS = {
    "csv": delimited,
    "tsv": delimited,
    "jsonl": lambda p: [json.loads(line)["word"] for line in p.read_bytes().splitlines()],
    "parquet": lambda path: pl.read_parquet(path)["word"].to_list(),
    "xlsx": sheet,
}


@pytest.mark.parametrize("suffix", READERS)
def test_words_come_back_unchanged_and_are_never_formulas(suffix):
    guard = "'" if suffix in ("csv", "tsv") else ""
    found = READERS[suffix](written(f"a.{suffix}", WORDS + FORMULAS))
    assert found == WORDS + [guard + formula for formula in FORMULAS]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_names_of_columns_are_never_formulas(suffix):
    write_rows(Rows.of(pl.DataFrame(dict.fromkeys([*FORMULAS, "-3"], 1))), f"a.{suffix}")
    header = Path(f"a.{suffix}").read_text("utf-8-sig").splitlines()[0].replace("\t", ",")
    assert header.split(",") == [*(f"'{formula}" for formula in FORMULAS), "-3"]


def test_an_svg_is_well_formed_whatever_the_text():
    words = ["a\x00\x0b\x1b", "\ufffe\uffff", "<b>&--]]>", "$x^$", "\U0001f600\U0010ffff"]
    frame = pl.DataFrame({"word": words, "score": range(5)})
    write_rows(Rows.of(frame, "PARAPHRASE", " ".join(words) + "\ud800"), "a.svg")
    assert "<b>&--]]>" in ElementTree.parse("a.svg").getroot().itertext()


def test_markdown_keeps_its_cells():
    assert written("a.md", ["a|b", "*x*\ny"]).read_text().splitlines()[2:] == [
        r"| a\|b | 0 |",
        r"| \*x\*<br>y | 1 |",
    ]


@pytest.mark.parametrize("suffix", READERS)
def test_a_failure_midway_leaves_the_old_file(suffix):
    path = written(f"a.{suffix}", ["old"])
    rows = Rows.of(pl.DataFrame({"word": ["new"]}))

    def failing(batches):
        yield from batches
        raise ParvecError("stopped")

    with pytest.raises(ParvecError, match="stopped"):
        write_rows(Rows(rows.schema, failing(rows.batches)), path)
    assert READERS[suffix](path) == ["old"]
    assert list(Path().iterdir()) == [path]


def test_nothing_is_written_into_a_store(db, store):
    Path("link").symlink_to(store / "data")
    for statement in (
        "PARAPHRASE coach INTO 'parvec-store/a.csv'",
        "PARAPHRASE coach INTO 'link/a.parquet'",
        "COPY (FROM words) TO 'parvec-store/manifest.json'",
    ):
        with pytest.raises(ParvecError, match="inside the store"):
            db.query(statement)
    assert db.check().is_empty()


@pytest.mark.parametrize("width", [40, 61, 100])
def test_a_concordance_is_aligned_and_fits(width):
    before = ["東京の駅で" * 9, "a", "e\u0301" * 70, "bell\x07\x1b[31m"]
    frame = pl.DataFrame({"before": before, "target": ["coach"] * 4, "after": before[::-1]})
    lines = list(table_lines(Rows.of(frame), Screen(width, colour=False)))[2:]
    assert len({cell_len(line.partition("coach")[0]) for line in lines}) == 1
    assert max(map(cell_len, lines)) <= width
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("statement", "label"),
    [
        ("PARAPHRASE coach", "trainer"),
        ("SENSES coach WITH k = 2", "share of the word’s lines"),
        ("SENSES mouse BY year // 100 * 100 WITH k = 2", "1800–1899"),
        ("CHANGE mouse BY year // 100", "uses per million"),
        ("CHANGES BETWEEN (year < 1900) AND (year >= 1900) TOP 3", "mouse"),
    ],
)
def test_plots(shared_db, statement, label):
    shared_db.query(f"{statement} INTO 'a.svg'; {statement} INTO 'a.png'")
    assert label in "".join(ElementTree.parse("a.svg").getroot().itertext())
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def chart(db, statement):
    return frontend.chart_of(db.execute(statement))


def test_time_is_to_scale_and_each_period_has_its_range_and_size(shared_db):
    where = "WHERE year NOT BETWEEN 1850 AND 1899"
    statement = f"SENSES mouse BY year // 50 {where} WITH k = 2"
    shared_db.query(f"{statement} INTO 'a.svg'")
    drawn, spans = ElementTree.parse("a.svg"), [(1800, 1849), (1900, 1949), (1950, 1984)]
    years = shared_db.query("CONTEXTS mouse SHOW year")["year"]
    sizes = [years.is_between(*span).sum() for span in spans]
    labels = [f"{a}–{b}n = {n}" for (a, b), n in zip(spans, sizes, strict=True)]
    text = "".join(map(str.strip, drawn.getroot().itertext()))
    assert all(label in text for label in labels)
    paths = (drawn.find(f".//*[@id='bar-0-{n}']/*").get("d").split() for n in range(3))
    middles = [(float(path[1]) + float(path[4])) / 2 for path in paths]
    assert (middles[1] - middles[0]) / (middles[2] - middles[1]) == pytest.approx(100 / 42.5)
    rows = chart(shared_db, statement).rows.select("sense", "first_year", "last_year")
    assert rows.rows() == [(sense, *span) for sense in (1, 2) for span in spans]


def test_named_groups_are_in_the_order_of_time(shared_db):
    places = chart(shared_db, "SENSES coach BY president").places
    assert [place.label for place in places][:2] == ["Lincoln, 1800–1968", "Grant, 1808–1976"]


def test_a_narrowed_entry_has_periods_of_its_own(shared_db):
    places = chart(shared_db, "ENTRY coach WHERE year BETWEEN 1950 AND 1974").places
    assert len(places) == 3


def test_a_chart_has_every_row_or_says_why_not():
    frame = pl.DataFrame({"word": [f"word{n}" for n in range(2_001)], "score": 1.0})
    write_rows(Rows.of(frame.head(210), "PARAPHRASE"), "a.svg")
    assert "word209" in ElementTree.parse("a.svg").getroot().itertext()
    with pytest.raises(ParvecError, match="at most 2,000 bars"):
        write_rows(Rows.of(frame, "PARAPHRASE"), "a.svg")


@pytest.mark.parametrize("stage", ["Filling the workbook", "Packing the workbook"])
def test_a_workbook_can_be_stopped_at_each_stage(stage):
    def stop(progress):
        if progress.label == stage and progress.done and not progress.finished:
            stopped.append(progress.done)
            raise Interrupted

    stopped = []
    with pytest.raises(Interrupted):
        Result.of(pl.DataFrame({"n": range(5_000)})).write("a.xlsx", progress=stop)
    assert stopped[0] <= 1_000 and not list(Path().iterdir())


def test_lines_cannot_be_drawn(shared_db):
    with pytest.raises(ParvecError, match="cannot be drawn"):
        shared_db.query("CONTEXTS coach INTO 'a.png'")
    assert not list(Path().glob("*.png"))


def on_screen(db, statement, width):
    lines = "".join(db.execute(statement).text(width=width)).splitlines()
    return lines, " ".join(" ".join(lines).split())


@pytest.mark.parametrize("width", [80, 130])
def test_senses_and_entries_can_be_read_on_a_terminal(shared_db, width):
    lines, text = on_screen(shared_db, "SENSES coach WITH k = 2", width)
    assert max(map(cell_len, lines)) <= width
    assert "NULL" not in text
    for words in shared_db.query("SENSES coach WITH k = 2")["words"]:
        assert words[:30] in text
    _, text = on_screen(shared_db, "ENTRY coach WITH k = 2", width)
    for examples in shared_db.query("ENTRY coach WITH k = 2")["examples"]:
        assert all("{before}[{target}]{after}".format(**line) in text for line in examples)


def test_the_sentences_around_a_line_are_shown_whole(shared_db):
    statement = "CONTEXTS coach TOP 2 AROUND 3"
    lines, text = on_screen(shared_db, statement, 40)
    assert max(map(cell_len, lines)) <= 40
    for line in shared_db.query(statement).iter_rows(named=True):
        assert "{before}[{target}]{after}".format(**line) in text


def test_bars_start_in_one_column(shared_db):
    lines, _ = on_screen(shared_db, "PARAPHRASE coach TOP 5", 80)
    assert len({line.index("█") for line in lines[2:]}) == 1


def test_wrapped_text_fits_and_is_safe():
    frame = pl.DataFrame({"sense": [1], "a": ["東京の駅で" * 30], "b": ["bell\x07\x1b[31m " * 20]})
    lines = list(table_lines(Rows.of(frame, "SENSES"), Screen(30, colour=False)))
    assert "".join(lines).count("駅") == "".join(lines).count("bell") + 10 == 30
    assert max(map(cell_len, lines)) <= 30
    assert all(line.isprintable() for line in lines)


def drawn_text(db, statement):
    db.query(f"{statement} INTO 'a.svg'")
    return [text.strip() for text in ElementTree.parse("a.svg").getroot().itertext()]


def test_one_sense_s_bars_rest_on_their_whole_buckets(shared_db):
    asked = "SENSES coach BY year // 100 WITH k = 2"
    whole, part = (drawn_text(shared_db, asked + more) for more in ("", " SENSE 2"))
    counts = [[text for text in some if text.startswith("n = ")] for some in (whole, part)]
    assert counts[0] == counts[1] != []
    assert "95% interval" in part
    assert "too few lines or documents" not in part


def test_every_bucket_with_a_name_is_labelled(shared_db):
    texts = drawn_text(shared_db, "SENSES coach BY 'part ' || (sentence_id % 35)")
    assert sum(text.startswith("part ") for text in texts) > 30


def test_an_entry_s_chart_names_every_bucket(shared_db):
    asked = "ENTRY coach BY 'part ' || (sentence_id % 35)"
    buckets = {point["bucket"] for point in shared_db.query(asked)["course"][0]}
    shared_db.query(f"{asked} INTO 'a.html'")
    page = Path("a.html").read_text(encoding="utf-8")
    assert len(buckets) > 30
    assert all(f">{bucket}, n = " in page for bucket in buckets)


def test_an_entry_cites_a_file_without_its_folders(shared_db):
    path = Path(shared_db.query("SELECT DISTINCT source FROM documents").item())
    (example,) = shared_db.query("ENTRY coach TOP 1")["examples"][0]
    assert path.is_absolute()
    assert f", {path.name}, " in example["source"]
