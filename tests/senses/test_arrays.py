"""The parts of `parvec.senses`, on made-up embeddings whose senses are known."""

import itertools
import random

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest, false_discovery_control
from sklearn.metrics import adjusted_rand_score

from parvec.schema.steps import Labels, Merge, Naming, Step
from parvec.senses import change, induction, shares
from parvec.senses.classifier import Classifier
from parvec.senses.cutting import additions, new_cut
from parvec.senses.history import Event, History
from parvec.senses.induction import induce
from parvec.senses.naming import Given, Standing, labelling
from parvec.senses.occurrences import Occurrences, unit
from parvec.senses.reviewing import most_telling
from parvec.store.labels import to_json


def made_up(sizes, seed=0, apart=1.0, spread=0.5):
    """Occurrences around a mean for each sense, and the sense of each."""
    chance = np.random.default_rng(seed)
    gold = chance.permutation(np.repeat(np.arange(len(sizes)), sizes))
    means = unit(unit(chance.normal(size=32)) + apart * unit(chance.normal(size=(len(sizes), 32))))
    embeddings = unit(means[gold] + spread * unit(chance.normal(size=(len(gold), 32))))
    same = np.full(len(gold), "NOUN", object)
    return Occurrences(np.arange(len(gold)), embeddings, same, same.copy()), gold


def groups_of(sample, k=0):
    found = np.zeros(len(sample.ids), int)
    for number, ids in enumerate(induce(sample, k)):
        found[ids] = number
    return found


def fitted(sample, k=0):
    empty = History("w", [])
    return empty.then(new_cut(empty, sample, k))


def senses_in(history, sample):
    return Classifier(history, sample.among(history.training_lines())).assign(sample).senses


def labelled(history, sample, lines, name, splits=False):
    now = senses_in(history, sample)
    standings = {} if splits else {line: Standing(now[line], True) for line in lines}
    return history.then(*labelling(history, [Given(name, lines)], standings))


@pytest.mark.parametrize("sizes", [[200], [120, 60, 20], [190, 10], [1], [2]])
def test_senses_are_found_commonest_first(sizes):
    sample, gold = made_up(sizes, apart=2)
    assert groups_of(sample).tolist() == gold.tolist()


def test_k_is_obeyed_as_far_as_occurrences_differ():
    sample, _ = made_up([50, 50])
    assert [len(induce(sample, k)) for k in (1, 3, 7)] == [1, 3, 7]
    assert len(induce(sample._replace(embeddings=sample.embeddings[[0] * 100]), 3)) == 1


def test_parts_of_speech_are_never_mixed():
    sample, _ = made_up([100])
    sample.tags[::5] = "VERB"
    assert adjusted_rand_score(groups_of(sample), sample.tags) == 1
    assert adjusted_rand_score(senses_in(fitted(sample), sample), sample.tags) == 1


def test_a_difference_of_form_alone_makes_no_sense(monkeypatch):
    sample, gold = made_up([100, 100], apart=0.58, spread=0.3)
    between = sample.embeddings[gold == 0].mean(0) @ sample.embeddings[gold == 1].mean(0)
    monkeypatch.setattr(induction, "_ONE_SENSE", between + 0.02)  # they are only just apart
    assert len(induce(sample)) == 2
    sample.forms[gold == 1] = "plural"
    assert len(induce(sample)) == 1


def test_a_rare_sense_is_found_beyond_the_sample_and_takes_only_its_own():
    every, gold = made_up([1000, 500, 6], apart=3)
    history = fitted(every.take(np.flatnonzero(gold < 2)[:200]))
    before = senses_in(history, every)
    (rare,) = additions(history, Classifier(history, every.among(history.training_lines())), every)
    assert ((senses_in(history.then(rare), every) != before) == (gold == 2)).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_step_moves_lines_only_between_the_senses_that_it_is_about(seed):
    sample, _ = made_up([80, 50, 40, 30], seed, apart=0.8)
    history, chance = fitted(sample, 4), random.Random(seed)
    for turn in range(12):
        before = senses_in(history, sample)
        source, into = chance.sample(sorted(set(before)), 2)
        lines = chance.sample(np.flatnonzero(before == source).tolist() * 3, 3)
        kind = chance.choice(["confirm", "split", "move", "merge"][: 3 + (len(set(before)) > 3)])
        if kind == "split":
            history = labelled(history, sample, lines, f"new {turn}", splits=True)
            into = history.named(f"new {turn}").id
        elif kind == "merge":
            history = history.then(Merge("w", source, into))
        else:
            into = source if kind == "confirm" else into
            history = history.then(Labels("w", into, None, lines))
        after = senses_in(history, sample)
        assert set(after[lines]) == {into}
        assert {pair for pair in zip(before, after, strict=True) if len(set(pair)) > 1} <= {
            (source, into)
        }


