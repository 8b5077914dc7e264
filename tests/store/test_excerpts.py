"""Sentences that are read singly, against the text that was ingested and against plain DuckDB."""

import json
import shutil

import duckdb
import pytest

import parvec
from parvec import ParvecError
from parvec.store.excerpts import FEWEST
from parvec.store.manifest import DATA, MANIFEST, read_manifest

ODD = 'Él  dijo: “Café 😀 "a\\b"   the Quick zebra,  ran” \x7f off.'
PLACES = [0, 31, 32, 8_191, 8_192, FEWEST + 2]  # at the edges of blocks, and of their batches
MATCHING = """CONTEXTS MATCHING '"quick" "zebra" []' SHOW sentence_id, lemma"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file that gets excerpts, between two that are too short to."""
    folder = tmp_path_factory.mktemp("excerpts")
    lines = [ODD if n in PLACES else f"The dog saw {n} cats." for n in range(FEWEST + 3)]
    texts = ["A quick zebra ate.", "\n".join(lines), "No quick zebra slept."]
    with parvec.connect(folder / "store", create=True) as db:
        for number, text in enumerate(texts):
            (path := folder / f"{number}.txt").write_text(text, encoding="utf-8")
            db.ingest(path, lazy=True, order=2, layout="sentences", language="en", workers=1)
        db.compact()
    return folder / "store"


@pytest.mark.parametrize("confined", [False, True])
def test_matches_are_cut_from_the_text_as_it_was(large, confined):
    with parvec.connect(large, confined=confined) as db:
        rows = db.query(MATCHING).select("sentence_id", "before", "target", "after").rows()
        text = db.query("SELECT text FROM sentences WHERE sentence_id = 1").item()
    assert "😀" in text and "\\" in text
    assert rows == [
        (0, "A ", "quick zebra ate", "."),
        *((1 + place, *text.partition("Quick zebra,")) for place in PLACES),
        (FEWEST + 4, "No ", "quick zebra slept", "."),
    ]


def test_plain_duckdb_gives_the_same_rows(large):
    plain = duckdb.connect()
    plain.execute("SET VARIABLE parvec_store = ?", [str(large)])
    plain.execute((large / "open.sql").read_text(encoding="utf-8"))
    single = """CONTEXTS MATCHING '"zebra"' SHOW lemma AROUND 1"""
    with parvec.connect(large) as db:
        for statement in (MATCHING, single, "COLLOCATES zebra"):
            sql = db.query(f"EXPLAIN {statement}").item()
            assert db.query(statement).rows() == plain.execute(sql).fetchall() != []


def test_damage_is_an_error_only_where_they_are_read(large, tmp_path):
    store = shutil.copytree(large, tmp_path / "store")
    (file,) = read_manifest(store).of("excerpts")
    (store / DATA / file.name).chmod(0o644)
    (store / DATA / file.name).write_bytes(b"\x01" * file.size)
    with parvec.connect(store) as db:
        with pytest.raises(ParvecError, match=f"{file.name} cannot be read"):
            db.query("COLLOCATES zebra")
        common = db.query("COLLOCATES dog TOP 1")  # so many lines are read from Parquet
        assert common["count"].item() == FEWEST + 3 - len(PLACES)
        assert db.check().rows() == [(f"{DATA}/{file.name}", "fails its checksum")]


def test_the_manifest_must_say_where_they_start(large, tmp_path):
    store = shutil.copytree(large, tmp_path / "store")
    manifest = json.loads((store / MANIFEST).read_text())
    next(file for file in manifest["files"] if file["table"] == "excerpts")["first"] = None
    (store / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(ParvecError, match="first cannot be null"):
        parvec.connect(store)
