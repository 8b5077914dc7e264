"""The kind of a pretrained masked model, in a folder or on the Hugging Face hub."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from parvec.errors import DownloadError, ParvecError
from parvec.models.corpus import Corpus, Stored, tokenizer_of, usual_min_count
from parvec.models.kind import ModelKind
from parvec.models.masked.coverage import check_language
from parvec.models.masked.recipe import Recipe
from parvec.models.protocol import LanguageModel
from parvec.store.files import read_frame, write_table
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
        from parvec.models.masked.loading import load

        chosen = self.model.details.get("engine")
        try:
            loaded = load(str(self.model.name), self.model.revision, chosen, self.device)
        except DownloadError as error:
            error.hint = f"{error.hint}; or use --lm ngram, which needs no download"
            raise
        self._engine = loaded.engine
        recipe = Recipe(loaded.engine_name, sample_by_sentence=True)
        self.model = replace(self.model, revision=loaded.revision, details=recipe.details())

    def build(self, corpus: Corpus) -> tuple[pl.Series, list[File]]:
        from parvec.models.masked.vocabulary import choose_spellings

        check_language(str(self.model.name), corpus, self._engine.words.values())
        # In a large corpus, almost any fragment turns up once or twice as a slip.
        common = corpus.counts.filter(pl.col("count") >= usual_min_count(corpus.manifest.tokens))
        spellings = choose_spellings(self._engine, tokenizer_of(corpus.manifest), common)
        if not (spellings["pieces"].list.len() == 1).any():
            raise ParvecError(
                f"{self.model.name} has no word that the corpus or its language has",
                "name a model of that language: parvec ingest --retrain --lm MODEL",
            )
        files = [write_table(corpus.scratch, "spellings", [spellings.to_arrow()])]
        return spellings["word"].unique(maintain_order=True), files

    def load(self, stored: Stored) -> LanguageModel:
        from parvec.models.masked.loading import load
        from parvec.models.masked.model import MaskedModel
        from parvec.models.masked.vocabulary import spellings_of_format_1
        from parvec.models.masked.words import Words

        recipe, name = Recipe.of(self.model.details), str(self.model.name)
        engine = load(name, self.model.revision, recipe.engine, self.device).engine
        tokenizer = tokenizer_of(stored.manifest)
        if stored.manifest.of("spellings"):
            spellings = read_frame(stored.path("spellings"))
        else:
            spellings = spellings_of_format_1(engine, tokenizer, stored.vocabulary)
        words = Words(engine, stored.vocabulary, spellings)
        return MaskedModel(engine, words, tokenizer)

    def describe(self) -> str:
        facts = [f"masked language model {self.model.name}", f"revision {self.model.revision}"]
        return ", ".join(filter(None, [*facts, Recipe.of(self.model.details).engine]))
