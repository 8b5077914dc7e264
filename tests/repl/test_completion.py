import pytest

from parvec.repl.completion import wanted_at
from parvec.repl.prompt import is_complete


@pytest.mark.parametrize(
    ("text", "prefix", "expected"),
    [
        ("para", "para", "PARAPHRASE"),
        ("PARAPHRASE co", "co", "word"),
        ("PARAPHRASE top ", "", "TOP"),
        ('PARAPHRASE a IN "b; WITH" WITH sh', "sh", "shift"),
        ("PARAPHRASE a WITH weights = ", "", "ppmi"),
        ("PARAPHRASE a USING p", "p", "paper"),
        ("CONTEXTS a SHOW year, pre", "pre", "field"),
        ("CONTEXTS a INTO 'out/x", "out/x", "path"),
        ('LABEL a IN #1 AS "mo', "mo", "sense"),
        ('CONTEXTS a SENSE "in the', "in the", "sense"),
        ("LABEL a IN #1 AS ", "", "NULL"),
        ("LABEL a SENSE 2 ", "", "GLOSS"),
        ("LABEL a WHERE year > 1 ", "", "AS"),
        ("SELECT 1; FROM sub", "sub", "table"),
        ("SELECT log", "log", "column"),
        (".ex", ".ex", ".export"),
        (".why b", "b", "word"),
    ],
)
def test_what_is_offered(text, prefix, expected):
    wanted = wanted_at(text)
    assert wanted.prefix == prefix
    assert expected in [*wanted.choices, *wanted.kinds]


def test_nothing_is_offered_inside_a_sentence():
    assert wanted_at('PARAPHRASE a IN "the co') == ("", (), ())


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ('PARAPHRASE a IN "b"', True),
        ('PARAPHRASE a IN "b;', False),
        ("PARAPHRASE a IN", False),
        ("UNDO", True),
        ('LABEL a IN #1, #2 AS "b"', True),
        ("SELECT ';'", False),
        ("SELECT 1\n;", True),
        ("nonsense", True),
        (".help", True),
    ],
)
def test_what_enter_runs(text, runs):
    assert is_complete(text) is runs
