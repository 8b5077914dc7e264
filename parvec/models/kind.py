"""A kind of language model. Callers ask what it can do, never what it is called."""

from abc import ABC, abstractmethod
from typing import IO, ClassVar

import polars as pl

from parvec.errors import ParvecError
from parvec.models.arrays import Array
from parvec.models.corpus import Corpus, Stored
from parvec.models.protocol import LanguageModel
from parvec.store.manifest import File, Model


def masked_model_for(language: str) -> str:
    return "FacebookAI/roberta-base" if language == "en" else "FacebookAI/xlm-roberta-base"


class ModelKind(ABC):
    """How a model is named, built and loaded. A subclass needs a `name` and `load`."""

    name: ClassVar[str]  # as the manifest records it

    # Its defaults.
    options: ClassVar[dict[str, int | None]] = {}  # the options of ingest that it takes
    contexts: ClassVar[int] = 2_000  # the most vectors that a word gets
    lazy: ClassVar[bool] = True

    # What it can do.
    reads_text: ClassVar[bool] = True  # it can make a vector for a new sentence
    sees_word: ClassVar[bool] = False  # it is shown the word that it replaces
    reads_streams: ClassVar[bool] = False  # what it loads is a `StreamModel`
    learns: ClassVar[bool] = False  # it is estimated from the corpus
    can_fit: ClassVar[bool] = False  # what it loads is a `FittingModel`

    def __init__(self, model: Model, device: str | None = None) -> None:
        self.model = model
        self.device = device

    @classmethod
    def recognise(cls, given: str) -> Model | None:
        """The manifest's record of the model that `--lm` names, if it is of this kind."""
        return cls.record() if given == cls.name else None

    @classmethod
    def record(cls, name: str | None = None, revision: str | None = None) -> Model:
        return Model(cls.name, sees_word=cls.sees_word, name=name, revision=revision)

    def check(self, given: str | None) -> None:  # noqa: B027 - most kinds have nothing to check
        """Finds any fault of the model that the user named, before the store changes."""

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        """The model's vocabulary, and the files that the store must keep of it."""
        return corpus.counts["word"].sort(), []

    def filler_counts(self, counts: pl.DataFrame, vocabulary: pl.Series) -> Array:
        """How often the corpus has each word of the model; NaN for one that is never a filler."""
        found = vocabulary.to_frame("word").join(counts, "word", "left", maintain_order="left")
        return found["count"].fill_null(0).to_numpy()

    @abstractmethod
    def load(self, stored: Stored) -> LanguageModel: ...

    def describe(self) -> str:
        return f"{self.name} model"

    def advice(self, tokens: int, language: str) -> str | None:
        """What would serve a corpus of this size and language better."""
        return None

    def write_arpa(self, stored: Stored, file: IO[bytes]) -> None:
        raise ParvecError(
            "only a model that parvec estimated, or read from ARPA, can be written as ARPA"
        )
