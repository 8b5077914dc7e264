import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import parvec
from parvec import ParvecError
from parvec.ingest.file_names import FileNames
from parvec.store.manifest import read_manifest

RECORDS = [
    {"id": "007", "year": "1850", "source": "Times", "sure": True, "tags": ["a", "b"]},
    {"id": "8", "year": "c. 1860", "source": "Post", "sure": False, "day": "1860-01-02T03:04Z"},
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    for name in ("a", "b", "é"):
        (folder / f"{name}.txt").write_text(f"The coach left {name}.", encoding="utf-8")
    lines = (json.dumps(record | {"text": "The bus left."}) + "\n" for record in RECORDS)
    (folder / "news.jsonl").write_text("".join(lines))
    with parvec.connect(folder / "store", create=True) as db:
        db.ingest(folder, order=2)
    return folder / "store"


@pytest.fixture
def db(small):
    with parvec.connect(shutil.copytree(small, "parvec-store")) as session:
        yield session


def column(db, name):
    return db.query("FROM documents")[name].to_list()


def test_fields_are_added_and_nothing_else_changes(db, cli):
    before = read_manifest(Path("parvec-store")).without("documents")
    assert db.query("CONTEXTS coach").height == 3
    Path("m.csv").write_text("file,author\na.txt,Smith\nc.txt,Nobody\nb.txt,\nnews.jsonl,Staff\n")
    result = cli("metadata", "m.csv")
    assert result.status == 0
    assert 'no document matches 1 row: "c.txt" (line 3)' in result.err
    assert column(db, "author") == ["Smith", None, "Staff", "Staff", None]
    assert db.query("CONTEXTS coach WHERE author = 'Smith'")["after"].to_list() == [" left a."]
    assert read_manifest(Path("parvec-store")).without("documents", "corrections") == before
    assert db.check().is_empty()
    assert "nothing changed" in cli("metadata", "m.csv").err


def test_a_correction_by_a_field_mends_its_type(db):
    Path("m.csv").write_text("ID;Year\n8;1860\n7;1999\n")
    db.metadata("m.csv", on="id")
    assert column(db, "year") == [None, None, 1850, 1860, None]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.tsv", "Filename\tBorn\né.txt\t1800\n"),
        ("m.csv", "\ufeffMy authors\r\n\r\nborn;File name\r\n1800; e\u0301.TXT \r\n;\r\n"),
        ("m.jsonl", '{"path": "é", "born": 1800}\n'),
        ("m.json", '[{"file": "é.txt", "born": 1800}]'),
        ("m.parquet", pl.DataFrame.write_parquet),
        ("m.xlsx", pl.DataFrame.write_excel),
    ],
)
def test_each_kind_of_table(db, name, content):
    if callable(content):
        content(pl.DataFrame({"file": ["é.txt"], "born": [1800]}), name)
    else:
        Path(name).write_bytes(content.encode())
    db.metadata(name)
    assert column(db, "born") == [None] * 4 + [1800]


def test_an_exported_table_can_be_edited_and_brought_back(db):
    before = db.query("FROM documents")
    db.export("documents", "m.csv")
    Path("m.csv").write_text(Path("m.csv").read_text("utf-8").replace("Post", "Mail"), "utf-8")
    db.metadata("m.csv", on="document_id")
    edited = before.with_columns(pl.col("meta_source").replace("Post", "Mail"))
    assert db.query("FROM documents").equals(edited)


def test_the_corpus_itself_can_give_a_further_field(db):
    Path("m.csv").write_text("id,text,genre\n007,The bus left.,news\n")
    db.metadata("m.csv", on="id")
    assert db.query("FROM documents").columns[-2:] == ["day", "genre"]


@pytest.mark.parametrize(
    ("content", "on", "message"),
    [
        ("title,author\nEmma,Austen\n", None, "(?s)column.*--on"),
        ("file,author\nx.txt,Austen\n", None, 'no row matches a document: "x.txt"'),
        ("yaer,author\n1850,Austen\n", "yaer", 'did you mean "year"'),
        ("file,author\na.txt,Austen\na,Eliot\n", None, 'line 3: .*"Eliot".*"Austen" on line 2'),
        ("file,author\na.txt,\n", None, "no values"),
    ],
)
def test_a_table_that_cannot_be_used_changes_nothing(db, content, on, message):
    before = read_manifest(Path("parvec-store"))
    Path("m.csv").write_text(content)
    with pytest.raises(ParvecError, match=message):
        db.metadata("m.csv", on=on)
    assert read_manifest(Path("parvec-store")) == before


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("a.txt", ["1800/a.txt", "1900/a.txt"]),
        ("1800\\a.txt", ["1800/a.txt"]),
        ("C:\\corpus\\1900\\A.TXT", ["1900/a.txt"]),
        ("2000/a.txt", []),
        ("b", ["b.txt.gz"]),
        ("./b.txt", ["b.txt.gz"]),
        ("c.txt", ["texts/c.txt"]),
        ("d.txt", ["new/d.txt"]),
        (".", []),
    ],
)
def test_file_names(name, found):
    sources = ["1800/a.txt", "1900/a.txt", "b.txt.gz", "texts/c.txt", "other/c.txt"]
    names = FileNames([*sources, "old/d.txt", "new/d.txt"], "texts", {"new/d.txt"})
    assert names.find(name) == found


def test_a_folder_with_its_own_table(cli):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("The coach left.")
    Path("texts/about.csv").write_text("file,score\na.txt,5\n")
    assert "--metadata" in cli("ingest", "texts", "--lm", "ngram").err
    result = cli("ingest", "texts", "--metadata", "texts/about.csv", "--lazy", "--order", 1)
    assert "document.score reaches the field" in result.err
    assert "nothing to add" in cli("ingest", "texts/a.txt", "--lazy").err
    with parvec.connect() as db:
        assert db.query("SELECT score FROM documents").item() == 5
