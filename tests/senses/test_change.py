import polars as pl
import pytest

PERIODS = "CHANGES BETWEEN (year < 1900) AND (year >= 1900)"


def test_each_bucket_is_set_against_what_was_asked(shared_db):
    """The word is an animal before 1900, and a device from then on."""
    for against, flags in {
        "previous": [None, False, True, False],
        "year < 1850": [None, False, True, True],
    }.items():
        found = shared_db.query(f"CHANGE mouse BY year // 50 AGAINST {against}")["change"]
        assert (found > 0.3).to_list() == flags
    assert (shared_db.query("CHANGE mouse BY year // 50")["change"] > 0.3).all()
    asked = shared_db.query("CHANGE LEMMA mouse BY year // 50 AGAINST previous WHERE year > 1810")
    given = {"lemma": True, "against": "previous", "where": "year > 1810"}
    assert shared_db.change("mouse", "year // 50", **given).equals(asked)


def test_a_period_without_lines_is_kept(shared_db):
    early, late = shared_db.query("CHANGE button BY year >= 1900").to_dicts()
    assert (early["contexts"], early["per_million"], early["changed"]) == (0, 0, None)
    assert late["contexts"] > 0
    early = shared_db.query("SENSES button BY year >= 1900").row(0, named=True)
    assert [early[name] for name in ("bucket", "sense", "share", "contexts")] == [
        False,
        None,
        None,
        0,
    ]


def test_shares_are_those_of_senses(shared_db):
    senses = shared_db.query("SENSES coach BY year >= 1900").filter("bucket")
    shares = shared_db.query("CHANGE coach BY year >= 1900")["shares"][1].struct.unnest()
    assert shares["here"].to_list() == pytest.approx(senses["share"].to_list())


def test_per_million_is_of_the_buckets_own_text(shared_db):
    expected = shared_db.query(
        """SELECT 1e6 * count_if(target = 'mouse') / count(*) FROM contexts
        JOIN sentences USING (sentence_id) JOIN documents USING (document_id)
        WHERE NOT contains(target, ' ') GROUP BY president ORDER BY president"""
    )
    found = shared_db.query("CHANGE mouse BY president")["per_million"]
    assert found.to_list() == pytest.approx(expected.to_series().to_list())


def test_thin_buckets_get_a_warning(shared_db, caplog):
    shared_db.query("CHANGE coach BY year // 100")
    assert "thin" not in caplog.text
    shared_db.query("CHANGE coach BY year")
    assert "thin buckets" in caplog.text


def test_changes_finds_the_word_that_changed(shared_db):
    rows = shared_db.query(
        f"{PERIODS} WHERE target IN ('mouse', 'coach', 'bus', 'zebra', 'button')"
    )
    assert rows["word"][0] == "mouse"
    assert rows.filter(pl.col("word").is_in(["zebra", "button"])).is_empty()  # too few on a side
    assert shared_db.query(f"{PERIODS} WITH min_contexts = 1000").is_empty()


def test_a_change_is_told_with_its_senses_and_lines(shared_db):
    late = shared_db.query("CHANGE mouse BY year >= 1900").row(1, named=True)
    assert (late["changed"], late["change"]) == (True, pytest.approx(1, abs=0.2))
    assert late["gained"].startswith("left") and set(late["lost"].split(", ")[:2]) == {"rat", "hen"}
    assert "left" in late["gained_sense"] and late["gained_sense"].endswith("0% → 100%")
    assert "Click the [mouse]" in late["gained_line"] and "ate the" in late["lost_line"]
    steady = shared_db.query("CHANGE coach BY year >= 1900")
    assert steady["changed"].to_list() == [False, False]
    assert steady["gained_line"].null_count() == 2
    assert shared_db.query("CHANGE coach BY year")["changed"].is_null().all()


@pytest.mark.parametrize(
    ("clauses", "note"),
    [
        ("BY 1", "all the lines are in one bucket"),
        ("BY year // 100 AGAINST (year > 3000)", "no line of the word passes AGAINST"),
        ("BY nullif(year, year)", "BY is NULL in every line"),
        ("BY year // 100 WHERE year > 3000", "no line matches"),
        ("BY year // 100 SENSE 1", "`changed` is never true"),
        ("BY year // 100 AGAINST previous", None),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(shared_db, clauses, note):
    notes = shared_db.execute(f"CHANGE coach {clauses}").notes
    usual = ("rests on", "computing")
    said = [text for text in notes if not text.startswith(usual)]
    assert [note in text for text in said] == ([True] if note else [])
