"""What the case of the text tells: each word's usual spelling, and some occurrences' lemmas."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from parvec.ingest.parts import Part, with_rewritten
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.models.corpus import tokenizer_of
from parvec.progress import Progress
from parvec.store.manifest import File, Manifest
from parvec.text.lemmas import CAPITAL_NOUNS, lemma_by_case
from parvec.text.tokens import Tokenizer

# After any other mark a sentence may start, as after a colon or a quotation mark.
_WITHIN_SENTENCE = r"[\p{L}\p{N},;/&%)]"
_SPELLINGS = {"word": pl.String, "written": pl.String, "n": pl.Int64}


def read_case(manifest: Manifest, parts: list[Part], jobs: Jobs) -> tuple[Manifest, pl.DataFrame]:
    """The manifest with lemmas in these parts, and how each `word` is mostly `written` there."""
    rewritten, spellings = {}, pl.DataFrame(schema=_SPELLINGS)
    with Progress("Reading capitals", len(parts)) as progress:
        results = jobs.spread(partial(_read_part, tokenizer_of(manifest)), parts)
        for part, (file, found) in zip(parts, results, strict=True):
            rewritten[part.listed] = file
            spellings = pl.concat([spellings, found]).group_by("word", "written").sum()
            progress.advance()
    # Of two that are as common, the one with fewer capitals sorts last.
    usual = spellings.sort("n", "written").unique("word", keep="last").drop("n")
    return with_rewritten(manifest, rewritten), usual


def _read_part(tokenizer: Tokenizer, part: Part) -> tuple[File, pl.DataFrame]:
    tokens, texts = part.tokens(), part.texts()
    runs = tokens["target"].rle().struct.unnest().rename({"value": "word"})
    case = _case_of(tokens, texts, runs)
    capitalised = _capitalised(tokens, texts, case, tokenizer)

    is_small = np.ones(len(tokens), bool)
    is_small[capitalised["row"]] = False
    starts = (runs["len"].cum_sum() - runs["len"]).to_numpy()
    small = runs.select(
        "word", written="word", n=np.add.reduceat(is_small & case.telling, starts, dtype=np.int64)
    ).filter(np.logical_or.reduceat(is_small, starts))
    others = capitalised.group_by("word", "written").agg(n=pl.col("telling").sum().cast(pl.Int64))
    spellings = pl.concat([small, others])
    if tokenizer.language not in CAPITAL_NOUNS:
        return part.listed, spellings

    # A capital may be owed to the start of a sentence, but a small letter never is.
    lemmas = _lemmas(runs["word"], tokenizer).gather(np.arange(len(runs)).repeat(runs["len"]))
    lemmas = lemmas.scatter(np.flatnonzero(case.has_capital | ~case.in_cased_document), None)
    told = capitalised.filter("telling")
    lemmas = lemmas.scatter(told["row"], _lemmas(told["written"], tokenizer))
    filled = tokens["lemma"].fill_null(lemmas)
    if filled.null_count() == tokens["lemma"].null_count():
        return part.listed, spellings
    return part.rewritten(tokens.with_columns(lemma=filled)), spellings


class _Case(NamedTuple):
    """For each token."""

    has_capital: Array
    has_inner_capital: Array
    in_cased_document: Array
    telling: Array  # its place is no reason for a capital, nor its document for the lack of one


def _case_of(tokens: pl.DataFrame, texts: pl.Series, runs: pl.DataFrame) -> _Case:
    sentence = tokens["sentence"].to_numpy()
    position, document = (
        (tokens[name] - tokens[name].min()).to_numpy() for name in ("context_id", "document_id")
    )
    letters = np.frombuffer(texts.str.join().item().encode("utf-32-le"), np.uint32)
    is_capital = np.array([chr(code).isupper() for code in range(letters.max() + 1)])[letters]
    capitals_before = np.zeros(len(letters) + 1, np.int32)
    np.cumsum(is_capital, out=capitals_before[1:])
    lengths = texts.str.len_chars().to_numpy().astype(np.int64)
    offsets, start = (lengths.cumsum() - lengths)[sentence], tokens["char_start"].to_numpy()
    first = offsets + start
    capitals = capitals_before[offsets + tokens["char_end"].to_numpy()] - capitals_before[first]

    goes_on = np.zeros(position.max() + 1, bool)
    goes_on[position] = runs["word"].str.contains(_WITHIN_SENTENCE).to_numpy().repeat(runs["len"])
    cased = (np.bincount(document, capitals) > 0)[document]
    inner = capitals > is_capital.take(first, mode="clip")
    return _Case(capitals > 0, inner, cased, (start > 0) & goes_on[position - 1] & cased)


def _capitalised(
    tokens: pl.DataFrame, texts: pl.Series, case: _Case, tokenizer: Tokenizer
) -> pl.DataFrame:
    """The `row`, `word` and `written` of each token with a capital that starts no sentence."""
    rows = np.flatnonzero(case.has_inner_capital | (case.has_capital & case.telling))
    some = tokens.select("target", "sentence", "char_start", "char_end")[rows]
    sentences = texts.gather(some["sentence"])
    forms = sentences.str.slice(some["char_start"], some["char_end"] - some["char_start"])
    plain = forms if tokenizer.keep_case else forms.str.to_lowercase()
    is_plain = (plain == some["target"]).to_numpy()
    cased = replace(tokenizer, keep_case=True)
    odd = zip(some["target"].filter(~is_plain), forms.filter(~is_plain), strict=True)
    # The parts of a contraction, as in "Del", each have the whole of it as their form.
    mended = [cased.word(form) if tokenizer.word(form) == word else word for word, form in odd]
    written = forms.scatter(np.flatnonzero(~is_plain), pl.Series(mended, dtype=pl.String))
    return some.select(row=rows, word="target", written=written, telling=case.telling[rows])


def _lemmas(forms: pl.Series, tokenizer: Tokenizer) -> pl.Series:
    """The lemma of each form, if the word has another in its other case."""
    found = {form: lemma_by_case(form, tokenizer.language) for form in forms.unique()}
    stored = {form: tokenizer.lemma(lemma) for form, lemma in found.items() if lemma}
    return forms.replace_strict(stored, default=None, return_dtype=pl.String)
