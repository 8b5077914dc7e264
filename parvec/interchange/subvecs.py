"""The text formats of word2parvec and FASTSUBS."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from parvec.text.files import Source
from parvec.text.tables import commonest_delimiter, rows, tab_cells

TOTAL = "<VOCAB_TOTAL_COUNT>"
_BOUNDARIES = ("<s>", "</s>")
Vector = dict[str, float]  # natural log probabilities


class Instance(NamedTuple):
    """An item line: a name such as bright.a, an id, and the target's index among the tokens."""

    name: str
    id: str
    position: int
    tokens: list[str]

    def line(self, tokens: list[str] | None = None) -> str:
        return "\t".join([self.name, self.id, str(self.position), " ".join(tokens or self.tokens)])


def is_instance(line: str) -> bool:
    cells = tab_cells(line)
    return len(cells) == 4 and cells[2].isdecimal()


def read_instance(source: Source, number: int, line: str) -> Instance:
    if not is_instance(line):
        raise source.error(
            "an item needs four tab-separated fields: name, id, index of the target, tokens", number
        )
    name, identifier, position, text = tab_cells(line)
    tokens = [token for token in text.split(" ") if token]
    if int(position) >= len(tokens):
        raise source.error(
            f"the target's index is {position}, and there are {len(tokens)} tokens", number
        )
    return Instance(name, identifier, int(position), tokens)


def read_vector(source: Source, number: int, cells: list[str]) -> Vector:
    """From cells of "word score": probabilities, or logarithms to base 10. It is normalised."""
    try:
        pairs = [
            (word, float(score)) for word, score in (cell.rsplit(" ", 1) for cell in cells if cell)
        ]
    except ValueError:
        raise source.error('expected tab-separated pairs of "word score"', number) from None
    if not all(score <= 1.001 for _, score in pairs) or (
        any(score < 0 for _, score in pairs) and any(score > 0 for _, score in pairs)
    ):
        raise source.error(
            "the scores are neither probabilities nor logarithms",
            number,
            "give the vectors as FASTSUBS wrote them, before any conversion to PMI",
        )
    if any(score < 0 for _, score in pairs):
        scores = {word: score * math.log(10) for word, score in pairs if score > -math.inf}
    else:
        scores = {word: math.log(score) for word, score in pairs if score > 0}
    scores = {word: score for word, score in scores.items() if word not in _BOUNDARIES}
    if not scores:
        raise source.error("the vector is empty", number)
    best = max(scores.values())
    total = best + math.log(sum(math.exp(score - best) for score in scores.values()))
    return {word: score - total for word, score in scores.items()}


def read_subvecs(source: Source) -> Iterator[tuple[Instance, Vector]]:
    lines = ((number, line) for number, line in source.lines() if line.strip())
    for number, line in lines:
        instance = read_instance(source, number, line)
        number, line = next(lines, (number, ""))
        if not line or is_instance(line):
            raise source.error("the item has no vector", number)
        yield instance, read_vector(source, number, [cell.strip(" ") for cell in line.split("\t")])


def read_fastsubs(source: Source) -> Iterator[tuple[list[str], list[Vector]]]:
    """FASTSUBS's own layout: a line for each token of a sentence, and then one for </s>."""
    tokens: list[str] = []
    vectors: list[Vector] = []
    for number, line in chain(source.lines(), [(0, "</s>")]):
        word, *cells = line.split("\t")
        if word == "</s>" and tokens:
            yield tokens, vectors
            tokens, vectors = [], []
        elif line.strip() and word not in _BOUNDARIES:
            tokens.append(word.strip())
            vectors.append(read_vector(source, number, cells))


def read_counts(source: Source) -> tuple[dict[str, int], int]:
    """Each word's count, and the size of the corpus."""
    delimiter = commonest_delimiter(source)
    if delimiter in "\t ":  # a word may well be a quotation mark
        table = (
            (n, tab_cells(line.replace(delimiter, "\t")))
            for n, line in source.lines()
            if line.strip()
        )
    else:
        table = rows(source, delimiter)  # type: ignore[assignment]
    counts: dict[str, int] = {}
    for number, cells in table:
        cells = [cell for cell in cells if cell]
        if (
            len(cells) == 2
            and re.fullmatch(r"[0-9]{1,18}(\.0+)?", cells[1])
            and not re.fullmatch(r"\d{1,3}\.000", cells[1])
        ):
            counts[cells[0]] = counts.get(cells[0], 0) + int(cells[1].partition(".")[0])
        elif counts or (
            len(cells) == 2 and cells[1][0].isdigit()
        ):  # what comes first may be a title or a header
            raise source.error("expected a word and its count, in plain digits", number)
    total = counts.pop(TOTAL, None) or sum(counts.values())
    if not total or not counts:
        raise source.error("found no words with counts")
    return counts, total
