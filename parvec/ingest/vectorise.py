"""Runs the language model over sampled contexts and writes their vectors."""

import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError
from parvec.ingest.packing import Packer
from parvec.ingest.sampling import missing_contexts, with_text
from parvec.jobs import Jobs
from parvec.models.arrays import Array, mapped
from parvec.models.protocol import Fillers, LanguageModel, Slot, StreamModel
from parvec.models.registry import kind_of, load_model
from parvec.progress import Progress, counted, log, size_text
from parvec.schema.tables import PHRASE_STEP
from parvec.store.database import Database
from parvec.store.files import read_frame, read_table, verified, write_table
from parvec.store.manifest import File, Manifest

FILES = 100  # about as many as a large ingest should make
CONTEXTS_PER_FILE = (40_000, 400_000)
_SENTENCES_PER_FILE = 1_000  # with a slow model: a stopped ingest loses a minute or so
_SENTENCES_AT_ONCE = 16
_FILLERS_AT_ONCE = 500_000
_BYTES_PER_FILLER, _BYTES_PER_VECTOR = 3.1, 10

Advance = Callable[[int], None]


@dataclass(frozen=True)
class _Task:
    folder: Path
    manifest: Manifest
    device: str | None
    scratch: Path
    contexts: pl.DataFrame
    part: str = ""


class _Models:
    """The model that this process last used, so that each task need not load it again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._key: object = None
        self._loaded: tuple[LanguageModel, Packer] | None = None

    def get(self, task: _Task) -> tuple[LanguageModel, Packer]:
        with self._lock:
            key = (
                task.folder,
                task.manifest.model,
                task.manifest.of("fillers", "index"),
                task.device,
            )
            if self._loaded is None or key != self._key:
                model = load_model(task.folder, task.manifest, task.device)
                self._loaded, self._key = (model, _packer(task.folder, task.manifest)), key
            return self._loaded

    def forget(self) -> None:
        with self._lock:
            self._loaded = None


_models = _Models()


def _packer(folder: Path, manifest: Manifest) -> Packer:
    return Packer(read_frame(verified(folder, manifest.of("fillers")[0])))


def check_room(folder: Path, manifest: Manifest, contexts: int) -> None:
    assert manifest.model is not None
    fillers = min(manifest.model.fillers, manifest.rows("fillers"))
    size = contexts * (_BYTES_PER_FILLER * fillers + _BYTES_PER_VECTOR)
    log.info("expecting %s, in about %s of disk", counted(contexts, "context"), size_text(size))
    if size > (free := shutil.disk_usage(folder).free):
        raise ParvecError(
            f"the vectors need about {size_text(size)} of disk, and {size_text(free)} is free",
            "the text is stored and can be queried; make room, or use --lazy, --words or --contexts",
        )


def _groups(
    database: Database, due: pl.DataFrame, memory: int, since: int = 0
) -> Iterator[pl.DataFrame]:
    """The contexts of each file: a run of targets or, for a slow model, a run of sentences."""
    if kind_of(database.manifest).reads_streams:
        size = min(
            int(np.clip(int(due["short"].sum()) // FILES, *CONTEXTS_PER_FILE)), memory // 1_000
        )
        start = pl.col("short").cum_sum() - pl.col("short")
        for _, group in due.group_by(start // size, maintain_order=True):
            if len(contexts := missing_contexts(database, group["target"].to_list(), since)):
                yield contexts
        return
    yield from _by_sentence(database, missing_contexts(database, due["target"].to_list(), since))


def _by_sentence(database: Database, contexts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for _, group in contexts.sort("sentence_id").group_by(
        pl.col("sentence_id").rle_id() // _SENTENCES_PER_FILE, maintain_order=True
    ):
        yield with_text(database, group)


def vectorise(
    database: Database,
    due: pl.DataFrame,
    scratch: Path,
    jobs: Jobs,
    device: str | None,
    since: int = 0,
) -> Iterator[list[File]]:
    """The files that make up a `shortfall`, in groups that can each be committed.

    Only the batches from the token `since` on are looked at.
    """
    manifest = database.manifest
    tasks = (
        _Task(database.folder, manifest, device, scratch, group)
        for group in _groups(database, due, jobs.share, since)
    )
    try:
        with Progress("Computing vectors", int(due["short"].sum())) as progress:
            if kind_of(manifest).reads_streams or jobs.cluster:
                for files in jobs.spread(_run, tasks):
                    yield files
                    progress.advance(files[0].rows)
            else:  # the cores share each file of a slow model
                yield from (_run(task, progress.advance, jobs) for task in tasks)
    finally:
        _models.forget()


def vectorise_now(database: Database, due: pl.DataFrame, model: LanguageModel) -> None:
    """As `vectorise`, for a statement that is waiting: saved if the store allows, else held."""
    _save(database, _groups(database, due, Jobs().share), int(due["short"].sum()), model, "")


def vectorise_lines(
    database: Database, contexts: pl.DataFrame, model: LanguageModel, part: str
) -> None:
    """The same for some contexts. Those outside the store's sample are the `part` DRAWN."""
    groups: Iterator[pl.DataFrame] = (
        contexts.iter_slices(CONTEXTS_PER_FILE[0])
        if kind_of(database.manifest).reads_streams
        else _by_sentence(database, contexts)
    )
    _save(database, groups, len(contexts), model, part)


