"""Equation 4, with contexts compared by the words around the slot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

from parvec.baselines.rankers.latent import Embeddings
from parvec.query.question import Context, Lookup, Question
from parvec.query.rankers.average import Average, contexts_of
from parvec.query.rankers.ranker import Ranker, Unsuited
from parvec.query.settings import AVERAGING, WEIGHING
from parvec.query.sql import Sql, Tables, call, fill, union, with_steps


class BagsOfWords(Average):
    takes = (*Average.takes, "window", "terms")
    similarity_argument: ClassVar[str] = "bow"  # of the macro `window_paraphrase`

    def scores(self, question: Question) -> Sql:
        if (context := question.context) is None:
            return super().scores(question)
        return call(
            "window_paraphrase",
            question.headword.argument,
            context.vector(),
            *context.sides,
            similarity=self.similarity_argument,
            window_size=self.chosen("window").get("window"),
            **self.chosen("terms", *WEIGHING, *AVERAGING),
            among=question.among,
        )

    def likeness_steps(self, questions: Sequence[Question]) -> Tables:
        steps = super().likeness_steps(questions)
        steps["_cosines"] = steps.pop("_likeness")
        headword = questions[0].headword.argument
        return steps | {
            "_asked": self._windows(contexts_of(questions)),
            "_around": call("_windows", headword, "_C_u", self.setting("window")),
            "_likeness": self.likeness("_asked", "_around", "_cosines"),
        }

    def likeness(self, asked_windows: str, windows: str, cosines: str) -> Sql:
        terms = self.setting("terms")
        return call("_by_window", self.similarity_argument, asked_windows, windows, terms, cosines)

    def similar_contexts(self, question: Question) -> Sql:
        rows = fill(
            """SELECT _context AS context_id, coalesce(_sim, 0) AS score
            FROM _C_u LEFT JOIN _likeness USING (_context)"""
        )
        comparing = self.comparing()
        steps = comparing.stored_rows(question) | comparing.likeness_steps([question])
        return with_steps(rows, **steps)

    def similarity(self, one: Question, other: Question) -> Sql:
        if not (one.context and other.context):
            raise Unsuited
        cosine = self.comparing().cosine(one.context, other.context)
        return with_steps(
            fill("SELECT coalesce(max(_sim), 0) AS score FROM _likeness"),
            _first=self._windows([one.context]),
            _second=self._windows([other.context]),
            _cosines=fill("SELECT 0 AS _query, 0 AS _context, :cosine AS _sim", cosine=cosine),
            _likeness=self.likeness("_first", "_second", "_cosines"),
        )

    def fitting(self, question: Question, filler: str) -> Sql:
        raise Unsuited

    def similarities(self, pairs: str, words: list[str]) -> Sql:
        raise Unsuited

    def latent_senses(self, question: Question) -> Sql | None:
        raise Unsuited

    def comparing(self) -> Self:
        kept = ("window", "terms", "reliable")
        return replace(self, settings={k: v for k, v in self.settings.items() if k in kept})

    def _windows(self, contexts: Sequence[Context]) -> Sql:
        template = """SELECT :row AS _row,
            _window(CAST(:before AS VARCHAR[]), CAST(:after AS VARCHAR[]), :size) AS _near"""
        size = self.setting("window")
        return union(
            [
                fill(template, row=row, before=context.sides[0], after=context.sides[1], size=size)
                for row, context in enumerate(contexts)
            ]
        )


class SumsOfEmbeddings(BagsOfWords):
    similarity_argument = "cbow"

    def suited_to(self, context: Context | None, lookup: Lookup) -> Ranker:
        return self if context else Embeddings.like(self)


class EmbeddingsAndSubstitutes(BagsOfWords):
    similarity_argument = "sub_cbow"

    def comparing(self) -> Self:
        return self
