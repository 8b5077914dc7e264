"""`Session.execute`, its `Result`, and `Session.interrupt`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import parvec
from parvec import Interrupted, ParvecError

BOARDED = 'PARAPHRASE coach IN "We boarded the coach to York."'
LONG = "FROM range(400_000) t(n)"
TOTAL = sum(range(400_000))


def test_a_result_has_rows_notes_and_the_lines_behind_it(shared_db):
    result = shared_db.execute(f"{BOARDED} TOP 3")
    other = shared_db.execute("PARAPHRASE zebra")
    assert isinstance(result, parvec.Result)
    assert set(result.rows["word"]) == {"bus", "train", "tram"}
    assert [note.split(" of ")[0] for note in result.notes] == ["rests on 150"]
    assert other.notes == ["rests on only 1 context"]
    lines = result.why("Bus")
    assert lines["share"].sum() == pytest.approx(1)
    assert set(lines["target"]) == {"coach", ""}
    with pytest.raises(ParvecError, match="no paraphrase to explain"):
        shared_db.execute("CONTEXTS coach TOP 1").why("bus")


def test_a_line_counts_by_its_likeness_to_the_question(shared_db):
    def shares(statement):
        lines = shared_db.execute(statement).why("bus").drop_nulls("context_id")
        return dict(lines.select("context_id", "share").rows())

    settings = "WITH nearest = 100%, include_query = false, sharpen ="
    level, leaning = (shares(f"{BOARDED} {settings} {power}") for power in (0, 1))
    likeness = shared_db.query(f"CONTEXTS coach LIKE {BOARDED.partition(' IN ')[2]} TOP 1000")
    likeness = dict(likeness.select("context_id", "score").rows())
    assert len({round(likeness[line], 2) for line in leaning}) > 1
    total = sum(level[line] * likeness[line] for line in leaning)
    assert leaning == pytest.approx(
        {line: level[line] * likeness[line] / total for line in leaning}, rel=1e-3
    )


def test_a_statement_without_rows(db):
    result = db.execute(f"{BOARDED} INTO 'out.csv'")
    assert (result.columns, result.rows.is_empty()) == ([], True)
    assert result.notes[-1] == "wrote 3 rows to out.csv"


def test_an_endless_result_streams_and_can_be_left(shared_db):
    result = shared_db.execute("FROM range(1_000_000_000_000)")
    assert result.streams
    assert result.head(3).rows.to_series().to_list() == [0, 1, 2]
    assert next(result.batches())[0, 0] == 0
    del result
    assert shared_db.query("SELECT 1").item() == 1


def test_a_long_result_loses_no_row_to_later_statements(shared_db):
    first, second = shared_db.execute(LONG), shared_db.execute(LONG)
    sums = [
        one["n"].sum() + other["n"].sum() + shared_db.query("SELECT 0").item()
        for one, other in zip(first.batches(), second.batches(), strict=True)
    ]
    assert len(sums) > 2
    assert sum(sums) == 2 * TOTAL
    with pytest.raises(ParvecError, match="read once"):
        first.rows  # noqa: B018


def test_the_rows_of_a_long_result_are_kept(shared_db):
    result = shared_db.execute(LONG)
    assert result.rows["n"].sum() == TOTAL
    assert result.write("all.parquet") == len(pl.read_parquet("all.parquet")) == 400_000


def test_a_late_error_belongs_to_its_own_result(shared_db):
    failing = shared_db.execute(
        "SELECT if(n < 3_000_000, n, error('late')) FROM range(4_000_000) t(n)"
    )
    assert shared_db.query("SELECT 1").item() == 1
    with pytest.raises(ParvecError, match="late"):
        failing.rows  # noqa: B018


def test_a_result_can_be_a_view(db):
    db.keep("few", db.execute(f"{BOARDED} TOP 3"))
    db.keep("many", db.execute(LONG))
    assert db.query("SELECT (SELECT count(*) FROM few), sum(n) FROM many").row(0) == (3, TOTAL)
    with pytest.raises(ParvecError, match="cannot be kept"):
        db.keep("words", db.execute("SELECT 1"))


def test_progress_and_notes_reach_only_the_caller_who_asked(ingested, corpus_file):
    db, heard = ingested(corpus_file), {"coach": [], "bus": []}

    def ask(word):
        return db.execute(
            f"VECTORIZE {word}", progress=lambda p: heard[word].append(vars(p).copy())
        )

    with ThreadPoolExecutor(2) as threads:
        results = dict(zip(heard, threads.map(ask, heard), strict=True))
    for word, result in results.items():
        count = result.rows["contexts"].item()
        assert result.notes == [f"computing the vectors of {count} contexts"]
        assert {stage["total"] for stage in heard[word]} == {count}
        assert (heard[word][-1]["done"], heard[word][-1]["finished"]) == (count, True)


def test_another_thread_can_interrupt_a_query(db):
    db.interrupt()  # with nothing running, it has no effect
    assert db.query("SELECT 1").item() == 1
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(db.query, "SELECT sum(hash(n)) FROM range(10_000_000_000_000) t(n)")
        while not running.done():
            db.interrupt()
            threading.Event().wait(0.05)
        assert isinstance(running.exception(), Interrupted)
    assert len(db.query(BOARDED)) == 3


def test_work_outside_duckdb_is_interrupted_too(ingested, corpus_file):
    db = ingested(corpus_file)
    with pytest.raises(Interrupted):
        db.execute(BOARDED, progress=lambda _: db.interrupt())
    assert db.query("FROM substitutes").is_empty()
    assert db.query(f"{BOARDED} TOP 1")["word"].item() in ("bus", "train", "tram")


@pytest.mark.parametrize("ending", ["ROLLBACK", "ABORT", "COMMIT"])
@pytest.mark.parametrize("failing", [False, True])
def test_a_transaction_does_not_change_an_answer(ingested, corpus_file, ending, failing):
    db, power = ingested(corpus_file), 'PARAPHRASE power IN "It has the power to tax" TOP 3'
    db.query(BOARDED)
    db.query("BEGIN")
    expected = db.query(power)  # its vectors are computed and saved meanwhile
    lines = db.query("CONTEXTS power")
    if failing:
        with pytest.raises(ParvecError):
            db.query("SELECT error('no')")
    db.query(ending)
    assert set(db.query(power)["word"]) == set(expected["word"]) == {"right", "duty", "authority"}
    assert db.query("CONTEXTS power").equals(lines)


def test_vectors_are_saved_after_a_benchmark_with_plain_vectors(ingested, corpus_file, tmp_path):
    db = ingested(corpus_file)
    (tmp_path / "p.csv").write_text("bus,tram,9\ncoach,tram,5\nrat,tram,1\n")
    assert dict(db.evaluate("similarity", "p.csv", using="svs").rows())["scored"] == 3
    count = db.query("VECTORIZE coach")["contexts"].item()
    assert int(dict(db.info().rows())["vectors"]) == count > 0
