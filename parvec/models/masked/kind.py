"""The kind of a pretrained masked model, in a folder or on the Hugging Face hub."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from parvec.models.corpus import Corpus, Stored, tokenizer_of, usual_min_count
from parvec.models.kind import ModelKind
from parvec.models.protocol import LanguageModel
from parvec.store.manifest import File, Model
from parvec.text.files import Source

_FILE_SUFFIXES = (".arpa", ".lm", ".bin", ".binary", ".klm")


class Masked(ModelKind):
    name = "masked"
    contexts = 50
    sees_word = True
    can_fit = True

    @classmethod
    def recognise(cls, given: str) -> Model | None:
        if (path := Path(given).expanduser()).is_dir():
            return cls.record(str(path.resolve()))
        if Source.of(given).suffix in _FILE_SUFFIXES or given.startswith(("/", ".", "~")):
            return None
        return cls.record(given)

    def check(self, given: str | None) -> None:
        from parvec.models.masked.pretrained import load_pretrained

        self._pretrained = load_pretrained(str(self.model.name), self.model.revision, self.device)
        self.model = replace(self.model, revision=self._pretrained.revision)

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        from parvec.models.masked.model import masked_vocabulary

        # In a large corpus, almost any fragment turns up once or twice as a slip.
        common = corpus.counts.filter(pl.col("count") >= usual_min_count(corpus.manifest.tokens))
        tokenizer = tokenizer_of(corpus.manifest)
        return masked_vocabulary(self._pretrained, tokenizer, set(common["word"])), []

    def load(self, stored: Stored) -> LanguageModel:
        from parvec.models.masked.model import MaskedModel

        self.check(None)
        return MaskedModel(self._pretrained, stored.vocabulary, tokenizer_of(stored.manifest))

    def describe(self) -> str:
        return f"masked language model {self.model.name}, revision {self.model.revision}"
