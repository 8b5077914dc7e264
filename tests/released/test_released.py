"""What a release offered, every later one offers: its names, and its stores."""

import json
import shutil
from pathlib import Path

import pytest

import parvec
from parvec.store.manifest import read_manifest
from tests.released.surface import FIXTURES, surface

RELEASES = sorted(Path(__file__).parent.glob("release-*.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_no_public_name_goes_or_changes(release, tmp_path):
    pinned, today = json.loads(release.read_text(encoding="utf-8")), surface(tmp_path)
    for name, entries in pinned["ordered"].items():
        assert today["ordered"][name][: len(entries)] == entries, name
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


@pytest.mark.parametrize("word", ["angry", "coach", "unscrupulous", "bewilderment"])
def test_it_goes_on_making_vectors_as_it_did(old_masked, extra, word):
    extra("transformers")
    context, *sentence = old_masked.query(f"CONTEXTS {word} TOP 1").drop("score").row(0)
    stored = old_masked.query(f"SUBSTITUTES IN #{context} TOP 3")
    anew = old_masked.query("SUBSTITUTES IN ? TOP 20", ["{}[{}]{}".format(*sentence)])
    both = stored.join(anew, on="word")
    moved = both["logprob"] - both["logprob_right"]
    assert len(both) == 3
    assert moved.max() - moved.min() < 0.3


def test_it_takes_more_text_in_its_own_way(old_masked, extra):
    extra("transformers")
    before = old_masked.query("CONTEXTS angry TOP 1").drop("score").row(0)
    Path("more.txt").write_text("{1}{2}{3}".format(*before), encoding="utf-8")
    old_masked.ingest("more.txt", words=["angry"])
    old, new = old_masked.query(
        """SELECT list(word ORDER BY logprob DESC)[:2] FROM substitutes WHERE target = 'angry'
        GROUP BY context_id ORDER BY context_id"""
    ).to_series()
    assert set(old) == set(new)
    assert not read_manifest(old_masked._folder).of("states")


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
