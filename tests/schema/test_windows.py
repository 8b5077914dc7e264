"""Contexts compared by the words around them, against plain NumPy."""

import numpy as np
import pytest

from tests.schema.test_equations import cosine

SENTENCE = "Our club fired their coach before the game at noon in York."
NEAR = ["fired", "their", "before", "the"]


def windows(db, target, size):
    lines = db.query(
        """SELECT context_id, _tokens, _position_of(context_id) - _first AS at
        FROM contexts JOIN _sentences ON _sentence = sentence_id WHERE target = ? AND has_vector""",
        [target],
    )
    length = len(target.split())
    return {
        key: tokens[max(0, at - size) : at] + tokens[at + length : at + length + size]
        for key, tokens, at in lines.rows()
    }


def like(db, method):
    rows = db.query(f"CONTEXTS coach LIKE ? {method}", [SENTENCE])
    return dict(rows.select("context_id", "score").rows())


def test_sums_of_embeddings_alone_and_with_substitutes(trained):
    vectors = dict(
        trained.query("SELECT _word, _vector FROM _embeddings WHERE _model = 'cbow'").rows()
    )

    def summed(words):
        return np.sum([vectors[word] for word in words], axis=0)

    cosines = {k: cosine(summed(w), summed(NEAR)) for k, w in windows(trained, "coach", 2).items()}
    found = like(trained, "USING cbow WITH window = 2, terms = tf")
    assert found == pytest.approx({key: max(value, 0) for key, value in cosines.items()}, abs=1e-5)
    usual = like(trained, "")
    both = like(trained, "USING sub_cbow WITH window = 2, terms = tf")
    assert both == pytest.approx({key: (usual[key] * found[key]) ** 0.5 for key in found}, abs=1e-5)


def test_opposite_embeddings_count_as_unlike(ingested, tmp_path):
    db = ingested(files={"a.txt": "Up coach\nDown coach\n"}, layout="sentences")
    (tmp_path / "v.txt").write_text("up 1 0\ndown -1 0\ncoach 0 1\n")
    db.train("cbow", word2vec=tmp_path / "v.txt")
    rows = db.query("CONTEXTS coach LIKE 'up coach' USING cbow")
    assert rows["score"].to_list() == pytest.approx([1, 0])


def test_a_phrases_window_starts_after_its_last_word(db):
    db.query('VECTORIZE "national interest"')
    found = db.query(
        "WITH c AS (FROM _stored([$1])) FROM _windows($1, 'c', 1)", ["national interest"]
    )
    assert dict(found.rows()) == windows(db, "national interest", 1)


def test_the_members_of_a_pseudo_word_are_one_word_in_windows(shared_db):
    found = shared_db.query(
        "WITH c AS (FROM _stored($1)) FROM _merged_windows('c', $1, 1)", [["last", "bus"]]
    )
    assert ["the", "last"] in found["_near"].to_list()
    assert "bus" not in found["_near"].explode()


def test_latent_senses_look_five_words_each_way(trained):
    asked = "RANK bus FOR coach IN 'A crowded tram drove in the of to at coach.' USING nmf"
    usual, five, eight = (
        trained.query(asked + more)["score"].item()
        for more in ("", " WITH window = 5", " WITH window = 8")
    )
    assert usual == pytest.approx(five)
    assert usual != pytest.approx(eight)
