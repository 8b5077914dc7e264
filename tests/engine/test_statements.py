import logging
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import parvec
from parvec import ParvecError

BY_ROAD, BY_TEAM = "We boarded the coach to Hull.", "The coach praised the club."


def test_one_word_takes_different_paraphrases(shared_db):
    assert set(shared_db.paraphrase("coach", BY_ROAD, top=3)["word"]) == {"bus", "train", "tram"}
    assert set(shared_db.paraphrase("coach", BY_TEAM, top=3)["word"]) == {
        "trainer",
        "manager",
        "captain",
    }


def test_rank_lists_a_candidate_without_a_score_last(shared_db):
    rows = shared_db.query("RANK unheard, trainer, bus FOR coach IN ? WITH shift = -5", [BY_ROAD])
    assert rows["word"].to_list() == ["bus", "trainer", "unheard"]
    assert rows["score"].is_null().to_list() == [False, False, True]


def test_contexts_lists_every_occurrence_as_written(shared_db):
    rows = shared_db.query("CONTEXTS LEMMA coach SHOW year, sentence_id")
    assert (
        len(rows)
        == shared_db.query("SELECT count(*) FROM contexts WHERE lemma = 'coach'").item()
        > 150
    )
    assert rows["context_id"].is_sorted()
    texts = shared_db.query("FROM sentences")["text"].gather(rows["sentence_id"])
    assert (rows["before"] + rows["target"] + rows["after"]).to_list() == texts.to_list()


def test_a_sample_is_repeatable_and_grows_by_adding(shared_db):
    few, more = (shared_db.query(f"CONTEXTS coach SAMPLE {n}")["context_id"] for n in (5, 20))
    assert (len(few), len(more)) == (5, 20)
    assert set(few) < set(more) != set(shared_db.query("CONTEXTS coach TOP 20")["context_id"])


def test_like_and_fitting_put_the_right_sense_first(shared_db):
    assert set(
        shared_db.query("CONTEXTS coach LIKE ? TOP 5", [BY_TEAM])["after"].str.contains(
            "left|drove"
        )
    ) == {False}
    fitting = shared_db.query("CONTEXTS coach FITTING trainer TOP 5")
    assert fitting["score"].is_sorted(descending=True)
    assert fitting["before"].str.contains("boarded|last|crowded").to_list() == [False] * 5


def test_where_picks_the_contexts(shared_db):
    assert shared_db.query("PARAPHRASE mouse WHERE year >= 1900 TOP 1")["word"].item() == "left"
    assert shared_db.query("PARAPHRASE mouse WHERE before ILIKE '%grey ' TOP 1")["word"].item() in (
        "rat",
        "hen",
    )


@pytest.mark.parametrize(
    "statement",
    [
        "PARAPHRASE coach",
        f'PARAPHRASE coach IN "{BY_ROAD}"',
        f'RANK bus FOR coach IN "{BY_ROAD}"',
        "CONTEXTS coach",
        f'CONTEXTS coach LIKE "{BY_ROAD}"',
        "SIMILARITY coach, bus",
        "CHANGE coach BY year",
        "SENSES coach",
    ],
)
def test_a_filter_that_matches_nothing_gives_no_rows(shared_db, statement):
    assert shared_db.query(f"{statement} WHERE year > 3000").is_empty()


def test_similarity(shared_db):
    assert shared_db.query("SIMILARITY bus, bus").item() == pytest.approx(1)
    assert (
        shared_db.query("SIMILARITY bus, tram").item()
        > 2 * shared_db.query("SIMILARITY bus, captain").item()
    )
    same, other = (
        shared_db.query("SIMILARITY coach IN ? AND ?", [BY_ROAD, sentence])["score"].item()
        for sentence in ("A crowded coach drove off.", BY_TEAM)
    )
    assert same > other


def test_two_sentences_are_compared_without_their_word(shared_db):
    asked = f'SIMILARITY coach IN "{BY_ROAD}" AND "{BY_TEAM}" WITH weights = cond, keep_target = '
    without, kept = (shared_db.query(asked + keep)["score"].item() for keep in ("false", "true"))
    assert without < kept / 2


