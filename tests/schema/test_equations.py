"""The macros against equations 1 to 4, written again in NumPy from the public views."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

SENTENCE = "The last coach left for York at noon."


@pytest.fixture(scope="module")
def oracle(shared_db):
    return Oracle(shared_db)


class Oracle:
    def __init__(self, db):
        words = db.query("FROM words")
        self.words, self.prior = words["word"].to_list(), words["logprior"].to_numpy()
        self.own = np.array([word in ("coach", "coaches") for word in self.words])
        rows = db.query("FROM substitutes WHERE target = 'coach' ORDER BY context_id")
        self.stored = {
            key[0]: self.dense(group.select("word", "logprob").rows())
            for key, group in rows.group_by("context_id", maintain_order=True)
        }
        entries = db.query("SELECT unnest(slot(?, 'coach'), recursive := true)", [SENTENCE])
        self.query = self.dense(entries.rows())

    def dense(self, entries):
        vector = np.zeros(len(self.words))
        for word, logprob in entries:
            vector[self.words.index(word)] = math.exp(logprob)
        return vector

    def weigh(self, p, weights, shift, keep_target, **_):
        if not keep_target:
            p = np.where(self.own, 0, p) / p[~self.own].sum()
        with np.errstate(divide="ignore"):
            return p if weights == "cond" else np.maximum(np.log(p) - self.prior - shift, 0)

    def contexts(self, reliable, among=None, **settings):
        coach = self.words.index("coach")
        return {
            key: self.weigh(p, **settings)
            for key, p in self.stored.items()
            if (p[coach] or not reliable) and (among is None or key in among)
        }

    def similar(self, **settings):
        q = self.weigh(self.query, **settings)
        return {key: cosine(q, s) for key, s in self.contexts(**settings).items()}

    def paraphrase(self, nearest, sharpen, include_query, **settings):
        contexts, similar = self.contexts(**settings), self.similar(**settings)
        kept = math.ceil(Fraction(str(nearest)) * (len(contexts) + include_query)) - include_query
        best = sorted(similar, key=lambda key: (-round(similar[key], 9), key))[:kept]
        total = include_query + sum(similar[key] ** sharpen for key in best)
        summed = include_query * self.weigh(self.query, **settings)
        summed = summed + sum(similar[key] ** sharpen * contexts[key] for key in best)
        return self.named(summed / total) if total else {}

    def named(self, vector):
        return {word: value for word, value in zip(self.words, vector, strict=True) if value > 0}


def cosine(a, b):
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b)) if a.any() and b.any() else 0


def call(db, macro, arguments, settings):
    named = "".join(f", {name} := ${name}" for name in settings)
    return dict(db.query(f"FROM {macro}({arguments}{named})", settings).rows())


def assert_close(found, expected):
    assert {key: found.get(key, 0) for key in found.keys() | expected} == pytest.approx(
        {key: expected.get(key, 0) for key in found.keys() | expected}, abs=2e-4
    )


WEIGHINGS = [
    dict(zip(("weights", "shift", "reliable", "keep_target"), (*pair, *flags), strict=True))
    for pair in [("ppmi", 0), ("ppmi", 2.5), ("ppmi", -1), ("cond", 0)]
    for flags in itertools.product([True, False], repeat=2)
]
VECTOR = f"'coach', slot('{SENTENCE}', 'coach')"


@pytest.mark.parametrize("settings", WEIGHINGS, ids=str)
def test_every_setting(shared_db, oracle, settings):
    chance = random.Random(str(settings))
    if chance.random() < 0.5:
        settings = settings | {"among": chance.sample(list(oracle.stored), 39)}
    mean = np.mean(list(oracle.contexts(**settings).values()), axis=0)
    assert_close(call(shared_db, "word_vector", "'coach'", settings), oracle.named(mean))
    similar = call(shared_db, "similar_contexts", VECTOR, settings)
    assert similar == pytest.approx(oracle.similar(**settings), abs=1e-5)
    for nearest, sharpen, include_query in [
        (1, 1, True),
        (0.35, 2, True),
        (0.2, 0, False),
        (1, 0.5, False),
    ]:
        more = settings | {"nearest": nearest, "sharpen": sharpen, "include_query": include_query}
        expected = oracle.paraphrase(**more)
        assert_close(call(shared_db, "paraphrase", VECTOR, more), expected)
    if "among" not in settings:  # the statement, which goes through the session's cache
        found = dict(
            shared_db.paraphrase("coach", SENTENCE, top=1000, **more).drop("written").rows()
        )
        assert_close(
            found, {w: s for w, s in expected.items() if (w != "coach" and w[0] != "<") or w == "<"}
        )


def test_the_number_of_nearest_contexts_is_computed_in_decimals(shared_db, oracle):
    assert math.ceil(0.07 * 100) == 8  # what floating point would make of it
    settings = WEIGHINGS[3] | {"among": list(oracle.stored)[:100]}
    settings |= {"nearest": 0.07, "sharpen": 0, "include_query": False}
    assert_close(call(shared_db, "paraphrase", VECTOR, settings), oracle.paraphrase(**settings))


def test_no_contexts_leaves_the_query_or_nothing(shared_db, oracle):
    settings = WEIGHINGS[3] | {"among": []}
    alone = oracle.named(oracle.weigh(oracle.query, **settings))
    assert_close(call(shared_db, "paraphrase", VECTOR, settings), alone)
    assert call(shared_db, "paraphrase", VECTOR, settings | {"include_query": False}) == {}
    assert call(shared_db, "word_vector", "'coach'", settings) == {}


def test_cosine_of_stored_vectors_in_a_correlated_query(shared_db, oracle):
    first, *others = list(oracle.stored)[:6]
    found = shared_db.query(
        "SELECT id, cosine(subvec($1), subvec(id), shift := 0.5) FROM unnest($2) t(id)",
        [first, others],
    )
    weights = {key: oracle.weigh(oracle.stored[key], "ppmi", 0.5, True) for key in (first, *others)}
    assert dict(found.rows()) == pytest.approx(
        {k: cosine(weights[first], weights[k]) for k in others}, abs=1e-5
    )


def test_a_callers_columns_are_not_captured(shared_db):
    joined = shared_db.query(
        """SELECT target, max(score) FROM (VALUES ('coach'), ('bus')) t(target), word_vector(target)
        GROUP BY ALL ORDER BY 1"""
    )
    alone = [
        shared_db.query("SELECT max(score) FROM word_vector(?)", [w]).item()
        for w in ("bus", "coach")
    ]
    assert joined.to_series(1).to_list() == pytest.approx(alone)


def test_bags_of_words(shared_db, oracle):
    prior = dict(zip(oracle.words, oracle.prior, strict=True))
    tokens = dict(shared_db.query("SELECT context_id, (target, sentence_id) FROM contexts").rows())
    tokens = {key: tuple(value.values()) for key, value in tokens.items()}

    def bag(words):
        return np.array([words.count(word) * -prior[word] for word in oracle.words])

    found = shared_db.query(f'CONTEXTS coach LIKE "{SENTENCE}" USING bow WITH window = 2')
    assert len(found) == len(oracle.stored)
    for key, score in found.select("context_id", "score").rows():
        near = [tokens.get(key + step, ("", -1)) for step in (-2, -1, 1, 2)]
        words = [word for word, sentence in near if sentence == tokens[key][1]]
        assert score == pytest.approx(
            cosine(bag(words), bag(["the", "last", "left", "for"])), abs=1e-6
        )
