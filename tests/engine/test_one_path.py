"""A statement, a file of items, a benchmark and the SQL of EXPLAIN all give the same answer."""

import random
from pathlib import Path

import polars as pl
import pytest

from parvec import ParvecError
from parvec.engine.methods import METHODS

PLACES = [
    ("coach", "We boarded the {} to Hull.", "coach"),
    ("coach", "A coach fired their {} before the game.", "coach"),
    ("coach", "Two {} left for York.", "coaches"),
    ("power", "Congress has the {} to tax.", "powers"),  # a form that the corpus lacks
    ("bus", "Two {} left for Leeds at dawn.", "Buses"),
    ("mouse", "A grey {} ate the bread.", "mouse"),
]
CHOICES = {
    "nearest": ["100%", "30%"],
    "sharpen": [1, 2.5],
    "include_query": [True, False],
    "keep_target": [True, False],
    "reliable": [True, False],
    "weights": ["ppmi", "cond"],
    "window": [2, "sentence"],
    "combine": ["sum", "product"],
    "similarity": ["cosine", "dot"],
}


def assert_same(found, expected):
    """Near ties may fall either way."""
    assert found["score"].to_list() == pytest.approx(expected["score"].to_list(), abs=1e-5)
    clear = expected.filter(pl.col("score") > expected["score"].min() + 1e-4)
    assert set(clear["word"]) <= set(found["word"])


@pytest.mark.parametrize("using", METHODS)
def test_many_items_get_the_answers_that_each_would(trained, using):
    chance = random.Random(using)
    some = {name: chance.choice(CHOICES[name]) for name in METHODS[using].takes if name in CHOICES}
    for settings in ({}, some):
        items, marked = [], []
        for word, pattern, form in chance.sample(PLACES, len(PLACES)):
            marked.append(pattern.format(f"[{form}]"))
            by_offset = {"sentence": pattern.format(form), "offset": pattern.index("{")}
            items.append({"word": word} | chance.choice([by_offset, {"sentence": marked[-1]}]))
        rows = trained.paraphrase_many(items, top=6, using=using, **settings)
        for number, (item, sentence) in enumerate(zip(items, marked, strict=True), 1):
            alone = trained.paraphrase(item["word"], sentence, top=6, using=using, **settings)
            assert item["word"] not in alone["word"]
            assert len(alone)
            assert_same(rows.filter(id=str(number)), alone)


@pytest.mark.parametrize("using", METHODS)
@pytest.mark.parametrize("place", ["", "IN 'The last coach left at dawn.'"])
def test_the_sql_of_a_result_gives_its_rows(trained, using, place):
    result = trained.execute(f"PARAPHRASE coach {place} USING {using}")
    assert_same(trained.query(result.sql), result.rows)


@pytest.mark.parametrize(
    ("using", "settings"),
    [
        ("default", {}),
        ("paper", {}),
        ("corpus", {"weights": "cond", "reliable": True}),
        ("nmf", {"similarity": "js"}),
        ("lsa", {}),
        ("cbow", {}),
    ],
)
def test_a_file_of_pairs_gets_the_scores_of_statements(trained, using, settings):
    pairs = [("bus", "tram"), ("coach", "bus"), ("bus", "coach"), ("coach", "coaches")]
    pairs += [("hen", "hen"), ("mouse", "power"), ("bus", "tram")]
    Path("p.csv").write_text("".join(f"{a},{b},{n}\n" for n, (a, b) in enumerate(pairs)))
    trained.evaluate("similarity", "p.csv", using=using, answers="a.parquet", **settings)
    chosen = ", ".join(f"{name} = {value}" for name, value in settings.items())
    expected = [
        trained.query(f"SIMILARITY {a}, {b} USING {using} {'WITH' * bool(chosen)} {chosen}").item()
        for a, b in pairs
    ]
    assert pl.read_parquet("a.parquet")["score"].to_list() == pytest.approx(expected, abs=1e-5)


def test_pairs_by_centroids_weigh_each_by_its_members(trained):
    Path("p.csv").write_text("coach,bus,1\n")
    trained.evaluate("similarity", "p.csv", using="clusters", answers="a.parquet")
    one, other = (
        trained.query("FROM cluster_paraphrase(?, NULL, 1, 0, false)", [w])
        for w in ("coach", "bus")
    )
    both = one.join(other, on="word")
    norms = one["score"].dot(one["score"]) * other["score"].dot(other["score"])
    expected = both["score"].dot(both["score_right"]) / norms**0.5
    assert pl.read_parquet("a.parquet")["score"].item() == pytest.approx(expected)


BAD_ITEMS = """id,word,sentence,offset
a,coach,The coach left.,
b,coach,The bus left.,
c,coach,The coach left.,1
d,coach,A coach met a coach.,
e,,The coach left.,
f,bus,The bus left.,4
"""


def test_every_bad_item_is_named_before_any_work(ingested, corpus_file):
    db = ingested(corpus_file)
    Path("items.csv").write_text(BAD_ITEMS)
    with pytest.raises(ParvecError) as refusal:
        db.paraphrase_many("items.csv")
    assert [line.split(":")[0].strip() for line in refusal.value.reason.splitlines()] == [
        "4 items are bad",
        "item b",
        "items.csv, line 4",
        "item d",
        "items.csv, line 6",
    ]
    assert "--skip-bad" in refusal.value.hint
    assert db.query("FROM substitutes").is_empty()


@pytest.mark.parametrize(("form", "rows"), [("csv", 3), ("best", 2), ("parvecs", 4)])
def test_bad_items_can_be_skipped(store, cli, form, rows):
    Path("items.csv").write_text(BAD_ITEMS)
    result = cli("paraphrase", "items.csv", "--skip-bad", "--top", 1, "--format", form)
    assert (result.status, len(result.out.splitlines())) == (0, rows)
    assert result.err.count("warning: skipped") == 4


def test_an_item_may_be_of_a_word_that_the_corpus_lacks(shared_db, caplog):
    items = [{"word": "omnibus", "sentence": "We boarded the omnibus to York."}]
    assert set(shared_db.paraphrase_many(items, top=4)["word"]) == {"bus", "coach", "train", "tram"}
    assert "no stored contexts for 1 word (omnibus)" in caplog.text
