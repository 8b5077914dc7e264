"""The scores of CHANGES and of pseudo-words, and the defaults, against plain NumPy."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

from parvec.evaluate import pseudo_words
from tests.schema.test_equations import SENTENCE, Oracle, cosine


@pytest.fixture(scope="module", autouse=True)
def oracle(shared_db):
    """Of the store's own sample, before questions draw more lines."""
    return Oracle(shared_db)


def test_the_members_of_a_pseudo_word_are_one_filler(shared_db, oracle):
    members = ["bus", "tram"]  # only they tell one's contexts from the other's
    Path("p.tsv").write_text("word\tsenses\na\tbus tram\n")
    found = dict(shared_db.evaluate("pseudo-words", "p.tsv").rows())

    chosen = shared_db.query("WITH s AS (FROM _stored(?)) FROM _mixed('s', 1000)", [members])
    entries = shared_db.query("FROM substitutes WHERE target IN ('bus', 'tram')")
    bus, tram = map(oracle.words.index, members)
    prior = np.exp(oracle.prior)
    prior[bus] += prior[tram]
    weights = []
    for context in chosen["_context"]:
        p = oracle.dense(entries.filter(context_id=context).select("word", "logprob").rows())
        p[bus], p[tram] = p[bus] + p[tram], 0
        weights.append(np.log(np.maximum(p / prior, 1)))
    queries = np.arange(pseudo_words.QUERIES)
    scores = np.array([[cosine(weights[q], w) for w in weights] for q in queries])
    expected = pseudo_words.precisions(
        scores.round(6), (chosen["_target"] == "bus").to_numpy(), queries
    )
    assert found["AvgPrec"] == pytest.approx(100 * expected[2], abs=0.15)

    merged = shared_db.query(
        "WITH e AS (FROM _entries($1)) FROM _merged_weights('e', $1, 'ppmi', 0) WHERE _row = $2",
        [members, chosen["_context"][0]],
    )
    assert sorted(merged["_weight"]) == pytest.approx(sorted(filter(None, weights[0])), abs=1e-4)


def test_the_defaults_are_those_of_the_manual(shared_db, oracle):
    expected = oracle.paraphrase(
        nearest=1,
        sharpen=0.75,
        include_query=True,
        weights="ppmi",
        shift=0,
        reliable=False,
        keep_target=False,
    )
    found = dict(shared_db.paraphrase("coach", SENTENCE).drop("written").rows())
    assert found == pytest.approx({word: expected[word] for word in found}, abs=2e-4)
    shown = dict(shared_db.settings().select("setting", "default").rows())
    assert [shown[name] for name in ("window", "terms", "combine", "similarity")] == [
        "8; 5 for nmf and lda; 5 for COLLOCATES",
        "tfidf",
        "sum",
        "cosine",
    ]
    assert [shown[name] for name in ("nearest", "screen", "min_contexts")] == [
        "100%",
        "50",
        "20",
    ]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"tokens": 4_999_999}, ("ppmi", 0, 0.75)),
        ({"tokens": 5_000_000}, ("ppmi", 1, 0.75)),
        ({"tokens": 20_000_000}, ("ppmi", 2, 0.75)),
        ({"tokens": 20_000_000, "sees_word": True}, ("cond", 0, 2)),
        ({"tokens": 20_000_000, "sees_word": None, "target": "visible"}, ("cond", 0, 2)),
    ],
)
def test_the_defaults_follow_the_model_and_the_corpus(built, model, expected):
    folder = Path(shutil.copytree(built, "s"))
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    manifest["model"] |= model
    (folder / "manifest.json").write_text(json.dumps(manifest))
    client = duckdb.connect()
    client.execute("SET VARIABLE parvec_store = 's'")
    client.execute((folder / "open.sql").read_text(encoding="utf-8"))
    names = ", ".join(f"getvariable('_{name}')" for name in ("weights", "shift", "sharpen"))
    assert client.execute(f"SELECT {names}").fetchall() == [expected]
