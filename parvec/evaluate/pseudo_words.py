"""Pseudo-words: does a measure of likeness find the contexts of the same sense?"""

import math

import numpy as np

from parvec.models.arrays import Array
from parvec.text.files import Source
from parvec.text.tables import column_name, commonest_delimiter, rows

CONTEXTS = 1_000  # of each member
QUERIES = 100  # of each group
MEASURES = ("P@1", "P@1%", "AvgPrec")


def read_groups(source: Source) -> list[list[str]]:
    """Lines of a name and the words that stand for its senses, under a header or not."""
    table = list(rows(source, commonest_delimiter(source)))
    headers = [i for i, (_, cells) in enumerate(table) if "senses" in map(column_name, cells)]
    at = list(map(column_name, table[headers[0]][1])).index("senses") if headers else None
    groups = []
    for number, cells in table[headers[0] + 1 :] if headers else table:
        members = " ".join(
            list(filter(None, cells))[1:] if at is None else cells[at : at + 1]
        ).split()
        if len(set(members)) < 2:
            raise source.error(
                "expected a name, then two or more words with spaces between them", number
            )
        groups.append(list(dict.fromkeys(members)))
    if not groups:
        raise source.error("found no groups of words")
    return groups


def precisions(scores: Array, senses: Array, queries: Array) -> Array:
    """The means of `MEASURES`, given a row of scores over all contexts for each of the `queries`.

    Ties keep the order of the contexts, which must therefore not follow their senses.
    """
    results = []
    for row, query in zip(scores, queries, strict=True):
        ranked = np.argsort(-row, kind="stable")
        hits = senses[ranked[ranked != query]] == senses[query]
        at_hits = hits.cumsum()[hits] / (np.flatnonzero(hits) + 1)
        top = hits[: math.ceil(len(hits) / 100)]
        results.append((hits[0], top.mean(), at_hits.mean() if hits.any() else 0))
    means: Array = np.mean(results, axis=0)
    return means