def test_a_phrase_is_one_slot_with_a_lasting_id(db):
    lines = db.query('CONTEXTS "national interest"')
    first_words = db.query("SELECT context_id FROM contexts WHERE target = 'national' ORDER BY 1")
    assert (lines["context_id"] - 10**12).to_list() == first_words["context_id"].to_list()
    rows = db.query(f'PARAPHRASE "national interest" IN #{lines["context_id"][0]} TOP 2')
    assert set(rows["word"]) == {"future", "region"}
    assert db.query("FROM substitutes ANTI JOIN contexts USING (context_id)").is_empty()


def test_a_context_outside_the_sample_can_be_asked_about(db):
    sql = (
        "FROM contexts JOIN sentences USING (sentence_id) WHERE target = 'coach' AND NOT has_vector"
    )
    row = db.query(sql).row(0, named=True)
    assert_frame_equal(
        db.paraphrase("coach", row["context_id"]), db.paraphrase("coach", row["text"])
    )


@pytest.mark.parametrize(
    ("statement", "note"),
    [
        ("PARAPHRASE coach", r"rests on 150 of \d+ contexts"),
        ("PARAPHRASE zebra", "rests on only 1 context"),
        ('PARAPHRASE coach IN "two coaches left"', 'the sentence has "coaches", a form of "coach"'),
    ],
)
def test_an_answer_says_what_it_rests_on(shared_db, caplog, statement, note):
    with caplog.at_level(logging.INFO, "parvec"):
        shared_db.query(statement)
    assert pl.Series(caplog.messages).str.contains(note).any()


def test_parameters_are_bound_in_both_languages(shared_db):
    assert shared_db.query("SELECT $x", {"x": "'; --"}).item() == "'; --"
    rows = shared_db.query(
        "CONTEXTS $word WHERE president = $who TOP $n SHOW president",
        {"word": "bus", "who": "O'Neil", "n": 2},
    )
    assert rows["president"].to_list() == ["O'Neil"] * 2
    with pytest.raises(ParvecError, match="no value is given"):
        shared_db.query("PARAPHRASE ? IN ?", ["coach"])


def test_a_session_works_from_several_threads(shared_db):
    questions = [("coach", BY_ROAD), ("power", "It has the power to veto."), ("coach", None)] * 6
    expected = [shared_db.paraphrase(*question) for question in questions]
    with ThreadPoolExecutor(6) as threads:
        for found, wanted in zip(
            threads.map(lambda q: shared_db.paraphrase(*q), questions), expected, strict=True
        ):
            assert_frame_equal(found, wanted, check_row_order=False)


@pytest.mark.parametrize(
    "statement",
    [
        "PARAPHRASE coach",
        'PARAPHRASE coach IN "the coach left"',
        "SENSES coach",
        "CHANGE coach BY year",
    ],
)
def test_an_empty_store_says_that_it_has_no_text(statement):
    with parvec.connect("s", create=True) as db, pytest.raises(ParvecError, match="no text yet"):
        db.query(statement)


def test_the_library_prints_nothing_and_raises_only_its_own_error(corpus_file, capfd):
    with parvec.connect("s", create=True) as db:
        with pytest.raises(ParvecError, match="no text yet"):
            db.paraphrase("coach")
        db.ingest(corpus_file, lm="ngram", lazy=True)
        db.paraphrase("coach", BY_ROAD)
        for wrong in (
            "SELECT 'x'::INT",
            "SELECT slot('a b', 'c')",
            "FROM nowhere",
            "SELECT fit('a coach', 'coach', [])",
        ):
            with pytest.raises(ParvecError):
                db.query(wrong)
    with pytest.raises(ParvecError, match="closed"):
        db.query("SELECT 1")
    assert capfd.readouterr() == ("", "")


def test_asking_never_creates_a_store(tmp_path):
    with pytest.raises(ParvecError, match="no parvec store at"):
        parvec.connect("nowhere")
    assert not list(tmp_path.iterdir())
