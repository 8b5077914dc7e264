"""Labels go out to a spreadsheet, and come back corrected."""

import shutil
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import parvec
from parvec import ParvecError

LABELS = "SELECT context_id, headword, name, by_rule, gloss FROM labels ORDER BY ALL"


def test_an_export_restores_every_label(db, store, sensed, kinds, label, cli):
    awkward = ["=1+1", "-ing", "007", "1.10", 'a "b", c; d', "Zürich", "NULL", "true"]
    for line, name in zip(kinds["left"], awkward, strict=False):
        label([line], name, gloss=f"{name} glossed")
    db.query("""LABEL LEMMA coach WHERE target = 'coaches' AS "several" """)
    db.query("""LABEL "national interest" WHERE year < 1820 AS "1" """)
    for suffix in ("csv", "tsv", "xlsx", "jsonl", "parquet"):
        assert cli("export", "labels", "--output", f"a.{suffix}").status == 0
        assert db.label(f"a.{suffix}").is_empty()
        with parvec.connect(shutil.copytree(sensed, suffix)) as fresh:
            fresh.label(f"a.{suffix}")
            assert fresh.query(LABELS).equals(db.query(LABELS)), suffix
    sheet = pl.read_csv("a.csv").join(db.query("CONTEXTS LEMMA coach"), on="context_id")
    assert len(sheet) > 8 and (sheet["after"] == sheet["after_right"]).all()


def test_corrections_are_one_step(db, kinds, label, cli):
    a, b, c, d = kinds["left"][:4]
    label([a, b, c, d], "vehicle", gloss="old")
    before = db.query("FROM labels")
    db.export("labels", "a.csv")
    sheet = pl.read_csv("a.csv").head(3)
    sheet = sheet.with_columns(
        name=pl.Series(["Vehicle ", "trainer", None]), gloss=pl.Series(["new", None, "old"])
    )
    sheet.write_csv("a.csv", separator=";", include_bom=True, line_terminator="\r\n")
    with parvec.connect(read_only=True) as reader, pytest.raises(ParvecError, match="read-only"):
        reader.label("a.csv")
    assert cli("label", "a.csv").status == 0
    assert db.query("SELECT context_id, name, gloss FROM labels").rows() == [
        (a, "vehicle", "new"),
        (b, "trainer", None),
        (d, "vehicle", "new"),
    ]
    db.query("UNDO")
    assert db.query("FROM labels").equals(before)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_gloss_goes_once_it_is_emptied_in_every_row(db, kinds, label, suffix):
    label(kinds["left"][:2], "vehicle", gloss="old")
    db.export("labels", "a.csv")

    def glosses_after(columns):
        db.execute(f"SELECT {columns} FROM read_csv('a.csv')").write(f"b.{suffix}")
        db.label(f"b.{suffix}")
        return db.query("FROM labels")["gloss"].to_list()

    in_one_row = "* REPLACE (if(row_number() OVER () = 1, gloss, NULL) AS gloss)"
    assert glosses_after("* EXCLUDE (gloss)") == glosses_after(in_one_row) == ["old", "old"]
    assert glosses_after("* REPLACE (NULL::VARCHAR AS gloss)") == [None, None]


def test_guesses_and_blanks_do_not_become_labels(db, kinds, label, caplog):
    a, b = kinds["left"][:2]
    label([a], "vehicle")
    lines = db.query("CONTEXTS coach SHOW name")
    is_checked = pl.col("context_id") == b
    lines.with_columns(
        origin=pl.when(is_checked).then(pl.lit("person")).otherwise("origin")
    ).write_csv("a.csv")
    assert db.label("a.csv")["name", "lines", "headword"].rows() == [("vehicle", 1, "coach")]
    assert f"left out {len(lines) - 2} rows" in caplog.text
    Path("b.csv").write_text(f"context_id,name\n{a},\n")
    assert db.label("b.csv").is_empty()
    assert db.query("FROM labels")["context_id"].to_list() == [a, b]


def test_an_old_sheet_leaves_a_colleagues_correction(db, kinds, label, monkeypatch, caplog):
    a, b = kinds["left"][:2]
    monkeypatch.setenv("PARVEC_USER", "first")
    label([a, b], "x")
    db.export("labels", "a.csv")
    monkeypatch.setenv("PARVEC_USER", "second")
    label([a], "y")
    monkeypatch.setenv("PARVEC_USER", "first")
    pl.read_csv("a.csv").with_columns(name=pl.Series(["w", "z"])).write_csv("a.csv")
    db.label("a.csv")
    assert db.query("FROM labels")["name"].to_list() == ["y", "z"]
    assert f"kept what the store has for #{a}," in caplog.text


