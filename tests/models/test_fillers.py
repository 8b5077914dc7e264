"""The additive method against brute force, by kenlm and by the plain back-off rule."""

import gzip
import math
import random
from pathlib import Path

import numpy as np
import pytest

from parvec import ParvecError
from parvec.jobs import Jobs
from parvec.models.ngram.arpa import read_arpa
from parvec.models.ngram.index import SCALE, Index
from parvec.models.ngram.indexing import build_index
from parvec.models.ngram.model import NgramModel
from parvec.models.ngram.search import Searcher
from parvec.models.protocol import Slot
from parvec.text.files import Source


def indexed(path):
    vocabulary, levels = read_arpa(Source.of(path))
    build_index(levels, Path("index"), Path(), Jobs())
    return NgramModel(Path("index"), vocabulary)


def assert_exact(model, score, before, after, top):
    """`score` gives the base-10 log probability of a whole sentence."""
    words = model.vocabulary.to_list()
    truth = np.array([score([*before, word, *after]) for word in words[2:]]) * math.log(10)
    ids, logprobs = (row[0] for row in model.fillers([Slot("", 0, 0, before, after)], top))
    assert len(ids) == min(top, len(truth))
    chosen = truth[ids - 2]
    assert chosen.min() >= np.delete(truth, ids - 2).max(initial=-np.inf) - 2e-4
    assert logprobs == pytest.approx(chosen - np.logaddexp.reduce(chosen), abs=5e-4)


def random_model(chance, order):
    """N-grams picked at random, so that many lack their prefix or suffix."""
    words = [f"w{i}" for i in range(7)]
    grams = {(word,) for word in ("<s>", "</s>", "<unk>", *words)}
    for n in range(2, order + 1):
        for _ in range(60):
            inner = chance.choices(words[:4], k=n - 2)
            grams.add((chance.choice(["<s>", *words]), *inner, chance.choice(["</s>", *words])))
    return {gram: (-3 * chance.random(), chance.uniform(-1, 0.3)) for gram in sorted(grams)}


def as_arpa(model, order):
    text = "\\data\\\n"
    text += "".join(f"ngram {n}={sum(len(g) == n for g in model)}\n" for n in range(1, order + 1))
    for n in range(1, order + 1):
        rows = (f"{p}\t{' '.join(g)}\t{b}\n" for g, (p, b) in model.items() if len(g) == n)
        text += f"\n\\{n}-grams:\n" + "".join(rows)
    return text + "\n\\end\\\n"


@pytest.mark.parametrize("seed", range(10))
def test_random_pruned_models(seed):
    chance, order = random.Random(seed), seed % 5 + 1
    grams = random_model(chance, order)
    Path("m.arpa").write_text(as_arpa(grams, order))
    model = indexed("m.arpa")

    def conditional(gram):
        return (
            grams[gram][0]
            if gram in grams
            else grams.get(gram[:-1], (0, 0))[1] + conditional(gram[1:])
        )

    def score(words):
        padded = ("<s>", *(word if (word,) in grams else "<unk>" for word in words), "</s>")
        return sum(
            conditional(padded[max(0, i - order + 1) : i + 1]) for i in range(1, len(padded))
        )

    for _ in range(25):
        before, after = (
            chance.choices(["w0", "w1", "w2", "w3", "odd"], k=chance.randint(0, 5)) for _ in "ab"
        )
        assert_exact(model, score, before, after, chance.choice([1, 3, 100]))


@pytest.mark.parametrize(
    "name",
    [
        "berkeleylm_big_test.arpa",
        "irstlm_sotu_wb3.arpa",
        "joshua_bn-en.lm.gz",
        "kenlm_test.arpa",
        "kenlm_test_nounk.arpa",
        "sphinx_turtle.lm",
    ],
)
def test_each_toolkits_file_against_kenlm(data, extra, name):
    path = data / "arpa" / name
    text = (gzip.decompress if name.endswith(".gz") else bytes)(path.read_bytes()).decode()
    lines = text[text.index("\\data\\") :].splitlines()
    order = 0
    for i, line in enumerate(lines):  # kenlm wants tabs, and no preamble
        order = int(line[1]) if line.endswith("-grams:") else order
        if order and line.strip() and line[0] != "\\":
            cells = line.split()
            lines[i] = "\t".join([cells[0], " ".join(cells[1 : order + 1]), *cells[order + 1 :]])
    Path("plain.arpa").write_text("\n".join(lines) + "\n", encoding="utf-8")
    peer, model = extra("kenlm").Model("plain.arpa"), indexed(path)
    longest = [line.split("\t")[1].split() for line in lines[-400:] if "\t" in line]
    for gram in random.Random(0).sample(longest, 6):
        words = [word for word in gram if word not in ("<s>", "</s>")]
        score = lambda sentence: sum(p for p, _, _ in peer.full_scores(" ".join(sentence)))  # noqa: E731
        assert_exact(model, score, words[:1], words[2:], 20)


