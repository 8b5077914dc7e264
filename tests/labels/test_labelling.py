"""LABEL, UNDO and REVIEW, and what every other statement makes of them."""

import random
from pathlib import Path

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from selectolax.lexbor import LexborHTMLParser

import parvec
from parvec import ParvecError, frontend


def names(db, word="coach"):
    return dict(db.query(f"CONTEXTS {word} SHOW name").select("context_id", "name").rows())


def test_a_few_labels_sort_the_other_lines(db, kinds, label):
    for pattern in ("praised", "fired", "shouted"):
        label(kinds[pattern][:1], "trainer")
    assert label(kinds["boarded"][:2], "vehicle").rows.row(0)[:2] == ("vehicle", 2)
    label([kinds["left"][0], kinds["drove"][0]], "vehicle")
    found = names(db)
    for name in ("trainer", "vehicle"):
        # "The last coach left" could be either.
        assert {found[line] for line in kinds[name] if line not in kinds["left"]} == {name}
    lines = db.query("CONTEXTS coach SHOW name, confidence")
    by_person = lines.filter(origin="person")
    assert sorted(by_person["context_id"]) == db.query("FROM labels")["context_id"].to_list()
    assert by_person["confidence"].to_list() == [1] * 7
    assert lines.filter(origin="guess")["confidence"].is_between(0, 1, closed="left").all()
    senses = db.query("SENSES coach")
    assert dict(senses["name", "labelled"].rows()) == {"trainer": 3, "vehicle": 4}


def test_naming_a_cluster_is_not_labelling_its_lines(db):
    before = db.query("SENSES coach")
    result = db.execute('LABEL coach SENSE 1 AS "vehicle" GLOSS "a bus"')
    assert result.rows["lines"].item() == before["contexts"][0]
    assert any(before["words"][0].split(", ")[0] in note for note in result.notes)
    after = db.query("SENSES coach")
    assert after["name", "gloss", "labelled"].rows() == [("vehicle", "a bus", 0), (None, None, 0)]
    assert_frame_equal(after["sense", "share"], before["sense", "share"])
    assert after["accuracy"].null_count() == 2
    assert db.query("FROM labels").is_empty()
    assert set(db.query('CONTEXTS LEMMA coach SENSE "Vehicle"')["origin"]) == {"cluster"}
    assert set(db.query("CONTEXTS coach SENSE 2")["origin"]) == {"guess"}


def test_one_name_merges_and_a_new_name_splits(db, kinds, label):
    db.query('LABEL coach SENSE 1 AS "all" GLOSS "kept"; LABEL coach SENSE 2 AS "all"')
    assert db.query("SENSES coach")["name", "gloss", "share"].rows() == [("all", "kept", 1)]
    label(kinds["drove"][:3], "crowded")
    found = names(db)
    assert {found[line] for line in kinds["drove"]} == {"crowded"}
    assert {found[line] for line in kinds["trainer"]} == {"all"}
    db.query('LABEL coach SENSE "all" AS "rest"')
    assert set(db.query("SENSES coach")["name", "gloss"].rows()) == {
        ("rest", "kept"),
        ("crowded", None),
    }


def test_capitals_rename_a_sense_but_make_no_second_one(db):
    db.query('LABEL coach SENSE 1 AS "all"; LABEL coach SENSE 2 AS "All"')
    assert db.query("SENSES coach")["name"].to_list() == ["all"]
    db.query('LABEL coach SENSE "all" AS "ALL"')
    assert db.query("SENSES coach")["name"].to_list() == ["ALL"]


def test_a_labelled_line_keeps_its_label_against_all_evidence(db, kinds, label):
    odd, *others = kinds["boarded"]
    label(others, "vehicle")
    label([odd], "trainer")
    db.query('LABEL coach SENSE 2 AS "trainer"')
    for asked in ("coach", "LEMMA coach", "coach WITH k = 4", "coach WITH contexts = 10"):
        assert names(db, asked)[odd] == "trainer"
    assert odd in db.query('CONTEXTS coach SENSE "trainer" WITH contexts = 10')["context_id"]
    assert db.query(f"SENSES coach IN #{odd}").row(0, named=True)["name"] == "trainer"


