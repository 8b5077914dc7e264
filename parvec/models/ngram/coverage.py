"""Notices a model from another toolkit that does not know the corpus's words."""

from collections.abc import Callable

import polars as pl

from parvec.progress import log, some_of

_TESTED = 5_000  # of the commonest words
_TOO_FEW = 0.25  # of running words; a model of the same language knows nearly all
_CASES: list[tuple[Callable[[str], str], str]] = [
    (str.upper, "its words are in capitals, and the corpus's are not: put the model in lower case"),
    (str.lower, "its words are in lower case: make a new store without --keep-case"),
    (str.title, "its words start with capitals: put the model in lower case"),
]


def check_coverage(name: str, counts: pl.DataFrame, knows: Callable[[str], bool]) -> None:
    """`counts` has each `word` of the corpus with its `count`."""
    words = counts.filter(pl.col("word").str.contains(r"\pL"))
    common = words.sort(["count", "word"], descending=[True, False]).head(_TESTED)
    tested = dict(common.select("word", "count").iter_rows())

    def share(spelt: Callable[[str], str]) -> float:
        return float(
            sum(n for word, n in tested.items() if knows(spelt(word))) / sum(tested.values())
        )

    if not tested or (known := share(str)) >= _TOO_FEW:
        return
    lacking = some_of([word for word in tested if not knows(word)][:5])
    spelt, why = max(_CASES, key=lambda case: share(case[0]))
    if share(spelt) <= 2 * known:
        why = f"it lacks {lacking}, so it may be of another language, or split words otherwise"
    log.warning(
        "the model %s has almost none of the corpus's words (%.0f%% of running words), so its "
        "answers will be nonsense; %s",
        name,
        100 * known,
        why,
    )
