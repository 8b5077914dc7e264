"""Questions against the same ones in release 1, and a file of pairs against its statements."""

import json
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

import parvec
from benchmarks.bench import benchmark, cpu_timed
from benchmarks.queries import SENTENCES, STATEMENT
from parvec.evaluate.pairs import read_pairs
from parvec.text.files import Source

_TODAY = Path(parvec.__file__).parents[1]
# It uses only names that both releases have, and prints CPU seconds.
_ASK = """
import json, statistics, sys, time, parvec
folder, items, *sentences = sys.argv[1:]
def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start
db = parvec.connect(folder)
first, again = [], []
for _ in range(3):
    db.paraphrase("coach", "The coach left")
    times = [seconds(db.paraphrase, "power", sentence) for sentence in sentences]
    first, again = first + times[:1], again + times[1:]
print(json.dumps({
    "a first paraphrase": statistics.median(first),
    "the same word in a new sentence": statistics.median(again),
    "a file of items": seconds(db.paraphrase_many, items),
}))
"""


def _python(tree, *arguments):
    command = [sys.executable, "-P", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


@benchmark
def questions(bench):
    """CPU time of `paraphrase`, `batch` and `process`, against release 1 on the same store"""
    peer = bench.peers.get("release_1")
    folder = bench.work / "release-1"
    items = bench.data / "benchmarks/ls07/lst_trial.preprocessed"
    builder = (peer or _TODAY, "-m", "parvec")  # release 1 cannot open a store that we wrote to
    if not folder.exists():
        _python(*builder, "ingest", *bench.wikipedia, "--lazy", "--lm", "ngram", "--store", folder)
    if not bench.toy:
        (bench.work / "words.txt").write_text("power\ncoach")
        deep = ("--contexts", 20_000, "--words", bench.work / "words.txt")
        _python(*builder, "ingest", *deep, "--store", folder)
        _python(*builder, "paraphrase", items, "--store", folder)

    def measure(tree):
        times = json.loads(_python(tree, "-c", _ASK, folder, items, *SENTENCES))
        whole, _ = cpu_timed(_python, tree, "-m", "parvec", "query", STATEMENT, "--store", folder)
        return times | {"a whole process": whole}

    trees = [_TODAY, peer] if peer else [_TODAY]
    rounds = [list(map(measure, trees)) for _ in range(bench.size(5, 1))]
    for name in rounds[0][0]:
        ours, *theirs = (statistics.median(r[i][name] for r in rounds) for i in range(len(trees)))
        ratio = "".join(f", {ours / seconds:.2f} times release 1" for seconds in theirs)
        yield f"{name}: {1e3 * ours:,.0f} ms{ratio}"
    bench.peer("release_1")


@benchmark
def pairs(bench):
    """CPU time for each of 3,000 random pairs of WordSim-353's words, against one SIMILARITY"""
    rated = read_pairs(Source.of(bench.data / "benchmarks/wordsim353/combined.csv"))
    chance, path = random.Random(0), bench.work / "pairs.csv"
    with bench.store() as db:
        known = set(db.query("SELECT word FROM words WHERE count > 0")["word"])
        words = sorted(known & {word.lower() for pair in rated for word in pair[:2]})
        asked = [chance.sample(words, 2) for _ in range(bench.size(3_000, 20))]
        path.write_text("".join(f"{a},{b},{chance.randint(0, 9)}\n" for a, b in asked))
        db.evaluate("similarity", path)  # it computes the vectors
        together = cpu_timed(db.evaluate, "similarity", path)[0] / len(asked)
        some = asked[: bench.size(30, 2)]
        singly = cpu_timed(lambda: [db.query("SIMILARITY ?, ?", pair) for pair in some])[0]
    singly /= len(some)
    yield f"{1e3 * together:.1f} ms a pair against {1e3 * singly:.0f} ms, {together / singly:.3f} times"
