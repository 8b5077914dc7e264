"""Our measures against a benchmark's own scorer, on the same answers."""

import json
import sys

import polars as pl
from xopen import xopen

from benchmarks.bench import benchmark

# Ours: the column of answers that it judges, and the scorer's name for it.
SWORDS_MEASURES = {
    "F10-acceptable": ("guesses", "strict_a_f@10"),
    "F10-conceivable": ("guesses", "strict_c_f@10"),
    "F10-acceptable-lenient": ("guesses", "lenient_a_f@10"),
    "F10-conceivable-lenient": ("guesses", "lenient_c_f@10"),
    "GAP": ("ranked", "gap_rat"),
}


def _swords_scores(checkout, dataset, answers):
    """The scorer's measures of the guesses (its generative setting) and of the ranked candidates.

    It needs nltk with WordNet, and the script for GAP among its assets.
    """
    sys.path.append(str(checkout))
    from swords import LexSubDataset, LexSubResult
    from swords.eval import evaluate

    with xopen(dataset) as file:
        gold = LexSubDataset.from_dict(json.load(file))
    scores = {}
    for column in ("guesses", "ranked"):
        result = LexSubResult(substitutes_lemmatized=True)
        for target, words in answers.select("id", column).rows():
            result.add_substitutes(target, words.split(";") if words else [])
        scores[column] = evaluate(gold, result)
    return scores


@benchmark
def swords_scorer(bench):
    """the measures of SWORDS dev, against its own scorer"""
    dataset = bench.data / "benchmarks/swords/swords-v1.1_dev.json.gz"
    answers = bench.work / "swords_answers.csv"
    with bench.store("sotu", [bench.data / "corpora/sotu.jsonl.xz"]) as db:
        ours = dict(db.evaluate("lexsub", dataset, answers=answers).rows())
    yield "parvec: " + ", ".join(f"{name} {ours[name]:.2f}" for name in SWORDS_MEASURES)
    theirs = _swords_scores(bench.peer("swords"), dataset, pl.read_csv(answers))
    for name, (column, their_name) in SWORDS_MEASURES.items():
        score = theirs[column][their_name]
        yield f"{name}: the scorer {score:.2f}, parvec {ours[name] - score:+.2f}"
