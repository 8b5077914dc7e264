"""Equation 4 over a word's centroids."""

from parvec.query.question import Lookup, Question
from parvec.query.rankers.average import cosines_of
from parvec.query.rankers.ranker import Ranker
from parvec.query.settings import AVERAGING
from parvec.query.sql import Sql, call, fill


class Clusters(Ranker):
    takes = AVERAGING
    needs_vector = True

    def check(self, question: Question, lookup: Lookup) -> None:
        words = fill("SELECT target FROM _read('clusters')")
        hint = "it covers the words that had vectors"
        lookup.require_learnt(self.name, question.headword, words, hint)

    def scores(self, question: Question) -> Sql:
        headword, context = question.headword.argument, question.context
        if context is None:  # all count alike
            evenly = {"nearest": 1, "sharpen": 0, "include_query": False}
            return call("cluster_paraphrase", headword, None, **evenly)
        return call("cluster_paraphrase", headword, context.vector(), **self.chosen(*AVERAGING))

    def similarities(self, pairs: str, words: list[str]) -> Sql:
        return cosines_of(pairs, call("_cluster_vectors", words))
