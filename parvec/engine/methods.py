"""Every method by its name. Nothing else tests a method's name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from parvec.baselines.rankers.clusters import Clusters
from parvec.baselines.rankers.comparisons import BASELINES
from parvec.baselines.rankers.latent import Embeddings, LatentSenses
from parvec.baselines.rankers.windows import BagsOfWords, EmbeddingsAndSubstitutes, SumsOfEmbeddings
from parvec.errors import unknown
from parvec.progress import log
from parvec.query.question import Lookup
from parvec.query.rankers.average import Average
from parvec.query.rankers.blend import Blend
from parvec.query.rankers.ranker import Ranker
from parvec.query.settings import LISTING, SETTINGS, read_settings
from parvec.query.syntax import Setting, Typed

_PAPER = {"weights": "ppmi", "shift": 2, "nearest": 1, "sharpen": 1}
_PAPER |= {"include_query": True, "reliable": True, "keep_target": True}
DEFAULT = Blend("default", "the best ranking for the store's kind of model")
METHODS: dict[str, Ranker] = {
    ranker.name: ranker
    for ranker in (
        DEFAULT,
        Average("corpus", "equation 4 alone, with the store's default settings"),
        Average("paper", "equation 4 as in the paper's table 5", settings=_PAPER),
        BagsOfWords("bow", "contexts compared as bags of words"),
        SumsOfEmbeddings("cbow", "contexts compared as sums of embeddings", "cbow"),
        EmbeddingsAndSubstitutes("sub_cbow", "the geometric mean of that and equation 2", "cbow"),
        Clusters("clusters", "centroids in place of contexts", "clusters"),
        LatentSenses("nmf", "latent senses from matrix factorisation", "nmf", proposes=False),
        LatentSenses("lda", "latent senses from a topic model", "lda", proposes=False),
        Embeddings(
            "lsa", "latent semantic analysis; it ignores the sentence", "lsa", proposes=False
        ),
    )
}
ALL_METHODS = METHODS | BASELINES


def choose_ranker(
    using: Typed | None,
    given: Iterable[Setting],
    own_settings: Iterable[str] = (),
    methods: Mapping[str, Ranker] = METHODS,
) -> Ranker:
    """The method named by USING, with the settings of WITH, which may also be the statement's own."""
    if using and using.text.lower() not in methods:
        raise unknown("method", using.text, methods, using.span)
    ranker = methods[using.text.lower()] if using else DEFAULT
    chosen = read_settings(given, (*ranker.takes, *LISTING, *own_settings))
    return replace(ranker, settings={**ranker.settings, **chosen}, given=tuple(chosen))


def warn_of_idle_settings(ranker: Ranker, used: set[str], lookup: Lookup) -> None:
    """Names the settings that the user gave, and that change nothing."""
    if "shift" in ranker.given and _weights(ranker, lookup) != "ppmi":
        used = used - {"shift"}
    for name in ranker.given:
        if name not in used:
            needs = SETTINGS[name].needs
            log.warning('the setting "%s" has no effect here; it is for %s', name, needs)


def _weights(ranker: Ranker, lookup: Lookup) -> object:
    return ranker.settings.get("weights") or lookup.default("weights")
