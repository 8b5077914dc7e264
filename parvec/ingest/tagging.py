"""Runs a tagger over stored text. Tokens stay as they are, and so do their ids."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from parvec.ingest.parts import Part
from parvec.jobs import Jobs
from parvec.models.corpus import tokenizer_of
from parvec.progress import Progress
from parvec.store.manifest import File, Manifest
from parvec.text.lemmas import listed_noun
from parvec.text.tagger import Tagger
from parvec.text.tokens import Tokenizer

TOKENS_A_TASK = 20_000
_LONGEST = 500  # tokens that the tagger sees at once, which bounds its memory
_PROCESS_BYTES = 700 * 10**6
_TAGS = {"context_id": pl.Int64, "new_lemma": pl.String, "new_pos": pl.String}


def tag_part(
    part: Part, tagger: Tagger, manifest: Manifest, jobs: Jobs, progress: Progress
) -> File:
    """The part's occurrences with tags. Those that may have come with the input are kept."""
    tokens, text = part.tokens(), manifest.text
    processes = min(jobs.budget // _PROCESS_BYTES, len(tokens) // TOKENS_A_TASK)
    work = partial(_tag, tagger, tokenizer_of(manifest))
    found = []
    for tags in jobs.spread_python(work, _tasks(tokens, part.texts()), processes):
        found.append(tags)
        progress.advance(len(tags))
    keeps = text.tagged or (text.own_tokens and not text.tokenized)
    chosen = {
        name: pl.coalesce([name, f"new_{name}"] if keeps else [f"new_{name}", name])
        for name in ("lemma", "pos")
    }
    both = tokens.join(pl.concat(found), "context_id", maintain_order="left")
    return part.rewritten(both.with_columns(**chosen).select(tokens.columns), tagger.name)


def _tasks(tokens: pl.DataFrame, texts: pl.Series) -> Iterator[pl.DataFrame]:
    """Whole sentences, a row a token, with each `form` as the text has it."""
    start, end, sentence = pl.col("char_start"), pl.col("char_end"), pl.col("sentence_id")
    rows = tokens.sort("context_id")
    task = pl.col("context_id").min().over(sentence) // TOKENS_A_TASK
    for some in rows.with_columns(task=task).partition_by("task"):
        yield some.with_columns(text=texts.gather(some["sentence"])).select(
            "context_id",
            "sentence_id",
            "target",
            form=pl.col("text").str.slice(start, end - start),
            spaced=(start.shift(-1) > end).fill_null(False),
        )


def _tag(tagger: Tagger, tokenizer: Tokenizer, tokens: pl.DataFrame) -> pl.DataFrame:
    cased = replace(tokenizer, keep_case=True)
    # The parts of a contraction, as in "del", each have the whole of it as their form.
    forms = [
        cased.word(form) if tokenizer.word(form) == word else word
        for word, form in tokens.select("target", "form").iter_rows()
    ]
    stretch = pl.int_range(pl.len()).over("sentence_id") // _LONGEST
    sentences = (
        tokens.with_columns(form=pl.Series(forms), stretch=stretch)
        .group_by("sentence_id", "stretch", maintain_order=True)
        .agg("form", "spaced")
    )
    tags = tagger.tag(sentences["form"].to_list(), sentences["spaced"].to_list())
    rows = [
        (context, _lemma(form, lemma, pos, tokenizer), pos)
        for context, form, (lemma, pos) in zip(tokens["context_id"], forms, tags, strict=True)
    ]
    return pl.DataFrame(rows, _TAGS, orient="row")


def _lemma(form: str, lemma: str | None, pos: str | None, tokenizer: Tokenizer) -> str | None:
    if not any(map(str.isalnum, form)):  # German pipelines give every mark the lemma "--"
        return None
    if pos in ("NOUN", "PROPN"):  # and miss older endings, as in "dem Manne"
        lemma = listed_noun(form, tokenizer.language) or lemma
    return lemma and tokenizer.lemma(lemma)
