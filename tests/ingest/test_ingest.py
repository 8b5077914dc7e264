import json
import os
import shutil
from collections import namedtuple
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import parvec
from parvec import ParvecError
from tests import corpus

VECTORS = "FROM substitutes ORDER BY context_id, word"
OPTIONS = {"contexts": 150, "fillers": 20}


def everything(db):
    tables = [
        "sentences",
        "words",
        "contexts",
        "substitutes",
        "(SELECT * EXCLUDE source FROM documents)",
    ]
    return [db.query(f"FROM {table} ORDER BY ALL").rows() for table in tables]


def test_the_same_input_gives_the_same_rows_with_any_resources(db, ingested, corpus_file):
    assert everything(
        ingested(corpus_file, lazy=False, workers=1, memory="500MB", **OPTIONS)
    ) == everything(db)


def test_raising_the_limit_only_adds_rows(db, ingested, corpus_file):
    smaller = ingested(corpus_file, lazy=False, contexts=10, fillers=20)
    few = smaller.query(VECTORS)
    assert few.join(db.query(VECTORS), on=few.columns, how="anti").is_empty()
    assert (
        smaller.query("SELECT count(*) FROM contexts WHERE target = 'coach' AND has_vector").item()
        == 10
    )
    smaller.ingest(corpus_file, contexts=150)
    assert everything(smaller) == everything(db)


def test_a_lazy_word_gets_the_same_vectors_and_keeps_them(db, ingested, corpus_file):
    lazy = ingested(corpus_file, **OPTIONS)
    assert lazy.query(VECTORS).is_empty()
    assert_frame_equal(lazy.paraphrase("coach"), db.paraphrase("coach"))
    with parvec.connect(lazy._folder) as again:
        assert_frame_equal(again.query(VECTORS), db.query(VECTORS).filter(target="coach"))


def test_a_read_only_store_still_answers(db, ingested, corpus_file):
    lazy = ingested(corpus_file, **OPTIONS)
    before = sorted(lazy._folder.rglob("*"))
    lazy._folder.chmod(0o555)
    for statement in (
        "PARAPHRASE coach",
        'PARAPHRASE "national interest"',
        "SENSES coach",
        "SENSES bus",
    ):
        assert_frame_equal(lazy.query(statement), db.query(statement))
    with pytest.raises(ParvecError, match="read-only"):
        lazy.ingest()
    assert sorted(lazy._folder.rglob("*")) == before
    lazy._folder.chmod(0o755)


def test_a_list_of_words(ingested, corpus_file, caplog):
    db = ingested(corpus_file, words=["Coach", "national interest", "unheard"])
    assert set(db.query(VECTORS)["target"]) == {"coach", "national interest"}
    assert "lacks 1 word of the list: unheard" in caplog.text


def halves():
    records = [json.dumps(record) + "\n" for record in corpus.records()]
    return "".join(records[:10]), "".join(records[10:])


def test_a_second_ingest_adds_text_and_changes_nothing_that_was_there(ingested):
    first, second = halves()
    db = ingested(files={"a.jsonl": first}, lazy=False, **OPTIONS)
    before, priors = db.query(VECTORS), db.query("SELECT word, logprior FROM words")
    Path("b.jsonl").write_text(first + second)  # the same file, grown
    db.ingest("b.jsonl")
    assert db.query("SELECT count(*) FROM documents").item() == 24
    assert_frame_equal(db.query(VECTORS).head(len(before)), before)
    assert priors.join(db.query("FROM words"), on=priors.columns, how="anti").is_empty()
    assert (
        db.query("SELECT count(*) FROM contexts WHERE target = 'the' AND has_vector").item() == 300
    )
    line = db.query("CONTEXTS button TOP 1").row(0, named=True)  # a word that the model lacks
    typed = line["before"] + line["target"] + line["after"]
    assert_frame_equal(
        db.query(f"SUBSTITUTES IN #{line['context_id']} TOP 1").select("word"),
        db.query("SUBSTITUTES FOR button IN ? TOP 1", [typed]).select("word"),
    )
    assert db.check().is_empty()


def test_the_same_content_again_adds_nothing(db, store, corpus_file, caplog):
    before = (store / "manifest.json").read_bytes()
    Path("copy.jsonl").write_bytes(corpus_file.read_text(encoding="utf-8").encode("utf-16"))
    db.ingest("copy.jsonl")
    assert (store / "manifest.json").read_bytes() == before
    assert "nothing to add" in caplog.text


