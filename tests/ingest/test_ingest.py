import json
import os
import shutil
import subprocess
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


@pytest.fixture
def cluster(extra, tmp_path):
    """The address of a real scheduler on loopback, and its two worker processes."""
    distributed = extra("distributed")
    import sys

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return subprocess.Popen(
            [*command, "--scheduler-file", tmp_path / "s.json"], stderr=subprocess.DEVNULL
        )

    processes = [start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")]
    processes += [
        start("worker", "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
        for _ in "ab"
    ]
    try:
        with distributed.Client(scheduler_file=tmp_path / "s.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_rows_though_a_worker_dies(
    db, cluster, ingested, corpus_file, monkeypatch
):
    from parvec.ingest import vectorise
    from parvec.store.writer import Writer

    client, workers = cluster
    monkeypatch.setattr(vectorise, "CONTEXTS_PER_FILE", (500, 500))
    add = Writer.add
    monkeypatch.setattr(
        Writer, "add", lambda writer, *files: (workers[0].kill(), add(writer, *files))
    )
    spread = ingested(corpus_file, lazy=False, scheduler=client.scheduler.address, **OPTIONS)
    assert everything(spread) == everything(db)
    assert workers[0].poll() is not None
    ran = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"tokenise", "count_shard", "run"} <= {name.strip("_") for name in ran}
