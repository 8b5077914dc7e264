"""`parvec train`: what each kind of model takes, and where its tables go."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from parvec.baselines import cbow, clusters, cooccurrence, latent
from parvec.baselines.corpus import embedding_rows
from parvec.errors import ParvecError, UsageError, unknown
from parvec.ingest.options import check_count
from parvec.models.corpus import tokenizer_of, usual_min_count
from parvec.store import labels
from parvec.store.database import Database
from parvec.store.files import sync, write_table
from parvec.store.gaps import sentence_files
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer, writing
from parvec.text.files import Source

_LATENT_OPTIONS = ("k", "window", "context_words", "vocabulary", "iterations")
KINDS = {
    "clusters": ("k", "words", "into", "using", "settings"),
    "nmf": _LATENT_OPTIONS,
    "lda": _LATENT_OPTIONS,
    "lsa": _LATENT_OPTIONS[:-1],
    "cbow": ("k", "window", "iterations", "word2vec", "workers"),
}


@dataclass(frozen=True)
class Training:
    kind: str
    k: Sequence[int] = ()
    seed: int = 0
    window: int | None = None
    context_words: int | None = None
    vocabulary: int | None = None
    iterations: int | None = None
    word2vec: str | Path | None = None
    workers: int | None = None
    words: list[str] | None = None
    into: str | Path | None = None
    using: str | None = None
    settings: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise unknown("kind of model", self.kind, KINDS)
        for name, value in vars(self).items():
            if value and name not in ("kind", "seed", *KINDS[self.kind]):
                option = {"settings": "with"}.get(name, name.replace("_", "-"))
                raise UsageError(f"--{option} does not apply to {self.kind}")
        for name in ("context_words", "vocabulary", "iterations", "workers"):
            check_count(name.replace("_", "-"), getattr(self, name))
        check_count("window", self.window, 100)
        for k in self.k:
            check_count("k", k, 10_000)
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"the seed must be from 0 to {2**31 - 1}")
        if len(self.k) > 1 and self.kind not in latent.FITS:
            raise UsageError(f"{self.kind} takes one --k")


def train_embeddings(writer: Writer, database: Database, options: Training, workers: int) -> None:
    manifest, kind = database.manifest, options.kind
    if not manifest.batches:
        raise ParvecError("the store has no text to train on")
    files = sentence_files(database)
    record: dict[str, Any] = {"seed": options.seed, "tokens": manifest.tokens}
    rows: Iterable[pa.Table]
    if options.word2vec:
        source = Source.of(options.word2vec)
        wanted = {word for (word,) in database.rows("SELECT _word FROM _words")}
        rows = [
            embedding_rows(
                kind, 0, "word", *cbow.read_word2vec(source, tokenizer_of(manifest), wanted)
            )
        ]
        record = {"file": source.path.name}
    elif kind == "cbow":
        least = usual_min_count(manifest.tokens)
        counts = dict(
            database.rows(
                "SELECT _word, _count FROM _words WHERE _count >= ? ORDER BY 2 DESC, 1", [least]
            )
        )
        sizes = {
            "dimensions": (*options.k, cbow.DIMENSIONS)[0],
            "window": options.window or cbow.WINDOW,
        }
        sizes["epochs"] = options.iterations or cbow.EPOCHS
        trained = cbow.train_cbow(
            files, counts, manifest.sentences, seed=options.seed, workers=workers, **sizes
        )
        rows, record = [embedding_rows(kind, 0, "word", *trained)], record | sizes
    else:
        words, stops = cooccurrence.ranked_words(database)
        record |= {
            "k": list(options.k or [latent.SENSES]),
            "window": options.window or cooccurrence.WINDOW,
            "context_words": min(options.context_words or cooccurrence.CONTEXT_WORDS, len(words)),
            "vocabulary": min(options.vocabulary or cooccurrence.VOCABULARY, len(words)),
            "iterations": options.iterations or latent.ITERATIONS,
        }
        targets = pl.concat([words[: record["vocabulary"]], stops])
        matrix = cooccurrence.count_matrix(
            files, targets, words[: record["context_words"]], record["window"]
        )
        rows = latent.train_latent(kind, matrix, record["k"], record["iterations"], options.seed)
    file = write_table(writer.scratch, "embeddings", rows, part=kind)
    writer.commit(_with_model(writer.manifest, kind, record, file))


def train_clusters(
    writer: Writer,
    database: Database,
    options: Training,
    targets: list[str],
    settings: dict[str, Any],
) -> None:
    if not targets:
        raise ParvecError(
            "no word has vectors to cluster", "name some with --words, or ingest with --eager"
        )
    k = (*options.k, clusters.CLUSTERS)[0]
    rows = clusters.train_clusters(database, targets, k, options.seed, settings)
    file = write_table(writer.scratch, "clusters", rows, part="clusters")
    writer.commit(
        _with_model(writer.manifest, "clusters", {"k": k, "seed": options.seed} | settings, file)
    )


def _with_model(manifest: Manifest, kind: str, record: dict[str, Any], file: File) -> Manifest:
    others = [other for other in manifest.files if other.part != kind]
    return replace(manifest, trained=manifest.trained | {kind: record}, files=[*others, file])


def ship(source: Writer, folder: Path) -> None:
    """Copies a store without its vectors, so that its centroids stand in for them."""
    with writing(folder, create=True) as writer:
        files = source.manifest.without("vectors")
        for file in files:
            sync(shutil.copyfile(source.path(file), writer.scratch / file.name))
        writer.commit(replace(source.manifest, files=files, retired=[]))
    if steps := labels.read_steps(source.folder):
        with labels.editing(folder) as copied:
            copied[:] = steps
