"""The kinds of n-gram model: the corpus's own, an ARPA file and a KenLM binary."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import IO, ClassVar

import numpy as np
import polars as pl

from parvec.errors import ParvecError
from parvec.models.arrays import Array
from parvec.models.corpus import Corpus, Stored, usual_min_count
from parvec.models.kind import ModelKind, masked_model_for
from parvec.models.ngram.coverage import check_coverage
from parvec.models.ngram.kenlm_model import SHORTLIST, KenlmModel, is_kenlm_binary, load_binary
from parvec.models.ngram.model import NgramModel
from parvec.models.ngram.vocabulary import UNKNOWN, choose_vocabulary, encode
from parvec.models.protocol import LanguageModel
from parvec.store.files import new_path, seal, sha256, verified
from parvec.store.manifest import File, Model
from parvec.text.files import Source

DEFAULT_ORDER = 5
_SMALL_CORPUS = 20_000_000  # tokens


class _Indexed(ModelKind):
    """A store of these kinds keeps an index of n-grams, and its text as the index's ids."""

    lazy = False
    reads_streams = True

    def filler_counts(self, counts: pl.DataFrame, vocabulary: pl.Series) -> Array:
        """A class has the count of the words that it stands for."""
        ids = encode(counts["word"], vocabulary)
        seen = np.bincount(ids, counts["count"].to_numpy(), len(vocabulary))
        seen[:UNKNOWN] = np.nan  # the sentence boundaries
        return seen

    def load(self, stored: Stored) -> LanguageModel:
        return _indexed(stored)

    def write_arpa(self, stored: Stored, file: IO[bytes]) -> None:
        from parvec.models.ngram.files import export_arpa

        tables = [verified(stored.folder, table) for table in stored.manifest.of("ngrams")]
        export_arpa(file, stored.vocabulary, tables)


class Estimated(_Indexed):
    """A Kneser-Ney model of the corpus itself."""

    name = "ngram"
    learns = True
    options: ClassVar = {"order": DEFAULT_ORDER, "min_count": None}

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        return _estimate(self.model, corpus)

    def describe(self) -> str:
        return _described(self.model)

    def advice(self, tokens: int, language: str) -> str | None:
        if tokens >= _SMALL_CORPUS:
            return None
        return (
            "this corpus is small for an n-gram model; a masked model gives much better paraphrases:\n"
            f"  parvec ingest --retrain --lm {masked_model_for(language)}"
        )


class Arpa(_Indexed):
    name = "arpa"

    @classmethod
    def recognise(cls, given: str) -> Model | None:
        path = Path(given).expanduser()
        return cls.record(path.name, sha256(path)) if path.is_file() else None

    def check(self, given: str | None) -> None:
        from parvec.models.ngram.arpa import read_arpa

        self._read = read_arpa(Source.of(given)) if given else None
        if self._read:
            self.model = replace(self.model, order=len(self._read[1]))

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        from parvec.models.ngram.files import write_ngrams

        if self._read:
            vocabulary = self._read[0]
            files = write_ngrams(self._read[1], corpus.scratch, corpus.jobs)
            self._read = None
        else:  # retraining keeps the model, and renews its priors
            vocabulary, files = corpus.vocabulary, corpus.manifest.of("index", "ngrams")
        check_coverage(str(self.model.name), corpus.counts, set(vocabulary).__contains__)
        return vocabulary, [_stream(corpus, vocabulary), *files]

    def describe(self) -> str:
        return f"{self.model.order}-gram ARPA model {self.model.name}"


class Kenlm(_Indexed):
    """A binary cannot list its n-grams, so the corpus's own model proposes words to it."""

    name = "kenlm"
    learns = True
    options = Estimated.options
    lazy = True
    reads_streams = False
    write_arpa = ModelKind.write_arpa  # the n-grams in the store are not the binary's

    @classmethod
    def recognise(cls, given: str) -> Model | None:
        path = Path(given).expanduser()
        found = path.is_file() and is_kenlm_binary(path)
        return cls.record(path.name, sha256(path)) if found else None

    def check(self, given: str | None) -> None:
        self._binary = Path(given).expanduser() if given else None
        if self._binary:
            load_binary(self._binary)

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        vocabulary, files = _estimate(self.model, corpus)
        if self._binary is None:
            return vocabulary, files + corpus.manifest.of("kenlm")
        check_coverage(str(self.model.name), corpus.counts, load_binary(self._binary).__contains__)
        copy = shutil.copyfile(self._binary, new_path(corpus.scratch))
        return vocabulary, [*files, seal(copy, "kenlm")]

    def load(self, stored: Stored) -> LanguageModel:
        file, path = stored.file("kenlm"), stored.path("kenlm")
        if sha256(path) != file.sha256:  # KenLM trusts what it maps
            raise ParvecError(f"the store is damaged: {file.name} has changed")
        return KenlmModel(path, _indexed(stored))

    def describe(self) -> str:
        return (
            f"KenLM binary {self.model.name}, which rescores a shortlist of {SHORTLIST:,} words "
            f"from a {_described(self.model)}; its fillers are not exact"
        )


def _estimate(model: Model, corpus: Corpus) -> tuple[pl.Series, list[File]]:
    from parvec.models.ngram.estimate import estimate
    from parvec.models.ngram.files import write_ngrams

    min_count = model.min_count or usual_min_count(corpus.manifest.tokens)
    vocabulary = choose_vocabulary(corpus.counts.select("word", "count"), min_count)
    stream = _stream(corpus, vocabulary)
    tables = new_path(corpus.scratch)
    tables.mkdir()
    order = model.order or DEFAULT_ORDER
    levels = estimate(corpus.scratch / stream.name, len(vocabulary), order, tables, corpus.jobs)
    files = write_ngrams(levels, corpus.scratch, corpus.jobs)
    del levels
    shutil.rmtree(tables, ignore_errors=True)
    return vocabulary, [stream, *files]


def _stream(corpus: Corpus, vocabulary: pl.Series) -> File:
    from parvec.models.ngram.files import write_stream

    batch = corpus.manifest.batches[0]
    return write_stream(corpus.sentences, vocabulary, batch, corpus.scratch, corpus.jobs)


def _indexed(stored: Stored) -> NgramModel:
    return NgramModel(stored.path("index"), stored.vocabulary)


def _described(model: Model) -> str:
    return f"{model.order}-gram Kneser-Ney model of the corpus"
