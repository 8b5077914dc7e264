"""Senses of made-up uses, whose true groups are known."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from parvec.learning.induction import WITH_STATES, find_senses
from parvec.learning.inventory import Inventory
from parvec.learning.likeness import Profiles, likeness, profiles

WORD, PLURAL, *SENSES = np.eye(300)[:8]


def uses(senses, seed=0, plural=0):
    noise = np.random.default_rng(seed).normal(size=(len(senses), 300)) / 300**0.5
    states = 0.6 * WORD + 0.7 * np.array(SENSES)[senses] + noise + np.outer(plural, PLURAL)
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    return Profiles(sparse.csr_array((len(senses), 1)), states)


@pytest.mark.parametrize("count", [30, 100, 600])
@pytest.mark.parametrize("shares", [[1], [0.5, 0.5], [0.7, 0.2, 0.1]])
def test_the_number_of_senses_holds_across_sizes(count, shares):
    truth = np.repeat(range(len(shares)), np.multiply(shares, count).round().astype(int))
    some = uses(truth, count)
    assert find_senses(likeness(some, some), 0, WITH_STATES).tolist() == truth.tolist()


def test_k_is_given_if_so_many_uses_differ():
    for count in range(1, 15):
        some = uses(np.arange(count) % 2)
        for k in (1, 2, 5, 12):
            assert len(set(find_senses(likeness(some, some), k, WITH_STATES))) == min(k, count)
    assert not find_senses(np.ones((9, 9)), 3, WITH_STATES).any()


def test_a_form_is_not_a_sense():
    truth, plural = np.arange(120) % 2, np.arange(120) // 60
    some, forms = uses(truth, plural=plural), ["one"] * 60 + ["many"] * 60
    assert len(set(find_senses(likeness(some, some), 0, WITH_STATES))) == 4
    assert adjusted_rand_score(truth, Inventory(some, forms, 0, WITH_STATES).labels) == 1


def test_a_use_of_an_unseen_sense_fits_none():
    inventory = Inventory(uses([0] * 40 + [1] * 20), ["a"] * 60, 0, WITH_STATES)
    placement = inventory.place(uses([1, 0, 2], seed=1), ["a"] * 3)
    assert placement.nearest[:2].tolist() == [1, 0]
    assert placement.fits_any.tolist() == [True, True, False]


def test_without_states_likeness_is_the_cosine_of_the_substitutes_by_lemma(shared_db):
    weights = shared_db.query(
        """SELECT _context, _lemma, max(_weight) AS weight FROM _fillers
        JOIN _weights_by_context('coach', 'ppmi', 0, false, false) USING (_filler) GROUP BY ALL"""
    ).pivot("_lemma", index="_context")
    rows = weights.drop("_context").fill_null(0).to_numpy()
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    with shared_db._turns.working() as engine:
        some = profiles(engine.database, ["coach"], weights["_context"].to_list())
    assert likeness(some, some) == pytest.approx(rows @ rows.T, abs=1e-5)
