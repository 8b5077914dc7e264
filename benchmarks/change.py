"""Change of meaning where there is none."""

import random

from benchmarks.bench import benchmark


@benchmark
def random_splits(bench):
    """the words that CHANGES flags between random halves of the English novels' authors"""
    with bench.store("novels", [bench.data / "corpora/fiction_eltec.jsonl.xz"]) as db:
        authors = db.query("SELECT DISTINCT author FROM documents ORDER BY 1")["author"].to_list()
        flagged = []
        for seed in range(bench.size(10, 1)):
            half = random.Random(seed).sample(authors, len(authors) // 2)
            marks = ", ".join("?" * len(half))
            sides = f"(author IN ({marks})) AND (author NOT IN ({marks}))"
            rows = db.query(
                f"CHANGES BETWEEN {sides} WITH screen = ?", [*half, *half, bench.size(200, 5)]
            )
            flagged.append(rows["changed"].sum())
    yield f"words flagged in each split: {', '.join(map(str, flagged))}"