def test_stored_rows_are_kenlms_scores_of_the_exported_model(db, extra):
    db.export("lm", "model.arpa")
    peer = extra("kenlm").Model("model.arpa")
    vocabulary = [
        word for word in db.query("FROM words")["word"] if word in peer or word == "<unk>"
    ]
    for context_id, sentence_id in db.query(
        "SELECT context_id, sentence_id FROM contexts WHERE has_vector ORDER BY hash(context_id) LIMIT 15"
    ).rows():
        ids, words = db.query(
            "SELECT context_id, target FROM contexts WHERE sentence_id = ? ORDER BY 1",
            [sentence_id],
        ).get_columns()
        words = ["<num>" if word[0].isdigit() else word for word in words]
        at = context_id - ids[0]
        truth = {
            w: peer.score(" ".join([*words[:at], w, *words[at + 1 :]])) * math.log(10)
            for w in vocabulary
        }
        stored = dict(
            db.query(
                "SELECT word, logprob FROM substitutes WHERE context_id = ?", [context_id]
            ).rows()
        )
        assert len(stored) == 20
        assert min(truth[w] for w in stored) >= max(truth[w] for w in truth.keys() - stored) - 1e-3
        total = np.logaddexp.reduce([truth[word] for word in stored])
        assert stored == pytest.approx({word: truth[word] - total for word in stored}, abs=0.002)


def windows_of(chance, size, order, count):
    return np.minimum(chance.zipf(1.4, (count, 2 * order - 2)) - 1, size - 1).astype(np.int32)


@pytest.mark.parametrize("dense_bytes", [0, 10**8])
def test_the_kernel_gives_exactly_what_plain_addition_gives(ingested, dense_bytes):
    chance = np.random.default_rng(0)
    lines = (" ".join(f"w{n % 4000}" for n in chance.zipf(1.15, 12)) for _ in range(6000))
    db = ingested(files={"zipf.txt": "\n".join(lines)}, tokenized=True)
    with db._session_lock.working() as engine:
        index = engine.calls.model.index
    assert len(index.long) > 1
    searcher, windows = (
        Searcher.of(index, dense_bytes),
        windows_of(chance, len(index.unigrams), 5, 150),
    )
    for top in (1, 100, 1000):
        for window, ids, scores in zip(windows.tolist(), *searcher.top(windows, top), strict=True):
            expected = index.top(window, top)
            assert ids.tolist() == expected[0].tolist()
            assert scores.tolist() == expected[1].tolist()
    assert np.ptp(scores) > SCALE


def test_a_damaged_index_never_crashes_the_kernel():
    Path("m.arpa").write_text(as_arpa(random_model(random.Random(0), 4), 4))
    indexed("m.arpa")
    sound, chance, refused = np.fromfile("index", np.uint8), np.random.default_rng(0), 0
    for trial in range(300):
        broken = sound.copy()
        places = chance.integers(0, len(sound), chance.choice([1, 20, 500]))
        broken[places] = chance.integers(0, 256, len(places))
        path = Path(f"broken{trial}")
        broken[: None if trial % 10 else places[0]].tofile(path)
        try:
            index = Index(path, 10)
            windows = windows_of(chance, 10, index.order, 40)
            assert Searcher.of(index).top(windows, 5)[0].max() < 10
            assert index.top(windows[0].tolist(), 5)[0].max() < 10
        except ParvecError:
            refused += 1
    assert 30 < refused < 300


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2].rpartition("\n")[0], "cut off"),
        (lambda text: text.replace("\\data\\", ""), "not an ARPA model"),
        (lambda text: text.replace("\tw1\t", "\tw1 x y\t"), r"line \d+: this is not a 1-gram"),
        (lambda text: text.replace("\tw1\t", "\tw9\t"), r"line \d+: the word 'w1' is not among"),
        (lambda text: text.replace("ngram 1=10", "ngram 1=11"), "promises 11"),
    ],
)
def test_a_broken_arpa_file_is_named(change, message):
    Path("m.arpa").write_text(change(as_arpa(random_model(random.Random(0), 2), 2)))
    with pytest.raises(ParvecError, match=f"m.arpa.*{message}"):
        read_arpa(Source.of("m.arpa"))
