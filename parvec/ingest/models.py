"""The kinds of language model that a store can have. A new kind is one class and one entry here."""

import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import polars as pl

from parvec.errors import ParvecError
from parvec.jobs import Jobs
from parvec.lm.ngram_model import NgramModel
from parvec.lm.protocol import LanguageModel
from parvec.lm.vocabulary import choose_vocabulary
from parvec.store.files import new_path, read_frame, seal, sha256, verified
from parvec.store.manifest import File, Manifest, Model
from parvec.text.files import Source
from parvec.text.tokens import Tokenizer

DEFAULT_ORDER = 5


@dataclass(frozen=True)
class Corpus:
    """What a model may be built from: word counts, and the files of sentences in reading order."""

    manifest: Manifest
    counts: pl.DataFrame
    sentences: list[Path]
    scratch: Path
    jobs: Jobs

    def stream(self, vocabulary: pl.Series) -> File:
        from parvec.ingest.ngram_files import write_stream

        batch = self.manifest.batches[0]
        return write_stream(self.sentences, vocabulary, batch, self.scratch, self.jobs)


def tokenizer_of(manifest: Manifest) -> Tokenizer:
    return Tokenizer(manifest.text.language, manifest.text.tokenized, manifest.text.keep_case)


def usual_min_count(tokens: int) -> int:
    """1 for a small corpus, 2 for two million tokens, 10 for 75 million."""
    return max(1, round(math.sqrt(tokens) / 850))


class Ngram:
    """A Kneser-Ney model of the corpus itself."""

    kind: ClassVar[str] = "ngram"
    target: ClassVar[str] = "masked"
    options: ClassVar[tuple[str, ...]] = ("order", "min_count")
    contexts: ClassVar[int] = 2_000
    lazy: ClassVar[bool] = False

    def __init__(self, model: Model, device: str | None = None) -> None:
        self.model = model
        self.device = device

    def check(self, name: str | None) -> None:
        """Finds any fault of the model that the user named, before the store changes."""

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        """The model's vocabulary, and the files that the store must keep of it."""
        from parvec.ingest.ngram_files import write_ngrams
        from parvec.lm.estimate import estimate

        min_count = self.model.min_count or usual_min_count(corpus.manifest.tokens)
        vocabulary = choose_vocabulary(corpus.counts.select("word", "count"), min_count)
        stream = corpus.stream(vocabulary)
        tables = new_path(corpus.scratch)
        tables.mkdir()
        order = self.model.order or DEFAULT_ORDER
        levels = estimate(corpus.scratch / stream.name, len(vocabulary), order, tables, corpus.jobs)
        files = write_ngrams(levels, corpus.scratch, corpus.jobs)
        del levels
        shutil.rmtree(tables, ignore_errors=True)
        return vocabulary, [stream, *files]

    def load(self, folder: Path, manifest: Manifest, vocabulary: pl.Series) -> LanguageModel:
        return _indexed(folder, manifest, vocabulary)

    def describe(self) -> str:
        return f"{self.model.order}-gram Kneser-Ney model of the corpus"


def _indexed(folder: Path, manifest: Manifest, vocabulary: pl.Series) -> NgramModel:
    return NgramModel(verified(folder, _only(manifest, "index")), vocabulary)


def _only(manifest: Manifest, table: str) -> File:
    if len(files := manifest.of(table)) != 1:
        raise ParvecError(f"the store is damaged: its manifest lists {len(files)} {table} files")
    return files[0]


class Arpa(Ngram):
    kind = "arpa"
    options = ()

    def check(self, name: str | None) -> None:
        from parvec.lm.arpa import read_arpa

        self._read = read_arpa(Source.of(name)) if name else None
        if self._read:
            self.model = replace(self.model, order=len(self._read[1]))

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        from parvec.ingest.ngram_files import write_ngrams

        if self._read:
            vocabulary, files = (
                self._read[0],
                write_ngrams(self._read[1], corpus.scratch, corpus.jobs),
            )
            self._read = None
        else:  # retraining keeps the model, and renews its priors
            fillers = verified(corpus.scratch.parent, _only(corpus.manifest, "fillers"))
            vocabulary, files = read_frame(fillers)["word"], corpus.manifest.of("index", "ngrams")
        return vocabulary, [corpus.stream(vocabulary), *files]

    def describe(self) -> str:
        return f"{self.model.order}-gram ARPA model {self.model.name}"


