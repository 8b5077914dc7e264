"""Latent senses, a word's own senses, and change of meaning."""

import json
import random
import re
import warnings
from dataclasses import replace
from statistics import median

from sklearn.decomposition import NMF
from xopen import xopen

import parvec
from benchmarks.bench import ROBERTA, benchmark, cpu_timed, one_core, timed
from benchmarks.stages import measure
from parvec.baselines import cooccurrence, latent
from parvec.store.writer import writing


@benchmark
def training(bench):
    """`parvec train nmf`, against scikit-learn's bare fit of the rows that it factorises"""
    with bench.store() as db, db._session_lock.working() as engine:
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


def novels(bench):
    return bench.store(
        "novels-roberta", [bench.data / "corpora/fiction_eltec.jsonl.xz"], lm=ROBERTA
    )


def _paraphrase_seconds(db, word, turn):
    """The sentence is one of the corpus's, but it is typed, so the model reads it anew."""
    lines = db.query("CONTEXTS ?", [word]).select("before", "target", "after").rows()
    before, target, after = sorted(lines, key=lambda line: abs(len("".join(line)) - 110))[turn]
    return cpu_timed(db.query, "PARAPHRASE ? IN ?", [word, f"{before}[{target}]{after}"])[0]


@benchmark
def senses(bench):
    """SENSES of 200 lines that have their embeddings, against one paraphrase in a new sentence"""
    with novels(bench) as kept:
        words = bench.size(["interest", "engaged", "mean"], ["long"])
        for word in words:
            kept.query("SENSES ?", [word])
        folder = bench.copy(kept, "senses")
    ours, theirs = [], []
    with one_core(), parvec.connect(folder) as db:
        db.query(f"SENSES {words[0]}; PARAPHRASE {words[0]} IN ?", [f"A {words[0]} day."])
        for turn in range(bench.size(3, 1)):
            for word in words:
                theirs.append(_paraphrase_seconds(db, word, turn))
                with writing(folder) as writer:  # so that they are found anew
                    files = writer.manifest.without("inventory", "assignments")
                    writer.commit(replace(writer.manifest, files=files))
                db.query("SELECT 1")
                ours.append(cpu_timed(db.query, "SENSES ?", [word])[0])
    ours, theirs = median(ours), median(theirs)
    yield f"SENSES {1000 * ours:.0f} ms, a paraphrase {1000 * theirs:.0f} ms: {ours / theirs:.2f} times"
    bench.fresh("senses")


@benchmark
def labels(bench):
    """a LABEL and the next SENSES of 500 lines with embeddings, against one paraphrase in a new sentence"""
    word, lines, turns = bench.size(("interest", 500, 9), ("long", 5, 1))
    listing = f"SENSES {word} WITH contexts = {lines}"
    with novels(bench) as kept:
        reviewed = kept.query(f"REVIEW {word} TOP 20 WITH contexts = {lines}")
        folder = bench.copy(kept, "labels")
    scripts = [
        f'LABEL {word} IN #{context_id} AS "name {sense}"; {listing}'
        for context_id, sense in reviewed.select("context_id", "sense").iter_rows()
    ]
    ours, theirs = [], []
    with one_core(), parvec.connect(folder) as db:
        db.query(scripts[0])
        for turn in range(turns):
            db.query(f"PARAPHRASE {word} IN ?", [f"A {word} day."])  # a label empties its caches
            theirs.append(_paraphrase_seconds(db, word, turn))
            ours.append(cpu_timed(db.query, scripts[turn + 1])[0])
    ours, theirs = median(ours), median(theirs)
    yield f"LABEL and SENSES {1000 * ours:.0f} ms, a paraphrase {1000 * theirs:.0f} ms: {ours / theirs:.2f} times"
    bench.fresh("labels")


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
            file.write(json.dumps(record) + "\n")
    with parvec.connect(bench.fresh("swapped"), create=True) as db:
        db.ingest(path, lm="ngram", lazy=True)
        sides = ["(year >= 1950 AND NOT swapped) AND (swapped)", "(year < 1950) AND (swapped)"]
        for side in sides[: bench.size(2, 1)]:
            rows = db.query(f"CHANGES BETWEEN {side} {bench.size('TOP 40', 'WITH screen = 1')}")
            hits = rows["word"].is_in(chosen).sum()
            flagged = rows.filter("changed")["word"]
            right = flagged.is_in(chosen).sum()
            yield f"{side}: {hits} of 20 in the top 40; {len(flagged)} changed, {right} of them swapped"
