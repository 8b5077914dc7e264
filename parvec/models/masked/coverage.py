"""Notices a masked model that was not made for the corpus's language."""

from collections.abc import Iterable

import polars as pl

from parvec.models.corpus import Corpus, tokenizer_of
from parvec.models.kind import masked_model_for
from parvec.progress import log, some_of

_TESTED, _FEWEST = 100, 20  # of the commonest words
_TOO_FEW = 0.5
# Any model has most very short strings. In scripts without case, a piece is often just a letter.
_TELLING = r"^[\p{Ll}\p{Lu}]{4,8}$"


def check_language(name: str, corpus: Corpus, whole_words: Iterable[str]) -> None:
    """A model has a piece for each common word of the languages that it was trained on."""
    tokenizer = tokenizer_of(corpus.manifest)
    telling = corpus.counts.filter(pl.col("word").str.contains(_TELLING) & (pl.col("count") > 1))
    common = telling.sort(["count", "word"], descending=[True, False])["word"].head(_TESTED)
    known = set(map(tokenizer.word, whole_words))
    lacking = [word for word in common if word not in known]
    if len(common) < _FEWEST or 1 - len(lacking) / len(common) >= _TOO_FEW:
        return
    better = masked_model_for(tokenizer.language)
    log.warning(
        "the model %s seems not to be made for this text's language, so its answers will be poor: "
        "it lacks %d of the corpus's %d commonest words, such as %s; "
        "try: parvec ingest --retrain --lm %s",
        *(name, len(lacking), len(common), some_of(lacking[:3])),
        "MODEL" if better.rpartition("/")[2] == name.rpartition("/")[2] else better,
    )
