"""Change of meaning where there is none."""

import random

from benchmarks.bench import benchmark
from benchmarks.senses import novels

COMMON, RARE = ("interest", "engaged", "mean", "state"), ("crane", "plot", "cell", "stake")


@benchmark
def random_splits(bench):
    """how often CHANGE says `changed` between two random groups of the English novels' authors"""
    with novels(bench) as db:
        authors = db.query("SELECT DISTINCT author FROM documents ORDER BY 1")["author"].to_list()
        few = random.Random(0).sample(authors, min(10, len(authors)))
        kinds = bench.size({"common words": COMMON, "rare words": RARE}, {"a word": ["long"]})
        for group in (authors, few):
            for kind, words in kinds.items():
                verdicts = []
                for seed in range(bench.size(10, 1)):
                    half = random.Random(seed).sample(group, len(group) // 2)
                    asked = "CHANGE $word BY list_contains($half, author) WHERE list_contains($all, author)"
                    for word in words:
                        rows = db.query(asked, {"word": word, "half": half, "all": group})
                        verdicts += rows["changed"].head(1).to_list()
                yield (
                    f"{len(group)} authors, {kind}: {verdicts.count(True)} changed, "
                    f"{verdicts.count(False)} not, {verdicts.count(None)} too thin to tell"
                )
