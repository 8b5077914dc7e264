"""Nothing that a user gives is ignored in silence."""

import random
from pathlib import Path

import pytest

from parvec import ParvecError
from parvec.engine.methods import METHODS

HERE, THERE = "'We boarded the coach to York.'", "'A coach left for Bath.'"
STATEMENTS = [
    "PARAPHRASE coach",
    f"PARAPHRASE coach IN {HERE}",
    f"RANK bus, trainer FOR coach IN {HERE}",
    f"SUBSTITUTES FOR coach IN {HERE}",
    "CONTEXTS coach",
    f"CONTEXTS coach LIKE {HERE}",
    "CONTEXTS coach FITTING bus",
    "SIMILARITY coach, bus",
    f"SIMILARITY coach IN {HERE} AND {THERE}",
    "SENSES coach",
    f"SENSES coach IN {HERE}",
]
# Each differs from every method's own value, and changes an answer that it bears on.
VALUES = {
    "shift": -1.5,
    "nearest": "10%",
    "sharpen": 5,
    "include_query": False,
    "corpus_weight": 9,
    "window": 1,
    "terms": "tf",
    "combine": "product",
    "similarity": "dot",
    "k": 5,
}


def idle(result):
    return [note for note in result.notes if "has no effect" in note]


def rounded(result):
    return sorted(
        str([round(value, 5) if isinstance(value, float) else value for value in row])
        for row in result.rows.rows()
    )


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_setting_either_changes_the_answer_or_is_named(trained, statement):
    cases = [(using, name) for using in METHODS for name in METHODS[using].takes if name in VALUES]
    cases = [*random.Random(statement).sample(cases, 6), ("default", "k"), ("nmf", "window")]
    tried = 0
    for using, name in cases:
        asked = f"{statement} USING {using}"
        try:
            changed = trained.execute(f"{asked} WITH {name} = {VALUES[name]}")
        except ParvecError:
            continue
        named = any(f'"{name}"' in note for note in idle(changed))
        assert named == (rounded(changed) == rounded(trained.execute(asked))), (using, name)
        tried += 1
    assert tried


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (f"SUBSTITUTES FOR coach IN {HERE} USING nmf", "USING nmf"),
        ("CONTEXTS coach USING paper", "USING paper"),
        ("SENSES coach USING paper", "USING paper"),
        ("SIMILARITY coach, bus USING nmf WHERE year > 1900", "WHERE"),
        ("PARAPHRASE coach WITH nearest = 5%", '"nearest"'),
        ("PARAPHRASE coach WITH weights = cond, shift = 1", '"shift"'),
        (f"SUBSTITUTES FOR coach IN {HERE} WITH reliable = true", '"reliable"'),
        (f"SUBSTITUTES FOR coach IN {HERE} USING paper", None),
        ("PARAPHRASE coach USING paper", None),
        ("CHANGE coach BY year // 100", None),
    ],
)
def test_what_has_no_effect(trained, statement, named):
    assert [named in note for note in idle(trained.execute(statement))] == [True] * bool(named)


def test_the_settings_of_a_batch(trained, caplog):
    items = [{"word": "coach", "sentence": "The coach left."}]
    trained.paraphrase_many(items, query_fillers=5, nearest=0.5)
    assert "no effect" not in caplog.text
    trained.paraphrase_many(items, using="nmf", query_fillers=5)
    Path("p.csv").write_text("bus,tram,9\n")
    trained.evaluate("similarity", "p.csv", sharpen=2)
    Path("g.tsv").write_text("word\tsenses\na\ttram hen\n")
    trained.evaluate("pseudo-words", "g.tsv", nearest=0.5, shift=1)
    named = [message.split('"')[1] for message in caplog.messages if "no effect" in message]
    assert named == ["query_fillers", "sharpen", "nearest"]


@pytest.mark.parametrize(
    ("sentence", "unread"),
    [
        ("the zorbly quux blorp snarf coach frobble wug blick dax", True),
        ("We boarded zorbly, coach", True),
        ("zorbly quux the coach frobble", False),
        ("zorbly 1805 coach frobble", False),
    ],
)
def test_a_sentence_that_the_model_cannot_read(shared_db, caplog, sentence, unread):
    for statement in (
        "PARAPHRASE coach IN ?",
        "SUBSTITUTES FOR coach IN ?",
        "CONTEXTS coach LIKE ?",
    ):
        notes = shared_db.execute(statement, [sentence]).notes
        assert any("next to the slot" in note for note in notes) == unread
    caplog.clear()
    shared_db.paraphrase_many([{"word": "coach", "sentence": sentence}])
    assert ("next to the slot in 1 item" in caplog.text) == unread
