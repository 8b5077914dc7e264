"""Reads every input once, into scratch files, before anything in the store changes."""

import hashlib
import json
import os
import shutil
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from parvec.jobs import Jobs
from parvec.progress import Progress, counted, log
from parvec.store.files import new_path
from parvec.text.archives import ARCHIVES
from parvec.text.documents import Document, Passage, ReadOptions
from parvec.text.files import COMPRESSIONS, Source
from parvec.text.readers import read_or_skip
from parvec.text.sentences import MAX_SENTENCE
from parvec.text.sources import in_archive

_TOKEN = pa.struct(
    {"form": pa.string(), "start": pa.int64(), "end": pa.int64()}
    | {"lemma": pa.string(), "pos": pa.string()}
)
_PASSAGES = pa.schema(
    {"document": pa.int64(), "source": pa.string(), "text": pa.string(), "line": pa.int64()}
    | {"whole": pa.bool_(), "tokens": pa.list_(_TOKEN)}
)
_DOCUMENTS = pa.schema(
    {"document": pa.int64(), "file": pa.int64(), "source": pa.string()}
    | {"_digest": pa.string(), "_json": pa.string()}
)
_TO_SPACES = bytes.maketrans(b"\t\n\v\f\r", b"     ")
_BYTES_PER_CHARACTER = 60  # while a chunk is tokenised
_LARGEST_CHUNK = 12_000_000  # characters
_UNPACKED_AHEAD = 100_000_000  # bytes; a larger archive is read as it is, to spare the disk


@dataclass(frozen=True)
class Chunk:
    path: Path
    first_document: int
    last_document: int
    has_breaks: bool  # words broken at a line's end


@dataclass
class Spool:
    """Passages in chunks, and a Parquet file of their documents, numbered from 0 in this ingest."""

    documents: Path
    count: int = 0
    chunks: list[Chunk] = field(default_factory=list)
    own_tokens: bool = False
    tagged: bool = False


def read_sources(
    sources: list[Source],
    options: ReadOptions,
    is_text: Callable[[Source], bool],
    scratch: Path,
    jobs: Jobs,
    read: list[Source],
) -> Iterator[tuple[Source, Iterable[Document]]]:
    """Of an archive's files, only those for which `is_text` holds.

    For each file, `read` gains the one of the `sources` that it is, or is in.
    """
    with Progress("Reading files", len(sources)) as progress:
        files = (_as_file(source, scratch) for source in sources)
        for given, source in zip(
            sources, jobs.map(partial(_unpacked, scratch), files), strict=True
        ):
            members = [source]
            if source.suffix in ARCHIVES:
                members = in_archive(source, options, partial(new_path, scratch))
            for member in filter(is_text, members):
                if (documents := read_or_skip(member, options)) is not None:
                    read.append(given)
                    yield member, documents
            for copy in {member.path for member in [source, *members]}:
                if copy.parent == scratch:
                    copy.unlink()
            progress.advance()


def _as_file(source: Source, scratch: Path) -> Source:
    """A pipe is copied, because readers may open a file twice. They name a link to nothing."""
    if source.name != "-" and (os.path.isfile(source.path) or not os.path.exists(source.path)):
        return source
    with (copy := new_path(scratch)).open("wb") as file, source.blamed():
        shutil.copyfileobj(sys.stdin.buffer if source.name == "-" else source.path.open("rb"), file)
    return replace(source, path=copy, name="standard input" if source.name == "-" else source.name)


def _unpacked(scratch: Path, source: Source) -> Source:
    """Decompressing is most of the work of reading, so other cores do it a few files ahead."""
    if source.path.suffix not in COMPRESSIONS or not os.path.isfile(source.path):
        return source
    # An archive's limit goes by its packed size.
    if source.suffix in ARCHIVES or source.path.stat().st_size > _UNPACKED_AHEAD:
        return source
    with (copy := new_path(scratch)).open("wb") as file, source.binary() as packed:
        shutil.copyfileobj(packed, file, 1 << 20)
    return replace(source, path=copy)


def spool_documents(
    inputs: Iterable[tuple[Source, Iterable[Document]]], scratch: Path, memory: int, rules: int
) -> Spool:
    spool = Spool(new_path(scratch))
    limit = min(memory // _BYTES_PER_CHARACTER, _LARGEST_CHUNK)
    passages: list[tuple[Any, ...]] = []
    documents: list[tuple[Any, ...]] = []
    size, left_out = 0, Counter[str]()

    def flush() -> None:
        if passages:
            has_breaks = any("\n" in passage[2] for passage in passages)
            chunk = Chunk(new_path(scratch), passages[0][0], passages[-1][0], has_breaks)
            pq.write_table(_table(passages, _PASSAGES), chunk.path, compression="lz4")
            spool.chunks.append(chunk)
        if documents:
            listing.write_table(_table(documents, _DOCUMENTS))
        passages.clear()
        documents.clear()

    with pq.ParquetWriter(spool.documents, _DOCUMENTS) as listing:
        for file, (source, found) in enumerate(inputs):
            before, empty = spool.count, 0
            for document in found:
                metadata = _json(document.metadata)
                digest, has_text = hashlib.sha256(metadata.encode()), False
                for passage in document.passages:
                    text = _checked(source, passage)
                    digest.update(_without_layout(text, rules))
                    passages.append((spool.count, source.name, text, *passage[1:]))
                    has_text = True
                    size += 100 + len(text) * (3 if passage.tokens else 1)
                    if passage.tokens:
                        spool.own_tokens = True
                        spool.tagged = spool.tagged or any(t.lemma for t in passage.tokens)
                    if size > limit:
                        flush()
                        size = 0
                if document.left_out:
                    left_out += document.left_out
                if has_text:
                    documents.append((spool.count, file, source.name, digest.hexdigest(), metadata))
                    spool.count += 1
                    size += len(metadata) // 10
                else:
                    empty += 1
            if spool.count == before:
                log.warning("%s: has no text", source.name)
            elif empty:
                log.warning("%s: skipped %s with no text", source.name, counted(empty, "record"))
        flush()
    if left_out:
        amounts = (f"{counted(words, 'word')} of {rule}" for rule, words in left_out.most_common())
        log.info("left out %s", "; ".join(amounts))
    return spool


def _without_layout(text: str, rules: int) -> bytes:
    """What a digest takes of a passage, so that the same text laid out otherwise is the same."""
    data = text.encode()
    if rules == 1:
        return data.translate(None, b" \t\n")
    data = data.translate(_TO_SPACES).strip()
    return (b" ".join(data.split()) if b"  " in data else data) + b" "


def _checked(source: Source, passage: Passage) -> str:
    if passage.whole and len(passage.text) > MAX_SENTENCE:
        raise source.too_long("sentence", MAX_SENTENCE, passage.line)
    return passage.text if passage.tokens else unicodedata.normalize("NFC", passage.text)


def _json(metadata: dict[str, Any]) -> str:
    # NaN, which is not equal to itself, is how pandas writes a missing value.
    given = {
        key: value for key, value in metadata.items() if value not in (None, "") and value == value
    }
    return unicodedata.normalize("NFC", json.dumps(given, ensure_ascii=False, default=str))


def _table(rows: list[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table([list(column) for column in zip(*rows, strict=True)], schema=schema)
