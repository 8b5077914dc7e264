from pathlib import Path

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import parvec
from parvec.errors import DownloadError
from tests import corpus


def test_two_meanings_come_apart(db):
    senses = db.query("SENSES coach")
    is_vehicle = [words.split(", ")[0] in corpus.VEHICLES for words in senses["words"]]
    assert sorted(is_vehicle) == [False, True]
    assert senses["share"].sum() == pytest.approx(1)
    assert all("[coach]" in line for line in senses["example"])

    placed = db.query('SENSES coach IN "We boarded the coach to York."').row(0, named=True)
    assert is_vehicle[placed["sense"] - 1]
    lines = db.query(f"CONTEXTS coach SENSE {placed['sense']}")
    assert lines["after"].str.contains_any([" to ", " left ", " drove "]).all()
    joined = db.query(
        "SELECT context_id FROM senses WHERE target = 'coach' AND sense = ?",
        [placed["sense"]],
    )
    assert set(joined["context_id"]) == set(lines["context_id"])


@pytest.mark.parametrize("word", ["bus", "hen", "zebra"])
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
        assert_frame_equal(again.senses("power"), expected)
    plain = duckdb.connect()
    plain.execute("SET VARIABLE parvec_store = ?", [str(store)])
    plain.execute((store / "open.sql").read_text(encoding="utf-8"))
    for view in ("inventory", "senses"):
        sql = f"FROM {view} ORDER BY ALL"
        assert plain.execute(sql).fetchall() == db.query(sql).rows()
    inventory = db.query("FROM inventory").rename({"lines": "contexts"})
    columns = "sense_id", "sense", "pos", "share", "contexts"
    assert_frame_equal(inventory.select(columns), expected.select(columns))


def test_senses_keep_their_ids_and_lines_in_a_growing_store(db):
    before, lines = db.query("SENSES coach"), db.query("SELECT context_id, sense_id FROM senses")
    db.ingest(corpus.write(Path("more.jsonl"), documents=6, seed=1), retrain=True)
    after = db.query("SENSES coach WITH contexts = 1000")
    assert after["contexts"].sum() > before["contexts"].sum()
    assert after["sense_id"].to_list() == before["sense_id"].to_list()
    assert set(db.query("SELECT context_id, sense_id FROM senses").rows()) > set(lines.rows())


def test_a_form_is_counted_in_the_senses_of_its_lemma(shared_db):
    plural, lemma = (shared_db.query(f"SENSES {word}") for word in ("coaches", "LEMMA coach"))
    assert plural["sense_id", "words"].equals(lemma["sense_id", "words"])
    assert plural["contexts"].sum() == len(shared_db.query("CONTEXTS coaches"))


WALKS = "".join(
    f"They {how} walk to the {place}. It was a {kind} walk to the {place}. "
    for how, kind in (("often", "long"), ("never", "pleasant"), ("will", "short"))
    for place in ("station", "river")
)


def test_parts_of_speech_come_from_the_encoder_and_part_senses(ingested):
    db = ingested(files={"a.txt": WALKS})
    shown = db.execute("CONTEXTS walk SHOW pos TOP 2")
    assert shown.rows["pos"].to_list() == ["VERB", "NOUN"]
    assert "computing the embeddings of 2 contexts" in shown.notes
    for tag in ("NOUN", "noun"):
        nouns = db.query(f"CONTEXTS walk WHERE pos = '{tag}'")
        assert nouns["before"].str.starts_with("It was").to_list() == [True] * 6
    for asked in ("SENSES walk", "SENSES walk WITH k = 1"):
        assert sorted(db.query(asked)["pos", "contexts"].rows()) == [("NOUN", 6), ("VERB", 6)]


def test_the_inputs_tags_come_first(ingested):
    rows = "1\tThey\tthey\tPRON\n2\twalk\twalk\tADJ\n3\thome\thome\tADV\n"
    db = ingested(files={"a.conllu": rows.replace("\n", "\t_" * 6 + "\n")})
    assert db.query("SENSES walk")["pos"].to_list() == ["ADJ"]
    assert db.query("CONTEXTS walk SHOW pos")["pos"].to_list() == ["ADJ"]


def test_a_rare_sense_is_added_when_more_lines_show_it(db):
    known = db.query("SENSES hen")["sense_id"].to_list()
    Path("more.txt").write_text(
        "".join(f"They did not hen the {x} at all.\n\n" for x in ("door", "gate", "lid"))
    )
    db.ingest("more.txt")
    found = db.query("SENSES hen WITH contexts = 1000")
    assert found["sense_id"].to_list()[:-1] == known
    assert found["pos", "contexts"].row(-1) == ("VERB", 3)
    assert db.query("SENSES hen WITH contexts = 5")["contexts"][-1] == 3


def test_substitutes_are_computed_only_to_describe(ingested, corpus_file):
    db = ingested(corpus_file)
    db.query("CONTEXTS mouse SHOW sense; COLLOCATES mouse SENSE 1; REVIEW mouse")
    assert db.query("FROM substitutes").is_empty()
    assert not db.execute("SENSES mouse").rows["words"].has_nulls()
    assert not [note for note in db.execute("SENSES mouse").notes if "computing" in note]


def test_without_the_encoders_model_there_is_no_answer(db, monkeypatch):
    def offline(name, revision):
        raise DownloadError(f"cannot download {name}", "try again with a connection")

    monkeypatch.setattr("parvec.models.masked.loading.locate", offline)
    for statement in ("SENSES coach", "CHANGE coach BY year", "CONTEXTS coach WHERE pos = 'NOUN'"):
        with pytest.raises(parvec.ParvecError, match="cannot download") as caught:
            db.query(statement)
        assert "senses and parts of speech need" in caught.value.hint
    assert len(db.paraphrase("coach"))


def test_two_uses_get_the_chance_of_one_sense(shared_db):
    bus, team = "We boarded the coach to York.", "Our club fired their coach before the game."
    pairs = [
        {"word": "coach", "first": bus, "second": "A crowded coach drove through Hull."},
        {"word": "coach", "first": bus, "second": team, "id": "b"},
    ]
    found = shared_db.similarity_many(pairs)
    assert found["id"].to_list() == ["1", "b"]
    assert found["same"][0] > 0.5 > found["same"][1]
    asked = shared_db.query("SIMILARITY coach IN ? AND ?", [bus, team])
    assert asked.row(0) == pytest.approx(found["score", "same"].row(1))
    with pytest.raises(parvec.ParvecError, match='pair 1: "bus" is not in the sentence'):
        shared_db.similarity_many([pairs[0] | {"word": "bus"}])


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
    result = shared_db.execute('SENSES bus IN "They bus the dirty tables all night."')
    assert result.rows["sense"][0] is None
    assert result.rows["share"].sum() == pytest.approx(1)
    assert any("fits none" in note for note in result.notes)


def test_sense_narrows_any_statement(shared_db):
    senses = shared_db.query("SENSES coach")
    for sense, words in senses.select("sense", "words").rows():
        own, other = (
            ("bus", "trainer") if words.split(", ")[0] in corpus.VEHICLES else ("trainer", "bus")
        )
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


def test_a_field_called_sense_is_still_shown(ingested):
    db = ingested(files={"a.csv": "sense,text\nodd,The coach left.\n"})
    assert db.query("CONTEXTS coach SHOW sense")["sense"].to_list() == ["odd"]


def test_the_benchmark_scores_what_users_get(shared_db):
    lines = shared_db.query(
        "CONTEXTS coach WHERE year > 1810 AND after NOT LIKE ' left%' SAMPLE 60"
    ).with_columns(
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
