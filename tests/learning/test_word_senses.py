from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import parvec
from tests import corpus


def test_two_meanings_come_apart(db):
    senses = db.query("SENSES coach")
    tops = [set(words.split(", ")[:3]) for words in senses["words"]]
    assert sorted(tops, key=min) == [{"bus", "train", "tram"}, {"trainer", "manager", "captain"}]
    assert senses["share"].sum() == pytest.approx(1)
    assert senses["share"].is_sorted(descending=True)
    assert all("[coach]" in line for line in senses["example"])

    placed = db.query('SENSES coach IN "We boarded the coach to York."').row(0, named=True)
    assert "bus" in placed["words"]
    lines = db.query(f"CONTEXTS coach SENSE {placed['sense']}")
    vehicles = lines["after"].str.contains_any([" to ", " left ", " drove "])
    assert vehicles.mean() > 0.95
    joined = db.query(
        "SELECT context_id FROM contexts JOIN senses USING (context_id) WHERE sense = ?",
        [placed["sense"]],
    )
    assert set(joined["context_id"]) == set(lines["context_id"])


@pytest.mark.parametrize("word", ["bus", "trainer", "hen", "zebra"])
def test_one_meaning_is_one_sense(shared_db, word):
    assert shared_db.query(f"SENSES {word}")["share"].to_list() == [1]


def test_k_overrides_the_choice(db):
    assert db.query("SENSES coach WITH k = 3")["sense"].to_list() == [1, 2, 3]
    assert len(db.query("SENSES coach")) == 2


def test_the_same_store_gives_the_same_senses(db, shared_db, store):
    expected = shared_db.query("SENSES power")
    assert_frame_equal(db.query("SENSES power"), expected)
    with parvec.connect(store) as again:
        assert len(again.query("FROM senses")) == expected["contexts"].sum()


def test_senses_follow_a_growing_store(db):
    before = db.query("SENSES hen")["contexts"].sum()
    db.ingest(corpus.write(Path("more.jsonl"), documents=2, seed=1))
    assert db.query("SENSES hen")["contexts"].sum() > before