def test_ids_as_people_write_them(db, kinds):
    a, b, c = kinds["left"][-3:]
    Path("a.csv").write_text(f'Context ID,Name\n#{a},x\n"{b:,}",x\n{c}.0,x\n{c},X\n')
    db.label("a.csv")
    assert db.query("FROM labels")["context_id"].to_list() == [a, b, c]


def test_a_bad_table_changes_nothing(db, kinds, label):
    a, b = kinds["left"][:2]
    label([a], "kept")
    for text, reason in {
        f"context_id,name\n{b},x\n999999999,x": "line 3: the store has no line #999999999",
        f"context_id,name\n{b},x\n1E+12,x": "line 3: '1E.12' is not a context_id",
        f"context_id,name\n{b},x\n,x": "line 3: the row has no context_id",
        f"context_id,name\n{b},x\n{b},y": "another name on line 2",
        f"context_id,name,headword\n{b},x,bus": 'a line of "coach", not of "bus"',
        f"context_id,name,target\n{b},x,bus": 'a line of "coach", not of "bus"',
        f"context_id,name,gloss\n{a},x,one\n{b},x,two": "two new glosses",
        f"context_id,nmae,labelled_at\n{a},kept,today": "no header with the column name",
        f"id,name\n{b},x": "no header with the column context_id",
    }.items():
        Path("a.csv").write_text(text)
        with pytest.raises(ParvecError, match=reason):
            db.label("a.csv")
    db.execute("SELECT ? AS context_id, ? AS name", [b, date(2001, 1, 2)]).write("a.xlsx")
    with pytest.raises(ParvecError, match="has become a date"):
        db.label("a.xlsx")
    assert db.query("SELECT context_id, name FROM labels").rows() == [(a, "kept")]


def test_only_what_was_edited_is_applied(db, kinds, label, caplog):
    a, b, c, d = kinds["left"][:4]
    label([a, b, c], "łódź", gloss="old")
    db.query(f'LABEL coach IN #{d} AS "007" SPLIT')
    db.export("labels", "a.csv")
    db.query('LABEL coach SENSE "łódź" AS "boat" GLOSS "new"')
    db.query(f"LABEL coach IN #{a}, #{c} AS NULL")
    before = db.query(LABELS)
    assert db.label("a.csv").is_empty() and "kept" not in caplog.text

    # As Excel saves it: sorted, with a column added, numbers as numbers, and in a code page.
    names = {a: "?ód?", b: "?ód?", c: "other", d: "7"}
    sheet = pl.read_csv("a.csv", infer_schema=False).reverse().with_columns(note=pl.lit("seen"))
    sheet = sheet.with_columns(name=pl.col("context_id").cast(int).replace_strict(names))
    Path("a.csv").write_bytes(sheet.write_csv(separator=";").encode("cp1252"))
    assert db.label("a.csv", encoding="cp1252").is_empty() and db.query(LABELS).equals(before)
    assert f"kept what the store has for #{c}," in caplog.text


def test_a_sheet_finds_its_sentences_in_any_store(ingested, caplog):
    files = {"a.txt": "The coach left. A coach won. Our coach is late.", "b.txt": "The coach sang."}
    first = ingested(files=files, order=2)
    first.query('LABEL coach IN #1, #5, #9 AS "bus" GLOSS "long"')
    first.export("labels", "all.xlsx")
    first.query("CONTEXTS coach").with_columns(name=pl.lit("bus")).head(1).write_csv("own.csv")
    Path("a.txt").write_text("The coach left. A coach won. A coach won.")
    second = ingested("b.txt", "a.txt", order=2)
    for sheet in ("own.csv", "all.xlsx"):
        second.label(sheet)
        assert second.query("SELECT context_id, name FROM labels").rows() == [(5, "bus")]
    assert "1 row whose sentence the store lacks (line 4)" in caplog.text
    assert "1 row whose sentence the store has several times (line 3)" in caplog.text
    assert second.query("FROM labels")["gloss"].to_list() == ["long"]