class Kenlm(Ngram):
    kind = "kenlm"
    lazy = True

    def check(self, name: str | None) -> None:
        from parvec.lm.kenlm_model import load_binary

        self._binary = Path(name).expanduser() if name else None
        if self._binary:
            load_binary(self._binary)

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        vocabulary, files = super().build(corpus)
        if self._binary is None:
            return vocabulary, files + corpus.manifest.of("kenlm")
        copy = shutil.copyfile(self._binary, new_path(corpus.scratch))
        return vocabulary, [*files, seal(copy, "kenlm")]

    def load(self, folder: Path, manifest: Manifest, vocabulary: pl.Series) -> LanguageModel:
        from parvec.lm.kenlm_model import KenlmModel

        file = _only(manifest, "kenlm")
        if sha256(path := verified(folder, file)) != file.sha256:  # KenLM trusts what it maps
            raise ParvecError(f"the store is damaged: {file.name} has changed")
        return KenlmModel(path, _indexed(folder, manifest, vocabulary))

    def describe(self) -> str:
        from parvec.lm.kenlm_model import SHORTLIST

        return (
            f"KenLM binary {self.model.name}, which rescores a shortlist of {SHORTLIST:,} words "
            f"from a {super().describe()}; its fillers are not exact"
        )


class Masked(Ngram):
    kind = "masked"
    target = "visible"
    options = ()
    contexts = 50
    lazy = True

    def check(self, name: str | None) -> None:
        from parvec.lm.pretrained import load_pretrained

        self._pretrained = load_pretrained(str(self.model.name), self.model.revision, self.device)
        self.model = replace(self.model, revision=self._pretrained.revision)

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        from parvec.lm.masked_model import masked_vocabulary

        # In a large corpus, almost any fragment turns up once or twice as a slip.
        common = corpus.counts.filter(pl.col("count") >= usual_min_count(corpus.manifest.tokens))
        return masked_vocabulary(
            self._pretrained, tokenizer_of(corpus.manifest), set(common["word"])
        ), []

    def load(self, folder: Path, manifest: Manifest, vocabulary: pl.Series) -> LanguageModel:
        from parvec.lm.masked_model import MaskedModel

        self.check(None)
        return MaskedModel(self._pretrained, vocabulary, tokenizer_of(manifest))

    def describe(self) -> str:
        return f"masked language model {self.model.name}, revision {self.model.revision}"


class Imported(Ngram):
    kind = "imported"

    def load(self, folder: Path, manifest: Manifest, vocabulary: pl.Series) -> LanguageModel:
        raise ParvecError(
            "this store's vectors were imported, so it has no language model to read new text",
            "name a stored context, as in IN #12, or give vectors in a .subvecs file",
        )

    def describe(self) -> str:
        return "none: the vectors were imported"


KINDS = {kind.kind: kind for kind in (Ngram, Arpa, Kenlm, Masked, Imported)}


def kind_of(manifest: Manifest, device: str | None = None) -> Ngram:
    if manifest.model is None:
        raise ParvecError(
            "the store has no language model yet",
            "run `parvec ingest` with a corpus; if an ingest was stopped, run it again",
        )
    if manifest.model.kind not in KINDS:
        raise ParvecError(f'unknown kind of model "{manifest.model.kind}"', "upgrade parvec")
    return KINDS[manifest.model.kind](manifest.model, device)


def named_model(name: str, fillers: int) -> Model:
    """What `--lm` names: "ngram", a file, a folder or a model of the Hugging Face hub."""
    from parvec.lm.kenlm_model import is_kenlm_binary

    path = Path(name).expanduser()
    if path.is_file():
        kind = Kenlm if is_kenlm_binary(path) else Arpa
        return Model(kind.kind, fillers, name=path.name, revision=sha256(path))
    if name == Ngram.kind:
        return Model(Ngram.kind, fillers)
    looks_like_file = Source.of(name).suffix in (".arpa", ".lm", ".bin", ".binary", ".klm")
    if not path.is_dir() and (looks_like_file or name.startswith(("/", ".", "~"))):
        raise ParvecError(f"{name}: no such file or folder")
    return Model(
        Masked.kind, fillers, Masked.target, str(path.resolve()) if path.is_dir() else name
    )


def load_model(folder: Path, manifest: Manifest, device: str | None = None) -> LanguageModel:
    kind = kind_of(manifest, device)
    fillers = read_frame(verified(folder, _only(manifest, "fillers")), ["word"])
    return kind.load(folder, manifest, fillers["word"])
