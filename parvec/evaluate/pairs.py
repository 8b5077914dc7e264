"""Rated pairs of words, laid out as WordSim-353, SimLex-999 or MEN."""

import re
from typing import NamedTuple

from parvec.text.files import Source
from parvec.text.tables import commonest_delimiter, parse_number, rows

_RATINGS = ("simlex999", "human (mean)", "score", "similarity", "rating", "mean", "gold")
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class Pair(NamedTuple):
    one: str
    other: str
    rating: float


def read_pairs(source: Source) -> list[Pair]:
    """The words are the first two columns of text; the rating is named so, or is the next number."""
    table = [
        (n, cells)
        for n, cells in rows(source, commonest_delimiter(source))
        if not cells[0].startswith("#")
    ]
    header: list[str] = []
    for start, (_, cells) in enumerate(table):  # noqa: B007 - the data start there
        texts = [i for i, cell in enumerate(cells) if cell and not _NUMBER.fullmatch(cell)][:2]
        named = [header.index(name) for name in _RATINGS if name in header and header[2:]]
        numbers = [i for i, c in enumerate(cells) if _NUMBER.fullmatch(c) and i > max(texts or [0])]
        if len(texts) == 2 and (named or numbers):
            rating = (*named, *numbers)[0]
            break
        header = [cell.lower() for cell in cells]
    else:
        raise source.error("found no line with two words and a rating")
    pairs = []
    for number, cells in table[start:]:
        if [cell.lower() for cell in cells] == header:
            continue
        if (
            len(cells) <= rating
            or not all(cells[i] for i in texts)
            or any(cells[max(len(header), len(table[start][1])) :])
        ):
            raise source.error("expected two words and a rating", number)
        one, other = (re.sub(r"-[nvj]$", "", cells[i]) for i in texts)  # MEN tags its lemmas
        pairs.append(Pair(one, other, parse_number(source, cells[rating], number)))
    return pairs


def summarise(pairs: list[Pair], scores: list[float | None]) -> dict[str, float]:
    from scipy.stats import spearmanr

    known = [
        (pair.rating, score) for pair, score in zip(pairs, scores, strict=True) if score is not None
    ]
    varied = all(len(set(side)) > 1 for side in zip(*known, strict=True)) and len(known) > 1
    return {
        "spearman": 100 * spearmanr(known).statistic if varied and len(known) > 2 else float("nan"),
        "coverage": 100 * len(known) / len(pairs),
        "scored": len(known),
        "skipped: a word has no vector": len(pairs) - len(known),
    }