def test_labelled_lines_do_not_skew_a_small_sample(db, kinds, label):
    label(kinds["vehicle"], "vehicle")
    label(kinds["trainer"][::2], "trainer")
    asked, shares = (
        "CHANGE coach BY year // 100 WITH contexts = 30",
        "SENSES coach WITH contexts = 60",
    )
    share = db.query(shares)["share"]
    before = db.query(asked)
    db.query("""LABEL coach WHERE year >= 1900 AND before LIKE '%fired%' AS "trainer" """)
    label(kinds["praised"], "trainer")
    measures = "contexts", "change"
    assert_frame_equal(db.query(asked)[measures], before[measures])
    assert db.query(shares)["share"].equals(share)


def test_every_statement_follows_the_labels(db, kinds, label, extra):
    extra("matplotlib")
    markup = """<b>"it's" $x$ \x1b"""
    db.query('LABEL coach SENSE 1 AS "all"; LABEL coach SENSE 2 AS "all"')
    label(kinds["shouted"][:4], markup, gloss="<script>")
    label(kinds["shouted"][4:], markup)
    followers = set(db.query("CONTEXTS coach SENSE ?", [markup])["context_id"])
    assert followers >= set(kinds["shouted"]) and followers.isdisjoint(
        kinds["boarded"] + kinds["drove"]
    )
    assert db.query("PARAPHRASE coach SENSE ?", [markup])["word"][0] in (
        "trainer",
        "manager",
        "captain",
    )
    near = dict(db.query("COLLOCATES coach SENSE ?", [markup])["word", "count"].rows())
    assert near["shouted"] == len(kinds["shouted"]) and "boarded" not in near
    change = db.query("CHANGE coach BY year // 100 SENSE ?", [markup])
    assert change["contexts"].sum() == len(followers)
    placed = db.query('SENSES coach IN "A patient coach shouted at the club."')
    assert placed["name"].to_list() == [markup, "all"]
    db.query("SENSES coach BY year // 100 INTO 'a.svg'; ENTRY coach INTO 'a.html'")
    assert "$x$" in Path("a.svg").read_text(encoding="utf-8")
    page = LexborHTMLParser(Path("a.html").read_text(encoding="utf-8"))
    assert not page.css("script, h2 b")
    assert [found.text() for found in page.css(".gloss")] == ["<script>"]
    assert f"A person labelled {len(kinds['shouted'])} lines" in page.css_first("footer").text()
    marked = {int(cited.text()[1:-2]) for cited in page.css(".id") if "✓" in cited.text()}
    assert marked and marked <= set(kinds["shouted"])


def test_sql_follows_the_labels_in_a_new_session(db, store, kinds, label):
    db.query("SENSES coach WITH k = 3; CREATE VIEW mine AS FROM senses")
    line = kinds["boarded"][0]
    with parvec.connect(store) as other:
        other.query(f'LABEL LEMMA coach IN #{line} AS "odd"')
        for source in ("senses", "context_senses('coach', k := 3)"):
            sql = f"SELECT DISTINCT name, origin FROM {source} WHERE context_id = {line}"
            assert other.query(sql).rows() == [("odd", "person")]
    assert db.query("SELECT name FROM mine WHERE origin = 'person'")["name"].to_list() == ["odd"]
    plain = duckdb.connect()
    plain.execute("SET VARIABLE parvec_store = ?", [str(store)])
    plain.execute((store / "open.sql").read_text(encoding="utf-8"))
    assert plain.execute("SELECT context_id, name FROM labels").fetchall() == [(line, "odd")]


