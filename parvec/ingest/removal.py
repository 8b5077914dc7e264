"""Takes documents out of a manifest. Their text is hidden at once, and purged by compaction."""

from dataclasses import replace

import polars as pl

from parvec.ingest.documents import without_documents
from parvec.ingest.lexicon import count_words
from parvec.jobs import Jobs
from parvec.models.corpus import read_words
from parvec.models.registry import kind_of
from parvec.store.database import Database
from parvec.store.engine import parquet, working_connection
from parvec.store.files import read_frame
from parvec.store.manifest import Manifest
from parvec.store.writer import Writer

# A sentence is known again by a hash of its text and its tokens.
SENTENCES = """SELECT sentence_id, document_id, first_token, last_token - first_token + 1 AS tokens,
    hash(text, words) AS key"""
_OF_DOCUMENTS = "FROM _read('sentences') SEMI JOIN _leaving USING (document_id)"


def live_occurrences(writer: Writer, manifest: Manifest) -> str:
    """A query for the rows of `occurrences`, without the removed ones that files still hold."""
    rows = f"FROM {parquet(map(writer.path, manifest.of('occurrences')))}"
    if not manifest.removed.hidden:
        return rows
    ids = (f"SELECT document_id FROM {parquet([writer.path(f)])}" for f in manifest.of("documents"))
    return f"{rows} SEMI JOIN ({' UNION ALL '.join(ids)}) USING (document_id)"


def leaving_text(database: Database, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `SENTENCES` of some documents in order, and how often each `word` goes with them."""
    with database.table_of("_leaving", ids.to_frame("document_id")):
        words = f"SELECT unnest(words) AS word {_OF_DOCUMENTS}"
        return (
            database.frame(f"{SENTENCES} {_OF_DOCUMENTS} ORDER BY sentence_id"),
            database.frame(f"SELECT word, count(*) AS gone FROM ({words}) GROUP BY word"),
        )


def gaps_of(sentences: pl.DataFrame) -> pl.DataFrame:
    run = (pl.col("sentence_id") - pl.int_range(pl.len())).alias("run")
    return (
        sentences.group_by(run, maintain_order=True)
        .agg(pl.min("first_token"), pl.sum("tokens"), sentences=pl.len().cast(pl.Int64))
        .drop("run")
        .with_columns(is_purged=False, is_before_model=False)
    )


def without_text(
    writer: Writer,
    manifest: Manifest,
    ids: pl.Series,
    sentences: pl.DataFrame,
    words: pl.DataFrame,
    jobs: Jobs,
) -> Manifest:
    """The manifest without some documents, given their `leaving_text`."""
    manifest = without_documents(writer, manifest, ids, jobs)
    tokens, removed = int(sentences["tokens"].sum()), manifest.removed
    modelled = sentences.filter(pl.col("first_token") < manifest.batches[0].tokens)
    removed = replace(
        removed,
        sentences=removed.sentences + len(sentences),
        tokens=removed.tokens + tokens,
        hidden=removed.hidden + tokens,
        learnt=removed.learnt + int(modelled["tokens"].sum()) * bool(manifest.model),
    )
    gaps = pl.concat([writer.read(manifest, "gaps"), gaps_of(sentences)]).sort("first_token")
    manifest = writer.with_rows(replace(manifest, removed=removed), "gaps", gaps)
    corrections = writer.read(manifest, "corrections")
    if (is_gone := corrections["document_id"].is_in(ids.implode())).any():
        manifest = writer.with_rows(manifest, "corrections", corrections.filter(~is_gone))
    if manifest.model and not kind_of(manifest).reads_text:
        return manifest  # imported counts are not those of the store's text
    return writer.with_rows(manifest, "words", _words_left(writer, manifest, words, jobs))


def _words_left(writer: Writer, manifest: Manifest, gone: pl.DataFrame, jobs: Jobs) -> pl.DataFrame:
    """A quota is a sum over batches. The largest is not read, as its count is what the others leave."""
    largest = max(manifest.batches, key=lambda batch: batch.tokens)
    start, end = largest.first_token, largest.first_token + largest.tokens
    rows = f"FROM ({live_occurrences(writer, manifest)})"
    others = f"""FROM ({rows} WHERE context_id < {start} UNION ALL {rows} WHERE context_id >= {end})
        SEMI JOIN gone ON word = target"""
    with working_connection(writer.scratch, jobs.budget) as connection:
        connection.register("gone", gone.to_arrow())
        elsewhere = count_words(connection, others, manifest.batches)
    elsewhere = elsewhere.select("word", other_count="count", other_quota="quota")
    words = read_words(writer.sound_path(manifest.of("words")[0]))
    both = words.join(gone, "word", "left", maintain_order="left")
    both = both.join(elsewhere, "word", "left", maintain_order="left")
    count = pl.col("count") - pl.col("gone").fill_null(0)
    in_largest = (count - pl.col("other_count").fill_null(0)).clip(upper_bound=largest.contexts)
    quota = in_largest + pl.col("other_quota").fill_null(0)
    both = both.with_columns(
        count=count, quota=pl.when(pl.col("gone").is_null()).then("quota").otherwise(quota)
    )
    of_model = read_frame(writer.path(manifest.of("fillers")[0]), ["word"])["word"]
    is_kept = (pl.col("count") > 0) | pl.col("word").is_in(of_model.implode())
    return both.filter(is_kept).select(words.columns)
