"""EDIT, and the picking of examples."""

import pytest

from parvec import ParvecError
from parvec.senses.examples import Candidate, pick


def examples(db, name="trainer"):
    return db.query(f'ENTRY coach SENSE "{name}"')["examples"][0].to_list()


def test_senses_are_ordered_marked_and_left_out_until_that_is_undone(db):
    before = db.query("ENTRY coach")
    db.query(
        'EDIT coach SENSE "teach" POSITION 1 POS "phrasal"; EDIT coach SENSE "vehicle" EXCLUDE'
    )
    entry = db.query("ENTRY coach")
    assert entry["sense", "name", "pos"].rows()[:2] == [
        (1, "teach", "phrasal"),
        (2, "trainer", "NOUN"),
    ]
    assert "vehicle" not in entry["name"] and entry["share"].sum() == pytest.approx(1)
    assert db.query("SELECT name FROM inventory WHERE excluded").item() == "vehicle"
    assert db.query("UNDO; UNDO; ENTRY coach").equals(before)


def test_a_group_that_is_no_sense_makes_no_change(db):
    asked = "CHANGE coach BY year >= 1900", "CHANGES coach BETWEEN (year < 1900) AND (year >= 1900)"
    assert all(db.query(statement)["changed"].all() for statement in asked)
    db.query('EDIT coach SENSE "vehicle" EXCLUDE')
    for statement in asked:
        rows = db.query(statement)
        assert not rows["changed"].any()
        assert all("vehicle" not in shares.struct["name"] for shares in rows["shares"])


def test_examples_are_chosen_shortened_and_rejected(db):
    first = examples(db)[0]["context_id"]
    line = db.query(f"CONTEXTS coach WHERE after LIKE ' praised%' AND context_id <> {first}").row(
        0, named=True
    )
    db.query(f"EDIT coach IN #{first} REJECT")
    db.query(f'EDIT coach IN #{line["context_id"]} CHOOSE "Coach praised the …"')
    chosen, *others = examples(db)
    assert (chosen["context_id"], chosen["before"], chosen["target"]) == (
        line["context_id"],
        "",
        "Coach",
    )
    assert chosen["source"] and first not in [other["context_id"] for other in others]
    db.query(f"EDIT coach IN #{line['context_id']} CHOOSE")
    assert examples(db)[0]["after"] == line["after"]
    db.query("UNDO; UNDO; UNDO")
    assert examples(db)[0]["context_id"] == first
    assert [example["origin"] for example in examples(db, "teach")] == ["dictionary"]


def test_a_wrong_edit_is_refused(db):
    line = examples(db)[0]["context_id"]
    for clauses, reason in {
        "SENSE 1": "takes POSITION",
        "SENSE 1 POSITION 99": "last position",
        "SENSE 1 EXCLUDE POSITION 1": "no position",
        "SENSE 1 EXCLUDE INCLUDE": "not both",
        "POS noun": "needs SENSE or IN",
        "IN #99999999 REJECT": "not a line",
        f"IN #{line} EXCLUDE": "takes CHOOSE",
        f'IN #{line} CHOOSE "The coach wept."': "only the words of its line",
    }.items():
        with pytest.raises(ParvecError, match=reason):
            db.query(f"EDIT coach {clauses}")
    assert len(db.query("FROM steps")) == 1


def test_examples_have_common_words_and_collocates_and_differ():
    def order(*lines, collocates=()):
        candidates = [Candidate(n, n, "The ", "coach", *line) for n, line in enumerate(lines)]
        return [each.context_id for each in pick(candidates, [], collocates, 2)]

    assert order((" left.", 1, 2), (" won.", 1, 0)) == [1, 0]
    assert order((" left.", 1, 0), (" won.", 0.9, 0), collocates=["won"]) == [1, 0]
    assert order((" left for York.", 1, 0), (" left for Hull.", 1, 0), (" won.", 0.8, 0)) == [0, 2]
    assert order((" left.", 1, 0), (" left.", 1, 0)) == [0]
