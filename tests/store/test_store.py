import json
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import parvec
from parvec import ParvecError
from parvec.store import writer as writer_module
from parvec.store.files import write_table
from parvec.store.manifest import read_manifest
from parvec.store.writer import writing

ROWS = "SELECT count(*), sum(hash(context_id, word, logprob)) FROM substitutes"


def test_a_store_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "old")
    with parvec.connect(folder) as db:
        assert db.check().is_empty()
        assert db.query(
            "SELECT text, year FROM sentences JOIN documents USING (document_id) ORDER BY sentence_id"
        ).row(1) == (
            "The bus left at noon.",
            1900,
        )
        assert db.query("SELECT count(*), count_if(has_vector) FROM contexts").row(0) == (26, 26)
        assert db.paraphrase("coach", "The coach left at dawn.", top=1)["word"].item() == "bus"
        for method in ("clusters", "nmf"):
            assert len(db.paraphrase("coach", "The coach left.", using=method))
        Path("more.txt").write_text("A tram left at noon.")
        db.ingest("more.txt")
        assert db.check().is_empty()


def test_readers_see_whole_commits_beside_a_writer(db, store):
    seen, stop = [], threading.Event()

    def read():
        with parvec.connect(store) as reader:
            while not stop.is_set() or seen[-1][0] < 28:
                seen.append(
                    reader.query(
                        "SELECT count(*), (SELECT sum(count) FROM words) = (SELECT count(*) FROM contexts) "
                        "FROM documents"
                    ).row(0)
                )

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    for number in range(4):
        Path(f"more{number}.txt").write_text(f"The coach left {number} times.")
        db.ingest(f"more{number}.txt")
    stop.set()
    thread.join(60)
    assert seen == sorted(seen)
    assert seen[-1][0] == 28
    assert all(whole for _, whole in seen)


def test_compaction_changes_no_row_and_breaks_no_reader(db, store, monkeypatch):
    for number in range(3):
        Path(f"more{number}.txt").write_text(f"The coach left {number} times.")
        db.ingest(f"more{number}.txt")
    db.query('VECTORIZE "national interest"')
    (store / "data/vectors-0123.parquet").write_text("left by a crash")
    with parvec.connect(store) as reader:
        rows, text, old = reader.query(ROWS), reader.query("FROM sentences"), read_manifest(store)
        db.compact()
        assert [
            len(read_manifest(store).of(table)) for table in ("vectors", "sentences", "occurrences")
        ] == [1, 1, 1]
        assert all((store / "data" / file.name).exists() for file in old.files)
        assert not (store / "data/vectors-0123.parquet").exists()
        monkeypatch.setattr(writer_module, "GRACE_SECONDS", 0)
        db.compact()
        assert {path.name for path in (store / "data").iterdir()} == {
            file.name for file in read_manifest(store).files
        }
        assert reader.query(ROWS).equals(rows)
        assert reader.query("FROM sentences").equals(text)
    assert db.check().is_empty()


def test_a_statement_whose_files_vanish_is_tried_again(db, store, monkeypatch):
    db.query('VECTORIZE "national interest"')
    rows, database = db.query(ROWS), db._session_lock._engine.database
    refresh = database.refresh

    def compact_just_after():
        monkeypatch.setattr(database, "refresh", refresh)
        monkeypatch.setattr(writer_module, "GRACE_SECONDS", 0)
        parvec.connect(store).compact()
        return False

    monkeypatch.setattr(database, "refresh", compact_just_after)
    assert db.query(ROWS).equals(rows)


def path_of(store, table):
    return store / "data" / read_manifest(store).of(table)[0].name


@pytest.mark.parametrize("table", ["vectors", "sentences", "index", "words"])
@pytest.mark.parametrize(
    "harm", [os.remove, lambda path: os.truncate(path, 100)], ids=["missing", "cut"]
)
def test_a_missing_or_cut_file_is_an_error_and_is_named(store, cli, table, harm):
    harm(path := path_of(store, table))
    for command in (["query", ROWS], ["check"], ["info"]):
        result = cli(*command)
        assert result.status == 1
        assert path.name in result.err


