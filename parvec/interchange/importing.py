"""Brings vectors that other programs made into a store that has no model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parvec.errors import ParvecError
from parvec.ingest.compaction import write_vectors
from parvec.ingest.lexicon import UNSEEN, write_lexicon
from parvec.ingest.packing import Packer
from parvec.ingest.pipeline import add_text
from parvec.ingest.spool import spool_documents
from parvec.ingest.vectorise import CONTEXTS_PER_FILE
from parvec.interchange.subvecs import Vector, is_instance, read_counts, read_fastsubs, read_subvecs
from parvec.jobs import Jobs
from parvec.models.corpus import tokenizer_of
from parvec.models.imported import Imported
from parvec.models.registry import kind_of
from parvec.progress import Progress, counted, log
from parvec.schema.tables import CLASSES
from parvec.store.engine import Connection, parquet, working_connection
from parvec.store.files import new_path, read_frame, sha256, write_table
from parvec.store.manifest import File, Manifest, Text
from parvec.store.writer import Writer
from parvec.text.documents import Document, Passage, Token
from parvec.text.files import Source
from parvec.text.sources import matches
from parvec.text.tables import column_name, find_table, parse_number

_ROW_COLUMNS = ("context_id", "target", "word", "logprob")
_ROW_SUFFIXES = (".parquet", ".csv", ".tsv")
_LISTED = pa.schema(
    {"document": pa.int64(), "position": pa.int64()}
    | {"words": pa.list_(pa.string()), "logprobs": pa.list_(pa.float64())}
)


def import_vectors(
    writer: Writer, paths: list[str | Path], counts_file: Source, jobs: Jobs
) -> None:
    """One commit: the text of the contexts, if they have any, with their vectors."""
    named = (source for path in paths for source in matches(path, counts_file.encoding))
    sources = [file for source in named for file in _files(source, counts_file)]
    counts, total = read_counts(counts_file)
    manifest = _settled(writer.manifest, counts, total, sha256(counts_file.path))
    as_rows = {source.suffix in _ROW_SUFFIXES for source in sources}
    if manifest.rows("vectors"):
        as_rows.add(not manifest.batches)
    if len(as_rows) != 1:
        raise ParvecError(
            "rows bring ids of their own, and vectors with text are given theirs, so they cannot share a store"
            if sources
            else "there is nothing to import"
        )
    with working_connection(writer.scratch, jobs.share) as connection:
        # Either step leaves the table `new` of target, context_id, words and logprobs.
        if as_rows == {True}:
            extended = _load_rows(connection, writer, manifest, sources)
        else:
            extended = _load_text(connection, writer, manifest, sources, jobs)
        if extended:
            _commit(connection, writer, extended, counts, total)


def _files(source: Source, counts_file: Source) -> list[Source]:
    if not source.path.is_dir():
        return [source]
    files = sorted(p for p in source.path.iterdir() if p.is_file() and not p.name.startswith("."))
    return [
        Source.of(file, source.encoding) for file in files if not file.samefile(counts_file.path)
    ]


def _settled(manifest: Manifest, counts: dict[str, int], total: int, revision: str) -> Manifest:
    if manifest.model is None and not manifest.batches:
        cased = any(word != word.lower() for word in counts if word not in CLASSES)
        model = replace(Imported.record(revision=revision), fillers=0, tokens=total)
        return replace(manifest, model=model, text=Text("en", True, cased, True))
    if manifest.model is None or kind_of(manifest).reads_text:
        raise ParvecError(
            "this store has text and a model of its own", "import into a new store, with --store"
        )
    if manifest.model.revision != revision:
        raise ParvecError(
            "the store's priors come from another file of counts", "give the same --counts"
        )
    return manifest


def _load_text(
    connection: Connection, writer: Writer, manifest: Manifest, sources: list[Source], jobs: Jobs
) -> Manifest | None:
    listed = new_path(writer.scratch)
    pending: list[dict[str, Any]] = []
    number = 0

    def documents(source: Source) -> Iterator[Document]:
        nonlocal number
        for metadata, tokens, vectors in _sentences(source):
            for position, vector in vectors.items():
                pending.append(
                    {
                        "document": number,
                        "position": position,
                        "words": list(vector),
                        "logprobs": list(vector.values()),
                    }
                )
            if len(pending) > 5_000:
                flush()
            number += 1
            starts = np.cumsum([0] + [len(token) + 1 for token in tokens]).tolist()
            marked = [
                Token(token, start, start + len(token))
                for token, start in zip(tokens, starts, strict=False)
            ]
            yield Document(metadata, [Passage(" ".join(tokens), None, True, marked)])

    def flush() -> None:
        file.write_table(pa.Table.from_pylist(pending, _LISTED))
        pending.clear()

    with pq.ParquetWriter(listed, _LISTED) as file, Progress("Reading vectors"):
        spool = spool_documents(
            ((s, documents(s)) for s in sources), writer.scratch, jobs.share, manifest.text.rules
        )
        flush()
    extended, ids = add_text(writer, manifest, spool, 1, jobs)
    if extended is None:
        log.warning("nothing to add: the store already has this text")
    else:
        connection.register(
            "numbered", pa.table({"document": np.arange(len(ids)), "document_id": ids})
        )
        connection.execute(f"""
            CREATE VIEW new AS
            SELECT s.words[position + 1] AS target, first_token + position AS context_id, v.words, logprobs
            FROM {parquet([listed])} v JOIN numbered USING (document)
            JOIN {parquet(map(writer.path, extended.of("sentences")))} s USING (document_id)""")
    return extended


def _sentences(source: Source) -> Iterator[tuple[dict[str, Any], list[str], dict[int, Vector]]]:
    first = next((line for _, line in source.lines() if line.strip()), "")
    if is_instance(first) or source.suffix == ".subvecs":
        for instance, vector in read_subvecs(source):
            metadata = {"name": instance.name, "id": instance.id, "position": instance.position}
            yield metadata, instance.tokens, {instance.position: vector}
    else:
        for tokens, vectors in read_fastsubs(source):
            yield {}, tokens, dict(enumerate(vectors))


def _load_rows(
    connection: Connection, writer: Writer, manifest: Manifest, sources: list[Source]
) -> Manifest | None:
    connection.execute(
        "CREATE TABLE given (context_id BIGINT NOT NULL, target VARCHAR NOT NULL, word VARCHAR NOT NULL, "
        "logprob DOUBLE NOT NULL CHECK (isfinite(logprob) AND logprob <= 1e-6), CHECK (context_id >= 0))"
    )
    for source in sources:
        try:
            for part in _row_batches(source):
                connection.register("part", part)
                connection.execute(f"INSERT INTO given SELECT {', '.join(_ROW_COLUMNS)} FROM part")
        except (duckdb.ConstraintException, duckdb.ConversionException) as error:
            raise source.error(
                "each row needs a context_id of 0 or more, a target, a word and a logprob of 0 or less",
                hint="logprob is the natural logarithm of a probability",
            ) from error
    for problem, sql in {
        "has two targets": "SELECT context_id FROM given GROUP BY 1 HAVING count(DISTINCT target) > 1",
        "lists a word twice": "SELECT context_id FROM given GROUP BY context_id, word HAVING count(*) > 1",
    }.items():
        if found := connection.execute(f"{sql} LIMIT 1").fetchall():
            raise ParvecError(f"context {found[0][0]} {problem}")
    tokenizer = tokenizer_of(manifest)
    targets = [
        target for (target,) in connection.execute("SELECT DISTINCT target FROM given").fetchall()
    ]
    spelt = [" ".join(map(tokenizer.word, target.split())) for target in targets]
    connection.register(
        "spelt", pa.table([targets, spelt], pa.schema({"target": pa.string(), "own": pa.string()}))
    )
    connection.execute(f"""
        CREATE VIEW held AS FROM {parquet(writer.paths("extras"))};
        CREATE TABLE new AS SELECT own AS target, context_id, list(word) AS words, list(logprob - total) AS logprobs
        FROM (
            SELECT *, best + ln(sum(exp(logprob - best)) OVER (PARTITION BY context_id)) AS total
            FROM (SELECT *, max(logprob) OVER (PARTITION BY context_id) AS best
                FROM given WHERE word NOT IN ('<s>', '</s>')))
        JOIN spelt USING (target) ANTI JOIN held USING (context_id) GROUP BY own, context_id""")
    if known := connection.execute(
        "SELECT count(DISTINCT context_id) FROM given SEMI JOIN held USING (context_id)"
    ).fetchall()[0][0]:
        log.warning("skipped %s whose ids the store already has", counted(known, "context"))
    blank = ", ".join(
        f"NULL AS {name}"
        for name in ("sentence_id", "document_id", "char_start", "char_end", "lemma", "pos")
    )
    rows = connection.sql(
        f"SELECT target, context_id, {blank} FROM new ORDER BY ALL"
    ).to_arrow_reader()
    extras = write_table(writer.scratch, "extras", rows)
    if not extras.rows and not known:
        raise ParvecError("found no rows in the input")
    return replace(manifest, files=[*manifest.files, extras]) if extras.rows else None


def _row_batches(source: Source) -> Iterator[pa.Table]:
    if source.suffix != ".parquet":
        records = iter(find_table(source, _ROW_COLUMNS))
        while part := list(islice(records, 100_000)):
            columns: dict[str, list[Any]] = {
                name: [row.get(name) for _, row in part] for name in _ROW_COLUMNS
            }
            columns["logprob"] = [
                parse_number(source, row.get("logprob", ""), n) for n, row in part
            ]
            yield pa.table(columns)
        return
    try:
        file = pq.ParquetFile(source.path)
        names = [column_name(name) for name in file.schema_arrow.names]
        if lacking := [name for name in _ROW_COLUMNS if name not in names]:
            raise source.error(f"it has no column {' or '.join(lacking)}")
        yield from (
            pa.Table.from_batches([batch.rename_columns(names)]) for batch in file.iter_batches()
        )
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"cannot be read as Parquet ({error})") from error


def _commit(
    connection: Connection, writer: Writer, manifest: Manifest, counts: dict[str, int], total: int
) -> None:
    def column(sql: str) -> list[str]:
        return [word for (word,) in connection.execute(sql).fetchall()]

    fillers = read_frame(writer.paths("fillers")[0])
    settled = read_frame(writer.paths("words")[0]).select("word", "lemma")
    used = column("SELECT DISTINCT unnest(words) FROM new ORDER BY 1")
    vocabulary = list(dict.fromkeys([*fillers["word"], *counts, *used]))
    priors = np.log(np.array([counts.get(word) or UNSEEN for word in vocabulary]) / total)
    fillers = pl.DataFrame({"word": vocabulary, "logprior": priors}).with_row_index("filler")
    located = parquet(map(writer.path, manifest.of("occurrences", "extras")))
    words = list(dict.fromkeys([*vocabulary, *column(f"SELECT DISTINCT target FROM {located}")]))
    table = pl.DataFrame({"word": words, "count": [counts.get(word, 0) for word in words]})
    table = table.with_columns(
        quota=pl.lit(0), tagged=pl.lit(None, pl.List(pl.String)), untagged=True, written="word"
    )
    lexicon = write_lexicon(writer.scratch, table, fillers, settled, manifest.text.language, total)
    vectors = _pack(connection, writer, lexicon)
    assert manifest.model is not None
    longest = max(
        manifest.model.fillers,
        connection.execute("SELECT max(len(words)) FROM new").fetchall()[0][0],
    )
    files = manifest.without("words", "fillers") + lexicon + vectors
    writer.commit(replace(manifest, model=replace(manifest.model, fillers=longest), files=files))


def _pack(connection: Connection, writer: Writer, lexicon: list[File]) -> list[File]:
    words, fillers = (read_frame(writer.path(file)) for file in lexicon)
    packer = Packer(fillers)

    def packed(batch: pa.RecordBatch) -> pa.Table:
        rows = pl.DataFrame(batch)
        entries = rows.select(pl.int_range(pl.len()), word="words", logprob="logprobs").explode(
            "word", "logprob"
        )
        entries = entries.join(fillers.select("word", "filler"), on="word").sort(
            pl.nth(0), "filler"
        )
        contexts = rows.join(
            words.select("lemma", target="word"), on="target", how="left", maintain_order="left"
        )
        offsets = np.concatenate([[0], rows["words"].list.len().cum_sum()]).astype(np.int64)
        return packer.pack(
            contexts, offsets, entries["filler"].to_numpy(), entries["logprob"].to_numpy()
        )

    batches = connection.sql("FROM new ORDER BY target, context_id").to_arrow_reader(5_000)
    with Progress("Writing vectors") as progress:
        return list(write_vectors(writer, map(packed, batches), CONTEXTS_PER_FILE[0], progress))
