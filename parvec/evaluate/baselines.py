"""The methods that only `evaluate --using` knows, as rows of the papers' tables."""

from parvec.query.settings import METHODS, Method


def _latent(name: str, model: str, meaning: str, **settings: str) -> Method:
    return Method(name, "latent", meaning, model, settings, in_context=bool(settings))


BASELINES = {
    method.name: method
    for method in (
        Method("random", "substitutes", "a seeded shuffle"),
        Method("out-of-context", "substitutes", "equation 3", in_context=False),
        Method("context-only", "substitutes", "the language model alone, with the word hidden"),
        _latent("word2vec", "cbow", "nearest embeddings, out of context"),
        _latent("svs", "svs", "plain co-occurrence vectors, out of context"),
        *(_latent(f"plain-{model}", model, "out of context") for model in ("nmf", "lda")),
        *(
            _latent(f"{short}-{model}", model, f"{combine} the context's vectors", combine=combine)
            for short, combine in (("add", "add"), ("mult", "multiply"))
            for model in ("svs", "lsa", "nmf", "lda")
        ),
    )
}
ALL_METHODS = METHODS | BASELINES
