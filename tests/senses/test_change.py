import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import jensenshannon

PERIODS = "CHANGES BETWEEN (year < 1900) AND (year >= 1900)"


@pytest.mark.filterwarnings("ignore:invalid value")  # SciPy's, where the distance is 0
def test_the_distance_is_jensen_shannons(shared_db):
    rows = shared_db.query(
        """SELECT year // 50 AS bucket, word, sum(p) AS p FROM (
            SELECT *, exp(logprob) / sum(exp(logprob)) OVER (PARTITION BY context_id) AS p
            FROM substitutes WHERE target = 'mouse' AND word <> 'mouse')
        JOIN contexts USING (context_id) JOIN sentences USING (sentence_id)
        JOIN documents USING (document_id) GROUP BY ALL ORDER BY ALL"""
    )
    masses = rows.pivot("bucket", index="word").drop("word").fill_null(0).to_numpy().T
    against = {
        "rest": [masses.sum(axis=0) - own for own in masses],
        "previous": [None, *masses[:-1]],
        "year < 1850": [None, *[masses[0]] * 3],
    }
    for name, others in against.items():
        expected = [
            None if other is None else np.nan_to_num(jensenshannon(own, other, 2))
            for own, other in zip(masses, others, strict=True)
        ]
        found = shared_db.query(f"CHANGE mouse BY year // 50 AGAINST {name}")["distance"]
        assert found.to_list() == pytest.approx(expected, abs=1e-3)


def test_change_stands_out_from_noise(shared_db):
    late = shared_db.query("CHANGE mouse BY year >= 1900").row(1, named=True)
    assert late["distance"] > 2 * late["noise"]
    assert late["p"] == 1 / 200
    assert late["gained"].startswith("left")
    assert set(late["lost"].split(", ")[:2]) == {"rat", "hen"}
    steady = [
        shared_db.query(f"CHANGE {w} BY year >= 1900")["p"][0] for w in ("bus", "team", "tax")
    ]
    assert np.median(steady) > 0.05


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
    rows = shared_db.query(f"{PERIODS} TOP 1000")
    assert rows["word"][0] == "mouse"
    assert rows.filter(pl.col("word").is_in(["zebra", "button"])).is_empty()  # too few on a side
    assert shared_db.query(f"{PERIODS} WITH min_contexts = 1000").is_empty()


def test_noise_is_the_mean_of_the_shuffles_alone(shared_db):
    row = shared_db.query("CHANGE mouse BY year >= 1900 WITH shuffles = 1").row(0, named=True)
    assert row["noise"] < row["distance"] / 2  # with the true deal in the mean, it could not be
    assert row["p"] == 1 / 2


def test_a_change_is_told_with_its_senses_and_lines(shared_db):
    late = shared_db.query("CHANGE mouse BY year >= 1900").row(1, named=True)
    assert (late["changed"], late["change"]) == (True, pytest.approx(1, abs=0.2))
    assert "left" in late["gained_sense"] and late["gained_sense"].endswith("0% → 100%")
    assert "Click the [mouse]" in late["gained_line"] and "ate the" in late["lost_line"]
    steady = shared_db.query("CHANGE coach BY year >= 1900")
    assert steady["changed"].to_list() == [False, False]
    assert steady["gained_line"].null_count() == 2
    assert shared_db.query("CHANGE coach BY year")["changed"].is_null().all()


def test_gained_and_lost_have_function_words_only_for_one(shared_db):
    def named(word):
        rows = shared_db.query(f"CHANGE {word} BY president WITH shuffles = 1")
        return set(", ".join([*rows["gained"], *rows["lost"]]).split(", "))

    assert not named("coach") & {"the", "a", "to", "buses", "trains"}
    assert named("at") & {"the", "to", "for", "in"}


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
    notes = shared_db.execute(f"CHANGE coach {clauses} WITH shuffles = 1").notes
    usual = ("this model", "rests on", "computing")
    said = [text for text in notes if not text.startswith(usual)]
    assert [note in text for text in said] == ([True] if note else [])