def test_a_named_sense_says_how_to_get_all_its_lines(ingested):
    db = ingested(
        files={"a.txt": "".join(f"We saw {n} old dogs.\n\n" for n in range(230))}, contexts=10
    )
    db.query("LABEL dogs WHERE before LIKE '% 7 %' AS 'pet'")
    for clause, is_told in (("", True), ("WITH contexts = 230", False)):
        notes = db.execute(f"COLLOCATES dogs SENSE 'pet' {clause}").notes
        assert ("WITH contexts = 230 sorts every line" in str(notes)) == is_told


def test_the_stated_accuracy_does_not_flatter(db, kinds, label):
    db.query("""LABEL coach WHERE before LIKE '%boarded%' AS "a" """)
    assert db.query("SENSES coach")["accuracy"][0] is None, "a rule's lines vouch for each other"
    db.query("UNDO")
    label(kinds["vehicle"][::9], "vehicle")
    label(kinds["trainer"][::9], "trainer")
    assert 0.8 < db.query("SENSES coach")["accuracy"][0] < 1
    db.query("UNDO; UNDO")
    lines = sorted(kinds["vehicle"] + kinds["trainer"])[:40]
    random.Random(0).shuffle(lines)
    label(lines[::2], "heads")
    label(lines[1::2], "tails")
    result = db.execute("SENSES coach")
    assert result.rows["accuracy"][0] < 0.65
    assert any("likely to be right" in note for note in result.notes)


def test_review_covers_the_kinds_of_line_and_moves_on(db, kinds, label):
    first = db.query("REVIEW coach TOP 12")
    assert first.columns[:6] == ["context_id", "name", "confidence", "before", "target", "after"]
    assert all(set(first["context_id"]) & set(lines) for lines in kinds.values())
    assert db.query("REVIEW coach WHERE year > 3000").is_empty()
    label(first["context_id"], "seen")
    second = db.query("REVIEW coach TOP 1000 WHERE year < 1900")
    early = db.query("CONTEXTS coach WHERE year < 1900")["context_id"]
    assert sorted(second["context_id"]) == sorted(set(early) - set(first["context_id"]))


def test_undo_goes_all_the_way_back_after_a_restart(db, store, kinds):
    a, b = kinds["left"][:2]
    states = []
    for step in (
        f'IN #{a}, #{b} AS "x"',
        'SENSE "x" GLOSS "g"',
        'SENSE 2 AS "y"',
        f"IN #{a} AS NULL",
        'SENSE "y" AS "x"',
        'SENSE "x" AS NULL',
    ):
        states.append((db.query("FROM labels"), db.query("SENSES coach")))
        db.query(f"LABEL coach {step}")
    final = db.query("SENSES coach")
    with parvec.connect(store) as again:
        for labels, senses in reversed(states):
            assert again.query("UNDO").columns[:2] == ["name", "lines"]
            assert_frame_equal(again.query("FROM labels"), labels)
            assert_frame_equal(again.query("SENSES coach"), senses)
        with pytest.raises(ParvecError, match="no LABEL to undo"):
            again.query("UNDO")
        for _ in states:
            again.query("REDO")
        assert_frame_equal(again.query("SENSES coach"), final)


def test_each_person_undoes_their_own(db, kinds, label, monkeypatch):
    a, b = kinds["left"][:2]
    monkeypatch.setenv("PARVEC_USER", "first")
    label([a, b], "x")
    monkeypatch.setenv("PARVEC_USER", "second")
    with pytest.raises(ParvecError, match="the last is by first"):
        db.query("UNDO")
    assert any(f"1 label by first (#{b})" in note for note in label([b], "y").notes)
    monkeypatch.setenv("PARVEC_USER", "first")
    assert any("those labels stand" in note for note in db.execute("UNDO").notes)
    assert db.query("SELECT context_id, name, labelled_by FROM labels").rows() == [
        (b, "y", "second")
    ]