def test_check_finds_a_flipped_bit_and_retraining_mends_the_model(db, store):
    rows = db.query(ROWS)
    for path in (paths := [path_of(store, "index"), path_of(store, "vectors")]):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert set(db.check().rows()) == {(f"data/{path.name}", "fails its checksum") for path in paths}
    db.ingest(retrain=True)
    assert db.check().is_empty()
    assert db.query(ROWS).equals(rows)


def test_check_finds_a_broken_invariant(db, store):
    import pyarrow.parquet as pq

    with writing(store) as writer:
        twice = write_table(
            writer.scratch, "vectors", [pq.read_table(path_of(store, "vectors")).slice(0, 1)]
        )
        writer.add(replace(twice, last=""))
    problems = db.check().filter(file=f"data/{twice.name}")["problem"].to_list()
    assert problems == [
        "a target is outside the range that the manifest gives",
        "a context has two vectors",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=4), "has format 4, and this parvec reads up to format 3"),
        (
            lambda m: m["files"][0].update(name="../../outside.parquet"),
            "is not the name of a file in the store",
        ),
        (
            lambda m: m.update(retired=["../manifest.json"]),
            "is not the name of a file in the store",
        ),
        (lambda m: m["batches"][0].update(contexts="1; DROP VIEW words"), "damaged"),
        (lambda m: m["files"].pop(), "damaged"),
        (lambda m: m.clear(), "damaged"),
    ],
)
def test_a_manifest_is_not_trusted(store, change, message):
    manifest = json.loads((store / "manifest.json").read_text())
    change(manifest)
    (store / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ParvecError, match=message):
        parvec.connect(store).query("SELECT 1")


def test_a_stores_own_sql_is_never_run_and_its_links_are_not_followed(store, tmp_path):
    (store / "open.sql").write_text("COPY (SELECT 1) TO 'ran.csv';")
    assert len(parvec.connect(store).paraphrase("coach")) == 10
    assert not Path("ran.csv").exists()
    path = path_of(store, "sentences")
    path.symlink_to(shutil.move(path, tmp_path / "outside"))
    with pytest.raises(ParvecError, match="link to a file outside the store"):
        parvec.connect(store).query("FROM sentences")


@pytest.mark.parametrize("name", ["s[1]", 'it\'s "a" store', "~/at home", "a*?", "year=1/é"])
def test_odd_paths(name, tmp_path, monkeypatch, store):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shutil.copytree(store, "s1")  # what s[1] matches as a pattern
    Path("a [1].txt").write_text("The coach left. The bus left.")
    with parvec.connect(name, create=True) as db:
        db.ingest("a [1].txt", lm="ngram", lazy=True)
        assert db.paraphrase("coach", top=1)["word"].item() == "bus"
        assert db.query("FROM documents").columns == ["document_id", "source"]
        assert db.check().is_empty()
    assert not Path("~").exists()


@pytest.mark.parametrize("other", ["notes.txt", "data/mine.csv", "scratch/mine.txt"])
def test_ingest_never_writes_into_a_folder_of_other_things(cli, corpus_file, other):
    Path("mine", other).parent.mkdir(parents=True)
    Path("mine", other).write_text("keep")
    before = sorted(Path("mine").rglob("*"))
    assert "holds other files" in cli("ingest", corpus_file, "--store", "mine").err
    assert sorted(Path("mine").rglob("*")) == before


def test_an_open_session_takes_the_defaults_of_a_new_model(corpus_file):
    asked = "CONTEXTS coach FITTING bus TOP 3", "FROM word_vector('coach') ORDER BY ALL"
    with parvec.connect("s", create=True) as db:
        db.query("FROM documents")
        db.ingest(corpus_file, order=2, lazy=True)
        found = [db.query(text) for text in asked]
    with parvec.connect("s") as db:
        assert all(db.query(text).equals(rows) for text, rows in zip(asked, found, strict=True))
