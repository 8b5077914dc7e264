"""Latent senses, a word's own senses, and change of meaning."""

import json
import random
import re
import warnings
from string import ascii_lowercase

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from xopen import xopen

import parvec
from benchmarks.bench import ROBERTA, benchmark, timed
from benchmarks.stages import measure
from parvec.evaluate.pseudo_words import read_groups
from parvec.learning import cooccurrence, latent
from parvec.learning.word_senses import ensure_senses
from parvec.text.files import Source

_TUNING_GROUPS = 20  # the first pseudo-words helped to set the limits of SENSES
_MADE_UP = "zorblax"  # a masked model sees the word, and the member would be the answer


@benchmark
def training(bench):
    """`parvec train nmf`, against scikit-learn's bare fit of the rows that it factorises"""
    with bench.store() as db, db._turns.working() as engine:
        database = engine.database
        words, _ = cooccurrence.ranked_words(database)
        files = list(map(database.path, database.files("sentences")))
        columns = words[: cooccurrence.CONTEXT_WORDS]
        matrix = cooccurrence.count_matrix(files, words[: latent.FITTED], columns, 5)
        folder = bench.copy(db, "trained")
    senses, iterations = bench.size((latent.SENSES, latent.ITERATIONS), (4, 2))
    bare = NMF(senses, init="nndsvdar", max_iter=iterations, **latent.KL)
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = timed(bare.fit_transform, matrix.counts)
    yield f"scikit-learn {theirs:.0f} s"
    for kind in bench.size(("nmf", "lda"), ["nmf"]):
        ours = measure("train", kind, "--k", senses, "--iterations", iterations, "--store", folder)[
            "All"
        ]
        yield f"{kind} {ours['seconds']:.0f} s, {ours['seconds'] / theirs:.1f} times, {ours['memory'] / 1e9:.1f} GB"
    bench.fresh("trained")


def _agreement(members, lines):
    """With the members, of the `sense` of some lines and of k-means on their `text`."""
    bags = TfidfVectorizer(stop_words="english").fit_transform(lines["text"])
    labels = KMeans(len(members), n_init=3, random_state=0).fit_predict(bags)
    return [adjusted_rand_score(lines["word"], found) for found in (lines["sense"], labels)]


def _report(agreements):
    ours, theirs = np.mean(agreements, axis=0)
    return f"{len(agreements)} groups: SENSES {ours:.3f}, k-means on tf-idf with the true k {theirs:.3f}"


def _groups(bench):
    return read_groups(Source.of(bench.data / "benchmarks/pseudo-words.tsv"))[_TUNING_GROUPS:]


@benchmark
def senses(bench):
    """adjusted Rand index on the pseudo-words, with the n-gram model"""
    found = []
    with bench.store() as db:
        for members in _groups(bench):
            with db._turns.working() as engine:
                engine.stock.ensure_vectors(members)
                ensure_senses(engine.database, members, 0)
            lines = db.query(
                """SELECT sense, lower(target) AS word, before || ' ' || after AS text
                FROM context_senses($1) JOIN _lines($1, true) USING (context_id) ORDER BY context_id""",
                [members],
            )
            found.append(_agreement(members, lines))
    yield _report(found)


@benchmark
def masked_senses(bench):
    """the same with roberta-base, on every fourth group, each member spelt as one made-up word"""
    groups, records = _groups(bench)[::4], []
    with bench.store("wikipedia-1", bench.wikipedia[:1]) as db:
        for number, members in enumerate(groups):
            name = _MADE_UP + ascii_lowercase[number]
            any_member = re.compile(rf"(?i)\b({'|'.join(members)})\b")
            for word in members:
                for _, _, before, _, after in db.query("CONTEXTS ? SAMPLE 50", [word]).rows():
                    left, right = (any_member.sub("thing", side) for side in (before, after))
                    records.append({"word": word, "name": name, "text": left + name + right})
    (path := bench.work / "hidden.jsonl").write_text("\n".join(map(json.dumps, records)))
    found = []
    with parvec.connect(bench.fresh("hidden"), create=True) as db:
        db.ingest(path, lm=ROBERTA, contexts=len(records), layout="sentences")
        for members, name in zip(groups, dict.fromkeys(r["name"] for r in records), strict=True):
            db.query("SENSES ?", [name])
            lines = db.query(
                """SELECT sense, word, before || ' ' || after AS text
                FROM context_senses($1) JOIN _lines($1, true) USING (context_id) ORDER BY context_id""",
                [name],
            )
            found.append(_agreement(members, lines))
    yield _report(found)


@benchmark
def changes(bench):
    """ten pairs of unrelated words change places in a random half of the addresses since 1950"""
    source, chance = bench.data / "corpora/sotu.jsonl.xz", random.Random(0)
    with bench.store("sotu", [source]) as db:
        pool = db.query(
            """SELECT target FROM contexts JOIN sentences USING (sentence_id) JOIN documents USING (document_id)
            WHERE regexp_full_match(target, '[a-z]{4,}') GROUP BY target
            HAVING count_if(year < 1950) >= ? AND count_if(year >= 1950) BETWEEN ? AND 1000 ORDER BY target""",
            bench.size([50, 100], [3, 3]),
        )
    chosen = chance.sample(pool["target"].to_list(), 20)
    swaps = dict(zip(chosen, chosen[::-1], strict=True))
    pattern = re.compile(rf"(?i)\b({'|'.join(swaps)})\b")
    with xopen(source) as lines, (path := bench.work / "swapped.jsonl").open("w") as file:
        for record in map(json.loads, lines):
            record |= {"swapped": record["year"] >= 1950 and chance.random() < 0.5}
            if record["swapped"]:
                record["text"] = pattern.sub(lambda word: swaps[word[0].lower()], record["text"])
            file.write(json.dumps(record | {"coin": chance.random() < 0.5}) + "\n")
    with parvec.connect(bench.fresh("swapped"), create=True) as db:
        db.ingest(path, lazy=True)
        for sides in (
            "(year >= 1950 AND NOT swapped) AND (swapped)",
            "(year < 1950) AND (swapped)",
            "(year < 1950) AND (year >= 1950)",
            "(coin) AND (NOT coin)",
        ):
            rows = db.query(f"CHANGES BETWEEN {sides} TOP 40")
            hits = rows["word"].is_in(chosen).sum()
            yield f"{sides}: {hits} of 20 in the top 40; top score {rows['score'][0]:.1f}"
