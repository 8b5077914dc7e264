from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.spatial.distance import cosine, jensenshannon

import parvec
from parvec import ParvecError
from parvec.baselines import cooccurrence, latent
from parvec.engine.methods import ALL_METHODS
from parvec.progress import Progress

BOARDED, PRAISED = "We boarded the coach to York at noon.", "The coach praised the team."
VEHICLES, TRAINERS = {"bus", "train", "tram"}, {"trainer", "manager", "captain"}
CANDIDATES = "RANK bus, trainer FOR coach IN ?"


def test_the_matrix_counts_neighbours_within_a_sentence(db):
    with db._session_lock.working() as engine:
        database = engine.database
        files = [database.path(file) for file in database.manifest.of("sentences")]
        expected = Counter(
            (word, other)
            for (tokens,) in database.rows("SELECT _tokens FROM _sentences")
            for i, word in enumerate(tokens)
            for other in tokens[max(0, i - 3) : i] + tokens[i + 1 : i + 4]
        )
    rows, columns = ["coach", "york", "the"], ["the", "team", "boarded", "coach"]
    matrix = cooccurrence.count_matrix(files, pl.Series(rows), pl.Series(columns), 3)
    assert matrix.counts.tolist() == [[expected[r, c] for c in columns] for r in rows]


@pytest.mark.parametrize("kind", ["nmf", "lda"])
@pytest.mark.parametrize("combine", ["sum", "product"])
def test_context_moves_a_word_between_latent_senses(trained, kind, combine):
    for sentence, expected in ((BOARDED, "bus"), (PRAISED, "trainer")):
        rows = trained.query(f"{CANDIDATES} USING {kind} WITH combine = {combine}", [sentence])
        assert rows["word"][0] == expected
    senses = trained.query(f"SENSES coach IN ? USING {kind}", [PRAISED])
    assert senses["share"][0] > senses["before"][0]


def test_the_latent_macros_follow_the_slides(trained):
    rows = trained.query("SELECT _run, _role, _word, _vector FROM _embeddings WHERE _model = 'nmf'")
    vectors = {row[:3]: np.array(row[3]) for row in rows.rows()}
    similarities = {
        "dot": np.dot,
        "cosine": lambda a, b: 1 - cosine(a, b),
        "js": lambda a, b: 1 - jensenshannon(a, b, 2) ** 2,
    }

    def in_context(run, combine):
        own = vectors[run, "word", "coach"]
        near = [vectors[run, "context", word] for word in ("boarded", "york")]
        joint = [own * n for n in near] if combine == "sum" else [own * near[0] * near[1]]
        return np.mean([part / part.sum() for part in joint], axis=0)

    for combine in ("sum", "product"):
        for name, similarity in similarities.items():
            scores = [similarity(in_context(r, combine), vectors[r, "word", "bus"]) for r in (0, 1)]
            found = trained.query(
                "SELECT score FROM latent_paraphrase('coach', near := ['boarded', 'york', 'unheard'], "
                f"combine := '{combine}', similarity := '{name}') WHERE word = 'bus'"
            )
            assert found.item() == pytest.approx(np.mean(scores), abs=1e-4)


@pytest.mark.parametrize("kind", ["nmf", "lda", "clusters"])
def test_training_is_seeded(trained, db, kind):
    db.train(kind, k=4 if kind == "clusters" else [8, 12])
    assert_frame_equal(*(s.paraphrase("coach", BOARDED, using=kind) for s in (db, trained)))


def test_a_centroid_for_each_context_is_equation_4(db):
    db.train("clusters", k=1_000, words=["coach"])
    assert_frame_equal(*(db.paraphrase("coach", BOARDED, using=u) for u in ("clusters", "corpus")))
    with pytest.raises(ParvecError, match='does not have "bus"'):
        db.paraphrase("bus", using="clusters")


def test_a_centroid_weighs_as_much_as_its_members(db):
    db.train("clusters", k=2, words=["coach"])
    asked = (db.paraphrase("coach", BOARDED, using=u, sharpen=0) for u in ("clusters", "corpus"))
    assert_frame_equal(*asked)


def test_with_no_sentence_centroids_give_the_word_s_mean(db):
    db.train("clusters", k=2, words=["coach"])
    assert_frame_equal(*(db.paraphrase("coach", using=u) for u in ("clusters", "corpus")))


