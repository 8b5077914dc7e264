"""A file of word pairs, against the same pairs as statements."""

import random

from benchmarks.bench import benchmark, cpu_timed
from parvec.evaluate.pairs import read_pairs
from parvec.text.files import Source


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
