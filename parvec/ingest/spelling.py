"""What the case of the text tells: each word's usual spelling, and some occurrences' lemmas."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from parvec.ingest.parts import Part, with_rewritten
from parvec.jobs import Jobs
from parvec.models.corpus import tokenizer_of
from parvec.progress import Progress
from parvec.store.manifest import File, Manifest
from parvec.text.lemmas import lemma_by_case
from parvec.text.tokens import Tokenizer

# After any other mark a sentence may start, as after a colon or a quotation mark.
_WITHIN_SENTENCE = r"[\p{L}\p{N},;/&%)]"
_KIND = ["word", "form", "cased", "telling"]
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
    tokens = part.tokens()
    spelt = _spelt(tokens, part.texts())
    kinds = spelt.group_by(_KIND).agg(n=pl.len().cast(pl.Int64))
    spellings = _spellings(kinds, tokenizer)
    # A capital may be owed to the start of a sentence, but a small letter never is.
    is_small = pl.col("cased") & pl.col("form").str.contains(r"^\p{Ll}")
    lemmas = _lemmas(spellings.filter(pl.col("telling") | is_small), tokenizer)
    file = part.listed
    if len(lemmas):
        found = spelt.join(lemmas, _KIND, "left", maintain_order="left")
        filled = tokens["lemma"].fill_null(found["lemma"])
        if filled.null_count() < tokens["lemma"].null_count():
            file = part.rewritten(tokens.with_columns(lemma=filled))
    return file, spellings.select("word", "written", n=pl.col("n") * pl.col("telling"))


def _spelt(tokens: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Each token's `word`, its `form` in the text, whether its document is `cased`, and
    whether its own case is `telling`.
    """
    sentence, position = (
        ids - ids.min() for ids in (tokens[c].to_numpy() for c in ("sentence_id", "context_id"))
    )
    runs = tokens["target"].rle().struct.unnest()
    goes_on = np.empty(len(tokens), bool)
    goes_on[position] = (
        runs["value"].str.contains(_WITHIN_SENTENCE).to_numpy().repeat(runs["len"].to_numpy())
    )
    has_case = texts.str.contains(r"\p{Lu}").to_numpy()[sentence]
    document = tokens["document_id"].to_numpy() - tokens["document_id"].to_numpy().min()
    in_cased_document = np.bincount(document, has_case)[document] > 0
    start, end = pl.col("char_start"), pl.col("char_end")
    return tokens.with_columns(text=texts.gather(sentence)).select(
        word="target",
        form=pl.col("text").str.slice(start, end - start),
        cased=pl.Series(in_cased_document),
        telling=(start > 0) & pl.Series(goes_on[position - 1] & in_cased_document),
    )


def _spellings(kinds: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """Adds how each is `written`: as its word is, but for capitals that start no sentence."""
    cased = replace(tokenizer, keep_case=True)

    def written(word: str, form: str, telling: bool) -> str:
        # The parts of a contraction, as in "del", each have the whole of it as their form.
        if tokenizer.word(form) != word or not (telling or form[1:] != form[1:].lower()):
            return word
        return cased.word(form)

    odd = kinds.filter(pl.col("form") != pl.col("word"))
    found = [written(*row) for row in odd.select("word", "form", "telling").iter_rows()]
    return pl.concat(
        [
            kinds.filter(pl.col("form") == pl.col("word")).with_columns(written="word"),
            odd.with_columns(written=pl.Series(found, dtype=pl.String)),
        ]
    )


def _lemmas(spellings: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """Those of the spellings that have a `lemma` which the word lacks in its other case."""
    found = (lemma_by_case(form, tokenizer.language) for form in spellings["written"])
    lemmas = pl.Series([lemma and tokenizer.lemma(lemma) for lemma in found], dtype=pl.String)
    return spellings.select(*_KIND, lemma=lemmas).drop_nulls()
