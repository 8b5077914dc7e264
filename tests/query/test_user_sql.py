"""WHERE, BY and SHOW: which names are a line's, and which a document's."""

import json

import pytest

from parvec import ParvecError
from tests import corpus


@pytest.fixture
def odd_fields(ingested):
    records = (
        record | {"score": number, "target": "ab"[number % 2], "after party": number % 2}
        for number, record in enumerate(corpus.records(6, 30))
    )
    return ingested(files={"a.jsonl": "\n".join(map(json.dumps, records))})


def test_a_field_is_reached_behind_a_lines_column(odd_fields):
    rows = odd_fields.query(
        "CONTEXTS coach WHERE Document.target = 'b' AND document.\"score\" > 1 AND 'document.x' > '' "
        "SHOW document.score, document.target, document.year"
    )
    assert set(rows["document.score"]) == {3, 5}
    assert (set(rows["document.target"]), set(rows["target"])) == ({"b"}, {"coach"})
    for verb in ("CHANGE", "SENSES"):
        assert set(odd_fields.query(f"{verb} coach BY document.target")["bucket"]) == {"a", "b"}
    assert odd_fields.query("CHANGE coach BY document.target")["per_million"].n_unique() == 2
    sides = "(document.target = 'a') AND (after_party = 1)"
    assert "the" in odd_fields.query(f"CHANGES BETWEEN {sides} TOP 99")["word"]


@pytest.mark.parametrize("clause", ["SHOW score", "WHERE target = 'a'"])
def test_a_hidden_field_is_named(odd_fields, clause):
    (note,) = odd_fields.execute(f"CONTEXTS coach {clause}").notes
    assert "the metadata field is document." in note


def test_where_sees_a_field_called_score(odd_fields):
    result = odd_fields.execute("CONTEXTS coach WHERE score = 2 SHOW document_id")
    assert (set(result.rows["document_id"]), result.notes) == ({2}, [])


def test_a_misspelt_field_is_pointed_at(shared_db):
    statement = "CONTEXTS coach WHERE year > 1 AND document.yaer > 2"
    with pytest.raises(ParvecError, match='did you mean "year"') as refusal:
        shared_db.query(statement)
    assert statement[slice(*refusal.value.span)] == "document.yaer"


@pytest.mark.parametrize(
    ("where", "of_documents"),
    [
        ("year >= 1900 AND before IS NOT NULL", "year >= 1900"),
        ("NOT (year < 1900 OR after = '')", "year >= 1900"),
        ("(year < 1850 AND before LIKE 'The%') OR year > 1950", "year < 1850 OR year > 1950"),
        ("year < 1850 OR before LIKE 'The%'", "true"),
        ("president <> 'before' /* after */ AND year // 100 = 18", "year < 1900"),
        ("year > 1850 AND EXISTS (FROM words WHERE word = target)", "year > 1850"),
        (
            "document_id IN (SELECT document_id FROM sentences WHERE sentence_id < 600)",
            "document_id IN (SELECT document_id FROM sentences WHERE sentence_id < 600)",
        ),
        ("year IN (SELECT document.year FROM documents document WHERE year > 1900)", "year > 1900"),
    ],
)
def test_per_million_is_of_the_documents_that_could_pass(shared_db, where, of_documents):
    hits = shared_db.query(f"CONTEXTS coach WHERE {where} SHOW president")["president"]
    sizes = shared_db.query(
        f"""SELECT president, count(*) FROM contexts JOIN sentences USING (sentence_id)
        JOIN documents USING (document_id) WHERE ({of_documents}) AND NOT contains(target, ' ')
        GROUP BY 1 ORDER BY 1"""
    )
    expected = [1e6 * (hits == name).sum() / size for name, size in sizes.rows()]
    found = shared_db.query(f"CHANGE coach BY president WHERE {where}")
    assert found["per_million"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize(
    "where",
    [
        "\"BEFORE\" LIKE '%the '",
        "before.lower().ends_with('the ')",
        "COLUMNS('^bef') LIKE '%the '",
        "lower(before) LIKE '%the ' AND (year > 0) AND true",
        "([x FOR x IN [before] IF x LIKE '%the '] <> [])",
    ],
)
def test_the_text_is_read_however_it_is_named(shared_db, where):
    expected = shared_db.query("CONTEXTS coach WHERE before LIKE '%the '")["context_id"]
    found = shared_db.query(f"CONTEXTS coach WHERE {where}")["context_id"]
    assert set(found) >= set(expected) != set()