def test_a_step_is_undone_and_redone_by_its_id(db, kinds, label):
    a, b = kinds["boarded"][:2]
    first, second = (label([line], "x").rows["step"].item() for line in (a, b))
    assert db.query("FROM steps")["step"].to_list() == [first, second]
    db.query(f"UNDO STEP {first}")
    assert db.query("SELECT context_id, name, step FROM labels").rows() == [(b, "x", second)]
    for statement, reason in {
        f"UNDO STEP {first}": "undone already",
        f"REDO STEP {second}": "not undone",
        "UNDO STEP 99": "no step 99",
    }.items():
        with pytest.raises(ParvecError, match=reason):
            db.query(statement)
    db.query(f"REDO STEP {first}; UNDO STEP {first}")
    label([a], "y")
    with pytest.raises(ParvecError, match="has since changed the same"):
        db.query(f"REDO STEP {first}")


def test_a_step_is_refused_if_what_it_replaces_has_changed(db, kinds, label):
    a, b = kinds["boarded"][:2]
    db.query(f'LABEL coach IN #{a} AS "x" GLOSS "g" WAS NULL')
    for clauses in (
        f'IN #{a} AS "y" WAS NULL',
        f'IN #{a}, #{b} AS "y" WAS "x"',
        'SENSE "x" AS "y" WAS "z"',
        'SENSE "x" GLOSS "h" WAS "x", NULL',
    ):
        with pytest.raises(ParvecError, match="has changed"):
            db.query(f"LABEL coach {clauses}")
    assert len(db.query("FROM steps")) == 1
    db.query(f'LABEL coach IN #{a}, #{b} AS "x" WAS "x", NULL')
    db.query('LABEL coach SENSE "x" AS "y" GLOSS "h" WAS "x", "g"')
    assert db.query("SELECT name, gloss FROM labels").rows() == [("y", "h")] * 2


def test_confirming_a_sense_names_it_and_moves_no_share(db, label):
    before = db.query("SENSES coach WITH contexts = 100")
    lines = db.query("CONTEXTS coach SENSE 2")["context_id"]
    for some in (lines[:1], lines):
        label(some, "x")
        after = db.query("SENSES coach WITH contexts = 100")
        assert after["name"].to_list() == [None, "x"]
        assert_frame_equal(after["sense_id", "share", "low"], before["sense_id", "share", "low"])


def test_a_split_only_splits_and_numbers_have_no_gaps(db, kinds):
    def senses():
        return dict(db.query("CONTEXTS coach SHOW sense_id")["context_id", "sense_id"].rows())

    before, ids = senses(), ", ".join(f"#{line}" for line in kinds["drove"][:3])
    new = db.query(f'LABEL coach IN {ids} AS "crowded" SPLIT')["sense_id"].item()
    moves = {(before[line], sense) for line, sense in senses().items() if sense != before[line]}
    assert moves == {(before[kinds["drove"][0]], new)}
    db.query("LABEL coach SENSE 1 AS SENSE 2")
    assert db.query("SENSES coach")["sense", "name"].rows() == [(1, None), (2, "crowded")]


def test_a_rename_and_a_rule_leave_a_colleagues_labels(db, kinds, label, monkeypatch):
    line = kinds["boarded"][0]
    monkeypatch.setenv("PARVEC_USER", "first")
    sense_id = label([line], "x").rows["sense_id"].item()
    monkeypatch.setenv("PARVEC_USER", "second")
    db.query(
        """LABEL coaches SENSE "x" AS "y"; LABEL coach WHERE before LIKE '%boarded%' AS "z" """
    )
    kept = db.query("SELECT name, sense_id, labelled_by FROM labels WHERE NOT by_rule")
    assert kept.rows() == [("y", sense_id, "first")]
    assert db.query("SENSES LEMMA coach")["name"].to_list().count("y") == 1


