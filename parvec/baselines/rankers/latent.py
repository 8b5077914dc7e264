"""Words as dense vectors: embeddings, and Dinu and Lapata's latent senses."""

from collections.abc import Sequence

from parvec.query.question import Lookup, Question
from parvec.query.rankers.ranker import Ranker, Shortcut
from parvec.query.sql import Sql, call, fill


class Embeddings(Ranker):
    """The nearest words, whatever the sentence."""

    takes = ("window", "combine", "similarity")
    needs_learnt_word = True

    def check(self, question: Question, lookup: Lookup) -> None:
        words = fill("SELECT _word FROM :rows WHERE _role = 'word'", rows=self._rows())
        hint = "it covers the commonest words; see --vocabulary"
        lookup.require_learnt(str(self.trained), question.headword, words, hint)

    def scores(self, question: Question) -> Sql:
        return call(
            "latent_paraphrase",
            question.headword.argument,
            near=self._near(question),
            model=self.trained,
            candidates=question.candidates,
            **self._combining(question),
            **self.chosen("similarity"),
        )

    def together(self, questions: Sequence[Question]) -> Shortcut:
        """The macros read `_embeddings`, and a step of that name hides the view."""
        steps = {"_embeddings": fill("SELECT * FROM _held_embeddings")}
        scores = [self.scores(question) for question in questions]
        return Shortcut({"_held_embeddings": self._rows()}, steps, scores)

    def similarity(self, one: Question, other: Question) -> Sql:
        source = call(
            "_latent_similarity",
            *(one.headword.argument, self._near(one)),
            *(other.headword.argument, self._near(other)),
            self.trained,
            **self._combining(one),
            **self.chosen("similarity"),
        )
        return fill("SELECT score FROM :source", source=source)

    def similarities(self, pairs: str, words: list[str]) -> Sql:
        return call("_latent_similarities", pairs, words, self.trained, **self.chosen("similarity"))

    def _rows(self) -> Sql:
        return fill("SELECT * FROM _embeddings WHERE _model = :model", model=self.trained)

    def _near(self, question: Question) -> Sql:
        """The words that put the headword in context."""
        return fill("[]")

    def _combining(self, question: Question) -> dict[str, Sql]:
        return {}


class LatentSenses(Embeddings):
    """The words near the slot shift the headword's vector."""

    def latent_senses(self, question: Question) -> Sql:
        arguments = question.headword.argument, self._near(question), self.trained
        return call("_latent_listing", *arguments, **self._combining(question))

    def _near(self, question: Question) -> Sql:
        if question.context is None:
            return super()._near(question)
        return call("_window", *question.context.sides, self.setting("window", "latent_window"))

    def _combining(self, question: Question) -> dict[str, Sql]:
        return self.chosen("combine") if question.context else {}
