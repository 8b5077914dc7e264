import random

import pytest
import sqlglot
from polars.testing import assert_frame_equal
from sqlglot import exp

from parvec import ParvecError
from parvec.query.scanner import split_script
from parvec.query.statements import VERBS
from tests.cases import read_cases


@pytest.mark.parametrize(("statement", "expected"), read_cases(__file__, "compiled.txt"))
def test_the_sql_is_as_expected_and_gives_the_same_rows(shared_db, statement, expected):
    sql = shared_db.query(f"EXPLAIN {statement}")["sql"].item()
    assert expected in sql
    rows = shared_db.query(statement)
    assert len(rows)
    assert_frame_equal(shared_db.query(sql), rows, check_row_order=False)


@pytest.mark.parametrize(("statement", "expected"), read_cases(__file__, "errors.txt"))
def test_an_error_points_at_its_cause(store, cli, statement, expected):
    result = cli("query", statement)
    assert (result.status, result.out, result.err) == (1, "", expected + "\n")


def shape(sql):
    tree = sqlglot.parse_one(sql, dialect="duckdb")
    return [type(node) for node in tree.walk()], [node.name for node in tree.find_all(exp.Literal)]


def test_no_word_or_sentence_can_alter_the_sql(shared_db):
    chance = random.Random(0)
    bits = [
        "'",
        '"',
        "''",
        "\\",
        ";",
        "--",
        "/*",
        "*/",
        "$$",
        "$1",
        "?",
        ":x",
        "\n",
        "’",
        "”",
        ")",
        "(",
        " ",
        "é",
        "%s",
        "DROP VIEW words",
        " TOP 1",
        "hole__scores",
        "{0}",
    ]
    usual, _ = shape(shared_db.query('EXPLAIN RANK bus FOR coach IN "the coach"').item())
    for _ in range(150):
        word, tail = ("x" + "".join(chance.choices(bits, k=chance.randint(1, n))) for n in (3, 8))
        sentence = "the coach " + tail
        quote = chance.choice("\"'")
        typed = [quote + text.replace(quote, 2 * quote) + quote for text in (word, sentence)]
        sql = shared_db.query("EXPLAIN RANK {} FOR coach IN {}".format(*typed)).item()
        nodes, literals = shape(sql)
        assert nodes == usual
        assert sentence in literals
        assert shared_db.query("EXPLAIN RANK ? FOR coach IN ?", [word, sentence]).item() == sql


def test_any_jumble_gives_rows_or_our_error(shared_db):
    chance = random.Random(1)
    bits = [
        "coach",
        "LEMMA",
        ",",
        "IN",
        '"the coach left"',
        "#3",
        "AND",
        "FOR",
        "TOP",
        "2",
        "0",
        "WHERE",
        "year",
        "(",
        ")",
        "LIKE",
        "WITH",
        "k",
        "=",
        "BY",
        "SHOW",
        "USING",
        "bow",
        "AS LEMMAS",
        "'",
        "SENSE",
        "FITTING",
        '""',
    ]
    refused = 0
    for _ in range(300):
        statement = " ".join(
            [chance.choice(VERBS), "coach", *chance.choices(bits, k=chance.randint(0, 4))]
        )
        try:
            shared_db.query(statement)
        except ParvecError as error:
            assert error.span is None or 0 <= error.span[0] <= len(statement), statement
            refused += 1
    assert 0 < refused < 300


def test_scripts_split_only_at_real_semicolons():
    script = """PARAPHRASE o'clock; -- it's; a comment
        SELECT 'a;b', $$;$$, "c;" /* ; */;; SUBSTITUTES IN “a; __”"""
    assert [piece.text for piece in split_script(script, VERBS)] == [
        "PARAPHRASE o'clock",
        """SELECT 'a;b', $$;$$, "c;" /* ; */""",
        "SUBSTITUTES IN “a; __”",
    ]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "nested over 100"),
        ("CONTEXTS coach WHERE " + "(" * 5000, "nested over 100"),
        ("PARAPHRASE coach IN '" + "a " * 600_000 + "'", "over 1,000,000 characters"),
        ("SELECT 'a\0'", "NUL"),
    ],
    ids=["sql", "ours", "long", "nul"],
)
def test_limits(shared_db, statement, message):
    with pytest.raises(ParvecError, match=message):
        shared_db.query(statement)