def test_retraining_equals_ingesting_all_at_once(db, ingested):
    first, second = halves()
    grown = ingested(files={"a.jsonl": first}, lazy=False, **OPTIONS)
    Path("b.jsonl").write_text(second)
    grown.ingest("b.jsonl", retrain=True)
    assert everything(grown) == everything(db)


@pytest.mark.parametrize(
    "option",
    [
        {"order": 3},
        {"fillers": 5},
        {"min_count": 9},
        {"keep_case": True},
        {"language": "de"},
        {"lm": "a/b"},
    ],
)
def test_options_that_contradict_the_store_are_refused(db, option):
    with pytest.raises(ParvecError, match=next(iter(option)).replace("_", "-")):
        db.ingest(**option)
    db.ingest(order=5, fillers=20, min_count=1, language="en", lm="ngram")


def test_it_stops_early_if_the_vectors_will_not_fit(ingested, corpus_file, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(100_000))
    with pytest.raises(ParvecError, match=r"need about [\d.]+ MB of disk, and 100 kB is free"):
        ingested(corpus_file, lazy=False)


def test_an_exported_model_gives_the_same_answers(db, ingested, corpus_file):
    db.export("lm", "model.arpa.gz")
    other = ingested(corpus_file, lm="model.arpa.gz", **OPTIONS)
    statement = 'SUBSTITUTES IN "The last __ left for York at 9:30." TOP 4'
    assert_frame_equal(
        other.query(statement), db.query(statement), check_row_order=False, abs_tol=1e-4
    )
    os.remove("model.arpa.gz")
    other.ingest(retrain=True, fillers=5, words=["coach"])  # the store has all that it needs
    assert (
        other.query("SELECT len(subvec(min(context_id))) FROM contexts WHERE has_vector").item()
        == 5
    )


def test_a_kenlm_binary_rescores_a_shortlist(db, ingested, corpus_file, extra):
    extra("kenlm")
    binary = Path(__file__).parents[1] / "fixtures/bigrams.klm"
    other = ingested(corpus_file, lm=binary)
    assert "shortlist" in dict(other.info().rows())["model"]
    # The binary knows that a zebra grazes, which the corpus never says.
    rows = other.query('SUBSTITUTES IN "the __ ate" TOP 2')
    assert rows["word"].to_list() == ["zebra", "rat"]
    assert rows["logprob"][0] - rows["logprob"][1] == pytest.approx(0.7 * 2.302585, abs=1e-3)
    assert other.paraphrase("mouse", "the mouse ate", top=1)["word"].item() == "zebra"


def test_a_resumed_ingest_does_not_say_that_it_added_nothing(ingested, corpus_file, caplog):
    db = ingested(corpus_file, contexts=5, order=2)
    db.ingest(corpus_file, lazy=False)
    assert "nothing to add" not in caplog.text
    assert "skipped" not in caplog.text
    db.ingest(corpus_file)
    assert "nothing to add" in caplog.text


@pytest.mark.parametrize(
    ("known", "options", "why"),
    [
        ("THE COACH LEFT", {}, "its words are in capitals"),
        ("die kutsche fuhr", {}, "it lacks coach, left, the, so it may be of another language"),
        ("the coach left", {"keep_case": True}, "without --keep-case"),
        ("the coach left", {}, None),
    ],
)
def test_a_model_that_lacks_the_corpuss_words(ingested, caplog, known, options, why):
    unigrams = "".join(f"-1\t{word}\n" for word in ["<s>", "</s>", *known.split()])
    Path("m.arpa").write_text(f"\\data\\\nngram 1=5\n\n\\1-grams:\n{unigrams}\n\\end\\\n")
    ingested(files={"a.txt": "The Coach Left."}, lm="m.arpa", **options)
    assert ("has almost none of the corpus's words" in caplog.text) == bool(why)
    assert (why or "") in caplog.text


def test_counts_that_are_added_up_equal_those_of_all_the_text(ingested):
    first, second = halves()
    db = ingested(files={"a.jsonl": first}, contexts=7, order=2)
    Path("b.jsonl").write_text(second)
    db.ingest("b.jsonl", contexts=3, lazy=False)
    kept = db.query("SELECT _word, _count, _quota FROM _words WHERE _count > 0 ORDER BY ALL")
    counted = "SELECT target, count(*), count_if(has_vector) FROM contexts GROUP BY 1 ORDER BY ALL"
    assert kept.rows() == db.query(counted).rows()
