"""The methods that only `evaluate --using` knows, as rows of the papers' tables."""

from parvec.baselines.rankers.latent import Embeddings, LatentSenses
from parvec.query.question import Context, Lookup, Question
from parvec.query.rankers.average import Average, contexts_of
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, fill

# Unreduced co-occurrence vectors, which are counted for a benchmark's words and never stored.
PLAIN_VECTORS = "svs"


class Shuffle(Ranker):
    takes = Average.takes

    def scores(self, question: Question) -> Sql:
        (context,) = contexts_of([question])
        return fill(
            """SELECT word, md5_number_lower(word || :seed) / pow(2, 64) AS score
            FROM (SELECT unnest(CAST(:candidates AS VARCHAR[])) AS word)""",
            seed=context.sentence,
            candidates=question.candidates or [],
        )

    def likeness(self, asked_windows: str, windows: str, cosines: str) -> Sql:
        """No pair is alike, so the contexts stay in their shuffled order."""
        return fill("SELECT 0 AS _query, 0 AS _context, 0 AS _sim WHERE FALSE")


class ModelAlone(Ranker):
    """The sentence's own vector, from a model that does not see the word."""

    takes = Average.takes
    needs_vector = True

    def suited_to(self, context: Context | None, lookup: Lookup) -> Ranker:
        return MaskedAlone.like(self) if context and context.is_new and lookup.can_fit else self

    def scores(self, question: Question) -> Sql:
        (context,) = contexts_of([question])
        return fill(
            "SELECT _e.word AS word, _e.logprob AS score FROM (SELECT unnest(:vector) AS _e)",
            vector=context.vector(),
        )


class MaskedAlone(Ranker):
    needs_fit = True

    def scores(self, question: Question) -> Sql:
        return fill(
            "SELECT _f.word AS word, _f.masked AS score FROM (SELECT unnest(:fit) AS _f)",
            fit=question.fit(),
        )


def _plain(name: str, model: str, meaning: str) -> Ranker:
    return Embeddings(name, meaning, model, in_context=False, proposes=False)


def _composed(name: str, model: str, combine: str) -> Ranker:
    meaning = f"{combine} the context's vectors"
    return LatentSenses(name, meaning, model, {"combine": combine}, proposes=False)


BASELINES = {
    ranker.name: ranker
    for ranker in (
        Shuffle("random", "a seeded shuffle", proposes=False),
        Average("out-of-context", "equation 3", in_context=False),
        ModelAlone("context-only", "the language model alone, with the word hidden"),
        Embeddings("word2vec", "nearest embeddings, out of context", "cbow", in_context=False),
        _plain("svs", PLAIN_VECTORS, "plain co-occurrence vectors, out of context"),
        *(_plain(f"plain-{model}", model, "out of context") for model in ("nmf", "lda")),
        *(
            _composed(f"{short}-{model}", model, combine)
            for short, combine in (("add", "add"), ("mult", "multiply"))
            for model in (PLAIN_VECTORS, "lsa", "nmf", "lda")
        ),
    )
}