def test_a_shipped_store_has_centroids_and_no_vectors(db):
    db.train("clusters", k=2, words=["coach"], into="small")
    with parvec.connect("small") as small:
        assert small.paraphrase("coach", PRAISED, using="clusters")["word"][0] in TRAINERS
        assert small.query("FROM substitutes").is_empty()
        assert small.check().is_empty()


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_contexts_compared_by_a_word2vec_file(db, name):
    vectors = {"Boarded": [3, 4], "praised": [0, 1], "unheard": [1, 1]}
    text = b"3 2\n"
    for word, vector in vectors.items():
        cells = np.array(vector, "<f4").tobytes() if name == "v.bin" else b"%d %d" % (*vector,)
        text += word.encode() + b" " + cells + b"\n"
    Path(name).write_bytes(text)
    db.train("cbow", word2vec=name)
    pair = "SIMILARITY coach IN ? AND ? USING "
    scores = [db.query(pair + u, [BOARDED, PRAISED]).item() for u in ("cbow", "corpus", "sub_cbow")]
    assert scores[0] == pytest.approx(0.8)
    assert scores[2] == pytest.approx((0.8 * scores[1]) ** 0.5)


def test_trained_cbow(db, extra):
    extra("gensim")
    db.train("cbow", k=20, iterations=100, workers=1)
    assert db.paraphrase("coach", BOARDED, using="sub_cbow")["word"][0] in VEHICLES
    near, far = (db.query(f"SIMILARITY bus, {w} USING cbow").item() for w in ("tram", "trainer"))
    assert near > far


@pytest.mark.parametrize(
    "using", [n for n, m in ALL_METHODS.items() if m.trained not in (None, "cbow")]
)
def test_every_baseline_of_the_slides_finds_the_synonym(trained, using):
    Path("a.preprocessed").write_text("tram.n\t1\t3\tWe boarded the tram to York .\n")
    Path("a.gold").write_text("tram.n 1 :: bus 2;\n")
    Path("a.candidates").write_text("tram.n::authority;bus;rat\n")
    measures = dict(trained.evaluate("lexsub", "a.preprocessed", using=using).rows())
    assert measures["GAP"] == 100
    assert ("best" in measures) == (using == "clusters")


def test_the_slides_matrix():
    counts = np.array(
        [[100, 5, 32, 10], [60, 3, 4, 0], [8, 94, 120, 11], [5, 167, 118, 9], [0, 3, 30, 145]],
        float,
    )  # jam, ham, cat, dog and sun, by jar, pet, my and rise
    senses, contexts = latent.fit_nmf(counts, 3, 500, 0, Progress("Training"))
    assert senses.sum(axis=1) == pytest.approx(1)
    assert contexts.sum(axis=0) == pytest.approx(1)
    rebuilt = counts.sum(axis=1, keepdims=True) * senses @ contexts.T  # P(t) P(z | t) P(c | z)
    assert abs(rebuilt - counts).sum() < 0.15 * counts.sum()
    jam, ham, cat, dog, sun = senses.argmax(axis=1)
    assert (jam, cat) == (ham, dog)
    assert contexts.argmax(axis=0)[[jam, cat, sun]].tolist() == [0, 1, 3]


def test_the_a_and_b_scaling():
    words, contexts = latent.distributions(
        np.array([[1.0, 2.0]]), np.array([[1.0, 3.0], [1.0, 0.0]])
    )
    assert words.tolist() == [[4 / 6, 2 / 6]]
    assert contexts.tolist() == [[1 / 4, 3 / 4], [1, 0]]


def test_an_untrained_model_names_its_command(shared_db):
    with pytest.raises(ParvecError, match="parvec train nmf"):
        shared_db.paraphrase("coach", using="nmf")


@pytest.mark.parametrize(
    ("combine", "compose"),
    [("add", lambda own, a, b: own + a + b), ("multiply", lambda own, a, b: own * a + own * b)],
)
def test_the_baselines_of_composition_in_the_slides(trained, combine, compose):
    vectors = (
        np.array(trained.query("SELECT share FROM latent_senses(?) ORDER BY run, sense", [w])[:, 0])
        for w in ("coach", "team", "bus")
    )
    found = trained.query(
        "FROM latent_senses('coach', near := ['team', 'bus'], combine := ?) ORDER BY run, sense",
        [combine],
    )
    assert found["share"].to_numpy() == pytest.approx(compose(*vectors), abs=1e-6)
