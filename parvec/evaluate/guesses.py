"""Turns all of an item's scores into its best words or lemmas, as benchmarks want them."""

from collections.abc import Iterable

import polars as pl

from parvec.evaluate.items import Item
from parvec.schema.tables import CLASSES
from parvec.text.lemmas import lemma_as


def best_first(
    scores: pl.DataFrame, top: int, left_out: Iterable[str] = ()
) -> list[tuple[str, float]]:
    kept = scores.filter(
        ~pl.col("word").is_in(list(left_out) or [""]), pl.col("score").is_not_null()
    )
    best = kept.top_k(top, by=["score", "word"], reverse=[False, True])
    return best.sort("score", "word", descending=[True, False]).select("word", "score").rows()


def best_forms(target: str, scores: pl.DataFrame, top: int) -> list[str]:
    """Words as they would stand in the sentence, without the target itself."""
    words = (word for word, _ in best_first(scores, 10 * top + 50, CLASSES) if word[0].isalpha())
    return [word for word in dict.fromkeys(map(str.lower, words)) if word != target.lower()][:top]


def best_lemmas(
    item: Item, target: str, scores: pl.DataFrame, top: int, language: str
) -> list[str]:
    """Lemmas of the item's part of speech, each at its best form's score, without the target's."""
    own = {target, item.lemma, lemma_as(target, item.pos, language)}
    words = (word for word, _ in best_first(scores, 10 * top + 50, CLASSES) if word[0].isalpha())
    lemmas = dict.fromkeys(lemma_as(word, item.pos, language) for word in words if word != target)
    return [lemma for lemma in lemmas if lemma not in own][:top]
