from pathlib import Path

import polars as pl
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


def test_a_sense_is_shown_by_its_most_typical_line_and_most_telling_words(db):
    senses = db.query("SENSES coach WITH k = 4")
    lines = db.query("FROM context_senses('coach', k := 4)")
    weights = db.query(
        "FROM _weights_by_context('coach', 'ppmi', 0, false, false) JOIN _fillers USING (_filler)"
    )
    weights = weights.join(lines, left_on="_context", right_on="context_id")
    for sense, words, example in senses.select("sense", "words", "context_id").rows():
        own = lines.filter(sense=sense)
        assert own.filter(context_id=example)["typicality"].item() == own["typicality"].max()
        inside = pl.col("sense") == sense
        lead = pl.when(inside).then(1 / len(own)).otherwise(-1 / (len(lines) - len(own)))
        leads = weights.group_by("_word").agg(
            lead=(pl.col("_weight") * lead).sum(), has=inside.any()
        )
        leads = dict(leads.filter("has").select("_word", "lead").rows())
        shown = [leads[word] for word in words.split(", ")]
        assert shown == pytest.approx(sorted(leads.values(), reverse=True)[: len(shown)], abs=1e-5)
