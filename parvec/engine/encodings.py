"""Sees to it that the lines of a question have their embeddings and parts of speech."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from parvec.errors import ParvecError
from parvec.ingest.sampling import with_text
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.models.encoder import model
from parvec.models.encoder.model import Encoder, adapter_of, load_encoder
from parvec.models.masked.adapter import DIMENSIONS, TAGS
from parvec.progress import Progress, counted, log
from parvec.query.question import Context
from parvec.schema.scripts import TEXT
from parvec.senses.history import History
from parvec.senses.occurrences import Occurrences, unit
from parvec.store.database import Database
from parvec.store.files import write_table
from parvec.store.manifest import Manifest
from parvec.text.slots import Place

_SENTENCES_PER_FILE = 2_000
_SENTENCES_AT_ONCE, _SENTENCES_ON_A_GPU = 12, 250
_WORTH_A_WARNING = 1_000  # sentences
# The encoder's tags that Universal Dependencies' others count as.
_CLASSES = {tag: tag for tag in TAGS} | {"PROPN": "NOUN", "SCONJ": "ADP", "PART": "ADP"}
_LINES = """SELECT o._target AS target, o._context AS context_id, _sentence AS sentence_id,
        _start AS char_start, _end AS char_end, upper(o._pos) AS given, e._pos AS pos, _embedding AS embedding
    FROM (FROM _occurrences($1) WHERE _is_among(_context, $2::BIGINT[])) o
    LEFT JOIN _encoded($1) e USING (_context) ORDER BY context_id"""

# A removed line's embedding goes on teaching its sense, so the other lines stay where they are.
_LOST = """SELECT _target AS target, _context AS context_id, _pos AS pos, _embedding AS embedding
    FROM _encoded($1) WHERE _is_among(_context, $2::BIGINT[])"""


class Encodings:
    def __init__(self, database: Database, device: str | None) -> None:
        self._database, self._device = database, device
        self._of_texts: dict[tuple[str, Place], Array] = {}
        self._loaded: tuple[object, Encoder] | None = None

    @property
    def identity(self) -> str:
        """Embeddings can be compared only while this stays the same."""
        return adapter_of(self._database.manifest).identity

    def drop_outdated(self) -> None:
        while stale := [f for f in self._database.files("encodings") if f.part != self.identity]:
            self._database.save([], replacing=stale)

    def of(self, targets: list[str], ids: Sequence[int]) -> Occurrences:
        """Of those of the targets' lines that have these ids, in the order of the corpus."""
        database = self._database
        self.drop_outdated()
        while True:
            database.load(*TEXT)
            lines = database.frame(_LINES, [targets, str(list(ids))])
            if (due := lines.filter(pl.col("embedding").is_null())).is_empty():
                break
            self._compute(due.drop("given", "pos", "embedding"))
        if database.manifest.removed.tokens and len(lines) < len(set(ids)):
            lost = database.frame(_LOST, [targets, str(list(set(ids) - set(lines["context_id"])))])
            lines = pl.concat([lines, lost], how="diagonal").sort("context_id")
        tags = pl.col("given").replace_strict(_CLASSES, default=pl.col("pos"))
        return Occurrences(
            lines["context_id"].to_numpy(),
            _unpacked(lines["embedding"].list.to_array(DIMENSIONS).to_numpy()),
            lines.select(tags).to_series().to_numpy(),
            lines["target"].to_numpy(),
        )

    def of_texts(self, history: History) -> Occurrences:
        """Of a dictionary's glosses and examples, with the parts of speech of their senses."""
        texts, known, identity = history.texts, self._of_texts, self.identity
        places = dict.fromkeys(text.place for text in texts.values())
        if new := [place for place in places if (identity, place) not in known]:
            found = self.of_new(new).embeddings
            known |= {(identity, place): own for place, own in zip(new, found, strict=True)}
        return Occurrences(
            np.array(list(texts), np.int64),
            np.array([known[identity, t.place] for t in texts.values()]).reshape(-1, DIMENSIONS),
            np.array([history.sense(text.sense_id).tag for text in texts.values()], object),
            np.full(len(texts), history.headword, object),
        )

    def of_new(self, places: Sequence[Place]) -> Occurrences:
        """Of sentences that are not in the store. Their ids are negative."""
        turns = np.argsort([len(place.text) for place in places], kind="stable")
        with Progress("Computing embeddings", len(places)) as progress:
            found = pl.concat(self._encoded([[places[turn]] for turn in turns], progress, Jobs()))
        found = found[np.argsort(turns)]
        return Occurrences(
            -1 - np.arange(len(places)),
            _unpacked(found["embedding"].to_numpy()),
            found["pos"].to_numpy(),
            np.array([text[start:end] for text, start, end in places], object),
        )

    def of_use(self, use: Context) -> Occurrences:
        """Of a typed sentence, or of a stored line."""
        if use.id is None:
            return self.of_new([Place(*use.slot[:3])])
        return self.of([str(use.word)], [use.id])

    def _compute(self, due: pl.DataFrame) -> None:
        """It stops early if another writer commits."""
        if due["sentence_id"].has_nulls():
            raise ParvecError(
                "senses are found from the text of lines, and this store has only their vectors",
                "ingest the corpus into a new store",
            )
        self._encoder()
        sentences = due["sentence_id"].n_unique()
        log.info(
            "computing the embeddings of %s%s",
            counted(len(due), "context"),
            f", in {counted(sentences, 'sentence')}; each core takes up to a minute for a thousand, "
            "and what is done is kept if you stop it" * (sentences > _WORTH_A_WARNING),
        )
        with Progress("Computing embeddings", len(due)) as progress:
            self.compute(due, progress, Jobs())

    def compute(self, due: pl.DataFrame, progress: Progress, jobs: Jobs) -> bool:
        """Saves those of some lines. Returns False if it stopped since another writer committed."""
        turn = pl.col("sentence_id").rle_id() // _SENTENCES_PER_FILE
        return all(
            self._compute_file(with_text(self._database, group), progress, jobs)
            for _, group in due.sort("sentence_id").group_by(turn, maintain_order=True)
        )

    def _compute_file(self, lines: pl.DataFrame, progress: Progress, jobs: Jobs) -> bool:
        lines = lines.sort(pl.col("text").str.len_bytes(), "sentence_id", "context_id")
        sentences: dict[int, list[Place]] = {}
        for sentence, *place in lines.select(
            "sentence_id", "text", "char_start", "char_end"
        ).rows():
            sentences.setdefault(sentence, []).append(Place(*place))
        found: list[pl.DataFrame] = []
        try:
            for part in self._encoded(list(sentences.values()), progress, jobs):
                found.append(part)
        except KeyboardInterrupt:
            if found:
                self._save(lines, pl.concat(found))
            raise
        return self._save(lines, pl.concat(found))

    def _save(self, lines: pl.DataFrame, found: pl.DataFrame) -> bool:
        rows = lines.head(len(found)).hstack(found).sort("target", "context_id").to_arrow()
        file = write_table(self._database.scratch, "encodings", [rows], self.identity)
        return self._database.save([file])

    def _encoded(
        self, sentences: list[list[Place]], progress: Progress, jobs: Jobs
    ) -> Iterator[pl.DataFrame]:
        """The `pos` and `embedding` of each sentence's places, in order."""
        if jobs.cluster:
            encode = partial(_encode, replace(self._database.manifest, files=[]), self._device)
        else:
            encode = partial(self._encoder().encode)
        size = _SENTENCES_AT_ONCE if self._device in (None, "cpu") else _SENTENCES_ON_A_GPU
        parts = (
            [place for places in sentences[start : start + size] for place in places]
            for start in range(0, len(sentences), size)
        )
        for embeddings, tags in jobs.spread(encode, parts):
            yield pl.DataFrame({"pos": tags, "embedding": embeddings})
            progress.advance(len(tags))

    def _encoder(self) -> Encoder:
        """Choosing its engine reads the whole tokeniser, so that is done once for a model."""
        manifest = self._database.manifest
        choice = manifest.text.language, manifest.model
        if self._loaded is None or self._loaded[0] != choice:
            self._loaded = choice, load_encoder(manifest, self._device)
        return self._loaded[1]


def _encode(manifest: Manifest, device: str | None, places: list[Place]) -> model.Encodings:
    """On a worker of a cluster, which loads the encoder once."""
    return load_encoder(manifest, device).encode(places)


def _unpacked(embeddings: Array) -> Array:
    return unit(embeddings.reshape(-1, DIMENSIONS).astype(np.float64))
