"""Turns spooled passages into the `sentences` and `occurrences` tables, a file of each a chunk.

Ids depend on everything before a chunk, so all chunks are tokenised first and numbered after.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parvec.ingest.mending import settle_hyphens
from parvec.ingest.spool import Chunk, Spool
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.progress import Progress, log
from parvec.store import excerpts
from parvec.store.files import new_path, write_table
from parvec.store.manifest import File
from parvec.text.files import Source
from parvec.text.hyphens import mended
from parvec.text.sentences import MAX_SENTENCE, split_sentences
from parvec.text.tokens import MAX_TOKEN, Tokenizer, lacks_spaces


@dataclass(frozen=True)
class _Task:
    chunk: Chunk
    document_ids: Array  # of the chunk's documents; -1 for one that the store has
    tokenizer: Tokenizer
    spellings: dict[str, str]  # of the words that a line's end broke


@dataclass(frozen=True)
class _Tokenised:
    sentences: Path
    tokens: Path
    sentence_count: int
    token_count: int
    unspaced: str | None  # the name of a source that seems to have no spaces between its words


def write_segments(
    spool: Spool,
    document_ids: Array,
    tokenizer: Tokenizer,
    first_sentence: int,
    first_token: int,
    stored_words: Path,
    jobs: Jobs,
) -> list[File]:
    spellings = {}
    if tokenizer.rules > 1:
        spellings = settle_hyphens(spool.chunks, stored_words, tokenizer.language, jobs)
    tasks = [
        _Task(chunk, ids, tokenizer, spellings.get(chunk.path, {}))
        for chunk in spool.chunks
        if (ids := document_ids[chunk.first_document : chunk.last_document + 1]).max() >= 0
    ]
    numbered, files = [], []
    with Progress("Tokenising", 3 * len(tasks)) as progress:
        for part in jobs.spread(_tokenise, tasks):
            if part.token_count:
                numbered.append((part, first_sentence, first_token))
            first_sentence += part.sentence_count
            first_token += part.token_count
            progress.advance(2)
        for written in jobs.spread(_write, numbered):
            files += written
            progress.advance()
    for part, _, _ in numbered:
        part.sentences.unlink()
        part.tokens.unlink()
    for chunk in spool.chunks:
        chunk.path.unlink()
    if unspaced := next((part.unspaced for part, _, _ in numbered if part.unspaced), None):
        log.warning(
            "%s seems to have no spaces between words, so whole clauses count as words; "
            "segment it first, and ingest that with --tokenized",
            unspaced,
        )
    return files


def _tokenise(task: _Task) -> _Tokenised:
    path, tokenizer = task.chunk.path, task.tokenizer
    passages = pl.DataFrame(pq.ParquetFile(path).read())
    ids = task.document_ids[passages["document"].to_numpy() - task.chunk.first_document]
    passages = passages.with_columns(document_id=ids).filter(ids >= 0)
    if task.chunk.has_breaks:
        texts = passages["text"]
        whole = (
            mended(texts, task.spellings)
            if tokenizer.rules > 1
            else texts.str.replace_all("\n", " ")
        )
        passages = passages.with_columns(whole.zip_with(passages["tokens"].is_null(), texts))
    sentences = _sentences(passages, tokenizer.language)
    del passages
    tokens = _tokens(sentences, tokenizer)
    for what, limit, rows in (
        ("sentence", MAX_SENTENCE, (sentences["text"].str.len_chars() > MAX_SENTENCE).arg_true()),
        (
            "token",
            MAX_TOKEN,
            tokens["sentence"].filter(tokens["end"] - tokens["start"] > MAX_TOKEN),
        ),
    ):
        if len(rows):
            source = Source.of(sentences["source"][rows[0]])
            raise source.too_long(what, limit, sentences["line"][rows[0]])

    sample = tokens.gather_every(len(tokens) // 5_000 + 1)
    unspaced = not tokenizer.tokenized and lacks_spaces(sample["form"])
    name = sentences["source"][len(sentences) // 2] if unspaced else None
    lengths = np.bincount(tokens["sentence"].to_numpy(), minlength=len(sentences))
    sentences = sentences.select("document_id", "text", length=lengths).filter(lengths > 0)
    forms = tokens["form"].to_arrow().dictionary_encode()
    words = pa.array([tokenizer.word(form) for form in forms.dictionary.to_pylist()], pa.string())
    table = tokens.drop("sentence", "form").to_arrow()
    table = table.append_column("word", pa.DictionaryArray.from_arrays(forms.indices, words))
    done = _Tokenised(
        new_path(path.parent), new_path(path.parent), len(sentences), len(tokens), name
    )
    for target, data in ((done.sentences, sentences.to_arrow()), (done.tokens, table)):
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_file(str(target), data.schema, options=options) as file:
            file.write_table(data)
    return done


def _sentences(passages: pl.DataFrame, language: str) -> pl.DataFrame:
    texts: list[str] = []
    counts = []
    for text, whole in passages.select("text", "whole").iter_rows():
        found = [text] if whole else split_sentences(text, language)
        texts += found
        counts.append(len(found))
    rows = np.arange(len(passages)).repeat(counts)
    sentences = passages.select("document_id", "source", "line", "tokens")[rows]
    return sentences.with_columns(text=pl.Series(texts, dtype=pl.String).str.strip_chars())


def _tokens(sentences: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """A row a token, whether the input marked it or the tokeniser finds it."""
    marked = sentences["tokens"].is_not_null()
    untagged = pl.lit(None)  # without a type, a column of these takes no room
    plain = sentences.select(pl.when(marked).then(pl.lit("")).otherwise("text")).to_series()
    tokens = tokenizer.split_all(plain).with_columns(lemma=untagged, pos=untagged)
    if marked.any():
        own = sentences.select("tokens", sentence=pl.int_range(pl.len())).filter(marked)
        own = own.explode("tokens").drop_nulls().unnest("tokens")
        lemmas = {lemma: tokenizer.lemma(lemma) for lemma in own["lemma"].drop_nulls().unique()}
        own = own.with_columns(pl.col("lemma").replace(lemmas)).select(tokens.columns)
        between = _between(own, sentences["text"], marked, tokenizer)
        between = between.with_columns(lemma=untagged, pos=untagged)
        tokens = pl.concat([tokens, own, between], how="vertical_relaxed")
        tokens = tokens.sort("sentence", "start", maintain_order=True)
    return tokens.cast({"start": pl.Int32, "end": pl.Int32}).rechunk()


def _between(
    own: pl.DataFrame, texts: pl.Series, marked: pl.Series, tokenizer: Tokenizer
) -> pl.DataFrame:
    """The tokens of the text that marked tokens leave uncovered."""
    length = texts.str.len_chars().cast(pl.Int64)
    ends = pl.select(sentence=pl.int_range(len(texts)), start=length, end=length).filter(marked)
    covered = pl.col("end").cum_max().shift(fill_value=0).over("sentence")
    spans = pl.concat([own.select(ends.columns), ends]).with_columns(covered=covered)
    gaps = spans.filter(pl.col("start") > pl.col("covered"))
    stretches = texts[gaps["sentence"]].str.slice(gaps["covered"], gaps["start"] - gaps["covered"])
    inked = stretches != " "
    found = tokenizer.split_all(stretches.filter(inked))
    places = gaps.filter(inked)[found["sentence"]]
    return found.with_columns(
        pl.col("start", "end") + places["covered"], sentence=places["sentence"]
    )


def _write(task: tuple[_Tokenised, int, int]) -> list[File]:
    part, first_sentence, first_token = task
    sentences, tokens = (_read(path) for path in (part.sentences, part.tokens))
    words = tokens["word"].combine_chunks()
    lengths = sentences["length"].to_numpy()
    offsets = np.concatenate([[0], lengths.cumsum()])
    listed = pa.ListArray.from_arrays(offsets.astype(np.int32), words.dictionary_decode())
    by_sentence = {
        "sentence_id": first_sentence + np.arange(len(sentences)),
        "document_id": sentences["document_id"],
        "first_token": first_token + offsets[:-1],
        "last_token": first_token + offsets[1:] - 1,
        "text": sentences["text"],
        "words": listed,
    }
    scratch = part.tokens.parent
    files = [write_table(scratch, "sentences", [pa.table(by_sentence)])]
    if len(sentences) >= excerpts.FEWEST:
        spans = (tokens[bound].combine_chunks() for bound in ("start", "end"))
        files.append(excerpts.write_excerpts(scratch, pa.table(by_sentence), *spans))
    del by_sentence, listed

    rank = pl.Series(words.dictionary).rank("dense").to_numpy().astype(np.int64)
    order = np.sort((rank[words.indices.to_numpy()] << 32) | np.arange(len(words))) & 0xFFFFFFFF
    sentence = np.arange(len(sentences)).repeat(lengths)[order]
    by_word = {
        "target": words.take(order).dictionary_decode(),
        "context_id": first_token + order,
        "sentence_id": first_sentence + sentence,
        "document_id": sentences["document_id"].take(sentence),
        "char_start": tokens["start"].take(order),
        "char_end": tokens["end"].take(order),
        "lemma": tokens["lemma"].take(order),
        "pos": tokens["pos"].take(order),
    }
    return [*files, write_table(scratch, "occurrences", [pa.table(by_word)])]


def _read(path: Path) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file).read_all()
