from pathlib import Path

import numpy as np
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


def test_words_are_the_lemmas_that_set_a_sense_apart(db):
    senses = db.query("SENSES LEMMA coach WITH k = 4")
    founders = db.query("SELECT _context_id AS _context, _sense FROM _senses WHERE _founder")
    weights = db.query(
        """SELECT _context, _lemma, max(_weight) AS _weight FROM _fillers JOIN _weights_by_context(
            ['coach', 'coaches'], 'ppmi', 0, false, false, drawn := true) USING (_filler) GROUP BY ALL"""
    ).join(founders, on="_context")
    for sense, words in senses.select("sense", "words").rows():
        size, inside = len(founders.filter(_sense=sense)), pl.col("_sense") == sense
        lead = pl.when(inside).then(1 / size).otherwise(-1 / (len(founders) - size))
        leads = dict(weights.group_by("_lemma").agg((pl.col("_weight") * lead).sum()).rows())
        shown = [leads[word.lower()] for word in words.split(", ")]
        assert shown[0] == pytest.approx(max(leads.values()), abs=1e-4)
        assert np.diff(shown).max() < 1e-4
        assert not {"buses", "trains", "the", "of", "at", "."} & set(words.split(", "))


def test_a_function_word_is_described_by_function_words(shared_db):
    assert {"at", "to", "in"} & set(", ".join(shared_db.query("SENSES for")["words"]).split(", "))


def test_an_example_passes_where_and_by(shared_db):
    rows = shared_db.query("SENSES coach BY year // 50 WHERE president = 'Grant'")
    lines = shared_db.query("CONTEXTS coach SHOW year, president, sense")
    cited = rows.join(lines, on="context_id")
    assert len(cited) == len(rows) > 4
    for row in cited.to_dicts():
        assert (row["year"] // 50, row["president"]) == (row["bucket"], "Grant")
        assert row["sense"] == row["sense_right"]
        assert row["example"] == f"{row['before']}[coach]{row['after']}"


def test_shares_are_weighed_back_to_the_corpus(shared_db):
    rows = shared_db.query("SENSES mouse BY year // 50 WITH k = 2")
    lines = shared_db.query("CONTEXTS mouse SHOW year, sense WITH k = 2")
    for bucket, sense, share, low, high in rows["bucket", "sense", "share", "low", "high"].rows():
        senses = lines.filter(pl.col("year") // 50 == bucket)["sense"]
        assert low <= share == pytest.approx((senses == sense).mean())
        assert share <= high + 1e-9


def test_a_whole_short_sentence_is_the_best_example(shared_db):
    good = "The last coach left for York at dawn on that day."
    worse = [
        good[4:],
        good[:-1],
        good[:14] + ".",
        good * 5,
        f'"{good}',
        f"But {good}",
        f"1. {good}",
    ]
    scores = shared_db.query("SELECT _as_example(unnest(?))", [[good, *worse]]).to_series()
    assert scores[0] == 1 > scores[1:].max()


def test_intervals_allow_for_documents(shared_db):
    """In each of 300 corpora the true share is a half, but documents lean far one way or the other."""
    chance = np.random.default_rng(0)
    leanings = chance.beta(0.7, 0.7, (300, 10))
    senses = 1 + (chance.random((300, 10, 12)) < leanings[..., None])
    sql = """WITH t AS (
        SELECT i AS context_id, i // 12 AS document_id, i // 120 AS bucket, s AS sense, 1.0 AS weight, true AS fits
        FROM (SELECT unnest($1::INTEGER[]) AS s, unnest(range(36000)) AS i))
        FROM _sense_shares('t') WHERE sense = 1"""
    rows = shared_db.query(sql, [str(senses.ravel().tolist())])
    assert 0.92 < ((rows["low"] < 0.5) & (rows["high"] > 0.5)).mean() < 0.995


def test_a_sense_of_one_document_is_marked(db):
    Path("club.txt").write_text("They did not hen the door at all that day.\n" * 30)
    db.ingest("club.txt", retrain=True)
    result = db.execute("SENSES hen WITH k = 2")
    assert result.rows["narrow"].to_list() == [False, True]
    assert result.rows["documents"][1] == 1
    assert "one or two documents hold over 80% of the lines of sense 2" in result.notes


def test_a_sentence_that_fits_no_sense_says_so(shared_db):
    result = shared_db.execute('SENSES coach IN "We boarded the coach to Bath at noon." WITH k = 2')
    assert not result.rows["sense"].has_nulls()
    result = shared_db.execute('SENSES coach IN "Congress has the coach to tax." WITH k = 2')
    assert result.rows["sense"][0] is None
    assert result.rows["share"].sum() == pytest.approx(1)
    assert any("fits none" in note for note in result.notes)
    result = shared_db.execute(
        'SENSES coach IN "Congress has the coach to tax." SENSE 1 WITH k = 2'
    )
    assert any("fits none" in note for note in result.notes)


def test_sense_narrows_any_statement(shared_db):
    senses = shared_db.query("SENSES coach")
    for sense, words in senses.select("sense", "words").rows():
        own, other = ("bus", "trainer") if "bus" in words else ("trainer", "bus")
        narrowed = f"coach SENSE {sense}"
        assert shared_db.query(f"PARAPHRASE {narrowed}")["word"][0] in words
        assert shared_db.query(f"RANK bus, trainer FOR {narrowed}")["word"][0] == own
        near, far = (
            shared_db.query(f"SIMILARITY coach, {word} SENSE {sense}").row(0)[-1]
            for word in (own, other)
        )
        assert near > far
        assert_frame_equal(shared_db.query(f"SENSES {narrowed}"), senses.filter(sense=sense))


def test_a_sense_that_needs_its_k_says_so(db):
    assert any("repeat WITH k = 3" in note for note in db.execute("SENSES coach WITH k = 3").notes)
    with pytest.raises(parvec.ParvecError, match="has 2 senses") as caught:
        db.query("CONTEXTS coach SENSE 3")
    assert "WITH k" in caught.value.hint
    assert len(db.query("CONTEXTS coach SENSE 3 WITH k = 3"))


def test_no_answer_depends_on_what_was_asked_before(db, store):
    questions = [
        "SENSES the BY president WITH contexts = 250",
        "CONTEXTS the SAMPLE 20 SHOW sense, fits",
        "SENSES the",
    ]
    first = [db.query(question) for question in questions]
    for question, expected in list(zip(questions, first, strict=True))[::-1]:
        assert_frame_equal(db.query(question), expected)


def test_a_field_called_sense_is_still_shown(ingested):
    db = ingested(files={"a.csv": "sense,text\nodd,The coach left.\n"})
    assert db.query("CONTEXTS coach SHOW sense")["sense"].to_list() == ["odd"]


def test_the_benchmark_scores_what_users_get(shared_db):
    lines = shared_db.query("CONTEXTS coach WHERE year > 1810 SAMPLE 60").with_columns(
        word=pl.lit("coach"),
        sentence=pl.concat_str("before", "target", "after"),
        sense=pl.col("after").str.contains_any([" to ", " left ", " drove "]),
    )
    lines.select("word", "sentence", "sense").write_csv("uses.csv")
    scores = dict(shared_db.evaluate("senses", "uses.csv", answers="answers.csv").rows())
    assert (scores["ARI"], scores["geometric mean"]) == pytest.approx((100, 100))
    assert (scores["uses"], scores["kept whole"]) == (60, None)
    assert len(pl.read_csv("answers.csv").unique(["gold", "sense"])) == 2
    assert dict(shared_db.evaluate("senses", "uses.csv", k=1).rows())["ARI"] == 0