@pytest.mark.parametrize("k", [1, 4])
def test_another_cut_loses_no_name_and_no_label(db, kinds, label, k):
    label(kinds["boarded"][:2], "vehicle", gloss="a bus")
    label(kinds["fired"][:1], "trainer")
    labels, before = db.query("FROM labels"), db.query("SENSES coach")
    named = set(before.drop_nulls("name")["sense_id", "name", "gloss"].rows())
    viewed = db.query(f"SENSES coach WITH k = {k}")
    assert_frame_equal(db.query("SENSES coach"), before)
    db.query(f"SENSES coach AFRESH WITH k = {k}")
    for after in (viewed, db.query("SENSES coach")):
        assert len(after) == max(k, 2)
        assert set(after["sense_id", "name", "gloss"].rows()) >= named
    assert_frame_equal(db.query("FROM labels"), labels)
    db.query("UNDO")
    assert_frame_equal(db.query("SENSES coach"), before)


def test_a_mistake_labels_nothing(db, store, kinds):
    line = kinds["left"][0]
    for clauses, reason in {
        f'IN #{line}, #0 AS "x"': "#0 is not a line",
        f'IN #{line} AS " "': "the name is empty",
        f"IN #{line}": "needs AS",
        'AS "x"': "needs IN, SENSE or WHERE",
        'IN "The coach left" AS "x"': "ids of stored lines",
        'SENSE 7 AS "x"': "no sense 7",
        'SENSE "y" AS "x"': 'no sense "y"',
        'WHERE year < 0 AS "x"': "no line matches",
        'WHERE yaer < 0 AS "x"': "yaer",
        f"""IN #{line} AS "x" INTO 'a.what'""": "cannot tell the format",
    }.items():
        with pytest.raises(ParvecError, match=reason):
            db.query(f"LABEL coach {clauses}")
    db.query(f'EXPLAIN LABEL coach IN #{line} AS "x"')
    assert not (store / "labels").exists()


def test_fields_keep_their_names(ingested):
    db = ingested(files={"a.csv": "name,origin,gloss,text\nAda,York,1,The coach left.\n"})
    db.query('LABEL coach WHERE gloss = 1 AS "bus" GLOSS "g"')
    line = db.query("CONTEXTS coach SHOW name, origin, sense_name").row(0)
    assert line[5:] == ("Ada", "York", "bus", "person")


def test_a_phrase_can_be_labelled(db):
    rows = db.query("""LABEL "national interest" WHERE after LIKE '%York%' AS "north" """)
    assert db.query('SENSES "national interest"')["labelled"].sum() == rows["lines"].item() > 0
    assert frontend.sense_names(db, 'CONTEXTS "national interest" SENSE "') == ["north"]
    assert frontend.sense_names(db, 'CONTEXTS coach SENSE "') == []


def test_a_table_of_ones_own_is_said_once_to_end(db):
    db.keep("kept", db.execute("SELECT 1"))
    assert db.execute("CREATE VIEW v AS SELECT 'create table'").notes == []
    assert "ends with this session" in db.execute("CREATE TABLE a AS SELECT 1").notes[0]
    assert db.execute("CREATE TABLE b (x INTEGER)").notes == []


def test_the_benchmark_scores_the_other_lines(db, kinds):
    plain = "year > 1810 AND after NOT LIKE ' left%'"  # "The last coach left" could be either
    lines = db.query(f"CONTEXTS coach WHERE {plain} SAMPLE 50").with_columns(
        word=pl.lit("coach"),
        sentence=pl.concat_str("before", "target", "after"),
        sense=pl.col("context_id").is_in(kinds["vehicle"]),
    )
    tossed = lines.with_columns(word=pl.lit("Coach"), sense=pl.int_range(50) % 2 == 0)
    pl.concat([lines, tossed]).select("word", "sentence", "sense").write_csv("uses.csv")
    scores = dict(db.evaluate("labels", "uses.csv", answers="answers.csv").rows())
    answers = pl.read_csv("answers.csv").group_by("word", maintain_order=True)
    right = answers.agg(pl.len(), pl.col("gold").eq_missing(pl.col("name")).mean())
    assert right["len"].to_list() == [30, 30]
    assert right["gold"][0] == 1 and right["gold"][1] < 0.75
    assert scores["right after REVIEW"] == pytest.approx(100 * right["gold"].mean())
    assert db.query("FROM labels").is_empty()
