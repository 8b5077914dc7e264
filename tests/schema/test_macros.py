import shutil

import duckdb
import pytest

from parvec.schema.tables import CLASSES
from tests.cases import read_cases


@pytest.mark.parametrize(("sql", "expected"), read_cases(__file__, "macros.txt"))
def test_worked_by_hand(shared_db, sql, expected):
    assert " ".join(map(str, shared_db.query(sql).rows())) == expected


def test_sql_and_python_agree_on_the_classes(shared_db):
    assert shared_db.query(
        "SELECT bool_and(_is_class(w)) FROM unnest(?) t(w)", [list(CLASSES)]
    ).item()


@pytest.mark.parametrize("name", ["moved", "it's a [1] *store?", "year=1900"])
def test_plain_duckdb_opens_a_moved_store(db, store, tmp_path, name):
    context = db.query("CONTEXTS coach LIKE 'the coach left' TOP 1")["context_id"][0]
    expected = db.query(f"PARAPHRASE coach IN #{context} TOP 5")
    moved = shutil.move(store, tmp_path / name)
    client = duckdb.connect()
    client.execute("SET VARIABLE parvec_store = ?", [str(moved)])
    client.execute((tmp_path / name / "open.sql").read_text(encoding="utf-8"))
    found = client.execute(
        f"FROM paraphrase('coach', subvec({context})) WHERE word NOT LIKE '<%' ORDER BY score DESC, word LIMIT 5"
    ).fetchall()
    assert dict(found) == pytest.approx(dict(expected.drop("written").rows()))
    assert client.execute("SELECT count(DISTINCT president) FROM documents").fetchall() == [(3,)]


def test_open_sql_says_what_it_needs(store):
    with pytest.raises(duckdb.Error, match="SET VARIABLE parvec_store"):
        duckdb.connect().execute((store / "open.sql").read_text(encoding="utf-8"))


def test_a_query_opens_only_its_own_words_files(db, store):
    from parvec.store.manifest import read_manifest

    db.query('VECTORIZE "national interest"; VECTORIZE "the last"; VECTORIZE "a crowded"')
    others = read_manifest(store).of("vectors")[1:]
    expected = db.query("FROM word_vector('coach') ORDER BY word")
    for file in others:  # DuckDB takes the columns from the first
        if not file.first <= "coach" <= file.last:
            (store / "data" / file.name).write_bytes(b"x" * file.size)
    assert db.query("FROM word_vector('coach') ORDER BY word")["word"].equals(expected["word"])
    assert db.query("SELECT count(*) FROM substitutes WHERE target = 'coach'").item() == 150 * 20
    with pytest.raises(Exception, match="parquet"):
        db.query("SELECT sum(logprob) FROM substitutes")
