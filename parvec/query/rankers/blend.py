"""The default method: equation 4, blended with the model's own judgement where it has one."""

from collections.abc import Sequence

from parvec.query.question import Context, Lookup, Question
from parvec.query.rankers.average import Average, contexts_of
from parvec.query.rankers.ranker import Ranker, Shortcut
from parvec.query.settings import BLENDING
from parvec.query.sql import Sql, call


class Blend(Average):
    takes = (*Average.takes, *BLENDING)
    needs_fit = True

    def suited_to(self, context: Context | None, lookup: Lookup) -> Ranker:
        return self if context and context.is_new and lookup.can_fit else Average.like(self)

    def scores(self, question: Question) -> Sql:
        (context,) = contexts_of([question])
        fit = question.fit(*map(self.setting, BLENDING) if self.chosen(*BLENDING) else ())
        settings = self.chosen(*Average.takes, *BLENDING)
        arguments = question.headword.argument, context.vector(), fit
        return call("blend", *arguments, **settings, among=question.among)

    def together(self, questions: Sequence[Question]) -> Shortcut:
        held, steps, averages = super().together(questions)
        named = {f"_corpus_{query}": scores for query, scores in enumerate(averages)}
        blended = [
            call("_blended", name, "_held_forms", question.fit(), *map(self.setting, BLENDING))
            for name, question in zip(named, questions, strict=True)
        ]
        return Shortcut(held, steps | named, blended)
