"""Finds the language of an ingest's text, from samples that are spread over all of its files."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
import pyarrow.parquet as pq

from parvec.errors import ParvecError
from parvec.ingest.spool import Spool
from parvec.progress import Progress, log, some_of
from parvec.text.languages import (
    LIKELY,
    USUAL_LANGUAGE,
    can_be_identified,
    identify,
    kin,
    language_name,
)

_SAMPLE = 300  # characters
_SAMPLES = 300  # in all, shared out by the files' lengths
_SAMPLES_A_FILE = 3  # at least, so that one quotation does not speak for a file
_MOST_FILES = 1_000
_SURE = 0.8  # the probability that is enough to name a further language
# Within files of another language, less than either of these is taken for quotations.
_QUOTED_SHARE, _QUOTED_CHARACTERS = 0.05, 1_000
# One store would give wrong answers about this much text in other languages.
_TOO_MUCH_SHARE, _TOO_MUCH_CHARACTERS = 0.2, 200


class _Sample(NamedTuple):
    source: str
    language: str
    probability: float
    characters: float  # that it stands for


class _Portion(NamedTuple):
    """The text that is in one language."""

    language: str
    characters: float
    share: float
    sources: list[str]  # those with most of it first

    def __str__(self) -> str:
        return f"{language_name(self.language)}, {max(self.share, 0.01):.0%}, in {some_of(self.sources, 3)}"


def find_language(spool: Spool) -> str:
    """The language for a new store. Too much text in others is an error."""
    samples = _samples(spool)
    if not (likely := [sample for sample in samples if sample.probability >= LIKELY]):
        if samples:
            log.info(
                "the text does not show its language, so it is read as %s; --language names another",
                language_name(USUAL_LANGUAGE),
            )
        return USUAL_LANGUAGE
    main, *others = portions = _portions(likely, _main_language(likely))
    if _is_too_much(others):
        raise ParvecError(
            f"the text mixes languages: {_listed(portions)}",
            "a store has one language: make a store for each, or read all of the text "
            f"by the rules of one, as with --language {main.language}",
        )
    log.info("the text is in %s", language_name(main.language))
    _warn(others, main.language)
    return main.language


def check_language(spool: Spool, language: str, is_given: bool) -> None:
    """Names text that is not in the store's language. Only a user's word lets much of it in."""
    if not can_be_identified(language):
        return
    likely = [sample for sample in _samples(spool) if sample.probability >= LIKELY]
    _, *others = _portions(likely, language)
    if _is_too_much(others) and not is_given:
        raise ParvecError(
            f"the store is in {language_name(language)}, and the new text has {_listed(others)}",
            "a store has one language: make another with --store, or add the text "
            f"all the same with --language {language}",
        )
    _warn(others, language)


def _warn(others: list[_Portion], language: str) -> None:
    if others:
        log.warning(
            "all of the text is read as %s, so lemmas and senses will be poor for the part in %s",
            language_name(language),
            _listed(others),
        )


def _listed(portions: list[_Portion]) -> str:
    return "; ".join(map(str, portions))


def _is_too_much(others: list[_Portion]) -> bool:
    return (
        sum(other.share for other in others) >= _TOO_MUCH_SHARE
        and sum(other.characters for other in others) >= _TOO_MUCH_CHARACTERS
    )


def _main_language(samples: list[_Sample]) -> str:
    amounts: dict[str, float] = defaultdict(float)
    of_kin: dict[str, float] = defaultdict(float)
    for sample in samples:
        amounts[sample.language] += sample.characters
        of_kin[kin(sample.language)] += sample.characters
    return max(amounts, key=lambda language: (of_kin[kin(language)], amounts[language]))


def _portions(samples: list[_Sample], main: str) -> list[_Portion]:
    """That of the main language, and then each that is more than quotations, the largest first."""
    total = sum(sample.characters for sample in samples) or 1
    of_source: dict[str, float] = defaultdict(float)
    by_kin: dict[str, list[_Sample]] = defaultdict(list)
    for sample in samples:
        of_source[sample.source] += sample.characters
        if sample.probability >= _SURE or kin(sample.language) == kin(main):
            by_kin[kin(sample.language)].append(sample)

    def portion(language: str, some: list[_Sample]) -> tuple[_Portion, bool]:
        amounts = Counter[str]()
        for sample in some:
            amounts[sample.source] += round(sample.characters)
        sources, amount = [source for source, _ in amounts.most_common()], amounts.total()
        filled = [source for source in sources if amounts[source] > of_source[source] / 2]
        is_quoted = not filled and amount < max(_QUOTED_SHARE * total, _QUOTED_CHARACTERS)
        return _Portion(language, amount, amount / total, filled or sources), is_quoted

    first, _ = portion(main, by_kin.pop(kin(main), []))
    found = [portion(_main_language(some), some) for some in by_kin.values()]
    others = [other for other, is_quoted in found if not is_quoted]
    return [first, *sorted(others, key=lambda other: -other.share)]


def _samples(spool: Spool) -> list[_Sample]:
    samples = []
    with Progress("Finding the language", len(spool.chunks)) as progress:
        for chunk in spool.chunks:
            passages = pl.DataFrame(pq.ParquetFile(chunk.path).read(["source", "text"]))
            for source, text, characters in _stretches(passages, len(spool.chunks)):
                samples.append(_Sample(source, *identify(text), characters))
            progress.advance()
    return samples


def _stretches(passages: pl.DataFrame, chunks: int) -> Iterator[tuple[str, str, float]]:
    """Evenly spaced stretches of a chunk's sources, and how many characters each stands for."""
    files = passages.group_by("source", maintain_order=True).agg(pl.col("text").str.join(" "))
    total = int(files["text"].str.len_chars().sum())
    step = len(files) * chunks // _MOST_FILES + 1
    for number, (source, text) in enumerate(files.iter_rows()):
        due = round(_SAMPLES / chunks * len(text) / total)
        is_small = due < _SAMPLES_A_FILE  # of very many such files, only some are read
        if is_small and number % step:
            continue
        count = min(max(due, _SAMPLES_A_FILE), len(text) // _SAMPLE or 1)
        width = len(text) / count
        for index in range(count):
            start = max(int((index + 0.5) * width - _SAMPLE / 2), 0)
            yield source, text[start : start + _SAMPLE], width * (step if is_small else 1)
