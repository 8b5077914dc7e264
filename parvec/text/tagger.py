"""Lemmas and parts of speech from a spaCy pipeline, for tokens that are already cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from parvec.errors import ParvecError, require
from parvec.progress import log

Tag = tuple[str | None, str | None]  # a lemma and a part of speech

_UNUSED = ["ner", "senter"]
_MANY_LANGUAGES = "xx"


def pipeline_for(language: str) -> str:
    """spaCy's name for its small pipeline of a language."""
    code = {"no": "nb"}.get(language, language)
    return f"{code}_core_{'web' if code in ('en', 'zh') else 'news'}_sm"


@dataclass(frozen=True)
class Tagger:
    """Small enough to send to another process, which loads the pipeline once."""

    name: str  # of an installed package, or a folder's full path

    @classmethod
    def named(cls, given: str) -> Self:
        """Finds any fault of the pipeline, before the store changes."""
        if (folder := Path(given).expanduser()).is_dir():
            # An unpacked package has the pipeline one folder down.
            inner = [] if (folder / "config.cfg").exists() else folder.glob("*/config.cfg")
            given = str(next((config.parent for config in inner), folder).resolve())
        tagger = cls(given)
        if not any(any(tag) for tag in tagger.tag([["a", "test"]], [[True, False]])):
            raise ParvecError(
                f"the pipeline {given} gives neither lemmas nor parts of speech",
                f"name one with a tagger, such as {pipeline_for(tagger.language or 'en')}",
            )
        return tagger

    @property
    def language(self) -> str | None:
        code = str(_loaded(self.name).lang)
        return None if code == _MANY_LANGUAGES else code

    def warn_of_language(self, language: str) -> None:
        if self.language and pipeline_for(self.language) != pipeline_for(language):
            log.warning(
                "the tagger %s is for the language %s, and the store's is %s; for that, use %s",
                *(self.name, self.language, language, pipeline_for(language)),
            )

    def tag(self, forms: Sequence[list[str]], spaces: Sequence[list[bool]]) -> list[Tag]:
        """For each token of some sentences, given whether a space follows it."""
        pipeline = _loaded(self.name)
        sentences = (_sentence(pipeline, *each) for each in zip(forms, spaces, strict=True))
        return [
            (token.lemma_ or None, token.pos_ or token.tag_ or None)
            for sentence, firsts in pipeline.pipe(sentences, as_tuples=True, batch_size=64)
            for token in map(sentence.__getitem__, firsts)
        ]


def _sentence(pipeline: Any, forms: list[str], spaces: list[bool]) -> tuple[Any, list[int]]:
    """A `Doc`, and where each token starts in it. A pipeline knows "don't" only as two words."""
    from spacy.tokens import Doc

    words: list[str] = []
    gaps, firsts = [], []
    for form, spaced in zip(forms, spaces, strict=True):
        is_contraction = "'" in form[1:-1] or form.lower() == "cannot"
        parts = [part.text for part in pipeline.tokenizer(form)] if is_contraction else [form]
        firsts.append(len(words))
        words += parts
        gaps += [False] * (len(parts) - 1) + [spaced]
    return Doc(pipeline.vocab, words, gaps), firsts


@lru_cache(maxsize=1)
def _loaded(name: str) -> Any:
    spacy = require("spacy", "tagger", "--tagger")
    if not (Path(name).is_absolute() or spacy.util.is_package(name)):
        raise ParvecError(
            f'"{name}" is neither a folder nor an installed spaCy pipeline',
            f"install it with: python -m spacy download {name}" if name.isidentifier() else None,
        )
    try:
        return spacy.load(name, exclude=_UNUSED)
    except Exception as error:  # a pipeline runs code of its own
        reason = str(error).strip().partition("\n")[0]
        raise ParvecError(
            f"{name} cannot be loaded as a spaCy pipeline ({reason})",
            "give --tagger a pipeline's name, or the folder that has its config.cfg",
        ) from error
