"""Scores all the pairs of a benchmark in one query, which reads each word's vectors once."""

import polars as pl

from parvec.engine.methods import warn_of_idle_settings
from parvec.evaluate import pairs
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.progress import Progress
from parvec.query.sql import as_query, render, settings_in
from parvec.query.syntax import Target

_PAIRS = "_rated_pairs"


def run_similarity(run: Evaluation) -> Measures:
    engine, rated = run.engine, pairs.read_pairs(run.data)
    ranker = run.ranker.suited_to(None, engine.resolver)
    spelt = [[engine.resolver.word(Target(word)) for word in pair[:2]] for pair in rated]
    words = sorted({word for pair in spelt for word in pair})
    query = as_query(ranker.similarities(_PAIRS, words))
    warn_of_idle_settings(ranker, settings_in(query), engine.resolver)
    places = {word: place for place, word in enumerate(words, 1)}
    asked = [(places[one], places[other]) for one, other in spelt]
    table = pl.DataFrame(asked, {"_one": pl.Int32, "_other": pl.Int32}, orient="row").unique()
    if ranker.needs_contexts:
        engine.vector_provider.ensure_vectors(words)
    with run.with_model(words), Progress("Comparing words"):
        engine.database.load()
        with engine.database.table_of(_PAIRS, table):
            found = {(one, other): s for one, other, s in engine.database.rows(render(query))}
    scores = [found.get(pair) for pair in asked]
    run.save([pair._asdict() | {"score": score} for pair, score in zip(rated, scores, strict=True)])
    return pairs.summarise(rated, scores)