def test_more_labels_give_better_guesses_on_many_words():
    right = np.zeros((20, 4))
    for word in range(len(right)):
        sample, gold = made_up([100, 60, 40], word, apart=0.45, spread=0.8)
        history, order = fitted(sample), random.Random(word).sample(range(100), 60)
        for column, (start, end) in enumerate(itertools.pairwise([0, 3, 10, 30, 60])):
            for line in order[start:end]:
                history = labelled(history, sample, [line], str(gold[line]))
            names = [history.sense(sense).name for sense in senses_in(history, sample)]
            right[word, column] = np.mean(np.array(names)[100:] == gold[100:].astype(str))
    assert (np.diff(right.mean(axis=0)) > 0).all()
    assert (right[:, -1] > right[:, 0]).all()


def test_the_first_review_starts_with_typical_lines():
    sample, gold = made_up([150, 47, 1, 1, 1], apart=2)
    chosen = most_telling(sample.embeddings, np.zeros(200, bool), np.ones(200), 10)
    assert set(gold[chosen[:5]]) <= {0, 1} and 1 in gold[chosen]


@pytest.mark.parametrize("seed", range(5))
def test_sql_and_python_read_the_same_labels_from_the_steps(shared_db, seed):
    chance, steps = random.Random(seed), []

    def history():
        return History("w", [Event(step.entries, step.by) for step in steps if not step.undone])

    for turn in range(40):
        one, other = (history().standing(sense) for sense in chance.sample("abcdefgh", 2))
        lines = chance.sample(range(20), 3)
        entries = [
            Labels("w", one, f"as of {turn}", lines, chance.random() < 0.3),
            Labels("w", None, None, lines),
            Naming("w", one, chance.choice([f"n{turn}", "", None]), chance.choice(["g", "", None])),
            *[Merge("w", one, other)] * (one != other),
        ]
        steps.append(
            Step(
                chance.choices(entries, [5, 1, 2, 1][: len(entries)]),
                f"p{turn}",
                undone=chance.random() < 0.2,
            )
        )
    shared_db.query("SET VARIABLE _label_steps = ?", [to_json(steps)])
    found = shared_db.query(
        "SELECT context_id, sense_id, by_rule, labelled_by, name, gloss FROM labels"
    )
    final = history()
    assert found.rows() == [
        (line, *label, final.sense(label.sense_id).name, final.sense(label.sense_id).gloss)
        for line, label in sorted(final.labels.items())
    ]


def test_independent_lines_get_wilsons_interval():
    is_of = np.eye(2)[[0] * 600 + [1] * 1400]
    found = shares.estimate(is_of, np.ones(2000), np.arange(2000))
    expected = binomtest(600, 2000).proportion_ci(method="wilson")
    assert (found.low[0], found.high[0]) == pytest.approx(tuple(expected), abs=1e-4)


def test_intervals_allow_for_documents():
    """In each of 300 corpora the true share is a half, but documents lean far one way or the other."""
    chance, covered = np.random.default_rng(0), []
    for leanings in chance.beta(0.7, 0.7, (300, 10)):
        senses = (chance.random((10, 12)) < leanings[:, None]).ravel().astype(int)
        found = shares.estimate(np.eye(2)[senses], np.ones(120), np.arange(120) // 12)
        covered.append(found.low[0] < 0.5 < found.high[0])
    assert 0.92 < np.mean(covered) < 0.995


def compared(senses, authors, inside, documents=None):
    is_of = np.eye(2)[senses]
    documents = np.arange(len(senses)) // 3 if documents is None else documents
    return change.compare(
        change.Sample(inside, is_of, is_of, np.ones(len(senses)), authors, documents)
    )


def test_the_chance_is_that_of_all_the_ways_to_part_the_authors():
    senses = np.array([0] * 10 + [1, 0, 1, 0, 0] + [1] * 15)
    authors = np.arange(30) // 3

    def shift(some):
        inside = np.isin(authors, some)
        return jensenshannon(*(np.bincount(senses[s], minlength=2) for s in (inside, ~inside)), 2)

    chosen = [0, 1, 2, 3, 7]
    found = compared(senses, authors, np.isin(authors, chosen))
    assert found.shift == pytest.approx(shift(chosen))
    every = [shift(some) >= found.shift - 1e-9 for some in itertools.combinations(range(10), 5)]
    assert found.counted == pytest.approx(np.mean(every), abs=0.04)


@pytest.mark.parametrize("count", [4, 8, 30])
def test_authors_with_habits_of_their_own_make_few_false_alarms(count):
    chance, alarms = np.random.default_rng(count), []
    authors = np.arange(240) * count // 240
    for _ in range(200):
        senses = (chance.random(240) < chance.beta(0.3, 0.3, count)[authors]).astype(int)
        (verdict,) = change.verdicts([compared(senses, authors, authors % 2 == 0)], 1)
        alarms.append(verdict.changed is True)
    assert np.mean(alarms) <= 0.06


def test_a_change_in_one_authors_own_books_counts():
    late = np.arange(60) >= 30
    (verdict,) = change.verdicts([compared(late.astype(int), np.zeros(60, int), late)], 1)
    assert verdict.changed


def test_chances_allow_for_the_number_of_tests():
    base = compared(np.arange(60) % 2, np.arange(60), np.arange(60) < 30)
    chances = [0.04, 0.001, 0.5, 0.01, 0.011]
    found = change.verdicts([base._replace(fitted=p, counted=0) for p in chances], 5)
    assert [verdict.chance for verdict in found] == pytest.approx(false_discovery_control(chances))