def _save(
    database: Database, groups: Iterator[pl.DataFrame], total: int, model: LanguageModel, part: str
) -> None:
    manifest, jobs = database.manifest, Jobs()
    packer = _packer(database.folder, manifest)
    with Progress("Computing vectors", total) as progress:
        tasks = (
            _Task(database.folder, manifest, None, database.scratch, group, part)
            for group in groups
        )

        def write(task: _Task) -> list[File]:
            return _write(task, model, packer, progress.advance, jobs)

        for files in (
            jobs.map(write, tasks) if kind_of(manifest).reads_streams else map(write, tasks)
        ):
            if not database.save(files):
                return


def _run(task: _Task, advance: Advance = lambda _: None, jobs: Jobs | None = None) -> list[File]:
    return _write(task, *_models.get(task), advance, jobs or Jobs(1))


def _write(
    task: _Task, model: LanguageModel, packer: Packer, advance: Advance, jobs: Jobs
) -> list[File]:
    assert task.manifest.model is not None
    top = task.manifest.model.fillers

    def parts(model: StreamModel) -> Iterator[pa.Table]:
        for contexts in task.contexts.iter_slices(max(1, _FILLERS_AT_ONCE // top)):
            yield pack(contexts, _from_streams(task, model, contexts, top))
            advance(len(contexts))

    def pack(contexts: pl.DataFrame, found: Fillers) -> pa.Table:
        offsets = np.arange(len(contexts) + 1) * found.ids.shape[1]
        return packer.pack(contexts, offsets, found.ids.ravel(), found.logprobs.ravel())

    if isinstance(model, StreamModel):
        files = [write_table(task.scratch, "vectors", parts(model))]
    else:
        fillers = _from_text(model, task.contexts, top, advance, jobs)
        files = [write_table(task.scratch, "vectors", [pack(task.contexts, fillers)])]
    phrases = task.contexts.filter(pl.col("context_id") >= PHRASE_STEP)
    if len(phrases):
        files.append(
            write_table(task.scratch, "extras", [phrases.with_columns(pos=None).to_arrow()])
        )
    return [replace(file, part=task.part) for file in files]


def _from_streams(task: _Task, model: StreamModel, contexts: pl.DataFrame, top: int) -> Fillers:
    further, positions = np.divmod(contexts["context_id"].to_numpy(), PHRASE_STEP)
    sentences = contexts["sentence_id"].to_numpy()
    streams = {file.part: file for file in task.manifest.of("stream")}
    windows = np.empty((len(contexts), 2 * model.reach), np.int32)
    for batch in task.manifest.batches:
        offsets = positions - batch.first_token
        if len(rows := np.flatnonzero((offsets >= 0) & (offsets < batch.tokens))):
            stream = mapped(verified(task.folder, streams[str(batch.first_token)]), "<i4")
            starts = offsets[rows] + 2 * (sentences[rows] - batch.first_sentence) + 1
            if not batch.first_token and task.manifest.removed.tokens:
                starts -= _left_out(task, positions[rows])
            windows[rows] = model.windows(stream, starts, starts + further[rows] + 1)
    return model.window_fillers(windows, top)


def _left_out(task: _Task, positions: Array) -> Array:
    """How much shorter the first stream is before each position, for text that was removed earlier."""
    gaps = read_table(task.manifest, "gaps", partial(verified, task.folder))
    gaps = gaps.filter("is_before_model")
    lengths = np.r_[0, (gaps["tokens"] + 2 * gaps["sentences"]).to_numpy().cumsum()]
    found: Array = lengths[np.searchsorted(gaps["first_token"].to_numpy(), positions)]
    return found


def _from_text(
    model: LanguageModel, contexts: pl.DataFrame, top: int, advance: Advance, jobs: Jobs
) -> Fillers:
    def read(part: pl.DataFrame) -> Fillers:
        return model.fillers(list(map(_slot, part.iter_rows(named=True))), top)

    # Sentences of like length go together, as a neural model likes them.
    turns = contexts.with_row_index().sort(pl.col("text").str.len_bytes(), "sentence_id")
    parts = turns.group_by(
        pl.col("sentence_id").rle_id() // _SENTENCES_AT_ONCE, maintain_order=True
    )
    found = []
    for fillers in jobs.map(read, (part for _, part in parts)):
        found.append(fillers)
        advance(len(fillers.ids))
    back = np.argsort(turns["index"].to_numpy())
    return Fillers(*(np.concatenate(arrays)[back] for arrays in zip(*found, strict=True)))


def _slot(row: dict[str, Any]) -> Slot:
    further, position = divmod(row["context_id"], PHRASE_STEP)
    at, words = position - row["first_token"], row["words"]
    span = row["char_start"], row["char_end"]
    return Slot(row["text"], *span, words[:at], words[at + further + 1 :])
