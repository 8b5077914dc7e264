"""How long a question takes."""

import json
import statistics
import subprocess
import sys
from dataclasses import replace

import numpy as np

import parvec
from benchmarks.bench import PARVEC, benchmark, medians, run, timed
from benchmarks.model import Corpus, kernel_rate
from benchmarks.stages import measure
from parvec.baselines.kmeans import weight_matrix
from parvec.evaluate.items import read_items
from parvec.ingest.sampling import missing_contexts
from parvec.jobs import cores
from parvec.store.manifest import read_manifest
from parvec.store.writer import writing
from parvec.text.files import Source

STATEMENT = 'PARAPHRASE power IN "Congress has the power to tax"'
SENTENCES = [f"He lost the power to {verb} them" for verb in "tax see move stop help".split()]
_OPEN_AND_ASK = """
import json, re, sys, time
from parvec import connect
times = [time.perf_counter()]
db = connect(sys.argv[1])
for statement in ("VECTORIZE power", sys.argv[2]):
    db.query(statement)
    times.append(time.perf_counter())
peak = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([times[1] - times[0], times[2] - times[1], 1024 * int(peak)]))
"""


@benchmark
def paraphrase(bench):
    """a paraphrase over 20,000 contexts, against two sparse products in SciPy"""
    with bench.store() as whole, parvec.connect(bench.copy(whole, "deep")) as db:
        db.ingest(contexts=20_000, words=["power", "coach"])
        settings = {"weights": "ppmi", "shift": 2, "reliable": False, "keep_target": False}
        with db._session_lock.working() as engine:
            contexts, _, matrix = weight_matrix(engine.database, ["power"], settings)
        norms, query = np.sqrt((matrix * matrix).sum(axis=1)), matrix[[0]].toarray()[0]
        rounds = []
        for _ in range(bench.size(5, 1)):
            db.paraphrase("coach", "The coach left")  # the session now holds another word
            times = [timed(db.paraphrase, "power", sentence)[0] for sentence in SENTENCES]
            (theirs,) = medians(lambda: (matrix @ query / norms) @ matrix, repeats=25)
            rounds.append((theirs, times[0], statistics.median(times[1:])))
    theirs, first, again = 1_000 * np.median(rounds, axis=0)
    yield f"SciPy {theirs:.1f} ms for {len(contexts):,} contexts and {matrix.nnz:,} weights"
    yield f"first {first:.0f} ms, {first / theirs:.0f} times"
    yield f"repeated, with a new sentence, {again:.0f} ms, {again / theirs:.0f} times"


@benchmark
def process(bench):
    """`parvec query` with one PARAPHRASE, against importing duckdb, polars and pyarrow"""
    with bench.store() as db:
        db.query(STATEMENT)
    ours, theirs = medians(
        lambda: run(*PARVEC, "query", STATEMENT, "--store", db._folder),
        lambda: run(sys.executable, "-c", "import duckdb, polars, pyarrow"),
        repeats=bench.size(9, 1),
    )
    yield f"imports {theirs:.2f} s, parvec {ours:.2f} s, {ours / theirs:.1f} times"


@benchmark
def batch(bench):
    """SemEval-2007's test items from stored vectors, against asking one by one"""
    path = bench.data / "benchmarks/ls07/lst_test.preprocessed"
    places = [item.place for item in read_items(Source.of(path))]
    asked = [(t[a:b], f"{t[:a]}[{t[a:b]}]{t[b:]}") for t, a, b in places if "[" not in t]
    with bench.store() as db:
        db.paraphrase_many(path)
        known = set(db.query("SELECT word FROM words WHERE count > 0")["word"])
        asked = [pair for pair in asked if pair[0].lower() in known]
        together = timed(db.paraphrase_many, path)[0] / len(places)
        singly = timed(lambda: [db.paraphrase(*pair) for pair in asked])[0] / len(asked)
    yield f"{1e3 * together:.0f} ms an item against {1e3 * singly:.0f} ms, {together / singly:.2f} times"


@benchmark
def large_store(bench):
    """vectorising over a billion rows, then one word's query there and in a tenth of it"""
    with bench.store() as db:
        corpus, small = Corpus(db), bench.copy(db, "small")
        words = db.query(
            """SELECT _word, sum(_quota) OVER (ORDER BY _word <> 'power', hash(_word)) AS total
            FROM _words WHERE _count > 0 AND regexp_full_match(_word, '[a-z]+') ORDER BY total"""
        )
    listing, folders = bench.work / "words.txt", []
    with parvec.connect(small) as db:
        _forget_vectors(small)
        for size in bench.size((1_020_000, 10_200_000), (2_000, 6_000)):
            listing.write_text("\n".join(words.filter(words["total"] <= size)["_word"]))
            folders.append(bench.copy(db, "large") if folders else small)
            before = read_manifest(folders[-1]).rows("vectors")
            stage = measure("ingest", "--words", listing, "--store", folders[-1])[
                "Computing vectors"
            ]
        with (
            db._session_lock.working() as engine
        ):  # the kernel is timed on contexts like those just done
            due = missing_contexts(engine.database, words["_word"][-1_500:].to_list())
    places = (due["context_id"] + 2 * due["sentence_id"] + 1).to_numpy()
    bare = kernel_rate(corpus, corpus.windows(places[:100_000]), cores())
    files = read_manifest(folders[1]).of("vectors")
    vectors = sum(file.rows for file in files)
    rate = (vectors - before) / stage["seconds"]
    yield f"the stage: {rate:,.0f} contexts a second, {rate / bare:.0%} of the bare kernel's {bare:,.0f}"
    yield f"{stage['cpu'] / stage['seconds']:.1f} cores busy, {stage['memory'] / 1e9:.1f} GB"
    yield f"{100 * vectors:,} rows, {sum(file.size for file in files) / vectors:.0f} bytes a context"

    def ask(folder):
        command = [sys.executable, "-c", _OPEN_AND_ASK, folder, STATEMENT]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    few, many = np.median(
        [[ask(folder) for folder in folders] for _ in range(bench.size(9, 1))], axis=0
    )
    for name, one, other in zip(("opening", "query"), few, many, strict=False):
        yield f"{name}: {1e3 * one:.0f} ms and {1e3 * other:.0f} ms, {other / one:.2f} times"
    yield f"memory: {few[2] / 1e6:.0f} MB and {many[2] / 1e6:.0f} MB"
    for name in ("small", "large"):
        bench.fresh(name)


def _forget_vectors(folder):
    with writing(folder) as writer:
        kept = writer.manifest.without("vectors", "extras")
        writer.commit(replace(writer.manifest, files=kept))
