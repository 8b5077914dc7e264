import io
from pathlib import Path

import polars as pl
import pytest

BOARDED = 'PARAPHRASE coach IN "We boarded the coach to York."'


@pytest.fixture
def run(store, cli):
    def script(*lines):
        result = cli("query", "\n".join(lines), "--format", "csv")
        assert result.status == 0, result.err
        return result.out

    return script


@pytest.mark.parametrize("statement", [BOARDED, "PARAPHRASE coach", f"{BOARDED} USING bow"])
def test_why_shares_a_score_among_its_lines(run, statement):
    run(statement, ".why bus", ".export why.parquet")
    lines = pl.read_parquet("why.parquet")
    assert lines["share"].sum() == pytest.approx(1)
    assert lines["share"].is_sorted(descending=True)
    assert lines["after"].str.contains_any([" to ", " left ", " drove ", "you gave"])[:10].all()


def test_why_follows_equation_4(run, db):
    run(f"{BOARDED} WITH include_query = false, sharpen = 1", ".why bus", ".export why.parquet")
    similar = db.query(BOARDED.replace("PARAPHRASE", "CONTEXTS").replace(" IN ", " LIKE "))
    parts = similar.join(db.query("CONTEXTS coach FITTING bus"), on="context_id").select(
        "context_id", part=pl.col("score") * pl.col("score_right")
    )
    found = pl.read_parquet("why.parquet").join(parts, on="context_id")
    assert found["share"].to_numpy() == pytest.approx(found["part"] / parts["part"].sum(), abs=1e-6)


def test_last_is_the_last_result_however_long(run):
    assert run(
        "FROM range(20_000) t(n);", "FROM last WHERE n > 0;", "SELECT sum(n) FROM last"
    ).endswith(f"\n{sum(range(20_000))}\n")
    assert run(f"{BOARDED} TOP 3", "SELECT count(*) AS n FROM last").endswith("n\n3\n")


def test_listings(run):
    def first_column(command):
        return set(pl.read_csv(io.StringIO(run(command))).to_series())

    assert first_column(".tables") == first_column(".schema")
    assert "substitutes" in first_column(".tables")
    assert "sharpen" in first_column(".settings")
    assert "word_vector(headword" in run(".macros")
    assert "RANK authority" in run(".help rank")
    assert ".why WORD" in run(".help")


def test_open_read_timer_and_quit(store, cli, ingested):
    other = ingested(files={"a.txt": "Only this."})
    Path("a.sql").write_text("SELECT text FROM sentences;")
    result = cli("query", f".timer on\n.open {other._folder}\n.read a.sql\n.quit\nnonsense")
    assert (result.status, result.out.splitlines()[2:]) == (0, ["Only this."])
    assert "time: " in result.err


def test_why_keeps_to_the_lines_that_pass_where(db):
    lines = db.execute("PARAPHRASE coach WHERE year < 1850").why("bus")
    fitting = db.query("CONTEXTS coach FITTING bus WHERE year < 1850")
    assert set(lines["context_id"]) == set(fitting["context_id"])
