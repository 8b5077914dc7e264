"""Equation 4: the average of a word's vectors, each by its context's likeness to the sentence."""

from collections.abc import Sequence
from typing import ClassVar

from parvec.query.question import Context, Question
from parvec.query.rankers.ranker import Ranker, Shortcut
from parvec.query.settings import AVERAGING, WEIGHING
from parvec.query.sql import Sql, Tables, call, column, fill, once, union, with_steps


class Average(Ranker):
    takes: ClassVar[tuple[str, ...]] = (*WEIGHING, *AVERAGING)
    needs_contexts = True
    needs_vector = True

    def scores(self, question: Question) -> Sql:
        headword, among = question.headword.argument, question.among
        if question.context is None:
            return call("word_vector", headword, among=among, **self.chosen(*WEIGHING))
        settings = self.chosen(*WEIGHING, *AVERAGING)
        return call("paraphrase", headword, question.context.vector(), **settings, among=among)

    def together(self, questions: Sequence[Question]) -> Shortcut:
        if questions[0].context is None:
            return super().together(questions)
        averaged = call("_averaged", "_s", "_sim")
        steps = self.steps(questions) | {"_scores": once(averaged) if questions[1:] else averaged}
        scores = [
            fill("SELECT word, score FROM _scores WHERE _query = :query", query=query)
            for query in range(len(questions))
        ]
        return Shortcut(self.stored_rows(questions[0]), steps, scores)

    def terms(self, question: Question) -> Sql:
        if question.context is None:
            alike = call(
                "_alike", question.headword.argument, self.setting("reliable"), question.among
            )
            steps = {"_s": fill("SELECT * FROM _held_vectors"), "_sim": alike}
        else:
            steps = self.steps([question])
        terms = fill("SELECT * FROM _terms('_s', '_sim')")
        return with_steps(terms, **self.stored_rows(question), **steps)

    def stored_rows(self, question: Question) -> Tables:
        """What the steps read of the store. The engine may hold these in memory."""
        headword = question.headword.argument
        weights, shift, reliable, keep_target = map(self.setting, WEIGHING)
        drawn = None if question.among is None else True
        weighing = weights, shift, reliable, keep_target
        return {
            "_held_forms": call("_dropped", headword, keep_target),
            "_held_vectors": once(
                call("_weights", headword, "_held_forms", *weighing, drawn=drawn)
            ),
            "_held_contexts": call("_contexts", headword, "_held_vectors", reliable, drawn=drawn),
        }

    def steps(self, questions: Sequence[Question]) -> Tables:
        """The steps of the macro `paraphrase` up to `_s` and `_sim`, for several sentences."""
        averaging = map(self.setting, AVERAGING)
        return self.likeness_steps(questions) | {
            "_sim": once(call("_nearest", "_c", "_C_u", "_likeness", *averaging)),
            "_s": call("_with_queries", "_held_vectors", "_s_c"),
        }

    def likeness_steps(self, questions: Sequence[Question]) -> Tables:
        weighing = map(self.setting, ("weights", "shift", "keep_target"))
        asked = [
            fill("SELECT :query AS _query, :vector AS _vector", query=query, vector=c.vector())
            for query, c in enumerate(contexts_of(questions))
        ]
        contexts = fill("SELECT * FROM _held_contexts")
        if (among := questions[0].among) is not None:
            contexts = contexts.where(call("_is_among", column("_context"), among))
        return {
            "_c": once(union(asked)),
            "_s_c": once(call("_query_weights", "_c", "_held_forms", *weighing)),
            "_C_u": contexts,
            "_likeness": call("_equation_2", "_s_c", "_held_vectors", "_C_u"),
        }

    def similar_contexts(self, question: Question) -> Sql:
        (context,) = contexts_of([question])
        settings = self.chosen(*WEIGHING) | {"among": question.among}
        return call("similar_contexts", question.headword.argument, context.vector(), **settings)

    def fitting(self, question: Question, filler: str) -> Sql:
        settings = self.chosen(*WEIGHING) | {"among": question.among}
        return call("_fitting", question.headword.argument, filler, **settings)

    def likeness(self, asked_windows: str, windows: str, cosines: str) -> Sql:
        return call("query_table", cosines)

    def similarity(self, one: Question, other: Question) -> Sql:
        if one.context and other.context:
            return fill("SELECT :cosine AS score", cosine=self.cosine(one.context, other.context))
        return fill(
            """WITH _both AS MATERIALIZED (
                SELECT 0 AS _query, word AS _filler, score AS _weight FROM :one
                UNION ALL SELECT 1, word, score FROM :other)
            SELECT score FROM _cosine_of_two('_both')""",
            one=self.scores(one),
            other=self.scores(other),
        )

    def cosine(self, one: Context, other: Context) -> Sql:
        words = sorted({str(one.word), str(other.word)})
        settings = self.chosen("weights", "shift", "keep_target")
        return call("cosine", one.vector(), other.vector(), headword=words, **settings)

    def similarities(self, pairs: str, words: list[str]) -> Sql:
        return cosines_of(pairs, call("_word_vectors", words, **self.chosen(*WEIGHING)))

    def latent_senses(self, question: Question) -> Sql | None:
        return None


def contexts_of(questions: Sequence[Question]) -> list[Context]:
    return [question.context for question in questions if question.context]


def cosines_of(pairs: str, vectors: Sql) -> Sql:
    cosines = fill("SELECT * FROM _pair_cosines(:pairs, '_means')", pairs=pairs)
    return with_steps(cosines, _means=vectors)
