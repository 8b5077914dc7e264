"""Occurrences in; embeddings and parts of speech out."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parvec.errors import DownloadError
from parvec.models.arrays import Array
from parvec.models.encoder.clauses import Clauses
from parvec.models.encoder.spelling import as_opening, as_sentence, neutral_text, uninflected
from parvec.models.kind import masked_model_for
from parvec.models.masked.adapter import DIMENSIONS, TAGS, Adapter
from parvec.models.masked.cuts import Cut, cut_all
from parvec.models.masked.engine import Engine, Passage
from parvec.models.protocol import Slot
from parvec.store.manifest import Manifest
from parvec.text.slots import Place

_loading = threading.Lock()  # so that sessions that start at once share one


class Encodings(NamedTuple):
    embeddings: Array  # a byte an entry, on any scale
    tags: list[str]


class Encoder:
    """What it makes of an occurrence depends on that sentence alone. Threads may share one."""

    def __init__(self, engine: Engine, adapter: Adapter, language: str) -> None:
        self._engine, self._adapter, self._language = engine, adapter, language
        self._read, self._clauses = engine.adapted(adapter), Clauses(engine.pieces)

    def encode(self, places: Sequence[Place]) -> Encodings:
        """One pass over a sentence serves all of its words."""
        sharing: dict[tuple[int, ...], list[tuple[int, Cut]]] = defaultdict(list)
        for row, cut in enumerate(self._cuts(places)):
            sharing[cut.pieces].append((row, cut))
        passages = [
            Passage(pieces, tuple(i for _, cut in words for i in range(cut.start, cut.end)))
            for pieces, words in sharing.items()
        ]
        outputs = np.empty((len(places), len(self._adapter.bias)), np.float32)
        for batch in self._engine.batches(passages):
            for passage, states in zip(batch, self._read(batch), strict=True):
                words = sharing[passage.pieces]
                ends = np.cumsum([len(cut.word) for _, cut in words])
                for (row, _), own in zip(words, np.split(states, ends[:-1]), strict=True):
                    outputs[row] = self._adapter.head @ own.mean(axis=0) + self._adapter.bias
        embeddings, scores = np.split(outputs, [DIMENSIONS], axis=1)
        embeddings *= 127 / np.abs(embeddings).max(axis=1, keepdims=True)
        return Encodings(
            embeddings.round().astype(np.int8), [TAGS[i] for i in scores.argmax(axis=1)]
        )

    def _cuts(self, places: Sequence[Place]) -> list[Cut]:
        pieces = self._engine.pieces
        slots = []
        for text, start, end in places:
            parts = text[:start], uninflected(text[start:end], self._language), text[end:]
            before, word, after = (neutral_text(part, pieces) for part in parts)
            before = as_opening(before)
            shown = as_sentence(before + word + after)
            slots.append(Slot(shown, len(before), len(before + word), (), ()))
        return [self._clauses.around(cut).enclosed(pieces) for cut in cut_all(slots, pieces)]


def adapter_of(manifest: Manifest) -> Adapter:
    return _adapter(masked_model_for(manifest.text.language))


def load_encoder(manifest: Manifest, device: str | None) -> Encoder:
    """It runs on the store's own engine if the language model is its body."""
    from parvec.models.masked.loading import load

    name, model = masked_model_for(manifest.text.language), manifest.model
    revision, engine = None, None
    if model and model.name == name:
        revision, engine = model.revision, model.details.get("engine")
    try:
        with _loading:
            return _encoder(
                load(name, revision, engine, device).engine, _adapter(name), manifest.text.language
            )
    except DownloadError as error:
        error.hint = f"senses and parts of speech need that model in every store; {error.hint}"
        raise


def adapter_path(model: str) -> Path:
    return Path(__file__).parent / "adapters" / f"{model.partition('/')[2]}.safetensors"


@cache
def _adapter(model: str) -> Adapter:
    return Adapter.read(adapter_path(model))


@lru_cache(maxsize=1)
def _encoder(engine: Engine, adapter: Adapter, language: str) -> Encoder:
    return Encoder(engine, adapter, language)
