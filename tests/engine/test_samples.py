"""A sample is drawn for each question, and leaves the answers to other questions alone."""

import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import parvec

HERE = '"The coach praised the team"'
STATEMENTS = [
    "PARAPHRASE coach",
    f"PARAPHRASE coach IN {HERE} WHERE year < 1850",
    f"PARAPHRASE coach IN {HERE} USING bow WHERE year > 1900",
    "PARAPHRASE coach WITH contexts = 25",
    'PARAPHRASE "national interest" WHERE year > 1900',
    "RANK bus, trainer FOR LEMMA coach WHERE president = 'Grant'",
    f"CONTEXTS coach LIKE {HERE}",
    "CONTEXTS coach FITTING bus WHERE year > 1950",
    "SIMILARITY coach, bus WHERE year > 1950",
    "CHANGE coach BY president",
    "VECTORIZE coach",
]


@pytest.fixture(scope="module")
def sparse_store(tmp_path_factory, corpus_file):
    folder = tmp_path_factory.mktemp("sparse") / "store"
    with parvec.connect(folder, create=True) as session:
        session.ingest(corpus_file, lm="ngram", contexts=10, fillers=20, lazy=True)
    return folder


@pytest.fixture
def sparse(sparse_store):
    with parvec.connect(shutil.copytree(sparse_store, "sparse")) as session:
        yield session


def assert_same(one, other):
    assert_frame_equal(one, other, check_row_order=False)


def test_an_answer_does_not_depend_on_what_was_asked_before(sparse, sparse_store):
    first = {statement: sparse.query(statement) for statement in STATEMENTS}
    with parvec.connect(shutil.copytree(sparse_store, "other")) as other:
        other.query("PARAPHRASE coach WITH contexts = 1000")
        other.compact()
        for statement in random.Random(0).sample(STATEMENTS, len(STATEMENTS)):
            assert_same(other.query(statement), first[statement])
        assert other.check().is_empty()


def test_a_filter_gets_a_whole_sample_of_its_own_lines(sparse):
    result = sparse.execute(f"CONTEXTS coach LIKE {HERE} WHERE year < 1850 SHOW year")
    matching = sparse.query("CONTEXTS coach WHERE year < 1850")
    assert (len(result.rows), result.rows["year"].max() < 1850) == (10, True)
    assert f"rests on 10 of {len(matching)} contexts" in result.notes
    more = sparse.query(f"CONTEXTS coach LIKE {HERE} WHERE year < 1850 WITH contexts = 20")
    assert len(more) == 20
    assert set(result.rows["context_id"]) < set(more["context_id"])


def test_the_answer_is_the_mean_of_the_lines_drawn(sparse):
    clauses = "WHERE year > 1900 WITH contexts = 30, weights = cond, keep_target = true"
    found = dict(sparse.query(f"PARAPHRASE coach {clauses}")["word", "score"].rows())
    drawn = sparse.query(f"CONTEXTS coach LIKE {HERE} {clauses}")
    entries = sparse.query("FROM substitutes").join(drawn, on="context_id")
    means = dict(entries.group_by("word").agg(pl.col("logprob").exp().sum() / 30).rows())
    assert found == pytest.approx({word: means[word] for word in found}, rel=1e-4)


def test_each_bucket_is_drawn_from_and_weighed_back(sparse):
    few, every = (
        sparse.query(f"CHANGE coach BY year < 1850 WITH contexts = {size}") for size in (7, 1000)
    )
    assert few["contexts"].to_list() == [7, 7]
    assert every["contexts"].sum() == len(sparse.query("CONTEXTS coach"))
    assert few["per_million"].to_list() == pytest.approx(every["per_million"].to_list())


def test_a_larger_sample_of_the_store_takes_in_the_lines_drawn(sparse):
    statement = 'PARAPHRASE "national interest" WITH contexts = 15'
    before = sparse.query(statement)
    sparse.compact()
    sparse.ingest(contexts=15, lazy=True)
    assert_same(sparse.query('PARAPHRASE "national interest"'), before)
    assert sparse.check().is_empty()
