"""The statistics of CHANGE and CHANGES, on made-up tables, against SciPy and brute force."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

PREAMBLE = """WITH sides AS (SELECT DISTINCT _cell // 2 AS _group, _cell, _cell % 2 = 1 AS _inside FROM uses),
    pulled AS MATERIALIZED (FROM _compared_uses('uses', 'sides')),
    compared AS MATERIALIZED (FROM _with_votes('pulled')),
    unlike AS (SELECT DISTINCT _group, 0.3 AS _across, 0.5 AS _within FROM sides) """


def made_up(groups=1, authors=8, books=1, lines=6, shift=0.0, quirk=0.0, seed=0):
    """Odd authors are inside, and lean to sense 1 by `shift`; each also has a `quirk` of their own."""
    chance, rows = np.random.default_rng(seed), []
    for group, author in np.ndindex(groups, authors):
        leaning = 0.5 + shift * (author % 2 - 0.5) + quirk * chance.choice([-0.5, 0.5])
        for book, _ in np.ndindex(books, lines):
            sense = int(chance.random() < leaning)
            rows.append((2 * group + author % 2, author * books + book, author * books, sense))
    uses = pl.DataFrame(rows, ["_cell", "_document", "_author", "_sense"], orient="row")
    return uses.with_columns(
        _context=pl.int_range(len(uses)), _stands_for=1.0, _typicality=chance.random(len(uses))
    )


@pytest.fixture
def ask(shared_db):
    def query(uses, sql):
        uses.write_parquet("uses.parquet")
        preamble = PREAMBLE.replace("WITH", "WITH uses AS (FROM 'uses.parquet'),")
        return shared_db.query(f"{preamble} {sql}")

    return query


def verdicts(ask, uses, tests="NULL"):
    return ask(uses, f"FROM _verdicts('compared', 'unlike', {tests}) ORDER BY _group")


def shift_of(uses, inside):
    senses, weights = uses["_sense"].to_numpy(), uses["_stands_for"].to_numpy()
    return jensenshannon(*(np.bincount(senses[s], weights[s], 2) for s in (inside, ~inside)), 2)


def test_the_normal_tail(shared_db):
    rows = shared_db.query("SELECT z / 4 AS z, _normal_tail(z / 4) AS p FROM range(-20, 40) t(z)")
    assert rows["p"].to_numpy() == pytest.approx(stats.norm.sf(rows["z"]), rel=0.01)


def test_the_shift_is_of_the_weighted_shares_with_three_lines_an_author(ask):
    uses = made_up(shift=0.4).with_columns(_stands_for=1.0 + pl.col("_document") ** 2)
    found = ask(uses, "FROM _sense_shifts('compared')")
    pull = pl.col("_stands_for") / pl.col("_stands_for").mean().over("_cell")
    uses = uses.with_columns(_stands_for=pull)
    whole = pl.col("_stands_for").sum().over("_author")
    uses = uses.with_columns(pl.col("_stands_for") * whole.clip(None, 3) / whole)
    assert found["_shift"].item() == pytest.approx(shift_of(uses, uses["_cell"].to_numpy() == 1))


@pytest.mark.parametrize("seed", range(3))
def test_the_deals_agree_with_every_possible_one(ask, seed):
    uses = made_up(authors=10, books=2, shift=0.2, quirk=0.3, seed=seed)
    authors = uses["_author"].to_numpy()
    every = [shift_of(uses, np.isin(authors, some)) for some in combinations(set(authors), 5)]
    exact = np.mean(np.array(every) >= shift_of(uses, uses["_cell"].to_numpy() == 1) - 1e-9)
    found = ask(uses, "FROM _sense_shifts('compared')").row(0, named=True)
    assert found["_counted"] == pytest.approx(exact, abs=3 * np.sqrt(exact / 200))
    assert found["_fitted"] == pytest.approx(exact, abs=0.15)


def test_an_authors_habit_is_no_change(ask):
    uses = made_up(groups=40, authors=10, books=6, lines=2, quirk=1)
    assert verdicts(ask, uses)["changed"].sum() == 0
    anonymous = uses.with_columns(_author="_document")
    assert verdicts(ask, anonymous)["changed"].sum() > 3  # so it is the authors that prevent it


def test_chance_allows_for_many_tests(ask):
    uses = made_up(groups=12, authors=20, shift=0.2)
    alone = ask(uses, "FROM _sense_shifts('compared') ORDER BY _group")
    for tests in (12, 100):
        padded = np.pad(alone["_fitted"], (0, tests - 12), constant_values=1)
        expected = np.maximum(stats.false_discovery_control(padded)[:12], alone["_counted"])
        assert verdicts(ask, uses, tests)["chance"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({"authors": 20, "shift": 0.9}, True),
        ({"authors": 20, "shift": 0}, False),
        ({"authors": 200, "shift": 0.2}, False),  # beyond chance, but small
        ({"authors": 20, "lines": 1, "shift": 1}, True),
        ({"authors": 20, "lines": 1, "shift": 0}, None),
        ({"authors": 18, "lines": 1, "shift": 1}, None),
        ({"authors": 4, "lines": 50, "shift": 1}, None),
    ],
)
def test_the_verdict(ask, design, expected):
    assert verdicts(ask, made_up(**design))["changed"].item() is expected


def test_mean_likeness_is_over_all_pairs(ask):
    uses = made_up().with_columns(_stands_for=1.0 + pl.col("_document"))
    profiles = np.random.default_rng(0).random((len(uses), 5)) / 2
    contexts, features = np.indices(profiles.shape).reshape(2, -1)
    entries = {"_context": contexts, "_feature": features, "_weight": profiles.ravel()}
    pl.DataFrame(entries).write_parquet("profiles.parquet")
    found = ask(uses, ", p AS (FROM 'profiles.parquet') FROM _mean_likeness('uses', 'sides', 'p')")
    inside, weights = uses["_cell"].to_numpy() == 1, uses["_stands_for"].to_numpy()
    pairs = np.outer(weights, weights) * (1 - np.eye(len(uses)))
    across, *within = (
        np.average(profiles @ profiles.T, weights=pairs * np.outer(one, other))
        for one, other in ((inside, ~inside), (inside, inside), (~inside, ~inside))
    )
    assert found["_across", "_within"].row(0) == pytest.approx((across, np.mean(within)))


def test_change_is_the_shift_and_the_gap_as_far_as_uses_are_unlike(ask):
    uses = made_up(shift=0.4)
    shift = shift_of(uses, uses["_cell"].to_numpy() == 1)
    assert verdicts(ask, uses)["change"].item() == pytest.approx(0.7 * (shift + 0.5 - 0.3))


def test_a_gained_sense_cites_its_most_typical_line_inside(ask):
    uses = made_up(shift=0.6)
    lost, gained = ask(uses, "FROM _movers('compared') ORDER BY _rose").rows(named=True)
    for found, sense, cell in ((lost, 0, 0), (gained, 1, 1)):
        best = uses.filter(_sense=sense, _cell=cell).sort("_typicality")["_context"][-1]
        shares = [(uses.filter(_cell=side)["_sense"] == sense).mean() for side in (0, 1)]
        assert (found["_sense"], found["_context"]) == (sense, best)
        assert [found["_before"], found["_after"]] == pytest.approx(shares)
