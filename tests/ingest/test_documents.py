"""The types of fields, the files of the documents table, and duplicates."""

import json
import random
import shutil
from datetime import date, datetime
from pathlib import Path

import duckdb
import pytest

import parvec
from parvec import ParvecError
from parvec.ingest import documents
from parvec.ingest.fields import Survey
from parvec.store.manifest import read_manifest

QUICK = {"order": 1, "lazy": True}


def lines(*records):
    return "".join(json.dumps({"text": "The coach left."} | record) + "\n" for record in records)


def surveyed(values):
    survey = Survey()
    survey.add(values, [f"{place}.txt" for place in range(len(values))])
    return survey


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ([1, 2**62], [1, 2**62]),
        ([1, 2.5], [1.0, 2.5]),
        ([2**62, 2.5], [str(2**62), "2.5"]),
        ([True, 1], ["true", "1"]),
        ([["a"], [], None], [["a"], [], None]),
        ([[1, 2], {"a": "é"}], ["[1,2]", '{"a":"é"}']),
        (["1850-01-02"], [date(1850, 1, 2)]),
        (["1850-02-30"], ["1850-02-30"]),
        (["2020-01-02", "2020-01-02 03:04"], [datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4)]),
        (["2020-01-02T03:04:05.678Z"], [datetime(2020, 1, 2, 3, 4, 5, 678_000)]),
        (["2020-01-02T03:04:05.123456789"], [datetime(2020, 1, 2, 3, 4, 5, 123_456)]),
        (["2020-01-01T00:30:00+01:00"], [datetime(2019, 12, 31, 23, 30)]),
        (["2020-01-01 00:30:00 -0230"], [datetime(2020, 1, 1, 3)]),
        (["2020-01-01 00:30:00 UTC"], [datetime(2020, 1, 1, 0, 30)]),
    ],
)
def test_a_field_gets_the_narrowest_type(given, stored):
    found = surveyed(given).type.column(given).to_pylist()
    assert (found, list(map(type, found))) == (stored, list(map(type, stored)))


@pytest.mark.parametrize(
    ("values", "blamed"),
    [
        ([1850, 1851, "c. 1860", 1870], 'because of "c. 1860" in 2.txt'),
        ([1850, "unknown"], 'because of "unknown" in 1.txt'),
        (["1850", "1851", "1852?"], 'because of "1852?" in 2.txt'),
        (["1850-01-01", "1850-13-01", "1850-01-03"], 'because of "1850-13-01" in 1.txt'),
        (
            ["2020-01-01T10:00:00Z", "unknown", "2020-01-01T11:00:00Z"],
            'because of "unknown" in 1.txt',
        ),
        (["1/2/1900", "3/4/1900"], 'such as "1/2/1900"'),
        ([2**62, 2.5], f'such as "{2**62}"'),
        (["Emma", "1984", "Middlemarch"], None),
        ([1850, 1851.5], None),
    ],
)
def test_a_warning_quotes_the_value_to_blame(values, blamed):
    complaint = surveyed(values).complaint()
    assert blamed in complaint if blamed else complaint is None


def in_plain_duckdb(folder):
    with duckdb.connect() as connection:
        connection.execute("SET VARIABLE parvec_store = ?", [str(folder)])
        connection.execute((folder / "open.sql").read_text(encoding="utf-8"))
        table = connection.sql("SELECT * EXCLUDE source FROM documents")
        return table.columns, list(map(str, table.types)), table.fetchall()


def test_many_ingests_give_the_table_that_one_would(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "_SMALL_FILE", 0)
    choose = random.Random(0).choice
    values = [1, 2.5, 2**62, True, "x", "1850-01-02", "1850-01-02T03:04Z", ["a"], None]
    keys = ["a", "b", "c", "d", "e", "source", "meta_source"]
    records = [
        {"n": n, choose(keys): choose(values), choose(keys): choose(values)} for n in range(5)
    ]
    records.append({"n": 5, "last": 1})
    Path("all.jsonl").write_text(lines(*records))
    with parvec.connect("one", create=True) as one, parvec.connect("many", create=True) as many:
        one.ingest("all.jsonl", **QUICK)
        for number in range(len(records)):
            before = read_manifest(tmp_path / "many").of("documents")
            Path("part.jsonl").write_text(lines(*records[: number + 1]))
            many.ingest("part.jsonl", **QUICK)
        assert read_manifest(tmp_path / "many").of("documents")[:-1] == before
        assert in_plain_duckdb(tmp_path / "many") == in_plain_duckdb(tmp_path / "one")
        assert many.query("CONTEXTS coach WHERE last = 1 SHOW n")["n"].to_list() == [5]
        assert many.check().is_empty()


def test_a_thousand_fields_in_little_memory_with_many_cores(ingested, monkeypatch):
    monkeypatch.setattr("parvec.store.engine.cores", lambda: 64)
    header = ",".join(f"f{field}" for field in range(1_000))
    rows = (",".join(map(str, range(row, row + 1_000))) + ",A coach.\n" for row in range(300))
    db = ingested(files={"a.csv": f"{header},text\n{''.join(rows)}"}, memory="500MB", **QUICK)
    assert db.query("SELECT sum(f999 - f0) FROM documents").item() == 999 * 300
    Path("b.jsonl").write_text(lines({"one_more": 1}))
    with pytest.raises(ParvecError, match="the limit is 1,000"):
        db.ingest("b.jsonl")


def test_skipped_duplicates_are_named_and_can_be_kept(ingested, caplog):
    files = {"a.txt": "A coach left.", "b.txt": "A bus left.", "c.txt": "A coach left."}
    db = ingested(files=files, **QUICK)
    assert "c.txt (as in a.txt); --keep-duplicates" in caplog.text
    assert db.query("FROM documents")["source"].to_list() == ["a.txt", "b.txt"]
    for _ in "ab":  # as when a stopped ingest is run again
        db.ingest(list(files), keep_duplicates=True, lazy=True)
        assert db.query("FROM documents")["source"].to_list() == list(files)
    assert "twice" not in caplog.text


def test_text_that_comes_again_with_other_fields_is_warned_of(ingested, caplog):
    db = ingested(files={"a.jsonl": lines({"user": 1}, {"user": 2})}, **QUICK)
    assert "twice" not in caplog.text
    Path("b.jsonl").write_text(lines({"user": 1, "year": 1850}, {"text": "Another."}))
    db.ingest("b.jsonl", lazy=True)
    assert "the text of 1 document twice, with other fields: b.jsonl" in caplog.text
    assert "parvec metadata" in caplog.text


def test_the_same_sentences_in_another_order_are_not_blamed_on_fields(ingested, caplog):
    ingested(files={"a.txt": "A bus left. We ran.", "b.txt": "We ran. A bus left."}, **QUICK)
    assert "1 document twice, in another order or layout: b.txt (as in a.txt)" in caplog.text
    assert "fields" not in caplog.text


def test_a_store_of_format_1_knows_its_own_text(caplog):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", "old")
    with parvec.connect("old") as db:
        before = db.query("FROM documents")
        text = " ".join(db.query("FROM sentences WHERE document_id = 0")["text"])
        Path("a.jsonl").write_text(lines({"text": text, "genre": "news"}))
        db.ingest("a.jsonl", lazy=True)
        assert db.query("FROM documents")[:-1].drop("genre").equals(before)
    assert "twice" in caplog.text
