"""The names in the last release's docs still work, and the stores of every release open."""

import json
import shutil
from pathlib import Path

import pytest

import parvec
from tests.released.surface import FIXTURES, surface

PINNED = Path(__file__).with_name("release-3.json")


def test_no_documented_name_goes_or_changes(tmp_path):
    """To break one, take it out of the pinned file and give its upgrade step in CHANGELOG.md."""
    pinned, today = json.loads(PINNED.read_text(encoding="utf-8")), surface(tmp_path)
    for name, entries in pinned["ordered"].items():
        kept = today["ordered"][name][: len(entries)]
        # A required argument that becomes optional breaks no program.
        assert kept in (entries, [e if e != "required x 1" else "optional x 1" for e in entries]), (
            name
        )
    for name, entries in pinned["unordered"].items():
        assert set(entries) - set(today["unordered"][name]) == set(), name


@pytest.fixture
def old_masked(tmp_path):
    with parvec.connect(shutil.copytree(FIXTURES / "format-1-masked", tmp_path / "old")) as db:
        yield db


def test_a_masked_store_of_format_1_opens_whole(old_masked):
    assert old_masked.check().is_empty()
    assert old_masked.query("SELECT count(*), count_if(has_vector) FROM contexts").row(0) == (32, 7)
    assert "bus" in old_masked.paraphrase("coach", 3)["word"]
    assert old_masked.query("SENSES coach")["contexts"].sum() == 3


def test_it_keeps_its_vectors_and_makes_new_ones(old_masked):
    every = "FROM substitutes WHERE context_id < 32 ORDER BY ALL"
    before = old_masked.query(every)
    line = old_masked.query("CONTEXTS angry TOP 1").drop("score").row(0)
    Path("more.txt").write_text("{1}{2}{3}".format(*line), encoding="utf-8")
    old_masked.ingest("more.txt", words=["angry"])
    assert old_masked.query(every).equals(before)
    old, new = old_masked.query(
        """SELECT list(word ORDER BY logprob DESC)[:5] FROM substitutes WHERE target = 'angry'
        GROUP BY context_id ORDER BY context_id"""
    ).to_series()
    # The word starts its sentence, and only the new vector has read it as if in the middle.
    assert (old[0], new[0]) == ("the", "angry")
    assert len(old_masked.query('SUBSTITUTES IN "He was an [unscrupulous] man." TOP 3')) == 3


@pytest.mark.parametrize(("name", "vectors"), [("format-2", 37), ("format-2-masked", 5)])
def test_a_store_of_format_2_opens_whole_with_its_labels(tmp_path, monkeypatch, name, vectors):
    monkeypatch.setenv("PARVEC_USER", "tester")
    with parvec.connect(shutil.copytree(FIXTURES / name, tmp_path / "old")) as db:
        assert db.check().is_empty()
        counts = db.query("SELECT count(*), count_if(has_vector) FROM contexts").row(0)
        assert counts == (37, vectors)
        assert db.query("SELECT context_id, name, gloss, by_rule FROM labels").rows() == [
            (1, "vehicle", "a bus", False),
            (35, "trainer", "one who trains", True),
        ]
        senses = db.query("SENSES coach")["name", "labelled"].rows()
        assert sorted(senses) == [("trainer", 1), ("vehicle", 1)]
        assert db.query("""CONTEXTS MATCHING '"bus" []' """)["target"].item() == "bus left"
        db.query("UNDO")
        assert db.query("FROM labels")["context_id"].to_list() == [1]


def test_a_store_of_format_3_opens_whole_with_its_dictionary_and_lost_label(tmp_path, monkeypatch):
    monkeypatch.setenv("PARVEC_USER", "tester")
    with parvec.connect(shutil.copytree(FIXTURES / "format-3", tmp_path / "old")) as db:
        assert db.check().is_empty()
        assert db.query("SELECT count(*), count_if(has_vector) FROM contexts").row(0) == (36, 36)
        assert db.query("SELECT source, year FROM documents ORDER BY 1").rows() == [
            ("a.txt", 1850),
            ("b.txt", 1950),
        ]
        assert db.query("SELECT context_id, name, gloss, by_rule FROM labels").rows() == [
            (24, "trainer", "one who trains a team", True),
            (45, "vehicle", "a bus", False),
        ]
        assert db.query("SENSES coach")["sense_id", "name", "labelled"].rows() == [
            ("coach.7e4c81", "vehicle", 1),
            ("coach.0cb7cb", "trainer", 1),
            ("coach.2948cc", "tutor", 0),
        ]
        assert db.query("SELECT source, name FROM lost_labels").rows() == [("c.txt", "trainer")]
        Path("c.txt").write_text("An old coach shouted at the players.")
        db.ingest("c.txt")
        assert db.query("FROM labels")["name"].sort().to_list() == ["trainer", "trainer", "vehicle"]
